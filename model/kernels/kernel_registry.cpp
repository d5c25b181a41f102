#include "model/kernels/kernel_registry.h"

#include <algorithm>

#include "base/build_id.h"
#include "base/text.h"

namespace ptrguard {
namespace {

// The objects on the stack above the hook and CUDA's own libraries, innermost first.
std::vector<LoadedObject> calling_objects(const std::vector<Address>& return_addresses) {
  std::vector<LoadedObject> objects;
  const std::vector<LoadedObject> loaded = loaded_objects();
  for (const Address address : return_addresses) {
    const auto holds = [&](const LoadedObject& object) { return object.extent.contains(address); };
    const auto object = std::find_if(loaded.begin(), loaded.end(), holds);
    if (object == loaded.end() || std::any_of(objects.begin(), objects.end(), holds)) continue;
    if (!is_cuda_plumbing(object->path) && !is_own_library(object->path)) objects.push_back(*object);
  }
  return objects;
}

bool same_ptx(CodeImage& a, CodeImage& b, const Kernel& kernel) {
  const auto first = a.ptx(kernel.symbol, kernel.architecture), second = b.ptx(kernel.symbol, kernel.architecture);
  return first && second && ptx::is_same_function(*first, *second, kernel.symbol);
}

}  // namespace

void KernelRegistry::module_loaded(ModuleHandle module, std::shared_ptr<CodeImage> image) {
  const Lock lock(mutex_);
  libraries_.erase(module);
  images_[module] = std::move(image);
}

void KernelRegistry::module_derived(ModuleHandle module, ModuleHandle library) {
  const Lock lock(mutex_);
  libraries_[module] = library;
}

void KernelRegistry::kernel_derived(KernelHandle function, KernelHandle kernel) {
  const Name name = name_of(kernel);
  if (!name.symbol.empty()) kernel_named(function, name.module, name.symbol);
}

bool KernelRegistry::kernel_named(KernelHandle kernel, ModuleHandle module, const std::string& symbol) {
  module = root_of(module);
  const Lock lock(mutex_);
  Name& name = names_[kernel];
  if (name.module == module && name.symbol == symbol) return false;
  const bool reused = !name.symbol.empty();
  name = {module, symbol};
  kernels_of_.emplace(module, kernel);
  return reused;
}

void KernelRegistry::module_unloaded(ModuleHandle module) {
  const Lock lock(mutex_);
  images_.erase(module);
  const auto kernels = kernels_of_.equal_range(module);
  for (auto it = kernels.first; it != kernels.second; ++it) {
    const auto name = names_.find(it->second);
    if (name != names_.end() && name->second.module == module) names_.erase(name);
  }
  kernels_of_.erase(module);
  for (auto it = libraries_.begin(); it != libraries_.end();)
    it = it->second == module ? libraries_.erase(it) : std::next(it);
}

ModuleHandle KernelRegistry::root_of(ModuleHandle module) const {
  const Lock lock(mutex_);
  const auto library = libraries_.find(module);
  return library == libraries_.end() ? module : library->second;
}

KernelRegistry::Name KernelRegistry::name_of(KernelHandle handle) {
  const auto told = driver_.kernel_name(handle);
  {
    const Lock lock(mutex_);
    const auto known = names_.find(handle);
    if (known != names_.end() && (!told || *told == known->second.symbol)) return known->second;
  }
  return {root_of(driver_.kernel_module(handle).value_or(ModuleHandle{})), told.value_or("")};
}

// A launch stub lies in the object that holds its kernel. Static kernels of two source files may share a name, so
// the code of several matches counts only as far as they agree.
void KernelRegistry::find_embedded(Kernel& kernel, const std::vector<LoadedObject>& callers) {
  for (const LoadedObject& object : callers) {
    std::shared_ptr<CodeImage> first;
    std::optional<Layout> layout;
    bool all_agree = true;
    for (const auto& image : embedded_.images_of(object)) {
      const auto other = image->layout(kernel.symbol, kernel.architecture);
      if (!other) continue;
      if (first && !(*other == *layout)) throw FormatError("several kernels of this name have different parameters");
      if (first) all_agree = all_agree && same_ptx(*first, *image, kernel);
      if (!first) first = image;
      layout = other;
    }
    if (!first) continue;
    if (!kernel.has_layout) kernel.set_layout(*layout);
    if (all_agree) kernel.image = first;
    return;
  }
}

void KernelRegistry::read_code(Kernel& kernel, const std::vector<LoadedObject>& callers) {
  bool load_was_seen = false;
  {
    const Lock lock(mutex_);
    const auto image = images_.find(kernel.module);
    load_was_seen = image != images_.end();
    if (load_was_seen) kernel.image = image->second;
  }
  // A vendor's library holds hundreds of megabytes of code, which is searched only when nothing else tells the layout.
  if (!load_was_seen && !(kernel.is_vendor && kernel.has_layout)) find_embedded(kernel, callers);
  if (!kernel.image) return;
  if (!kernel.has_layout) {
    if (const auto layout = kernel.image->layout(kernel.symbol, kernel.architecture)) kernel.set_layout(*layout);
  }
  // Vendors' kernels may read past a buffer on purpose, knowing the allocator, so they are never rehearsed.
  if (!kernel.has_layout || kernel.is_vendor) return;
  try {
    if (const FoundPtx found = kernel.image->find_ptx(kernel.symbol, kernel.architecture); found.module)
      kernel.set_ptx(found);
  } catch (const FormatError& error) {
    kernel.problem = error.what();
  }
  if (!kernel.program) kernel.decode_machine_code();
}

std::shared_ptr<Kernel> KernelRegistry::describe(KernelHandle handle, const Name& name, int architecture,
                                                 const std::vector<Address>& callers) {
  auto kernel = std::make_shared<Kernel>();
  const std::vector<LoadedObject> objects = calling_objects(callers);
  kernel->symbol = name.symbol;
  kernel->name = name.symbol.empty() ? "(unnamed kernel)" : demangled(name.symbol);
  kernel->module = name.module;
  kernel->architecture = architecture;
  if (!objects.empty()) {
    kernel->launcher = objects.front().path;
    kernel->launcher_build_id = loaded_build_id(objects.front());
  }
  kernel->is_vendor = is_vendor_library(kernel->launcher);
  if (const auto slots = driver_.kernel_layout(handle)) {
    Layout layout;
    for (const ParameterSlot& slot : *slots) layout.push_back({slot.offset, slot.size, false});
    kernel->set_layout(layout);
  }
  try {
    if (!name.symbol.empty()) read_code(*kernel, objects);
  } catch (const FormatError& error) {
    kernel->problem = error.what();
  }
  return kernel;
}

}  // namespace ptrguard
