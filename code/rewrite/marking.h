// Marks each access of a flattened routine with the check that it needs, keeps the bounds of its pointers, sends its
// calls to the checked copies of their routines, and gives it the parameters that all this takes.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "code/rewrite/draft.h"
#include "code/rewrite/origins.h"
#include "code/rewrite/sites.h"

namespace ptrguard::ptx {

struct MarkingRules {
  std::map<uint32_t, uint32_t> checked_copies;  // by original, of the routines that it calls
  std::function<bool(const std::vector<SourceFrame>&)> is_users_code;
  KernelArguments arguments;
  bool checks_matrices = true, checks_locals = true;
  std::set<uint32_t> freeing = {};  // the routines that it calls which may free a piece of the device heap
  bool tells_parts_apart = false;   // a kernel that it runs in does, so an atomic may be meant for part of its word
};

void mark_accesses(const Program& program, const MarkingRules& rules, Sites& sites, Draft& draft);

}  // namespace ptrguard::ptx
