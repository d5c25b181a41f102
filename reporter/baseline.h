// The findings of an earlier report, which a run is not to fail on again.
#pragma once

#include <set>
#include <string>

#include "reporter/identity.h"

namespace ptrguard {

class Baseline {
 public:
  // A report, or a folder of them. Throws FormatError, which names the file.
  explicit Baseline(const std::string& path);

  bool holds(const Traits& traits) const { return fingerprints_.count(fingerprint(traits)) != 0; }

 private:
  std::set<std::string> fingerprints_;
};

}  // namespace ptrguard
