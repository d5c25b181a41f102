#include "code/binary/code_image.h"

#include <algorithm>
#include <cstring>

#include "base/files.h"
#include "base/text.h"
#include "code/binary/cubin_ptx.h"
#include "code/binary/kept_ptx.h"
#include "code/binary/line_tables.h"

namespace ptrguard {
namespace {

using Kind = FatbinEntry::Kind;

constexpr uint64_t kLargestCopy = uint64_t{64} << 20;

Bytes whole_image(const void* image) {
  const char* start = static_cast<const char*>(image);
  const Bytes magic(start, strnlen(start, 4));
  if (is_fatbin(magic)) return {start, fatbin_extent({start, 16})};
  return ElfFile::has_magic(magic) ? Bytes(start, ElfFile::extent(image)) : Bytes(start);
}

bool defines_kernel(const std::shared_ptr<const ptx::Module>& module, const std::string& symbol) {
  const ptx::Function* function = module ? module->function(symbol) : nullptr;
  return function != nullptr && function->is_kernel && function->has_body;
}

// It is NVIDIA's code, and so is not followed.
bool is_device_runtime(const ptx::Module& module) {
  return std::any_of(module.functions().begin(), module.functions().end(), [](const auto& function) {
    return function.second.has_body && !function.second.is_weak && starts_with(function.first, "__cudaCDP");
  });
}

// Where only PTX tells the layout, the driver compiles it with each parameter at its declared alignment.
Layout declared_layout(const ptx::Function& kernel) {
  Layout layout;
  uint64_t end = 0;
  for (const ptx::Variable& parameter : kernel.parameters) {
    const uint64_t offset = round_up(end, parameter.alignment);
    end = offset + parameter.size;
    if (parameter.size == 0 || end > UINT16_MAX) throw FormatError("a parameter has no usable size");
    layout.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter.size), parameter.is_pointer});
  }
  return layout;
}

}  // namespace

std::shared_ptr<CodeImage> CodeImage::from_memory(const void* image, KeptPtx* kept) {
  const FatbinWrapper* wrapper = nullptr;
  const char* start = static_cast<const char*>(image);
  if (strnlen(start, 4) == 4 && read_at<uint32_t>({start, 4}, 0) == FatbinWrapper::kMagic) {
    wrapper = static_cast<const FatbinWrapper*>(image);
    image = wrapper->fatbin;
  }
  const Bytes bytes = whole_image(image);
  const auto place = object_at(Address::of(image));
  if (!place || place->writable) return bytes.size() <= kLargestCopy ? from_bytes(std::string(bytes), kept) : nullptr;

  auto code = std::make_shared<CodeImage>();
  code->lender_ = place->object;
  code->add_part(bytes);
  const bool linked = wrapper != nullptr && wrapper->version == 2 && wrapper->unlinked != nullptr;
  for (size_t i = 0; linked && wrapper->unlinked[i] != nullptr; ++i) {
    if (is_fatbin({static_cast<const char*>(wrapper->unlinked[i]), 4}))
      code->add_part(whole_image(wrapper->unlinked[i]));
  }
  return code;
}

std::shared_ptr<CodeImage> CodeImage::from_bytes(std::string bytes, KeptPtx* kept) {
  auto code = std::make_shared<CodeImage>();
  code->kept_ = kept;
  code->copy_ = std::move(bytes);
  code->add_part(code->copy_);
  return code;
}

std::shared_ptr<CodeImage> CodeImage::from_file(Bytes fatbin, const std::vector<Bytes>& link_inputs) {
  auto code = std::make_shared<CodeImage>();
  code->add_part(fatbin);
  for (const Bytes input : link_inputs) code->add_part(input);
  return code;
}

void CodeImage::add_part(Bytes bytes) {
  Part& part = parts_.emplace_back();
  if (is_fatbin(bytes)) {
    part.entries = fatbin_entries(bytes);
    return;
  }
  FatbinEntry& entry = part.entries.emplace_back();
  entry.payload = bytes;
  entry.kind = ElfFile::has_magic(bytes) ? Kind::kCubin : Kind::kPtx;
  if (entry.kind == Kind::kCubin) entry.architecture = Cubin(bytes).architecture();
}

void CodeImage::require_loaded() const {
  if (!lender_) return;
  // A rebuilt library of the same name may lie there now, and be shorter.
  const auto place = object_at(lender_->extent.begin);
  const bool is_there = place && place->object.path == lender_->path && place->object.extent == lender_->extent;
  if (!is_there) throw FormatError("its library has been closed");
}

const FatbinEntry* CodeImage::cubin_entry(int architecture) const {
  const std::vector<FatbinEntry>& entries = parts_[0].entries;
  const bool compiles_ptx =
      environment("CUDA_FORCE_PTX_JIT") == "1" && best_entry(entries, Kind::kPtx, architecture) != nullptr;
  return compiles_ptx ? nullptr : best_entry(entries, Kind::kCubin, architecture);
}

const std::shared_ptr<const std::string>& CodeImage::unpacked(const FatbinEntry& cubin) {
  if (const auto known = unpacked_.find(&cubin); known != unpacked_.end()) return known->second;
  require_loaded();
  return unpacked_.emplace(&cubin, std::make_shared<const std::string>(cubin.unpack())).first->second;
}

std::shared_ptr<const std::string> CodeImage::cubin(int architecture) {
  const Lock lock(mutex_);
  const FatbinEntry* entry = cubin_entry(architecture);
  return entry != nullptr ? unpacked(*entry) : nullptr;
}

const std::shared_ptr<const LineTables>& CodeImage::lines_of(const FatbinEntry& cubin) {
  if (const auto known = lines_.find(&cubin); known != lines_.end()) return known->second;
  return lines_.emplace(&cubin, std::make_shared<const LineTables>(ElfFile(*unpacked(cubin)))).first->second;
}

std::shared_ptr<const LineTables> CodeImage::line_tables(int architecture) {
  const Lock lock(mutex_);
  const FatbinEntry* entry = cubin_entry(architecture);
  return entry != nullptr ? lines_of(*entry) : nullptr;
}

const CodeImage::CubinFacts& CodeImage::facts(const FatbinEntry& cubin) {
  if (const auto known = cubins_.find(&cubin); known != cubins_.end()) return known->second;
  require_loaded();
  const std::string bytes = cubin.unpack();
  const Cubin parsed(bytes);
  return cubins_[&cubin] = {parsed.kernels(), parsed.variables(),
                            parsed.virtual_architecture().value_or(cubin.architecture), parsed.definitions()};
}

// PTX counts only if the driver compiles it, or the cubin that the driver prefers was compiled for its target.
std::shared_ptr<const ptx::Module> CodeImage::running_ptx(Part& part, int architecture) {
  const FatbinEntry* entry = best_entry(part.entries, Kind::kPtx, architecture);
  if (const FatbinEntry* cubin = cubin_entry(architecture); cubin != nullptr && entry != nullptr) {
    const int target = facts(*cubin).virtual_architecture;
    const auto source = std::find_if(part.entries.begin(), part.entries.end(), [&](const FatbinEntry& e) {
      return e.kind == Kind::kPtx && e.architecture == target && e.audience == cubin->audience &&
             (e.audience != FatbinEntry::Audience::kOneArchitecture || target == cubin->architecture);
    });
    entry = source == part.entries.end() ? nullptr : &*source;
  }
  if (entry == nullptr) return nullptr;
  if (const auto known = part.parsed.find(entry); known != part.parsed.end()) return known->second;
  require_loaded();
  std::shared_ptr<const ptx::Module>& parsed = part.parsed[entry];  // stays null if the text does not parse
  std::string text = entry->unpack();
  text.resize(std::min(text.size(), text.find('\0')));
  return parsed = std::make_shared<const ptx::Module>(std::move(text));
}

LinkInput CodeImage::as_link_input(Part& part, int architecture) {
  if (const auto module = running_ptx(part, architecture)) return {module.get(), nullptr, false};
  if (const FatbinEntry* cubin = best_entry(part.entries, Kind::kCubin, architecture))
    return {nullptr, &facts(*cubin).definitions, false};
  return {nullptr, nullptr, std::any_of(part.entries.begin(), part.entries.end(), [&](const FatbinEntry& entry) {
            return entry.kind != Kind::kCubin && entry.architecture <= architecture;
          })};
}

std::set<std::string_view> CodeImage::replaced_in(const ptx::Module& input, int architecture) {
  std::vector<LinkInput> inputs;
  for (auto part = parts_.begin() + 1; part != parts_.end(); ++part)
    inputs.push_back(as_link_input(*part, architecture));
  const FatbinEntry* result = cubin_entry(architecture);
  return replaceable_functions(input, inputs, result != nullptr ? &facts(*result).definitions : nullptr);
}

std::shared_ptr<const ptx::Module> CodeImage::as_linked(const std::shared_ptr<const ptx::Module>& input,
                                                        int architecture) {
  if (parts_.size() == 1) return input;
  const auto key = std::make_pair(input.get(), architecture);
  if (const auto known = linked_.find(key); known != linked_.end()) return known->second;
  const auto replaced = replaced_in(*input, architecture);
  return linked_[key] =
             replaced.empty() ? input : std::make_shared<const ptx::Module>(std::string(input->text()), replaced);
}

std::shared_ptr<const ptx::Module> CodeImage::entry_with(const std::string& kernel, int architecture) {
  std::shared_ptr<const ptx::Module> found;
  for (Part& part : parts_) {
    auto module = running_ptx(part, architecture);
    const ptx::Function* function = module ? module->function(kernel) : nullptr;
    if (function == nullptr || !function->has_body) continue;
    const ptx::Function* earlier = found ? found->function(kernel) : nullptr;
    if (earlier != nullptr && function->is_weak) continue;
    // Static kernels of two source files may share a name.
    if (earlier != nullptr && !earlier->is_weak && earlier->body != function->body) return nullptr;
    found = std::move(module);
  }
  if (found) found = as_linked(found, architecture);
  return found && found->function(kernel)->has_body ? found : nullptr;
}

const std::vector<ptx::LinkPart>& CodeImage::link_parts(int architecture) {
  if (const auto known = link_parts_.find(architecture); known != link_parts_.end()) return known->second;
  std::vector<ptx::LinkPart> parts;
  for (auto part = parts_.begin() + 1; part != parts_.end(); ++part) {
    const auto module = running_ptx(*part, architecture);
    if (module && !is_device_runtime(*module)) parts.push_back({module, replaced_in(*module, architecture)});
  }
  return link_parts_[architecture] = std::move(parts);
}

std::shared_ptr<const ptx::Module> CodeImage::joined_inputs(int architecture) {
  std::shared_ptr<const ptx::Module>& joined = joined_[architecture];
  return joined ? joined : joined = ptx::link_parts(link_parts(architecture));
}

std::shared_ptr<const ptx::Module> CodeImage::with_other_inputs(const std::shared_ptr<const ptx::Module>& entry,
                                                                int architecture) {
  return ptx::needs_any_of(*entry, link_parts(architecture)) ? joined_inputs(architecture) : entry;
}

const CodeImage::HiddenPtx& CodeImage::hidden_ptx(const FatbinEntry& cubin) {
  if (const auto known = hidden_.find(&cubin); known != hidden_.end()) return known->second;
  HiddenPtx hidden;
  try {
    const Bytes bytes = *unpacked(cubin);
    const Cubin parsed(bytes);
    if (const auto origin = kept_ != nullptr ? kept_->find(bytes) : std::nullopt) hidden.kept = origin->linked(parsed);
    if (holds_ptx(parsed.elf())) hidden.inside = ptx_inside(parsed, *lines_of(cubin));
  } catch (const FormatError& error) {
    hidden.problem = error.what();
  }
  return hidden_[&cubin] = std::move(hidden);
}

// Where inputs define a weak function in different ways, only the cubin shows which of them runs.
std::shared_ptr<const ptx::Module> CodeImage::as_the_linker_chose(int architecture) {
  const auto is_in_doubt = [&](const ptx::LinkPart& part) {
    return std::any_of(part.replaced.begin(), part.replaced.end(), [&](std::string_view name) {
      const ptx::Function* function = joined_inputs(architecture)->function(name);
      return function == nullptr || !function->has_body;
    });
  };
  const std::vector<ptx::LinkPart>& parts = link_parts(architecture);
  const FatbinEntry* cubin = cubin_entry(architecture);
  return cubin != nullptr && std::any_of(parts.begin(), parts.end(), is_in_doubt) ? hidden_ptx(*cubin).inside : nullptr;
}

FoundPtx CodeImage::find_ptx(const std::string& kernel, int architecture) {
  const Lock lock(mutex_);
  if (const auto entry = entry_with(kernel, architecture)) {
    if (const auto chosen = as_the_linker_chose(architecture); defines_kernel(chosen, kernel))
      return {chosen, CodeSource::kPtxInCubin};
    const auto joined = with_other_inputs(entry, architecture);
    return {defines_kernel(joined, kernel) ? joined : entry, CodeSource::kPtxEntry};
  }
  const FatbinEntry* cubin = cubin_entry(architecture);
  if (cubin == nullptr) return {};
  const HiddenPtx& hidden = hidden_ptx(*cubin);
  if (defines_kernel(hidden.inside, kernel)) return {hidden.inside, CodeSource::kPtxInCubin};
  if (defines_kernel(hidden.kept, kernel)) return {hidden.kept, CodeSource::kKeptPtx};
  if (!hidden.problem.empty()) throw FormatError(hidden.problem);
  return {};
}

std::vector<std::shared_ptr<const ptx::Module>> CodeImage::all_ptx(int architecture) {
  const Lock lock(mutex_);
  std::vector<std::shared_ptr<const ptx::Module>> modules;
  bool is_whole = true;
  for (size_t i = parts_.size() == 1 ? 0 : 1; i < parts_.size(); ++i) {
    const auto module = running_ptx(parts_[i], architecture);
    is_whole &= module != nullptr;
    if (module && !is_device_runtime(*module)) modules.push_back(as_linked(module, architecture));
  }
  const FatbinEntry* cubin = cubin_entry(architecture);
  if ((is_whole && !modules.empty()) || cubin == nullptr) return modules;
  const HiddenPtx& hidden = hidden_ptx(*cubin);
  if (hidden.inside || hidden.kept) return {hidden.inside ? hidden.inside : hidden.kept};
  return modules;
}

std::vector<std::string> CodeImage::kernels(int architecture) {
  constexpr std::string_view kParameters = ".nv.constant0.";
  const Lock lock(mutex_);
  std::set<std::string> symbols;
  if (const FatbinEntry* cubin = cubin_entry(architecture)) {
    const ElfFile elf(*unpacked(*cubin));
    for (const ElfFile::Section& section : elf.sections()) {
      if (starts_with(section.name, kParameters)) symbols.emplace(section.name.substr(kParameters.size()));
    }
  } else if (const auto module = running_ptx(parts_[0], architecture)) {
    for (const auto& function : module->functions()) {
      if (function.second.is_kernel && function.second.has_body) symbols.emplace(function.first);
    }
  }
  return {symbols.begin(), symbols.end()};
}

std::shared_ptr<const ptx::Module> CodeImage::whole_ptx(int architecture) {
  const Lock lock(mutex_);
  return parts_.size() == 1 ? running_ptx(parts_[0], architecture) : nullptr;
}

std::shared_ptr<const ptx::Module> CodeImage::gathered_ptx(int architecture) {
  const Lock lock(mutex_);
  if (auto chosen = as_the_linker_chose(architecture)) return chosen;
  if (!link_parts(architecture).empty()) return joined_inputs(architecture);
  const FatbinEntry* cubin = cubin_entry(architecture);
  if (cubin == nullptr) return nullptr;
  const HiddenPtx& hidden = hidden_ptx(*cubin);
  return hidden.inside ? hidden.inside : hidden.kept;
}

std::map<std::string, int> CodeImage::registers(int architecture) {
  const FatbinEntry* cubin = cubin_entry(architecture);
  if (cubin == nullptr) return {};
  require_loaded();
  return Cubin(cubin->unpack()).registers();
}

std::optional<Layout> CodeImage::layout(const std::string& kernel, int architecture) {
  const Lock lock(mutex_);
  if (const FatbinEntry* cubin = cubin_entry(architecture)) {
    const auto& kernels = facts(*cubin).kernels;
    const auto found = kernels.find(kernel);
    return found == kernels.end() ? std::nullopt : std::make_optional(found->second);
  }
  const auto module = entry_with(kernel, architecture);
  return module ? std::make_optional(declared_layout(*module->function(kernel))) : std::nullopt;
}

std::optional<std::vector<bool>> CodeImage::words_read(const std::string& kernel, int architecture) {
  const Lock lock(mutex_);
  const FatbinEntry* cubin = cubin_entry(architecture);
  if (cubin == nullptr) return std::nullopt;
  if (words_read_.count(cubin) == 0) {
    require_loaded();
    words_read_.emplace(cubin, Cubin(cubin->unpack()).words_read());
  }
  const auto& kernels = words_read_.at(cubin);
  const auto found = kernels.find(kernel);
  return found == kernels.end() ? std::nullopt : std::make_optional(found->second);
}

const std::map<std::string, uint64_t>& CodeImage::variables(int architecture) {
  const Lock lock(mutex_);
  if (const FatbinEntry* cubin = cubin_entry(architecture)) return facts(*cubin).variables;
  const auto module = running_ptx(parts_[0], architecture);
  const auto [sizes, is_new] = ptx_variables_.try_emplace(module.get());
  if (is_new && module) {
    for (const auto& variable : module->variables()) sizes->second.emplace(variable.first, variable.second.size);
  }
  return sizes->second;
}

std::optional<uint64_t> CodeImage::variable_size(const std::string& symbol, int architecture) {
  const auto& sizes = variables(architecture);
  const auto found = sizes.find(symbol);
  return found == sizes.end() ? std::nullopt : std::make_optional(found->second);
}

bool CodeImage::has_variable(const std::string& name, uint64_t size, int architecture) {
  const auto& sizes = variables(architecture);
  return std::any_of(sizes.begin(), sizes.end(),
                     [&](const auto& v) { return v.second == size && demangled(v.first) == name; });
}

std::optional<int> CodeImage::virtual_architecture(int architecture) {
  const Lock lock(mutex_);
  if (const FatbinEntry* cubin = cubin_entry(architecture)) return facts(*cubin).virtual_architecture;
  const auto module = running_ptx(parts_[0], architecture);
  return module ? std::make_optional(module->target()) : std::nullopt;
}

int CodeImage::newest_architecture() const {
  int newest = 0;
  for (const FatbinEntry& entry : parts_[0].entries) newest = std::max(newest, entry.architecture);
  return newest;
}

}  // namespace ptrguard
