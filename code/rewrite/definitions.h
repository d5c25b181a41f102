// What each op of a routine makes of the pointers that it may be given.
#pragma once

#include <vector>

#include "code/ir/program.h"
#include "code/ptx/local_depot.h"

namespace ptrguard::ptx {

// One register that one op writes.
struct Definition {
  enum class Kind : uint8_t {
    kInteger,
    kLiteral,
    // Sources of pointers.
    kArgument,   // the kernel's argument word `index`
    kParameter,  // the device function's parameter `index`
    kVariable,   // the address of the program's global or shared variable `index`
    kLocal,      // the address of the local variable `index`
    kUnbounded,  // any other address, such as one in constant memory
    kResult,     // of a call
    kLoaded,     // from memory, or put together from parts
    // These pass on a pointer among their inputs.
    kCopy,
    kConversion,  // between spaces, which only a pointer undergoes
    kNarrowing,   // to 32 bits, which only an address in shared memory survives
    kSum,
    kDifference,  // the first input less the second
    kAlignment,
    kSelection,
  };

  Kind kind = Kind::kInteger;
  size_t op = 0;
  uint32_t result = 0;
  std::vector<uint32_t> inputs;  // kNoIndex for one that is no register
  uint32_t index = 0;
  bool involves_shared_memory = false, is_declared_integer = false, is_declared_pointer = false;
  bool rounds_down = false;

  bool names_variable() const { return kind == Kind::kVariable || kind == Kind::kLocal; }
};

inline bool same_source(const Definition& a, const Definition& b) { return a.kind == b.kind && a.index == b.index; }

// In the order of their ops. The local variables that they name are added to `locals`.
std::vector<Definition> definitions_in(const Program& program, const Routine& routine,
                                       std::vector<LocalVariable>& locals);

// Whether the slot is an address in a global or shared variable whose bounds are known.
bool is_bounded_variable(const Program& program, const Slot& slot);

// Whether this parameter or result could be a pointer, so that a rewritten call passes bounds with it.
inline bool may_hold_pointer(const Routine& routine, const Slot& parameter) {
  return parameter.kind == Slot::Kind::kFrame && routine.frame[parameter.index].size == sizeof(uint64_t) &&
         routine.frame[parameter.index].space == Space::kParam;
}

// A function has one result, so a checked copy's is widened to hold the bounds after the pointer.
inline bool returns_bounds(const Routine& routine) {
  return routine.results.size() == 1 && may_hold_pointer(routine, routine.results[0]);
}

// Where each of a kernel's parameters starts among its argument words.
std::vector<uint32_t> first_words_of(const Routine& kernel);

}  // namespace ptrguard::ptx
