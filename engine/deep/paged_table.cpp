#include "engine/deep/paged_table.h"

#include <algorithm>
#include <atomic>
#include <utility>

namespace ptrguard {
namespace {

using ptx::checked::Extent;
using ptx::checked::Page;
using ptx::checked::TableHead;

constexpr size_t kExtentsInAPage = Page::kSlots - 1, kExtentsInANewPage = Page::kSlots * 3 / 4;
// A launch after a change costs a few pages. With this many, its view lasts while a driver's queue fills.
constexpr uint32_t kHalfForManyChanges = 8192;

uint64_t pages_to_build(const PagedTable::Extents& all) {
  return all.size() / (kExtentsInANewPage - 1) + Page::kMostLevels;
}

bool is_link(const Extent& extent) { return (extent.end & Extent::kLink) != 0; }
uint32_t page_of(const Extent& link) { return static_cast<uint32_t>(link.end); }
Extent link_to(uint32_t page, uint64_t begin) { return {begin, Extent::kLink | Extent::kInexact | page}; }

template <typename Word>
void publish(Word& word, Word value) {
  std::atomic_thread_fence(std::memory_order_release);
  __atomic_store_n(&word, value, __ATOMIC_RELAXED);
  std::atomic_thread_fence(std::memory_order_release);
}

}  // namespace

void PagedTable::Row::replace(size_t at, size_t gone, const Extent* fresh, size_t fresh_count) {
  Extent* const place = extents.data() + at;
  Extent* const end = extents.data() + count;
  if (fresh_count > gone) std::copy_backward(place + gone, end, end + (fresh_count - gone));
  if (fresh_count < gone) std::copy(place + gone, end, place + fresh_count);
  std::copy_n(fresh, fresh_count, place);
  count = count + fresh_count - gone;
}

PagedTable::Row PagedTable::read(uint32_t page) const {
  const auto& slots = room_.pages[page].slots;
  Row row;
  for (; row.count < kExtentsInAPage && slots[row.count + 1].end != 0; ++row.count) {
    const Extent& extent = slots[row.count + 1];
    row.extents[row.count] = is_link(extent) ? link_to(page + page_of(extent), extent.begin) : extent;
  }
  return row;
}

// Returns a link to the page.
Extent PagedTable::write(uint32_t page, const Extent* extents, size_t count) {
  auto& slots = room_.pages[page].slots;
  publish(slots[0].begin, slots[0].begin + 1);
  for (size_t i = 0; i < kExtentsInAPage; ++i) {
    Extent extent = i < count ? extents[i] : Extent{UINT64_MAX, 0};
    if (is_link(extent)) extent = link_to(page_of(extent) - page, extent.begin);
    __atomic_store_n(&slots[i + 1].begin, extent.begin, __ATOMIC_RELAXED);
    __atomic_store_n(&slots[i + 1].end, extent.end, __ATOMIC_RELAXED);
  }
  publish(slots[0].begin, slots[0].begin + 1);
  return link_to(page, slots[1].begin);
}

// A page that splits stays as it was, for the searches that are on their way to it.
PagedTable::Links PagedTable::rewrite(uint32_t page, const Row& row) {
  if (row.count == 0) return {};
  if (row.count <= kExtentsInAPage)
    return {{write(page >= unfrozen_ ? page : unused_++, row.extents.data(), row.count), Extent()}, 1};
  const size_t lower = row.count / 2;
  const Extent first = write(unused_++, row.extents.data(), lower);
  return {{first, write(unused_++, row.extents.data() + lower, row.count - lower)}, 2};
}

PagedTable::Links PagedTable::edit(uint32_t page, const Extent& change) {
  const auto& slots = room_.pages[page].slots;
  const auto begins_no_later = [&](const Extent& extent) { return extent.begin <= change.begin; };
  const auto before =
      static_cast<size_t>(std::partition_point(slots.begin() + 1, slots.end(), begins_no_later) - slots.begin() - 1);
  if (!is_link(slots[1])) {
    const size_t gone = before != 0 && slots[before].begin == change.begin ? 1 : 0;
    // A search finds the old end or the new one, so the page's version need not change.
    if (gone != 0 && change.end != 0 && page >= unfrozen_) {
      publish(room_.pages[page].slots[before].end, change.end);
      return {{link_to(page, slots[1].begin), Extent()}, 1};
    }
    Row row = read(page);
    row.replace(before - gone, gone, &change, change.end != 0 ? 1 : 0);
    return rewrite(page, row);
  }
  const size_t slot = std::max<size_t>(before, 1);
  const uint32_t child = page + page_of(slots[slot]);
  const Links below = edit(child, change);
  if (below.count == 1 && page_of(below.links[0]) == child && below.links[0].begin == slots[slot].begin)
    return {{link_to(page, slots[1].begin), Extent()}, 1};
  Row row = read(page);
  row.replace(slot - 1, 1, below.links.data(), below.count);
  return rewrite(page, row);
}

void PagedTable::set_root(uint32_t page) {
  root_ = page;
  publish(head_.present, (room_.for_gpu + page * sizeof(Page)).value());
}

void PagedTable::change(const std::vector<Extent>& changes, const Extents& all) {
  if (!is_whole_) return;
  for (const Extent& one : changes) {
    if (unused_ + 2 * Page::kMostLevels + 1 > first_ + room_.half) return rebuild(all);
    const Links top = edit(root_, one);
    const uint32_t root = page_of(top.count == 1 ? top.links[0] : write(unused_++, top.links.data(), top.count));
    if (root != root_) set_root(root);
  }
}

void PagedTable::rebuild(const Extents& all) {
  if (2 * pages_to_build(all) > room_.half) return withdraw();
  publish(head_.generation, ++generation_);
  first_ = unfrozen_ = unused_ = generation_ % 2 * room_.half;
  std::vector<Extent> level;
  level.reserve(all.size());
  for (const auto& extent : all) level.push_back({extent.first, extent.second});
  do {
    std::vector<Extent> links;
    for (size_t at = 0; at == 0 || at < level.size(); at += kExtentsInANewPage)
      links.push_back(write(unused_++, level.data() + at, std::min(kExtentsInANewPage, level.size() - at)));
    level = std::move(links);
  } while (level.size() > 1);
  set_root(page_of(level[0]));
  is_whole_ = true;
}

uint32_t PagedTable::wanted_half(const Extents& all) const {
  const bool changes_often = 2 * (unused_ - first_) > room_.half;
  uint32_t half = std::max(room_.half, changes_often ? kHalfForManyChanges : kSmallestHalf);
  while (half < 4 * pages_to_build(all)) half *= 2;
  return half;
}

void PagedTable::move_to(Room room, const Extents& all) {
  room_ = room;
  rebuild(all);
}

PagedTable::Frozen PagedTable::freeze(uint32_t serial) {
  ptx::checked::View& view = head_.views[serial % TableHead::kViews];
  publish(view.serial, uint32_t{0});
  __atomic_store_n(&view.root, head_.present, __ATOMIC_RELAXED);
  __atomic_store_n(&view.generation, generation_, __ATOMIC_RELAXED);
  publish(view.serial, serial);
  unfrozen_ = unused_;
  return is_whole_ ? Frozen{generation_, first_, unused_, root_} : Frozen();
}

void PagedTable::withdraw() {
  is_whole_ = false;
  publish(head_.present, uint64_t{0});
}

}  // namespace ptrguard
