// The kinds of finding. Reports and the manual take their names and titles from this table.
#pragma once

#include <array>
#include <string_view>

namespace ptrguard {

enum class Kind {
  kHostPointerToKernel,
  kNullPointerToKernel,
  kWildPointerToKernel,
  kMisalignedPointer,
  kWrongDevice,
  kUseAfterFree,
  kKernelOutOfBounds,
  kKernelFault,
  kLaunchRejected,
  kCopyOutOfBounds,
  kCopyDirection,
  kCopyPitch,
  kDoubleFree,
  kInvalidFree,
  kMismatchedFree,
  kHostAccessToDevice,
  kLeak,
};

struct KindSpec {
  std::string_view name, title;
};

constexpr std::array<KindSpec, 17> kKinds{{
    {"host-pointer-to-kernel", "host pointer passed to a kernel"},
    {"null-pointer-to-kernel", "null pointer passed to a kernel"},
    {"wild-pointer-to-kernel", "wild pointer passed to a kernel"},
    {"misaligned-pointer", "misaligned pointer passed to a kernel"},
    {"wrong-device", "memory of another GPU passed to a kernel"},
    {"use-after-free", "use of freed memory"},
    {"kernel-out-of-bounds", "out-of-bounds access in a kernel"},
    {"kernel-fault", "a kernel faulted"},
    {"launch-rejected", "CUDA rejected a launch"},
    {"copy-out-of-bounds", "copy or memset out of bounds"},
    {"copy-direction", "copy or memset on the wrong kind of memory"},
    {"copy-pitch", "pitch smaller than a row"},
    {"double-free", "memory freed twice"},
    {"invalid-free", "free of an address that was not allocated"},
    {"mismatched-free", "memory freed with the wrong function"},
    {"host-access-to-device", "host code touched device memory"},
    {"leak", "memory still allocated at exit"},
}};

constexpr const KindSpec& spec_of(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

enum class Severity { kNote, kWarning, kError };
enum class Evidence { kSuspected, kObserved, kProven };

constexpr std::string_view name_of(Severity severity) {
  return severity == Severity::kError ? "error" : severity == Severity::kWarning ? "warning" : "note";
}
constexpr std::string_view name_of(Evidence evidence) {
  return evidence == Evidence::kProven ? "proven" : evidence == Evidence::kObserved ? "observed" : "suspected";
}

}  // namespace ptrguard
