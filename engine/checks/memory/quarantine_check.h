// Runs the quarantine: what goes in, its poison, and what is found when it comes out.
//
// Holding a block keeps its pages mapped, so a stale write that would have faulted no longer does. Such a block is
// filled with poison, and read back if a kernel may have written it. A block whose pages stay mapped for a live
// neighbour would not have faulted, and is poisoned only once a kernel is handed a pointer into it.
//
// Of a block that is too large, or has to make room, only the address is kept, if it has pages of its own: the driver
// gets the memory back, and is asked to reserve the range. So it is with any pinned or managed block that has pages of
// its own, since the host's stale accesses must still fault. What a graph points into is the last to leave.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>

#include "base/device/devices.h"
#include "base/device/driver.h"
#include "base/options.h"
#include "base/stacks/stack_depot.h"
#include "engine/checks/memory/managed_decoys.h"
#include "engine/checks/memory/stream_ordered_hold.h"
#include "engine/checks/thread_state.h"
#include "engine/events/code_events.h"
#include "engine/events/memory_events.h"
#include "model/memory/contents.h"
#include "model/memory/memory_map.h"
#include "model/memory/provenance.h"
#include "model/memory/quarantine.h"
#include "model/streams/timeline.h"
#include "reporter/reporter.h"

namespace ptrguard {

class QuarantineCheck {
 public:
  QuarantineCheck(const Options& options, Driver& driver, Devices& devices, StackDepot& stacks, Provenance& provenance,
                  MemoryMap& map, Contents& contents, Quarantine& held_blocks, Timeline& timeline, Reporter& reporter,
                  const GraphAddresses& graph_addresses)
      : options_(options),
        driver_(driver),
        devices_(devices),
        stacks_(stacks),
        provenance_(provenance),
        map_(map),
        contents_(contents),
        held_blocks_(held_blocks),
        timeline_(timeline),
        reporter_(reporter),
        graph_addresses_(graph_addresses),
        stream_ordered_(driver, map, timeline, graph_addresses),
        decoys_(driver, map) {}

  static constexpr size_t kMostBlocks = 512;

  Answer on(const Freeing& event, Caller& caller);
  void on(const Freed& /*event*/, const Caller& caller) {
    if (caller.is_withheld) stream_ordered_.keep(*caller.to_free);
  }
  void on(const AskingAboutPool& /*event*/) { stream_ordered_.give_back(StreamOrderedHold::Which::kAll); }
  void on(const PoolUseTold& event) { event.bytes -= std::min(event.bytes, stream_ordered_.bytes_of(event.pool)); }
  void on(const AllocatingManaged& event) {
    if (any_held_ && !timeline_.any_capture()) decoys_.place(event);
  }
  // The driver has not had a held block back, and would answer for it.
  Answer on(const AskingAboutPointer& event) const {
    return holds(event.address) ? Answer(event.ask_about_nothing()) : std::nullopt;
  }
  // Programs size their work by this answer.
  void on(const FreeMemoryTold& event) { event.bytes += withheld_bytes(); }
  void on(const ReservingAt& event) { give_up(event.wanted); }
  Answer on(const RunningOutOfMemory& event, const Caller& caller);
  // Ahead of a call that cannot be made again if it runs out of memory.
  void make_room_for(uint64_t bytes);

  void on(const LettingContextGo& event) {
    if (event.by != LettingContextGo::By::kRelease) inspect_all();
  }
  void on(const RuntimeEnding& /*event*/) { inspect_all(); }
  void on(const ContextEnded& event);
  void on(const ContextsMayHaveEnded& event);

  // A kernel is about to get this pointer, which is not known to be good.
  void passed_to_kernel(Address pointer, StreamHandle stream);
  void note_unbounded_launch() {
    if (any_poisoned_.load(std::memory_order_relaxed)) unbounded_launches_.fetch_add(1, std::memory_order_relaxed);
  }

  // Poison must be inspected before the runtime shuts down at exit, which only the owner of the process can arrange.
  void (*on_first_poison)() = nullptr;

 private:
  // Takes the place of cuMemFree, with its synchronisation. Nothing if the block is not held, and the
  // driver must free it.
  Answer hold(ThreadState& thread, const Allocation& allocation);
  Answer hold_host_visible(ThreadState& thread, const Allocation& allocation);
  // Nothing if another thread has freed it first.
  std::optional<HeldBlock> take_over(ThreadState& thread, const Allocation& allocation);
  // Returns whether a free that made room has waited for the block's context.
  bool admit(const HeldBlock& block);
  bool has_address_of_a_graph(const HeldBlock& block) const {
    return graph_addresses_.any_in(pages_under(block.freed.allocation));
  }
  // What the driver unmaps with it, unless another allocation lies there.
  Range pages_under(const Allocation& allocation) const;
  bool can_reserve(int device);
  bool can_keep_address_of(const Allocation& allocation);
  Status free_for_real(const Allocation& allocation);
  bool holds(Address address) const;
  // How much more of the current device's memory would be free without the quarantine.
  uint64_t withheld_bytes();
  // False only if the allocation would fail with an empty quarantine too.
  bool may_fit(const Caller& caller);
  // Returns whether there was anything to give back.
  bool make_room();
  void give_up(Range within);
  void inspect_all();
  void contexts_ended(const std::function<bool(const Allocation&)>& is_gone);
  uint64_t capacity();
  void poison(HeldBlock& block, StreamHandle stream);
  void inspect(const HeldBlock& block);
  bool give_back(const HeldBlock& block);
  Status keep_address_only(const HeldBlock& block);
  void give_address_back(const HeldBlock& block);
  // Returns whether any passed the test.
  bool give_addresses_back(const Quarantine::Test& test);

  const Options& options_;
  Driver& driver_;
  Devices& devices_;
  StackDepot& stacks_;
  Provenance& provenance_;
  MemoryMap& map_;
  Contents& contents_;
  Quarantine& held_blocks_;
  Timeline& timeline_;
  Reporter& reporter_;
  const GraphAddresses& graph_addresses_;
  StreamOrderedHold stream_ordered_;
  ManagedDecoys decoys_;
  Quarantine addresses_{64}, host_visible_addresses_{kMostBlocks};
  std::atomic<DeviceSet> asked_about_reserving_{0}, reserving_{0};
  std::atomic<uint64_t> default_capacity_{0}, unbounded_launches_{0};
  std::atomic<bool> any_held_{false}, any_poisoned_{false};
};

}  // namespace ptrguard
