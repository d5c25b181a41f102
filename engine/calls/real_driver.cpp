#include "engine/calls/real_driver.h"

#include <unistd.h>

#include <unordered_map>

#include "base/device/devices.h"
#include "base/files.h"
#include "engine/calls/abi_transfers.h"
#include "engine/calls/driver_entry.h"
#include "engine/calls/real_deep_driver.h"

namespace ptrguard {
namespace {

using ParameterInfo = DriverEntry<KernelHandle, size_t, size_t*, size_t*>;

// The driver answers "invalid value" for the index after the last, and "invalid handle" for the other kind of handle.
std::optional<std::vector<ParameterSlot>> layout_from(const ParameterInfo& info, KernelHandle kernel) {
  std::vector<ParameterSlot> slots;
  for (size_t offset = 0, size = 0;;) {
    const Status status = info(kernel, slots.size(), &offset, &size);
    if (status == Status::kInvalidValue) return slots;
    if (status != Status::kSuccess || size == 0) return std::nullopt;
    slots.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
  }
}

GraphNode::Kind kind_without_parameters(abi::NodeType type) {
  switch (type) {
    case abi::NodeType::kHost: return GraphNode::Kind::kHost;
    case abi::NodeType::kWaitEvent:
    case abi::NodeType::kWaitSemaphores: return GraphNode::Kind::kWait;
    case abi::NodeType::kSignalSemaphores: return GraphNode::Kind::kSignal;
    case abi::NodeType::kEmpty:
    case abi::NodeType::kFree: return GraphNode::Kind::kInert;
    default: return GraphNode::Kind::kOther;
  }
}

}  // namespace

// The member's name, the driver's, and the types of the arguments.
#define PTRGUARD_DRIVER_QUERIES(X)                                                                 \
  X(version, cuDriverGetVersion, int*)                                                             \
  X(device_count, cuDeviceGetCount, int*)                                                          \
  X(device_attribute, cuDeviceGetAttribute, int*, DeviceAttribute, int)                            \
  X(current_device, cuCtxGetDevice, int*)                                                          \
  X(current_context, cuCtxGetCurrent, Context*)                                                    \
  X(primary_state, cuDevicePrimaryCtxGetState, int, unsigned*, int*)                               \
  X(function_name, cuFuncGetName, const char**, KernelHandle)                                      \
  X(kernel_name, cuKernelGetName, const char**, KernelHandle)                                      \
  X(function_parameter, cuFuncGetParamInfo, KernelHandle, size_t, size_t*, size_t*)                \
  X(kernel_parameter, cuKernelGetParamInfo, KernelHandle, size_t, size_t*, size_t*)                \
  X(function_module, cuFuncGetModule, ModuleHandle*, KernelHandle)                                 \
  X(kernel_library, cuKernelGetLibrary, ModuleHandle*, KernelHandle)                               \
  X(pointer_attribute, cuPointerGetAttribute, void*, int, Address)                                 \
  X(address_range, cuMemGetAddressRange_v2, Address*, size_t*, Address)                            \
  X(stream_context, cuStreamGetCtx, StreamHandle, Context*)                                        \
  X(stream_flags, cuStreamGetFlags, StreamHandle, unsigned*)                                       \
  X(green_context, cuCtxFromGreenCtx, Context*, void*)                                             \
  X(is_capturing, cuStreamIsCapturing, StreamHandle, int*)                                         \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, int*)                                \
  X(graph_nodes, cuGraphGetNodes, GraphHandle, NodeHandle*, size_t*)                               \
  X(graph_edges, cuGraphGetEdges, GraphHandle, NodeHandle*, NodeHandle*, size_t*)                  \
  X(node_type, cuGraphNodeGetType, NodeHandle, abi::NodeType*)                                     \
  X(kernel_node_v1, cuGraphKernelNodeGetParams, NodeHandle, abi::KernelNodeV1*)                    \
  X(kernel_node_v2, cuGraphKernelNodeGetParams_v2, NodeHandle, abi::KernelNodeV2*)                 \
  X(kernel_node_attribute, cuGraphKernelNodeGetAttribute, NodeHandle, int, void*)                  \
  X(child_graph, cuGraphChildGraphNodeGetGraph, NodeHandle, GraphHandle*)                          \
  X(allocation_node, cuGraphMemAllocNodeGetParams, NodeHandle, abi::AllocationNode*)               \
  X(free_node, cuGraphMemFreeNodeGetParams, NodeHandle, Address*)                                  \
  X(copy_node, cuGraphMemcpyNodeGetParams, NodeHandle, abi::Copy3D*)                               \
  X(memset_node, cuGraphMemsetNodeGetParams, NodeHandle, abi::MemsetNode*)                         \
  X(recorded_event, cuGraphEventRecordNodeGetEvent, NodeHandle, EventHandle*)                      \
  X(memory_info, cuMemGetInfo_v2, size_t*, size_t*)                                                \
  X(total_memory, cuDeviceTotalMem_v2, size_t*, int)                                               \
  X(function_attribute, cuFuncGetAttribute, int*, KernelAttribute, KernelHandle)                   \
  X(function_of, cuKernelGetFunction, KernelHandle*, KernelHandle)                                 \
  X(resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, KernelHandle, int, size_t) \
  X(synchronize_context, cuCtxSynchronize, )                                                       \
  X(free, cuMemFree_v2, Address)                                                                   \
  X(free_host, cuMemFreeHost, Address)                                                             \
  X(reserve, cuMemAddressReserve, Address*, size_t, size_t, Address, uint64_t)                     \
  X(unreserve, cuMemAddressFree, Address, size_t)                                                  \
  X(access, cuMemGetAccess, uint64_t*, const int*, Address)                                        \
  X(set_bytes, cuMemsetD8Async, Address, uint8_t, size_t, StreamHandle)                            \
  X(query, cuStreamQuery, StreamHandle)                                                            \
  X(synchronize, cuStreamSynchronize, StreamHandle)                                                \
  X(download, cuMemcpyDtoHAsync_v2, void*, Address, size_t, StreamHandle)                          \
  X(register_host, cuMemHostRegister_v2, Address, size_t, unsigned)                                \
  X(write_value, cuStreamWriteValue32_v2, StreamHandle, Address, uint32_t, unsigned)               \
  X(set_words, cuMemsetD32Async, Address, uint32_t, size_t, StreamHandle)

struct RealDriver::Functions {
  PTRGUARD_DRIVER_QUERIES(PTRGUARD_DECLARE_ENTRY)
};

RealDriver::RealDriver(bool asks_about_kernels)
    : cuda_(std::make_unique<Functions>()), asks_about_kernels_(asks_about_kernels) {
  attach();
}
RealDriver::~RealDriver() = default;

// Threads that race here store the same values.
void RealDriver::find_functions() {
  void* library = open_library("libcuda.so.1", true);
  if (library == nullptr) return;
  PTRGUARD_DRIVER_QUERIES(PTRGUARD_FIND_ENTRY)
  library_ = library;
  is_stand_in_ = find_symbol(library, "nogpu_stand_in") != nullptr;
  runs_kernels_ = !is_stand_in_ || environment("NOGPU_PLAIN") == "1";
  attached_.store(true, std::memory_order_release);
}

DeepDriver& RealDriver::deep() {
  std::call_once(deep_found_, [&] { deep_ = real_deep_driver(library_); });
  return *deep_;
}

int RealDriver::version() {
  int version = 0;
  cuda_->version(&version);
  return version;
}

int RealDriver::device_count() {
  int count = 0;
  return cuda_->device_count.succeeds(&count) ? std::min(count, kMostDevices) : 0;
}

std::optional<int> RealDriver::attribute(int device, DeviceAttribute attribute) {
  int value = 0;
  return cuda_->device_attribute.succeeds(&value, attribute, device) ? std::make_optional(value) : std::nullopt;
}

std::optional<uint64_t> RealDriver::free_memory() {
  size_t bytes = 0, total = 0;
  return cuda_->memory_info.succeeds(&bytes, &total) ? std::make_optional<uint64_t>(bytes) : std::nullopt;
}

uint64_t RealDriver::total_memory(int device) {
  size_t bytes = 0;
  cuda_->total_memory(&bytes, device);
  return bytes;
}

// A limit may have been raised for the current context's function alone, so that is the one to ask.
std::optional<int> RealDriver::kernel_attribute(KernelHandle kernel, KernelAttribute attribute) {
  KernelHandle function{};
  int value = 0;
  if (!cuda_->function_of.succeeds(&function, kernel)) function = kernel;
  return cuda_->function_attribute.succeeds(&value, attribute, function) ? std::make_optional(value) : std::nullopt;
}

std::optional<int> RealDriver::resident_blocks(KernelHandle kernel, const Shape& shape) {
  KernelHandle function{};
  int blocks = 0;
  if (!cuda_->function_of.succeeds(&function, kernel)) function = kernel;
  const bool told =
      cuda_->resident_blocks.succeeds(&blocks, function, static_cast<int>(shape.block.volume()), shape.shared_bytes);
  return told ? std::make_optional(blocks) : std::nullopt;
}

Status RealDriver::synchronize_context() { return cuda_->synchronize_context(); }

Status RealDriver::free(Address address) {
  const RelaxedCapture relaxed(cuda_->exchange_capture_mode);
  return cuda_->free(address);
}

Status RealDriver::free_host(Address address) {
  const RelaxedCapture relaxed(cuda_->exchange_capture_mode);
  return cuda_->free_host(address);
}

// The driver takes the address only as a hint.
bool RealDriver::reserve(Range pages) {
  const RelaxedCapture relaxed(cuda_->exchange_capture_mode);
  Address given;
  const size_t alignment = is_stand_in_ ? static_cast<size_t>(getpagesize()) : 0;
  if (!cuda_->reserve.succeeds(&given, pages.size, alignment, pages.begin, 0)) return false;
  if (given != pages.begin) cuda_->unreserve(given, pages.size);
  return given == pages.begin;
}

void RealDriver::unreserve(Range pages) {
  const RelaxedCapture relaxed(cuda_->exchange_capture_mode);
  cuda_->unreserve(pages.begin, pages.size);
}

bool RealDriver::grants(Address address, int device, bool to_write) {
  using Access = abi::AccessDescription;
  const std::array<int, 2> location{Access::kDevice, device};
  uint64_t flags = 0;
  return cuda_->access.succeeds(&flags, location.data(), address) &&
         (flags & (to_write ? Access::kWrite : Access::kRead)) != 0;
}

bool RealDriver::fill(Range memory, uint8_t value, StreamHandle stream) {
  return cuda_->set_bytes.succeeds(memory.begin, value, memory.size, stream);
}

int RealDriver::current_device() {
  int device = 0;
  return cuda_->current_device.succeeds(&device) && device < kMostDevices ? device : 0;
}

Context RealDriver::current_context() {
  Context context{};
  cuda_->current_context(&context);
  return context;
}

bool RealDriver::primary_context_active(int device) {
  unsigned flags = 0;
  int active = 0;
  return !cuda_->primary_state.succeeds(device, &flags, &active) || active != 0;
}

std::optional<std::string> RealDriver::kernel_name(KernelHandle kernel) {
  const char* name = nullptr;
  const bool told = asks_about_kernels_ &&
                    (cuda_->kernel_name.succeeds(&name, kernel) || cuda_->function_name.succeeds(&name, kernel));
  return told && name != nullptr ? std::make_optional<std::string>(name) : std::nullopt;
}

std::optional<std::vector<ParameterSlot>> RealDriver::kernel_layout(KernelHandle kernel) {
  if (!asks_about_kernels_) return std::nullopt;
  const char* name = nullptr;
  if (cuda_->kernel_name.succeeds(&name, kernel)) return layout_from(cuda_->kernel_parameter, kernel);
  return cuda_->function_name.succeeds(&name, kernel) ? layout_from(cuda_->function_parameter, kernel) : std::nullopt;
}

std::optional<ModuleHandle> RealDriver::kernel_module(KernelHandle kernel) {
  ModuleHandle module{};
  const bool told = cuda_->kernel_library.succeeds(&module, kernel) || cuda_->function_module.succeeds(&module, kernel);
  return told ? std::make_optional(module) : std::nullopt;
}

template <typename T>
std::optional<T> RealDriver::pointer_attribute(int attribute, Address address) {
  T value{};
  return cuda_->pointer_attribute.succeeds(&value, attribute, address) ? std::make_optional(value) : std::nullopt;
}

std::optional<Range> RealDriver::allocation_at(Address address) {
  constexpr int kMemoryType = 2;
  if (!pointer_attribute<unsigned>(kMemoryType, address)) return std::nullopt;
  Address begin;
  size_t size = 0;
  // With no current context, or one that has faulted, the driver knows the memory but does not tell its bounds.
  const bool told = cuda_->address_range.succeeds(&begin, &size, address) && Range{begin, size}.contains(address);
  return told ? Range{begin, size} : Range{address, 0};
}

std::optional<int> RealDriver::device_of(Address address) {
  constexpr int kDeviceOrdinal = 9;
  const auto device = pointer_attribute<int>(kDeviceOrdinal, address);
  return device && *device >= 0 && *device < kMostDevices ? device : std::nullopt;
}

std::optional<Address> RealDriver::device_address_of(Address address) {
  constexpr int kDevicePointer = 3;
  return pointer_attribute<Address>(kDevicePointer, address);
}

Context RealDriver::context_of(StreamHandle stream) {
  Context context{};
  return stream > StreamHandle::kPerThread && cuda_->stream_context.succeeds(stream, &context) ? context
                                                                                               : current_context();
}

Context RealDriver::context_of_green(void* green_context) {
  Context context{};
  return cuda_->green_context.succeeds(&context, green_context) ? context : current_context();
}

bool RealDriver::is_blocking(StreamHandle stream) {
  constexpr unsigned kNonBlocking = 1;
  unsigned flags = 0;
  return !cuda_->stream_flags.succeeds(stream, &flags) || (flags & kNonBlocking) == 0;
}

bool RealDriver::runs_in_current_context(StreamHandle stream) {
  Context context{};
  return cuda_->stream_context.succeeds(stream, &context) && context == current_context();
}

// The legacy stream answers with an error while a blocking stream captures, and work in it will fail the same way.
bool RealDriver::is_capturing(StreamHandle stream) {
  int status = 0;
  return !cuda_->is_capturing.succeeds(stream, &status) || status != 0;
}

GraphNode RealDriver::kernel_node(NodeHandle handle) {
  constexpr int kDeviceUpdatable = 13;
  GraphNode node;
  abi::KernelNodeV2 kernel{};
  std::array<int, 16> attribute{};
  const bool told =
      cuda_->kernel_node_v2.succeeds(handle, &kernel) || cuda_->kernel_node_v1.succeeds(handle, &kernel.first);
  node.hides_kernels =
      !told || (cuda_->kernel_node_attribute.succeeds(handle, kDeviceUpdatable, attribute.data()) && attribute[0] != 0);
  if (node.hides_kernels) return node;
  node.kind = GraphNode::Kind::kKernel;
  node.context = kernel.context;
  // Where both handles are given, the library's is the one that the program was seen to get.
  node.launch = {kernel.kernel != KernelHandle{} ? kernel.kernel : kernel.first.function, kernel.first.shape,
                 kernel.first.parameters, kernel.first.extra};
  return node;
}

GraphNode RealDriver::plain_node(NodeHandle handle, abi::NodeType type) {
  if (type == abi::NodeType::kKernel) return kernel_node(handle);
  abi::AllocationNode allocation{};
  GraphNode node;
  if (type == abi::NodeType::kAllocation && cuda_->allocation_node.succeeds(handle, &allocation)) {
    node.kind = GraphNode::Kind::kAllocation;
    node.memory = {allocation.address, allocation.bytes};
  } else if (type == abi::NodeType::kFree && cuda_->free_node.succeeds(handle, &node.memory.begin)) {
    node.kind = GraphNode::Kind::kFree;
  } else if (abi::Copy3D copy{}; type == abi::NodeType::kCopy && cuda_->copy_node.succeeds(handle, &copy)) {
    node.transfer = transfer_of(copy);
  } else if (abi::MemsetNode memset{}; type == abi::NodeType::kMemset && cuda_->memset_node.succeeds(handle, &memset)) {
    node.transfer = transfer_of(memset);
  } else if (type == abi::NodeType::kRecordEvent && cuda_->recorded_event.succeeds(handle, &node.event)) {
    node.kind = GraphNode::Kind::kRecordEvent;
  } else {
    node.kind = kind_without_parameters(type);
  }
  if (node.transfer) node.kind = GraphNode::Kind::kTransfer;
  node.hides_kernels = type == abi::NodeType::kConditional;
  return node;
}

// The driver refuses this form of the question where an edge lets two kernels overlap.
std::optional<RealDriver::Edges> RealDriver::sort_by_dependencies(GraphHandle graph, std::vector<NodeHandle>& handles) {
  size_t count = 0;
  if (handles.size() > 1 && !cuda_->graph_edges.succeeds(graph, nullptr, nullptr, &count)) return std::nullopt;
  std::vector<NodeHandle> from(count), to(count), sorted;
  if (count != 0 && !cuda_->graph_edges.succeeds(graph, from.data(), to.data(), &count)) return std::nullopt;
  Edges dependencies, dependents;
  for (size_t i = 0; i < count; ++i) {
    dependencies[to[i]].push_back(from[i]);
    dependents[from[i]].push_back(to[i]);
  }
  for (const NodeHandle handle : handles) {
    if (dependencies[handle].empty()) sorted.push_back(handle);
  }
  std::unordered_map<NodeHandle, size_t> met;
  for (size_t i = 0; i < sorted.size(); ++i) {
    for (const NodeHandle dependent : dependents[sorted[i]]) {
      if (++met[dependent] == dependencies[dependent].size()) sorted.push_back(dependent);
    }
  }
  if (sorted.size() != handles.size()) return std::nullopt;
  handles = std::move(sorted);
  return dependencies;
}

bool RealDriver::add_nodes(GraphHandle graph, NodeHandle parent, const std::vector<NodeHandle>& after,
                           std::vector<GraphNode>& nodes) {
  size_t count = 0;
  if (!cuda_->graph_nodes.succeeds(graph, nullptr, &count)) return false;
  std::vector<NodeHandle> handles(count);
  if (count != 0 && !cuda_->graph_nodes.succeeds(graph, handles.data(), &count)) return false;
  auto edges = sort_by_dependencies(graph, handles);
  Edges in_place_of;  // each node that is listed stands for itself, and a child graph's nodes stand for it
  const size_t first = nodes.size();
  for (const NodeHandle handle : handles) {
    std::vector<NodeHandle> dependencies;
    if (edges) {
      for (const NodeHandle earlier : (*edges)[handle])
        dependencies.insert(dependencies.end(), in_place_of[earlier].begin(), in_place_of[earlier].end());
    }
    if (dependencies.empty()) dependencies = after;
    abi::NodeType type{};
    if (!cuda_->node_type.succeeds(handle, &type)) return false;
    const size_t own = nodes.size();
    if (GraphHandle child{}; type == abi::NodeType::kChildGraph) {
      if (!cuda_->child_graph.succeeds(handle, &child) ||
          !add_nodes(child, parent != NodeHandle{} ? parent : handle, dependencies, nodes))
        return false;
    } else {
      GraphNode& node = nodes.emplace_back(plain_node(handle, type));
      node.handle = handle;
      node.parent = parent;
      node.dependencies = dependencies;
      node.is_in_order = true;
    }
    if (own == nodes.size()) in_place_of[handle] = dependencies;
    for (size_t i = own; i < nodes.size(); ++i) in_place_of[handle].push_back(nodes[i].handle);
  }
  for (size_t i = first; !edges && i < nodes.size(); ++i) nodes[i].is_in_order = false;
  return true;
}

std::optional<std::vector<GraphNode>> RealDriver::graph_nodes(GraphHandle graph) {
  std::vector<GraphNode> nodes;
  return add_nodes(graph, {}, {}, nodes) ? std::make_optional(std::move(nodes)) : std::nullopt;
}

Status RealDriver::query(StreamHandle stream) {
  const RelaxedCapture relaxed(cuda_->exchange_capture_mode);
  return cuda_->query(stream);
}

Status RealDriver::synchronize(StreamHandle stream) {
  const RelaxedCapture relaxed(cuda_->exchange_capture_mode);
  return cuda_->synchronize(stream);
}

bool RealDriver::read(Range source, void* destination, StreamHandle stream) {
  const RelaxedCapture relaxed(cuda_->exchange_capture_mode);
  return cuda_->download.succeeds(destination, source.begin, source.size, stream) &&
         cuda_->synchronize.succeeds(stream);
}

std::optional<Address> RealDriver::register_host(Range pages) {
  constexpr unsigned kPortableAndMapped = 3;
  const RelaxedCapture relaxed(cuda_->exchange_capture_mode);
  return cuda_->register_host.succeeds(pages.begin, pages.size, kPortableAndMapped) ? device_address_of(pages.begin)
                                                                                    : std::nullopt;
}

bool RealDriver::write_word(StreamHandle stream, Address destination, uint32_t value) {
  return cuda_->write_value.succeeds(stream, destination, value, 0) ||
         cuda_->set_words.succeeds(destination, value, 1, stream);
}

}  // namespace ptrguard
