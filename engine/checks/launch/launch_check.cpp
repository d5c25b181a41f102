#include "engine/checks/launch/launch_check.h"

#include "base/files.h"
#include "engine/checks/launch/launch_limits.h"
#include "engine/checks/order/handshakes.h"

namespace ptrguard {
namespace {

inline void count_checked(Counters& counters, bool has_code, bool was_rehearsed) {
  counters.add(Counter::kLaunchesChecked);
  counters.add(!has_code       ? Counter::kLaunchesWithoutPtx
               : was_rehearsed ? Counter::kLaunchesRehearsed
                               : Counter::kLaunchesOverBudget);
}

// Returns whether the arguments could be read. If not, it has no words.
[[gnu::always_inline]] inline bool take_request(const LaunchRequest& request, LaunchRecord& launch) {
  const Kernel& kernel = *launch.kernel;
  launch.shape = request.shape;
  launch.words.resize(kernel.word_count);
  const bool is_readable = kernel.has_layout && kernel.gather(request, launch.words.data());
  if (!is_readable) launch.words.clear();
  return is_readable;
}

bool may_signal(const MemoryMap& map, const LaunchRecord& launch) {
  Handshake handshake;
  add_handshake(map, launch, handshake);
  return handshake.signal != Handshake::Signal::kNothing;
}

}  // namespace

[[gnu::hot]] void count_checked(Counters& counters, const TrackedKernel& kernel, const Judgement& judgement) {
  count_checked(counters, kernel.rehearser != nullptr, judgement.rehearsed);
}

LaunchCheck::LaunchCheck(const Options& options, Driver& driver, StackDepot& stacks, MemoryMap& map, Contents& contents,
                         Timeline& timeline, Reporter& reporter, UnknownResults& unknown_results,
                         KernelTracker& kernels, LaunchJudge& judge, Watch& watch, FaultCheck& faults,
                         QuarantineCheck& quarantine, NodeSites& node_sites, UnwrittenCheck& unwritten, UseCheck& uses)
    : options_(options),
      driver_(driver),
      stacks_(stacks),
      map_(map),
      contents_(contents),
      timeline_(timeline),
      reporter_(reporter),
      unknown_results_(unknown_results),
      kernels_(kernels),
      judge_(judge),
      watch_(watch),
      faults_(faults),
      quarantine_(quarantine),
      node_sites_(node_sites),
      unwritten_(unwritten),
      uses_(uses),
      launches_block_(environment("CUDA_LAUNCH_BLOCKING") == "1") {}

[[gnu::hot]] void LaunchCheck::begin(ThreadState& thread, Stream stream) {
  LaunchRecord& launch = thread.launch;
  launch.queue = &thread.queue(timeline_, stream);
  launch.device = stream.device;
  launch.thread = thread.id;
  launch.time = coarse_now();
  launch.nodes.reset();
  thread.launching = nullptr;
  thread.to_watch.clear();
}

[[gnu::always_inline]] inline void LaunchCheck::commit(ThreadState& thread, const std::shared_ptr<const Kernel>& kernel,
                                                       Recurrence recurrence, bool reaches_back) {
  LaunchRecord& launch = thread.launch;
  launch.sequence = timeline_.issue(*launch.queue, launch.device);
  thread.log.append(launch, kernel);
  if (!launch.nodes) uses_.kernel_launched(thread, kernel, recurrence, reaches_back);
}

[[gnu::hot]] bool LaunchCheck::goes_ahead(ThreadState& thread, const LaunchRequest& request, Stream stream) {
  begin(thread, stream);
  if (request.kernel == KernelHandle{}) return true;
  const Repeats::Identity identity{request.kernel, kernels_.epoch(), stream.device};
  const std::shared_ptr<TrackedKernel>& tracked = kernels_.find(thread, request.kernel, stream.device);
  const uint64_t epoch = verdict_epoch(tracked->rehearser != nullptr);
  LaunchRecord& launch = thread.launch;
  if (launch.kernel != tracked->kernel) launch.kernel = tracked->kernel;
  const bool is_readable = take_request(request, launch);
  if (timeline_.is_capturing(stream)) {  // it is judged when its graph is launched
    node_sites_.note(thread, launch, NodeSites::Made::kByCapture);
    thread.is_launch_captured = true;
    return true;
  }

  launch.stack = tracked->stack.load(std::memory_order_relaxed);
  launch.stack_reused = launch.stack != StackId::kNone && !tracked->waits && !launches_block_ && !options_.deep;
  if (!launch.stack_reused) tracked->stack = launch.stack = stacks_.capture_launch(&thread.stack_memo);
  if (options_.deep) launch.ordinal = ++tracked->launches;
  thread.deep.has_findings = false;
  if (tracked->waits) wait_for(*launch.queue, "sync=1");

  thread.counters.add(Counter::kLaunchesSeen);
  if (is_impossible(launch.shape)) {
    thread.counters.add(Counter::kLaunchesChecked);
    thread.launching = tracked.get();
    return true;
  }
  if (is_readable) {
    count_checked(thread.counters, tracked->rehearser != nullptr, true);  // first, so that a finding's report counts it
    const Judgement judgement = judge_.judge(thread, launch, tracked);
    if (tracked->rehearser && !judgement.rehearsed)
      thread.counters.move(Counter::kLaunchesRehearsed, Counter::kLaunchesOverBudget);
    thread.deep.has_findings = judgement.has_findings;
    if (judgement.refuse) {
      thread.counters.add(Counter::kLaunchesRefused);
      return false;
    }
    unwritten_.launching(thread, launch, *tracked, judgement.has_findings);
    if (thread.screen.last().writes_host_visible_memory) uses_.kernel_launching(thread);
    if (judgement.may_write_afar) contents_.expose_all();
    expose_memory(thread.screen.last(), *tracked, launch);
    if (launch.stack_reused && request.extra == nullptr && judgement.is_settled)
      thread.repeats.note_cleared(identity, tracked, launch, epoch, map_, judgement.loose,
                                  thread.screen.last().writes_host_visible_memory && may_signal(map_, launch));
  } else {
    expose_all();
  }
  if (!driver_.runs_kernels()) {
    const bool unbounded = !is_readable || tracked->may_write_anywhere;
    unknown_results_.kernel_launched(unbounded ? map_.any_host_visible()
                                               : thread.screen.last().writes_host_visible_memory);
  }
  thread.launching = tracked.get();
  watch_.before_launch(thread, *launch.queue, launch.device);
  return true;
}

// On a failure here or in `repeated`, the ordinary way meets the same one, and deals with it.
[[gnu::hot]] const Repeats::Known* LaunchCheck::find_repeat(ThreadState& thread, const LaunchRequest& request,
                                                            Stream stream) noexcept {
  const Repeats::Known* known = thread.repeats.find({request.kernel, kernels_.epoch(), stream.device});
  if (known == nullptr || timeline_.any_capture() || is_impossible(request.shape)) return nullptr;
  LaunchRecord& launch = thread.launch;
  launch.shape = request.shape;
  try {
    if (!known->gather(request.parameters, launch.words) ||
        !thread.repeats.was_cleared(*known, launch, verdict_epoch(known->has_code), map_))
      return nullptr;
    begin(thread, stream);
    if (known->may_signal) {
      if (launch.kernel != known->kernel) launch.kernel = known->kernel;
      uses_.kernel_launching(thread);
    }
  } catch (const std::exception&) {
    return nullptr;
  }
  launch.stack = known->stack;
  launch.stack_reused = true;
  if (!known->has_code) contents_.expose_all();
  return known;
}

[[gnu::hot]] bool LaunchCheck::repeated(ThreadState& thread, const Repeats::Known& known, Status status) noexcept {
  thread.counters.add(Counter::kLaunchesSeen);
  count_checked(thread.counters, known.has_code, true);
  try {
    if (status == Status::kSuccess) {
      commit(thread, known.kernel, thread.repeats.recurrence(known), known.reaches_back);
      return true;
    }
  } catch (const std::exception&) {
  }
  thread.launch.kernel = known.kernel;
  thread.launching = known.tracked.get();
  return false;
}

[[gnu::hot]] void LaunchCheck::expose_all() {
  contents_.expose_all();
  quarantine_.note_unbounded_launch();
}

[[gnu::hot]] void LaunchCheck::expose_memory(const Screening& screening, const TrackedKernel& kernel,
                                             const LaunchRecord& launch) {
  if (kernel.may_write_anywhere) expose_all();
  if (kernel.writes_at_a_distance.load(std::memory_order_relaxed) || screening.may_write_among_blocks)
    contents_.expose_all();
  for (const ReceivedContent& received : screening.contents) {
    if (received.word == nullptr) continue;
    Contents::give_out_address(*received.content);
    if (received.word->may_be_written_through) contents_.expose(*received.content);
  }
  // A pointer that is in no allocation may be a biased one, and lead into any.
  for (const TrackedKernel::Word* word : screening.suspects) {
    if (!word->may_be_written_through) continue;
    if (screening.freed_blocks != screening.suspects.size())
      quarantine_.passed_to_kernel(Address(launch.words[word->index]), launch.queue->stream.handle);
    expose_all();
  }
}

[[gnu::hot]] void LaunchCheck::on(const LaunchReturned& event, Caller& caller) {
  if (caller.thread.launching == nullptr) return;
  conclude(caller.thread, event.status, caller.name, caller.thread.launching->waits);
}

[[gnu::hot]] void LaunchCheck::conclude(ThreadState& thread, Status status, const char* call, bool waits) {
  // A launch that returns a fault has not run, unless launches block: then the fault is its own.
  if (status != Status::kSuccess && !(launches_block_ && is_fault(status))) return;
  LaunchRecord& launch = thread.launch;
  commit(thread, launch.kernel, {},
         thread.launching != nullptr && thread.launching->reaches_back.load(std::memory_order_relaxed));
  watch_.after_launch(thread, launch);
  if (launches_block_ && status == Status::kSuccess) launch.queue->complete(timeline_.now());
  if (waits) wait_for(*launch.queue, call);
}

void LaunchCheck::on(const LaunchedUnchecked& /*event*/, Caller& caller) {
  caller.thread.counters.add(Counter::kLaunchesSeen);
  contents_.expose_all();
  reporter_.add_gap(std::string("launches through ") + caller.name);
}

void LaunchCheck::wait_for(Queue& queue, const char* call) {
  if (!queue.is_busy() || !driver_.accepts_work()) return;
  const Sequence started = timeline_.now();
  const Status status = driver_.synchronize(queue.stream.handle);
  if (status == Status::kSuccess) queue.complete(started);
  watch_.retire();
  faults_.observe(status, call);
}

bool LaunchCheck::describe_node(std::shared_ptr<const Kernel> kernel, const LaunchRequest& request,
                                LaunchRecord& launch) {
  launch.kernel = std::move(kernel);
  launch.in_graph = true;
  return take_request(request, launch);
}

}  // namespace ptrguard
