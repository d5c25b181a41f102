#include "code/rewrite/look_up.h"

#include <cstddef>

#include "code/rewrite/checked_abi.h"

namespace ptrguard::ptx {

// Integer instructions run at half the rate of others, and set the pace here. So the places are offsets in bytes, and
// it is cheaper to choose a place and load again than to choose between two answers.
void guess_bounds(const Draft& draft, const Slot& pointer, const BoundsOperands& bounds, Emitter& code) {
  using Recent = checked::Recent;
  constexpr uint64_t kAnswerBits = 4, kOffsets = (Recent::kPlaces - 1) << kAnswerBits;
  static_assert(sizeof(Recent::Answer) == 1 << kAnswerBits);
  const Scratch& s = draft.scratch;
  const auto shift_pointer = [&](const Slot& to, uint64_t bits) {
    code.binary(Code::kShiftRight, kU64, s.d, pointer, Slot::literal(bits));
    code.convert(kU32, to, kU64, s.d);
  };
  const auto load_answer = [&](const Slot& low, const Slot& size) {
    code.binary(Code::kAnd, kB32, s.n, s.m, Slot::literal(kOffsets));
    code.convert(kU64, s.d, kU32, s.n);
    code.add(kS64, s.d, s.d, draft.workspace);
    code.load(Space::kGlobal, kU64, {low, size}, {s.d, offsetof(checked::DeviceSide, recent)});
  };
  shift_pointer(s.m, Recent::kPageBits - kAnswerBits);
  load_answer(s.a, s.b);
  code.subtract(kS64, s.c, pointer, s.a);
  code.compare(Relation::kLess, kU64, s.p, s.c, s.b);
  shift_pointer(s.n, Recent::kGrainBits);
  code.binary(Code::kMultiply, kU32, s.n, s.n, Slot::literal(Recent::kGoldenRatio));
  code.binary(Code::kShiftRight, kU32, s.n, s.n, Slot::literal(32 - Recent::kBits - kAnswerBits));
  code.select(kB32, s.m, s.m, s.n, s.p);
  load_answer(bounds.low, bounds.size);
  code.move(kB32, bounds.tag, Slot::literal(0));
}

void search_for_bounds(Draft& draft, const Slot& pointer, const BoundsOperands& bounds, Emitter& code) {
  const Slot found = draft.routine.add_to_frame(parameter_of_words("ptrguard_found", sizeof(checked::Bounds)));
  code.emit(Code::kOpenScope);
  code.emit(Code::kDeclare).address = found;
  code.emit(Code::kCall, {}, {found}, {draft.workspace, draft.launch, pointer}).address = draft.library.look_up;
  code.load(Space::kParam, kB64, {bounds.low}, {found, offsetof(checked::Bounds, low)});
  code.load(Space::kParam, kB64, {bounds.size}, {found, offsetof(checked::Bounds, size)});
  code.load(Space::kParam, kB32, {bounds.tag}, {found, offsetof(checked::Bounds, tag)});
  code.emit(Code::kCloseScope);
}

// Only a pointer to the very start of a live allocation cannot be a biased one that belongs to another.
void tag_bounds(const Draft& draft, const Slot& pointer, const BoundsOperands& bounds, Emitter& code) {
  const Scratch& s = draft.scratch;
  code.compare(Relation::kEqual, kU64, s.p, pointer, bounds.low);
  code.compare(Relation::kNotEqual, kU64, s.p, bounds.size, Slot::literal(0), Code::kAnd, s.p);
  code.select(kB32, s.m, Slot::literal(0), Slot::literal(checked::Bounds::kLoose), s.p);
  code.binary(Code::kOr, kB32, bounds.tag, bounds.tag, s.m);
}

}  // namespace ptrguard::ptx
