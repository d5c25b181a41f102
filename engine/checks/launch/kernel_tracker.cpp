#include "engine/checks/launch/kernel_tracker.h"

#include "code/sass/vendor_kernels.h"

namespace ptrguard {
namespace {

std::string why_without_code(const Kernel& kernel) {
  if (kernel.program) return {};
  if (kernel.is_vendor || sass::is_vendor_kernel(kernel.name)) return "it belongs to one of NVIDIA's libraries";
  if (!kernel.problem.empty()) return kernel.problem;
  if (!kernel.has_layout) return "the sizes of its arguments are unknown";
  return kernel.image ? "its module has no code for this GPU that can be read"
                      : "its module was not seen, or is too large";
}

}  // namespace

std::shared_ptr<const Kernel> KernelTracker::describe(KernelHandle handle, int device) {
  const KernelRegistry::Name name = registry_.name_of(handle);
  {
    const Lock lock(mutex_);
    const auto known = descriptions_.find({name.module, name.symbol, device});
    if (known != descriptions_.end()) return known->second;
  }
  const std::vector<Address> callers = stacks_.return_addresses(stacks_.capture());
  std::shared_ptr<const Kernel> described = registry_.describe(handle, name, devices_.architecture(device), callers);
  const Kernel& kernel = *described;
  if (kernel.program && kernel.program->uses_device_heap) provenance_.device_heap_in_use = true;
  if (!kernel.has_layout) {
    reporter_.add_gap("the arguments of " + kernel.name + ": " +
                      (kernel.problem.empty() ? "neither the driver nor its code tells their sizes" : kernel.problem));
  } else if (!kernel.problem.empty()) {
    reporter_.add_gap("the code of " + kernel.name + ": " + kernel.problem);
  }
  if (kernel.program && kernel.program->copies_through_maps && !options_.deep)
    reporter_.add_gap("copies through tensor maps, which only deep=1 checks");
  reporter_.add_kernel({kernel.name, kernel.code_source, why_without_code(kernel)});
  return described;
}

std::shared_ptr<TrackedKernel> KernelTracker::look_up(KernelHandle handle, int device) {
  {
    const Lock lock(mutex_);
    if (const auto known = kernels_.find({handle, device}); known != kernels_.end()) return known->second;
  }
  auto tracked = std::make_shared<TrackedKernel>(describe(handle, device));
  const Kernel& kernel = *tracked->kernel;
  tracked->waits = options_.sync && (to_wait_for_.matches(kernel.name) || to_wait_for_.matches(kernel.symbol));
  marks_.prepare();
  const Lock lock(mutex_);
  if (kernel.module != ModuleHandle{} && !kernel.symbol.empty() && kernel.has_layout)
    descriptions_.emplace(std::make_tuple(kernel.module, kernel.symbol, device), tracked->kernel);
  return kernels_.emplace(std::make_pair(handle, device), std::move(tracked)).first->second;
}

void KernelTracker::forget(const std::function<bool(KernelHandle, int, const Kernel&)>& test) {
  const Lock lock(mutex_);
  const size_t before = kernels_.size();
  for (auto entry = kernels_.begin(); entry != kernels_.end();) {
    const Kernel& kernel = *entry->second->kernel;
    const int device = entry->first.second;
    const bool goes = test(entry->first.first, device, kernel);
    if (goes) descriptions_.erase({kernel.module, kernel.symbol, device});
    entry = goes ? kernels_.erase(entry) : std::next(entry);
  }
  if (kernels_.size() != before) epoch_.fetch_add(1, std::memory_order_release);
}

}  // namespace ptrguard
