// Finds the tracked kernel for a handle, and forgets kernels when their handles end.
#pragma once

#include <map>
#include <mutex>

#include "checks/services.h"
#include "support/name_filter.h"

namespace ptrguard {

class KernelTracker {
 public:
  explicit KernelTracker(Services& services) : services_(services), to_wait_for_(services.options.kernels) {}

  // The reference holds until this thread's next call.
  const std::shared_ptr<TrackedKernel>& find(ThreadState& thread, KernelHandle handle, int device) {
    const uint64_t epoch = epoch_.load(std::memory_order_acquire);
    // Two places for each kernel, or a step's hundred kernels would keep pushing each other out.
    const size_t place = Hash().add(static_cast<uint64_t>(handle)).value() % thread.known_kernels.size();
    ThreadState::KnownKernel& first = thread.known_kernels[place];
    const bool is_taken = first.handle != handle && first.epoch == epoch;
    ThreadState::KnownKernel& known = is_taken ? thread.known_kernels[place ^ 1] : first;
    if (known.handle != handle || known.device != device || known.epoch != epoch) known = learn(handle, device, epoch);
    __builtin_prefetch(known.described);
    __builtin_prefetch(known.parameters);
    __builtin_prefetch(known.words);
    return known.kernel;
  }

  // Changes whenever a kernel is forgotten.
  uint64_t epoch() const { return epoch_.load(std::memory_order_acquire); }
  void forget(const std::function<bool(KernelHandle, int device, const Kernel&)>& test);

 private:
  ThreadState::KnownKernel learn(KernelHandle handle, int device, uint64_t epoch);
  std::shared_ptr<TrackedKernel> look_up(KernelHandle handle, int device);

  Services& services_;
  const NameFilter to_wait_for_;
  std::mutex mutex_;
  std::map<std::pair<KernelHandle, int>, std::shared_ptr<TrackedKernel>> kernels_;
  std::atomic<uint64_t> epoch_{1};
};

}  // namespace ptrguard
