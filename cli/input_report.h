// One report on its way into a merge. That of a single process and a merged one take the same shape here.
#pragma once

#include <vector>

#include "cli/overview.h"
#include "reporter/json.h"

namespace ptrguard {

struct InputReport {
  struct Sighting {
    size_t process = 0;
    uint64_t count = 0;
  };
  struct Item {
    json fields;
    Traits traits;
    Severity severity = Severity::kError;
    Standing standing = Standing::kNew;
    std::vector<Sighting> seen_in;
  };

  // All of it is checked here, so that a bad report adds nothing to a merge. Throws FormatError.
  // `content_digest` tells this report from every other.
  InputReport(const json& report, const std::string& path, const std::string& content_digest);

  std::vector<json> processes;  // each with its `digest`, `complete` and `coverage`
  std::vector<Item> findings;
  std::vector<RuleHits> rules;
  std::vector<json> unread;
  bool has_baseline = false;
  json other_fields = json::object(), other_summary = json::object();  // those that this version does not know
};

}  // namespace ptrguard
