// What ptrguard asks of the CUDA driver. No answer changes the program's state or its pending errors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/device/deep_driver.h"
#include "base/device/handles.h"
#include "base/device/transfer.h"
#include "base/shape.h"

namespace ptrguard {

enum class DeviceAttribute : int {
  kMostThreadsPerBlock = 1,
  kMostBlockX = 2,  // y and z follow, here and for the grid
  kMostGridX = 5,
  kMostSharedBytes = 8,
  kProcessorCount = 16,
  kIntegrated = 18,
  kCapabilityMajor = 75,
  kCapabilityMinor = 76,
  kPageableMemoryAccess = 88,
  kConcurrentManagedAccess = 89,
  kHostPointerForRegisteredMemory = 91,
  kMostSharedBytesOnRequest = 97,
  kVirtualMemory = 102,
};

enum class KernelAttribute : int {
  kMostThreadsPerBlock = 0,
  kStaticSharedBytes = 1,
  kRegisters = 4,
  kMostDynamicSharedBytes = 8
};

struct ParameterSlot {
  uint32_t offset = 0, size = 0;
};

// A launch as the program states it. The pointers hold only during the call that supplied them.
struct LaunchRequest {
  KernelHandle kernel{};
  Shape shape;
  void* const* parameters = nullptr;  // one pointer a parameter,
  void* const* extra = nullptr;       // or all of them packed in one buffer
};

struct GraphNode {
  // kOther may write any memory, and wait for anything.
  enum class Kind { kKernel, kTransfer, kAllocation, kFree, kHost, kWait, kSignal, kRecordEvent, kInert, kOther };

  NodeHandle handle{};
  Kind kind = Kind::kOther;
  LaunchRequest launch;
  Context context{};                       // of a kernel, if the driver tells
  std::optional<Transfer> transfer;        // of a copy or memset
  Range memory;                            // of kAllocation; of kFree, only its start
  EventHandle event{};                     // of kRecordEvent
  bool hides_kernels = false;              // a conditional node, whose body may never run
  NodeHandle parent{};                     // the outermost child-graph node that holds it, if any
  bool is_in_order = false;                // its dependencies are known, and are listed before it
  std::vector<NodeHandle> dependencies{};  // the direct ones, with all the nodes of a child graph in its place
};

class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  // 0 until the program has loaded a driver.
  virtual int version() = 0;
  // False for the stand-in.
  virtual bool runs_kernels() = 0;
  // Whether small pinned and managed allocations share the GPU's pages. The stand-in gives each its own of the host's.
  virtual bool packs_host_visible_memory() { return true; }
  // False while events come from CUPTI callbacks, where only the queries above the line below are safe.
  virtual bool accepts_work() = 0;

  virtual int device_count() = 0;
  virtual std::optional<int> attribute(int device, DeviceAttribute attribute) = 0;
  virtual uint64_t total_memory(int device) = 0;
  // Of the current device.
  virtual std::optional<uint64_t> free_memory() = 0;
  virtual int current_device() = 0;
  virtual Context current_context() = 0;
  virtual bool primary_context_active(int device) = 0;

  virtual std::optional<std::string> kernel_name(KernelHandle kernel) = 0;
  virtual std::optional<std::vector<ParameterSlot>> kernel_layout(KernelHandle kernel) = 0;
  virtual std::optional<ModuleHandle> kernel_module(KernelHandle kernel) = 0;
  virtual std::optional<int> kernel_attribute(KernelHandle kernel, KernelAttribute attribute) = 0;
  // How many blocks of this shape one multiprocessor holds at once.
  virtual std::optional<int> resident_blocks(KernelHandle kernel, const Shape& shape) = 0;

  // The allocation that holds this address, whoever made it. Its size is 0 if the driver does not tell it.
  virtual std::optional<Range> allocation_at(Address address) = 0;
  virtual std::optional<int> device_of(Address address) = 0;
  // The address at which the current context reaches this memory.
  virtual std::optional<Address> device_address_of(Address address) = 0;
  // Of a virtual memory mapping. False if the driver does not tell.
  virtual bool grants(Address address, int device, bool to_write) = 0;

  // The current one, if the driver does not tell.
  virtual Context context_of(StreamHandle stream) = 0;
  virtual Context context_of_green(void* green_context) = 0;
  // Whether it takes turns with the legacy stream. True if the driver does not tell.
  virtual bool is_blocking(StreamHandle stream) = 0;
  virtual bool runs_in_current_context(StreamHandle stream) = 0;
  virtual bool is_capturing(StreamHandle stream) = 0;
  // With the nodes of child graphs in place of their parents.
  virtual std::optional<std::vector<GraphNode>> graph_nodes(GraphHandle graph) = 0;

  // ---- Only where accepts_work().
  virtual DeepDriver& deep() = 0;
  virtual Status query(StreamHandle stream) = 0;
  virtual Status synchronize(StreamHandle stream) = 0;
  virtual Status synchronize_context() = 0;
  virtual Status free(Address address) = 0;
  virtual Status free_host(Address address) { return free(address); }
  // Keeps exactly these addresses from being handed out, with no memory behind them, or fails.
  virtual bool reserve(Range pages) = 0;
  virtual void unreserve(Range pages) = 0;
  virtual bool fill(Range memory, uint8_t value, StreamHandle stream) = 0;
  // Copies device memory to the host, ordered after the stream's work.
  virtual bool read(Range source, void* destination, StreamHandle stream) = 0;
  // Lets the current context write these host pages, and returns the address at which it does so.
  virtual std::optional<Address> register_host(Range pages) = 0;
  // Queues a store to such memory.
  virtual bool write_word(StreamHandle stream, Address destination, uint32_t value) = 0;
};

}  // namespace ptrguard
