// What can keep a kernel's checked copy from working outside the kernel's own module.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "code/ptx/module.h"

namespace ptrguard::ptx {

// The driver supplies these to every module.
bool is_system_call(std::string_view name);
// A function's static variable, or a table of curand_kernel.h. The host hardly ever asks where one of those lies.
bool may_name_constant_table(std::string_view symbol);

// Whether a checked copy may use a variable of its own in the place of one of the module's.
enum class Duplication { kNever, kHarmless, kUnlessHostAsks };
// That last kind is worth its limits only where compiling the whole module would take many seconds.
constexpr size_t kLargeModuleBytes = size_t{4} << 20;
Duplication duplication_of(const Module& module, const Variable& variable);

// Goes by the words of the code alone. A framework's modules have thousands of kernels, and to parse each takes
// minutes.
class TieScreen {
 public:
  explicit TieScreen(const Module& module);

  // False only if neither the kernel nor anything that it calls has a tie.
  bool may_be_tied(const Function& kernel);

 private:
  struct Mentions {
    bool may_tie = false;
    std::vector<const Function*> callees;
  };

  const Mentions& mentions_in(const Function& function);

  // A function, or null for a variable that cannot be duplicated.
  std::unordered_map<std::string_view, const Function*> symbols_;
  std::unordered_map<const Function*, Mentions> known_;
};

}  // namespace ptrguard::ptx
