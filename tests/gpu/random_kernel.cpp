#include "tests/gpu/random_kernel.h"

#include <algorithm>

#include "tests/gpu/random_instruction.h"

namespace ptrguard::testing {
namespace {

using std::to_string;

constexpr unsigned kBufferBytes = kInputWords * 8;  // of the struct, the data and the local array alike
constexpr unsigned kDeepestNesting = 3;

class KernelWriter {
 public:
  KernelWriter(uint32_t seed, Form form) : random_(seed), form_(form) { kernel_.name = "kernel_" + to_string(seed); }

  RandomKernel write() {
    write_callee();
    write_entry();
    return std::move(kernel_);
  }

 private:
  void line(std::initializer_list<std::string> parts) { kernel_.text += joined(parts) + "\n"; }
  std::string new_label() { return "$L" + to_string(labels_++); }
  std::string aligned_offset(unsigned bytes) { return to_string(random_.below(kBufferBytes / bytes) * bytes); }

  // The struct is called `values` and the generic address of the kernel's local array `%generic` in both routines.
  void set_up_registers() {
    line({".reg .b64 %generic, %out, %data, %at, %wide, %one; .reg .b32 %index, %part, %count<4>; .reg .pred %again;"});
    for (const unsigned bits : {16U, 32U, 64U, 1U}) {
      for (unsigned index = 0; index < kRegistersPerWidth; ++index) {
        const std::string name = Register{bits, index}.name(),
                          type = bits == 1 ? ".pred " : ".b" + to_string(bits) + " ";
        line({".reg ", type, name, ";"});
        if (bits == 1) {
          line({"setp.lt.u32 ", name, ", ", random_.any(32).name(), ", ", random_.any(32).name(), ";"});
        } else {
          line({"ld.param", type, name, ", [values+", aligned_offset(bits / 8), "];"});
        }
      }
    }
  }

  void write_callee() {
    line({".func (.param .b64 result) ", kernel_.name, "_callee(.param .b64 array, .param .align 8 .b8 values[64]) {"});
    set_up_registers();
    line({"ld.param.b64 %generic, [array];"});
    block(8, 1);
    line({"st.param.b64 [result], ", random_.any(64).name(), ";\nret;\n}"});
  }

  void write_entry() {
    in_entry_ = true;
    line({".visible .entry ", kernel_.name, "(.param .u64 out, .param .u64 data, .param .align 8 .b8 values[64]) {"});
    line({".local .align 16 .b8 array[64];"});
    set_up_registers();
    line({"ld.param.u64 %out, [out]; ld.param.u64 %data, [data]; mov.u64 %one, 1;"});
    line({"mov.u64 %generic, array; cvta.local.u64 %generic, %generic;"});
    for (unsigned at = 0; at < kBufferBytes; at += 8) {
      line({"st.local.b64 [array+", to_string(at), "], ", random_.any(64).name(), ";"});
    }
    if (form_ == Form::kStoring) move_out_to_this_thread();
    block(80, 0);
    line({"ret;\n}"});
  }

  void move_out_to_this_thread() {
    line({"mov.u32 %index, 0;"});
    for (const char* place : {"ctaid.z", "ctaid.y", "ctaid.x", "tid.z", "tid.y", "tid.x"}) {
      line({"mov.u32 %part, %n", place, "; mul.lo.u32 %index, %index, %part;"});
      line({"mov.u32 %part, %", place, "; add.u32 %index, %index, %part;"});
    }
    line({"mad.wide.u32 %out, %index, ", to_string(16 * kMostObservations), ", %out;"});
  }

  // Not in a loop or in the callee, where one observation would stand for several values.
  void observe(Register value, const std::string& instruction) {
    const size_t index = kernel_.observations.size();
    if (!in_entry_ || loops_ > 0 || index == kMostObservations) return;
    kernel_.observations.push_back({instruction, value.bits});
    if (value.bits == 1) {
      line({"selp.u64 %wide, 1, 0, ", value.name(), ";"});
    } else {
      line({"cvt.u64.u", to_string(value.bits), " %wide, ", value.name(), ";"});
    }
    if (form_ == Form::kStoring) {
      line({"st.global.v2.u64 [%out+", to_string(16 * index), "], {%wide, %one};"});
    } else {
      line({"add.u64 %at, %out, %wide; ld.global.u8 %part, [%at+", to_string(index), "];"});
    }
  }

  void observe_some(const std::string& occasion) {
    for (const unsigned bits : {1U, 16U, 32U, 64U}) {
      const Register value = random_.any(bits);
      observe(value, value.name() + " after " + occasion);
    }
  }

  void emit(const Instruction& instruction) {
    const std::string guard = random_.below(10) == 0 ? "@" + random_.maybe_negated_predicate() + " " : "";
    line({guard, instruction.text});
    observe(instruction.result, guard + instruction.text);
  }

  void load(const std::string& opcode, const std::string& base, unsigned bytes) {
    const Register result = random_.any(std::max(8 * bytes, random_.width()));
    emit({joined({opcode, random_.one_of({".s", ".u"}), to_string(8 * bytes), " ", result.name(), ", [", base, "+",
                  aligned_offset(bytes), "];"}),
          result});
  }

  void access_array() {
    const unsigned bytes = 1U << random_.below(4);
    const bool direct = in_entry_ && random_.below(2) == 0;
    const std::string space = direct ? ".local" : "", base = direct ? "array" : "%generic";
    const Register value = random_.any(std::max(8 * bytes, random_.width()));
    const std::string type = ".u" + to_string(8 * bytes);
    switch (random_.below(6)) {
      case 0:
        line({"cvt.u64.u32 %at, ", random_.any(32).name(), "; and.b64 %at, %at, 56; add.u64 %at, %generic, %at;"});
        return emit({random_.below(2) == 0 ? joined({"st", type, " [%at], ", value.name(), ";"})
                                           : joined({"ld", type, " ", value.name(), ", [%at];"}),
                     value});
      case 1:
        return line({"st", space, ".v2.b32 [", base, "+", aligned_offset(8), "], {", random_.any(32).name(), ", ",
                     random_.any(32).name(), "};"});
      case 2:
        return emit(
            {joined({"ld", space, ".v2.b32 {%w32_0, %w32_1}, [", base, "+", aligned_offset(8), "];"}), {32, 1}});
      case 3:
        return emit(
            {joined({"st", space, type, " [", base, "+", aligned_offset(bytes), "], ", value.name(), ";"}), value});
      default: return load("ld" + space, base, bytes);
    }
  }

  // Keeps unknown values from taking over every register.
  void refresh() {
    const Register result = random_.any(random_.width());
    if (result.bits == 32 && random_.below(2) == 0) {
      const std::string special =
          joined({random_.one_of({"%tid", "%ntid", "%ctaid", "%nctaid"}), random_.one_of({".x", ".y", ".z"})});
      emit({"mov.u32 " + result.name() + ", " + (random_.below(8) == 0 ? "%laneid" : special) + ";", result});
    } else if (random_.below(3) == 0) {
      emit(
          {"mov.b" + to_string(result.bits) + " " + result.name() + ", " + random_.literal(result.bits) + ";", result});
    } else {
      load("ld.param", "values", 1U << random_.below(4));
    }
  }

  void branch(unsigned depth) {
    const std::string otherwise = new_label(), join = new_label();
    line({"@", random_.maybe_negated_predicate(), " bra ", otherwise, ";"});
    block(1 + random_.below(3), depth + 1);
    if (in_entry_ && random_.below(16) == 0) line({"@", random_.any(1).name(), " ", random_.one_of({"ret;", "exit;"})});
    line({"bra.uni ", join, ";\n", otherwise, ":"});
    block(random_.below(3), depth + 1);
    line({join, ":"});
    observe_some("a branch");
  }

  void loop(unsigned depth) {
    const std::string top = new_label(), end = new_label(), count = "%count" + to_string(depth);
    line({"and.b32 ", count, ", ", random_.any(32).name(), ", 3;\n", top, ":"});
    ++loops_;
    block(1 + random_.below(3), depth + 1);
    --loops_;
    if (random_.below(4) == 0) line({"@", random_.maybe_negated_predicate(), " bra ", end, ";"});
    line({"sub.s32 ", count, ", ", count, ", 1; setp.ge.s32 %again, ", count, ", 0; @%again bra ", top, ";\n", end,
          ":"});
    observe_some("a loop");
  }

  void call() {
    const Register result = random_.any(64);
    line({"{ .param .b64 first; .param .align 8 .b8 second[64]; .param .b64 returned;"});
    line({"st.param.b64 [first], %generic;"});
    for (unsigned at = 0; at < kBufferBytes; at += 8) {
      line({"st.param.b64 [second+", to_string(at), "], ", random_.any(64).name(), ";"});
    }
    line({"call (returned), ", kernel_.name, "_callee, (first, second);"});
    line({"ld.param.b64 ", result.name(), ", [returned]; }"});
    observe(result, "a call");
  }

  void block(unsigned length, unsigned depth) {
    for (unsigned i = 0; i < length; ++i) {
      const unsigned choice = random_.below(100);
      if (choice < 4 && depth < kDeepestNesting) {
        branch(depth);
      } else if (choice < 6 && depth < kDeepestNesting) {
        loop(depth);
      } else if (choice < 8 && in_entry_) {
        call();
      } else if (choice < 13 && in_entry_) {
        load("ld.global", "%data", 2U << random_.below(3));
      } else if (choice < 23) {
        access_array();
      } else if (choice < 38) {
        refresh();
      } else {
        emit(random_.arithmetic());
      }
    }
  }

  RandomInstructions random_;
  const Form form_;
  RandomKernel kernel_;
  unsigned labels_ = 0, loops_ = 0;
  bool in_entry_ = false;
};

}  // namespace

RandomKernel random_kernel(uint32_t seed, Form form) { return KernelWriter(seed, form).write(); }

}  // namespace ptrguard::testing
