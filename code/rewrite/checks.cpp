#include "code/rewrite/checks.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "code/rewrite/check_code.h"
#include "code/rewrite/lockstep.h"
#include "code/rewrite/look_up.h"

namespace ptrguard::ptx {
namespace {

// An address that is worked out early holds registers until its access.
constexpr size_t kMostPointers = 8, kMostLookUps = 4, kMostSteps = 512;
constexpr int kDeepestLevel = 3;
constexpr size_t kEarlier = SIZE_MAX;

bool is_any_global(const std::vector<const Check*>& checks) {
  return std::any_of(checks.begin(), checks.end(), [](const Check* check) { return check->window == Space::kGeneric; });
}

// An op with a guard may leave its results as they were.
std::vector<uint32_t> registers_needed(const Op& op) {
  std::vector<uint32_t> registers = registers_read(op);
  if (!op.guard.exists()) return registers;
  const std::vector<uint32_t> kept = registers_written(op);
  registers.insert(registers.end(), kept.begin(), kept.end());
  return registers;
}

struct StretchStep {
  const Op* op = nullptr;
  std::vector<const Check*> checks;
  std::map<uint32_t, size_t> sources;  // the step that wrote each register that it or its checks read
  // How many rounds of tests must come before it can run, and before its checks can. -1 if it cannot be moved up.
  int level = -1, check_level = 0;
  bool is_moved = false;
  std::map<uint32_t, uint32_t> early_results;

  std::vector<uint32_t> registers_checked(bool with_bases = true) const {
    std::vector<uint32_t> registers;
    for (const Check* check : checks) {
      for (const Slot& slot :
           {with_bases ? check->base : Slot(), check->bytes_register, check->bounds.low, check->bounds.size, op->guard,
            check->window != Space::kGeneric ? check->bounds.tag : Slot()}) {
        if (slot.is_register()) registers.push_back(slot.index);
      }
    }
    return registers;
  }
};

class Expander {
 public:
  Expander(bool keeps_step, Draft& draft)
      : step_matters_(keeps_step ? where_step_matters(draft.routine) : std::vector<bool>(draft.routine.ops.size())),
        draft_(draft),
        routine_(draft.routine),
        bad_(draft.scratch.bad) {
    if (keeps_step) lanes_ = routine_.add_register(kB32, "lanes");
  }

  std::vector<Op> run() {
    std::vector<const Check*> marked;
    for (const Op& op : routine_.ops) {
      if (op.code == Code::kCheck) {
        marked.push_back(&draft_.checks.at(op.target));
      } else if (!marked.empty() || (!steps_.empty() && may_be_copied(op, depth_ != 0)) ||
                 (may_be_fused(op) && op.code == Code::kMultiply)) {
        add(op, std::exchange(marked, {}));
      } else {
        finish_stretch();
        depth_ += op.code == Code::kOpenScope ? 1 : op.code == Code::kCloseScope ? -1 : 0;
        code_.append(op);
      }
    }
    code_.append(careful_code_.take());
    return code_.take();
  }

 private:
  using Step = StretchStep;

  bool may_be_moved(const Op& op) const {
    const auto is_odd = [&](const Slot& slot) { return routine_.bits_of(slot) == 8 || routine_.bits_of(slot) == 128; };
    const bool reads_an_answer = op.address == draft_.scratch.d;
    if ((op.guard.exists() && !reads_an_answer) || std::any_of(op.results.begin(), op.results.end(), is_odd))
      return false;
    if (is_plain_load(op)) return !memory_has_changed_ || op.space == Space::kParam || op.space == Space::kConst;
    return is_pure(op);
  }

  int level_of(Step& step, const std::vector<uint32_t>& registers) const {
    int level = 0;
    for (const uint32_t index : registers) {
      const auto writer = writers_.find(index);
      step.sources[index] = writer == writers_.end() ? kEarlier : writer->second;
      const int own = writer == writers_.end() ? 0 : steps_[writer->second].level;
      level = own < 0 || level < 0 ? -1 : std::max(level, own);
    }
    return level;
  }

  // A base is the register that this step reads, plus a distance.
  struct Root {
    const Step* reader;
    Slot pointer;
    int64_t distance;
  };

  // Compilers often add a constant to a pointer where the access could have held it.
  Root root_of(const Step& step, const Check& check) const {
    constexpr int64_t kFarthest = 1 << 24;
    Root root{&step, check.base, 0};
    for (size_t source = 0; !check.is_look_up && (source = root.reader->sources.at(root.pointer.index)) != kEarlier;) {
      const Op& op = *steps_[source].op;
      if (op.code != Code::kAdd || op.guard.exists() || op.has(Flag::kSaturates) || op.has(Flag::kOddInput) ||
          !has_whole_words(op) || !op.inputs[0].is_register() || op.inputs[1].kind != Slot::Kind::kLiteral)
        break;
      const auto added = static_cast<int64_t>(op.inputs[1].value);
      if (added < -kFarthest || added > kFarthest) break;
      root = {&steps_[source], op.inputs[0], root.distance + added};
    }
    return root;
  }

  void add(const Op& op, std::vector<const Check*> checks) {
    Step step;
    step.op = &op;
    step.checks = std::move(checks);
    step.check_level = level_of(step, step.registers_checked());
    for (const Check* check : step.checks) {
      const Root root = root_of(step, *check);
      (check->is_look_up ? look_ups_ : pointers_)
          .emplace(root.pointer.index, root.reader->sources.at(root.pointer.index));
    }
    // Volatile accesses may rely on a warp's lanes keeping step, and a good global access may need the careful copy.
    has_volatile_ |= op.ordering == Ordering::kVolatile;
    has_global_ |= is_any_global(step.checks);
    const bool is_in_step = steps_.empty() || !has_volatile_ || !has_global_;
    const bool fits = is_in_step && step.check_level >= 0 && step.check_level <= kDeepestLevel &&
                      pointers_.size() <= kMostPointers && look_ups_.size() <= kMostLookUps &&
                      steps_.size() < kMostSteps;
    if (!fits) {
      finish_stretch();
      if (!step.checks.empty()) return add(op, std::move(step.checks));
      // Added code may be halfway through with its scratch registers, which a new stretch's tests would spoil.
      code_.append(op);
      return;
    }
    const int level = level_of(step, registers_needed(op));
    if (level >= 0 && may_be_moved(op))
      step.level = step.checks.empty() ? level : std::max(level, step.check_level + 1);
    memory_has_changed_ |= !is_arithmetic(op) && !is_plain_load(op);
    for (const uint32_t result : registers_written(op)) writers_[result] = steps_.size();
    steps_.push_back(std::move(step));
  }

  Type bits_type_of(uint32_t index) const { return bits_type(routine_.registers[index].type.bits); }

  void move_up(const Step& reader, const std::vector<uint32_t>& registers) {
    for (const uint32_t index : registers) {
      const size_t source = reader.sources.at(index);
      if (source == kEarlier || std::exchange(steps_[source].is_moved, true)) continue;
      Step& step = steps_[source];
      for (const uint32_t result : registers_written(*step.op))
        step.early_results[result] = routine_.add_register(bits_type_of(result)).index;
      move_up(step, registers_needed(*step.op));
    }
  }

  // The register that holds, at the start of the stretch, what this step reads.
  uint32_t early_register(const Step& step, uint32_t index) const {
    const auto source = step.sources.find(index);
    const bool is_moved = source != step.sources.end() && source->second != kEarlier && steps_[source->second].is_moved;
    return is_moved ? steps_[source->second].early_results.at(index) : index;
  }

  void write_early(const Step& step) {
    const auto early = [&](uint32_t index) { return early_register(step, index); };
    for (const auto& result : step.early_results) {
      if (step.op->guard.exists())
        code_.move(bits_type_of(result.first), register_slot(result.second), register_slot(early(result.first)));
    }
    code_.append(with_registers(
        *step.op, [&](uint32_t index) { return step.early_results.at(index); }, early));
  }

  void write_tests(int level, uint32_t careful) {
    std::vector<QuickTest> tests;
    for (const Step& step : steps_) {
      const auto early = [&](uint32_t index) { return early_register(step, index); };
      if (step.is_moved && step.level == level) write_early(step);
      for (size_t i = 0; step.check_level == level && i < step.checks.size(); ++i) {
        const Root root = root_of(step, *step.checks[i]);
        QuickTest test(*step.checks[i], step.op->guard);
        test.has_fresh_bounds = test.bounds.low.is_register() && step.sources.at(test.bounds.low.index) != kEarlier;
        test.rename(early);
        test.rebase(register_slot(early_register(*root.reader, root.pointer.index)), root.distance);
        add_test(test, tests);
      }
    }
    if (tests.empty()) return;
    code_.move(kPredicate, bad_, Slot::literal(0));
    for (const QuickTest& test : tests) test.write(draft_, code_);
    code_.when(bad_).branch(careful);
  }

  // A bad access goes on at `skipped`.
  void write_careful_check(const Check& check, uint32_t skipped, Emitter& code) {
    const uint32_t good = routine_.label_count++;
    // A wrong guess at a look-up brings good accesses here, and in the judge other lanes would go on ahead.
    if (check.is_look_up || tests_again_) {
      code.move(kPredicate, bad_, Slot::literal(0));
      QuickTest(check).write(draft_, code);
      code.when(!bad_).branch(good);
    }
    if (check.is_look_up) {
      search_for_bounds(draft_, check.base, check.bounds, code);
    } else {
      call_judge(draft_, check, code);
      code.when(draft_.scratch.p).branch(good);
      code.append(check.instead);
      code.branch(skipped);
    }
    code.label(good);
  }

  void write_carefully(const Step& step, Emitter& code) {
    if (step.checks.empty()) {
      code.append(*step.op);
      return;
    }
    const uint32_t next = routine_.label_count++;
    if (step.op->guard.exists()) code.when(!step.op->guard).branch(next);
    for (const Check* check : step.checks) write_careful_check(*check, next, code);
    code.append(*step.op);
    code.label(next);
  }

  void write_checked(size_t count) {
    const uint32_t careful = routine_.label_count++, end = routine_.label_count++;
    size_t check_count = 0;
    for (const Step& step : steps_) {
      move_up(step, step.registers_checked(false));
      for (const Check* check : step.checks) {
        const Root root = root_of(step, *check);
        move_up(*root.reader, {root.pointer.index});
        ++check_count;
      }
    }
    // An access to shared memory needs the judge only if it is bad.
    const bool gathers_lanes =
        step_matters_[static_cast<size_t>(steps_[0].op - routine_.ops.data())] &&
        std::any_of(steps_.begin(), steps_.end(), [](const Step& step) { return is_any_global(step.checks); });
    // A wrong guess at a look-up brings a correct kernel to the careful copy, which must then be cheap.
    tests_again_ = (gathers_lanes || !look_ups_.empty()) && check_count > 1;
    if (gathers_lanes) code_.emit(Code::kActiveLanes, kB32, {lanes_});
    for (int level = 0; level <= kDeepestLevel; ++level) write_tests(level, careful);
    for (size_t i = 0; i < count; ++i) {
      if (!steps_[i].is_moved) code_.append(*steps_[i].op);
      for (const auto& result : steps_[i].early_results)
        code_.move(bits_type_of(result.first), register_slot(result.first), register_slot(result.second));
    }
    // The copy goes out of the way, unless it may name a variable of this scope.
    Emitter& copy = depth_ != 0 ? code_ : careful_code_;
    if (depth_ != 0) code_.branch(end);
    copy.label(careful);
    for (size_t i = 0; i < count; ++i) write_carefully(steps_[i], copy);
    copy.branch(end);
    code_.label(end);
    if (gathers_lanes) code_.emit(Code::kWarpBarrier, {}, {}, {lanes_});
  }

  void finish_stretch() {
    const auto has_checks = [](const Step& step) { return !step.checks.empty(); };
    size_t count = 0;
    if (std::any_of(steps_.begin(), steps_.end(), has_checks)) {
      const auto last = std::find_if(steps_.rbegin(), steps_.rend(),
                                     [&](const Step& step) { return has_checks(step) || may_be_fused(*step.op); });
      count = static_cast<size_t>(steps_.rend() - last);
      write_checked(count);
    }
    for (size_t i = count; i < steps_.size(); ++i) code_.append(*steps_[i].op);
    steps_.clear();
    writers_.clear();
    pointers_.clear();
    look_ups_.clear();
    memory_has_changed_ = has_volatile_ = has_global_ = false;
  }

  const std::vector<bool> step_matters_;  // by op
  Draft& draft_;
  Routine& routine_;
  const Slot bad_;
  Slot lanes_;
  Emitter code_, careful_code_;
  int depth_ = 0;

  // Of the stretch so far.
  std::vector<Step> steps_;
  std::map<uint32_t, size_t> writers_;
  std::set<std::pair<uint32_t, size_t>> pointers_, look_ups_;
  bool memory_has_changed_ = false, has_volatile_ = false, has_global_ = false;
  bool tests_again_ = false;  // in the careful copy, so that good accesses stay away from the judge
};

}  // namespace

void expand_checks(bool keeps_step, Draft& draft) { draft.routine.ops = Expander(keeps_step, draft).run(); }

}  // namespace ptrguard::ptx
