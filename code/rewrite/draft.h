// A routine on its way to becoming a checked copy: what each pass takes and changes.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "code/ir/program.h"
#include "code/rewrite/added_parameter.h"

namespace ptrguard::ptx {

// For valid code that is not rewritten. The message is a reason for the report's coverage.
class Unsupported : public FormatError {
 public:
  using FormatError::FormatError;
};

// Operands that hold a pointer's checked::Bounds.
struct BoundsOperands {
  Slot low, size, tag;
};

// What a Code::kCheck asks for.
struct Check {
  Slot base;  // a register
  int64_t offset = 0;
  // With a register the size is in that, and `bytes` is either 0 or the one size that it can hold besides 0.
  uint32_t bytes = 0;
  Slot bytes_register;
  Space window = Space::kGeneric;  // or the address is one in shared or in local memory
  BoundsOperands bounds;
  Slot window_low;               // where the bounds are always one variable's: its address in the window
  uint32_t argument = kNoIndex;  // where they are always one argument's: its place among the argument words
  uint32_t alignment = 1;
  // The access is aligned if that argument is. With no argument, it is aligned.
  bool is_aligned_like_origin = false;
  bool reads = false, is_generic = false;
  uint32_t more_tag = 0, site = 0;
  std::vector<Op> instead;  // to run if the access is skipped
  // The base is a pointer, and the bounds a guess at its own. If the guess is wrong they are searched for.
  bool is_look_up = false;
};

// The registers that any added code may use, until the next op of the original.
struct Scratch {
  explicit Scratch(Routine& routine);

  Slot a, b, c, d;       // of 64 bits
  Slot m, n, bytes;      // of 32
  Slot p, q, bad, fine;  // predicates
};

// The routines of judge.cu.
struct DeviceLibrary {
  Slot judge, look_up, judge_box;
};

constexpr uint32_t tag_of_window(Space space) {
  return space == Space::kShared  ? checked::Bounds::kInSharedMemory
         : space == Space::kLocal ? checked::Bounds::kInLocalMemory
                                  : 0;
}

// For a parameter or a result that a pass adds.
Variable parameter_of_words(std::string_view name, uint64_t size);

struct Draft {
  Draft(Routine original, const DeviceLibrary& routines);

  // The op that asks for this check.
  Op add_check(Check check);

  Routine routine;
  const DeviceLibrary library;
  Scratch scratch;
  // The judge's first three arguments, which every checked copy has at hand.
  Slot workspace, launch, caller;
  std::vector<Check> checks;
  std::vector<uint32_t> argument_words;  // those whose bounds a launch passes, in that order
  std::set<std::string> unchecked;       // the kinds of access that got no check
  std::vector<PreparedTest> prepared_tests;
  size_t most_prepared_tests = 0;
};

}  // namespace ptrguard::ptx
