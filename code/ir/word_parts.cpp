#include "code/ir/word_parts.h"

#include <algorithm>

namespace ptrguard::ptx {
namespace {

bool masks_with(const Op& op, std::initializer_list<uint64_t> masks) {
  return op.code == Code::kAnd && std::any_of(masks.begin(), masks.end(), [&](uint64_t mask) {
           return std::find(op.inputs.begin(), op.inputs.end(), Slot::literal(mask)) != op.inputs.end();
         });
}

}  // namespace

WordParts::WordParts(const Routine& routine) : contents_(routine.registers.size()) {
  for (const Op& op : routine.ops) {
    takes_low_bits_ |= masks_with(op, {2, 3});
    for (const Slot& result : op.results) {
      if (result.is_register()) contents_[result.index] = result_of(op);
    }
  }
}

WordParts::Content WordParts::result_of(const Op& op) const {
  if (masks_with(op, {2, 3, 7, 15})) return Content::kLowBits;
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
