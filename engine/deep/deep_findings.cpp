#include "engine/deep/deep_findings.h"

#include "base/text.h"
#include "engine/checks/launch/launch_facts.h"
#include "engine/deep/checked_copies.h"
#include "model/graphs/node_memory.h"

namespace ptrguard {
namespace {

using ptx::checked::Bounds;
using ptx::checked::Record;

// What was at an address when the launch ran. The program may have freed it since.
std::optional<Description> memory_at(const MemoryMap& map, Address address, const LaunchRecord& launch) {
  if (const auto live = map.live_at(address)) return description_of(address, *live);
  const auto freed = map.freed_at(address);
  if (!freed) return std::nullopt;
  return freed->release.sequence >= launch.sequence ? description_of(address, freed->allocation)
                                                    : description_of(address, *freed);
}

// The record has a block's bounds as the launch had them, and no size if it had been freed by then. The pool may have
// lent that address again several times since.
std::optional<Description> home_at(const MemoryMap& map, const Record& record, const LaunchRecord& launch) {
  const Address low(record.low);
  std::optional<Description> found = memory_at(map, low, launch);
  if (!found) return found;
  const Allocation bare = allocation_of({low, record.size}, MemoryKind::kBlock);
  // Only its graph still knows a freed block of a private pool.
  const bool was_block = found->allocation->has_blocks && record.size != 0 && !(found->allocation->range == bare.range);
  if (found->allocation->kind != MemoryKind::kBlock && !was_block) return found;
  if (record.size == 0) {
    const bool is_later = found->place == Place::kLive && found->allocation->range.contains(low);
    return is_later ? description_of(low, FreedAllocation{bare, {}}) : found;
  }
  const auto captured = launch.node_memory ? launch.node_memory->at(low) : std::nullopt;
  const Allocation& known = captured ? captured->block : *found->allocation;
  return description_of(low, known.range == bare.range ? known : bare);
}

std::vector<Frame> device_stack_of(const ptx::Sites& sites, uint64_t site, uint64_t caller) {
  std::vector<Frame> frames;
  for (const uint64_t number : {site, caller}) {
    for (ptx::SourceFrame& source : sites.frames(sites.sites.at(number).source))
      frames.push_back({std::move(source.function), std::move(source.file), source.line, {}, 0});
  }
  return frames;
}

Finding finding_for_variable(const Record& record, const ptx::Sites& sites, const LaunchRecord& launch,
                             AccessFacts access) {
  const ptx::Sites::BoundedVariable& variable = sites.variables.at(record.tag & Bounds::kIndex);
  const VariableFacts facts{demangled(variable.name), variable.space, variable.is_dynamic, record.size,
                            static_cast<int64_t>(record.address - record.low)};
  access.address.reset();
  return finding_about(launch, VariableOverflow{launch_facts(launch), facts, access});
}

}  // namespace

Finding DeepFindings::finding_for_piece(const Record& record, const LaunchRecord& launch, const AccessFacts& access) {
  using Problem = BadPointer::Problem;
  const Address low(record.low);
  const Allocation piece = allocation_of({low, record.size}, MemoryKind::kDeviceHeap);
  BadPointer bad{access.missed_alignment != 0 ? Problem::kMisaligned : Problem::kOutOfBounds, launch_facts(launch),
                 description_of(low, piece)};
  bad.access = access;
  if (low == Address()) {
    bad.problem = Problem::kNull;
    bad.pointer = provenance_.classify(low);
  } else if ((record.verdict & Record::kFreedPiece) != 0) {
    bad.problem = Problem::kFreed;
    bad.pointer = description_of(low, FreedAllocation{piece, {}});
  }
  Finding finding = finding_about(launch, bad);
  if (low == Address()) finding.hint.kind = Hint::Kind::kRaiseHeapLimit;
  return finding;
}

Finding DeepFindings::finding_for_free(const Record& record, const LaunchRecord& launch) {
  using Problem = BadFree::Problem;
  constexpr const char* kCall = "a kernel's free";
  const Address pointer(record.address);
  if ((record.tag & Bounds::kOnHeap) == 0) {
    const auto known = memory_at(map_, pointer, launch);
    const Problem problem = known && known->place == Place::kLive ? Problem::kWrongReleaser : Problem::kNotAllocated;
    return finding_about(launch, BadFree{problem, kCall, known ? *known : provenance_.describe(pointer)});
  }
  const Allocation piece = allocation_of({Address(record.low), record.size}, MemoryKind::kDeviceHeap);
  const bool is_freed = (record.verdict & Record::kFreedPiece) != 0;
  return finding_about(
      launch, BadFree{record.address == record.low ? Problem::kFreedBefore : Problem::kInterior, kCall,
                      is_freed ? description_of(pointer, FreedAllocation{piece, {}}) : description_of(pointer, piece)});
}

Finding DeepFindings::finding_for_pointer(const Record& record, const LaunchRecord& launch, const AccessFacts& access) {
  BadPointer bad{BadPointer::Problem::kOutOfBounds, launch_facts(launch), {}};
  bad.access = access;
  const uint32_t index = record.tag & Bounds::kIndex;
  if ((record.tag & Bounds::kArgument) != 0 && index < launch.words.size())
    bad.argument = argument_facts(launch, index);
  const auto with_hint = [&](const Hint& hint) {
    Finding finding = finding_about(launch, bad);
    finding.hint = hint;
    return finding;
  };
  const Address address(record.address), low(record.low);
  if (address.value() < Bounds::kNullPageBytes || low == Address()) {
    bad.problem = BadPointer::Problem::kNull;
    bad.pointer = provenance_.classify(Address());
    if (bad.argument && bad.argument->value != Address()) bad.argument.reset();
    return with_hint(hints_.for_null());
  }
  const auto home = record.size != Bounds::kUnbounded ? home_at(map_, record, launch) : std::nullopt;
  const auto landing = memory_at(map_, address, launch);
  // A graph may hold the bounds of memory that has been freed since, so a freed home counts whatever its size.
  bad.pointer = home      ? *home
                : landing ? *landing
                          : description_of(low, allocation_of({low, record.size}, MemoryKind::kUntracked));
  if (bad.argument) bad.pointer.address = bad.argument->value;
  if (access.missed_alignment != 0) {
    bad.problem = BadPointer::Problem::kMisaligned;
    if (!home && !landing) bad.pointer = provenance_.describe(address);
    return with_hint({});
  }
  if (bad.pointer.place == Place::kFreed) {
    bad.problem = BadPointer::Problem::kFreed;
    held_blocks_.note_reported_use_of(address);
    return with_hint(hints_.for_release(*bad.pointer.release));
  }
  if (landing && landing->place == Place::kLive && !landing->allocation->range.overlaps(bad.pointer.allocation->range))
    bad.access->neighbour = landing->allocation;
  const auto whole = map_.whole_at(address);
  if (whole && (record.verdict & Record::kPerformed) != 0 && access.kind != ptx::AccessKind::kRead &&
      !whole->range.contains(Range{address, access.bytes}))
    overrun_.push_back(*whole);
  return with_hint({});
}

Finding DeepFindings::finding_for_record(const Record& record, const LoadedCopy& copy, const LaunchRecord& launch) {
  constexpr uint64_t kSiteMask = (uint64_t{1} << ptx::checked::kSiteBits) - 1;
  const ptx::Sites& sites = copy.code->checked.sites;
  const uint64_t site_number = record.key % ptx::checked::kDoubtedSite;
  const ptx::Site& site = sites.sites.at(site_number);
  const auto dimensions = [](const std::array<uint32_t, 3>& d) { return Dim3{d[0], d[1], d[2]}; };

  const AccessFacts access{site.kind,
                           site.bytes != 0 ? site.bytes : record.bytes,
                           Address(record.address),
                           {dimensions(record.block), dimensions(record.thread)},
                           std::nullopt,
                           (record.verdict & Record::kMisaligned) != 0 ? record.alignment : 0};
  const bool is_free = (record.verdict & Record::kBadFree) != 0;
  Finding finding = is_free                                 ? finding_for_free(record, launch)
                    : (record.tag & Bounds::kVariable) != 0 ? finding_for_variable(record, sites, launch, access)
                    : (record.tag & Bounds::kOnHeap) != 0   ? finding_for_piece(record, launch, access)
                                                            : finding_for_pointer(record, launch, access);
  const bool may_be_meant = (record.verdict & Record::kMayBeMeant) != 0;
  if (may_be_meant) finding.severity = Severity::kWarning;
  finding.evidence = may_be_meant ? Evidence::kSuspected : Evidence::kObserved;
  finding.outcome = is_free || (record.verdict & Record::kPerformed) != 0 ? Outcome::kWentAhead : Outcome::kSkipped;
  finding.device_stack = device_stack_of(sites, site_number, record.key >> ptx::checked::kSiteBits & kSiteMask);
  set_site(finding);
  return finding;
}

}  // namespace ptrguard
