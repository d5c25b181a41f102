#include "base/stacks/frame.h"

#include <algorithm>
#include <optional>

#include "base/loaded_objects.h"
#include "base/text.h"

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

// The inline functions of ptrguard.h. A C compiler's clones have a suffix, as in f.constprop.0.
bool is_annotation(const Frame& frame) {
  const std::string_view name = std::string_view(frame.function).substr(0, frame.function.find_first_of("(. "));
  return is_one_of(name, {"ptrguard_annotate_", "ptrguard_block_allocated", "ptrguard_block_freed",
                          "ptrguard_annotate_on_", "ptrguard_block_allocated_on", "ptrguard_block_freed_on"}) ||
         is_one_of(base_name(frame.file), {"ptrguard.h", "ptrguard_rmm.hpp"}) ||
         ends_with(frame.file, "/ptrguard/cupy_pool.py");
}

// "std::pair<int, int> ns::f<int>(int)" gives "ns::f<int>(int)".
std::string_view without_return_type(std::string_view function) {
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < function.size(); ++at) {
    const char c = function[at];
    const std::string_view word = function.substr(start, at - start);
    if (depth == 0 && (ends_with(word, "operator") || (c == '(' && !ends_with(function.substr(0, at), "decltype "))))
      break;
    depth += c == '<' || c == '(' ? 1 : c == '>' || c == ')' ? -1 : 0;
    if (depth == 0 && c == ' ') start = at + 1;
  }
  return function.substr(start);
}

// Without line information, only its name shows that a function came from a library's header.
bool has_library_name(const Frame& frame) {
  const std::string_view name = without_return_type(frame.function);
  // The user's lambda or thread function may have been inlined into one of these.
  if (starts_with(name, "std::") &&
      (contains(name, "{lambda") || contains(name, "_M_invoke") || contains(name, "_M_run")))
    return false;
  return starts_with_any(
      name, {"std::", "__gnu_cxx::", "thrust::", "cub::", "cuda::std::", "cuda::__",
             "Kokkos::", "c10::", "at::", "torch::", "rmm::", "ptrguard::rmm_adaptor", "cudaMallocHost(void**",
             "cudaMallocAsync(void**", "cudaGraphInstantiate(CUgraphExec_st**", "cudaGraphExecUpdate(CUgraphExec_st*"});
}

// By name, since a toolkit may be installed anywhere.
bool is_toolkit_header(std::string_view file) {
  const std::string_view name = base_name(file);
  if (starts_with(name, "sm_")) return contains(name, "_intrinsics.h") || contains(name, "_atomic_functions.h");
  return is_one_of(name.substr(0, name.rfind(".h")),
                   {"cuda_runtime", "cuda_runtime_api", "cuda_device_runtime_api", "device_atomic_functions",
                    "cuda_fp16", "cuda_bf16", "cuda_fp8", "cuda_pipeline_helpers", "cuda_pipeline_primitives",
                    "cooperative_groups", "cublas_api", "curand_kernel", "curand_normal", "curand_uniform"});
}

bool is_c_library(const Frame& frame) {
  return starts_with_any(base_name(frame.module), {"libc.so", "libc-", "libpthread"});
}

bool is_start_up(const Frame& frame) { return is_c_library(frame) || frame.function == "_start"; }

bool is_thread_start(const Frame& frame) {
  return is_start_up(frame) || starts_with(base_name(frame.module), "libstdc++") ||
         frame.function == "execute_native_thread_routine";
}

// A fault in memcpy is its caller's, as is a bad call that cuBLAS or a Thrust header makes.
bool is_library_code(const Frame& frame) {
  return is_vendor_library(frame.module) || is_c_library(frame) ||
         starts_with_any(base_name(frame.module),
                         {"libstdc++", "libc10.so", "libc10_cuda.so", "libtorch.so", "libtorch_cpu.so",
                          "libtorch_cuda.so", "libtorch_cuda_linalg.so", "libtorch_python.so", "librmm.so"}) ||
         is_library_header(frame.file) || is_annotation(frame);
}

// The interpreter, its standard modules such as ctypes, and what they call foreign functions with.
bool is_interpreter(const Frame& frame) {
  const std::string_view module = base_name(frame.module);
  return is_one_of(module, {"python", "platform-python"}) ||
         starts_with_any(module, {"python3", "platform-python3", "libpython3", "libffi.", "libffi-"}) ||
         contains(frame.module, "/lib-dynload/") || starts_with(frame.function, "_PyEval_");
}

// Inductor's cache may be anywhere. A file there is named by a digest, and its folder by two letters of that.
bool is_inductors_code(std::string_view path) {
  constexpr size_t kNameLength = 55;
  const std::string_view name = base_name(path);
  return name.size() == kNameLength && name[0] == 'c' && ends_with(name, ".py") &&
         base_name(directory_of(path)) == name.substr(1, 2);
}

// Installed packages, the standard library, and what PyTorch generates.
bool is_in_python_library(std::string_view path) {
  for (const char* folder : {"/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3", "/torchinductor_",
                             "/ptrguard/python/"}) {
    if (contains(path, folder)) return true;
  }
  return starts_with_any(path, {"<frozen ", "<eval_with_key>"}) || is_inductors_code(path);
}

bool is_users_script(std::string_view file) {
  const bool is_pips_launcher = ends_with(directory_of(file), "/bin") && !ends_with(file, ".py");
  return !is_in_python_library(file) && !is_pips_launcher;
}

// Code that was compiled from a string has no line to show, and is mostly a package's or a dataclass's. But with
// `python -c` it is all that the user has.
bool gives_way_to_a_file(const std::vector<Frame>& frames, const Frame& frame) {
  const auto is_in_users_file = [](const Frame& one) {
    return one.module == kPythonModule && one.file != "<string>" && is_users_script(one.file);
  };
  return frame.file == "<string>" && std::any_of(&frame, frames.data() + frames.size(), is_in_users_file);
}

// Null if there is no Python frame.
const Frame* user_frame_under_python(const std::vector<Frame>& frames) {
  const Frame* innermost = nullptr;
  bool has_python = false;
  for (const Frame& frame : frames) {
    const bool is_python = frame.module == kPythonModule;
    if (is_python && is_users_script(frame.file) && !gives_way_to_a_file(frames, frame)) return &frame;
    has_python |= is_python;
    if (innermost == nullptr && !frame.file.empty() && !is_library_code(frame)) innermost = &frame;
  }
  return has_python ? innermost : nullptr;
}

}  // namespace

bool is_library_header(std::string_view file) {
  for (const char* folder : {"/include/c++/",
                             "/thrust/",
                             "/cub/",
                             "/cuda/std/",
                             "/cccl/",
                             "-linux/include/",
                             "/cuda/include/",
                             "/bin/../include/",
                             "/include/crt/",
                             "/Kokkos_",
                             "/torch/include/",
                             "/include/c10/",
                             "/include/ATen/",
                             "/include/torch/",
                             "/include/rmm/",
                             "/pybind11/",
                             "/cooperative_groups/",
                             "/include/cuda/__",
                             "/site-packages/nvidia/",
                             "/triton/language/",
                             "-packages/numba/",
                             "/numba_cuda/numba/",
                             "/cupy/_core/include/"}) {
    if (contains(file, folder)) return true;
  }
  return starts_with(file, "/usr/include/") || is_toolkit_header(file);
}

bool is_built_by_user(const Frame& frame) {
  return frame.module != kPythonModule && !is_library_code(frame) && !is_interpreter(frame) &&
         !is_in_python_library(frame.module);
}

std::vector<Frame> with_python(std::vector<Frame> native, const std::vector<PythonFrame>& python) {
  if (python.empty()) return native;
  std::vector<Frame> frames;
  auto next = python.begin();
  const auto own_end =
      std::find_if(next, python.end(), [](const PythonFrame& one) { return one.is_of_waiting_thread; });
  std::optional<size_t> place_for_rest;
  for (Frame& frame : native) {
    if (!is_interpreter(frame)) {
      frames.push_back(std::move(frame));
      continue;
    }
    // One call of the interpreter's loop runs the frames up to one that was called from C.
    const bool is_loop = starts_with(frame.function, "_PyEval_EvalFrameDefault");
    for (bool more = is_loop; more && next != own_end; ++next) {
      frames.push_back(next->frame);
      more = !next->called_from_c;
    }
    if (is_loop || !place_for_rest) place_for_rest = frames.size();
  }
  // The native stack may be cut short, and a stripped interpreter may not name its loop.
  auto place = frames.begin() + static_cast<ptrdiff_t>(place_for_rest.value_or(frames.size()));
  for (; next != own_end; ++next) place = frames.insert(place, next->frame) + 1;
  // The waiting thread's frames take the place of this one's start.
  while (next != python.end() && !frames.empty() && is_thread_start(frames.back())) frames.pop_back();
  for (; next != python.end(); ++next) frames.push_back(next->frame);
  return frames;
}

std::vector<Frame> folded(std::vector<Frame> frames, const std::string& kernel_name) {
  auto first = std::find_if_not(frames.begin(), frames.end(), [](const Frame& frame) {
    return is_hook_or_driver(frame) || is_static_runtime(frame) || is_generated(frame) || is_annotation(frame);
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
  // The hooks of a framework's functions lie further out.
  const auto is_ptrguards = [](const Frame& frame) { return is_own_library(frame.module) || is_annotation(frame); };
  frames.erase(std::remove_if(frames.begin(), frames.end(), is_ptrguards), frames.end());
  while (frames.size() > 1 && is_start_up(frames.back())) frames.pop_back();
  return frames;
}

const Frame* user_frame(const std::vector<Frame>& frames) {
  if (const Frame* frame = user_frame_under_python(frames)) return frame;
  const Frame* without_line = nullptr;
  for (const Frame& frame : frames) {
    if (is_library_code(frame) || (frame.file.empty() && has_library_name(frame))) continue;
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
