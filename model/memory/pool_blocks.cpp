#include "model/memory/pool_blocks.h"

#include <algorithm>

namespace ptrguard {

[[gnu::always_inline]] inline PoolBlocks::Span PoolBlocks::span_at(Address address) const {
  return changes_.steady([&]() __attribute__((always_inline)) {
    const PageEntry& entry = by_page_[address.value() / kGpuPageBytes % by_page_.size()];
    const Range range = Range::between(entry.begin.get(), entry.end.get());
    return range.contains(address) ? Span{range, entry.segment.get()} : index_.at(address);
  });
}

[[gnu::hot]] BlockGlance PoolBlocks::search(Address address) const {
  const Segment* segment = span_at(address).owner;
  const BlockGlance found = segment != nullptr ? segment->glance(address) : BlockGlance();
  const bool is_graphs =
      found.block != nullptr && !found.is_live && found.block->state() == Block::State::kLeftToGraphs;
  return is_graphs ? BlockGlance() : found;
}

[[gnu::hot]] PoolSegment* PoolBlocks::segment_of(Range range) const {
  const Span span = span_at(range.begin);
  return span.range.contains(range) ? span.owner : nullptr;
}

[[gnu::hot]] Block* PoolBlocks::lend(PoolSegment& segment, const Loan& loan) {
  if (loan.lender == Lender::kAnnotated && !any_annotated()) any_annotated_ = true;
  Block* block = segment.lend(loan);
  by_start_[place_of_start(loan.range.begin)].set(block);
  return block;
}

[[gnu::hot]] PoolSegment::Returned PoolBlocks::take_back(const BlockReturn& request, Sequence now) {
  Block* likely = by_start_[place_of_start(request.block)].get();
  PoolSegment* segment = span_at(request.block).owner;
  return segment != nullptr ? segment->take_back(request, now, likely) : PoolSegment::Returned();
}

BlockRef PoolBlocks::hold(Address address) const {
  const PoolSegment* segment = segment_of({address, 1});
  return segment != nullptr ? segment->hold(address) : BlockRef();
}

std::vector<Occupant> PoolBlocks::occupants_of(Range range, Address anchor) const {
  const PoolSegment* segment = segment_of({anchor, 1});
  return segment != nullptr ? segment->occupants_of(range) : std::vector<Occupant>();
}

void PoolBlocks::end_pool(PrivatePool pool) {
  const Lock lock(mutex_);
  ended_.insert(pool);
  ++watched_[static_cast<size_t>(Watcher::kGraphs)];
}

bool PoolBlocks::has_ended(PrivatePool pool) const {
  const Lock lock(mutex_);
  return ended_.count(pool) != 0;
}

// The mappings of one reservation share a segment, since a gap between them may yet be filled.
PoolBlocks::Segment& PoolBlocks::segment_for(const Allocation& whole) {
  const uintptr_t reservation = whole.kind == MemoryKind::kMapped ? whole.owner : 0;
  if (const auto known = by_reservation_.find(reservation); known != by_reservation_.end()) return *known->second;
  if (Segment* grown = index_.first_in(whole.range).owner) return *grown;
  // The map's own ids stay below these, and each segment has a million million.
  constexpr unsigned kIdBits = 40;
  constexpr uint64_t kFirstId = uint64_t{1} << 62;
  if (idle_.empty()) idle_.push_back(&segments_.emplace_back(kFirstId + (segments_.size() << kIdBits), watched_));
  Segment& segment = *idle_.back();
  idle_.pop_back();
  segment.serve(whole);
  segment.reservation = reservation;
  if (reservation != 0) by_reservation_[reservation] = &segment;
  return segment;
}

void PoolBlocks::set_pages(Range range, Span span) {
  const uint64_t first = range.begin.value() / kGpuPageBytes, last = (range.end() - 1).value() / kGpuPageBytes;
  for (uint64_t page = first; page <= last && page - first < by_page_.size(); ++page) {
    PageEntry& entry = by_page_[page % by_page_.size()];
    entry.begin.set(span.range.begin);
    entry.end.set(span.range.end());
    entry.segment.set(span.owner);
  }
}

void PoolBlocks::put(Span span) {
  index_.put(span);
  set_pages(span.range, span);
}

PoolSegment& PoolBlocks::add_segment(const Allocation& whole) {
  const ChangeCount::Change change(changes_);
  Segment& segment = segment_for(whole);
  segment.bytes += whole.range.size;
  cut(whole.range, &segment);
  put({whole.range, &segment});
  any_ = true;
  return segment;
}

void PoolBlocks::erase(Range range) {
  const ChangeCount::Change change(changes_);
  cut(range, nullptr);
}

void PoolBlocks::cut(Range range, const Segment* spared) {
  index_.for_each_in(range, [&](Span span) {
    Segment& segment = *span.owner;
    const Range gone = Range::between(std::max(span.range.begin, range.begin), std::min(span.range.end(), range.end()));
    index_.erase(span.range.begin);
    set_pages(span.range, {});
    for (const Range rest :
         {Range::between(span.range.begin, gone.begin), Range::between(gone.end(), span.range.end())}) {
      if (rest.size != 0) put({rest, &segment});
    }
    if (&segment != spared) segment.erase(gone);
    segment.bytes -= gone.size;
    if (segment.bytes != 0) return;
    by_reservation_.erase(segment.reservation);
    idle_.push_back(&segment);
  });
}

}  // namespace ptrguard
