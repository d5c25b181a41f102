// The table in which checked copies look up allocations and pools' blocks: a B-tree in pinned memory.
//
// A launch freezes the pages that it can reach, and later changes go to copies of them. So each launch has a view of
// the table as it was when the launch was issued, on whichever stream and however late it runs. The pages lie in two
// halves, which generations of the tree use in turn, so a view outlasts one change of generation.
#pragma once

#include <array>
#include <cstdint>

namespace ptrguard::ptx::checked {

constexpr uint64_t kGranule = 512;

// The driver packs small allocations by granules, and gives larger ones whole pages.
constexpr uint64_t footprint(uint64_t bytes) {
  constexpr uint64_t kPage = 2 << 20;
  const uint64_t unit = bytes <= kPage / 2 ? kGranule : kPage;
  return (bytes + unit - 1) & ~(unit - 1);
}

// What to ask the driver for, so that an allocation has a red zone.
constexpr uint64_t padded_size(uint64_t bytes) { return footprint(bytes + kGranule); }

// Aligned, since the GPU reads it in one load.
struct alignas(16) Extent {
  static constexpr uint64_t kFreed = uint64_t{1} << 63;     // no access may land in it
  static constexpr uint64_t kInexact = uint64_t{1} << 62;   // it gives no bounds to a pointer into it
  static constexpr uint64_t kInPool = uint64_t{1} << 61;    // part of a pool's memory, so an access cannot fault
  static constexpr uint64_t kOfGraphs = uint64_t{1} << 60;  // with kInexact: a graph may use it in any shape
  // With kInexact: the low 32 bits are the signed distance, in pages, to the page of the extents from `begin` on.
  static constexpr uint64_t kLink = uint64_t{1} << 59;
  static constexpr uint64_t kPadded = uint64_t{1} << 58, kAddress = kPadded - 1;  // to its padded_size

  uint64_t begin = 0, end = 0;  // the flags are in `end`
};

// The first slot is an extent that ends at 0, and whose `begin` is the page's version: odd during a change. The others
// are sorted, and those not in use begin at the highest address and end at 0.
struct Page {
  static constexpr uint32_t kSlots = 32, kMostLevels = 8;

  std::array<Extent, kSlots> slots;
};

struct alignas(16) View {
  uint64_t root;  // the address of a page, or 0 if the launch has no view
  uint32_t serial, generation;
};

struct TableHead {
  static constexpr uint32_t kViews = 1 << 14;

  uint64_t present;  // the root of the table as it is now, or 0 if it is not known
  uint32_t generation;
  uint32_t was_missed;   // the GPU sets it when it has let an access pass for want of a view
  uint64_t shows_jumps;  // and this when it has found a jump here, which the device's copy would show it sooner
  std::array<View, kViews> views;  // by serial
};

}  // namespace ptrguard::ptx::checked
