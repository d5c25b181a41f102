// Hooks for the host's allocator, whichever it is. They only forward, unless deep=1 asks for the bounds of heap blocks.
#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>
#include <cstring>

#include "base/files.h"
#include "base/text.h"
#include "engine/calls/call.h"
#include "engine/events/memory_events.h"
#include "model/memory/host_heap.h"

namespace ptrguard {
namespace {

#define PTRGUARD_UNINSTRUMENTED __attribute__((no_sanitize_address, no_sanitize_thread))

// Older versions of glibc allocate inside dlsym, so the look-up of calloc itself calls calloc. Those few bytes come
// from here, and are never given back.
alignas(16) std::array<char, 4096> g_early_bytes;
std::atomic<size_t> g_early_used{0};
__thread bool t_looking_up __attribute__((tls_model("initial-exec")));

void* allocate_early(size_t bytes) {
  const size_t start = g_early_used.fetch_add(round_up(std::min(bytes, g_early_bytes.size()), 16));
  return bytes < g_early_bytes.size() && start + bytes <= g_early_bytes.size() ? &g_early_bytes[start] : nullptr;
}

bool is_early(const void* block) {
  return Range{Address::of(g_early_bytes.data()), g_early_bytes.size()}.contains(Address::of(block));
}

// A call through a pointer that is not noexcept could be no tail call.
struct Allocator {
  std::atomic<bool> is_found, only_forwards;  // here, so that a hook reads one line of memory
  void* (*malloc)(size_t) noexcept;
  void* (*calloc)(size_t, size_t) noexcept;
  void* (*realloc)(void*, size_t) noexcept;
  void* (*memalign)(size_t, size_t) noexcept;
  void* (*aligned_alloc)(size_t, size_t) noexcept;
  int (*posix_memalign)(void**, size_t, size_t) noexcept;
  void (*free)(void*) noexcept;
};
alignas(64) Allocator g_next;

// All are found at once: a look-up from inside a later free() would wipe out the program's pending dlerror().
PTRGUARD_UNINSTRUMENTED __attribute__((noinline)) bool find_allocator() {
  if (t_looking_up) return false;
  t_looking_up = true;
  const auto find = [](auto& function, const char* name) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(system_dlsym()(RTLD_NEXT, name));
  };
  find(g_next.malloc, "malloc");
  find(g_next.calloc, "calloc");
  find(g_next.realloc, "realloc");
  find(g_next.memalign, "memalign");
  find(g_next.aligned_alloc, "aligned_alloc");
  find(g_next.posix_memalign, "posix_memalign");
  find(g_next.free, "free");
  g_next.is_found.store(true, std::memory_order_release);
  g_next.only_forwards.store(tracked_heap() == nullptr, std::memory_order_release);
  t_looking_up = false;
  return true;
}

bool ready() { return g_next.is_found.load(std::memory_order_acquire) || find_allocator(); }

// Then a hook must end in a tail call. LeakSanitizer excuses the loader's blocks by their return address, and
// AddressSanitizer's unwinder stops at a hook's frame.
bool only_forwards() { return g_next.only_forwards.load(std::memory_order_acquire); }

HostHeap* heap_to_tell() {
  HostHeap* heap = tracked_heap();
  return heap != nullptr && !t_in_host_heap ? heap : nullptr;
}

void* noted(void* block, size_t bytes) {
  HostHeap* heap = heap_to_tell();
  // The program never sees the blocks of the driver or of ptrguard, whose compilers make very many.
  if (heap == nullptr || block == nullptr || t_context.in_driver_call) return block;
  try {
    heap->add({Address::of(block), bytes});
  } catch (const std::bad_alloc&) {  // its bounds go unchecked
  }
  return block;
}

// Returns false for CUDA's memory, which the allocator would crash on.
bool may_release(void* block, const char* function) {
  HostHeap* heap = heap_to_tell();
  if (heap == nullptr || block == nullptr || heap->remove(Address::of(block))) return true;
  if (existing_process() == nullptr || t_context.in_driver_call || t_context.runtime_call != nullptr) return true;
  if (existing_process()->sanitizer.failures.is_off(Check::kAll)) return true;
  const auto allocation = existing_process()->sanitizer.map.live_at(Address::of(block));
  if (!allocation || allocation->kind == MemoryKind::kRegistered || !Call::is_programs_own(Level::kDriver)) return true;
  const CallSpec spec{function, "", Level::kDriver, 0, false};
  Call call(spec);
  call.enter([&] { call.publish(FreeRejected{Address::of(block), Releaser::kHostAllocator}); });
  return false;
}

// Out of line, so that the hooks need no frame when they only forward.
[[gnu::noinline]] void* allocate_block(size_t bytes) noexcept {
  return ready() ? noted(g_next.malloc(bytes), bytes) : allocate_early(bytes);
}

[[gnu::noinline]] void release_block(void* block) noexcept {
  if (!is_early(block) && ready() && may_release(block, "free or delete")) g_next.free(block);
}

// Blocks must all come and go through these hooks. They do not if an allocator that is loaded has its own operator
// delete, or under a sanitizer, which checks these bounds itself.
bool may_see_every_block() {
  const auto object_of = [](void* scope, const char* symbol) {
    const auto place = object_at(Address::of(find_symbol(scope, symbol)));
    return place ? place->object.path : std::string();
  };
  if (find_symbol(RTLD_DEFAULT, "__asan_init") != nullptr || find_symbol(RTLD_DEFAULT, "__tsan_init") != nullptr)
    return false;
  return object_of(RTLD_DEFAULT, "_ZdlPv") != object_of(RTLD_NEXT, "free");
}

// Nor if the program has its own allocator. Where its functions lie does not tell: a program that is not position
// independent, such as Debian's Python, has a stub for each whose address it takes.
bool sees_a_block(HostHeap& heap) {
  void* block = find_function<void*(size_t)>(RTLD_DEFAULT, "malloc")(1);
  const Address address = Address::of(block);
  const bool saw_it_come = heap.block_at(address).has_value();
  find_function<void(void*)>(RTLD_DEFAULT, "free")(block);
  return saw_it_come && !heap.block_at(address);
}

__attribute__((constructor)) void start_tracking() {
  const char* options = std::getenv(kOptionsVariable);
  if (options == nullptr || strcasestr(options, "deep") == nullptr || !parse_options(options).options.deep ||
      !may_see_every_block() || !ready())
    return;
  set_tracked_heap(new HostHeap);
  g_next.only_forwards = false;
  if (!sees_a_block(*tracked_heap())) {
    g_next.only_forwards = true;
    return set_tracked_heap(nullptr);
  }
  pthread_atfork([] { tracked_heap()->lock_all(); }, [] { tracked_heap()->unlock_all(); },
                 [] { tracked_heap()->unlock_all(); });
}

}  // namespace
}  // namespace ptrguard

using namespace ptrguard;
#define PTRGUARD_HOOK extern "C" __attribute__((visibility("default")))

// AddressSanitizer refuses to start after any preloaded library, for fear of hooks that do not forward as these do.
PTRGUARD_HOOK const char* __asan_default_options() { return "verify_asan_link_order=0"; }

PTRGUARD_HOOK void* malloc(size_t bytes) noexcept {
  if (only_forwards()) return g_next.malloc(bytes);
  return allocate_block(bytes);
}

PTRGUARD_HOOK void* calloc(size_t count, size_t size) noexcept {
  if (only_forwards()) return g_next.calloc(count, size);
  return ready() ? noted(g_next.calloc(count, size), count * size) : allocate_early(count * size);
}

PTRGUARD_HOOK void* memalign(size_t alignment, size_t bytes) noexcept {
  if (only_forwards()) return g_next.memalign(alignment, bytes);
  return ready() ? noted(g_next.memalign(alignment, bytes), bytes) : nullptr;
}

PTRGUARD_HOOK void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  if (only_forwards()) return g_next.aligned_alloc(alignment, bytes);
  return ready() ? noted(g_next.aligned_alloc(alignment, bytes), bytes) : nullptr;
}

PTRGUARD_HOOK int posix_memalign(void** block, size_t alignment, size_t bytes) noexcept {
  if (only_forwards()) return g_next.posix_memalign(block, alignment, bytes);
  const int error = ready() ? g_next.posix_memalign(block, alignment, bytes) : ENOMEM;
  if (error == 0) noted(*block, bytes);
  return error;
}

// If it fails the old block lives on, with its bounds unchecked.
PTRGUARD_HOOK void* realloc(void* block, size_t bytes) noexcept {
  if (only_forwards() && !is_early(block)) return g_next.realloc(block, bytes);
  if (is_early(block) || !ready()) {
    void* moved = malloc(bytes);
    const size_t most =
        block == nullptr ? 0 : Address::of(g_early_bytes.data()) + g_early_bytes.size() - Address::of(block);
    return moved != nullptr && block != nullptr ? std::memmove(moved, block, std::min(bytes, most)) : moved;
  }
  return may_release(block, "realloc") ? noted(g_next.realloc(block, bytes), bytes) : nullptr;
}

PTRGUARD_HOOK void free(void* block) noexcept {
  if (only_forwards() && !is_early(block)) return g_next.free(block);
  release_block(block);
}
