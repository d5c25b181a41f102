#pragma once

#include "code/ptx/module.h"

namespace ptrguard::ptx {

// Whether the module's code is sure to use the variable's address only to load from it, and to pass it to nobody.
bool is_only_read(const Module& module, const Variable& variable);

}  // namespace ptrguard::ptx
