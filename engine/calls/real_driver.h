// The abstract driver, over the libcuda.so.1 that the program has loaded. It calls past the hooks.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/device/driver.h"
#include "engine/calls/abi.h"

namespace ptrguard {

class RealDriver : public Driver {
 public:
  explicit RealDriver(bool asks_about_kernels);
  ~RealDriver() override;

  // Until this has found the library, every question gets the empty answer. It never loads the library itself.
  void attach() {
    if (!attached_.load(std::memory_order_acquire)) find_functions();
  }
  void watch_only() { accepts_work_ = false; }

  int version() override;
  bool runs_kernels() override { return runs_kernels_.load(std::memory_order_relaxed); }
  bool packs_host_visible_memory() override { return !is_stand_in_; }
  bool accepts_work() override { return accepts_work_; }
  int device_count() override;
  std::optional<int> attribute(int device, DeviceAttribute attribute) override;
  uint64_t total_memory(int device) override;
  std::optional<uint64_t> free_memory() override;
  std::optional<int> kernel_attribute(KernelHandle kernel, KernelAttribute attribute) override;
  std::optional<int> resident_blocks(KernelHandle kernel, const Shape& shape) override;
  Status synchronize_context() override;
  Status free(Address address) override;
  Status free_host(Address address) override;
  bool reserve(Range pages) override;
  void unreserve(Range pages) override;
  bool grants(Address address, int device, bool to_write) override;
  bool fill(Range memory, uint8_t value, StreamHandle stream) override;
  int current_device() override;
  Context current_context() override;
  bool primary_context_active(int device) override;
  std::optional<std::string> kernel_name(KernelHandle kernel) override;
  std::optional<std::vector<ParameterSlot>> kernel_layout(KernelHandle kernel) override;
  std::optional<ModuleHandle> kernel_module(KernelHandle kernel) override;
  std::optional<Range> allocation_at(Address address) override;
  std::optional<int> device_of(Address address) override;
  std::optional<Address> device_address_of(Address address) override;
  Context context_of(StreamHandle stream) override;
  Context context_of_green(void* green_context) override;
  bool is_blocking(StreamHandle stream) override;
  bool runs_in_current_context(StreamHandle stream) override;
  bool is_capturing(StreamHandle stream) override;
  std::optional<std::vector<GraphNode>> graph_nodes(GraphHandle graph) override;
  DeepDriver& deep() override;
  Status query(StreamHandle stream) override;
  Status synchronize(StreamHandle stream) override;
  bool read(Range source, void* destination, StreamHandle stream) override;
  std::optional<Address> register_host(Range pages) override;
  bool write_word(StreamHandle stream, Address destination, uint32_t value) override;

 private:
  struct Functions;
  using Edges = std::unordered_map<NodeHandle, std::vector<NodeHandle>>;

  void find_functions();
  bool add_nodes(GraphHandle graph, NodeHandle parent, const std::vector<NodeHandle>& after,
                 std::vector<GraphNode>& nodes);
  // Returns what each node depends on. Nothing, and the order stays, if the driver does not tell.
  std::optional<Edges> sort_by_dependencies(GraphHandle graph, std::vector<NodeHandle>& handles);
  GraphNode plain_node(NodeHandle handle, abi::NodeType type);
  GraphNode kernel_node(NodeHandle handle);
  template <typename T>
  std::optional<T> pointer_attribute(int attribute, Address address);

  const std::unique_ptr<Functions> cuda_;
  const bool asks_about_kernels_;
  std::atomic<void*> library_{nullptr};
  std::once_flag deep_found_;
  std::unique_ptr<DeepDriver> deep_;
  std::atomic<bool> attached_{false}, is_stand_in_{false}, runs_kernels_{true}, accepts_work_{true};
};

}  // namespace ptrguard
