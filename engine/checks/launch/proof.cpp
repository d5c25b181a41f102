#include "engine/checks/launch/proof.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "code/ir/word_parts.h"
#include "code/rehearse/jumps.h"
#include "engine/checks/launch/launch_facts.h"
#include "model/graphs/node_memory.h"

namespace ptrguard {
namespace {

using ptx::Footprint;
using Problem = BadPointer::Problem;

constexpr size_t kMostProofs = 8;

// One access that really happens.
struct Touch {
  const Footprint* footprint;
  ptx::Access access;

  Range range() const { return access.needed(footprint->bytes); }
};

// Hardware has no atomics narrower than a word, so the bytes at either end of an object are updated with their
// neighbours.
bool is_word_for_atomics(const Footprint& footprint, Address address, Range object) {
  return footprint.bytes <= 4 && footprint.kind != ptx::AccessKind::kWrite &&
         object.overlaps({address, footprint.bytes});
}

// A sum serves for part of a word only where the code finds out which part, from the low bits of an address or index.
bool may_update_part_of_word(const ptx::Program& program, const Footprint& footprint) {
  if (footprint.kind != ptx::AccessKind::kAtomic) return false;
  return footprint.calls[0]->can_change_some_bits() || footprint.first.rounded_from != 0 ||
         std::any_of(program.routines.begin(), program.routines.end(), ptx::tells_parts_of_words_apart);
}

// As `*(unsigned*)(p - (address & 3))` does, for the byte at `p`.
bool reads_around_a_byte(const ptx::Program& program, const Footprint& footprint) {
  const ptx::Op* read = footprint.calls[0];
  if (read->code != ptx::Code::kLoad) return false;
  const auto routine = std::find_if(program.routines.begin(), program.routines.end(), [&](const ptx::Routine& one) {
    return std::any_of(one.ops.begin(), one.ops.end(), [&](const ptx::Op& op) { return &op == read; });
  });
  return routine != program.routines.end() && ptx::WordParts(*routine).is_less_low_bits(read->address);
}

// A misaligned access faults wherever it lands. What a GPU makes of such a prefetch is not documented.
bool faults_by_alignment(const Footprint& footprint) {
  return footprint.misaligned && footprint.calls[0]->code != ptx::Code::kBulkPrefetch;
}

// The rows of one table are one mistake, as are the accesses to one variable.
bool is_same_mistake(const Finding& a, const Finding& b) {
  if (const auto* first = a.as<VariableOverflow>(), *second = b.as<VariableOverflow>();
      first != nullptr && second != nullptr)
    return first->variable.name == second->variable.name;
  const auto *first = a.as<BadPointer>(), *second = b.as<BadPointer>();
  return first != nullptr && second != nullptr && first->problem == second->problem && first->holder &&
         second->holder && first->holder->allocation.id == second->holder->allocation.id;
}

void make_warning(Finding& finding) {
  finding.severity = Severity::kWarning;
  finding.evidence = Evidence::kSuspected;
  finding.outcome = Outcome::kWentAhead;
}

Proof variable_overflow(const LaunchRecord& launch, const ptx::Overrun& overrun) {
  const Footprint& footprint = overrun.footprint;
  const ptx::Variable& variable = *overrun.variable;
  const VariableFacts facts{demangled(std::string(variable.name)), variable.space, variable.size == 0, overrun.size,
                            static_cast<int64_t>(footprint.first.address.value())};
  const AccessFacts access{footprint.kind,         footprint.bytes, std::nullopt,
                           footprint.first.thread, std::nullopt,    overrun.is_outside ? 0 : footprint.alignment};
  Finding finding = finding_about(launch, VariableOverflow{launch_facts(launch), facts, access});
  finding.evidence = Evidence::kProven;
  finding.device_stack = device_stack_of(*launch.kernel->program, footprint.calls);
  return {std::move(finding), faults_by_alignment(footprint) && variable.space != ptx::Space::kConst};
}

}  // namespace

// Judges all the accesses that are made through one pointer.
class Prover::PointerJudge {
 public:
  PointerJudge(const Prover& prover, const LaunchRecord& launch, const ptx::Rehearsal& rehearsal,
               const std::vector<const Footprint*>& footprints, ptx::Jumps& jumps)
      : prover_(prover),
        launch_(launch),
        rehearsal_(rehearsal),
        footprints_(footprints),
        origin_(footprints[0]->origin),
        pointer_(origin_ != 0 ? rehearsal.origins[origin_].value : footprints[0]->lowest.address),
        jumps_(jumps) {
    for (const Footprint* footprint : footprints) {
      if (footprint->span != 0 || footprint->kind == ptx::AccessKind::kCall) continue;
      for (const ptx::Access& access : {footprint->first, footprint->lowest, footprint->highest})
        touches_.push_back({footprint, access});
    }
  }

  std::optional<Proof> judge() {
    if (auto lost = use_of_lost_block()) return lost;
    find_home();
    add_touches_past_even_mappings();
    std::optional<Proof> proof = bad_call();
    if (!proof) proof = stray_access();
    if (!proof) proof = misuse_of_live_memory();
    if (!proof) proof = access_at_unknown_index();
    for (size_t i = 0; proof && i < footprints_.size(); ++i) proof->would_fault |= faults_by_alignment(*footprints_[i]);
    if (proof && !touches_.empty()) proof->touched = span_of_touches();
    return proof;
  }

 private:
  std::optional<Allocation> live_holding(Range range) {
    if (is_home_the_graphs_ && home_->range.contains(range)) return home_;
    if (!recent_ || recent_->has_blocks || !recent_->range.contains(range)) recent_ = prover_.map_.live_at(range.begin);
    if (!recent_) return home_ ? working_memory_holding(range) : std::nullopt;
    return recent_->range.contains(range) ? recent_ : std::nullopt;
  }

  std::optional<Allocation> working_memory_holding(Range range) const {
    const auto sight = launch_.node_memory ? launch_.node_memory->at(range.begin) : std::nullopt;
    if (!sight || sight->loss || !sight->block.range.contains(range)) return std::nullopt;
    return sight->block;
  }

  bool is_touched(const Allocation& allocation) const {
    return std::any_of(touches_.begin(), touches_.end(),
                       [&](const Touch& t) { return allocation.range.overlaps(t.range()); });
  }

  bool is_end_of_freed_block() const {
    if (launch_.in_graph || (home_ && !home_->has_blocks && is_touched(*home_))) return false;
    const auto freed = prover_.map_.freed_at(pointer_ - 1);
    return freed && freed->allocation.kind == MemoryKind::kBlock && freed->allocation.range.end() == pointer_ &&
           is_touched(freed->allocation);
  }

  std::optional<Allocation> working_block_at(Address address) const {
    const auto sight = launch_.node_memory ? launch_.node_memory->at(address) : std::nullopt;
    if (!sight || sight->loss || !(is_touched(sight->block) || touches_.empty())) return std::nullopt;
    return sight->block;
  }

  std::optional<Proof> use_of_lost_block() {
    const auto sight = launch_.node_memory && origin_ != 0 ? launch_.node_memory->at(pointer_) : std::nullopt;
    if (!sight || !sight->loss) return std::nullopt;
    for (const Touch& touch : touches_) {
      if (!sight->block.range.overlaps(touch.range())) continue;
      return proof(Problem::kFreed, launch_.node_memory->describe(pointer_, *sight), touch,
                   !prover_.provenance_.shares_a_page_with_live_memory(touch.access.address));
    }
    return std::nullopt;
  }

  // The allocation that holds the pointer or ends at it. Failing that, a biased pointer belongs where it lands.
  void find_home() {
    const MemoryMap& map = prover_.map_;
    home_ = working_block_at(pointer_);
    if (!home_ && !touches_.empty()) home_ = working_block_at(touches_[0].access.address);
    is_home_the_graphs_ = home_.has_value();
    if (is_home_the_graphs_) return;
    home_ = map.live_at(pointer_);
    if (origin_ != 0 && is_end_of_freed_block()) return home_.reset();
    if (origin_ == 0 || (home_ && is_touched(*home_))) return;
    const auto before = map.live_at(pointer_ - 1);
    const bool is_freed = !home_ && map.freed_at(pointer_);
    // What lies before a pool's block may be the pool itself, which does not end there.
    const bool ends_here = before && before->range.end() == pointer_;
    if (ends_here && (is_touched(*before) || (!home_ && !is_freed))) home_ = before;
    for (size_t i = 0; !home_ && !is_freed && i < touches_.size(); ++i) home_ = map.live_at(touches_[i].access.address);
  }

  // Virtual memory may have a gap, or other rights, between two accesses that are both good.
  void add_touches_past_even_mappings() {
    if (origin_ == 0 || !home_ || (home_->kind != MemoryKind::kMapped && home_->kind != MemoryKind::kBlock)) return;
    for (const Footprint* footprint : footprints_) {
      if (footprint->span != 0 || footprint->kind == ptx::AccessKind::kCall || footprint->lowest.rounded_from != 0)
        continue;
      const auto even = prover_.map_.even_mapping_at(footprint->lowest.address);
      if (!even || even->contains(footprint->highest.address)) continue;
      if (const auto access = jumps_.first_beyond(*footprint, *even)) touches_.push_back({footprint, *access});
    }
  }

  std::optional<Proof> bad_call() {
    for (const Footprint* footprint : footprints_) {
      if (footprint->kind != ptx::AccessKind::kCall || footprint->span != 0) continue;
      if (!prover_.map_.filter().may_be_address(footprint->first.address.value()) ||
          !object_at(footprint->first.address))
        continue;
      const Description target = prover_.provenance_.describe(footprint->first.address);
      if (target.place == Place::kHostCode)
        return proof(Problem::kHostMemory, target, {footprint, footprint->first}, true);
    }
    return std::nullopt;
  }

  // The driver may put a module's variables where freed memory was. Until the GPU has done or told something since
  // that free, the program cannot have learnt of them, so a pointer to the very start is the stale one.
  std::optional<FreedAllocation> freed_and_taken_by_driver() const {
    const auto freed = prover_.map_.freed_at(pointer_);
    const bool is_stale = freed && freed->allocation.range.begin == pointer_ && freed->allocation.name == nullptr &&
                          freed->allocation.kind != MemoryKind::kRegistered &&
                          freed->release.sequence == prover_.timeline_.now();
    return is_stale && !launch_.in_graph && !prover_.map_.live_at(pointer_) ? freed : std::nullopt;
  }

  bool may_stand_for_a_byte(const Touch& touch) const {
    if (home_->range.contains(touch.access.address) && reads_around_a_byte(*launch_.kernel->program, *touch.footprint))
      return true;
    return touch.access.rounded_from == 0 &&
           is_word_for_atomics(*touch.footprint, touch.access.address, home_->range) &&
           std::any_of(touches_.begin(), touches_.end(), [&](const Touch& other) {
             return other.range() == touch.range() &&
                    may_update_part_of_word(*launch_.kernel->program, *other.footprint);
           });
  }

  // Accesses that lie in no live allocation.
  std::optional<Proof> stray_access() {
    std::optional<Proof> found;
    for (const Touch& touch : touches_) {
      if (live_holding(touch.range()) || (home_ && may_stand_for_a_byte(touch))) continue;
      const Description landing = prover_.provenance_.classify(touch.range().begin);
      if (const auto stale = home_ || landing.place != Place::kLive ? std::nullopt : freed_and_taken_by_driver()) {
        return proof(Problem::kFreed, description_of(pointer_, *stale), touch, false);
      }
      if (landing.place == Place::kLive && (!landing.allocation->has_exact_bounds() || !home_)) continue;
      if (!home_) return access_through_bad_pointer(touch, landing);
      if (!home_->has_exact_bounds() || (home_->has_blocks && home_->range.contains(touch.range()))) continue;
      if (is_host(landing.place) && prover_.devices_.reads_pageable_memory(launch_.device) && !home_->is_host_visible())
        continue;
      const bool faults = !prover_.provenance_.shares_a_page_with_live_memory(touch.access.address);
      if (!found || faults) found = overflow(touch, faults);
      if (faults) break;
    }
    return found;
  }

  std::optional<Proof> access_through_bad_pointer(const Touch& touch, const Description& outline) {
    if (outline.place == Place::kReserved && !prover_.map_.freed_at(pointer_)) return std::nullopt;
    const Description landing = prover_.provenance_.describe(touch.access.address);
    Description pointer = touch.access.address == pointer_ ? landing : prover_.provenance_.describe(pointer_);
    const bool faults = !prover_.provenance_.shares_a_page_with_live_memory(touch.access.address);
    if (pointer.place != Place::kFreed) {
      if (!problem_of_following(landing.place)) return std::nullopt;
      if (is_host(landing.place) && !faults) return std::nullopt;  // the rest of a registered page is mapped with it
      const bool is_biased =
          landing.place == Place::kFreed || !problem_of_following(pointer.place) ||
          (is_host(landing.place) &&
           (pointer.place == Place::kUnmapped || prover_.devices_.reads_pageable_memory(launch_.device)) &&
           !is_host(pointer.place));
      if (is_biased) pointer = landing;
    }
    return proof(*problem_of_following(pointer.place), pointer, touch, faults || pointer.place != Place::kFreed);
  }

  bool walks_off_home(const Touch& touch, const Allocation& neighbour) {
    if (origin_ == 0 || !home_ || neighbour.id == home_->id || home_->shares_reservation_with(neighbour) ||
        !is_touched(*home_))
      return false;
    if (!home_->is_told_apart_from(neighbour)) return false;
    return !jumps_.may_be_meant(*touch.footprint, touch.access, home_->range);
  }

  // A framework hands out only blocks, so a program has no distance to what lies between them.
  bool leaves_frameworks_block(const Allocation& neighbour) const {
    return origin_ != 0 && home_ && home_->is_frameworks_block() && !home_->has_blocks && neighbour.id != home_->id &&
           (neighbour.has_blocks || is_touched(*home_)) && neighbour.has_exact_bounds();
  }

  bool is_on_another_device(const Allocation& allocation, Address address) const {
    if (launch_.in_graph || prover_.provenance_.is_reachable(allocation, launch_.device)) return false;
    // A kernel handle takes its context from the stream, which need not be the current one.
    return prover_.driver_.runs_in_current_context(launch_.queue->stream.handle) &&
           !prover_.driver_.device_address_of(address);
  }

  std::optional<Proof> lack_of_rights(const Touch& touch, const Allocation& allocation) {
    if (allocation.kind != MemoryKind::kMapped && allocation.kind != MemoryKind::kBlock) return std::nullopt;
    const bool writes = touch.footprint->kind != ptx::AccessKind::kRead;
    Provenance& provenance = prover_.provenance_;
    if (!provenance.is_denied(touch.range(), writes, launch_.device)) return std::nullopt;
    const bool device_is_known =
        !launch_.in_graph && prover_.driver_.runs_in_current_context(launch_.queue->stream.handle);
    if (!device_is_known && !provenance.is_denied(touch.range(), writes, std::nullopt)) return std::nullopt;
    const bool may_read = writes && !provenance.is_denied(touch.range(), false, launch_.device);
    const bool is_anothers = !may_read && allocation.device != launch_.device;
    Proof denied = proof(is_anothers ? Problem::kOfAnotherDevice : Problem::kNoRights, inside(allocation), touch, true);
    denied.finding.as<BadPointer>()->is_read_only = may_read;
    return denied;
  }

  std::optional<Proof> misuse_of_live_memory() {
    std::optional<Proof> jump;
    for (const Touch& touch : touches_) {
      const auto allocation = live_holding(touch.range());
      if (!allocation) continue;
      const bool leaves = leaves_frameworks_block(*allocation) && prover_.map_.live_at(touch.range().begin);
      const bool is_between_blocks = allocation->has_blocks && allocation->kind != MemoryKind::kBlock;
      if (walks_off_home(touch, *allocation) || (leaves && is_between_blocks)) return overflow_into(*allocation, touch);
      if (leaves && !jump) jump = overflow_into(*allocation, touch);
      if (auto denied = lack_of_rights(touch, *allocation)) return denied;
      if (is_on_another_device(*allocation, touch.access.address))
        return proof(Problem::kOfAnotherDevice, inside(*allocation), touch, true);
      if (const auto& odd = touch.footprint->misaligned)
        return proof(Problem::kMisaligned, inside(*allocation), {touch.footprint, *odd}, false);
    }
    // It may be meant. But a framework packs its blocks, so this is where most bad indices land.
    if (jump) make_warning(jump->finding);
    return jump;
  }

  // The index is data, but it has only so many bits: no value of it may lead from this pointer to the GPU's memory.
  std::optional<Proof> access_at_unknown_index() {
    for (const Footprint* footprint : footprints_) {
      if (home_ || footprint->span == 0 || footprint->span == UINT64_MAX || footprint->kind == ptx::AccessKind::kCall)
        continue;
      const Place outline = prover_.provenance_.classify(pointer_).place;
      if (!problem_of_following(outline) || outline == Place::kFreed) break;
      if (!is_host(outline) && prover_.devices_.reads_pageable_memory(launch_.device)) break;
      if (!prover_.provenance_.is_wholly_unreachable({footprint->first.address, footprint->span + footprint->bytes}))
        continue;
      const Description pointer = prover_.provenance_.describe(pointer_);
      if (const auto problem = problem_of_following(pointer.place))
        return proof(*problem, pointer, {footprint, footprint->first}, true);
    }
    return std::nullopt;
  }

  Description inside(const Allocation& allocation) const { return description_of(pointer_, allocation); }

  Proof overflow(const Touch& touch, bool faults) {
    return proof(Problem::kOutOfBounds, inside(*home_), touch, faults);
  }

  Proof overflow_into(const Allocation& neighbour, const Touch& touch) {
    Proof walk = overflow(touch, false);
    if (!neighbour.range.contains(home_->range)) walk.finding.as<BadPointer>()->access->neighbour = neighbour;
    return walk;
  }

  Range span_of_touches() const {
    Address begin(UINT64_MAX), end;
    for (const Touch& touch : touches_) {
      begin = std::min(begin, touch.range().begin);
      end = std::max(end, touch.range().end());
    }
    return Range::between(begin, end);
  }

  std::optional<Usage> usage() const {
    if (touches_.empty() || std::any_of(footprints_.begin(), footprints_.end(), [](const Footprint* f) {
          return f->span != 0 || f->kind == ptx::AccessKind::kCall;
        }))
      return std::nullopt;
    const bool only_read = std::all_of(touches_.begin(), touches_.end(), [](const Touch& touch) {
      return touch.footprint->kind == ptx::AccessKind::kRead;
    });
    const auto word = rehearsal_.origins[origin_].argument_word;
    return Usage{span_of_touches(), only_read && word && !rehearsal_.unresolved.words[*word]};
  }

  // A pointer that was put together from parts has no origin, but may still equal an argument.
  std::optional<uint32_t> argument_word() const {
    if (origin_ != 0) return root_word(rehearsal_, origin_);
    const auto same = std::find(launch_.words.begin(), launch_.words.end(), pointer_.value());
    if (same == launch_.words.end() || pointer_ == Address()) return std::nullopt;
    return static_cast<uint32_t>(same - launch_.words.begin());
  }

  Proof proof(Problem problem, const Description& pointer, const Touch& touch, bool faults) {
    const Footprint& footprint = *touch.footprint;
    BadPointer bad{problem, launch_facts(launch_), pointer};
    bad.access = AccessFacts{footprint.kind, footprint.bytes, std::nullopt, touch.access.thread, std::nullopt};
    if (footprint.span == 0) bad.access->address = touch.access.address;
    if (problem == Problem::kMisaligned) bad.access->missed_alignment = footprint.alignment;
    if (const auto word = argument_word()) bad.argument = argument_facts(launch_, *word);
    if (origin_ != 0 && !rehearsal_.origins[origin_].argument_word)
      bad.holder = holder_at(prover_.contents_, rehearsal_.origins[origin_].loaded_from);
    Finding finding = finding_about(launch_, bad);
    finding.evidence = Evidence::kProven;
    finding.device_stack = device_stack_of(*launch_.kernel->program, footprint.calls);
    finding.hint = prover_.hints_.for_pointer(bad, launch_, usage());
    if (problem == Problem::kFreed && may_not_be_freed_yet(pointer)) make_warning(finding);
    return {std::move(finding), faults};
  }

  bool may_not_be_freed_yet(const Description& pointer) const {
    const Release& release = *pointer.release;
    if (prover_.provenance_.device_heap_in_use && pointer.address != pointer.allocation->range.begin) return true;
    if (release.cause != Release::Cause::kStreamOrderedFree || release.stream == launch_.queue->stream) return false;
    return !prover_.timeline_.queue(release.stream).has_finished(release.sequence);
  }

  const Prover& prover_;
  const LaunchRecord& launch_;
  const ptx::Rehearsal& rehearsal_;
  const std::vector<const Footprint*>& footprints_;
  const uint16_t origin_;
  const Address pointer_;
  ptx::Jumps& jumps_;
  std::vector<Touch> touches_;
  std::optional<Allocation> home_, recent_;
  bool is_home_the_graphs_ = false;  // a block of its working memory, whatever lies there now
};

std::optional<uint32_t> root_word(const ptx::Rehearsal& rehearsal, uint16_t origin) {
  while (origin != 0 && !rehearsal.origins[origin].argument_word) origin = rehearsal.origins[origin].through;
  return rehearsal.origins[origin].argument_word;
}

std::vector<Proof> Prover::prove(const LaunchRecord& launch, const ptx::Rehearsal& rehearsal) {
  std::vector<std::vector<const Footprint*>> groups(rehearsal.origins.size());
  for (const Footprint& footprint : rehearsal.footprints) {
    (footprint.origin != 0 ? groups[footprint.origin] : groups.emplace_back()).push_back(&footprint);
  }
  std::vector<Proof> proofs;
  const auto keep = [&](Proof proof) {
    const auto same = std::find_if(proofs.begin(), proofs.end(),
                                   [&](const Proof& known) { return is_same_mistake(known.finding, proof.finding); });
    if (same != proofs.end()) same->would_fault |= proof.would_fault;
    if (same == proofs.end()) proofs.push_back(std::move(proof));
  };
  ptx::Jumps jumps(*launch.kernel->program, rehearsal);
  size_t found = 0;
  for (size_t i = 0; i < groups.size() && found < kMostProofs; ++i) {
    auto proof = groups[i].empty() ? std::nullopt : PointerJudge(*this, launch, rehearsal, groups[i], jumps).judge();
    if (!proof) continue;
    ++found;
    keep(std::move(*proof));
  }
  for (const ptx::Overrun& overrun : rehearsal.overruns) {
    const bool has_atomics =
        std::any_of(rehearsal.overruns.begin(), rehearsal.overruns.end(), [&](const ptx::Overrun& other) {
          return other.variable == overrun.variable && other.is_outside &&
                 may_update_part_of_word(*launch.kernel->program, other.footprint);
        });
    if (!has_atomics || !overrun.is_outside ||
        !is_word_for_atomics(overrun.footprint, overrun.footprint.first.address, {Address(), overrun.size}))
      keep(variable_overflow(launch, overrun));
  }
  for (size_t i = 0; options_.deep && i < proofs.size(); ++i) set_site(proofs[i].finding);
  return proofs;
}

}  // namespace ptrguard
