// From JSON to plain data. A field of the wrong type throws FormatError.
#pragma once

#include "cli/overview.h"
#include "reporter/json.h"

namespace ptrguard {

// Without its standing, ranks and programs, which depend on the report around it.
ListedFinding read_finding(const json& finding);
Coverage read_coverage(const json& object);
RuleHits read_rule(const json& rule);

// Of what Merger::merged() returns. Only from a whole job can a rank be missing.
Overview read_overview(const json& merged, bool is_whole_job);

}  // namespace ptrguard
