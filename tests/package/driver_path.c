// Reaches the driver as CUDA's static runtime does, and needs no CUDA header. usage: driver_path clean|launch|touch
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const char kPtx[] =
    ".version 6.5\n.target sm_53\n.address_size 64\n"
    ".visible .entry store(.param .u64 out) {\n"
    "  .reg .b64 %rd<2>;\n"
    "  ld.param.u64 %rd0, [out];\n"
    "  cvta.to.global.u64 %rd1, %rd0;\n"
    "  st.global.u32 [%rd1], 7;\n"
    "  ret;\n"
    "}\n";

static int (*get_address)(const char*, void**, int, unsigned long, int*);

static void* entry(const char* name) {
  void* function = NULL;
  int found = 0;
  if (get_address(name, &function, 12000, 0, &found) != 0 || function == NULL) exit(2);
  return function;
}

#define CALL(name, types, ...) ((int(*) types)entry(name))(__VA_ARGS__)

int main(int argc, char** argv) {
  // The hook of dlsym must leave RTLD_NEXT meaning "after this program".
  if (argc != 2 || dlsym(RTLD_NEXT, "malloc") != dlsym(RTLD_DEFAULT, "malloc")) return 2;
  get_address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
  void *context, *module, *kernel;
  int on_host = 0, *on_device;
  CALL("cuInit", (unsigned), 0);
  CALL("cuDevicePrimaryCtxRetain", (void**, int), &context, 0);
  CALL("cuCtxSetCurrent", (void*), context);
  CALL("cuModuleLoadData", (void**, const void*), &module, kPtx);
  CALL("cuModuleGetFunction", (void**, void*, const char*), &kernel, module, "store");
  CALL("cuMemAlloc", (int**, size_t), &on_device, sizeof(int));
  if (strcmp(argv[1], "touch") == 0) *on_device = 1;

  int* target = strcmp(argv[1], "launch") == 0 ? &on_host : on_device;
  void* arguments[] = {&target};
  const int status = CALL("cuLaunchKernel", (void*, int, int, int, int, int, int, int, void*, void**, void**), kernel,
                          1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
  return (status == 0) == (target == on_device) ? 0 : 2;
}
