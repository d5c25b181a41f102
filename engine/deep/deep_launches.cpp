// How deep mode runs a checked copy in a kernel's place.
#include <algorithm>

#include "engine/checks/launch/launch_limits.h"
#include "engine/deep/deep_state.h"
#include "engine/deep/earlier_work.h"

namespace ptrguard {
namespace {

bool any_may_jump(const std::vector<ptx::checked::Bounds>& bounds) {
  return std::any_of(bounds.begin(), bounds.end(),
                     [](const auto& one) { return (one.tag & ptx::checked::Bounds::kLoose) != 0; });
}

// A jump is judged quickly only in the device's copy of the table, but to bring that up to date delays the launch. With
// pools the table changes before nearly every launch, and few programs jump from one block to another.
bool expects_jumps(const LoadedCopy& copy, const Workspace& workspace, bool has_pools) {
  if (__atomic_load_n(&workspace.pinned->shared.table.shows_jumps, __ATOMIC_RELAXED) != 0) return true;
  return !has_pools && (!copy.has_ended || workspace.may_have_strayed(copy.id));
}

// Otherwise the screen, which looks only where the arguments point, has not seen all that a proof rests on.
bool all_hold_their_pointers(const LoadedCopy& copy, const LaunchRecord& launch,
                             const std::vector<ptx::checked::Bounds>& bounds) {
  return std::equal(
      bounds.begin(), bounds.end(), copy.facts->argument_words.begin(), [&](const auto& own, uint32_t word) {
        return own.size == ptx::checked::Bounds::kUnbounded ||
               (launch.kernel->summary->words()[word].dereferenced && launch.words[word] - own.low < own.size);
      });
}

uint64_t key_of_screened(const ThreadState& thread) {
  Hash key;
  key.add(thread.launching->serial).add(thread.screen.last().key);
  for (const uint64_t word : thread.launch.words) key.add(word);
  return key.value();
}

}  // namespace

void DeepCheck::share_heap() {
  state_->heap_was_shared = true;
  const Workspaces::Held workspaces(state_->workspaces);
  if (Workspace* workspace = workspaces.of(driver_.current_context()))
    __atomic_store_n(&workspace->pinned->shared.heap_is_shared, 1, __ATOMIC_SEQ_CST);
}

void DeepCheck::original_may_run(const std::shared_ptr<const Kernel>& kernel) {
  if (state_->copies.of(kernel)->original_may_use_heap) share_heap();
}

void DeepCheck::await_red_zones() {
  Workspaces::Held workspaces(state_->workspaces);
  state_->zones.await_fills(workspaces);
}

DeepCheck::Plan DeepCheck::plan_for(const LaunchRecord& launch, KernelHandle handle, int thread) {
  using ptx::checked::Bounds;
  const Kernel& kernel = *launch.kernel;
  CheckedCopies& copies = state_->copies;
  if (state_->has_stood_down || Workspaces::Held(state_->workspaces).current(launch.device) == nullptr) return {};
  const std::shared_ptr<LoadedCopy> copy = copies.of(launch.kernel);
  const bool has_arguments = launch.words.size() == kernel.word_count;
  if (has_arguments && !options_.check_proven) {
    if (const auto proof = copies.prove(*copy, launch); proof != LaunchProof::Result::kNone)
      return {nullptr, {}, true, 0, proof == LaunchProof::Result::kLasting};
  }
  if (!copies.make_ready(copy, handle, thread, launch.device) || !has_arguments) return {};
  if (const std::string misfit = copies.misfit(*copy, handle, launch, thread); !misfit.empty()) {
    copies.note_unchanged(kernel, misfit);
    return {};
  }

  const Lock lock(copy->mutex);
  std::vector<Bounds> bounds = copy->bounds->of(launch);
  const bool has_unknown = std::any_of(bounds.begin(), bounds.end(), [&](const Bounds& one) {
    return one.size == Bounds::kUnbounded &&
           kernel.parameters[kernel.parameter_of(one.tag & Bounds::kIndex)].is_pointer;
  });
  if (has_unknown) copies.note_partial(kernel, "accesses through arguments whose allocation is not known");
  if (copy->facts->may_allocate_unseen) share_heap();
  const bool is_whole = !has_unknown && copy->facts->unchecked.empty();
  const uint64_t key = is_whole && !options_.check_proven ? key_of_checks(*copy, launch, bounds) : 0;
  if (key != 0 && copy->passed.contains(key))
    return {nullptr, {}, true, 0, all_hold_their_pointers(*copy, launch, bounds)};
  return {copy, std::move(bounds), is_whole, key};
}

Answer DeepCheck::launch(ThreadState& thread, KernelHandle handle, FunctionRef<Status(const LaunchRequest&)> start) {
  thread.deep.serial = 0;
  thread.deep.is_whole = thread.deep.was_rejected = false;
  if (!is_on() || thread.launching == nullptr || is_impossible(thread.launch.shape)) return std::nullopt;
  const LaunchRecord& launch = thread.launch;
  if (!thread.deep.proven) thread.deep.proven = std::make_unique<KeySet<4096>>();
  const bool may_be_proven = launch.kernel->rewritable && launch.words.size() == launch.kernel->word_count;
  const uint64_t key = may_be_proven ? key_of_screened(thread) : 0;
  thread.deep.is_whole = may_be_proven && thread.deep.proven->contains(key);
  if (thread.deep.is_whole) return std::nullopt;
  const Plan plan = plan_for(launch, handle, thread.id);
  if (!plan.is_whole) await_red_zones();
  if (!plan.copy) {
    if (plan.is_lasting) thread.deep.proven->insert(key);
    thread.deep.is_whole = plan.is_whole;
    if (!plan.is_whole) original_may_run(launch.kernel);
    return std::nullopt;
  }

  std::optional<CheckedLaunch> checked;
  uint32_t serial = 0;
  {
    Workspaces::Held workspaces(state_->workspaces);
    Workspace* workspace = workspaces.current(launch.device);
    if (workspace == nullptr) return std::nullopt;
    const BoundsTable::Launch begun = workspace->begin_launch(
        [&](bool may_wait) { return earlier_work_ends(timeline_, thread.id, launch.device, may_wait); });
    serial = begun.serial;
    const bool searches = plan.copy->facts->looks_up ||
                          (any_may_jump(plan.bounds) && expects_jumps(*plan.copy, *workspace, map_.blocks().any()));
    const uint32_t lane = searches ? workspace->table->lane_of(*launch.queue) : GpuTable::kLaneWithoutCopy;
    if (searches) workspace->table->upload(begun.frozen, lane, *launch.queue);
    checked.emplace(*plan.copy, launch, ptx::checked::Preamble{workspace->device_side.value(), serial, 0}, lane,
                    plan.bounds);
    state_->results.expect(serial, launch, {plan.copy, plan.key, workspace->context});
  }
  const Status status = start(checked->request);
  if (status != Status::kSuccess && !is_fault(status)) {
    original_may_run(launch.kernel);
    Workspaces::Held workspaces(state_->workspaces);
    state_->zones.await_fills(workspaces);
    state_->results.issued(serial, 0);
    thread.deep.was_rejected = true;
    return std::nullopt;
  }
  thread.deep.serial = serial;
  thread.deep.is_whole = plan.is_whole;
  thread.counters.add(Counter::kLaunchesDeep);
  return status;
}

void DeepCheck::after_launch(ThreadState& thread, Status status) {
  if (!is_on() || thread.launching == nullptr) return;
  const bool has_run = status == Status::kSuccess;
  if (thread.deep.is_whole && thread.deep.serial == 0) {
    state_->launches_proven += has_run ? 1 : 0;
    return;
  }
  if (has_run && thread.deep.was_rejected)
    state_->copies.note_unchanged(*thread.launch.kernel,
                                  "its checked copy cannot be launched in the shape that was asked for");
  const Workspaces::Held workspaces(state_->workspaces);
  if (thread.deep.serial != 0) state_->results.issued(thread.deep.serial, has_run ? thread.launch.sequence : 0);
  if (!has_run || thread.deep.is_whole) return;
  if (!thread.deep.has_findings) return state_->zones.launched(thread.launch);
  // What it does to the zones beside its arguments has been reported already.
  for (const uint64_t word : thread.launch.words) {
    if (const auto allocation = map_.whole_at(Address(word))) state_->zones.stop_checking_zones_around(*allocation);
  }
}

}  // namespace ptrguard
