// Which registers carry a value past a branch or a call. Most only lead from one op to the next few.
#pragma once

#include <vector>

#include "code/ir/program.h"

namespace ptrguard::ptx {

struct LastingRegisters {
  // For each register, its number among those that last. kNoIndex if every read of it follows a write in the same
  // straight run of ops.
  std::vector<uint32_t> numbers;
  uint32_t count = 0;
};

// The routine must be linked.
LastingRegisters lasting_registers(const Routine& routine);

}  // namespace ptrguard::ptx
