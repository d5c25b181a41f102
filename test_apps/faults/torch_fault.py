# A training step with one real fault in the middle, and PyTorch's harmless host words in every launch around it.
# usage: torch_fault.py overflow|assert WARM_UP_STEPS
import sys

import torch
import torchvision

fault, warm_up_steps = sys.argv[1], int(sys.argv[2])
torch.manual_seed(0)
model = torchvision.models.resnet18(weights=None, num_classes=10).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.005, momentum=0.9)
inputs, targets = torch.randn(8, 3, 64, 64).cuda(), torch.arange(8).cuda()
table, rows = torch.zeros(16).cuda(), torch.tensor([1000]).cuda()


class Oversized:
    """Claims far more memory than lies behind the pointer, as a wrong shape from another library would."""

    __cuda_array_interface__ = {"shape": (1 << 31,), "typestr": "<f4", "data": (table.data_ptr(), False), "version": 2}


oversized = torch.as_tensor(Oversized(), device="cuda")

for step in range(warm_up_steps + 1):
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(inputs), targets)
    if step == warm_up_steps and fault == "overflow":
        oversized[::4099].sin_()
    if step == warm_up_steps and fault == "assert":
        table[rows]
    loss.backward()
    optimizer.step()
    loss.item()
