#include "code/ir/control_flow.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "code/ir/dominators.h"

namespace ptrguard::ptx {
namespace {

constexpr int kDeepestCall = 64;
constexpr Effects kAnything{true, true, true, true};

bool leaves(const Op& op) {
  return op.code == Code::kReturn || op.code == Code::kExit || op.code == Code::kTrap || op.code == Code::kUnknown;
}

// The index one past the last op stands for having left the routine. Unused places hold kNoIndex.
std::array<uint32_t, 2> successors(const Routine& routine, uint32_t index) {
  const Op& op = routine.ops[index];
  if (op.code != Code::kBranch && !leaves(op)) return {index + 1, kNoIndex};
  const bool may_go_on = op.guard.kind != Slot::Kind::kNone || op.code == Code::kUnknown;
  return {leaves(op) ? static_cast<uint32_t>(routine.ops.size()) : op.target, may_go_on ? index + 1 : kNoIndex};
}

// Each op's immediate post-dominator; kNoIndex where it never leaves.
std::vector<uint32_t> post_dominators(const Routine& routine) {
  const auto exit = static_cast<uint32_t>(routine.ops.size());
  Graph backwards(exit + 1);
  for (uint32_t index = 0; index < exit; ++index) {
    for (const uint32_t next : successors(routine, index)) {
      if (next != kNoIndex) backwards[next].push_back(index);
    }
  }
  return immediate_dominators(backwards, exit);
}

}  // namespace

void ControlFlow::make_room() {
  if (ops_walked_ < kMostWalked / 2) return;
  detours_.clear();
  remainders_.clear();
  ops_walked_ = 0;
}

const std::vector<uint32_t>& ControlFlow::joins(uint32_t routine) {
  if (joins_[routine].empty()) joins_[routine] = post_dominators(program_.routines[routine]);
  return joins_[routine];
}

const LastingRegisters& ControlFlow::lasting(uint32_t routine) {
  if (!lasting_[routine]) lasting_[routine] = lasting_registers(program_.routines[routine]);
  return *lasting_[routine];
}

const Detour& ControlFlow::detour(uint32_t routine, uint32_t branch) {
  const uint32_t id = program_.routines[routine].ops[branch].id;
  if (const auto known = detours_.find(id); known != detours_.end()) return known->second;
  const uint32_t join = joins(routine)[branch];
  Detour detour = walk(routine, branch, join == program_.routines[routine].ops.size() ? kNoIndex : join);
  const bool ends_its_run = category_of(program_.routines[routine].ops[branch].code) == Category::kControl;
  const LastingRegisters& registers = lasting(routine);
  std::copy_if(detour.written.begin(), detour.written.end(), std::back_inserter(detour.outlasting),
               [&](const Slot& slot) {
                 return !ends_its_run || !slot.is_register() || registers.numbers[slot.index] != kNoIndex;
               });
  return detours_[id] = std::move(detour);
}

const Detour& ControlFlow::remainder(uint32_t routine, uint32_t op) {
  const uint32_t id = program_.routines[routine].ops[op].id;
  if (const auto known = remainders_.find(id); known != remainders_.end()) return known->second;
  return remainders_[id] = walk(routine, op, kNoIndex);
}

Detour ControlFlow::walk(uint32_t routine_index, uint32_t first, uint32_t join) {
  const Routine& routine = program_.routines[routine_index];
  Detour detour;
  detour.join = join;
  std::vector<bool> seen(routine.ops.size());
  std::vector<uint32_t> pending{first};
  bool leads_anywhere = false;
  while (!pending.empty()) {
    const uint32_t index = pending.back();
    pending.pop_back();
    if (index >= routine.ops.size() || index == join || seen[index]) continue;
    seen[index] = true;
    ++ops_walked_;
    const Op& op = routine.ops[index];
    add_effects(op, detour.effects);
    detour.effects.may_stop |= joins(routine_index)[index] == kNoIndex;
    detour.written.insert(detour.written.end(), op.results.begin(), op.results.end());
    if (op.code == Code::kStore && op.address.kind == Slot::Kind::kFrame) detour.written.push_back(op.address);
    if (op.code >= Code::kLoad && op.code != Code::kBranch && op.code != Code::kOpaque)
      detour.accesses.push_back(op.id);
    for (const uint32_t next : successors(routine, index)) pending.push_back(next);
    // An indirect branch may lead anywhere in the routine.
    if (op.code != Code::kUnknown || std::exchange(leads_anywhere, true)) continue;
    for (uint32_t next = 0; next < routine.ops.size(); ++next) pending.push_back(next);
  }
  return detour;
}

void ControlFlow::add_effects(const Op& op, Effects& effects) {
  Effects own;
  if (op.code == Code::kCall) {
    own = op.target == kNoIndex ? kAnything : effects_of_calling(op.target);
  } else if (op.code == Code::kUnknown) {
    own = kAnything;
  } else {
    const bool through_pointer = op.writes_memory && op.address.kind != Slot::Kind::kFrame;
    own.may_stop = op.code == Code::kExit || op.code == Code::kTrap;
    const Space space = op.written_space();
    own.writes_stack =
        through_pointer && (space == Space::kGeneric || space == Space::kLocal || space == Space::kParam);
    own.writes_memory = through_pointer && may_be_global(space);
    own.synchronises = op.synchronises;
  }
  effects.may_stop |= own.may_stop;
  effects.writes_stack |= own.writes_stack;
  effects.writes_memory |= own.writes_memory;
  effects.synchronises |= own.synchronises;
}

Effects ControlFlow::effects_of_calling(uint32_t routine) {
  // Recursion finds this first entry, and so assumes the worst.
  const auto entry = calls_.emplace(routine, kAnything);
  if (!entry.second || call_depth_ == kDeepestCall) return entry.first->second;
  ++call_depth_;
  const Effects effects = walk(routine, 0, kNoIndex).effects;
  --call_depth_;
  return calls_[routine] = effects;
}

}  // namespace ptrguard::ptx
