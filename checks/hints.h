#pragma once

#include "checks/services.h"

namespace ptrguard {

// What a rehearsal has shown of all the accesses through the pointer at fault.
struct Usage {
  Range touched;
  bool only_read = false;
};

// The likely mistake, where the evidence points to one.
Hint hint_for(Services& services, const Finding& finding, const LaunchRecord& launch,
              const std::optional<Usage>& usage = {});
// For any use of freed memory.
Hint hint_for_release(Services& services, const Release& release);

}  // namespace ptrguard
