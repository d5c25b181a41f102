// How code reaches a byte or a half through the word that holds it. Hardware has no atomics narrower than a word.
#pragma once

#include <vector>

#include "code/ir/program.h"

namespace ptrguard::ptx {

// Whether an atomic that adds may be meant for a part of its word. The routine then tests the low bits of a number, as
// `address & 3` does, or several indices share the word, as in `atomicAdd(&counters[i / 4], 1 << 8 * (i % 4))`.
bool tells_parts_of_words_apart(const Routine& routine);

class WordParts {
 public:
  explicit WordParts(const Routine& routine);

  // As `pointer - (address & 3)` does.
  bool subtracts_low_bits(const Op& op) const;
  // Whether the op that was last to write the register has done so.
  bool is_less_low_bits(const Slot& slot) const { return content_of(slot) == Content::kLessLowBits; }

 private:
  enum class Content : uint8_t { kOther, kLowBits, kLessLowBits };

  Content content_of(const Slot& slot) const { return slot.is_register() ? contents_[slot.index] : Content::kOther; }
  Content result_of(const Op& op) const;

  std::vector<Content> contents_;  // by register
};

}  // namespace ptrguard::ptx
