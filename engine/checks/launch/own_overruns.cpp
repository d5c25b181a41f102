#include "engine/checks/launch/own_overruns.h"

#include <algorithm>

#include "code/rewrite/checked_abi.h"

namespace ptrguard {
namespace {

// Null without Python. In a backward pass it is the call that waits for that.
Address python_call_in(const StackDepot& stacks, StackId stack) {
  const std::vector<Address> words = stacks.return_addresses(stack);
  const auto innermost = std::find_if(words.begin(), words.end(), PythonStacks::is_python);
  return innermost != words.end() ? *innermost : Address();
}

}  // namespace

bool is_own_overrun(StackDepot& stacks, const LaunchRecord& launch, const Finding& finding,
                    std::optional<Range> touched) {
  const auto* bad = finding.as<BadPointer>();
  if (bad == nullptr || bad->problem != BadPointer::Problem::kOutOfBounds || !bad->access || !bad->access->address ||
      !bad->pointer.allocation || !launch.kernel->is_pytorchs())
    return false;
  const Allocation& block = *bad->pointer.allocation;
  const Range rounded{block.range.begin, round_up(block.range.size, ptx::checked::kLeastRounding)};
  if (block.lender != Lender::kPyTorch ||
      !rounded.contains(touched.value_or(Range{*bad->access->address, bad->access->bytes})))
    return false;
  const StackId call = launch.in_graph ? launch.captured_at : launch.stack_reused ? stacks.capture() : launch.stack;
  return python_call_in(stacks, call) == python_call_in(stacks, block.stack);
}

}  // namespace ptrguard
