// The ptrguard command: its arguments, and nothing else.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "cli/doctor.h"
#include "cli/run.h"
#include "support/options.h"
#include "support/text.h"

namespace ptrguard {
namespace {

constexpr int kUsageError = 2;

void add_option_flags(CLI::App& command, std::vector<std::string>& settings) {
  for (const OptionSpec& spec : option_specs()) {
    const std::string name(spec.name),
        help = std::string(spec.help) + " Default: " + std::string(spec.default_text) + ".";
    std::string dashed = name;
    std::replace(dashed.begin(), dashed.end(), '_', '-');
    const std::string flags = "--" + dashed + (dashed == name ? "" : ",--" + name);
    CLI::Option* option = spec.is_switch()
                              ? command.add_flag(flags)->description(help)
                              : command.add_option(flags)->description(help)->type_name(std::string(spec.values));
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->each([&settings, name](const std::string& value) {
      settings.push_back(option_setting(name, value));
    });
  }
}

// CLI11 leaves a flag that it does not know with the program's words.
void reject_unknown_flag(const std::string& word) {
  if (!starts_with(word, "-")) return;
  const std::string name = word.substr(0, word.find('=')).substr(std::min(word.find_first_not_of('-'), word.size()));
  std::string nearest = "no-gpu";
  for (const OptionSpec& spec : option_specs()) {
    if (edit_distance(name, spec.name) < edit_distance(name, nearest)) nearest = spec.name;
  }
  std::replace(nearest.begin(), nearest.end(), '_', '-');
  throw std::invalid_argument("unknown option '" + word + "'; the nearest is '--" + nearest + "'");
}

int main_or_throw(int argc, char** argv) {
  CLI::App app("Names the bad pointer in a CUDA program, with its argument, history and source line.", "ptrguard");
  app.set_version_flag("--version", "ptrguard " PTRGUARD_VERSION);
  app.require_subcommand(1);

  RunRequest request;
  CLI::App* run_command =
      app.add_subcommand("run", "Run a program under ptrguard: run [OPTIONS] [--] PROGRAM [ARGUMENTS...]");
  run_command->prefix_command();
  run_command->add_flag("--no-gpu", request.no_gpu,
                        "Use a stand-in for CUDA, on which kernels are checked but not executed.");
  add_option_flags(*run_command, request.settings);

  std::string examined;
  CLI::App* doctor_command = app.add_subcommand("doctor", "Say what can be checked on this machine, and in a program.");
  doctor_command->add_option("PROGRAM", examined, "A program or shared library that uses CUDA.");

  // All that follows the first "--" is the program's, whatever it looks like.
  char** const separator =
      std::find_if(argv, argv + argc, [](const char* word) { return std::string_view(word) == "--"; });
  const bool is_run = argc > 1 && std::string_view(argv[1]) == "run";
  try {
    app.parse(is_run ? static_cast<int>(separator - argv) : argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  if (doctor_command->parsed()) return doctor(examined);

  request.command = run_command->remaining();
  if (!request.command.empty()) reject_unknown_flag(request.command.front());
  if (separator != argv + argc)
    request.command.insert(request.command.end(), separator + (request.command.empty() ? 1 : 0), argv + argc);
  if (request.command.empty())
    throw std::invalid_argument("run needs a program: ptrguard run [OPTIONS] [--] PROGRAM [ARGUMENTS...]");
  return run(request);
}

}  // namespace
}  // namespace ptrguard

int main(int argc, char** argv) {
  try {
    return ptrguard::main_or_throw(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ptrguard: %s\n", ptrguard::printable(error.what()).c_str());
    return ptrguard::kUsageError;
  }
}
