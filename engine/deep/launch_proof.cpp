#include "engine/deep/launch_proof.h"

#include <algorithm>
#include <vector>

#include "base/hash.h"
#include "base/text.h"
#include "engine/deep/argument_bounds.h"

namespace ptrguard {
namespace {

constexpr size_t kMostKnownLaunches = 256;

bool covers_every_access(const ptx::Extents& found) {
  return found.is_bounded && found.is_complete && found.is_exhaustive;
}

// Such as the rows of a matrix. No slice has them, since they decide nothing about global memory. With a generic
// address, only the text still tells of those.
bool hides_shared_accesses(const ptx::Module& module, const ptx::Routine& routine) {
  const ptx::Function* function = module.function(routine.name);
  if (function != nullptr && (contains(function->body, "ldmatrix") || contains(function->body, "stmatrix")))
    return true;
  return std::any_of(routine.ops.begin(), routine.ops.end(), [](const ptx::Op& op) {
    return op.code == ptx::Code::kOpaque && op.space == ptx::Space::kShared;
  });
}

}  // namespace

// What a kernel does with the device heap, only its checked copy can tell the others.
LaunchProof::LaunchProof(const MemoryMap& map, const Kernel& kernel)
    : map_(map), kernel_(kernel), roles_(kernel.word_count), homes_(kernel.word_count) {
  const std::vector<ptx::Routine>& routines = kernel.program->routines;
  if (!kernel.summary->follows_loaded_pointers() && !kernel.program->uses_device_heap &&
      std::none_of(routines.begin(), routines.end(),
                   [&](const ptx::Routine& routine) { return hides_shared_accesses(*kernel.rewritable, routine); }))
    slice_ = ptx::Slice::of(*kernel.program);
}

bool LaunchProof::fits(const ptx::Extents& found, const LaunchRecord& launch) const {
  const auto is_at_home = [&](const ptx::Extents::Extent& extent) {
    const Address begin = Address(launch.words[extent.word]) + static_cast<uint64_t>(extent.begin);
    return homes_[extent.word].contains(Range{begin, static_cast<uint64_t>(extent.end - extent.begin)});
  };
  return covers_every_access(found) && std::all_of(found.extents.begin(), found.extents.end(), is_at_home);
}

bool LaunchProof::homes_hold_their_pointers(const LaunchRecord& launch) const {
  return std::equal(homes_.begin(), homes_.end(), launch.words.begin(),
                    [](Range home, uint64_t word) { return home.size == 0 || home.contains(Address(word)); });
}

bool LaunchProof::holds_for(const LaunchRecord& launch) {
  if (!slice_) return false;
  Hash key;
  add_shape(key, launch.shape);
  for (uint32_t word = 0; word < kernel_.word_count; ++word) {
    const ptx::WordUse& use = kernel_.summary->words()[word];
    const uint64_t value = launch.words[word];
    const auto home = use.dereferenced ? home_of(map_, launch, Address(value)) : std::nullopt;
    const bool is_pointer = home && home->allocation.has_exact_bounds();
    roles_[word] = is_pointer ? ptx::WordRole::kPointer : ptx::WordRole::kNumber;
    homes_[word] = is_pointer ? home->allocation.range : Range();
    key.add(is_pointer ? 1 : 0).add(is_pointer ? value % ptx::Extents::kAlignment : value & use.deciding_bytes);
  }
  if (const auto known = known_.find(key.value()); known != known_.end()) return fits(known->second, launch);

  ptx::Bounder bounder;
  const ptx::Bounder::Launch given{launch.words.data(), roles_.data(), launch.shape, false, nullptr};
  const ptx::Extents* found = &bounder.bound(*slice_, given, ptx::Bounder::Blocks::kTogether);
  if (!fits(*found, launch) && launch.shape.grid.volume() > 1)
    found = &bounder.bound(*slice_, given, ptx::Bounder::Blocks::kLastApart);
  if (known_.size() == kMostKnownLaunches) known_.clear();
  if (found->is_relocatable || !covers_every_access(*found)) known_[key.value()] = *found;
  return fits(*found, launch);
}

}  // namespace ptrguard
