// Each program here holds many small scenarios, and runs the one that its argument names. A comment "at: NAME" marks
// a line that tests expect in a report.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>

#define OK(call)                                                     \
  do {                                                               \
    if (int status = (call)) {                                       \
      std::fprintf(stderr, "line %d: error %d\n", __LINE__, status); \
      std::exit(9);                                                  \
    }                                                                \
  } while (0)

template <typename T>
T* device(size_t count) {
  T* memory = nullptr;
  OK(cudaMalloc(&memory, count * sizeof(T)));  // at: device
  return memory;
}

inline int run_scenario(int argc, char** argv, const std::map<std::string, std::function<void()>>& scenarios) {
  scenarios.at(argc > 1 ? argv[1] : "")();
  std::printf("last error %d\n", cudaGetLastError());
  std::printf("synchronize %d\n", cudaDeviceSynchronize());
  return 0;
}
