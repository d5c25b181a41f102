// Starts a finding about a launch.
#pragma once

#include "model/memory/contents.h"
#include "model/streams/launch_log.h"
#include "reporter/finding.h"

namespace ptrguard {

LaunchFacts launch_facts(const LaunchRecord& launch);
ArgumentFacts argument_facts(const Kernel& kernel, uint32_t word, Address value);
inline ArgumentFacts argument_facts(const LaunchRecord& launch, uint32_t word) {
  return argument_facts(*launch.kernel, word, Address(launch.words[word]));
}
// With the launch's stack and device filled in.
Finding finding_about(const LaunchRecord& launch, Facts facts);
// The op itself comes first, then the calls that led to it.
std::vector<Frame> device_stack_of(const ptx::Program& program, const std::vector<const ptx::Op*>& calls);
std::optional<Holder> holder_at(Contents& contents, Address location);

// What is wrong with following such a pointer. Nothing for one that is good, or unknown.
std::optional<BadPointer::Problem> problem_of_following(Place place);

// With deep=1 an overflow is one finding for each line of the kernel, however it came to light.
void set_site(Finding& finding);

}  // namespace ptrguard
