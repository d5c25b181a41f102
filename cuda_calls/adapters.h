// All that the tables of calls refer to.
#pragma once

#include "cuda_calls/launch_adapters.h"
#include "cuda_calls/memory_adapters.h"
#include "cuda_calls/module_adapters.h"
#include "cuda_calls/runtime_adapters.h"
#include "cuda_calls/transfer_adapters.h"
