#include "model/memory/host_heap.h"

#include <gtest/gtest.h>

#include <random>

namespace ptrguard {
namespace {

// Just below the end of a region of the shadow.
constexpr uint64_t kHeapStart = (uint64_t{1} << 40) - (1 << 16);

TEST(host_heap, agrees_with_a_list_of_the_blocks) {
  for (const uint32_t seed : {1, 2, 3}) {
    std::mt19937 random(seed);
    HostHeap heap;
    std::vector<Range> live;
    for (int turn = 0; turn < 4000; ++turn) {
      const Range block{Address(kHeapStart + random() % (1 << 14) * 8), 1 + random() % (turn % 4 == 0 ? 9000 : 100)};
      const auto other = std::find_if(live.begin(), live.end(), [&](Range one) { return one.overlaps(block); });
      if (other == live.end()) {
        EXPECT_FALSE(heap.remove(block.begin));
        heap.add(live.emplace_back(block));
      } else if (turn % 2 == 0) {
        EXPECT_TRUE(heap.remove(other->begin));
        live.erase(other);
      }
      for (const Address address : {block.begin - 1, block.begin, block.end() - 1, block.end()}) {
        const auto home = std::find_if(live.begin(), live.end(), [&](Range one) { return one.contains(address); });
        ASSERT_TRUE(heap.block_at(address).value_or(Range()) == (home != live.end() ? *home : Range())) << seed;
      }
    }
  }
}

TEST(host_heap, a_block_that_was_freed_unseen_gives_no_bounds_to_a_later_one) {
  const Address inside(kHeapStart + 64);
  for (const uint64_t earlier : {16, 5000}) {
    for (const uint64_t later : {1000, 50000}) {
      HostHeap heap;
      heap.add({inside, earlier});
      heap.add({Address(kHeapStart), later});
      const auto found = heap.block_at(inside);
      EXPECT_TRUE(!found || found->size == later) << earlier << " " << later;
    }
  }
}

}  // namespace
}  // namespace ptrguard
