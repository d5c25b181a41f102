// What a process may do to a checker that lives in it: fork, exec, close its streams, unload code, die.
// link: -ldl -lpthread
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "scenario.h"

__global__ void mark(int* out) { out[threadIdx.x] = 1; }

int on_host[32];
void bug() {
  mark<<<1, 32>>>(on_host);  // at: bug
}
void another_bug() { mark<<<1, 32>>>(nullptr); }

void work() {
  int* memory = device<int>(32);
  mark<<<1, 32>>>(memory);
  OK(cudaFree(memory));
}

// Runs once, when half of a report with this field has been written, and so while ptrguard holds its locks.
std::atomic<void (*)()> in_mid_report{nullptr};
const char* field = "\"kind\":";

extern "C" ssize_t write(int descriptor, const void* data, size_t size) {
  const bool is_report = in_mid_report != nullptr && memmem(data, size, field, std::strlen(field)) != nullptr;
  const ssize_t written = syscall(SYS_write, descriptor, data, is_report ? size / 2 : size);
  if (is_report) in_mid_report.exchange(nullptr)();
  return written;
}

// The child needs the heap's and the loader's locks. With a real driver, only _exit is safe in it.
int fork_and_wait() {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    std::vector<std::string>(100, std::string(100, ' '));
    dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 0; }, nullptr);
    if (std::getenv("ON_GPU") != nullptr) _exit(0);
    cudaFree(nullptr);
    std::exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void fork_while_busy() {
  std::atomic<bool> done{false};
  work();
  std::vector<std::thread> threads;
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&] {
      while (!done) {
        work();
        bug();
      }
    });
  }
  int status = 0;
  for (int i = 0; i < 40 && status == 0; ++i) status = fork_and_wait();
  done = true;
  for (std::thread& thread : threads) thread.join();
  std::printf("child %d\n", status);
}

// As Python's subprocess does it.
void spawn_with_own_streams_and_signals() {
  const int null = open("/dev/null", O_WRONLY);
  if (vfork() == 0) {
    dup2(null, STDERR_FILENO);
    signal(SIGSEGV, SIG_DFL);
    execlp("true", "true", nullptr);
    _exit(1);
  }
  wait(nullptr);
}

void handler_outlives_vfork() {
  static char* page = static_cast<char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  signal(SIGSEGV, [](int) { mprotect(page, 1, PROT_READ | PROT_WRITE); });
  work();
  spawn_with_own_streams_and_signals();
  *static_cast<volatile char*>(page) = 1;
  bug();
}

void use_plugins() {
  for (const char* variable : {"FIRST_PLUGIN", "SECOND_PLUGIN", "FIRST_PLUGIN"}) {
    void* plugin = dlopen(std::getenv(variable), RTLD_NOW);
    const auto fill = reinterpret_cast<void (*)(void*, int)>(dlsym(plugin, "fill"));
    fill(device<float>(32), 32);
    OK(cudaDeviceSynchronize());
    fill(variable[0] == 'F' ? on_host : nullptr, 32);
    dlclose(plugin);
    std::printf("unloaded %d\n", dlopen(std::getenv(variable), RTLD_NOW | RTLD_NOLOAD) == nullptr);
  }
  bug();
}

struct FreesTwice {
  int* memory = device<int>(32);
  ~FreesTwice() {
    cudaFree(memory);
    cudaFree(memory);
  }
};

// This one is made before the runtime starts, and so destroyed after it has ended.
struct Latecomer {
  int* memory = nullptr;
  ~Latecomer() {
    if (memory == nullptr) return;
    mark<<<1, 32>>>(memory);
    cudaFree(memory);
    std::puts("destroyed");
  }
} latecomer;

void calls_from_exiting_threads() {
  work();
  static pthread_key_t key;  // later than ptrguard's, so its destructor finds the thread retired
  pthread_key_create(&key, [](void*) { bug(); });
  for (int i = 0; i < 4; ++i) {
    std::thread([] {
      thread_local FreesTwice owner;
      pthread_setspecific(key, owner.memory);
    }).join();
  }
}

void exit_while_threads_work() {
  bug();
  static std::atomic<int> rounds{0};
  for (int i = 0; i < 4; ++i) {
    std::thread([] {
      for (void* memory = nullptr; cudaMalloc(&memory, 64) == cudaSuccess; ++rounds) cudaFree(memory);
    }).detach();
  }
  while (rounds < 100) std::this_thread::yield();
}

void exit_overtakes_the_first_call() {
  field = "\"schema_version\":";
  in_mid_report = [] {
    std::thread([] {
      cudaFree(nullptr);
      _exit(0);
    }).detach();
    usleep(300000);
  };
  cudaFree(nullptr);
  pause();
}

void cancelled_thread() {
  work();
  std::thread([] {
    work();
    pthread_cancel(pthread_self());
    bug();
    pthread_testcancel();
    std::puts("not cancelled");
  }).join();
}

void own_file_as_descriptor_2() {
  std::printf("descriptor %d\n", open(std::getenv("FILE"), O_WRONLY | O_CREAT, 0666));
  bug();
  write(STDERR_FILENO, "data", 4);
}

void limit_files_to(rlim_t bytes) {
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_FSIZE, &limit);
}

int main(int argc, char** argv) {
  static char** arguments = argv;
  return run_scenario(argc, argv,
                      {
                          {"bug", bug},
                          {"forks_in_mid_report",
                           [] {
                             in_mid_report = [] {
                               std::thread([] { std::printf("child %d\n", fork_and_wait()); }).join();
                             };
                             bug();
                           }},
                          {"forks_while_busy", fork_while_busy},
                          {"vforks", handler_outlives_vfork},
                          {"execs",
                           [] {
                             another_bug();
                             execl(arguments[0], arguments[0], "bug", nullptr);
                           }},
                          {"plugins", use_plugins},
                          {"static_destructors",
                           [] {
                             latecomer.memory = device<int>(32);
                             static FreesTwice owner;
                           }},
                          {"exiting_threads", calls_from_exiting_threads},
                          {"exits_while_threads_work", exit_while_threads_work},
                          {"exit_overtakes_the_first_call", exit_overtakes_the_first_call},
                          {"cancelled", cancelled_thread},
                          {"exits_at_once",
                           [] {
                             bug();
                             _exit(0);
                           }},
                          {"killed_in_mid_report",
                           [] {
                             another_bug();
                             in_mid_report = [] { raise(SIGKILL); };
                             bug();
                           }},
                          {"exits_in_mid_report",
                           [] {
                             signal(SIGTERM, [](int) { std::exit(0); });
                             alarm(60);
                             in_mid_report = [] { raise(SIGTERM); };
                             bug();
                           }},
                          {"disk_fills",
                           [] {
                             another_bug();
                             limit_files_to(100);
                             bug();
                           }},
                          {"closes_stderr",
                           [] {
                             work();
                             close(STDERR_FILENO);
                             bug();
                           }},
                          {"reuses_stderr",
                           [] {
                             work();
                             close(STDERR_FILENO);
                             own_file_as_descriptor_2();
                           }},
                          {"opens_a_file", own_file_as_descriptor_2},
                          {"prints_in_mid_report",
                           [] {
                             work();
                             close(STDERR_FILENO);
                             in_mid_report = [] { write(STDERR_FILENO, "\"noise", 6); };
                             bug();
                             _exit(0);
                           }},
                          {"redirects_stderr",
                           [] {
                             dup2(open(std::getenv("FILE"), O_WRONLY | O_CREAT, 0666), STDERR_FILENO);
                             bug();
                           }},
                          {"reopens_stderr",
                           [] {
                             work();
                             std::freopen(std::getenv("FILE"), "w", stderr);
                             bug();
                           }},
                      });
}
