// A block goes back to the program's own pool, which CUDA knows nothing of, and a kernel then gets it.
#include <cstdio>
#include <cstdlib>
#include <vector>
#include "../../include/ptrguard.h"
#define CHECK(call) do { if (cudaError_t err = (call)) { \
  std::fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(err)); std::exit(1); } } while (0)

class Pool {
 public:
  static constexpr size_t kBlock = 256, kCount = 8;

  Pool() {
    CHECK(cudaMalloc(&arena_, kCount * kBlock));
    for (size_t i = kCount; i-- > 0;) spare_.push_back(arena_ + i * kBlock);
  }
  ~Pool() { CHECK(cudaFree(arena_)); }

  int* take() {
    void* block = spare_.back();
    spare_.pop_back();
    ptrguard_block_allocated(block, kBlock);
    return static_cast<int*>(block);
  }
  void give_back(void* block) {
    ptrguard_block_freed(block);
    spare_.push_back(block);
  }

 private:
  char* arena_;
  std::vector<void*> spare_;
};

__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }

int main() {
  Pool pool;
  int *first = pool.take(), *second = pool.take(), result = 0;
  pool.give_back(first);
#if !BUG
  first = pool.take();
#endif
  fill<<<1, 64>>>(second, 1);
  fill<<<1, 64>>>(first, 2);  // expect: use-after-free arg=1
  CHECK(cudaMemcpy(&result, second, sizeof result, cudaMemcpyDeviceToHost));
  return result == 1 ? 0 : 1;
}
