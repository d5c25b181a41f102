// Correct programs that a checker inside kernels could break or accuse. Each ends with an error if its result is wrong.
// link: -lcuda
#include <cooperative_groups.h>
#include <cuda.h>

#include <cuda/atomic>
#include <vector>

#include "deep.h"

__constant__ int weights[4] = {1, 2, 3, 4};
static __device__ int total;
__managed__ int visible = 5;

__global__ void store_at(int* out, const long* index) { out[*index + threadIdx.x] = 7; }
__global__ void by_distance(int* first, ptrdiff_t distance) { first[threadIdx.x + distance] = first[threadIdx.x] + 7; }
__global__ void by_stored_distance(char* first, const long* distance) {
  *reinterpret_cast<int*>(first + *distance) = 7;
}

__global__ void by_difference(int* first, int* second, const long* index) { first[*index + (second - first)] = 7; }

__global__ void from_the_end(int* const* end) { (*end)[-1] = 7; }
__global__ void link_up(int** slot, int* target) { *slot = target; }
__global__ void through_slot(int* const* slot, const long* index) { (*slot)[*index] = 7; }

// The hardware has no atomic for one byte, so the word that holds it is updated.
__global__ void last_byte(unsigned char* bytes, const long* index) {
  cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(bytes[*index]).fetch_add(7);
}

// As PyTorch updates a byte, and adds to a half.
__global__ void last_parts(unsigned char* bytes, unsigned short* halves, const long* index) {
  unsigned char* byte = bytes + *index;
  const size_t offset = reinterpret_cast<size_t>(byte) & 3;
  auto* word = reinterpret_cast<unsigned*>(byte - offset);
  const unsigned old = *word;
  atomicCAS(word, old, old + (7U << 8 * offset));
  unsigned short* half = halves + *index;
  if (reinterpret_cast<size_t>(half) % 4 == 0) atomicAdd(reinterpret_cast<unsigned*>(half), 7U);
}

__device__ __noinline__ void add_to(unsigned* word, unsigned amount) { atomicAdd(word, amount); }

// Counters of one byte each, of which a word holds four, and then of two bytes.
__global__ void last_counter(unsigned* bytes, unsigned* halves, const long* index) {
  const int i = static_cast<int>(*index);
  atomicAdd(&bytes[i / 4], 1U << 8 * (i % 4));
  atomicSub(&halves[static_cast<unsigned>(i) / 2], 1U << 16 * (static_cast<unsigned>(i) % 2));
  add_to(&halves[i / 2], (i & 1) != 0 ? 0x10000 : 1);
}

__global__ void last_word(const unsigned char* bytes, unsigned* out, const long* index) {
  const unsigned char* byte = bytes + *index;
  *out = *reinterpret_cast<const unsigned*>(byte - (reinterpret_cast<size_t>(byte) & 3));
}

struct Link {
  Link* next;
  int value;
};

// `previous` keeps the bounds of one node while `link` gets those of the next.
__global__ void reverse(Link* link, int* out) {
  Link* previous = nullptr;
  while (link != nullptr) {
    Link* next = link->next;
    if (previous != nullptr) link->value += previous->value;
    link->next = previous;
    previous = link;
    link = next;
  }
  *out = previous->value;
}

__global__ void on_the_heap(int* out, const long* count) {
  int* block = static_cast<int*>(malloc(*count * sizeof(int)));
  int own[8];
  int* volatile anywhere = *count % 2 == 0 ? own : block;
  for (int i = 0; i < *count; ++i) block[i] = anywhere[i % 8] = 7;
  *out = block[*count - 1];
  printf("from the kernel %d\n", *out);
  free(block);
}

static __global__ void with_variables(int* out) {
  static int calls = 0;
  total += weights[3] + visible + calls++;
  *out = total;
}

__global__ void much_shared(int* out, int count) {
  extern __shared__ int sized[];
  sized[count - 1 - threadIdx.x] = 7;
  __syncthreads();
  *out = sized[count - 1];
}

__global__ void together(int* out) {
  atomicAdd(out, 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x == 0) out[1] = out[0] == gridDim.x * blockDim.x ? 7 : 0;
}

__global__ void wait_for(const volatile int* flag) {
  while (*flag == 0) __nanosleep(1000);
}

struct Large {
  int* pointers[500];
};
__global__ void large_argument(Large large, const long* index) {
  large.pointers[*index][0] = large.pointers[499][1] + 7;
}

namespace {

void expect(const int* place, int value = 7) { OK(fetched(place) != value); }

int* biased(int* base, long first) {
  return reinterpret_cast<int*>(reinterpret_cast<uintptr_t>(base) - first * sizeof(int));
}

// The pointer lies in the middle of another allocation, and the index is data.
void biased_into_another() {
  int *other = zeros(1000), *own = zeros(100);
  const long first = own - (other + 500);
  store_at<<<1, 100>>>(biased(own, first), computed(first));
  expect(own + 99);
}

void distances() {
  int *first = zeros(100), *second = zeros(100);
  by_distance<<<1, 10>>>(first, second + 10 - first);
  by_stored_distance<<<1, 1>>>(reinterpret_cast<char*>(first), computed(sizeof(int) * (second + 30 - first)));
  by_difference<<<1, 1>>>(first, second, computed(40));
  store_at<<<1, 1>>>(first, computed(second + 50 - first));
  for (const int at : {19, 30, 40, 50}) expect(second + at);
}

void end_pointer() {
  int *out = zeros(128), **slot = device<int*>(1);
  link_up<<<1, 1>>>(slot, out + 128);
  from_the_end<<<1, 1>>>(slot);
  expect(out + 127);
}

void byte_atomic() {
  unsigned char* bytes = device<unsigned char>(5);
  OK(cudaMemset(bytes, 0, 5));
  last_byte<<<1, 1>>>(bytes, computed(4));
  OK(fetched(bytes + 4) != 7);
}

// With BUG=1, each reaches the word after the last.
void parts_of_words() {
  unsigned char* bytes = device<unsigned char>(5);
  unsigned short* halves = device<unsigned short>(5);
  OK(cudaMemset(bytes, 0, 5));
  OK(cudaMemset(halves, 0, 10));
  const long* index = computed(std::getenv("BUG") != nullptr ? 8 : 4);
  last_parts<<<1, 1>>>(bytes, halves, index);
  last_word<<<1, 1>>>(bytes, device<unsigned>(1), index);
  last_counter<<<1, 1>>>(reinterpret_cast<unsigned*>(bytes), reinterpret_cast<unsigned*>(halves), index);
  long* uploaded = device<long>(1);  // which a rehearsal knows
  const long last = std::getenv("BUG") != nullptr ? 8 : 4;
  OK(cudaMemcpy(uploaded, &last, sizeof last, cudaMemcpyHostToDevice));
  last_word<<<1, 1>>>(bytes, device<unsigned>(1), uploaded);
}

void list() {
  Link* head = nullptr;
  for (int i = 0; i < 7; ++i) {
    const Link link{head, 1};
    OK(cudaMemcpy(head = device<Link>(1), &link, sizeof link, cudaMemcpyHostToDevice));
  }
  int* out = zeros(1);
  reverse<<<1, 1>>>(head, out);
  expect(out);
}

void heap() {
  int* out = zeros(1);
  on_the_heap<<<1, 1>>>(out, computed(20));
  expect(out);
}

void variables() {
  int *out = zeros(1), start = 10;
  OK(cudaMemcpyToSymbol(total, &start, sizeof start));
  visible = 6;
  with_variables<<<1, 1>>>(out);
  with_variables<<<1, 1>>>(out);
  expect(out, 31);
  OK(cudaMemcpyFromSymbol(&start, total, sizeof start));
  OK(start != 31);
}

// Each kernel runs long after the host has given its address to a smaller block.
void reuse_in_stream_order() {
  const cudaStream_t stream = new_stream();
  int **slot = device<int*>(1), *flag;
  const long *far = computed(999), *near = computed(9);
  OK(cudaMallocHost(&flag, sizeof(int)));
  for (int round = 0; round < 2; ++round) {
    *flag = round == 0 ? 1 : 0;
    wait_for<<<1, 1, 0, stream>>>(flag);
    for (int i = 0; i < 10; ++i) {
      int* block;
      OK(cudaMallocAsync(&block, (i % 2 == 0 ? 1000 : 10) * sizeof(int), stream));
      link_up<<<1, 1, 0, stream>>>(slot, block);
      through_slot<<<1, 1, 0, stream>>>(slot, i % 2 == 0 ? far : near);
      OK(cudaFreeAsync(block, stream));
    }
    *flag = 1;
    OK(cudaStreamSynchronize(stream));
  }
}

// The graph keeps its address, and finds a longer allocation there.
void graph_outlives_allocation() {
  const cudaStream_t stream = new_stream();
  long* index = computed(9);
  int *first = zeros(10), *second;
  cudaGraphExec_t exec;
  OK(cudaGraphInstantiateWithFlags(&exec, captured(stream, [&] { store_at<<<1, 1, 0, stream>>>(first, index); }), 0));
  OK(cudaFree(first));
  second = zeros(100);
  if (second != first) return;
  set_to<<<1, 1, 0, stream>>>(index, 99);
  OK(cudaGraphLaunch(exec, stream));
  OK(cudaStreamSynchronize(stream));
  expect(second + 99);
  std::puts("same address");
}

void raised_shared_memory() {
  int* out = zeros(1);
  much_shared<<<1, 32, 128>>>(out, 32);
  OK(cudaFuncSetAttribute(much_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 64000));
  much_shared<<<1, 1024, 64000>>>(out, 16000);
  expect(out);
}

void cooperative() {
  int *out = zeros(2), each = 0, processors = 0;
  void* arguments[] = {&out};
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, together, 256, 0));
  OK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  OK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(together), each * processors, 256, arguments));
  expect(out + 1);
}

// It hangs if anything waits for the GPU between the two launches and the host's store.
void no_waiting(bool is_preloaded) {
  int *out = zeros(100), *flag, **slot = device<int*>(1);
  const long* index = computed(5);
  const cudaStream_t waiting = new_stream(), working = new_stream();
  OK(cudaMallocHost(&flag, sizeof(int)));
  OK(cudaMemcpy(slot, &out, sizeof out, cudaMemcpyHostToDevice));
  cudaFuncAttributes attributes;
  cudaFunction_t function;
  OK(is_preloaded ? cudaFuncGetAttributes(&attributes, through_slot)
                  : cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(through_slot)));
  *flag = 0;
  wait_for<<<1, 1, 0, waiting>>>(flag);
  through_slot<<<1, 1, 0, working>>>(slot, index);
  OK(cudaStreamSynchronize(working));
  *flag = 1;
  expect(out + 5);
}

void sizes_and_signatures() {
  int* out = zeros(25);
  CUdeviceptr begin;
  size_t bytes = 0, offset = 0;
  OK(cuMemGetAddressRange(&begin, &bytes, reinterpret_cast<CUdeviceptr>(out + 3)));
  OK(bytes != 100 || begin != reinterpret_cast<CUdeviceptr>(out));
  OK(cuPointerGetAttribute(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, begin));
  OK(bytes != 100);
  with_variables<<<1, 1>>>(out);
  cudaFunction_t function;
  CUmodule module;
  unsigned count = 0;
  OK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(with_variables)));
  OK(cuFuncGetParamInfo(function, 1, &offset, &bytes) != CUDA_ERROR_INVALID_VALUE);
  OK(cuFuncGetModule(&module, function));
  OK(cuModuleGetFunctionCount(&count, module));
  std::vector<CUfunction> all(count);
  OK(cuModuleEnumerateFunctions(all.data(), count, module));
  for (const CUfunction each : all) {
    const char* name;
    OK(cuFuncGetName(&name, each));
    OK(std::strstr(name, "ptrguard") != nullptr);
  }
  std::printf("kernels %u\n", count);
}

void large() {
  Large argument;
  for (int*& pointer : argument.pointers) pointer = zeros(2);
  large_argument<<<1, 1>>>(argument, computed(3));
  expect(argument.pointers[3]);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"biased", biased_into_another},
                       {"distances", distances},
                       {"end_pointer", end_pointer},
                       {"byte_atomic", byte_atomic},
                       {"parts_of_words", parts_of_words},
                       {"list", list},
                       {"heap", heap},
                       {"variables", variables},
                       {"reuse", reuse_in_stream_order},
                       {"graph_outlives", graph_outlives_allocation},
                       {"raised_shared_memory", raised_shared_memory},
                       {"cooperative", cooperative},
                       {"preloaded", [] { no_waiting(true); }},
                       {"not_preloaded", [] { no_waiting(false); }},
                       {"sizes_and_signatures", sizes_and_signatures},
                       {"large", large}});
}
