#include "engine/checks/graph/graph_check.h"

#include <algorithm>
#include <utility>

#include "engine/checks/launch/write_reach.h"

namespace ptrguard {
namespace {

using NodeKind = GraphNode::Kind;

// A graph's nodes all come at one moment, so a budget that grows with time would reach only the first. It is waived for
// this many nodes at their graph's first launch, in all, and at each launch for this many that were skipped before.
constexpr int kMostFirstLaunchWaivers = 8192, kMostWaiversPerLaunch = 64;

}  // namespace

void GraphCheck::update_outline(TrackedGraph& graph) {
  if (graph.outline.revision == graph.model.revision()) return;
  graph.judged_at = graph.contents_seen = 0;
  Outline outline;
  outline.revision = graph.model.revision();
  outline.has_unknown_nodes = !graph.model.is_whole();
  std::vector<LaunchRecord> launches;
  bool has_host_code = false;
  for (const ExecutableGraph::Node& node : graph.model.nodes()) {
    if (!node.is_enabled) continue;
    switch (node.kind) {
      case NodeKind::kKernel: {
        const KernelPlace place = *node.kernel;
        launches.push_back(graph.model.kernels()[place].launch);
        outline.has_unbounded_kernels |=
            !graph.model.kernels()[place].is_readable || graph.notes[place].tracked->may_write_anywhere;
        break;
      }
      case NodeKind::kTransfer:
        if (graph.model.is_whole()) outline.transfers.push_back(node.transfer);
        break;
      case NodeKind::kAllocation: outline.allocations.push_back(node.memory); break;
      case NodeKind::kRecordEvent: outline.recorded_events.push_back(node.event); break;
      case NodeKind::kHost: has_host_code = true; break;
      case NodeKind::kWait: outline.has_gates = true; break;
      case NodeKind::kOther: outline.has_unknown_nodes = true; break;
      case NodeKind::kFree:
      case NodeKind::kSignal:
      case NodeKind::kInert: break;
    }
  }
  outline.has_gates |= outline.has_unknown_nodes || has_host_code;
  outline.launches = std::make_shared<const std::vector<LaunchRecord>>(std::move(launches));
  graph.outline = std::move(outline);
}

bool GraphCheck::judge_kernel(ThreadState& thread, LaunchRecord& launch, TrackedGraph::KernelNotes& kernel,
                              LaunchJudge::Budget budget) {
  place_in(launch, thread.launch);
  const Screening& screening = thread.screen.look(launch, *kernel.tracked, provenance_, contents_);
  const uint64_t key = screening.key;
  kernel.writes_host_visible_memory = screening.writes_host_visible_memory;
  if (kernel.cleared_key == key) return false;
  kernel.judgement = judge_.judge(thread, launch, kernel.tracked, budget);
  const Judgement& judgement = kernel.judgement;
  kernel.was_skipped = kernel.tracked->rehearser != nullptr && !judgement.rehearsed;
  kernel.cleared_key.reset();
  if (!judgement.has_findings && kernel.tracked->cleared.contains(key)) kernel.cleared_key = key;
  return budget == LaunchJudge::Budget::kWaived && !judgement.is_settled;
}

// A pointer that is in no allocation may be a biased one, and lead into any.
void GraphCheck::note_writes(const LaunchRecord& launch, const TrackedGraph::KernelNotes& kernel, NodeWrites& writes) {
  const TrackedKernel& tracked = *kernel.tracked;
  if (writes.is_anything()) return;
  if (tracked.may_write_anywhere || tracked.may_write_unseen || tracked.writes_at_a_distance ||
      kernel.judgement.may_write_afar || (kernel.was_skipped && may_be_given_a_distance(map_, launch)))
    return writes.add_anything();
  for (const TrackedKernel::Word& word : tracked.words) {
    if (!word.is_screened || !word.may_be_written_through) continue;
    const Address pointer(launch.words[word.index]);
    if (!map_.filter().may_be_address(pointer.value())) continue;
    const auto target = launch.node_memory->at(pointer) ? map_.whole_at(pointer) : map_.live_at_or_ending_at(pointer);
    if (!target) return writes.add_anything();
    writes.add(target->range);
  }
}

// Before the nodes are judged, so that a block which is freed meanwhile is noticed at the next launch.
void GraphCheck::watch_blocks(TrackedGraph& graph) {
  graph.block_changes_seen = map_.blocks().changes_for(Watcher::kGraphs);
  graph.blocks = {};
  if (!map_.blocks().any()) return;
  bool has_losses = false;
  graph.for_each_memory([&](const NodeMemory& memory) { has_losses |= memory.has_losses(); });
  const bool holds_only_addresses = has_losses && caller_compares_addresses(stacks_, graph.stack);
  graph.for_each_memory([&](NodeMemory& memory) {
    if (holds_only_addresses) memory.let_go({Address(), UINT64_MAX});
    memory.add_to(graph.blocks);
  });
}

bool GraphCheck::verdict_stands(TrackedGraph& graph) {
  if (graph.judged_at != map_.release_epoch() || options_.sync) return false;
  if (graph.follows_stored_pointers && graph.uploads_seen != contents_.address_epoch()) return false;
  const uint64_t changes = map_.blocks().changes_for(Watcher::kGraphs);
  return std::exchange(graph.block_changes_seen, changes) == changes || !graph.blocks.has_any_ended(map_.blocks());
}

bool GraphCheck::judge(ThreadState& thread, TrackedGraph& graph) {
  const uint64_t epoch = map_.release_epoch();
  for (const Range range : graph.outline.allocations) {
    const auto live = map_.whole_at(range.begin);
    if (live && live->range.contains(range)) continue;
    map_.add(allocation_of(range, MemoryKind::kGraph));
  }
  // A graph that is judged at every launch must not also be unwound at every launch.
  thread.launch.stack_reused = graph.stack != StackId::kNone && !options_.sync;
  thread.launch.stack = thread.launch.stack_reused ? graph.stack : graph.stack = stacks_.capture();
  watch_blocks(graph);

  // A node finds memory as those that are listed before it leave it. Any other that wrote there would race with it.
  graph.writes = std::make_shared<NodeWrites>();
  NodeWrites& writes = *graph.writes;
  if (!graph.model.is_whole() || !graph.model.is_in_order()) writes.add_anything();

  Counters counters;
  const bool is_first_launch = !std::exchange(graph.was_launched, true);
  int waivers = 0;
  bool refuse = false, is_final = true;
  graph.writes_host_visible_memory = graph.follows_stored_pointers = false;
  const auto judge_transfer = [&](const ExecutableGraph::Node& node) {
    Transfer transfer = node.transfer;
    transfer.stream = thread.launch.queue->stream;
    if (transfer.to.stated != Transfer::Side::Stated::kNone) writes.add(transfer.extent(transfer.to));
    unwritten_.transferring(transfer);
    auto objection = copies_.check(transfer, "a node of this graph", node.holdings.memory.get());
    if (!objection) return;
    refuse |= verdicts_.report_call(thread, std::move(objection->finding), objection->would_fault);
    is_final = false;
  };
  const auto judge_launch = [&](KernelPlace place) {
    TrackedGraph::KernelNotes& kernel = graph.notes[place];
    LaunchRecord& launch = graph.model.launch_at(place);
    counters.add(Counter::kLaunchesSeen);
    if (!graph.model.kernels()[place].is_readable || !graph.model.is_whole()) return writes.add_anything();
    launch.follows_other_nodes = writes.is_anything();
    launch.earlier_writes = graph.writes;
    const ptx::Summary* summary = launch.kernel->summary.get();
    graph.follows_stored_pointers |=
        !writes.is_anything() &&
        (summary != nullptr ? summary->decided_by_memory() : graph.outline.launches->size() == 1);
    const bool is_waived = is_first_launch ? first_launch_waivers_ < kMostFirstLaunchWaivers
                                           : kernel.was_skipped && waivers < kMostWaiversPerLaunch;
    if (judge_kernel(thread, launch, kernel,
                     is_waived ? LaunchJudge::Budget::kWaived : LaunchJudge::Budget::kApplies)) {
      ++waivers;
      if (is_first_launch) ++first_launch_waivers_;
    }
    if (!writes.is_anything()) unwritten_.launching(thread, launch, *kernel.tracked, kernel.judgement.has_findings);
    note_writes(launch, kernel, writes);
    count_checked(counters, *kernel.tracked, kernel.judgement);
    refuse |= kernel.judgement.refuse;
    is_final &= !kernel.judgement.has_findings && !kernel.was_skipped;
    graph.writes_host_visible_memory |= kernel.writes_host_visible_memory;
  };
  for (const ExecutableGraph::Node& node : graph.model.nodes()) {
    if (!node.is_enabled) continue;
    if (node.kind == NodeKind::kKernel) judge_launch(*node.kernel);
    if (node.kind == NodeKind::kTransfer && graph.model.is_whole()) judge_transfer(node);
    // While it waits, later work may write anything.
    if (node.kind == NodeKind::kWait || node.kind == NodeKind::kHost || node.kind == NodeKind::kOther)
      writes.add_anything();
  }
  for (size_t i = 0; i < graph.counts.size(); ++i) graph.counts[i] = counters[i];
  graph.judged_at = is_final ? epoch : 0;
  graph.uploads_seen = contents_.address_epoch();
  graph.contents_seen = 0;
  return !refuse;
}

// What kernels may write is doubted from then on, but a copy reaches constant memory too.
void GraphCheck::doubt_what_it_writes(TrackedGraph& graph) {
  const Outline& outline = graph.outline;
  const bool writes_anything = graph.writes->is_anything();
  if (writes_anything) launches_.expose_all();
  if (outline.has_unknown_nodes) contents_.doubt_all();
  const uint64_t epoch = contents_.epoch();
  if (std::exchange(graph.contents_seen, epoch) == epoch) return;
  for (const Transfer& transfer : outline.transfers) {
    const auto target = map_.live_at(transfer.to.first());
    if (target && (target->kind == MemoryKind::kVariable || !writes_anything))
      contents_.overwritten(transfer.extent(transfer.to));
  }
  if (!writes_anything) contents_.expose(graph.writes->ranges());
}

void GraphCheck::note_unknown_results_of(const TrackedGraph& graph) {
  const Outline& outline = graph.outline;
  if (!outline.launches->empty() || !graph.model.is_whole()) {
    unknown_results_.kernel_launched(!graph.model.is_whole() || graph.writes_host_visible_memory ||
                                     (outline.has_unbounded_kernels && map_.any_host_visible()));
  }
  for (const Transfer& transfer : outline.transfers) transfer_effects_.note_unknown_results(transfer);
}

// A graph's own allocations get their memory when it is launched or uploaded. Once that has failed, it always will.
void GraphCheck::make_room_for(TrackedGraph& graph) {
  uint64_t bytes = 0;
  {
    const Lock lock(graph.mutex);
    update_outline(graph);
    if (graph.judged_at == map_.release_epoch()) return;
    for (const Range allocation : graph.outline.allocations) bytes += allocation.size;
  }
  if (bytes != 0 && !timeline_.any_capture()) quarantine_.make_room_for(bytes);
}

bool GraphCheck::goes_ahead(ThreadState& thread, GraphExecHandle handle, Stream stream) {
  launches_.begin(thread, stream);
  if (timeline_.is_capturing(stream)) return true;  // it becomes a child of the graph being captured
  LaunchRecord& launch = thread.launch;
  if (options_.sync) launches_.wait_for(*launch.queue, "sync=1");
  const auto graph = graphs_.find(handle);
  make_room_for(*graph);
  const Lock lock(graph->mutex);
  update_outline(*graph);
  launch.stack = graph->stack;
  launch.stack_reused = true;
  if (options_.deep) launch.ordinal = ++graph->deep.launch_count;
  const bool is_accepted = verdict_stands(*graph) || judge(thread, *graph);
  thread.counters.add(Counter::kGraphLaunches);
  for (size_t i = 0; i < graph->counts.size(); ++i) thread.counters.add(static_cast<Counter>(i), graph->counts[i]);
  if (!is_accepted) {
    thread.counters.add(Counter::kLaunchesRefused, graph->counts[static_cast<size_t>(Counter::kLaunchesSeen)]);
    return false;
  }
  doubt_what_it_writes(*graph);
  for (const EventHandle event : graph->outline.recorded_events) timeline_.forget_event(event);
  launch.words.clear();
  launch.nodes = graph->outline.launches;
  if (!driver_.runs_kernels() && options_.execute != ExecuteMode::kOff)
    thread.node_blocks = NodeBlocks(map_, *launch.nodes);
  watch_.before_launch(thread, *launch.queue, launch.device);
  return true;
}

void GraphCheck::on(const GraphLaunchReturned& event, Caller& caller) {
  if (!caller.thread.launch.nodes) return;
  if (event.status == Status::kSuccess) {
    const auto graph = graphs_.find(event.exec);
    const Lock lock(graph->mutex);
    update_outline(*graph);
    if (graph->outline.has_gates) timeline_.issue_gate(*caller.thread.launch.queue, caller.thread.launch.device);
    if (!driver_.runs_kernels()) note_unknown_results_of(*graph);
  }
  launches_.conclude(caller.thread, event.status, caller.name, options_.sync);
}

}  // namespace ptrguard
