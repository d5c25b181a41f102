#include "engine/deep/compiler.h"

#include <algorithm>
#include <cctype>
#include <chrono>

#include "base/progress.h"
#include "base/stacks/frame.h"
#include "base/text.h"
#include "code/binary/signature.h"
#include "code/ptx/linker.h"
#include "code/rewrite/checked_abi.h"
#include "code/rewrite/ties.h"

namespace ptrguard {
namespace {

// With no more registers than this, a block of 1,024 threads can be launched.
constexpr int kFitsEveryBlock = 64;

bool is_users_code(const std::vector<ptx::SourceFrame>& frames) {
  return std::any_of(frames.begin(), frames.end(), [](const ptx::SourceFrame& frame) {
    return !frame.file.empty() && !is_library_header(frame.file);
  });
}

// A multiprocessor holds as many threads with any count of registers up to the next of these. Within the original's
// step, the checked copy fits every launch that the original does, with as many blocks running at once.
int register_limit(int original) {
  constexpr std::array<int, 11> kSteps{32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255};
  return original == 0 ? 0 : *std::lower_bound(kSteps.begin(), kSteps.end() - 1, original);
}

ptx::CopyRequest request_for(const ptx::Function& kernel, ptx::Instrumenter& instrumenter, int registers) {
  ptx::CopyRequest request{
      std::string(kernel.name), instrumenter.makes_calls(kernel) ? 0 : register_limit(registers), {}};
  for (const std::string& type : parameter_types(demangled(request.kernel)))
    request.is_integer.push_back(!is_class_type(type) && !type.empty());
  return request;
}

// Names with a dollar sign are the compiler's own.
bool is_programs_own(std::string_view symbol) { return !contains(symbol, "$"); }

// Some of a link's inputs may have had no PTX.
void require_all_of_cubin(const ptx::Module& module, CodeImage& image, int architecture) {
  const auto require = [](bool is_there, const std::string& symbol) {
    if (!is_there) throw std::runtime_error("no PTX was found for " + demangled(symbol) + ", which is in its module");
  };
  for (const std::string& kernel : image.kernels(architecture))
    require(module.function(kernel) != nullptr && module.function(kernel)->has_body, kernel);
  const auto cubin = image.cubin(architecture);
  if (!cubin) return;
  for (const auto& variable : Cubin(*cubin).variables()) {
    const ptx::Variable* declared = module.variable(variable.first);
    require(!is_programs_own(variable.first) || (declared != nullptr && !declared->is_extern), variable.first);
  }
}

// The stand-in compiles nothing, and gives the PTX back.
std::map<std::string, int> frames_in(const std::string& cubin) {
  return ElfFile::has_magic(cubin) ? Cubin(cubin).frame_sizes() : std::map<std::string, int>();
}

// The originals are compiled anew too, and must be none the worse for it.
void require_equal_originals(const ptx::Module& module, ptx::Instrumenter& instrumenter, CodeImage& image,
                             int architecture, const Cubin& compiled) {
  const std::map<std::string, int> before = image.registers(architecture), after = compiled.registers();
  for (const auto& entry : module.functions()) {
    const std::string symbol(entry.first);
    if (!entry.second.is_kernel || !entry.second.has_body) continue;
    if (after.count(symbol) == 0) throw std::runtime_error("compiling its module anew loses " + demangled(symbol));
    // Where the driver would have compiled it anyway, only calls are compiled another way here.
    const bool is_comparable = before.count(symbol) != 0 || instrumenter.makes_calls(entry.second);
    const int allowed = std::max(kFitsEveryBlock, before.count(symbol) != 0 ? register_limit(before.at(symbol)) : 0);
    if (is_comparable && after.at(symbol) > allowed && !contains(entry.second.directives, "ntid"))
      throw std::runtime_error("compiling its module anew gives " + demangled(symbol) + " more registers");
  }
  const std::map<std::string, uint64_t> variables = compiled.variables();
  for (const auto& entry : module.variables()) {
    const ptx::Variable& variable = entry.second;
    const bool is_in_memory = variable.space == ptx::Space::kGlobal || variable.space == ptx::Space::kConst;
    if (is_in_memory && variable.size != 0 && !starts_with(variable.name, "$") &&
        variables.count(std::string(variable.name)) == 0 &&
        image.variable_size(std::string(variable.name), architecture))
      throw std::runtime_error("compiling its module anew loses " + demangled(std::string(variable.name)));
  }
}

}  // namespace

class Compiler::Stopwatch {
 public:
  explicit Stopwatch(Compiler& owner) : owner_(owner) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    const auto elapsed = std::chrono::steady_clock::now() - start_;
    owner_.microseconds_ +=
        static_cast<uint64_t>(std::chrono::duration_cast<std::chrono::microseconds>(elapsed).count());
  }

 private:
  Compiler& owner_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

bool Compiler::is_wanted(const std::string& symbol) const {
  return filter_.matches(symbol) || filter_.matches(demangled(symbol));
}

std::string Compiler::compile(const std::string& ptx, int architecture, bool optimised) {
  const std::string key = std::to_string(driver_.version()) + " " + std::to_string(architecture) +
                          (optimised ? " optimised\n" : "\n") + ptx;
  if (auto cubin = cache_.find(key)) {
    ++cache_hits_;
    return std::move(*cubin);
  }
  const uint64_t earlier = compilations_++;
  const Progress progress([earlier] { return "compiling checked kernels; " + counted(earlier, "module") + " done"; });
  std::string cubin = driver_.deep().compile(ptx, optimised);
  if (const std::string problem = cache_.keep(key, cubin); !problem.empty()) say_(problem);
  return cubin;
}

std::shared_ptr<CompiledModule> Compiler::build(
    const ptx::Module& module, int architecture, bool is_apart, std::vector<ptx::CopyRequest> requests,
    const std::function<ptx::CheckedModule(const std::vector<ptx::CopyRequest>&)>& rewrite) {
  auto compiled = std::make_shared<CompiledModule>();
  compiled->checked = rewrite(requests);
  if (compiled->checked.copies.empty()) throw std::runtime_error(compiled->checked.problems.begin()->second);
  // Only the linker tells of frames. But it has code compiled as relocatable, which makes each wgmma wait for the last.
  const bool may_be_loaded_as_ptx =
      is_apart && !module.is_for_debugging() && !compiled->checked.copies.begin()->second.may_recurse();
  const bool is_loaded_as_ptx = may_be_loaded_as_ptx && contains(compiled->checked.text, "wgmma.");
  try {
    compiled->cubin = is_loaded_as_ptx ? compiled->checked.text
                                       : compile(compiled->checked.text, architecture, !module.is_for_debugging());
  } catch (const std::runtime_error&) {
    // The linker takes its target from the context, and so may refuse one such as sm_90a, which all Triton's code has.
    if (may_be_loaded_as_ptx && std::isdigit(static_cast<unsigned char>(module.target_name().back())) == 0) {
      compiled->cubin = std::exchange(compiled->checked.text, {});
      return compiled;
    }
    // A function that a checked copy calls is compiled by itself, and may need more registers than the limit.
    if (std::none_of(requests.begin(), requests.end(), [](const auto& r) { return r.most_registers != 0; })) throw;
    for (ptx::CopyRequest& request : requests) request.most_registers = 0;
    return build(module, architecture, is_apart, std::move(requests), rewrite);
  }
  compiled->checked.text = std::string();
  return compiled;
}

std::shared_ptr<const CompiledModule> Compiler::apart(const Kernel& kernel, int registers) {
  const Stopwatch stopwatch(*this);
  const ptx::Module& module = *kernel.rewritable;
  ptx::Instrumenter instrumenter(module, is_users_code);
  const ptx::Function& function = *module.function(kernel.symbol);
  if (const std::string tie = instrumenter.tie_to_module(function); !tie.empty())
    throw std::runtime_error(tie + ", and its module could not be replaced when it was loaded");
  return build(module, kernel.architecture, true, {request_for(function, instrumenter, registers)},
               [&](const auto& requests) { return instrumenter.apart(requests[0]); });
}

std::shared_ptr<const CompiledModule> Compiler::in_place(CodeImage& image, int architecture, bool for_all) {
  const Stopwatch stopwatch(*this);
  const auto as_written = image.whole_ptx(architecture);
  const auto module = as_written ? as_written : image.gathered_ptx(architecture);
  if (!module) return nullptr;
  ptx::TieScreen screen(*module);
  std::vector<const ptx::Function*> candidates;
  for (const auto& entry : module->functions()) {
    const ptx::Function& kernel = entry.second;
    if (kernel.is_kernel && kernel.has_body && (for_all || screen.may_be_tied(kernel)) &&
        is_wanted(std::string(kernel.name)))
      candidates.push_back(&kernel);
  }
  if (candidates.empty()) return nullptr;

  ptx::Instrumenter instrumenter(*module, is_users_code);
  const std::map<std::string, int> registers = image.registers(architecture);
  std::vector<ptx::CopyRequest> requests;
  for (const ptx::Function* kernel : candidates) {
    if (!for_all && instrumenter.tie_to_module(*kernel).empty()) continue;
    const std::string symbol(kernel->name);
    const bool has_own_limit = contains(kernel->directives, "ntid");
    const int original = registers.count(symbol) != 0 ? registers.at(symbol) : has_own_limit ? 0 : kFitsEveryBlock;
    requests.push_back(request_for(*kernel, instrumenter, original));
  }
  if (requests.empty()) return nullptr;
  std::sort(requests.begin(), requests.end(), [](const auto& a, const auto& b) { return a.kernel < b.kernel; });
  if (!as_written) require_all_of_cubin(*module, image, architecture);
  const std::string originals = as_written ? std::string(module->text()) : ptx::as_one_unit(*module);
  auto compiled = build(*module, architecture, false, requests,
                        [&](const auto& all) { return instrumenter.in_place(all, originals); });
  // The stand-in compiles nothing, and gives the PTX back.
  if (starts_with(compiled->cubin, "\177ELF"))
    require_equal_originals(*module, instrumenter, image, architecture, Cubin(compiled->cubin));
  return compiled;
}

StackNeed Compiler::stack_need(const Kernel& kernel, const CompiledModule& code) {
  const Stopwatch stopwatch(*this);
  const ptx::Module& module = *kernel.rewritable;
  // A cubin that was compiled as a whole program says that a function which recurses has no frame.
  const std::string original = compile(ptx::as_one_unit(module), kernel.architecture, !module.is_for_debugging());
  const ptx::CheckedCopy& copy = code.checked.copies.at(kernel.symbol);
  std::vector<int> originals, copies;
  for (const auto& frame : frames_in(original)) {
    if (copy.recursing.count(frame.first) != 0) originals.push_back(frame.second);
  }
  int fixed = 0;
  for (const auto& frame : frames_in(code.cubin)) {
    const std::string name = frame.first.substr(0, frame.first.rfind(ptx::kCheckedCopySuffix));
    const bool is_other_kernel =
        name != kernel.symbol && module.function(name) != nullptr && module.function(name)->is_kernel;
    if (copy.recursing.count(name) != 0) {
      copies.push_back(frame.second);
    } else if (!is_other_kernel && contains(frame.first, "ptrguard")) {
      fixed += frame.second;
    }
  }
  if (ElfFile::has_magic(code.cubin) && std::all_of(copies.begin(), copies.end(), [](int frame) { return frame == 0; }))
    throw std::runtime_error("it may recurse, and the stack that its checked copy needs is not known");
  return StackNeed::from_frames(originals, copies, fixed);
}

void Compiler::measure(DeepCoverage& coverage) const {
  coverage.compilations = compilations_;
  coverage.cache_hits = cache_hits_;
  coverage.compile_milliseconds = microseconds_ / 1000;
}

}  // namespace ptrguard
