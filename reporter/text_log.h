#pragma once

#include <string>
#include <string_view>

namespace ptrguard {

// Standard error, or a file that processes append whole messages to.
class TextLog {
 public:
  explicit TextLog(const std::string& path);

  bool wants_colour() const;
  // If the file cannot be written, says so once and goes on with standard error.
  void write(std::string_view text);

 private:
  std::string path_;
};

}  // namespace ptrguard
