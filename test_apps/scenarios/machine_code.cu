// Kernels that tests build with neither PTX nor -lineinfo. A scenario has its bug unless FIXED is set.
#include <cuda_fp16.h>

#include "scenario.h"

const bool kFixed = std::getenv("FIXED") != nullptr;
const int kExtra = kFixed ? 0 : 1;

struct View {
  int count;
  const int* stale;
  int* data;
};
struct Table {
  int* rows[6];
};

struct Shape {
  int sizes[5];
  int rank;
};

__device__ int counters[40];
__constant__ int first_sizes[2], second_sizes[2];
__constant__ int* rows_in_constant[2];

__global__ void fill_view(View view) {
  if (threadIdx.x < view.count) view.data[threadIdx.x] = 1;
}
__global__ void fill_row(const __grid_constant__ Table table) { table.rows[blockIdx.x][threadIdx.x] = 1; }
__global__ void fill_either(int own, const __grid_constant__ Table table, const Table* other) {
  (threadIdx.x < own ? &table : other)->rows[blockIdx.x][threadIdx.x] = 1;
}
// The offset of each read lies before the array that it is of.
__global__ void fill_last(int* out, const __grid_constant__ Shape first, char, char,
                          const __grid_constant__ Shape second, int which) {
  out[first.sizes[which - 9] + second.sizes[which - 9] + first_sizes[which - 9] + second_sizes[which - 9]] = 1;
}
__global__ void fill_constant_row() { rows_in_constant[blockIdx.x][threadIdx.x] = 1; }
__global__ void count(int* counter) { atomicAdd(counter, 1); }
__global__ void append(int* out, int* counter) { out[atomicAdd(counter, 1)] = 1; }
__global__ void sum(int* total) { atomicAdd(total, threadIdx.x); }
__global__ void count_in_variable(int first) { counters[first + threadIdx.x] += 1; }

template <typename Index>
__global__ void transpose(float* out, Index width, Index height, Index first) {
  const Index i = first + blockIdx.x * static_cast<Index>(blockDim.x) + threadIdx.x;
  if (i - first < width * height) out[i % width * height + (i - first) / width] = 1;
}
__global__ void stride_over(double* out, size_t last) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i <= last; i += gridDim.x * blockDim.x) out[i] = 1;
}

__device__ __noinline__ void put(int* out, int index) { out[index] = index; }
__global__ void call_twice(int* out, int last) {
  put(out, threadIdx.x);
  put(out, last);
}
__device__ __noinline__ void add_to(int* number, int amount) { *number += amount; }
__global__ void call_by_address(int* out, int last) {
  int index = last - 3;
  add_to(&index, 3);
  out[index] = 1;
}
__device__ __noinline__ void count_from(int first, int* numbers, int count) {
  for (int i = 0; i < count; ++i) numbers[i] = first + i;
}
__global__ void call_with_array(int* out, int last) {
  int numbers[16];
  count_from(last - 15, numbers, 16);
  out[numbers[15 - threadIdx.x]] = 1;
}
__global__ void count_in_bytes(unsigned* counters, unsigned last) {
  if (threadIdx.x <= last) atomicAdd(&counters[threadIdx.x / 4], 1U << 8 * (threadIdx.x % 4));
}
__global__ void choose(int* out, int which, int last) {
  switch (which) {
    case 0: out[1] = 7; break;
    case 1: out[2] += 3; break;
    case 2: out[3] *= 5; break;
    case 3: out[4] ^= out[7]; break;
    case 4: out[5] -= out[8]; break;
    case 5: out[last] = out[9] / 3; break;
    case 6: out[6] = out[1] * out[2]; break;
    case 7: out[0] |= 64; break;
  }
}

__global__ void share(float* out, int last) {
  __shared__ float head[3];
  extern __shared__ __align__(256) float rest[];
  head[threadIdx.x % 3] = 1;
  rest[last - threadIdx.x] = 2;
  __syncthreads();
  out[threadIdx.x] = head[threadIdx.x % 3] + rest[last];
}
// ptxas reads these three with one load of four.
__global__ void sum_three(float* out) {
  __shared__ float three[3];
  three[threadIdx.x % 3] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = three[0] + three[1] + three[2];
}
// Each of these atomics is made on the word around its object.
__global__ void add_to_halves(__half* halves, unsigned short* shorts, int last) {
  __shared__ __half own[3];
  atomicAdd(own + last % 3, __half(1));
  atomicAdd(halves + last, own[0]);
  atomicCAS(shorts + last, 0, 1);
}
__global__ void keep_locally(int* out, int wanted) {
  int kept[64];
  for (int i = 0; i < wanted; ++i) kept[i] = out[i % 32];
  out[threadIdx.x] = kept[out[0] & 31];
}

// Nothing is left of the barrier but a NOP, and the index that was uploaded must not be believed after it.
__global__ void mend_index(int* out, int* index, bool mends) {
  if (mends && threadIdx.x == 0) *index = 0;
  if (mends) __syncwarp();
  out[*index] = 1;
}
#if __CUDA_ARCH__ >= 900
#define IN_PAIRS __cluster_dims__(2, 1, 1)
#else
#define IN_PAIRS
#endif
// The first lanes fetch a row each. For sm_120 the compiler asks whose block the tile is in, and has the lanes take
// turns.
__global__ void fetch_rows(int* out, const int* rows, unsigned count) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(16) int tile[4][8];
  __shared__ unsigned long long arrivals;
  const unsigned to = __cvta_generic_to_shared(tile[threadIdx.x]), barrier = __cvta_generic_to_shared(&arrivals);
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(barrier), "r"(blockDim.x) : "memory");
  __syncthreads();
  const unsigned bytes = threadIdx.x < count ? 32 : 0;
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %3, 0; "
      "@p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 32, [%2]; }" ::"r"(to),
      "l"(__cvta_generic_to_global(rows + 8 * threadIdx.x)), "r"(barrier), "r"(bytes)
      : "memory");
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(barrier)
               : "memory");
  out[threadIdx.x] = tile[threadIdx.x][0];
#endif
}
// For sm_120 this copy is a call.
__global__ void IN_PAIRS multicast_rows(const int* rows, unsigned count) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(16) int tile[4][8];
  __shared__ unsigned long long arrivals;
  const unsigned to = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&arrivals);
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(32 * count) : "memory");
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
      "[%0], [%1], %2, [%3], %4;" ::"r"(to),
      "l"(__cvta_generic_to_global(rows)), "r"(32 * count), "r"(barrier), "h"(static_cast<short>(1 << blockIdx.x))
      : "memory");
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(barrier)
               : "memory");
#endif
}
// The first lanes store a row each, or the first stores them all.
template <bool IsByOne>
__global__ void store_rows(int* rows, unsigned count) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(16) int tile[4][8];
  for (int& each : tile[threadIdx.x]) each = 7;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const unsigned row = IsByOne ? 0 : threadIdx.x, from = __cvta_generic_to_shared(tile[row]);
  unsigned long long policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  if (threadIdx.x < (IsByOne ? 1 : count))
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%0], [%1], %2, %3;" ::"l"(
                     __cvta_generic_to_global(rows + 8 * row)),
                 "r"(from), "r"(IsByOne ? 32 * count : 32), "l"(policy)
                 : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
#endif
}
// ptrguard does not decode this instruction.
__global__ void after_unknown(int* out, int last) {
  asm volatile("pmevent 1;" ::: "memory");
  out[last] = 1;
}
__global__ void cublasLookAlike(int* out, int last) { out[last] = 1; }

int on_host[32];
int* maybe_on_host() { return kFixed ? device<int>(32) : on_host; }

void index_from_memory() {
  int* index = device<int>(1);
  const int far = 40;
  OK(cudaMemcpy(index, &far, sizeof far, cudaMemcpyHostToDevice));
  mend_index<<<1, 32>>>(device<int>(32), index, kFixed);
}

void unwritten_counter() {
  int* counter = device<int>(1);
  if (kFixed) OK(cudaMemset(counter, 0, sizeof(int)));
  append<<<1, 32>>>(device<int>(32), counter);
}

void indexed_arguments() {
  const int first[2] = {900, 3}, second[2] = {900, 4};
  OK(cudaMemcpyToSymbol(first_sizes, first, sizeof first));
  OK(cudaMemcpyToSymbol(second_sizes, second, sizeof second));
  fill_last<<<1, 1>>>(device<int>(32), {{900, 10, 900, 900, 900}, 900}, 99, 99,
                      {{900, 14 + kExtra, 900, 900, 900}, 900}, 10);
}

void table_in_constant() {
  int* const rows[2] = {device<int>(32), maybe_on_host()};
  OK(cudaMemcpyToSymbol(rows_in_constant, rows, sizeof rows));
  fill_constant_row<<<2, 32>>>();
}

void table_by_value() {
  Table table{{device<int>(32), device<int>(32), maybe_on_host(), on_host, on_host, on_host}};
  fill_row<<<3, 32>>>(table);
}

void table_by_address() {
  Table table{{device<int>(32), device<int>(32), maybe_on_host(), on_host, on_host, on_host}};
  fill_either<<<3, 32>>>(32, table, nullptr);
}

template <typename Index>
void divide(Index first) {
  transpose<Index><<<5, 128>>>(device<float>(17 * 31 - kExtra), 17, 31, first);
}

int main(int argc, char** argv) {
  return run_scenario(
      argc, argv,
      {
          {"member",
           [] {
             fill_view<<<1, 32>>>({32, on_host, maybe_on_host()});
           }},
          {"table_by_value", table_by_value},
          {"table_by_address", table_by_address},
          {"table_in_constant", table_in_constant},
          {"counter", [] { count<<<2, 64>>>(maybe_on_host()); }},
          {"sum", [] { sum<<<2, 64>>>(maybe_on_host()); }},
          {"unwritten_counter", unwritten_counter},
          {"indexed_arguments", indexed_arguments},
          {"halves", [] { add_to_halves<<<1, 1>>>(device<__half>(3), device<unsigned short>(3), 2 + 2 * kExtra); }},
          {"variable", [] { count_in_variable<<<1, 32>>>(8 + kExtra); }},
          {"signed_division", [] { divide<int>(34); }},
          {"unsigned_division", [] { divide<unsigned>(0); }},
          {"long_division", [] { divide<long>(17L << 40); }},
          {"long_loop", [] { stride_over<<<4, 64>>>(device<double>(3000000), 2999999 + kExtra); }},
          {"call", [] { call_twice<<<1, 32>>>(device<int>(32), 31 + kExtra); }},
          {"call_by_address", [] { call_by_address<<<1, 1>>>(device<int>(32), 31 + kExtra); }},
          {"call_with_array", [] { call_with_array<<<1, 1>>>(device<int>(32), 31 + kExtra); }},
          {"packed_counters",
           [] { count_in_bytes<<<1, 32>>>(reinterpret_cast<unsigned*>(device<char>(18)), 19 + kExtra); }},
          {"switch", [] { choose<<<1, 1>>>(device<int>(32), 5, 31 + kExtra); }},
          {"shared", [] { share<<<1, 32, 128>>>(device<float>(32), 31 + kExtra); }},
          {"widened_load", [] { sum_three<<<1, 32>>>(device<float>(32)); }},
          {"local", [] { keep_locally<<<1, 32>>>(device<int>(32), 64 + kExtra); }},
          {"index_from_memory", index_from_memory},
          {"bulk_rows", [] { fetch_rows<<<1, 4>>>(device<int>(4), device<int>(24), 3 + kExtra); }},
          {"multicast", [] { multicast_rows<<<2, 1>>>(device<int>(24), 3 + kExtra); }},
          {"bulk_stores", [] { store_rows<false><<<1, 4>>>(device<int>(24), 3 + kExtra); }},
          {"one_bulk_store", [] { store_rows<true><<<1, 4>>>(device<int>(24), 3 + kExtra); }},
          {"unknown_instruction", [] { after_unknown<<<1, 1>>>(device<int>(32), 32); }},
          {"vendor", [] { cublasLookAlike<<<1, 1>>>(device<int>(32), 32); }},
      });
}
