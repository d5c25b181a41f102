#include "code/ptx/lexer.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/text.h"

namespace ptrguard::ptx {
namespace {

// A framework has a gigabyte of PTX, so each question about a character is one look-up.
class CharacterSet {
 public:
  constexpr CharacterSet(std::initializer_list<std::string_view> groups) {
    for (const std::string_view group : groups) {
      for (const char c : group) has_[static_cast<uint8_t>(c)] = true;
    }
  }
  bool operator()(char c) const { return has_[static_cast<uint8_t>(c)]; }

 private:
  std::array<bool, 256> has_{};
};

constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$";
constexpr CharacterSet is_name_start{kLetters, "%"};
// A % starts a name wherever it stands: inline assembly often has no space before one.
constexpr CharacterSet continues_word{kLetters, "0123456789."};
// A string or a comment may hide a bracket.
constexpr CharacterSet may_concern_brackets{"{}()[]\"/#"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool opens(std::string_view token) { return token == "{" || token == "(" || token == "["; }
bool closes(std::string_view token) { return token == "}" || token == ")" || token == "]"; }

size_t length_without_brackets(std::string_view text) {
  const auto stops = [](char c) { return may_concern_brackets(c); };
  return static_cast<size_t>(std::find_if(text.begin(), text.end(), stops) - text.begin());
}

size_t token_length(std::string_view text) {
  size_t length = 1;
  if (text[0] == '"') {
    while (length < text.size() && text[length] != '"' && text[length] != '\n') length += text[length] == '\\' ? 2 : 1;
    return std::min(length + 1, text.size());
  }
  if (!continues_word(text[0]) && text[0] != '%') return 1;
  for (;; length += 2) {
    while (length < text.size() && continues_word(text[length])) ++length;
    if (length + 1 >= text.size() || text[length] != ':' || text[length + 1] != ':') return length;
  }
}

// 0 if the text, which is not empty, starts with none.
size_t comment_length(std::string_view text) {
  if (text[0] != '#' && text[0] != '/') return 0;
  if (text[0] == '#' || starts_with(text, "//")) return std::min(text.find('\n'), text.size());
  return starts_with(text, "/*") ? std::min(text.find("*/", 2), text.size() - 2) + 2 : 0;
}

std::optional<uint64_t> digits_value(std::string_view digits, uint64_t base) {
  if (digits.empty()) return std::nullopt;
  uint64_t value = 0;
  for (const char c : digits) {
    const int letter = c | 0x20;
    const int digit = is_digit(c) ? c - '0' : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : 16;
    if (static_cast<uint64_t>(digit) >= base) return std::nullopt;
    value = value * base + static_cast<uint64_t>(digit);
  }
  return value;
}

}  // namespace

void Lexer::advance() {
  std::string_view rest = rest_;
  bool starts_line = false;
  while (!rest.empty()) {
    starts_line |= rest[0] == '\n';
    const size_t blank = static_cast<uint8_t>(rest[0]) <= ' ' ? 1 : comment_length(rest);
    if (blank == 0) break;
    rest.remove_prefix(blank);
  }
  starts_line_ = starts_line;
  token_ = {rest.data(), rest.empty() ? 0 : token_length(rest)};
  rest_ = {rest.data() + token_.size(), rest.size() - token_.size()};
}

std::string_view Lexer::take() {
  const std::string_view token = token_;
  taken_end_ = token.data() + token.size();
  advance();
  return token;
}

bool Lexer::take_if(std::string_view token) {
  if (token_ != token) return false;
  take();
  return true;
}

std::string_view Lexer::since(std::string_view first) const {
  if (taken_end_ == nullptr || taken_end_ < first.data()) return first.substr(0, 0);
  return {first.data(), static_cast<size_t>(taken_end_ - first.data())};
}

std::string_view Lexer::take_line() {
  const std::string_view first = token_;
  while (!done() && !starts_line_) take();
  return since(first);
}

// A framework's module has megabytes of kernels that are never launched, so the tokens inside are not told apart.
std::string_view Lexer::take_group() {
  const std::string_view first = take();
  for (size_t depth = 1; depth > 0;) {
    if (done()) throw FormatError("a bracket is never closed");
    if (opens(token_)) ++depth;
    if (closes(token_)) --depth;
    if (depth > 0) rest_.remove_prefix(length_without_brackets(rest_));
    take();
  }
  const std::string_view group = since(first);
  return group.substr(1, group.size() - 2);
}

void Lexer::skip_statement() {
  while (!done() && !take_if(";")) opens(token_) ? take_group() : take();
}

std::optional<uint64_t> literal_value(std::string_view token) {
  if (token.empty() || !is_digit(token[0])) return std::nullopt;
  if (token.back() == 'U' || token.back() == 'u') token.remove_suffix(1);
  if (starts_with_any(token, {"0x", "0X", "0f", "0F", "0d", "0D"})) return digits_value(token.substr(2), 16);
  if (starts_with_any(token, {"0b", "0B"})) return digits_value(token.substr(2), 2);
  return digits_value(token, token[0] == '0' ? 8 : 10);
}

bool is_name(std::string_view token) { return !token.empty() && is_name_start(token[0]); }

}  // namespace ptrguard::ptx
