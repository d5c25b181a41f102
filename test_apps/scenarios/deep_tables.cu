// Kernels of a large module that read constant tables: those of cuRAND's device API, and a function's own.
#include <curand_kernel.h>

#include "scenario.h"

#define TIMES_16(text) text text text text text text text text text text text text text text text text
__device__ char ballast[] = TIMES_16(TIMES_16(TIMES_16(TIMES_16(TIMES_16("x")))));

constexpr int kThreads = 8, kBins = 4;

__device__ unsigned prime(unsigned index) {
  static const unsigned kPrimes[kThreads] = {2, 3, 5, 7, 11, 13, 17, 19};
  return kPrimes[index];
}

template <typename State>
__global__ void draw(unsigned* numbers, int* bins, int bin_count) {
  State state;
  curand_init(7, threadIdx.x, 3, &state);
  numbers[threadIdx.x] = curand(&state) + curand_poisson(&state, 70) + prime(threadIdx.x);
  atomicAdd(&bins[(curand(&state) % 2 + threadIdx.x) % bin_count], 1);  // at: bin
}

template <typename State>
void show() {
  unsigned* numbers = device<unsigned>(kThreads);
  int* bins = device<int>(kBins);
  OK(cudaMemset(bins, 0, kBins * sizeof(int)));
  draw<State><<<1, kThreads>>>(numbers, bins, std::getenv("BUG") != nullptr ? 2 * kBins : kBins);
  unsigned drawn[kThreads];
  OK(cudaMemcpy(drawn, numbers, sizeof drawn, cudaMemcpyDeviceToHost));
  for (const unsigned number : drawn) std::printf("%u\n", number);
}

void changed_by_the_host() {
  show<curandState>();
  const unsigned zeros[800] = {};
  OK(cudaMemcpyToSymbol(precalc_xorwow_matrix, zeros, sizeof zeros));
  show<curandState>();
}

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"xorwow", show<curandState>},
                       {"mrg", show<curandStateMRG32k3a>},
                       {"changed", changed_by_the_host},
                       {"idle", [] { device<int>(1); }}});
}
