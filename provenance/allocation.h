#pragma once

#include "device/devices.h"
#include "stacks/stack_depot.h"
#include "support/address.h"

namespace ptrguard {

enum class MemoryKind : uint8_t {
  kDevice,
  kManaged,
  kPool,
  kPinned,
  kRegistered,
  kMapped,  // through the virtual memory API
  kIpc,
  kInterop,
  kVariable,
  kGraph,
  kUntracked,  // the driver knows it, but its allocation was not seen
};

// A range that a GPU can reach.
struct Allocation {
  Range range;
  uint64_t id = 0;             // given by the map, and never used again
  Context context{};           // whose end releases it; none for memory that outlives contexts
  uintptr_t owner = 0;         // its pool, module or graphics resource; for registered memory, its host address
  DeviceSet granted = 0;       // of kMapped: the devices that were given access
  const char* name = nullptr;  // of kVariable: mangled
  StackId stack = StackId::kNone;
  uint32_t pitch = 0;
  int16_t device = 0;
  MemoryKind kind = MemoryKind::kDevice;
  bool shared = false;  // another process may write it

  bool is_host_visible() const {
    return kind == MemoryKind::kManaged || kind == MemoryKind::kPinned || kind == MemoryKind::kRegistered;
  }
  // Graph allocations share addresses over time, and pages are registered whole.
  bool has_exact_bounds() const {
    return kind != MemoryKind::kGraph && kind != MemoryKind::kRegistered && kind != MemoryKind::kUntracked;
  }
};

inline Allocation allocation_of(Range range, MemoryKind kind) {
  Allocation allocation;
  allocation.range = range;
  allocation.kind = kind;
  return allocation;
}

// How an allocation ended.
struct Release {
  enum class Cause : uint8_t { kFree, kStreamOrderedFree, kUnmap, kUnregister, kContextEnd, kModuleUnload };

  Cause cause = Cause::kFree;
  StackId stack = StackId::kNone;
  Sequence sequence = 0;
  Stream stream;  // of kStreamOrderedFree
};

struct FreedAllocation {
  Allocation allocation;
  Release release;
};

}  // namespace ptrguard
