// Calls that load code, find kernels, and begin or end contexts.
#pragma once

#include "cuda_calls/call.h"
#include "support/files.h"

namespace ptrguard::adapters {

// For a call that only has to be counted, named, and watched for a fault.
template <typename... Arguments>
void observe(Call& /*call*/, Arguments... /*arguments*/) {}

template <typename... Options>
void load_image(Call& call, ModuleHandle* module, const void* image, Options... /*options*/) {
  if (call.succeeded()) call.sanitizer.lifetimes.module_loaded(*module, [&] { return CodeImage::from_memory(image); });
}

template <typename... Options>
void load_file(Call& call, ModuleHandle* module, const char* path, Options... /*options*/) {
  if (call.succeeded())
    call.sanitizer.lifetimes.module_loaded(*module,
                                           [&] { return CodeImage::from_bytes(read_file(path).value_or("")); });
}

// Before the call: once it returns, another thread may be given the same handles.
inline void unload(Call& call, ModuleHandle module) {
  if (call.entering()) call.sanitizer.lifetimes.module_unloaded(module);
}

inline void find_kernel(Call& call, KernelHandle* kernel, ModuleHandle module, const char* name) {
  if (call.succeeded()) call.sanitizer.lifetimes.kernel_named(*kernel, module, name);
}

inline void derive_function(Call& call, KernelHandle* function, KernelHandle kernel) {
  if (call.succeeded()) call.sanitizer.services.kernels.kernel_derived(*function, kernel);
}

inline void derive_module(Call& call, ModuleHandle* module, ModuleHandle library) {
  if (call.succeeded()) call.sanitizer.services.kernels.module_derived(*module, library);
}

inline void retain_primary_context(Call& call, Context* context, int device) {
  if (call.succeeded()) call.sanitizer.services.devices.context_created(*context, device, true);
}

// A release ends the context only if it was the last; a reset always does.
template <bool IsReset>
void end_primary_context(Call& call, int device) {
  Services& services = call.sanitizer.services;
  if (call.entering() && IsReset) call.sanitizer.lifetimes.context_ending(call.thread, call.name());
  if (!call.succeeded() || (!IsReset && services.driver.primary_context_active(device))) return;
  call.sanitizer.lifetimes.context_ended(services.devices.primary_context(device).value_or(Context{}), device, IsReset);
}

// The new context is current, which tells its device whatever form of cuCtxCreate this is.
template <typename... Rest>
void create_context(Call& call, Context* context, Rest... /*rest*/) {
  Services& services = call.sanitizer.services;
  if (call.succeeded()) services.devices.context_created(*context, services.driver.current_device(), false);
}

inline void destroy_context(Call& call, Context context) {
  if (call.entering()) call.sanitizer.lifetimes.context_ending(call.thread, call.name());
  if (call.succeeded())
    call.sanitizer.lifetimes.context_ended(context, call.sanitizer.services.devices.device_of(context).value_or(0),
                                           true);
}

}  // namespace ptrguard::adapters
