#include "base/stacks/frame.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "base/loaded_objects.h"
#include "base/stacks/host_symbol.h"
#include "base/text.h"

namespace ptrguard {
namespace {

Frame at(const char* function, const char* module, const char* file = "") { return {function, file, 1, module, 0}; }

std::string names(const std::vector<Frame>& frames) {
  std::vector<std::string> functions;
  for (const Frame& frame : frames) functions.push_back(frame.function);
  return join(functions, " < ");
}

const Frame kHook = at("cuLaunchKernel", "/opt/lib/libptrguard.so"), kMain = at("main", "app", "app.cu");

TEST(frame, the_runtime_the_stubs_and_the_start_up_are_folded_away) {
  const std::vector<Frame> frames{kHook,
                                  at("libcudart_static_4d8b", "app"),
                                  at("cudaLaunchKernel", "app"),
                                  at("cudaLaunchKernel<char>", "app", "/cuda/include/cuda_runtime.h"),
                                  at("__device_stub__Z4fillPf", "app", "/tmp/app.cudafe1.stub.c"),
                                  at("fill<float>", "app", "app.cu"),
                                  at("step", "app", "app.cu"),
                                  kMain,
                                  at("__libc_start_main", "/lib/libc.so.6"),
                                  at("_start", "app")};
  EXPECT_EQ(names(folded(frames, "void ns::fill<float>(float*)")), "step < main");
}

TEST(frame, a_users_function_is_kept_whatever_its_name) {
  EXPECT_EQ(names(folded({kHook, at("fill", "app", "app.cpp"), kMain}, "fill")), "fill < main");
  EXPECT_EQ(names(folded({kHook, at("cudaCheck", "app", "app.cu"), kMain})), "cudaCheck < main");
  EXPECT_EQ(names(folded({kHook, at("cudaLaunchKernel", "libcudart.so.13"), at("fill(int)", "app")}, "fill(float*)")),
            "fill(int)");
}

TEST(frame, the_users_frame_lies_outside_vendor_code) {
  const std::vector<Frame> frames{at("cublasSaxpy", "libcublas.so.13"),
                                  at("sort", "app", "/cuda/include/thrust/sort.h"), kMain};
  EXPECT_EQ(user_frame(frames), &frames[2]);
  const std::vector<Frame> interpreted{at("launch", "plugin.so"), at("eval", "python", "ceval.c")};
  EXPECT_EQ(user_frame(interpreted), &interpreted[0]);
  EXPECT_EQ(user_frame({}), nullptr);
}

TEST(frame, a_header_is_not_the_users_with_or_without_lines) {
  for (const Frame& callee :
       {at("ptrguard_annotate_", "app", "/opt/ptrguard.h"), at("ptrguard_annotate_.constprop.0", "app"),
        at("ptrguard_block_freed(void const*)", "app"),
        at("cudaMallocHost(void**, unsigned long, unsigned int)", "app"),
        at("atomicAdd", "app", "/opt/conda/include/device_atomic_functions.hpp"),
        at("__ldg", "app", "/usr/local/cuda-12.4/include/sm_32_intrinsics.hpp"),
        at("std::pair<int, int> thrust::copy<int*>(int*, int*)", "app"),
        at("decltype (f(1, 2)) cub::detail::launch<int>(int)", "app"),
        at("std::unique_ptr<int, cudaError (*)(void*)>::~unique_ptr()", "app")}) {
    const std::vector<Frame> frames{callee, at("step(int)", "app")};
    EXPECT_EQ(user_frame(frames), &frames[1]) << callee.function;
  }
}

TEST(frame, a_users_function_may_look_like_a_headers) {
  for (const Frame& own : {at("std::vector<int> load<int>(int)", "app"), at("step(std::vector<int> const&)", "app"),
                           at("Grid::operator std::string() const", "app"), at("cudaCheck(int)", "app"),
                           at("(anonymous namespace)::step(int)", "app"), at("ptrguard_block_count()", "app"),
                           at("std::_Function_handler<void (), main::{lambda()#1}>::_M_invoke(void*)", "app"),
                           at("step", "app", "/src/sm_90_gemm.h"), at("step", "app", "/src/cuda_runtime_tools.h")}) {
    const std::vector<Frame> frames{own, at("main", "app")};
    EXPECT_EQ(user_frame(frames), &frames[0]) << own.function;
  }
}

TEST(frame, a_fault_in_the_systems_libraries_is_their_callers) {
  for (const Frame& callee : {at("", "/lib/libc.so.6"), at("__memmove_avx", "/lib/libc.so.6", "memmove.S"),
                              at("std::ostream::write", "/lib/libstdc++.so.6")}) {
    const std::vector<Frame> frames{callee, kMain};
    EXPECT_EQ(user_frame(frames), &frames[1]) << callee.function;
  }
}

TEST(frame, installed_code_is_not_the_users_to_build) {
  for (const char* module : {"/venv/lib/python3.12/site-packages/torch/lib/libtorch_cuda.so", "/usr/bin/python3.12",
                             "/lib/libc.so.6", "libcublas.so.13"})
    EXPECT_FALSE(is_built_by_user(at("", module))) << module;
  for (const char* module : {"/usr/local/bin/app", "/home/a/extension.so"})
    EXPECT_TRUE(is_built_by_user(at("", module))) << module;
}

TEST(frame, an_exported_function_is_named_without_debug_information) {
  const Address function = Address::of(find_symbol(RTLD_DEFAULT, "gnu_get_libc_version"));
  const HostSymbol symbol = exported_symbol_at(function + 1).value_or(HostSymbol());
  EXPECT_EQ(symbol.name, "gnu_get_libc_version");
  EXPECT_EQ(symbol.range.begin, function);
  EXPECT_FALSE(exported_symbol_at(Address::of(&kMain)));
  EXPECT_FALSE(exported_symbol_at(Address(8)));
}

PythonFrame script(const char* function, const char* file = "/home/a/train.py", bool called_from_c = false) {
  return {at(function, kPythonModule, file), called_from_c};
}

const Frame kLoop = at("_PyEval_EvalFrameDefault", "/usr/bin/python3.12"), kInterpreter = at("", "/usr/bin/python3.12");

TEST(frame, python_frames_replace_the_interpreters) {
  const std::vector<Frame> native{at("launch", "ext.so", "ext.cu"),
                                  at("ffi_call", "/lib/libffi.so.8"),
                                  at("", "/usr/lib/python3.12/lib-dynload/_ctypes.so"),
                                  kLoop,
                                  kInterpreter,
                                  at("apply", "libtorch_python.so"),
                                  kLoop,
                                  kInterpreter,
                                  kMain};
  EXPECT_EQ(
      names(with_python(native, {script("inner"), script("callback", "a.py", true), script("outer", "a.py", true)})),
      "launch < inner < callback < apply < outer < main");
  EXPECT_EQ(with_python(native, {}).size(), native.size());
}

TEST(frame, no_python_frame_is_lost_without_the_interpreters_loop) {
  const std::vector<PythonFrame> python{script("inner", "a.py", true), script("outer", "a.py", true)};
  const Frame launch = at("launch", "ext.so");
  EXPECT_EQ(names(with_python({launch}, python)), "launch < inner < outer");
  EXPECT_EQ(names(with_python({launch, kInterpreter, kMain}, python)), "launch < inner < outer < main");
  EXPECT_EQ(names(with_python({launch, kLoop, kMain}, python)), "launch < inner < outer < main");
}

TEST(frame, under_python_the_users_frame_is_the_scripts) {
  const Frame package = script("__call__", "/venv/lib/python3.12/site-packages/cupy/raw.py").frame;
  const Frame launcher = script("<module>", "/venv/bin/serve").frame, extension = at("launch", "ext.so", "ext.cu");
  const auto chosen = [](const std::vector<Frame>& frames) { return user_frame(frames)->function; };
  EXPECT_EQ(chosen({extension, package, script("step").frame, script("<module>").frame}), "step");
  EXPECT_EQ(chosen({extension, package, launcher}), "launch");
  EXPECT_EQ(chosen({at("dispatch", "libtorch.so"), package, launcher}), "__call__");
}

TEST(frame, code_that_a_package_generates_is_not_the_users) {
  const Frame package = script("run", "/venv/lib/python3.12/site-packages/torch/heuristics.py").frame;
  const Frame launcher = script("launcher", "<string>").frame, step = script("step").frame;
  const Frame cached = script("call", "/cache/ej/cejurfr6gs2o3nz2s2rjed5ooqslpunksyhrb3mxjlp5r5a4gjfo.py").frame;
  const auto chosen = [](const std::vector<Frame>& frames) { return user_frame(frames)->function; };
  EXPECT_EQ(chosen({package, launcher, package, cached, package, step}), "step");
  EXPECT_EQ(chosen({package, script("__init__", "<string>").frame, step}), "step");
  EXPECT_EQ(chosen({script("forward", "<string>").frame, package, script("<module>", "<string>").frame}), "forward");
}

}  // namespace
}  // namespace ptrguard
