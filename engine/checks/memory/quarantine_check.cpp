#include "engine/checks/memory/quarantine_check.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/bytes.h"

namespace ptrguard {
namespace {

// As a pointer it is in no mapping, and as a number it is large and negative.
constexpr uint8_t kPoison = 0xdb;

// In pieces, since the block may be larger than the host's memory.
std::optional<Address> first_without_poison(Driver& driver, Range block) {
  constexpr uint64_t kPieceBytes = 1 << 20;
  const std::string poison(std::min(kPieceBytes, block.size), static_cast<char>(kPoison));
  std::string bytes;
  for (Address at = block.begin; at < block.end(); at = at + bytes.size()) {
    bytes.resize(std::min(kPieceBytes, block.end() - at));
    if (!driver.read({at, bytes.size()}, bytes.data(), StreamHandle::kLegacy)) break;
    if (poison.compare(0, bytes.size(), bytes) != 0) return at + bytes.find_first_not_of(poison[0]);
  }
  return std::nullopt;
}

}  // namespace

uint64_t QuarantineCheck::capacity() {
  constexpr uint64_t kMost = 64 << 20, kShareOfOwnMemory = 256, kShareOfSharedMemory = 1024;
  if (options_.quarantine) return *options_.quarantine;
  if (default_capacity_ == 0) {
    const int device = devices_.current();
    const bool is_board = driver_.attribute(device, DeviceAttribute::kIntegrated).value_or(0) != 0;
    default_capacity_ =
        std::min(kMost, driver_.total_memory(device) / (is_board ? kShareOfSharedMemory : kShareOfOwnMemory));
  }
  return default_capacity_;
}

void QuarantineCheck::poison(HeldBlock& block, StreamHandle stream) {
  if (!driver_.runs_kernels() || !driver_.fill(block.freed.allocation.range, kPoison, stream)) return;
  if (!any_poisoned_.exchange(true) && on_first_poison) on_first_poison();
  block.poisoned_at = unbounded_launches_.load();
}

// A reservation counts against a limit on the address space, where the program's own mappings could then fail.
bool QuarantineCheck::can_reserve(int device) {
  const DeviceSet bit = device_bit(device);
  if ((asked_about_reserving_ & bit) == 0) {
    rlimit limit{};
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY &&
        driver_.attribute(device, DeviceAttribute::kVirtualMemory).value_or(0) != 0)
      reserving_ |= bit;
    asked_about_reserving_ |= bit;
  }
  return (reserving_ & bit) != 0;
}

Range QuarantineCheck::pages_under(const Allocation& allocation) const {
  if (!allocation.is_host_visible() || driver_.packs_host_visible_memory()) return pages_of(allocation.range);
  return {allocation.range.begin, round_up(allocation.range.size, static_cast<uint64_t>(getpagesize()))};
}

bool QuarantineCheck::can_keep_address_of(const Allocation& allocation) {
  return allocation.range.size >= kGpuPageBytes && allocation.range.begin == pages_under(allocation).begin &&
         can_reserve(allocation.device);
}

Answer QuarantineCheck::on(const Freeing& event, Caller& caller) {
  // Workspaces are among what graphs hold, so these may be larger than the quarantine's blocks.
  constexpr uint64_t kStreamOrderedShare = 16;
  if (event.releaser != Releaser::kFree && event.releaser != Releaser::kFreeHost) return std::nullopt;
  if (!caller.to_free) return holds(event.address) ? Answer(Status::kInvalidValue) : std::nullopt;
  const Allocation& allocation = *caller.to_free;
  if (releaser_of(allocation.kind) != event.releaser || capacity() == 0) return std::nullopt;
  stream_ordered_.give_back(StreamOrderedHold::Which::kUnwanted);
  if (stream_ordered_.wants(allocation, capacity() * kStreamOrderedShare)) {
    any_held_ = caller.is_withheld = true;
    return Status::kSuccess;
  }
  if (event.stream || allocation.shared || allocation.name != nullptr || !driver_.accepts_work()) return std::nullopt;
  const Timeline::CaptureGap gap(timeline_);
  if (!gap) return std::nullopt;
  Answer answer;
  if (allocation.kind == MemoryKind::kDevice) answer = hold(caller.thread, allocation);
  if (allocation.is_host_visible()) answer = hold_host_visible(caller.thread, allocation);
  if (answer) caller.to_free.reset();
  return answer;
}

std::optional<HeldBlock> QuarantineCheck::take_over(ThreadState& thread, const Allocation& allocation) {
  const Release release{Release::Cause::kFree, stacks_.capture(&thread.stack_memo), timeline_.now(), {}, true};
  any_held_ = true;
  if (!map_.release(allocation, release)) return std::nullopt;
  contents_.overwritten(allocation.range);
  thread.counters.add(Counter::kFrees);
  return HeldBlock{{allocation, release}, std::nullopt, false};
}

bool QuarantineCheck::admit(const HeldBlock& block) {
  const auto loses_nothing = [&](const HeldBlock& held) { return can_keep_address_of(held.freed.allocation); };
  const auto is_in_a_graph = [&](const HeldBlock& held) {
    return graph_addresses_.any_in(held.freed.allocation.range);
  };
  bool has_waited = false;
  for (const HeldBlock& evicted : held_blocks_.admit(block, capacity(), loses_nothing, is_in_a_graph)) {
    const Allocation& old = evicted.freed.allocation;
    const bool is_freed = loses_nothing(evicted) ? keep_address_only(evicted) == Status::kSuccess : give_back(evicted);
    has_waited |= is_freed && old.kind == MemoryKind::kDevice && old.context == block.freed.allocation.context;
  }
  return has_waited;
}

Answer QuarantineCheck::hold(ThreadState& thread, const Allocation& allocation) {
  const bool fits = allocation.range.size <= capacity();
  if ((!fits && !can_keep_address_of(allocation)) || allocation.context != driver_.current_context())
    return std::nullopt;
  const Sequence started = timeline_.now();
  const bool would_stay_mapped =
      allocation.range.size < kGpuPageBytes && map_.any_live_in(pages_of(allocation.range), allocation.id);
  // Kernels in flight may still be using it, so they must end before the poison goes in.
  if (!would_stay_mapped && driver_.synchronize_context() != Status::kSuccess) return std::nullopt;
  if (!would_stay_mapped && timeline_.any_capture()) return std::nullopt;  // it may have given up waiting for that
  auto block = take_over(thread, allocation);
  if (!block) return Status::kInvalidValue;
  if (fits && !would_stay_mapped) poison(*block, StreamHandle::kLegacy);
  // A real free waits for the context, so one that makes room also stands in for the wait that this one owes.
  const Status status = !fits           ? keep_address_only(*block)
                        : admit(*block) ? Status::kSuccess
                                        : driver_.synchronize_context();
  if (status == Status::kSuccess) timeline_.context_completed(started);
  return status;
}

Answer QuarantineCheck::hold_host_visible(ThreadState& thread, const Allocation& allocation) {
  const Range pages = pages_under(allocation);
  const bool would_stay_mapped = map_.any_live_in(pages, allocation.id);
  if (would_stay_mapped ? allocation.range.size > capacity() : !can_reserve(allocation.device)) {
    if (!would_stay_mapped) give_up(pages);
    return std::nullopt;
  }
  if (allocation.context != driver_.current_context()) return std::nullopt;
  const auto block = take_over(thread, allocation);
  if (!block) return Status::kInvalidValue;
  if (would_stay_mapped) return admit(*block) ? Status::kSuccess : driver_.synchronize_context();
  // Its held neighbours would keep the pages mapped. The reservation covers their addresses too.
  const auto is_neighbour = [&](const HeldBlock& held) { return pages.overlaps(held.freed.allocation.range); };
  for (const HeldBlock& neighbour : held_blocks_.take(is_neighbour)) give_back(neighbour);
  const Status status = keep_address_only(*block);
  decoys_.trim([&](const HeldBlock& decoy) { return has_address_of_a_graph(decoy); });
  return status;
}

void QuarantineCheck::inspect(const HeldBlock& block) {
  const Allocation& allocation = block.freed.allocation;
  if (!block.poisoned_at || block.is_reported || *block.poisoned_at == unbounded_launches_) return;
  const Timeline::CaptureGap gap(timeline_);
  if (!gap) return reporter_.add_gap("writes to freed memory that left the quarantine during a capture");
  if (allocation.context != driver_.current_context()) return;
  if (driver_.synchronize_context() != Status::kSuccess) return;
  const auto damaged = first_without_poison(driver_, allocation.range);
  if (!damaged) return;
  Finding finding(WriteAfterFree{description_of(*damaged, block.freed)});
  finding.evidence = Evidence::kObserved;
  finding.device = allocation.device;
  finding.stack = block.freed.release.stack;
  finding.work = block.freed.release.sequence;
  finding.hint.kind = Hint::Kind::kRerunWithoutQuarantine;
  reporter_.add(std::move(finding));
}

Status QuarantineCheck::free_for_real(const Allocation& allocation) {
  const Address address = allocation.range.begin;
  return allocation.kind == MemoryKind::kPinned ? driver_.free_host(address) : driver_.free(address);
}

bool QuarantineCheck::give_back(const HeldBlock& block) {
  inspect(block);
  return map_.let_go(block.freed.allocation) && free_for_real(block.freed.allocation) == Status::kSuccess;
}

Status QuarantineCheck::keep_address_only(const HeldBlock& block) {
  constexpr uint64_t kMostAddressBytes = uint64_t{128} << 30;
  const Allocation& allocation = block.freed.allocation;
  inspect(block);
  if (!map_.let_memory_go(allocation)) return Status::kInvalidValue;
  const Status status = free_for_real(allocation);
  if (status == Status::kSuccess && driver_.reserve(pages_under(allocation))) {
    Quarantine& list = allocation.is_host_visible() ? host_visible_addresses_ : addresses_;
    const auto is_in_a_graph = [&](const HeldBlock& held) { return has_address_of_a_graph(held); };
    for (const HeldBlock& evicted : list.admit(block, kMostAddressBytes, nullptr, is_in_a_graph))
      give_address_back(evicted);
  } else if (status != Status::kSuccess || !decoys_.want(block)) {
    map_.let_go(allocation);
  }
  return status;
}

void QuarantineCheck::give_address_back(const HeldBlock& block) {
  map_.let_go(block.freed.allocation);
  driver_.unreserve(pages_under(block.freed.allocation));
}

// The driver's count of free memory is no bound, since it takes memory back from pools when it runs out.
bool QuarantineCheck::may_fit(const Caller& caller) {
  if (!any_held_ || caller.wanted_bytes == 0) return true;
  if (caller.wants_current_device) {
    const int device = devices_.current();
    const uint64_t total = driver_.total_memory(device);
    uint64_t used = 0;
    for (const Allocation& allocation :
         map_.live([&](const Allocation& a) { return a.kind == MemoryKind::kDevice && a.device == device; }))
      used += allocation.range.size;
    // Under Windows the driver goes on into the host's memory.
    if (used < total) return caller.wanted_bytes <= total - used;
  }
  struct sysinfo host {};
  if (sysinfo(&host) != 0) return true;
  uint64_t all = (uint64_t{host.totalram} + host.totalswap) * host.mem_unit;
  for (int device = 0; device < driver_.device_count(); ++device) all += driver_.total_memory(device);
  return caller.wanted_bytes <= all;
}

bool QuarantineCheck::give_addresses_back(const Quarantine::Test& test) {
  bool any = false;
  for (Quarantine* list : {&addresses_, &host_visible_addresses_}) {
    for (const HeldBlock& block : list->take(test)) {
      give_address_back(block);
      any = true;
    }
  }
  return any;
}

void QuarantineCheck::give_up(Range within) {
  const auto is_within = [&](const HeldBlock& block) { return pages_under(block.freed.allocation).overlaps(within); };
  for (const HeldBlock& block : held_blocks_.take(is_within)) give_back(block);
  give_addresses_back(is_within);
}

Answer QuarantineCheck::on(const RunningOutOfMemory& /*event*/, const Caller& caller) {
  return may_fit(caller) && make_room() ? Answer(Status::kSuccess) : std::nullopt;
}

void QuarantineCheck::make_room_for(uint64_t bytes) {
  constexpr uint64_t kForRounding = 64 << 20;
  if (driver_.accepts_work() && driver_.free_memory().value_or(UINT64_MAX) < bytes + kForRounding) make_room();
}

// A mere address takes no memory, so a graph keeps those that it has.
bool QuarantineCheck::make_room() {
  bool has_made_room = stream_ordered_.give_all_back();
  has_made_room |= decoys_.give_all_back();
  for (const HeldBlock& block : held_blocks_.take([](const HeldBlock&) { return true; })) {
    if (can_keep_address_of(block.freed.allocation) && has_address_of_a_graph(block)) {
      keep_address_only(block);
    } else {
      give_back(block);
    }
    has_made_room = true;
  }
  has_made_room |= give_addresses_back([&](const HeldBlock& block) { return !has_address_of_a_graph(block); });
  return has_made_room;
}

bool QuarantineCheck::holds(Address address) const {
  const auto freed = any_held_ ? map_.freed_at(address) : std::nullopt;
  return freed && freed->is_quarantined();
}

// A GPU's driver counts whole pages, and would not get back one that has a live allocation in it. The stand-in counts
// bytes.
uint64_t QuarantineCheck::withheld_bytes() {
  const int device = devices_.current();
  std::vector<Range> held;
  const auto count = [&](HeldBlock& block) {
    const Allocation& allocation = block.freed.allocation;
    if (allocation.device == device && !allocation.is_host_visible()) held.push_back(allocation.range);
  };
  held_blocks_.for_each(count);
  stream_ordered_.for_each(count);
  uint64_t bytes = 0;
  std::set<Address> pages;
  for (Range range : held) {
    if (provenance_.allocations_are_padded)
      range.size = std::max(range.size, driver_.allocation_at(range.begin).value_or(range).size);
    bytes += range.size;
    for (Address page = pages_of(range).begin; page < range.end(); page = page + kGpuPageBytes) {
      if (!map_.any_live_in({page, kGpuPageBytes})) pages.insert(page);
    }
  }
  return driver_.runs_kernels() ? pages.size() * kGpuPageBytes : bytes;
}

void QuarantineCheck::inspect_all() {
  // A kernel that never ends must not keep the process from ending.
  const int thread = current_thread_id(), device = devices_.current();
  if (!any_poisoned_) return;
  for (Queue* queue : timeline_.busy_queues()) {
    if (queue->device == device && timeline_.poll(*queue, thread, device) != Status::kSuccess) return;
  }
  std::vector<HeldBlock> all;
  held_blocks_.for_each([&](HeldBlock& block) { all.push_back(block); });
  for (const HeldBlock& block : all) inspect(block);
}

void QuarantineCheck::contexts_ended(const std::function<bool(const Allocation&)>& is_gone) {
  const auto has_gone = [&](const HeldBlock& block) { return is_gone(block.freed.allocation); };
  for (const HeldBlock& block : held_blocks_.take(has_gone)) map_.let_go(block.freed.allocation);
  give_addresses_back(has_gone);
  decoys_.forget(has_gone);
}

void QuarantineCheck::on(const ContextEnded& event) {
  contexts_ended([&](const Allocation& allocation) { return allocation.context == event.context; });
}

void QuarantineCheck::on(const ContextsMayHaveEnded& /*event*/) {
  contexts_ended([&](const Allocation& allocation) { return provenance_.has_gone_with_its_context(allocation); });
}

void QuarantineCheck::passed_to_kernel(Address pointer, StreamHandle stream) {
  if (!any_held_.load(std::memory_order_relaxed)) return;
  const auto freed = map_.freed_at(pointer);
  if (!freed || !freed->is_quarantined() || freed->release.is_address_only) return;
  held_blocks_.for_each([&](HeldBlock& block) {
    if (block.freed.allocation.id == freed->allocation.id && !block.poisoned_at && !block.is_reported)
      poison(block, stream);
  });
  ++unbounded_launches_;
}

}  // namespace ptrguard
