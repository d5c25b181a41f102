// Captures call stacks and interns them, so that a record holds 32 bits and symbols wait for a report.
#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "support/address.h"

namespace ptrguard {

enum class StackId : uint32_t { kNone = 0 };

class StackMemo;

class StackDepot {
 public:
  StackDepot();

  // The calling thread's stack, or kNone once the depot is full. A frequent caller passes that thread's memo.
  StackId capture(StackMemo* memo = nullptr);
  StackId intern(const std::vector<Address>& return_addresses);
  // Innermost first.
  std::vector<Address> return_addresses(StackId id) const;
  const char* unwinder() const { return backtrace_ != nullptr ? "libunwind" : "libgcc"; }

 private:
  StackId intern(const Address* frames, size_t count);

  int (*backtrace_)(void**, int) = nullptr;
  mutable std::mutex mutex_;
  std::unordered_multimap<uint64_t, StackId> by_hash_;
  std::deque<std::vector<Address>> stacks_;
};

}  // namespace ptrguard
