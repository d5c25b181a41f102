#include "engine/deep/stack_limits.h"

#include <algorithm>
#include <numeric>

#include "base/bytes.h"

namespace ptrguard {

// Each round of a recursion costs the original at least its smallest frame, and the copy at most all of its frames.
// The margin is for an assembler that has merged rounds in the one and not in the other.
StackNeed StackNeed::from_frames(const std::vector<int>& originals, const std::vector<int>& copies, int fixed) {
  constexpr uint64_t kReturnAddressBytes = 8, kMargin = 2;
  uint64_t smallest = UINT64_MAX;
  for (const int frame : originals) smallest = frame > 0 ? std::min(smallest, static_cast<uint64_t>(frame)) : smallest;
  if (smallest == UINT64_MAX) smallest = kReturnAddressBytes;
  const auto all = static_cast<uint64_t>(std::accumulate(copies.begin(), copies.end(), 0));
  return {std::max(kMargin, (kMargin * all + smallest - 1) / smallest), all + static_cast<uint64_t>(fixed)};
}

bool StackLimits::has_room_for(StackNeed need) const {
  const Context context = driver_.current_context();
  const Lock lock(mutex_);
  const auto raise = raises_.find(context);
  return raise != raises_.end() && raise->second.to >= need.factor * raise->second.from + need.extra;
}

// Every thread that the GPU can hold gets a stack of that size.
bool StackLimits::make_room_for(StackNeed need, int device) {
  constexpr uint64_t kMostThreadsOfAProcessor = 2048, kSharesOfMemory = 16, kGrain = 16;
  const Context context = driver_.current_context();
  const auto processors =
      static_cast<uint64_t>(driver_.attribute(device, DeviceAttribute::kProcessorCount).value_or(1));
  const uint64_t most = driver_.total_memory(device) / kSharesOfMemory / (processors * kMostThreadsOfAProcessor);
  const Lock lock(mutex_);
  const auto present = driver_.deep().stack_limit();
  if (!present) return false;
  const auto earlier = raises_.find(context);
  const uint64_t own = earlier != raises_.end() && earlier->second.to == *present ? earlier->second.from : *present;
  const uint64_t wanted = round_up(need.factor * own + need.extra, kGrain);
  if (wanted > *present && (wanted > most || !driver_.deep().set_stack_limit(wanted))) return false;
  raises_[context] = {own, driver_.deep().stack_limit().value_or(wanted)};
  return true;
}

void StackLimits::forget(Context context) {
  const Lock lock(mutex_);
  raises_.erase(context);
}

uint64_t StackLimits::as_the_program_set_it(uint64_t bytes) const {
  const Context context = driver_.current_context();
  const Lock lock(mutex_);
  const auto raise = raises_.find(context);
  return raise != raises_.end() && raise->second.to == bytes ? raise->second.from : bytes;
}

}  // namespace ptrguard
