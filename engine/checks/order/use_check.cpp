#include "engine/checks/order/use_check.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/loaded_objects.h"
#include "engine/checks/order/handshakes.h"
#include "model/streams/lane.h"

namespace ptrguard {
namespace {

uint64_t key_of_work(const void* what, const std::vector<UseTarget>& targets) {
  Hash key;
  key.add(Address::of(what).value());
  for (const UseTarget& target : targets)
    key.add(target.memory.begin.value() ^ uint64_t{target.word} << 48 ^ (target.writes ? uint64_t{1} << 47 : 0));
  return key.value();
}

}  // namespace

[[gnu::always_inline]] inline void UseCheck::add_targets(ThreadState& thread, const LaunchRecord& launch,
                                                         const Kernel& kernel, uint32_t node, bool reaches_back) {
  if (launch.words.size() != kernel.word_count) return;
  for (const uint32_t word : kernel.habits().followed_words) {
    if (!map_.filter().may_be_address(launch.words[word])) continue;
    const auto open_at = [&](Address address) {
      return thread.screen.target_of(address, thread.launch.device, provenance_, contents_).open;
    };
    const Address pointer(launch.words[word]);
    const Range memory = open_at(pointer);
    if (memory.size != 0) thread.order.targets.push_back({memory, node, word, false});
    // A block's end is often the next one's start. Only a kernel that is known to reach back uses both. Without its
    // code, an end cannot be told from a bound that is only compared with.
    if (memory.size != 0 ? !reaches_back : !kernel.summary) continue;
    if (const Range before = open_at(pointer - 1); before.size != 0 && before.end() == pointer)
      thread.order.targets.push_back({before, node, word, false});
  }
}

// A copy also reaches memory that the current GPU's kernels cannot.
void UseCheck::add_range(ThreadState& thread, Address first, bool is_written) {
  if (!map_.filter().may_be_address(first.value())) return;
  Range range = thread.screen.target_of(first, thread.launch.device, provenance_, contents_).open;
  if (const auto memory = range.size == 0 ? map_.live_at(first) : std::nullopt; memory && !memory->has_blocks)
    range = memory->range;
  if (range.size != 0) thread.order.targets.push_back({range, UseTarget::kNone, UseTarget::kNone, is_written});
}

void UseCheck::add_targets(ThreadState& thread, const Transfer& transfer) {
  for (const Transfer::Side* side : {&transfer.from, &transfer.to}) {
    if (side->stated == Transfer::Side::Stated::kNone || transfer.is_empty()) continue;
    add_range(thread, side->first(), side == &transfer.to);
  }
}

[[gnu::always_inline]] inline StackId UseCheck::take_stack(ThreadOrder& order, StackMemo& memo, const void* kernel) {
  uint8_t& taken = order.stacks_taken[Hash().add(Address::of(kernel).value()).value() % order.stacks_taken.size()];
  if (taken < ThreadOrder::kFreeStacks) {
    ++taken;
  } else if (order.credit >= ThreadOrder::kPriceOfStack) {
    order.credit -= ThreadOrder::kPriceOfStack;
  } else {
    ++order.credit;
    return StackId::kNone;
  }
  return stacks_.capture(&memo);
}

template <typename Describe>
void UseCheck::note(ThreadState& thread, const LaneRef& lane, uint64_t key, const LaunchRecord* arguments,
                    StackId stack, Describe describe, Recurrence recurrence) {
  const Stamp stamp = clocks_.issue(lane);
  const UseLog::Renewal renewal = lane->uses.renew(key, arguments, stamp, stack, recurrence);
  const auto described = [&] {
    Work work = describe();
    work.stamp = stamp;
    work.targets = thread.order.targets;
    if (stack != StackId::kNone) work.launch.stack = stack;
    work.launch.stack_reused = stack == StackId::kNone && work.launch.stack_reused;
    return work;
  };
  if (renewal != UseLog::Renewal::kDone) {
    if (renewal == UseLog::Renewal::kUnknown) ledger_.add(lane, key, described());
    const Handshake handshake = lane->uses.handshake_of(key);
    if (!ledger_.attend(lane, handshake))
      reporter_.add_gap("the order of some work in destroyed streams: over a thousand were never waited for");
    if (handshake.signal == Handshake::Signal::kEarlierWork) lane->uses.renew(key, nullptr, clocks_.issue(lane), stack);
  }
  if (!ledger_.may_overlap(*lane)) return;
  const std::vector<Overlap> overlaps = ledger_.overlaps(*lane, thread.order.targets);
  if (!overlaps.empty()) judge_.judge_overlaps(thread, described(), lane->stream, overlaps);
}

[[gnu::hot]] void UseCheck::note_kernel(ThreadState& thread, const std::shared_ptr<const Kernel>& kernel,
                                        Recurrence recurrence, bool reaches_back) {
  const LaunchRecord& launch = thread.launch;
  const LaneRef& lane = records_.lane(thread, launch.queue->stream);
  const StackId stack = launch.stack_reused ? take_stack(thread.order, thread.stack_memo, kernel.get()) : launch.stack;
  if (recurrence.key != 0 && !ledger_.may_overlap(*lane) &&
      lane->uses.renew_again(recurrence, launch, clocks_.issue(lane), stack))
    return;
  thread.order.targets.clear();
  add_targets(thread, launch, *kernel, UseTarget::kNone, reaches_back);
  const auto describe = [&] {
    Work work;
    work.launch = launch;
    work.launch.kernel = kernel;
    // Python's frames need no unwinding, so every new use can have those.
    if (const StackId python = stack == StackId::kNone ? stacks_.capture_python() : stack; python != StackId::kNone) {
      work.launch.stack = python;
      work.launch.stack_reused = false;
    }
    add_handshake(map_, work.launch, work.handshake);
    return work;
  };
  note(thread, lane, key_of_work(kernel.get(), thread.order.targets), &launch, stack, describe, recurrence);
}

void UseCheck::signal_ahead(ThreadState& thread, Stream stream, FunctionRef<void(Handshake&)> add_handshakes) {
  if (!records_.has_several_streams()) return;
  Handshake handshake;
  add_handshakes(handshake);
  if (handshake.signal != Handshake::Signal::kNothing && !timeline_.is_capturing(stream))
    clocks_.signal(records_.lane(thread, stream));
}

void UseCheck::kernel_launching(ThreadState& thread) {
  signal_ahead(thread, thread.launch.queue->stream,
               [&](Handshake& handshake) { add_handshake(map_, thread.launch, handshake); });
}

// Its nodes keep their memory from launch to launch, so they are looked at only when that may matter.
void UseCheck::graph_launched(ThreadState& thread, const GraphWork& graph) {
  const LaunchRecord& launch = thread.launch;
  const LaneRef& lane = records_.lane(thread, launch.queue->stream);
  const std::vector<LaunchRecord>& nodes = *launch.nodes;
  thread.order.targets.clear();
  const uint64_t key = key_of_work(&nodes, {});
  const auto find_targets = [&] {
    if (!thread.order.targets.empty()) return;
    for (uint32_t node = 0; node < nodes.size(); ++node)
      add_targets(thread, nodes[node], *nodes[node].kernel, node, false);
    for (const Transfer& transfer : graph.transfers) add_targets(thread, transfer);
    graph.add_operands([&](Address first, bool is_written) { add_range(thread, first, is_written); });
  };
  clocks_.issue(lane);
  if (ledger_.may_overlap(*lane) && ledger_.has_rivals(*lane)) find_targets();
  const StackId stack = launch.stack_reused ? take_stack(thread.order, thread.stack_memo, &nodes) : launch.stack;
  note(thread, lane, key, nullptr, stack, [&] {
    find_targets();
    Work work;
    work.launch = launch;
    work.launch.kernel.reset();
    work.call = kCallOfNode;
    for (const LaunchRecord& node : nodes) add_handshake(map_, node, work.handshake);
    for (const Transfer& transfer : graph.transfers) add_handshake(map_, transfer, work.handshake);
    graph.add_handshakes(work.handshake);
    // Any node may be the last.
    if (work.handshake.signal != Handshake::Signal::kNothing) work.handshake.signal = Handshake::Signal::kItself;
    return work;
  });
}

void UseCheck::note_call(Caller& caller, Stream stream, const Handshake& handshake) {
  ThreadState& thread = caller.thread;
  const uint64_t key = key_of_work(caller.name, thread.order.targets) + (handshake.any() ? 1 : 0);
  const StackId stack = take_stack(thread.order, thread.stack_memo, caller.name);
  note(thread, records_.lane(thread, stream), key, nullptr, stack, [&] {
    Work work;
    work.launch.device = stream.device;
    if (stack == StackId::kNone) work.launch.stack = stacks_.capture(&thread.stack_memo);
    work.call = caller.name;
    work.handshake = handshake;
    return work;
  });
}

// A use may come before the other stream's first work. But cuDNN makes streams in programs that never give them any.
void UseCheck::on(const StreamCreated& /*event*/, Caller& caller) {
  if (records_.has_several_streams()) return;
  for (const Address address : stacks_.return_addresses(stacks_.capture(&caller.thread.stack_memo))) {
    const char* object = loader_name_at(address);
    if (object != nullptr && (is_own_library(object) || is_cuda_plumbing(object))) continue;
    if (object != nullptr && is_vendor_library(object)) return;
    break;
  }
  records_.expect_several_streams();
}

void UseCheck::on(const Transferring& event, Caller& caller) {
  const Transfer& transfer = event.transfer;
  if (event.is_graph_node || transfer.is_empty()) return;
  signal_ahead(caller.thread, transfer.stream, [&](Handshake& handshake) { add_handshake(map_, transfer, handshake); });
}

void UseCheck::on(const TransferReturned& event, Caller& caller) {
  const Transfer& transfer = event.transfer;
  if (event.status != Status::kSuccess || event.is_graph_node || !records_.needs_notes(transfer.stream)) return;
  if (transfer.is_empty() || (transfer.is_async && timeline_.is_capturing(transfer.stream))) return;
  std::vector<UseTarget>& targets = caller.thread.order.targets;
  targets.clear();
  add_targets(caller.thread, transfer);
  Handshake handshake;
  add_handshake(map_, transfer, handshake);
  records_.serialise_if_between_peers(transfer, caller.name);
  note_call(caller, transfer.stream, handshake);
  records_.serialise_if_between_peers(transfer, caller.name);

  const LaneRef& lane = records_.lane(caller.thread, transfer.stream);
  const bool waits = waits_for_its_stream(map_, transfer);
  const bool may_fetch_flag = (waits || handshake.any()) && transfer.extent(transfer.from).size <= kLargestFlag;
  if (may_fetch_flag && !targets.empty() && !targets.front().writes)
    ledger_.read_by_host(*lane, targets.front().memory);
  if (waits) clocks_.host_waited(lane);
}

void UseCheck::on(const RangeUsed& event, Caller& caller) {
  if (event.range.size == 0 || !records_.needs_notes(event.stream) || timeline_.is_capturing(event.stream)) return;
  caller.thread.order.targets.clear();
  add_range(caller.thread, event.range.begin, event.is_written);
  note_call(caller, event.stream, {});
}

void UseCheck::on(const Allocated& event) {
  if (records_.has_several_streams() && event.range.size != 0) ledger_.allocated(event.range);
}

void UseCheck::on(const AllocatedInStream& event, Caller& caller) {
  if (event.range.size == 0 || timeline_.is_capturing(event.stream)) return;
  records_.expect_several_streams();
  ledger_.allocated_in_order(records_.lane(caller.thread, event.stream), event.range);
}

// Before the call, since another thread may be given the address as soon as it returns.
void UseCheck::on(const Freeing& event, Caller& caller) {
  if (!caller.to_free || event.releaser != releaser_of(caller.to_free->kind)) return;
  if (event.stream ? timeline_.is_capturing(*event.stream) : !records_.has_several_streams()) return;
  const LaneRef lane = event.stream ? records_.lane(caller.thread, *event.stream) : nullptr;
  const std::vector<Use> uses = ledger_.freed(lane, caller.to_free->range);
  // Any other free waits, for the contexts that the driver knows to reach the memory.
  if (!uses.empty() && (event.stream || caller.to_free->kind == MemoryKind::kPool))
    judge_.judge_free(caller.thread, *caller.to_free, event.stream, uses);
}

// Blocks that are left to graphs are lent again within those, whose own edges order them.
[[gnu::hot]] void UseCheck::on(const BlockFreeRequested& /*event*/, Caller& caller) {
  if (caller.block != nullptr && caller.block->state() != Block::State::kLeftToGraphs &&
      caller.block->range().size != 0)
    ledger_.block_freed(*caller.block, caller.thread.order.listed_lanes);
}

}  // namespace ptrguard
