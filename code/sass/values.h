// What registers hold, as expressions. Equal expressions are one value, and each is simplified as it is made.
//
// Machine code computes a 64-bit number in halves. values_pairs.cpp finds the 64-bit expression again, by identities
// that hold for any numbers: a pattern that it misses costs knowledge, but never gives a wrong value.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "code/ir/op.h"

namespace ptrguard::sass {

using ptx::Code;
using ptx::Relation;

// A block's rank is the top byte of an address in its cluster's shared memory.
constexpr uint64_t kPlaceOfRank = 24;

// An index of Values' nodes.
enum class Id : uint32_t { kUndefined };

struct Node {
  enum class Kind : uint8_t {
    kUndefined,  // nothing has written the register, so correct code does not depend on it
    kUnknown,
    kLiteral,    // `number`
    kOperation,  // `code`, with a Half, a Relation or a Space as its `variant`
    kLow,
    kHigh,
    kCarry,    // whether the sum of its inputs carries `variant` or more; `number` has a bit for each one subtracted
    kMerge,    // of the cell `number` where ways meet, in the block `anchor`; with 64 bits, of its two inputs
    kResult,   // word `variant` of the effect `number`
    kSpecial,  // the Special `variant`, along the axis `number`
    // `variant` bytes at the offset `number` plus its input, if it has one. A parameter with no input has its own
    // number in the high half of that, and the offset counts from its start.
    kParameter,
    kConstant,
    kTableEntry,   // what the compiler's own bank holds at `number` plus its input
    kClusterKind,  // which row of the driver's tables is the launch's
    kStackLimit,   // which unoptimised code checks the stack pointer against
    // Addresses.
    kSymbol,
    kStackTop,
    kLocalWindow,   // where the thread's local memory is in the generic space
    kSharedWindow,  // and the block's shared memory
    kSharedStart,   // the address 0 of shared memory
    kOwnBlock,      // the part of an address in a cluster's shared memory that means this block's
    kDriverWord,    // 8 bytes at `number` of what the driver keeps before the parameters; `variant` 1 leads to those
    // The steps of a division by its input.
    kRoundedUp,
    kReciprocal,
    kInverse,  // the largest number divided by it
    // The steps by which a warp has one lane make an atomic for all.
    kActiveLanes,
    kLowerLanes,
    kLeader,
    kIsLeader,
    kIsWholeWarp,
    kFact,  // its first input holds, and so does the fact that is its second
  };

  Kind kind = Kind::kUndefined;
  uint8_t bits = 32;
  Code code = Code::kUnknown;
  bool is_signed = false;
  uint8_t variant = 0;
  std::array<Id, 3> inputs{};
  uint64_t number = 0;
  uint32_t anchor = 0;  // the last block that makes something it depends on

  bool is(Code wanted) const { return kind == Kind::kOperation && code == wanted; }
  bool operator==(const Node& other) const {
    return kind == other.kind && bits == other.bits && code == other.code && is_signed == other.is_signed &&
           variant == other.variant && inputs == other.inputs && number == other.number && anchor == other.anchor;
  }
};

class Values {
 public:
  // Of a sum.
  struct Term {
    Id value{};
    bool is_subtracted = false;
  };
  using Terms = std::array<Term, 3>;

  Values() : nodes_(1) {}

  // A copy, since making a value may move the nodes.
  Node operator[](Id id) const { return nodes_[static_cast<size_t>(id)]; }
  size_t size() const { return nodes_.size(); }
  std::optional<uint64_t> number_in(Id id) const;
  bool is_number(Id id, uint64_t number) const;
  // The value that a number was added to, and that number. A literal is added to nothing.
  std::pair<Id, uint64_t> split_offset(Id id) const;
  // What was added to make it, as far as a few levels go.
  std::vector<Id> addends_of(Id id);
  bool is_in_own_block(Id address);

  Id make(Node node);
  Id leaf(Node::Kind kind, uint8_t bits, uint64_t number = 0, uint8_t variant = 0, Id input = {});
  // No other value equals it.
  Id unknown(uint8_t bits = 32);
  Id literal(uint64_t number, uint8_t bits = 32);
  Id truth(bool holds) { return literal(holds ? 1 : 0, 1); }
  // As it is, with no simplification. A conversion has the width of its source as its `variant`.
  Id operation(Code code, std::array<Id, 3> inputs, bool is_signed = false, uint8_t variant = 0, uint8_t bits = 0);

  Id add(Id a, Id b);
  Id negate(Id a);
  Id sum(const Terms& terms);
  Id multiply(Id a, Id b);
  Id multiply_wide(Id a, Id b, bool is_signed);
  Id multiply_high(Id a, Id b, bool is_signed);
  Id invert(Id a);
  Id logic(Code code, Id a, Id b);
  // Bit i of the table is the result where the inputs' bits spell i.
  Id look_up(const std::array<Id, 3>& inputs, uint8_t table);
  Id shift_left(Id a, Id count);
  Id shift_right(Id a, Id count, bool is_signed);
  Id extend(Id a, bool is_signed);
  Id low_bits(Id a, uint32_t count, bool is_signed);
  Id permute(Id a, Id b, Id selectors);
  Id compare(Relation relation, Id a, Id b, bool is_signed);
  Id select(Id condition, Id a, Id b);
  Id as_number(Id predicate, uint8_t bits = 32) { return select(predicate, literal(1, bits), literal(0, bits)); }

  Id with_fact(Id facts, Id predicate);
  Id common_facts(Id a, Id b) const;
  // What a value comes to where the facts hold.
  Id given(Id value, Id facts);

  Id low(Id a);
  Id high(Id a);
  Id pair(Id low_half, Id high_half);
  // Nothing unless they are the halves of one value that was computed, loaded or passed as such.
  std::optional<Id> true_pair(Id low_half, Id high_half, int depth = 0);
  // Makes known that `low_half` is another way to write that half of `whole`. Returns its high half.
  Id high_beside(Id low_half, Id whole);
  void know_pair(Id low_half, Id high_half, Id whole);
  Id carry(const Terms& terms, uint8_t at_least);
  static Terms terms_of(const Node& carry);
  // Of the terms as unsigned numbers, where a subtracted one is its complement plus 1.
  Id wide_sum(const Terms& terms);
  // Here a subtracted term is its complement alone.
  Id sum_with_carries(const Terms& terms, Id first_carry, Id second_carry);
  Id compare_with_low_halves(Relation relation, Id a, Id b, bool is_signed, Id of_low_halves);

 private:
  struct NodeHash {
    size_t operator()(const Node& node) const;
  };

  uint8_t bits_of(Id a, Id b) const { return (*this)[a != Id::kUndefined ? a : b].bits; }
  std::optional<Id> remainder(Id a, Id b);
  std::optional<Id> cancelled_in_xor(Id a, Id b);
  bool is_made_of(Id value, Id part) const;
  Id with_same_low_bytes(Id a, uint32_t bytes);
  Id from_table(const std::array<Id, 3>& inputs, uint8_t table);
  std::optional<Id> signed_division(Id condition, Id a, Id b);
  std::optional<bool> follows_from(Id predicate, Id facts) const;

  std::optional<Id> generic_address(Id window, Id offset);
  // The sum, if the second term undoes a part of the first.
  std::optional<Id> without_local_window(Id a, Id b);
  std::optional<Id> pair_of_leaves(const Node& low_half, const Node& high_half);
  std::optional<Id> pair_of_operations(Id low_half, Id high_half, int depth);
  std::optional<Id> pair_with_addends(Id low_half, Id high_half, int depth);
  std::optional<Id> whole_product(Id narrow, std::vector<Id>& addends, int depth);
  std::optional<Id> other_factor(Id product, Id factor);
  Id pair_at_depth(Id low_half, Id high_half, int depth);
  int likeness_to_pair(Id low_half, Id high_half);
  std::optional<Terms> terms_behind(Id first_carry, Id second_carry);

  std::vector<Node> nodes_;
  std::unordered_map<Node, Id, NodeHash> ids_;
  std::unordered_map<uint64_t, std::optional<Id>> pairs_;  // by both halves
};

}  // namespace ptrguard::sass
