#include "engine/deep/checked_copies.h"

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "base/hash.h"
#include "code/rewrite/ties.h"
#include "engine/deep/earlier_work.h"
#include "engine/deep/workspace.h"

namespace ptrguard {
namespace {

using ptx::checked::Bounds;
constexpr size_t kMostNotes = 4096;

std::string why_without_ptx(const Kernel& kernel) {
  if (kernel.is_vendor) return "it belongs to one of NVIDIA's libraries";
  return kernel.problem.empty() ? "it has no PTX for this GPU" : "its code could not be read: " + kernel.problem;
}

}  // namespace

bool may_use_device_heap(const Kernel& kernel) {
  const auto leads_to_unread_code = [](const ptx::Op& op) {
    return op.code == ptx::Code::kUnknown || op.starts_a_grid ||
           (op.code == ptx::Code::kCall && op.target == ptx::kNoIndex);
  };
  if (kernel.is_vendor) return false;
  if (!kernel.program || kernel.program->uses_device_heap) return true;
  return std::any_of(kernel.program->routines.begin(), kernel.program->routines.end(),
                     [&](const ptx::Routine& routine) {
                       return std::any_of(routine.ops.begin(), routine.ops.end(), leads_to_unread_code);
                     });
}

bool modules_load_eagerly() { return environment("CUDA_MODULE_LOADING") == "EAGER"; }

uint64_t key_of_checks(const LoadedCopy& copy, const LaunchRecord& launch, const std::vector<Bounds>& bounds) {
  if (!copy.facts->deciding_words) return 0;
  Hash key;
  add_shape(key, launch.shape);
  for (const uint32_t word : *copy.facts->deciding_words) key.add(launch.words.at(word));
  for (const Bounds& own : bounds) key.add(own.low).add(own.size);
  return key.value();
}

CheckedLaunch::CheckedLaunch(const LoadedCopy& copy, const LaunchRecord& launch, ptx::checked::Preamble preamble,
                             uint32_t lane, const std::vector<Bounds>& bounds)
    : words_(launch.words) {
  const size_t added = words_.size();
  preamble.kernel = lane << ptx::checked::kKernelBits | copy.id;
  ptx::append_added_parameter(words_, preamble, copy.facts->argument_words, bounds, copy.facts->prepared_tests);
  for (const Parameter& parameter : copy.kernel->parameters) parameters_.push_back(&words_[parameter.first_word]);
  parameters_.push_back(&words_[added]);
  request = {copy.function, launch.shape, parameters_.data(), nullptr};
}

void CheckedCopies::module_replaced(ModuleHandle module, bool is_library, std::shared_ptr<const CompiledModule> code,
                                    std::string problem) {
  const Context context = is_library ? Context{} : driver_.current_context();
  const Lock lock(mutex_);
  replacements_[module] = {is_library, std::move(code), std::move(problem), context};
}

void CheckedCopies::module_unloading(ModuleHandle module, uint64_t launches_expected) {
  std::vector<std::pair<Context, ModuleHandle>> own;
  {
    const Lock lock(mutex_);
    replacements_.erase(module);
    auto entry = copies_.lower_bound(Key(module, nullptr, "", Context{}));
    for (; entry != copies_.end() && std::get<ModuleHandle>(entry->first) == module; entry = copies_.erase(entry)) {
      const LoadedCopy& copy = *entry->second;
      if (copy.own_module != ModuleHandle{}) own.emplace_back(std::get<Context>(entry->first), copy.own_module);
      if (copy.id != 0) unloaded_.emplace_back(launches_expected, copy.id);
    }
  }
  for (const auto& copy : own) {
    const InContext in_context(driver_, copy.first);
    driver_.deep().unload(copy.second);
  }
}

void CheckedCopies::launches_collected(uint64_t count) {
  const Lock lock(mutex_);
  for (; !unloaded_.empty() && unloaded_.front().first <= count; unloaded_.pop_front())
    by_id_.erase(unloaded_.front().second);
}

void CheckedCopies::context_ended(Context context) {
  const Lock lock(mutex_);
  for (auto entry = copies_.begin(); entry != copies_.end();) {
    const bool goes = std::get<Context>(entry->first) == context;
    if (goes) by_id_.erase(entry->second->id);
    entry = goes ? copies_.erase(entry) : std::next(entry);
  }
  for (auto entry = replacements_.begin(); entry != replacements_.end();)
    entry = entry->second.context == context ? replacements_.erase(entry) : std::next(entry);
}

void CheckedCopies::load(LoadedCopy& copy, KernelHandle original, int thread, int device) {
  const Kernel& kernel = *copy.kernel;
  if (!compiler_.is_wanted(kernel.symbol)) throw std::runtime_error("the option kernels leaves it out");
  if (!kernel.rewritable) throw std::runtime_error(why_without_ptx(kernel));
  Replacement replacement;
  {
    const Lock lock(mutex_);
    if (const auto found = replacements_.find(kernel.module); found != replacements_.end()) replacement = found->second;
  }
  const bool is_in_place = replacement.code && replacement.code->checked.copies.count(kernel.symbol) != 0;
  if (replacement.code && replacement.code->checked.problems.count(kernel.symbol) != 0)
    throw std::runtime_error(replacement.code->checked.problems.at(kernel.symbol));
  // This loads the original if nothing has yet, with whatever wait the program's own launch would have had for that.
  const int registers = driver_.kernel_attribute(original, KernelAttribute::kRegisters).value_or(0);
  try {
    if (!copy.code) copy.code = is_in_place ? replacement.code : compiler_.apart(kernel, registers);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(error.what() + (replacement.problem.empty() ? "" : ": " + replacement.problem));
  }
  copy.facts = &copy.code->checked.copies.at(kernel.symbol);
  if (copy.facts->may_recurse() && copy.stack.factor == 0) copy.stack = compiler_.stack_need(kernel, *copy.code);
  if (!(is_in_place && modules_load_eagerly()) &&
      !earlier_work_ends(timeline_, thread, device, !std::exchange(copy.has_waited, true)))
    return note_unchanged(kernel, "loading its checked copy would have waited for a kernel that was still running");

  const auto module = is_in_place ? kernel.module : driver_.deep().load(copy.code->cubin);
  const auto function =
      module ? driver_.deep().function(*module, is_in_place && replacement.is_library, copy.facts->symbol)
             : std::nullopt;
  if (!function) throw std::runtime_error("the driver would not load its checked copy");
  copy.function = *function;
  copy.own_module = is_in_place ? ModuleHandle{} : *module;
  copy.bounds.emplace(map_, kernel, copy.facts->argument_words, is_unused_);
  for (const std::string& kind : copy.facts->unchecked) note_partial(kernel, kind);
}

std::shared_ptr<LoadedCopy> CheckedCopies::of(const std::shared_ptr<const Kernel>& kernel) {
  const Context context = driver_.current_context();
  const Lock lock(mutex_);
  const Key key(kernel->module, kernel->image.get(), kernel->symbol, context);
  if (const auto known = copies_.find(key); known != copies_.end()) return known->second;
  const auto copy = std::make_shared<LoadedCopy>();
  copy->kernel = kernel;
  copy->original_may_use_heap = may_use_device_heap(*kernel);
  return copies_[key] = copy;
}

LaunchProof::Result CheckedCopies::prove(LoadedCopy& copy, const LaunchRecord& launch) {
  const Lock own_lock(copy.mutex);
  if (!copy.proof) {
    if (!copy.problem.empty() || !copy.kernel->rewritable || !compiler_.is_wanted(copy.kernel->symbol))
      return LaunchProof::Result::kNone;
    copy.proof.emplace(map_, *copy.kernel);
  }
  if (!copy.proof->holds_for(launch)) return LaunchProof::Result::kNone;
  return copy.proof->homes_hold_their_pointers(launch) ? LaunchProof::Result::kLasting : LaunchProof::Result::kForNow;
}

bool CheckedCopies::make_ready(const std::shared_ptr<LoadedCopy>& copy, KernelHandle original, int thread, int device) {
  const Lock own_lock(copy->mutex);
  if (copy->function == KernelHandle{} && copy->problem.empty()) {
    try {
      load(*copy, original, thread, device);
    } catch (const std::runtime_error& error) {
      note_unchanged(*copy->kernel, copy->problem = error.what());
    }
  }
  if (copy->function == KernelHandle{}) return false;
  if (copy->id == 0) {
    const Lock lock(mutex_);
    do {
      copy->id = last_id_++ % ((1U << ptx::checked::kKernelBits) - 1) + 1;
    } while (!by_id_.emplace(copy->id, copy).second);
  }
  const uint64_t epoch = attribute_epoch_;
  if (std::exchange(copy->attribute_epoch, epoch) != epoch) driver_.deep().copy_attributes(original, copy->function);
  return true;
}

std::shared_ptr<const LoadedCopy> CheckedCopies::with_id(uint32_t id) const {
  const Lock lock(mutex_);
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

std::string CheckedCopies::lack_of_stack(LoadedCopy& copy, const LaunchRecord& launch, int thread) {
  // The program may set the limit anew before the graph is launched.
  if (launch.in_graph) return "it may recurse, and in a graph its checked copy cannot be given a larger stack";
  if (stacks_.has_room_for(copy.stack)) return {};
  const Lock own_lock(copy.mutex);
  const Timeline::CaptureGap gap(timeline_);
  if (!gap || !earlier_work_ends(timeline_, thread, launch.device, !std::exchange(copy.has_waited_for_stack, true)))
    return "it may recurse, and a larger stack for its checked copy would have had to wait for other work";
  copy.has_waited_for_stack = !stacks_.make_room_for(copy.stack, launch.device);
  return copy.has_waited_for_stack ? "it may recurse, and its checked copy's stacks would take too much memory" : "";
}

void CheckedCopies::variable_found(const std::string& symbol) {
  if (!ptx::may_name_constant_table(symbol)) return;
  const Lock lock(mutex_);
  variables_found_.insert(symbol);
}

// A graph keeps its copies whatever the host does later, and a runtime before 12 finds variables unseen.
bool CheckedCopies::may_have_stale_table(const LoadedCopy& copy, const LaunchRecord& launch) const {
  const std::vector<std::string>& tables = copy.facts->duplicated_tables;
  if (tables.empty()) return false;
  const Lock lock(mutex_);
  return launch.in_graph || copy.kernel->module == ModuleHandle{} ||
         std::any_of(tables.begin(), tables.end(),
                     [&](const std::string& table) { return variables_found_.count(table) != 0; });
}

// The driver rejects a launch that does not fit. It cannot know of recursion, or of blocks that wait for each other.
std::string CheckedCopies::misfit(LoadedCopy& copy, KernelHandle original, const LaunchRecord& launch, int thread) {
  if (may_have_stale_table(copy, launch)) return "it reads a table of a large module, which the host might change";
  if (std::string lack = copy.facts->may_recurse() ? lack_of_stack(copy, launch, thread) : ""; !lack.empty())
    return lack;
  const Shape& shape = launch.shape;
  const int device = launch.device;
  if (!copy.facts->polls || shape.grid.volume() == 1) return {};
  const auto processors =
      static_cast<uint64_t>(driver_.attribute(device, DeviceAttribute::kProcessorCount).value_or(0));
  const auto all_run_at_once = [&](KernelHandle kernel) {
    return shape.grid.volume() <=
           processors * static_cast<uint64_t>(driver_.resident_blocks(kernel, shape).value_or(0));
  };
  return all_run_at_once(copy.function) || !all_run_at_once(original)
             ? ""
             : "its blocks may wait for each other, and its checked copy's would not all run at once";
}

void CheckedCopies::note_unchanged(const Kernel& kernel, const std::string& reason) {
  const Lock lock(mutex_);
  if (unchanged_.size() < kMostNotes) unchanged_.emplace(reason, kernel.name);
}

void CheckedCopies::note_partial(const Kernel& kernel, const std::string& reason) {
  const Lock lock(mutex_);
  if (partial_.size() < kMostNotes) partial_.emplace(reason, kernel.name);
}

void CheckedCopies::measure(DeepCoverage& coverage) const {
  const Lock lock(mutex_);
  coverage.kernels_rewritten = last_id_;
  coverage.copies_held = by_id_.size();
  for (const auto& note : unchanged_) coverage.unchanged.push_back({note.second, note.first});
  for (const auto& note : partial_) coverage.partial.push_back({note.second, note.first});
}

}  // namespace ptrguard
