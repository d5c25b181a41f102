// Correct programs that make less common calls and use less common instructions, and check the answers.
// link: -lcuda
#include <alloca.h>
#include <cuda.h>

#include <chrono>
#include <thread>
#include <vector>

#include "deep.h"

#define EXPECT(condition) OK(!(condition))

static const bool bug = std::getenv("BUG") != nullptr;

__device__ long numbers[2];

__global__ void __launch_bounds__(256) count_up(int* out) { out[threadIdx.x] = threadIdx.x; }  // at: count_up

__global__ void gather(int4* out, cudaTextureObject_t texture) { *out = tex2Dgather<int4>(texture, 1, 1, 0); }

__device__ __noinline__ int sum_on_stack(int count) {
  auto* terms = static_cast<volatile int*>(alloca(count * sizeof(int)));
  for (int i = 0; i < count; ++i) terms[i] = i;
  int sum = count > 20 ? sum_on_stack(count - 20) : 0;
  for (int i = 0; i < count; ++i) sum += terms[i];
  return sum;
}
__global__ void sums(int* out) { out[threadIdx.x] = sum_on_stack(threadIdx.x); }

static void stack() {
  int* out = zeros(32);
  sums<<<1, 32>>>(out);
  EXPECT(fetched(out + 5) == 10 && fetched(out + 31) == 465 + 55);
}

static void forked_capture() {
  cudaStream_t origin = new_stream(), branch = new_stream();
  cudaEvent_t event;
  OK(cudaEventCreate(&event));
  int* out = zeros(8);
  OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  OK(cudaEventRecord(event, origin));
  OK(cudaStreamWaitEvent(branch, event));
  count_up<<<1, 8, 0, branch>>>(out);
  OK(cudaEventRecord(event, branch));
  OK(cudaStreamWaitEvent(origin, event));
  OK(cudaStreamDestroy(branch));
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  OK(cudaStreamEndCapture(origin, &graph));
  OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  OK(cudaGraphLaunch(exec, nullptr));
  EXPECT(fetched(out + 7) == 7);
}

static void occupancy() {
  cudaFunction_t function;
  OK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(count_up)));
  int grid = 0, block = 0, light = 0, heavy = 0;
  OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, nullptr, 0, 0));
  EXPECT(block == 256 && grid > 0);
  OK(cuOccupancyMaxPotentialBlockSize(
      &grid, &block, function, [](int threads) { return size_t{8} * threads; }, 0, 128));
  EXPECT(block == 128);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&light, count_up, 128, 0));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&heavy, count_up, 128, 40 << 10));
  EXPECT(heavy > 0 && heavy < light);
  size_t shared = 0;
  OK(cudaOccupancyAvailableDynamicSMemPerBlock(&shared, count_up, 8, 128));
  EXPECT(shared > 0 && shared < 40 << 10);
}

constexpr int kTileBytes = 40000;

__global__ void tiled(int* out) {
  __shared__ int tile[kTileBytes / sizeof(int)];
  tile[threadIdx.x] = 7;
  __syncthreads();
  *out = tile[blockDim.x - 1 - threadIdx.x];
}

static void built_for_an_older_gpu() {
  cudaFuncAttributes attributes{};
  OK(cudaFuncGetAttributes(&attributes, count_up));
  std::printf("PTX for %d\n", attributes.ptxVersion);
}

static void static_shared() {
  constexpr int kRest = (48 << 10) - kTileBytes;
  cudaFuncAttributes with{}, without{};
  OK(cudaFuncGetAttributes(&with, tiled));
  OK(cudaFuncGetAttributes(&without, count_up));
  EXPECT(with.sharedSizeBytes == kTileBytes && with.maxDynamicSharedSizeBytes == kRest && without.sharedSizeBytes == 0);
  int blocks = 0, most = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, 32, 0));
  EXPECT(blocks > 0 && blocks < 6);
  int* out = zeros(1);
  tiled<<<1, 32, kRest + bug>>>(out);  // at: too_much_shared
  EXPECT(cudaGetLastError() == cudaSuccess && fetched(out) == 7);
  OK(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  EXPECT(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, most) != cudaSuccess);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  OK(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, most - kTileBytes));
}

static void settings() {
  unsigned flags = 0;
  OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  OK(cudaGetDeviceFlags(&flags));
  EXPECT((flags & cudaDeviceScheduleMask) == cudaDeviceScheduleBlockingSync);
  cudaFuncCache cache;
  OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
  OK(cudaDeviceGetCacheConfig(&cache));
  EXPECT(cache == cudaFuncCachePreferShared);
  cudaStream_t first = new_stream(), second = new_stream();
  cudaStreamAttrValue set{}, got{};
  set.syncPolicy = cudaSyncPolicyYield;
  OK(cudaStreamSetAttribute(first, cudaStreamAttributeSynchronizationPolicy, &set));
  OK(cudaStreamCopyAttributes(second, first));
  OK(cudaStreamGetAttribute(second, cudaStreamAttributeSynchronizationPolicy, &got));
  EXPECT(got.syncPolicy == cudaSyncPolicyYield);
  cudaDeviceProp properties;
  OK(cudaGetDeviceProperties(&properties, 0));
  EXPECT(properties.maxTexture2D[1] >= 65536 && properties.maxTexture3D[2] >= 2048);
  CUuuid id{};
  int bus = -1;
  OK(cuDeviceGetUuid(&id, 0));
  OK(cudaDeviceGetAttribute(&bus, cudaDevAttrPciBusId, 0));
  EXPECT(std::memcmp(&id, &properties.uuid, sizeof id) == 0 && bus == properties.pciBusID);
  void* pinned = nullptr;
  OK(cudaHostAlloc(&pinned, 16, cudaHostAllocWriteCombined));
  OK(cudaHostGetFlags(&flags, pinned));
  EXPECT((flags & cudaHostAllocWriteCombined) != 0);
}

static void arrays() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaArray_t first, second, line;
  OK(cudaMallocArray(&first, &format, 2, 2, cudaArrayTextureGather));
  OK(cudaMallocArray(&second, &format, 2, 2));
  OK(cudaMallocArray(&line, &format, 4));
  const std::vector<int> in{1, 2, 3, 4};
  std::vector<int> out(4);
  OK(cudaMemcpy2DToArrayAsync(first, 0, 0, in.data(), 8, 8, 2, cudaMemcpyHostToDevice));
  OK(cudaMemcpy2DArrayToArray(second, 0, 0, first, 4, 0, 4, 2));
  cudaResourceDesc resource{cudaResourceTypeArray, {{first}}};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  int4* corners = device<int4>(1);
  gather<<<1, 1>>>(corners, texture);
  const int4 got = fetched(corners);
  EXPECT(got.x == 3 && got.y == 4 && got.z == 2 && got.w == 1);
  OK(cudaMemcpy2DFromArrayAsync(out.data(), 8, second, 0, 0, 4, 2, cudaMemcpyDeviceToHost));
  OK(cudaDeviceSynchronize());
  EXPECT((out == std::vector<int>{2, 0, 4, 0}));
  OK(cuMemcpyHtoA(reinterpret_cast<CUarray>(line), 4, in.data(), 12));
  OK(cuMemcpyAtoH(out.data(), reinterpret_cast<CUarray>(line), 8, 8));
  EXPECT((out == std::vector<int>{2, 3, 4, 0}));
}

static void memory_nodes() {
  cudaGraph_t graph;
  OK(cudaGraphCreate(&graph, 0));
  cudaMemAllocNodeParams memory{};
  memory.poolProps.allocType = cudaMemAllocationTypePinned;
  memory.poolProps.location = {cudaMemLocationTypeDevice, 0};
  memory.bytesize = 32 * sizeof(int);
  cudaGraphNode_t allocation, kernel, copy, release;
  OK(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &memory));
  void* arguments[] = {&memory.dptr};
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(count_up), 1, bug ? 33U : 32U, 0, arguments, nullptr};
  OK(cudaGraphAddKernelNode(&kernel, graph, &allocation, 1, &launch));
  OK(cudaGraphAddMemcpyNodeToSymbol(&copy, graph, &kernel, 1, numbers, static_cast<int*>(memory.dptr) + 2, sizeof(long),
                                    sizeof(long), cudaMemcpyDeviceToDevice));
  OK(cudaGraphAddMemFreeNode(&release, graph, &copy, 1, memory.dptr));
  cudaGraphExec_t exec;
  OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  for (int i = 0; i < 2; ++i) OK(cudaGraphLaunch(exec, nullptr));
  long copied = 0;
  OK(cudaMemcpyFromSymbol(&copied, numbers, sizeof copied, sizeof(long)));
  EXPECT(copied == 0x300000002);
  OK(cudaDeviceGraphMemTrim(0));
}

static void pool_of_a_peer() {
  int* out;
  OK(cudaMallocAsync(&out, sizeof(int), nullptr));
  OK(cudaDeviceSynchronize());
  cudaMemPool_t pool;
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite};
  if (!bug) OK(cudaMemPoolSetAccess(pool, &access, 1));
  OK(cudaSetDevice(1));
  count_up<<<1, 1>>>(out);
}

__global__ void copy_number(long* out) { *out = numbers[0]; }

// A capture forks to the second GPU, whose node has that GPU's variables and stream-ordered memory.
static void graph_of_two_gpus() {
  const long number = 8;
  OK(cudaSetDevice(1));
  OK(cudaMemcpyToSymbol(numbers, &number, sizeof number));
  cudaStream_t there = new_stream();
  cudaEvent_t forked, joined;
  OK(cudaEventCreate(&joined));
  OK(cudaSetDevice(0));
  long* out;
  OK(cudaMallocAsync(&out, sizeof *out, there));
  OK(cudaStreamSynchronize(there));
  cudaStream_t here = new_stream();
  OK(cudaEventCreate(&forked));
  const auto work = [&] {
    OK(cudaEventRecord(forked, here));
    OK(cudaSetDevice(1));
    OK(cudaStreamWaitEvent(there, forked));
    copy_number<<<1, 1, 0, there>>>(out);
    OK(cudaEventRecord(joined, there));
    OK(cudaSetDevice(0));
    OK(cudaStreamWaitEvent(here, joined));
  };
  cudaGraphExec_t exec;
  OK(cudaGraphInstantiate(&exec, captured(here, work), 0));
  OK(cudaGraphLaunch(exec, here));
  OK(cudaStreamSynchronize(here));
  EXPECT(fetched(out) == number);
}

static void limits_of_two_gpus() {
  size_t free, total;
  OK(cudaMemGetInfo(&free, &total));
  for (const int gpu : {0, 1}) {
    OK(cudaSetDevice(gpu));
    int* out = device<int>(total / 6);
    if (gpu == 0 || !bug) OK(cudaFuncSetAttribute(count_up, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    count_up<<<1, 1, 60000>>>(out);
  }
}

static void graphs_share_memory() {
  size_t free, total;
  OK(cudaMemGetInfo(&free, &total));
  cudaStream_t stream = new_stream();
  captured(stream, [&] {
    for (int i = 0; i < 4; ++i) {
      void* memory;
      OK(cudaMallocAsync(&memory, total / 3, stream));
      OK(cudaFreeAsync(memory, stream));
    }
  });
}

static void reset_in_capture() {
  OK(cudaStreamBeginCapture(new_stream(), cudaStreamCaptureModeGlobal));
  OK(cudaDeviceReset());
  EXPECT(fetched(computed(3)) == 3);
}

// One thread's free must not spoil a capture that another begins meanwhile.
static void frees_beside_captures() {
  const auto work = [] {
    cudaStream_t stream = new_stream();
    for (int i = 0; i < 5000; ++i) {
      long* place = device<long>(1);
      cudaGraph_t graph;
      OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
      set_to<<<1, 1, 0, stream>>>(place, 1);
      OK(cudaStreamEndCapture(stream, &graph));
      OK(cudaGraphDestroy(graph));
      OK(cudaFree(place));
    }
  };
  std::thread others[] = {std::thread(work), std::thread(work), std::thread(work), std::thread(work)};
  for (std::thread& other : others) other.join();
}

static void own_pool() {
  cudaMemPoolProps properties{cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice, 0}};
  cudaMemPool_t pool, current;
  OK(cudaMemPoolCreate(&pool, &properties));
  const auto count = [&](cudaMemPoolAttr attribute) {
    uint64_t bytes = 1;
    OK(cudaMemPoolGetAttribute(pool, attribute, &bytes));
    return bytes;
  };
  uint64_t threshold = 1 << 20;
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  EXPECT(count(cudaMemPoolAttrReleaseThreshold) == threshold);
  cudaMemAccessFlags rights;
  OK(cudaMemPoolGetAccess(&rights, pool, &properties.location));
  EXPECT(rights == cudaMemAccessFlagsProtReadWrite);
  OK(cudaDeviceSetMemPool(0, pool));
  void* memory;
  OK(cudaMallocAsync(&memory, 4096, nullptr));
  EXPECT(count(cudaMemPoolAttrUsedMemCurrent) == 4096 && count(cudaMemPoolAttrReservedMemCurrent) >= 4096);
  OK(cudaFreeAsync(memory, nullptr));
  OK(cudaDeviceSynchronize());
  EXPECT(count(cudaMemPoolAttrUsedMemCurrent) == 0 && count(cudaMemPoolAttrUsedMemHigh) == 4096);
  OK(cudaMemPoolDestroy(pool));
  OK(cudaDeviceGetMemPool(&current, 0));
  EXPECT(current != pool);
}

static void advice() {
  constexpr size_t kHalf = 2 << 20;
  char* memory;
  OK(cudaMallocManaged(&memory, 2 * kHalf));
#if CUDART_VERSION >= 13000
  const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
  OK(cudaMemPrefetchAsync(memory, kHalf, gpu, 0));
#else
  const int gpu = 0;
  OK(cudaMemPrefetchAsync(memory, kHalf, gpu));
#endif
  OK(cudaMemAdvise(memory + kHalf, kHalf, cudaMemAdviseSetReadMostly, gpu));
  const auto said = [&](cudaMemRangeAttribute attribute, size_t offset, size_t size) {
    int value = 7;
    OK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, memory + offset, size));
    return value;
  };
  EXPECT(said(cudaMemRangeAttributeReadMostly, kHalf, kHalf) == 1);
  EXPECT(said(cudaMemRangeAttributeReadMostly, 0, 2 * kHalf) == 0);
  EXPECT(said(cudaMemRangeAttributeLastPrefetchLocation, 0, kHalf) == 0);
  EXPECT(said(cudaMemRangeAttributeLastPrefetchLocation, 0, 2 * kHalf) == cudaInvalidDeviceId);
}

static void edited_graph() {
#if CUDART_VERSION >= 13000
  int *first = zeros(8), *second = zeros(8), *copy = zeros(8);
  cudaGraph_t graph;
  cudaGraphNode_t spare, kernel;
  OK(cudaGraphCreate(&graph, 0));
  cudaGraphNodeParams fill{cudaGraphNodeTypeMemset}, launch{cudaGraphNodeTypeKernel};
  fill.memset = {first, 0, 9, sizeof(int), 8, 1};
  void* arguments[] = {&second};
  launch.kernel = {reinterpret_cast<void*>(count_up), 1, 8, 0, arguments, nullptr};
  OK(cudaGraphAddNode(&spare, graph, nullptr, nullptr, 0, &fill));
  OK(cudaGraphAddNode(&kernel, graph, &spare, nullptr, 1, &launch));
  cudaKernelNodeAttrValue priority{}, got{};
  priority.priority = -1;
  OK(cudaGraphKernelNodeSetAttribute(kernel, cudaKernelNodeAttributePriority, &priority));
  OK(cudaGraphKernelNodeGetAttribute(kernel, cudaKernelNodeAttributePriority, &got));
  EXPECT(got.priority == -1);
  cudaStream_t stream = new_stream();
  OK(cudaStreamBeginCaptureToGraph(stream, graph, &kernel, nullptr, 1, cudaStreamCaptureModeGlobal));
  OK(cudaMemcpyAsync(copy, second, 8 * sizeof(int), cudaMemcpyDeviceToDevice, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  size_t edges = 0;
  OK(cudaGraphRemoveDependencies(graph, &spare, &kernel, nullptr, 1));
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  EXPECT(edges == 1);
  OK(cudaGraphDestroyNode(spare));
  cudaGraphExec_t exec;
  cudaGraphInstantiateParams parameters{};
  OK(cudaGraphInstantiateWithParams(&exec, graph, &parameters));
  OK(cudaGraphLaunch(exec, nullptr));
  EXPECT(fetched(first + 7) == 0 && fetched(copy + 7) == 7);
  arguments[0] = &first;
  OK(cudaGraphExecNodeSetParams(exec, kernel, &launch));
  OK(cudaGraphLaunch(exec, nullptr));
  EXPECT(fetched(first + 7) == 7);
  unsigned long long flags = 0;
  OK(cudaGraphInstantiate(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  OK(cudaGraphExecGetFlags(exec, &flags));
  EXPECT(flags == cudaGraphInstantiateFlagAutoFreeOnLaunch);
#endif
}

static void batch() {
#if CUDART_VERSION >= 13000
  const long values[] = {3, 4};
  long* both = device<long>(2);
  void* to[] = {both + 1, both};
  const void* from[] = {values, values + 1};
  size_t sizes[] = {sizeof(long), sizeof(long)}, first = 0;
  cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream};
  OK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, cudaStreamPerThread));
  EXPECT(fetched(both) == 4 && fetched(both + 1) == 3);
#endif
}

// The stream is held back. One source changes after the call, and the other before its turn.
static void batch_sources() {
#if CUDART_VERSION >= 13000
  static long late = 0;
  long *both = device<long>(2), *early;
  OK(cudaMallocHost(&early, sizeof *early));
  *early = 3;
  cudaStream_t stream = new_stream();
  const auto write_late = [](void*) {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    late = 4;
  };
  OK(cudaLaunchHostFunc(stream, write_late, nullptr));
  void* to[] = {both, both + 1};
  const void* from[] = {early, &late};
  size_t sizes[] = {sizeof(long), sizeof(long)}, firsts[] = {0, 1};
  cudaMemcpyAttributes attributes[] = {{cudaMemcpySrcAccessOrderDuringApiCall}, {cudaMemcpySrcAccessOrderStream}};
  OK(cudaMemcpyBatchAsync(to, from, sizes, 2, attributes, firsts, 2, stream));
  *early = 0;
  OK(cudaStreamSynchronize(stream));
  EXPECT(fetched(both) == 3 && fetched(both + 1) == 4);
#endif
}

static void host_pool() {
#if CUDART_VERSION >= 12020
  cudaMemPoolProps properties{cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeHostNuma, 0}};
  properties.maxSize = 64 << 20;
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  cudaMemPool_t pool;
  int* out;
  OK(cudaMemPoolCreate(&pool, &properties));
  OK(cudaMemPoolSetAccess(pool, &access, 1));
  EXPECT(cudaMallocFromPoolAsync(&out, 256 << 20, pool, nullptr) == cudaErrorMemoryAllocation);
  cudaGetLastError();
  OK(cudaMallocFromPoolAsync(&out, 32 * sizeof(int), pool, nullptr));
  count_up<<<1, bug ? 33 : 32>>>(out);
  OK(cudaDeviceSynchronize());
  EXPECT(out[31] == 31);
  OK(cudaFreeAsync(out, nullptr));
#endif
}

static cudaGraphNode_t add_setter(cudaGraph_t graph, long* place, long value) {
  void* arguments[] = {&place, &value};
  const cudaKernelNodeParams parameters{reinterpret_cast<void*>(set_to), dim3(1), dim3(1), 0, arguments, nullptr};
  cudaGraphNode_t node;
  OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  return node;
}

static long result_of(cudaGraphExec_t exec, const long* place) {
  OK(cudaGraphLaunch(exec, nullptr));
  return fetched(place);
}

// An executable graph has a copy of its child.
static void own_child() {
  long* place = device<long>(1);
  cudaGraph_t graph, child;
  cudaGraphNode_t node;
  cudaGraphExec_t exec;
  for (cudaGraph_t* made : {&graph, &child}) OK(cudaGraphCreate(made, 0));
  add_setter(child, place, 1);
  OK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
  OK(cudaGraphInstantiate(&exec, graph, 0));
  size_t count = 1;
  long value = 2;
  void* arguments[] = {&place, &value};
  const cudaKernelNodeParams parameters{reinterpret_cast<void*>(set_to), dim3(1), dim3(1), 0, arguments, nullptr};
  OK(cudaGraphChildGraphNodeGetGraph(node, &child));
  OK(cudaGraphGetNodes(child, &node, &count));
  OK(cudaGraphKernelNodeSetParams(node, &parameters));
  EXPECT(result_of(exec, place) == 1);
  cudaGraphExecUpdateResultInfo result;
  OK(cudaGraphExecUpdate(exec, graph, &result));
  EXPECT(result_of(exec, place) == 2);
}

// An update pairs nodes by their edges, in whichever order they were made.
static void turned_edge() {
  long* place = device<long>(1);
  const auto graph_with = [&](int edges, int first) {
    cudaGraph_t graph;
    OK(cudaGraphCreate(&graph, 0));
    const cudaGraphNode_t nodes[] = {add_setter(graph, place, 1), add_setter(graph, place, 2)};
    if (edges == 0) return graph;
#if CUDART_VERSION >= 13000
    OK(cudaGraphAddDependencies(graph, &nodes[first], &nodes[1 - first], nullptr, 1));
#else
    OK(cudaGraphAddDependencies(graph, &nodes[first], &nodes[1 - first], 1));
#endif
    return graph;
  };
  cudaGraphExec_t exec;
  cudaGraphExecUpdateResultInfo result;
  OK(cudaGraphInstantiate(&exec, graph_with(1, 0), 0));
  EXPECT(result_of(exec, place) == 2);
  OK(cudaGraphExecUpdate(exec, graph_with(1, 1), &result));
  EXPECT(result_of(exec, place) == 1);
  EXPECT(cudaGraphExecUpdate(exec, graph_with(0, 0), &result) == cudaErrorGraphExecUpdateFailure);
  cudaGetLastError();
}

static void spoilt_captures() {
  long* place = computed(0);
  cudaStream_t stream, fork = new_stream();
  cudaEvent_t event;
  OK(cudaStreamCreate(&stream));
  OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const auto ending_after = [&](const std::function<void()>& work) {
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    return cudaStreamEndCapture(stream, &graph);
  };
  const auto forked = [&] {
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(fork, event));
    set_to<<<1, 1, 0, fork>>>(place, 1);
  };
  EXPECT(ending_after([] { EXPECT(cudaDeviceSynchronize() == cudaErrorStreamCaptureUnsupported); }) ==
         cudaErrorStreamCaptureInvalidated);
  EXPECT(ending_after([&] { EXPECT(cudaMemsetAsync(place, 0, 8) == cudaErrorStreamCaptureImplicit); }) ==
         cudaErrorStreamCaptureInvalidated);
  EXPECT(ending_after(forked) == cudaErrorStreamCaptureUnjoined);
  cudaGetLastError();
}

static void untimed_events() {
  cudaEvent_t timed, untimed;
  float time;
  OK(cudaEventCreate(&timed));
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  EXPECT(cudaEventElapsedTime(&time, timed, timed) == cudaErrorInvalidResourceHandle);
  for (cudaEvent_t event : {timed, untimed}) OK(cudaEventRecord(event));
  OK(cudaDeviceSynchronize());
  OK(cudaEventElapsedTime(&time, timed, timed));
  EXPECT(cudaEventElapsedTime(&time, timed, untimed) == cudaErrorInvalidResourceHandle);
  cudaGetLastError();
}

static void physical_memory_runs_out() {
  CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  size_t free, total;
  OK(cudaMemGetInfo(&free, &total));
  const size_t most = total / 3 * 2 >> 21 << 21;
  CUmemGenericAllocationHandle first, second;
  OK(cuMemCreate(&first, most, &properties, 0));
  EXPECT(cuMemCreate(&second, most, &properties, 0) == CUDA_ERROR_OUT_OF_MEMORY);
  OK(cuMemRelease(first));
  OK(cuMemCreate(&second, most, &properties, 0));
}

static void rejected_in_capture() {
  int* out = device<int>(2048);
  cudaStream_t stream = new_stream();
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  count_up<<<1, bug ? 2048 : 256, 0, stream>>>(out);  // at: rejected
  cudaStreamEndCapture(stream, &graph);
}

static void library() {
#if CUDART_VERSION >= 12080
  const char* ptx =
      ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry seven(.param .u64 out) {"
      " .reg .b64 %out; ld.param.u64 %out, [out]; st.u32 [%out], 7; ret; }";
  cudaLibrary_t loaded;
  cudaKernel_t kernel;
  OK(cudaLibraryLoadData(&loaded, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cudaLibraryGetKernel(&kernel, loaded, "seven"));
  int* out = zeros(1);
  void* arguments[] = {&out};
  OK(cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, arguments, 0, nullptr));
  EXPECT(fetched(out) == 7);
  OK(cudaLibraryUnload(loaded));
#endif
}

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"occupancy", occupancy},
                       {"static_shared", static_shared},
                       {"settings", settings},
                       {"arrays", arrays},
                       {"memory_nodes", memory_nodes},
                       {"forked_capture", forked_capture},
                       {"stack", stack},
                       {"pool_of_a_peer", pool_of_a_peer},
                       {"own_pool", own_pool},
                       {"advice", advice},
                       {"edited_graph", edited_graph},
                       {"batch", batch},
                       {"graph_of_two_gpus", graph_of_two_gpus},
                       {"limits_of_two_gpus", limits_of_two_gpus},
                       {"graphs_share_memory", graphs_share_memory},
                       {"reset_in_capture", reset_in_capture},
                       {"frees_beside_captures", frees_beside_captures},
                       {"physical_memory_runs_out", physical_memory_runs_out},
                       {"batch_sources", batch_sources},
                       {"host_pool", host_pool},
                       {"own_child", own_child},
                       {"built_for_an_older_gpu", built_for_an_older_gpu},
                       {"turned_edge", turned_edge},
                       {"spoilt_captures", spoilt_captures},
                       {"untimed_events", untimed_events},
                       {"rejected_in_capture", rejected_in_capture},
                       {"library", library}});
}
