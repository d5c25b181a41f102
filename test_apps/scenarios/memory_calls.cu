// Copies, frees, host accesses, rejected launches, the quarantine, pools and leaks.
#include <ptrguard.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <vector>

#include "scenario.h"

struct Wrapped {
  int* data;
};

__global__ void mark(int* out) { out[threadIdx.x] = 1; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void through_table(int** table) { *table[0] = 1; }
__global__ void store(int** table, int* pointer) { *table = pointer; }
__global__ void slow(volatile int* done) {
  for (int i = 0; i < 200; ++i) __nanosleep(1000000);
  *done = 1;
}
__device__ int variable[4];

int host[1024];

void own_handler(int) {
  const char text[] = "own handler\n";
  _exit(write(1, text, sizeof text - 1) > 0 ? 5 : 6);
}

void touch(volatile int* pointer) {
  *pointer = 1;  // at: touch
}

int* pool_block(size_t offset, size_t count) {
  static int* arena = device<int>(1024);
  ptrguard_block_allocated(arena + offset, count * sizeof(int));
  return arena + offset;
}

int main(int argc, char** argv) {
  return run_scenario(argc, argv, {
    {"copy_past_end", [] { cudaMemcpy(device<int>(100), host, 1600, cudaMemcpyHostToDevice); }},
        {"copy_before_start",
         [] {
           device<int>(1);
           cudaMemcpy(host, device<int>(100) - 1, 400, cudaMemcpyDeviceToHost);
         }},
        {"memset_past_end", [] { cudaMemsetAsync(device<int>(100), 0, 401); }},
        {"peer_past_end", [] { cudaMemcpyPeer(device<int>(100), 0, device<int>(200), 0, 800); }},
        {"symbol_past_end", [] { cudaMemcpyFromSymbol(host, variable, 8, 12); }},
        {"volume_past_end",
         [] {
           cudaMemcpy3DParms copy{};
           copy.srcPtr = make_cudaPitchedPtr(host, 16, 16, 4);
           copy.dstPtr = make_cudaPitchedPtr(device<char>(16 * 4 * 2), 16, 16, 4);
           copy.extent = make_cudaExtent(16, 4, 3);
           copy.kind = cudaMemcpyHostToDevice;
           cudaMemcpy3D(&copy);
         }},
#if CUDART_VERSION >= 13000
        {"batch_past_end",
         [] {
           void* to[] = {device<int>(4), device<int>(4)};
           const void* from[] = {host, host};
           size_t sizes[] = {16, 20}, first = 0;
           cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream};
           cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, cudaStreamPerThread);
         }},
#endif
        {"copy_to_null", [] { cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice); }},
        {"address_of_pointer",
         [] {
           int* memory = device<int>(2);
           cudaMemcpy(&memory, host, 8, cudaMemcpyHostToDevice);
         }},
        {"memset_of_host", [] { cudaMemset(host, 0, 4); }},
        {"row_pointers",
         [] {
           std::vector<int*> rows{host, host + 8, host + 16};
           cudaMemcpy2D(device<int>(24), 32, rows.data(), 32, 32, 3, cudaMemcpyHostToDevice);
         }},
        {"host_side_faults",
         [] {
           char* pages = static_cast<char*>(mmap(nullptr, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
           mprotect(pages + 4096, 4096, PROT_NONE);
           cudaMemcpy(device<char>(8192), pages, 8192, cudaMemcpyHostToDevice);  // at: host_side_faults
         }},
        {"copy_from_guarded_page",
         [] {
           static void* page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
           signal(SIGSEGV, [](int) { mprotect(page, 4096, PROT_READ); });
           OK(cudaMemcpy(device<char>(4096), page, 4096, cudaMemcpyHostToDevice));
         }},
        {"graph_copies_freed",
         [] {
           cudaGraph_t graph;
           cudaGraphExec_t exec;
           cudaStream_t stream;
           int *from = device<int>(4), *to = device<int>(4);
           OK(cudaStreamCreate(&stream));
           OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
           OK(cudaMemcpyAsync(to, from, 16, cudaMemcpyDeviceToDevice, stream));
           OK(cudaStreamEndCapture(stream, &graph));
           OK(cudaGraphInstantiate(&exec, graph, 0));
           OK(cudaFree(from));
           cudaGraphLaunch(exec, stream);  // at: graph_copies_freed
         }},
        {"double_free",
         [] {
           int* memory = device<int>(4);
           OK(cudaFree(memory));  // at: first_free
           std::printf("free %d\n", cudaFree(memory));
         }},
        {"interior_free", [] { cudaFree(device<int>(4) + 1); }},
        {"free_host_on_device", [] { cudaFreeHost(device<int>(4)); }},
        {"host_free_on_device", [] { std::free(device<int>(4)); }}, {"touch_device", [] { touch(device<int>(4) + 1); }},
        {"touch_with_handler",
         [] {
           int* memory = device<int>(4);
           signal(SIGSEGV, own_handler);
           touch(memory);
         }},
        {"touch_freed_pinned",
         [] {
           int* pinned;
           OK(cudaMallocHost(&pinned, 16));
           OK(cudaFreeHost(pinned));
           touch(pinned);
         }},
        {"touch_null",
         [] {
           device<int>(1);
           touch(nullptr);
         }},
        {"too_many_threads", [] { mark<<<1, dim3(64, 32)>>>(device<int>(64)); }},
        {"empty_grid", [] { mark<<<0, 32>>>(device<int>(32)); }},
        {"tall_grid", [] { mark<<<dim3(1, 70000), 32>>>(device<int>(32)); }},
        {"much_shared", [] { mark<<<1, 32, 60000>>>(device<int>(32)); }},
        {"past_launch_bounds", [] { bounded<<<1, 128>>>(); }},
        {"too_many_to_cooperate", [] { cudaLaunchCooperativeKernel(bounded, 1000000, 64, nullptr); }},
        {"address_reuse",
         [] {
           int* first = device<int>(4);
           OK(cudaFree(first));
           std::printf("reused %d\n", device<int>(4) == first);
         }},
        {"free_waits",
         [] {
           int *done, *keeper = device<int>(1);
           OK(cudaMallocHost(&done, 4));
           *done = 0;
           slow<<<1, 1>>>(done);
           OK(cudaFree(device<int>(4)));
           std::printf("done %d\n", *done && keeper);
         }},
        {"all_memory",
         [] {
           size_t room, total;
           OK(cudaMemGetInfo(&room, &total));
           for (int round = 0; round < 3; ++round) OK(cudaFree(device<char>(room / 3 * 2)));
         }},
        {"unseen_stale_write",
         [] {
           int *stale = device<int>(1 << 20), **table = device<int*>(1);
           store<<<1, 1>>>(table, stale + 5);
           OK(cudaFree(stale));  // at: unseen_stale_write
           through_table<<<1, 1>>>(table);
         }},
        {"block_overflow",
         [] {
           int* block = pool_block(0, 30);
           pool_block(32, 32);
           mark<<<1, 32>>>(block);
         }},
        {"block_freed_twice",
         [] {
           int* block = pool_block(0, 32);
           ptrguard_block_freed(block);
           ptrguard_block_freed(block);
         }},
        {"block_freed_in_a_known_page",
         [] {
           int* arena = device<int>(1 << 20);
           ptrguard_block_allocated(arena + 64, 32 * sizeof(int));
           ptrguard_block_freed(arena + 64);
           for (int* out : {arena, arena, arena + 64}) mark<<<1, 32>>>(out);
         }},
        {"freed_in_a_known_page",
         [] {
           int* large = device<int>(1 << 20);
           for (int i = 0; i < 3; ++i) mark<<<1, 32>>>(large + 32 * i);
           OK(cudaFree(large));
           mark<<<1, 32>>>(large);
         }},
        {"leaks", [] {
           for (int i = 0; i < 3; ++i) device<char>(100);
           device<char>(1000);
           OK(cudaFree(device<char>(5)));
         }},
  });
}
