#include "code/rewrite/check_code.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "code/rewrite/checked_abi.h"

namespace ptrguard::ptx {
namespace {

Slot signed_literal(int64_t value) { return Slot::literal(static_cast<uint64_t>(value)); }
int64_t wrapping_sum(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

class TestWriter {
 public:
  TestWriter(const Draft& draft, const QuickTest& test, Emitter& code)
      : draft_(draft),
        s_(draft.scratch),
        test_(test),
        code_(code),
        outcome_(has_condition() ? s_.p : s_.bad),
        has_outcome_(!has_condition()) {}

  // Leaves in m how far into its bounds an access to a window starts.
  void write_window_offset() {
    if (!test_.window_low.exists()) {
      code_.change_space(Code::kFromGeneric, test_.window, s_.a, test_.bounds.low);
      code_.convert(kU32, s_.n, kU64, s_.a);
    }
    code_.subtract(kS32, s_.m, low_word(s_.m), test_.window_low.exists() ? test_.window_low : s_.n);
    if (test_.offset != 0) code_.add(kS32, s_.m, s_.m, signed_literal(static_cast<int32_t>(test_.offset)));
  }

  // With `limits`, the host has prepared the test, and this is where.
  void write(const std::optional<MemoryOperand>& limits, bool tests_alignment) {
    if (limits) {
      code_.load(Space::kParam, kU64, {s_.a}, *limits);
      code_.load(Space::kParam, kU64, {s_.b}, {limits->base, limits->offset + kWordBytes});
      compare_with_limits();
    } else if (test_.window != Space::kGeneric) {
      test_in_window();
    } else {
      test_generic_address();
    }
    if (tests_alignment) test_alignment();
    if (!has_condition()) return;
    if (test_.bytes_register.exists()) holds_only_if_nonzero(test_.bytes_register);
    if (may_have_foreign_bounds()) {
      code_.binary(Code::kAnd, kB32, s_.n, test_.bounds.tag, Slot::literal(tag_of_window(test_.window)));
      holds_only_if_nonzero(s_.n);
    }
    code_.when(test_.guard).binary(Code::kOr, kPredicate, s_.bad, s_.bad, s_.p);
  }

 private:
  bool may_have_foreign_bounds() const { return test_.window != Space::kGeneric && !test_.window_low.exists(); }
  bool has_condition() const {
    return test_.guard.exists() || test_.bytes_register.exists() || may_have_foreign_bounds();
  }

  void fails_if(Relation relation, Type type, const Slot& a, const Slot& b) {
    has_outcome_ ? code_.compare(relation, type, outcome_, a, b, Code::kOr, outcome_)
                 : code_.compare(relation, type, outcome_, a, b);
    has_outcome_ = true;
  }

  void holds_only_if_nonzero(const Slot& value) {
    code_.compare(Relation::kNotEqual, kU32, s_.p, value, Slot::literal(0), Code::kAnd, s_.p);
  }

  Slot low_word(const Slot& spare) {
    if (draft_.routine.bits_of(test_.base) != 64) return test_.base;
    code_.convert(kU32, spare, kU64, test_.base);
    return spare;
  }

  Slot wide_bytes() {
    if (test_.bytes != 0) return Slot::literal(test_.bytes);
    code_.convert(kU64, s_.b, kU32, test_.bytes_register);
    return s_.b;
  }

  void compare_with_limits() {
    fails_if(Relation::kLess, kS64, test_.base, s_.a);
    fails_if(Relation::kGreater, kS64, test_.base, s_.b);
  }

  void test_in_window() {
    write_window_offset();
    const Slot& size = test_.bounds.size;
    if (size.kind == Slot::Kind::kLiteral && test_.bytes != 0) {
      const uint64_t places = size.value >= test_.bytes ? size.value - test_.bytes + 1 : 0;
      return fails_if(Relation::kGreaterOrEqual, kU32, s_.m, Slot::literal(places));
    }
    code_.subtract(kS64, s_.b, size, wide_bytes());
    code_.convert(kU32, s_.n, kU64, s_.b);
    code_.add(kS32, s_.n, s_.n, Slot::literal(1));
    code_.binary(Code::kMaximum, kS32, s_.n, s_.n, Slot::literal(0));
    fails_if(Relation::kGreaterOrEqual, kU32, s_.m, s_.n);
  }

  // Whatever is added goes to the side of the bounds, where that is the same for all threads and all rounds of a loop.
  void test_generic_address() {
    if (test_.has_fresh_bounds && test_.bytes != 0) {
      code_.subtract(kS64, s_.a, test_.base, test_.bounds.low);
      code_.add(kS64, s_.a, s_.a, signed_literal(test_.offset));
      code_.subtract(kS64, s_.b, test_.bounds.size, s_.a);
      code_.subtract(kS64, s_.b, s_.b, Slot::literal(test_.bytes));
      // Neither the room before it nor the room after it may be negative.
      code_.binary(Code::kOr, kB64, s_.a, s_.a, s_.b);
      code_.binary(Code::kShiftRight, kU64, s_.a, s_.a, Slot::literal(32));
      code_.convert(kU32, s_.n, kU64, s_.a);
      return fails_if(Relation::kLess, kS32, s_.n, Slot::literal(0));
    }
    code_.subtract(kS64, s_.b, test_.bounds.size, wide_bytes());
    code_.subtract(kS64, s_.a, test_.bounds.low, signed_literal(test_.offset));
    code_.add(kS64, s_.b, s_.b, s_.a);
    compare_with_limits();
  }

  void test_alignment() {
    const uint64_t mask = test_.alignment - 1;
    code_.binary(Code::kAnd, kB32, s_.n, low_word(s_.n), Slot::literal(mask));
    fails_if(Relation::kNotEqual, kU32, s_.n, Slot::literal((0 - static_cast<uint64_t>(test_.aligned_offset)) & mask));
  }

  const Draft& draft_;
  const Scratch& s_;
  const QuickTest& test_;
  Emitter& code_;
  const Slot outcome_;
  bool has_outcome_;
};

std::optional<MemoryOperand> prepare(const PreparedTest& test, Draft& draft) {
  std::vector<PreparedTest>& all = draft.prepared_tests;
  const auto index = static_cast<size_t>(std::find(all.begin(), all.end(), test) - all.begin());
  if (index >= draft.most_prepared_tests) return std::nullopt;
  if (index == all.size()) all.push_back(test);
  const size_t bounds = draft.argument_words.size();
  draft.routine.arguments.back().size = place_of_limits(bounds, all.size());
  return MemoryOperand{draft.routine.parameters.back(), place_of_limits(bounds, index)};
}

bool absorb(QuickTest& test, const QuickTest& other) {
  const auto identity = [](const QuickTest& t) {
    return std::tie(t.base, t.window, t.bounds.low, t.bounds.size, t.bytes_register, t.is_look_up, t.guard);
  };
  if (identity(test) != identity(other) || test.bytes == 0 || other.bytes == 0) return false;
  const auto is_far = [](int64_t offset) { return offset < INT64_MIN / 4 || offset > INT64_MAX / 4; };
  if (is_far(test.offset) || is_far(other.offset)) return false;  // the sums below would overflow
  const int64_t begin = std::min(test.offset, other.offset);
  const int64_t end = std::max(test.offset + test.bytes, other.offset + other.bytes);
  const bool can_both_be_aligned =
      (test.aligned_offset - other.aligned_offset) % std::min(test.alignment, other.alignment) == 0;
  if (end - begin > INT32_MAX || !can_both_be_aligned) return false;
  test.offset = begin;
  test.bytes = static_cast<uint32_t>(end - begin);
  if (other.alignment > test.alignment) {
    test.alignment = other.alignment;
    test.aligned_offset = other.aligned_offset;
    test.is_aligned_like_origin = other.is_aligned_like_origin;
  }
  return true;
}

}  // namespace

QuickTest::QuickTest(const Check& of, const Slot& only_if)
    : base(of.base),
      bytes_register(of.bytes_register),
      window_low(of.window_low),
      guard(only_if),
      bounds(of.bounds),
      offset(of.offset),
      aligned_offset(of.offset),
      bytes(of.bytes),
      alignment(of.is_aligned_like_origin && of.argument == kNoIndex ? 1 : of.alignment),
      argument(of.argument),
      window(of.window),
      is_aligned_like_origin(of.is_aligned_like_origin),
      is_look_up(of.is_look_up) {}

void QuickTest::rebase(const Slot& pointer, int64_t distance) {
  base = pointer;
  offset = wrapping_sum(offset, distance);
  aligned_offset = wrapping_sum(aligned_offset, distance);
}

void add_test(const QuickTest& test, std::vector<QuickTest>& tests) {
  if (std::none_of(tests.begin(), tests.end(), [&](QuickTest& known) { return absorb(known, test); }))
    tests.push_back(test);
}

void QuickTest::write(Draft& draft, Emitter& code) const {
  const Scratch& s = draft.scratch;
  if (is_look_up) {
    code.subtract(kS64, s.a, base, bounds.low);
    code.compare(Relation::kGreaterOrEqual, kU64, s.bad, s.a, bounds.size, Code::kOr, s.bad);
    return;
  }
  const auto limits = argument != kNoIndex && bytes != 0
                          ? prepare({argument, offset, bytes, is_aligned_like_origin ? alignment : 1}, draft)
                          : std::nullopt;
  TestWriter(draft, *this, code).write(limits, alignment > 1 && !(limits && is_aligned_like_origin));
}

void call_judge(const Draft& draft, const Check& check, Emitter& code) {
  using checked::Manner;
  const Scratch& s = draft.scratch;
  if (check.window != Space::kGeneric) {
    const QuickTest test(check);
    TestWriter(draft, test, code).write_window_offset();
    code.convert(kS64, s.a, kS32, s.m);
    code.add(kS64, s.a, s.a, check.bounds.low);
  } else if (check.offset != 0) {
    code.add(kS64, s.a, check.base, signed_literal(check.offset));
  }
  const Slot address = check.window != Space::kGeneric || check.offset != 0 ? s.a : check.base;
  if (check.more_tag != 0) code.binary(Code::kOr, kB32, s.n, check.bounds.tag, Slot::literal(check.more_tag));
  const uint32_t manner = static_cast<uint32_t>(__builtin_ctz(check.alignment)) << Manner::kAlignmentShift |
                          (check.window == Space::kShared ? Manner::kShared : 0) |
                          (check.window == Space::kLocal ? Manner::kLocal : 0) | (check.reads ? Manner::kReads : 0) |
                          (check.is_generic ? Manner::kGeneric : 0);
  const Slot bytes = check.bytes_register.exists() ? check.bytes_register : Slot::literal(check.bytes);
  Op& call = code.emit(Code::kCall, {}, {s.m},
                       {draft.workspace, draft.launch, draft.caller, Slot::literal(manner | check.site), address, bytes,
                        check.bounds.low, check.bounds.size, check.more_tag != 0 ? s.n : check.bounds.tag});
  call.address = draft.library.judge;
  code.compare(Relation::kNotEqual, kU32, s.p, s.m, Slot::literal(0));
}

}  // namespace ptrguard::ptx
