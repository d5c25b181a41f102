#!/usr/bin/env python3
"""Run ordinary kernels natively, under deep=1 and under compute-sanitizer, compare their results, and print the ratios."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from workers import compiled, library_in

Results = dict[str, tuple[float, str]]  # a kernel's milliseconds, and the checksum of its result


def measure(command: list[str], **environment: str) -> Results:
    done = subprocess.run(command, env={**os.environ, **environment}, text=True, capture_output=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with status {done.returncode}; it needs a GPU\n{done.stdout}{done.stderr}")
    rows = [line.split() for line in done.stdout.splitlines() if not line.startswith("=")]
    return {name: (float(time), checksum) for name, time, checksum in rows}


def print_table(native: list[Results], deep: list[Results], peer: list[Results]) -> bool:
    """Returns whether every run gave the same results."""
    print(f"{'kernel':<16}{'native ms':>10}{'deep=1':>9}{'compute-sanitizer':>19}  results")
    ratios: list[list[float]] = []
    all_identical = True
    for name in native[0]:
        time = statistics.median(run[name][0] for run in native)
        ratios.append([statistics.median(run[name][0] for run in runs) / time if runs else float("nan") for runs in (deep, peer)])
        identical = len({run[name][1] for run in (*native, *deep, *peer)}) == 1
        all_identical &= identical
        print(f"{name:<16}{time:>10.3f}{ratios[-1][0]:>9.2f}{ratios[-1][1]:>19.1f}  {'identical' if identical else 'DIFFERENT'}")
    means = [statistics.geometric_mean(column) if runs else float("nan") for column, runs in zip(zip(*ratios), (deep, peer))]
    print(f"{'geometric mean':<26}{means[0]:>9.2f}{means[1]:>19.1f}")
    return all_identical


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="all of bench/kernels.cu if none is named")
    parser.add_argument("--prefix", type=Path, default=Path("build"), help="holds lib/libptrguard.so")
    parser.add_argument("--rounds", type=int, default=3, help="native and deep processes, which take turns")
    parser.add_argument("--no-peer", action="store_true", help="leave compute-sanitizer out")
    parser.add_argument("--nvcc-flags", default="", help="such as -arch=sm_90")
    args = parser.parse_args()
    library = library_in(args.prefix)
    if not args.no_peer and not shutil.which("compute-sanitizer"):
        sys.exit("compute-sanitizer is not on PATH; --no-peer leaves it out")
    with tempfile.TemporaryDirectory() as folder:
        command = [compiled("kernels.cu", folder, f"-lineinfo {args.nvcc_flags}"), "200", *args.kernels]
        native, deep, coverages = [], [], []
        for turn in range(args.rounds):
            report = Path(folder) / f"{turn}.json"
            native.append(measure(command))
            deep.append(measure(command, LD_PRELOAD=str(library), CUDA_CACHE_PATH=f"{folder}/driver{turn}",
                                PTRGUARD_OPTIONS=f"deep=1:cache={folder}/cache:report={report}"))
            coverages.append(json.loads(report.read_text())["coverage"])
        peer = [] if args.no_peer else [measure(["compute-sanitizer", "--error-exitcode", "1", *command])]
    all_identical = print_table(native, deep, peer)
    first, last = coverages[0], coverages[-1]
    print(f"{first['launches_deep']} of {first['launches_seen']} launches ran rewritten. Preparing {first['deep']['kernels_rewritten']} "
          f"kernels took {first['deep']['compile_milliseconds']} ms at first, and {last['deep']['compile_milliseconds']} ms in the last "
          f"round, with {last['deep']['cache_hits']} modules from the cache.")
    if not all_identical or first["launches_deep"] != first["launches_seen"]:
        sys.exit("The figures do not count: results differ, or some launches were not checked.")


if __name__ == "__main__":
    main()
