"""Training steps of ResNet-18 on a batch so small that launches set the pace, for bench/compare.py.

With a number as its argument it takes that many steps. Otherwise it reads such numbers, and answers each with the
nanoseconds that a step took.
"""

import sys
import time

import torch
import torchvision

model = torchvision.models.resnet18(num_classes=10).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
images, labels = torch.randn(8, 3, 64, 64, device="cuda"), torch.randint(10, (8,), device="cuda")


def nanoseconds_a_step(steps: int) -> float:
    start = time.perf_counter_ns()
    for _ in range(steps):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
    torch.cuda.synchronize()
    return (time.perf_counter_ns() - start) / steps


for request in sys.argv[1:] or sys.stdin:
    print(nanoseconds_a_step(int(request) if request.strip().isdigit() else 3), flush=True)
