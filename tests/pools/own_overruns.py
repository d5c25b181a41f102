"""Overruns by a library's kernel. usage: own_overruns.py KERNELS same|other FUNCTION NUMBER

The block is made by the same Python call as the launch, as an operator's own buffer is, or by another.
"""

import ctypes
import sys

import torch

kernels, allocator, pointer = ctypes.CDLL(sys.argv[1]), torch._c10, ctypes.c_void_p


def operator(function, *arguments):
    return function(*arguments)


size = ctypes.c_size_t(400)
block = operator(allocator.c10_allocate, size) if sys.argv[2] == "same" else allocator.c10_allocate(size)
for _ in range(3):
    operator(kernels[sys.argv[3]], pointer(allocator.c10_address(pointer(block))), int(sys.argv[4]), None)
    torch.cuda.synchronize()
