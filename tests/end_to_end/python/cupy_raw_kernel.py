"""Hands a NumPy array's address to a CuPy kernel whose name tells nothing about its parameters."""

import cupy
import numpy

fill = cupy.RawKernel('extern "C" __global__ void fill(float* out) { out[threadIdx.x] = 1; }', "fill")
on_device, on_host = cupy.zeros(256, cupy.float32), numpy.zeros(256, numpy.float32)
fill((1,), (256,), (on_device,))
cupy.cuda.Device().synchronize()
fill((1,), (256,), (numpy.uint64(on_host.ctypes.data),))  # at: launch
cupy.cuda.Device().synchronize()
