// The file of --log-file: ptrguard's log, and then the lines that CTest and scripts look for in compute-sanitizer's.
#pragma once

#include <string>

#include "cli/overview.h"

namespace ptrguard {

class MemcheckLog {
 public:
  // Starts the file afresh, so that it exists whatever the program does. Throws if it cannot.
  explicit MemcheckLog(const std::string& pattern);

  const std::string& path() const { return path_; }
  void finish(const Overview& overview, const Demands& demands) const;

 private:
  std::string path_;
};

}  // namespace ptrguard
