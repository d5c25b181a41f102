#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ptrguard::ptx {

// A token is a word (`ld.shared::cta.u32`, `%tid.x`, `0f3F800000`), a quoted string or one punctuation character.
// Tokens are views of the text, so their positions follow from their addresses. The empty token is the end.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text) { advance(); }

  std::string_view peek() const { return token_; }
  bool done() const { return token_.empty(); }
  std::string_view take();
  bool take_if(std::string_view token);
  // The text from `first` to the end of the last token taken.
  std::string_view since(std::string_view first) const;
  // Takes the tokens on the line of the last one taken. `.file` and its kind end with the line, not with a semicolon.
  std::string_view take_line();
  // At an opening bracket of any kind: takes all up to its partner, and returns what lies between.
  std::string_view take_group();
  // Takes all up to and with the next semicolon outside brackets.
  void skip_statement();

 private:
  void advance();

  std::string_view rest_, token_;
  const char* taken_end_ = nullptr;
  bool starts_line_ = false;
};

// Integer literals in any base, and the bit patterns 0fXXXXXXXX and 0dXXXXXXXXXXXXXXXX.
std::optional<uint64_t> literal_value(std::string_view token);
bool is_name(std::string_view token);

}  // namespace ptrguard::ptx
