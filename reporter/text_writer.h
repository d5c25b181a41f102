#pragma once

#include <string>

#include "reporter/coverage.h"
#include "reporter/entry.h"
#include "reporter/wording.h"

namespace ptrguard {

// Whole lines. No byte of a name, a path or a source line can act on the terminal.
std::string finding_text(const Entry& entry, Wording& wording, Symbolizer& symbolizer, bool colour);

// "1 error; checked 1 of 1 launches, 2 copies, 1 allocation", and what was left unchecked.
std::string summary_text(const Totals& totals, const Coverage& coverage, bool legal_host_pointers);

}  // namespace ptrguard
