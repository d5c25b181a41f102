#include "code/rewrite/repeatability.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "code/ir/dominators.h"
#include "code/rewrite/definitions.h"
#include "code/rewrite/movement.h"

namespace ptrguard::ptx {
namespace {

constexpr size_t kMostDependences = size_t{1} << 22;

// It may make checks of its own, end the thread, or write registers that it does not name.
bool has_hidden_effects(const Program& program, const Op& op) {
  if (op.code != Code::kCall)
    return op.code == Code::kUnknown || op.code == Code::kIndexedBranch || op.has(Flag::kOddResult);
  return op.address.kind != Slot::Kind::kRoutine ||
         !is_one_of(program.routines[op.address.index].name, {"vprintf", "__assertfail"});
}

bool varies_between_launches(const Slot& slot) {
  if (slot.kind != Slot::Kind::kSpecial) return slot.kind == Slot::Kind::kUnknown;
  const auto which = static_cast<Special>(slot.index);
  return which > Special::kGridSize && which != Special::kLane && which != Special::kDynamicSharedBytes;
}

bool exchanges_values(const Op& op) {
  return (op.code == Code::kShuffle || op.code == Code::kVote) && op.has(Flag::kWaits);
}

bool depends_on_inputs_alone(const Op& op) {
  return (is_arithmetic(op) || exchanges_values(op)) &&
         std::none_of(op.inputs.begin(), op.inputs.end(), varies_between_launches);
}

// The node after the last op is the end of the thread.
Graph successors_in(const Routine& routine) {
  const auto end = static_cast<uint32_t>(routine.ops.size());
  std::vector<uint32_t> labels(routine.label_count, end);
  for (uint32_t index = 0; index < end; ++index) {
    if (routine.ops[index].code == Code::kLabel) labels[routine.ops[index].label] = index;
  }
  Graph successors(end + 1);
  for (uint32_t index = 0; index < end; ++index) {
    const Op& op = routine.ops[index];
    const bool ends = op.code == Code::kReturn || op.code == Code::kExit || op.code == Code::kTrap;
    if (ends || op.code == Code::kBranch) successors[index].push_back(ends ? end : labels[op.label]);
    if (successors[index].empty() || op.guard.exists()) successors[index].push_back(index + 1);
  }
  return successors;
}

// For each op, the branches whose choice decides whether it runs. Nothing if some loop has no way out.
std::optional<Graph> deciding_branches(const Routine& routine) {
  const Graph successors = successors_in(routine);
  Graph predecessors(successors.size()), branches(successors.size());
  for (uint32_t from = 0; from < successors.size(); ++from) {
    for (const uint32_t to : successors[from]) predecessors[to].push_back(from);
  }
  const std::vector<uint32_t> joins = immediate_dominators(predecessors, static_cast<uint32_t>(routine.ops.size()));
  if (std::count(joins.begin(), joins.end(), kNoIndex) != 0) return std::nullopt;
  size_t count = 0;
  for (uint32_t from = 0; from < successors.size(); ++from) {
    for (const uint32_t way : successors[from]) {
      for (uint32_t index = way; index != joins[from]; index = joins[index]) {
        if (++count > kMostDependences) return std::nullopt;
        branches[index].push_back(from);
      }
    }
  }
  return branches;
}

// Follows each check back to all that it depends on, whichever of a register's writers may have come last.
class Tracer {
 public:
  Tracer(const Draft& draft, Graph branches)
      : draft_(draft),
        ops_(draft.routine.ops),
        branches_(std::move(branches)),
        first_words_(first_words_of(draft.routine)),
        writers_(draft.routine.registers.size()),
        is_traced_(ops_.size()) {
    for (uint32_t index = 0; index < ops_.size(); ++index) {
      for (const uint32_t result : registers_written(ops_[index])) writers_[result].push_back(index);
      if (ops_[index].code == Code::kCheck) pending_.push_back(index);
    }
  }

  std::optional<std::vector<uint32_t>> run() {
    while (!pending_.empty()) {
      const uint32_t index = pending_.back();
      pending_.pop_back();
      if (is_traced_[index]) continue;
      is_traced_[index] = true;
      pending_.insert(pending_.end(), branches_[index].begin(), branches_[index].end());
      if (!trace(&ops_[index])) return std::nullopt;
    }
    return std::vector<uint32_t>(words_.begin(), words_.end());
  }

 private:
  void need(const Slot& slot) {
    if (!slot.is_register()) return;
    const std::vector<uint32_t> writers = std::exchange(writers_[slot.index], {});
    pending_.insert(pending_.end(), writers.begin(), writers.end());
  }

  bool trace_check(const Op* op) {
    const Check& check = draft_.checks.at(op->target);
    for (const Slot& slot : {check.base, check.bytes_register, check.bounds.low, check.bounds.size, check.bounds.tag})
      need(slot);
    while (category_of(op->code) == Category::kMark) ++op;
    need(op->guard);
    return !check.is_look_up;
  }

  // The last parameter has the bounds, which the caller compares too.
  void note_argument(const Op& load) {
    if (load.address.index + 1 == first_words_.size()) return;
    const uint64_t begin = uint64_t{first_words_[load.address.index]} * kWordBytes + load.address.value + load.offset;
    for (uint64_t word = begin / kWordBytes; word * kWordBytes < begin + load.bytes; ++word)
      words_.insert(static_cast<uint32_t>(word));
  }

  // Lanes that have taken another way may meet this op with one of their own.
  void need_partners_of(const Op& op) {
    if (!exchanges_.emplace(op.code, op.mode).second) return;
    for (uint32_t index = 0; index < ops_.size(); ++index) {
      if (ops_[index].code == op.code && ops_[index].mode == op.mode) pending_.push_back(index);
    }
  }

  bool trace(const Op* op) {
    if (op->code == Code::kCheck) return trace_check(op);
    for_each_read(*op, [&](const Slot& slot) { need(slot); });
    if (exchanges_values(*op)) need_partners_of(*op);
    if (op->code != Code::kLoad || op->address.kind != Slot::Kind::kArgument)
      return depends_on_inputs_alone(*op) || (category_of(op->code) == Category::kControl && op->code != Code::kCall);
    const uint64_t size = draft_.routine.arguments[op->address.index].size, start = op->address.value + op->offset;
    if (op->bytes == 0 || start >= size || op->bytes > size - start) return false;
    note_argument(*op);
    return true;
  }

  const Draft& draft_;
  const std::vector<Op>& ops_;
  const Graph branches_;
  const std::vector<uint32_t> first_words_;
  Graph writers_;  // by register, until it is needed
  std::vector<bool> is_traced_;
  std::vector<uint32_t> pending_;
  std::set<std::pair<Code, Mode>> exchanges_;
  std::set<uint32_t> words_;
};

}  // namespace

std::optional<std::vector<uint32_t>> words_that_decide_checks(const Program& program, const Draft& draft) {
  const std::vector<Op>& ops = draft.routine.ops;
  if (std::any_of(ops.begin(), ops.end(), [&](const Op& op) { return has_hidden_effects(program, op); }))
    return std::nullopt;
  std::optional<Graph> branches = deciding_branches(draft.routine);
  return branches ? Tracer(draft, std::move(*branches)).run() : std::nullopt;
}

}  // namespace ptrguard::ptx
