#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "support/address.h"

namespace ptrguard {

// Tells in a few cycles that most counts, floats and flags cannot be addresses, by the 4 GiB windows that are in use.
class AddressFilter {
 public:
  bool may_be_address(uint64_t word) const {
    const uint64_t window = word >> kWindowBits;
    if (window == 0)
      return word >= low_begin_.load(std::memory_order_relaxed) && word < low_end_.load(std::memory_order_relaxed);
    return window < kWindows && (windows_[window / 64].load(std::memory_order_relaxed) >> (window % 64) & 1) != 0;
  }

  // Calls may not overlap each other. `margin` counts the windows on each side into which the range may grow.
  void admit(Range range, uint64_t margin = 0) {
    const uint64_t first = range.begin.value() >> kWindowBits, last = range.end().value() >> kWindowBits;
    if (first == 0) {  // a program that is not position-independent, and its heap; everyday numbers lie here too
      low_begin_ = std::min(low_begin_.load(), range.begin.value());
      low_end_ = std::max(low_end_.load(), margin == 0 ? range.end().value() : uint64_t{1} << kWindowBits);
      margin = std::min<uint64_t>(margin, 1);
    }
    for (uint64_t window = first - std::min(first, margin); window <= last + margin && window < kWindows; ++window) {
      if (!may_be_address(window << kWindowBits)) windows_[window / 64] |= uint64_t{1} << (window % 64);
    }
  }

 private:
  static constexpr unsigned kWindowBits = 32;
  static constexpr uint64_t kWindows = 1 << 16;

  std::array<std::atomic<uint64_t>, kWindows / 64> windows_{};
  std::atomic<uint64_t> low_begin_{UINT64_MAX}, low_end_{0};
};

}  // namespace ptrguard
