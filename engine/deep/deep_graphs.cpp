#include "engine/deep/deep_graphs.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "engine/deep/deep_state.h"
#include "engine/deep/earlier_work.h"

namespace ptrguard {
namespace {

using ptx::checked::Preamble;
constexpr const char* kRefusal = "the driver would not put its checked copy into a graph";

// The driver does not say which node of a clone is which. Those that agree in this do the same work, and are paired
// in the order in which they are listed.
using Likeness = std::tuple<std::string, uint64_t, std::vector<uint64_t>>;

Likeness likeness_of(const LaunchRecord& launch) {
  Hash shape;
  add_shape(shape, launch.shape);
  return Likeness(launch.kernel->symbol, shape.value(), launch.words);
}

bool refuse_node(NodeHandle /*node*/, const LaunchRequest& /*checked*/) { return false; }

}  // namespace

void DeepGraphs::swap(ThreadState& thread, TrackedGraph& graph, KernelPlace place, const KernelNode& kernel,
                      const Setter& set) {
  const Context context = driver_.current_context();
  if (!graph.deep.slot) {
    graph.deep.slot = graph_count_++ % ptx::checked::kGraphs;
    graph.deep.context = context;
  }
  const uint32_t slot = *graph.deep.slot;
  const LaunchRecord& launch = kernel.launch;
  // A checked copy belongs to this context, and in a graph for several GPUs a node may be another's.
  if (place >> Preamble::kNodeBits != 0 || graph.deep.context != context ||
      (kernel.context != Context{} && kernel.context != context))
    return deep_.state_->copies.note_unchanged(*launch.kernel,
                                               "its graph has too many nodes, or nodes of another context");
  const DeepCheck::Plan plan = deep_.plan_for(launch, kernel.handle, thread.id);
  if (!plan.copy) {
    graph.notes[place].has_all_bounds = plan.is_whole;
    return;
  }
  Preamble preamble;
  {
    const Workspaces::Held workspaces(deep_.state_->workspaces);
    const Workspace* workspace = workspaces.of(context);
    if (workspace == nullptr) return;
    preamble.workspace = workspace->device_side.value();
  }
  preamble.serial = Preamble::kInGraph | slot << Preamble::kNodeBits | place;
  if (!set(kernel.node,
           CheckedLaunch(*plan.copy, launch, preamble, GpuTable::lane_of_graph(slot), plan.bounds).request))
    return deep_.state_->copies.note_unchanged(*launch.kernel, kRefusal);
  graph.notes[place].runs_checked_copy = true;
  graph.notes[place].has_all_bounds = plan.is_whole;
}

void DeepGraphs::swap_each(ThreadState& thread, TrackedGraph& graph, const Places& places, const Setter& set) {
  for (const KernelPlace place : places) swap(thread, graph, place, graph.model.kernels()[place], set);
}

bool DeepGraphs::swap_in_clone(ThreadState& thread, TrackedGraph& graph, const Places& places, GraphHandle source,
                               const std::function<bool(GraphHandle)>& apply) {
  DeepDriver& cuda = driver_.deep();
  const auto clone = cuda.clone(source);
  if (!clone) return false;
  std::multimap<Likeness, KernelPlace> unmatched;
  for (const KernelPlace place : places) unmatched.emplace(likeness_of(graph.model.kernels()[place].launch), place);
  for (const GraphNode& node : driver_.graph_nodes(*clone).value_or(std::vector<GraphNode>())) {
    if (node.kind != GraphNode::Kind::kKernel) continue;
    const KernelNode kernel = graphs_.describe(thread, node);
    const Likeness likeness = likeness_of(kernel.launch);
    const auto match = unmatched.lower_bound(likeness);
    if (match == unmatched.end() || match->first != likeness) continue;
    swap(thread, graph, match->second, kernel,
         [&](NodeHandle handle, const LaunchRequest& checked) { return cuda.set_node(handle, checked); });
    unmatched.erase(match);
  }
  const auto is_swapped = [&](KernelPlace place) { return graph.notes[place].runs_checked_copy; };
  const bool is_applied = std::none_of(places.begin(), places.end(), is_swapped) || apply(*clone);
  cuda.destroy(*clone);
  if (is_applied) {
    for (const auto& entry : unmatched)
      deep_.state_->copies.note_unchanged(*graph.model.kernels()[entry.second].launch.kernel, kRefusal);
  } else {
    for (const KernelPlace place : places)
      graph.notes[place].runs_checked_copy = graph.notes[place].has_all_bounds = false;
  }
  return is_applied;
}

void DeepGraphs::on(const GraphInstantiated& event, Caller& caller) {
  if (!deep_.is_on()) return;
  const auto graph = graphs_.find(event.exec);
  const Lock lock(graph->mutex);
  DeepDriver& cuda = driver_.deep();
  const Places places = graph->model.places();
  // The nodes of a child graph cannot be set one by one, and a graph that allocates cannot be cloned.
  if (graph->model.has_children() && swap_in_clone(caller.thread, *graph, places, event.graph,
                                                   [&](GraphHandle clone) { return cuda.update(event.exec, clone); }))
    return;
  swap_each(caller.thread, *graph, places,
            [&](NodeHandle node, const LaunchRequest& checked) { return cuda.set_node(event.exec, node, checked); });
}

void DeepGraphs::on(const GraphUpdated& event, Caller& caller) {
  if (!deep_.is_on()) return;
  const auto graph = graphs_.find(event.exec);
  const Lock lock(graph->mutex);
  const Places places = graph->model.places();
  if (!swap_in_clone(caller.thread, *graph, places, event.graph,
                     [&](GraphHandle clone) { return driver_.deep().update(event.exec, clone); }))
    swap_each(caller.thread, *graph, places, refuse_node);
}

void DeepGraphs::on(const KernelNodeSet& event, Caller& caller) {
  if (!deep_.is_on()) return;
  const auto graph = graphs_.find(event.exec);
  const Lock lock(graph->mutex);
  const auto place = graph->model.place_of(event.node);
  if (!place) return;
  swap(caller.thread, *graph, *place, graph->model.kernels()[*place], [&](NodeHandle, const LaunchRequest& checked) {
    return driver_.deep().set_node(event.exec, event.node, checked);
  });
}

void DeepGraphs::on(const ChildGraphSet& event, Caller& caller) {
  if (!deep_.is_on()) return;
  const auto graph = graphs_.find(event.exec);
  const Lock lock(graph->mutex);
  const Places places = graph->model.places_under(event.node);
  if (!swap_in_clone(caller.thread, *graph, places, event.child,
                     [&](GraphHandle clone) { return driver_.deep().set_child(event.exec, event.node, clone); }))
    swap_each(caller.thread, *graph, places, refuse_node);
}

void DeepGraphs::on(const LaunchingGraph& event, Caller& caller) {
  caller.thread.deep.serial = 0;
  if (!deep_.is_on() || !caller.thread.launch.nodes) return;
  const auto graph = graphs_.find(event.exec);
  const Lock lock(graph->mutex);
  TrackedGraph::Deep& deep = graph->deep;
  LaunchRecord& launch = caller.thread.launch;
  launch.stack = stacks_.capture_launch(&caller.thread.stack_memo);
  launch.stack_reused = false;
  const auto& nodes = graph->model.nodes();
  const bool has_changed = std::exchange(deep.launches_revision, graph->model.revision()) != graph->model.revision();
  for (const ExecutableGraph::Node& node : nodes) {
    if (has_changed && node.kernel && !graph->notes[*node.kernel].runs_checked_copy)
      deep_.original_may_run(graph->model.kernels()[*node.kernel].launch.kernel);
  }
  const auto is_whole = [&](const ExecutableGraph::Node& node) {
    return !node.kernel || graph->notes[*node.kernel].has_all_bounds;
  };
  if (!std::all_of(nodes.begin(), nodes.end(), is_whole)) deep_.await_red_zones();
  const auto copies = std::count_if(nodes.begin(), nodes.end(), [&](const ExecutableGraph::Node& node) {
    return node.kernel && graph->notes[*node.kernel].runs_checked_copy;
  });
  if (copies == 0 || !deep.slot) return;
  const uint32_t slot = *deep.slot;
  if (has_changed) {
    auto launches = std::make_shared<std::vector<LaunchRecord>>();
    for (const KernelNode& kernel : graph->model.kernels()) launches->push_back(kernel.launch);
    deep.launches = std::move(launches);
  }
  caller.thread.counters.add(Counter::kLaunchesDeep,
                             std::min<uint64_t>(static_cast<uint64_t>(copies), launch.nodes->size()));

  DeepCheck::State& state = *deep_.state_;
  const Workspaces::Held workspaces(state.workspaces);
  Workspace* workspace = workspaces.of(deep.context);
  if (workspace == nullptr) return;
  const BoundsTable::Launch begun = workspace->begin_launch([&](bool may_wait) {
    return driver_.current_context() == deep.context &&
           earlier_work_ends(deep_.timeline_, caller.thread.id, launch.device, may_wait);
  });
  caller.thread.deep.serial = begun.serial;
  LaunchRecord checked = launch;
  checked.nodes = deep.launches;
  state.results.expect(caller.thread.deep.serial, checked);
  workspace->table->upload(begun.frozen, GpuTable::lane_of_graph(slot), *launch.queue);
  const Address word =
      workspace->device_side + offsetof(ptx::checked::DeviceSide, graph_serials) + slot * sizeof(uint32_t);
  driver_.write_word(launch.queue->stream.handle, word, caller.thread.deep.serial);
}

void DeepGraphs::on(const GraphLaunchReturned& event, Caller& caller) {
  if (!deep_.is_on() || !caller.thread.launch.nodes) return;
  const auto graph = graphs_.find(event.exec);
  const Lock lock(graph->mutex);
  const Workspaces::Held workspaces(deep_.state_->workspaces);
  const bool has_run = event.status == Status::kSuccess;
  if (caller.thread.deep.serial != 0)
    deep_.state_->results.issued(caller.thread.deep.serial, has_run ? caller.thread.launch.sequence : 0);
  if (!has_run) return;
  for (const ExecutableGraph::Node& node : graph->model.nodes()) {
    if (!node.kernel) continue;
    const auto& notes = graph->notes[*node.kernel];
    if (notes.has_all_bounds && !notes.runs_checked_copy) ++deep_.state_->launches_proven;
    if (notes.has_all_bounds) continue;
    LaunchRecord& launch = graph->model.launch_at(*node.kernel);
    place_in(launch, caller.thread.launch);
    deep_.state_->zones.launched(launch);
  }
}

}  // namespace ptrguard
