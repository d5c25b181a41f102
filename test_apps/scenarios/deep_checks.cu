// For each kind of check in a checked copy, a bug. With a second argument, its nearest correct twin runs instead.
// link: -lcuda
#include <cuda.h>

#include "deep.h"

__global__ void link_up(int** slot, int* target) { *slot = target; }

__global__ void by_table(int* const* rows, const long* index) {
  (*rows)[*index] = 7;  // at: by_table
}

__global__ void by_grid(int* const* rows) {
  if (blockIdx.x == 0) (*rows)[gridDim.x] = 7;  // at: by_grid
}

__global__ void aim_at_window(const int* out, long* index) {
  __shared__ int place;
  *index *= (reinterpret_cast<long>(&place) - reinterpret_cast<long>(out)) / 4;
}

__global__ void by_index(int* out, const long* index) {
  *out = 7;
  out[*index] = 7;  // at: window
}

__global__ void straddle(int4* values, const long* index, int* out) {
  values[*index] = int4{7, 7, 7, 7};  // at: straddle
  *out = 0;
}

__global__ void in_local(int* out, const long* index) {
  volatile int first[8], second[8];
  for (int i = 0; i < 8; ++i) first[(i + *index) % 8] = second[(i + *index) % 8] = 7;
  first[*index] = 0;  // at: local
  second[*index % 8] += 0;
  *out = second[0];
}

__device__ __noinline__ void fill(int* array, long count) {
#pragma unroll 1
  for (long i = 0; i < count; ++i) array[i] = 7;  // at: callee
}

__global__ void local_in_a_call(int* out, const long* count) {
  int array[8];
  fill(array, *count);
  fill(out, 1);
  *out = array[*count % 8];
}

__global__ void from_argument(const int2* in, int* out, const long* index) {
  const int2 pair = in[*index];  // at: argument
  *out = 7 + pair.x + pair.y;
}

__global__ void from_offset(const int* in, int* out, const long* offset) {
  const int2 pair = *reinterpret_cast<const int2*>(in + *offset);  // at: offset
  *out = 7 + pair.x + pair.y;
}

__global__ void from_stride(char* rows, int* out, const long* pitch) {
  const long stride = *pitch;
#pragma unroll 1
  for (int i = 0; i < 3 * blockDim.x; ++i) *reinterpret_cast<int*>(rows + i * stride) = i;  // at: stride
  *out = 7;
}

__global__ void in_shared(int* out, const long* offset) {
  __shared__ __align__(16) int staged[8];
  staged[4] = 0;
  *reinterpret_cast<int4*>(staged + *offset) = int4{};  // at: shared
  __syncthreads();
  *out = 7 + staged[4];
}

__global__ void on_heap(int* out, const long* index) {
  volatile int* piece = static_cast<int*>(malloc(5 * sizeof(int)));
  piece[*index] = 7;  // at: heap
  *out = 7;
  free(const_cast<int*>(piece));
}

__global__ void free_early(int* out, const long* is_early) {
  volatile int* piece = new int[4];
  volatile int* other = new int[4];
  delete[](*is_early != 0 ? piece : other);
  piece[1] = 7;  // at: early
  *out = 7;
  delete[](*is_early != 0 ? other : piece);
}

__global__ void make_piece(int** slot, const long* count) { *slot = static_cast<int*>(malloc(*count * sizeof(int))); }
__global__ void free_piece(int** slot) { free(*slot); }

// The threads below `count` free the block's piece, at this offset.
__global__ void free_shared_piece(int* out, const long* count, const long* offset) {
  __shared__ char* piece;
  if (threadIdx.x == 0) piece = static_cast<char*>(malloc(64));
  __syncthreads();
  if (threadIdx.x < *count) free(piece + *offset);  // at: free
  *out = 7;
}

__global__ void free_argument(int* out, int* pointer) {
  free(pointer);  // at: foreign_free
  *out = 7;
}

__global__ void large_after_a_free(int* out, const long* index) {
  volatile char* small = static_cast<char*>(malloc(1));
  volatile char* large = static_cast<char*>(malloc(1 << 19));
  *small = 0;
  free(const_cast<char*>(small));
  large[*index] = 7;  // at: large_piece
  *out = 7;
}

__global__ void exhaust(int* out, const long* bytes) {
  volatile int* piece = static_cast<int*>(malloc(*bytes));
  piece[2000] = 7;  // at: null
  *out = 7;
}

#if __CUDA_ARCH__ >= 900
// Runs the copy with a barrier that expects these bytes, and waits for them.
template <typename Copy>
__device__ void awaited(unsigned bytes, Copy copy) {
  __shared__ unsigned long long word;
  const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&word));
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
  copy(barrier);
  for (unsigned done = 0; done == 0;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done)
                 : "r"(barrier)
                 : "memory");
  }
}
#endif

__global__ void bulk(int* out, const int* in, const long* to, const long* from) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(16) int staged[64];
  const auto place = static_cast<unsigned>(__cvta_generic_to_shared(staged + *to));
  // clang-format off
  awaited(128, [&](unsigned barrier) { asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];" ::"r"(place), "l"(in + *from), "r"(barrier) : "memory"); });  // at: bulk
  // clang-format on
#endif
  *out = 7;
}

__global__ void box(const __grid_constant__ CUtensorMap map, int* out, const long* row) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(128) int tile[8 * 8];
  const auto place = static_cast<unsigned>(__cvta_generic_to_shared(tile));
  // clang-format off
  awaited(sizeof tile, [&](unsigned barrier) { asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(place), "l"(&map), "r"(12), "r"(static_cast<int>(*row)), "r"(barrier) : "memory"); });  // at: box
  // clang-format on
#endif
  *out = 7;
}

namespace {

bool is_twin = false;

long either(long bug, long twin) { return is_twin ? twin : bug; }

std::function<void()> printing(const std::function<void(int*)>& launch) {
  return [=] {
    int* out = zeros(4);
    launch(out);
    std::printf("value %d\n", fetched(out));
  };
}

int** holding(int* pointer) {
  int** slot = device<int*>(1);
  link_up<<<1, 1>>>(slot, pointer);
  return slot;
}

// Both reach the same place in another allocation. Only a distance that is given to the kernel may be meant.
void jump() {
  int *first = zeros(100), *second = zeros(100);
  if (second < first) std::swap(first, second);
  const long distance = second + 10 - first;
  if (is_twin) by_table<<<1, 1>>>(holding(first), computed(distance));
  if (!is_twin) by_grid<<<distance, 1>>>(holding(first));
  std::printf("value %d\n", fetched(second + 10));
}

void over_the_end(int* out) {
  int* values = zeros(either(6, 8));
  straddle<<<1, 1>>>(reinterpret_cast<int4*>(values), computed(1), out);
  OK(cudaMemcpy(out, values + 5, sizeof(int), cudaMemcpyDeviceToDevice));
  OK(cudaFree(values));
}

void piece_of_another_kernel(long index, bool is_freed) {
  int** slot = device<int*>(1);
  make_piece<<<1, 1>>>(slot, computed(10));
  if (is_freed) free_piece<<<1, 1>>>(slot);
  by_table<<<1, 1>>>(slot, computed(index));
}

// The memory has 20 rows of 16 numbers.
void through_a_map(int* out, cuuint64_t rows_in_map, long row) {
  const cuuint64_t lengths[] = {16, rows_in_map}, strides[] = {16 * sizeof(int)};
  const cuuint32_t sides[] = {8, 8}, steps[] = {1, 1};
  CUtensorMap map;
  OK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, zeros(20 * 16), lengths, strides, sides, steps,
                            CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                            CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  box<<<1, 1>>>(map, out, computed(row));
}

}  // namespace

int main(int argc, char** argv) {
  is_twin = argc > 2;
  const auto number = [](long bug, long twin) { return computed(either(bug, twin)); };
  return run_scenario(
      argc, argv,
      {{"jump", jump},
       {"window", printing([&](int* out) {
          long* index = number(1, 0);
          aim_at_window<<<1, 1>>>(out, index);
          by_index<<<1, 1>>>(out, index);
        })},
       {"straddle", printing(over_the_end)},
       {"local", printing([&](int* out) { in_local<<<1, 1>>>(out, number(8, 7)); })},
       {"callee", printing([&](int* out) { local_in_a_call<<<1, 1>>>(out, number(9, 8)); })},
       {"argument", printing([&](int* out) {
          from_argument<<<1, 1>>>(reinterpret_cast<int2*>(zeros(100) + either(1, 2)), out, computed(3));
        })},
       {"offset", printing([&](int* out) { from_offset<<<1, 1>>>(zeros(100) + 1, out, number(2, 3)); })},
       {"stride", printing([&](int* out) { from_stride<<<1, 1>>>(device<char>(100), out, number(6, 8)); })},
       {"shared", printing([&](int* out) { in_shared<<<1, 1>>>(out, number(2, 4)); })},
       {"heap", printing([&](int* out) { on_heap<<<1, 1>>>(out, number(5, 4)); })},
       {"early", printing([&](int* out) { free_early<<<1, 1>>>(out, number(1, 0)); })},
       {"stored_piece", [] { piece_of_another_kernel(either(10, 9), false); }},
       {"freed_piece", [] { piece_of_another_kernel(1, !is_twin); }},
       {"large_piece", printing([&](int* out) { large_after_a_free<<<1, 1>>>(out, number(1 << 19, 9)); })},
       {"double_free", printing([&](int* out) { free_shared_piece<<<2, 32>>>(out, number(32, 1), computed(0)); })},
       {"inner_free", printing([&](int* out) { free_shared_piece<<<1, 32>>>(out, computed(1), number(16, 0)); })},
       {"foreign_free", printing([](int* out) { free_argument<<<1, 1>>>(out, is_twin ? nullptr : out); })},
       {"null", printing([&](int* out) { exhaust<<<1, 1>>>(out, number(1L << 32, 8004)); })},
       {"bulk_to", printing([&](int* out) { bulk<<<1, 1>>>(out, zeros(100), number(36, 32), computed(0)); })},
       {"bulk_from", printing([&](int* out) { bulk<<<1, 1>>>(out, zeros(100), computed(0), number(72, 68)); })},
       {"bulk_aligned", printing([&](int* out) { bulk<<<1, 1>>>(out, zeros(100), computed(0), number(2, 4)); })},
       {"large_map", printing([](int* out) { through_a_map(out, 1000, either(13, 12)); })},
       {"clipped_box", printing([](int* out) { through_a_map(out, either(21, 20), 16); })}});
}
