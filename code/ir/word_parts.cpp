#include "code/ir/word_parts.h"

#include <algorithm>

namespace ptrguard::ptx {
namespace {

bool masks_with(const Op& op, std::initializer_list<uint64_t> masks) {
  return op.code == Code::kAnd && std::any_of(masks.begin(), masks.end(), [&](uint64_t mask) {
           return std::find(op.inputs.begin(), op.inputs.end(), Slot::literal(mask)) != op.inputs.end();
         });
}

// Only code that is built for debugging has these, and there an atomic's amount is hidden by a call.
bool takes_small_remainder(const Op& op) {
  return op.code == Code::kRemainder && (op.inputs[1] == Slot::literal(2) || op.inputs[1] == Slot::literal(4));
}

}  // namespace

WordParts::WordParts(const Routine& routine) : contents_(routine.registers.size()) {
  for (const Op& op : routine.ops) {
    tells_parts_apart_ |=
        masks_with(op, {2, 3}) || takes_small_remainder(op) ||
        (op.code == Code::kAtomic && !op.inputs.empty() && content_of(op.inputs[0]) == Content::kShifted);
    for (const Slot& result : op.results) {
      if (result.is_register()) contents_[result.index] = result_of(op);
    }
  }
}

WordParts::Content WordParts::result_of(const Op& op) const {
  if (masks_with(op, {2, 3, 7, 15})) return Content::kLowBits;
  if (op.code == Code::kShiftLeft && op.inputs[1].is_register()) return Content::kShifted;
  // Machine code multiplies an amount by the number of lanes that add it.
  if ((op.code == Code::kNegate || op.code == Code::kMultiply) &&
      std::any_of(op.inputs.begin(), op.inputs.end(),
                  [&](const Slot& input) { return content_of(input) == Content::kShifted; }))
    return Content::kShifted;
  if (op.code == Code::kMove || op.code == Code::kConvert || op.code == Code::kToGeneric ||
      op.code == Code::kFromGeneric)
    return content_of(op.inputs[0]);
  const bool negates_them = op.code == Code::kNegate && content_of(op.inputs[0]) == Content::kLowBits;
  return negates_them || subtracts_low_bits(op) ? Content::kLessLowBits : Content::kOther;
}

// The compiler may take them from the index, before it adds the pointer.
bool WordParts::subtracts_low_bits(const Op& op) const {
  if (op.code == Code::kSubtract) return content_of(op.inputs[1]) == Content::kLowBits;
  return op.code == Code::kAdd && std::any_of(op.inputs.begin(), op.inputs.end(), [&](const Slot& input) {
           return content_of(input) == Content::kLessLowBits;
         });
}

}  // namespace ptrguard::ptx
