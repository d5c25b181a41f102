// Judges a CUDA graph's nodes: at its first launch, and again after an update, once an allocation has been released
// or one of the graph's own blocks freed, and for as long as any has been skipped.
#pragma once

#include <atomic>

#include "base/device/driver.h"
#include "base/options.h"
#include "base/stacks/stack_depot.h"
#include "engine/checks/fault/watch.h"
#include "engine/checks/graph/graph_tracker.h"
#include "engine/checks/launch/launch_check.h"
#include "engine/checks/launch/launch_judge.h"
#include "engine/checks/memory/copy_check.h"
#include "engine/checks/memory/quarantine_check.h"
#include "engine/checks/records/transfer_effects.h"
#include "engine/checks/unknown_results.h"
#include "engine/checks/verdicts.h"
#include "engine/events/launch_events.h"
#include "model/memory/contents.h"
#include "model/memory/memory_map.h"
#include "model/memory/provenance.h"
#include "model/streams/timeline.h"

namespace ptrguard {

class GraphCheck {
 public:
  GraphCheck(const Options& options, Driver& driver, StackDepot& stacks, Provenance& provenance, MemoryMap& map,
             Contents& contents, Timeline& timeline, UnknownResults& unknown_results, Verdicts& verdicts,
             LaunchJudge& judge, CopyCheck& copies, TransferEffects& transfer_effects, Watch& watch,
             GraphTracker& graphs, LaunchCheck& launches, UnwrittenCheck& unwritten, QuarantineCheck& quarantine)
      : options_(options),
        driver_(driver),
        stacks_(stacks),
        provenance_(provenance),
        map_(map),
        contents_(contents),
        timeline_(timeline),
        unknown_results_(unknown_results),
        verdicts_(verdicts),
        judge_(judge),
        copies_(copies),
        transfer_effects_(transfer_effects),
        watch_(watch),
        graphs_(graphs),
        launches_(launches),
        unwritten_(unwritten),
        quarantine_(quarantine) {}

  void on(const UploadingGraph& event) { make_room_for(*graphs_.find(event.exec)); }
  Answer on(const LaunchingGraph& event, Caller& caller) {
    return goes_ahead(caller.thread, event.exec, event.stream) ? std::nullopt : Answer(Status::kInvalidValue);
  }
  void on(const GraphLaunchReturned& event, Caller& caller);

 private:
  using Outline = TrackedGraph::Outline;

  void update_outline(TrackedGraph& graph);
  void make_room_for(TrackedGraph& graph);
  // Returns whether it was rehearsed outside the budget.
  bool judge_kernel(ThreadState& thread, LaunchRecord& launch, TrackedGraph::KernelNotes& kernel,
                    LaunchJudge::Budget budget);
  void note_writes(const LaunchRecord& launch, const TrackedGraph::KernelNotes& kernel, NodeWrites& writes);
  void watch_blocks(TrackedGraph& graph);
  bool verdict_stands(TrackedGraph& graph);
  bool judge(ThreadState& thread, TrackedGraph& graph);
  bool goes_ahead(ThreadState& thread, GraphExecHandle handle, Stream stream);
  void doubt_what_it_writes(TrackedGraph& graph);
  void note_unknown_results_of(const TrackedGraph& graph);

  const Options& options_;
  Driver& driver_;
  StackDepot& stacks_;
  Provenance& provenance_;
  MemoryMap& map_;
  Contents& contents_;
  Timeline& timeline_;
  UnknownResults& unknown_results_;
  Verdicts& verdicts_;
  LaunchJudge& judge_;
  CopyCheck& copies_;
  TransferEffects& transfer_effects_;
  Watch& watch_;
  GraphTracker& graphs_;
  LaunchCheck& launches_;
  UnwrittenCheck& unwritten_;
  QuarantineCheck& quarantine_;
  std::atomic<int> first_launch_waivers_{0};
};

}  // namespace ptrguard
