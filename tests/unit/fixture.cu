// Kernels whose compiled forms code_image_test.cpp reads.
struct View {
  float* data;
  int count;
};

struct alignas(32) Aligned {
  float* data;
};

struct Large {
  char padding[5000];
  int* out;
};

__device__ int counters[3];
__constant__ double factor;

__device__ __forceinline__ void put(float* data, int index) { data[index] = factor; }

extern "C" __global__ void plain(char tag, int* out, const int* unused, short count) {
  out[threadIdx.x] = tag + count + counters[1];
}

__global__ void by_value(View view) {
  if (threadIdx.x <= view.count) put(view.data, threadIdx.x);
}

extern "C" __global__ void over_aligned(char tag, Aligned aligned) { *aligned.data = tag; }

extern "C" __global__ void large(Large first, int* second) { *first.out = *second; }
