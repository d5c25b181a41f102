#!/usr/bin/env python3
"""Run ordinary kernels natively, under deep=1 and under compute-sanitizer, compare their results, and print the ratios."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from workers import HERE, Worker, compiled, library_in

Results = dict[str, tuple[float, str]]  # a kernel's milliseconds, and the checksum of its result
JIT_KERNELS = ("triton-matmul", "triton-softmax", "triton-attention", "compiled-step", "compiled-step-large")
# By default, a launch that is proven to stay in bounds runs the original kernel.
MODES = {"deep=1": "deep=1", "check_proven=1": "deep=1:check_proven=1"}


class Side:
    """Runs the program anew for each turn."""

    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self.command, self.environment = command, {**os.environ, **environment}

    def wait_until_ready(self) -> None:
        pass

    def turn(self) -> list[str]:
        done = subprocess.run(self.command, env=self.environment, text=True, capture_output=True)
        if done.returncode != 0:
            sys.exit(f"{' '.join(self.command)} ended with status {done.returncode}; it needs a GPU\n{done.stdout}{done.stderr}")
        return done.stdout.splitlines()

    def close(self) -> None:
        pass


class ResidentSide(Side):
    """Keeps one process for all turns, since PyTorch takes longer to start than to measure."""

    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self.worker = Worker(command, environment)

    def wait_until_ready(self) -> None:
        self.worker.lines_until("ready")

    def turn(self) -> list[str]:
        self.worker.send("")
        return self.worker.lines_until("ready")

    def close(self) -> None:
        self.worker.close()


def measure(heading: str, side: Side) -> Results:
    """Its times also go to standard error at once, since a whole comparison takes minutes."""
    rows = [line.split() for line in side.turn() if not line.startswith("=")]
    print(f"{heading}:", *(f"{name} {spent}" for name, spent, _ in rows), file=sys.stderr, flush=True)
    return {name: (float(spent), checksum) for name, spent, checksum in rows}


def print_table(native: list[Results], others: dict[str, list[Results]]) -> bool:
    """Returns whether every run gave the same results."""
    print(f"{'kernel':<20}{'native ms':>10}", *(f"{heading:>18}" for heading in others), " results")
    ratios = []
    all_identical = True
    for name in native[0]:
        spent = statistics.median(run[name][0] for run in native)
        ratios.append([statistics.median(run[name][0] for run in runs) / spent for runs in others.values()])
        identical = len({run[name][1] for runs in (native, *others.values()) for run in runs}) == 1
        all_identical &= identical
        print(f"{name:<20}{spent:>10.3f}", *(f"{ratio:>18.2f}" for ratio in ratios[-1]), " identical" if identical else " DIFFERENT")
    print(f"{'geometric mean':<30}", *(f"{statistics.geometric_mean(column):>18.2f}" for column in zip(*ratios)))
    return all_identical


def compare(kind: type[Side], command: list[str], own_kernels: str, library: Path, folder: str, args: argparse.Namespace) -> bool:
    """Returns whether the figures count: results are the same, and each kernel whose name starts so was checked."""
    plain = kind(command, {})
    plain.wait_until_ready()  # alone, since it tunes the kernels for all
    guarded = {heading: kind(command, {"LD_PRELOAD": str(library), "CUDA_CACHE_PATH": f"{folder}/{number}-driver",
                                       "PTRGUARD_OPTIONS": f"{options}:cache={folder}/{number}:report={folder}/{number}.json"})
               for number, (heading, options) in enumerate(MODES.items())}
    for side in guarded.values():
        side.wait_until_ready()
    report = Path(folder) / f"{len(MODES) - 1}.json"
    native, reports = [], []
    others: dict[str, list[Results]] = {heading: [] for heading in MODES}
    for _ in range(args.rounds):
        native.append(measure("native", plain))
        for heading, side in guarded.items():
            others[heading].append(measure(heading, side))
        reports += [report.read_text()] if kind is Side else []
    for side in (plain, *guarded.values()):
        side.close()
    if not args.no_peer:
        peer = kind(["compute-sanitizer", "--error-exitcode", "1", *command], {})
        peer.wait_until_ready()
        others["compute-sanitizer"] = [measure("compute-sanitizer", peer)]
        peer.close()
    all_identical = print_table(native, others)
    first, *later = (json.loads(text)["coverage"] for text in reports or [report.read_text()])
    print(f"With check_proven=1, {first['launches_deep']} of {first['launches_seen']} launches ran as checked copies. Preparing "
          f"{first['deep']['kernels_rewritten']} kernels took {first['deep']['compile_milliseconds']} ms at first.")
    for last in later[-1:]:
        print(f"In the last round it took {last['deep']['compile_milliseconds']} ms, with {last['deep']['cache_hits']} cached modules.")
    print()
    unchecked = [entry for entry in first["deep"]["unchanged"] if entry["kernel"].startswith(own_kernels)]
    print(*(f"{entry['kernel']} was not checked: {entry['reason']}\n" for entry in unchecked), sep="", end="")
    return all_identical and first["launches_deep"] != 0 and not unchecked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="all of bench/kernels.cu and bench/jit_kernels.py if none is named")
    parser.add_argument("--prefix", type=Path, default=Path("build"), help="holds lib/libptrguard.so")
    parser.add_argument("--rounds", type=int, default=3, help="the turns that each side takes")
    parser.add_argument("--no-peer", action="store_true", help="leave compute-sanitizer out")
    parser.add_argument("--no-jit", action="store_true", help="leave out the kernels that need PyTorch and Triton")
    parser.add_argument("--nvcc-flags", default="", help="such as -arch=sm_90")
    args = parser.parse_args()
    library = library_in(args.prefix)
    if not args.no_peer and not shutil.which("compute-sanitizer"):
        sys.exit("compute-sanitizer is not on PATH; --no-peer leaves it out")
    of_nvcc = [name for name in args.kernels if name not in JIT_KERNELS]
    of_jit = [name for name in args.kernels or JIT_KERNELS if name in JIT_KERNELS and not args.no_jit]
    if of_jit and not all(map(importlib.util.find_spec, ("torch", "triton"))):
        sys.exit("This Python lacks PyTorch or Triton; --no-jit leaves their kernels out")
    figures_count = True
    if of_nvcc or not args.kernels:
        with tempfile.TemporaryDirectory() as folder:
            binary = compiled("kernels.cu", folder, f"-lineinfo {args.nvcc_flags}")
            figures_count &= compare(Side, [binary, "200", *of_nvcc], "", library, folder, args)
    if of_jit:
        with tempfile.TemporaryDirectory() as folder:
            script = [sys.executable, str(HERE / "jit_kernels.py"), "200", *of_jit]
            figures_count &= compare(ResidentSide, script, "triton_", library, folder, args)
    if not figures_count:
        sys.exit("The figures do not count: results differ, or some kernels were not checked.")


if __name__ == "__main__":
    main()
