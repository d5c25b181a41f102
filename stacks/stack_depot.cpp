#include "stacks/stack_depot.h"

#include <unwind.h>

#include <algorithm>
#include <array>

#include "support/hash.h"
#include "support/loaded_objects.h"

namespace ptrguard {
namespace {

constexpr size_t kMostFrames = 64;
constexpr size_t kMostStacks = size_t{1} << 17;

struct Trace {
  std::array<void*, kMostFrames> frames;
  size_t count = 0;
};

_Unwind_Reason_Code append_frame(_Unwind_Context* context, void* data) {
  Trace& trace = *static_cast<Trace*>(data);
  const uintptr_t pc = _Unwind_GetIP(context);
  if (pc == 0 || trace.count == kMostFrames) return _URC_END_OF_STACK;
  trace.frames[trace.count++] = Address(pc).pointer();
  return _URC_NO_REASON;
}

}  // namespace

StackDepot::StackDepot() {
  // Opened locally, never linked: libunwind exports _Unwind_*, and would take over the program's exceptions.
  if (void* library = open_library("libunwind.so.8")) {
    backtrace_ = find_function<int(void**, int)>(library, "unw_backtrace");
  }
}

StackId StackDepot::capture() {
  Trace trace;
  if (backtrace_ != nullptr) {
    trace.count = static_cast<size_t>(std::max(0, backtrace_(trace.frames.data(), kMostFrames)));
  } else {
    _Unwind_Backtrace(append_frame, &trace);
  }
  std::array<Address, kMostFrames> frames;
  std::transform(trace.frames.begin(), trace.frames.begin() + trace.count, frames.begin(), Address::of);
  return intern(frames.data(), trace.count);
}

StackId StackDepot::intern(const std::vector<Address>& return_addresses) {
  return intern(return_addresses.data(), return_addresses.size());
}

StackId StackDepot::intern(const Address* frames, size_t count) {
  Hash hash;
  for (size_t i = 0; i < count; ++i) hash.add(frames[i].value());
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto candidates = by_hash_.equal_range(hash.value());
  for (auto it = candidates.first; it != candidates.second; ++it) {
    const std::vector<Address>& known = stacks_[static_cast<size_t>(it->second) - 1];
    if (std::equal(known.begin(), known.end(), frames, frames + count)) return it->second;
  }
  if (stacks_.size() == kMostStacks) return StackId::kNone;
  stacks_.emplace_back(frames, frames + count);
  const auto id = static_cast<StackId>(stacks_.size());
  by_hash_.emplace(hash.value(), id);
  return id;
}

std::vector<Address> StackDepot::return_addresses(StackId id) const {
  if (id == StackId::kNone) return {};
  const std::lock_guard<std::mutex> lock(mutex_);
  return stacks_[static_cast<size_t>(id) - 1];
}

}  // namespace ptrguard
