// Finds the tracked kernel for a handle, and forgets kernels when their handles end.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "base/device/devices.h"
#include "base/mutex.h"
#include "base/name_filter.h"
#include "base/options.h"
#include "base/stacks/stack_depot.h"
#include "engine/checks/thread_state.h"
#include "model/kernels/kernel_registry.h"
#include "model/memory/provenance.h"
#include "model/streams/progress_marks.h"
#include "reporter/reporter.h"

namespace ptrguard {

class KernelTracker {
 public:
  KernelTracker(const Options& options, Devices& devices, StackDepot& stacks, KernelRegistry& registry,
                Provenance& provenance, ProgressMarks& marks, Reporter& reporter)
      : options_(options),
        devices_(devices),
        stacks_(stacks),
        registry_(registry),
        provenance_(provenance),
        marks_(marks),
        reporter_(reporter),
        to_wait_for_(options.kernels) {}

  // The reference holds until this thread's next call.
  const std::shared_ptr<TrackedKernel>& find(ThreadState& thread, KernelHandle handle, int device) {
    ThreadState::KnownKernel& known =
        thread.known_kernels[Hash().add(static_cast<uint64_t>(handle)).value() % thread.known_kernels.size()];
    const uint64_t epoch = epoch_.load(std::memory_order_acquire);
    if (known.handle != handle || known.device != device || known.epoch != epoch)
      known = {handle, device, epoch, look_up(handle, device)};
    return known.kernel;
  }

  // Changes whenever a kernel is forgotten.
  uint64_t epoch() const { return epoch_.load(std::memory_order_acquire); }
  void forget(const std::function<bool(KernelHandle, int device, const Kernel&)>& test);

 private:
  std::shared_ptr<TrackedKernel> look_up(KernelHandle handle, int device);
  std::shared_ptr<const Kernel> describe(KernelHandle handle, int device);

  const Options& options_;
  Devices& devices_;
  StackDepot& stacks_;
  KernelRegistry& registry_;
  Provenance& provenance_;
  ProgressMarks& marks_;
  Reporter& reporter_;
  const NameFilter to_wait_for_;
  Mutex mutex_{LockRank::kKernelTracker};
  std::map<std::pair<KernelHandle, int>, std::shared_ptr<TrackedKernel>> kernels_;
  // A library's kernel has two handles, and a graph's node may show the other. Only a launch tells whose kernel it is.
  std::map<std::tuple<ModuleHandle, std::string, int>, std::shared_ptr<const Kernel>> descriptions_;
  std::atomic<uint64_t> epoch_{1};
};

}  // namespace ptrguard
