// A PTX module's table of contents, made in one pass that does not parse function bodies.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "ptx/lexer.h"
#include "ptx/syntax.h"

namespace ptrguard::ptx {

class Module {
 public:
  // Throws FormatError for text that is not a 64-bit PTX module.
  explicit Module(std::string text);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  // 90 for `.target sm_90a`.
  int target() const { return target_; }
  bool has_line_information() const { return !files_.empty(); }
  const std::unordered_map<std::string_view, Function>& functions() const { return functions_; }
  const std::unordered_map<std::string_view, Variable>& variables() const { return variables_; }
  const Function* function(std::string_view name) const;
  const Variable* variable(std::string_view name) const;
  std::string file_name(uint32_t index) const;
  // The name of the function that was inlined here; empty where none was.
  std::string inlined_function(const Location& location) const;

 private:
  void read_item(Lexer& lexer);
  void read_function(Lexer& lexer);
  void read_file_name(std::string_view line);
  void read_debug_strings(std::string_view section);

  const std::string text_;
  int target_ = 0;
  bool is_64_bit_ = false;
  std::unordered_map<std::string_view, Function> functions_;
  std::unordered_map<std::string_view, Variable> variables_;
  std::map<uint32_t, std::string> files_;
  std::string debug_strings_;
  std::unordered_map<std::string_view, size_t> debug_labels_;
};

}  // namespace ptrguard::ptx
