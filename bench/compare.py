#!/usr/bin/env python3
"""Compare the cost of CUDA calls natively and under ptrguard, taking turns, and print the ratios."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

WORKLOADS = ["launch", "launch-struct", "graph-1000", "malloc-free", "upload", "download"]


class Worker:
    """One process of bench/workloads.cu."""

    def __init__(self, binary: Path, environment: dict[str, str]) -> None:
        self.process = subprocess.Popen([str(binary)], env={**os.environ, **environment}, text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def measure(self, workload: str) -> float:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(workload + "\n")
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        if not answer:
            sys.exit(f"the workload {workload} failed; it needs a GPU")
        return float(answer)

    def close(self) -> None:
        self.process.communicate()
        if self.process.returncode != 0:
            sys.exit(f"a worker ended with status {self.process.returncode}")


def compare(workload: str, pairs: list[tuple[Worker, Worker]], rounds: int) -> str:
    for native, guarded in pairs:  # the first round loads code and fills caches
        native.measure(workload)
        guarded.measure(workload)
    times = [(native.measure(workload), guarded.measure(workload)) for _ in range(rounds) for native, guarded in pairs]
    low, middle, high = statistics.quantiles([guarded / native for native, guarded in times], n=4)
    native_ns, guarded_ns = (statistics.median(side) for side in zip(*times))
    return f"{workload:<14}{native_ns:>12.0f}{guarded_ns:>13.0f}{middle:>8.3f}   {low:.3f} to {high:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS, help=", ".join(WORKLOADS))
    parser.add_argument("--prefix", type=Path, default=Path("build"), help="holds lib/libptrguard.so")
    parser.add_argument("--options", default="", help="PTRGUARD_OPTIONS for the guarded side")
    parser.add_argument("--pairs", type=int, default=3, help="processes on each side")
    parser.add_argument("--rounds", type=int, default=15, help="measurements by each process")
    parser.add_argument("--nvcc-flags", default="", help="such as '-arch=native' or '-cudart shared'")
    args = parser.parse_args()
    library = (args.prefix / "lib/libptrguard.so").resolve()
    if not library.exists():
        sys.exit(f"{library} does not exist; run make, or give --prefix")
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder) / "workloads"
        source = Path(__file__).with_name("workloads.cu")
        subprocess.run(["nvcc", "-O2", "-std=c++17", *args.nvcc_flags.split(), source, "-o", binary], check=True)
        # The cost of a launch depends on the core, so both sides run on the same few.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-2:])
        guard = {"LD_PRELOAD": str(library), "PTRGUARD_OPTIONS": args.options}
        pairs = [(Worker(binary, {}), Worker(binary, guard)) for _ in range(args.pairs)]
        rows = [compare(workload, pairs, args.rounds) for workload in args.workloads]
        for worker in (worker for pair in pairs for worker in pair):
            worker.close()
    print(f"{'workload':<14}{'native ns':>12}{'ptrguard ns':>13}{'ratio':>8}   quartiles", *rows, sep="\n")


if __name__ == "__main__":
    main()
