#include "code/rewrite/instrument.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/text.h"
#include "code/ir/dump.h"
#include "code/ir/verifier.h"
#include "code/rewrite/origins.h"
#include "code/rewrite/ties.h"
#include "tests/unit/ptx_fixture.h"

namespace ptrguard::ptx {
namespace {

bool is_anyones(const std::vector<SourceFrame>& /*frames*/) { return true; }

// Where the register's bounds come from: "first", "second", a variable's name, "carried" or "none", and any doubt.
std::string origin_of(const std::string& name, const std::string& code, const std::string& before = "",
                      const KernelArguments& arguments = {}) {
  const Module module(kernel_text(code, before));
  Program program;
  Lowering lowering(module, program, Lowering::Notation::kKept);
  lowering.read_body(lowering.routine_of(*module.function("k")));
  const std::vector<Register>& registers = program.routines[0].registers;
  const auto named =
      std::find_if(registers.begin(), registers.end(), [&](const Register& r) { return r.name == name; });
  const Origins origins(program, program.routines[0], arguments);
  const Lineage& lineage = origins.of(static_cast<uint32_t>(named - registers.begin()));
  if (!lineage.has_bounds()) return "none";
  const Definition* source = lineage.source;
  const std::string origin = lineage.origin == Lineage::Origin::kCarried ? "carried"
                             : source->kind == Definition::Kind::kVariable
                                 ? std::string(program.variables[source->index].name)
                             : source->index == 0 ? "first"
                                                  : "second";
  return origin + (lineage.is_loose() ? " loose" : "");
}

CheckedModule rewritten(const std::string& code, const std::string& before = "") {
  const Module module(kernel_text(code, before));
  const auto verify = [](std::string_view pass, const Program& program, const Routine& routine) {
    EXPECT_EQ(first_flaw_in(program, routine), "") << pass;
  };
  return Instrumenter(module, is_anyones, verify).apart({"k"});
}

std::string tie_of(const std::string& code, const std::string& before) {
  const Module module(kernel_text(code, before));
  std::string tie = Instrumenter(module, is_anyones).tie_to_module(*module.function("k"));
  EXPECT_EQ(TieScreen(module).may_be_tied(*module.function("k")), !tie.empty()) << code;
  return tie;
}

// The branches that are taken when a test fails, after a pass.
size_t tests_in(const std::string& code, std::string_view wanted = "checks") {
  const Module module(kernel_text(code));
  size_t count = 0;
  Instrumenter(module, is_anyones, [&](std::string_view pass, const Program& program, const Routine& routine) {
    for (const Op& op : routine.ops)
      count += pass == wanted && starts_with(dump(program, routine, op), "if bad: branch") ? 1 : 0;
  }).apart({"k"});
  return count;
}

constexpr const char* kBoth = "cvta.to.global.u64 %rd0, %first; cvta.to.global.u64 %rd1, %second;";

TEST(instrument, a_pointer_keeps_its_origin_through_indexing) {
  EXPECT_EQ(origin_of("%rd2", "mul.wide.u32 %rd1, %thread, 4; add.s64 %rd2, %rd1, %second;"), "second");
  EXPECT_EQ(origin_of("%rd2", "mad.wide.u32 %rd1, %thread, 4, %first; and.b64 %rd2, %rd1, -4;"), "first");
  EXPECT_EQ(origin_of("%r3", "mov.u32 %r2, tile; mad.lo.s32 %r3, %thread, 4, %r2;", ".shared .b8 tile[64];"), "tile");
  EXPECT_EQ(origin_of("%rd1", "xor.b64 %rd1, %first, %second;"), "none");
}

TEST(instrument, several_origins_are_settled_at_run_time) {
  EXPECT_EQ(origin_of("%rd1", "selp.b64 %rd1, %first, %second, %p0;"), "carried");
  EXPECT_EQ(origin_of("%rd1", "ld.global.u64 %rd1, [%first];"), "carried");
  EXPECT_EQ(origin_of("%rd1", "mov.u64 %rd1, 0; @%p0 mov.u64 %rd1, %first;"), "first");
}

TEST(instrument, a_distance_may_lead_to_another_allocation) {
  EXPECT_EQ(origin_of("%rd3", cat(kBoth, "sub.s64 %rd2, %rd1, %rd0; add.s64 %rd3, %rd0, %rd2;")), "none");
  EXPECT_EQ(origin_of("%rd4", cat(kBoth, "sub.s64 %rd2, %rd1, %rd0; shl.b64 %rd3, %rd2, 1; add.s64 %rd4, %rd0, %rd3;")),
            "first loose");
  EXPECT_EQ(origin_of("%rd3", cat(kBoth, "ld.global.u64 %rd2, [%rd1]; add.s64 %rd3, %rd0, %rd2;")), "first loose");
  EXPECT_EQ(
      origin_of("%rd4", cat(kBoth, "ld.global.u64 %rd2, [%rd1]; shl.b64 %rd3, %rd2, 2; add.s64 %rd4, %rd0, %rd3;")),
      "first");
}

TEST(instrument, a_distance_between_two_variables_leads_from_one_to_the_other) {
  const auto origin = [](const char* other, const char* way) {
    return origin_of("%r5",
                     cat("mov.u32 %r6, a; mov.u32 %r7, ", other, "; add.s32 %r2, %r7, 8; sub.s32 %r3, %r2, %r6;", way,
                         "mad.lo.s32 %r5, %r4, 4, %r6;"),
                     ".shared .align 4 .b8 a[64]; .shared .align 4 .b8 b[64];");
  };
  for (const char* way : {"shr.s32 %r4, %r3, 2;", "st.global.u32 [%first], %r3; ld.global.u32 %r4, [%second];"}) {
    EXPECT_EQ(origin("b", way), "none") << way;
    EXPECT_EQ(origin("a", way).substr(0, 1), "a") << way;
  }
}

TEST(instrument, a_difference_of_declared_numbers_is_no_distance) {
  const std::string code =
      "cvta.to.global.u64 %rd0, %first; sub.s64 %rd1, 9, %second; shl.b64 %rd2, %rd1, 2; add.s64 %rd3, %rd0, %rd2;";
  EXPECT_EQ(origin_of("%rd3", code), "first loose");
  EXPECT_EQ(origin_of("%rd3", code, "", {true, {1}}), "first");
}

TEST(instrument, only_arguments_that_are_followed_get_bounds) {
  const CheckedCopy copy = rewritten("st.global.u64 [%second], %first;").copies.at("k");
  EXPECT_EQ(copy.argument_words, std::vector<uint32_t>{1});
  EXPECT_FALSE(copy.looks_up);
  EXPECT_TRUE(rewritten("ld.global.u64 %rd0, [%first]; st.global.u32 [%rd0], 1;").copies.at("k").looks_up);
}

TEST(instrument, a_stretch_is_tested_in_one_go) {
  EXPECT_EQ(tests_in("ld.global.u32 %r0, [%first]; ld.global.u32 %r1, [%first+4]; st.global.u32 [%second], %r0;"), 1);
  EXPECT_EQ(tests_in("ld.global.u32 %r0, [%first]; bar.sync 0; st.global.u32 [%second], %r0;"), 2);
  // Both indices are tested, then both elements.
  EXPECT_EQ(tests_in("ld.global.u32 %r0, [%first]; mad.wide.u32 %rd0, %r0, 4, %second; ld.global.u32 %r1, [%rd0];"
                     "ld.global.u32 %r2, [%first+4]; mad.wide.u32 %rd1, %r2, 4, %second; ld.global.u32 %r3, [%rd1];"),
            2);
}

TEST(instrument, lanes_are_gathered_only_where_their_step_matters) {
  const auto gathers = [](const char* before, const char* after) {
    const std::string code = cat(before, "ld.global.u32 %r0, [%first];", after);
    return contains(rewritten(code, ".shared .align 4 .b8 tile[4];").text, "activemask");
  };
  EXPECT_TRUE(gathers("", "st.volatile.shared.u32 [tile], %r0;"));
  EXPECT_FALSE(gathers("", "bar.sync 0; st.volatile.shared.u32 [tile], %r0;"));
  EXPECT_TRUE(gathers("", "@%p0 bra past; bar.warp.sync -1; past: st.volatile.shared.u32 [tile], %r0;"));
  EXPECT_TRUE(gathers("", "bar.warp.sync 3; st.volatile.shared.u32 [tile], %r0;"));
  EXPECT_FALSE(gathers("top: st.volatile.shared.u32 [tile], %r0;", ""));
  EXPECT_TRUE(gathers("top: st.volatile.shared.u32 [tile], %r0;", "@%p0 bra top;"));
}

TEST(instrument, a_load_is_not_moved_above_a_store) {
  const std::string text =
      rewritten(
          "st.global.u32 [%first], 5; ld.global.u32 %r0, [%first]; mad.wide.u32 %rd0, %r0, 4, %second;"
          "st.global.u32 [%rd0], 1;")
          .text;
  const std::string_view copy = std::string_view(text).substr(text.find(".entry"));
  EXPECT_LT(copy.find("st.global.u32"), copy.find("ld.global.u32"));
}

TEST(instrument, a_counted_loop_is_tested_before_it_starts) {
  const auto has_plain_copy = [](const std::string& step) {
    return tests_in("mov.u32 %r0, 0; again: mad.wide.u32 %rd0, %r0, 4, %first; ld.global.u32 %r1, [%rd0];" + step +
                        "setp.lt.u32 %p0, %r0, %count; @%p0 bra again;",
                    "loop_checks") != 0;
  };
  EXPECT_TRUE(has_plain_copy("add.s32 %r0, %r0, 3;"));
  EXPECT_FALSE(has_plain_copy("add.s32 %r0, %r0, %r1;"));
  EXPECT_FALSE(has_plain_copy("shl.b32 %r0, %r0, 1;"));
  EXPECT_FALSE(has_plain_copy("add.s32 %r0, %r0, 3; bar.sync 0;"));
}

TEST(instrument, an_access_inside_a_variable_needs_no_check) {
  const auto checks = [](const char* place) {
    return rewritten(cat("st.shared.u32 [tile+", place, "], 1;"), ".shared .align 4 .b8 tile[64];").sites.sites.size() -
           1;
  };
  EXPECT_EQ(checks("60"), 0);
  EXPECT_EQ(checks("64"), 1);
  EXPECT_EQ(checks("58"), 1);
}

TEST(instrument, an_index_that_cannot_leave_its_variable_needs_no_check) {
  const auto is_checked = [](const char* index) {
    const std::string access = "mov.u32 %r5, tile; mad.lo.u32 %r2, %r4, 4, %r5; st.shared.u32 [%r2], 1;";
    return rewritten(index + access, ".shared .align 4 .b8 tile[64];").sites.sites.size() != 1;
  };
  const std::vector<std::pair<const char*, const char*>> inside_and_not{
      {"and.b32 %r4, %count, 15;", "and.b32 %r4, %count, 16;"},
      {"mov.u32 %r3, %tid.x; shr.u32 %r4, %r3, 6;", "mov.u32 %r3, %tid.x; shr.u32 %r4, %r3, 5;"},
      {"shr.u32 %r4, %count, 28;", "shr.s32 %r4, %count, 28;"},
      {"rem.u32 %r4, %count, 16;", "rem.s32 %r4, %count, 16;"},
      {"min.u32 %r4, %count, 15;", "min.s32 %r4, %count, 15;"},
      {"bfe.u32 %r4, %count, 3, 4;", "bfe.s32 %r4, %count, 3, 4;"},
      {"and.b32 %r3, %count, 7; xor.b32 %r4, %r3, 8;", "and.b32 %r3, %count, 7; xor.b32 %r4, %r3, 16;"},
      {"and.b32 %r3, %count, 7; sub.s32 %r4, 7, %r3;", "and.b32 %r3, %count, 7; sub.s32 %r4, 6, %r3;"},
      {"mov.u32 %r4, 0; @%p0 mov.u32 %r4, 15;", "mov.u32 %r4, 0; up: add.u32 %r4, %r4, 1; @%p0 bra up;"}};
  for (const auto& pair : inside_and_not) {
    EXPECT_FALSE(is_checked(pair.first)) << pair.first;
    EXPECT_TRUE(is_checked(pair.second)) << pair.second;
  }
}

TEST(instrument, the_host_tests_the_alignment_of_an_argument_that_decides_it) {
  const auto limits = [](const char* step, uint64_t pointer) {
    const CheckedCopy copy =
        rewritten(cat("mad.wide.u32 %rd0, %thread, ", step, ", %first; st.global.u64 [%rd0+8], 1;")).copies.at("k");
    std::vector<uint64_t> words{pointer};
    append_added_parameter(words, {}, copy.argument_words, {{kFirst, 64}}, copy.prepared_tests);
    return std::make_pair(words[words.size() - 2], words.back());
  };
  EXPECT_EQ(limits("8", kFirst + 8), std::make_pair(kFirst - 8, kFirst + 48));
  EXPECT_GT(limits("8", kFirst + 4).first, limits("8", kFirst + 4).second);
  EXPECT_EQ(limits("4", kFirst + 4), std::make_pair(kFirst - 8, kFirst + 48));
}

TEST(instrument, a_multicast_that_cannot_be_made_is_made_from_elsewhere) {
  const std::string copy = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster";
  const std::string text = rewritten(cat(".reg .b16 %to;", copy, " [%r0], [%first], 64, [%r1], %to;")).text;
  size_t copies = 0;
  for (size_t at = 0; (at = text.find(copy, at + 1)) != std::string::npos;) ++copies;
  EXPECT_EQ(copies, 3U) << "the original, the careful copy's, and the one that stands in";
}

TEST(instrument, a_copy_keeps_the_registers_that_it_starts_with) {
  const CheckedModule checked = rewritten("setmaxnreg.dec.sync.aligned.u32 24; st.global.u32 [%first], 1;");
  EXPECT_EQ(checked.copies.count("k"), 1U);
  EXPECT_FALSE(contains(checked.text, "setmaxnreg"));
}

TEST(instrument, lanes_that_are_left_out_are_not_checked) {
  const auto checked_bytes = [](const char* access) {
    const CheckedModule module = rewritten(access, ".shared .align 32 .b8 tile[48];");
    return module.sites.sites.back().bytes;
  };
  EXPECT_EQ(checked_bytes("st.global.v4.b64 [%first], {%rd0, %rd1, _, _};"), 16);
  EXPECT_EQ(checked_bytes("ld.global.v4.b64 {_, %rd0, _, %rd1}, [%first];"), 24);
  EXPECT_EQ(checked_bytes("st.v4.b64 [tile+32], {%rd0, %rd1, _, _};"), 0);
  EXPECT_EQ(checked_bytes("st.v4.b64 [tile+32], {_, _, %rd0, %rd1};"), 16);
}

TEST(instrument, variables_are_aligned_for_any_access_wherever_the_linker_puts_them) {
  const Module module(kernel_text(".shared .align 4 .b8 own[32]; .local .align 4 .b8 frame[32];",
                                  ".shared .align 4 .b8 odd[36]; .const .align 4 .b8 weights[72] = {1};"
                                  ".visible .global .align 1 .b8 bytes[12]; .global .align 4 .u32 flag;"
                                  ".entry other(.param .u64 .ptr .global .align 1 p) { ret; }"));
  const std::string text = Instrumenter(module, is_anyones).in_place({{"k"}}).text;
  const size_t copy = text.find("k_ptrguard_checked");
  for (const char* declaration :
       {".align 16 .b8 own[32];", ".align 16 .b8 odd[36];", ".align 16 .b8 weights[72] = {1};",
        ".align 8 .b8 bytes[12];", ".align 4 .u32 flag;", ".align 1 p)", ".align 4 .b8 frame[32];"})
    EXPECT_LT(text.find(declaration), copy) << declaration;
  for (const char* declaration : {".align 16 .b8 own[32];", ".align 16 .b8 frame[32];"})
    EXPECT_NE(text.find(declaration, copy), std::string::npos) << declaration;
}

std::string deciding_words(const std::string& code, const std::string& before = "") {
  const auto words = rewritten(code, before).copies.at("k").deciding_words;
  std::string text = words ? "" : "more";
  for (const uint32_t word : words.value_or(std::vector<uint32_t>())) text += std::to_string(word);
  return text;
}

TEST(instrument, says_which_arguments_decide_its_checks) {
  const std::string data = "ld.global.u32 %r2, [%first];", test_data = data + "setp.eq.u32 %p0, %r2, 0;";
  const std::string store_at_r2 = "mad.wide.u32 %rd0, %r2, 4, %first; st.global.u32 [%rd0], 1;";
  EXPECT_EQ(deciding_words("st.global.u32 [%first], %count;"), "0");
  EXPECT_EQ(deciding_words("setp.lt.u32 %p0, %thread, %count; @%p0 st.global.u32 [%second], 1;"), "12");
  EXPECT_EQ(deciding_words("setp.ge.u32 %p0, %thread, %count; @%p0 ret; st.global.u32 [%first], 1;"), "02");
  EXPECT_EQ(deciding_words("mov.u32 %r2, 0; L:" + store_at_r2 +
                           "add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, %count; @%p0 bra L;"),
            "02");
  EXPECT_EQ(deciding_words("shfl.sync.idx.b32 %r2, %count, 0, 31, -1;" + store_at_r2), "02");
  EXPECT_EQ(deciding_words(test_data + "@%p0 bra L; add.u32 %r2, %r2, 1; L: st.global.u32 [%first], %r2;"), "0");

  EXPECT_EQ(deciding_words(data + store_at_r2), "more");
  EXPECT_EQ(deciding_words(data + "shfl.sync.idx.b32 %r2, %r2, 0, 31, -1;" + store_at_r2), "more");
  EXPECT_EQ(
      deciding_words(data + "setp.eq.u32 %p0, %thread, 0; @%p0 bra L; shfl.sync.idx.b32 %r3, %r2, 0, 31, -1; ret;" +
                     "L: shfl.sync.idx.b32 %r4, 0, 1, 31, -1; mad.wide.u32 %rd0, %r4, 4, %first; st.u32 [%rd0], 1;"),
      "more");
  EXPECT_EQ(deciding_words("mov.u32 %r2, %clock;" + store_at_r2), "more");
  EXPECT_EQ(deciding_words("mov.u32 %r2, %cluster_ctarank;" + store_at_r2), "more");
  EXPECT_EQ(deciding_words("activemask.b32 %r2;" + store_at_r2), "more");
  EXPECT_EQ(deciding_words("ld.global.u64 %rd0, [%first]; st.global.u32 [%rd0], 1;"), "more");
  for (const char* way : {"@%p0", "@%p0 ret;", "@%p0 bra L;"})
    EXPECT_EQ(deciding_words(test_data + way + " st.global.u32 [%second], 1; L: ret;"), "more") << way;
  EXPECT_EQ(deciding_words(test_data + "mov.u32 %r2, 0; @%p0 bra L; mov.u32 %r2, 9; L:" + store_at_r2), "more");
  EXPECT_EQ(deciding_words("L:" + test_data + "@%p0 bra L;"), "more");
  EXPECT_EQ(deciding_words("call f; st.global.u32 [%first], 1;", ".func f() { exit; }"), "more");
}

TEST(instrument, says_what_ties_a_kernel_to_its_module) {
  EXPECT_EQ(tie_of("ld.const.u32 %r0, [scale];", ".const .u32 scale;"), "it uses the module variable scale");
  EXPECT_EQ(tie_of("mov.u64 %rd0, $str;", ".global .b8 $str[2] = {65, 0};"), "");
  EXPECT_EQ(tie_of("mov.u64 %rd0, f;", ".func f() { ret; }"), "it uses pointers to functions");
  EXPECT_EQ(tie_of("call far, ();", ".extern .func far();"), "it calls far, which is linked from elsewhere");
  EXPECT_EQ(tie_of("any: .callprototype _ (); call %rd0, (), any;", ""), "it uses pointers to functions");
  EXPECT_EQ(tie_of("// call\n mov.u64 %rd0, f;", ".func f() { ret; }"), "it uses pointers to functions");
}

TEST(instrument, a_kernel_has_the_ties_of_what_it_calls_and_no_others) {
  const std::string functions =
      ".global .u32 total; .extern .func free(.reg .b64 p); .func b();"
      ".func a() { call.uni b, (); } .func b() { .reg .b64 p; call a, (); call free, (p); }"
      ".func counts() { .reg .b32 n; ld.global.u32 n, [total]; } .func outer() { call counts, (); }";
  EXPECT_EQ(tie_of("call a, ();", functions), "");
  EXPECT_EQ(tie_of("call a, (); call outer, ();", functions), "it uses the module variable total");
}

std::string in_large_module(const std::string& declarations) {
  return declarations + "//" + std::string(kLargeModuleBytes, '-') + "\n";
}

TEST(instrument, a_functions_table_in_a_large_module_is_no_tie_while_it_is_only_read) {
  const std::string declaration = ".global .b8 _ZZ1kE1t[2] = {1, 2};", table = in_large_module(declaration);
  const std::string tied = "it uses the module variable k::t";
  const std::string address = "mov.u64 %rd0, _ZZ1kE1t; add.s64 %rd1, %rd0, %first; ";
  const std::string read =
      address + "ld.global.u8 %r0, [%rd1]; setp.eq.u64 %p0, %rd0, %rd1; @%p0 st.u32 [%first], %r0;";
  EXPECT_EQ(tie_of(read, table), "");
  EXPECT_EQ(tie_of(read, declaration), tied);
  for (const char* use :
       {"st.global.u8 [%rd1], 1;", "st.global.u64 [%first], %rd1;", "red.global.add.u32 [%rd1], 1;", "call f, (%rd1);",
        "st.global.u8 [_ZZ1kE1t+1], 1;", "shfl.sync.idx.b32 %r0, %rd1, 0, 31, -1;"})
    EXPECT_EQ(tie_of(address + use, table + ".func f(.reg .b64 p) { ret; }"), tied) << use;
  for (const char* other : {".entry w() { st.global.u8 [_ZZ1kE1t], 1; }", ".global .u64 p = generic(_ZZ1kE1t);",
                            ".func (.reg .b64 r) g() { mov.u64 r, _ZZ1kE1t; ret; }", ".extern .func elsewhere();"})
    EXPECT_EQ(tie_of(read, table + other), tied) << other;
  EXPECT_EQ(tie_of(read, ".visible " + table), tied);
  EXPECT_EQ(tie_of(read, ".weak " + table), tied);
}

TEST(instrument, curands_tables_in_a_large_module_are_no_tie) {
  const std::string read = "ld.global.u8 %r0, [mrg32k3aM1];";
  const std::string table = in_large_module(".global .b8 mrg32k3aM1[2] = {1, 2};");
  const std::string tied = "it uses the module variable mrg32k3aM1";
  EXPECT_EQ(tie_of(read, table), "");
  EXPECT_EQ(tie_of(read, table + ".entry w() { st.global.u8 [mrg32k3aM1], 1; }"), tied);
  EXPECT_EQ(tie_of(read, in_large_module(".global .b8 mrg32k3aM1[2];")), tied);
}

TEST(instrument, says_what_it_leaves_unchecked) {
  EXPECT_EQ(rewritten("xor.b64 %rd0, %first, %second; st.global.u32 [%rd0], 1;").copies.at("k").unchecked,
            std::set<std::string>{"accesses through pointers of unknown origin"});
}

TEST(instrument, says_whether_it_may_recurse) {
  EXPECT_TRUE(rewritten("call f, ();", ".func f() { call f, (); }").copies.at("k").may_recurse());
  EXPECT_FALSE(rewritten("call f, ();", ".func f() { ret; }").copies.at("k").may_recurse());
  const std::string ring =
      ".func leaf() { ret; } .func b(); .func a() { call b, (); call leaf, (); } .func b() { call a, (); }"
      ".func door() { call a, (); }";
  EXPECT_EQ(rewritten("call door, ();", ring).copies.at("k").recursing, (std::set<std::string>{"a", "b"}));
}

TEST(instrument, gives_the_same_text_every_time) {
  const std::string functions = ".func b() { .reg .b64 a; st.u32 [a], 1; } .func a() { call b, (); }";
  const std::string text = rewritten("call b, (); call a, ();", functions).text;
  EXPECT_EQ(text, rewritten("call b, (); call a, ();", functions).text);
  // Checked copies come in the order of their names, and not in that of the calls or of addresses in memory.
  const size_t second = text.find(".func b_ptrguard_checked");
  ASSERT_NE(second, std::string::npos);
  EXPECT_LT(text.find(".func a_ptrguard_checked"), second);
}

}  // namespace
}  // namespace ptrguard::ptx
