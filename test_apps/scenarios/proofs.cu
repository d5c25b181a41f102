// Bugs that take more than a first look, and correct programs that resemble them.
#include <vector>

#include "scenario.h"

struct Step {
  float* values;
  float* mirror;
  int counter;
  bool use_mirror;
};

__global__ void after_branch(const float* x, float* y, float* out) {
  float value = x[threadIdx.x];
  for (int i = 0; value > 1; ++i) y[i % 32] = value /= 2;
  out[threadIdx.x] = value;  // at: after_branch
}
__global__ void after_loop(const float* x, int n, float* out, bool stores) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i];
  if (stores) *out = sum;
}
__global__ void gather(const float* table, const int* index, float* out) {
  out[threadIdx.x] = table[index[threadIdx.x]];
}
__global__ void if_positive(const float* x, float* out) {
  if (x[threadIdx.x] > 0) out[threadIdx.x] = 1;
}
__global__ void loose_guard(float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) out[i] = 1;  // at: loose_guard
}
__global__ void previous(const float* in, float* out) { out[threadIdx.x] = in[int(threadIdx.x) - 1]; }
__global__ void step(Step s) { s.values[(threadIdx.x + s.counter) % 32] = s.use_mirror ? s.mirror[threadIdx.x] : 1; }
__global__ void rows(float** table) { table[blockIdx.x][threadIdx.x] = 1; }
__global__ void patch(float** table, float* row) { table[threadIdx.x] = row; }
__global__ void patch_then_use(float** table, float* row) {
  if (threadIdx.x == 0) table[0] = row;
  __syncthreads();
  table[0][threadIdx.x] = 1;
}
__global__ void both(float* first, long distance) { first[blockIdx.x * distance + threadIdx.x] = 1; }
__device__ __noinline__ void put_at(float* base, ptrdiff_t distance) { base[distance + threadIdx.x] = 1; }
__global__ void by_difference(float* first, float* second) {
  first[threadIdx.x] = second[threadIdx.x + 32] = 1;
  put_at(first, second - first);
}
__global__ void add_to_byte(char* bytes, int index) {
  auto* word = reinterpret_cast<unsigned*>(bytes + index / 4 * 4);
  atomicCAS(word, *word, *word + (1 << index % 4 * 8));
}
__global__ void print_tag(const void* tag) { printf("%p\n", tag); }
__global__ void set_count(int* count) { *count = 8; }

float on_host[32];

float** table_of(std::vector<float*> pointers) {
  float** table = device<float*>(pointers.size());
  OK(cudaMemcpy(table, pointers.data(), pointers.size() * sizeof(float*), cudaMemcpyHostToDevice));  // at: table
  return table;
}

template <typename T>
T* zeroed(size_t count) {
  T* memory = device<T>(count);
  OK(cudaMemset(memory, 0, count * sizeof(T)));
  return memory;
}

// Launches that are all the same take a shorter way, which must end with any change.
void repeat_then(const std::function<void(float*&, int&, int&)>& change) {
  float* values = device<float>(64);
  int count = 63, threads = 128;
  for (int i = 0; i <= 10; ++i) {
    if (i == 10) change(values, count, threads);
    loose_guard<<<1, threads>>>(values, count);  // at: repeated
  }
}

int main(int argc, char** argv) {
  return run_scenario(
      argc, argv,
      {
          {"after_branch", [] { after_branch<<<1, 32>>>(zeroed<float>(32), device<float>(32), on_host); }},
          {"after_loop", [] { after_loop<<<1, 1>>>(zeroed<float>(100000), 100000, on_host, true); }},
          {"unused_after_loop", [] { after_loop<<<1, 1>>>(zeroed<float>(100000), 100000, on_host, false); }},
          {"unknown_index", [] { gather<<<1, 32>>>(on_host, zeroed<int>(32), device<float>(32)); }},
          {"depends_on_data", [] { if_positive<<<1, 32>>>(zeroed<float>(32), on_host); }},
          {"loose_guard", [] { loose_guard<<<400, 256>>>(device<float>(100000), 100000); }},
          {"into_neighbour",
           [] {
             float *before = device<float>(128), *in = device<float>(128);
             previous<<<1, 128>>>(in, before);
           }},
          {"repeats_then_count", [] { repeat_then([](float*&, int& count, int&) { count = 64; }); }},
          {"repeats_then_shape", [] { repeat_then([](float*&, int&, int& threads) { threads = 5000; }); }},
          {"repeats_then_free", [] { repeat_then([](float*& values, int&, int&) { OK(cudaFree(values)); }); }},
          {"repeats_then_pointer", [] { repeat_then([](float*& values, int&, int&) { values = on_host; }); }},
          {"repeats", [] { repeat_then([](float*&, int&, int&) {}); }},
          {"pointer_difference", [] { by_difference<<<1, 32>>>(device<float>(128), device<float>(128)); }},
          {"last_byte", [] { add_to_byte<<<1, 1>>>(zeroed<char>(5), 4); }},
          {"late_flag",
           [] {
             float* values = device<float>(32);
             for (int i = 0; i <= 20000; ++i) step<<<1, 32>>>(Step{values, on_host, i, i == 20000});
           }},
          {"late_upload",
           [] {
             float *row = device<float>(32), **table = table_of({row, row, row});
             for (int i = 0; i <= 5000; ++i) {
               float* second = i == 5000 ? on_host : row;
               OK(cudaMemcpy(table + 1, &second, sizeof second, cudaMemcpyHostToDevice));  // at: late_upload
               rows<<<3, 32>>>(table);
             }
           }},
          {"late_free",
           [] {
             float *row = device<float>(32), **table = table_of({device<float>(32), row, device<float>(32)});
             for (int i = 0; i < 5000; ++i) rows<<<3, 32>>>(table);
             OK(cudaFree(row));
             rows<<<3, 32>>>(table);
           }},
          {"patched_by_earlier_kernel",
           [] {
             float** table = table_of({on_host, on_host});
             patch<<<1, 2>>>(table, device<float>(32));
             rows<<<2, 32>>>(table);
           }},
          {"mended_after_refusal",
           [] {
             float *row = device<float>(32), **table = table_of({on_host});
             for (int attempt = 0; attempt < 2; ++attempt) {
               rows<<<1, 32>>>(table);
               std::printf("attempt %d\n", cudaGetLastError());
               patch<<<1, 1>>>(table, row);
             }
           }},
          {"patched_by_other_thread", [] { patch_then_use<<<1, 32>>>(table_of({on_host}), device<float>(32)); }},
          {"deliberate_distance",
           [] {
             float *first = device<float>(128), *second = device<float>(128);
             both<<<2, 128>>>(first, second - first);
           }},
          {"printed", [] { print_tag<<<1, 1>>>(on_host); }},
          {"sized_by_result",
           [] {
             int count = 0, *d_count = zeroed<int>(1);
             set_count<<<1, 1>>>(d_count);
             OK(cudaMemcpy(&count, d_count, sizeof count, cudaMemcpyDeviceToHost));
             loose_guard<<<1, 32>>>(device<float>(count + 1), 7);
           }},
      });
}
