#include "code/ir/abstraction.h"

#include <algorithm>

#include "base/text.h"

namespace ptrguard::ptx {
namespace {

constexpr uint32_t kHarmlessInAccesses = bit_of(Flag::kReadOnly) | bit_of(Flag::kDeviceRegister) |
                                         bit_of(Flag::kCachePolicy) | bit_of(Flag::kKeepsSubnormals) |
                                         bit_of(Flag::kMulticast);

bool has_exact_operands(const Op& op) {
  const auto splits_evenly = [&](size_t parts) { return (parts == 2 || parts == 4) && op.type.bits / parts >= 8; };
  if (op.code == Code::kPack) return op.results.size() == 1 && splits_evenly(op.inputs.size());
  if (op.code == Code::kUnpack) return op.inputs.size() == 1 && splits_evenly(op.results.size());
  const size_t most_results = op.code == Code::kCompare || has_carry(op.code) ? 2 : 1;
  return !op.results.empty() && op.results.size() <= most_results &&
         op.inputs.size() == least_inputs_of(op.code) + (op.combine != Code::kMove ? 1 : 0);
}

bool has_exact_modifiers(const Op& op) {
  const bool multiplies =
      op.code == Code::kMultiply || op.code == Code::kMultiplyAdd || op.code == Code::kMultiplyAddWithCarry;
  const bool joins_predicate =
      op.code == Code::kCompare && (op.combine == Code::kAnd || op.combine == Code::kOr || op.combine == Code::kXor);
  const bool names_a_space =
      op.code == Code::kToGeneric || op.code == Code::kFromGeneric || op.code == Code::kIsInSpace;
  return op.flags == 0 && (op.space == Space::kGeneric || names_a_space) && op.lanes == 1 &&
         op.mode == Mode::kDefault && op.rounding == Rounding::kDefault && (op.half == Half::kLow || multiplies) &&
         (op.half != Half::kWide || (op.type.bits <= 32 && !has_carry(op.code))) &&
         (op.combine == Code::kMove || joins_predicate);
}

bool is_exact_arithmetic(const Op& op) {
  const bool copies_bits =
      op.code == Code::kMove || op.code == Code::kSelect || op.code == Code::kPack || op.code == Code::kUnpack;
  const bool has_exact_type =
      copies_bits ? op.type.bits != 0 && op.type.bits <= 64 : op.type.is_integer && op.source_type.is_integer;
  return (has_exact_type || op.code == Code::kIsInSpace) && !op.address.exists() && has_exact_modifiers(op) &&
         has_exact_operands(op);
}

Code abstract_access(Op& op) {
  if (!op.address.exists()) return Code::kUnknown;
  const bool size_is_an_input = op.code >= Code::kAsyncCopy;
  if ((op.flags & ~kHarmlessInAccesses) != 0 || (op.bytes == 0 && !size_is_an_input)) return Code::kOpaqueAccess;
  if (op.has(Flag::kCachePolicy) && op.inputs.size() > least_inputs_of(op.code)) op.inputs.pop_back();
  if (size_is_an_input) op.type = op.source_type = {};  // a reduction's is that of the elements
  if (op.code != Code::kLoad && op.code != Code::kStore) return op.code;
  const size_t values = op.code == Code::kLoad ? op.results.size() : op.inputs.size();
  return values == op.lanes ? op.code : Code::kUnknown;
}

// The driver supplies these functions, so what they do is known without a body.
Code abstract_call(Program& program, Op& op) {
  if (op.address.kind != Slot::Kind::kRoutine) return Code::kCall;
  const Routine& callee = program.routines[op.address.index];
  op.address = {};
  if (callee.has_body && !callee.is_kernel) return Code::kCall;
  if (callee.name == "__assertfail") return Code::kTrap;
  if (is_one_of(callee.name, {"vprintf", "malloc", "free"})) {
    op.prints = callee.name == "vprintf";
    program.uses_device_heap |= !op.prints;
    return Code::kOpaque;
  }
  if (!starts_with_any(callee.name, {"__cudaCDP", "cudaLaunchDevice", "cudaGetParameterBuffer"})) return Code::kCall;
  // The device runtime hands arguments on to a child grid, which may write anywhere, and follows none itself.
  op.space = Space::kGlobal;
  op.writes_memory = op.synchronises = op.starts_a_grid = true;
  op.inputs.clear();
  return Code::kOpaqueAccess;
}

Code abstract_code(Program& program, Op& op) {
  if (op.has(Flag::kOddResult)) return Code::kUnknown;
  if (op.code < Code::kLoad) return is_exact_arithmetic(op) ? op.code : Code::kOpaque;
  if (is_modelled_access(op.code)) return abstract_access(op);
  if (op.code == Code::kCall) return abstract_call(program, op);
  if (op.code <= Code::kUnknown) return op.code;
  if (op.code == Code::kIndexedBranch) op.inputs.clear();  // an index is no pointer, and no rehearsal goes past it
  const Category category = category_of(op.code);
  return category == Category::kControl  ? Code::kUnknown
         : category == Category::kAccess ? Code::kOpaqueAccess
                                         : Code::kOpaque;
}

void make_addresses_inputs(Op& op) {
  if (op.address.exists()) op.inputs.push_back(op.address);
  for (const MemoryOperand& other : op.other_addresses) op.inputs.push_back(other.base);
  op.address = {};
  op.offset = 0;
  op.other_addresses.clear();
}

// A literal's bits are its value only where an integer is expected.
void interpret_literals(Op& op) {
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    Slot& input = op.inputs[i];
    if (input.kind == Slot::Kind::kFloat) input = Slot::literal(input.value);
    if (input.kind != Slot::Kind::kLiteral) continue;
    if (op.type.bits == 1 || (i == 2 && (op.code == Code::kSelect || op.code == Code::kCompare))) {
      input.value = input.value != 0 ? 1 : 0;
    } else if (op.type.bits != 0 && !op.type.is_integer) {
      input = Slot::of(Slot::Kind::kUnknown, 0);
    }
  }
}

// PTX has one flag for carries and borrows, but does not promise that one can be read as the other.
void forget_mixed_carries(Routine& routine) {
  bool is_a_borrow = false;
  for (Op& op : routine.ops) {
    if (!has_carry(op.code)) continue;
    const bool subtracts = op.code == Code::kSubtractWithBorrow;
    if (op.inputs.back().is_register() && subtracts != is_a_borrow)
      op.inputs.back() = Slot::of(Slot::Kind::kUnknown, 0);
    if (op.results.size() > 1) is_a_borrow = subtracts;
  }
}

}  // namespace

void abstract(Program& program) {
  for (Routine& routine : program.routines) {
    for (Op& op : routine.ops) {
      const bool was_copy = op.is_copy();
      program.copies_through_maps |= op.code == Code::kTensorCopy;
      op.code = abstract_code(program, op);
      if (op.code >= Code::kOpaque) make_addresses_inputs(op);
      if (was_copy && op.code == Code::kOpaqueAccess) op.space = Space::kGeneric;  // which covers both of its ends
      interpret_literals(op);
    }
    forget_mixed_carries(routine);
  }
}

}  // namespace ptrguard::ptx
