#include "nogpu/lacks.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace nogpu {

void give_up(const std::string& reason) {
  static std::atomic<bool> exiting{false};
  if (exiting.exchange(true)) {  // a destructor has run into it too
    std::fflush(nullptr);
    std::_Exit(3);
  }
  std::fprintf(stderr, "ptrguard: %s\n", reason.c_str());
  const char* path = std::getenv("NOGPU_STATUS_FILE");
  if (FILE* status = path != nullptr ? std::fopen(path, "a") : nullptr) {
    std::fprintf(status, "%s\n", reason.c_str());
    std::fclose(status);
  }
  std::exit(3);
}

}  // namespace nogpu

void nogpu_lacks(const char* name) {
  nogpu::give_up(std::string("--no-gpu has no stand-in for ") + name +
                 ", so the program ends here. Run it on a GPU, or skip that call in such runs.");
}
