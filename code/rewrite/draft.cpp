#include "code/rewrite/draft.h"

#include <utility>

namespace ptrguard::ptx {

Scratch::Scratch(Routine& routine)
    : a(routine.add_register(kB64, "a")),
      b(routine.add_register(kB64, "b")),
      c(routine.add_register(kB64, "c")),
      d(routine.add_register(kB64, "d")),
      m(routine.add_register(kB32, "m")),
      n(routine.add_register(kB32, "n")),
      bytes(routine.add_register(kB32, "bytes")),
      p(routine.add_register(kPredicate, "p")),
      q(routine.add_register(kPredicate, "q")),
      bad(routine.add_register(kPredicate, "bad")),
      fine(routine.add_register(kPredicate, "fine")) {}

Variable parameter_of_words(std::string_view name, uint64_t size) {
  Variable variable;
  variable.name = name;
  variable.space = Space::kParam;
  variable.size = size;
  variable.alignment = kWordBytes;
  variable.is_array = variable.belongs_to_routine = true;
  return variable;
}

Draft::Draft(Routine original, const DeviceLibrary& routines)
    : routine(std::move(original)),
      library(routines),
      scratch(routine),
      workspace(routine.add_register(kB64, "workspace")),
      launch(routine.add_register(kB64, "launch")),
      caller(routine.add_register(kB32, "caller")) {}

Op Draft::add_check(Check check) {
  Op mark;
  mark.code = Code::kCheck;
  mark.target = static_cast<uint32_t>(checks.size());
  checks.push_back(std::move(check));
  return mark;
}

}  // namespace ptrguard::ptx
