#include "model/memory/pool_segment.h"

#include <algorithm>
#include <mutex>

#include "base/prefetch.h"

namespace ptrguard {
namespace {

using SegmentLock = std::lock_guard<SpinLock>;

}  // namespace

void PoolSegment::serve(const Allocation& whole) {
  const SegmentLock lock(lock_);
  device_ = whole.device;
  is_in_host_memory_ = whole.is_host_visible();
}

inline Block& PoolSegment::new_block() {
  if (own_spares_ == nullptr && spares_.load(std::memory_order_relaxed) != nullptr)
    own_spares_ = spares_.exchange(nullptr, std::memory_order_acquire);
  if (own_spares_ != nullptr) return *std::exchange(own_spares_, own_spares_->next_spare_);
  Block& block = records_.emplace_back();
  block.spares_ = &spares_;
  return block;
}

// Mostly nothing else holds the record, and nothing can come to hold it while the segment is locked.
inline void PoolSegment::let_go(Block& block) {
  if (block.holders_.load(std::memory_order_acquire) != 1 || block.outer_) return block.release();
  block.next_spare_ = std::exchange(own_spares_, &block);
}

inline void PoolSegment::tell_watchers(const Block& block) {
  const uint8_t watchers = block.watchers_.load(std::memory_order_relaxed);
  for (size_t i = 0; watchers != 0 && i < watched_.size(); ++i) {
    if ((watchers & Block::bit_of(static_cast<Watcher>(i))) != 0) ++watched_[i];
  }
}

inline void PoolSegment::end(Block& block, Block::State state) {
  block.state_.set(state);
  block.frees_before_ = frees_++;
  --live_count_;
  tell_watchers(block);
}

void PoolSegment::assign(Range range, Block* owner) {
  spans_.for_each_in(range, [&](Span span) {
    Block& old = *span.owner;
    tell_watchers(old);
    const bool has_head = span.range.begin < range.begin, has_tail = range.end() < span.range.end();
    if (has_head) {
      spans_.put({Range::between(span.range.begin, range.begin), &old});
    } else if (owner == nullptr || span.range.begin != range.begin) {
      spans_.erase(span.range.begin);
    }
    if (has_tail) spans_.put({Range::between(range.end(), span.range.end()), &old});
    if (has_head && has_tail) old.retain();
    if (!has_head && !has_tail) let_go(old);
  });
  if (owner != nullptr) spans_.put({range, owner});
}

void PoolSegment::give_to_outer(Range range, const Block& block) {
  Block* outer = block.outer_ && block.outer_->is_live() ? block.outer_.get() : nullptr;
  if (outer != nullptr) outer->retain();
  assign(range, outer);
}

// But for `spared` and those around it.
void PoolSegment::lose_live_blocks_in(Range range, const Block* spared) {
  spans_.for_each_in(range, [&](Span span) {
    BlockRef outermost;
    for (Block* block = span.owner; block != nullptr && block != spared; block = block->outer_.get()) {
      if (block->is_live()) outermost = BlockRef(block);
    }
    if (!outermost) return;
    const Range lost{outermost->range().begin, outermost->occupied_bytes_};
    spans_.for_each_in(lost, [&](Span part) {
      for (Block* block = part.owner; block != outermost->outer_.get(); block = block->outer_.get()) {
        if (block->is_live()) end(*block, Block::State::kLost);
      }
    });
    give_to_outer(lost, *outermost);
  });
}

Block* PoolSegment::outer_for(const Loan& loan, Block* innermost) const {
  const auto may_hold_it = [&](const Block& block) {
    return block.is_live() && block.range().contains(loan.range) && block.depth_ + 1 < kMostLevels &&
           (loan.lender == Lender::kAnnotated || loan.lender != block.lender());
  };
  while (innermost != nullptr && !may_hold_it(*innermost)) innermost = innermost->outer_.get();
  return innermost;
}

void PoolSegment::place(Block& block, const Loan& loan) {
  const Span present = spans_.at(loan.range.begin);
  Block* outer = outer_for(loan, present.owner);
  if (outer != nullptr) {
    block.outer_ = BlockRef(outer);
    block.depth_ = static_cast<uint8_t>(outer->depth_ + 1);
    block.occupied_bytes_ = std::min(block.occupied_bytes_, outer->range().end() - loan.range.begin);
    outer->has_blocks_.set(true);
  }
  const Range occupied{loan.range.begin, block.occupied_bytes_};
  const bool is_all_free = present.range.contains(occupied) && !present.owner->is_live() && !present.owner->outer_;
  if (!is_all_free) lose_live_blocks_in(occupied, outer);
  assign(occupied, &block);
}

[[gnu::hot]] Block* PoolSegment::lend(const Loan& loan) {
  const SegmentLock lock(lock_);
  const Address begin = loan.range.begin;
  if (loan.range.size == 0) {
    ++empty_[begin];
    return nullptr;
  }
  const ChangeCount::Change change(changes_);
  Block& block = new_block();
  block.begin(loan, ++last_id_);
  block.device_ = device_;
  block.is_in_host_memory_ = is_in_host_memory_;
  const Range occupied{begin, block.occupied_bytes_};
  // Most often the pool hands out what has come back, in the same pieces or in others.
  const auto is_free = [](const Block& old) { return !old.is_live() && !old.outer_; };
  const auto replace = [&](Block& old, bool is_whole) {
    tell_watchers(old);
    if (is_whole) let_go(old);
  };
  if (!spans_.put_over({occupied, &block}, is_free, replace)) place(block, loan);
  if (!orphans_.empty()) orphans_.erase(orphans_.lower_bound(begin), orphans_.lower_bound(occupied.end()));
  most_live_ = std::max(most_live_, ++live_count_);
  if (spans_.size() > 2 * most_live_ + history_limit_) shorten_history();
  prefetch_for_writing(own_spares_ != nullptr ? own_spares_ : spares_.load(std::memory_order_relaxed), sizeof(Block));
  return &block;
}

// A pool that never comes back to an address would otherwise leave a record of each block.
void PoolSegment::shorten_history() {
  const uint64_t kept = most_live_ + kSpareHistory / 2;
  spans_.for_each_in(kEverywhere, [&](Span span) {
    if (!span.owner->is_live() && frees_ - span.owner->frees_before_ > kept) give_to_outer(span.range, *span.owner);
  });
  // The spans that have gone back to outer blocks remain.
  const size_t fair = 2 * most_live_ + kSpareHistory / 2;
  history_limit_ = kSpareHistory + 2 * (spans_.size() - std::min(spans_.size(), fair));
}

bool PoolSegment::take_back_without_bytes(Address address) {
  if (const auto orphan = orphans_.find(address); orphan != orphans_.end()) {
    orphans_.erase(orphan);
    return true;
  }
  const auto entry = empty_.find(address);
  if (entry == empty_.end()) return false;
  if (--entry->second == 0) empty_.erase(entry);
  return true;
}

inline void PoolSegment::note_free(Block& block, const BlockReturn& request, Sequence now) {
  block.free_stack_ = request.stack;
  block.free_sequence_ = now;
  block.freed_on_ = request.stream;
  end(block, request.is_complete ? Block::State::kFreed : Block::State::kFreeRequested);
}

void PoolSegment::end_inner_blocks(Block& outer, const BlockReturn& request, Sequence now) {
  const Range occupied{outer.range().begin, outer.occupied_bytes_};
  spans_.for_each_in(occupied, [&](Span span) {
    for (Block* inner = span.owner; inner != &outer; inner = inner->outer_.get()) {
      if (!inner->is_live()) continue;
      if (inner->lender() == Lender::kAnnotated) orphans_.insert(inner->range().begin);
      note_free(*inner, request, now);
    }
  });
  outer.retain();
  assign(occupied, &outer);
}

// Where an empty block and another start at one address, the call does not say which it means. The other then lives
// until both have come back.
[[gnu::hot]] PoolSegment::Returned PoolSegment::take_back(const BlockReturn& request, Sequence now, Block* likely) {
  const SegmentLock lock(lock_);
  const bool may_lack_bytes = !empty_.empty() || (!orphans_.empty() && request.lender == Lender::kAnnotated);
  if (may_lack_bytes && take_back_without_bytes(request.block)) return {nullptr, true};
  const bool is_found =
      likely != nullptr && likely->spares_ == &spares_ && likely->glance_at_start(request.block).is_live;
  Block* block = is_found ? likely : spans_.at(request.block).owner;
  while (block != nullptr &&
         !(block->is_live() && block->range().begin == request.block && block->lender() == request.lender))
    block = block->outer_.get();
  if (block == nullptr) return {};
  const ChangeCount::Change change(changes_);
  if (block->has_blocks_.get()) end_inner_blocks(*block, request, now);
  note_free(*block, request, now);
  return {block, true};
}

Block* PoolSegment::complete_free(Address address, Lender lender) {
  const SegmentLock lock(lock_);
  Block* block = spans_.at(address).owner;
  if (block == nullptr || block->state() != Block::State::kFreeRequested || block->range().begin != address ||
      block->lender() != lender)
    return nullptr;
  block->state_.set(Block::State::kFreed);
  return block;
}

void PoolSegment::erase(Range range) {
  const SegmentLock lock(lock_);
  const ChangeCount::Change change(changes_);
  lose_live_blocks_in(range, nullptr);
  assign(range, nullptr);
  orphans_.erase(orphans_.lower_bound(range.begin), orphans_.lower_bound(range.end()));
  empty_.erase(empty_.lower_bound(range.begin), empty_.lower_bound(range.end()));
}

std::vector<Occupant> PoolSegment::occupants_of(Range range) const {
  const SegmentLock lock(lock_);
  std::vector<Occupant> occupants;
  spans_.for_each_in(range, [&](Span span) {
    if (span.range.contains(span.owner->range()))
      occupants.push_back({span.owner->allocation(), !span.owner->is_live()});
  });
  return occupants;
}

BlockRef PoolSegment::hold(Address address) const {
  const SegmentLock lock(lock_);
  return BlockRef(spans_.at(address).owner);
}

}  // namespace ptrguard
