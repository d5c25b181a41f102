#pragma once

#include <array>
#include <memory>
#include <vector>

#include "base/stacks/stack_memo.h"
#include "engine/checks/launch/repeats.h"
#include "engine/checks/launch/screen.h"
#include "engine/checks/launch/slice_check.h"
#include "engine/checks/launch/suspect.h"
#include "engine/checks/order/thread_order.h"
#include "model/graphs/node_blocks.h"
#include "model/memory/unwritten_memory.h"
#include "model/streams/launch_log.h"
#include "model/streams/timeline.h"
#include "reporter/coverage.h"

namespace ptrguard {

// One host thread's. When the thread ends, the next new one takes it over, with its counts and its log.
struct ThreadState {
  struct KnownKernel {
    KernelHandle handle{};
    int device = 0;
    uint64_t epoch = 0;
    std::shared_ptr<TrackedKernel> kernel;
  };

  // The queue that a stream means on this thread.
  Queue& queue(Timeline& timeline, Stream stream) {
    if (last_queue == nullptr || !(last_queue->stream == stream)) last_queue = &timeline.queue(stream);
    return *last_queue;
  }

  // The small things that every launch uses come first, so that they share a page.
  int id = 0;
  Range stack;
  Counters counters;
  LaunchLog log;
  Queue* last_queue = nullptr;

  // The launch that is between its check and the driver's answer.
  LaunchRecord launch;
  TrackedKernel* launching = nullptr;  // null if it is captured
  bool is_launch_captured = false;
  std::vector<WatchedLaunch> to_watch;

  // What deep=1 keeps between the two halves of a call.
  struct {
    uint32_t serial = 0;  // of the launch, if it is checked
    bool is_whole = false, was_rejected = false, has_findings = false;
    std::string load_problem;
    std::unique_ptr<KeySet<4096>> proven;  // launches that have needed no checks
  } deep;

  // The copy that is in the driver, and the variable that the runtime call in progress has looked up.
  std::optional<Transfer> copying;
  const char* copying_call = nullptr;
  std::optional<Allocation> variable_in_call;

  UnwrittenMemory::Stretch last_written_stretch;
  std::array<UnwrittenMemory::Stretch, 61> written_stretches;
  ThreadOrder order;
  Repeats repeats;
  Screen screen;
  std::unique_ptr<SliceCheck> slice_check;  // made when it is first needed
  std::array<KnownKernel, 512> known_kernels;
  StackMemo stack_memo;
  NodeBlocks node_blocks;  // of the graph that is being launched, if its kernels are executed without a GPU
};

}  // namespace ptrguard
