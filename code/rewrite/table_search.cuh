// How the judge finds an address in the table of allocations.
#pragma once

#include "code/rewrite/device_memory.cuh"

namespace ptrguard::ptx::checked {

enum class Holder { kDevice, kHost };

// In one load: it costs one trip across the bus, and the device's copy has no version to show a torn extent.
template <Holder holder>
__device__ inline Extent load_extent(const Extent& stored) {
  Extent extent;
  if (holder == Holder::kHost) {
    asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(extent.begin), "=l"(extent.end)
                 : "l"(&stored)
                 : "memory");
  } else {
    asm volatile("ld.global.v2.u64 {%0, %1}, [%2];" : "=l"(extent.begin), "=l"(extent.end) : "l"(&stored));
  }
  return extent;
}

template <Holder holder, typename Word>
__device__ inline Word load_from(const Word& word) {
  return holder == Holder::kHost ? load_volatile(word) : load(word);
}

template <Holder holder>
__device__ inline Extent search_page(const Page& page, uint64_t address) {
  const Extent* at = page.slots.data();
#pragma unroll 1
  for (uint32_t step = Page::kSlots / 2; step != 0; step /= 2) {
    if (load_from<holder>(at[step].begin) <= address) at += step;
  }
  return load_extent<holder>(*at);
}

// The host changes a page in place until a launch freezes it.
__device__ inline Extent search_changing_page(const Page& page, uint64_t address) {
  while (true) {
    const auto version = static_cast<uint32_t>(load_volatile(page.slots[0].begin));
    __threadfence_system();
    const Extent found = search_page<Holder::kHost>(page, address);
    __threadfence_system();
    if (static_cast<uint32_t>(load_volatile(page.slots[0].begin)) == (version & ~1U)) return found;
  }
}

// The last extent that begins at or before the address, or zeros. Pages of several generations may link
// in a ring, but never to anything but a page.
template <Holder holder>
__device__ inline Extent search(uint64_t root, uint64_t address) {
  const auto* page = reinterpret_cast<const Page*>(root);
#pragma unroll 1
  for (uint32_t levels = root == 0 ? 0 : Page::kMostLevels; levels != 0; --levels) {
    const Extent found =
        holder == Holder::kHost ? search_changing_page(*page, address) : search_page<holder>(*page, address);
    if (found.end == 0) break;
    if ((found.end & Extent::kLink) == 0) return found;
    page += static_cast<int32_t>(found.end);
  }
  return no_extent();
}

__device__ inline uint64_t end_of(const Extent& extent) { return extent.end & Extent::kAddress; }

__device__ inline uint64_t end_of_padding(const Extent& extent) {
  return (extent.end & Extent::kPadded) != 0 ? extent.begin + padded_size(end_of(extent) - extent.begin) : 0;
}

// The extent that holds the address, ends at it or has it in its padding, or zeros. It is from the device's copy of the
// table, which takes no trip across the bus.
__device__ inline Extent hinted_extent(const DeviceSide& device, uint64_t launch, uint64_t address) {
  const Extent extent = search<Holder::kDevice>(load(device.roots[launch >> (32 + kKernelBits)]), address);
  return extent.begin <= address && (address <= end_of(extent) || address < end_of_padding(extent)) ? extent
                                                                                                    : no_extent();
}

// 0 if the launch has no view, or no longer. What a search has found counts only if it still has one afterwards.
__device__ inline uint64_t root_of_view(const TableHead& table, uint32_t serial) {
  const Extent view =
      load_extent<Holder::kHost>(reinterpret_cast<const Extent&>(table.views[serial % TableHead::kViews]));
  const uint32_t age = load_volatile(table.generation) - static_cast<uint32_t>(view.end >> 32);
  return static_cast<uint32_t>(view.end) == serial && age <= 1 ? view.begin : 0;
}

struct Lookup {
  bool is_known, has_home;  // the second says that an allocation still begins at `low`
  Extent landing;           // the last that begins at or before the address
};

// In the table as it was when the launch was issued. But a kernel that is under way may be told of memory that has come
// since, so what is live at the address now counts if the pointer may be one to that. A `loose` one may be to any.
__device__ inline Lookup look_up(const HostSide& host, uint32_t serial, uint64_t low, uint64_t address, bool is_loose) {
  const TableHead& table = host.table;
  Lookup found{false, false, no_extent()};
  // One loop for the three searches, since each copy of that code costs every checked copy its time to compile.
  enum : uint32_t { kHome, kLanding, kPresent, kDone };
#pragma unroll 1
  for (uint32_t turn = kHome; turn != kDone; ++turn) {
    const uint64_t root = turn == kPresent ? load_volatile(table.present) : root_of_view(table, serial);
    const Extent extent = search<Holder::kHost>(root, turn == kHome ? low : address);
    found.is_known = root != 0;
    if (turn == kHome) found.has_home = extent.begin == low;
    const bool is_new = address < end_of(extent) && (extent.end & Extent::kFreed) == 0 &&
                        (extent.begin != found.landing.begin || extent.end != found.landing.end);
    const bool may_be_told = turn == kPresent && is_new && (is_loose || (extent.begin <= low && low <= end_of(extent)));
    if (turn == kLanding || may_be_told) found.landing = extent;
    if (may_be_told) found.has_home = false;
  }
  // The present root was no older than the view's, so this vouches for it too.
  found.is_known &= root_of_view(table, serial) != 0;
  return found;
}

}  // namespace ptrguard::ptx::checked
