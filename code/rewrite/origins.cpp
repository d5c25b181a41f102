#include "code/rewrite/origins.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "code/rewrite/movement.h"

namespace ptrguard::ptx {
namespace {

using Kind = Definition::Kind;
using Origin = Lineage::Origin;

bool raise(bool& flag, bool value) { return value && !std::exchange(flag, true); }
bool is_source(Kind kind) { return kind >= Kind::kArgument && kind <= Kind::kLoaded; }

bool join(Lineage& result, Origin origin, const Definition* source) {
  if (origin == Origin::kUndecided || result.origin == Origin::kCarried) return false;
  if (origin == result.origin && (origin != Origin::kFixed || same_source(*source, *result.source))) return false;
  result.origin = result.origin == Origin::kUndecided ? origin : Origin::kCarried;
  result.source = source;
  return true;
}

}  // namespace

Origins::Origins(const Program& program, const Routine& routine, const KernelArguments& arguments)
    : definitions_(definitions_in(program, routine, locals_)),
      lineages_(routine.registers.size()),
      readers_(routine.registers.size()),
      writers_(routine.registers.size()) {
  // Compilers load a double as plain bits, and only its use tells it from a pointer.
  std::vector<bool> is_double(routine.registers.size());
  for (const Op& op : routine.ops) {
    const bool has_doubles = op.type == float_type(64) || op.source_type == float_type(64);
    if (!has_doubles || op.address.exists() || op.code == Code::kConvert) continue;
    for (const uint32_t input : registers_read(op)) is_double[input] = true;
  }
  for (size_t i = 0; i < definitions_.size(); ++i) {
    Definition& definition = definitions_[i];
    const Op& op = routine.ops[definition.op];
    definition.is_declared_integer =
        definition.kind == Kind::kArgument && arguments.integer_words.count(definition.index) != 0;
    if (definition.kind == Kind::kArgument && !arguments.have_bounds) definition.kind = Kind::kLoaded;
    if (is_source(definition.kind) && is_double[definition.result]) definition.kind = Kind::kInteger;
    const bool is_fresh = op.code == Code::kLoad || op.code == Code::kAtomic || op.code == Code::kCompare;
    reads_data_.push_back(!is_arithmetic(op));
    operands_.push_back(is_fresh ? std::vector<uint32_t>() : registers_read(op));
    for (const uint32_t input : operands_.back()) readers_[input].push_back(i);
    writers_[definition.result].push_back(i);
  }
  // Each step reads what the earlier ones have settled, and so only ever adds to what it knows itself.
  for (const auto step : {&Origins::note_candidates, &Origins::note_pointers, &Origins::note_doubts,
                          &Origins::note_data, &Origins::note_origin, &Origins::note_variable_distance})
    settle([&](const Definition& definition, Lineage& result) { return (this->*step)(definition, result); });
  follow_stored_distances(routine);
}

const Lineage& Origins::of(uint32_t index) const {
  static constexpr Lineage kNothing;
  return index < lineages_.size() ? lineages_[index] : kNothing;
}

void Origins::settle(const std::function<bool(const Definition&, Lineage&)>& rule) {
  std::vector<size_t> pending(definitions_.size());
  std::iota(pending.rbegin(), pending.rend(), 0);
  while (!pending.empty()) {
    const Definition& definition = definitions_[pending.back()];
    pending.pop_back();
    if (!rule(definition, lineages_[definition.result])) continue;
    const std::vector<size_t>& readers = readers_[definition.result];
    pending.insert(pending.end(), readers.rbegin(), readers.rend());
  }
}

bool Origins::note_candidates(const Definition& definition, Lineage& result) const {
  bool changed = raise(result.may_be_pointer, is_source(definition.kind));
  changed |= raise(result.may_be_undeclared, (is_source(definition.kind) && !definition.is_declared_integer) ||
                                                 definition.kind == Kind::kConversion);
  changed |= raise(result.from_variable, definition.names_variable() || definition.involves_shared_memory);
  changed |= raise(result.from_shared_memory, definition.involves_shared_memory);
  for (size_t i = 0; i < (definition.kind == Kind::kDifference ? 1 : definition.inputs.size()); ++i) {
    const Lineage& input = of(definition.inputs[i]);
    if (definition.kind == Kind::kNarrowing && !input.from_shared_memory) continue;
    changed |= raise(result.may_be_pointer, input.may_be_pointer);
    changed |= raise(result.may_be_undeclared, input.may_be_undeclared);
    changed |= raise(result.from_variable, input.from_variable);
    changed |= raise(result.from_shared_memory, input.from_shared_memory);
  }
  return changed;
}

bool Origins::may_subtract_pointer(const Definition& definition) const {
  return definition.kind == Kind::kDifference && of(definition.inputs[1]).may_be_pointer &&
         of(definition.inputs[1]).may_be_undeclared;
}

bool Origins::note_pointers(const Definition& definition, Lineage& result) const {
  if (!result.may_be_pointer) return false;
  if (definition.kind == Kind::kDifference)
    return raise(result.is_pointer, of(definition.inputs[0]).is_pointer && !may_subtract_pointer(definition));
  const bool is_one = definition.names_variable() || definition.kind == Kind::kUnbounded ||
                      definition.kind == Kind::kConversion || definition.is_declared_pointer;
  return raise(result.is_pointer, is_one || std::any_of(definition.inputs.begin(), definition.inputs.end(),
                                                        [&](auto input) { return of(input).is_pointer; }));
}

bool Origins::note_doubts(const Definition& definition, Lineage& result) const {
  const std::vector<uint32_t>& inputs = definition.inputs;
  bool changed = raise(result.is_rounded, definition.rounds_down && result.may_be_pointer);
  if (may_subtract_pointer(definition)) {
    changed |= raise(result.may_be_distance, true);
    changed |= raise(result.spans_pointers, of(inputs[1]).is_pointer || of(inputs[0]).from_variable);
  }
  if ((definition.kind == Kind::kSum || definition.kind == Kind::kDifference) && inputs.size() == 2)
    changed |= raise(result.has_byte_offset, of(inputs[0]).may_be_pointer && of(inputs[1]).may_be_pointer);
  for (const uint32_t index : inputs) {
    const Lineage& input = of(index);
    if (definition.kind == Kind::kNarrowing && !input.from_shared_memory) continue;
    changed |= raise(result.spans_pointers, input.spans_pointers);
    changed |= raise(result.has_byte_offset, input.has_byte_offset);
    changed |= raise(result.is_rounded, input.is_rounded && input.is_pointer == result.is_pointer);
  }
  for (const uint32_t index : operands_[static_cast<size_t>(&definition - definitions_.data())])
    changed |= raise(result.may_be_distance, of(index).may_be_distance);
  return changed;
}

bool Origins::note_data(const Definition& definition, Lineage& result) const {
  const auto index = static_cast<size_t>(&definition - definitions_.data());
  const std::vector<uint32_t> pointers = carriers(definition);
  const bool adds = definition.kind == Kind::kSum || definition.kind == Kind::kDifference;
  bool changed = raise(result.has_data, reads_data_[index]);
  for (const uint32_t operand : operands_[index]) {
    const Lineage& input = of(operand);
    const bool carries = std::find(pointers.begin(), pointers.end(), operand) != pointers.end();
    changed |= raise(result.has_data, input.has_data);
    changed |= raise(result.has_data_offset, carries ? input.has_data_offset : adds && input.has_data);
  }
  return changed;
}

std::vector<uint32_t> Origins::carriers(const Definition& definition) const {
  if (definition.kind == Kind::kSelection) return definition.inputs;
  std::vector<uint32_t> candidates, pointers;
  for (size_t i = 0; i < (definition.kind == Kind::kDifference ? 1 : definition.inputs.size()); ++i) {
    const Lineage& input = of(definition.inputs[i]);
    if (definition.kind == Kind::kNarrowing && !input.from_shared_memory) continue;
    if (input.may_be_pointer) candidates.push_back(definition.inputs[i]);
    if (input.is_pointer) pointers.push_back(definition.inputs[i]);
  }
  if (pointers.size() > 1) return {};
  return pointers.empty() ? candidates : pointers;
}

bool Origins::note_origin(const Definition& definition, Lineage& result) const {
  if (!result.may_be_pointer) return join(result, Origin::kNone, nullptr);
  switch (definition.kind) {
    case Kind::kLiteral: return false;  // null, where a pointer may be missing, is outside any bounds
    case Kind::kArgument:
    case Kind::kParameter:
    case Kind::kLocal:
    case Kind::kVariable: return join(result, Origin::kFixed, &definition);
    case Kind::kResult:
    case Kind::kLoaded: return join(result, Origin::kCarried, nullptr);
    default: break;
  }
  const std::vector<uint32_t> inputs = carriers(definition);
  if (!inputs.empty() && may_subtract_pointer(definition)) return join(result, Origin::kCarried, nullptr);
  bool changed = inputs.empty() && join(result, Origin::kNone, nullptr);
  for (const uint32_t input : inputs) {
    if (input != kNoIndex) changed |= join(result, of(input).origin, of(input).source);
  }
  return changed;
}

// As for the two halves of a double buffer. Scaled or not, it can only be meant to lead from the one to the other.
bool Origins::note_variable_distance(const Definition& definition, Lineage& result) const {
  const auto variable_in = [&](uint32_t index) {
    const Lineage& input = of(index);
    return input.origin == Origin::kFixed && input.source->names_variable() ? input.source : nullptr;
  };
  const Definition* to = definition.kind == Kind::kDifference ? variable_in(definition.inputs[0]) : nullptr;
  const Definition* from = to != nullptr ? variable_in(definition.inputs[1]) : nullptr;
  const std::vector<uint32_t>& operands = operands_[static_cast<size_t>(&definition - definitions_.data())];
  return raise(result.spans_variables,
               (from != nullptr && !same_source(*from, *to)) ||
                   std::any_of(operands.begin(), operands.end(), [&](uint32_t i) { return of(i).spans_variables; }));
}

// Once such a distance is in memory, any offset from there may be it.
void Origins::follow_stored_distances(const Routine& routine) {
  const auto is_distance = [&](const Slot& value) { return of(register_in(value)).spans_variables; };
  const auto stores_one = [&](const Op& op) {
    return op.code == Code::kStore && std::any_of(op.inputs.begin(), op.inputs.end(), is_distance);
  };
  if (std::none_of(routine.ops.begin(), routine.ops.end(), stores_one)) return;
  for (Lineage& lineage : lineages_) lineage.spans_variables |= lineage.from_variable && lineage.has_data_offset;
}

void Origins::need_bounds_of(uint32_t index) {
  std::vector<uint32_t> pending{index};
  while (!pending.empty()) {
    const uint32_t next = pending.back();
    pending.pop_back();
    if (of(next).origin != Origin::kCarried || !raise(lineages_[next].needs_bounds, true)) continue;
    for (const size_t writer : writers_[next]) {
      const std::vector<uint32_t> inputs = carriers(definitions_[writer]);
      pending.insert(pending.end(), inputs.begin(), inputs.end());
      if (!inputs.empty() && may_subtract_pointer(definitions_[writer]))
        pending.push_back(definitions_[writer].inputs[1]);
    }
  }
}

}  // namespace ptrguard::ptx
