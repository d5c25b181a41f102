// The latest launches whose accesses were not all checked, and so may have written to a red zone. They are numbered
// from the first there ever was.
#pragma once

#include <deque>
#include <vector>

#include "model/memory/memory_map.h"
#include "model/streams/launch_log.h"

namespace ptrguard {

class UncheckedLaunches {
 public:
  // The first argument that points into an allocation.
  struct Received {
    Range allocation;
    uint32_t word;
    Address pointer;
  };
  struct Entry {
    LaunchRecord launch;  // without its arguments, which may be thousands of bytes
    std::vector<Received> received;
    bool is_inspected = false;

    const Received* argument_in(Range allocation) const;
  };
  static constexpr size_t kCapacity = 4096;

  void add(const LaunchRecord& launch, const MemoryMap& map);
  uint64_t count() const { return count_; }
  uint64_t first_kept() const { return count_ - entries_.size(); }
  Entry& operator[](uint64_t number) { return entries_[number % kCapacity]; }
  const Entry& operator[](uint64_t number) const { return entries_[number % kCapacity]; }

 private:
  std::deque<Entry> entries_;
  uint64_t count_ = 0;
};

}  // namespace ptrguard
