// What a kernel can do with its arguments, for any values at all. Each answer errs on the side of "it may".
#pragma once

#include <vector>

#include "code/ir/program.h"

namespace ptrguard::ptx {

// A word that escapes and is loaded again counts from there on as a loaded value, not as this word.
struct WordUse {
  uint64_t deciding_bytes = 0;    // 0xff for each byte that can decide an address or a branch
  bool dereferenced = false;      // can be the pointer in a global access or an indirect call
  bool feeds_an_address = false;  // in any way, as an index too
  bool written_through = false;
  bool escapes = false;  // can be stored to global memory, or printed
};

class Summary {
 public:
  explicit Summary(const Program& program);

  const std::vector<WordUse>& words() const { return words_; }
  // Whether a value read from global or constant memory can be the pointer in an access.
  bool follows_loaded_pointers() const { return follows_loaded_pointers_; }
  // Whether such a value can decide an address or a branch.
  bool decided_by_memory() const { return decided_by_memory_; }
  // Whether it can write anywhere but through the words marked written_through.
  bool writes_elsewhere() const { return writes_elsewhere_; }

  struct Reach {
    std::vector<bool> words;
    bool loaded_pointers = false;
    std::vector<bool> members = {};  // those words that are read at a fixed place, and not by an index into a struct
  };
  // What these ops, with all that they call, can dereference.
  Reach dereferenced_by(const std::vector<uint32_t>& op_ids) const;
  // Whether another argument, or a value from memory, can have a part in an address that this word is the pointer of.
  bool may_add_data_to(uint32_t word) const;

 private:
  friend class FlowBuilder;

  using Node = uint32_t;
  struct Edge {
    Node from;
    bool carries_pointer;  // false where the result cannot be that value used as a pointer, as after a multiplication
  };
  struct ArgumentRead {
    Node node;
    uint32_t start, size;
  };

  std::vector<bool> sources_of(std::vector<Node> sinks, bool pointers_only) const;
  std::vector<bool> words_among(const std::vector<bool>& nodes, uint32_t widest_read = UINT32_MAX) const;

  // Values flow along a graph whose nodes are registers, kinds of memory, and the address that each op uses.
  std::vector<std::vector<Edge>> edges_into_;
  std::vector<ArgumentRead> argument_reads_;
  std::vector<Node> global_addresses_;
  std::vector<WordUse> words_;
  bool follows_loaded_pointers_ = false, decided_by_memory_ = false, writes_elsewhere_ = false;
};

}  // namespace ptrguard::ptx
