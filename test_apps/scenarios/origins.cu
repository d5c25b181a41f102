// One kernel, given a pointer of each origin.
// link: -lcuda -lpthread
#include <cuda.h>
#include <sys/mman.h>

#include <future>
#include <thread>
#include <vector>

#include "scenario.h"

__global__ void mark(int* out) { out[threadIdx.x] = 1; }
__device__ int on_device[32];
int in_program[32];

void launch(void* pointer) {
  mark<<<1, 32>>>(static_cast<int*>(pointer));  // at: launch
}

void* mapped(bool then_unmap) {
  OK(cudaFree(nullptr));
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const size_t size = 2 << 20;
  CUdeviceptr base;
  CUmemGenericAllocationHandle handle;
  OK(cuMemAddressReserve(&base, size, 0, 0, 0));
  OK(cuMemCreate(&handle, size, &properties, 0));
  OK(cuMemMap(base, size, 0, handle, 0));
  OK(cuMemSetAccess(base, size, &access, 1));
  if (then_unmap) OK(cuMemUnmap(base, size));  // at: unmap
  return reinterpret_cast<void*>(base);
}

int* on_second_gpu() {
  OK(cudaSetDevice(1));
  int* memory = device<int>(32);
  OK(cudaSetDevice(0));
  return memory;
}

int main(int argc, char** argv) {
  return run_scenario(
      argc, argv,
      {
          {"stack",
           [] {
             int table[32] = {};
             OK(cudaMemcpy(device<int>(32), table, sizeof table, cudaMemcpyHostToDevice));  // at: copy
             launch(table);
           }},
          {"other_stack",
           [] {
             std::promise<int*> address;
             std::promise<void> done;
             std::thread owner([&] {
               int table[32];
               cudaFree(nullptr);
               address.set_value(table);
               done.get_future().wait();
             });
             launch(address.get_future().get());
             done.set_value();
             owner.join();
           }},
          {"heap", [] { launch(std::vector<int>(32).data()); }},
          {"large_heap", [] { launch(std::vector<int>(64 << 20).data()); }},
          {"static", [] { launch(in_program); }},
          {"mapping", [] { launch(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)); }},
          {"shadow", [] { launch(on_device); }},
          {"unregistered",
           [] {
             void* memory = aligned_alloc(4096, 8192);
             OK(cudaHostRegister(memory, 4096, cudaHostRegisterMapped));
             OK(cudaHostUnregister(memory));
             launch(memory);
           }},
          {"freed",
           [] {
             int* memory = device<int>(32);
             OK(cudaFree(memory));  // at: free
             launch(memory);
           }},
          {"freed_pinned",
           [] {
             void* memory;
             OK(cudaMallocHost(&memory, 128));
             OK(cudaFreeHost(memory));
             launch(memory);
           }},
          {"freed_managed",
           [] {
             void* memory;
             OK(cudaMallocManaged(&memory, 128));
             OK(cudaFree(memory));
             launch(memory);
           }},
          {"reset",
           [] {
             int* memory = device<int>(32);
             OK(cudaDeviceReset());  // at: reset
             launch(memory);
           }},
          {"unmapped", [] { launch(mapped(true)); }},
          {"all_good",
           [] {
             void *pinned, *managed, *pooled, *pitched, *symbol;
             size_t pitch;
             OK(cudaMallocHost(&pinned, 128));
             OK(cudaMallocManaged(&managed, 128));
             OK(cudaMallocAsync(&pooled, 128, nullptr));
             OK(cudaMallocPitch(&pitched, &pitch, 128, 2));
             OK(cudaGetSymbolAddress(&symbol, on_device));
             for (void* memory : {pinned, managed, pooled, pitched, symbol, mapped(false)}) launch(memory);
           }},
          {"other_gpu", [] { launch(on_second_gpu()); }},
          {"peer",
           [] {
             int* memory = on_second_gpu();
             OK(cudaDeviceEnablePeerAccess(1, 0));
             launch(memory);
           }},
          {"repeated",
           [] {
             for (int i = 0; i < 100; ++i) launch(in_program + i % 2);
           }},
          {"two_bugs",
           [] {
             launch(in_program);
             mark<<<1, 32>>>(nullptr);
           }},
      });
}
