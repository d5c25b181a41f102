// The checked copy of each kernel in each context, or the reason why it has none.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "engine/checks/launch/key_set.h"
#include "engine/deep/argument_bounds.h"
#include "engine/deep/compiler.h"
#include "engine/deep/launch_proof.h"
#include "engine/deep/stack_limits.h"
#include "model/streams/launch_log.h"
#include "model/streams/timeline.h"

namespace ptrguard {

struct LoadedCopy {
  uint32_t id = 0;
  std::shared_ptr<const Kernel> kernel;
  std::shared_ptr<const CompiledModule> code;
  const ptx::CheckedCopy* facts = nullptr;
  KernelHandle function{};  // none until it is loaded
  ModuleHandle own_module{};
  std::string problem;
  bool original_may_use_heap = false;

  Mutex mutex{LockRank::kCheckedCopy};  // for all of the above until it is loaded, and for the rest
  std::optional<ArgumentBounds> bounds;
  std::optional<LaunchProof> proof;
  StackNeed stack;  // if it may recurse
  uint64_t attribute_epoch = 0;
  bool has_waited = false, has_waited_for_stack = false;

  KeySet<1024> passed;                 // the launches that have run to their end with no check failing
  std::atomic<bool> has_ended{false};  // one of its launches is known to have
};

// Launches with one key make the same checks, of the same addresses against the same bounds. It is 0 where something
// else may decide those.
uint64_t key_of_checks(const LoadedCopy& copy, const LaunchRecord& launch,
                       const std::vector<ptx::checked::Bounds>& bounds);

// The launch of a checked copy, in place of its original's.
class CheckedLaunch {
 public:
  CheckedLaunch(const LoadedCopy& copy, const LaunchRecord& launch, ptx::checked::Preamble preamble, uint32_t lane,
                const std::vector<ptx::checked::Bounds>& bounds);
  CheckedLaunch(const CheckedLaunch&) = delete;
  CheckedLaunch& operator=(const CheckedLaunch&) = delete;

  LaunchRequest request;

 private:
  std::vector<uint64_t> words_;
  std::vector<void*> parameters_;
};

class CheckedCopies {
 public:
  CheckedCopies(Driver& driver, Timeline& timeline, const MemoryMap& map, Compiler& compiler, StackLimits& stacks,
                std::function<bool(Address)> is_unused)
      : driver_(driver),
        timeline_(timeline),
        map_(map),
        compiler_(compiler),
        stacks_(stacks),
        is_unused_(std::move(is_unused)) {}

  // A module was loaded with checked copies in it, or with a `problem` as it was.
  void module_replaced(ModuleHandle module, bool is_library, std::shared_ptr<const CompiledModule> code,
                       std::string problem);
  // Its copies may still have something to report, so each is held until this many launches have been collected.
  void module_unloading(ModuleHandle module, uint64_t launches_expected);
  void launches_collected(uint64_t count);
  void context_ended(Context context);
  // From here on the host may write variables of that name.
  void variable_found(const std::string& symbol);
  void attributes_changed() { ++attribute_epoch_; }

  // The kernel's, in the current context. It may be still to load.
  std::shared_ptr<LoadedCopy> of(const std::shared_ptr<const Kernel>& kernel);
  LaunchProof::Result prove(LoadedCopy& copy, const LaunchRecord& launch);
  // Compiles and loads it if that is still to do. False, with the reason noted, if the kernel must run unchanged.
  bool make_ready(const std::shared_ptr<LoadedCopy>& copy, KernelHandle original, int thread, int device);
  std::shared_ptr<const LoadedCopy> with_id(uint32_t id) const;
  // Why the checked copy cannot stand in for this launch. Nothing if it can.
  std::string misfit(LoadedCopy& copy, KernelHandle original, const LaunchRecord& launch, int thread);

  void note_unchanged(const Kernel& kernel, const std::string& reason);
  void note_partial(const Kernel& kernel, const std::string& reason);
  void measure(DeepCoverage& coverage) const;

 private:
  struct Replacement {
    bool is_library = false;
    std::shared_ptr<const CompiledModule> code;
    std::string problem;
    Context context{};  // with which it ends, unless it is a library
  };
  // A library's kernel has two handles. Where the module is not known, the image tells static kernels apart.
  // The symbol is that of the copy's kernel.
  using Key = std::tuple<ModuleHandle, const CodeImage*, std::string_view, Context>;
  using Notes = std::set<std::pair<std::string, std::string>>;

  void load(LoadedCopy& copy, KernelHandle original, int thread, int device);
  bool may_have_stale_table(const LoadedCopy& copy, const LaunchRecord& launch) const;
  std::string lack_of_stack(LoadedCopy& copy, const LaunchRecord& launch, int thread);

  Driver& driver_;
  Timeline& timeline_;
  const MemoryMap& map_;
  Compiler& compiler_;
  StackLimits& stacks_;
  const std::function<bool(Address)> is_unused_;
  std::atomic<uint64_t> attribute_epoch_{1};

  mutable Mutex mutex_{LockRank::kCheckedCopies};
  std::map<ModuleHandle, Replacement> replacements_;
  std::map<Key, std::shared_ptr<LoadedCopy>> copies_;
  std::map<uint32_t, std::shared_ptr<LoadedCopy>> by_id_;
  std::deque<std::pair<uint64_t, uint32_t>> unloaded_;  // the launches that each waits for, and its id
  uint32_t last_id_ = 0;
  Notes unchanged_, partial_;
  std::set<std::string> variables_found_;  // of those that a checked copy could duplicate
};

// Also through a virtual function, an allocator that has no PTX, or a child grid.
bool may_use_device_heap(const Kernel& kernel);
// Whether the program has asked the driver to load all code with its module, rather than at its first use.
bool modules_load_eagerly();

}  // namespace ptrguard
