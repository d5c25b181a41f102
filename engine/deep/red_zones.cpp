#include "engine/deep/red_zones.h"

#include <algorithm>
#include <string_view>

namespace ptrguard {

uint64_t cost_of_padding(uint64_t bytes) { return padded_size(bytes) - ptx::checked::footprint(bytes); }

std::vector<Range> zones_of(Range allocation, uint64_t padded_bytes) {
  const Range padding = Range::between(allocation.end(), allocation.begin + padded_bytes);
  if (padding.size <= kLargestZone) return {padding};
  const uint64_t last = std::min(padding.size - kLargestZone, kLargestZone);
  return {{padding.begin, kLargestZone}, {padding.end() - last, last}};
}

Range damage_in(Range zone, const uint8_t* content) {
  const std::string_view bytes(reinterpret_cast<const char*>(content), zone.size);
  const size_t first = bytes.find_first_not_of(static_cast<char>(kZoneByte));
  if (first == std::string_view::npos) return {};
  return {zone.begin + first, bytes.find_last_not_of(static_cast<char>(kZoneByte)) + 1 - first};
}

}  // namespace ptrguard
