// The code that a module was loaded from: a fatbin, a cubin or PTX. It is unpacked only as far as questions need.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/loaded_objects.h"
#include "base/mutex.h"
#include "code/binary/code_source.h"
#include "code/binary/cubin.h"
#include "code/binary/fatbin.h"
#include "code/binary/weak_functions.h"
#include "code/ptx/linker.h"
#include "code/ptx/module.h"

namespace ptrguard {

class KeptPtx;
class LineTables;

struct FoundPtx {
  std::shared_ptr<const ptx::Module> module;  // null if none was found
  CodeSource source = CodeSource::kNone;
};

// Every question takes the GPU's architecture, and is answered for the code that would run on it.
// Damaged code throws FormatError.
class CodeImage {
 public:
  // Code that is not part of a loaded library may be gone once the load returns, so it is copied. Null for an image
  // that is then too large to keep.
  static std::shared_ptr<CodeImage> from_memory(const void* image, KeptPtx* kept = nullptr);
  static std::shared_ptr<CodeImage> from_bytes(std::string bytes, KeptPtx* kept = nullptr);
  // A fatbin of a program's file, with the inputs of the program's device link. The bytes must outlive the image.
  static std::shared_ptr<CodeImage> from_file(Bytes fatbin, const std::vector<Bytes>& link_inputs);

  // The symbols of the kernels that would run.
  std::vector<std::string> kernels(int architecture);
  std::optional<Layout> layout(const std::string& kernel, int architecture);
  // Null where no PTX is found for this kernel, or only that of another architecture's code. A weak function has no
  // body in it unless the link is sure to have chosen that code.
  std::shared_ptr<const ptx::Module> ptx(const std::string& kernel, int architecture) {
    return find_ptx(kernel, architecture).module;
  }
  FoundPtx find_ptx(const std::string& kernel, int architecture);
  // Of every kernel and variable: one module for each input of a link, or one for all.
  std::vector<std::shared_ptr<const ptx::Module>> all_ptx(int architecture);
  // The cubin that runs, unpacked, and its lines. Both are null where the driver compiles the code.
  std::shared_ptr<const std::string> cubin(int architecture);
  std::shared_ptr<const LineTables> line_tables(int architecture);
  // PTX that the whole image could be replaced with. Null where it was linked from several parts.
  std::shared_ptr<const ptx::Module> whole_ptx(int architecture);
  // Where there is none such: all the PTX that is found for the cubin, which may lack some of its code. Null if none.
  std::shared_ptr<const ptx::Module> gathered_ptx(int architecture);
  // By symbol. Empty where the driver compiles the code.
  std::map<std::string, int> registers(int architecture);
  // As Cubin::words_read tells. The first question scans all the machine code.
  std::optional<std::vector<bool>> words_read(const std::string& kernel, int architecture);
  std::optional<uint64_t> variable_size(const std::string& symbol, int architecture);
  // The target of the PTX that the running code is compiled from.
  std::optional<int> virtual_architecture(int architecture);
  // 0 for bare PTX, which suits any.
  int newest_architecture() const;
  // Takes a demangled name.
  bool has_variable(const std::string& name, uint64_t size, int architecture);

 private:
  // A fatbin, or a bare cubin or PTX text described as a fatbin of one entry.
  struct Part {
    std::vector<FatbinEntry> entries;
    std::map<const FatbinEntry*, std::shared_ptr<const ptx::Module>> parsed;
  };
  struct CubinFacts {
    std::map<std::string, Layout> kernels;
    std::map<std::string, uint64_t> variables;
    int virtual_architecture = 0;
    Definitions definitions;
  };

  struct HiddenPtx {
    std::shared_ptr<const ptx::Module> inside, kept;
    std::string problem;
  };

  // The answer lasts as long as this object, and never changes.
  const std::map<std::string, uint64_t>& variables(int architecture);
  void add_part(Bytes bytes);
  void require_loaded() const;
  const FatbinEntry* cubin_entry(int architecture) const;
  const std::shared_ptr<const std::string>& unpacked(const FatbinEntry& cubin);
  const std::shared_ptr<const LineTables>& lines_of(const FatbinEntry& cubin);
  const CubinFacts& facts(const FatbinEntry& cubin);
  std::shared_ptr<const ptx::Module> running_ptx(Part& part, int architecture);
  LinkInput as_link_input(Part& part, int architecture);
  std::set<std::string_view> replaced_in(const ptx::Module& input, int architecture);
  std::shared_ptr<const ptx::Module> as_linked(const std::shared_ptr<const ptx::Module>& input, int architecture);
  std::shared_ptr<const ptx::Module> entry_with(const std::string& kernel, int architecture);
  const std::vector<ptx::LinkPart>& link_parts(int architecture);
  std::shared_ptr<const ptx::Module> joined_inputs(int architecture);
  // Null unless the inputs' own PTX leaves that in doubt.
  std::shared_ptr<const ptx::Module> as_the_linker_chose(int architecture);
  std::shared_ptr<const ptx::Module> with_other_inputs(const std::shared_ptr<const ptx::Module>& entry,
                                                       int architecture);
  const HiddenPtx& hidden_ptx(const FatbinEntry& cubin);

  Mutex mutex_{LockRank::kCodeImage};
  KeptPtx* kept_ = nullptr;
  std::string copy_;
  std::optional<LoadedObject> lender_;  // where the bytes are not a copy
  std::vector<Part> parts_;             // the image itself, then the inputs of its device link
  std::map<const FatbinEntry*, std::shared_ptr<const std::string>> unpacked_;
  std::map<const FatbinEntry*, std::shared_ptr<const LineTables>> lines_;
  std::map<const FatbinEntry*, CubinFacts> cubins_;
  std::map<const FatbinEntry*, HiddenPtx> hidden_;
  std::map<int, std::vector<ptx::LinkPart>> link_parts_;
  std::map<int, std::shared_ptr<const ptx::Module>> joined_;
  std::map<const FatbinEntry*, std::map<std::string, std::vector<bool>>> words_read_;
  std::map<std::pair<const ptx::Module*, int>, std::shared_ptr<const ptx::Module>> linked_;
  std::map<const ptx::Module*, std::map<std::string, uint64_t>> ptx_variables_;
};

}  // namespace ptrguard
