#include "code/rewrite/instrument.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "code/ptx/parser.h"
#include "code/ptx/printer.h"
#include "code/rewrite/checked_abi.h"
#include "code/rewrite/checks.h"
#include "code/rewrite/device_library.h"
#include "code/rewrite/direct_calls.h"
#include "code/rewrite/flatten.h"
#include "code/rewrite/loop_checks.h"
#include "code/rewrite/marking.h"
#include "code/rewrite/repeatability.h"

namespace ptrguard::ptx {
namespace {

// The assembler's time grows faster than a function does, and fastest where matrices fill the registers.
constexpr size_t kMostChecks = 4096, kMostChecksWithMatrices = 512;
// Each makes every launch's parameters longer.
constexpr size_t kMostPreparedTests = 48;

// Programs read an array of floats as vectors without declaring that alignment, and it works where the array happens to
// lie well. The linker puts variables in another order, and a copy has another frame, so each is aligned for any access
// that fits into it. That also lets the assembler merge neighbouring accesses, as it does in a whole program.
uint32_t widest_alignment(const Variable& variable) {
  uint32_t widest = 16;
  while (widest > std::max<uint64_t>(variable.size, 1)) widest /= 2;
  return std::max(variable.alignment, widest);
}

// 801 for 8.1.
uint64_t version_of(const Module& module) {
  const std::vector<std::string_view> version = split(module.version(), '.');
  const auto number = [&](size_t part) { return part < version.size() ? literal_value(version[part]).value_or(0) : 0; };
  return 100 * number(0) + number(1);
}
constexpr uint64_t kVersionWithActiveMask = 602, kVersionWithLargeParameters = 801;

uint64_t room_for_parameters(const Module& module, const Routine& kernel) {
  const uint64_t limit = module.target() >= 70 && version_of(module) >= kVersionWithLargeParameters ? 32764 : 4096;
  uint64_t end = 0;
  for (const Variable& parameter : kernel.arguments) end = round_up(end, parameter.alignment) + parameter.size;
  return limit - std::min(limit, round_up(end, 8));
}

void refuse_what_cannot_be_copied(const Program& program, const Routine& routine) {
  if (routine.hides_registers) throw Unsupported("it declares a vector register");
  for (const Op& op : routine.ops) {
    const Space space = op.code == Code::kDeclare ? program.variable_of(routine, op.address)->space : Space::kOther;
    if (space == Space::kGlobal || space == Space::kConst)
      throw Unsupported("it declares a global variable inside a function");
  }
}

// Warps that hand registers to each other have counted them for the original. Without that, all keep those they start
// with, which is slower at worst.
void keep_register_count(Routine& routine) {
  const auto sets_it = [](const Op& op) { return op.code == Code::kSetRegisterCount; };
  routine.ops.erase(std::remove_if(routine.ops.begin(), routine.ops.end(), sets_it), routine.ops.end());
}

bool calls_routine(const Routine& routine, const Slot& callee) {
  return std::any_of(routine.ops.begin(), routine.ops.end(),
                     [&](const Op& op) { return op.code == Code::kCall && op.address == callee; });
}

}  // namespace

class Instrumenter::Builder {
 public:
  explicit Builder(Instrumenter& owner) : owner_(owner), program_(owner.program_), calls_(owner.calls_) {}

  void add(const CopyRequest& request) {
    try {
      const Function* kernel = owner_.module_.function(request.kernel);
      if (kernel == nullptr || !kernel->has_body || !kernel->is_kernel) throw Unsupported("its PTX is missing");
      add_kernel(owner_.lowering_.routine_of(*kernel), request);
    } catch (const FormatError& error) {
      result_.problems[request.kernel] = error.what();
    }
  }

  // The printer has what must come before the checked copies.
  CheckedModule finish(Printer& printer) {
    std::set<std::string_view> called;
    for (const auto& entry : emitted_) {
      for (const Op& op : entry.second->routine.ops) {
        if (op.code == Code::kCall && op.address.kind == Slot::Kind::kRoutine)
          called.insert(program_.routines[op.address.index].name);
      }
    }
    printer.copy(device_library_for(called));
    for (const auto& entry : emitted_) {
      if (!entry.second->routine.is_kernel) printer.declare(entry.second->routine);
    }
    for (const auto& entry : emitted_) printer.define(entry.second->routine);
    result_.text = printer.take();
    return std::move(result_);
  }

 private:
  struct Rewritten {
    Routine routine;
    CheckedCopy facts;                // its own, without those of what it calls
    CallGraph::ByName copies_called;  // by their originals
  };

  bool needs_copy(uint32_t index) {
    const Routine& routine = program_.routines[index];
    const auto is_in_memory = [&](const Slot& slot) {
      return slot.kind == Slot::Kind::kFrame && routine.frame[slot.index].space == Space::kParam;
    };
    if (!routine.has_body || routine.is_kernel ||
        !std::all_of(routine.parameters.begin(), routine.parameters.end(), is_in_memory) ||
        !std::all_of(routine.results.begin(), routine.results.end(), is_in_memory))
      return false;
    const bool may_pass_pointer_on =
        returns_bounds(routine) && !starts_with_any(routine.name, {"__internal_", "__nv_"});
    const CallGraph::Reach uses = calls_.reach_of(index);
    return uses.has_accesses || uses.calls_through_pointer || may_pass_pointer_on;
  }

  // A call needs no more of a routine than its name.
  uint32_t copy_of(uint32_t original) {
    const auto known = copies_.find(original);
    if (known != copies_.end()) return known->second;
    const std::string name = std::string(program_.routines[original].name).append(kCheckedCopySuffix);
    return copies_[original] = owner_.add_routine(name);
  }

  bool may_free(uint32_t routine) {
    if (owner_.module_.function("free") == nullptr) return false;
    const CallGraph::Uses& uses = calls_.in_all(routine);
    return program_.routines[routine].name == "free" || uses.callees.count("free") != 0 || uses.calls_through_pointer;
  }

  // The driver's own, as compilers declare it.
  bool is_heap_routine(const Routine& routine) const {
    return is_heap_call(routine.name) && !routine.has_body && routine.parameters.size() == 1 &&
           may_hold_pointer(routine, routine.parameters[0]) &&
           (routine.name == "free" ? routine.results.empty() : returns_bounds(routine));
  }

  void plan_calls(Draft& draft, MarkingRules& rules, CallGraph::ByName& copies_called) {
    for (const Op& op : draft.routine.ops) {
      if (op.code != Code::kCall || op.address.kind != Slot::Kind::kRoutine) continue;
      const uint32_t callee = op.address.index;
      const std::string_view name = program_.routines[callee].name;
      if (may_free(callee)) rules.freeing.insert(callee);
      if (is_heap_routine(program_.routines[callee])) {
        rules.checked_copies[callee] = name == "free" ? owner_.checked_free_ : owner_.checked_malloc_;
      } else if (needs_copy(callee)) {
        rules.checked_copies[callee] = copy_of(callee);
        copies_called[name] = callee;
      } else if (!is_system_call(name) &&
                 (!program_.routines[callee].has_body || calls_.reach_of(callee).has_accesses)) {
        draft.unchecked.insert("calls of functions that have no PTX, or an unusual form");
      }
    }
  }

  // A function's callers may count on a warp's lanes keeping step as much as it does itself.
  bool keeps_step(uint32_t original) {
    return version_of(owner_.module_) >= kVersionWithActiveMask &&
           (program_.routines[original].is_kernel ? calls_.in_all(original).keeps_step : calls_.any_keeps_step());
  }

  Rewritten rewrite(uint32_t original, const KernelArguments& arguments, bool checks_matrices = true,
                    bool checks_locals = true) {
    const bool calls_through_pointer = calls_.of(original).calls_through_pointer, in_step = keeps_step(original);
    refuse_what_cannot_be_copied(program_, program_.routines[original]);
    Draft draft(program_.routines[original], owner_.library_);
    MarkingRules rules{{}, owner_.is_users_code_, arguments, checks_matrices, checks_locals};
    rules.tells_parts_apart = reached_with_parts_.count(original) != 0;
    Rewritten copy;
    const auto after = [&](std::string_view pass) {
      if (owner_.observer_) owner_.observer_(pass, program_, draft.routine);
    };

    after("lowering");
    if (calls_through_pointer) make_calls_direct(program_, calls_.addressed_routines(), draft);
    after("direct_calls");
    keep_register_count(draft.routine);
    flatten(draft.routine);
    after("flatten");
    plan_calls(draft, rules, copy.copies_called);
    // So far, all that is unchecked is a call.
    const bool may_allocate_unseen = !draft.unchecked.empty() && owner_.module_.function("malloc") != nullptr;
    mark_accesses(program_, rules, result_.sites, draft);
    after("marking");
    if (draft.checks.size() > kMostChecksWithMatrices && checks_matrices) return rewrite(original, arguments, false);
    if (draft.checks.size() > kMostChecks && checks_locals) return rewrite(original, arguments, false, false);
    if (draft.checks.size() > kMostChecks) {
      throw Unsupported("it has over " + std::to_string(kMostChecks) +
                        " accesses in one function, which would take too long to compile");
    }
    if (draft.routine.is_kernel) {
      const uint64_t room = room_for_parameters(owner_.module_, draft.routine);
      draft.most_prepared_tests = std::min<size_t>(kMostPreparedTests, room / kLimitsBytes);
      copy.facts.deciding_words = words_that_decide_checks(program_, draft);
    }
    if (!in_step) hoist_loop_checks(draft);
    after("loop_checks");
    expand_checks(in_step, draft);
    after("checks");

    const uint32_t index = copy_of(original);
    copy.routine = std::move(draft.routine);
    copy.routine.name = program_.routines[index].name;
    copy.facts.symbol = copy.routine.name;
    copy.facts.argument_words = draft.argument_words;
    copy.facts.prepared_tests = draft.prepared_tests;
    copy.facts.unchecked = draft.unchecked;
    copy.facts.looks_up = calls_routine(copy.routine, owner_.library_.look_up);
    copy.facts.may_allocate_unseen = may_allocate_unseen;
    return copy;
  }

  Rewritten rewrite_kernel(uint32_t kernel, const CopyRequest& request) {
    KernelArguments arguments;
    const std::vector<uint32_t> first_words = first_words_of(program_.routines[kernel]);
    const bool signature_fits = request.is_integer.size() == first_words.size();
    for (size_t i = 0; signature_fits && i < first_words.size(); ++i) {
      if (request.is_integer[i]) arguments.integer_words.insert(first_words[i]);
    }
    const uint64_t room = room_for_parameters(owner_.module_, program_.routines[kernel]);
    if (room < sizeof(checked::Preamble)) throw Unsupported("its parameters leave no room for one more");
    Rewritten copy = rewrite(kernel, arguments);
    if (copy.routine.arguments.back().size > room) {
      arguments.have_bounds = false;
      copy = rewrite(kernel, arguments);
    }
    LaunchDemands& demands = copy.routine.demands;
    if (demands.most_registers == 0 && demands.least_blocks_at_once == 0)
      demands.most_registers = static_cast<uint32_t>(request.most_registers);
    return copy;
  }

  // The atomic may lie in another function than the code that finds its part, as it does in a build for debugging.
  void note_parts_of_words(uint32_t kernel) {
    const CallGraph::Uses& uses = calls_.in_all(kernel);
    if (!uses.tells_parts_apart) return;
    reached_with_parts_.insert(kernel);
    for (const auto& callee : uses.callees) {
      if (reached_with_parts_.insert(callee.second).second && rewritten_.count(callee.second) != 0)
        rewritten_[callee.second] = rewrite(callee.second, {});
    }
  }

  void add_kernel(uint32_t kernel, const CopyRequest& request) {
    note_parts_of_words(kernel);
    const Rewritten& root = rewritten_[kernel] = rewrite_kernel(kernel, request);
    CheckedCopy facts = root.facts;
    facts.recursing = calls_.recursing(kernel);
    facts.polls = calls_.in_all(kernel).polls;
    std::map<std::string_view, const Rewritten*> reached{{program_.routines[kernel].name, &root}};
    for (std::vector<const Rewritten*> pending{&root}; !pending.empty();) {
      const Rewritten& caller = *pending.back();
      pending.pop_back();
      facts.looks_up |= caller.facts.looks_up;
      facts.may_allocate_unseen |= caller.facts.may_allocate_unseen;
      facts.unchecked.insert(caller.facts.unchecked.begin(), caller.facts.unchecked.end());
      // By name, so that sites get the same numbers in every run, and the cache can serve.
      for (const auto& callee : caller.copies_called) {
        if (rewritten_.count(callee.second) == 0) rewritten_.emplace(callee.second, rewrite(callee.second, {}));
        const Rewritten* copy = &rewritten_[callee.second];
        if (reached.emplace(callee.first, copy).second) pending.push_back(copy);
      }
    }
    emitted_.insert(reached.begin(), reached.end());
    result_.copies[request.kernel] = std::move(facts);
  }

  Instrumenter& owner_;
  const Program& program_;  // whose routines move as more are read
  CallGraph& calls_;
  // These three are by original.
  std::map<uint32_t, uint32_t> copies_;
  std::map<uint32_t, Rewritten> rewritten_;
  std::set<uint32_t> reached_with_parts_;
  std::map<std::string_view, const Rewritten*> emitted_;
  CheckedModule result_;
};

Instrumenter::Instrumenter(const Module& module, std::function<bool(const std::vector<SourceFrame>&)> is_users_code,
                           PassObserver observer)
    : module_(module),
      is_users_code_(std::move(is_users_code)),
      observer_(std::move(observer)),
      lowering_(module, program_, Lowering::Notation::kKept),
      calls_(module, program_, lowering_),
      library_{Slot::of(Slot::Kind::kRoutine, add_routine(kJudgeName)),
               Slot::of(Slot::Kind::kRoutine, add_routine(kLookUpName)),
               Slot::of(Slot::Kind::kRoutine, add_routine(kJudgeBoxName))},
      checked_malloc_(add_routine(kMallocName)),
      checked_free_(add_routine(kFreeName)) {}

uint32_t Instrumenter::add_routine(std::string_view name) {
  program_.routines.emplace_back().name = program_.strings.keep(name);
  return static_cast<uint32_t>(program_.routines.size() - 1);
}

Duplication Instrumenter::duplication(std::string_view variable) {
  const Variable* declared = module_.variable(variable);
  if (const auto known = duplications_.find(declared); known != duplications_.end()) return known->second;
  return duplications_[declared] = duplication_of(module_, *declared);
}

std::string Instrumenter::tie_to_module(const Function& kernel) {
  const CallGraph::Uses& uses = calls_.in_all(lowering_.routine_of(kernel));
  for (const auto& callee : uses.callees) {
    if (!program_.routines[callee.second].has_body && !is_system_call(callee.first))
      return "it calls " + demangled(std::string(callee.first)) + ", which is linked from elsewhere";
  }
  for (const auto& variable : uses.variables) {
    if (duplication(variable.first) == Duplication::kNever)
      return "it uses the module variable " + demangled(std::string(variable.first));
  }
  return uses.calls_through_pointer || !uses.addressed_routines.empty() ? "it uses pointers to functions" : "";
}

bool Instrumenter::makes_calls(const Function& kernel) {
  const CallGraph::Uses& uses = calls_.in_all(lowering_.routine_of(kernel));
  return uses.calls_through_pointer || !std::all_of(uses.callees.begin(), uses.callees.end(),
                                                    [](const auto& callee) { return is_system_call(callee.first); });
}

CheckedModule Instrumenter::apart(const CopyRequest& request) {
  Builder builder(*this);
  builder.add(request);
  Printer printer(program_, widest_alignment);
  printer.start_like(module_);
  std::vector<std::string> tables;
  if (const Function* kernel = module_.function(request.kernel)) {
    const CallGraph::Uses& uses = calls_.in_all(lowering_.routine_of(*kernel));
    std::set<std::string_view> declarations;
    for (const auto& variable : uses.variables) {
      declarations.insert(module_.declaration(variable.first));
      if (duplication(variable.first) == Duplication::kUnlessHostAsks) tables.emplace_back(variable.first);
    }
    for (const std::string_view declaration : declarations) printer.copy(declaration);
    // The assembler drops those of the originals that no checked copy calls.
    for (const auto& callee : uses.callees) printer.declare(program_.routines[callee.second]);
    for (const auto& callee : uses.callees) {
      if (program_.routines[callee.second].has_body) printer.define(program_.routines[callee.second]);
    }
  }
  CheckedModule checked = builder.finish(printer);
  for (auto& copy : checked.copies) copy.second.duplicated_tables = tables;
  return checked;
}

CheckedModule Instrumenter::in_place(const std::vector<CopyRequest>& requests, std::string_view originals) {
  Builder builder(*this);
  for (const CopyRequest& request : requests) builder.add(request);
  Printer printer(program_, widest_alignment);
  printer.copy(originals.empty() ? module_.text() : originals);
  return builder.finish(printer);
}

}  // namespace ptrguard::ptx
