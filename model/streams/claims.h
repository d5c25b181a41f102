// Memory that one stream may not have done with, although other streams can be given it: a pool's block that was freed
// with that stream's uses in flight, or an allocation that has yet to be made in its order.
#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "base/mutex.h"
#include "model/memory/block.h"
#include "model/streams/clock.h"

namespace ptrguard {

struct Claim {
  Range range;     // what later claims have left of it
  BlockRef freed;  // none for an allocation
  Tick made = 0;
  Stamp until;                      // work that follows this is clear of it
  bool follows_other_work = false;  // of an allocation
};

// A pool frees the same ranges over and over, and mostly no other stream asks. So its claims are only noted, each in
// the place of the last of its range, and are put in order when somebody does.
class Claims {
 public:
  // These two need no other lock. `note` returns whether it is time to settle. Claims up to `awaited` may be dropped.
  bool note(Claim&& claim, Tick awaited);
  Tick latest() const { return latest_.load(std::memory_order_relaxed); }

  // These are called under the lock of the clocks. Each claim has taken the place of whatever it overlaps.
  const std::map<Address, Claim>& settle();
  void remove(Range range);
  void clear();

 private:
  void add(Claim&& claim, Tick awaited);
  void cut(Range range);

  SpinLock lock_{LockRank::kUseLog};
  std::atomic<Tick> latest_{0};
  Tick awaited_ = 0;
  std::vector<Claim> noted_;
  std::vector<uint16_t> by_range_;  // where a claim on a range with this hash was noted; empty while they are few
  BlockRef parting_;  // of the claim last replaced: its record is cold, and is let go when it has been fetched

  std::map<Address, Claim> claims_;
  size_t size_when_tidied_ = 0;
};

}  // namespace ptrguard
