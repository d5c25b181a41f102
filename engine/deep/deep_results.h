// Collects what rewritten kernels have recorded. The host never waits for them: it looks at one word of its own memory
// after each CUDA call, so the call that makes a launch's results visible also reports its errors.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "base/device/driver.h"
#include "engine/checks/verdicts.h"
#include "engine/deep/checked_copies.h"
#include "engine/deep/deep_findings.h"
#include "engine/deep/workspaces.h"
#include "reporter/reporter.h"

namespace ptrguard {

// All of it needs the workspaces to be held.
class DeepResults {
 public:
  DeepResults(Driver& driver, Reporter& reporter, Verdicts& verdicts, DeepFindings& deep_findings,
              const CheckedCopies& copies)
      : driver_(driver), reporter_(reporter), verdicts_(verdicts), deep_findings_(deep_findings), copies_(copies) {}

  // What its copy is to remember a launch by, if all its checks pass. With a key of 0, nothing.
  struct Trial {
    std::shared_ptr<LoadedCopy> copy;
    uint64_t key;
    Context context;
  };

  // Before the launch, since another thread may collect its results at once. A graph's has its checked nodes.
  void expect(uint32_t serial, const LaunchRecord& launch, Trial trial = {});
  void issued(uint32_t serial, Sequence sequence);
  void collect(Workspaces::Held& workspaces);
  bool any_in_flight() const { return !launches_.empty(); }
  // Of all the launches that were ever expected, the first so many have nothing more to tell.
  uint64_t expected() const { return expected_; }
  uint64_t collected() const { return expected_ - launches_.size(); }
  void context_ended(Context context) { reported_.erase(context); }

 private:
  struct Reported {
    std::optional<FindingId> finding;  // none if the access was excused
    uint64_t count = 0;
  };

  struct Awaited {
    uint32_t serial;
    LaunchRecord launch;
    Trial trial;
  };

  LaunchRecord* find(uint32_t serial);
  LaunchRecord launch_of(const ptx::checked::Record& record, const LoadedCopy& copy, int device);
  void read(Workspace& workspace);

  Driver& driver_;
  Reporter& reporter_;
  Verdicts& verdicts_;
  DeepFindings& deep_findings_;
  const CheckedCopies& copies_;
  uint64_t expected_ = 0;
  std::deque<Awaited> launches_;
  std::map<Context, std::map<size_t, Reported>> reported_;
};

}  // namespace ptrguard
