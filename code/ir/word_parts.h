// How code reaches a byte or a half through the word that holds it. Hardware has no atomics narrower than a word.
#pragma once

#include <vector>

#include "code/ir/program.h"

namespace ptrguard::ptx {

class WordParts {
 public:
  explicit WordParts(const Routine& routine);

  // As `pointer - (address & 3)` does.
  bool subtracts_low_bits(const Op& op) const;
  // Whether the op that was last to write the register has done so.
  bool is_less_low_bits(const Slot& slot) const { return content_of(slot) == Content::kLessLowBits; }
  // It takes a number's low bits, or shifts what an atomic adds into place, as `1 << 8 * (i % 4)` does.
  bool tells_parts_apart() const { return tells_parts_apart_; }

 private:
  enum class Content : uint8_t { kOther, kLowBits, kLessLowBits, kShifted };

  Content content_of(const Slot& slot) const { return slot.is_register() ? contents_[slot.index] : Content::kOther; }
  Content result_of(const Op& op) const;

  std::vector<Content> contents_;  // by register
  bool tells_parts_apart_ = false;
};

}  // namespace ptrguard::ptx
