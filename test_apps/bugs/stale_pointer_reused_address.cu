// A buffer is replaced by one of the same size, which CUDA would put at the same address, and a cached pointer goes on.
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { if (cudaError_t err = (call)) { \
  std::fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(err)); std::exit(1); } } while (0)

__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }

int main() {
  int *scratch, *weights, result = 0;
  CHECK(cudaMalloc(&scratch, 64 * sizeof(int)));
#if BUG
  CHECK(cudaFree(scratch));
#endif
  CHECK(cudaMalloc(&weights, 64 * sizeof(int)));
  fill<<<1, 64>>>(weights, 7);
  fill<<<1, 64>>>(scratch, 0);  // expect: use-after-free arg=1
  CHECK(cudaMemcpy(&result, weights, sizeof result, cudaMemcpyDeviceToHost));
  return result == 7 ? 0 : 1;
}
