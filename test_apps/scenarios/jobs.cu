// What a CI job sees: a bug in one rank, old and new bugs side by side, and one line that is reached in two ways.
#include "scenario.h"

__global__ void fill(int* out) { out[threadIdx.x] = 1; }  // at: store
__global__ void copy_over(int* out, const int* in) { out[threadIdx.x] = in[threadIdx.x]; }

int on_host[32];

void launch_fill(int* out) {
  fill<<<1, 32>>>(out);  // at: fill
  std::printf("launch %d\n", cudaGetLastError());
}
void first_way() { launch_fill(on_host); }
void second_way() { launch_fill(on_host); }

void old_bugs() {
  for (int i = 0; i < 3; ++i) first_way();
  int* memory = device<int>(4);
  OK(cudaFree(memory));  // at: first_free
  cudaFree(memory);      // at: second_free
  cudaGetLastError();
}

void new_bug() {
  copy_over<<<1, 32>>>(device<int>(32), on_host);  // at: new_bug
}

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {
                          {"clean", [] { launch_fill(device<int>(32)); }},
                          {"rank_2_is_wrong",
                           [] {
                             int* memory = device<int>(32);
                             OK(cudaMemcpy(memory, on_host, sizeof on_host, cudaMemcpyHostToDevice));  // at: upload
                             const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
                             launch_fill(rank != nullptr && std::strcmp(rank, "2") == 0 ? on_host : memory);
                           }},
                          {"two_ways",
                           [] {
                             first_way();
                             second_way();
                           }},
                          {"old", old_bugs},
                          {"old_and_new",
                           [] {
                             old_bugs();
                             new_bug();
                           }},
                      });
}
