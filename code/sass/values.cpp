#include "code/sass/values.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/hash.h"
#include "code/rehearse/bit_operations.h"

namespace ptrguard::sass {
namespace {

using NodeKind = Node::Kind;
using ptx::Half;

constexpr size_t kMostNodes = 1 << 21;
// The tables of the three inputs themselves.
constexpr std::array<uint8_t, 3> kInputTables{0xf0, 0xcc, 0xaa};

uint64_t all_ones(uint8_t bits) { return ptx::unsigned_type(bits).mask(); }

// The table with one input held at a value.
uint8_t restricted(uint8_t table, size_t input, bool value) {
  const unsigned distance = 4U >> input;
  const unsigned kept = table & (value ? kInputTables[input] : ~kInputTables[input]) & 0xffU;
  return static_cast<uint8_t>(kept | (value ? kept >> distance : kept << distance));
}

}  // namespace

size_t Values::NodeHash::operator()(const Node& node) const {
  const auto input = [&](size_t i) { return static_cast<uint64_t>(node.inputs[i]); };
  const uint64_t shape = static_cast<uint64_t>(node.kind) << 24 | static_cast<uint64_t>(node.code) << 16 |
                         uint64_t{node.variant} << 8 | node.bits;
  return Hash().add(input(0) << 32 | input(1)).add(input(2) << 32 | shape).add(node.number).add(node.anchor).value();
}

Id Values::make(Node node) {
  if (nodes_.size() == kMostNodes) throw FormatError("the kernel computes more than 2,097,152 values");
  for (const Id input : node.inputs) node.anchor = std::max(node.anchor, (*this)[input].anchor);
  const auto fresh = static_cast<Id>(nodes_.size());
  const bool is_unique = node.kind == NodeKind::kUnknown || node.kind == NodeKind::kActiveLanes;
  const Id id = is_unique ? fresh : ids_.try_emplace(node, fresh).first->second;
  if (id == fresh) nodes_.push_back(node);
  return id;
}

Id Values::leaf(NodeKind kind, uint8_t bits, uint64_t number, uint8_t variant, Id input) {
  return make({kind, bits, Code::kUnknown, false, variant, {input}, number});
}

Id Values::unknown(uint8_t bits) { return leaf(NodeKind::kUnknown, bits); }
Id Values::literal(uint64_t number, uint8_t bits) { return leaf(NodeKind::kLiteral, bits, number & all_ones(bits)); }

std::optional<uint64_t> Values::number_in(Id id) const {
  const Node node = (*this)[id];
  return node.kind == NodeKind::kLiteral ? std::make_optional(node.number) : std::nullopt;
}

bool Values::is_number(Id id, uint64_t number) const { return number_in(id) == (number & all_ones((*this)[id].bits)); }

std::pair<Id, uint64_t> Values::split_offset(Id id) const {
  const Node node = (*this)[id];
  if (node.kind == NodeKind::kLiteral) return {Id::kUndefined, ptx::sign_extended(node.number, node.bits)};
  const auto offset = node.is(Code::kAdd) ? number_in(node.inputs[1]) : std::nullopt;
  return offset ? std::make_pair(node.inputs[0], ptx::sign_extended(*offset, node.bits))
                : std::make_pair(id, uint64_t{0});
}

std::vector<Id> Values::addends_of(Id id) {
  constexpr size_t kMostAddends = 12;
  std::vector<Id> addends{id};
  for (size_t i = 0; i < addends.size() && addends.size() < kMostAddends;) {
    const Node node = (*this)[addends[i]];
    if (!node.is(Code::kAdd) && !node.is(Code::kSubtract)) {
      ++i;
      continue;
    }
    addends[i] = node.inputs[0];
    addends.push_back(node.is(Code::kAdd) ? node.inputs[1] : negate(node.inputs[1]));
  }
  return addends;
}

bool Values::is_in_own_block(Id address) {
  const std::vector<Id> addends = addends_of(address);
  return std::count(addends.begin(), addends.end(), leaf(NodeKind::kOwnBlock, 32)) == 1;
}

Id Values::operation(Code code, std::array<Id, 3> inputs, bool is_signed, uint8_t variant, uint8_t bits) {
  return make(
      {NodeKind::kOperation, bits != 0 ? bits : bits_of(inputs[0], inputs[1]), code, is_signed, variant, inputs});
}

Id Values::add(Id a, Id b) {
  if (const auto rest = remainder(a, b)) return *rest;
  if (number_in(a)) std::swap(a, b);
  const uint8_t bits = bits_of(a, b);
  if (const auto number = number_in(b)) {
    const auto [base, offset] = split_offset(a);
    const Id total = literal(offset + *number, bits);
    if (number_in(a)) return total;
    return is_number(total, 0) ? base : operation(Code::kAdd, {base, total}, false, 0, bits);
  }
  if ((*this)[a].is(Code::kNegate)) std::swap(a, b);
  for (const auto rest : {without_local_window(a, b), without_local_window(b, a)}) {
    if (rest) return *rest;
  }
  if ((*this)[b].is(Code::kNegate)) return operation(Code::kSubtract, {a, (*this)[b].inputs[0]});
  if (const auto address = generic_address(a, b)) return *address;
  if (const auto address = generic_address(b, a)) return *address;
  return operation(Code::kAdd, {a, b});
}

// A caller adds the window to make a local address generic, and its callee takes it off again.
std::optional<Id> Values::without_local_window(Id a, Id b) {
  const bool is_subtracted = (*this)[b].is(Code::kNegate);
  const Id window = is_subtracted ? (*this)[b].inputs[0] : b;
  const bool is_half = (*this)[window].kind == NodeKind::kLow;
  if ((*this)[is_half ? (*this)[window].inputs[0] : window].kind != NodeKind::kLocalWindow) return std::nullopt;
  const auto [base, offset] = split_offset(a);
  const Node sum = (*this)[base];
  if (!is_half) {
    if (!is_subtracted || !sum.is(Code::kToGeneric) || sum.variant != static_cast<uint8_t>(ptx::Space::kLocal))
      return std::nullopt;
    return add(extend(sum.inputs[0], false), literal(offset, 64));
  }
  if (is_subtracted && base == window) return literal(offset);
  if (!sum.is(is_subtracted ? Code::kAdd : Code::kSubtract)) return std::nullopt;
  if (sum.inputs[1] == window) return add(sum.inputs[0], literal(offset));
  if (is_subtracted && sum.inputs[0] == window) return add(sum.inputs[1], literal(offset));
  return std::nullopt;
}

Id Values::negate(Id a) {
  const Node node = (*this)[a];
  if (node.kind == NodeKind::kLiteral) return literal(0 - node.number, node.bits);
  return node.is(Code::kNegate) ? node.inputs[0] : operation(Code::kNegate, {a});
}

Id Values::sum(const Terms& terms) {
  const auto signed_value = [&](const Term& term) { return term.is_subtracted ? negate(term.value) : term.value; };
  // A number is added last, where an access can take it as its offset.
  Terms sorted = terms;
  if (number_in(sorted[0].value)) std::swap(sorted[0], sorted[2]);
  if (number_in(sorted[1].value)) std::swap(sorted[1], sorted[2]);
  // A pointer plus the distance between two others keeps an origin, and the sum of two pointers has none.
  if (sorted[2].is_subtracted && !number_in(sorted[2].value)) std::swap(sorted[1], sorted[2]);
  return add(add(signed_value(sorted[0]), signed_value(sorted[1])), signed_value(sorted[2]));
}

// Of a number and its quotient times the divisor, in either order.
std::optional<Id> Values::remainder(Id a, Id b) {
  for (int order = 0; order < 2; ++order, std::swap(a, b)) {
    const Node product = (*this)[(*this)[b].inputs[0]];
    for (size_t side = 0; side < 2 && (*this)[b].is(Code::kNegate) && product.is(Code::kMultiply); ++side) {
      const Node quotient = (*this)[product.inputs[side]];
      if (quotient.is(Code::kDivide) && product.variant == 0 && quotient.inputs[0] == a &&
          quotient.inputs[1] == product.inputs[1 - side])
        return operation(Code::kRemainder, quotient.inputs, quotient.is_signed);
    }
  }
  return std::nullopt;
}

Id Values::multiply(Id a, Id b) {
  if (number_in(a)) std::swap(a, b);
  const uint8_t bits = bits_of(a, b);
  if (const auto factor = number_in(b)) {
    if (const auto other = number_in(a)) return literal(*factor * *other, bits);
    if (*factor == 0) return b;
    if (is_number(b, UINT64_MAX)) return negate(a);
    if ((*factor & (*factor - 1)) == 0 && bits == 32)
      return shift_left(a, literal(static_cast<uint64_t>(__builtin_ctzll(*factor))));
    if (*factor == 1) return a;
  }
  const auto magnitude = [&](Id id) { return (*this)[id].is(Code::kNegate) ? (*this)[id].inputs[0] : id; };
  const Id product = operation(Code::kMultiply, {magnitude(a), magnitude(b)}, true);
  return (magnitude(a) != a) != (magnitude(b) != b) ? negate(product) : product;
}

Id Values::multiply_wide(Id a, Id b, bool is_signed) {
  if (number_in(a)) std::swap(a, b);
  if (number_in(a) || is_number(b, 0)) return multiply(extend(a, is_signed), extend(b, is_signed));
  return operation(Code::kMultiply, {a, b}, is_signed, static_cast<uint8_t>(Half::kWide), 64);
}

// As far as a product and its sign go.
bool Values::is_made_of(Id value, Id part) const {
  if ((*this)[value].is(Code::kNegate)) value = (*this)[value].inputs[0];
  const Node node = (*this)[value];
  const auto is_part = [&](Id id) {
    return id == part || ((*this)[id].is(Code::kNegate) && (*this)[id].inputs[0] == part);
  };
  return value == part || is_part(node.inputs[0]) || is_part(node.inputs[1]);
}

// A division multiplies by an inverse, which it has first made more exact by the high half of its product with its own
// error. It then corrects the quotient by up to 2. With an exact inverse and an exact quotient, neither changes
// anything.
Id Values::multiply_high(Id a, Id b, bool is_signed) {
  if ((*this)[b].kind == NodeKind::kInverse) std::swap(a, b);
  if (const Node inverse = (*this)[a]; inverse.kind == NodeKind::kInverse && !is_signed) {
    const Id divisor = inverse.inputs[0];
    if (!is_made_of(b, a)) return operation(Code::kDivide, {b, divisor});
    if (negate(b) == multiply(a, divisor) || negate(b) == multiply(divisor, a) || b == multiply(a, negate(divisor)))
      return literal(0);
  }
  return operation(Code::kMultiply, {a, b}, is_signed, static_cast<uint8_t>(Half::kHigh));
}

Id Values::invert(Id a) {
  const Node node = (*this)[a];
  if (node.kind == NodeKind::kLiteral) return literal(~node.number, node.bits);
  return node.is(Code::kNot) ? node.inputs[0] : operation(Code::kNot, {a});
}

// ptxas swaps two registers by three of these, and a half of a pointer must come out as itself.
std::optional<Id> Values::cancelled_in_xor(Id a, Id b) {
  if (a == b && a != Id::kUndefined) return literal(0, (*this)[a].bits);
  for (int order = 0; order < 2; ++order, std::swap(a, b)) {
    const Node mixed = (*this)[a];
    if (mixed.is(Code::kXor) && (mixed.inputs[0] == b || mixed.inputs[1] == b))
      return mixed.inputs[mixed.inputs[0] == b ? 1 : 0];
  }
  return std::nullopt;
}

Id Values::logic(Code code, Id a, Id b) {
  if (const auto rest = code == Code::kXor ? cancelled_in_xor(a, b) : std::nullopt) return *rest;
  if (number_in(a)) std::swap(a, b);
  const auto mask = number_in(b);
  if (!mask) return a == b && code != Code::kXor ? a : operation(code, {a, b});
  const uint8_t bits = (*this)[b].bits;
  if (const auto other = number_in(a))
    return literal(code == Code::kAnd ? *other & *mask : code == Code::kOr ? *other | *mask : *other ^ *mask, bits);
  if (*mask == 0) return code == Code::kAnd ? b : a;
  if (*mask == all_ones(bits)) return code == Code::kAnd ? a : code == Code::kOr ? b : invert(a);
  if (code == Code::kAnd && bits == 32) {
    const auto [base, offset] = split_offset(a);
    constexpr uint64_t kWithinStackAlignment = 15;
    if ((*this)[base].kind == NodeKind::kStackTop && (*mask | kWithinStackAlignment) == UINT32_MAX)
      return add(base, literal(offset & *mask));
    if (*mask <= UINT16_MAX) a = with_same_low_bytes(a, *mask <= UINT8_MAX ? 1 : 2);
  }
  return operation(code, {a, b}, false, 0, bits);
}

// A simpler value, in that what shares a register with a short number is left out.
Id Values::with_same_low_bytes(Id a, uint32_t bytes) {
  Node node = (*this)[a];
  if (node.kind == NodeKind::kParameter && node.variant > bytes) {
    node.variant = static_cast<uint8_t>(bytes);
    node.is_signed = false;
    return make(node);
  }
  const auto selectors = node.is(Code::kPermute) ? number_in(node.inputs[2]) : std::nullopt;
  const uint64_t used = bytes == 1 ? 0xf : 0xff;
  if (selectors && (*selectors & used) == (0x10 & used)) return node.inputs[0];
  return selectors && (*selectors & used) == (0x54 & used) ? node.inputs[1] : a;
}

Id Values::look_up(const std::array<Id, 3>& inputs, uint8_t table) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_number(inputs[i], 0) || is_number(inputs[i], UINT64_MAX))
      table = restricted(table, i, !is_number(inputs[i], 0));
  }
  return from_table(inputs, table);
}

// Splits off an input that joins the rest by one operation, if there is one.
Id Values::from_table(const std::array<Id, 3>& inputs, uint8_t table) {
  const uint8_t bits = bits_of(inputs[0], inputs[1]);
  if (table == 0 || table == 0xff) return literal(table == 0 ? 0 : UINT64_MAX, bits);
  size_t chooser = 0;
  for (size_t i = inputs.size(); i-- > 0;) {
    const uint8_t if_clear = restricted(table, i, false), if_set = restricted(table, i, true);
    if (if_clear == if_set) continue;
    chooser = i;
    if (if_clear == 0) return logic(Code::kAnd, from_table(inputs, if_set), inputs[i]);
    if (if_set == 0) return logic(Code::kAnd, from_table(inputs, if_clear), invert(inputs[i]));
    if (if_set == 0xff) return logic(Code::kOr, from_table(inputs, if_clear), inputs[i]);
    if (if_clear == 0xff) return logic(Code::kOr, from_table(inputs, if_set), invert(inputs[i]));
    if ((if_clear ^ if_set) == 0xff) return logic(Code::kXor, from_table(inputs, if_clear), inputs[i]);
  }
  const Id where_set = logic(Code::kAnd, from_table(inputs, restricted(table, chooser, true)), inputs[chooser]);
  return logic(Code::kOr, where_set,
               logic(Code::kAnd, from_table(inputs, restricted(table, chooser, false)), invert(inputs[chooser])));
}

Id Values::shift_left(Id a, Id count) {
  const Node node = (*this)[a];
  const auto distance = number_in(count);
  if (distance == uint64_t{0} || is_number(a, 0)) return a;
  if (distance && *distance >= node.bits) return literal(0, node.bits);
  if (distance && node.kind == NodeKind::kLiteral) return literal(node.number << *distance, node.bits);
  return operation(Code::kShiftLeft, {a, count}, false, 0, node.bits);
}

Id Values::shift_right(Id a, Id count, bool is_signed) {
  const Node node = (*this)[a];
  const auto distance = number_in(count);
  if (distance == uint64_t{0} || is_number(a, 0)) return a;
  if (distance == kPlaceOfRank && node.bits == 32 && is_in_own_block(a))
    return leaf(NodeKind::kSpecial, 32, 0, static_cast<uint8_t>(ptx::Special::kRankInCluster));
  if (distance && *distance < node.bits && node.kind == NodeKind::kLiteral) {
    const uint64_t shifted = node.number >> *distance;
    return literal(is_signed ? ptx::sign_extended(shifted, node.bits - static_cast<unsigned>(*distance)) : shifted,
                   node.bits);
  }
  return operation(Code::kShiftRight, {a, count}, is_signed, 0, node.bits);
}

Id Values::extend(Id a, bool is_signed) {
  if (const auto number = number_in(a)) return literal(is_signed ? ptx::sign_extended(*number, 32) : *number, 64);
  return operation(Code::kConvert, {a}, is_signed, 32, 64);
}

Id Values::low_bits(Id a, uint32_t count, bool is_signed) {
  if (count >= 32) return a;
  if (!is_signed || count == 0) return logic(Code::kAnd, a, literal(all_ones(static_cast<uint8_t>(count))));
  if (const auto number = number_in(a)) return literal(ptx::sign_extended(*number, count));
  if (count == 8 || count == 16)
    return operation(Code::kConvert, {with_same_low_bytes(a, count / 8)}, true, static_cast<uint8_t>(count), 32);
  return shift_right(shift_left(a, literal(32 - count)), literal(32 - count), true);
}

Id Values::permute(Id a, Id b, Id selectors) {
  const auto number = number_in(selectors);
  if (!number) return operation(Code::kPermute, {a, b, selectors}, false, 0, 32);
  const auto selector = [&](uint32_t byte) { return static_cast<uint32_t>(*number >> 4 * byte & 15); };
  // Most take a run of bytes from one input, and extend it.
  const uint32_t first = selector(0);
  uint32_t run = 1;
  while (run < 4 && selector(run) == first + run && (first + run) % 4 != 0) ++run;
  bool has_zeros = true, has_sign = true;
  for (uint32_t byte = run; byte < 4; ++byte) {
    has_zeros &= is_number(selector(byte) % 8 < 4 ? a : b, 0);
    has_sign &= selector(byte) == first + run - 1 + 8;
  }
  if (first < 8 && (has_zeros || has_sign))
    return low_bits(shift_right(first < 4 ? a : b, literal(uint64_t{first} % 4 * 8), false), 8 * run, !has_zeros);
  // A register that only fills up the rest may never have been written.
  const auto used_part = [&](Id input, uint32_t first_byte) {
    uint32_t bytes = 0;
    for (uint32_t byte = 0; byte < 4; ++byte) {
      if (selector(byte) % 8 - first_byte < 4) bytes = std::max(bytes, selector(byte) % 4 + 1);
    }
    return bytes == 0 || input == Id::kUndefined ? literal(0) : bytes <= 2 ? with_same_low_bytes(input, bytes) : input;
  };
  const Id first_input = used_part(a, 0);
  return operation(Code::kPermute, {first_input, used_part(b, 4), literal(*number & UINT16_MAX)}, false, 0, 32);
}

Id Values::compare(Relation relation, Id a, Id b, bool is_signed) {
  const Node left = (*this)[a], right = (*this)[b];
  if (left.kind == NodeKind::kUnknown && right.kind == NodeKind::kUnknown) return unknown(1);
  const auto holds = [&](uint64_t x, uint64_t y) {
    return is_signed ? ptx::holds(relation, ptx::sign_extended(x, right.bits), ptx::sign_extended(y, right.bits), true)
                     : ptx::holds(relation, x, y, false);
  };
  if (a == b && left.kind == NodeKind::kSpecial) return truth(holds(0, 0));
  // As with PTX, the stack is taken to be large enough.
  if (!is_signed && right.kind == NodeKind::kStackLimit) return truth(holds(1, 0));
  if (right.kind == NodeKind::kLiteral) {
    if (left.kind == NodeKind::kLiteral) return truth(holds(left.number, right.number));
    // A predicate that was kept in a register.
    const auto if_true = number_in(left.inputs[1]), if_false = number_in(left.inputs[2]);
    if (left.is(Code::kSelect) && if_true && if_false)
      return select(left.inputs[0], truth(holds(*if_true, right.number)), truth(holds(*if_false, right.number)));
  }
  if (!is_signed && left.is(Code::kRemainder) && !left.is_signed && left.inputs[1] == b) return truth(holds(0, 1));
  if (!is_signed && right.is(Code::kRemainder) && !right.is_signed && right.inputs[1] == a) return truth(holds(1, 0));
  const auto is_lane = [](const Node& node) {
    return node.kind == NodeKind::kSpecial && node.variant == static_cast<uint8_t>(ptx::Special::kLane);
  };
  if (relation == Relation::kEqual &&
      ((is_lane(left) && right.kind == NodeKind::kLeader) || (is_lane(right) && left.kind == NodeKind::kLeader)))
    return leaf(NodeKind::kIsLeader, 1, 0, 0, is_lane(left) ? b : a);
  if (relation == Relation::kEqual && left.kind == NodeKind::kActiveLanes && is_number(b, UINT32_MAX))
    return leaf(NodeKind::kIsWholeWarp, 1, 0, 0, a);
  if (a == b && left.kind == NodeKind::kSpecial) return truth(holds(0, 0));
  return operation(Code::kCompare, {a, b}, is_signed, static_cast<uint8_t>(relation), 1);
}

// Magnitudes are divided, and the result is then given its sign.
std::optional<Id> Values::signed_division(Id condition, Id a, Id b) {
  const Node test = (*this)[condition], division = (*this)[a];
  if ((!division.is(Code::kDivide) && !division.is(Code::kRemainder)) || division.is_signed || b != negate(a))
    return std::nullopt;
  const Node dividend = (*this)[division.inputs[0]], divisor = (*this)[division.inputs[1]];
  if (!dividend.is(Code::kAbsolute) || !divisor.is(Code::kAbsolute) || !test.is(Code::kCompare) || !test.is_signed ||
      test.variant != static_cast<uint8_t>(Relation::kGreaterOrEqual) || !is_number(test.inputs[1], 0))
    return std::nullopt;
  const Id n = dividend.inputs[0], d = divisor.inputs[0], sign = test.inputs[0];
  const bool has_right_sign =
      division.is(Code::kRemainder) ? sign == n : sign == logic(Code::kXor, n, d) || sign == logic(Code::kXor, d, n);
  return has_right_sign ? std::make_optional(operation(division.code, {n, d}, true)) : std::nullopt;
}

Id Values::select(Id condition, Id a, Id b) {
  if (const auto holds = number_in(condition)) return *holds != 0 ? a : b;
  if (const Node test = (*this)[condition]; test.is(Code::kNot)) {
    condition = test.inputs[0];
    std::swap(a, b);
  }
  if (const Node inner = (*this)[a]; inner.is(Code::kSelect) && inner.inputs[0] == condition) a = inner.inputs[1];
  if (const Node inner = (*this)[b]; inner.is(Code::kSelect) && inner.inputs[0] == condition) b = inner.inputs[2];
  if (a == b || b == Id::kUndefined) return a;
  if (a == Id::kUndefined) return b;
  const uint8_t bits = (*this)[a].bits;
  if ((*this)[a].kind == NodeKind::kUnknown && (*this)[b].kind == NodeKind::kUnknown) return unknown(bits);
  if (bits == 1 && number_in(a))
    return is_number(a, 1) ? logic(Code::kOr, condition, b) : logic(Code::kAnd, invert(condition), b);
  if (bits == 1 && number_in(b))
    return is_number(b, 1) ? logic(Code::kOr, invert(condition), a) : logic(Code::kAnd, condition, a);
  if (const auto division = signed_division(condition, a, b)) return *division;
  return operation(Code::kSelect, {condition, a, b}, false, 0, bits);
}

}  // namespace ptrguard::sass
