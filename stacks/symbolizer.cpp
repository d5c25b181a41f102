#include "stacks/symbolizer.h"

#include <dlfcn.h>

#ifdef PTRGUARD_HAVE_BACKTRACE
#include PTRGUARD_BACKTRACE_HEADER
#endif

#include "support/fork_gate.h"
#include "support/loaded_objects.h"
#include "support/no_cancellation.h"
#include "support/text.h"

namespace ptrguard {
namespace {

#ifdef PTRGUARD_HAVE_BACKTRACE
// A module without debug information is an everyday case, and its frames say so by having no line.
void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

backtrace_state* read_debug_information() { return backtrace_create_state(nullptr, 0, ignore_error, nullptr); }

std::vector<Frame> source_frames(backtrace_state* state, Address pc) {
  std::vector<Frame> frames;
  const auto append = [](void* data, uintptr_t, const char* file, int line, const char* function) {
    Frame frame;
    if (function != nullptr) frame.function = demangled(function);
    if (file != nullptr) frame.file = file;
    frame.line = line;
    static_cast<std::vector<Frame>*>(data)->push_back(std::move(frame));
    return 0;
  };
  backtrace_pcinfo(state, pc.value(), append, ignore_error, &frames);
  return frames;
}

std::optional<HostSymbol> table_symbol(backtrace_state* state, Address address) {
  std::optional<HostSymbol> symbol;
  const auto keep = [](void* data, uintptr_t, const char* name, uintptr_t begin, uintptr_t size) {
    if (name != nullptr) *static_cast<std::optional<HostSymbol>*>(data) = HostSymbol{name, {Address(begin), size}};
  };
  backtrace_syminfo(state, address.value(), keep, ignore_error, &symbol);
  return symbol;
}
#else
backtrace_state* read_debug_information() { return nullptr; }
std::vector<Frame> source_frames(backtrace_state* /*state*/, Address /*pc*/) { return {}; }
std::optional<HostSymbol> table_symbol(backtrace_state* /*state*/, Address /*address*/) { return std::nullopt; }
#endif

}  // namespace

// libbacktrace lists the modules once, and has no way to free a state, so a new one is made only on demand.
void Symbolizer::follow_loader() {
  const uint64_t generation = loader_generation();
  if (generation == generation_) return;
  generation_ = generation;
  state_ = read_debug_information();
  // Another library may lie where one was. The names in one that has only gone stay good.
  for (auto known = resolved_.begin(); known != resolved_.end();)
    known = loader_name_at(Address(known->first)) != nullptr ? resolved_.erase(known) : std::next(known);
}

std::optional<HostSymbol> Symbolizer::look_up_symbol(Address address) {
  if (state_ != nullptr) return table_symbol(state_, address);
  Dl_info info{};
  if (dladdr(address.pointer(), &info) == 0 || info.dli_sname == nullptr) return std::nullopt;
  return HostSymbol{info.dli_sname, {Address::of(info.dli_saddr), 0}};
}

std::vector<Frame> Symbolizer::resolve(Address pc) {
  std::vector<Frame> frames(1);
  frames[0].offset = pc.value();
  const auto place = object_at(pc);
  if (!place) return frames;
  if (!is_cuda_plumbing(place->object.path)) {
    if (state_ != nullptr) frames = source_frames(state_, pc);
    if (frames.empty()) frames.emplace_back();
    if (frames.back().function.empty()) {
      if (const auto symbol = look_up_symbol(pc)) frames.back().function = demangled(symbol->name);
    }
  }
  for (Frame& frame : frames) {
    frame.module = place->object.path;
    frame.offset = pc.value() - place->object.bias;
  }
  return frames;
}

std::vector<Frame> Symbolizer::frames(StackId stack, const std::string& kernel_name) {
  const NoCancellation no_cancellation;
  const NoFork no_fork;
  const std::lock_guard<std::mutex> lock(mutex_);
  follow_loader();
  std::vector<Frame> frames;
  std::vector<PythonFrame> python;
  for (const Address return_address : depot_.return_addresses(stack)) {
    if (PythonStacks::is_python(return_address)) {
      python.push_back(depot_.python().frame(return_address));
      continue;
    }
    const Address pc = return_address - 1;  // inside the call instruction, hence on its line
    std::vector<Frame>& known = resolved_[pc.value()];
    if (known.empty()) known = resolve(pc);
    frames.insert(frames.end(), known.begin(), known.end());
  }
  return folded(with_python(std::move(frames), python), kernel_name);
}

std::optional<HostSymbol> Symbolizer::symbol_at(Address address) {
  const NoCancellation no_cancellation;
  const NoFork no_fork;
  const std::lock_guard<std::mutex> lock(mutex_);
  follow_loader();
  return look_up_symbol(address);
}

}  // namespace ptrguard
