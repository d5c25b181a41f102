// A correct stretch of work and then two bugs, while ptrguard's operator new fails. FAIL_AT is the first allocation to
// fail, counted from the start of the stage STAGE; with FOR_GOOD, all that follow fail too.
#include <link.h>

#include "scenario.h"

extern "C" void* __libc_malloc(size_t);

uintptr_t checker_begin, checker_end;
long until_failure = -1;
bool fails_for_good = false;

// The program and the driver keep their memory.
extern "C" void* failing_malloc(size_t bytes) asm("malloc");  // to nvcc, `malloc` is a device function too
extern "C" void* failing_malloc(size_t bytes) {
  const auto caller = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  if (caller < checker_begin || caller >= checker_end || until_failure < 0) return __libc_malloc(bytes);
  if (until_failure-- != 0) return __libc_malloc(bytes);
  if (fails_for_good) until_failure = 0;
  return nullptr;
}

int find_checker(dl_phdr_info* object, size_t, void*) {
  for (int i = 0; i < object->dlpi_phnum && std::strstr(object->dlpi_name, "libptrguard") != nullptr; ++i) {
    if (object->dlpi_phdr[i].p_type != PT_LOAD || (object->dlpi_phdr[i].p_flags & PF_X) == 0) continue;
    checker_begin = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
    checker_end = checker_begin + object->dlpi_phdr[i].p_memsz;
  }
  return 0;
}

void stage(const char* name) {
  if (std::strcmp(name, std::getenv("STAGE")) == 0) until_failure = std::atol(std::getenv("FAIL_AT"));
}

__global__ void mark(int* out) { out[threadIdx.x] = 1; }
__global__ void clear(int* out) { out[threadIdx.x] = 0; }

int main() {
  dl_iterate_phdr(find_checker, nullptr);
  fails_for_good = std::getenv("FOR_GOOD") != nullptr;
  int on_host[32] = {};
  stage("start");
  OK(cudaFree(device<int>(32)));
  stage("allocation");
  int* memory = device<int>(32);
  for (int round = 0; round < 2; ++round) {
    if (round == 0) stage("launch");
    mark<<<1, 32>>>(memory);
    OK(cudaGetLastError());
    OK(cudaMemcpy(memory, on_host, sizeof on_host, cudaMemcpyHostToDevice));
    OK(cudaFree(memory));
    memory = device<int>(32);
  }
  cudaFuncAttributes attributes;
  OK(cudaFuncGetAttributes(&attributes, clear));  // loads it
  stage("new_kernel");
  clear<<<2, 16>>>(memory);
  clear<<<4, 8>>>(memory);
  OK(cudaDeviceSynchronize());
  std::puts("work done");
  stage("bad_copy");
  cudaMemcpy(memory + 1, on_host, sizeof on_host, cudaMemcpyHostToDevice);
  stage("bad_free");
  cudaFree(on_host);
}
