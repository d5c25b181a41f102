// How deep mode follows memory: red zones for allocations, and the table of bounds for pools' blocks.
#include <algorithm>

#include "engine/deep/deep_state.h"

namespace ptrguard {

// The call is first made for a larger size. If that fails, the program's own follows.
Answer DeepCheck::on(const Allocating& event, Caller& caller) {
  // A graph's node would keep the size, for the program to find.
  if (!is_on() || (event.stream && timeline_.is_capturing(*event.stream))) return std::nullopt;
  const auto padded = padded_size(event.bytes);
  if (!padded || event.allocate(*padded) != Status::kSuccess) return std::nullopt;
  caller.padded_bytes = *padded;
  return Status::kSuccess;
}

void DeepCheck::on(const AllocatedInStream& event, Caller& caller) {
  if (is_on()) allocated(event.range.begin, caller.padded_bytes, &caller.thread.queue(timeline_, event.stream));
}

void DeepCheck::on(const Freeing& event, Caller& caller) {
  if (!caller.to_free || !is_on()) return;
  if (event.stream) {
    if (!timeline_.is_capturing(*event.stream))
      freeing(*caller.to_free, &caller.thread.queue(timeline_, *event.stream), caller.name);
  } else if (event.releaser == releaser_of(caller.to_free->kind) &&
             (event.releaser == Releaser::kFree || event.releaser == Releaser::kFreeHost)) {
    freeing(*caller.to_free, nullptr, caller.name);
  }
}

void DeepCheck::on(const SizeTold& event) {
  const auto told = is_on() ? driver_.allocation_at(event.address) : std::nullopt;
  const auto asked_for = told ? provenance_.without_padding(*told) : std::nullopt;
  if (asked_for) event.bytes = std::min<size_t>(event.bytes, asked_for->size);
}

// Managed memory can only be attached whole, which to the driver includes the padding.
Answer DeepCheck::on(const AttachingToStream& event) {
  const auto allocation = is_on() ? map_.whole_at(event.range.begin) : std::nullopt;
  if (!allocation || allocation->kind != MemoryKind::kManaged || !(allocation->range == event.range))
    return std::nullopt;
  return event.attach_whole();
}

// CUDA would reject a copy that reaches the padding if the allocation were no longer than the program asked for.
Answer DeepCheck::on(const Transferring& event, Caller& caller) {
  const Transfer& transfer = event.transfer;
  if (!is_on() || transfer.is_empty() || caller.copy_is_judged_later) return std::nullopt;
  const auto reaches = [&](const Transfer::Side& side) {
    return side.stated != Transfer::Side::Stated::kNone &&
           overlaps_red_zone(caller.copy_is_reported ? transfer.extent(side) : Range{side.first(), 1});
  };
  return reaches(transfer.to) || reaches(transfer.from) ? Answer(Status::kInvalidValue) : std::nullopt;
}

std::optional<uint64_t> DeepCheck::padded_size(uint64_t bytes) {
  if (!is_on()) return std::nullopt;
  Workspaces::Held workspaces(state_->workspaces);
  const Workspace* workspace = workspaces.current(devices_.current());
  return workspace != nullptr ? state_->zones.size_for(*workspace, bytes) : std::nullopt;
}

void DeepCheck::allocated(Address address, uint64_t padded_bytes, Queue* queue) {
  const auto allocation = is_on() ? map_.whole_at(address) : std::nullopt;
  if (!allocation || allocation->kind == MemoryKind::kGraph) return;
  if (padded_bytes == ptrguard::padded_size(allocation->range.size)) state_->table.padded(allocation->range);
  Workspaces::Held workspaces(state_->workspaces);
  if (Workspace* workspace = workspaces.current(devices_.current()))
    state_->zones.allocated(*workspace, *allocation, std::max(padded_bytes, allocation->range.size), queue);
}

void DeepCheck::freeing(const Allocation& allocation, Queue* queue, const char* call) {
  if (!is_on()) return;
  const auto any_in_flight = [&] {
    const Workspaces::Held workspaces(state_->workspaces);
    return state_->zones.any_in_flight() || state_->results.any_in_flight();
  };
  // The free itself waits for the context. Until then kernels may write to its zones.
  const Timeline::CaptureGap gap(timeline_);
  const bool free_waits = allocation.kind != MemoryKind::kPool && queue == nullptr && gap;
  if (const Sequence started = timeline_.now();
      free_waits && any_in_flight() && driver_.synchronize_context() == Status::kSuccess)
    timeline_.context_completed(started);
  look(call, false);
  Workspaces::Held workspaces(state_->workspaces);
  state_->zones.freeing(workspaces, allocation, queue, call);
}

void DeepCheck::on(const MemoryExported& event) {
  const auto allocation = is_on() ? map_.whole_at(event.address) : std::nullopt;
  if (!allocation) return;
  const Workspaces::Held workspaces(state_->workspaces);
  state_->zones.forget(*allocation);
}

bool DeepCheck::overlaps_red_zone(Range range) {
  if (!is_on()) return false;
  const Workspaces::Held workspaces(state_->workspaces);
  return state_->zones.overlaps(range);
}

void DeepCheck::block_lent(const Loan& loan) { state_->table.block_lent(loan); }

void DeepCheck::block_freed(Range range) { state_->table.block_freed(range, timeline_.any_capture()); }

void DeepCheck::on(const TensorMapEncoded& event) {
  if (!is_on() || driver_.current_context() == Context{}) return;
  Workspaces::Held workspaces(state_->workspaces);
  Workspace* workspace = workspaces.current(devices_.current());
  if (workspace != nullptr && !state_->tensor_maps.note(event, *workspace))
    reporter_.add_gap(
        "copies through tensor maps that are interleaved, packed, of memory without exact bounds, or too many");
}

}  // namespace ptrguard
