#include "cuda_calls/call.h"

namespace ptrguard {

void Call::write_first_report() {
  if (!t_context.process->has_report.exchange(true)) sanitizer.services.reporter.flush();
}

void Call::note_failure(const char* what) noexcept {
  has_failed_ = true;
  if (answer != Status::kSuccess) answer.reset();  // what has been done must not be done again
  try {
    sanitizer.services.reporter.add_gap(std::string("calls of ") + name() +
                                        ", after a failure inside ptrguard: " + what);
  } catch (const std::exception&) {  // out of memory; the program's call goes on regardless
  }
}

}  // namespace ptrguard
