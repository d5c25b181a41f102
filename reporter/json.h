// Only what version 2.1 of nlohmann/json has is used, since JetPack 4 comes with that.
#pragma once

#if __has_include(<nlohmann/json.hpp>)
#include <nlohmann/json.hpp>
#else
#include <json.hpp>
#endif

namespace ptrguard {

using nlohmann::json;

constexpr int kSchemaVersion = 1;

}  // namespace ptrguard
