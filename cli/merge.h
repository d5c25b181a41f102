// Merges reports into one, in time linear in their size. Merging merged reports gives what merging their parts would.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "cli/input_report.h"
#include "cli/resolver.h"
#include "reporter/triage.h"

namespace ptrguard {

class Merger {
 public:
  // The resolver may be null.
  Merger(const Triage& triage, Resolver* resolver);

  // A file that cannot be read is noted in the result, and its reason is returned. Else nothing.
  std::string add_file(const std::string& path);
  void add_unread(const std::string& path, const std::string& reason);

  bool is_empty() const { return processes_.empty(); }
  // Processes that were in more than one report, and count once.
  uint64_t repeated_processes() const { return repeated_processes_; }
  json merged() const;

 private:
  void add(InputReport report);
  void add_finding(InputReport::Item item);
  void add_rule(const RuleHits& rule);
  void keep_other_fields(const InputReport& report, json* process);
  json finding_json(const InputReport::Item& item) const;

  const Triage& triage_;
  Resolver* resolver_;
  std::vector<json> processes_;
  std::set<std::string> digests_;
  uint64_t repeated_processes_ = 0;
  std::deque<InputReport::Item> findings_;
  std::unordered_map<std::string, size_t> by_identity_;
  std::vector<RuleHits> rules_;
  std::unordered_map<std::string, size_t> by_rule_;
  std::map<std::string, json> unread_;
  bool has_baseline_;
  json other_fields_ = json::object(), other_summary_ = json::object();
};

}  // namespace ptrguard
