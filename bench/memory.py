#!/usr/bin/env python3
"""Print the host memory that ptrguard adds: to a small program, for each live allocation, and over a long run."""

from __future__ import annotations

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from workers import Worker, compiled, library_in

MILLION = 1_000_000
MIB = 1 << 20


def footprints(binary: str, environment: dict[str, str]) -> list[float]:
    """Resident bytes: at the start, when warm, after the launches, after the pairs, and with the allocations."""
    worker = Worker([binary], environment)
    steps = [["launch 10"], ["launch 100000", "malloc-free 20000"], [f"launch {10 * MILLION}"], [f"malloc-free {MILLION}"],
             [f"allocate {MILLION}"]]
    sizes = []
    for requests in steps:
        for request in requests:
            worker.ask(request)
        sizes.append(worker.ask("resident"))
    worker.close()
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, default=Path("build"), help="holds lib/libptrguard.so")
    parser.add_argument("--options", default="", help="PTRGUARD_OPTIONS for the guarded side")
    parser.add_argument("--no-gpu", action="store_true", help="run both sides on the stand-in")
    args = parser.parse_args()
    library = library_in(args.prefix)
    native = {"LD_LIBRARY_PATH": str(library.parent / "ptrguard/nogpu")} if args.no_gpu else {}
    guarded = {**native, "LD_PRELOAD": str(library), "PTRGUARD_OPTIONS": args.options}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        binary = compiled("workloads.cu", folder, "-cudart shared" if args.no_gpu else "")
        sides = pool.map(lambda environment: footprints(binary, environment), (native, guarded))
        small, warm, launched, paired, allocated = (more - less for less, more in zip(*sides))
        with_cupti = ""
        if not args.no_gpu:
            # A stripped program cannot be told to have no use for CUPTI.
            stripped = compiled("workloads.cu", folder, "-Xlinker=-s")
            workers = [Worker([stripped], environment) for environment in (native, guarded)]
            less, more = (worker.ask("launch 10") and worker.ask("resident") for worker in workers)
            with_cupti = f"; {(more - less) / MIB:.1f} MiB where CUPTI is started"
            for worker in workers:
                worker.close()
    print(f"A small program                      {small / MIB:8.2f} MiB more{with_cupti}")
    print(f"After 100,000 launches and more      {warm / MIB:8.2f} MiB more")
    print(f"Growth over 10 million launches      {(launched - warm) / MIB:8.2f} MiB")
    print(f"Growth over a million malloc, free   {(paired - launched) / MIB:8.2f} MiB")
    print(f"A live allocation                    {(allocated - paired) / MILLION:8.0f} bytes")


if __name__ == "__main__":
    main()
