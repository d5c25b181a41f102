"""Hands a NumPy array's address to an extension's kernel, from inside a PyTorch module. usage: torch_caller.py EXTENSION"""

import ctypes
import sys

import numpy
import torch

extension = ctypes.CDLL(sys.argv[1])


class Fill(torch.nn.Module):
    def forward(self, tensor):
        extension.fill(ctypes.c_void_p(tensor.data_ptr()), tensor.numel())  # at: launch


model = Fill()
on_device = torch.zeros(256, device="cuda")
model(on_device)
model(torch.from_numpy(numpy.zeros(256, numpy.float32)))  # at: call
print("sum", on_device.sum().item())
