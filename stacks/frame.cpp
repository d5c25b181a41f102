#include "stacks/frame.h"

#include <algorithm>

#include "support/loaded_objects.h"
#include "support/text.h"

namespace ptrguard {
namespace {

// "void ns::f<int>(int*)" and "f<int>" both give "f": debug information and symbol tables spell names differently.
std::string_view unqualified(std::string_view function) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  const size_t anonymous = function.find(kAnonymous);
  if (anonymous != std::string_view::npos && anonymous == function.find_first_of("<(")) {
    return unqualified(function.substr(anonymous + kAnonymous.size()));
  }
  function = function.substr(0, function.find_first_of("<("));
  return function.substr(function.find_last_of(": ") + 1);
}

bool is_hook_or_driver(const Frame& frame) { return is_own_library(frame.module) || is_cuda_plumbing(frame.module); }

// The static runtime has no line information, and its own functions have only these names or none.
bool is_static_runtime(const Frame& frame) {
  const std::string& name = frame.function;
  if (!frame.file.empty() || is_vendor_library(frame.module)) return false;
  const bool api =
      starts_with(name, "cuda") && name.size() > 4 && name[4] >= 'A' && name[4] <= 'Z' && !contains(name, "(");
  return api || starts_with_any(name, {"libcudart_static_", "__cuda", "cudart::", "__pthread_once", "pthread_once"});
}

bool is_generated(const Frame& frame) {
  const std::string_view name = unqualified(frame.function);
  if (starts_with_any(name, {"__device_stub_", "__wrapper__device_stub_", "__cudaLaunchKernel"})) return true;
  if (!frame.file.empty()) return ends_with(frame.file, ".stub.c") || base_name(frame.file) == "cuda_runtime.h";
  return starts_with(frame.function, "cudaError cuda");  // the header's templates, seen without line information
}

bool is_start_up(const Frame& frame) {
  return starts_with_any(base_name(frame.module), {"libc.so", "libc-", "libpthread"}) || frame.function == "_start";
}

bool is_library_header(std::string_view file) {
  for (const char* folder : {"/include/c++/", "/thrust/", "/cub/", "/cuda/std/", "/cccl/", "-linux/include/",
                             "/cuda/include/", "/bin/../include/", "/include/crt/", "/Kokkos_"}) {
    if (contains(file, folder)) return true;
  }
  return starts_with(file, "/usr/include/");
}

}  // namespace

std::vector<Frame> folded(std::vector<Frame> frames, const std::string& kernel_name) {
  auto first = std::find_if_not(frames.begin(), frames.end(), [](const Frame& frame) {
    return is_hook_or_driver(frame) || is_static_runtime(frame) || is_generated(frame);
  });
  // Only nvcc's stubs have a host function of the kernel's name; a driver API caller may share that name by design.
  const bool through_stub = std::any_of(frames.begin(), first, [](const Frame& frame) {
    return is_generated(frame) || is_static_runtime(frame) || starts_with(base_name(frame.module), "libcudart");
  });
  if (through_stub && first != frames.end() && !kernel_name.empty()) {
    const bool spelt_in_full = contains(first->function, "(");
    if (spelt_in_full ? first->function == kernel_name : unqualified(first->function) == unqualified(kernel_name))
      ++first;
  }
  frames.erase(frames.begin(), first);
  while (frames.size() > 1 && is_start_up(frames.back())) frames.pop_back();
  return frames;
}

const Frame* user_frame(const std::vector<Frame>& frames) {
  const Frame* without_line = nullptr;
  for (const Frame& frame : frames) {
    if (is_vendor_library(frame.module) || is_library_header(frame.file)) continue;
    if (!frame.file.empty()) {
      // A line in another module, such as an interpreter's, is further from the call than a bare name in this one.
      return without_line != nullptr && without_line->module != frame.module ? without_line : &frame;
    }
    if (without_line == nullptr) without_line = &frame;
  }
  if (without_line != nullptr || frames.empty()) return without_line;
  return &frames.front();
}

}  // namespace ptrguard
