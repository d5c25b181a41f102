#include "engine/deep/argument_bounds.h"

#include <algorithm>

#include "base/hash.h"
#include "code/rehearse/jumps.h"
#include "model/graphs/node_memory.h"

namespace ptrguard {
namespace {

using ptx::checked::Bounds;

// Past this many, a pointer is judged by its value alone. That says most where it is the start of an allocation.
constexpr size_t kMostRehearsals = 64, kMostPlainRehearsals = 8;

Hash key_of(const std::vector<uint64_t>& words, const Shape& shape) {
  Hash hash;
  for (const uint64_t word : words) hash.add(word);
  add_shape(hash, shape);
  return hash;
}

}  // namespace

std::optional<ArgumentHome> home_of(const MemoryMap& map, const LaunchRecord& launch, Address pointer) {
  if (const auto sight = launch.node_memory ? launch.node_memory->at(pointer) : std::nullopt)
    return ArgumentHome{sight->block, true};
  const auto live = map.live_at_or_ending_at(pointer);
  return live ? std::make_optional(ArgumentHome{*live, false}) : std::nullopt;
}

ArgumentBounds::ArgumentBounds(const MemoryMap& map, const Kernel& kernel, std::vector<uint32_t> words,
                               std::function<bool(Address)> is_unused)
    : map_(map),
      kernel_(kernel),
      words_(std::move(words)),
      is_unused_(std::move(is_unused)),
      rehearser_(*kernel.program, *kernel.summary),
      unrehearsed_(words_.size()),
      was_biased_(words_.size()) {
  for (size_t i = 0; i < words_.size(); ++i) unrehearsed_[i].may_jump = kernel.summary->may_add_data_to(words_[i]);
}

std::vector<ArgumentBounds::Evidence> ArgumentBounds::evidence_for(const LaunchRecord& launch) {
  // The second key is the same wherever the allocations lie, as a loop's temporary ones keep moving.
  Hash key = key_of(launch.words, launch.shape), of_homes;
  std::vector<uint64_t> offsets = launch.words;
  std::vector<Address> homes;
  bool are_all_starts = !launch.in_graph;
  for (const uint32_t word : words_) {
    const Range home = home_of(map_, launch, Address(launch.words[word])).value_or(ArgumentHome()).allocation.range;
    key.add(home.begin.value()).add(home.size);
    offsets[word] -= home.begin.value();
    const auto first_alike = std::find(homes.begin(), homes.end(), home.begin) - homes.begin();
    homes.push_back(home.begin);
    of_homes.add(home.size).add(static_cast<uint64_t>(first_alike));
    are_all_starts &= home.size == 0 || offsets[word] == 0;
  }
  const uint64_t movable_key = key_of(offsets, launch.shape).add(~of_homes.value()).value();
  for (const uint64_t either : {movable_key, key.value()}) {
    if (const auto known = rehearsed_.find(either); known != rehearsed_.end()) return known->second;
  }
  std::vector<Evidence> all = unrehearsed_;
  if (rehearsed_.size() >= (are_all_starts ? kMostPlainRehearsals : kMostRehearsals) || words_.empty()) return all;

  const ptx::Rehearsal rehearsal = rehearser_.rehearse({launch.words.data(), launch.shape, nullptr, false});
  ptx::Jumps jumps(*kernel_.program, rehearsal);
  bool stays_at_home = true;
  for (size_t i = 0; i < words_.size(); ++i) {
    std::vector<Address> touched;
    for (const ptx::Footprint& footprint : rehearsal.footprints) {
      if (footprint.span == 0 && rehearsal.origins[footprint.origin].argument_word == words_[i])
        touched.insert(touched.end(), {footprint.lowest.address, footprint.highest.address});
    }
    const auto home = home_of(map_, launch, Address(launch.words[words_[i]]));
    std::optional<Allocation> other;
    bool has_one_other = true;
    for (const Address address : touched) {
      const bool is_at_home = home && home->allocation.range.contains(address);
      all[i].is_at_home |= is_at_home;
      stays_at_home &= is_at_home;
      const auto landing = map_.live_at(address);
      has_one_other &= !landing || !other || landing->id == other->id;
      if (landing) other = landing;
    }
    // In another place a pointer that went unused may be used, so it gets as many tries as a plain launch does.
    stays_at_home &= !home || !touched.empty() || rehearsed_.size() + 1 >= kMostPlainRehearsals;
    if (!all[i].is_at_home && other && has_one_other && !(home && home->is_of_graph))
      all[i].elsewhere = other->range.begin;
    if (all[i].is_at_home && all[i].may_jump)
      all[i].may_jump = jumps.may_any_be_meant(words_[i], home->allocation.range);
  }
  return rehearsed_[stays_at_home ? movable_key : key.value()] = all;
}

Bounds ArgumentBounds::without_home(uint32_t word, Address pointer) const {
  using ptx::checked::kSmallBias;
  if (pointer == Address() && kernel_.parameters[kernel_.parameter_of(word)].is_pointer) return {0, 0, Bounds::kLoose};
  if (!map_.filter().may_be_address(pointer.value())) return {};
  const auto freed = map_.freed_at(pointer);
  if (freed && (freed->release.is_held || freed->allocation.kind == MemoryKind::kBlock))
    return {freed->allocation.range.begin.value(), 0, Bounds::kLoose};
  // As for an array that counts from 1.
  const auto next = map_.live_at((pointer + kSmallBias).aligned_down(kSmallBias));
  if (!freed && next && next->has_exact_bounds() && is_unused_(pointer))
    return {next->range.begin.value(), next->range.size, Bounds::kLoose};
  return {};
}

bool ArgumentBounds::is_in_private_pool(Address address) const {
  const BlockRef block = map_.blocks().hold(address);
  return block && block->pool() != PrivatePool::kNone;
}

Bounds ArgumentBounds::of_word(const LaunchRecord& launch, size_t index, const Evidence& evidence) {
  const Address pointer(launch.words[words_[index]]);
  if (evidence.elsewhere) was_biased_[index] = true;
  const auto found = home_of(map_, launch, evidence.elsewhere.value_or(pointer));
  if (!found) return without_home(words_[index], pointer);
  const Allocation& home = found->allocation;
  if (!home.has_exact_bounds()) return {};

  // A pool packs its blocks, so the start of one is often the end of another. Only the table can tell those apart.
  const bool is_block = home.kind == MemoryKind::kBlock;
  const auto before = map_.live_at(pointer - 1);
  const bool may_be_an_end = before && before->range.end() == pointer && !evidence.is_at_home;
  const bool is_plainly_its_start = pointer == home.range.begin && !was_biased_[index] && !found->is_of_graph &&
                                    (!may_be_an_end || is_block || before->has_blocks);
  const bool belongs = (evidence.is_at_home || is_plainly_its_start) && !home.is_part_of_reservation &&
                       (is_block || !found->is_of_graph);
  // A graph may find a larger allocation at the address, though not in its own working memory.
  const bool is_graphs_own = is_block && (found->is_of_graph || is_in_private_pool(home.range.begin));
  const bool is_final =
      (!launch.in_graph || is_graphs_own) && home.kind != MemoryKind::kMapped && !(is_block && may_be_an_end);
  // As the executor does: another block is where most bad indices land.
  const uint32_t jumps = Bounds::kLoose | (belongs && home.is_frameworks_block() ? Bounds::kWarnsOfJump : 0);
  return {home.range.begin.value(), home.range.size,
          (belongs && !evidence.may_jump ? 0 : jumps) | (is_final ? Bounds::kFinal : 0)};
}

std::vector<Bounds> ArgumentBounds::of(const LaunchRecord& launch) {
  const uint64_t key = key_of(launch.words, launch.shape).add(map_.epoch()).add(launch.in_graph ? 1 : 0).value();
  if (key == last_key_ && !map_.blocks().any()) return last_;
  const std::vector<Evidence> evidence = evidence_for(launch);
  last_.clear();
  for (size_t i = 0; i < words_.size(); ++i) {
    last_.push_back(of_word(launch, i, evidence[i]));
    last_.back().tag |= Bounds::kArgument | words_[i];
  }
  last_key_ = key;
  return last_;
}

}  // namespace ptrguard
