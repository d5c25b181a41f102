#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ptrguard {

// A place in host or device code. Whatever is not known is empty or 0.
struct Frame {
  std::string function;
  std::string file;
  int line = 0;
  std::string module;
  uint64_t offset = 0;  // the address in the module's file, as addr2line takes it
};

// Drops what stands between the user's call and the hook: ptrguard, CUDA's runtime and driver, and nvcc's stubs,
// among them the host function that bears the kernel's name. Drops the C library's start-up frames too.
std::vector<Frame> folded(std::vector<Frame> frames, const std::string& kernel_name = {});

// The innermost frame that the user wrote, as opposed to one in a toolkit header or a vendor library. May be null.
const Frame* user_frame(const std::vector<Frame>& frames);

}  // namespace ptrguard
