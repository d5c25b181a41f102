#include "engine/deep/deep_results.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace ptrguard {
namespace {

using namespace ptx::checked;
constexpr size_t kMostAwaitedLaunches = 16384;
constexpr Sequence kNotYetIssued = UINT64_MAX;

}  // namespace

void DeepResults::expect(uint32_t serial, const LaunchRecord& launch, Trial trial) {
  if (launches_.size() == kMostAwaitedLaunches) launches_.pop_front();
  ++expected_;
  launches_.push_back({serial, launch, std::move(trial)});
  launches_.back().launch.sequence = kNotYetIssued;
}

LaunchRecord* DeepResults::find(uint32_t serial) {
  const auto found =
      std::find_if(launches_.rbegin(), launches_.rend(), [&](const auto& l) { return l.serial == serial; });
  return found == launches_.rend() ? nullptr : &found->launch;
}

void DeepResults::issued(uint32_t serial, Sequence sequence) {
  if (LaunchRecord* launch = find(serial)) launch->sequence = sequence;
}

LaunchRecord DeepResults::launch_of(const Record& record, const LoadedCopy& copy, int device) {
  const LaunchRecord* known = find(record.serial);
  if (known != nullptr && !known->nodes && known->kernel->symbol == copy.kernel->symbol) return *known;
  LaunchRecord launch;
  const size_t node = record.node & ((1U << Preamble::kNodeBits) - 1);
  if (known != nullptr && known->nodes && node < known->nodes->size() &&
      (*known->nodes)[node].kernel->symbol == copy.kernel->symbol) {
    place_in(launch = (*known->nodes)[node], *known);
  } else {
    launch.kernel = copy.kernel;
    launch.device = device;
    launch.shape.grid = launch.shape.block = {0, 0, 0};
  }
  return launch;
}

void DeepResults::read(Workspace& workspace) {
  Workspace::Pinned& pinned = *workspace.pinned;
  if (__atomic_load_n(&pinned.shared.met_unknown_pointer, __ATOMIC_RELAXED) != 0) {
    __atomic_store_n(&pinned.shared.met_unknown_pointer, 0, __ATOMIC_RELAXED);
    reporter_.add_gap(
        "accesses through pointers that kernels read from memory, where those lead to shared or local memory, "
        "a module variable, a graph's working memory, an older piece of the device heap, or no allocation");
  }
  if (__atomic_load_n(&pinned.shared.table.was_missed, __ATOMIC_RELAXED) != 0) {
    __atomic_store_n(&pinned.shared.table.was_missed, 0, __ATOMIC_RELAXED);
    reporter_.add_gap(
        "accesses that left their bounds in a kernel that ran long after its launch, or while the table of bounds "
        "lacked room");
  }
  if (__atomic_load_n(&pinned.shared.has_news, __ATOMIC_ACQUIRE) == 0) return;
  __atomic_store_n(&pinned.shared.has_news, 0, __ATOMIC_SEQ_CST);
  const InContext in_context(driver_, workspace.context);
  // After a fault the counts are lost, though not the records.
  const bool has_counts =
      driver_.deep().copy(Address::of(pinned.tallies.data()), workspace.device_side + offsetof(DeviceSide, tallies),
                          sizeof pinned.tallies, workspace.stream) &&
      workspace.wait();
  if (pinned.shared.ran_out_of_tallies != 0)
    reporter_.add_gap("bad accesses beyond those of the first " + std::to_string(kTallies) +
                      " instructions; they were skipped");

  std::map<size_t, Reported>& reported = reported_[workspace.context];
  // In the order of the code, so that of the accesses through one bad pointer, which make one finding, the first is
  // named.
  std::map<uint64_t, size_t> slots_by_key;
  for (size_t slot = 0; slot < kTallies; ++slot) {
    if (const uint64_t key = __atomic_load_n(&pinned.shared.records[slot].key, __ATOMIC_ACQUIRE))
      slots_by_key[key] = slot;
  }
  for (const auto& entry : slots_by_key) {
    const size_t slot = entry.second;
    const Record record = pinned.shared.records[slot];
    const auto copy = copies_.with_id(static_cast<uint32_t>(record.key >> 2 * kSiteBits));
    if (!copy) continue;
    const auto tally =
        has_counts && pinned.tallies[slot].key == record.key ? pinned.tallies[slot] : ptx::checked::Tally();
    const uint64_t count = std::max<uint64_t>(tally.count, 1);
    if (const auto known = reported.find(slot); known == reported.end()) {
      const LaunchRecord launch = launch_of(record, *copy, workspace.device);
      Finding finding = deep_findings_.finding_for_record(record, *copy, launch);
      finding.occurrences = count;
      reported[slot].count = count;
      if (!deep_findings_.is_excused(finding, launch))
        reported[slot].finding = verdicts_.report_observed(std::move(finding));
    } else if (const auto finding = known->second.finding; finding && count > known->second.count) {
      const LaunchRecord* latest = find(tally.serial);
      reporter_.repeat(*finding, count - std::exchange(known->second.count, count),
                       latest != nullptr ? latest->sequence : 0);
    }
    // An instruction has one record, and its later accesses are only counted.
    if (!reported[slot].finding && tally.count != 0 && tally.serial != record.serial)
      reporter_.add_gap("further overruns by an instruction of PyTorch's that has overrun its own temporary memory");
    if (tally.threads_ended != 0)
      reporter_.say("threads of " + copy->kernel->name + " were ended, since they kept repeating a bad access");
  }
}

void DeepResults::collect(Workspaces::Held& workspaces) {
  // Only what had finished before the look can have nothing more to tell.
  const auto running =
      std::find_if(launches_.begin(), launches_.end(), [](const auto& l) { return l.launch.in_flight(); });
  const auto finished = running - launches_.begin();
  for (auto done = launches_.begin(); done != running; ++done) {
    const Trial& trial = done->trial;
    const Workspace* workspace = trial.copy && done->launch.sequence != 0 ? workspaces.of(trial.context) : nullptr;
    if (workspace == nullptr) continue;
    trial.copy->has_ended = true;
    if (trial.key != 0 && !workspace->may_have_strayed(trial.copy->id)) trial.copy->passed.insert(trial.key);
  }
  for (Workspace* workspace : workspaces.all()) read(*workspace);
  launches_.erase(launches_.begin(), launches_.begin() + finished);
}

}  // namespace ptrguard
