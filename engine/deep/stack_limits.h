// A program sizes the stack for its own recursion. A checked copy has larger frames, so the limit is raised for it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/device/driver.h"
#include "base/mutex.h"

namespace ptrguard {

// Whatever the original does in a stack of n bytes, its checked copy does in factor * n + extra.
struct StackNeed {
  uint64_t factor = 0, extra = 0;

  // From the frames of the functions that recurse, in the original's cubin, and in the copy's. `fixed` is the sum of
  // those that a stack holds only once.
  static StackNeed from_frames(const std::vector<int>& originals, const std::vector<int>& copies, int fixed);
};

// All of it is for the current context.
class StackLimits {
 public:
  explicit StackLimits(Driver& driver) : driver_(driver) {}

  bool has_room_for(StackNeed need) const;
  // It waits for all earlier work. False if the larger stacks would take too much of the GPU's memory.
  bool make_room_for(StackNeed need, int device);

  // The limit is the program's own again.
  void forget(Context context);
  uint64_t as_the_program_set_it(uint64_t bytes) const;

 private:
  struct Raise {
    uint64_t from = 0, to = 0;
  };

  Driver& driver_;
  mutable Mutex mutex_{LockRank::kCheckedCopies};
  std::map<Context, Raise> raises_;
};

}  // namespace ptrguard
