// A framework's extension, whose kernels have PTX. A launch that is refused leaves the framework's own error as it was.
__global__ void twice(float* out, const float* in, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = 2 * in[i];  // at: twice
}

__global__ void ones(float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = 1;  // at: ones
}

// No rehearsal follows a float.
__global__ void pick(float* out, float index) { out[__float2int_rn(index)] = 1; }

struct Indexing {
  const float* indices[20];
  int dimensions;
};

// As PyTorch's indexing does, it has room for many pointers, and follows them only if the data allows.
__global__ void look_up(float* out, const float* table, Indexing given) {
  if (*out < 0) return;
  int index = 0;
  for (int i = 0; i < given.dimensions; ++i) index += __float2int_rn(*given.indices[i]);
  *out = table[index];
}

// `end` is followed backwards, by data.
__global__ void from_the_end(float* begin, const float* end) {
  const int distance = __float2int_rn(*begin);
  if (distance > 0) *begin = end[-distance];
}

extern "C" int launch_look_up(float* out, const float* table, const float* index, const float* unused,
                              cudaStream_t stream) {
  Indexing given{{index}, 1};
  given.indices[9] = unused;
  look_up<<<1, 1, 0, stream>>>(out, table, given);
  return cudaGetLastError();
}

extern "C" int launch_from_the_end(float* begin, int count, cudaStream_t stream) {
  from_the_end<<<1, 1, 0, stream>>>(begin, begin + count);
  return cudaGetLastError();
}

extern "C" int launch_pick(float* out, int index, cudaStream_t stream) {
  pick<<<1, 1, 0, stream>>>(out, static_cast<float>(index));
  return cudaGetLastError();
}

extern "C" int launch_twice(float* out, const float* in, int count, cudaStream_t stream) {
  twice<<<(count + 255) / 256, 256, 0, stream>>>(out, in, count);
  return cudaGetLastError();
}

extern "C" int launch_ones(float* out, int count, cudaStream_t stream) {
  ones<<<(count + 255) / 256, 256, 0, stream>>>(out, count);
  return cudaGetLastError();
}
