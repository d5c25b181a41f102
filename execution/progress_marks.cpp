#include "execution/progress_marks.h"

#include <algorithm>
#include <vector>

#include "provenance/host_memory.h"

namespace ptrguard {
namespace {

using Lock = std::lock_guard<std::mutex>;

constexpr size_t kSlots = 1024;

}  // namespace

void ProgressMarks::prepare() {
  if (!driver_.accepts_work() || timeline_.any_capture()) return;
  const Context context = driver_.current_context();
  {
    const Lock lock(mutex_);
    if (context == Context{} || !pages_.emplace(context, Page()).second) return;
  }
  auto* words = static_cast<uint32_t*>(driver_.allocate_pinned(kSlots * sizeof(uint32_t)));
  if (words != nullptr) std::fill_n(words, kSlots, 0);
  const Lock lock(mutex_);
  pages_[context].words = words;
}

void ProgressMarks::context_ended(Context context) {
  const Lock lock(mutex_);
  pages_.erase(context);
}

std::optional<Sequence> ProgressMarks::place(Queue& queue, int device) {
  if (!driver_.accepts_work()) return std::nullopt;
  const Context context = driver_.current_context();
  Address word;
  {
    const Lock lock(mutex_);
    const auto page = pages_.find(context);
    if (page == pages_.end() || page->second.words == nullptr) return std::nullopt;
    std::map<Queue*, size_t>& slots = page->second.slots;
    if (slots.size() == kSlots && slots.count(&queue) == 0) return std::nullopt;
    word = Address::of(page->second.words + slots.emplace(&queue, slots.size()).first->second);
  }
  const Sequence sequence = timeline_.issue(queue, device);
  if (!driver_.write_word(queue.stream.handle, word, static_cast<uint32_t>(sequence))) return std::nullopt;
  return sequence;
}

void ProgressMarks::collect() {
  const Lock lock(mutex_);
  for (const auto& entry : pages_) {
    const Page& page = entry.second;
    std::vector<uint32_t> words(page.slots.size());
    // Another thread may be destroying the context, and this page with it.
    if (words.empty() || !peek({Address::of(page.words), words.size() * sizeof(uint32_t)}, words.data())) continue;
    const Sequence now = timeline_.now();
    for (const auto& slot : page.slots) {
      // A mark holds the low half of its number. Once the stream has passed it, it is too old to be completed wrongly.
      const uint32_t age = static_cast<uint32_t>(now) - words[slot.second];
      if (words[slot.second] != 0 && age <= now) slot.first->complete(now - age);
    }
  }
}

}  // namespace ptrguard
