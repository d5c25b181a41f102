#ifdef SAME_ROWS
#define ROW_LENGTH 32
#else
#define ROW_LENGTH 4096
#endif
#include "hidden.h"

__device__ int table[8];

static __noinline__ __device__ int offset() { return 2; }

__device__ __forceinline__ void put_here(int* out, int index) {
  out[index] = 2;  // at: put_here
}

__device__ void store_elsewhere(int* out, int index) {
  put_here(out, index + offset());  // at: elsewhere
}
