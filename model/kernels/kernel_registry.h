// Follows modules and kernel handles as the program gets them, and works out a kernel when it is first launched.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/device/driver.h"
#include "base/mutex.h"
#include "model/kernels/embedded_code.h"
#include "model/kernels/kernel.h"

namespace ptrguard {

class KernelRegistry {
 public:
  KernelRegistry(Driver& driver, EmbeddedCode& embedded) : driver_(driver), embedded_(embedded) {}

  // `image` is null where it could not be read or kept.
  void module_loaded(ModuleHandle module, std::shared_ptr<CodeImage> image);
  // A library's module, or a kernel's function, in the current context.
  void module_derived(ModuleHandle module, ModuleHandle library);
  void kernel_derived(KernelHandle function, KernelHandle kernel);
  // Returns whether the handle stood for another kernel before.
  bool kernel_named(KernelHandle kernel, ModuleHandle module, const std::string& symbol);
  void module_unloaded(ModuleHandle module);
  // The library that a module was derived from; otherwise the module itself.
  ModuleHandle root_of(ModuleHandle module) const;

  // Either may be unknown.
  struct Name {
    ModuleHandle module{};
    std::string symbol;
  };
  Name name_of(KernelHandle handle);
  // `callers` are the return addresses of the launching thread, innermost first.
  std::shared_ptr<Kernel> describe(KernelHandle handle, const Name& name, int architecture,
                                   const std::vector<Address>& callers);

 private:
  void find_embedded(Kernel& kernel, const std::vector<LoadedObject>& callers);
  void read_code(Kernel& kernel, const std::vector<LoadedObject>& callers);

  Driver& driver_;
  EmbeddedCode& embedded_;
  mutable Mutex mutex_{LockRank::kKernelRegistry};
  std::unordered_map<ModuleHandle, std::shared_ptr<CodeImage>> images_;
  std::unordered_map<ModuleHandle, ModuleHandle> libraries_;
  std::unordered_map<KernelHandle, Name> names_;
  std::unordered_multimap<ModuleHandle, KernelHandle> kernels_of_;
};

}  // namespace ptrguard
