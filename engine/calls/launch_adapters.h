// Calls that start kernels and graphs.
#pragma once

#include "engine/calls/abi.h"
#include "engine/calls/call.h"
#include "engine/calls/transfer_adapters.h"
#include "engine/events/launch_events.h"
#include "engine/events/stream_events.h"

namespace ptrguard::adapters {

// `relaunch` makes the call for another kernel and its parameters.
template <typename Relaunch>
void launch(Call& call, const LaunchRequest& request, StreamHandle stream, const Relaunch& relaunch) {
  if (!call.entering()) return call.publish(LaunchReturned{request.kernel, call.status()});
  const auto launch_other = [&](const LaunchRequest& other) {
    return relaunch(other.kernel, const_cast<void**>(other.parameters));
  };
  call.publish(Launching{request, call.stream(stream), launch_other});
}

[[gnu::hot]] inline void launch_kernel(Call& call, KernelHandle kernel, unsigned grid_x, unsigned grid_y,
                                       unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                                       unsigned shared_bytes, StreamHandle stream, void** parameters, void** extra) {
  launch(call, {kernel, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}, parameters, extra},
         stream, [&](KernelHandle copy, void** its_parameters) {
           return call.with(copy, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
                            its_parameters, static_cast<void**>(nullptr));
         });
}

inline void launch_cooperative(Call& call, KernelHandle kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                               unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                               StreamHandle stream, void** parameters) {
  launch(call, {kernel, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}, parameters, nullptr},
         stream, [&](KernelHandle copy, void** its_parameters) {
           return call.with(copy, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
                            its_parameters);
         });
}

inline void launch_configured(Call& call, const abi::LaunchConfig* config, KernelHandle kernel, void** parameters,
                              void** extra) {
  if (config == nullptr) return;
  launch(call, {kernel, config->shape, parameters, extra}, config->stream,
         [&](KernelHandle copy, void** its_parameters) {
           return call.with(config, copy, its_parameters, static_cast<void**>(nullptr));
         });
  for (unsigned i = 0; call.succeeded() && i < config->attribute_count; ++i) {
    const abi::LaunchAttribute& attribute = config->attributes[i];
    if (attribute.triggers_event()) call.publish(EventTriggered{call.stream(config->stream), attribute.event});
  }
}

inline void launch_unchecked(Call& call, StreamHandle stream) {
  if (call.succeeded()) call.publish(LaunchedUnchecked{call.stream(stream)});
}

template <typename... Grid>
void launch_piecemeal(Call& call, KernelHandle /*kernel*/, Grid... /*grid*/) {
  launch_unchecked(call, StreamHandle::kLegacy);
}

inline void launch_piecemeal_async(Call& call, KernelHandle /*kernel*/, int /*width*/, int /*height*/,
                                   StreamHandle stream) {
  launch_unchecked(call, stream);
}

inline void launch_on_devices(Call& call, const abi::DeviceLaunch* launches, unsigned count, unsigned /*flags*/) {
  for (unsigned i = 0; call.succeeded() && i < count; ++i) launch_unchecked(call, launches[i].stream);
}

template <typename... Rest>
void instantiate(Call& call, GraphExecHandle* exec, GraphHandle graph, Rest... /*rest*/) {
  if (call.succeeded()) call.publish(GraphInstantiated{*exec, graph});
}

template <typename... Results>
void update_graph(Call& call, GraphExecHandle exec, GraphHandle graph, Results... /*results*/) {
  if (call.succeeded()) call.publish(GraphUpdated{exec, graph});
}

inline LaunchRequest request_of(const abi::KernelNodeV1& kernel) {
  return {kernel.function, kernel.shape, kernel.parameters, kernel.extra};
}

inline LaunchRequest request_of(const abi::KernelNodeV2& kernel) {
  LaunchRequest request = request_of(kernel.first);
  if (request.kernel == KernelHandle{}) request.kernel = kernel.kernel;
  return request;
}

inline std::optional<Transfer> transfer_in(const abi::NodeParameters& parameters) {
  if (parameters.type == abi::NodeType::kCopy) return transfer_of(parameters.copy.copy);
  if (parameters.type == abi::NodeType::kMemset) return transfer_of(parameters.memset);
  return std::nullopt;
}

template <typename Description>
void edit_kernel_node(Call& call, NodeHandle /*node*/, const Description* kernel) {
  if (call.succeeded()) call.publish(KernelNodeMade{request_of(*kernel)});
}

template <typename Description>
void add_kernel_node(Call& call, void* /*node*/, GraphHandle /*graph*/, void* /*dependencies*/, size_t /*count*/,
                     const Description* kernel) {
  edit_kernel_node(call, {}, kernel);
}

template <typename Description>
void set_kernel_node(Call& call, GraphExecHandle exec, NodeHandle node, const Description* kernel) {
  edit_kernel_node(call, node, kernel);
  if (call.succeeded()) call.publish(KernelNodeSet{exec, node, request_of(*kernel)});
}

inline void edit_node(Call& call, NodeHandle node, const abi::NodeParameters* parameters) {
  if (parameters == nullptr) return;
  if (parameters->type == abi::NodeType::kKernel) edit_kernel_node(call, node, &parameters->kernel);
  if (const auto transfer = transfer_in(*parameters)) publish_transfer(call, *transfer, true);
}

inline void add_node_v1(Call& call, void* /*node*/, GraphHandle /*graph*/, void* /*dependencies*/, size_t /*count*/,
                        const abi::NodeParameters* parameters) {
  edit_node(call, {}, parameters);
}

inline void add_node(Call& call, void* /*node*/, GraphHandle /*graph*/, void* /*dependencies*/, void* /*edges*/,
                     size_t /*count*/, const abi::NodeParameters* parameters) {
  edit_node(call, {}, parameters);
}

inline void set_child_graph(Call& call, GraphExecHandle exec, NodeHandle node, GraphHandle child) {
  if (call.succeeded()) call.publish(ChildGraphSet{exec, node, child});
}

inline void set_recorded_event(Call& call, GraphExecHandle exec, NodeHandle node, EventHandle event) {
  if (call.succeeded()) call.publish(EventNodeSet{exec, node, event});
}

inline void set_node(Call& call, GraphExecHandle exec, NodeHandle node, const abi::NodeParameters* parameters) {
  edit_node(call, node, parameters);
  if (!call.succeeded()) return;
  if (parameters->type == abi::NodeType::kKernel)
    call.publish(KernelNodeSet{exec, node, request_of(parameters->kernel)});
  if (const auto transfer = transfer_in(*parameters)) call.publish(TransferNodeSet{exec, node, transfer});
  if (parameters->type == abi::NodeType::kRecordEvent) set_recorded_event(call, exec, node, parameters->event);
  if (parameters->type == abi::NodeType::kChildGraph) set_child_graph(call, exec, node, parameters->child);
}

inline void enable_node(Call& call, GraphExecHandle exec, NodeHandle node, unsigned enabled) {
  if (call.succeeded()) call.publish(NodeEnabled{exec, node, enabled != 0});
}

inline void destroy_graph(Call& call, GraphExecHandle exec) {
  if (call.entering()) call.publish(DestroyingGraph{exec});
}

inline void upload_graph(Call& call, GraphExecHandle exec, StreamHandle /*stream*/) {
  if (call.entering()) call.publish(UploadingGraph{exec});
}

inline void launch_graph(Call& call, GraphExecHandle exec, StreamHandle stream) {
  if (call.entering()) return call.publish(LaunchingGraph{exec, call.stream(stream)});
  call.publish(GraphLaunchReturned{exec, call.status()});
}

}  // namespace ptrguard::adapters
