#include "engine/checks/launch/suspicion.h"

#include <algorithm>

#include "engine/checks/launch/launch_facts.h"
#include "engine/checks/launch/proof.h"
#include "model/graphs/node_memory.h"

namespace ptrguard {
namespace {

constexpr uint8_t kMostFalseLeads = 8;
constexpr size_t kMostStoredSuspects = 8;

bool is_blameable(Place place) { return is_host(place) || place == Place::kFreed; }

// Its memory is still there, so it is never why a kernel faulted.
bool is_freed_block(const Description& pointer) {
  return pointer.place == Place::kFreed && pointer.allocation->kind == MemoryKind::kBlock;
}

// A library that takes a scalar through a host pointer passes its value on, and often the pointer beside it.
bool value_is_among_arguments(const LaunchRecord& launch, Address address) {
  const auto word = peek<uint64_t>(address);
  if (!word) return false;
  const auto half = static_cast<uint32_t>(*word);
  return std::any_of(launch.words.begin(), launch.words.end(), [&](uint64_t argument) {
    return argument == *word || (half != 0 && (static_cast<uint32_t>(argument) == half || argument >> 32 == half));
  });
}

bool is_followed(const ptx::Rehearsal& rehearsal, uint32_t word) {
  return std::any_of(rehearsal.footprints.begin(), rehearsal.footprints.end(), [&](const ptx::Footprint& footprint) {
    return footprint.span != 0 && rehearsal.origins[footprint.origin].argument_word == word;
  });
}

// The unused places of a table of pointers hold whatever was on the stack.
bool may_be_in_a_table(const ptx::Summary::Reach& unresolved, uint32_t word) {
  constexpr int kMostSeparatePointers = 16;
  const std::vector<bool>& alike = unresolved.members[word] ? unresolved.members : unresolved.words;
  return std::count(alike.begin(), alike.end(), true) > kMostSeparatePointers;
}

// A framework passes a tensor by its start, and packs most of them with no gap. So a pointer to one that a graph has
// lost counts as the end of the block before only where the kernel has that block too, and is not PyTorch's own.
bool may_be_an_end(const PoolBlocks& blocks, const LaunchRecord& launch, const Suspect& suspect) {
  const BlockGlance before = blocks.glance(suspect.pointer.address - 1);
  if (!before.is_live || before.range.end() != suspect.pointer.address) return false;
  if (!suspect.was_lost_by_graph || !suspect.pointer.allocation->is_frameworks_block()) return true;
  const auto leads_there = [&](uint64_t word) { return before.range.contains(Address(word)); };
  return !launch.kernel->is_pytorchs() && std::any_of(launch.words.begin(), launch.words.end(), leads_there);
}

// Null is the everyday value of an optional pointer, so it is suspect only once the kernel is seen to follow it.
void add_null_suspects(const ptx::Rehearsal& rehearsal, std::vector<Suspect>& suspects) {
  for (const ptx::Origin& origin : rehearsal.origins) {
    if (!origin.argument_word || origin.value != Address() || !is_followed(rehearsal, *origin.argument_word)) continue;
    Suspect suspect;
    suspect.word = origin.argument_word;
    suspect.pointer.place = Place::kNull;
    suspect.is_followed = true;
    suspects.push_back(std::move(suspect));
  }
}

bool may_follow_stored_pointers(const ptx::Rehearsal& rehearsal) {
  return rehearsal.unresolved.loaded_pointers ||
         std::any_of(rehearsal.footprints.begin(), rehearsal.footprints.end(), [&](const ptx::Footprint& footprint) {
           return footprint.span != 0 && !rehearsal.origins[footprint.origin].argument_word;
         });
}

}  // namespace

void Suspicion::add_argument_suspect(const LaunchRecord& launch, TrackedKernel::Word& word,
                                     const ptx::Rehearsal* rehearsal, std::vector<Suspect>& suspects) {
  Suspect suspect;
  suspect.word = word.index;
  suspect.is_followed = rehearsal != nullptr && is_followed(*rehearsal, word.index);
  if (rehearsal != nullptr && !suspect.is_followed && !rehearsal->unresolved.words[word.index]) return;
  const Address pointer(launch.words[word.index]);
  const auto sight = launch.node_memory ? launch.node_memory->at(pointer) : std::nullopt;
  if (sight && !sight->loss) return;
  suspect.pointer = sight ? launch.node_memory->describe(pointer, *sight) : provenance_.classify(pointer);
  if (is_freed_block(suspect.pointer)) {
    suspect.was_lost_by_graph = sight && rehearsal != nullptr && !may_be_in_a_table(rehearsal->unresolved, word.index);
    const bool is_evident = suspect.is_followed || suspect.was_lost_by_graph ||
                            (word.is_declared && !suspect.pointer.allocation->is_frameworks_block());
    if (!is_evident || may_be_an_end(map_.blocks(), launch, suspect)) return;
  }
  // A pointer a little below a live buffer is one that counts from 1, whatever lay there before.
  constexpr uint64_t kBias = 64;
  const bool beside_live =
      map_.any_live_in({suspect.pointer.address - 1, kBias}) &&
      !(suspect.pointer.allocation && suspect.pointer.allocation->range.begin == suspect.pointer.address);
  if (!is_blameable(suspect.pointer.place) || beside_live) {
    if (++word.false_leads == kMostFalseLeads) word.harmless = true;
    return;
  }
  suspect.was_read_by_host = launch.kernel->is_vendor && is_host(suspect.pointer.place) &&
                             value_is_among_arguments(launch, suspect.pointer.address);
  suspects.push_back(std::move(suspect));
}

// Those that are still there, as far as can be known.
std::vector<StoredSuspect> Suspicion::standing_suspects(const LaunchRecord& launch, const Content& content) {
  std::vector<StoredSuspect> standing;
  for (const StoredSuspect& stored : contents_.suspects(content)) {
    if (standing.size() == kMostStoredSuspects) break;
    const Description pointer = provenance_.classify(stored.value);
    if (is_blameable(pointer.place) && !is_freed_block(pointer)) standing.push_back(stored);
  }
  const auto keep_known = [&](KnownMemory& memory) {
    const auto gone = [&](const StoredSuspect& s) {
      return memory.read({s.location, ptx::kWordBytes}, false) != s.value.value();
    };
    return static_cast<size_t>(
        std::stable_partition(standing.begin(), standing.end(), [&](const StoredSuspect& s) { return !gone(s); }) -
        standing.begin());
  };
  KnownMemory before(sources_, launch, KnownMemory::Trust::kCertain);
  if (keep_known(before) == standing.size()) return standing;
  KnownMemory hopeful(sources_, launch, KnownMemory::Trust::kHopeful);
  keep_known(hopeful);
  hopeful.read_back();
  KnownMemory after(sources_, launch, KnownMemory::Trust::kIfSourcesStay);
  standing.resize(keep_known(after));
  return standing;
}

void Suspicion::add_stored_suspects(const LaunchRecord& launch, TrackedKernel& kernel, const ReceivedContent& received,
                                    std::vector<Suspect>& suspects) {
  if (received.suspect_key == 0 || kernel.harmless_contents.contains(received.suspect_key)) return;
  for (const StoredSuspect& stored : standing_suspects(launch, *received.content)) {
    Suspect suspect;
    if (received.word != nullptr) suspect.word = received.word->index;
    suspect.pointer = provenance_.classify(stored.value);
    suspect.holder = holder_at(contents_, stored.location);
    suspect.content_key = received.suspect_key;
    if (suspect.holder) suspects.push_back(std::move(suspect));
  }
}

std::vector<Suspect> Suspicion::find_suspects(const LaunchRecord& launch, TrackedKernel& kernel,
                                              const Screening& screening, const ptx::Rehearsal* rehearsal) {
  std::vector<Suspect> suspects;
  for (TrackedKernel::Word* word : screening.suspects) add_argument_suspect(launch, *word, rehearsal, suspects);
  if (rehearsal != nullptr) add_null_suspects(*rehearsal, suspects);
  if (launch.follows_other_nodes || (rehearsal != nullptr && !may_follow_stored_pointers(*rehearsal))) return suspects;
  for (const ReceivedContent& received : screening.contents) add_stored_suspects(launch, kernel, received, suspects);
  return suspects;
}

std::optional<Finding> Suspicion::accusation(const LaunchRecord& launch, const Suspect& suspect) {
  Description pointer = suspect.pointer;
  if (is_host(pointer.place)) {
    const Description now = provenance_.describe(pointer.address);
    if (now.place == Place::kReserved && is_readable(pointer.address)) return std::nullopt;
    if (is_host(now.place)) pointer = now;  // otherwise it has been unmapped since
  } else if (pointer.place == Place::kFreed) {
    const Description now = provenance_.describe(pointer.address);
    if (is_host(now.place)) pointer = now;
  }
  BadPointer bad{*problem_of_following(pointer.place), launch_facts(launch), pointer};
  bad.holder = suspect.holder;
  if (suspect.word) bad.argument = argument_facts(launch, *suspect.word);
  Finding finding = finding_about(launch, bad);
  finding.hint = hints_.for_pointer(bad, launch);
  return finding;
}

std::optional<Finding> Suspicion::warning_for(const LaunchRecord& launch, const Suspect& suspect) {
  const Kernel& kernel = *launch.kernel;
  if (suspect.holder || !is_blameable(suspect.pointer.place)) return std::nullopt;
  if (!kernel.parameters[kernel.parameter_of(*suspect.word)].is_pointer && !suspect.was_lost_by_graph)
    return std::nullopt;
  if (kernel.is_vendor && suspect.pointer.place != Place::kFreed) return std::nullopt;
  if (!is_ptx(kernel.code_source) && !kernel.may_read(*suspect.word)) return std::nullopt;
  auto finding = accusation(launch, suspect);
  if (!finding || (kernel.is_vendor && finding->kind() != Kind::kUseAfterFree)) return std::nullopt;
  finding->severity = Severity::kWarning;
  finding->outcome = Outcome::kUnproven;
  return finding;
}

bool is_known_harmless(const TrackedKernel& kernel, const Suspect& suspect) {
  return suspect.holder ? kernel.harmless_contents.contains(suspect.content_key)
                        : kernel.words[*suspect.word].harmless.load();
}

}  // namespace ptrguard
