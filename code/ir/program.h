// The one form of a kernel. A front end makes it, and every analysis and every pass works on it.
//
// As it is made, its branches name labels and its calls name routines, so ops can be added and moved freely. Linking
// fills in the members that say "once linked", after which it can be run.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "base/shape.h"
#include "code/ir/op.h"

namespace ptrguard::ptx {

struct Register {
  Type type;
  std::string_view name;  // for dumps, if it has one
};

struct FrameVariable : Variable {
  uint64_t offset = 0;  // once linked
};

// The names that source locations refer to, which all the kernels of a module share.
struct SourceNames {
  std::map<uint32_t, std::string> files;
  std::string functions;  // each ends with a null
};

struct SourceLocation {
  uint32_t file = 0, line = 0;
  uint32_t function = kNoIndex;  // of inlined code: where its name starts
  uint32_t caller = kNoIndex;    // the location it was inlined at
};

// What a kernel demands of its launches.
struct LaunchDemands {
  std::optional<Dim3> block, largest_block, cluster;
  uint32_t most_registers = 0, least_blocks_at_once = 0;  // 0 for no demand
  bool grid_counts_clusters = false;                      // so the launch shape is not what the special registers hold
};

struct Routine {
  std::string_view name;
  bool is_kernel = false, has_body = false;
  bool hides_registers = false;  // it has some that no slot can name, such as vectors
  std::vector<Op> ops;           // the last does not go on; none if the body is missing or not needed
  std::vector<Slot> results, parameters;
  std::vector<Variable> arguments;   // a kernel's parameters
  std::vector<FrameVariable> frame;  // local variables, and the parameters and results of calls
  std::vector<Register> registers;
  std::vector<SourceLocation> locations;
  LaunchDemands demands;
  uint32_t label_count = 0;
  std::string_view notation;  // of its attributes, for the front end that read it
  // Once linked.
  uint64_t frame_bytes = 0;
  uint32_t register_count = 0;

  Slot add_register(Type type, std::string_view register_name = {});
  Slot add_to_frame(const Variable& variable);
  // 1 for a predicate; 0 if the slot is no register.
  uint32_t bits_of(const Slot& slot) const { return slot.is_register() ? registers[slot.index].type.bits : 0; }
};

// The arguments of a launch are held in one buffer where each starts on a word of its own, padded with zeros.
// That depends on their sizes alone, not on the offsets that one architecture gives them.
constexpr uint32_t kWordBytes = 8;

struct Argument {
  uint32_t start = 0, size = 0;  // in that buffer
};

// Holds the text of a program's names and notations. What it gives out stays where it is when the pool is moved.
class StringPool {
 public:
  const std::string& keep(std::string_view text) { return *strings_->emplace(text).first; }

 private:
  std::unique_ptr<std::unordered_set<std::string>> strings_ = std::make_unique<std::unordered_set<std::string>>();
};

struct Program {
  std::vector<Routine> routines;    // to be linked, it must have a kernel first
  std::vector<Variable> variables;  // global, constant and shared ones that the code names
  std::vector<std::string_view> unknown_operands{1};
  std::shared_ptr<const SourceNames> source_names = std::make_shared<const SourceNames>();
  StringPool strings;
  // Once linked.
  std::vector<Argument> arguments;
  uint32_t argument_words = 0, op_count = 0;
  bool uses_device_heap = false, copies_through_maps = false;

  // The variable that the slot is an address in. Null if it is anything else.
  const Variable* variable_of(const Routine& routine, const Slot& slot) const;
  // With a mangled name, which is empty unless the code was inlined.
  SourceFrame frame_at(const SourceLocation& location) const;
  // Once linked: where this op stands in the source, innermost inlined function first.
  std::vector<SourceFrame> source_of(const Op& op) const;
};

// Is shown a routine after each pass over it, to dump or to verify it.
using PassObserver = std::function<void(std::string_view pass, const Program&, const Routine&)>;

}  // namespace ptrguard::ptx
