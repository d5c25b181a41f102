#include "interposer/real_symbols.h"

#include <dlfcn.h>

#include "support/loaded_objects.h"
#include "support/text.h"

namespace ptrguard {
namespace {

void* find(void* scope, const char* symbol, const char* version) {
  if (version == nullptr) return find_symbol(scope, symbol);
  void* function = dlvsym(scope, symbol, version);
  if (function == nullptr) dlerror();
  return function;
}

void* in_object(const LoadedObject& object, const char* symbol, const char* version) {
  void* handle = object.is_program ? nullptr : open_library(object.path, true);
  if (handle == nullptr) return nullptr;
  void* function = pinned(find(handle, symbol, version));
  dlclose(handle);
  return function;
}

}  // namespace

void* pinned(void* function) {
  const auto place = object_at(Address::of(function));
  if (function == nullptr || is_own_code(function)) return nullptr;
  if (place && !place->object.is_program) open_library(place->object.path, true);
  return function;
}

bool is_own_code(const void* function) {
  const auto own = object_at(Address::of(reinterpret_cast<void*>(&is_own_code)));
  return own && own->object.extent.contains(Address::of(function));
}

void* next_in_global_scope(const char* symbol, const char* version) {
  void* next = find_symbol(RTLD_NEXT, symbol);
  if (next == nullptr || version == nullptr) return pinned(next);
  // Another preloaded tool defines it with no version, and must not be skipped. A runtime must be the right one.
  const auto place = object_at(Address::of(next));
  return pinned(place && !is_cuda_plumbing(place->object.path) ? next : find(RTLD_NEXT, symbol, version));
}

void* in_callers_scope(const char* symbol, const char* version, Address caller, const char* library) {
  if (const auto place = object_at(caller)) {
    if (void* function = in_object(place->object, symbol, version)) return function;
  }
  if (library == nullptr) return nullptr;
  for (const LoadedObject& object : loaded_objects()) {
    void* function = starts_with(base_name(object.path), library) ? in_object(object, symbol, version) : nullptr;
    if (function != nullptr) return function;
  }
  return nullptr;
}

}  // namespace ptrguard
