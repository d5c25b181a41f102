#include "code/rewrite/call_graph.h"

#include <algorithm>
#include <utility>

#include "code/ir/word_parts.h"
#include "code/ptx/parser.h"
#include "code/rewrite/accesses.h"
#include "code/rewrite/lockstep.h"
#include "code/rewrite/movement.h"

namespace ptrguard::ptx {
namespace {

// For each op, whether a branch back leads over it.
std::vector<bool> loop_membership(const Routine& routine) {
  const std::vector<Op>& ops = routine.ops;
  std::vector<size_t> labels(routine.label_count, SIZE_MAX), loop_ends(ops.size());
  for (size_t i = 0; i < ops.size(); ++i) {
    if (ops[i].code == Code::kLabel) labels[ops[i].label] = i;
    if (ops[i].code == Code::kBranch && labels[ops[i].label] != SIZE_MAX) loop_ends[labels[ops[i].label]] = i;
  }
  std::vector<bool> in_loop(ops.size());
  for (size_t i = 0, end = 0; i < ops.size(); ++i) in_loop[i] = i < (end = std::max(end, loop_ends[i]));
  return in_loop;
}

// Whether it reads global memory in a way that shows what other blocks have written meanwhile.
bool rereads(const Op& op) {
  const bool is_fresh = op.synchronises || op.caching == Caching::kGlobal || op.caching == Caching::kNever;
  return op.space != Space::kShared && op.space != Space::kOther &&
         (op.code == Code::kAtomic || (op.code == Code::kLoad && is_fresh));
}

// The loop may be a caller's.
bool polls(const Routine& routine) {
  const std::vector<bool> in_loop = loop_membership(routine);
  std::vector<bool> is_read(routine.registers.size());
  std::vector<uint32_t> fresh;
  for (size_t i = 0; i < routine.ops.size(); ++i) {
    const Op& op = routine.ops[i];
    for (const uint32_t input : registers_read(op)) is_read[input] = true;
    if (!rereads(op) || (routine.is_kernel && !in_loop[i])) continue;
    for (const uint32_t result : registers_written(op)) fresh.push_back(result);
  }
  return std::any_of(fresh.begin(), fresh.end(), [&](uint32_t index) { return is_read[index]; });
}

CallGraph::Uses uses_in(const Program& program, const Routine& routine) {
  CallGraph::Uses uses;
  for (const Op& op : routine.ops) {
    for_each_read(op, [&](const Slot& slot) {
      if (slot.kind == Slot::Kind::kVariable && !program.variables[slot.index].belongs_to_routine)
        uses.variables.emplace(program.variables[slot.index].name, slot.index);
      if (slot.kind != Slot::Kind::kRoutine) return;
      if (op.code == Code::kCall && &slot == &op.address) {
        uses.callees.emplace(program.routines[slot.index].name, slot.index);
        uses.has_accesses |= is_heap_call(program.routines[slot.index].name);
      } else {
        uses.addressed_routines.push_back(slot.index);
      }
    });
    uses.calls_through_pointer |= op.code == Code::kCall && op.address.is_register();
    uses.keeps_step |= counts_on_step(op);
    uses.has_accesses = uses.has_accesses || !accesses_of(routine, op).empty() || !unchecked_kind(op).empty();
  }
  uses.polls = polls(routine);
  uses.tells_parts_apart = tells_parts_of_words_apart(routine);
  return uses;
}

}  // namespace

const CallGraph::Uses& CallGraph::of(uint32_t routine) {
  if (const auto known = own_.find(routine); known != own_.end()) return known->second;
  lowering_.read_body(routine);
  return own_[routine] = uses_in(program_, program_.routines[routine]);
}

const CallGraph::Uses& CallGraph::in_all(uint32_t routine) {
  if (const auto known = whole_.find(routine); known != whole_.end()) return known->second;
  Uses all;
  for (std::vector<uint32_t> pending{routine}; !pending.empty();) {
    const Uses& uses = of(pending.back());
    pending.pop_back();
    for (const auto& callee : uses.callees) {
      if (all.callees.insert(callee).second) pending.push_back(callee.second);
    }
    all.variables.insert(uses.variables.begin(), uses.variables.end());
    all.addressed_routines.insert(all.addressed_routines.end(), uses.addressed_routines.begin(),
                                  uses.addressed_routines.end());
    all.calls_through_pointer |= uses.calls_through_pointer;
    all.has_accesses |= uses.has_accesses;
    all.polls |= uses.polls;
    all.tells_parts_apart |= uses.tells_parts_apart;
    all.keeps_step |= uses.keeps_step;
  }
  return whole_[routine] = std::move(all);
}

// Settles it for all that the routine may call, by passing each fact up from callee to caller.
CallGraph::Reach CallGraph::reach_of(uint32_t routine) {
  if (const auto known = reaches_.find(routine); known != reaches_.end()) return known->second;
  std::map<uint32_t, Reach> found{{routine, {}}};
  std::map<uint32_t, std::vector<uint32_t>> callers;
  for (std::vector<uint32_t> pending{routine}; !pending.empty();) {
    const uint32_t caller = pending.back();
    pending.pop_back();
    const Uses& uses = of(caller);
    const auto known = reaches_.find(caller);
    found[caller] = known != reaches_.end() ? known->second : Reach{uses.calls_through_pointer, uses.has_accesses};
    if (known != reaches_.end()) continue;
    for (const auto& callee : uses.callees) {
      callers[callee.second].push_back(caller);
      if (found.emplace(callee.second, Reach()).second) pending.push_back(callee.second);
    }
  }
  for (const auto fact : {&Reach::calls_through_pointer, &Reach::has_accesses}) {
    std::vector<uint32_t> pending;
    for (const auto& entry : found) {
      if (entry.second.*fact) pending.push_back(entry.first);
    }
    while (!pending.empty()) {
      const uint32_t callee = pending.back();
      pending.pop_back();
      for (const uint32_t caller : callers[callee]) {
        if (!std::exchange(found[caller].*fact, true)) pending.push_back(caller);
      }
    }
  }
  reaches_.insert(found.begin(), found.end());
  return found[routine];
}

// Routines that none of the rest calls, or that call none of the rest, are struck off.
// A call through a pointer goes to kNoIndex, which stands for a routine that calls each one whose address is taken.
std::set<std::string> CallGraph::recursing(uint32_t routine) {
  struct Edges {
    std::set<uint32_t> callees, callers;
  };
  std::map<uint32_t, Edges> rest{{routine, {}}};
  std::vector<uint32_t> reached{routine};
  for (size_t next = 0; next < reached.size(); ++next) {
    const uint32_t caller = reached[next];
    std::set<uint32_t>& callees = rest[caller].callees;
    if (caller == kNoIndex) {
      callees.insert(addressed_routines().begin(), addressed_routines().end());
    } else {
      if (of(caller).calls_through_pointer) callees.insert(kNoIndex);
      for (const auto& callee : of(caller).callees) callees.insert(callee.second);
    }
    for (const uint32_t callee : callees) {
      if (rest.count(callee) == 0) reached.push_back(callee);
      rest[callee].callers.insert(caller);
    }
  }
  for (std::vector<uint32_t> pending = std::move(reached); !pending.empty();) {
    const auto struck = rest.find(pending.back());
    pending.pop_back();
    if (struck == rest.end() || (!struck->second.callees.empty() && !struck->second.callers.empty())) continue;
    for (const uint32_t callee : struck->second.callees)
      rest[pending.emplace_back(callee)].callers.erase(struck->first);
    for (const uint32_t caller : struck->second.callers)
      rest[pending.emplace_back(caller)].callees.erase(struck->first);
    rest.erase(struck);
  }
  std::set<std::string> names;
  for (const auto& entry : rest) {
    if (entry.first != kNoIndex) names.emplace(program_.routines[entry.first].name);
  }
  return names;
}

const std::vector<uint32_t>& CallGraph::addressed_routines() {
  if (addressed_) return *addressed_;
  ByName found;
  const auto add = [&](uint32_t index) {
    const Routine& routine = program_.routines[index];
    if (routine.has_body && !routine.is_kernel) found.emplace(routine.name, index);
  };
  for (const auto& function : module_.functions()) {
    for (const uint32_t index : of(lowering_.routine_of(function.second)).addressed_routines) add(index);
  }
  for (const auto& variable : module_.variables()) {
    for (const std::string_view name : names_in_initial_value(variable.second)) {
      if (const Function* function = module_.function(name)) add(lowering_.routine_of(*function));
    }
  }
  addressed_.emplace();
  for (const auto& entry : found) addressed_->push_back(entry.second);
  return *addressed_;
}

bool CallGraph::any_keeps_step() {
  const auto& all = module_.functions();
  const auto keeps_step = [&](const auto& entry) { return of(lowering_.routine_of(entry.second)).keeps_step; };
  if (!any_keeps_step_) any_keeps_step_ = std::any_of(all.begin(), all.end(), keeps_step);
  return *any_keeps_step_;
}

}  // namespace ptrguard::ptx
