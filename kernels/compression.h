#pragma once

#include <string>

#include "support/bytes.h"

namespace ptrguard {

enum class Compression { kNone, kLz4, kZstd, kOther };

// Throws FormatError if the data is damaged, is larger than 1 GiB, or needs a library that cannot be had.
std::string decompress(Compression compression, Bytes packed, uint64_t size);

}  // namespace ptrguard
