// Follows one thread at a time through a program. machine.cpp has its control flow, machine_memory.cpp its accesses,
// machine_variables.cpp what it knows of variables, and machine_loops.cpp its way past the turns of long loops.
//
// An access is recorded only if the thread is certain to make it. At a branch on unknown data the machine forgets all
// that either way could change and resumes where they meet, which assumes only that loops on the way come to an end.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "code/rehearse/arithmetic.h"
#include "code/rehearse/rehearsal.h"
#include "code/rehearse/strides.h"
#include "code/rehearse/thread_stack.h"

namespace ptrguard::ptx {

class Machine {
 public:
  // When a loop's turns are skipped although steps would show more: once half the thread's budget is spent, or at once
  // if the loop would not end in time. With kEveryTurn none are skipped, which is what tests compare with.
  enum class Pace { kPatient, kBrisk, kEveryTurn };

  struct Visit {
    const Op* op = nullptr;
    Address address;
  };
  // One thread's accesses through one pointer, in their order. No skip crosses an edge of `home`.
  struct Trace {
    Address pointer;
    Range home;
    std::vector<Visit> visits;
  };

  static constexpr uint64_t kStepsPerThread = 20000;

  Machine(const Program& program, ControlFlow& flow, const Trial& trial);

  // Returns a hash of the path that the thread took.
  uint64_t run(const GpuThread& thread, Pace pace, Trace* trace = nullptr, uint64_t most_steps = kStepsPerThread);
  uint64_t steps() const { return result_.steps; }
  bool has_spent(uint64_t budget) const { return result_.steps >= budget || flow_.is_full(); }
  Rehearsal finish(const Summary& summary);

 private:
  struct Frame {
    uint32_t routine = 0, next = 0;
    const uint32_t* numbers = nullptr;  // of its lasting registers
    size_t registers = 0;               // where those start
    uint64_t stack = 0;                 // and its variables
    uint32_t locals = 0;                // how many variables the frames before it have
  };

  // What an op does at one address.
  struct Use {
    AccessKind kind = AccessKind::kRead;
    Space space = Space::kGeneric;
    uint32_t bytes = 0, alignment = 1;
    uint32_t skipped = 0;  // bytes from the start of a vector, which is what must be aligned
    bool has_odd_size = false;
  };

  // Work that is not an instruction is charged at about its cost, so that the budget bounds time.
  static constexpr uint64_t kRegistersPerStep = 16;

  struct State {
    std::vector<Value> registers;  // only those that last, since a state is copied for each turn that is tried
    ThreadStack stack;
    std::vector<Range> stored;  // global memory that it has changed
    bool stored_anywhere = false, synchronised = false;

    bool keep_what_comes_round(const State& end);
    bool knows_as_much_as(const State& other) const;
  };

  struct Loop {
    uint64_t first_seen = 0, last_seen = 0;  // in steps
    uint64_t turns = 0, next_probe = 2, wait = 2;
    bool is_put_off = false;
  };

  // What becomes of long loops inside a turn that is tried. Leaving them is cheaper, but forgets what they change.
  enum class InnerLoops { kLeft, kSkipped };

  // What is learnt from a turn that is only tried.
  struct Probe {
    std::vector<const Op*> ignored;  // their results are to be unknown if they would have a stride
    Horizon horizon;
    uint64_t steps = 0, resolved = 0;  // guards and addresses that were known
    bool left_a_loop = false;          // or skipped one and lost something by it
    uint64_t last_skip_ends = 0;       // in steps
    InnerLoops inner_loops = InnerLoops::kLeft;
    std::unordered_map<uint32_t, Loop> loops;
    std::unordered_map<uint32_t, uint32_t> visits;  // by branch
    std::vector<const Detour*> detours;
    std::vector<uint32_t> unresolved_ops;
  };

  struct Skip {
    State start;  // with strides
    Probe probe;
    bool loses_nothing = false;  // that stepping would have known
  };

  const Routine& routine() const { return program_.routines[frames_.back().routine]; }
  Frame enter(uint32_t routine);
  const Value& register_of(const Frame& frame, uint32_t index) const {
    return frame.numbers[index] != kNoIndex ? state_.registers[frame.registers + frame.numbers[index]]
                                            : passing_[index];
  }
  Value& register_of(const Frame& frame, uint32_t index) {
    return const_cast<Value&>(std::as_const(*this).register_of(frame, index));
  }
  Value read(const Slot& slot) const;
  Value read_special(const Slot& slot) const;
  Value read_of_cluster(Special which, int axis) const;
  void write(const Slot& slot, const Value& value);
  void forget(const Slot& slot);
  void forget_results(const Op& op);

  void step(const Op& op);
  bool is_in_long_loop(const Op& branch);
  void execute(const Op& op);
  void calculate(const Op& op);
  void branch(const Op& op);
  void skip_undecided(const Op& op);
  void call(const Op& op);
  void return_to_caller();
  void pass(const Frame& from_frame, const Slot& from, const Frame& to_frame, const Slot& to);
  void give_up();

  void come_round();
  std::optional<State> try_turn(State start, Probe& probe, uint64_t most_steps);
  std::optional<Skip> prove_strides(State guess, const Probe& fresh, uint64_t most_steps);
  std::optional<Skip> plan_skip(const State& start, Probe& plain, uint64_t most_steps);
  std::optional<Skip> plan_outer_skip(uint64_t most_steps);
  void come_round_in_probe();
  std::optional<State> skip_with_outer_strides(const Skip& inner, uint64_t most_steps);
  bool is_better_stepped(uint64_t turns, uint64_t steps_per_turn) const;
  void take(Skip skip);

  void load(const Op& op);
  void store(const Op& op);
  void copy_async(const Op& op);
  void copy_bulk(const Op& op);
  void write_copy(const Op& op, const Use& use);
  void load_lanes(const Op& op);
  Value load_lane(const Op& op, const Value& address, uint32_t size);
  std::optional<Value> load_garbage(const Op& op, const Value& address, uint32_t size);
  bool may_have_stored_to(Range bytes) const;
  Value load_argument(uint64_t offset, uint32_t size);
  Value load_global(const Value& pointer, Address address, uint32_t size);
  std::optional<Address> global_address(Space space, const Value& address);
  void forget_stored(Space space, const Value& address, uint32_t bytes);
  void apply(const Effects& effects);
  Value with_origin(const Origin& origin, uint16_t& index);

  void record_lanes(const Op& op, const Value& address, AccessKind kind, const std::vector<Slot>& lanes);
  void record(const Op& op, const Value& address, const Use& use);
  void leave_unresolved(const Op& op);
  void note_in_probe(const Op& op, const Value& address);
  bool is_traced(const Value& address) const;
  Footprint footprint(const Op& op, const Value& address, const Use& use) const;

  Value is_in_space(const Value& address, Space space) const;
  void reveal_low_bits(Inputs& inputs) const;
  void check_local(const Op& op, Value address, const Use& use);
  void check_variable(const Op& op, Value address, const Use& use);
  uint32_t known_alignment(const Variable& variable) const;
  void compare_alignments(const Op& op, const Value& address, const Use& use, const Variable& variable, uint64_t size);
  void keep(Overrun overrun, bool is_misaligned);

  const Program& program_;
  ControlFlow& flow_;
  const Trial trial_;

  Rehearsal result_;
  std::vector<uint16_t> argument_origins_;
  std::unordered_map<uint64_t, uint16_t> loaded_origins_;
  std::unordered_map<uint64_t, size_t> footprints_;
  std::unordered_set<uint32_t> overrun_keys_, unresolved_ops_;
  // For each variable, the first of the widest accesses that need more alignment than it is known to have.
  std::unordered_map<const Variable*, Overrun> widest_accesses_;
  std::unordered_set<const Detour*> detours_;
  // What ops have read from the arguments, which is the same for every thread.
  struct ArgumentRead {
    const Op* op = nullptr;
    Value value;
  };
  std::array<ArgumentRead, 32> argument_reads_;
  // Of the op being calculated. They are kept, since making them anew takes longer than most ops do.
  Inputs inputs_;
  Results results_;

  // The thread being followed.
  GpuThread thread_;
  std::vector<Frame> frames_;
  State state_;
  std::vector<Value> passing_;  // the registers that do not last, which all frames share
  Hash path_;
  Pace pace_ = Pace::kPatient;
  Trace* trace_ = nullptr;
  Probe* probe_ = nullptr;
  std::unordered_map<uint32_t, Loop> loops_;  // by the op that a branch goes back to
  uint64_t hurry_from_ = 0, late_from_ = 0;
  std::unordered_set<uint32_t> late_branches_;
};

}  // namespace ptrguard::ptx
