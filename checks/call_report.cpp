#include "checks/call_report.h"

#include <cstdlib>

#include "checks/launch_facts.h"

namespace ptrguard {

bool report_call(Services& services, ThreadState& thread, Finding finding, bool can_refuse) {
  if (finding.stack == StackId::kNone) finding.stack = services.stacks.capture(&thread.stack_memo);
  finding.device = services.devices.current();
  apply_leniency(services, finding, nullptr);
  const Standing standing = services.reporter.standing_of(finding);
  const bool is_error = finding.severity == Severity::kError && standing != Standing::kSuppressed;
  const bool aborts = is_error && standing == Standing::kNew && services.options.on_error == OnError::kAbort;
  const bool refuses = is_error && !aborts && can_refuse && services.options.on_error != OnError::kContinue &&
                       services.driver.accepts_work();
  if (aborts || refuses) finding.outcome = aborts ? Outcome::kAborted : Outcome::kRefused;
  services.reporter.add(std::move(finding));
  if (aborts) std::abort();
  return refuses;
}

}  // namespace ptrguard
