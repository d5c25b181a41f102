// libFuzzer's way in. One program serves every target, and FUZZ_TARGET chooses.
#include "support/files.h"
#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ptrguard;
  static const fuzz::Target target = fuzz::target_named(environment("FUZZ_TARGET"));
  fuzz::attempt([&] { target({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
