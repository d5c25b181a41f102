// The bytes that deep=1 adds after each allocation, and what became of them.
//
// An allocation keeps the address that the driver gave it, since IPC handles and alignment depend on that. So the zone
// in front of one is the end of the padding of the one before.
#pragma once

#include <cstdint>
#include <vector>

#include "code/rewrite/table_abi.h"
#include "model/memory/allocation.h"
#include "model/streams/timeline.h"

namespace ptrguard {

constexpr uint64_t kLargestZone = 2 * ptx::checked::kGranule;
constexpr uint8_t kZoneByte = 0xfa;

using ptx::checked::padded_size;
// Where the padding is long, only its two ends are zones.
std::vector<Range> zones_of(Range allocation, uint64_t padded_bytes);
// The memory that the driver sets aside for the padding alone.
uint64_t cost_of_padding(uint64_t bytes);

struct Zone {
  Range bytes;
  Allocation owner;  // with no id for a workspace's guard
  Context context{};
  // Of stream-ordered memory: it has its pattern once this queue has come this far.
  const Queue* filled_in = nullptr;
  Sequence filled_at = 0;
  uint64_t launches_cleared = 0;  // how many unchecked launches had ended when it was last found whole
};

// The span of a zone's bytes that are no longer the pattern. Empty if there are none.
Range damage_in(Range zone, const uint8_t* content);

}  // namespace ptrguard
