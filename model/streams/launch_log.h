// One thread's latest launches, kept so that a fault can list those that were in flight.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#include "base/clock.h"
#include "base/mutex.h"
#include "base/prefetch.h"
#include "base/stacks/stack_depot.h"
#include "model/kernels/kernel.h"
#include "model/streams/timeline.h"

namespace ptrguard {

class NodeMemory;
class NodeWrites;

struct LaunchRecord {
  std::shared_ptr<const Kernel> kernel;
  Shape shape;
  std::vector<uint64_t> words;  // the arguments; in the log, only the first of many
  // In place of all the above, for the launch of a graph.
  std::shared_ptr<const std::vector<LaunchRecord>> nodes;

  Queue* queue = nullptr;
  Sequence sequence = 0;
  Time time;
  int thread = 0, device = 0;
  StackId stack = StackId::kNone;
  uint64_t ordinal = 0;       // which launch of its kernel or graph it is; counted only with deep=1
  bool stack_reused = false;  // it is that of an earlier launch of this kernel

  // Of a graph's node.
  bool in_graph = false;
  bool follows_other_nodes = false;  // which may have changed any memory by the time it runs
  StackId captured_at = StackId::kNone;
  std::shared_ptr<const NodeMemory> node_memory;
  std::shared_ptr<const NodeWrites> earlier_writes;  // of the nodes before it, and perhaps of others

  bool in_flight() const { return queue != nullptr && !queue->has_finished(sequence); }
};

// Gives a launch the time, the stream and the stack of another: a node those of its graph's launch.
inline void place_in(LaunchRecord& launch, const LaunchRecord& occasion) {
  launch.queue = occasion.queue;
  launch.sequence = occasion.sequence;
  launch.time = occasion.time;
  launch.thread = occasion.thread;
  launch.device = occasion.device;
  launch.ordinal = occasion.ordinal;
  launch.stack = occasion.stack;
  launch.stack_reused = occasion.stack_reused;
}

class LaunchLog {
 public:
  // The driver blocks a thread that is about this far ahead of its stream.
  static constexpr size_t kCapacity = 2048;
  static constexpr size_t kWordsKept = 64;
  // A thread that waits for each launch goes round this many records, which stay in the cache and give a history.
  static constexpr size_t kShortRound = 32;

  // Records are reused in place, so in the steady state this allocates nothing. The kernel comes apart, since each
  // copy of its pointer writes to memory that threads share.
  [[gnu::hot]] void append(const LaunchRecord& launch, const std::shared_ptr<const Kernel>& kernel) {
    const std::lock_guard<SpinLock> lock(lock_);
    while (count_ > 0 && !records_[first_].in_flight()) pop();
    if (count_ == 0 && first_ >= kShortRound) first_ = 0;
    if (count_ == kCapacity) {
      lost_queue_ = records_[first_].queue;
      lost_sequence_ = records_[first_].sequence;
      pop();
    }
    const size_t index = (first_ + count_++) % kCapacity;
    if (index == records_.size()) records_.emplace_back();
    if (records_[index].kernel != kernel) records_[index].kernel = kernel;
    copy(launch, records_[index]);
    // The driver's own work leaves little in the cache, and the next record was last touched long ago.
    if (index + 2 < records_.size()) {
      const std::vector<uint64_t>& next_words = records_[index + 1].words;
      prefetch_for_writing(next_words.data(), records_[index].words.size() * sizeof(uint64_t));
      const LaunchRecord& after_next = records_[index + 2];
      __builtin_prefetch(&after_next.kernel, 1);
      __builtin_prefetch(&after_next.nodes, 1);
      __builtin_prefetch(&after_next.stack_reused, 1);
    }
  }

  // Returns false if some that may be in flight have been pushed out.
  bool collect_in_flight(std::vector<LaunchRecord>& launches) {
    const std::lock_guard<SpinLock> lock(lock_);
    for (size_t i = 0; i < count_; ++i) {
      if (records_[(first_ + i) % kCapacity].in_flight()) launches.push_back(records_[(first_ + i) % kCapacity]);
    }
    return lost_queue_ == nullptr || lost_queue_->has_finished(lost_sequence_);
  }

  // Finished ones too, as far as their records have not been reused.
  void collect_between(Sequence first, Sequence last, std::vector<LaunchRecord>& launches) {
    const std::lock_guard<SpinLock> lock(lock_);
    for (const LaunchRecord& record : records_) {
      if (record.sequence > first && record.sequence <= last) launches.push_back(record);
    }
  }

 private:
  void pop() {
    first_ = (first_ + 1) % kCapacity;
    --count_;
  }

  static void copy(const LaunchRecord& from, LaunchRecord& to) {
    if (to.nodes != from.nodes) to.nodes = from.nodes;
    const size_t count = std::min(from.words.size(), kWordsKept);
    // In a framework each record comes to hold every kernel in turn, and should not grow step by step.
    if (to.words.capacity() < count && to.words.capacity() != 0) to.words.reserve(kWordsKept);
    if (to.words.size() != count) to.words.resize(count);
    if (count != 0) std::memcpy(to.words.data(), from.words.data(), count * sizeof(uint64_t));
    to.shape = from.shape;
    place_in(to, from);
  }

  SpinLock lock_{LockRank::kLaunchLog};
  std::vector<LaunchRecord> records_;
  size_t first_ = 0, count_ = 0;
  const Queue* lost_queue_ = nullptr;
  Sequence lost_sequence_ = 0;
};

}  // namespace ptrguard
