// What is known of one kernel on one kind of GPU.
#pragma once

#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/device/driver.h"
#include "base/source_names.h"
#include "code/binary/code_image.h"
#include "code/rehearse/flags.h"
#include "code/rehearse/summary.h"

namespace ptrguard {

struct Parameter {
  uint32_t offset = 0, size = 0;  // in a buffer of packed arguments
  uint32_t first_word = 0;        // in ptrguard's own buffer, where each argument starts on a word
  bool is_pointer = false;        // known to be one, by its type, its mark or its use
  bool is_struct = false;
  std::string type;  // empty where the name is not mangled
};

// Pads it with zeros to whole words, and returns the word after them. The two usual sizes take no call.
inline uint64_t* copy_argument(const void* source, uint32_t size, uint64_t* words) {
  uint64_t* const end = words + round_up(size, ptx::kWordBytes) / ptx::kWordBytes;
  if (size == ptx::kWordBytes) {
    std::memcpy(words, source, ptx::kWordBytes);
  } else if (size == sizeof(uint32_t)) {
    *words = read_at<uint32_t>({static_cast<const char*>(source), sizeof(uint32_t)}, 0);
  } else if (size != 0) {
    end[-1] = 0;
    std::memcpy(words, source, size);
  }
  return end;
}

// What matters of a kernel for the order of streams.
struct MemoryHabits {
  std::vector<uint32_t> followed_words;  // that it may follow; without code, its parameters that are pointers
  ptx::FlagUse flags;
};

struct Kernel {
  std::vector<Parameter> parameters;
  uint32_t word_count = 0;
  bool has_layout = false;

  std::string symbol, name;
  ModuleHandle module{};
  std::string launcher;  // the path of the program or library that first launched it
  std::string launcher_build_id;
  bool is_vendor = false;
  int architecture = 0;

  std::shared_ptr<CodeImage> image;  // may be null
  // Both or neither.
  std::unique_ptr<const ptx::Program> program;
  std::unique_ptr<const ptx::Summary> summary;
  CodeSource code_source = CodeSource::kNone;
  std::shared_ptr<const ptx::Module> rewritable;  // the PTX that deep mode makes its checked copy from, or null
  std::string problem;                            // why its code could not be read, if it could not

  void set_layout(const Layout& layout);
  // Both leave the kernel without code if that disagrees with the layout. The program must be ready to be rehearsed.
  void set_code(ptx::Program ready, CodeSource source);
  void set_ptx(const FoundPtx& found);
  // From its image, if that has a cubin which may be decoded. Throws FormatError.
  void decode_machine_code();

  bool is_pytorchs() const;
  size_t parameter_of(uint32_t word) const;
  // Empty where it is not known. Slow the first time.
  const ParameterNames& names_of_parameter(size_t index) const;
  // Fills `word_count` words. False if the launch does not supply them all, which the driver will reject.
  bool gather(const LaunchRequest& request, uint64_t* words) const;
  // Whether the machine code may read this word of the arguments. Slow the first time.
  bool may_read(uint32_t word) const;
  // Slow the first time.
  const MemoryHabits& habits() const;

 private:
  mutable std::once_flag studied_;
  mutable MemoryHabits habits_;
  mutable std::once_flag scanned_, named_;
  mutable KernelNames names_;
  mutable std::optional<std::vector<bool>> words_read_;
};

}  // namespace ptrguard
