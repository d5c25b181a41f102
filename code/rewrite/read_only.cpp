#include "code/rewrite/read_only.h"

#include <algorithm>
#include <vector>

#include "base/bytes.h"
#include "base/text.h"
#include "code/ptx/lowering.h"
#include "code/rewrite/movement.h"

namespace ptrguard::ptx {
namespace {

size_t times_named(std::string_view text, std::string_view name) {
  if (!contains(text, name)) return 0;
  size_t count = 0;
  for (Lexer lexer(text); !lexer.done(); lexer.take())
    count += lexer.peek().substr(0, lexer.peek().find('.')) == name ? 1 : 0;
  return count;
}

// `pending` are the ops that name the variable. A comparison tells nobody where it lies.
bool leads_only_to_loads(const Routine& routine, std::vector<const Op*> pending) {
  std::vector<std::vector<const Op*>> readers(routine.registers.size());
  for (const Op& op : routine.ops) {
    for (const uint32_t input : registers_read(op)) readers[input].push_back(&op);
  }
  std::vector<bool> holds_address(routine.registers.size());
  while (!pending.empty()) {
    const Op& op = *pending.back();
    pending.pop_back();
    if (op.code == Code::kLoad || op.code == Code::kCompare) continue;
    if (!is_arithmetic(op) || op.has(Flag::kOddResult)) return false;
    for (const uint32_t result : registers_written(op)) {
      if (!holds_address[result]) pending.insert(pending.end(), readers[result].begin(), readers[result].end());
      holds_address[result] = true;
    }
  }
  return std::none_of(routine.results.begin(), routine.results.end(),
                      [&](const Slot& result) { return result.is_register() && holds_address[result.index]; });
}

bool only_reads(const Module& module, const Function& function, std::string_view name) {
  const size_t mentions = times_named(function.body, name);
  if (mentions == 0) return true;
  Program program;
  Lowering lowering(module, program, Lowering::Notation::kDropped);
  const uint32_t index = lowering.routine_of(function);
  lowering.read_body(index);
  const Routine& routine = program.routines[index];
  std::vector<const Op*> naming;
  for (const Op& op : routine.ops) {
    for_each_read(op, [&](const Slot& slot) {
      if (slot.kind == Slot::Kind::kVariable && program.variables[slot.index].name == name) naming.push_back(&op);
    });
  }
  // Otherwise it stands in an operand that is not understood.
  return naming.size() == mentions && !routine.hides_registers && leads_only_to_loads(routine, std::move(naming));
}

}  // namespace

bool is_only_read(const Module& module, const Variable& variable) {
  const auto is_pointed_to_by = [&](const auto& other) { return contains(other.second.notation_after, variable.name); };
  if (std::any_of(module.variables().begin(), module.variables().end(), is_pointed_to_by)) return false;
  try {
    return std::all_of(module.functions().begin(), module.functions().end(),
                       [&](const auto& function) { return only_reads(module, function.second, variable.name); });
  } catch (const FormatError&) {
    return false;
  }
}

}  // namespace ptrguard::ptx
