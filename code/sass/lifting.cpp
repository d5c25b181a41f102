#include "code/sass/lifting.h"

#include <algorithm>

#include "code/ir/abstraction.h"
#include "code/ir/linking.h"
#include "code/sass/scheduler.h"

namespace ptrguard::sass {

namespace {

bool copies_through_a_map(const Block& block) {
  for (uint32_t index = block.first; index < block.end; ++index) {
    const std::optional<Instruction>& instruction = block.text->instructions[index];
    if (instruction &&
        (instruction->operation() == Operation::kTensorLoad || instruction->operation() == Operation::kTensorStore))
      return true;
  }
  return false;
}

}  // namespace

ptx::Program lift(Bytes cubin, std::string_view kernel, const Layout& layout, const LineTables* lines,
                  const ptx::PassObserver& observer) {
  const auto overlap = [](const CompiledParameter& a, const CompiledParameter& b) {
    return uint64_t{a.offset} + a.size > b.offset;
  };
  if (std::adjacent_find(layout.begin(), layout.end(), overlap) != layout.end())
    throw FormatError("its parameters overlap");
  CodeFile file(cubin, kernel);
  ptx::Program program;
  if (lines != nullptr) program.source_names = lines->names();
  ptx::Routine& heading = program.routines.emplace_back();
  heading.name = program.strings.keep(kernel);
  heading.is_kernel = heading.has_body = true;
  heading.demands = file.demands();
  for (const CompiledParameter& parameter : layout) {
    ptx::Variable& argument = heading.arguments.emplace_back();
    argument.space = ptx::Space::kParam;
    argument.size = parameter.size;
    argument.is_array = parameter.size > ptx::kWordBytes;
    argument.is_pointer = parameter.marked_pointer;
  }

  const Flow flow(file);
  program.copies_through_maps = std::any_of(flow.blocks.begin(), flow.blocks.end(), copies_through_a_map);
  Body body(file, flow, layout);
  Scheduler(file, flow, body, layout, lines, program).run();
  if (observer) observer("lifting", program, program.routines.front());
  ptx::link(program);
  ptx::abstract(program);
  return program;
}

}  // namespace ptrguard::sass
