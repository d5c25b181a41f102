#include "code/execute/origins.h"

#include <algorithm>
#include <utility>

#include "code/execute/addresses.h"
#include "code/execute/handlers.h"
#include "code/execute/worker.h"
#include "code/ir/word_parts.h"

namespace ptrguard::execute {
namespace {

constexpr uint64_t kLargestRounding = 4096;

bool rounds_down(const Op& op) {
  return op.code == Code::kAnd && op.inputs[1].kind == Slot::Kind::kLiteral &&
         (~op.inputs[1].value & op.type.mask()) < kLargestRounding;
}

void origin_of_sum(Warp& warp, const Instruction& instruction) {
  const uint64_t *a = warp.at<uint64_t>(instruction.a), *b = warp.at<uint64_t>(instruction.b);
  auto* d = warp.at<uint64_t>(instruction.d);
  EACH_LANE(lane) d[lane] = (a[lane] == 0 ? b[lane] : 0) | (b[lane] == 0 ? a[lane] : 0);
}

void origin_of_difference(Warp& warp, const Instruction& instruction) {
  const uint64_t *a = warp.at<uint64_t>(instruction.a), *b = warp.at<uint64_t>(instruction.b);
  auto* d = warp.at<uint64_t>(instruction.d);
  EACH_LANE(lane) d[lane] = a[lane] & (b[lane] == 0 ? UINT64_MAX : 0);
}

void origin_of_narrowed(Warp& warp, const Instruction& instruction) {
  const auto* a = warp.at<uint64_t>(instruction.a);
  auto* d = warp.at<uint64_t>(instruction.d);
  EACH_LANE(lane) d[lane] = a[lane] & ((a[lane] & origin::kAddress) >> 32 == kSharedWindow >> 32 ? UINT64_MAX : 0);
}

// Input: the value.
void origin_of_value(Warp& warp, const Instruction& instruction) {
  const auto* a = warp.at<uint64_t>(instruction.a);
  auto* d = warp.at<uint64_t>(instruction.d);
  EACH_LANE(lane) d[lane] = origin::of_value(a[lane], origin::kLoaded);
}

// Follows the load. Inputs: the value, and the origin of the address. Its detail is the value's offset in the access.
void origin_of_loaded(Warp& warp, const Instruction& instruction) {
  const uint64_t *values = warp.at<uint64_t>(instruction.a), *through = warp.at<uint64_t>(instruction.b);
  auto* d = warp.at<uint64_t>(instruction.d);
  EACH_LANE(lane) {
    const uint64_t argument = through[lane] & ((through[lane] & origin::kVariable) == 0 ? origin::kIndex : 0);
    d[lane] = origin::of_value(values[lane], origin::kLoaded | argument);
  }
  const Memory& memory = warp.worker.memory;
  if (!warp.worker.grid.launch.stored_origins->has_any()) return;
  for_each_lane(warp.active & lanes_where([&](unsigned lane) { return d[lane] != 0; }), [&](unsigned lane) {
    const uint64_t address = memory.addresses[lane] + instruction.step->detail;
    if (const uint64_t stored = memory.recall_origin(warp, lane, address, values[lane]))
      d[lane] = is_in_any_window(address) ? stored : stored | (d[lane] & origin::kIndex);
  });
}

}  // namespace

void remember_stored_origin(Warp& warp, const Instruction& instruction) {
  const uint64_t *values = warp.at<uint64_t>(instruction.a), *origins = warp.at<uint64_t>(instruction.b);
  Memory& memory = warp.worker.memory;
  for_each_lane(warp.active & lanes_where([&](unsigned lane) { return origins[lane] != 0; }), [&](unsigned lane) {
    memory.remember_origin(warp, lane, memory.addresses[lane] + instruction.step->detail, values[lane], origins[lane]);
  });
}

Handler origin_handler(Descent::Kind kind) {
  switch (kind) {
    case Descent::Kind::kSum: return fastest<origin_of_sum>();
    case Descent::Kind::kDifference: return fastest<origin_of_difference>();
    case Descent::Kind::kChoice: return select_handler(sizeof(uint64_t));
    case Descent::Kind::kNarrowing: return fastest<origin_of_narrowed>();
    case Descent::Kind::kLoad: return fastest<origin_of_loaded>();
    case Descent::Kind::kValue: return fastest<origin_of_value>();
    default: return move_handler(sizeof(uint64_t));
  }
}

bool tests_range(const Op& op) { return op.code == Code::kCompare && op.relation > ptx::Relation::kNotEqual; }

bool stores_words(const Op& op) { return op.code == Code::kStore && op.type.bits == 64 && op.type.is_integer; }

uint64_t argument_offset_of(const ptx::Program& program, const Op& op) {
  if (op.code != Code::kLoad || op.address.kind != Slot::Kind::kArgument || op.type.bits > 64 || op.bytes == 0)
    return UINT64_MAX;
  const ptx::Argument& argument = program.arguments[op.address.index];
  const uint64_t offset = op.address.value + op.offset;
  const bool fits = offset < argument.size && op.bytes <= 2 * ptx::kWordBytes;
  return fits ? argument.start + offset : UINT64_MAX;
}

Origins::Origins(const Routine& routine, bool is_alone)
    : program_(*routine.program),
      routine_(*routine.source),
      lineages_(routine_.registers.size()),
      is_needed_(lineages_.size()),
      feeds_address_(lineages_.size()),
      is_rounded_(lineages_.size()) {
  find_lineages();
  find_needs(is_alone, routine.is_for_debugging || !routine_.is_kernel);
}

Descent Origins::descent_of(const Op& op, size_t result) const {
  using Kind = Descent::Kind;
  const uint32_t width = routine_.bits_of(op.results[result]);
  if ((width != 32 && width != 64) || !op.type.is_integer || op.has(Flag::kOddInput)) return {};
  const std::vector<Slot>& in = op.inputs;
  switch (op.code) {
    case Code::kLoad: {
      if (op.type.bits != 64 || width != 64) return {};
      const uint64_t offset = argument_offset_of(program_, op);
      if (offset == UINT64_MAX) return {Kind::kLoad, op.address, {}};
      return {offset % ptx::kWordBytes == 0 ? Kind::kArgument : Kind::kValue,
              {},
              {},
              static_cast<uint32_t>(offset / ptx::kWordBytes + result)};
    }
    case Code::kPack: return {width == 64 ? Kind::kValue : Kind::kNone, {}, {}};
    case Code::kMove:
    case Code::kToGeneric:
    case Code::kFromGeneric: return {Kind::kCopy, in[0], {}};
    case Code::kConvert:
      if (op.type.bits < 32 || op.source_type.bits < 32 || !op.source_type.is_integer) return {};
      return {op.type.bits == 64 && op.source_type.bits == 64 ? Kind::kCopy : Kind::kNarrowing, in[0], {}};
    case Code::kAdd: return {Kind::kSum, in[0], in[1]};
    case Code::kSubtract: return {Kind::kDifference, in[0], in[1]};
    case Code::kMultiplyAdd: return {Kind::kCopy, in[2], {}};
    case Code::kSelect: return {Kind::kChoice, in[0], in[1]};
    case Code::kAnd: return {rounds_down(op) ? Kind::kCopy : Kind::kNone, in[0], {}};
    case Code::kOr:
      return {
          in[1].kind == Slot::Kind::kLiteral && in[1].value < kLargestRounding ? Kind::kCopy : Kind::kNone, in[0], {}};
    default: return {};
  }
}

Lineage Origins::lineage_of(const Slot& slot) const {
  if (slot.is_register()) return lineages_[slot.index];
  if (slot.kind < Slot::Kind::kArgument) return {Lineage::Kind::kNone, 0, {}};
  return {Lineage::Kind::kVariable, 0, Slot::of(slot.kind, slot.index)};
}

Lineage Origins::lineage_by(const Descent& descent) const {
  using Kind = Lineage::Kind;
  const Lineage a = lineage_of(descent.first), b = lineage_of(descent.second), varies{Kind::kVaries, 0, {}};
  const Lineage none{Kind::kNone, 0, {}};
  switch (descent.kind) {
    case Descent::Kind::kNone: return none;
    case Descent::Kind::kArgument: return {Kind::kArgument, descent.word, {}};
    case Descent::Kind::kCopy: return a;
    case Descent::Kind::kLoad:
    case Descent::Kind::kValue: return varies;
    case Descent::Kind::kNarrowing: {
      const ptx::Variable* variable = program_.variable_of(routine_, a.variable);
      return a.kind == Kind::kArgument || (variable != nullptr && variable->space != Space::kShared) ? none : a;
    }
    case Descent::Kind::kChoice: return a.kind == Kind::kUnset ? b : b.kind == Kind::kUnset || a == b ? a : varies;
    default: break;
  }
  if (a.kind == Kind::kUnset || b.kind == Kind::kUnset) return {};
  if (b.kind == Kind::kNone) return a;
  if (a.kind == Kind::kNone) return descent.kind == Descent::Kind::kSum ? b : none;
  return a == b && a.kind != Kind::kVaries ? none : varies;
}

// A register that nothing is found to write, such as a parameter, has no origin. What follows from that comes last.
void Origins::find_lineages() {
  const ptx::WordParts parts(routine_);
  const auto spread = [&] {
    bool changed = false;
    for (const Op& op : routine_.ops) {
      for (size_t i = 0; i < op.results.size(); ++i) {
        if (!op.results[i].is_register()) continue;
        const Descent descent = descent_of(op, i);
        const uint32_t index = op.results[i].index;
        const bool is_rounded = rounds_down(op) || parts.subtracts_low_bits(op) ||
                                (descent.kind == Descent::Kind::kCopy && this->is_rounded(descent.first));
        is_rounded_[index] = is_rounded_[index] || (is_rounded && op.code != Code::kMultiplyAdd);
        const Lineage given = lineage_by(descent);
        Lineage& known = lineages_[index];
        if (given.kind == Lineage::Kind::kUnset || given == known || known.kind == Lineage::Kind::kVaries) continue;
        known = known.kind == Lineage::Kind::kUnset ? given : Lineage{Lineage::Kind::kVaries, 0, {}};
        changed = true;
      }
    }
    return changed;
  };
  for (const Slot& parameter : routine_.parameters) {
    if (parameter.is_register()) lineages_[parameter.index].kind = Lineage::Kind::kNone;
  }
  while (spread()) {
  }
  for (Lineage& lineage : lineages_) {
    if (lineage.kind == Lineage::Kind::kUnset) lineage.kind = Lineage::Kind::kNone;
  }
  while (spread()) {
  }
}

// A function may test its copy of a value for its caller, and code for debugging loads a value anew for each use.
void Origins::find_needs(bool is_alone, bool may_test_copies) {
  bool changed = true, passes_through_memory = !is_alone;
  const auto mark = [&](std::vector<bool>& marks, const Slot& slot) {
    if (!slot.is_register() || marks[slot.index]) return;
    marks[slot.index] = changed = true;
  };
  while (std::exchange(changed, false)) {
    for (auto op = routine_.ops.rbegin(); op != routine_.ops.rend(); ++op) {
      for (auto* marks : {&is_needed_, &feeds_address_}) {
        mark(*marks, op->address);
        for (const ptx::MemoryOperand& other : op->other_addresses) mark(*marks, other.base);
      }
      bool feeds = op->code == Code::kStore && op->space != Space::kGlobal && passes_through_memory;
      feeds |= may_test_copies && tests_range(*op) && op->type.is_integer;
      for (size_t i = 0; i < op->results.size(); ++i) {
        feeds |= feeds_address(op->results[i]) && routine_.bits_of(op->results[i]) != 1;
        if (!is_shadowed(op->results[i])) continue;
        const Descent descent = descent_of(*op, i);
        mark(is_needed_, descent.first);
        mark(is_needed_, descent.second);
      }
      for (const Slot& input : op->inputs) {
        if (feeds) mark(feeds_address_, input);
        if (stores_words(*op)) mark(is_needed_, input);
      }
      const bool is_own_memory =
          op->space == Space::kShared || op->space == Space::kLocal || op->space == Space::kGeneric;
      if (feeds && op->code == Code::kLoad && is_own_memory && !passes_through_memory)
        passes_through_memory = changed = true;
    }
  }
}

bool Origins::is_shadowed(const Slot& slot) const {
  return slot.is_register() && is_needed_[slot.index] && lineages_[slot.index].kind == Lineage::Kind::kVaries;
}

// An argument that is taken from something is most likely a count.
bool Origins::subtracts_pointers() const {
  return std::any_of(routine_.ops.begin(), routine_.ops.end(), [&](const Op& op) {
    if (op.code != Code::kSubtract || !op.type.is_integer) return false;
    const Lineage a = lineage_of(op.inputs[0]), b = lineage_of(op.inputs[1]);
    const bool is_within_one = a == b && a.kind != Lineage::Kind::kVaries;
    return a.kind != Lineage::Kind::kNone && b.kind > Lineage::Kind::kArgument && !is_within_one;
  });
}

}  // namespace ptrguard::execute
