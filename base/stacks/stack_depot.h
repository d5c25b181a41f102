// Captures call stacks and interns them, so that a record holds 32 bits and symbols wait for a report.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "base/address.h"
#include "base/mutex.h"
#include "base/stacks/python_memo.h"
#include "base/stacks/python_stacks.h"

namespace ptrguard {

enum class StackId : uint32_t { kNone = 0 };

class StackMemo;

// Memory is bounded in three steps. The first stacks are kept whole, for ever. After those, a stack for the history is
// cut to its innermost frames, of which a program has few variants, and one that a finding may need is kept whole
// among the most recent.
class StackDepot {
 public:
  struct Limits {
    size_t whole = size_t{1} << 17, shortened = size_t{1} << 16, recent = size_t{1} << 12;
  };

  StackDepot() : StackDepot(Limits()) {}
  explicit StackDepot(Limits limits);

  // The calling thread's stack for the history: it lasts, but may be shortened, or kNone. A frequent caller passes that
  // thread's memo.
  StackId capture(StackMemo* memo) { return capture(memo, Use::kHistory); }
  // The same for a finding: it is whole, but may be forgotten after thousands of others.
  StackId capture_whole(StackMemo* memo) { return capture(memo, Use::kFinding); }
  // The same where each launch gets one. Reading Python's frames would take longer than the launch, so they are known
  // by their fingerprint.
  StackId capture_launch(StackMemo* memo) { return capture(memo, Use::kLaunch); }
  StackId capture() { return capture_whole(nullptr); }
  // The Python frames alone, for the history, with no unwinding and mostly with no lock. kNone if there are none.
  StackId capture_python();
  StackId intern(const std::vector<Address>& return_addresses);
  // Innermost first. Under Python they are followed by the words of its frames, which lie in no loaded object.
  std::vector<Address> return_addresses(StackId id) const;
  const PythonStacks& python() const { return python_; }
  PythonStacks& python() { return python_; }
  const char* unwinder() const { return backtrace_ != nullptr ? "libunwind" : "libgcc"; }

 private:
  enum class Use { kHistory, kFinding, kLaunch };

  // Many Python lines share one native stack, so theirs name it rather than repeat it.
  struct Stack {
    StackId native;
    std::vector<Address> frames;
  };

  struct Generation {
    std::map<StackId, std::vector<Address>> frames;
    std::map<std::vector<Address>, StackId> ids;
  };

  StackId capture(StackMemo* memo, Use use);
  // Where there is no room it returns kNone, and the frames in `unkept`.
  StackId capture_native(StackMemo* memo, std::vector<Address>& unkept);
  StackId add_python(StackId native, std::vector<Address>& unkept, Use use);
  StackId keep(const Address* frames, size_t count, size_t most_stacks, StackId native = StackId::kNone);
  StackId keep_shortened(const std::vector<Address>& frames);
  StackId keep_recent(const std::vector<Address>& frames);

  const Limits limits_;
  int (*backtrace_)(void**, int) = nullptr;
  Range own_code_;
  mutable Mutex mutex_{LockRank::kStackDepot};
  std::unordered_multimap<uint64_t, StackId> by_hash_;
  std::deque<Stack> stacks_;
  Generation newer_, older_;
  uint32_t recent_count_ = 0;
  PythonStacks python_;
  PythonMemo python_memo_;
};

}  // namespace ptrguard
