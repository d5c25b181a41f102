// Finds writes just outside an allocation by kernels whose accesses are not all checked. A zone is read when the
// program has itself waited for such a kernel, and when its allocation is freed.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/device/driver.h"
#include "base/options.h"
#include "base/stacks/stack_depot.h"
#include "engine/checks/verdicts.h"
#include "engine/deep/red_zones.h"
#include "engine/deep/unchecked_launches.h"
#include "engine/deep/workspaces.h"
#include "model/memory/memory_map.h"
#include "model/streams/timeline.h"
#include "reporter/reporter.h"

namespace ptrguard {

// All of it needs the workspaces to be held.
class RedZoneCheck {
 public:
  RedZoneCheck(const Options& options, Driver& driver, StackDepot& stacks, const MemoryMap& map, Timeline& timeline,
               Reporter& reporter, Verdicts& verdicts)
      : options_(options),
        driver_(driver),
        stacks_(stacks),
        map_(map),
        timeline_(timeline),
        reporter_(reporter),
        verdicts_(verdicts) {}

  // How much to ask the driver for. Nothing once padding has taken its share of the GPU's memory.
  std::optional<uint64_t> size_for(const Workspace& workspace, uint64_t bytes);
  // `queue` is the one that orders the allocation, if one does.
  void allocated(Workspace& workspace, const Allocation& allocation, uint64_t padded_bytes, Queue* queue);
  void workspace_made(Workspace& workspace);
  // Before the free. `queue` is the one that orders it, if one does.
  void freeing(Workspaces::Held& workspaces, const Allocation& allocation, Queue* queue, const char* call);
  // Its zones are no longer looked at.
  void forget(const Allocation& allocation);
  void stop_checking_zones_around(const Allocation& allocation);
  void context_ended(Context context);
  bool overlaps(Range range) const;

  // Before a launch that is not wholly checked. An allocation does not wait for its zones to get their pattern, since
  // no other launch needs that.
  void await_fills(Workspaces::Held& workspaces);
  // Once that launch has been issued.
  void launched(const LaunchRecord& launch);
  bool any_in_flight() const { return cleared_ != launches_.count(); }
  // Reads the zones that finished launches were near, and some others; or all.
  void inspect(Workspaces::Held& workspaces, const char* call, bool all);

 private:
  struct LateRead {
    Zone zone;
    size_t slot;
    const Queue* queue;
    Sequence sequence;
  };

  std::vector<Address> zones_around(Range allocation) const;
  void fill(Workspace& workspace, Zone zone, Queue* queue);
  void read(Workspaces::Held& workspaces, const std::set<Address>& wanted, const char* call);
  // Before a free in stream order, the stream copies the zone out, to be judged once it has come that far.
  void read_late(Workspace& workspace, const Zone& zone, Queue& queue);
  void judge(const Zone& zone, const uint8_t* content, const char* call);
  bool was_received(const Zone& zone, const Allocation& allocation) const;

  const Options& options_;
  Driver& driver_;
  StackDepot& stacks_;
  const MemoryMap& map_;
  Timeline& timeline_;
  Reporter& reporter_;
  Verdicts& verdicts_;
  std::map<Address, Zone> zones_;
  std::map<uint64_t, uint64_t> costs_;  // by allocation id, where padding took a page
  uint64_t total_cost_ = 0;
  Address next_in_turn_;
  std::set<Context> filling_;
  UncheckedLaunches launches_;
  uint64_t cleared_ = 0;             // launches known to have ended, from the first on
  uint64_t in_one_stream_from_ = 0;  // all launches from this one on
  std::deque<LateRead> late_reads_;
  size_t late_count_ = 0;
};

}  // namespace ptrguard
