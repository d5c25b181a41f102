// Every way to launch, each passing a host array as its second argument.
// link: -lcuda -ldl
#include <cuda.h>
#include <dlfcn.h>

#include "scenario.h"

extern "C" __global__ void fill(int value, int* out) { out[threadIdx.x] = value; }

const char* const ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry fill(.param .u32 value, .param .u64 out) {
  .reg .b64 a; .reg .b32 v;
  ld.param.u64 a, [out]; ld.param.u32 v, [value];
  st.global.u32 [a], v;
})";

int table[32], value = 7, *host = table;
void* arguments[] = {&value, &host};

CUfunction from_module() {
  CUmodule module;
  CUfunction function;
  OK(cudaFree(nullptr));
  OK(cuModuleLoadData(&module, ptx));
  OK(cuModuleGetFunction(&function, module, "fill"));
  return function;
}

CUkernel from_library() {
  CUlibrary library;
  CUkernel kernel;
  OK(cudaFree(nullptr));
  OK(cuLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&kernel, library, "fill"));
  return kernel;
}

void launch_through(void* entry, CUfunction function) {
  const auto launch = reinterpret_cast<decltype(&cuLaunchKernel)>(entry);
  std::printf("launch %d\n", launch(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));  // at: driver
}

void* in_driver(const char* name) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name); }

void* by_proc_address(cuuint64_t flags) {
  void* entry = nullptr;
  OK(cuGetProcAddress("cuLaunchKernel", &entry, CUDA_VERSION, flags, nullptr));
  return entry;
}

int main(int argc, char** argv) {
  return run_scenario(
      argc, argv,
      {
          {"chevrons", [] { fill<<<1, 32>>>(value, host); }},                            // at: chevrons
          {"function", [] { cudaLaunchKernel(fill, 1, 32, arguments); }},                // at: function
          {"cooperative", [] { cudaLaunchCooperativeKernel(fill, 1, 32, arguments); }},  // at: cooperative
          {"configured",
           [] {
             const cudaLaunchConfig_t config{1, 32};
             cudaLaunchKernelEx(&config, fill, value, host);  // at: configured
           }},
          {"packed",
           [] {
             struct {
               int value;
               int* out;
             } packed{value, host};
             size_t size = sizeof packed;
             void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                              CU_LAUNCH_PARAM_END};
             cuLaunchKernel(from_module(), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra);  // at: packed
           }},
          {"linked", [] { launch_through(reinterpret_cast<void*>(&cuLaunchKernel), from_module()); }},
          {"dlsym", [] { launch_through(in_driver("cuLaunchKernel"), from_module()); }},
          {"dlsym_per_thread", [] { launch_through(in_driver("cuLaunchKernel_ptsz"), from_module()); }},
          {"proc_address", [] { launch_through(by_proc_address(CU_GET_PROC_ADDRESS_LEGACY_STREAM), from_module()); }},
          {"proc_address_per_thread",
           [] { launch_through(by_proc_address(CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM), from_module()); }},
          {"first_proc_address",
           [] {
             void* entry = nullptr;
             OK(reinterpret_cast<int (*)(const char*, void**, int, cuuint64_t)>(in_driver("cuGetProcAddress"))(
                 "cuLaunchKernel", &entry, 11030, 0));
             launch_through(entry, from_module());
           }},
          {"kernel_handle",
           [] { launch_through(in_driver("cuLaunchKernel"), reinterpret_cast<CUfunction>(from_library())); }},
          {"function_of_kernel",
           [] {
             CUfunction function;
             OK(cuKernelGetFunction(&function, from_library()));
             launch_through(in_driver("cuLaunchKernel"), function);
           }},
      });
}
