#include "code/rewrite/marking.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <utility>

#include "code/ptx/tensor_copy.h"
#include "code/rewrite/access_checks.h"
#include "code/rewrite/boxes.h"
#include "code/rewrite/checked_abi.h"
#include "code/rewrite/movement.h"
#include "code/rewrite/shadows.h"

namespace ptrguard::ptx {
namespace {

using checked::Bounds;

// Where a widened result has them.
constexpr uint64_t kResultLow = kWordBytes + offsetof(Bounds, low), kResultSize = kWordBytes + offsetof(Bounds, size),
                   kResultTag = kWordBytes + offsetof(Bounds, tag);

// The register with which this op fills a whole parameter or result, if it does.
uint32_t stored_whole(const Routine& routine, const Op& op) {
  const bool is_one = op.code == Code::kStore && op.space == Space::kParam && op.address.kind == Slot::Kind::kFrame &&
                      op.offset == 0 && op.inputs.size() == 1 && op.type.bits == 64 &&
                      routine.bits_of(op.inputs[0]) == 64;
  return is_one ? op.inputs[0].index : kNoIndex;
}

class Marker {
 public:
  Marker(const Program& program, const MarkingRules& rules, Sites& sites, Draft& draft)
      : program_(program),
        rules_(rules),
        sites_(sites),
        draft_(draft),
        routine_(draft.routine),
        added_argument_(Slot::of(Slot::Kind::kArgument, routine_.arguments.size())),
        origins_(program, routine_, rules.arguments),
        shadows_(program, draft, origins_, sites, added_argument_),
        access_checks_(program, draft, origins_, shadows_, rules.tells_parts_apart),
        recorder_(program, routine_, sites) {}

  void run() {
    find_needs();
    if (!rules_.freeing.empty()) shadows_.expect_frees();
    auto definition = origins_.definitions().begin();
    for (size_t i = 0; i < routine_.ops.size(); ++i) {
      write(routine_.ops[i]);
      for (; definition != origins_.definitions().end() && definition->op == i; ++definition) {
        if (origins_.of(definition->result).needs_bounds) write_update(*definition);
      }
    }
    Emitter whole;
    routine_.is_kernel ? add_argument(whole) : add_parameters();
    for (const uint32_t result : widened_) {
      routine_.frame[result] = {parameter_of_words(routine_.frame[result].name, kWordBytes + sizeof(Bounds)), 0};
    }
    whole.append(shadows_.take_prologue());
    whole.append(code_.take());
    routine_.ops = whole.take();
  }

 private:
  void add_argument(Emitter& code) {
    routine_.arguments.push_back(parameter_of_words("ptrguard_bounds", place_of_bounds(draft_.argument_words.size())));
    routine_.parameters.push_back(added_argument_);
    code.load(Space::kParam, kU64, {draft_.workspace}, {added_argument_, offsetof(checked::Preamble, workspace)});
    code.load(Space::kParam, kU64, {draft_.launch}, {added_argument_, offsetof(checked::Preamble, serial)});
    code.move(kB32, draft_.caller, Slot::literal(0));
  }

  void add_parameters() {
    std::vector<Slot>& parameters = routine_.parameters;
    const auto own = static_cast<uint32_t>(parameters.size());
    parameters.insert(parameters.end(), {draft_.workspace, draft_.launch, draft_.caller});
    for (uint32_t i = 0; i < own; ++i) {
      if (!may_hold_pointer(routine_, parameters[i])) continue;
      const BoundsOperands given = shadows_.of_parameter(i);
      parameters.insert(parameters.end(), {given.low, given.size, given.tag});
    }
    if (returns_bounds(routine_)) widened_.insert(routine_.results[0].index);
  }

  bool stores_own_result(const Op& op) const {
    return op.code == Code::kStore && returns_bounds(routine_) && op.address == routine_.results[0];
  }

  bool calls_checked_copy(const Op& op) const {
    return op.code == Code::kCall && op.address.kind == Slot::Kind::kRoutine &&
           rules_.checked_copies.count(op.address.index) != 0;
  }

  void find_needs() {
    std::map<uint32_t, uint32_t> stored;  // by frame variable
    std::set<uint32_t> declared;
    for (const Op& op : routine_.ops) {
      for (const MemoryAccess& access : accesses_of(routine_, op))
        origins_.need_bounds_of(register_in(access.address.base));
      if (op.code == Code::kDeclare && op.address.kind == Slot::Kind::kFrame) declared.insert(op.address.index);
      if (const uint32_t value = stored_whole(routine_, op); value != kNoIndex) {
        stored[op.address.index] = value;
        if (stores_own_result(op)) origins_.need_bounds_of(value);
      }
      if (!calls_checked_copy(op)) continue;
      const Routine& callee = program_.routines[op.address.index];
      const bool has_result = op.results.size() == 1 && op.results[0].kind == Slot::Kind::kFrame &&
                              declared.count(op.results[0].index) != 0;
      if (op.inputs.size() != callee.parameters.size() || (returns_bounds(callee) && !has_result))
        throw Unsupported("it makes a call in a form that compilers do not write");
      std::vector<uint32_t>& pointers = passed_pointers_[&op];
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        const bool is_known = may_hold_pointer(callee, callee.parameters[i]) &&
                              op.inputs[i].kind == Slot::Kind::kFrame && stored.count(op.inputs[i].index) != 0;
        pointers.push_back(is_known ? stored[op.inputs[i].index] : kNoIndex);
        origins_.need_bounds_of(pointers.back());
      }
      if (returns_bounds(callee)) widened_.insert(op.results[0].index);
    }
  }

  // Doubts that are known here go with the bounds to where they are not.
  BoundsOperands bounds_to_pass(uint32_t pointer, bool goes_with_distance = false) {
    const Lineage& lineage = origins_.of(pointer);
    if (!lineage.has_bounds()) return Shadows::unbounded();
    BoundsOperands bounds = shadows_.present_bounds(pointer, code_);
    const uint32_t doubts = doubts_about(lineage) | (goes_with_distance ? Bounds::kLoose | Bounds::kRelative : 0) |
                            (lineage.is_rounded ? Bounds::kWholeWord : 0);
    if (doubts == 0) return bounds;
    const Slot tag = routine_.add_register(kB32);
    code_.binary(Code::kOr, kB32, tag, std::exchange(bounds.tag, tag), Slot::literal(doubts));
    return bounds;
  }

  // Whether this frame, or one that it is inlined in, is the user's. Each is looked at once, however deep the chain.
  bool is_users_code(uint32_t source) {
    std::vector<uint32_t> inner;
    for (; users_code_.count(source) == 0; source = sites_.sources[source].caller) inner.push_back(source);
    bool is_users = users_code_[source];
    for (; !inner.empty(); inner.pop_back())
      users_code_[inner.back()] = is_users = is_users || rules_.is_users_code({sites_.sources[inner.back()].frame});
    return is_users;
  }

  void write_call(const Op& original) {
    const std::vector<uint32_t>& pointers = passed_pointers_.at(&original);
    const Routine& callee = program_.routines[original.address.index];
    const bool has_distance = std::any_of(pointers.begin(), pointers.end(),
                                          [&](uint32_t index) { return origins_.of(index).may_be_distance; });
    // A report names the innermost call that the user wrote, however many of a library's follow it.
    const uint32_t site = recorder_.add_site(original, AccessKind::kCall, 0);
    const Slot caller = is_users_code(sites_.sites[site].source) ? Slot::literal(site) : draft_.caller;
    Op call = original;
    call.address.index = rules_.checked_copies.at(original.address.index);
    call.inputs.insert(call.inputs.end(), {draft_.workspace, draft_.launch, caller});
    for (size_t i = 0; i < pointers.size(); ++i) {
      if (!may_hold_pointer(callee, callee.parameters[i])) continue;
      const BoundsOperands bounds = bounds_to_pass(pointers[i], has_distance);
      call.inputs.insert(call.inputs.end(), {bounds.low, bounds.size, bounds.tag});
    }
    if (rules_.freeing.count(original.address.index) != 0) shadows_.note_free(code_);
    code_.append(std::move(call));
  }

  // However the result is stored, its bounds are too.
  void write_result_bounds(const Op& store) {
    const BoundsOperands bounds = bounds_to_pass(stored_whole(routine_, store));
    code_.store(Space::kParam, kB64, {store.address, kResultLow}, {bounds.low});
    code_.store(Space::kParam, kB64, {store.address, kResultSize}, {bounds.size});
    code_.store(Space::kParam, kB32, {store.address, kResultTag}, {bounds.tag});
  }

  void write_update(const Definition& definition) {
    const Op& op = routine_.ops[definition.op];
    if (definition.kind == Definition::Kind::kResult && widened_.count(op.address.index) != 0) {
      const BoundsOperands bounds = shadows_.of_register(definition.result);
      code_.load(Space::kParam, kB64, {bounds.low}, {op.address, kResultLow});
      code_.load(Space::kParam, kB64, {bounds.size}, {op.address, kResultSize});
      code_.load(Space::kParam, kB32, {bounds.tag}, {op.address, kResultTag});
      return;
    }
    // A look-up has branches, which may not part a call from the reads of its results.
    const bool reads_result = depth_ != 0 && op.code == Code::kLoad && op.space == Space::kParam;
    shadows_.update(definition, reads_result ? after_scope_ : code_);
  }

  // The check stands before an op that only notes its outcome, and the warp then decides as one.
  void write_for_warp(const Op& op, Check check) {
    const Slot& fine = draft_.scratch.fine;
    Emitter failure;
    failure.move(kPredicate, fine, Slot::literal(0));
    const std::vector<Op> substitute = std::exchange(check.instead, failure.take());
    measure_for_lane(op, draft_.scratch, code_);
    code_.append(draft_.add_check(std::move(check)));
    code_.move(kPredicate, fine, Slot::literal(1));
    Op& vote = code_.binary(Code::kVote, kPredicate, fine, fine, Slot::literal(UINT64_MAX));
    vote.mode = Mode::kAll;
    vote.set(Flag::kWaits);
    code_.when(fine).append(op);
    for (const Op& other : substitute) code_.when(!fine).append(other);
  }

  void write_with_checks(const Op& op) {
    if (const std::string_view kind = unchecked_kind(op); !kind.empty()) draft_.unchecked.emplace(kind);
    if (const uint32_t rank = rank_of_plain_box(routine_, op); rank != 0) {
      const bool reads = op.space == Space::kGlobal;
      // A prefetch has no other address, and cannot fault.
      if (op.address.exists())
        return write_checked_box(op, rank, recorder_.add_site(op, reads ? AccessKind::kRead : AccessKind::kWrite, 0),
                                 draft_, code_);
    } else if (op.code == Code::kTensorCopy) {
      draft_.unchecked.insert("copies through a tensor map that are not of a plain box");
    }
    std::vector<Op> marks;
    for (const MemoryAccess& access : accesses_of(routine_, op)) {
      if (access.is_by_whole_warp && !rules_.checks_matrices) {
        draft_.unchecked.insert("matrix loads and stores, of which there are too many to compile checks for,");
        continue;
      }
      if (access.space == Space::kLocal && !rules_.checks_locals) {
        draft_.unchecked.insert("accesses to local arrays, of which there are too many to compile checks for,");
        continue;
      }
      std::optional<Check> check = access_checks_.check_for(op, access, code_);
      if (check) check->site = recorder_.add_site(op, access.kind, check->bytes_register.exists() ? 0 : access.bytes);
      if (check && access.is_by_whole_warp) return write_for_warp(op, std::move(*check));
      if (check) marks.push_back(draft_.add_check(std::move(*check)));
    }
    code_.append(std::move(marks));
    code_.append(op);
  }

  void write(const Op& op) {
    calls_checked_copy(op) ? write_call(op) : write_with_checks(op);
    if (stores_own_result(op)) write_result_bounds(op);
    if (op.code == Code::kDeclare) shadows_.after_declaration(op.address, code_);
    depth_ += op.code == Code::kOpenScope ? 1 : op.code == Code::kCloseScope ? -1 : 0;
    if (op.code == Code::kCloseScope) code_.append(after_scope_.take());
  }

  const Program& program_;
  const MarkingRules& rules_;
  Sites& sites_;
  Draft& draft_;
  Routine& routine_;
  const Slot added_argument_;
  Origins origins_;
  Shadows shadows_;
  AccessChecks access_checks_;
  SiteRecorder recorder_;

  // For each call of a checked copy: the register that each argument was stored from, if that is known.
  std::map<const Op*, std::vector<uint32_t>> passed_pointers_;
  std::map<uint32_t, bool> users_code_{{0, false}};  // by source
  std::set<uint32_t> widened_;                       // the frame variables of results that come with bounds
  Emitter code_, after_scope_;
  int depth_ = 0;
};

}  // namespace

void mark_accesses(const Program& program, const MarkingRules& rules, Sites& sites, Draft& draft) {
  Marker(program, rules, sites, draft).run();
}

}  // namespace ptrguard::ptx
