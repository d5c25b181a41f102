#include "engine/deep/red_zone_check.h"

#include <algorithm>
#include <utility>

#include "engine/checks/launch/launch_facts.h"

namespace ptrguard {
namespace {

constexpr size_t kMostLaunches = 4096, kMostListed = 64, kMostUnderSync = 4096;
constexpr uint64_t kShareOfMemory = 64;

bool receives(const std::vector<Range>& received, const Allocation& allocation) {
  return std::any_of(received.begin(), received.end(), [&](Range range) { return range.overlaps(allocation.range); });
}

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
  zone.launches_cleared = launch_count();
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
  if (queue == nullptr) workspace.wait(std::chrono::milliseconds(20));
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
  std::set<Address> due;
  for (const Address address : zones_around(allocation.range)) {
    if (zones_[address].launches_cleared != launch_count()) due.insert(address);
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
  Suspect suspect{launch, {}, false};
  for (const uint64_t word : launch.words) {
    const auto holds_it = [&](Range range) { return range.contains(Address(word)); };
    if (!map_.filter().may_be_address(word) || std::any_of(suspect.received.begin(), suspect.received.end(), holds_it))
      continue;
    if (const auto allocation = map_.whole_at(Address(word))) suspect.received.push_back(allocation->range);
  }
  if (!launches_.empty() && launches_.back().launch.queue != launch.queue) in_one_stream_from_ = launch_count();
  if (launches_.size() == kMostLaunches) {
    launches_.pop_front();
    cleared_ = std::max(cleared_, ++dropped_);
  }
  launches_.push_back(std::move(suspect));
}

bool RedZoneCheck::was_received(const Zone& zone, const Allocation& allocation) const {
  const auto first = launches_.begin() + static_cast<ptrdiff_t>(std::max(zone.launches_cleared, dropped_) - dropped_);
  return std::any_of(first, launches_.end(),
                     [&](const Suspect& suspect) { return receives(suspect.received, allocation); });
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

  RedZoneWrite facts{description_of(blamed->range.begin, *blamed), damage, call, {}, zone.launches_cleared >= dropped_};
  const bool any_received = was_received(zone, *blamed);
  const LaunchRecord* last = nullptr;
  for (size_t i = std::max(zone.launches_cleared, dropped_) - dropped_; i < launches_.size(); ++i) {
    if (any_received && !receives(launches_[i].received, *blamed)) continue;
    last = &launches_[i].launch;
    facts.list_is_whole &= facts.launches.size() < kMostListed;
    if (facts.launches.size() < kMostListed)
      facts.launches.push_back(
          {launch_facts(*last), last->queue->stream, last->thread, last->time, last->stack, last->stack_reused, {}});
  }
  const bool is_one = facts.launches.size() == 1;
  for (uint32_t word = 0; is_one && word < last->words.size() && !facts.argument; ++word) {
    if (blamed->range.contains(Address(last->words[word]))) facts.argument = argument_facts(*last, word);
  }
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
  const auto take = [&](Suspect& suspect) {
    if (suspect.launch.in_flight()) return false;
    if (std::exchange(suspect.is_inspected, true)) return true;
    for (const Range range : suspect.received) {
      for (const Address address : zones_around(range)) due.insert(address);
    }
    return any_finished = true;
  };
  while (cleared_ < launch_count() && take(launches_[cleared_ - dropped_])) ++cleared_;
  for (uint64_t i = std::max(cleared_, launch_count() - std::min<uint64_t>(launch_count(), kNewest));
       i < launch_count() && cleared_ < in_one_stream_from_; ++i)
    take(launches_[i - dropped_]);
  if (!any_finished && !all) return;

  // A kernel may also reach memory that is not among its arguments.
  const size_t others = all ? zones_.size() : options_.sync ? kMostUnderSync : Workspace::kZonesAtOnce / 2;
  auto zone = zones_.lower_bound(next_in_turn_);
  for (size_t i = 0; i < std::min(others, zones_.size()); ++i, ++zone) {
    if (zone == zones_.end()) zone = zones_.begin();
    if (zone->second.launches_cleared != launch_count()) due.insert(zone->first);
    next_in_turn_ = zone->first + 1;
  }
  read(workspaces, due, call);
}

}  // namespace ptrguard
