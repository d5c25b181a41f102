#include "code/ir/lasting_registers.h"

namespace ptrguard::ptx {

LastingRegisters lasting_registers(const Routine& routine) {
  std::vector<bool> starts_a_run(routine.ops.size() + 1);
  for (size_t i = 0; i < routine.ops.size(); ++i) {
    const Op& op = routine.ops[i];
    if (op.code == Code::kBranch) starts_a_run[op.target] = true;
    if (category_of(op.code) == Category::kControl) starts_a_run[i + 1] = true;
  }

  LastingRegisters lasting{std::vector<uint32_t>(routine.register_count, kNoIndex), 0};
  std::vector<uint32_t> written_in(routine.register_count, kNoIndex);
  uint32_t run = 0;
  const auto read = [&](const Slot& slot) {
    if (slot.is_register() && written_in[slot.index] != run && lasting.numbers[slot.index] == kNoIndex)
      lasting.numbers[slot.index] = lasting.count++;
  };
  for (const Slot& slot : routine.parameters) read(slot);
  for (const Slot& slot : routine.results) read(slot);
  for (size_t i = 0; i < routine.ops.size(); ++i) {
    const Op& op = routine.ops[i];
    run += starts_a_run[i] ? 1 : 0;
    for_each_read(op, read);
    if (op.guard.exists() || (category_of(op.code) != Category::kArithmetic && op.code != Code::kLoad)) continue;
    for (const Slot& result : op.results) {
      if (result.is_register()) written_in[result.index] = run;
    }
  }
  return lasting;
}

}  // namespace ptrguard::ptx
