#include "code/rewrite/ties.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "code/ptx/parser.h"
#include "code/rewrite/read_only.h"

namespace ptrguard::ptx {
namespace {

bool is_compilers_constant(const Variable& variable) {
  return starts_with_any(variable.name,
                         {"$str", "_$_str", "__unnamed_", "__cudart_", "__const_", "__const$", "__PRETTY_FUNCTION__",
                          "assertMessage_", "assertFile_", "assertFunc_", "printfFormat_", "printfPrefix_"});
}

// No device code can change it.
bool is_constant_table(const Module& module, const Variable& variable) {
  const auto may_be_unseen = [](const auto& entry) { return !entry.second.has_body && !is_system_call(entry.first); };
  return contains(variable.notation_after, "=") && !variable.is_weak &&
         !contains(module.declaration(variable.name), ".visible") &&
         std::none_of(module.functions().begin(), module.functions().end(), may_be_unseen) &&
         is_only_read(module, variable);
}

}  // namespace

bool is_system_call(std::string_view name) { return is_one_of(name, {"vprintf", "malloc", "free", "__assertfail"}); }

bool may_name_constant_table(std::string_view symbol) {
  return starts_with(symbol, "_ZZ") ||
         is_one_of(symbol,
                   {"precalc_xorwow_matrix", "precalc_xorwow_offset_matrix", "mrg32k3aM1", "mrg32k3aM2",
                    "mrg32k3aM1SubSeq", "mrg32k3aM2SubSeq", "mrg32k3aM1Seq", "mrg32k3aM2Seq", "__cr_lgamma_table"});
}

// Shared memory is the launch's own, and the strings and tables of nvcc and Triton never change.
Duplication duplication_of(const Module& module, const Variable& variable) {
  if (variable.space == Space::kShared) return Duplication::kHarmless;
  const bool is_constant = is_compilers_constant(variable);
  const bool may_be_table = module.text().size() >= kLargeModuleBytes && may_name_constant_table(variable.name);
  if (!(is_constant || may_be_table) || variable.is_extern || variable.is_managed ||
      !names_in_initial_value(variable).empty())
    return Duplication::kNever;
  if (is_constant) return Duplication::kHarmless;
  return is_constant_table(module, variable) ? Duplication::kUnlessHostAsks : Duplication::kNever;
}

TieScreen::TieScreen(const Module& module) {
  for (const auto& function : module.functions()) symbols_[function.first] = &function.second;
  for (const auto& variable : module.variables()) {
    if (duplication_of(module, variable.second) == Duplication::kNever) symbols_[variable.first] = nullptr;
  }
}

const TieScreen::Mentions& TieScreen::mentions_in(const Function& function) {
  if (const auto known = known_.find(&function); known != known_.end()) return known->second;
  Mentions found;
  found.may_tie = !function.has_body && !is_system_call(function.name);
  bool awaits_callee = false;
  for (Lexer lexer(function.body); !lexer.done() && !found.may_tie;) {
    const std::string_view token = lexer.take();
    if (token[0] == ';') found.may_tie = awaits_callee;  // it was a call through a pointer
    if (token[0] == '%' || !is_name(token)) continue;
    if (token == "call" || starts_with(token, "call.")) awaits_callee = true;
    const auto symbol = token.find('.') == std::string_view::npos ? symbols_.find(token) : symbols_.end();
    if (symbol == symbols_.end()) continue;
    found.may_tie = symbol->second == nullptr || !std::exchange(awaits_callee, false);
    if (!found.may_tie) found.callees.push_back(symbol->second);
  }
  return known_[&function] = std::move(found);
}

bool TieScreen::may_be_tied(const Function& kernel) {
  std::set<const Function*> reached{&kernel};
  for (std::vector<const Function*> pending{&kernel}; !pending.empty();) {
    const Mentions& mentions = mentions_in(*pending.back());
    if (mentions.may_tie) return true;
    pending.pop_back();
    for (const Function* callee : mentions.callees) {
      if (reached.insert(callee).second) pending.push_back(callee);
    }
  }
  return false;
}

}  // namespace ptrguard::ptx
