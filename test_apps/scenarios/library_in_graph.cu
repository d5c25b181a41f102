// Built both as a library and as the program that captures its launch. Like cuDNN, it launches a kernel by its
// CUfunction, which is not the handle that the graph's node then shows.
// link: -lcuda -ldl
#include <cuda.h>
#include <dlfcn.h>

#include "scenario.h"

__global__ void read_ahead(int* values) { values[0] = values[100]; }

extern "C" void launch(cudaStream_t stream, int* values) {
  cudaFunction_t function = nullptr;
  OK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(read_ahead)));
  void* arguments[] = {&values};
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
}

static void captured() {
  void* library = dlopen(std::getenv("LIBRARY"), RTLD_NOW);
  OK(library == nullptr);
  int* values = device<int>(100);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t exec = nullptr;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  reinterpret_cast<decltype(&launch)>(dlsym(library, "launch"))(stream, values);
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  OK(cudaGraphLaunch(exec, stream));
}

int main(int argc, char** argv) { return run_scenario(argc, argv, {{"captured", captured}}); }
