"""Triton kernels and a torch.compile training step, for bench/deep.py.

It takes the arguments of bench/kernels.cu, and prints what that does, once for each line of its input.
"""

import hashlib
import sys
import time
from typing import Callable, Tuple

import torch
import triton
import triton.language as tl

WorkAndResult = Tuple[Callable[[], object], torch.Tensor]
# A step's tensors move in its first few runs, and what that costs once would use up the time for warming up.
SETTLING_RUNS = 5


@triton.jit
def triton_matmul(a: tl.tensor, b: tl.tensor, c: tl.tensor, M: tl.tensor, N: tl.tensor, K: tl.tensor,
                  TILE: tl.constexpr, STEP: tl.constexpr) -> None:
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.program_id(1) * TILE + tl.arange(0, TILE)
    k = tl.arange(0, STEP)
    left, right = a + (rows % M)[:, None] * K + k[None, :], b + k[:, None] * N + (columns % N)[None, :]
    sums = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, K, STEP):
        sums = tl.dot(tl.load(left, mask=k[None, :] < K - start, other=0.0), tl.load(right, mask=k[:, None] < K - start, other=0.0), sums)
        left += STEP
        right += STEP * N
    tl.store(c + rows[:, None] * N + columns[None, :], sums.to(tl.float16), mask=(rows[:, None] < M) & (columns[None, :] < N))


@triton.jit
def triton_softmax(out: tl.tensor, source: tl.tensor, columns: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * columns + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < columns
    row = tl.load(source + i, mask=inside, other=-float("inf"), eviction_policy="evict_last")
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + i, powers / tl.sum(powers, axis=0), mask=inside)


@triton.jit
def triton_attention(out: tl.tensor, q: tl.tensor, k: tl.tensor, v: tl.tensor, length: tl.tensor,
                     TILE: tl.constexpr, WIDTH: tl.constexpr) -> None:
    head = tl.program_id(1) * length * WIDTH
    tile = tl.arange(0, TILE)[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :]
    own = head + tl.program_id(0) * TILE * WIDTH + tile
    queries = tl.load(q + own)
    highest, total, sums = tl.full([TILE], -float("inf"), tl.float32), tl.zeros([TILE], tl.float32), tl.zeros([TILE, WIDTH], tl.float32)
    for start in range(0, length, TILE):
        scores = tl.dot(queries, tl.trans(tl.load(k + head + start * WIDTH + tile))) * WIDTH**-0.5
        raised = tl.maximum(highest, tl.max(scores, 1))
        weights, fading = tl.exp(scores - raised[:, None]), tl.exp(highest - raised)
        sums = tl.dot(weights.to(tl.float16), tl.load(v + head + start * WIDTH + tile), sums * fading[:, None])
        highest, total = raised, total * fading + tl.sum(weights, 1)
    tl.store(out + own, (sums / total[:, None]).to(tl.float16))


def numbers(*shape: int, dtype: torch.dtype = torch.float16) -> torch.Tensor:
    return torch.randn(shape).to(dtype).cuda()


def matmul() -> WorkAndResult:
    side = 4096
    a, b, c = (numbers(side, side) for _ in range(3))
    return lambda: triton_matmul[side // 128, side // 128](a, b, c, side, side, side, 128, 64, num_warps=8, num_stages=3), c


def softmax() -> WorkAndResult:
    rows, columns = 8192, 4000
    source, out = (numbers(rows, columns, dtype=torch.float32) for _ in range(2))
    return lambda: triton_softmax[(rows,)](out, source, columns, 4096, num_warps=8), out


def attention() -> WorkAndResult:
    heads, length = 32, 4096
    out, q, k, v = (numbers(heads, length, 64) for _ in range(4))
    return lambda: triton_attention[length // 64, heads](out, q, k, v, length, 64, 64, num_warps=4, num_stages=3), out


def training_step(rows: int) -> WorkAndResult:
    width = 1024
    layers = [layer for _ in range(4) for layer in (torch.nn.LayerNorm(width), torch.nn.Linear(width, width), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
    batch, labels = numbers(rows, width, dtype=torch.float32), torch.randint(width, (rows,)).cuda()
    loss_of = torch.compile(lambda: torch.nn.functional.cross_entropy(model(batch), labels), dynamic=False)
    rounded_loss = torch.zeros(1, device="cuda")  # each process tunes its sums, which then differ in their last bits

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = loss_of()
        loss.backward()
        optimizer.step()
        torch.round(loss.detach().view(1), decimals=2, out=rounded_loss)

    return step, rounded_loss


SUITE = {"triton-matmul": matmul, "triton-softmax": softmax, "triton-attention": attention,
         # In the first the host sets the pace, and in the second the GPU.
         "compiled-step": lambda: training_step(8192), "compiled-step-large": lambda: training_step(65536)}


def milliseconds_each(runs: int, work: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(runs):
        work()
    torch.cuda.synchronize()
    return 1000 * (time.perf_counter() - start) / runs


def prepared(name: str) -> Tuple[Callable[[], object], str]:
    torch.manual_seed(0)
    work, result = SUITE[name]()
    work()  # also compiles
    checksum = hashlib.sha1(result.cpu().numpy().tobytes()).hexdigest()[:16]
    milliseconds_each(SETTLING_RUNS, work)
    return work, checksum


def main() -> None:
    suite = {name: prepared(name) for name in sys.argv[2:] or SUITE}
    print("ready", flush=True)
    for _ in sys.stdin:
        for name, (work, checksum) in suite.items():
            runs, spent = 0, 0.0
            while spent < float(sys.argv[1]):
                runs, spent = runs + 1, spent + milliseconds_each(1, work)
            print(name, f"{milliseconds_each(runs, work):.5f}", checksum)
        print("ready", flush=True)


if __name__ == "__main__":
    main()
