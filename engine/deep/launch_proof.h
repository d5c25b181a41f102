// Whether no thread of a launch can leave its bounds, whatever the data, so that the launch needs no checks.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "code/rehearse/bounder.h"
#include "model/memory/memory_map.h"
#include "model/streams/launch_log.h"

namespace ptrguard {

// For one kernel, whose code is PTX. Not for use by two threads at once.
class LaunchProof {
 public:
  // A lasting proof holds while the memory that the arguments point into stays as it is.
  enum class Result { kNone, kForNow, kLasting };

  LaunchProof(const MemoryMap& map, const Kernel& kernel);

  bool holds_for(const LaunchRecord& launch);
  // For the launch that was last asked about. A pointer to the end of its home lies outside.
  bool homes_hold_their_pointers(const LaunchRecord& launch) const;

 private:
  bool fits(const ptx::Extents& found, const LaunchRecord& launch) const;

  const MemoryMap& map_;
  const Kernel& kernel_;
  std::optional<ptx::Slice> slice_;  // none if no launch can be proven
  std::vector<ptx::WordRole> roles_;
  std::vector<Range> homes_;
  // By the shape, the numbers and the pointers' alignments.
  std::map<uint64_t, ptx::Extents> known_;
};

}  // namespace ptrguard
