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
import time
from pathlib import Path

from workers import HERE, compiled, library_in

Results = dict[str, tuple[float, str]]  # a kernel's milliseconds, and the checksum of its result
JIT_KERNELS = ("triton-matmul", "triton-softmax", "triton-attention", "compiled-step", "compiled-step-large")
# By default, a launch that is proven to stay in bounds runs the original kernel.
MODES = {"deep=1": "deep=1", "check_proven=1": "deep=1:check_proven=1"}


def measure(side: str, command: list[str], **environment: str) -> Results:
    """Its times also go to standard error at once, since a whole comparison takes minutes."""
    start = time.monotonic()
    done = subprocess.run(command, env={**os.environ, **environment}, text=True, capture_output=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with status {done.returncode}; it needs a GPU\n{done.stdout}{done.stderr}")
    rows = [line.split() for line in done.stdout.splitlines() if not line.startswith("=")]
    print(f"{side}, in {time.monotonic() - start:.0f} s:", *(f"{name} {spent}" for name, spent, _ in rows), file=sys.stderr, flush=True)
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


def compare(command: list[str], own_kernels: str, library: Path, folder: str, args: argparse.Namespace) -> bool:
    """Returns whether the figures count: results are the same, and each kernel whose name starts so was checked."""
    native, coverages = [], []
    others: dict[str, list[Results]] = {heading: [] for heading in MODES}
    for turn in range(args.rounds):
        native.append(measure("native", command))
        for heading, options in MODES.items():
            report = Path(folder) / f"{heading}-{turn}.json".replace("=", "")
            caches = f"{folder}/{list(MODES).index(heading)}"
            others[heading].append(measure(heading, command, LD_PRELOAD=str(library), CUDA_CACHE_PATH=f"{caches}-driver",
                                           PTRGUARD_OPTIONS=f"{options}:cache={caches}:report={report}"))
        coverages.append(json.loads(report.read_text())["coverage"])
    if not args.no_peer:
        others["compute-sanitizer"] = [measure("compute-sanitizer", ["compute-sanitizer", "--error-exitcode", "1", *command])]
    all_identical = print_table(native, others)
    first, last = coverages[0], coverages[-1]
    print(f"With check_proven=1, {first['launches_deep']} of {first['launches_seen']} launches ran as checked copies. Preparing "
          f"{first['deep']['kernels_rewritten']} kernels took {first['deep']['compile_milliseconds']} ms at first, and "
          f"{last['deep']['compile_milliseconds']} ms in the last round, with {last['deep']['cache_hits']} modules from the cache.\n")
    unchecked = [entry for entry in first["deep"]["unchanged"] if entry["kernel"].startswith(own_kernels)]
    print(*(f"{entry['kernel']} was not checked: {entry['reason']}\n" for entry in unchecked), sep="", end="")
    return all_identical and first["launches_deep"] != 0 and not unchecked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="all of bench/kernels.cu and bench/jit_kernels.py if none is named")
    parser.add_argument("--prefix", type=Path, default=Path("build"), help="holds lib/libptrguard.so")
    parser.add_argument("--rounds", type=int, default=3, help="native and deep processes, which take turns")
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
            figures_count &= compare([binary, "200", *of_nvcc], "", library, folder, args)
    if of_jit:
        with tempfile.TemporaryDirectory() as folder:
            figures_count &= compare([sys.executable, str(HERE / "jit_kernels.py"), "200", *of_jit], "triton_", library, folder, args)
    if not figures_count:
        sys.exit("The figures do not count: results differ, or some kernels were not checked.")


if __name__ == "__main__":
    main()
