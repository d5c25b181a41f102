// What frameworks do: they carve blocks out of pools, and load cubins that were compiled elsewhere. $CODE names the
// code of deep_kernels.cu. No kernel is in this file. With $BUG, each scenario has one bad access.
// link: -lcuda
#include <cuda.h>
#include <ptrguard.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <vector>

#include "scenario.h"

namespace {

const long kPast = std::getenv("BUG") != nullptr ? 1 : 0;
CUstream stream;

std::string code() {
  std::ostringstream bytes;
  bytes << std::ifstream(std::getenv("CODE"), std::ios::binary).rdbuf();
  return bytes.str();
}

CUmodule load(const std::string& image = code()) {
  OK(cudaFree(nullptr));
  CUmodule module;
  OK(cuModuleLoadData(&module, image.c_str()));
  return module;
}

CUfunction kernel(const char* name, CUmodule module = nullptr) {
  static const CUmodule usual = load();
  CUfunction function;
  OK(cuModuleGetFunction(&function, module != nullptr ? module : usual, name));
  return function;
}

template <typename... Arguments>
void launch_blocks(unsigned blocks, CUfunction function, Arguments... arguments) {
  void* places[] = {&arguments...};
  OK(cuLaunchKernel(function, blocks, 1, 1, 1, 1, 1, 0, stream, places, nullptr));
}

template <typename... Arguments>
void launch(CUfunction function, Arguments... arguments) {
  launch_blocks(1, function, arguments...);
}

// In device memory, and written by a kernel, so that no rehearsal knows it.
template <typename T>
T* computed(T value) {
  T* place = device<T>(1);
  launch(kernel("set_to"), place, value);
  return place;
}

template <typename T>
T fetched(const T* place) {
  T value;
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&value, place, sizeof value, cudaMemcpyDefault));
  return value;
}

CUstream new_stream() {
  CUstream made;
  OK(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
  return made;
}

cudaGraphExec_t captured(const std::function<void()>& work) {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  return exec;
}

int* lent(int* place, size_t count) {
  ptrguard_block_allocated_on(place, count * sizeof(int), stream);
  return place;
}

void give_back(int* block) { ptrguard_block_freed_on(block, stream); }

// Holds streams back until it goes.
class Gate {
 public:
  Gate() {
    OK(cudaMallocHost(&flag_, sizeof(int)));
    *flag_ = 0;
  }
  void hold_stream() const { launch(kernel("wait_for"), flag_); }
  ~Gate() { *static_cast<volatile int*>(flag_) = 1; }

 private:
  int* flag_;
};

// No checked copy is loaded behind a gate.
void preload() {
  int registers;
  for (const char* name : {"set_to", "store_at", "through_slot", "wait_for"})
    OK(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel(name)));
}

// ---- Pools

void block_as_argument() {
  int* pool = device<int>(1000);
  lent(pool + 100, 100);
  launch_blocks(100 + kPast, kernel("first_and_last"), lent(pool, 100));
}

void block_from_memory() {
  int* pool = device<int>(1000);
  give_back(lent(pool + 100, 100));
  launch(kernel("through_slot"), computed(lent(pool, 100)), computed(99 + kPast));
}

void freed_block() {
  int* block = lent(device<int>(1000) + 100, 100);
  int** slot = computed(block);
  if (kPast != 0) give_back(block);
  launch(kernel("through_slot"), slot, computed(5L));
}

void end_of_a_block() {
  int* pool = device<int>(1000);
  lent(pool, 100);
  launch(kernel("before"), lent(pool + 100, 100));
  launch(kernel("through_slot"), computed(pool + 100), computed(-1L));
}

// Two streams run long after the host has lent each address again, in other sizes.
void reused_ahead_of_the_gpu() {
  preload();
  int *pool = device<int>(4000), **slots = device<int*>(2);
  const long *far = computed(999L), *near = computed(9 + kPast);
  OK(cudaDeviceSynchronize());
  const CUstream streams[] = {stream, new_stream()};
  const Gate gate;
  for (int i = 0; i < 80; ++i) {
    const bool is_large = i / 2 % 2 == 0;
    stream = streams[i % 2];
    if (i < 2) gate.hold_stream();
    int* block = lent(pool + i % 2 * 2000, is_large ? 1000 : 10);
    launch(kernel("set_to"), slots + i % 2, block);
    launch(kernel("through_slot"), slots + i % 2, is_large ? far : near);
    give_back(block);
  }
}

// A kernel that is under way is told of memory that did not exist at its launch.
void lent_after_the_launch() {
  preload();
  int *pool = device<int>(1000), **slot;
  const long* index = computed(500L);
  OK(cudaMallocHost(&slot, sizeof(int*)));
  give_back(lent(pool, 10));
  give_back(lent(pool + 10, 990));
  {
    const Gate gate;
    gate.hold_stream();
    launch(kernel("through_slot"), slot, index);
    *slot = lent(pool, 1000);
  }
  OK(fetched(pool + 500) != 7);
}

// The graph's two blocks have one address, which later is a third's.
void working_memory() {
  int *pool = device<int>(1000), **slot = device<int*>(1);
  const long *far = computed(999L), *near = computed(9L);
  const cudaGraphExec_t exec = captured([&] {
    for (const size_t count : {1000, 10}) {
      launch(kernel("set_to"), slot, lent(pool, count));
      launch(kernel("through_slot"), slot, count == 10 ? near : far);
      launch_blocks(count == 10 ? count + kPast : count, kernel("first_and_last"), pool);
      give_back(pool);
    }
  });
  OK(cudaGraphLaunch(exec, stream));
  give_back(lent(pool, 5));
  OK(cudaGraphLaunch(exec, stream));
}

void many_blocks() {
  constexpr size_t kBlocks = 70000;
  int* pool = device<int>(8 * kBlocks);
  for (size_t i = 0; i < kBlocks; ++i) lent(pool + 8 * i, 4);
  int** slot = computed(pool + 8 * 12345);
  give_back(lent(pool + 8 * 12345 + 4, 4));
  launch(kernel("through_slot"), slot, computed(3 + kPast));
}

// ---- Ways to load and launch

// As Triton does, for a kernel with much shared memory that runs in clusters.
void as_triton() {
  constexpr int kWords = 16000;
  const CUfunction function = kernel("in_shared", load());
  int registers;
  OK(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
  OK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kWords * sizeof(int)));
  int major, *out = device<int>(1);
  OK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  long* index = computed(kWords - 1 + kPast);
  CUlaunchAttribute cluster{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {2, 1, 1};
  const CUlaunchConfig config{2, 1, 1, 1, 1, 1, kWords * sizeof(int), stream, &cluster, major >= 9 ? 1U : 0U};
  void* arguments[] = {&out, &index};
  OK(cuLaunchKernelEx(&config, function, arguments, nullptr));
  OK(kPast == 0 && fetched(out) != (major >= 9 ? 2 : 1));
}

// As the static launcher of torch.compile does, in a graph.
void as_inductor() {
  int* out = device<int>(100);
  const long* index = computed(99 + kPast);
  CUmodule module;
  OK(cuModuleLoad(&module, std::getenv("CODE")));
  const CUfunction function = kernel("store_at", module);
  OK(cudaGraphLaunch(captured([&] { launch(function, out, index); }), stream));
}

// As Numba does with cuda.core, but with packed arguments.
void as_library() {
  struct {
    int* out;
    const long* index;
  } packed{device<int>(100), computed(99 + kPast)};
  size_t size = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  CUlibrary library;
  CUkernel store;
  OK(cuLibraryLoadData(&library, code().c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&store, library, "store_at"));
  OK(cuLaunchKernel(reinterpret_cast<CUfunction>(store), 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
  OK(cuLibraryUnload(library));
}

// As CuPy's RawModule does.
void with_a_variable() {
  const CUmodule module = load();
  CUdeviceptr table;
  OK(cuModuleGetGlobal(&table, nullptr, module, "table"));
  launch(kernel("in_variable", module), computed(3 + kPast));
  OK(kPast == 0 && fetched(reinterpret_cast<int*>(table) + 3) != 4 + 10);
}

void recursion() {
  constexpr size_t kStack = 2048;
  size_t stack = 0;
  OK(cudaDeviceSetLimit(cudaLimitStackSize, kStack));
  int* out = device<int>(10);
  launch(kernel("recurse"), out, computed(10 + kPast));
  OK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
  OK(stack != kStack || fetched(out + 9) != 10);
}

void provable() {
  int* out = device<int>(100);
  const CUfunction fill = kernel("fill");
  launch_blocks(128, fill, out, 100);
  OK(cudaGraphLaunch(captured([&] { launch(fill, out, 100); }), stream));
  OK(fetched(out + 99) != 99);
}

// Launches pass their checks, and then the one thing changes that $CHANGE names.
void repeated() {
  const std::string change = std::getenv("CHANGE");
  int* segment = device<int>(1024);
  give_back(lent(segment, 1024));
  int* out = lent(segment, 100);
  const CUfunction scaled = kernel("scaled");
  const auto thrice = [&](unsigned blocks, int* place, float scale) {
    for (int value = 0; value < 3; ++value) {
      launch_blocks(blocks, scaled, place, scale, value);
      OK(cudaDeviceSynchronize());
    }
  };
  thrice(2, out, 99);
  give_back(out);
  out = lent(segment, change == "block" ? 99 : 100);
  thrice(change == "grid" ? 3 : 2, change == "pointer" ? out + 1 : out, change == "number" ? 100 : 99);
}

void repeated_with_other_data() {
  int* out = device<int>(100);
  long* index = computed(0L);
  for (const long value : {0L, 0L, 99 + kPast}) {
    launch(kernel("set_to"), index, value);
    launch(kernel("store_at"), out, index);
    OK(cudaDeviceSynchronize());
  }
}

// Each of $MODULES has a kernel of another name. Prints the kilobytes in use after each tenth of them.
void many_modules() {
  const int count = std::atoi(std::getenv("MODULES"));
  int* out = device<int>(100);
  const long* index = computed(99L);
  for (int i = 1; i <= count; ++i) {
    const std::string name = "store_" + std::to_string(i);
    const CUmodule module = load(".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry " + name + R"((
        .param .u64 out, .param .u64 index) {
      .reg .b64 %rd<4>;
      ld.param.u64 %rd0, [out];
      ld.param.u64 %rd1, [index];
      ld.u64 %rd2, [%rd1];
      mad.lo.s64 %rd3, %rd2, 4, %rd0;
      st.u32 [%rd3], 7;
      ret;
    })");
    launch(kernel(name.c_str(), module), out, index);
    OK(cuStreamSynchronize(stream));
    OK(cuModuleUnload(module));
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    if (i % (count / 10) == 0) std::printf("modules %d %ld\n", i, pages * getpagesize() / 1024);
  }
}

}  // namespace

int main(int argc, char** argv) {
  stream = new_stream();
  return run_scenario(argc, argv,
                      {{"block_as_argument", block_as_argument},
                       {"block_from_memory", block_from_memory},
                       {"freed_block", freed_block},
                       {"end_of_a_block", end_of_a_block},
                       {"reused", reused_ahead_of_the_gpu},
                       {"lent_after_the_launch", lent_after_the_launch},
                       {"working_memory", working_memory},
                       {"many_blocks", many_blocks},
                       {"triton", as_triton},
                       {"inductor", as_inductor},
                       {"library", as_library},
                       {"variable", with_a_variable},
                       {"recursion", recursion},
                       {"provable", provable},
                       {"repeated", repeated},
                       {"repeated_with_other_data", repeated_with_other_data},
                       {"many_modules", many_modules}});
}
