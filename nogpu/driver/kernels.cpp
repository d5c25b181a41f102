// Modules, libraries and launches.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/files.h"
#include "code/binary/kept_ptx.h"
#include "code/ptx/module.h"
#include "code/rehearse/running_shape.h"
#include "nogpu/driver/execution.h"
#include "nogpu/driver/state.h"
#include "nogpu/driver/variables.h"

namespace nogpu {
namespace {

CUmodule module_of(CUlibrary library) { return reinterpret_cast<CUmodule>(library); }
CUfunction function_of(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

ptrguard::KeptPtx* kept_ptx() {
  static auto* const kept = executes_kernels() ? new ptrguard::KeptPtx(options()) : nullptr;
  return kept;
}

// The simulated GPU is one that the program's first code was built for.
template <typename Read>
CUresult load(CUmodule* module, Read read) {
  NOGPU_LOCK;
  try {
    auto code = read();
    if (!code) return CUDA_ERROR_INVALID_IMAGE;
    if (machine().architecture == 0) machine().architecture = code->newest_architecture();
    return answer(module, *machine().modules.insert(new CUmod_st{std::move(code), {}, {}, {}}).first);
  } catch (const ptrguard::FormatError&) {
    return CUDA_ERROR_INVALID_IMAGE;
  }
}

// A GPU runs the machine code whatever state the PTX beside it is in.
ptrguard::ptx::LaunchDemands demands_of(CUmodule module, const char* name) {
  try {
    const auto code = module->code->ptx(name, architecture());
    return code ? code->function(name)->demands : ptrguard::ptx::LaunchDemands();
  } catch (const ptrguard::FormatError&) {
    return {};
  }
}

// CUB chooses its kernels' tuning by this, and fails on a version that the program was not built for.
int ptx_version_of(CUmodule module) {
  NOGPU_LOCK;
  try {
    return module->code->virtual_architecture(architecture()).value_or(architecture());
  } catch (const ptrguard::FormatError&) {
    return architecture();
  }
}

// Only the assembler knows which shared variables remain, so PTX alone counts as having none.
int static_shared_of(CUmodule module, const char* name) {
  const auto cubin = module->code->cubin(architecture());
  return cubin ? static_cast<int>(std::min<uint64_t>(ptrguard::Cubin(*cubin).static_shared_bytes(name), INT32_MAX)) : 0;
}

CUresult find_function(CUfunction* result, CUmodule module, const char* name, bool as_kernel) {
  NOGPU_LOCK;
  if (machine().modules.count(module) == 0 || name == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  if (module->functions.count(name) == 0) {
    std::optional<ptrguard::Layout> layout;
    int static_shared = 0;
    try {
      layout = module->code->layout(name, architecture());
      if (layout) static_shared = static_shared_of(module, name);
    } catch (const ptrguard::FormatError&) {
      return CUDA_ERROR_INVALID_IMAGE;
    }
    if (!layout) return CUDA_ERROR_NOT_FOUND;
    auto& function = module->functions[name] = std::make_unique<CUfunc_st>(CUfunc_st{module, name, *layout});
    auto& kernel = module->kernels[name] =
        std::make_unique<CUfunc_st>(CUfunc_st{module, name, *layout, true, function.get()});
    function->other_handle = kernel.get();
    function->demands = demands_of(module, name);
    function->static_shared = kernel->static_shared = static_shared;
  }
  return answer(result, (as_kernel ? module->kernels : module->functions)[name].get());
}

CUresult find_variable(CUdeviceptr* address, size_t* size, CUmodule module, const char* name, bool managed) {
  NOGPU_LOCK;
  if (machine().modules.count(module) == 0 || name == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  if (!managed && entry.status() != CUDA_SUCCESS) return entry.status();
  CUdeviceptr start = 0;
  try {
    start = place_variable(module, name, managed);
  } catch (const ptrguard::FormatError&) {
    return CUDA_ERROR_INVALID_IMAGE;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  if (start == 0) return CUDA_ERROR_NOT_FOUND;
  answer(address, start);
  answer(size, machine().blocks.at(start).size);
  return CUDA_SUCCESS;
}

CUresult parameter(CUfunction function, bool as_kernel, size_t index, size_t* offset, size_t* size) {
  if (function == nullptr || function->is_kernel_handle != as_kernel) return CUDA_ERROR_INVALID_HANDLE;
  if (index >= function->layout.size()) return CUDA_ERROR_INVALID_VALUE;
  answer(size, function->layout[index].size);
  return answer(offset, function->layout[index].offset);
}

CUresult name_of(const char** name, CUfunction function, bool as_kernel) {
  return function == nullptr || function->is_kernel_handle != as_kernel ? CUDA_ERROR_INVALID_HANDLE
                                                                        : answer(name, function->name.c_str());
}

bool fits(unsigned asked, CUdevice_attribute limit) {
  int most = 0;
  cuDeviceGetAttribute(&most, limit, current_context()->device);
  return asked != 0 && asked <= static_cast<unsigned>(most);
}

bool fits(const CUDA_KERNEL_NODE_PARAMS& launch, const CUfunc_st& function) {
  const ptrguard::Shape shape{{launch.gridDimX, launch.gridDimY, launch.gridDimZ},
                              {launch.blockDimX, launch.blockDimY, launch.blockDimZ}};
  return ptrguard::ptx::running_shape(function.demands, shape) &&
         fits(launch.gridDimX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X) &&
         fits(launch.gridDimY, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y) &&
         fits(launch.gridDimZ, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z) &&
         fits(launch.blockDimX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X) &&
         fits(launch.blockDimY, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y) &&
         fits(launch.blockDimZ, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z) &&
         fits(launch.blockDimX * launch.blockDimY * launch.blockDimZ, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK) &&
         launch.sharedMemBytes <= static_cast<unsigned>(most_dynamic_shared(function, current_device()));
}

CUresult launch_kernel(CUgraphNode_st node, CUstream stream, const CUDA_KERNEL_NODE_PARAMS& launch) {
  if (const CUresult status = describe_launch(node, launch)) return status;
  add_witness(node, launch.func, false);
  return submit(stream, std::move(node));
}

CUresult list_functions(CUfunction* handles, unsigned* count, CUmodule module, bool as_kernels) {
  NOGPU_LOCK;
  if (machine().modules.count(module) == 0 || count == nullptr) return CUDA_ERROR_INVALID_VALUE;
  std::vector<std::string> names;
  try {
    names = module->code->kernels(architecture());
  } catch (const ptrguard::FormatError&) {
    return CUDA_ERROR_INVALID_IMAGE;
  }
  if (handles == nullptr) return answer(count, names.size());
  for (size_t i = 0; i < names.size() && i < *count; ++i) {
    if (const CUresult status = find_function(&handles[i], module, names[i].c_str(), as_kernels)) return status;
  }
  return CUDA_SUCCESS;
}

}  // namespace

CUresult describe_launch(CUgraphNode_st& node, const CUDA_KERNEL_NODE_PARAMS& launch) {
  NOGPU_ENTER;
  CUfunction function = launch.func != nullptr ? launch.func : function_of(launch.kern);
  if (function == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  if (function->is_kernel_handle) function = function->other_handle;
  if (!fits(launch, *function)) return CUDA_ERROR_INVALID_VALUE;
  const char* packed = nullptr;
  size_t packed_size = 0;
  for (void** extra = launch.extra; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) packed_size = *static_cast<size_t*>(extra[1]);
  }
  std::vector<std::string> arguments;
  for (const ptrguard::CompiledParameter& slot : function->layout) {
    const bool is_packed = packed != nullptr && slot.offset + slot.size <= packed_size;
    const void* source = launch.kernelParams != nullptr ? launch.kernelParams[arguments.size()]
                         : is_packed                    ? packed + slot.offset
                                                        : nullptr;
    if (source == nullptr) return CUDA_ERROR_INVALID_VALUE;
    arguments.emplace_back(static_cast<const char*>(source), slot.size);
  }
  node.type = CU_GRAPH_NODE_TYPE_KERNEL;
  node.arguments = std::move(arguments);
  node.kernel = launch;
  node.kernel.func = function;
  node.kernel.kern = reinterpret_cast<CUkernel>(function->other_handle);
  node.kernel.kernelParams = node.kernel.extra = nullptr;
  return CUDA_SUCCESS;
}

int most_dynamic_shared(const CUfunc_st& function, int device) {
  NOGPU_LOCK;
  const auto set = function.dynamic_shared_limits.find(device);
  return set != function.dynamic_shared_limits.end() ? set->second : std::max((48 << 10) - function.static_shared, 0);
}

CUresult set_attribute(CUfunction function, CUfunction_attribute attribute, int value, int device) {
  NOGPU_ENTER;
  if (function == nullptr || function->is_kernel_handle) return CUDA_ERROR_INVALID_HANDLE;
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_SUCCESS;
  const unsigned total = static_cast<unsigned>(value) + static_cast<unsigned>(function->static_shared);
  const bool is_possible =
      value == 0 || (value > 0 && fits(total, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
  return is_possible ? answer(&function->dynamic_shared_limits[device], value) : CUDA_ERROR_INVALID_VALUE;
}

ptrguard::Dim3 cluster_of(const CUlaunchConfig& launch) {
  ptrguard::Dim3 cluster;
  for (unsigned i = 0; i < launch.numAttrs; ++i) {
    const auto& size = launch.attrs[i].value.clusterDim;
    if (launch.attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) cluster = {size.x, size.y, size.z};
  }
  return cluster;
}

// NOGPU_FAULT=TEXT[:CODE] makes a kernel whose symbol holds TEXT fault, so that tests can see what is said then.
Job start_kernel(const CUgraphNode_st& node) {
  const std::string wish = ptrguard::environment("NOGPU_FAULT");
  const size_t colon = wish.find(':');
  if (wish.empty() || node.kernel.func->name.find(wish.substr(0, colon)) == std::string::npos)
    return executes_kernels() ? execute(node) : Job();
  fault_of(current_context()) =
      colon == std::string::npos ? CUDA_ERROR_ILLEGAL_ADDRESS : static_cast<CUresult>(std::atoi(&wish[colon + 1]));
  return {};
}

}  // namespace nogpu

using namespace nogpu;

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return image == nullptr ? CUDA_ERROR_INVALID_VALUE
                          : load(module, [&] { return ptrguard::CodeImage::from_memory(image, kept_ptx()); });
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  const auto bytes = ptrguard::read_file(path);
  return bytes ? load(module, [&] { return ptrguard::CodeImage::from_bytes(*bytes, kept_ptx()); })
               : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult cuModuleUnload(CUmodule module) {
  NOGPU_LOCK;
  if (current_context() != nullptr) wait_for(work_of(owner_of(current_context())));
  if (machine().modules.erase(module) == 0) return CUDA_ERROR_INVALID_HANDLE;
  for (const auto& variable : module->variables) release(variable.second);
  delete module;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  return cuModuleLoadData(module, image);
}
CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return cuModuleLoadData(module, image); }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return find_function(function, module, name, false);
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  return find_variable(address, size, module, name, false);
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned, CUlibraryOption*,
                           void**, unsigned) {
  return cuModuleLoadData(reinterpret_cast<CUmodule*>(library), image);
}
CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option*, void**, unsigned, CUlibraryOption*,
                               void**, unsigned) {
  return cuModuleLoad(reinterpret_cast<CUmodule*>(library), path);
}
CUresult cuLibraryUnload(CUlibrary library) { return cuModuleUnload(module_of(library)); }
CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) { return answer(module, module_of(library)); }
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return find_function(reinterpret_cast<CUfunction*>(kernel), module_of(library), name, true);
}
CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* size, CUlibrary library, const char* name) {
  return find_variable(address, size, module_of(library), name, false);
}
CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* size, CUlibrary library, const char* name) {
  return find_variable(address, size, module_of(library), name, true);
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return kernel != nullptr && function_of(kernel)->is_kernel_handle
             ? answer(function, function_of(kernel)->other_handle)
             : CUDA_ERROR_INVALID_HANDLE;
}

extern "C" {
CUresult cuFuncGetName(const char** name, CUfunction function) { return name_of(name, function, false); }
CUresult cuKernelGetName(const char** name, CUkernel kernel) { return name_of(name, function_of(kernel), true); }
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return parameter(function, false, index, offset, size);
}
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* size) {
  return parameter(function_of(kernel), true, index, offset, size);
}
CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return list_functions(nullptr, count, module, false);
}
CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return list_functions(nullptr, count, module_of(library), true);
}
CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned count, CUmodule module) {
  return list_functions(functions, &count, module, false);
}
CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned count, CUlibrary library) {
  return list_functions(reinterpret_cast<CUfunction*>(kernels), &count, module_of(library), true);
}
CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return cuFuncGetModule(reinterpret_cast<CUmodule*>(library), function_of(kernel));
}
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return function != nullptr ? answer(module, function->module) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  if (function == nullptr || function->is_kernel_handle) return CUDA_ERROR_INVALID_HANDLE;
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: {
      const auto& largest = function->demands.block ? function->demands.block : function->demands.largest_block;
      return answer(value, static_cast<int>(std::min<uint64_t>(largest ? largest->volume() : 1024, 1024)));
    }
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return answer(value, function->static_shared);
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return answer(value, 32);
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return answer(value, ptx_version_of(function->module));
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return answer(value, architecture());
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return answer(value, most_dynamic_shared(*function, current_device()));
    default: return answer(value, 0);
  }
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return set_attribute(function, attribute, value, current_device());
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void** parameters,
                        void** extra) {
  return launch_kernel(
      {}, stream,
      {function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, parameters, extra, nullptr, nullptr});
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                   CUstream stream, void** parameters) {
  CUgraphNode_st node;
  node.is_cooperative = true;
  return launch_kernel(
      std::move(node), stream,
      {function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, parameters, nullptr, nullptr, nullptr});
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* c, CUfunction function, void** parameters, void** extra) {
  CUgraphNode_st node;
  for (unsigned i = 0; i < c->numAttrs; ++i) {
    const CUlaunchAttributeValue& value = c->attrs[i].value;
    if (c->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) node.is_cooperative = value.cooperative != 0;
  }
  node.cluster = cluster_of(*c);
  return launch_kernel(std::move(node), c->hStream,
                       {function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY, c->blockDimZ,
                        c->sharedMemBytes, parameters, extra, nullptr, nullptr});
}
