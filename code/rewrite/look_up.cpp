#include "code/rewrite/look_up.h"

#include <cstddef>

#include "code/rewrite/checked_abi.h"

namespace ptrguard::ptx {

// Integer instructions run at half the rate of others, and set the pace here. So the places are offsets in bytes, and
// the second answer is loaded over the first, which is cheaper than to choose between two.
void guess_bounds(const Draft& draft, const Slot& pointer, const BoundsOperands& bounds, Emitter& code) {
  using Recent = checked::Recent;
  constexpr uint64_t kAnswerBits = 4, kOffsets = (Recent::kPlaces - 1) << kAnswerBits;
  static_assert(sizeof(Recent::Answer) == 1 << kAnswerBits);
  const Scratch& s = draft.scratch;
  const auto shift_pointer = [&](uint64_t bits) {
    code.binary(Code::kShiftRight, kU64, s.d, pointer, Slot::literal(bits));
    code.convert(kU32, s.n, kU64, s.d);
  };
  const auto load_answer = [&](size_t answers, const Slot& guard) {
    code.binary(Code::kAnd, kB32, s.n, s.n, Slot::literal(kOffsets));
    code.convert(kU64, s.d, kU32, s.n);
    code.add(kS64, s.d, s.d, draft.workspace);
    code.when(guard).load(Space::kGlobal, kU64, {bounds.low, bounds.size},
                          {s.d, offsetof(checked::DeviceSide, recent) + answers});
  };
  shift_pointer(Recent::kPageBits - kAnswerBits);
  load_answer(offsetof(Recent, by_page), {});
  code.subtract(kS64, s.c, pointer, bounds.low);
  code.compare(Relation::kGreaterOrEqual, kU64, s.p, s.c, bounds.size);
  shift_pointer(Recent::kGrainBits);
  code.binary(Code::kMultiply, kU32, s.n, s.n, Slot::literal(Recent::kGoldenRatio));
  code.binary(Code::kShiftRight, kU32, s.n, s.n, Slot::literal(32 - Recent::kBits - kAnswerBits));
  load_answer(offsetof(Recent, by_grain), s.p);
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
