#include "code/execute/translation.h"

#include <algorithm>
#include <cstring>

#include "base/bytes.h"
#include "base/text.h"
#include "code/execute/addresses.h"
#include "code/ir/linking.h"
#include "code/ir/word_parts.h"
#include "code/ptx/local_depot.h"
#include "code/ptx/lowering.h"

namespace ptrguard::execute {
namespace {

constexpr uint64_t kMostDeclaredRegisters = 1U << 21;
constexpr uint64_t kReturnAddressBytes = 8, kReservedSharedBytes = 1024;
// So that a pointer to the end of one variable is not one to the next.
constexpr uint64_t kGapBetweenShared = 128;

// The list of targets follows the label that the branch names.
void expand_indexed_branches(ptx::Routine& routine) {
  const auto is_indexed = [](const Op& op) { return op.code == Code::kIndexedBranch; };
  if (std::none_of(routine.ops.begin(), routine.ops.end(), is_indexed)) return;
  std::map<uint32_t, std::vector<Slot>> lists;
  for (size_t i = 0; i + 1 < routine.ops.size(); ++i) {
    if (routine.ops[i].code == Code::kLabel && routine.ops[i + 1].code == Code::kNote)
      lists[routine.ops[i].label] = routine.ops[i + 1].inputs;
  }
  std::vector<Op> ops;
  for (Op& op : routine.ops) {
    const bool is_plain =
        is_indexed(op) && !op.guard.exists() && op.inputs.size() == 2 && op.inputs[1].kind == Slot::Kind::kLabel;
    for (size_t i = 0; is_plain && i < lists[op.inputs[1].index].size(); ++i) {
      const Slot target = lists[op.inputs[1].index][i];
      if (target.kind != Slot::Kind::kLabel) continue;
      Op test, branch;
      test.code = Code::kCompare;
      test.type = test.source_type = ptx::kU32;
      test.inputs = {op.inputs[0], Slot::literal(i)};
      test.results = {branch.guard = routine.add_register(ptx::kPredicate)};
      branch.code = Code::kBranch;
      branch.label = target.index;
      test.location = branch.location = op.location;
      ops.push_back(std::move(test));
      ops.push_back(std::move(branch));
    }
    ops.push_back(std::move(op));
  }
  routine.ops = std::move(ops);
}

// A sum serves for part of a word only where the code finds out which part, from the low bits of an address or index.
bool may_update_parts_of_words(const Kernel& kernel) {
  bool adds = false;
  for (const Routine& routine : kernel.routines) {
    for (const Op& op : routine.source->ops) {
      if (op.code == Code::kAtomic && op.bytes <= 4 && op.can_change_some_bits()) return true;
      adds |= op.code == Code::kAtomic && op.bytes <= 4;
    }
  }
  return adds && std::any_of(kernel.routines.begin(), kernel.routines.end(),
                             [](const Routine& routine) { return ptx::tells_parts_of_words_apart(*routine.source); });
}

}  // namespace

struct Translation::Unit {
  Unit(const ptx::Module& its_module, ptx::Program& its_program)
      : module(its_module), program(its_program), lowering(module, program, ptx::Lowering::Notation::kKept) {}

  const ptx::Module& module;
  ptx::Program& program;
  ptx::Lowering lowering;
};

Translation::Unit& Translation::unit_of(const ptx::Module* module) {
  for (const auto& unit : units_) {
    if (&unit->module == module) return *unit;
  }
  return *units_.emplace_back(std::make_shared<Unit>(*module, kernel.programs.emplace_back()));
}

uint32_t Translation::include(const Image::Function& function) {
  const auto entry = routines_.emplace(function.function, static_cast<uint32_t>(sources_.size()));
  if (entry.second) {
    Unit& unit = unit_of(function.module);
    sources_.emplace_back(&unit, unit.lowering.routine_of(*function.function));
    kernel.routines.emplace_back().program = &unit.program;
  }
  return entry.first->second;
}

Image::Function Translation::function_at(const Routine& routine, const Slot& slot) const {
  const auto unit =
      std::find_if(units_.begin(), units_.end(), [&](const auto& u) { return &u->program == routine.program; });
  return image_.function_named(routine.program->routines[slot.index].name, &(*unit)->module);
}

uint32_t Translation::routine_of(const Routine& caller, const Slot& slot) const {
  const auto known = routines_.find(function_at(caller, slot).function);
  return known != routines_.end() && known->second != 0 ? known->second : kNoIndex;
}

uint64_t Translation::address_of_routine(const Routine& caller, const Slot& slot) {
  const Image::Function function = function_at(caller, slot);
  return function.function != nullptr ? image_.address_of(function) : 0;
}

// The device runtime's own code only passes calls on to the driver.
void Translation::read_body(uint32_t routine) {
  Unit& unit = *sources_[routine].first;
  const uint32_t index = sources_[routine].second;
  unit.lowering.read_body(index);
  if (unit.lowering.declared_registers() > kMostDeclaredRegisters)
    throw FormatError("the kernel has more than 2,097,152 registers");
  expand_indexed_branches(unit.program.routines[index]);
  std::vector<Slot> callees;
  for (const Op& op : unit.program.routines[index].ops) {
    if (op.code == Code::kCall && op.address.kind == Slot::Kind::kRoutine) callees.push_back(op.address);
    kernel.calls_through_pointers |= op.code == Code::kCall && op.address.is_register();
    for (const Slot& input : op.inputs) {
      if (input.kind == Slot::Kind::kRoutine && op.code != Code::kNote)
        address_of_routine(kernel.routines[routine], input);
    }
  }
  for (const Slot& callee : callees) {
    const Image::Function function = function_at(kernel.routines[routine], callee);
    if (function.function != nullptr && !function.function->is_kernel &&
        !starts_with(function.function->name, "__cudaCDP"))
      include(function);
  }
}

void Translation::read(const std::string& name) {
  const Image::Function entry = image_.function_named(name, nullptr);
  if (entry.function == nullptr || !entry.function->is_kernel) throw FormatError("the module has no such kernel");
  literal(0, sizeof(uint64_t));  // where an operand that an instruction lacks points
  include(entry);
  for (size_t next = 0, addressed = 0; next < sources_.size(); ++next) {
    read_body(static_cast<uint32_t>(next));
    for (; kernel.calls_through_pointers && addressed < image_.functions_with_addresses().size(); ++addressed) {
      const Image::Function function = image_.functions_with_addresses()[addressed];
      if (!function.function->is_kernel) kernel.routines_by_address[image_.address_of(function)] = include(function);
    }
  }
  for (ptx::Program& program : kernel.programs) ptx::link(program);
  for (size_t i = 0; i < sources_.size(); ++i) {
    Routine& routine = kernel.routines[i];
    routine.source = &routine.program->routines[sources_[i].second];
    routine.is_for_debugging = sources_[i].first->module.is_for_debugging();
    routine.stack_bytes = kReturnAddressBytes;
    for (const ptx::Variable& variable : routine.source->frame)
      routine.stack_bytes += variable.space == Space::kLocal ? variable.size : 0;
  }
  for (ptx::Program& program : kernel.programs) ptx::split_local_depots(program);
  updates_parts_of_words = may_update_parts_of_words(kernel);
  for (Routine& routine : kernel.routines) place_registers(routine, make_steps(*this, routine));
  lay_out_shared_memory();
}

Operand Translation::add_constant(uint8_t bytes) {
  const Operand operand{static_cast<Place>(kernel.constants.size() + 1), bytes};
  kernel.constants.resize(kernel.constants.size() + (bytes == 8 ? 2 : 1) * kRowBytes);
  return operand;
}

Operand Translation::literal(uint64_t value, uint8_t bytes) {
  if (bytes == 0) value = value != 0 ? kAllLanes : 0;
  const auto [entry, is_new] = literals_.try_emplace({value, bytes});
  if (!is_new) return entry->second;
  entry->second = add_constant(bytes);
  const size_t size = std::max<size_t>(bytes, sizeof(Lanes));
  for (unsigned lane = 0; lane < kLanes; ++lane)
    std::memcpy(&kernel.constants[entry->second.place - 1 + lane * size], &value, size);
  return entry->second;
}

Operand Translation::blank(Blank::Kind kind, uint32_t index, uint64_t value, uint8_t bytes, Type type) {
  const auto [entry, is_new] = blanks_.try_emplace({kind, index, value, bytes, type.bits, type.is_signed});
  if (is_new) kernel.blanks.push_back({kind, index, value, type, entry->second = add_constant(bytes)});
  return entry->second;
}

uint32_t Translation::symbol_of(const Routine& routine, const Slot& slot) {
  const ptx::Variable* variable = routine.program->variable_of(*routine.source, slot);
  Symbol symbol{variable, nullptr, variable->space};
  if (slot.kind == Slot::Kind::kFrame) {
    symbol.space = Space::kLocal;
  } else if (slot.kind == Slot::Kind::kArgument) {
    symbol.space = Space::kParam;
    symbol.offset = kernel.program().arguments[slot.index].start;
  } else {
    const auto unit =
        std::find_if(units_.begin(), units_.end(), [&](const auto& u) { return &u->program == routine.program; });
    const Image::Definition definition = variable->belongs_to_routine
                                             ? Image::Definition{&(*unit)->module, variable}
                                             : image_.variable_named(variable->name, &(*unit)->module);
    symbol.is_dynamic = variable->space == Space::kShared && variable->is_extern && variable->size == 0;
    const bool has_known_space =
        symbol.space == Space::kShared || symbol.space == Space::kGlobal || symbol.space == Space::kConst;
    if (!has_known_space || (!symbol.is_dynamic && definition.variable == nullptr)) return kNoIndex;
    if (!symbol.is_dynamic) symbol = {definition.variable, definition.module, symbol.space};
  }
  const auto entry = symbols_.emplace(symbol.variable, static_cast<uint32_t>(kernel.symbols.size()));
  if (entry.second) kernel.symbols.push_back(symbol);
  if (kernel.symbols.size() > origin::kMostIndices) throw FormatError("the kernel has more than 16,383 variables");
  return entry.first->second;
}

uint32_t Translation::reserved_symbol() {
  static const ptx::Variable reserved = [] {
    ptx::Variable variable;
    variable.name = "of cooperative groups";
    variable.size = kReservedSharedBytes;
    return variable;
  }();
  const auto entry = symbols_.emplace(&reserved, static_cast<uint32_t>(kernel.symbols.size()));
  if (entry.second) kernel.symbols.push_back({&reserved, nullptr, Space::kShared});
  return entry.first->second;
}

void Translation::lay_out_shared_memory() {
  uint64_t end = kFirstOffset;
  uint64_t dynamic_alignment = kGapBetweenShared;
  for (Symbol& symbol : kernel.symbols) {
    if (symbol.space != Space::kShared) continue;
    const uint64_t alignment = std::max<uint64_t>(symbol.variable->alignment, kGapBetweenShared);
    if (symbol.is_dynamic) dynamic_alignment = std::max(dynamic_alignment, alignment);
    if (symbol.is_dynamic) continue;
    symbol.offset = round_up(end, alignment);
    end = symbol.offset + symbol.variable->size + kGapBetweenShared;
  }
  kernel.dynamic_shared_offset = round_up(end, dynamic_alignment);
  if (kernel.dynamic_shared_offset >> (kSharedOffsetBits - 1) != 0)
    throw FormatError("its shared variables are too large");
  for (Symbol& symbol : kernel.symbols) {
    if (symbol.is_dynamic) symbol.offset = kernel.dynamic_shared_offset;
  }
}

std::shared_ptr<const Kernel> translate(Image& image, const std::string& name) {
  auto kernel = std::make_shared<Kernel>();
  Translation(image, *kernel).read(name);
  return kernel;
}

}  // namespace ptrguard::execute
