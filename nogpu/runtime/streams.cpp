// Streams, events and graphs, whose handles are the driver's own.
#include "nogpu/runtime/runtime.h"

using namespace nogpu;

namespace {

cudaError_t describe_launch(const cudaKernelNodeParams& p, CUDA_KERNEL_NODE_PARAMS& launch) {
  CUfunction kernel = nullptr;
  const cudaError_t status = find_kernel(p.func, &kernel);
  launch = {nullptr,
            p.gridDim.x,
            p.gridDim.y,
            p.gridDim.z,
            p.blockDim.x,
            p.blockDim.y,
            p.blockDim.z,
            p.sharedMemBytes,
            p.kernelParams,
            p.extra,
            reinterpret_cast<CUkernel>(kernel),
            nullptr};
  return status;
}

struct Callback {
  cudaStreamCallback_t function;
  cudaStream_t stream;
  void* data;
};

}  // namespace

#define NOGPU_DESCRIBE              \
  CUDA_KERNEL_NODE_PARAMS launch{}; \
  if (const cudaError_t missing = describe_launch(*parameters, launch)) return missing

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  NOGPU_FORWARD(cuStreamCreate, stream, flags);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return cudaStreamCreateWithFlags(stream, flags);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { NOGPU_FORWARD(cuStreamDestroy, stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { NOGPU_FORWARD(cuStreamSynchronize, stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { NOGPU_FORWARD(cuStreamQuery, stream); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  NOGPU_FORWARD(cuStreamWaitEvent, stream, event, flags);
}
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  NOGPU_FORWARD(cuLaunchHostFunc, stream, function, data);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  for (int* priority : {least, greatest}) {
    if (priority != nullptr) *priority = 0;
  }
  return noted(prepare());
}

// A callback cannot be captured, so it has run by the time that this returns.
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned /*flags*/) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(stream, &capture) == cudaSuccess && capture != cudaStreamCaptureStatusNone)
    return noted(cudaErrorStreamCaptureUnsupported);
  Callback callback{function, stream, data};
  return cudaLaunchHostFunc(
      stream,
      [](void* own) {
        const auto* c = static_cast<Callback*>(own);
        c->function(c->stream, cudaSuccess, c->data);
      },
      &callback);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) { NOGPU_FORWARD(cuEventCreate, event, flags); }
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { NOGPU_FORWARD(cuEventDestroy, event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { NOGPU_FORWARD(cuEventRecord, event, stream); }
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned /*flags*/) {
  return cudaEventRecord(event, stream);
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) { NOGPU_FORWARD(cuEventSynchronize, event); }
cudaError_t cudaEventQuery(cudaEvent_t event) { NOGPU_FORWARD(cuEventQuery, event); }
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  NOGPU_FORWARD(cuEventElapsedTime, milliseconds, start, end);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  NOGPU_FORWARD(cuStreamBeginCapture, stream, static_cast<CUstreamCaptureMode>(mode));
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  NOGPU_FORWARD(cuStreamEndCapture, stream, graph);
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  NOGPU_FORWARD(cuStreamIsCapturing, stream, reinterpret_cast<CUstreamCaptureStatus*>(status));
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  NOGPU_FORWARD(cuThreadExchangeStreamCaptureMode, reinterpret_cast<CUstreamCaptureMode*>(mode));
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) { NOGPU_FORWARD(cuGraphCreate, graph, flags); }
cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) { NOGPU_FORWARD(cuGraphClone, clone, graph); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { NOGPU_FORWARD(cuGraphDestroy, graph); }
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  NOGPU_FORWARD(cuGraphGetNodes, graph, nodes, count);
}
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  NOGPU_FORWARD(cuGraphNodeGetType, node, reinterpret_cast<CUgraphNodeType*>(type));
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long flags) {
  NOGPU_FORWARD(cuGraphInstantiateWithFlags, exec, graph, flags);
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long /*flags*/) {
  return cudaGraphInstantiateWithFlags(exec, graph, 0);
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) { NOGPU_FORWARD(cuGraphExecDestroy, exec); }
cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) { NOGPU_FORWARD(cuGraphLaunch, exec, stream); }
cudaError_t cudaGraphUpload(cudaGraphExec_t /*exec*/, cudaStream_t /*stream*/) { return noted(prepare()); }
cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled) {
  NOGPU_FORWARD(cuGraphNodeSetEnabled, exec, node, enabled);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  if (kMajorVersion < 12) nogpu_lacks("this runtime's cudaGraphExecUpdate");
  NOGPU_FORWARD(cuGraphExecUpdate, exec, graph, reinterpret_cast<CUgraphExecUpdateResultInfo*>(info));
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  NOGPU_FORWARD(cuGraphAddEmptyNode, node, graph, after, count);
}
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  NOGPU_FORWARD(cuGraphAddChildGraphNode, node, graph, after, count, child);
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* parameters) {
  NOGPU_DESCRIBE;
  NOGPU_FORWARD(cuGraphAddKernelNode, node, graph, after, count, &launch);
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
  NOGPU_DESCRIBE;
  NOGPU_FORWARD(cuGraphKernelNodeSetParams, node, &launch);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  NOGPU_DESCRIBE;
  NOGPU_FORWARD(cuGraphExecKernelNodeSetParams, exec, node, &launch);
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* parameters) {
  const CUDA_MEMCPY3D copy = describe(*parameters);
  NOGPU_FORWARD(cuGraphAddMemcpyNode, node, graph, after, count, &copy, nullptr);
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  const cudaMemcpy3DParms copy{
      nullptr, {}, {const_cast<void*>(from), size, size, 1}, nullptr, {}, {to, size, size, 1}, {size, 1, 1}, kind};
  return cudaGraphAddMemcpyNode(node, graph, after, count, &copy);
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* p) {
  const CUDA_MEMSET_NODE_PARAMS fill{as_address(p->dst), p->pitch, p->value, p->elementSize, p->width, p->height};
  NOGPU_FORWARD(cuGraphAddMemsetNode, node, graph, after, count, &fill, nullptr);
}
