#include "engine/checks/memory/copy_check.h"

#include <algorithm>

#include "base/text.h"
#include "engine/checks/thread_state.h"
#include "model/memory/host_heap.h"
#include "model/memory/host_memory.h"

namespace ptrguard {
namespace {

using Problem = BadCopy::Problem;
using Side = Transfer::Side;

Finding finding_for(Problem problem, const Transfer& transfer, const Side& side, const char* call,
                    std::optional<Description> pointer, Range bounds = {}) {
  Finding finding(BadCopy{problem, call, transfer, &side == &transfer.from, std::move(pointer), bounds});
  finding.evidence = Evidence::kProven;
  return finding;
}

// A 2D copy that is given `float**` reads the row pointers themselves, and then whatever follows them.
bool starts_with_pointers(Address source) {
  const auto words = peek<std::array<uint64_t, 2>>(source);
  return words && (*words)[0] != (*words)[1] &&
         std::all_of(words->begin(), words->end(), [](uint64_t w) { return is_readable(Address(w)); });
}

std::optional<Finding> explain_pitch(const Transfer& transfer, const Side& side, const char* call) {
  if (side.stated == Side::Stated::kNone || !transfer.is_pitched || side.pitch >= transfer.width) return std::nullopt;
  Finding finding = finding_for(Problem::kShortPitch, transfer, side, call, std::nullopt);
  if (side.pitch != 0 && transfer.width % side.pitch == 0 && transfer.width / side.pitch <= 16) {
    finding.hint = {Hint::Kind::kPitchInElements, {}, {}, transfer.width / side.pitch, {}};
  }
  return finding;
}

}  // namespace

Hint CopyCheck::overflow_hint(const Transfer& transfer, const Side& side, const Description& target, Range bounds) {
  const Side& other = &side == &transfer.to ? transfer.from : transfer.to;
  const bool is_host_side = !target.allocation || target.allocation->is_host_visible();
  if (!transfer.is_linear()) {
    if (is_host_side && &side == &transfer.from && starts_with_pointers(side.pointer))
      return {Hint::Kind::kRowPointers, {}, {}, 0, {}};
    if (!target.allocation || target.allocation->pitch != side.pitch) {
      const auto owners = map_.live([&](const Allocation& a) { return a.pitch == side.pitch; });
      const auto counterpart = std::find_if(owners.begin(), owners.end(),
                                            [&](const Allocation& a) { return a.range.contains(other.pointer); });
      if (!owners.empty()) {
        const uint64_t own = target.allocation && target.allocation->pitch != 0 ? target.allocation->pitch : 0;
        return {Hint::Kind::kPitchOfAnother, counterpart != owners.end() ? *counterpart : owners.back(), {}, own, {}};
      }
    }
    return {};
  }
  for (const uint64_t element : {4, 8, 16}) {
    if (side.first() == bounds.begin && transfer.width == bounds.size * element)
      return {Hint::Kind::kCopySizeInElements, {}, {}, element, {}};
  }
  const auto counterpart = map_.live_at(other.pointer);
  if (counterpart && counterpart->range.size == transfer.width)
    return {Hint::Kind::kSizeOfAnother, counterpart, {}, 0, {}};
  return {};
}

Finding CopyCheck::overflow(const Transfer& transfer, const Side& side, const Description& target, Range bounds,
                            const char* call) {
  Finding finding = finding_for(Problem::kOutOfBounds, transfer, side, call, target, bounds);
  finding.hint = overflow_hint(transfer, side, target, bounds);
  return finding;
}

// Registered ranges and graph allocations that touch each other may be one buffer to the program.
bool CopyCheck::leaves(const Allocation& allocation, Range extent) {
  if (allocation.range.contains(extent)) return false;
  if (!allocation.has_exact_bounds()) return false;
  const auto told = allocation.kind == MemoryKind::kBlock || allocation.kind == MemoryKind::kMapped
                        ? std::nullopt
                        : driver_.allocation_at(extent.begin);
  return !told || !told->contains(extent) || provenance_.is_padding(extent.end() - 1, *told);
}

std::optional<Finding> CopyCheck::check_side(const Transfer& transfer, const Side& side, const char* call) {
  // The heap may have grown beyond what the filter has seen.
  const bool may_be_known = tracked_heap() != nullptr || map_.filter().may_be_address(side.first().value());
  if (side.stated == Side::Stated::kNone || !may_be_known) return std::nullopt;
  const Range extent = transfer.extent(side);
  if (const auto live = map_.live_at(extent.begin)) {
    if (leaves(*live, extent)) return overflow(transfer, side, description_of(side.pointer, *live), live->range, call);
    const bool may_lack_rights = live->kind == MemoryKind::kMapped || live->kind == MemoryKind::kBlock;
    return may_lack_rights ? check_rights(transfer, side, call) : std::nullopt;
  }
  if (const auto block = tracked_heap() != nullptr ? tracked_heap()->block_at(side.pointer) : std::nullopt) {
    if (block->contains(extent)) return std::nullopt;
    Description heap;
    heap.address = side.pointer;
    heap.place = Place::kHostHeap;
    return overflow(transfer, side, heap, *block, call);
  }
  const auto freed = map_.freed_at(extent.begin);
  // Host memory is often mapped where device memory was. That is settled here, without the slow description.
  if (!freed || (!freed->release.is_held &&
                 (!freed->allocation.is_host_visible() || freed->allocation.kind == MemoryKind::kRegistered) &&
                 is_readable(extent.begin)))
    return std::nullopt;
  const Description target = provenance_.describe(extent.begin);
  if (target.place != Place::kFreed) {
    if (is_host(target.place)) map_.forget(freed->allocation);
    return std::nullopt;
  }
  Finding finding = finding_for(Problem::kFreed, transfer, side, call, target);
  finding.hint = hints_.for_release(*target.release);
  const Release& release = *target.release;
  if (release.cause == Release::Cause::kStreamOrderedFree && !(release.stream == transfer.stream) &&
      !timeline_.queue(release.stream).has_finished(release.sequence)) {
    finding.severity = Severity::kWarning;
    finding.evidence = Evidence::kSuspected;
  }
  return finding;
}

std::optional<Finding> CopyCheck::check_side_of_node(const Transfer& transfer, const Side& side, const char* call,
                                                     const NodeMemory& node) {
  const auto sight = side.stated == Side::Stated::kNone ? std::nullopt : node.at(side.first());
  if (sight && !sight->loss) {
    if (sight->block.range.contains(transfer.extent(side))) return check_rights(transfer, side, call);
    return overflow(transfer, side, description_of(side.pointer, sight->block), sight->block.range, call);
  }
  auto finding = sight ? finding_for(Problem::kFreed, transfer, side, call, node.describe(side.first(), *sight))
                       : check_side(transfer, side, call);
  if (finding && finding->kind() == Kind::kUseAfterFree) finding->hint = Hints::for_stale_graph(*finding->pointer());
  return finding;
}

// Rows may lie in different mappings of one reservation.
bool CopyCheck::steps_over_gaps(const Transfer& transfer, const Side& side) {
  if (transfer.is_linear()) return false;
  const Range extent = transfer.extent(side);
  const auto first = map_.live_at(extent.begin), last = map_.live_at(extent.end() - 1);
  return first && last && first->shares_reservation_with(*last) &&
         first->range.contains({extent.begin, transfer.width}) &&
         last->range.contains({extent.end() - transfer.width, transfer.width});
}

// Rows may step over memory with other rights, and the host may copy to a mapping of its own memory by itself.
std::optional<Finding> CopyCheck::check_rights(const Transfer& transfer, const Side& side, const char* call) {
  const Range extent = transfer.extent(side);
  const auto is_denied = [&](Range range) {
    return provenance_.is_denied(range, &side == &transfer.to, std::nullopt) && !is_readable(range.begin);
  };
  const bool lacks_rights = transfer.is_linear() ? is_denied(extent)
                                                 : is_denied({extent.begin, transfer.width}) ||
                                                       is_denied({extent.end() - transfer.width, transfer.width});
  return lacks_rights ? explain_rights(transfer, side, call) : std::nullopt;
}

std::optional<Finding> CopyCheck::explain_rights(const Transfer& transfer, const Side& side, const char* call) {
  const auto mapping = side.stated == Side::Stated::kNone ? std::nullopt : map_.whole_at(side.first());
  if (!mapping || !provenance_.is_denied(transfer.extent(side), &side == &transfer.to, std::nullopt))
    return std::nullopt;
  Finding finding = finding_for(Problem::kNoRights, transfer, side, call, description_of(side.pointer, *mapping));
  finding.hint.kind = Hint::Kind::kSetAccess;
  return finding;
}

std::optional<Finding> CopyCheck::explain_pointer(const Transfer& transfer, const Side& side, const char* call) {
  if (side.stated == Side::Stated::kNone) return std::nullopt;
  const Description target = provenance_.describe(side.first());
  const bool is_device_memory = target.place == Place::kLive && !target.allocation->is_host_visible();
  // The driver takes device memory as the source of an upload, so that alone is never why it refused.
  const bool is_tolerated = &side == &transfer.from && transfer.to.stated == Side::Stated::kDevice;
  if ((side.stated == Side::Stated::kDevice && is_host(target.place)) ||
      (side.stated == Side::Stated::kHost && is_device_memory && !is_tolerated)) {
    Finding finding = finding_for(Problem::kWrongSide, transfer, side, call, target);
    const Side& other = &side == &transfer.to ? transfer.from : transfer.to;
    if (other.stated != Side::Stated::kNone) finding.as<BadCopy>()->other = provenance_.describe(other.first());
    finding.hint.kind = target.place == Place::kSymbolShadow ? Hint::Kind::kCopyToSymbol
                        : transfer.is_memset                 ? Hint::Kind::kNone
                                                             : Hint::Kind::kDirection;
    if (const auto stored = hints_.pointer_stored_at(side.pointer); stored && is_host(target.place))
      finding.hint = *stored;
    return finding;
  }
  if (target.place == Place::kLive || is_host(target.place)) return std::nullopt;
  // It lies in no allocation. If the copy runs into one, or starts just after one, that is the one it was meant for.
  const Range extent = transfer.extent(side);
  auto near = map_.live_at(extent.end() - 1);
  if (!near) near = map_.live_at_or_ending_at(side.pointer);
  if (near) return overflow(transfer, side, description_of(side.pointer, *near), near->range, call);
  if (side.stated == Side::Stated::kHost && target.place == Place::kReserved) return std::nullopt;
  Finding finding = finding_for(Problem::kNoAllocation, transfer, side, call, target);
  if (target.place == Place::kNull) finding.hint = hints_.for_null();
  return finding;
}

// Whether a side lacks rights, or lies in released memory that the program can bring back at the same address. A copy
// of that kind that is only recorded in a graph is judged when the graph is launched.
bool CopyCheck::may_be_live_later(const Transfer& transfer) {
  const auto comes_back = [&](const Transfer::Side& side) {
    if (side.stated == Side::Stated::kNone) return false;
    if (map_.live_at(side.first()))
      return provenance_.is_denied(transfer.extent(side), &side == &transfer.to, std::nullopt);
    const auto freed = map_.freed_at(side.first());
    return freed && (freed->allocation.kind == MemoryKind::kGraph || freed->allocation.kind == MemoryKind::kMapped ||
                     freed->allocation.kind == MemoryKind::kBlock);
  };
  return comes_back(transfer.to) || comes_back(transfer.from);
}

std::optional<Objection> CopyCheck::check(const Transfer& transfer, const char* call, const NodeMemory* node) {
  if (transfer.is_empty()) return std::nullopt;
  for (const Side* side : {&transfer.to, &transfer.from}) {
    auto finding =
        node != nullptr ? check_side_of_node(transfer, *side, call, *node) : check_side(transfer, *side, call);
    if (!finding) continue;
    if (node != nullptr) finding->as<BadCopy>()->captured_at = node->stack();
    if (finding->as<BadCopy>()->problem == Problem::kNoRights) return Objection{std::move(*finding), false};
    if (steps_over_gaps(transfer, *side)) continue;
    // CUDA rejects the others by itself, but reads freed host memory as it would any. A node was checked only when it
    // was made.
    const auto is_gone = [&] {
      if (finding->pointer()->allocation->is_host_visible()) return !is_readable(side->first());
      return node != nullptr && !provenance_.shares_a_page_with_live_memory(side->first());
    };
    const bool would_crash = finding->kind() == Kind::kUseAfterFree && is_gone();
    if (finding->kind() == Kind::kUseAfterFree) held_blocks_.note_reported_use_of(side->first());
    return Objection{std::move(*finding), would_crash};
  }
  return std::nullopt;
}

std::optional<Finding> CopyCheck::explain_rejection(const Transfer& transfer, const char* call) {
  std::optional<Finding> finding;
  for (const Side* side : {&transfer.to, &transfer.from}) {
    if (!finding) finding = explain_pitch(transfer, *side, call);
  }
  for (const Side* side : {&transfer.to, &transfer.from}) {
    if (!finding && !transfer.is_empty()) finding = check_side(transfer, *side, call);
    if (!finding && !transfer.is_empty()) finding = explain_pointer(transfer, *side, call);
    if (!finding && !transfer.is_empty()) finding = explain_rights(transfer, *side, call);
  }
  if (!finding) return std::nullopt;
  finding->evidence = Evidence::kObserved;
  finding->outcome = Outcome::kRejectedByCuda;
  return finding;
}

std::optional<Objection> CopyCheck::on(const Transferring& event, Caller& caller) {
  const Transfer& transfer = event.transfer;
  caller.thread.counters.add(Counter::kCopies);
  const bool is_recorded = event.is_graph_node || (transfer.is_async && timeline_.is_capturing(transfer.stream));
  caller.copy_is_judged_later = is_recorded && may_be_live_later(transfer);
  if (caller.copy_is_judged_later) return std::nullopt;
  auto objection = check(transfer, caller.name);
  caller.copy_is_reported |= objection.has_value();
  return objection;
}

std::optional<Finding> CopyCheck::on(const TransferReturned& event, Caller& caller) {
  if (event.status != Status::kInvalidValue || caller.copy_is_reported) return std::nullopt;
  return explain_rejection(event.transfer, caller.name);
}

std::optional<Finding> CopyCheck::on(const TransferRejectedByRuntime& event, Caller& caller) {
  caller.thread.counters.add(Counter::kCopies);
  return explain_rejection(event.transfer, caller.name);
}

std::optional<Finding> CopyCheck::on(const SymbolCopyRejected& event, Caller& caller) {
  caller.thread.counters.add(Counter::kCopies);
  std::optional<Allocation> variable = caller.thread.variable_in_call;
  // Older runtimes look their variables up at start-up, so the placeholder's name has to lead there.
  const auto shadow = variable ? std::nullopt : symbolizer_.symbol_at(event.symbol);
  if (shadow) {
    const std::string name = demangled(shadow->name);
    const auto named = map_.live([&](const Allocation& a) {
      return a.name != nullptr && a.range.size == shadow->range.size && demangled(a.name) == name;
    });
    if (!named.empty()) variable = named.front();
  }
  if (!variable || Range{Address(), variable->range.size}.contains(event.within)) return std::nullopt;
  Transfer transfer;
  transfer.width = event.within.size;
  Side& side = event.to_symbol ? transfer.to : transfer.from;
  side = {Side::Stated::kDevice, variable->range.begin, event.within.begin.value()};
  Finding finding = overflow(transfer, side, description_of(side.pointer, *variable), variable->range, caller.name);
  finding.evidence = Evidence::kObserved;
  finding.outcome = Outcome::kRejectedByCuda;
  return finding;
}

std::optional<Finding> CopyCheck::finding_for_fault(const Transfer& transfer, Address address, const char* call) {
  for (const Side* side : {&transfer.to, &transfer.from}) {
    if (side->stated == Side::Stated::kNone || !transfer.extent(*side).contains(address)) continue;
    const Description start = provenance_.describe(side->first());
    if (start.place == Place::kLive || start.place == Place::kFreed) continue;
    const Range reached = Range::between(side->first(), address);
    Finding finding = finding_for(Problem::kHostSideFaulted, transfer, *side, call, start, reached);
    if (is_host(start.place)) finding.hint = overflow_hint(transfer, *side, start, reached);
    return finding;
  }
  return std::nullopt;
}

}  // namespace ptrguard
