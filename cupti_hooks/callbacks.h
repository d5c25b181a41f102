// Feeds CUPTI's callbacks to the same adapters that the hooks use.
#pragma once

#include <cstdint>
#include <string_view>

namespace ptrguard {

// CUpti_CallbackData, as far as it is read.
struct CallbackData {
  int site;  // 0 on entry
  const char* function;
  const void* parameters;
  const void* result;
  const char* symbol;
  void* context;
  uint32_t context_id;
  uint64_t* shared;  // between the entry and the exit of one call
};

using CuptiCallback = void(void* user, int domain, uint32_t id, const CallbackData* data);
CuptiCallback on_cupti_callback;

// Whether this runtime function can fail without the driver, and so the hooks, hearing of it.
bool hooks_can_miss(std::string_view symbol);

// Callbacks are found by name, so no CUPTI header is needed. Returns whether any was enabled.
bool enable_callbacks(void* library, void* subscriber, bool for_all_events);

}  // namespace ptrguard
