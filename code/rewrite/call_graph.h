// Which routines and variables of a module each routine uses. Bodies are read as they are needed.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "code/ptx/lowering.h"

namespace ptrguard::ptx {

inline bool is_heap_call(std::string_view name) { return name == "malloc" || name == "free"; }

class CallGraph {
 public:
  // Indices into the program, in the order of their names, so that every run gives the same text.
  using ByName = std::map<std::string_view, uint32_t>;

  struct Uses {
    ByName callees, variables;
    std::vector<uint32_t> addressed_routines;
    bool calls_through_pointer = false, has_accesses = false;
    bool keeps_step = false;         // it may count on the lanes of a warp that have not branched to be together
    bool polls = false;              // it reads memory in a way that another block's progress could be waited for with
    bool tells_parts_apart = false;  // of a word
  };

  CallGraph(const Module& module, const Program& program, Lowering& lowering)
      : module_(module), program_(program), lowering_(lowering) {}

  const Uses& of(uint32_t routine);
  // Of the routine and of all that it may call by name.
  const Uses& in_all(uint32_t routine);
  // Two of those facts, at no cost in the length of a chain of calls once it has been followed.
  struct Reach {
    bool calls_through_pointer = false, has_accesses = false;
  };
  Reach reach_of(uint32_t routine);
  // The routines that it may reach and that may call themselves, through pointers too, and any between two such.
  std::set<std::string> recursing(uint32_t routine);
  // The routines that a call through a pointer may reach, in the order of their names.
  const std::vector<uint32_t>& addressed_routines();
  // In the whole module.
  bool any_keeps_step();

 private:
  const Module& module_;
  const Program& program_;
  Lowering& lowering_;
  std::map<uint32_t, Uses> own_, whole_;
  std::map<uint32_t, Reach> reaches_;
  std::optional<std::vector<uint32_t>> addressed_;
  std::optional<bool> any_keeps_step_;
};

}  // namespace ptrguard::ptx
