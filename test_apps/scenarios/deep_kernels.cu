// The kernels that deep_frameworks.cu loads. With -DLINKED, deep_linked.cu has a function and a variable of theirs.
#ifdef LINKED
extern __constant__ int step;
__device__ void put(int* place);
#else
#include "deep_linked.cu"
#endif

__device__ int table[4] = {1, 2, 3, 4};

__device__ __noinline__ int count_down(int* out, long left) {
  if (left == 0) return 0;
  const int below = count_down(out, left - 1);
  return out[left - 1] = below + 1;  // at: recursion
}

extern "C" {

__global__ void set_to(long* place, long value) { *place = value; }

__global__ void fill(int* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = i;
}

__global__ void store_at(int* out, const long* index) { put(out + *index); }

// No rehearsal follows a float.
__global__ void first_and_last(int* out) {
  out[0] = 7;
  out[__float2int_rn(gridDim.x - 0.75F)] = 7;  // at: last
}

__global__ void scaled(int* out, float scale, int value) {
  out[__float2int_rn(blockIdx.x * scale)] = value;  // at: scaled
}

__global__ void before(int* end) { end[__float2int_rn(gridDim.x - 1.75F)] = 7; }

__global__ void through_slot(int* const* slot, const long* index) {
  (*slot)[*index] = 7;  // at: slot
}

__global__ void wait_for(const volatile int* flag) {
  while (*flag == 0) __nanosleep(1000);
}

__global__ void in_shared(int* out, const long* index) {
  extern __shared__ volatile int sized[];
  unsigned blocks_in_cluster = 1;
#if __CUDA_ARCH__ >= 900
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks_in_cluster));
#endif
  sized[*index] = blocks_in_cluster;  // at: shared
  *out = sized[15999];
}

__global__ void in_variable(const long* index) {
  atomicAdd(&table[*index], step);  // at: variable
}

__global__ void recurse(int* out, const long* count) { count_down(out, *count); }
}
