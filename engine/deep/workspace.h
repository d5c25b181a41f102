// What deep=1 owns in one context: the memory that rewritten kernels use, and a stream for reading it.
#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>

#include "base/device/driver.h"
#include "engine/deep/gpu_table.h"
#include "engine/deep/red_zones.h"
#include "model/streams/timeline.h"

namespace ptrguard {

class Workspace {
 public:
  static constexpr size_t kZonesAtOnce = 64, kLateZones = 256;

  struct Pinned {
    ptx::checked::HostSide shared;
    GpuTable::Pinned table;
    std::array<ptx::checked::Tally, ptx::checked::kTallies> tallies;
    std::array<uint8_t, kLargestZone> zone_pattern;
    std::array<std::array<uint8_t, kLargestZone>, kZonesAtOnce> zones;
    std::array<std::array<uint8_t, kLargestZone>, kLateZones> late_zones;
  };

  // In the current context. Null if the driver would not provide for it.
  static std::unique_ptr<Workspace> make(Driver& driver, BoundsTable& bounds, int device);

  // Gives a launch its view of the table, and the table more room if it needs that and may have it.
  BoundsTable::Launch begin_launch(FunctionRef<bool(bool may_wait)> earlier_work_ends);
  // Waits for the own stream, though not for ever: it may share a channel with a kernel that waits for the host.
  bool wait(std::chrono::microseconds patience = std::chrono::seconds(1));
  // Whether a check of the copy with that id may ever have failed.
  bool may_have_strayed(uint32_t copy) const {
    return __atomic_load_n(&pinned->shared.strays.flags[copy % ptx::checked::Strays::kFlags], __ATOMIC_ACQUIRE) != 0;
  }
  bool owns(Address address) const {
    return large_.contains(address) || guards[0].contains(address) || table->owns(address);
  }

  Context context{};
  int device = 0;
  StreamHandle stream{};
  Address device_side;
  Pinned* pinned = nullptr;
  std::optional<GpuTable> table;
  // What the driver puts the program's first small and first large allocation after, so that those have a zone in
  // front.
  std::array<Range, 2> guards;

 private:
  explicit Workspace(Driver& driver) : driver_(driver) {}

  Driver& driver_;
  Range large_;
  bool has_waited_for_room_ = false;
};

// Makes a context current for a while.
class InContext {
 public:
  InContext(Driver& driver, Context context)
      : driver_(driver), is_pushed_(driver.current_context() != context && driver.deep().push_context(context)) {}
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    if (is_pushed_) driver_.deep().pop_context();
  }

 private:
  Driver& driver_;
  const bool is_pushed_;
};

}  // namespace ptrguard
