// Whether a launch that has passed all its checks shows that its repeats would too. It does if the arguments and the
// shape alone decide which checks each thread makes, and of what.
#pragma once

#include <optional>
#include <vector>

#include "code/rewrite/draft.h"

namespace ptrguard::ptx {

// For a kernel that has been marked: the words of its arguments that decide its checks, in order. Nothing if anything
// else may, such as memory, a clock or the order of threads.
std::optional<std::vector<uint32_t>> words_that_decide_checks(const Program& program, const Draft& draft);

}  // namespace ptrguard::ptx
