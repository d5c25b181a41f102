// What checked copies know of the device heap. Its pieces stay just as malloc gives them, since kernels that run
// unchanged may free them too.
//
// Each grain of a piece has a place in a table, by its address, where the piece is written. A piece may lose its places
// to others, and is then unknown. But it takes the places of whatever had its memory before, so no answer is stale.
#pragma once

#include "code/rewrite/device_memory.cuh"

namespace ptrguard::ptx::checked {

// An entry is one word, so that it is never torn: the piece's first grain, its size, and whether it is freed.
constexpr uint64_t kHeapGrain = 16, kPieceSizeBits = 19, kPieceIsFreed = 1;

__device__ inline uint64_t& place_of(DeviceSide& device, uint64_t address) {
  return device.heap[address / kHeapGrain % kHeapPlaces];
}

__device__ inline uint64_t entry_for(uint64_t begin, uint64_t size) {
  return (begin / kHeapGrain << kPieceSizeBits | size) << 1;
}
__device__ inline uint64_t begin_in(uint64_t entry) { return (entry >> (kPieceSizeBits + 1)) * kHeapGrain; }
__device__ inline uint32_t size_in(uint64_t entry) { return (entry >> 1) % (1 << kPieceSizeBits); }
__device__ inline uint64_t whole_grains(uint64_t size) {
  return size == 0 ? kHeapGrain : (size + kHeapGrain - 1) & ~(kHeapGrain - 1);
}

// The entry's piece if the address lies in its grains, or else zeros.
__device__ inline Extent piece_in(uint64_t entry, uint64_t address) {
  const uint64_t begin = begin_in(entry);
  if (entry == 0 || address - begin >= whole_grains(size_in(entry))) return no_extent();
  return {begin, (begin + size_in(entry)) | ((entry & kPieceIsFreed) != 0 ? Extent::kFreed : 0)};
}

__device__ inline Extent piece_at(DeviceSide& device, uint64_t address) {
  return piece_in(load_volatile(place_of(device, address)), address);
}

// Returns false if it is too large for an entry.
__device__ inline bool note_piece(DeviceSide& device, uint64_t begin, uint64_t size) {
  const uint64_t entry = entry_for(begin, size);
  const bool fits = begin_in(entry) == begin && size_in(entry) == size;
#pragma unroll 1
  for (uint64_t at = 0; at < whole_grains(size) && at < kHeapPlaces * kHeapGrain; at += kHeapGrain)
    store_volatile(place_of(device, begin + at), fits ? entry : 0);
  __threadfence();
  return fits;
}

// For a live piece. Returns false if another thread has freed it first.
__device__ inline bool note_free(DeviceSide& device, const Extent& piece) {
  const uint64_t size = piece.end - piece.begin, entry = entry_for(piece.begin, size), freed = entry | kPieceIsFreed;
  if (replace_if(place_of(device, piece.begin), entry, freed) == freed) return false;
#pragma unroll 1
  for (uint64_t at = kHeapGrain; at < size; at += kHeapGrain)
    replace_if(place_of(device, piece.begin + at), entry, freed);
  __threadfence();
  return true;
}

}  // namespace ptrguard::ptx::checked
