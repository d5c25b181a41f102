// The blocks that pools have lent, by segment. Only the coming and going of segments needs the map's lock.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <set>
#include <vector>

#include "model/memory/pool_segment.h"

namespace ptrguard {

class PoolBlocks {
 public:
  // Whether any pool has told of a block, and whether one has through ptrguard.h.
  bool any() const { return any_.load(std::memory_order_relaxed); }
  bool any_annotated() const { return any_annotated_.load(std::memory_order_relaxed); }

  // Takes no lock, and writes nothing.
  BlockGlance glance(Address address) const {
    Block* likely = by_start_[place_of_start(address)].get();
    const BlockGlance found = likely != nullptr ? likely->glance_at_start(address) : BlockGlance();
    return found.is_live ? found : search(address);
  }
  // The innermost block at an address, live or freed.
  BlockRef hold(Address address) const;
  // The blocks in a range, by address, of the segment that holds `anchor`.
  std::vector<Occupant> occupants_of(Range range, Address anchor) const;
  uint64_t changes_for(Watcher watcher) const {
    return watched_[static_cast<size_t>(watcher)].load(std::memory_order_acquire);
  }

  // Null unless the range lies in a segment. A segment outlasts its memory, and may then serve other memory.
  PoolSegment* segment_of(Range range) const;
  // As a segment does.
  Block* lend(PoolSegment& segment, const Loan& loan);
  PoolSegment::Returned take_back(const BlockReturn& request, Sequence now);

  // Moves the counter of Watcher::kGraphs.
  void end_pool(PrivatePool pool);
  bool has_ended(PrivatePool pool) const;

  // These two are called under the map's lock, which they need to themselves.
  PoolSegment& add_segment(const Allocation& whole);
  void erase(Range range);

 private:
  struct Segment : PoolSegment {
    using PoolSegment::PoolSegment;

    uint64_t bytes = 0;
    uintptr_t reservation = 0;
  };

  using Span = SpanIndex<Segment>::Span;
  struct PageEntry {
    Published<Address> begin, end;
    Published<Segment*> segment;
  };

  static constexpr unsigned kStartBits = 13;
  static size_t place_of_start(Address address) { return address.value() * 0x9e3779b97f4a7c15 >> (64 - kStartBits); }
  BlockGlance search(Address address) const;
  Span span_at(Address address) const;
  void set_pages(Range range, Span span);
  void put(Span span);
  Segment& segment_for(const Allocation& whole);
  // Leaves the blocks of `spared` as they are.
  void cut(Range range, const Segment* spared);

  ChangeCount changes_;
  SpanIndex<Segment> index_;
  std::atomic<bool> any_{false}, any_annotated_{false};
  WatchCounters watched_{};
  // A search meets five or six cache lines, all cold between a framework's launches. These two mostly spare it: a span
  // of the index for each GPU page, and the block that was last lent at each address, where most pointers point.
  std::array<PageEntry, 512> by_page_;
  std::array<Published<Block*>, size_t{1} << kStartBits> by_start_;
  std::deque<Segment> segments_;
  std::vector<Segment*> idle_;
  std::map<uintptr_t, Segment*> by_reservation_;
  mutable Mutex mutex_{LockRank::kPrivatePools};
  std::set<PrivatePool> ended_;
};

}  // namespace ptrguard
