#include "base/stacks/stack_depot.h"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/fork_gate.h"
#include "base/hash.h"
#include "base/loaded_objects.h"
#include "base/no_cancellation.h"
#include "base/stacks/stack_memo.h"

namespace ptrguard {
namespace {

// Of native frames, not counting ptrguard's own, and as many of Python's.
constexpr size_t kShortenedFrames = 12;
// The other bits of such an id count the recent stacks, and start again after two thousand million.
constexpr uint32_t kRecentTag = uint32_t{1} << 31;
#if defined(__x86_64__)
constexpr bool kCallsPushReturnAddress = true;
#else
constexpr bool kCallsPushReturnAddress = false;
#endif

_Unwind_Reason_Code append_frame(_Unwind_Context* context, void* data) {
  Trace& trace = *static_cast<Trace*>(data);
  const uintptr_t pc = _Unwind_GetIP(context);
  if (pc == 0 || trace.count == Trace::kMostFrames) return _URC_END_OF_STACK;
  trace.return_addresses[trace.count] = pc;
  trace.places[trace.count++] = static_cast<const uintptr_t*>(Address(_Unwind_GetCFA(context)).pointer()) - 1;
  return _URC_NO_REASON;
}

}  // namespace

StackDepot::StackDepot(Limits limits) : limits_(limits) {
  const auto own = object_at(Address::of(&kShortenedFrames));
  if (own && !own->object.is_program) own_code_ = own->object.extent;
  // libunwind takes a lock at the very end of a thread, when ThreadSanitizer has forgotten the thread, and crashes.
  if (find_symbol(RTLD_DEFAULT, "__tsan_init") != nullptr) return;
  // Opened locally, never linked: libunwind exports _Unwind_*, and would take over the program's exceptions.
  if (void* library = open_library("libunwind.so.8")) {
    backtrace_ = find_function<int(void**, int)>(library, "unw_backtrace");
  }
}

// The memo knows only the native stack, which is the same for every line of a script.
StackId StackDepot::capture(StackMemo* memo, Use use) {
  std::vector<Address> unkept;
  StackId id = capture_native(memo, unkept);
  if (memo == nullptr) python_.follow_loader();
  if (python_.has_interpreter()) id = add_python(id, unkept, use);
  if (id != StackId::kNone) return id;
  return use == Use::kHistory ? keep_shortened(unkept) : keep_recent(unkept);
}

StackId StackDepot::capture_python() {
  const uint64_t fingerprint = python_.fingerprint();
  if (fingerprint == 0) return StackId::kNone;
  if (const StackId known = python_memo_.recall(fingerprint); known != StackId::kNone) return known;
  PythonStacks::Words words;
  const size_t count = python_.capture(words);
  if (count == 0) return StackId::kNone;
  StackId id = keep(words.data(), count, limits_.whole);
  if (id == StackId::kNone) id = keep_shortened({words.data(), words.data() + count});
  // Another thread may have begun or ceased to wait for this one.
  if (python_.fingerprint() == fingerprint) python_memo_.remember(fingerprint, id);
  return id;
}

__attribute__((noinline)) StackId StackDepot::add_python(StackId native, std::vector<Address>& unkept, Use use) {
  const uint64_t fingerprint = use == Use::kLaunch && native != StackId::kNone ? python_.fingerprint() : 0;
  const uint64_t key = Hash().add(fingerprint).add(static_cast<uint64_t>(native)).value() | 1;
  if (const StackId known = fingerprint != 0 ? python_memo_.recall(key) : StackId::kNone; known != StackId::kNone)
    return known;
  PythonStacks::Words words;
  const size_t count = python_.capture(words);
  if (count == 0) return native;
  if (native != StackId::kNone) {
    if (const StackId whole = keep(words.data(), count, limits_.whole, native); whole != StackId::kNone) {
      if (fingerprint != 0 && python_.fingerprint() == fingerprint) python_memo_.remember(key, whole);
      return whole;
    }
    unkept = return_addresses(native);
  }
  unkept.insert(unkept.end(), words.data(), words.data() + count);
  return StackId::kNone;
}

__attribute__((noinline)) StackId StackDepot::capture_native(StackMemo* memo, std::vector<Address>& unkept) {
  const void* anchor = __builtin_frame_address(0);
  if (!kCallsPushReturnAddress) memo = nullptr;
  if (const StackId known = memo != nullptr ? memo->recall(anchor) : StackId::kNone; known != StackId::kNone)
    return known;
  const NoFork no_fork;
  const NoCancellation no_cancellation;  // libunwind probes memory with read and write
  std::array<Address, Trace::kMostFrames> frames;
  const auto keep_frames = [&](size_t count) {
    const StackId id = keep(frames.data(), count, limits_.whole);
    if (id == StackId::kNone) unkept.assign(frames.data(), frames.data() + count);
    return id;
  };
  if (backtrace_ != nullptr) {
    std::array<void*, Trace::kMostFrames> pointers{};
    const int count = std::max(0, backtrace_(pointers.data(), Trace::kMostFrames));
    std::transform(pointers.begin(), pointers.begin() + count, frames.begin(), Address::of);
    const StackId id = keep_frames(static_cast<size_t>(count));
    if (memo == nullptr || id == StackId::kNone || !memo->recurs(id)) return id;
  }
  // libgcc is the slower, but it also tells where each return address lies.
  Trace trace{};
  _Unwind_Backtrace(append_frame, &trace);
  for (size_t i = 0; i < trace.count; ++i) frames[i] = Address(trace.return_addresses[i]);
  const StackId id = keep_frames(trace.count);
  if (memo != nullptr && id != StackId::kNone) memo->remember(anchor, trace, id);
  return id;
}

StackId StackDepot::intern(const std::vector<Address>& return_addresses) {
  const StackId id = keep(return_addresses.data(), return_addresses.size(), limits_.whole);
  return id != StackId::kNone ? id : keep_recent(return_addresses);
}

StackId StackDepot::keep(const Address* frames, size_t count, size_t most_stacks, StackId native) {
  Hash hash;
  hash.add(static_cast<uint64_t>(native));
  for (size_t i = 0; i < count; ++i) hash.add(frames[i].value());
  const Lock lock(mutex_);
  const auto candidates = by_hash_.equal_range(hash.value());
  for (auto it = candidates.first; it != candidates.second; ++it) {
    const Stack& known = stacks_[static_cast<size_t>(it->second) - 1];
    if (known.native == native && std::equal(known.frames.begin(), known.frames.end(), frames, frames + count))
      return it->second;
  }
  if (stacks_.size() >= most_stacks) return StackId::kNone;
  stacks_.push_back({native, {frames, frames + count}});
  const auto id = static_cast<StackId>(stacks_.size());
  by_hash_.emplace(hash.value(), id);
  return id;
}

StackId StackDepot::keep_shortened(const std::vector<Address>& frames) {
  std::vector<Address> innermost;
  size_t native = 0, python = 0;
  for (const Address frame : frames) {
    if (!own_code_.contains(frame) && ++(PythonStacks::is_python(frame) ? python : native) <= kShortenedFrames)
      innermost.push_back(frame);
  }
  return keep(innermost.data(), innermost.size(), limits_.whole + limits_.shortened);
}

// Of two generations only the newer hands out ids, so that each lasts for at least a generation.
StackId StackDepot::keep_recent(const std::vector<Address>& frames) {
  const Lock lock(mutex_);
  if (const auto known = newer_.ids.find(frames); known != newer_.ids.end()) return known->second;
  if (newer_.frames.size() >= limits_.recent) std::swap(older_ = {}, newer_);
  const auto id = static_cast<StackId>(kRecentTag | recent_count_++);
  newer_.frames.emplace(id, frames);
  newer_.ids.emplace(frames, id);
  return id;
}

std::vector<Address> StackDepot::return_addresses(StackId id) const {
  if (id == StackId::kNone) return {};
  const Lock lock(mutex_);
  if ((static_cast<uint32_t>(id) & kRecentTag) != 0) {
    for (const Generation* generation : {&newer_, &older_}) {
      if (const auto known = generation->frames.find(id); known != generation->frames.end()) return known->second;
    }
    return {};
  }
  const Stack& stack = stacks_[static_cast<size_t>(id) - 1];
  if (stack.native == StackId::kNone) return stack.frames;
  std::vector<Address> frames = stacks_[static_cast<size_t>(stack.native) - 1].frames;
  frames.insert(frames.end(), stack.frames.begin(), stack.frames.end());
  return frames;
}

}  // namespace ptrguard
