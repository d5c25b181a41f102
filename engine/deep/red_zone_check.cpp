#include "engine/deep/red_zone_check.h"

#include <algorithm>
#include <utility>

#include "engine/checks/launch/launch_facts.h"

namespace ptrguard {
namespace {

constexpr size_t kMostListed = 64, kMostUnderSync = 4096;
constexpr uint64_t kShareOfMemory = 64;
constexpr std::chrono::milliseconds kPatienceForFills(20);

}  // namespace

std::optional<uint64_t> RedZoneCheck::size_for(const Workspace& workspace, uint64_t bytes) {
  if (bytes == 0 || bytes >> 48 != 0) return std::nullopt;
  if (cost_of_padding(bytes) <= kLargestZone ||
      total_cost_ + cost_of_padding(bytes) <= driver_.total_memory(workspace.device) / kShareOfMemory)
    return padded_size(bytes);
  reporter_.add_gap("red zones of some large allocations: padding has taken its share of the GPU's memory");
  return std::nullopt;
}

void RedZoneCheck::fill(Workspace& workspace, Zone zone, Queue* queue) {
  const StreamHandle stream = queue != nullptr ? queue->stream.handle : workspace.stream;
  if (!driver_.deep().copy(zone.bytes.begin, Address::of(workspace.pinned->zone_pattern.data()), zone.bytes.size,
                           stream))
    return;
  zone.context = workspace.context;
  zone.launches_cleared = launches_.count();
  zone.filled_in = queue;
  if (queue != nullptr) zone.filled_at = timeline_.issue(*queue, workspace.device);
  zones_[zone.bytes.begin] = zone;
}

void RedZoneCheck::workspace_made(Workspace& workspace) {
  for (const Range guard : workspace.guards) fill(workspace, {guard, {}}, nullptr);
}

void RedZoneCheck::allocated(Workspace& workspace, const Allocation& allocation, uint64_t padded_bytes, Queue* queue) {
  // Memory that went without a word, as with its pool, may have left zones here.
  auto old = zones_.upper_bound(allocation.range.begin);
  if (old != zones_.begin() && std::prev(old)->second.bytes.contains(allocation.range.begin)) --old;
  zones_.erase(old, zones_.lower_bound(allocation.range.begin + padded_bytes));
  if (padded_bytes == allocation.range.size) return;

  if (cost_of_padding(allocation.range.size) > kLargestZone)
    total_cost_ += costs_[allocation.id] = cost_of_padding(allocation.range.size);
  // Where the host may not touch managed memory while the GPU does, a copy of ours could make the program fault.
  if (allocation.kind == MemoryKind::kManaged &&
      driver_.attribute(workspace.device, DeviceAttribute::kConcurrentManagedAccess).value_or(0) == 0)
    return reporter_.add_gap("red zones of managed memory, on this GPU");
  for (const Range bytes : zones_of(allocation.range, padded_bytes)) fill(workspace, {bytes, allocation}, queue);
  if (queue != nullptr) return;
  if (allocation.kind == MemoryKind::kDevice && !any_in_flight()) {
    filling_.insert(workspace.context);
  } else {
    workspace.wait(kPatienceForFills);
  }
}

void RedZoneCheck::await_fills(Workspaces::Held& workspaces) {
  if (filling_.empty()) return;
  for (const Context context : std::exchange(filling_, {})) {
    Workspace* workspace = workspaces.of(context);
    if (workspace == nullptr) continue;
    const InContext in_context(driver_, context);
    workspace->wait(kPatienceForFills);
  }
}

std::vector<Address> RedZoneCheck::zones_around(Range allocation) const {
  std::vector<Address> around;
  auto zone = zones_.lower_bound(allocation.begin);
  if (zone != zones_.begin() && std::prev(zone)->second.bytes.end() == allocation.begin)
    around.push_back(std::prev(zone)->first);
  for (; zone != zones_.end() && zone->second.owner.range.begin == allocation.begin; ++zone)
    around.push_back(zone->first);
  return around;
}

void RedZoneCheck::forget(const Allocation& allocation) {
  for (const Address address : zones_around(allocation.range)) {
    if (address > allocation.range.begin) zones_.erase(address);
  }
  if (const auto cost = costs_.find(allocation.id); cost != costs_.end()) {
    total_cost_ -= cost->second;
    costs_.erase(cost);
  }
}

void RedZoneCheck::stop_checking_zones_around(const Allocation& allocation) {
  for (const Address address : zones_around(allocation.range)) zones_.erase(address);
}

void RedZoneCheck::context_ended(Context context) {
  std::vector<Allocation> owners;
  for (auto zone = zones_.begin(); zone != zones_.end();) {
    if (zone->second.context == context) owners.push_back(zone->second.owner);
    zone = zone->second.context == context ? zones_.erase(zone) : std::next(zone);
  }
  for (const Allocation& owner : owners) forget(owner);
  late_reads_.clear();
}

bool RedZoneCheck::overlaps(Range range) const {
  const auto after = zones_.lower_bound(range.end());
  return after != zones_.begin() && std::prev(after)->second.bytes.overlaps(range);
}

void RedZoneCheck::read_late(Workspace& workspace, const Zone& zone, Queue& queue) {
  if (zone.context != workspace.context || late_reads_.size() == Workspace::kLateZones) return;
  const size_t slot = late_count_ % Workspace::kLateZones;
  if (!driver_.deep().copy(Address::of(workspace.pinned->late_zones[slot].data()), zone.bytes.begin, zone.bytes.size,
                           queue.stream.handle))
    return;
  late_reads_.push_back({zone, slot, &queue, timeline_.issue(queue, workspace.device)});
  ++late_count_;
}

void RedZoneCheck::freeing(Workspaces::Held& workspaces, const Allocation& allocation, Queue* queue, const char* call) {
  // A free in stream order would not wait for them, and the memory may be given out again.
  if (queue != nullptr) await_fills(workspaces);
  std::set<Address> due;
  for (const Address address : zones_around(allocation.range)) {
    if (zones_[address].launches_cleared != launches_.count()) due.insert(address);
  }
  if (queue == nullptr) {
    read(workspaces, due, call);
  } else if (Workspace* workspace = workspaces.of(driver_.current_context())) {
    for (const Address address : due) {
      if (zones_[address].owner.id == allocation.id) read_late(*workspace, zones_[address], *queue);
    }
  }
  forget(allocation);
}

void RedZoneCheck::launched(const LaunchRecord& launch) {
  const uint64_t number = launches_.count();
  if (number != 0 && launches_[number - 1].launch.queue != launch.queue) in_one_stream_from_ = number;
  launches_.add(launch, map_);
  cleared_ = std::max(cleared_, launches_.first_kept());
}

bool RedZoneCheck::was_received(const Zone& zone, const Allocation& allocation) const {
  for (uint64_t i = std::max(zone.launches_cleared, launches_.first_kept()); i < launches_.count(); ++i) {
    if (launches_[i].argument_in(allocation.range) != nullptr) return true;
  }
  return false;
}

void RedZoneCheck::judge(const Zone& zone, const uint8_t* content, const char* call) {
  const Range damage = damage_in(zone.bytes, content);
  if (damage.size == 0) return;
  // It belongs to the nearer of the allocations before and after, unless a kernel was given only the other. Overflows
  // run further than underflows do.
  constexpr uint64_t kFurthestUnderflow = 256;
  std::optional<Allocation> blamed = map_.whole_at(zone.bytes.end());
  const uint64_t to_next = zone.bytes.end() - damage.end();
  bool is_overflow = !blamed || damage.begin - zone.owner.range.end() <= to_next;
  if (blamed && was_received(zone, zone.owner) != was_received(zone, *blamed))
    is_overflow = was_received(zone, zone.owner) || (is_overflow && to_next > kFurthestUnderflow);
  if (zone.owner.id != 0 && is_overflow) blamed = zone.owner;
  if (!blamed) return;

  RedZoneWrite facts{
      description_of(blamed->range.begin, *blamed), damage, call, {}, zone.launches_cleared >= launches_.first_kept()};
  const bool any_received = was_received(zone, *blamed);
  const LaunchRecord* last = nullptr;
  const UncheckedLaunches::Received* argument = nullptr;
  for (uint64_t i = std::max(zone.launches_cleared, launches_.first_kept()); i < launches_.count(); ++i) {
    const UncheckedLaunches::Received* received = launches_[i].argument_in(blamed->range);
    if (any_received && received == nullptr) continue;
    last = &launches_[i].launch;
    argument = received;
    facts.list_is_whole &= facts.launches.size() < kMostListed;
    if (facts.launches.size() < kMostListed)
      facts.launches.push_back(
          {launch_facts(*last), last->queue->stream, last->thread, last->time, last->stack, last->stack_reused, {}});
  }
  const bool is_one = facts.launches.size() == 1;
  if (is_one && argument != nullptr && blamed->range.contains(argument->pointer))
    facts.argument = argument_facts(*last->kernel, argument->word, argument->pointer);
  Finding finding = is_one ? finding_about(*last, std::move(facts)) : Finding(std::move(facts));
  finding.evidence = Evidence::kObserved;
  finding.device = blamed->device;
  if (is_one) {
    if (!last->kernel->rewritable && !last->kernel->is_vendor) finding.hint.kind = Hint::Kind::kRebuildWithPtx;
  } else {
    finding.stack = stacks_.capture();
    finding.site = "allocated at " + std::to_string(static_cast<uint32_t>(blamed->stack));
    if (!options_.sync) finding.hint.kind = Hint::Kind::kRerunWithSync;
  }
  verdicts_.report_observed(std::move(finding));
}

void RedZoneCheck::read(Workspaces::Held& workspaces, const std::set<Address>& wanted, const char* call) {
  if (wanted.empty()) return;
  for (Workspace* workspace : workspaces.all()) {
    std::vector<Address> own;
    std::copy_if(wanted.begin(), wanted.end(), std::back_inserter(own), [&](Address address) {
      const auto zone = zones_.find(address);
      return zone != zones_.end() && zone->second.context == workspace->context &&
             (zone->second.filled_in == nullptr || zone->second.filled_in->has_finished(zone->second.filled_at));
    });
    const InContext in_context(driver_, workspace->context);
    for (size_t first = 0; first < own.size(); first += Workspace::kZonesAtOnce) {
      const size_t count = std::min(own.size() - first, Workspace::kZonesAtOnce);
      auto& copies = workspace->pinned->zones;
      std::vector<bool> is_read(count);
      for (size_t i = 0; i < count; ++i)
        is_read[i] = driver_.deep().copy(Address::of(copies[i].data()), own[first + i],
                                         zones_[own[first + i]].bytes.size, workspace->stream);
      if (!workspace->wait()) return;
      for (size_t i = 0; i < count; ++i) {
        Zone& zone = zones_[own[first + i]];
        if (is_read[i] && damage_in(zone.bytes, copies[i].data()).size == 0) {
          zone.launches_cleared = std::max(zone.launches_cleared, cleared_);
        } else {
          const Zone damaged = zone;
          zones_.erase(own[first + i]);
          if (is_read[i]) judge(damaged, copies[i].data(), call);
        }
      }
    }
  }
}

void RedZoneCheck::inspect(Workspaces::Held& workspaces, const char* call, bool all) {
  for (; !late_reads_.empty() && late_reads_.front().queue->has_finished(late_reads_.front().sequence);
       late_reads_.pop_front()) {
    const LateRead& late = late_reads_.front();
    if (const Workspace* workspace = workspaces.of(late.zone.context))
      judge(late.zone, workspace->pinned->late_zones[late.slot].data(), call);
  }
  // One stream may be far behind the others, so the newest launches are looked at as well as the oldest.
  constexpr size_t kNewest = 64;
  std::set<Address> due;
  bool any_finished = false;
  const auto take = [&](UncheckedLaunches::Entry& suspect) {
    if (suspect.launch.in_flight()) return false;
    if (std::exchange(suspect.is_inspected, true)) return true;
    for (const auto& received : suspect.received) {
      for (const Address address : zones_around(received.allocation)) due.insert(address);
    }
    return any_finished = true;
  };
  while (cleared_ < launches_.count() && take(launches_[cleared_])) ++cleared_;
  for (uint64_t i = std::max(cleared_, launches_.count() - std::min<uint64_t>(launches_.count(), kNewest));
       i < launches_.count() && cleared_ < in_one_stream_from_; ++i)
    take(launches_[i]);
  if (!any_finished && !all) return;

  // A kernel may also reach memory that is not among its arguments.
  const size_t others = all ? zones_.size() : options_.sync ? kMostUnderSync : Workspace::kZonesAtOnce / 2;
  auto zone = zones_.lower_bound(next_in_turn_);
  for (size_t i = 0; i < std::min(others, zones_.size()); ++i, ++zone) {
    if (zone == zones_.end()) zone = zones_.begin();
    if (zone->second.launches_cleared != launches_.count()) due.insert(zone->first);
    next_in_turn_ = zone->first + 1;
  }
  read(workspaces, due, call);
}

}  // namespace ptrguard
