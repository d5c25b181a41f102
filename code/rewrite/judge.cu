// The device functions that checked copies call. The chief one is the judge, which is asked about an access that seems
// bad.
//
// The library holds them as PTX, in judge_ptx.inc, so after a change run scripts/judge_ptx.py. That PTX joins modules
// of any version and target, so nothing here may need a recent one. Every checked copy pays for the judge's registers.
#include "code/rewrite/heap_pieces.cuh"
#include "code/rewrite/records.cuh"
#include "code/rewrite/table_search.cuh"

namespace ptrguard::ptx::checked {
namespace {

// A verdict is one of these, or a Record's.
constexpr uint32_t kSkipped = 0, kGood = 1U << 31;

__device__ bool is_live_and_holds(const Extent& extent, const Access& access) {
  return access.address < end_of(extent) && (extent.end & Extent::kFreed) == 0 &&
         ((extent.end & Extent::kInexact) != 0 || access.address + access.bytes <= end_of(extent));
}

// An aligned word or vector lies in one page, so it is there whole if its first byte is.
__device__ bool straddles(uint64_t begin, uint64_t size, const Access& access) {
  return access.address - begin < size && access.bytes <= access.alignment();
}

// For an access that no live extent holds.
__device__ bool cannot_fault(const Extent& landing, const Access& access) {
  if ((landing.end & Extent::kInPool) != 0 && access.address + access.bytes <= end_of(landing)) return true;
  return (landing.end & (Extent::kFreed | Extent::kInPool)) != Extent::kFreed &&
         straddles(landing.begin, end_of(landing) - landing.begin, access);
}

// The caller has tested a whole group of accesses, so this one may well be good.
__device__ bool is_within_bounds(const Access& access) {
  // Compilers widen a read over the end of a local variable.
  if (access.has(Bounds::kInLocalMemory) && access.is(Manner::kReads) && straddles(access.low, access.size, access))
    return true;
  const bool whole_word = access.has(Bounds::kWholeWord);
  const auto offset = static_cast<int64_t>(access.address - access.low);
  const uint64_t needed = whole_word && access.bytes <= 4 ? 1 : access.bytes;
  return offset >= (whole_word ? -3 : 0) && offset <= static_cast<int64_t>(access.size - needed);
}

// No table can make such bounds wrong.
__device__ bool has_certain_bounds(const Access& access) {
  return access.has(Bounds::kFinal | Bounds::kVariable) && !access.has(Bounds::kLoose);
}

// For an argument the host has applied the rule for jumps. No program can know the distance to a piece of the heap, or
// to a variable, without subtracting pointers.
__device__ bool may_jump(const Access& access) {
  return access.has(Bounds::kLoose) ||
         (access.has(Bounds::kHasDataOffset) && !access.has(Bounds::kArgument | Bounds::kVariable | Bounds::kOnHeap));
}

// A framework lends no other block there. The table does not show that in a graph's working memory.
__device__ bool is_in_own_rounding(const Access& access) {
  return access.has(Bounds::kFinal) && access.has(Bounds::kWarnsOfJump) &&
         access.address - access.low <= ((access.size - 1) | (kLeastRounding - 1));
}

// `has_home` says that the bounds are still those of an allocation.
__device__ uint32_t in_live_memory(const Access& access, const Extent& landing, bool has_home) {
  if (has_certain_bounds(access) || is_in_own_rounding(access)) return Record::kPerformed;
  // One that ends where the bounds begin may be meant by a pointer to its end.
  if (!has_home || landing.begin == access.low || end_of(landing) == access.low) return kGood;
  if (!may_jump(access)) return Record::kPerformed;
  const bool warns = access.has(Bounds::kWarnsOfJump) && (landing.end & Extent::kInexact) == 0;
  return warns ? Record::kPerformed | Record::kMayBeMeant : kGood;
}

// Whether an access to memory that nothing here knows of may be meant for it.
__device__ bool may_leave_known_memory(const Access& access, bool has_home) {
  const uint64_t offset = access.address - access.low;
  // The pointer may be the end of a forgotten piece, or a biased one that belongs to such a piece.
  if (access.has(Bounds::kOnHeap) && !access.has(Bounds::kFinal))
    return access.address < access.low || (access.has(Bounds::kLoose) && offset >= whole_grains(access.size));
  const bool is_far = offset + Bounds::kNullPageBytes > access.size + 2 * Bounds::kNullPageBytes;
  return !has_home || (access.has(Bounds::kRelative) && is_far && !access.has(Bounds::kVariable));
}

// Bounds on the heap have no size if their piece may have been freed. Returns whether the access is still suspect.
__device__ bool renew_heap_bounds(DeviceSide& device, const HostSide& host, Access& access, bool& is_freed) {
  if (access.has(Bounds::kFinal) && access.size != 0) return true;
  const Extent piece = piece_at(device, access.low);
  if (piece.begin != access.low) return false;
  access.size = end_of(piece) - piece.begin;
  is_freed = (piece.end & Extent::kFreed) != 0;
  return (is_freed || !is_within_bounds(access)) && load_volatile(host.heap_is_shared) == 0;
}

__device__ uint32_t judge_stray(DeviceSide& device, HostSide& host, Access& access, uint64_t launch, uint32_t serial) {
  // Which variable follows another is the compiler's choice, so a copy could not land where the original does.
  if (access.is(Manner::kShared | Manner::kLocal))
    return straddles(access.low, access.size, access) ? Record::kPerformed : kSkipped;
  if (access.address < Bounds::kNullPageBytes || (access.has(Bounds::kOnHeap) && access.low == 0)) return kSkipped;
  bool is_freed = false;
  if (access.has(Bounds::kOnHeap) && !renew_heap_bounds(device, host, access, is_freed)) return kGood;
  if (may_jump(access) && !access.has(Bounds::kVariable)) {
    const auto* pointer = reinterpret_cast<const void*>(access.address);
    // The windows lie among the allocations, where a wild index can land. A global access faults there.
    if (access.is(Manner::kGeneric) && (__isShared(pointer) | __isLocal(pointer) | __isConstant(pointer))) return kGood;
    const Extent hint = hinted_extent(device, launch, access.address);
    if (is_live_and_holds(hint, access)) return in_live_memory(access, hint, true);
  }
  Lookup found{true, true, piece_at(device, access.address)};
  if (found.landing.begin == 0 || load_volatile(host.heap_is_shared) != 0)
    found = look_up(host, serial, access.low, access.address, may_jump(access));
  const bool has_home = found.has_home || access.has(Bounds::kFinal | Bounds::kVariable | Bounds::kOnHeap);
  const uint32_t home = is_freed ? Record::kFreedPiece : 0;
  const bool starts_at_home = !is_freed && straddles(access.low, access.size, access);
  if (!found.is_known) {
    if (!has_certain_bounds(access) && !access.has(Bounds::kVariable)) {
      store_volatile(host.table.was_missed, 1);
      return kGood;
    }
  } else if (is_live_and_holds(found.landing, access)) {
    if (may_jump(access)) store_volatile(host.table.shows_jumps, 1);
    return in_live_memory(access, found.landing, has_home) | home;
  } else if (access.address >= end_of(found.landing) && may_leave_known_memory(access, has_home)) {
    if (!has_home || access.address >= end_of_padding(found.landing)) return kGood;
  }
  return (starts_at_home || (found.is_known && cannot_fault(found.landing, access)) ? Record::kPerformed : kSkipped) |
         home;
}

// A place is never taken from another answer: threads that took turns at it would all store to one address.
__device__ bool keep_if_free(Recent::Answer& place, const Bounds& bounds) {
  if (load(place[1]) != 0 && load(place[0]) != bounds.low) return false;
  asm volatile("st.global.v2.u64 [%0], {%1, %2};" : : "l"(&place), "l"(bounds.low), "l"(bounds.size) : "memory");
  return true;
}

__device__ void remember(DeviceSide& device, uint64_t pointer, const Bounds& bounds) {
  constexpr uint64_t kLeastSizeForAPage = 1 << 19;
  Recent::Answer& by_page = device.recent.by_page[Recent::place_by_page(pointer)];
  if (bounds.size >= kLeastSizeForAPage && keep_if_free(by_page, bounds)) return;
  if (!keep_if_free(device.recent.by_grain[Recent::place_by_grain(pointer)], bounds)) keep_if_free(by_page, bounds);
}

__device__ Bounds bounds_from(const Extent& extent, uint32_t tag) {
  return {extent.begin, (extent.end & Extent::kFreed) != 0 ? 0 : end_of(extent) - extent.begin, tag};
}

// A pointer has run over the end of this extent, or is a biased one into the next, as for an array that counts from 1.
__device__ Bounds bounds_in_padding(const DeviceSide& device, uint64_t launch, uint64_t pointer, const Extent& extent) {
  const uint64_t end = end_of_padding(extent);
  const Extent next = end - pointer <= kSmallBias ? hinted_extent(device, launch, end) : no_extent();
  return bounds_from(next.begin == end && (next.end & Extent::kInexact) == 0 ? next : extent, Bounds::kRelative);
}

__device__ HostSide& host_side_of(const DeviceSide& device) {
  return *reinterpret_cast<HostSide*>(load(device.host_side));
}

__device__ uint32_t serial_of(const DeviceSide& device, uint64_t launch) {
  const auto node = static_cast<uint32_t>(launch);
  const bool is_in_graph = (node & Preamble::kInGraph) != 0;
  return is_in_graph ? load_volatile(device.graph_serials[(node >> Preamble::kNodeBits) % kGraphs]) : node;
}

__device__ uint64_t key_of(uint64_t launch, uint32_t caller, uint32_t site) {
  return ((launch >> 32) << kSiteBits | caller) << kSiteBits | site;
}

// The host is told first, so a launch that finds the device's flag set cannot end before the host knows.
__device__ void note_stray(DeviceSide& device, HostSide& host, uint64_t launch) {
  const uint32_t flag = (launch >> 32) % Strays::kFlags;
  if (load_volatile(device.strays.flags[flag]) != 0) return;
  store_volatile(host.strays.flags[flag], 1);
  __threadfence_system();
  store_volatile(device.strays.flags[flag], 1);
}

__device__ bool is_at(const TensorMap& known, const uint64_t* map) {
#pragma unroll 1
  for (uint32_t i = 0; i < known.words.size(); ++i) {
    if (load(known.words[i]) != map[i]) return false;
  }
  return true;
}

// Of the elements along one axis that are in both the box and the tensor. Negative if there is none.
__device__ int64_t last_element(const TensorMap::Axis& axis, int64_t corner) {
  const uint32_t step = load(axis.step);
  const int64_t past = min(corner + load(axis.box), static_cast<int64_t>(load(axis.length)));
  return past <= corner ? -1 : corner + static_cast<uint32_t>(past - 1 - corner) / step * step;
}

}  // namespace

// Records the access if it is bad, and returns whether to make it. `launch` is the second word of a Preamble.
extern "C" __device__ __noinline__ uint32_t __ptrguard_judge(uint64_t workspace, uint64_t launch, uint32_t caller,
                                                             uint32_t manner, uint64_t address, uint32_t bytes,
                                                             uint64_t low, uint64_t size, uint32_t tag) {
  Access access{address, low, size, bytes, tag, manner};
  const bool bounds_are_elsewhere = (access.is(Manner::kShared) && !access.has(Bounds::kInSharedMemory)) ||
                                    (access.is(Manner::kLocal) && !access.has(Bounds::kInLocalMemory));
  const bool is_aligned = (address & (access.alignment() - 1)) == 0, is_inside = is_within_bounds(access);
  if (bounds_are_elsewhere || bytes == 0 || (is_aligned && is_inside)) return 1;
  auto& device = *reinterpret_cast<DeviceSide*>(workspace);
  HostSide& host = host_side_of(device);
  note_stray(device, host, launch);
  const uint32_t serial = serial_of(device, launch);
  uint32_t verdict = is_inside ? kGood : judge_stray(device, host, access, launch, serial);
  if (!is_aligned)
    verdict = (verdict & (kGood | Record::kMayBeMeant)) != 0 ? Record::kMisaligned : verdict & ~Record::kPerformed;
  if ((verdict & kGood) != 0) return 1;
  const uint32_t site = manner % kDoubtedSite | ((verdict & Record::kMayBeMeant) != 0 ? kDoubtedSite : 0);
  report(device, host, key_of(launch, caller, site), access, verdict, serial, static_cast<uint32_t>(launch));
  return verdict & Record::kPerformed;
}

// For a pointer that is in neither of its recent answers. Correct kernels come here, so it makes no volatile load: with
// one, the assembler lets the warp's other lanes go on ahead, and they may never come together again. What it reads may
// thus be stale, which can cost a finding but make none, since the judge looks again.
extern "C" __device__ Bounds __ptrguard_look_up(uint64_t workspace, uint64_t launch, uint64_t pointer) {
  // Small numbers are looked up too, where they might be a pointer.
  const auto unbounded = made_in_registers<Bounds>(Bounds::kNullPageBytes, Bounds::kUnbounded);
  if (pointer <= UINT32_MAX) return unbounded;
  auto& device = *reinterpret_cast<DeviceSide*>(workspace);
  const Extent extent = hinted_extent(device, launch, pointer);
  if (extent.begin != 0 && pointer > end_of(extent)) return bounds_in_padding(device, launch, pointer, extent);
  if (extent.begin != 0 && (extent.end & Extent::kInexact) == 0) {
    remember(device, pointer, bounds_from(extent, 0));
    return bounds_from(extent, 0);
  }
  if (const Extent piece = piece_in(load(place_of(device, pointer)), pointer); piece.begin != 0)
    return bounds_from(piece, Bounds::kOnHeap | Bounds::kInHeapTable);
  if (load(device.met_unknown_pointer) == 0) {
    store_volatile(device.met_unknown_pointer, 1);
    store_volatile(host_side_of(device).met_unknown_pointer, 1);
  }
  return unbounded;
}

// Judges the last row of the box, if the map is one of the large ones. The rows before it lie nearer to its start.
extern "C" __device__ uint32_t __ptrguard_judge_box(uint64_t workspace, uint64_t launch, uint32_t caller, uint32_t site,
                                                    const uint64_t* map, int32_t x, int32_t y, int32_t z, int32_t u,
                                                    int32_t v) {
  const LargeMaps& all = reinterpret_cast<const DeviceSide*>(workspace)->large_maps;
  const TensorMap *known = all.maps.data(), *end = known + load(all.count);
#pragma unroll 1
  while (known != end && !is_at(*known, map)) ++known;
  if (known == end) return 1;
  const int64_t first = max(x, 0), last = last_element(known->axes[0], x);
  const uint64_t element_bytes = load(known->axes[0].stride);
  uint64_t row = load(known->address) + first * element_bytes;
  bool is_empty = last < first;
#pragma unroll 1
  for (uint32_t axis = 1; axis < TensorMap::kHighestRank; ++axis) {
    const int64_t index = last_element(known->axes[axis], axis == 1 ? y : axis == 2 ? z : axis == 3 ? u : v);
    is_empty |= index < 0;
    row += index * load(known->axes[axis].stride);
  }
  const auto bytes = static_cast<uint32_t>(is_empty ? 0 : (last - first + 1) * element_bytes);
  return __ptrguard_judge(workspace, launch, caller, site, row, bytes, load(known->bounds.low),
                          load(known->bounds.size), load(known->bounds.tag));
}

// These two stand for the checked copies of malloc and free, and so have the parameters and the result of such.
struct BoundedPointer {
  void* pointer;
  Bounds bounds;
};

extern "C" __device__ BoundedPointer __ptrguard_malloc(size_t size, uint64_t workspace, uint64_t, uint32_t, uint64_t,
                                                       uint64_t, uint32_t) {
  void* pointer = malloc(size);
  const auto begin = reinterpret_cast<uint64_t>(pointer);
  const bool is_noted = pointer != nullptr && note_piece(*reinterpret_cast<DeviceSide*>(workspace), begin, size);
  const uint32_t tag = Bounds::kOnHeap | Bounds::kFinal | (is_noted ? Bounds::kInHeapTable : 0);
  return {pointer, {begin, pointer != nullptr ? size : 0, tag}};
}

// A call that is sure to be wrong is left out, since it could damage the heap.
extern "C" __device__ void __ptrguard_free(void* pointer, uint64_t workspace, uint64_t launch, uint32_t caller,
                                           uint64_t low, uint64_t size, uint32_t tag) {
  auto& device = *reinterpret_cast<DeviceSide*>(workspace);
  HostSide& host = host_side_of(device);
  Access access{reinterpret_cast<uint64_t>(pointer), low, size, 0, tag, 0};
  bool is_bad =
      access.has(Bounds::kFinal | Bounds::kVariable) && !access.has(Bounds::kOnHeap) && access.address - low < size;
  uint32_t verdict = Record::kBadFree;
  if (const Extent piece = piece_at(device, access.address); piece.begin != 0) {
    const bool is_start = piece.begin == access.address;
    if ((piece.end & Extent::kFreed) != 0 || (is_start && !note_free(device, piece))) verdict |= Record::kFreedPiece;
    is_bad = (!is_start || verdict != Record::kBadFree) && load_volatile(host.heap_is_shared) == 0;
    access = {access.address, piece.begin, end_of(piece) - piece.begin, 0, Bounds::kOnHeap, 0};
  }
  if (!is_bad) return free(pointer);
  report(device, host, key_of(launch, 0, caller), access, verdict, serial_of(device, launch),
         static_cast<uint32_t>(launch));
}

}  // namespace ptrguard::ptx::checked
