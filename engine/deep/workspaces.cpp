#include "engine/deep/workspaces.h"

#include <utility>

namespace ptrguard {

Workspace* Workspaces::Held::current(int device) {
  const Context context = all_.driver_.current_context();
  if (context == Context{} || all_.is_closed_) return nullptr;
  const auto place = all_.places_.emplace(context, Place());
  if (place.second) {
    const auto& made = place.first->second.workspace = Workspace::make(all_.driver_, all_.table_, device);
    if (made) made->table->follow();
    list_those_in_use();
    all_.on_made(made.get());
  }
  return of(context);
}

Workspace* Workspaces::Held::of(Context context) const {
  const auto place = all_.places_.find(context);
  return place == all_.places_.end() || place->second.is_suspended ? nullptr : place->second.workspace.get();
}

void Workspaces::Held::list_those_in_use() {
  all_.in_use_.clear();
  for (const auto& place : all_.places_) {
    if (Workspace* workspace = of(place.first)) all_.in_use_.push_back(workspace);
  }
}

void Workspaces::Held::suspend(Context context) {
  Workspace* workspace = of(context);
  if (workspace == nullptr) return;
  workspace->table->stop_following();
  all_.places_[context].is_suspended = true;
  list_those_in_use();
}

void Workspaces::Held::resume(Context context) {
  const auto place = all_.places_.find(context);
  if (place == all_.places_.end() || all_.is_closed_ || !std::exchange(place->second.is_suspended, false)) return;
  place->second.workspace->table->follow();
  list_those_in_use();
}

void Workspaces::Held::context_ended(Context context) {
  suspend(context);
  all_.places_.erase(context);
}

void Workspaces::Held::close() {
  all_.is_closed_ = true;
  for (const auto& place : all_.places_) suspend(place.first);
}

}  // namespace ptrguard
