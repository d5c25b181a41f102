#include "checks/launch_facts.h"

namespace ptrguard {

LaunchFacts launch_facts(const LaunchRecord& launch) {
  const Kernel& kernel = *launch.kernel;
  return {kernel.name,     kernel.symbol,      launch.shape,  kernel.program != nullptr,
          launch.in_graph, launch.captured_at, launch.ordinal};
}

ArgumentFacts argument_facts(const LaunchRecord& launch, uint32_t word) {
  const size_t index = launch.kernel->parameter_of(word);
  const Parameter& parameter = launch.kernel->parameters[index];
  return {static_cast<uint32_t>(index), (word - parameter.first_word) * ptx::kWordBytes, parameter.is_struct,
          Address(launch.words[word])};
}

Finding finding_about(const LaunchRecord& launch, Kind kind) {
  Finding finding;
  finding.kind = kind;
  finding.device = launch.device;
  finding.launch = launch_facts(launch);
  finding.stack = launch.stack;
  finding.stack_reused = launch.stack_reused;
  return finding;
}

std::optional<Holder> holder_at(Services& services, Address location) {
  const auto snapshot = services.contents.piece_at(location);
  if (!snapshot) return std::nullopt;
  return Holder{location, snapshot->allocation, snapshot->piece.upload.stack};
}

std::optional<Kind> kind_of_following(Place place) {
  if (is_host(place)) return Kind::kHostPointerToKernel;
  if (place == Place::kFreed) return Kind::kUseAfterFree;
  if (place == Place::kNull) return Kind::kNullPointerToKernel;
  if (place == Place::kUnmapped) return Kind::kWildPointerToKernel;
  return std::nullopt;
}

void set_site(Finding& finding) {
  const Frame* frame = user_frame(finding.device_stack);
  if (finding.kind != Kind::kKernelOutOfBounds || frame == nullptr) return;
  if (!frame->file.empty()) {
    finding.site = frame->file + ":" + std::to_string(frame->line);
  } else if (finding.argument) {
    finding.site =
        "argument " + std::to_string(finding.argument->index) + "+" + std::to_string(finding.argument->offset);
  } else {
    finding.site = finding.variable ? finding.variable->name : frame->function;
  }
}

FindingId report_observed(Services& services, Finding finding) {
  const bool aborts =
      services.options.on_error == OnError::kAbort && services.reporter.standing_of(finding) == Standing::kNew;
  if (aborts) finding.outcome = Outcome::kAborted;
  const FindingId id = services.reporter.add(std::move(finding));
  if (aborts) std::abort();
  return id;
}

void apply_leniency(Services& services, Finding& finding, const LaunchRecord* launch) {
  const bool is_call = finding.access && finding.access->kind == ptx::AccessKind::kCall;
  finding.host_memory_is_legal =
      finding.kind == Kind::kHostPointerToKernel && !is_call && services.devices.reads_pageable_memory(finding.device);
  if (finding.host_memory_is_legal && !services.options.portable) {
    finding.severity = Severity::kNote;
    finding.outcome = Outcome::kLegalHere;
  } else if (!services.driver.runs_kernels() && services.unknown_results.may_explain(finding, launch)) {
    finding.severity = Severity::kNote;
    finding.evidence = Evidence::kSuspected;
    finding.outcome = Outcome::kRestsOnUnknown;
  }
}

}  // namespace ptrguard
