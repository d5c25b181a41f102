// Bad accesses that no rehearsal can foresee, since a kernel works out each index.
#include <cuda_pipeline.h>
#include <mma.h>

#include <cuda/barrier>
#include <thread>
#include <vector>

#include "deep.h"

__device__ int table[64];
__constant__ int factor = 3;

__global__ void store_at(int* out, const long* index) {
  out[*index + threadIdx.x] = 7;  // at: store
}

__global__ void load_at(int* out, const int* in, const long* index) {
  const int value = in[*index];  // at: load
  *out = value + 1;
}

__global__ void one_thread_strays(float4* out, const long* index) {
  const bool strays = blockIdx.y == 2 && threadIdx.x == 5;
  out[strays ? *index : 0] = float4{1, 2, 3, 4};  // at: vector
}

__global__ void unrolled(int* out, const long* index) {
#pragma unroll
  for (int i = 0; i < 8; ++i) out[*index + 2 * i] = i;  // at: unrolled
}

__global__ void count_at(int* counts, const long* index) {
  atomicAdd(&counts[*index], 1);  // at: atomic
}

__global__ void in_shared(int* out, const long* index, bool dynamic) {
  __shared__ int fixed[32], other[32];
  extern __shared__ int sized[];
  other[threadIdx.x] = 5;
  fixed[threadIdx.x] = sized[threadIdx.x] = 0;
  __syncthreads();
  if (dynamic) {
    sized[*index] = 1;  // at: dynamic
  } else {
    atomicExch(&fixed[*index], 1);  // at: static
  }
  __syncthreads();
  atomicAdd(out, other[threadIdx.x] + fixed[31 - threadIdx.x] + sized[31 - threadIdx.x]);
}

__global__ void in_variable(const long* index) {
  table[*index] = factor;  // at: variable
}

__global__ void through_table(int* const* rows, const long* index) {
  rows[threadIdx.x][*index] = 1;  // at: row
}

struct View {
  int length;
  int* data;
};

__global__ void through_member(View view, const long* index) {
  view.data[*index] = view.length;  // at: member
}

__device__ __noinline__ int* advanced(int* pointer, long by) { return pointer + by; }
__device__ __noinline__ void put(int* place) {
  *place = 1;  // at: callee
}

__global__ void through_calls(int* out, const long* index) { put(advanced(out, *index)); }

struct Writer {
  __device__ virtual void write(int* out, long index) const = 0;
};
struct Plain : Writer {
  __device__ void write(int* out, long index) const override {
    out[index] = 1;  // at: virtual
  }
};
struct Never : Writer {
  __device__ void write(int*, long) const override {}
};

__global__ void construct(Writer** slot, bool plain) { *slot = plain ? static_cast<Writer*>(new Plain) : new Never; }
__global__ void through_virtual(Writer* const* slot, int* out, const long* index) { (*slot)->write(out, *index); }

__global__ void either(int* first, int* second, const long* index) {
  __shared__ int own[16];
  int* chosen = *index % 3 == 0 ? first : *index % 3 == 1 ? second : own;
  chosen[*index] = 1;  // at: either
  __syncthreads();
  first[0] = own[0] * 0;
}

__global__ void copy_async(int* out, const int* in, const long* index) {
  __shared__ int staged[32];
  staged[threadIdx.x] = -1;
  __pipeline_memcpy_async(&staged[threadIdx.x], &in[*index + threadIdx.x], sizeof(int));  // at: async
  __pipeline_commit();
  __pipeline_wait_prior(0);
  atomicAdd(out, staged[threadIdx.x]);
}

__global__ void copy_bulk(int* out, const int* in, const long* index) {
  __shared__ alignas(16) int staged[64];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  init(&barrier, 1);
  cuda::memcpy_async(staged, in + *index, cuda::aligned_size_t<16>(sizeof staged), barrier);  // at: bulk
  barrier.arrive_and_wait();
  *out = 1 + staged[0] * 0;
}

__global__ void search(int* out, const int* keys, const long* wanted) {
  long i = 0;
  while (keys[i] != *wanted) ++i;  // at: search
  *out = static_cast<int>(i);
}

__global__ void tile_product(float* out, const half* in, const long* row) {
  namespace wmma = nvcuda::wmma;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  wmma::fill_fragment(c, 0);
  wmma::load_matrix_sync(a, in + 16, 32);
  wmma::load_matrix_sync(b, in + *row * 32, 32);  // at: tile
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}

// Only the first eight lanes' addresses count.
__global__ void matrix_rows(int* out, const long* row) {
  __shared__ int4 rows[8];
  rows[threadIdx.x % 8] = int4{1, 1, 1, 1};
  __syncwarp();
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(rows + *row + threadIdx.x));
  int value = 0;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(value) : "r"(address));  // at: rows
  *out = value;
}

// The offset is made of the launch's shape alone, by way of a float, which no rehearsal follows.
__global__ void past_the_grid(int* out) {
  if (blockIdx.x == 0) out[__float2int_rn(gridDim.x + 0.25F)] = 7;  // at: neighbour
}

// Loops of these kinds are tested before their first round.
__global__ void up(int* out, const long* end) {
  const int count = static_cast<int>(*end);
  for (int i = threadIdx.x; i < count; i += blockDim.x) out[i] = i;  // at: up
}

__global__ void down(int* out, const int* in, const long* start) {
  int sum = 0;
  for (int i = static_cast<int>(*start); i >= -3; --i) sum += in[2 * i];  // at: down
  *out = sum;
}

// Its loop is unrolled, and its amount is shifted, but its counters are whole words.
__global__ void add_sum_at(unsigned* counters, const long* index, const int* values, int count) {
  unsigned sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i];
  atomicAdd(&counters[*index], 1U << sum);  // at: partial_word
}

__global__ void link_up(int** slot, int* target) { *slot = target; }

namespace {

void print(const int* value) { std::printf("value %d\n", fetched(value)); }

void into_neighbour() {
  int *first = zeros(100), *second = zeros(100);
  if (second < first) std::swap(first, second);
  past_the_grid<<<second + 10 - first, 1>>>(first);
  print(second + 10);
}

void late_launch() {
  int* out = zeros(100);
  const long *good = computed(0), *bad = computed(101);
  for (int i = 1; i <= 40; ++i) {
    if (i != 23) store_at<<<1, 1>>>(out, good);
    if (i == 23) store_at<<<1, 1>>>(out, bad);  // at: late
  }
}

void in_graph(bool updated, bool set_node, bool as_child) {
  int* out = zeros(100);
  long *first = computed(0), *index = computed(0);
  const cudaStream_t stream = new_stream();
  const auto capture = [&](int* target) {
    return captured(stream, [&] {
      store_at<<<1, 1, 0, stream>>>(out, first);
      store_at<<<1, 1, 0, stream>>>(target, index);  // at: captured
    });
  };
  int* large = zeros(1000);
  cudaGraph_t graph = capture(updated || set_node ? large : out);
  if (as_child) {
    cudaGraph_t parent;
    cudaGraphNode_t node;
    OK(cudaGraphCreate(&parent, 0));
    OK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, graph));
    graph = parent;
  }
  cudaGraphExec_t exec;
  OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  cudaGraphExecUpdateResultInfo result;
  if (updated) OK(cudaGraphExecUpdate(exec, capture(out), &result));
  if (set_node) {
    cudaGraphNode_t nodes[2];
    size_t count = 2;
    cudaKernelNodeParams parameters;
    void* arguments[] = {&out, &index};
    OK(cudaGraphGetNodes(graph, nodes, &count));
    OK(cudaGraphKernelNodeGetParams(nodes[1], &parameters));
    OK(parameters.func != reinterpret_cast<void*>(store_at));
    parameters.kernelParams = arguments;
    OK(cudaGraphExecKernelNodeSetParams(exec, nodes[1], &parameters));
  }
  for (int i = 1; i <= 5; ++i) {
    set_to<<<1, 1, 0, stream>>>(index, i == 4 ? 100 : 0);
    OK(cudaGraphLaunch(exec, stream));  // at: graph
  }
}

void from_threads() {
  std::vector<std::thread> threads;
  for (int id = 0; id < 8; ++id) {
    threads.emplace_back([id] {
      const cudaStream_t stream = new_stream();
      for (int i = 0; i < 20; ++i) {
        int* out = device<int>(100 + id);
        long* index = device<long>(1);
        set_to<<<1, 1, 0, stream>>>(index, id == 5 && i == 7 ? 105 : 99 + id);
        store_at<<<1, 1, 0, stream>>>(out, index);
        OK(cudaFree(out));
        OK(cudaFree(index));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void through_stored_pointer(bool is_freed) {
  int** slot = device<int*>(1);
  int* row = is_freed ? zeros(100) : nullptr;
  const long* index = computed(3);
  link_up<<<1, 1>>>(slot, row);
  OK(cudaFree(row));
  through_table<<<1, 1>>>(slot, index);
}

// The stored pointer itself lies outside its allocation, which has another in front of it.
void through_stray_pointer(size_t count, long distance, long index) {
  int** slot = device<int*>(1);
  const long* where = computed(index);
  zeros(count);
  link_up<<<1, 1>>>(slot, zeros(count) + distance);
  through_table<<<1, 1>>>(slot, where);
}

void stream_ordered(long index) {
  const cudaStream_t stream = new_stream();
  const long* where = computed(index);
  int* out;
  OK(cudaMallocAsync(&out, 100 * sizeof(int), stream));
  store_at<<<1, 1, 0, stream>>>(out, where);
  OK(cudaFreeAsync(out, stream));
}

void several_suspects() {
  int *out = zeros(100), *other = zeros(100);
  const long *good = computed(0), *bad = computed(100);
  count_at<<<1, 1>>>(out, good);
  count_at<<<1, 1>>>(other, good);
  store_at<<<1, 1>>>(out, bad);  // at: guilty
}

// Between the allocation and the overflow there are many others, and launches of another kernel.
void long_after_its_allocation(int others, bool waits) {
  const long *good = computed(0), *bad = computed(100);
  store_at<<<1, 1>>>(zeros(1), good);
  if (waits) OK(cudaDeviceSynchronize());
  int* out = zeros(100);
  for (int i = 0; i < others; ++i) {
    int* other = zeros(100);
    count_at<<<1, 1>>>(other, good);
    if (i % 2 == 0) OK(cudaFree(other));
  }
  store_at<<<1, 1>>>(out, bad);
}

void last_of_many_suspects() {
  int *out = zeros(100), *other = zeros(100);
  const long *good = computed(0), *bad = computed(100);
  for (int i = 0; i < 5000; ++i) count_at<<<1, 1>>>(other, good);
  store_at<<<1, 1>>>(out, bad);  // at: last_of_many
}

void managed() {
  int* out;
  OK(cudaMallocManaged(&out, 100 * sizeof(int)));
  store_at<<<1, 1>>>(out, computed(100));
}

void read_and_print(long index) {
  int *out = zeros(1), *in = device<int>(100);
  OK(cudaMemset(in, 1, 100 * sizeof(int)));
  load_at<<<1, 1>>>(out, in, computed(index));
  print(out);
}

void shared(bool dynamic) {
  int* out = zeros(1);
  in_shared<<<1, 32, 32 * sizeof(int)>>>(out, computed(33), dynamic);
  print(out);
}

void copy(void (*kernel)(int*, const int*, const long*), int threads) {
  int* out = zeros(1);
  kernel<<<1, threads>>>(out, zeros(100), computed(80));
  print(out);
}

void virtual_call() {
  Writer** slot = device<Writer*>(1);
  construct<<<1, 1>>>(slot, true);
  through_virtual<<<1, 1>>>(slot, zeros(100), computed(100));
}

void table_of_rows() {
  int** rows = device<int*>(2);
  link_up<<<1, 1>>>(rows, zeros(200));
  link_up<<<1, 1>>>(rows + 1, zeros(100));
  through_table<<<1, 2>>>(rows, computed(150));
}

void without_waiting() {
  store_at<<<1, 1>>>(zeros(100), computed(100));
  std::exit(0);
}

void after_reset() {
  store_at<<<1, 1>>>(zeros(100), computed(0));
  OK(cudaDeviceReset());
  store_at<<<1, 1>>>(zeros(100), computed(100));
}

}  // namespace

int main(int argc, char** argv) {
  const auto store = [](size_t count, long index, int threads = 1) {
    return [=] {
      int* out = zeros(count);
      store_at<<<1, threads>>>(out, computed(index));  // at: launch
    };
  };
  return run_scenario(
      argc, argv,
      {{"write", store(100, 103)},
       {"many", store(100, 90, 32)},
       {"before", store(100, -1)},
       {"large", store(3 << 18, 3 << 18)},
       {"before_large", store(1 << 19, -1)},
       {"far", store(100, 1L << 33)},
       {"read", [] { read_and_print(100); }},
       {"vector", [] { one_thread_strays<<<dim3(2, 3), 8>>>(reinterpret_cast<float4*>(zeros(6)), computed(1)); }},
       {"unrolled", [] { unrolled<<<1, 1>>>(zeros(100), computed(94)); }},
       {"atomic", [] { count_at<<<1, 1>>>(zeros(100), computed(5000000)); }},
       {"partial_word",
        [] { add_sum_at<<<1, 1>>>(reinterpret_cast<unsigned*>(device<char>(18)), computed(4), zeros(9), 9); }},
       {"static", [] { shared(false); }},
       {"dynamic", [] { shared(true); }},
       {"variable", [] { in_variable<<<1, 1>>>(computed(64)); }},
       {"row", table_of_rows},
       {"freed_row", [] { through_stored_pointer(true); }},
       {"null_row", [] { through_stored_pointer(false); }},
       {"row_past_the_end", [] { through_stray_pointer(100, 103, 0); }},
       {"large_row_past_the_end", [] { through_stray_pointer(1 << 19, (1 << 19) + 5000, 0); }},
       {"row_before_the_start", [] { through_stray_pointer(100, -1, 0); }},
       {"row_counted_from_1", [] { through_stray_pointer(100, -1, 100); }},
       {"row_counted_back", [] { through_stray_pointer(100, 103, -4); }},
       {"member",
        [] {
          through_member<<<1, 1>>>(View{100, zeros(100)}, computed(100));
        }},
       {"interior", [] { store_at<<<1, 1>>>(zeros(100) + 50, computed(50)); }},
       {"one_based", [] { store_at<<<1, 1>>>(zeros(100) - 1, computed(101)); }},
       {"callee", [] { through_calls<<<1, 1>>>(zeros(100), computed(1L << 30)); }},
       {"virtual", virtual_call},
       {"either", [] { either<<<1, 1>>>(zeros(200), zeros(100), computed(100)); }},
       {"either_shared", [] { either<<<1, 1>>>(zeros(200), zeros(100), computed(17)); }},
       {"async", [] { copy(copy_async, 32); }},
       {"bulk", [] { copy(copy_bulk, 1); }},
       {"search", [] { search<<<1, 1>>>(zeros(1), zeros(100), computed(9)); }},
       {"up", [] { up<<<1, 3>>>(zeros(100), computed(120)); }},
       {"down", [] { down<<<1, 1>>>(zeros(1), zeros(100), computed(52)); }},
       {"tile", [] { tile_product<<<1, 32>>>(device<float>(256), device<half>(16 * 32), computed(1)); }},
       {"rows", [] { matrix_rows<<<1, 32>>>(zeros(1), computed(2)); }},
       {"neighbour", into_neighbour},
       {"late", late_launch},
       {"graph", [] { in_graph(false, false, false); }},
       {"graph_updated", [] { in_graph(true, false, false); }},
       {"graph_node_set", [] { in_graph(false, true, false); }},
       {"graph_child", [] { in_graph(false, false, true); }},
       {"threads", from_threads},
       {"stream_ordered", [] { stream_ordered(100); }},
       {"managed", managed},
       {"suspects", several_suspects},
       {"many_suspects", last_of_many_suspects},
       {"soon_after", [] { long_after_its_allocation(3, true); }},
       {"long_after", [] { long_after_its_allocation(200, true); }},
       {"behind_a_launch", [] { long_after_its_allocation(0, false); }},
       {"without_waiting", without_waiting},
       {"after_reset", after_reset}});
}
