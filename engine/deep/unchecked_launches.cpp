#include "engine/deep/unchecked_launches.h"

#include <algorithm>

namespace ptrguard {

const UncheckedLaunches::Received* UncheckedLaunches::Entry::argument_in(Range allocation) const {
  const auto found = std::find_if(received.begin(), received.end(),
                                  [&](const Received& one) { return one.allocation.overlaps(allocation); });
  return found == received.end() ? nullptr : &*found;
}

// Entries are reused in place. Blocks of the heap that lived for thousands of launches would scatter the program's own.
void UncheckedLaunches::add(const LaunchRecord& launch, const MemoryMap& map) {
  if (entries_.size() < kCapacity) entries_.emplace_back();
  Entry& entry = (*this)[count_++];
  if (entry.launch.kernel != launch.kernel) entry.launch.kernel = launch.kernel;
  entry.launch.shape = launch.shape;
  entry.launch.in_graph = launch.in_graph;
  entry.launch.captured_at = launch.captured_at;
  place_in(entry.launch, launch);
  entry.is_inspected = false;
  entry.received.clear();
  for (uint32_t word = 0; word < launch.words.size(); ++word) {
    const Address pointer(launch.words[word]);
    if (!map.filter().may_be_address(pointer.value()) || entry.argument_in({pointer, 1}) != nullptr) continue;
    if (const auto allocation = map.whole_at(pointer)) entry.received.push_back({allocation->range, word, pointer});
  }
}

}  // namespace ptrguard
