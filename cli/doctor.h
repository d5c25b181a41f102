#pragma once

#include <string>

namespace ptrguard {

// Prints what can be checked on this machine and, unless the name is empty, in that program. Throws if the program
// cannot be read.
int doctor(const std::string& name);

}  // namespace ptrguard
