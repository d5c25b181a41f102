// Compiled once for each runtime that the stand-in answers for.
#include "nogpu/runtime/runtime.h"

const int nogpu::kMajorVersion = NOGPU_MAJOR_VERSION;
