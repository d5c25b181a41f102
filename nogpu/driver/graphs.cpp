// Graphs. A node can depend only on earlier ones, so they are carried out in the order in which they were added.
#include "nogpu/driver/state.h"

namespace nogpu {
namespace {

CUgraph graph_of(CUgraphExec exec) { return reinterpret_cast<CUgraph>(exec); }

CUgraph_st copy_of(const CUgraph_st& graph) {
  CUgraph_st copy;
  for (const auto& node : graph.nodes) {
    copy.nodes.push_back(std::make_shared<CUgraphNode_st>(*node));
    copy.nodes.back()->original = node.get();
  }
  return copy;
}

CUresult carry_out(const CUgraphNode_st& node, bool only_check) {
  if (node.type == CU_GRAPH_NODE_TYPE_MEMCPY) return nogpu::carry_out(node.copy, only_check);
  if (node.type == CU_GRAPH_NODE_TYPE_MEMSET) return nogpu::carry_out(node.fill, only_check);
  if (only_check) return CUDA_SUCCESS;
  if (node.type == CU_GRAPH_NODE_TYPE_KERNEL) run_kernel(*node.kernel.func);
  if (node.type == CU_GRAPH_NODE_TYPE_HOST) node.host.fn(node.host.userData);
  for (size_t i = 0; node.child && i < node.child->nodes.size() && current_context()->fault == CUDA_SUCCESS; ++i) {
    if (node.child->nodes[i]->enabled) carry_out(*node.child->nodes[i], false);
  }
  return CUDA_SUCCESS;
}

CUresult add(CUgraphNode* handle, CUgraph graph, CUgraphNode_st node) {
  NOGPU_LOCK;
  if (graph == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult status = carry_out(node, true)) return status;
  graph->nodes.push_back(std::make_shared<CUgraphNode_st>(std::move(node)));
  answer(handle, graph->nodes.back().get());
  return CUDA_SUCCESS;
}

CUgraphNode_st node_of(CUgraphNodeType type) {
  CUgraphNode_st node;
  node.type = type;
  return node;
}

CUgraphNode_st child_node(CUgraph graph) {
  CUgraphNode_st node = node_of(CU_GRAPH_NODE_TYPE_GRAPH);
  node.child = std::make_shared<CUgraph_st>(copy_of(*graph));
  return node;
}

CUgraphNode counterpart(CUgraphExec exec, CUgraphNode original) {
  for (const auto& node : graph_of(exec)->nodes) {
    if (node->original == original) return node.get();
  }
  return nullptr;
}

}  // namespace

// As on a GPU, a fault is not returned by the call that causes it, and work queued behind it is never done.
CUresult submit(CUstream stream, CUgraphNode_st node) {
  NOGPU_LOCK;
  const CUresult status = entry.status();
  // A store of one word, as cuStreamWriteValue32 queues, is accepted behind a fault and never made.
  const bool is_marker = node.type == CU_GRAPH_NODE_TYPE_MEMSET && node.fill.width == 1 && node.fill.elementSize == 4;
  if (status != CUDA_SUCCESS) return is_marker && status >= CUDA_ERROR_ILLEGAL_ADDRESS ? CUDA_SUCCESS : status;
  const auto capture = machine().captures.find(stream);
  return capture != machine().captures.end() ? add(nullptr, capture->second, std::move(node)) : carry_out(node, false);
}

}  // namespace nogpu

using namespace nogpu;

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) { return answer(graph, new CUgraph_st); }
CUresult cuGraphClone(CUgraph* clone, CUgraph graph) { return answer(clone, new CUgraph_st(copy_of(*graph))); }
CUresult cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long /*flags*/) {
  return cuGraphClone(reinterpret_cast<CUgraph*>(exec), graph);
}
CUresult cuGraphExecDestroy(CUgraphExec exec) { return cuGraphDestroy(graph_of(exec)); }
CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  return exec != nullptr ? submit(stream, child_node(graph_of(exec))) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphDestroy(CUgraph graph) {
  delete graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode* handle, CUgraph graph, const CUgraphNode*, size_t) {
  return add(handle, graph, {});
}
CUresult cuGraphAddChildGraphNode(CUgraphNode* handle, CUgraph graph, const CUgraphNode*, size_t, CUgraph child) {
  return add(handle, graph, child_node(child));
}

CUresult cuGraphAddKernelNode(CUgraphNode* handle, CUgraph graph, const CUgraphNode*, size_t,
                              const CUDA_KERNEL_NODE_PARAMS* launch) {
  CUgraphNode_st node;
  const CUresult status = describe_launch(node, *launch);
  return status != CUDA_SUCCESS ? status : add(handle, graph, std::move(node));
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* handle, CUgraph graph, const CUgraphNode*, size_t, const CUDA_MEMCPY3D* copy,
                              CUcontext) {
  CUgraphNode_st node = node_of(CU_GRAPH_NODE_TYPE_MEMCPY);
  node.copy = *copy;
  return add(handle, graph, std::move(node));
}

CUresult cuGraphAddMemsetNode(CUgraphNode* handle, CUgraph graph, const CUgraphNode*, size_t,
                              const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext) {
  CUgraphNode_st node = node_of(CU_GRAPH_NODE_TYPE_MEMSET);
  node.fill = *fill;
  return add(handle, graph, std::move(node));
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  for (size_t i = 0; nodes != nullptr && i < *count; ++i)
    nodes[i] = i < graph->nodes.size() ? graph->nodes[i].get() : nullptr;
  return answer(count, nodes != nullptr ? std::min(*count, graph->nodes.size()) : graph->nodes.size());
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) { return answer(type, node->type); }
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* graph) { return answer(graph, node->child.get()); }
CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* copy) { return answer(copy, node->copy); }
CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* fill) {
  return answer(fill, node->fill);
}
CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* allocation) {
  return answer(allocation, node->allocation);
}
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode, CUkernelNodeAttrID, CUkernelNodeAttrValue* value) {
  return answer(value, CUkernelNodeAttrValue{});
}
CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* launch) {
  return describe_launch(*node, *launch);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* launch) {
  if (node->type != CU_GRAPH_NODE_TYPE_KERNEL) return CUDA_ERROR_INVALID_VALUE;
  node->argument_pointers.clear();
  for (std::string& argument : node->arguments) node->argument_pointers.push_back(argument.data());
  *launch = node->kernel;
  launch->kernelParams = node->argument_pointers.data();
  return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode original, const CUDA_KERNEL_NODE_PARAMS* launch) {
  CUgraphNode node = counterpart(exec, original);
  return node != nullptr ? describe_launch(*node, *launch) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec exec, CUgraphNode original, unsigned enabled) {
  CUgraphNode node = counterpart(exec, original);
  return node != nullptr ? answer(&node->enabled, enabled != 0) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo* info) {
  auto& nodes = graph_of(exec)->nodes;
  const bool same = std::equal(nodes.begin(), nodes.end(), graph->nodes.begin(), graph->nodes.end(),
                               [](const auto& a, const auto& b) { return a->type == b->type; });
  answer(info,
         CUgraphExecUpdateResultInfo{same ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
                                     nullptr, nullptr});
  for (size_t i = 0; same && i < nodes.size(); ++i) {
    CUgraphNode_st updated = *graph->nodes[i];
    updated.original = nodes[i]->original;
    updated.enabled = nodes[i]->enabled;
    *nodes[i] = std::move(updated);
  }
  return same ? CUDA_SUCCESS : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}
