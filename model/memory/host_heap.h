// The bounds of the host's heap blocks, kept with deep=1 from the allocator hooks.
#pragma once

#include <atomic>
#include <map>
#include <optional>

#include "base/address.h"
#include "base/mutex.h"
#include "base/thread_flag.h"

namespace ptrguard {

// A framework allocates thousands of small blocks in a step, so those take no lock and no search: the size of each
// stands in a shadow of the memory, at the place of its start. The others are in a map. Its nodes come from the heap
// too, so the hooks must not report the allocations that are made inside it.
class HostHeap {
 public:
  HostHeap();
  HostHeap(const HostHeap&) = delete;
  HostHeap& operator=(const HostHeap&) = delete;
  ~HostHeap();

  void add(Range block);
  // Returns whether a block started there.
  bool remove(Address begin);
  std::optional<Range> block_at(Address address);

  // Around a fork, so that the child does not inherit a lock that no thread of its own will release.
  void lock_all();
  void unlock_all();

 private:
  using Mark = std::atomic<uint16_t>;  // 0, a small block's size plus 1, or kInMap
  static constexpr uint16_t kLargestSmall = 4096, kInMap = UINT16_MAX;
  static constexpr uint64_t kGrain = 16, kRegionBytes = 1 << 26, kRegions = (uint64_t{1} << 48) / kRegionBytes;
  static constexpr uint64_t kMarksOfARegion = kRegionBytes / kGrain;

  // Null if its region has no shadow.
  Mark* mark_of(Address address) const;
  void make_shadow_of(Address address);
  std::optional<Range> small_block_at(Address address) const;
  std::optional<Range> large_block_at(Address address);

  std::atomic<Mark*>* const shadows_;  // by region; null if there was no memory for them
  SpinLock lock_{LockRank::kHostHeap};
  std::map<Address, uint64_t> large_;
  std::optional<ThreadFlag::Scope> forking_;
};

// Null unless the allocator hooks are keeping one.
inline std::atomic<HostHeap*> g_tracked_heap{nullptr};
inline HostHeap* tracked_heap() { return g_tracked_heap.load(std::memory_order_acquire); }
inline void set_tracked_heap(HostHeap* heap) { g_tracked_heap = heap; }
// Set while a thread is inside the heap's own code.
extern __thread ThreadFlag t_in_host_heap __attribute__((tls_model("initial-exec")));

}  // namespace ptrguard
