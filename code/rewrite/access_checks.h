// Works out the check that one access needs.
#pragma once

#include <optional>
#include <vector>

#include "code/rewrite/accesses.h"
#include "code/rewrite/shadows.h"
#include "code/rewrite/spans.h"

namespace ptrguard::ptx {

// The bits of a tag that say what the code has done to a pointer.
uint32_t doubts_about(const Lineage& lineage);

class AccessChecks {
 public:
  AccessChecks(const Program& program, Draft& draft, const Origins& origins, Shadows& shadows, bool tells_parts_apart)
      : program_(program),
        draft_(draft),
        origins_(origins),
        shadows_(shadows),
        spans_(spans_in(draft.routine, origins)),
        tells_parts_apart_(tells_parts_apart) {}

  // Nothing if the access is certain to be good, or cannot be checked. The check has no site yet. What it needs
  // beforehand is written to `code`.
  std::optional<Check> check_for(const Op& op, const MemoryAccess& access, Emitter& code);

 private:
  Span span_of(const Slot& slot) const;
  void take_size(const MemoryAccess& access, Check& check) const;
  // Each of these returns whether the check is needed.
  bool bound_by_variable(const MemoryAccess& access, const Shadows::VariableBounds& variable, Check& check) const;
  bool find_bounds(const MemoryAccess& access, Check& check, Emitter& code);

  const Program& program_;
  Draft& draft_;
  const Origins& origins_;
  Shadows& shadows_;
  const std::vector<Span> spans_;
  const bool tells_parts_apart_;
};

}  // namespace ptrguard::ptx
