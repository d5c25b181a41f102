// For the scenarios of deep=1.
#pragma once

#include "scenario.h"

static __global__ void set_to(long* place, long value) { *place = value; }

// A number in device memory that only a kernel has written, so that no rehearsal knows it.
inline long* computed(long value) {
  long* place = device<long>(1);
  set_to<<<1, 1>>>(place, value);
  OK(cudaDeviceSynchronize());
  return place;
}

inline int* zeros(size_t count) {
  int* memory = device<int>(count);
  OK(cudaMemset(memory, 0, count * sizeof(int)));
  return memory;
}

template <typename T>
T fetched(const T* place) {
  T value;
  OK(cudaMemcpy(&value, place, sizeof value, cudaMemcpyDefault));
  return value;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

inline cudaGraph_t captured(cudaStream_t stream, const std::function<void()>& work) {
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}
