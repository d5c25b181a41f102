#include "code/rewrite/definitions.h"

#include <map>
#include <string>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"
#include "code/ir/word_parts.h"
#include "code/rewrite/movement.h"

namespace ptrguard::ptx {
namespace {

// Whether a mask only rounds an address down, or clears a tag above it.
bool keeps_address(uint64_t mask, uint32_t bits) {
  const uint64_t address_bits = bits == 64 ? 0x7ffffffff000 : 0xfffff000;
  return (mask & address_bits) == address_bits;
}

class DefinitionReader {
 public:
  DefinitionReader(const Program& program, const Routine& routine, std::vector<LocalVariable>& locals)
      : program_(program),
        routine_(routine),
        locals_(locals),
        in_depot_(variables_in_depot(routine)),
        first_words_(first_words_of(routine)),
        parts_(routine),
        times_written_(routine.registers.size()) {
    for (const Op& op : routine.ops) {
      for (const uint32_t result : registers_written(op)) ++times_written_[result];
    }
    for (size_t i = 0; i < routine.parameters.size(); ++i) places_[key_of(routine.parameters[i])] = {i, 0};
  }

  Definition read(size_t index, size_t lane) {
    const Op& op = routine_.ops[index];
    Definition definition;
    definition.op = index;
    definition.result = op.results[lane].index;
    const uint32_t bits = routine_.bits_of(op.results[lane]);
    if (bits != 32 && bits != 64) return definition;
    if (const auto local = in_depot_.find(index); local != in_depot_.end()) {
      name_local(local->second, definition);
    } else if (op.code == Code::kLoad || op.code == Code::kAtomic) {
      if (bits == 64 && op.type.bits == 64 && op.type.is_integer) read_load(op, lane, definition);
    } else if (is_arithmetic(op) && op.results.size() == 1 && !involves_floats(op) && op.half != Half::kHigh &&
               !op.has(Flag::kSaturates)) {
      read_arithmetic(op, bits, definition);
      definition.rounds_down = definition.kind == Kind::kAlignment || parts_.subtracts_low_bits(op);
      follow_parameter_address(op, definition);
    }
    return definition;
  }

 private:
  using Kind = Definition::Kind;
  using Key = std::pair<Slot::Kind, uint32_t>;
  struct Place {
    size_t parameter;
    uint64_t offset;
  };

  static Key key_of(const Slot& slot) { return {slot.kind, slot.index}; }

  void name_local(const LocalVariable& local, Definition& definition) {
    const auto entry = local_indices_.emplace(std::make_pair(local.holder, local.offset), locals_.size());
    if (entry.second) locals_.push_back(local);
    definition.kind = Kind::kLocal;
    definition.index = static_cast<uint32_t>(entry.first->second);
  }

  // One that is declared by itself, and not the depot.
  bool is_whole_local(const Slot& slot) const {
    return slot.kind == Slot::Kind::kFrame && slot.value == 0 && routine_.frame[slot.index].space == Space::kLocal &&
           !starts_with(routine_.frame[slot.index].name, "__local_depot");
  }

  // A struct argument is often read through a register that holds its address.
  void follow_parameter_address(const Op& op, const Definition& definition) {
    const bool adds_literal = op.code == Code::kAdd && op.inputs[1].kind == Slot::Kind::kLiteral;
    if ((op.code != Code::kMove && !adds_literal) || op.has(Flag::kOddInput) || op.guard.exists()) return;
    const auto base = places_.find(key_of(op.inputs[0]));
    if (base == places_.end() || times_written_[definition.result] != 1) return;
    const uint64_t offset = base->second.offset + op.inputs[0].value + (adds_literal ? op.inputs[1].value : 0);
    places_[key_of(op.results[0])] = {base->second.parameter, offset};
  }

  void read_load(const Op& load, size_t lane, Definition& definition) {
    definition.kind = Kind::kLoaded;
    if (load.space != Space::kParam) return;
    const auto place = places_.find(key_of(load.address));
    if (place == places_.end()) {
      if (may_hold_pointer(routine_, load.address)) definition.kind = Kind::kResult;
      return;
    }
    const uint64_t offset = place->second.offset + load.offset + lane * kWordBytes;
    const Slot& parameter = routine_.parameters[place->second.parameter];
    const Variable* variable = program_.variable_of(routine_, parameter);
    if (variable == nullptr || offset % kWordBytes != 0 || offset >= variable->size) return;
    if (routine_.is_kernel) {
      definition.kind = Kind::kArgument;
      definition.is_declared_pointer = variable->is_pointer;
      definition.index = first_words_[place->second.parameter] + static_cast<uint32_t>(offset / kWordBytes);
    } else if (may_hold_pointer(routine_, parameter)) {
      definition.kind = Kind::kParameter;
      definition.index = static_cast<uint32_t>(place->second.parameter);
    }
  }

  void read_move(const Op& move, Definition& definition) {
    const Slot& source = move.inputs[0];
    const bool converts = move.code != Code::kMove;
    definition.involves_shared_memory = move.space == Space::kShared || move.space == Space::kOther;
    if (converts && move.space != Space::kGlobal && move.space != Space::kLocal && !definition.involves_shared_memory) {
      definition.kind = Kind::kUnbounded;
    } else if (source.kind == Slot::Kind::kLiteral || source.kind == Slot::Kind::kFloat) {
      definition.kind = Kind::kLiteral;
    } else if (source.is_register()) {
      definition.kind = converts ? Kind::kConversion : Kind::kCopy;
      definition.inputs = {source.index};
    } else if (is_bounded_variable(program_, source)) {
      definition.kind = Kind::kVariable;
      definition.index = source.index;
      definition.involves_shared_memory = program_.variables[source.index].space == Space::kShared;
    } else if (is_whole_local(source)) {
      const Variable& variable = routine_.frame[source.index];
      name_local({std::string(variable.name), source.index, 0, variable.size}, definition);
    } else if (source.kind >= Slot::Kind::kArgument || source.kind == Slot::Kind::kRoutine) {
      definition.kind = Kind::kUnbounded;
      definition.involves_shared_memory = false;
    }
  }

  void read_arithmetic(const Op& op, uint32_t bits, Definition& definition) {
    const auto input = [&](size_t i) { return register_in(op.inputs[i]); };
    const auto is = [&](Kind kind, std::initializer_list<uint32_t> inputs) {
      definition.kind = kind;
      definition.inputs = inputs;
    };
    switch (op.code) {
      case Code::kMove:
      case Code::kToGeneric:
      case Code::kFromGeneric: return read_move(op, definition);
      case Code::kPack: return is(bits == 64 ? Kind::kLoaded : Kind::kInteger, {});
      case Code::kAdd:
      case Code::kOr: return is(Kind::kSum, {input(0), input(1)});
      case Code::kMultiplyAdd: return is(Kind::kSum, {input(2)});
      case Code::kSubtract: return is(Kind::kDifference, {input(0), input(1)});
      case Code::kNegate:
      case Code::kNot: return is(Kind::kDifference, {kNoIndex, input(0)});
      case Code::kSelect: return is(Kind::kSelection, {input(0), input(1)});
      case Code::kAnd:
        if (op.inputs[1].kind == Slot::Kind::kLiteral && keeps_address(op.inputs[1].value, bits))
          is(Kind::kAlignment, {input(0)});
        if (bits == 64 && op.inputs[1].is_register()) is(Kind::kLoaded, {});
        return;
      case Code::kConvert:
        if (has_whole_words(op))
          is(op.type.bits == 32 || op.source_type.bits == 32 ? Kind::kNarrowing : Kind::kCopy, {input(0)});
        return;
      default: return;
    }
  }

  const Program& program_;
  const Routine& routine_;
  std::vector<LocalVariable>& locals_;
  const std::map<size_t, LocalVariable> in_depot_;
  std::map<std::pair<uint32_t, uint64_t>, size_t> local_indices_;
  const std::vector<uint32_t> first_words_;
  const WordParts parts_;
  std::vector<uint32_t> times_written_;
  std::map<Key, Place> places_;
};

}  // namespace

bool is_bounded_variable(const Program& program, const Slot& slot) {
  if (slot.kind != Slot::Kind::kVariable) return false;
  const Variable& variable = program.variables[slot.index];
  return variable.space == Space::kShared ||
         (variable.space == Space::kGlobal && variable.size != 0 && !variable.is_extern);
}

std::vector<uint32_t> first_words_of(const Routine& kernel) {
  std::vector<uint32_t> first_words;
  uint32_t word = 0;
  for (const Variable& parameter : kernel.arguments) {
    first_words.push_back(word);
    word += static_cast<uint32_t>(round_up(parameter.size, kWordBytes) / kWordBytes);
  }
  return first_words;
}

std::vector<Definition> definitions_in(const Program& program, const Routine& routine,
                                       std::vector<LocalVariable>& locals) {
  DefinitionReader reader(program, routine, locals);
  std::vector<Definition> definitions;
  for (size_t i = 0; i < routine.ops.size(); ++i) {
    const Op& op = routine.ops[i];
    for (size_t lane = 0; lane < op.results.size(); ++lane) {
      if (op.results[lane].is_register()) definitions.push_back(reader.read(i, lane));
    }
  }
  return definitions;
}

}  // namespace ptrguard::ptx
