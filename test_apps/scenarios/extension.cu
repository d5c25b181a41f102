// A Python extension's kernel and its launcher.
__global__ void fill_with_ones(float* out) { out[threadIdx.x] = 1; }

extern "C" void fill(float* out, int count) {
  fill_with_ones<<<1, count>>>(out);  // at: extension
  cudaGetLastError();
}
