#include "cli/run.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "cli/child.h"
#include "cli/program_file.h"
#include "reporter/json_writer.h"
#include "support/files.h"
#include "support/options.h"
#include "support/text.h"

namespace ptrguard {
namespace {

constexpr int kNotChecked = 3, kCannotExecute = 126, kNotFound = 127;

void say(const std::string& message) { std::fprintf(stderr, "ptrguard: %s\n", printable(message).c_str()); }

// Where the processes of one run leave their reports.
class RunFolder {
 public:
  RunFolder() {
    const std::string chosen = environment("TMPDIR");
    path_ = (starts_with(chosen, "/") && chosen.find_first_of(" :") == std::string::npos ? chosen : "/tmp") +
            "/ptrguard-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make a folder in " + directory_of(path_));
  }
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder() {
    for (const std::string& name : directory_entries(path_)) unlink((path_ + "/" + name).c_str());
    rmdir(path_.c_str());
  }

  const std::string& path() const { return path_; }

  // The loader splits its lists at spaces and colons, so such a folder is reached through a link.
  std::string loadable(const std::string& folder) const {
    const std::string link = path_ + "/lib";
    return folder.find_first_of(" :") != std::string::npos && symlink(folder.c_str(), link.c_str()) == 0 ? link
                                                                                                         : folder;
  }

  std::vector<ReportOutline> reports() const {
    std::vector<ReportOutline> outlines;
    for (const std::string& name : directory_entries(path_)) {
      const auto outline =
          ends_with(name, ".json") ? read_outline(read_file(path_ + "/" + name).value_or("")) : std::nullopt;
      if (outline) outlines.push_back(*outline);
    }
    return outlines;
  }

 private:
  std::string path_;
};

// A later setting wins, so flags go last.
Options settle_options(const RunRequest& request) {
  std::vector<std::string> settings = request.settings;
  if (const std::string present = environment(kOptionsVariable); !present.empty())
    settings.insert(settings.begin(), present);
  const std::string text = join(settings, ":");
  const ParsedOptions parsed = parse_options(text);
  if (!parsed.problems.empty()) throw std::invalid_argument(join(parsed.problems, "; "));
  setenv(kOptionsVariable, text.c_str(), 1);
  return parsed.options;
}

void add_to_list(const char* variable, const std::string& item, bool first) {
  const std::string present = environment(variable);
  setenv(variable, (present.empty() ? item : first ? item + ":" + present : present + ":" + item).c_str(), 1);
}

// Returns why the program cannot run on the stand-in, or nothing.
std::string put_stand_in_first(const std::string& libraries, const std::string& program_name) {
  const std::string folder = libraries + "/ptrguard/nogpu";
  if (!file_exists(folder + "/libcuda.so.1"))
    return "this build has no stand-in for CUDA. Build it again with a CUDA toolkit, version 12 or later.";
  add_to_list("LD_LIBRARY_PATH", folder, true);
  ProgramFile program;
  try {
    program = examine_program(find_program(program_name), false);
  } catch (const std::runtime_error&) {  // a script; the stand-in speaks for itself if its programs do not suit
    return {};
  }
  if (program.has_static_runtime)
    return program_name +
           " has CUDA's runtime linked in, as is nvcc's default. For --no-gpu, link it with nvcc -cudart shared.";
  if (!program.shared_runtime.empty() && !file_exists(folder + "/" + program.shared_runtime))
    return "--no-gpu has no stand-in for " + program.shared_runtime + ". Run the program on a GPU.";
  // A program's RPATH comes before LD_LIBRARY_PATH, but not before a library that is loaded already.
  if (!program.shared_runtime.empty()) add_to_list("LD_PRELOAD", folder + "/" + program.shared_runtime, false);
  if (!program.shared_runtime.empty() || program.links_driver)
    add_to_list("LD_PRELOAD", folder + "/libcuda.so.1", false);
  return {};
}

std::string ending(int status) {
  if (WIFSIGNALED(status))
    return "the program was killed by signal " + std::to_string(WTERMSIG(status)) + " (" + strsignal(WTERMSIG(status)) +
           ")";
  return "the program exited with " + std::to_string(WEXITSTATUS(status));
}

// With no kernel run, the program's own verdict means nothing.
int verdict_without_gpu(const RunFolder& folder, int status, bool has_errors, int exitcode) {
  const bool saw_cuda = !folder.reports().empty();
  const bool never_started = !saw_cuda && WIFEXITED(status) && WEXITSTATUS(status) >= kCannotExecute;
  const bool cut_short = file_exists(folder.path() + "/status") || WIFSIGNALED(status) || never_started;
  const char* meaning =
      cut_short   ? (has_errors ? "; the rest of it was not checked" : ", so it could not be checked to its end")
      : !saw_cuda ? ", and made no CUDA call"
                  : "; no kernel was executed, so its own verdict does not count";
  say("--no-gpu: " + ending(status) + meaning);
  return has_errors ? exitcode : cut_short ? kNotChecked : 0;
}

// Returns the exit status, or minus the signal to die by once the folder is gone.
int run_in(const RunFolder& folder, const RunRequest& request, const Options& options) {
  const std::string libraries = folder.loadable(library_folder()), library = libraries + "/libptrguard.so";
  if (!file_exists(library)) throw std::runtime_error("cannot find " + library_folder() + "/libptrguard.so");
  setenv(kRunFolderVariable, folder.path().c_str(), 1);
  add_to_list("LD_PRELOAD", library, false);  // AddressSanitizer insists on coming first
  if (request.no_gpu) {
    setenv("NOGPU_STATUS_FILE", (folder.path() + "/status").c_str(), 1);
    if (const std::string obstacle = put_stand_in_first(libraries, request.command[0]); !obstacle.empty()) {
      say(obstacle);
      return kNotChecked;
    }
  }
  int status = 0;
  try {
    status = run_child(request.command);
  } catch (const std::system_error& error) {
    say(error.what());
    return request.no_gpu ? kNotChecked : error.code().value() == ENOENT ? kNotFound : kCannotExecute;
  }
  bool has_errors = false;
  for (const ReportOutline& report : folder.reports()) has_errors |= report.totals.errors != 0;
  if (request.no_gpu) return verdict_without_gpu(folder, status, has_errors, options.exitcode);
  if (WIFSIGNALED(status)) return -WTERMSIG(status);
  return WEXITSTATUS(status) == 0 && has_errors ? options.exitcode : WEXITSTATUS(status);
}

}  // namespace

std::string library_folder() { return directory_of(directory_of(executable_path())) + "/lib"; }

int run(const RunRequest& request) {
  const Options options = settle_options(request);
  const int result = run_in(RunFolder(), request, options);
  if (result < 0) die_by(-result);
  return result;
}

}  // namespace ptrguard
