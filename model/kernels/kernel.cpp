#include "model/kernels/kernel.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.h"
#include "code/binary/signature.h"
#include "code/ptx/lowering.h"
#include "code/sass/lifting.h"
#include "code/sass/vendor_kernels.h"
#include "model/kernels/argument_names.h"

namespace ptrguard {
namespace {

using ptx::kWordBytes;

// `extra` is a list of keys, each followed by its value.
Bytes packed_arguments(void* const* extra) {
  constexpr uintptr_t kBuffer = 1, kBufferSize = 2;
  const char* buffer = nullptr;
  const size_t* size = nullptr;
  for (; extra != nullptr && extra[0] != nullptr; extra += 2) {
    const auto key = reinterpret_cast<uintptr_t>(extra[0]);
    if (key != kBuffer && key != kBufferSize) return {};
    if (key == kBuffer) buffer = static_cast<const char*>(extra[1]);
    if (key == kBufferSize) size = static_cast<const size_t*>(extra[1]);
  }
  return buffer != nullptr && size != nullptr ? Bytes(buffer, *size) : Bytes();
}

}  // namespace

void Kernel::set_layout(const Layout& layout) {
  std::vector<std::string> types = parameter_types(name);
  if (types.size() != layout.size()) types.assign(layout.size(), "");
  has_layout = true;
  for (size_t i = 0; i < layout.size(); ++i) {
    const bool is_pointer = layout[i].size == kWordBytes && (layout[i].marked_pointer || is_pointer_type(types[i]));
    const bool is_struct = layout[i].size > kWordBytes || (!is_pointer && is_class_type(types[i]));
    parameters.push_back({layout[i].offset, layout[i].size, word_count, is_pointer, is_struct, std::move(types[i])});
    word_count += static_cast<uint32_t>(round_up(layout[i].size, kWordBytes) / kWordBytes);
  }
}

void Kernel::set_code(ptx::Program ready, CodeSource source) {
  auto code = std::make_unique<const ptx::Program>(std::move(ready));
  const std::vector<ptx::Variable>& declared = code->routines.front().arguments;
  const auto same_size = [](const Parameter& a, const ptx::Variable& b) { return a.size == b.size; };
  if (!std::equal(parameters.begin(), parameters.end(), declared.begin(), declared.end(), same_size)) {
    problem =
        std::string("its ") + (is_ptx(source) ? "PTX" : "cubin") + " declares other parameters than the code that runs";
    return;
  }
  summary = std::make_unique<const ptx::Summary>(*code);
  program = std::move(code);
  code_source = source;
  problem.clear();
  // An instruction that is not known may follow any word, which says nothing of that word's type.
  const std::vector<ptx::Op>& ops = program->routines.front().ops;
  const bool is_whole = is_ptx(source) || std::none_of(ops.begin(), ops.end(), [](const ptx::Op& op) {
                          return op.code == ptx::Code::kUnknown;
                        });
  for (size_t i = 0; i < parameters.size(); ++i) {
    Parameter& parameter = parameters[i];
    const bool used_as_one = is_whole && parameter.type.empty() && summary->words()[parameter.first_word].dereferenced;
    const bool is_one_word = parameter.size == kWordBytes && !declared[i].is_array;
    parameter.is_pointer |= is_one_word && (declared[i].is_pointer || used_as_one);
  }
}

void Kernel::set_ptx(const FoundPtx& found) {
  set_code(ptx::lower(*found.module, symbol), found.source);
  if (program) rewritable = found.module;
}

void Kernel::decode_machine_code() {
  const auto cubin = sass::is_vendor_kernel(name) ? nullptr : image->cubin(architecture);
  if (!cubin) return;
  Layout layout;
  for (const Parameter& parameter : parameters)
    layout.push_back({parameter.offset, parameter.size, parameter.is_pointer});
  set_code(sass::lift(*cubin, symbol, layout, image->line_tables(architecture).get()), CodeSource::kMachineCode);
}

bool Kernel::is_pytorchs() const { return starts_with(base_name(launcher), "libtorch_cuda"); }

size_t Kernel::parameter_of(uint32_t word) const {
  const auto after = std::upper_bound(parameters.begin(), parameters.end(), word,
                                      [](uint32_t w, const Parameter& p) { return w < p.first_word; });
  return static_cast<size_t>(after - parameters.begin()) - 1;
}

const ParameterNames& Kernel::names_of_parameter(size_t index) const {
  std::call_once(named_, [&] {
    try {
      for (std::string& written : argument_names(*this)) names_.push_back({std::move(written)});
    } catch (const FormatError&) {  // then they go by their numbers
    }
    if (names_.empty() && !is_vendor) {
      KernelNames on_host = names_from_run({launcher, launcher_build_id, symbol});
      if (on_host.size() == parameters.size()) names_ = std::move(on_host);
    }
    names_.resize(parameters.size());
  });
  return names_.at(index);
}

[[gnu::hot]] bool Kernel::gather(const LaunchRequest& request, uint64_t* words) const {
  const Bytes packed = request.parameters == nullptr ? packed_arguments(request.extra) : Bytes();
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    const void* source = nullptr;
    if (request.parameters != nullptr) {
      source = request.parameters[i];
    } else if (parameter.offset + parameter.size <= packed.size()) {
      source = packed.data() + parameter.offset;
    }
    if (source == nullptr) return false;
    copy_argument(source, parameter.size, words + parameter.first_word);
  }
  return true;
}

bool Kernel::may_read(uint32_t word) const {
  std::call_once(scanned_, [&] {
    try {
      if (image) words_read_ = image->words_read(symbol, architecture);
    } catch (const FormatError&) {  // then any word may be read
    }
  });
  const Parameter& parameter = parameters[parameter_of(word)];
  if (!words_read_ || parameter.offset % kWordBytes != 0) return true;
  const size_t first = parameter.offset / kWordBytes, end = first + round_up(parameter.size, kWordBytes) / kWordBytes;
  if (end > words_read_->size() || (*words_read_)[first + word - parameter.first_word]) return true;
  // A struct of which no word is read directly may be read through its address.
  const auto begin = words_read_->begin();
  return parameter.size > kWordBytes &&
         std::none_of(begin + static_cast<ptrdiff_t>(first), begin + static_cast<ptrdiff_t>(end),
                      [](bool read) { return read; });
}

[[gnu::hot]] const MemoryHabits& Kernel::habits() const {
  std::call_once(studied_, [&] {
    for (uint32_t word = 0; word < word_count; ++word) {
      if (summary ? summary->words()[word].dereferenced : parameters[parameter_of(word)].is_pointer)
        habits_.followed_words.push_back(word);
    }
    if (program) habits_.flags = ptx::flag_use_of(*program, *summary);
  });
  return habits_;
}

}  // namespace ptrguard
