// What lies between a branch whose condition is unknown and the point where both of its ways meet again.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "code/ir/lasting_registers.h"
#include "code/ir/program.h"

namespace ptrguard::ptx {

struct Effects {
  bool may_stop = false;  // the thread may exit, trap, loop for ever or do something unknown
  bool writes_stack = false, writes_memory = false, synchronises = false;
};

struct Detour {
  uint32_t join = kNoIndex;  // kNoIndex if the ways meet only by leaving the routine
  Effects effects;
  std::vector<Slot> written;       // registers and frame variables
  std::vector<Slot> outlasting;    // of those, all that an op after the join may read
  std::vector<uint32_t> accesses;  // ids of the ops on the way that may touch memory
};

// Works on demand and keeps its results, so it is not for use by two threads at once.
class ControlFlow {
 public:
  explicit ControlFlow(const Program& program)
      : program_(program), joins_(program.routines.size()), lasting_(program.routines.size()) {}

  const Detour& detour(uint32_t routine, uint32_t branch);
  // All that may still happen in a routine from this op on.
  const Detour& remainder(uint32_t routine, uint32_t op);
  const LastingRegisters& lasting(uint32_t routine);

  // Each of many branches may lead through most of the program, so what is kept has a limit.
  bool is_full() const { return ops_walked_ >= kMostWalked; }
  // Ends the life of the detours given so far.
  void make_room();

 private:
  static constexpr uint64_t kMostWalked = 1 << 22;

  const std::vector<uint32_t>& joins(uint32_t routine);
  Detour walk(uint32_t routine, uint32_t first, uint32_t join);
  void add_effects(const Op& op, Effects& effects);
  Effects effects_of_calling(uint32_t routine);

  const Program& program_;
  std::vector<std::vector<uint32_t>> joins_;
  std::vector<std::optional<LastingRegisters>> lasting_;
  std::unordered_map<uint32_t, Detour> detours_, remainders_;
  std::unordered_map<uint32_t, Effects> calls_;
  uint64_t ops_walked_ = 0;
  int call_depth_ = 0;
};

}  // namespace ptrguard::ptx
