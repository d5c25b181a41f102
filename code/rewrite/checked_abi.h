// The memory that rewritten kernels share with the host. The judge is compiled from this too.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "code/rewrite/table_abi.h"

namespace ptrguard::ptx {
constexpr std::string_view kCheckedCopySuffix = "_ptrguard_checked";
}  // namespace ptrguard::ptx

namespace ptrguard::ptx::checked {

// What a pointer may reach, in generic addresses. Without an origin that is everything but the null page.
struct Bounds {
  static constexpr uint64_t kNullPageBytes = 4096, kUnbounded = uint64_t{1} << 62;

  // The tag. An access outside the bounds is confirmed against the host's table of allocations, unless they are final.
  static constexpr uint32_t kFinal = 1U << 31;
  static constexpr uint32_t kLoose = 1U << 30;  // it may be meant to reach another allocation
  static constexpr uint32_t kInSharedMemory = 1U << 29, kInLocalMemory = 1U << 28;
  static constexpr uint32_t kArgument = 1U << 27, kVariable = 1U << 26;  // which one is in the index
  static constexpr uint32_t kRelative = 1U << 25;   // with kLoose: or memory that the table does not know
  static constexpr uint32_t kWholeWord = 1U << 24;  // the access may start up to 3 bytes before what it is meant for
  static constexpr uint32_t kOnHeap = 1U << 23;     // with no size, the judge is to find out whether the piece is freed
  static constexpr uint32_t kHasDataOffset = 1U << 22;  // a number from an argument or from memory has been added
  static constexpr uint32_t kWarnsOfJump = 1U << 21;    // with kLoose: a jump is recorded all the same
  static constexpr uint32_t kInHeapTable = 1U << 20;    // with kOnHeap: the judge can find its size again
  static constexpr uint32_t kIndex = (1U << 20) - 1;

  uint64_t low = kNullPageBytes, size = kUnbounded;
  uint32_t tag = 0, unused = 0;
};

// A pointer this near in front of an allocation may be a biased one into it, as for an array that counts from 1.
constexpr uint64_t kSmallBias = 256;
// A framework rounds each block up to a multiple of this, if not further.
constexpr uint64_t kLeastRounding = 512;

// The parameter that a rewritten kernel has gained starts with this. added_parameter.h has the rest.
struct Preamble {
  // A graph's nodes keep their arguments, so theirs name a word of `graph_serials`, and the node.
  static constexpr uint32_t kInGraph = 1U << 31, kNodeBits = 19;

  uint64_t workspace = 0;  // the address of the DeviceSide
  uint32_t serial = 0;
  uint32_t kernel = 0;  // with its lane above kKernelBits
};

// A key names a kernel, the user's call that led to an access, and the access.
constexpr uint32_t kSiteBits = 22, kKernelBits = 20, kLanes = 1U << (32 - kKernelBits);
// A site has a second number, with this bit, for accesses that may be meant. So those cannot hide an error there.
constexpr uint32_t kDoubtedSite = 1U << (kSiteBits - 1);

// What the judge is told of an access, in the bits above its site.
struct Manner {
  static constexpr uint32_t kShared = 1U << kSiteBits, kLocal = 2U << kSiteBits, kReads = 4U << kSiteBits;
  static constexpr uint32_t kGeneric = 8U << kSiteBits;  // its address may be one in any kind of memory
  static constexpr uint32_t kAlignmentShift = 29;        // of its logarithm
};

// Counts the bad accesses of one key. Atomics need device memory.
struct Tally {
  uint64_t key, count;
  uint64_t failing_since;  // in the launch `serial`, by the GPU's clock
  uint32_t serial, threads_ended;
};

// The first bad access of a tally. It is in host memory, so that it outlives a later fault.
struct Record {
  // The verdict. With none of these, the access was out of bounds and was skipped.
  static constexpr uint32_t kPerformed = 1, kMisaligned = 2, kMayBeMeant = 4, kFreedPiece = 8;
  static constexpr uint32_t kBadFree = 16;  // no access, but a call of free that was left out

  uint64_t key;  // written last
  uint64_t address, low, size;
  uint32_t tag, bytes, serial, node, verdict, alignment;
  std::array<uint32_t, 3> thread, block;
};

constexpr uint32_t kTallies = 1024, kGraphs = 1U << (31 - Preamble::kNodeBits);

// The bounds that searches of the table have lately found. An answer has two places: one by the pointer's page, which
// suits an allocation that has pages to itself, and one by a finer grain.
struct Recent {
  using Answer = std::array<uint64_t, 2>;  // low and size
  static constexpr uint32_t kBits = 12, kPlaces = 1 << kBits, kPageBits = 21, kGrainBits = 9, kGoldenRatio = 0x9e3779b1;

  static constexpr uint32_t place_by_page(uint64_t pointer) { return (pointer >> kPageBits) % kPlaces; }
  static constexpr uint32_t place_by_grain(uint64_t pointer) {
    return static_cast<uint32_t>(pointer >> kGrainBits) * kGoldenRatio >> (32 - kBits);
  }

  // Apart, since pointers all over a large allocation would fill every place by grain if its page's were taken.
  std::array<Answer, kPlaces> by_page, by_grain;
};

// What a tensor map was made from, since its own bytes are opaque.
struct TensorMap {
  static constexpr uint32_t kHighestRank = 5;
  struct Axis {
    uint64_t length = 1, stride = 0;  // in elements, and in bytes
    uint32_t box = 1, step = 1;
  };

  std::array<uint64_t, 16> words{};
  uint64_t address = 0;
  Bounds bounds;
  std::array<Axis, kHighestRank> axes{};
};

// The maps that reach beyond their memory. No box of any other can.
struct alignas(16) LargeMaps {
  static constexpr size_t kCapacity = 64;

  uint32_t count;
  std::array<TensorMap, kCapacity> maps;
};

constexpr uint32_t kHeapPlaces = 1 << 15;

// For each kernel, whether one of its checks has ever failed, even for an access that was let through. Kernels whose
// numbers lie far apart share a flag.
struct Strays {
  static constexpr uint32_t kFlags = 1024;

  std::array<uint32_t, kFlags> flags;
};

struct DeviceSide {
  uint64_t host_side, met_unknown_pointer;
  std::array<uint32_t, kGraphs> graph_serials;
  std::array<Tally, kTallies> tallies;
  std::array<uint64_t, kHeapPlaces> heap;  // as heap_pieces.cuh has it
  Strays strays;                           // those that the host has been told of
  LargeMaps large_maps;
  Recent recent;
  // By lane, in a copy of the table's pages that may be stale or torn: it can pass an access, but never condemn one.
  std::array<uint64_t, kLanes> roots;
};

struct HostSide {
  uint32_t has_news, ran_out_of_tallies;
  uint64_t met_unknown_pointer;
  uint64_t heap_is_shared, unused;  // with code that runs unchanged, so what checked copies know of it may be stale
  std::array<Record, kTallies> records;
  Strays strays;
  Recent none;  // to clear the device's with
  TableHead table;
};

}  // namespace ptrguard::ptx::checked
