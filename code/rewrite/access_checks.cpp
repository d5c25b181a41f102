#include "code/rewrite/access_checks.h"

#include <algorithm>

#include "code/rewrite/movement.h"

namespace ptrguard::ptx {
namespace {

bool is_aligned_like_origin(const Span& span, const Check& check) {
  return span.is_from_origin && span.divisor >= check.alignment && check.offset % check.alignment == 0;
}

}  // namespace

uint32_t doubts_about(const Lineage& lineage) {
  using checked::Bounds;
  const bool is_named =
      lineage.origin == Lineage::Origin::kFixed && lineage.source->kind != Definition::Kind::kParameter;
  return (lineage.is_loose() ? Bounds::kLoose | Bounds::kRelative : 0) |
         (lineage.has_data_offset && !is_named ? Bounds::kHasDataOffset : 0);
}

Span AccessChecks::span_of(const Slot& slot) const {
  if (slot.kind == Slot::Kind::kVariable) return {0, 0, UINT32_MAX, true};
  return slot.is_register() && slot.index < spans_.size() ? spans_[slot.index] : Span();
}

void AccessChecks::take_size(const MemoryAccess& access, Check& check) const {
  const Lineage& lineage = origins_.of(register_in(access.address.base));
  // A few bytes may be reached through the word that holds them, and read through any aligned piece.
  const bool may_add_to_a_part = access.kind == AccessKind::kAtomic && access.bytes == 4 && tells_parts_apart_;
  const bool may_straddle = access.may_stand_for_a_byte || may_add_to_a_part ||
                            (lineage.is_rounded && (access.bytes <= 4 || access.kind == AccessKind::kRead));
  check.more_tag = doubts_about(lineage) | (may_straddle ? checked::Bounds::kWholeWord : 0);
  check.bytes_register = access.is_by_whole_warp ? draft_.scratch.bytes : access.bytes_register;
  if (!check.bytes_register.exists()) {
    // Compilers widen a read over the end of a local variable.
    check.bytes = may_straddle || (access.space == Space::kLocal && check.reads) ? 1 : access.bytes;
  } else if (const Span size = span_of(access.bytes_register); !size.is_from_origin && size.lies_in(0, size.divisor)) {
    check.bytes = size.divisor;
  }
}

bool AccessChecks::bound_by_variable(const MemoryAccess& access, const Shadows::VariableBounds& variable,
                                     Check& check) const {
  if (access.space != Space::kGeneric && access.space != variable.space) return false;
  check.bounds = variable.bounds;
  if (check.window != Space::kGeneric) check.window_low = variable.window_low;
  const Span span = span_of(access.address.base);
  check.is_aligned_like_origin = is_aligned_like_origin(span, check) && variable.alignment >= check.alignment;
  const Slot& size = variable.bounds.size;
  if (!check.is_aligned_like_origin || check.bytes == 0 || size.kind != Slot::Kind::kLiteral) return true;
  const bool is_near = check.offset > INT32_MIN && check.offset < INT32_MAX && size.value < INT32_MAX;
  return !is_near || !span.lies_in(-check.offset, static_cast<int64_t>(size.value) - check.offset - check.bytes);
}

bool AccessChecks::find_bounds(const MemoryAccess& access, Check& check, Emitter& code) {
  const Slot& base = check.base = access.address.base;
  if (is_bounded_variable(program_, base)) {
    if (!bound_by_variable(access, shadows_.of_variable(base.index), check)) return false;
    const Slot variable = access.address.base;
    const Space home = program_.variables[variable.index].space;
    check.base = draft_.routine.add_register(kB64);
    access.space == home ? code.move(kU64, check.base, variable)
                         : code.change_space(Code::kToGeneric, home, check.base, variable);
    return true;
  }
  const Lineage& lineage = origins_.of(register_in(base));
  const bool is_wide = draft_.routine.bits_of(base) == 64, is_fixed = lineage.origin == Lineage::Origin::kFixed;
  const bool has_bounds = lineage.has_bounds() && (check.window != Space::kGeneric || is_wide);
  if (has_bounds && is_fixed && lineage.source->names_variable())
    return bound_by_variable(access, shadows_.of_named(*lineage.source), check);
  if (access.may_be_elsewhere) return false;
  if (!has_bounds) {
    const bool is_in_frame =
        access.space == Space::kLocal || (lineage.is_pointer && lineage.origin == Lineage::Origin::kNone);
    if (!is_in_frame) draft_.unchecked.insert("accesses through pointers of unknown origin");
    check.bounds = Shadows::unbounded();
    return !is_in_frame && is_wide && check.window == Space::kGeneric;
  }
  check.bounds = shadows_.present_bounds(base.index, code);
  if (is_fixed && lineage.source->kind == Definition::Kind::kArgument && check.window == Space::kGeneric) {
    const std::vector<uint32_t>& words = draft_.argument_words;
    check.argument =
        static_cast<uint32_t>(std::find(words.begin(), words.end(), lineage.source->index) - words.begin());
    check.is_aligned_like_origin = is_aligned_like_origin(span_of(base), check);
  }
  return true;
}

std::optional<Check> AccessChecks::check_for(const Op& op, const MemoryAccess& access, Emitter& code) {
  Check check;
  check.offset = static_cast<int64_t>(access.address.offset);
  check.alignment = access.alignment;
  check.reads = access.kind == AccessKind::kRead;
  check.is_generic = access.space == Space::kGeneric;
  check.window = tag_of_window(access.space) != 0 ? access.space : Space::kGeneric;
  take_size(access, check);
  if ((access.bytes == 0 && !check.bytes_register.exists()) || !find_bounds(access, check, code)) return std::nullopt;
  if (access.unless.exists()) {
    check.bytes_register = draft_.routine.add_register(kB32);
    code.select(kU32, check.bytes_register, Slot::literal(0), Slot::literal(check.bytes), access.unless);
  }
  check.instead = substitute_for(draft_, op, access);
  return check;
}

}  // namespace ptrguard::ptx
