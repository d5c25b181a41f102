#pragma once

#include <cstddef>
#include <cstdint>

#include "base/address.h"

namespace ptrguard {

// A framework's own work empties the processor's caches between two of its calls. Any address will do, even null.
[[gnu::always_inline]] inline void prefetch_for_writing(const void* start, size_t bytes) {
  constexpr uint64_t kLineBytes = 64;
  const Address end = Address::of(start) + bytes;
  for (Address line = Address::of(start).aligned_down(kLineBytes); start != nullptr && line < end;
       line = line + kLineBytes)
    __builtin_prefetch(line.pointer(), 1);
}

}  // namespace ptrguard
