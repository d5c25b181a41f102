#pragma once

#include "checks/services.h"

namespace ptrguard {

// Reports a finding about the call in progress, and obeys on_error. `can_refuse` says that the call would fault and
// has not been made yet. Returns whether it is to be refused.
bool report_call(Services& services, ThreadState& thread, Finding finding, bool can_refuse = false);

}  // namespace ptrguard
