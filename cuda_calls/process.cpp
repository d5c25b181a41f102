#include "cuda_calls/process.h"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "support/files.h"
#include "support/text.h"

namespace ptrguard {

__thread ThreadContext t_context __attribute__((tls_model("initial-exec")));

namespace {

std::atomic<Process*> g_process{nullptr};
std::atomic<bool> g_stands_down{false};
pthread_key_t g_thread_key;
pthread_once_t g_handlers_installed = PTHREAD_ONCE_INIT;

void on_thread_exit(void* /*unused*/) {
  if (t_context.process != nullptr) t_context.process->sanitizer.retire_thread(*t_context.state);
  t_context = {};
}

// CUDA does not work in the child of a process that has used it, though the runtime's teardown still calls it there.
// The parent's state is left as it is, locks and all, and never touched again.
void on_fork_in_child() {
  g_stands_down = true;
  g_process = nullptr;
  t_context = {};
}

void on_process_exit(int status, void* /*unused*/) {
  Process* process = g_process;
  if (process == nullptr) return;
  t_context.in_driver_call = true;
  int wanted = status;
  try {
    wanted = process->sanitizer.finish(status);
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, "ptrguard: cannot finish the report: " + printable(error.what()) + "\n");
  }
  t_context.in_driver_call = false;
  // glibc lets a handler call exit again: the remaining handlers run, streams are flushed, and the new status holds.
  if (wanted != status) std::exit(wanted);
}

void before_runtime_ends() {
  Process* process = g_process;
  if (process == nullptr || std::exchange(t_context.in_driver_call, true)) return;
  try {
    process->sanitizer.deep.close();
    process->sanitizer.quarantine.inspect_all();
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO,
              "ptrguard: cannot take a last look at the GPU's memory: " + printable(error.what()) + "\n");
  }
  t_context.in_driver_call = false;
}

void install_handlers() {
  pthread_key_create(&g_thread_key, on_thread_exit);
  pthread_atfork(nullptr, nullptr, on_fork_in_child);
}

// Registered this early, the handler runs after the program's own and after every library's destructors.
__attribute__((constructor)) void on_load() { on_exit(on_process_exit, nullptr); }

// No lock is held while one is made: that opens libraries, and a thread inside the loader may be here too.
Process* make_process() {
  auto made = std::make_unique<Process>(parse_options(environment(kOptionsVariable)));
  Process* present = nullptr;
  if (!g_process.compare_exchange_strong(present, made.get())) return present;
  Process* process = made.release();
  process->sanitizer.announce();
  return process;
}

}  // namespace

Process::Process(const ParsedOptions& options) : driver(options.options.driver_queries), sanitizer(options, driver) {
  // Registered after the runtime's own handler, and so run before it.
  sanitizer.quarantine.on_first_poison = sanitizer.deep.on_first_use = [] {
    static std::atomic<bool> is_registered{false};
    if (!is_registered.exchange(true)) std::atexit(before_runtime_ends);
  };
}

Process* existing_process() { return g_process; }

bool join_process() {
  if (g_stands_down) return false;
  t_context.in_driver_call = true;
  try {
    pthread_once(&g_handlers_installed, install_handlers);
    Process* process = g_process;
    if (process == nullptr) process = make_process();
    t_context.state = &process->sanitizer.adopt_thread();
    t_context.errno_location = &errno;
    t_context.process = process;
    pthread_setspecific(g_thread_key, process);
  } catch (const std::exception& error) {
    if (!g_stands_down.exchange(true))
      write_all(STDERR_FILENO, "ptrguard: cannot start, so nothing is checked: " + printable(error.what()) + "\n");
  }
  t_context.in_driver_call = false;
  return t_context.process != nullptr;
}

}  // namespace ptrguard
