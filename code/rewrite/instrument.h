// Gives kernels checked copies, in which every access is checked. The original kernels and functions stay as they are.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "code/ptx/lowering.h"
#include "code/rewrite/call_graph.h"
#include "code/rewrite/draft.h"
#include "code/rewrite/sites.h"
#include "code/rewrite/ties.h"

namespace ptrguard::ptx {

struct CopyRequest {
  std::string kernel;
  int most_registers = 0;             // 0 for no limit but the kernel's own
  std::vector<bool> is_integer = {};  // for each parameter, if its signature tells
};

struct CheckedCopy {
  std::string symbol;
  std::vector<uint32_t> argument_words;  // those whose bounds a launch passes, in that order
  bool looks_up = false;                 // it finds the bounds of other pointers in the table
  bool polls = false;
  std::set<std::string> unchecked;  // the kinds of access that have no check
  std::vector<PreparedTest> prepared_tests = {};
  std::set<std::string> recursing = {};                      // the originals of the functions that may
  bool may_allocate_unseen = false;                          // from the device heap, in a function that runs unchanged
  std::optional<std::vector<uint32_t>> deciding_words = {};  // of its arguments, if nothing else decides its checks
  std::vector<std::string> duplicated_tables = {};           // of its module, which the host must not change

  // Then the driver cannot size its stack.
  bool may_recurse() const { return !recursing.empty(); }
};

struct CheckedModule {
  std::string text;
  Sites sites;
  std::map<std::string, CheckedCopy> copies;    // by the original's symbol
  std::map<std::string, std::string> problems;  // why a kernel has none
};

class Instrumenter {
 public:
  // `is_users_code` tells the user's frames from a library's.
  Instrumenter(const Module& module, std::function<bool(const std::vector<SourceFrame>&)> is_users_code,
               PassObserver observer = {});
  Instrumenter(const Instrumenter&) = delete;
  Instrumenter& operator=(const Instrumenter&) = delete;

  // Why this kernel's checked copy works only inside the kernel's own module. Nothing if it works anywhere.
  std::string tie_to_module(const Function& kernel);
  // Of functions in the module, that is.
  bool makes_calls(const Function& kernel);

  // A module that holds just the checked copy of a kernel that has no such tie.
  CheckedModule apart(const CopyRequest& request);
  // The whole module, with the checked copies added. `originals` is its text, where the assembler needs another.
  CheckedModule in_place(const std::vector<CopyRequest>& requests, std::string_view originals = {});

 private:
  class Builder;

  uint32_t add_routine(std::string_view name);
  // The first question about a table reads every function that names it.
  Duplication duplication(std::string_view variable);

  const Module& module_;
  const std::function<bool(const std::vector<SourceFrame>&)> is_users_code_;
  const PassObserver observer_;
  Program program_;
  Lowering lowering_;
  CallGraph calls_;
  std::map<const Variable*, Duplication> duplications_;
  const DeviceLibrary library_;
  const uint32_t checked_malloc_, checked_free_;
};

}  // namespace ptrguard::ptx
