// The workspace of each context. One lock guards them all, and whatever the checks keep with them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/mutex.h"
#include "engine/deep/workspace.h"

namespace ptrguard {

class Workspaces {
 public:
  // Holds the lock. A context's pinned memory goes with it, so a workspace may be touched only through one of these.
  class Held {
   public:
    explicit Held(Workspaces& all) : all_(all), lock_(all.mutex_) {}

    // That of the current context, which is made if need be. Null if there can be none.
    Workspace* current(int device);
    Workspace* of(Context context) const;
    const std::vector<Workspace*>& all() const { return all_.in_use_; }
    // Around a call that may end the context.
    void suspend(Context context);
    void resume(Context context);
    void context_ended(Context context);
    // The process is ending, and the driver may be gone at any time.
    void close();

   private:
    void list_those_in_use();

    Workspaces& all_;
    const std::lock_guard<RecursiveMutex> lock_;
  };

  Workspaces(Driver& driver, BoundsTable& table) : driver_(driver), table_(table) {}

  // Called with the lock held, and with null if the driver would not provide one.
  std::function<void(Workspace*)> on_made = [](Workspace*) {};

 private:
  struct Place {
    std::unique_ptr<Workspace> workspace;
    bool is_suspended = false;
  };

  Driver& driver_;
  BoundsTable& table_;
  RecursiveMutex mutex_{LockRank::kWorkspaces};
  std::map<Context, Place> places_;
  std::vector<Workspace*> in_use_;
  bool is_closed_ = false;
};

}  // namespace ptrguard
