#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/disk_cache.h"
#include "base/files.h"
#include "base/text.h"
#include "engine/deep/argument_bounds.h"
#include "engine/deep/checked_copies.h"
#include "engine/deep/launch_proof.h"
#include "engine/deep/red_zones.h"
#include "engine/deep/stack_limits.h"
#include "tests/unit/fake_gpu.h"
#include "tests/unit/ptx_fixture.h"

namespace ptrguard {
namespace {

using ptx::checked::Bounds;

// A launch of a kernel, with 4,096 bytes at each of kFirst and kSecond.
struct DeepLaunch {
  DeepLaunch(const std::string& code, uint64_t first, uint64_t second) {
    for (const uint64_t begin : {kFirst, kSecond}) map.add(allocation_of({Address(begin), 4096}, MemoryKind::kDevice));
    const auto kernel = std::make_shared<Kernel>();
    kernel->symbol = "k";
    kernel->set_layout({{0, 8, true}, {8, 8, false}, {16, 4, false}});
    kernel->set_ptx({std::make_shared<const ptx::Module>(kernel_text(code)), CodeSource::kPtxEntry});
    launch.kernel = kernel;
    launch.words = {first, second, 0};
  }

  MemoryMap map;
  LaunchRecord launch;
};

Bounds bounds_of(const std::string& code, uint64_t first, uint64_t second = 0, bool in_graph = false,
                 const std::function<void(MemoryMap&)>& prepare = {}) {
  DeepLaunch run(code, first, second);
  if (prepare) prepare(run.map);
  run.launch.in_graph = in_graph;
  return ArgumentBounds(run.map, *run.launch.kernel, {0}, [](Address) { return true; }).of(run.launch).at(0);
}

constexpr const char* kAtSecond = "shl.b64 %rd0, %second, 2; add.s64 %rd1, %first, %rd0; st.global.u32 [%rd1], 1;";
constexpr const char* kAtData =
    "ld.volatile.global.u32 %r0, [%rd7]; mad.wide.u32 %rd1, %r0, 4, %first; st.global.u32 [%rd1], 1;";
constexpr const char* kAtClock = "mov.u32 %r0, %clock; mad.wide.u32 %rd1, %r0, 4, %first; st.global.u32 [%rd1], 1;";
constexpr uint32_t kDoubt = Bounds::kFinal | Bounds::kLoose;

TEST(deep, an_argument_is_held_to_its_allocation_where_that_is_sure) {
  const Bounds start = bounds_of(kAtClock, kFirst);
  EXPECT_EQ(std::make_tuple(start.low, start.size, start.tag & kDoubt), std::make_tuple(kFirst, 4096, Bounds::kFinal));
  EXPECT_EQ(bounds_of("st.global.u32 [%first], 1;", kFirst + 100).tag & kDoubt, Bounds::kFinal);
  EXPECT_EQ(bounds_of(kAtClock, kFirst + 100).tag & kDoubt, kDoubt);
  EXPECT_EQ(bounds_of(kAtClock, kFirst, 0, true).tag & kDoubt, 0);
}

TEST(deep, an_argument_is_held_to_its_block) {
  const auto bounds_for = [](const char* code, Lender lender, uint64_t size_before, bool is_freed) {
    const Bounds bounds = bounds_of(code, kFirst + 512, 0, false, [&](MemoryMap& map) {
      map.lend_block({{Address(kFirst), size_before}, 512, {}, {}, {}, lender});
      map.lend_block({{Address(kFirst + 512), 100}, 512, {}, {}, {}, lender});
      if (is_freed) map.take_block_back({Address(kFirst + 512), lender}, 0);
    });
    return std::make_pair(bounds.size, bounds.tag & (kDoubt | Bounds::kWarnsOfJump));
  };
  using Found = std::pair<uint64_t, uint32_t>;
  EXPECT_EQ(bounds_for(kAtData, Lender::kAnnotated, 500, false), Found(100, kDoubt));
  EXPECT_EQ(bounds_for(kAtData, Lender::kPyTorch, 500, false), Found(100, kDoubt | Bounds::kWarnsOfJump));
  EXPECT_EQ(bounds_for(kAtClock, Lender::kPyTorch, 500, false), Found(100, Bounds::kFinal));
  EXPECT_EQ(bounds_for(kAtClock, Lender::kPyTorch, 512, false), Found(100, 0));
  EXPECT_EQ(bounds_for(kAtData, Lender::kPyTorch, 500, true), Found(0, Bounds::kLoose));
}

bool is_proven(const std::string& code, uint32_t threads = 1, uint64_t second = 0) {
  DeepLaunch run(code, kFirst, second);
  run.launch.shape.block.x = threads;
  return LaunchProof(run.map, *run.launch.kernel).holds_for(run.launch);
}

constexpr const char* kAtThread = "mov.u32 %r0, %tid.x; mad.wide.u32 %rd1, %r0, 8, %first; st.global.u32 [%rd1], 1;";

TEST(deep, a_proof_is_for_every_thread) {
  EXPECT_TRUE(is_proven(kAtThread, 512));
  EXPECT_FALSE(is_proven(kAtThread, 513));
  const std::string one_strays = "mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 333; @%p0 st.global.u32 [%first+4096], 1;";
  EXPECT_TRUE(is_proven(one_strays, 333));
  EXPECT_FALSE(is_proven(one_strays, 1024));
}

TEST(deep, nothing_unknown_is_proven) {
  const std::string data = "ld.global.u32 %r0, [%first];", tile = ".shared .align 4 .b8 tile[64]; mov.u32 %r1, tile;";
  EXPECT_TRUE(is_proven(data + tile + "st.shared.u32 [%r1+60], %r0;"));
  EXPECT_FALSE(is_proven(data + tile + "st.shared.u32 [%r1+64], %r0;"));
  EXPECT_FALSE(is_proven(data + tile + "add.u32 %r2, %r1, %r0; st.shared.u32 [%r2], 1;"));
  EXPECT_FALSE(is_proven(kAtClock));
  EXPECT_FALSE(is_proven("ldmatrix.sync.aligned.m8n8.x1.b16 {%r0}, [%second];"));
  EXPECT_FALSE(is_proven("ld.global.u64 %rd0, [%first]; st.global.u32 [%rd0], 1;"));
  EXPECT_FALSE(is_proven("st.global.u32 [%first+2], 1;"));
  EXPECT_FALSE(is_proven(data + "setp.eq.u32 %p0, %r0, 5; @%p0 st.global.u32 [%first+4096], 1;"));
  const std::string loop =
      "mov.u32 %r1, 0; L: mad.wide.u32 %rd1, %r1, 4, %first; st.global.u32 [%rd1], 1;"
      "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, %r0; @%p0 bra L;";
  EXPECT_FALSE(is_proven(data + loop));
  EXPECT_TRUE(is_proven("cvt.u32.u64 %r0, %second;" + loop, 1, 1024));
  EXPECT_FALSE(is_proven("cvt.u32.u64 %r0, %second;" + loop, 1, 1025));
}

TEST(deep, a_proof_is_held_against_each_launchs_memory) {
  DeepLaunch run(kAtThread, kFirst, 0);
  run.launch.shape.block.x = 512;
  LaunchProof proof(run.map, *run.launch.kernel);
  EXPECT_TRUE(proof.holds_for(run.launch));
  run.launch.words[0] = kSecond + 32;
  EXPECT_FALSE(proof.holds_for(run.launch));
  run.launch.words[0] = kSecond;
  EXPECT_TRUE(proof.holds_for(run.launch));
  run.map.release(*run.map.live_at(Address(kSecond)), {});
  EXPECT_FALSE(proof.holds_for(run.launch));
}

TEST(deep, code_that_was_not_read_may_use_the_device_heap) {
  const auto may = [](const char* code) { return may_use_device_heap(*DeepLaunch(code, kFirst, 0).launch.kernel); };
  EXPECT_FALSE(may(kAtClock));
  EXPECT_TRUE(may("{ form: .callprototype _ (); call %second, (), form; }"));
}

TEST(deep, ptx_for_one_kind_of_gpu_is_loaded_as_it_is_if_the_linker_refuses_it) {
  FakeGpu gpu;
  gpu.linker_refuses = true;
  const ParsedOptions parsed = parse_options("cache=off");
  Compiler compiler(gpu, parsed.options, {});
  const auto loaded_for = [&](const std::string& target) {
    Kernel kernel;
    kernel.symbol = "k";
    kernel.rewritable = std::make_shared<const ptx::Module>(".version 8.0\n.target " + target +
                                                            "\n.address_size 64\n.entry k() { ret; }");
    return compiler.apart(kernel, 32)->cubin;
  };
  EXPECT_TRUE(contains(loaded_for("sm_90a"), ".maxnreg 32"));
  EXPECT_THROW(loaded_for("sm_90"), std::runtime_error);
}

TEST(deep, a_stack_grows_as_its_frames_do) {
  const StackNeed need = StackNeed::from_frames({0, 32, 64}, {96, 0, 32}, 16);
  EXPECT_EQ(std::make_pair(need.factor, need.extra), std::make_pair(uint64_t{8}, uint64_t{144}));
}

TEST(deep, what_a_rehearsal_has_seen_holds_wherever_the_allocation_lies) {
  DeepLaunch run("st.global.u32 [%first], 1;", 0, 0);
  ArgumentBounds bounds(run.map, *run.launch.kernel, {0}, [](Address) { return true; });
  for (uint64_t turn = 1; turn <= 100; ++turn) {
    const uint64_t begin = kSecond + turn * 8192;
    run.map.add(allocation_of({Address(begin), 4096}, MemoryKind::kDevice));
    run.launch.words[0] = begin + 100;
    const Bounds found = bounds.of(run.launch).at(0);
    ASSERT_EQ(std::make_pair(found.low, found.tag & kDoubt), std::make_pair(begin, Bounds::kFinal)) << turn;
  }
}

TEST(deep, a_rehearsal_that_saw_no_access_says_nothing_of_another_launch) {
  DeepLaunch run("setp.eq.u64 %p0, %first, %second; @%p0 ret; ld.global.u32 %r0, [%second];" +
                     cat("st.global.u32 [%first+", kSecond - kFirst, "], 1;"),
                 kSecond, kSecond);
  ArgumentBounds bounds(run.map, *run.launch.kernel, {0, 1}, [](Address) { return true; });
  bounds.of(run.launch);
  run.launch.words[0] = kFirst;
  EXPECT_EQ(bounds.of(run.launch).at(0).low, kSecond);
}

TEST(deep, a_biased_argument_belongs_where_it_lands) {
  EXPECT_EQ(bounds_of(kAtSecond, kFirst - 4000000, 1000000).low, kFirst);
  EXPECT_EQ(bounds_of(kAtSecond, kFirst, (kSecond - kFirst) / 4).low, kSecond);
  EXPECT_EQ(bounds_of(kAtData, kSecond - 4).low, kSecond);
  EXPECT_EQ(bounds_of(kAtData, kFirst - 4000000).size, Bounds::kUnbounded);
}

TEST(deep, a_jump_that_may_be_meant_loosens_the_bounds) {
  const std::string code = std::string("st.global.u32 [%first], 1;") + kAtSecond;
  EXPECT_EQ(bounds_of(code, kFirst, (kSecond - kFirst) / 4 + 3).tag & kDoubt, kDoubt);
  EXPECT_EQ(bounds_of(kAtData, kFirst).tag & kDoubt, kDoubt);
}

TEST(deep, a_pointer_that_is_seen_to_stray_is_held_to_its_allocation) {
  const char* narrowed =
      "st.global.u32 [%first], 1; cvt.s64.s16 %rd0, %second; add.s64 %rd1, %first, %rd0; st.global.u8 [%rd1], 1;";
  EXPECT_EQ(bounds_of(narrowed, kSecond, 40000).tag & kDoubt, Bounds::kFinal);
  EXPECT_EQ(bounds_of(narrowed, kSecond, 20000).tag & kDoubt, kDoubt);
  const std::string walk =
      std::string("L:") + kAtSecond + "add.s64 %second, %second, 1; setp.lt.u64 %p0, %second, 17000; @%p0 bra L;";
  EXPECT_EQ(bounds_of(walk, kFirst).tag & kDoubt, Bounds::kFinal);
}

TEST(deep, zones_start_at_the_end_and_reach_the_next_allocation) {
  for (const uint64_t size : {1UL, 512UL, 513UL, 1UL << 20, (1UL << 20) - 512, (2UL << 20) - 1500, 2UL << 20}) {
    const std::vector<Range> zones = zones_of({Address(kFirst), size}, padded_size(size));
    EXPECT_EQ(zones.front().begin, Address(kFirst + size));
    EXPECT_EQ(zones.back().end(), Address(kFirst + padded_size(size)));
    EXPECT_GE(zones.front().size, 512);
    for (const Range zone : zones) EXPECT_LE(zone.size, kLargestZone);
  }
}

class CacheFolder {
 public:
  CacheFolder() { EXPECT_NE(mkdtemp(path.data()), nullptr); }
  ~CacheFolder() {
    for (const std::string& name : directory_entries(path)) unlink((path + "/" + name).c_str());
    rmdir(path.c_str());
  }

  std::string path = testing::TempDir() + "cache-XXXXXX";
};

TEST(deep, the_cache_serves_only_what_is_whole) {
  const CacheFolder folder;
  DiskCache cache(folder.path, 1000);
  const std::string content("code\0more", 9);
  EXPECT_EQ(cache.keep("key", content), "");
  EXPECT_EQ(DiskCache(folder.path, 1000).find("key"), content);
  EXPECT_EQ(cache.find("other key"), std::nullopt);
  const std::string file = folder.path + "/" + directory_entries(folder.path).at(0);
  ASSERT_EQ(truncate(file.c_str(), 36), 0);
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST(deep, the_cache_drops_what_was_used_longest_ago_and_only_its_own) {
  const CacheFolder folder;
  ASSERT_TRUE(replace_file(folder.path + "/mine.cubin", std::string(5000, 'x')));
  DiskCache cache(folder.path, 1000);
  for (const char* key : {"a", "b"}) cache.keep(key, std::string(400, 'x'));
  const std::array<timespec, 2> long_ago{{{1, 0}, {1, 0}}};
  for (const std::string& name : directory_entries(folder.path))
    utimensat(AT_FDCWD, (folder.path + "/" + name).c_str(), long_ago.data(), 0);
  EXPECT_TRUE(cache.find("a"));
  cache.keep("c", std::string(400, 'x'));
  cache.keep("too large", std::string(1000, 'x'));
  EXPECT_EQ(std::make_tuple(cache.find("a").has_value(), cache.find("b").has_value(), cache.find("c").has_value()),
            std::make_tuple(true, false, true));
  EXPECT_EQ(directory_entries(folder.path).size(), 3);
}

TEST(deep, a_cache_that_cannot_be_written_says_so) {
  EXPECT_EQ(DiskCache("/dev/null/cache", 1000).keep("key", "code"),
            "cannot keep compiled kernels in /dev/null/cache: Not a directory");
}

}  // namespace
}  // namespace ptrguard
