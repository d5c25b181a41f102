// What deep=1 does on the GPU: launches run as their checked copies, and allocations get red zones. Without deep=1, or
// where the driver takes no work of ours, every function here does nothing.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/device/devices.h"
#include "base/device/driver.h"
#include "base/options.h"
#include "base/stacks/stack_depot.h"
#include "engine/checks/launch/kernel_tracker.h"
#include "engine/checks/verdicts.h"
#include "engine/deep/deep_findings.h"
#include "engine/events/block_events.h"
#include "engine/events/code_events.h"
#include "engine/events/launch_events.h"
#include "engine/events/memory_events.h"
#include "model/memory/memory_map.h"
#include "model/memory/provenance.h"
#include "model/streams/timeline.h"
#include "reporter/reporter.h"

namespace ptrguard {

class DeepCheck {
 public:
  DeepCheck(const Options& options, Driver& driver, Devices& devices, StackDepot& stacks, Provenance& provenance,
            MemoryMap& map, Timeline& timeline, Reporter& reporter, Verdicts& verdicts, KernelTracker& kernels,
            DeepFindings& deep_findings);
  DeepCheck(const DeepCheck&) = delete;
  DeepCheck& operator=(const DeepCheck&) = delete;
  ~DeepCheck();

  bool is_on() { return state_ != nullptr && driver_.accepts_work() && driver_.runs_kernels(); }

  void on(const LoadingModule& event, Caller& caller);
  void on(const ModuleLoaded& event, Caller& caller);
  void on(const UnloadingModule& event, Caller& caller);
  void on(const KernelPreloaded& event, Caller& caller);
  void on(const KernelAttributeSet& event);
  void on(const VariableFound& event);
  void on(const TensorMapEncoded& event);
  void on(const StackLimitSet& event);
  void on(const StackLimitTold& event);
  // Checked copies that were added to a module are not the program's to find.
  void on(const KernelsCounted& event);
  Answer on(const ListingKernels& event);

  // For the thread's `launch`, which is judged by now. With no answer, the original is launched.
  Answer on(const Launching& event, Caller& caller) {
    return is_on() ? launch(caller.thread, event.request.kernel, event.launch) : std::nullopt;
  }
  void on(const LaunchReturned& event, Caller& caller) {
    if (is_on()) after_launch(caller.thread, event.status);
  }

  Answer on(const Allocating& event, Caller& caller);
  void on(const Allocated& event) { allocated(event.range.begin, event.padded_bytes, nullptr); }
  void on(const AllocatedInStream& event, Caller& caller);
  void on(const Freeing& event, Caller& caller);
  void on(const BlockLent& event, Caller& caller) {
    if (state_ != nullptr && caller.block != nullptr) block_lent(event);
  }
  void on(const BlockFreeRequested& /*event*/, Caller& caller) {
    if (state_ != nullptr && caller.block != nullptr) block_freed(caller.block->range());
  }
  void on(const MemoryExported& event);
  // The padding is not the program's, and must not show.
  void on(const SizeTold& event);
  Answer on(const AttachingToStream& event);
  Answer on(const Transferring& event, Caller& caller);

  void on(const LettingContextGo& event, Caller& caller);
  void on(const ContextLivesOn& event);
  void on(const ContextEnded& event);

  // Reports what has become known.
  void on(const CallReturned& event, Caller& caller) {
    if (state_ != nullptr && event.is_from_driver) look(caller.name, false);
  }
  void on(const RuntimeEnding& event);

  // After an internal failure. Checked copies stay in the program's graphs, though the allocations or the launches are
  // no longer followed, so they are told to let accesses pass. No more are put in.
  void stand_down() noexcept;
  void measure(Coverage& coverage);

  // Results must be collected before the runtime shuts down, which only the owner of the process can arrange.
  void (*on_first_use)() = nullptr;

 private:
  friend class DeepGraphs;
  struct State;
  struct Plan;

  // Where the original must run, the reason is noted.
  Plan plan_for(const LaunchRecord& launch, KernelHandle handle, int thread);
  void original_may_run(const std::shared_ptr<const Kernel>& kernel);
  void share_heap();
  void await_red_zones();
  // Nothing unless the module has checked copies too.
  std::optional<std::vector<KernelHandle>> programs_own_kernels(ModuleHandle module, bool is_library);
  Answer launch(ThreadState& thread, KernelHandle handle, FunctionRef<Status(const LaunchRequest&)> start);
  void after_launch(ThreadState& thread, Status status);
  // How much to ask the driver for in place of this. Nothing if the allocation gets no padding.
  std::optional<uint64_t> padded_size(uint64_t bytes);
  void allocated(Address address, uint64_t padded_bytes, Queue* queue);
  void freeing(const Allocation& allocation, Queue* queue, const char* call);
  void block_lent(const Loan& loan);
  void block_freed(Range range);
  bool overlaps_red_zone(Range range);
  bool is_unused(Address address);
  void look(const char* call, bool at_all_zones);
  void let_launches_end();

  const Options& options_;
  Driver& driver_;
  Devices& devices_;
  StackDepot& stacks_;
  Provenance& provenance_;
  MemoryMap& map_;
  Timeline& timeline_;
  Reporter& reporter_;
  Verdicts& verdicts_;
  KernelTracker& kernels_;
  DeepFindings& deep_findings_;
  const std::unique_ptr<State> state_;
};

}  // namespace ptrguard
