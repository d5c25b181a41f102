"""Processes that stay up between measurements, so that several of them can take turns."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Worker:
    """Reads a request from each line of its standard input, and answers with a number."""

    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self.process = subprocess.Popen(command, env={**os.environ, **environment}, text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, request: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(request + "\n")
        self.process.stdin.flush()

    def lines_until(self, last: str) -> list[str]:
        assert self.process.stdout
        lines: list[str] = []
        for line in self.process.stdout:
            if line.strip() == last:
                return lines
            lines.append(line)
        sys.exit("a worker ended early; it needs a GPU")

    def ask(self, request: str) -> float:
        assert self.process.stdout
        self.send(request)
        for answer in self.process.stdout:
            if not answer.startswith("="):  # compute-sanitizer's own lines
                return float(answer)
        sys.exit(f"the request '{request}' failed; it needs a GPU")

    def pin(self, cores: list[int]) -> None:
        """Every thread: PyTorch launches its backward pass from one of its own."""
        for thread in os.listdir(f"/proc/{self.process.pid}/task"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), cores)

    def close(self) -> None:
        self.process.communicate()
        if self.process.returncode != 0:
            sys.exit(f"a worker ended with status {self.process.returncode}")


def library_in(prefix: Path) -> Path:
    library = (prefix / "lib/libptrguard.so").resolve()
    if not library.exists():
        sys.exit(f"{library} does not exist; run make, or give --prefix")
    return library


def compiled(source: str, folder: str, flags: str, *more: str) -> str:
    binary = f"{folder}/{Path(source).stem}"
    subprocess.run(["nvcc", "-O2", "-std=c++17", *flags.split(), *more, str(HERE / source), "-o", binary], check=True)
    return binary
