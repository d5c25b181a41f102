// One run with a finding for each picture of the HTML page.
#include <ptrguard.h>

struct Layer {
  int width;
  float* rows[4];
};

__global__ void fill(float* out, int count) {
  if (threadIdx.x < count) out[threadIdx.x] = 1;  // at: fill
}

__global__ void gather(float* out, const float* weights, int stride) {
  out[threadIdx.x] = weights[threadIdx.x * stride];  // at: gather
}

__global__ void add_bias(Layer layer) { layer.rows[3][threadIdx.x] += 1; }

__global__ void reverse(float* out) {
  __shared__ float tile[32];
  tile[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[32 - threadIdx.x];
}

void overflow_between_neighbours() {
  float *before, *gone, *scores, *labels;
  cudaMalloc(&before, 512);  // at: before
  cudaMalloc(&gone, 256);    // at: gone
  cudaMalloc(&scores, 400);  // at: scores
  cudaMalloc(&labels, 128);  // at: labels
  cudaFree(gone);
  fill<<<1, 104>>>(scores, 104);
  static float host[160];
  cudaMemcpy(labels, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemcpy(before, host, 512, cudaMemcpyHostToDevice);
  add_bias<<<1, 32>>>({32, {before, before, before, host}});
  reverse<<<1, 32, 128>>>(before);  // with shared memory to spare, so that a GPU does not fault
}

void use_after_free() {
  float *out, *weights;
  cudaMalloc(&out, 128);
  cudaMalloc(&weights, 128);  // at: weights
  fill<<<1, 32>>>(weights, 32);
  cudaDeviceSynchronize();
  fill<<<1, 32>>>(out, 32);
  cudaDeviceSynchronize();
  for (int step = 0; step < 3; ++step) gather<<<1, 32>>>(out, weights, 1);
  cudaFree(weights);  // at: free
  gather<<<1, 16>>>(out, weights + 8, 1);
  cudaFree(weights);
}

// The pool has had this address before, and those uses are not this allocation's.
void free_in_another_stream(cudaStream_t first, cudaStream_t second) {
  float *out, *batch;
  cudaMalloc(&out, 128);
  cudaMallocAsync(&batch, 128, first);
  gather<<<1, 1, 0, first>>>(batch, out, 0);
  cudaFreeAsync(batch, first);
  cudaDeviceSynchronize();
  cudaMallocAsync(&batch, 128, first);
  fill<<<1, 32, 0, first>>>(batch, 32);
  cudaStreamSynchronize(first);
  gather<<<1, 32, 0, second>>>(out, batch, 1);
  cudaFreeAsync(batch, first);
  cudaDeviceSynchronize();
}

void reuse_in_another_stream(cudaStream_t first, cudaStream_t second) {
  float *out, *arena;
  cudaMalloc(&out, 128);
  cudaMalloc(&arena, 4096);
  float* block = arena + 64;
  ptrguard_block_allocated_on(arena, 200, first);
  ptrguard_block_allocated_on(block, 256, first);
  ptrguard_block_allocated_on(arena + 128, 512, first);
  gather<<<1, 32, 0, second>>>(out, block, 1);
  ptrguard_block_freed_on(block, first);
  ptrguard_block_allocated_on(block, 256, first);
  fill<<<1, 64, 0, first>>>(block, 64);
  cudaDeviceSynchronize();
}

int main() {
  overflow_between_neighbours();
  use_after_free();
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  free_in_another_stream(first, second);
  reuse_in_another_stream(first, second);
}
