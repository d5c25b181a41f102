// Reads reports back. Whatever is wrong with one throws FormatError, which leaves naming the file to the caller.
#pragma once

#include <string>
#include <vector>

#include "reporter/identity.h"
#include "reporter/json.h"

namespace ptrguard {

// The path itself, or the *.json files under a folder, of which there must be one.
std::vector<std::string> report_files(const std::string& path);

json read_report(const std::string& path);
json parse_report(const std::string& text);

// A field that is missing or null is empty, 0 or false. One of another type throws.
bool has_field(const json& object, const char* name);
std::string text_field(const json& object, const char* name);
uint64_t number_field(const json& object, const char* name);
bool flag_field(const json& object, const char* name);
const json& list_field(const json& object, const char* name);
const json& object_field(const json& object, const char* name);

Frame read_frame(const json& frame);
std::vector<Frame> read_stack(const json& object, const char* name);
Traits read_traits(const json& finding);

}  // namespace ptrguard
