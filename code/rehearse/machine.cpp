#include "code/rehearse/machine.h"

#include <algorithm>
#include <utility>

#include "code/rehearse/amounts.h"

namespace ptrguard::ptx {
namespace {

using Kind = Slot::Kind;

constexpr size_t kDeepestCall = 64;
constexpr uint64_t kStepsToStart = 8;
constexpr uint64_t kStepsInInnerLoops = 256;

}  // namespace

Machine::Machine(const Program& program, ControlFlow& flow, const Trial& trial)
    : program_(program), flow_(flow), trial_(trial), argument_origins_(program.argument_words) {
  result_.trial = trial;
  result_.bytes_read.resize(program.argument_words);
}

uint64_t Machine::run(const GpuThread& thread, Pace pace, Trace* trace, uint64_t most_steps) {
  thread_ = thread;
  pace_ = pace;
  trace_ = trace;
  state_.registers.clear();
  frames_.assign(1, enter(0));
  state_.stack.forget_all();
  state_.stored.clear();
  state_.stored_anywhere = state_.synchronised = false;
  path_ = Hash();
  ++result_.threads;
  result_.steps += kStepsToStart;
  loops_.clear();
  late_branches_.clear();
  hurry_from_ = result_.steps + most_steps / 2;
  late_from_ = result_.steps + most_steps;
  const uint64_t limit = late_from_ + most_steps / 4;
  while (!frames_.empty()) {
    const Op& op = routine().ops[frames_.back().next++];
    ++result_.steps < limit ? step(op) : give_up();
  }
  return path_.value();
}

Rehearsal Machine::finish(const Summary& summary) {
  std::vector<uint32_t> ops(unresolved_ops_.begin(), unresolved_ops_.end());
  for (const Detour* detour : detours_) ops.insert(ops.end(), detour->accesses.begin(), detour->accesses.end());
  result_.unresolved = summary.dereferenced_by(ops);
  result_.steps += program_.op_count / kRegistersPerStep;
  return std::move(result_);
}

// Makes room for the routine's registers.
Machine::Frame Machine::enter(uint32_t routine) {
  const LastingRegisters& lasting = flow_.lasting(routine);
  const Frame frame{routine, 0, lasting.numbers.data(), state_.registers.size()};
  state_.registers.resize(frame.registers + lasting.count);
  if (passing_.size() < lasting.numbers.size()) passing_.resize(lasting.numbers.size());
  result_.steps += lasting.count / kRegistersPerStep;
  return frame;
}

Value Machine::read(const Slot& slot) const {
  switch (slot.kind) {
    case Kind::kRegister: {
      const Value& value = register_of(frames_.back(), slot.index);
      return slot.negated ? negated_predicate(value) : value;
    }
    case Kind::kLiteral: return Value::number(slot.value);
    case Kind::kSpecial: return read_special(slot);
    case Kind::kArgument: return Value::address(Value::kArguments, program_.arguments[slot.index].start + slot.value);
    case Kind::kFrame: {
      Value address =
          Value::address(Value::kStack, frames_.back().stack + routine().frame[slot.index].offset + slot.value);
      address.local = frames_.back().locals + slot.index + 1;
      return address;
    }
    case Kind::kVariable: return Value::address(static_cast<uint16_t>(Value::kFirstVariable + slot.index), slot.value);
    default: return {};
  }
}

Value Machine::read_special(const Slot& slot) const {
  const auto axis = static_cast<int>(slot.value);
  const Dim3 &size = trial_.shape.block, &at = thread_.thread;
  switch (static_cast<Special>(slot.index)) {
    case Special::kThread: return Value::number(at[axis]);
    case Special::kBlockSize: return Value::number(size[axis]);
    case Special::kBlock: return Value::number(thread_.block[axis]);
    case Special::kGridSize: return Value::number(trial_.shape.grid[axis]);
    case Special::kLane: return Value::number((at.x + size.x * (at.y + size.y * at.z)) % 32);
    case Special::kDynamicSharedBytes: return Value::number(trial_.shape.shared_bytes);
    default: return read_of_cluster(static_cast<Special>(slot.index), axis);
  }
}

// The size of a cluster is known only where the kernel demands one.
Value Machine::read_of_cluster(Special which, int axis) const {
  const std::optional<Dim3>& size = program_.routines.front().demands.cluster;
  if (!size || size->volume() == 0) return {};
  const auto place = [&](int along) { return thread_.block[along] % (*size)[along]; };
  switch (which) {
    case Special::kBlockInCluster: return Value::number(place(axis));
    case Special::kClusterSize: return Value::number((*size)[axis]);
    case Special::kCluster: return Value::number(thread_.block[axis] / (*size)[axis]);
    case Special::kClusterCount: return Value::number(trial_.shape.grid[axis] / (*size)[axis]);
    case Special::kRankInCluster: return Value::number(place(0) + size->x * (place(1) + size->y * place(2)));
    case Special::kBlocksInCluster: return Value::number(size->volume());
    default: return {};
  }
}

void Machine::write(const Slot& slot, const Value& value) {
  if (slot.kind == Kind::kRegister) register_of(frames_.back(), slot.index) = value;
}

void Machine::forget(const Slot& slot) {
  write(slot, Value());
  if (slot.kind != Kind::kFrame) return;
  const FrameVariable variable = routine().frame[slot.index];
  state_.stack.forget(frames_.back().stack + variable.offset, variable.size);
}

void Machine::forget_results(const Op& op) {
  for (const Slot& result : op.results) forget(result);
}

// Past the budget, a branch that comes round again is a long loop's. Leaving it undecided reaches what follows the
// loop. A turn that is tried treats the loops inside it so, but sooner.
bool Machine::is_in_long_loop(const Op& branch) {
  if (probe_ == nullptr) return result_.steps > late_from_ && !late_branches_.insert(branch.id).second;
  const bool is_long = ++probe_->visits[branch.id] > 2 && probe_->steps > probe_->last_skip_ends + kStepsInInnerLoops;
  probe_->left_a_loop |= is_long;
  return is_long;
}

void Machine::step(const Op& op) {
  if (op.guard.kind == Kind::kNone) return execute(op);
  const Value guard = widened(read(op.guard), kPredicate);
  const bool is_long_loop = op.code == Code::kBranch && is_in_long_loop(op);
  if (!guard.is_number() || is_long_loop) return skip_undecided(op);
  if (probe_ != nullptr) ++probe_->resolved;
  path_.add(op.id * uint64_t{2} + guard.bits);
  if (guard.bits != 0) execute(op);
}

void Machine::branch(const Op& op) {
  const bool goes_back = op.target < std::exchange(frames_.back().next, op.target);
  if (goes_back && probe_ == nullptr) come_round();
}

void Machine::calculate(const Op& op) {
  Inputs& inputs = inputs_;
  Results& results = results_;
  const auto evaluate_for = [&](const Inputs& values) {
    evaluate(op, values, results);
    follow_amounts(op, values, result_.origins, results);
  };
  bool has_strides = false;
  for (size_t i = 0; i < op.inputs.size(); ++i) has_strides |= (inputs[i] = read(op.inputs[i])).stride != 0;
  if (op.code == Code::kAnd) reveal_low_bits(inputs);
  if (!has_strides) {
    evaluate_for(inputs);
  } else {
    std::fill(inputs.begin() + op.inputs.size(), inputs.end(), Value());
    Inputs plain;
    std::transform(inputs.begin(), inputs.end(), plain.begin(), in_first_turn);
    evaluate_for(plain);
    const bool is_ignored = std::count(probe_->ignored.begin(), probe_->ignored.end(), &op) != 0;
    if (is_ignored || !extend_over_turns(op, inputs, results, probe_->horizon)) {
      for (Value& input : inputs) input = input.stride != 0 ? in_any_turn(input) : input;
      evaluate_for(inputs);
    }
  }
  for (size_t i = 0; i < op.results.size(); ++i) write(op.results[i], results[i]);
}

void Machine::execute(const Op& op) {
  switch (op.code) {
    case Code::kIsInSpace: write(op.results[0], is_in_space(read(op.inputs[0]), op.space)); break;
    case Code::kLoad: load(op); break;
    case Code::kStore:
    case Code::kAtomic: store(op); break;
    case Code::kAsyncCopy: copy_async(op); break;
    case Code::kBulkCopy:
    case Code::kBulkPrefetch: copy_bulk(op); break;
    case Code::kBranch: branch(op); break;
    case Code::kCall: call(op); break;
    case Code::kReturn: return_to_caller(); break;
    case Code::kExit:
    case Code::kTrap: frames_.clear(); break;
    case Code::kUnknown: give_up(); break;
    case Code::kOpaqueAccess:
      unresolved_ops_.insert(op.id);
      if (op.writes_memory) forget_stored(op.space, Value(), 0);
      [[fallthrough]];
    case Code::kOpaque: forget_results(op); break;
    default: calculate(op);
  }
  state_.synchronised |= op.synchronises;
}

// Goes on from the first op that is reached whichever way the guard falls.
void Machine::skip_undecided(const Op& op) {
  if (op.code < Code::kLoad) return forget_results(op);
  const Detour& detour = flow_.detour(frames_.back().routine, frames_.back().next - 1);
  if (detour.effects.may_stop) return give_up();
  if (probe_ != nullptr) probe_->detours.push_back(&detour);
  if (probe_ == nullptr) detours_.insert(&detour);
  result_.steps += detour.outlasting.size() / kRegistersPerStep;
  for (const Slot& slot : detour.outlasting) forget(slot);
  apply(detour.effects);
  if (detour.join == kNoIndex) return return_to_caller();
  frames_.back().next = detour.join;
}

void Machine::call(const Op& op) {
  if (op.target == kNoIndex || frames_.size() == kDeepestCall) {
    if (op.address.kind != Kind::kNone) record(op, read(op.address), {AccessKind::kCall, op.space, 1});
    return give_up();
  }
  const Frame caller = frames_.back();
  Frame frame = enter(op.target);
  frame.stack = caller.stack + routine().frame_bytes;
  frame.locals = caller.locals + static_cast<uint32_t>(routine().frame.size());
  const Routine& callee = program_.routines[op.target];
  state_.stack.forget(frame.stack, callee.frame_bytes);
  for (size_t i = 0; i < op.inputs.size(); ++i) pass(caller, op.inputs[i], frame, callee.parameters[i]);
  frames_.push_back(frame);
}

void Machine::return_to_caller() {
  const Frame frame = frames_.back();
  if (frames_.size() > 1) {
    const Frame& caller = frames_[frames_.size() - 2];
    const Op& call = program_.routines[caller.routine].ops[caller.next - 1];
    for (size_t i = 0; i < call.results.size(); ++i) pass(frame, routine().results[i], caller, call.results[i]);
  }
  frames_.pop_back();
  state_.registers.resize(frame.registers);
}

// `from_frame` is the current one. Either side may be a register or a .param variable.
void Machine::pass(const Frame& from_frame, const Slot& from, const Frame& to_frame, const Slot& to) {
  const FrameVariable source = from.kind == Kind::kFrame ? routine().frame[from.index] : FrameVariable();
  const uint64_t source_at = from_frame.stack + source.offset;
  if (to.kind == Kind::kRegister) {
    const auto size = static_cast<uint32_t>(std::min<uint64_t>(source.size, kWordBytes));
    register_of(to_frame, to.index) = from.kind == Kind::kFrame ? state_.stack.load(source_at, size) : read(from);
  } else if (to.kind == Kind::kFrame) {
    const FrameVariable target = program_.routines[to_frame.routine].frame[to.index];
    const uint64_t target_at = to_frame.stack + target.offset;
    state_.stack.forget(target_at, target.size);
    if (from.kind == Kind::kFrame) return state_.stack.copy(target_at, source_at, std::min(source.size, target.size));
    if (target.size <= kWordBytes) state_.stack.store(target_at, static_cast<uint32_t>(target.size), read(from));
  }
}

// The op just fetched, and all after it in each frame, may or may not happen.
void Machine::give_up() {
  if (probe_ != nullptr) return frames_.clear();
  --frames_.back().next;
  for (const Frame& frame : frames_) detours_.insert(&flow_.remainder(frame.routine, frame.next));
  frames_.clear();
  result_.finished = false;
}

}  // namespace ptrguard::ptx
