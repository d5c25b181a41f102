#include "scenario.h"

__global__ void mark(int* out) { out[threadIdx.x] = 1; }

__constant__ int* target;
__global__ void mark_target() { target[threadIdx.x] = 1; }
__global__ void linger(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

int on_host[32];

struct Graph {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t exec = nullptr;
  int* out;
  void* arguments[1] = {&out};
  cudaKernelNodeParams parameters{reinterpret_cast<void*>(mark), 1, 32, 0, arguments, nullptr};

  explicit Graph(int* pointer) : out(pointer) {
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  }
  void instantiate() { OK(cudaGraphInstantiate(&exec, graph, 0)); }
  void retarget(int* pointer) {
    out = pointer;
    OK(cudaGraphExecKernelNodeSetParams(exec, node, &parameters));
  }
  void launch() {
    if (exec == nullptr) instantiate();
    std::printf("launch %d\n", cudaGraphLaunch(exec, nullptr));  // at: launch
  }
};

// The GPU stays busy for longer than ptrguard waits to read memory back.
void copy_node_mends_a_constant(bool is_enabled) {
  static int* pointer = on_host;
  OK(cudaMemcpyToSymbol(target, &pointer, sizeof pointer));
  pointer = device<int>(32);
  Graph graph(pointer);
  cudaGraphNode_t copy;
  void* constant = nullptr;
  OK(cudaGetSymbolAddress(&constant, target));
  OK(cudaGraphAddMemcpyNode1D(&copy, graph.graph, nullptr, 0, constant, &pointer, sizeof pointer,
                              cudaMemcpyHostToDevice));
  graph.instantiate();
  if (!is_enabled) OK(cudaGraphNodeSetEnabled(graph.exec, copy, 0));
  graph.launch();
  linger<<<1, 1>>>(2'000'000'000);
  mark_target<<<1, 32>>>();
}

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {
                          {"explicit", [] { Graph(on_host).launch(); }},
                          {"captured",
                           [] {
                             Graph graph(nullptr);
                             cudaStream_t stream;
                             OK(cudaStreamCreate(&stream));
                             OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
                             mark<<<1, 32, 0, stream>>>(on_host);  // at: captured
                             OK(cudaStreamEndCapture(stream, &graph.graph));
                             graph.launch();
                           }},
                          {"child",
                           [] {
                             Graph inner(on_host), outer(device<int>(32));
                             cudaGraphNode_t child;
                             OK(cudaGraphAddChildGraphNode(&child, outer.graph, &outer.node, 1, inner.graph));
                             outer.launch();
                           }},
                          {"spoilt_by_node_update",
                           [] {
                             Graph graph(device<int>(32));
                             graph.launch();
                             graph.retarget(on_host);
                             graph.launch();
                           }},
                          {"spoilt_by_graph_update",
                           [] {
                             Graph graph(device<int>(32));
                             graph.launch();
                             cudaGraphExecUpdateResultInfo info;
                             OK(cudaGraphExecUpdate(graph.exec, Graph(on_host).graph, &info));
                             graph.launch();
                           }},
                          {"mended",
                           [] {
                             Graph graph(on_host);
                             graph.instantiate();
                             graph.retarget(device<int>(32));
                             graph.launch();
                           }},
                          {"disabled",
                           [] {
                             Graph graph(on_host);
                             graph.instantiate();
                             OK(cudaGraphNodeSetEnabled(graph.exec, graph.node, 0));
                             graph.launch();
                           }},
                          {"copy_node_mends_a_constant", [] { copy_node_mends_a_constant(true); }},
                          {"disabled_copy_node", [] { copy_node_mends_a_constant(false); }},
                          {"never_launched", [] { Graph(on_host).instantiate(); }},
                      });
}
