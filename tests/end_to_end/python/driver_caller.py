"""Calls CUDA's driver through ctypes, which gives up the GIL for each call. It runs on Python 3.6 and later."""

import atexit
import ctypes
import os
import sys
import threading
import time

PTX = b"""
.version 7.0
.target sm_50
.address_size 64
.visible .entry store(.param .u64 out) {
  .reg .b64 %rd<2>;
  ld.param.u64 %rd0, [out];
  cvta.to.global.u64 %rd1, %rd0;
  st.global.u32 [%rd1], 7;
  ret;
}"""

cuda = ctypes.CDLL("libcuda.so.1")
context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
cuda.cuModuleLoadData(ctypes.byref(module), PTX)
cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"store")
host = (ctypes.c_int * 1024)()
host_pointer = ctypes.c_void_p(ctypes.addressof(host))
arguments = (ctypes.c_void_p * 1)(ctypes.addressof(host_pointer))
BAD_LAUNCH = (kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
SIZE = ctypes.c_size_t(256)


def launch():
    cuda.cuLaunchKernel(*BAD_LAUNCH)  # at: launch


def nested():
    class Step:
        def __init__(self):
            for _ in steps():  # at: constructor
                pass

    def steps():
        yield sorted([0], key=lambda _: warm and launch())  # at: generator

    for warm in [False] * 200 + [True]:  # the interpreter specialises hot calls
        Step()  # at: nested


def two_lines():
    for _ in range(50):
        cuda.cuLaunchKernel(*BAD_LAUNCH)  # at: first launch
        cuda.cuLaunchKernel(*BAD_LAUNCH)  # at: second launch


def allocations():
    first, second = ctypes.c_void_p(), ctypes.c_void_p()
    for _ in range(50):
        cuda.cuMemAlloc_v2(ctypes.byref(first), SIZE)  # at: first allocation
        cuda.cuMemAlloc_v2(ctypes.byref(second), SIZE)  # at: second allocation
    cuda.cuMemcpyHtoD_v2(first, host, ctypes.c_size_t(257))
    cuda.cuMemcpyHtoD_v2(second, host, ctypes.c_size_t(257))


def regenerated():
    """Each code object is freed before the next is made, most likely at the same address."""
    pointers = [ctypes.c_void_p() for _ in range(20)]
    for lines, pointer in enumerate(pointers):
        exec(compile("pass\n" + "\n" * lines + "cuda.cuMemAlloc_v2(ctypes.byref(pointer), SIZE)", "cell.py", "exec"))
    cuda.cuMemcpyHtoD_v2(pointers[12], host, ctypes.c_size_t(257))


def named():
    for name in ("caf\xe9.py", "\u8a13\u7df4.py", "\U0001f680.py"):
        exec(compile("cuda.cuLaunchKernel(*BAD_LAUNCH)", name, "exec"))


def through_package():
    exec(compile("def call():\n    cuda.cuLaunchKernel(*BAD_LAUNCH)", "/venv/lib/site-packages/library.py", "exec"), globals())
    globals()["call"]()  # at: package


def two_bugs_in_a_package():
    source = "def call():\n" + 2 * "    cuda.cuMemFree_v2(host)\n"
    exec(compile(source, "/venv/lib/site-packages/library.py", "exec"), globals())
    globals()["call"]()


def deep(depth=300):
    return deep(depth - 1) if depth else launch()


def holding_the_gil():
    ctypes.PyDLL("libcuda.so.1").cuLaunchKernel(*BAD_LAUNCH)  # at: holding


def threads():
    def work():
        cuda.cuCtxSetCurrent(context)
        for _ in range(20):
            cuda.cuLaunchKernel(*BAD_LAUNCH)  # at: thread

    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def foreign_thread():
    """This thread keeps the GIL while it waits for one that Python does not know."""
    libc, thread = ctypes.PyDLL(None), ctypes.c_ulong()
    libc.pthread_create(ctypes.byref(thread), None, ctypes.CDLL("libcudart.so.13").cudaFree, host)
    libc.pthread_join(thread, None)


def shutdown():
    def churn():
        pointer = ctypes.c_void_p()
        cuda.cuCtxSetCurrent(context)
        while True:
            cuda.cuMemAlloc_v2(ctypes.byref(pointer), SIZE)
            cuda.cuMemFree_v2(pointer)

    for _ in range(4):
        threading.Thread(target=churn, daemon=True).start()
    time.sleep(0.05)
    atexit.register(launch)
    # The C library calls this one when the interpreter is gone.
    ctypes.CDLL(None)["__cxa_atexit"](cuda.cuMemFree_v2, ctypes.c_void_p(id(os)), None)


def host_access():
    pointer = ctypes.c_void_p()
    cuda.cuMemAlloc_v2(ctypes.byref(pointer), SIZE)
    ctypes.memset(pointer, 0, 4)  # at: host access


globals()[sys.argv[1]]()  # at: top
