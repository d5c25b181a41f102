// The parts of deep mode. Only its own sources see them.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "engine/deep/deep_check.h"
#include "engine/deep/deep_results.h"
#include "engine/deep/red_zone_check.h"
#include "engine/deep/tensor_maps.h"

namespace ptrguard {

struct DeepCheck::State {
  explicit State(DeepCheck& owner);

  BoundsTable table;
  Workspaces workspaces;
  Compiler compiler;
  StackLimits stacks;
  CheckedCopies copies;
  DeepResults results;
  RedZoneCheck zones;
  TensorMaps tensor_maps;
  std::atomic<uint64_t> launches_proven{0};
  std::atomic<bool> has_stood_down{false}, heap_was_shared{false};
};

// What runs for one launch, or for one node of a graph.
struct DeepCheck::Plan {
  std::shared_ptr<LoadedCopy> copy;  // null if the original does
  std::vector<ptx::checked::Bounds> bounds;
  bool is_whole = false;    // every access is checked, or is proven to stay in bounds
  uint64_t key = 0;         // if its repeats need no checks once it has passed its own
  bool is_lasting = false;  // of a proof
};

}  // namespace ptrguard
