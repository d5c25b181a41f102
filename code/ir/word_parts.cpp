#include "code/ir/word_parts.h"

#include <algorithm>
#include <set>

namespace ptrguard::ptx {
namespace {

template <typename Test>
bool has_literal(const Op& op, Test test) {
  return std::any_of(op.inputs.begin(), op.inputs.end(),
                     [&](const Slot& input) { return input.kind == Slot::Kind::kLiteral && test(input.value); });
}

bool masks_with(const Op& op, std::initializer_list<uint64_t> masks) {
  return op.code == Code::kAnd &&
         has_literal(op, [&](uint64_t mask) { return std::find(masks.begin(), masks.end(), mask) != masks.end(); });
}

bool only_copies(const Op& op) {
  return op.code == Code::kMove || op.code == Code::kConvert || op.code == Code::kToGeneric ||
         op.code == Code::kFromGeneric;
}

// An address's remainder is taken as such only in a build for debugging.
bool takes_low_bits(const Op& op) {
  return masks_with(op, {2, 3}) ||
         (op.code == Code::kRemainder && op.type.bits == 64 && op.inputs[1] == Slot::literal(4));
}

// A loop that is unrolled four times takes the low bits of its count too, and counts those down.
bool tests_low_bits(const Routine& routine) {
  std::vector<const Op*> takers(routine.registers.size());
  const auto taker_of = [&](const Slot& slot) { return slot.is_register() ? takers[slot.index] : nullptr; };
  std::set<const Op*> tests;
  for (const Op& op : routine.ops) {
    if (op.code == Code::kAdd && has_literal(op, [](uint64_t added) { return static_cast<int32_t>(added) == -1; }))
      tests.erase(taker_of(op.inputs[0]));
    const Op* taker = takes_low_bits(op) ? &op : only_copies(op) ? taker_of(op.inputs[0]) : nullptr;
    if (taker == &op) tests.insert(&op);
    for (const Slot& result : op.results) {
      if (result.is_register()) takers[result.index] = taker;
    }
  }
  return !tests.empty();
}

// As `i / 4` does, for a word of 2 to 32 parts. The compiler may join that with the scaling of the index.
bool drops_low_bits(const Op& op) {
  constexpr uint64_t kMostParts = 32, kMostBits = 5;
  if (op.code == Code::kAnd)
    return has_literal(op, [](uint64_t mask) {
      const uint64_t lowest = mask & (0 - mask);
      return lowest >= 2 && lowest <= kMostParts &&
             mask / lowest % 8 == 7;  // high bits that are 0 anyway may be left out
    });
  if ((op.code != Code::kShiftRight && op.code != Code::kDivide) || op.inputs[1].kind != Slot::Kind::kLiteral)
    return false;
  const uint64_t by = op.inputs[1].value;
  return op.code == Code::kShiftRight ? by <= kMostBits : by <= kMostParts && (by & (by - 1)) == 0;
}

// The atomic may lie in a function that is given the address. A constant would go to the same part each time.
bool adds_to_a_shared_word(const Routine& routine) {
  std::vector<bool> has_lost_bits(routine.registers.size());
  const auto lost_bits = [&](const Slot& slot) { return slot.is_register() && has_lost_bits[slot.index]; };
  for (const Op& op : routine.ops) {
    const bool is_from_such = std::any_of(op.inputs.begin(), op.inputs.end(), lost_bits);
    if (op.code == Code::kAtomic && lost_bits(op.address) && !has_literal(op, [](uint64_t) { return true; }))
      return true;
    if (op.code == Code::kStore && op.space == Space::kParam && op.type.bits == 64 && is_from_such) return true;
    for (const Slot& result : op.results) {
      if (result.is_register())
        has_lost_bits[result.index] =
            category_of(op.code) == Category::kArithmetic && (is_from_such || drops_low_bits(op));
    }
  }
  return false;
}

}  // namespace

bool tells_parts_of_words_apart(const Routine& routine) {
  return tests_low_bits(routine) || adds_to_a_shared_word(routine);
}

WordParts::WordParts(const Routine& routine) : contents_(routine.registers.size()) {
  for (const Op& op : routine.ops) {
    for (const Slot& result : op.results) {
      if (result.is_register()) contents_[result.index] = result_of(op);
    }
  }
}

WordParts::Content WordParts::result_of(const Op& op) const {
  if (masks_with(op, {2, 3, 7, 15})) return Content::kLowBits;
  if (only_copies(op)) return content_of(op.inputs[0]);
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
