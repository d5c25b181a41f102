#pragma once

#include <string>
#include <vector>

#include "cli/overview.h"

namespace ptrguard {

struct RunRequest {
  bool no_gpu = false;
  std::vector<std::string> settings;  // name=value, to follow those in the environment
  std::string log_file;
  Demands demands;
  std::vector<std::string> command;
};

// Returns the exit status. Throws for a mistake in the request.
int run(const RunRequest& request);

// The lib folder that belongs to this command.
std::string library_folder();

}  // namespace ptrguard
