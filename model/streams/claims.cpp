#include "model/streams/claims.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "base/hash.h"
#include "model/memory/intervals.h"

namespace ptrguard {

[[gnu::hot]] bool Claims::note(Claim&& claim, Tick awaited) {
  constexpr size_t kFew = 16, kMostNoted = 4096, kHashes = 2 * kMostNoted;
  const size_t hash = Hash().add(claim.range.begin.value()).add(claim.range.size).value() % kHashes;
  const std::lock_guard<SpinLock> lock(lock_);
  if (claim.until.tick > latest()) latest_.store(claim.until.tick, std::memory_order_relaxed);
  awaited_ = awaited;
  if (by_range_.empty() && noted_.size() == kFew) by_range_.resize(kHashes);
  if (!by_range_.empty()) {
    uint16_t& place = by_range_[hash];
    if (place < noted_.size() && noted_[place].range == claim.range) {
      parting_ = std::move(noted_[place].freed);
      __builtin_prefetch(parting_.get(), 1);
      noted_[place] = std::move(claim);
      return false;
    }
    place = static_cast<uint16_t>(noted_.size());
  }
  noted_.push_back(std::move(claim));
  return noted_.size() >= kMostNoted;
}

const std::map<Address, Claim>& Claims::settle() {
  const std::lock_guard<SpinLock> lock(lock_);
  std::sort(noted_.begin(), noted_.end(), [](const Claim& a, const Claim& b) { return a.made < b.made; });
  for (Claim& claim : noted_) add(std::move(claim), awaited_);
  noted_.clear();
  return claims_;
}

void Claims::remove(Range range) {
  settle();
  cut(range);
}

void Claims::clear() {
  const std::lock_guard<SpinLock> lock(lock_);
  latest_ = 0;
  parting_ = {};
  noted_ = std::vector<Claim>();
  by_range_ = std::vector<uint16_t>();
  claims_.clear();
  size_when_tidied_ = 0;
}

void Claims::add(Claim&& claim, Tick awaited) {
  constexpr size_t kAlwaysKept = 4096;
  const auto same = claims_.find(claim.range.begin);
  if (same != claims_.end() && same->second.range == claim.range) {
    same->second = std::move(claim);
    return;
  }
  if (claims_.size() > 2 * size_when_tidied_ + kAlwaysKept) {
    for (auto entry = claims_.begin(); entry != claims_.end();)
      entry = entry->second.until.tick <= awaited ? claims_.erase(entry) : std::next(entry);
    size_when_tidied_ = claims_.size();
  }
  cut(claim.range);
  const Address begin = claim.range.begin;
  claims_.emplace(begin, std::move(claim));
}

void Claims::cut(Range range) {
  for (auto entry = first_ending_after(claims_, range.begin); entry != claims_.end() && entry->first < range.end();) {
    Claim& claim = entry->second;
    if (claim.range.end() > range.end()) {
      Claim rest = claim;
      rest.range = Range::between(range.end(), claim.range.end());
      claims_.emplace(range.end(), std::move(rest));
    }
    if (entry->first < range.begin) {
      claim.range = Range::between(entry->first, range.begin);
      ++entry;
    } else {
      entry = claims_.erase(entry);
    }
  }
}

}  // namespace ptrguard
