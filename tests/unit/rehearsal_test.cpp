#include "code/rehearse/rehearsal.h"

#include <gtest/gtest.h>

#include "tests/unit/ptx_fixture.h"

namespace ptrguard::ptx {
namespace {

const std::string kUnknownP1 = "mov.u32 %r7, %clock; setp.eq.u32 %p1, %r7, 0;";
const std::string kTouchFirst = "st.global.u8 [%first], 0;", kTouchSecond = "st.global.u8 [%second], 0;";

std::string accesses(const std::string& body, const std::string& before = "") {
  return TestKernel(body, before).accesses();
}

TEST(rehearsal, finds_the_last_thread_that_a_guard_lets_through) {
  for (const uint64_t count : {1, 255, 256, 70001}) {
    TestKernel kernel(
        "setp.gt.u32 %p1, %thread, %count; @%p1 ret; mad.wide.u32 %rd1, %thread, 4, %first; st.u32 [%rd1], 0;");
    kernel.shape = {{1000, 1, 1}, {256, 1, 1}, 0};
    kernel.words[2] = count;
    EXPECT_EQ(kernel.accesses(), "write 4 at first+0.." + std::to_string(4 * count));
    const Rehearsal rehearsal = kernel.rehearse();
    const Footprint& footprint = rehearsal.footprints.at(0);
    EXPECT_EQ(footprint.highest.thread.block.x, count / 256);
    EXPECT_EQ(footprint.highest.thread.thread.x, count % 256);
    EXPECT_EQ(rehearsal.origins[footprint.origin].argument_word, 0U);
    EXPECT_LT(rehearsal.threads, 30U);
  }
}

TEST(rehearsal, a_register_keeps_its_value_past_branches_and_calls) {
  const std::string set = "add.s64 %rd1, %first, 8;", use = "st.global.u8 [%rd1], 0;";
  const std::string callee = ".func f() { .reg .b64 %a<32>; mov.u64 %a0, 1; mov.u64 %a1, %a0; mov.u64 %a2, %a1; ret; }";
  EXPECT_EQ(accesses(set + "bra L; L:" + use), "write 1 at first+8");
  EXPECT_EQ(accesses(set + "call.uni f, ();" + use, callee), "write 1 at first+8");
  EXPECT_EQ(accesses(set + "setp.eq.u32 %p1, 0, 1; bra L; L: @%p1 mov.u64 %rd1, %second;" + use), "write 1 at first+8");
}

TEST(rehearsal, a_register_that_may_have_been_written_is_not_known) {
  const std::string set = kUnknownP1 + "add.s64 %rd1, %first, 8;", use = "st.global.u8 [%rd1], 0;";
  EXPECT_EQ(accesses(set + "@%p1 ld.global.u64 %rd1, [%rd7];" + use), "");
  EXPECT_EQ(accesses(set + "@%p1 bra L; mov.u64 %rd1, %second; L:" + use), "");
}

TEST(rehearsal, a_thread_knows_nothing_of_the_registers_of_the_one_before) {
  TestKernel kernel(
      "setp.eq.u32 %p1, %thread, 0; @%p1 mov.u64 %rd1, %first; mad.wide.u32 %rd2, %thread, 4, %rd1; st.global.u32 "
      "[%rd2], 0;");
  kernel.shape.block.x = 32;
  EXPECT_EQ(kernel.accesses(), "write 4 at first+0");
}

TEST(rehearsal, values_that_last_a_moment_do_not_make_a_skip_dearer) {
  const auto steps_with = [](int temporaries) {
    std::string never_run =
        cat(".reg .b32 %t<", temporaries + 1, ">; setp.eq.u32 %p2, 0, 0; @%p2 bra L; mov.u32 %t0, %thread;");
    for (int i = 0; i < temporaries; ++i) never_run += cat("add.u32 %t", i + 1, ", %t", i, ", %t", i, ";");
    TestKernel kernel(cat("mov.u32 %r1, 0;", never_run, "st.global.u32 [%second], %t", temporaries, ";",
                          "L: mad.wide.u32 %rd1, %r1, 4, %first; st.global.u32 [%rd1], 0;"
                          "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 1000000; @%p0 bra L;"));
    EXPECT_EQ(kernel.accesses(), "write 4 at first+0..3999996");
    return kernel.rehearse().steps;
  };
  EXPECT_LT(steps_with(3200), steps_with(1) + 300);
}

TEST(rehearsal, finds_the_corners_of_guards_on_two_axes) {
  for (const uint64_t border : {0, 1, 3}) {
    TestKernel kernel(cat("mov.u32 %r2, %ctaid.y; mov.u32 %r3, %tid.y; mad.lo.s32 %r2, %r2, 16, %r3;",
                          "setp.ge.s32 %p1, %thread, %count; setp.ge.or.s32 %p1, %r2, 37, %p1; @%p1 ret;",
                          "min.s32 %r3, %thread, %r2; setp.lt.s32 %p1, %r3, ", border, "; @%p1 ret;",
                          "mad.lo.s32 %r2, %r2, 100, %thread; mad.wide.s32 %rd1, %r2, 4, %first; st.u32 [%rd1], 0;"));
    kernel.shape = {{4, 3, 1}, {16, 16, 1}, 0};
    kernel.words[2] = 50;
    EXPECT_EQ(kernel.accesses(), cat("write 4 at first+", 4 * 101 * border, "..", 4 * 3649));
  }
}

TEST(rehearsal, finds_both_corners_of_a_transpose) {
  const auto guarded = [](const char* column, const char* row, int width, int height, const char* pointer) {
    return cat("mad.lo.s32 %r6, ", column, ", 16, %r4; mad.lo.s32 %r7, ", row, ", 16, %r5; setp.lt.s32 %p1, %r6, ",
               width, "; setp.lt.and.s32 %p1, %r7, ", height, ", %p1; mad.lo.s32 %r7, %r7, ", width,
               ", %r6; mad.wide.s32 %rd1, %r7, 4, ", pointer, "; @%p1 st.u32 [%rd1], 0;");
  };
  TestKernel kernel("mov.u32 %r2, %ctaid.x; mov.u32 %r3, %ctaid.y; mov.u32 %r4, %tid.x; mov.u32 %r5, %tid.y;" +
                    guarded("%r2", "%r3", 50, 77, "%first") + guarded("%r3", "%r2", 77, 50, "%second"));
  kernel.shape = {{4, 5, 1}, {16, 16, 1}, 0};
  EXPECT_EQ(kernel.accesses(), "write 4 at first+0..15396; write 4 at second+0..15396");
}

TEST(rehearsal, finds_the_last_lane_of_the_last_warp_that_has_a_row) {
  TestKernel kernel(
      "shr.u32 %r2, %thread, 5; and.b32 %r3, %thread, 31; setp.ge.s32 %p1, %r2, 50; @%p1 ret;"
      "setp.ge.s32 %p1, %r3, 20; @%p1 ret;"
      "mad.lo.s32 %r2, %r2, 20, %r3; mad.wide.s32 %rd1, %r2, 4, %first; st.u32 [%rd1], 0;");
  kernel.shape = {{13, 1, 1}, {128, 1, 1}, 0};
  EXPECT_EQ(kernel.accesses(), "write 4 at first+0..3996");
}

TEST(rehearsal, an_empty_launch_makes_no_access) {
  TestKernel kernel(kTouchFirst);
  kernel.shape.grid.y = 0;
  EXPECT_EQ(kernel.accesses(), "");
}

TEST(rehearsal, follows_a_loop_and_stops_an_endless_one) {
  EXPECT_EQ(accesses("L: ld.u16 %r1, [%first]; add.u64 %first, %first, 2; sub.u32 %count, %count, 1;"
                     "setp.ne.u32 %p1, %count, 0; @%p1 bra L;"),
            "read 2 at first+0..6");
  TestKernel endless("L: bra L;" + kTouchFirst);
  EXPECT_EQ(endless.accesses(), "");
  EXPECT_FALSE(endless.rehearse().finished);
}

TEST(rehearsal, resumes_where_the_ways_of_an_unknown_branch_meet) {
  TestKernel kernel(kUnknownP1 + "@%p1 bra JOIN;" + kTouchFirst + "JOIN:" + kTouchSecond);
  EXPECT_EQ(kernel.accesses(), "write 1 at second+0");
  EXPECT_EQ(kernel.rehearse().unresolved.words, (std::vector<bool>{true, false, false}));
  EXPECT_TRUE(kernel.rehearse().finished);
}

TEST(rehearsal, forgets_what_either_way_may_change) {
  const std::string slot = ".local .b64 slot; st.local.u64 [slot], %first; cvta.local.u64 %rd2, slot;";
  const std::string clear = ".func clear(.reg .b64 p) { st.u64 [p], 0; }";
  const auto after = [&](const std::string& change) {
    return accesses(slot + kUnknownP1 + "@%p1 bra JOIN;" + change + "JOIN: ld.local.u64 %first, [slot];" + kTouchFirst,
                    clear);
  };
  EXPECT_EQ(after("mov.u32 %r1, 0;"), "write 1 at first+0");
  for (const char* change : {"st.local.u32 [slot+4], 0;", "st.u64 [%rd2], 0;", "call clear, (%rd2);"})
    EXPECT_EQ(after(change), "") << change;
  EXPECT_EQ(accesses(kUnknownP1 + "@%p1 mov.u64 %first, %second;" + kTouchFirst), "");
}

TEST(rehearsal, nothing_is_certain_after_a_way_that_may_stop) {
  for (const char* stop :
       {"ret;", "exit;", "trap;", "L: bra L;", "call quit;", "call %rd1;", "novel;", "call __assertfail;"}) {
    TestKernel kernel(kUnknownP1 + "@%p1 bra JOIN;" + stop + "JOIN:" + kTouchFirst, ".func quit() { exit; }");
    EXPECT_EQ(kernel.accesses(), "") << stop;
    EXPECT_TRUE(kernel.rehearse().unresolved.words[0]) << stop;
  }
}

TEST(rehearsal, an_indirect_branch_may_lead_anywhere) {
  TestKernel kernel("bra START; CASE:" + kTouchSecond + "ret; START: T: .branchtargets CASE; brx.idx %count, T;");
  EXPECT_EQ(kernel.accesses(), "");
  EXPECT_EQ(kernel.rehearse().unresolved.words, (std::vector<bool>{false, true, false}));
}

TEST(rehearsal, an_unknown_instruction_ends_the_walk_and_an_opaque_one_does_not) {
  EXPECT_EQ(accesses(kTouchFirst + "novel.b32 %r1;" + kTouchSecond), "write 1 at first+0");
  EXPECT_EQ(accesses("cvt.rzi.u64.f64 %first, %rd1;" + kTouchFirst + kTouchSecond), "write 1 at second+0");
  EXPECT_EQ(accesses("prefetch.global.L2 [%first]; st.u8 [%second+2*2], 0;"), "");
}

TEST(rehearsal, follows_recursion_and_names_the_calls) {
  const std::string down = R"(.func down(.param .b64 p, .param .b32 n) {
    .reg .b64 %a; .reg .b32 %n; .reg .pred %z;
    ld.param.u64 %a, [p]; ld.param.u32 %n, [n]; setp.eq.u32 %z, %n, 0; @%z bra END;
    add.u64 %a, %a, 4; sub.u32 %n, %n, 1;
    { .param .b64 x; .param .b32 y; st.param.b64 [x], %a; st.param.b32 [y], %n; call down, (x, y); } ret;
    END: atom.add.u32 %n, [%a], 1; })";
  TestKernel kernel("call down, (%first, %count);", down);
  EXPECT_EQ(kernel.accesses(), "atomic 4 at first+16");
  EXPECT_EQ(kernel.rehearse().footprints.at(0).calls.size(), 6U);
  kernel.words[2] = 1000;
  EXPECT_EQ(kernel.accesses(), "");
  EXPECT_FALSE(kernel.rehearse().finished);
}

TEST(rehearsal, records_the_target_of_an_indirect_call) {
  EXPECT_EQ(accesses("proto: .callprototype ()_ (); call %second, (), proto;" + kTouchFirst), "call 1 at second+0");
}

TEST(rehearsal, memory_is_known_until_it_may_have_changed) {
  const auto follows_after = [](const std::string& earlier) {
    TestKernel kernel(earlier + "ld.global.u64 %rd1, [%first]; ld.global.u16 %r1, [%rd1];");
    kernel.memory.words[kFirst] = 0x1000;
    return kernel.accesses().find("read 2 at 0x1000") != std::string::npos;
  };
  for (const char* harmless :
       {"", "st.u64 [%first+8], 0;", "add.u64 %rd2, %second, %rd7; st.u8 [%rd2], 0;", "st.shared.u8 [%r1], 0;"})
    EXPECT_TRUE(follows_after(harmless)) << harmless;
  for (const char* change : {"st.u8 [%first+7], 0;", "add.u64 %rd2, %first, %rd7; st.u8 [%rd2], 0;", "st.u8 [%rd7], 0;",
                             "red.add.u32 [%first], 1;", "@%p3 st.u8 [%first], 0;", "bar.sync 0;", "@%p3 bar.sync 0;",
                             "membar.gl;", "ld.acquire.gpu.u32 %r1, [%second];", "st.novel.u8 [%first], 0;"})
    EXPECT_FALSE(follows_after(change)) << change;
}

TEST(rehearsal, a_loaded_pointer_remembers_where_it_came_from) {
  TestKernel kernel("ld.global.u64 %rd1, [%first+8]; st.u8 [%rd1], 0;");
  kernel.memory.words[kFirst + 8] = kSecond;
  const Rehearsal rehearsal = kernel.rehearse();
  const Origin& origin = rehearsal.origins[rehearsal.footprints.at(1).origin];
  EXPECT_EQ(origin.loaded_from.value(), kFirst + 8);
  EXPECT_EQ(rehearsal.origins[origin.through].argument_word, 0U);
}

TEST(rehearsal, an_unknown_index_gives_a_span) {
  TestKernel kernel("ld.u8 %r1, [%second]; mad.wide.u32 %rd1, %r1, 4, %first; st.u32 [%rd1], 0;");
  EXPECT_EQ(kernel.accesses(), "read 1 at second+0; write 4 at first+?");
  EXPECT_EQ(kernel.rehearse().footprints.at(1).span, 255U * 4);
}

TEST(rehearsal, a_vector_must_be_aligned_as_a_whole) {
  const Rehearsal rehearsal =
      TestKernel("ld.v2.u32 {%r1, %r2}, [%first+8]; ld.v2.u32 {%r1, %r2}, [%first+4];").rehearse();
  EXPECT_FALSE(rehearsal.footprints.at(0).misaligned);
  EXPECT_EQ(rehearsal.footprints.at(1).misaligned.value().address.value(), kFirst + 4);
}

TEST(rehearsal, lanes_that_are_left_out_are_not_accessed) {
  EXPECT_EQ(accesses("st.global.v8.f32 [%first], {%r1, %r1, %r1, 0f3F800000, _, _, _, _};"), "write 16 at first+0");
  TestKernel kernel("ld.global.v4.b64 {_, %rd1, _, %rd2}, [%first]; ld.global.v4.b64 {_, _, _, %rd2}, [%first+8];");
  EXPECT_EQ(kernel.accesses(), "read 24 at first+8; read 8 at first+32");
  EXPECT_FALSE(kernel.rehearse().footprints.at(0).misaligned);
  EXPECT_TRUE(kernel.rehearse().footprints.at(1).misaligned);
}

TEST(rehearsal, an_asynchronous_copy_reads_only_what_it_is_told_to) {
  const std::string copy = "cp.async.ca.shared.global [%r1], [%first], 16";
  EXPECT_EQ(accesses(copy + ";"), "read 16 at first+0");
  EXPECT_EQ(accesses(copy + ", %count;"), "read 4 at first+0");
  EXPECT_EQ(accesses(copy + ", 0;"), "");
  EXPECT_EQ(accesses(copy + ", 1;"), "read 1 at first+0");
  EXPECT_EQ(accesses("setp.eq.u32 %p1, %count, 4;" + copy + ", %p1;"), "");
  EXPECT_EQ(accesses("setp.eq.u32 %p1, %count, 5;" + copy + ", %p1;"), "read 16 at first+0");
}

TEST(rehearsal, what_a_bulk_copy_overwrites_is_forgotten) {
  const auto after = [](const std::string& copy) {
    TestKernel kernel(copy + "ld.global.u64 %rd1, [%first]; st.u8 [%rd1], 0;");
    kernel.memory.words[kFirst] = kSecond;
    return kernel.accesses();
  };
  EXPECT_EQ(after("cp.async.bulk.prefetch.L2.global [%first], 16;"), "read 8 at first+0; write 1 at second+0");
  EXPECT_EQ(after("cp.async.bulk.global.shared::cta.bulk_group [%first], [%r1], 32;"),
            "write 32 at first+0; read 8 at first+0");
}

TEST(rehearsal, shared_variables_have_bounds) {
  const std::string arrays = ".shared .b8 fixed[16]; .extern .shared .b8 dynamic[];";
  const auto overruns = [&](const std::string& body) {
    TestKernel kernel(body, arrays);
    kernel.shape.shared_bytes = 32;
    return kernel.rehearse().overruns.size();
  };
  EXPECT_EQ(overruns("st.shared.u32 [fixed+12], 0; st.shared.u32 [dynamic+28], 0;"), 0U);
  EXPECT_EQ(overruns("st.shared.u32 [fixed+16], 0; st.shared.u32 [dynamic+32], 0;"), 2U);
  EXPECT_EQ(overruns("mov.u32 %r1, fixed; add.s32 %r1, %r1, -4; st.shared.u32 [%r1+4], 0;"), 0U);
  EXPECT_EQ(overruns("mov.u64 %rd1, fixed; add.u64 %rd1, %rd1, 0x100000004; cvt.u32.u64 %r1, %rd1;"
                     "st.shared.u32 [%r1], 0; st.shared.u32 [%rd1], 0;"),
            0U);
}

TEST(rehearsal, a_clusters_address_is_judged_only_in_its_own_block) {
  const auto overruns = [](const std::string& body) {
    return TestKernel("mov.u32 %r1, fixed;" + body, ".shared .b8 fixed[16];").rehearse().overruns.size();
  };
  EXPECT_EQ(overruns("st.shared::cluster.u32 [%r1+16], 0;"), 1U);
  EXPECT_EQ(overruns("st.shared::cluster.u32 [%r1+0x1000000], 0;"), 0U);
  EXPECT_EQ(overruns("mapa.shared::cluster.u32 %r1, %r1, 1; st.shared::cluster.u32 [%r1+16], 0;"), 0U);
}

TEST(rehearsal, a_variable_may_happen_to_be_aligned) {
  const auto overruns = [](const std::string& body) {
    return TestKernel(body, ".shared .align 4 .b8 a[64], b[4];").rehearse().overruns.size();
  };
  EXPECT_EQ(overruns("st.shared.u32 [b], 0; st.shared.u64 [a+4], 0; st.shared.u64 [a+12], 0;"), 0U);
  EXPECT_EQ(overruns("st.shared.u32 [b], 0; st.shared.u64 [a+4], 0; st.shared.u64 [a+16], 0;"), 1U);
  EXPECT_EQ(overruns("st.shared.u32 [b], 0; st.shared.u64 [a+2], 0;"), 1U);
  EXPECT_EQ(overruns("st.shared.u64 [a+4], 0;"), 1U);
}

TEST(rehearsal, only_a_compilers_depot_is_split_into_variables) {
  const auto overruns = [](const std::string& name, const std::string& body) {
    const std::string start = cat(".local .align 8 .b8 ", name, "[32]; mov.u64 %rd1, ", name,
                                  "; add.u64 %rd2, %rd1, 0; add.u64 %rd3, %rd1, 12;");
    return TestKernel(start + body).rehearse().overruns.size();
  };
  EXPECT_EQ(overruns("__local_depot0", "st.local.u32 [%rd2+12], 0;"), 1U);
  EXPECT_EQ(overruns("array", "st.local.u32 [%rd2+12], 0;"), 0U);
  EXPECT_EQ(overruns("array", "st.local.u32 [%rd2+32], 0;"), 1U);
  EXPECT_EQ(overruns("__local_depot0", "st.local.u32 [%rd1+28], 0; ld.local.u64 %rd4, [%rd2+8];"), 0U);
  EXPECT_EQ(overruns("__local_depot0", "sub.s64 %rd4, %rd3, %rd2; add.s64 %rd4, %rd2, %rd4; st.local.u32 [%rd4], 0;"),
            0U);
}

TEST(rehearsal, carries_and_borrows_are_followed_but_not_mixed) {
  const auto index_from = [](const std::string& code) {
    return accesses(code + "mad.wide.u32 %rd1, %r2, 1, %first; st.u8 [%rd1], 0;");
  };
  EXPECT_EQ(index_from("add.cc.u32 %r1, %count, -4; addc.u32 %r2, 7, 0;"), "write 1 at first+8");
  EXPECT_EQ(index_from("sub.cc.u32 %r1, %count, 4; subc.u32 %r2, 7, 0;"), "write 1 at first+7");
  EXPECT_EQ(index_from("sub.cc.u64 %rd2, 4, 5; subc.cc.u64 %rd2, 3, 3; subc.u32 %r2, 7, 0;"), "write 1 at first+6");
  EXPECT_EQ(index_from("mad.lo.cc.u32 %r1, %count, -1, 4; madc.hi.u32 %r2, %count, -1, 10;"), "write 1 at first+14");
  EXPECT_EQ(index_from("sub.cc.u32 %r1, %count, 5; addc.u32 %r2, 7, 0;"), "write 1 at first+?");
}

TEST(rehearsal, a_literal_means_what_its_place_says) {
  EXPECT_EQ(accesses("mov.pred %p1, 2; @%p1 " + kTouchFirst + "@!%p1 " + kTouchSecond), "write 1 at first+0");
  EXPECT_EQ(accesses("selp.b64 %rd1, %first, %second, 2; st.u8 [%rd1], 0;"), "write 1 at first+0");
  EXPECT_EQ(accesses("mov.f32 %r1, 0d3FF0000000000000; setp.eq.b32 %p1, %r1, 0; @%p1 " + kTouchFirst), "");
}

TEST(rehearsal, a_kernels_demands_decide_the_shape_that_runs) {
  const auto with = [](const std::string& directives) {
    return TestKernel(kPtxHeader + (".entry k(.param .u64 p) " + directives) + R"({ .reg .b64 %a; .reg .b32 %n;
      ld.param.u64 %a, [p]; mov.u32 %n, %nctaid.x; mad.wide.u32 %a, %n, 1, %a; st.u8 [%a], 0; })",
                      "k", {kFirst})
        .accesses();
  };
  EXPECT_EQ(with(""), "write 1 at first+1");
  EXPECT_EQ(with(".blocksareclusters .reqntid 32 .reqnctapercluster 2"), "write 1 at first+2");
  EXPECT_EQ(with(".reqntid 1"), "write 1 at first+1");
  EXPECT_EQ(with(".maxntid 32"), "write 1 at first+1");
  EXPECT_EQ(with(".reqntid 32"), "");
}

}  // namespace
}  // namespace ptrguard::ptx
