// Each pass of the rewriter, by a routine and what it must become.
#include <gtest/gtest.h>

#include "code/ir/verifier.h"
#include "code/rewrite/checks.h"
#include "code/rewrite/direct_calls.h"
#include "code/rewrite/flatten.h"
#include "code/rewrite/loop_checks.h"
#include "code/rewrite/marking.h"
#include "tests/unit/ptx_fixture.h"

namespace ptrguard::ptx {
namespace {

struct TestDraft : TestRoutine {
  explicit TestDraft(const std::string& body, const std::string& before = "") : TestRoutine(body, before) {}

  uint32_t index_of(const char* function) { return lowering.routine_of(*module.function(function)); }

  Slot library_routine(const char* name) {
    return module.function(name) != nullptr ? Slot::of(Slot::Kind::kRoutine, index_of(name)) : Slot();
  }

  TestDraft& mark(const std::map<uint32_t, uint32_t>& copies = {}) {
    mark_accesses(program, {copies, [](const auto&) { return true; }, {}, true}, sites, draft);
    return *this;
  }

  std::string result() const {
    EXPECT_EQ(first_flaw_in(program, draft.routine), "");
    return dumped(draft.routine);
  }

  const DeviceLibrary library{library_routine("judge"), {}, {}};
  Draft draft{routine(), library};
  Sites sites;
};

constexpr const char* kLoadFirst = "ld.param.u64 %rd0, [first];";

// What marking starts a kernel with, if it follows its first argument.
std::string marked_start(int low) {
  return cat(R"(
  workspace = load.u64 param [ptrguard_bounds]
  launch = load.u64 param [ptrguard_bounds+8]
  caller = move.b32 0
  r)",
             low, " = load.u64 param [ptrguard_bounds+16]\n  r", low + 1, " = load.u64 param [ptrguard_bounds+24]\n  r",
             low + 2, " = load.u32 param [ptrguard_bounds+32]\n  %rd0 = load.u64 param [first]");
}

TEST(passes, flattening_keeps_only_scopes_with_variables) {
  TestDraft test("{ .reg .b32 t; mov.b32 t, 1; { .param .b32 x; { st.param.b32 [x], t; } } }");
  flatten(test.draft.routine);
  EXPECT_EQ(test.result(), R"(
  r0 = move.b32 1
  open_scope
  declare x
  store.b32 param [x], r0
  close_scope
)");
}

TEST(passes, a_call_through_a_pointer_tries_each_function_that_fits) {
  TestDraft test("{ .param .b32 x; form: .callprototype _ (.param .b32 _); call.uni %rd0, (x), form; }",
                 ".func fits(.param .b32 a) {} .func too_wide(.param .b64 a) {}");
  const std::vector<uint32_t> candidates{test.index_of("fits"), test.index_of("too_wide")};
  make_calls_direct(test.program, candidates, test.draft);
  EXPECT_EQ(test.result(), R"(
  r15 = move.u64 fits
  r16 = compare.u64 != r15, %rd0
  if r16: branch L2
  open_scope
  declare x
L3:
  note  # .callprototype _ (.param .b32 _);
  call fits, x
  close_scope
  branch L1
L2:
  open_scope
  declare x
L0:
  note  # .callprototype _ (.param .b32 _);
  call uniform %rd0, L0, x
  close_scope
L1:
)");
  EXPECT_TRUE(test.draft.unchecked.empty());
}

TEST(passes, marking_gives_each_access_the_bounds_of_its_origin) {
  TestDraft test(cat(kLoadFirst, "ld.global.v4.u32 {_, %r0, %r1, _}, [%rd0+16]; st.local.u32 [%rd1], 0;"));
  EXPECT_EQ(test.mark().result(), marked_start(18) + R"(
  check #0
  _, %r0, %r1, _ = load.u32 x4 global [%rd0+16]
  store.u32 local [%rd1], 0
)");
  const Check& check = test.draft.checks.at(0);
  EXPECT_EQ(cat(check.offset, " ", check.bytes, " r", check.bounds.low.index, " ", check.instead.size()), "20 8 r18 2");
}

TEST(passes, marking_passes_bounds_to_a_call_and_back) {
  TestDraft test(cat(kLoadFirst, "{ .param .b64 x; .param .b64 y; st.param.b64 [x], %rd0; call (y), f, (x);",
                     "ld.param.b64 %rd1, [y]; } st.u8 [%rd1], 0;"),
                 ".func (.param .b64 r) f(.param .b64 a) {} .func copy() {}");
  EXPECT_EQ(test.mark({{test.index_of("f"), test.index_of("copy")}}).result(), R"(
  workspace = load.u64 param [ptrguard_bounds]
  launch = load.u64 param [ptrguard_bounds+8]
  caller = move.b32 0
  r16 = load.u64 param [ptrguard_bounds+16]
  r17 = load.u64 param [ptrguard_bounds+24]
  r18 = load.u32 param [ptrguard_bounds+32]
  r19 = move.b64 4096
  r20 = move.b64 4611686018427387904
  r21 = move.b32 0
  %rd0 = load.u64 param [first]
  open_scope
  declare x
  declare y
  store.b64 param [x], %rd0
  y = call copy, x, workspace, launch, 1, r16, r17, r18
  %rd1 = load.b64 param [y]
  r19 = load.b64 param [y+8]
  r20 = load.b64 param [y+16]
  r21 = load.b32 param [y+24]
  close_scope
  check #0
  store.u8 [%rd1], 0
)");
}

TEST(passes, a_counted_loop_is_tested_at_both_ends) {
  TestDraft test(
      cat(kLoadFirst, "top: st.u8 [%rd0], 0; add.s64 %rd0, %rd0, 1; setp.lt.u64 %p0, %rd0, %rd1; @%p0 bra top;"));
  hoist_loop_checks(test.mark().draft);
  EXPECT_EQ(test.result(), marked_start(17) + R"(
L0:
  r20 = add.s64 %rd0, 1
  r21 = compare.u64 < r20, %rd1
  r22 = add.s64 r20, 1
  r23 = compare.u64 < r22, %rd1
  a = subtract.s64 %rd1, r20
  r24 = convert.u32.u64 a
  a = subtract.s64 %rd1, r22
  n = convert.u32.u64 a
  n = subtract.s32 r24, n
  m = divide.s32 r24, n
  n = multiply.s32 n, m
  p = compare.s32 != n, r24
  if p: m = add.s32 m, 1
  r24 = maximum.s32 m, 0
  if !r21: r24 = move.b32 0
  r25 = convert.u64.u32 r24
  r26 = subtract.s64 r20, %rd0
  r26 = multiply_add.s64 r26, r25, %rd0
  r27 = add.s64 r26, 1
  r28 = compare.u64 < r27, %rd1
  bad = move.pred r28
  b = subtract.s64 r18, 1
  a = subtract.s64 r17, 0
  b = add.s64 b, a
  bad = compare.s64 < or %rd0, a, bad
  bad = compare.s64 > or %rd0, b, bad
  b = subtract.s64 r18, 1
  a = subtract.s64 r17, 0
  b = add.s64 b, a
  bad = compare.s64 < or r26, a, bad
  bad = compare.s64 > or r26, b, bad
  a = move.b64 %rd0
  b = move.b64 r20
  c = move.b64 r26
  b = subtract.s64 b, a
  a = multiply_add.s64 b, r25, a
  bad = compare.s64 != or a, c, bad
  if bad: branch L2
L1:
  store.u8 [%rd0], 0
  %rd0 = add.s64 %rd0, 1
  %p0 = compare.u64 < %rd0, %rd1
  if %p0: branch L1
  branch L3
L2:
  keep_rolled
  check #0
  store.u8 [%rd0], 0
  %rd0 = add.s64 %rd0, 1
  %p0 = compare.u64 < %rd0, %rd1
  if %p0: branch L2
L3:
)");
}

// There is room for the host to prepare only the first of the two.
TEST(passes, a_stretch_gets_one_test_and_a_careful_copy) {
  TestDraft test(cat(kLoadFirst, "ld.u32 %r0, [%rd0]; @%p0 st.u32 [%rd0+4], %r0;"), ".func judge() {}");
  test.mark().draft.most_prepared_tests = 1;
  expand_checks(false, test.draft);
  EXPECT_EQ(test.result(), marked_start(17) + R"(
  bad = move.pred 0
  a = load.u64 param [ptrguard_bounds+40]
  b = load.u64 param [ptrguard_bounds+48]
  bad = compare.s64 < or %rd0, a, bad
  bad = compare.s64 > or %rd0, b, bad
  b = subtract.s64 r18, 4
  a = subtract.s64 r17, 4
  b = add.s64 b, a
  p = compare.s64 < %rd0, a
  p = compare.s64 > or %rd0, b, p
  n = convert.u32.u64 %rd0
  n = and.b32 n, 3
  p = compare.u32 != or n, 0, p
  if %p0: bad = or.pred bad, p
  if bad: branch L0
  %r0 = load.u32 [%rd0]
  if %p0: store.u32 [%rd0+4], %r0
L1:
  return
L0:
  m = call judge, workspace, launch, caller, 1124073473, %rd0, 4, r17, r18, r19
  p = compare.u32 != m, 0
  if p: branch L3
  %r0 = move.b32 0
  branch L2
L3:
  %r0 = load.u32 [%rd0]
L2:
  if !%p0: branch L4
  a = add.s64 %rd0, 4
  m = call judge, workspace, launch, caller, 1107296258, a, 4, r17, r18, r19
  p = compare.u32 != m, 0
  if p: branch L5
  branch L4
L5:
  if %p0: store.u32 [%rd0+4], %r0
L4:
  branch L1
)");
}

}  // namespace
}  // namespace ptrguard::ptx
