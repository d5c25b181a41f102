#include "reporter/identity.h"

#include "reporter/kinds.h"
#include "reporter/wording.h"
#include "support/text.h"

namespace ptrguard {
namespace {

// Bad bytes are escaped as in a report, so that a key is the same before and after the trip through one.
std::string key_of(const std::vector<std::string>& parts) { return valid_utf8(join(parts, std::string_view("\0", 1))); }

// nvcc puts what has internal linkage into a namespace whose name holds a hash of the file.
std::string without_file_hashes(std::string_view name) {
  std::string kept;
  for (size_t at = 0; (at = name.find("_INTERNAL_")) != std::string_view::npos;) {
    const size_t end = name.find("::", at);
    if (end == std::string_view::npos) break;
    kept.append(name.substr(0, at));
    name.remove_prefix(end + 2);
  }
  return kept.append(name);
}

}  // namespace

// Lines count rather than addresses, since an unrolled loop has many calls for one line; the user's own frame counts,
// and not the ways that lead to it.
std::string identity(const Traits& traits) {
  std::vector<std::string> parts{traits.kind, traits.symbol.empty() ? traits.kernel : traits.symbol, traits.site};
  if (!traits.site.empty()) return key_of(parts);
  const auto& argument = traits.argument;
  parts.push_back(argument ? std::to_string(argument->index) + "+" + std::to_string(argument->offset) : "");
  parts.push_back(traits.variable);
  const Frame* own = user_frame(traits.stack);
  const bool is_leak = traits.kind == spec_of(Kind::kLeak).name;
  // In a stripped module the user's frame cannot be told from nvcc's stubs and the static runtime, so all count.
  const bool is_stripped = own != nullptr && own->function.empty() && own->file.empty();
  for (const Frame& frame : traits.stack) {
    if (is_leak || &frame == own || (is_stripped && frame.module == own->module))
      parts.insert(parts.end(), {frame.file, place_of(frame)});
  }
  return key_of(parts);
}

std::string fingerprint(const Traits& traits) {
  // A finding with a site is one whichever launch hits it, so its function is the one in the kernel.
  const Frame* own = user_frame(traits.site.empty() ? traits.stack : traits.device_stack);
  std::string function;
  if (own != nullptr) function = own->function.empty() ? std::string(base_name(own->module)) : bare_name(own->function);
  return key_of({traits.kind, without_file_hashes(traits.kernel),
                 traits.argument ? std::to_string(traits.argument->index) : "", without_file_hashes(traits.variable),
                 without_file_hashes(function)});
}

std::string bare_name(std::string_view function) {
  function = function.substr(0, function.find(" [clone "));
  if (ends_with(function, ") const")) function.remove_suffix(std::string_view(" const").size());
  if (!ends_with(function, ")") || ends_with(function, "operator()")) return std::string(function);
  int depth = 0;
  for (size_t at = function.size(); at-- > 0;) {
    depth += function[at] == ')' ? 1 : function[at] == '(' ? -1 : 0;
    if (depth == 0) return std::string(at == 0 ? function : function.substr(0, at));
  }
  return std::string(function);
}

}  // namespace ptrguard
