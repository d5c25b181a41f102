#include "reporter/wording.h"
#include "support/text.h"

namespace ptrguard {

std::string Wording::hint(const Finding& finding) {
  const Hint& hint = finding.hint;
  switch (hint.kind) {
    case Hint::Kind::kNone: return {};
    case Hint::Kind::kDeviceCopy: {
      const std::string copied = at(hint.stack);
      return "this buffer was copied to device memory " + hex(hint.address.value()) + " " +
             history(*hint.allocation, copied.empty() ? "" : ", copied" + copied) + ". " +
             (finding.holder ? "Store" : "Pass") + " that pointer instead.";
    }
    case Hint::Kind::kPassByValue:
      return "this is the address of a single " + std::to_string(hint.amount) +
             "-byte value. Pass it by value: make the parameter a scalar, and dereference it on the host.";
    case Hint::Kind::kAddressOfPointer:
      return "this host address holds a pointer to " + allocation_text(*hint.allocation) +
             ". It looks like &d_ptr where d_ptr was meant.";
    case Hint::Kind::kCapturedThis:
      return "the lambda names a data member, so it has captured `this`, a host pointer. Copy the member to a local "
             "variable and use that, or capture [*this].";
    case Hint::Kind::kCapturedHostPointer:
      return "the lambda has captured a host pointer or a reference. Capture values and device pointers only.";
    case Hint::Kind::kStructMember:
      return "passing a struct by value copies its pointers, not what they point to. Point this member at device "
             "memory.";
    case Hint::Kind::kShallowCopy:
      return "that was a shallow copy: it moved the pointer, not what it points to. Copy the data to device memory "
             "too, and store that address.";
    case Hint::Kind::kHostVtable:
      return "an object with virtual functions that is built on the host carries the host's vtable. Construct it in a "
             "kernel, or drop the virtual call.";
    case Hint::Kind::kHostFunction:
      return "a function's address taken in host code is that of the host's version. Take it in a __device__ variable "
             "and fetch it with cudaMemcpyFromSymbol, or pass a functor.";
    case Hint::Kind::kSymbolByName:
      return "in host code a device variable's name is not its address. Get that with cudaGetSymbolAddress, or use "
             "the variable directly in the kernel.";
    case Hint::Kind::kCublasPointerMode:
      return "if this is alpha, beta or a result, the cuBLAS handle is in device pointer mode. Call "
             "cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST), or pass device memory.";
    case Hint::Kind::kCopyToDevice:
      return "kernels need memory from cudaMalloc, cudaMallocManaged or cudaMallocHost. Copy the data there and pass "
             "that.";
    case Hint::Kind::kUnregistered:
      return "this memory was registered with CUDA, but was " + release_text(*finding.pointer->release) + ".";
    case Hint::Kind::kFailedAllocation:
      return "an allocation of " + counted(hint.amount, "byte") + " failed" + at(hint.stack) +
             ". Check what it returns.";
    case Hint::Kind::kTruncated:
      return "its low 32 bits are those of " + hex(hint.address.value()) + " in " + allocation_text(*hint.allocation) +
             ". A 32-bit variable or field has lost the upper half.";
    case Hint::Kind::kFreedByDestructor:
      return "a destructor freed it. If its object was a copy, such as an argument passed by value, delete the "
             "class's copy constructor and pass a reference.";
    case Hint::Kind::kFreedByReset: return "a reset ends every allocation of the device. Allocate again after it.";
    case Hint::Kind::kFreedInStreamOrder: return "queue cudaFreeAsync after the last work that uses the memory.";
    case Hint::Kind::kStaleGraph:
      return "a graph keeps the addresses that it was built with. Update it or capture it again after reallocating.";
    case Hint::Kind::kSizeInElements:
      return "the kernel uses as many " + std::to_string(hint.amount) +
             "-byte elements as the allocation has bytes. Its size was probably given in elements: multiply by sizeof.";
    case Hint::Kind::kTailGuard:
      return "the launch has " + counted(hint.amount, "thread") +
             ", more than there are elements. Those past the end need a guard such as `if (i < n)`.";
    case Hint::Kind::kAlignment:
      return "round the offset into the allocation up to a multiple of " + std::to_string(hint.amount) +
             " bytes, or use a narrower type.";
    case Hint::Kind::kEnablePeerAccess:
      return "call cudaSetDevice(" + std::to_string(finding.pointer->allocation->device) +
             ") before the launch, give this GPU peer access, or copy the data over.";
    case Hint::Kind::kRerunWithSync: return "run again with sync=1 to learn which launch it is.";
    case Hint::Kind::kLookInsideKernel:
      return finding.fault->status == Status::kAssert ? "the kernel's own message, above, names the assertion."
                                                      : "no argument is known to be bad, so look for an index that "
                                                        "depends on data. compute-sanitizer can name its line.";
  }
  return {};
}

}  // namespace ptrguard
