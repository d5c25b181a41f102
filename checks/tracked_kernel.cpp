#include "checks/tracked_kernel.h"

namespace ptrguard {

TrackedKernel::TrackedKernel(std::shared_ptr<const Kernel> described)
    : kernel(std::move(described)), history(kernel->word_count) {
  for (const Parameter& parameter : kernel->parameters) {
    for (uint32_t i = 0; i < parameter.size / ptx::kWordBytes; ++i) {
      Word word{parameter.first_word + i, parameter.is_pointer};
      if (kernel->summary) {
        const ptx::WordUse& use = kernel->summary->words()[word.index];
        if (!use.dereferenced && !use.escapes) continue;
        word.may_be_followed = use.dereferenced;
        word.may_be_written_through = use.written_through;
      }
      words.push_back(word);
    }
  }
  if (!kernel->summary) return;
  rehearser = std::make_unique<ptx::Rehearser>(*kernel->program, *kernel->summary);
  for (uint32_t index = 0; index < kernel->word_count; ++index) {
    if (const uint64_t mask = kernel->summary->words()[index].deciding_bytes) deciding.push_back({index, mask});
  }
}

}  // namespace ptrguard
