#include "model/memory/host_heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <mutex>

namespace ptrguard {

__thread ThreadFlag t_in_host_heap __attribute__((tls_model("initial-exec")));

namespace {

class Inside {
 public:
  explicit Inside(SpinLock& lock) : lock_(lock) {}

 private:
  const ThreadFlag::Scope inside_{t_in_host_heap};  // first, since a signal handler may allocate at any moment
  const std::lock_guard<SpinLock> lock_;
};

// Only the pages that are written take memory.
template <typename Item>
Item* map_zeros(uint64_t count) {
  void* memory =
      mmap(nullptr, count * sizeof(Item), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, count * sizeof(Item), MADV_NOHUGEPAGE);
  return static_cast<Item*>(memory);
}

}  // namespace

HostHeap::HostHeap() : shadows_(map_zeros<std::atomic<Mark*>>(kRegions)) {}

HostHeap::~HostHeap() {
  if (shadows_ == nullptr) return;
  for (uint64_t region = 0; region < kRegions; ++region) {
    if (Mark* shadow = shadows_[region]) munmap(shadow, kMarksOfARegion * sizeof(Mark));
  }
  munmap(shadows_, kRegions * sizeof(*shadows_));
}

inline HostHeap::Mark* HostHeap::mark_of(Address address) const {
  const uint64_t region = address.value() / kRegionBytes;
  Mark* shadow = shadows_ != nullptr && region < kRegions ? shadows_[region].load(std::memory_order_acquire) : nullptr;
  return shadow != nullptr ? shadow + address.value() % kRegionBytes / kGrain : nullptr;
}

void HostHeap::make_shadow_of(Address address) {
  const uint64_t region = address.value() / kRegionBytes;
  Mark *none = nullptr, *made = shadows_ != nullptr && region < kRegions ? map_zeros<Mark>(kMarksOfARegion) : nullptr;
  if (made != nullptr && !shadows_[region].compare_exchange_strong(none, made))
    munmap(made, kMarksOfARegion * sizeof(Mark));
}

// A library that was opened with RTLD_DEEPBIND frees blocks unseen, so a new one takes the place of those inside it.
[[gnu::hot]] void HostHeap::add(Range block) {
  if (mark_of(block.begin) == nullptr) make_shadow_of(block.begin);
  Mark* const mark = mark_of(block.begin);
  const uint64_t room = kRegionBytes - block.begin.value() % kRegionBytes;
  if (mark != nullptr && block.begin.value() % kGrain == 0) {
    const bool is_small = block.size <= std::min<uint64_t>(kLargestSmall, room);
    mark->store(is_small ? static_cast<uint16_t>(block.size + 1) : kInMap, std::memory_order_relaxed);
    for (uint64_t grain = 1; is_small && grain * kGrain < block.size; ++grain)
      mark[grain].store(0, std::memory_order_relaxed);
    if (is_small) return;
  }
  const Inside inside(lock_);
  large_.erase(large_.lower_bound(block.begin), large_.lower_bound(block.end()));
  large_[block.begin] = block.size;
}

[[gnu::hot]] bool HostHeap::remove(Address begin) {
  if (Mark* const mark = begin.value() % kGrain == 0 ? mark_of(begin) : nullptr) {
    const uint16_t found = mark->load(std::memory_order_relaxed);
    if (found != 0) mark->store(0, std::memory_order_relaxed);
    if (found != kInMap) return found != 0;
  }
  const Inside inside(lock_);
  return large_.erase(begin) != 0;
}

std::optional<Range> HostHeap::small_block_at(Address address) const {
  const Mark* const mark = mark_of(address);
  const uint64_t reach = std::min<uint64_t>(kLargestSmall, address.value() % kRegionBytes) / kGrain;
  for (uint64_t back = 0; mark != nullptr && back <= reach; ++back) {
    const uint16_t found = (mark - back)->load(std::memory_order_relaxed);
    if (found == 0) continue;
    const Range block{address.aligned_down(kGrain) - back * kGrain, found - uint64_t{1}};
    return found != kInMap && block.contains(address) ? std::make_optional(block) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<Range> HostHeap::large_block_at(Address address) {
  const Inside inside(lock_);
  auto entry = large_.upper_bound(address);
  if (entry == large_.begin()) return std::nullopt;
  --entry;
  const Range block{entry->first, entry->second};
  return block.contains(address) ? std::make_optional(block) : std::nullopt;
}

// If there are two, one was freed unseen.
std::optional<Range> HostHeap::block_at(Address address) {
  const std::optional<Range> small = small_block_at(address), large = large_block_at(address);
  return small && large ? std::nullopt : small ? small : large;
}

void HostHeap::lock_all() {
  lock_.bare().lock();
  forking_.emplace(t_in_host_heap);  // other fork handlers may allocate
}

void HostHeap::unlock_all() {
  forking_.reset();
  lock_.bare().unlock();
}

}  // namespace ptrguard
