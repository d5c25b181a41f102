// The driver's copies and memsets. An adapter with a trailing `Async` pack serves both forms of a call: the
// asynchronous one has the stream there, and the blocking one nothing.
#pragma once

#include "checks/transfer_effects.h"
#include "cuda_calls/abi.h"
#include "cuda_calls/call.h"

namespace ptrguard::adapters {

using Stated = Transfer::Side::Stated;

inline StreamHandle stream_among() { return StreamHandle::kDefault; }
inline StreamHandle stream_among(StreamHandle stream) { return stream; }

template <typename... Async>
void transfer(Call& call, Transfer event, Async... stream) {
  if (call.entering()) return call.thread.counters.add(Counter::kCopies);
  if (!call.succeeded()) return;
  event.is_async = sizeof...(Async) != 0;
  event.stream = call.stream(stream_among(stream...));
  note_transfer(call.sanitizer.services, call.thread, event, call.started);
  if (!event.is_async) call.sanitizer.watch.retire();
}

inline Transfer linear(Transfer::Side to, Transfer::Side from, uint64_t bytes) {
  Transfer event;
  event.to = to;
  event.from = from;
  event.width = bytes;
  return event;
}

template <Stated To, Stated From, typename... Async>
void copy(Call& call, Address to, Address from, size_t bytes, Async... stream) {
  transfer(call, linear({To, to}, {From, from}, bytes), stream...);
}

template <typename... Async>
void copy_peer(Call& call, Address to, Context /*to_context*/, Address from, Context /*from_context*/, size_t bytes,
               Async... stream) {
  copy<Stated::kDevice, Stated::kDevice>(call, to, from, bytes, stream...);
}

template <Stated From, typename... Async>
void copy_to_array(Call& call, void* /*array*/, size_t /*offset*/, Address from, size_t bytes, Async... stream) {
  transfer(call, linear({}, {From, from}, bytes), stream...);
}

template <Stated To, typename... Async>
void copy_from_array(Call& call, Address to, void* /*array*/, size_t /*offset*/, size_t bytes, Async... stream) {
  transfer(call, linear({To, to}, {}, bytes), stream...);
}

template <typename AbiSide>
Transfer::Side side_of(const AbiSide& side, uint64_t z, uint64_t rows) {
  if (side.type == abi::MemoryType::kArray) return {};
  const Stated stated = side.type == abi::MemoryType::kHost     ? Stated::kHost
                        : side.type == abi::MemoryType::kDevice ? Stated::kDevice
                                                                : Stated::kEither;
  return {stated, stated == Stated::kHost ? side.host : side.device, (z * rows + side.y) * side.pitch + side.x,
          side.pitch, side.pitch * rows};
}

template <typename... Async>
void copy_2d(Call& call, const abi::Copy2D* copy, Async... stream) {
  if (copy == nullptr) return;
  Transfer event = linear(side_of(copy->to, 0, 0), side_of(copy->from, 0, 0), copy->width);
  event.height = copy->height;
  transfer(call, event, stream...);
}

template <typename... Async>
void copy_3d(Call& call, const abi::Copy3D* copy, Async... stream) {
  if (copy == nullptr) return;
  Transfer event = linear(side_of(copy->to, copy->to.z, copy->to.height),
                          side_of(copy->from, copy->from.z, copy->from.height), copy->width);
  event.height = copy->height;
  event.depth = copy->depth;
  transfer(call, event, stream...);
}

// A batch may read its sources at any later time, so they are not taken for uploads.
inline void copy_batch(Call& call, const Address* to, const Address* /*from*/, const size_t* sizes, size_t count,
                       void* /*attributes*/, size_t* /*indices*/, size_t /*attribute_count*/, StreamHandle stream) {
  for (size_t i = 0; to != nullptr && sizes != nullptr && i < count; ++i)
    transfer(call, linear({Stated::kEither, to[i]}, {}, sizes[i]), stream);
}

inline void copy_batch_v1(Call& call, const Address* to, const Address* from, const size_t* sizes, size_t count,
                          void* attributes, size_t* indices, size_t attribute_count, size_t* /*failed*/,
                          StreamHandle stream) {
  copy_batch(call, to, from, sizes, count, attributes, indices, attribute_count, stream);
}

template <typename... Arguments>
void write_anywhere(Call& call, Arguments... /*arguments*/) {
  if (call.succeeded()) call.sanitizer.services.contents.expose_all();
}

template <typename Element, typename... Async>
void fill_2d(Call& call, Address to, size_t pitch, Element /*value*/, size_t width, size_t height, Async... stream) {
  Transfer event = linear({Stated::kDevice, to, 0, pitch}, {}, width * sizeof(Element));
  event.height = height;
  event.is_memset = true;
  transfer(call, event, stream...);
}

template <typename Element, typename... Async>
void fill(Call& call, Address to, Element value, size_t count, Async... stream) {
  fill_2d(call, to, 0, value, count, 1, stream...);
}

template <typename Word>
void write_value(Call& call, StreamHandle stream, Address to, Word value, unsigned /*flags*/) {
  fill(call, to, value, 1, stream);
}

}  // namespace ptrguard::adapters
