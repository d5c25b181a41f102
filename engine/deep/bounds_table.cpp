#include "engine/deep/bounds_table.h"

#include <algorithm>
#include <iterator>

#include "code/rewrite/checked_abi.h"

namespace ptrguard {
namespace {

using ptx::checked::Extent;

constexpr uint64_t kLiveBlock = Extent::kInPool;
constexpr uint64_t kDeadBlock = Extent::kInPool | Extent::kFreed;  // or the rounding after a block
constexpr uint64_t kAroundBlocks = Extent::kInPool | Extent::kInexact;
// A framework hands out only blocks, so no pointer to a block may lead to what lies between them.
constexpr uint64_t kNeverLent = kAroundBlocks | Extent::kFreed;
constexpr uint64_t kWorkingMemory = kAroundBlocks | Extent::kOfGraphs;
// Past this many, freed blocks are joined. A pool that never comes back to an address would leave an extent for each.
constexpr size_t kMostExtentsApart = 1 << 17;

uint64_t end_in(uint64_t word) { return word & Extent::kAddress; }
uint64_t flags_in(uint64_t word) { return word & ~Extent::kAddress; }

const auto keep_remainder = [](uint64_t flags) { return std::make_optional(flags & ~Extent::kPadded); };
const auto drop_remainder = [](uint64_t /*flags*/) { return std::optional<uint64_t>(); };

}  // namespace

void BoundsTable::attach(PagedTable& table, PagedTable::Room room) {
  const Lock lock(mutex_);
  if (std::find(tables_.begin(), tables_.end(), &table) == tables_.end()) tables_.push_back(&table);
  if (!is_distrusted_) table.move_to(room, extents_);
}

void BoundsTable::detach(const PagedTable& table) {
  const Lock lock(mutex_);
  tables_.erase(std::remove(tables_.begin(), tables_.end(), &table), tables_.end());
}

std::optional<uint32_t> BoundsTable::lack_of_room(const PagedTable& table) const {
  const Lock lock(mutex_);
  const uint32_t wanted = table.wanted_half(extents_);
  return wanted > table.half() && !is_distrusted_ ? std::make_optional(wanted) : std::nullopt;
}

BoundsTable::Launch BoundsTable::begin_launch(PagedTable& table) {
  const Lock lock(mutex_);
  if (++last_serial_ == ptx::checked::Preamble::kInGraph) last_serial_ = 1;
  return {last_serial_, table.freeze(last_serial_)};
}

void BoundsTable::distrust() {
  const Lock lock(mutex_);
  is_distrusted_ = true;
  for (PagedTable* table : tables_) table->withdraw();
}

BoundsTable::Extents::iterator BoundsTable::first_ending_after(Address address) {
  const auto after = extents_.upper_bound(address.value());
  return after != extents_.begin() && end_in(std::prev(after)->second) > address.value() ? std::prev(after) : after;
}

void BoundsTable::put(uint64_t begin, uint64_t end, uint64_t flags) {
  uint64_t& word = extents_[begin];
  if (word != (end | flags)) changes_.push_back({begin, word = end | flags});
}

void BoundsTable::assign(Range range, std::optional<uint64_t> flags, Remainder remainder) {
  if (range.size == 0) return;
  const uint64_t begin = range.begin.value(), end = range.end().value();
  auto next = first_ending_after(range.begin);
  // A pool mostly lends a block as it did before.
  if (flags && next != extents_.end() && next->first == begin && end_in(next->second) == end) {
    if (next->second != (end | *flags)) changes_.push_back({begin, next->second = end | *flags});
    return;
  }
  while (next != extents_.end() && next->first < end) {
    const auto old = next++;
    const uint64_t old_begin = old->first, old_end = end_in(old->second);
    const auto left = remainder(flags_in(old->second));
    if (left && old_end > end) put(end, old_end, *left);
    if (left && old_begin < begin) {
      put(old_begin, begin, *left);
    } else if (old_begin != begin || !flags) {
      extents_.erase(old);
      changes_.push_back({old_begin, 0});
    }
  }
  if (flags) put(begin, end, *flags);
}

void BoundsTable::publish_changes() {
  for (PagedTable* table : tables_) table->change(changes_, extents_);
  changes_.clear();
}

// A mapping has joined others, whose blocks live on.
void BoundsTable::grow_segment(Range whole) {
  std::vector<Range> fresh;
  Address from = whole.begin;
  for (auto old = first_ending_after(from); old != extents_.end() && old->first < whole.end().value(); ++old) {
    if ((old->second & Extent::kInPool) == 0) continue;
    if (from < Address(old->first)) fresh.push_back(Range::between(from, Address(old->first)));
    from = Address(end_in(old->second));
  }
  if (from < whole.end()) fresh.push_back(Range::between(from, whole.end()));
  for (const Range range : fresh) assign(range, Extent::kInexact, drop_remainder);
}

void BoundsTable::added(const Allocation& allocation) {
  // Only variables that the host has asked for are known, so a pointer to one's start may be the end of another.
  const bool is_exact =
      allocation.has_exact_bounds() && allocation.name == nullptr && !allocation.is_part_of_reservation;
  const Lock lock(mutex_);
  if (allocation.has_blocks) {
    grow_segment(allocation.range);
  } else {
    assign(allocation.range, is_exact ? 0 : Extent::kInexact, drop_remainder);
  }
  publish_changes();
}

void BoundsTable::padded(Range range) {
  const Lock lock(mutex_);
  const auto known = extents_.find(range.begin.value());
  if (known == extents_.end() || known->second != range.end().value()) return;
  put(known->first, known->second, Extent::kPadded);
  publish_changes();
}

void BoundsTable::released(const Allocation& allocation, const Release& release) {
  const Lock lock(mutex_);
  assign(allocation.range, release.is_held ? std::make_optional(Extent::kFreed) : std::nullopt, keep_remainder);
  publish_changes();
}

void BoundsTable::forgotten(Range range) {
  const Lock lock(mutex_);
  assign(range, std::nullopt, drop_remainder);
  publish_changes();
}

bool BoundsTable::is_any_of_graphs(Range range) {
  if (!has_working_memory_) return false;
  for (auto old = first_ending_after(range.begin); old != extents_.end() && old->first < range.end().value(); ++old) {
    if ((old->second & Extent::kOfGraphs) != 0) return true;
  }
  return false;
}

// A graph's kernels all have the view of the graph's launch, whatever blocks they had when they were captured. So its
// working memory stays without bounds, for as long as the pool has it.
void BoundsTable::block_lent(const Loan& loan) {
  const Range occupied{loan.range.begin, std::max(loan.range.size, loan.occupied_bytes)};
  const auto remainder = [&](uint64_t flags) {
    if ((flags & Extent::kInPool) != 0) return std::make_optional(flags == kLiveBlock ? kAroundBlocks : flags);
    return std::make_optional(loan.lender == Lender::kAnnotated ? kAroundBlocks : kNeverLent);
  };
  const Lock lock(mutex_);
  has_working_memory_ |= loan.pool != PrivatePool::kNone;
  if (loan.pool != PrivatePool::kNone || is_any_of_graphs(occupied)) {
    assign(occupied, kWorkingMemory, remainder);
  } else {
    assign(loan.range, kLiveBlock, remainder);
    assign(Range::between(loan.range.end(), occupied.end()), kDeadBlock, remainder);
  }
  publish_changes();
}

void BoundsTable::block_freed(Range range, bool is_working_memory) {
  const Lock lock(mutex_);
  has_working_memory_ |= is_working_memory;
  const uint64_t flags = is_working_memory || is_any_of_graphs(range) ? kWorkingMemory : kDeadBlock;
  if (extents_.size() > kMostExtentsApart) {
    for (auto before = first_ending_after(range.begin);
         before != extents_.begin() && (--before)->second == (range.begin.value() | flags);)
      range = Range::between(Address(before->first), range.end());
  }
  assign(range, flags, keep_remainder);
  publish_changes();
}

}  // namespace ptrguard
