#include "code/rehearse/summary.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "code/rehearse/value.h"

namespace ptrguard::ptx {
namespace {

using Kind = Slot::Kind;

// The graph's first nodes. One node for each op's address follows, in the order of the ops' ids.
enum FixedNode : uint32_t {
  kLocalMemory,
  kSharedMemory,
  kLoadedValue,      // source: anything read from global or constant memory
  kVariableAddress,  // source: the address of a global variable, or one written as a number
  kDecision,         // sinks from here on
  kWrittenAddress,
  kEscape,
  kFirstOp,
};

bool carries_pointer(const Op& op, size_t input) {
  switch (op.code) {
    case Code::kMultiplyAddWithCarry:
    case Code::kMultiplyAdd: return input == 2;
    case Code::kSubtractWithBorrow:
    case Code::kSubtract: return input == 0;
    case Code::kSelect: return input < 2;
    case Code::kMultiply:
    case Code::kDivide:
    case Code::kRemainder:
    case Code::kCompare:
    case Code::kIsInSpace:
    case Code::kCountOnes:
    case Code::kCountLeadingZeros: return false;
    // An index is scaled by a few bits. A pointer is shifted by whole bytes when it is put together from parts.
    case Code::kShiftLeft: return input == 0 && (op.inputs[1].kind != Kind::kLiteral || op.inputs[1].value >= 8);
    case Code::kOpaque: return op.type.bits == 0 || op.type.is_integer || op.type.bits > 64;
    default: return true;
  }
}

// Code that is compiled at run time may have addresses built in. Masks are as large, but are not added or copied.
bool is_literal_address(const Op& op, const Slot& slot) {
  const bool passes_it_on = op.code == Code::kMove || op.code == Code::kAdd || op.code == Code::kMultiplyAdd ||
                            op.code == Code::kSelect || op.code == Code::kFromGeneric || op.code >= Code::kLoad;
  return passes_it_on && slot.kind == Kind::kLiteral && looks_like_address(slot.value);
}

}  // namespace

class FlowBuilder {
 public:
  using Node = Summary::Node;

  FlowBuilder(const Program& program, Summary& summary) : program_(program), summary_(summary) {
    Node next = kFirstOp + program.op_count;
    for (const Routine& routine : program.routines) {
      bases_.push_back(next);
      next += 1 + routine.register_count + static_cast<Node>(routine.frame.size());
    }
    summary.edges_into_.resize(next);
    whole_arguments_.assign(program.arguments.size(), kNoIndex);
    for (routine_ = 0; routine_ < program.routines.size(); ++routine_) {
      find_aliases();
      for (const Op& op : program.routines[routine_].ops) add(op);
    }
  }

  // All that a routine dereferences flows here.
  Node accesses_of(size_t routine) const { return bases_[routine]; }

 private:
  void flow(Node from, Node to, bool carries = true) {
    if (from != kNoIndex && to != kNoIndex) summary_.edges_into_[to].push_back({from, carries});
  }

  Node storage(size_t routine, const Slot& slot) const {
    if (slot.kind == Kind::kRegister) return bases_[routine] + 1 + slot.index;
    if (slot.kind == Kind::kFrame) return bases_[routine] + 1 + program_.routines[routine].register_count + slot.index;
    return kNoIndex;
  }

  Node read_argument(uint32_t start, uint32_t size) {
    const auto node = static_cast<Node>(summary_.edges_into_.size());
    summary_.edges_into_.emplace_back();
    summary_.argument_reads_.push_back({node, start, size});
    return node;
  }

  // An argument's address stands for all of its bytes, since loads through it may reach any of them.
  Node value(const Slot& slot) {
    if (slot.kind == Kind::kVariable)
      return program_.variables[slot.index].space == Space::kGlobal ? Node{kVariableAddress} : kNoIndex;
    if (slot.kind == Kind::kFrame) {  // from here on it can be reached as local memory
      flow(storage(routine_, slot), kLocalMemory);
      flow(kLocalMemory, storage(routine_, slot));
      return kNoIndex;
    }
    if (slot.kind != Kind::kArgument) return storage(routine_, slot);
    Node& whole = whole_arguments_[slot.index];
    if (whole == kNoIndex)
      whole = read_argument(program_.arguments[slot.index].start, program_.arguments[slot.index].size);
    return whole;
  }

  // Compilers often read a struct argument through a register that only ever holds its address.
  void find_aliases() {
    const Routine& routine = program_.routines[routine_];
    aliases_.assign(routine.register_count, Slot());
    for (const Op& op : routine.ops) {
      for (const Slot& result : op.results) {
        if (result.kind != Kind::kRegister) continue;
        Slot& alias = aliases_[result.index];
        const bool first = alias.kind == Kind::kNone;
        alias.kind = Kind::kUnknown;
        if (first && op.code == Code::kMove && op.inputs[0].kind == Kind::kArgument) alias = op.inputs[0];
      }
    }
  }

  void flow_to_results(Node from, const Op& op, bool carries = true) {
    for (const Slot& result : op.results) flow(from, storage(routine_, result), carries);
  }

  bool add_argument_load(const Op& op) {
    const Slot base = op.address.kind == Kind::kRegister ? aliases_[op.address.index] : op.address;
    if (op.space != Space::kParam || base.kind != Kind::kArgument) return false;
    const Argument argument = program_.arguments[base.index];
    const uint32_t lane = op.type.bits / 8U;
    uint64_t offset = base.value + op.offset;
    for (const Slot& result : op.results) {
      if (offset < argument.size) {
        const auto at = static_cast<uint32_t>(offset);
        flow(read_argument(argument.start + at, std::min(lane, argument.size - at)), storage(routine_, result));
      }
      offset += lane;
    }
    return true;
  }

  void add_load(const Op& op, Node address) {
    if (op.space == Space::kParam || op.space == Space::kGeneric)
      flow_to_results(address, op, op.space == Space::kParam);
    if (op.space == Space::kGeneric) {  // it may point at an argument whose address was taken
      flow_to_results(kLocalMemory, op);
    }
    if (op.space == Space::kLocal || op.space == Space::kParam) flow_to_results(kLocalMemory, op);
    if (op.space == Space::kGeneric || op.space == Space::kShared || op.space == Space::kOther)
      flow_to_results(kSharedMemory, op);
    if (may_be_global(op.space) || op.space == Space::kConst)
      flow_to_results(kLoadedValue, op, op.type.is_integer || op.type.bits >= 64);
  }

  void add_store(const Op& op, Node stored) {
    if (op.space == Space::kGeneric || op.space == Space::kLocal || op.space == Space::kParam)
      flow(stored, kLocalMemory);
    if (op.space == Space::kGeneric || op.space == Space::kShared || op.space == Space::kOther)
      flow(stored, kSharedMemory);
    if (may_be_global(op.space)) flow(stored, kEscape);
  }

  void use_as_address(const Op& op, Space space, Node address, bool writes) {
    flow(address, kDecision);
    if (!may_be_global(space)) return;
    flow(address, kFirstOp + op.id);
    summary_.global_addresses_.push_back(kFirstOp + op.id);
    if (writes) flow(address, kWrittenAddress);
  }

  Node pointer(const Op& op, const Slot& slot) { return is_literal_address(op, slot) ? kVariableAddress : value(slot); }

  void add_copy(const Op& op) {
    use_as_address(op, op.space, pointer(op, op.address), false);
    for (const Slot& input : op.inputs) flow(value(input), kDecision);
    if (op.other_addresses.empty()) return;
    use_as_address(op, op.destination_space, pointer(op, op.other_addresses[0].base), true);
    if (may_be_global(op.space)) flow(kLoadedValue, kSharedMemory);
    if (may_be_global(op.destination_space)) flow(kSharedMemory, kEscape);
  }

  void add_access(const Op& op) {
    if (op.code >= Code::kAsyncCopy) return add_copy(op);
    if (op.code == Code::kLoad && add_argument_load(op)) return;
    if (op.space == Space::kParam && op.address.kind == Kind::kFrame) {  // the parameter or result of a call
      const Node variable = storage(routine_, op.address);
      flow_to_results(variable, op);
      for (const Slot& input : op.inputs) flow(pointer(op, input), variable);
      return;
    }
    const Node address = pointer(op, op.address);
    use_as_address(op, op.space, address, op.writes_memory);
    if (op.code != Code::kStore) add_load(op, address);
    for (const Slot& input : op.inputs) op.writes_memory ? add_store(op, value(input)) : flow(value(input), kDecision);
  }

  Node passed(const Slot& slot) { return slot.kind == Kind::kFrame ? storage(routine_, slot) : value(slot); }

  void add_call(const Op& op) {
    const Routine& callee = program_.routines[op.target];
    for (size_t i = 0; i < op.inputs.size(); ++i) flow(passed(op.inputs[i]), storage(op.target, callee.parameters[i]));
    for (size_t i = 0; i < op.results.size(); ++i)
      flow(storage(op.target, callee.results[i]), storage(routine_, op.results[i]));
    flow(accesses_of(op.target), kFirstOp + op.id);
  }

  // Code that is not modelled may dereference all that it is given, and all that this leads to.
  void add_unmodelled(const Op& op) {
    const bool arbitrary = op.code != Code::kOpaqueAccess;
    if (op.starts_a_grid) flow(kLoadedValue, kWrittenAddress);
    std::vector<Node> given{value(op.address)};
    for (const Slot& input : op.inputs) given.push_back(arbitrary ? passed(input) : value(input));
    if (arbitrary) given.insert(given.end(), {kLocalMemory, kSharedMemory, kLoadedValue});
    for (const Node node : given) {
      use_as_address(op, op.space, node, op.writes_memory || arbitrary);
      flow_to_results(node, op);
      if (arbitrary) flow(node, kEscape);
      if (!arbitrary && op.writes_memory) add_store(op, node);
    }
    if (!arbitrary) add_load(op, kNoIndex);
    if (!arbitrary && op.results.empty()) flow(kLoadedValue, kSharedMemory);  // it may be a copy
    flow_to_results(kLoadedValue, op);
  }

  void add(const Op& op) {
    flow(kFirstOp + op.id, accesses_of(routine_));
    const Node guard = value(op.guard);
    if (op.code >= Code::kLoad && op.code != Code::kOpaque) flow(guard, kDecision, false);
    flow_to_results(guard, op, false);
    if (is_modelled_access(op.code)) {
      add_access(op);
    } else if (op.code == Code::kCall && op.target != kNoIndex) {
      add_call(op);
    } else if (op.code == Code::kCall || op.code == Code::kOpaqueAccess || op.code == Code::kUnknown) {
      add_unmodelled(op);
    } else {
      if (op.prints) flow(kLocalMemory, kEscape);
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        const Node input =
            op.code == Code::kOpaque || op.code == Code::kTrap ? passed(op.inputs[i]) : value(op.inputs[i]);
        flow_to_results(is_literal_address(op, op.inputs[i]) ? kVariableAddress : input, op, carries_pointer(op, i));
        // A generic pointer to an argument is read by generic loads, which take from local memory.
        if (op.code == Code::kToGeneric && op.space == Space::kParam) flow(input, kLocalMemory);
      }
    }
  }

  const Program& program_;
  Summary& summary_;
  std::vector<Node> bases_, whole_arguments_;
  std::vector<Slot> aliases_;
  size_t routine_ = 0;
};

Summary::Summary(const Program& program) : words_(program.argument_words) {
  const FlowBuilder builder(program, *this);
  const std::vector<bool> deciding = sources_of({kDecision}, false);
  const std::vector<bool> dereferenced = sources_of({builder.accesses_of(0)}, true);
  const std::vector<bool> written = sources_of({kWrittenAddress}, true);
  decided_by_memory_ = deciding[kLoadedValue];
  follows_loaded_pointers_ = dereferenced[kLoadedValue];
  writes_elsewhere_ = written[kLoadedValue] || written[kVariableAddress];

  const std::vector<bool> dereferenced_words = words_among(dereferenced), written_words = words_among(written);
  const std::vector<bool> escaping_words = words_among(sources_of({kEscape}, true));
  const std::vector<bool> feeding_words = words_among(sources_of({builder.accesses_of(0)}, false));
  for (size_t i = 0; i < words_.size(); ++i)
    words_[i] = {0, dereferenced_words[i], feeding_words[i], written_words[i], escaping_words[i]};
  for (const ArgumentRead& read : argument_reads_) {
    for (uint32_t at = read.start; deciding[read.node] && at < read.start + read.size; ++at) {
      words_[at / kWordBytes].deciding_bytes |= uint64_t{0xff} << (at % kWordBytes * 8);
    }
  }
}

Summary::Reach Summary::dereferenced_by(const std::vector<uint32_t>& op_ids) const {
  std::vector<Node> sinks(op_ids.size());
  std::transform(op_ids.begin(), op_ids.end(), sinks.begin(), [](uint32_t id) { return kFirstOp + id; });
  const std::vector<bool> sources = sources_of(std::move(sinks), true);
  return {words_among(sources), sources[kLoadedValue], words_among(sources, kWordBytes)};
}

bool Summary::may_add_data_to(uint32_t word) const {
  std::vector<std::vector<Node>> carried_to(edges_into_.size());
  for (Node node = 0; node < edges_into_.size(); ++node) {
    for (const Edge& edge : edges_into_[node]) {
      if (edge.carries_pointer) carried_to[edge.from].push_back(node);
    }
  }
  std::vector<Node> pending, addresses;
  for (const ArgumentRead& read : argument_reads_) {
    if (read.start / kWordBytes <= word && word <= (read.start + read.size - 1) / kWordBytes)
      pending.push_back(read.node);
  }
  std::vector<bool> holds_it(edges_into_.size());
  while (!pending.empty()) {
    const Node node = pending.back();
    pending.pop_back();
    if (holds_it[node]) continue;
    holds_it[node] = true;
    pending.insert(pending.end(), carried_to[node].begin(), carried_to[node].end());
  }
  std::copy_if(global_addresses_.begin(), global_addresses_.end(), std::back_inserter(addresses),
               [&](Node address) { return holds_it[address]; });
  const std::vector<bool> sources = sources_of(std::move(addresses), false);
  std::vector<bool> words = words_among(sources);
  words[word] = false;
  return sources[kLoadedValue] || std::find(words.begin(), words.end(), true) != words.end();
}

std::vector<bool> Summary::sources_of(std::vector<Node> sinks, bool pointers_only) const {
  std::vector<bool> reached(edges_into_.size());
  while (!sinks.empty()) {
    const Node node = sinks.back();
    sinks.pop_back();
    for (const Edge& edge : edges_into_[node]) {
      if (reached[edge.from] || (pointers_only && !edge.carries_pointer)) continue;
      reached[edge.from] = true;
      sinks.push_back(edge.from);
    }
  }
  return reached;
}

std::vector<bool> Summary::words_among(const std::vector<bool>& nodes, uint32_t widest_read) const {
  std::vector<bool> words(words_.size());
  for (const ArgumentRead& read : argument_reads_) {
    if (!nodes[read.node] || read.size > widest_read) continue;
    std::fill(words.begin() + read.start / kWordBytes, words.begin() + (read.start + read.size - 1) / kWordBytes + 1,
              true);
  }
  return words;
}

}  // namespace ptrguard::ptx
