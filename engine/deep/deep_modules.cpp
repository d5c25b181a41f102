// How deep mode follows the program's modules and kernels.
#include <algorithm>
#include <utility>

#include "base/loaded_objects.h"
#include "base/text.h"
#include "engine/deep/deep_state.h"
#include "model/memory/host_memory.h"

namespace ptrguard {
namespace {

bool is_called_by_vendor_library(StackDepot& stacks) {
  for (const Address address : stacks.return_addresses(stacks.capture())) {
    const auto place = object_at(address);
    if (place && !is_own_library(place->object.path) && !is_cuda_plumbing(place->object.path))
      return is_vendor_library(place->object.path);
  }
  return false;
}

}  // namespace

void DeepCheck::on(const LoadingModule& event, Caller& caller) {
  caller.thread.deep.load_problem.clear();
  if (!is_on() || is_called_by_vendor_library(stacks_)) return;
  try {
    // A library serves every GPU.
    const int architecture = devices_.architecture(devices_.current());
    for (int device = 0; event.is_library && device < driver_.device_count(); ++device) {
      if (devices_.architecture(device) != architecture) throw std::runtime_error("the GPUs are of different kinds");
    }
    const std::shared_ptr<CodeImage> image = event.read_image();
    auto code = image ? state_->compiler.in_place(*image, architecture, modules_load_eagerly()) : nullptr;
    if (!code) return;
    const auto module = event.load(code->cubin);
    if (!module) throw std::runtime_error("the driver would not load the rewritten module");
    state_->copies.module_replaced(*module, event.is_library, std::move(code), {});
  } catch (const std::runtime_error& error) {
    caller.thread.deep.load_problem = error.what();
  }
}

void DeepCheck::on(const ModuleLoaded& event, Caller& caller) {
  if (is_on() && !caller.thread.deep.load_problem.empty())
    state_->copies.module_replaced(event.module, event.is_library, nullptr,
                                   std::exchange(caller.thread.deep.load_problem, {}));
}

void DeepCheck::on(const UnloadingModule& event, Caller& caller) {
  if (!is_on()) return;
  look(caller.name, false);
  const uint64_t expected = [&] {
    const Workspaces::Held workspaces(state_->workspaces);
    return state_->results.expected();
  }();
  state_->copies.module_unloading(event.module, expected);
}

void DeepCheck::on(const VariableFound& event) {
  if (state_ && event.name != nullptr) state_->copies.variable_found(event.name);
}

// The program may have done so in order that the launch will not wait.
void DeepCheck::on(const KernelPreloaded& event, Caller& caller) {
  if (!is_on()) return;
  const int device = devices_.current();
  const std::shared_ptr<const Kernel> kernel = kernels_.find(caller.thread, event.kernel, device)->kernel;
  if (kernel->rewritable && state_->compiler.is_wanted(kernel->symbol) &&
      Workspaces::Held(state_->workspaces).current(device) != nullptr)
    state_->copies.make_ready(state_->copies.of(kernel), event.kernel, caller.thread.id, device);
}

std::optional<std::vector<KernelHandle>> DeepCheck::programs_own_kernels(ModuleHandle module, bool is_library) {
  if (!is_on()) return std::nullopt;
  std::vector<KernelHandle> kernels = driver_.deep().kernels_in(module, is_library);
  const auto copies = std::remove_if(kernels.begin(), kernels.end(), [&](KernelHandle kernel) {
    return ends_with(driver_.kernel_name(kernel).value_or(""), ptx::kCheckedCopySuffix);
  });
  if (copies == kernels.end()) return std::nullopt;
  kernels.erase(copies, kernels.end());
  return kernels;
}

void DeepCheck::on(const KernelsCounted& event) {
  if (const auto own = programs_own_kernels(event.module, event.is_library))
    event.count = static_cast<unsigned>(own->size());
}

Answer DeepCheck::on(const ListingKernels& event) {
  const auto own = programs_own_kernels(event.module, event.is_library);
  if (!own) return std::nullopt;
  std::copy_n(own->begin(), std::min<size_t>(own->size(), event.room), event.kernels);
  return Status::kSuccess;
}

void DeepCheck::on(const KernelAttributeSet& /*event*/) {
  if (state_) state_->copies.attributes_changed();
}

void DeepCheck::on(const StackLimitSet& /*event*/) {
  if (state_) state_->stacks.forget(driver_.current_context());
}

void DeepCheck::on(const StackLimitTold& event) {
  if (state_) event.bytes = state_->stacks.as_the_program_set_it(event.bytes);
}

}  // namespace ptrguard
