#include "engine/checks/launch/launch_facts.h"

#include <utility>

namespace ptrguard {

LaunchFacts launch_facts(const LaunchRecord& launch) {
  const Kernel& kernel = *launch.kernel;
  LaunchFacts facts{kernel.name,        kernel.symbol,  launch.shape,    kernel.code_source,      launch.in_graph,
                    launch.captured_at, launch.ordinal, kernel.launcher, kernel.launcher_build_id};
  if (launch.queue != nullptr) facts.stream = launch.queue->stream;
  return facts;
}

ArgumentFacts argument_facts(const Kernel& kernel, uint32_t word, Address value) {
  const size_t index = kernel.parameter_of(word);
  const Parameter& parameter = kernel.parameters[index];
  const uint32_t offset = (word - parameter.first_word) * ptx::kWordBytes;
  const ParameterNames& names = kernel.names_of_parameter(index);
  return {static_cast<uint32_t>(index), offset, parameter.is_struct, value, names.name, names.member_at(offset)};
}

Finding finding_about(const LaunchRecord& launch, Facts facts) {
  Finding finding(std::move(facts));
  finding.device = launch.device;
  finding.stack = launch.stack;
  finding.stack_reused = launch.stack_reused;
  finding.work = launch.sequence;
  return finding;
}

std::vector<Frame> device_stack_of(const ptx::Program& program, const std::vector<const ptx::Op*>& calls) {
  std::vector<Frame> frames;
  for (const ptx::Op* op : calls) {
    for (ptx::SourceFrame& source : program.source_of(*op))
      frames.push_back({std::move(source.function), std::move(source.file), source.line, {}, 0});
  }
  return frames;
}

std::optional<Holder> holder_at(Contents& contents, Address location) {
  const auto snapshot = contents.piece_at(location);
  if (!snapshot) return std::nullopt;
  return Holder{location, snapshot->allocation, snapshot->piece.upload.stack};
}

std::optional<BadPointer::Problem> problem_of_following(Place place) {
  if (is_host(place)) return BadPointer::Problem::kHostMemory;
  if (place == Place::kFreed) return BadPointer::Problem::kFreed;
  if (place == Place::kNull) return BadPointer::Problem::kNull;
  if (place == Place::kUnmapped) return BadPointer::Problem::kWild;
  return std::nullopt;
}

void set_site(Finding& finding) {
  const Frame* frame = user_frame(finding.device_stack);
  if (finding.kind() != Kind::kKernelOutOfBounds || frame == nullptr) return;
  if (!frame->file.empty()) {
    finding.site = frame->file + ":" + std::to_string(frame->line);
  } else if (const ArgumentFacts* argument = finding.argument()) {
    finding.site = "argument " + std::to_string(argument->index) + "+" + std::to_string(argument->offset);
  } else {
    const auto* overflow = finding.as<VariableOverflow>();
    finding.site = overflow != nullptr ? overflow->variable.name : frame->function;
  }
}

}  // namespace ptrguard
