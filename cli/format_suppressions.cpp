#include <map>

#include "cli/formats.h"
#include "reporter/suppressions.h"

namespace ptrguard {

std::string as_suppressions(const Page& page) {
  std::map<std::string, std::string> comments;  // by rule
  for (const ListedFinding& finding : page.overview.findings) {
    if (finding.standing == Standing::kNew)
      comments[suppression_for(finding.traits)] += "# " + label_of(finding, page.sources) + "\n";
  }
  std::string text;  // it starts a line, since the file that it is appended to may not have ended its last
  for (const auto& [rule, comment] : comments)
    text += "\n" + comment + (rule.empty() ? "# No pattern can single this out." : rule) + "\n";
  return text;
}

}  // namespace ptrguard
