// Times CUDA calls for bench/compare.py: reads a workload's name from standard input, and answers with its cost in
// nanoseconds an operation. The process stays up between measurements, so that two of them can take turns.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <string>

namespace {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

struct Step {
  float* values;
  const float* host_mirror;
  int counter;
  bool use_mirror;
};

__global__ void scale(float* out, const float* in, int n) {
  const int i = threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}

// The counter decides an address and a branch, so no two launches look alike to the rehearsal.
__global__ void step(Step s) {
  if (s.counter % 3 != 0) s.values[(threadIdx.x + s.counter) % 32] = s.use_mirror ? s.host_mirror[threadIdx.x] : 1.0F;
}

double nanoseconds_each(int count, const std::function<void()>& operation) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) operation();
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  check(cudaGetLastError());
  return elapsed.count() / count;
}

cudaGraphExec_t graph_of(int nodes, float* out, const float* in) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < nodes; ++i) scale<<<1, 32, 0, stream>>>(out, in, 32);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  return exec;
}

}  // namespace

int main() {
  float *out, *in, host[256] = {};
  check(cudaMalloc(&out, sizeof host));
  check(cudaMalloc(&in, sizeof host));
  check(cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice));
  const cudaGraphExec_t graph = graph_of(1000, out, in);
  int counter = 0;

  const std::map<std::string, std::pair<int, std::function<void()>>> workloads{
      {"launch", {5000, [&] { scale<<<1, 32>>>(out, in, 32); }}},
      {"launch-struct",
       {5000,
        [&] {
          step<<<1, 32>>>(Step{out, host, ++counter, false});
        }}},
      {"graph-1000", {10, [&] { check(cudaGraphLaunch(graph, nullptr)); }}},
      {"malloc-free",
       {2000,
        [&] {
          void* memory;
          check(cudaMalloc(&memory, 4096));
          check(cudaFree(memory));
        }}},
      {"upload", {2000, [&] { check(cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice)); }}},
      {"download", {2000, [&] { check(cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost)); }}},
  };
  for (std::string name; std::getline(std::cin, name);) {
    const auto& workload = workloads.at(name);
    std::cout << nanoseconds_each(workload.first, workload.second) << std::endl;
  }
}
