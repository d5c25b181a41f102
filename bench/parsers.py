#!/usr/bin/env python3
"""Times each parser on an input of some shape and on one ten times its size, and prints how time and memory grow.

Linear growth is 10 times, and quadratic 100. The exit status is 1 if a shape is refused or grows over 20 times.
"""

from __future__ import annotations

import argparse
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

ROOT = Path(__file__).resolve().parents[1]
MOST_GROWTH = 20
REGISTERS = ".reg .pred %p; .reg .b32 %r<4>; .reg .b64 %d<4>; ld.param.u64 %d0, [p]; ld.global.u32 %r0, [%d0]; setp.eq.u32 %p, %r0, 0;\n"
STORE = "st.global.u32 [%d0+{i}0], %r0;\n"
CALL = "{{ .param .b64 x; st.param.b64 [x], %d0; call f{i}, (x); }}\n"


def repeat(text: str, count: int) -> str:
    """In the text, {i} counts from 1 and {next} is one ahead."""
    return "".join(text.format(i=i, next=i + 1) for i in range(1, count + 1))


def kernel(body: str, before: str = "") -> bytes:
    return f".version 8.0\n.target sm_90\n.address_size 64\n{before}.entry k(.param .u64 p) {{\n{REGISTERS}{body}}}\n".encode()


def functions(count: int, body: str, kind: str = ".func") -> str:
    return repeat(kind + " f{i}(.param .b64 p) {{\n" + REGISTERS + body + "}}\n", count)


def call_chain(count: int) -> bytes:
    return kernel(CALL.format(i=1), functions(count, CALL.replace("{i}", "{next}")) + f".func f{count + 1}(.param .b64 p) {{}}\n")


def indirect_calls(count: int) -> bytes:
    table = ".global .u64 table[] = {" + repeat("f{i}, ", count) + "0};\n"
    return kernel(repeat("{{ .param .b64 x; st.param.b64 [x], %d0; call %d1, (x), form; }}\n", count), functions(count, STORE) + table)


PTX: dict[str, tuple[int, Callable[[int], bytes]]] = {
    "long function": (4000, lambda n: kernel(repeat("add.s64 %d0, %d0, 4; ld.global.u32 %r1, [%d0];\n", n))),
    "long loop": (2000, lambda n: kernel(f".reg .b64 %a<{n + 1}>;\ntop:\n" + repeat("add.s64 %a{i}, %d0, {i}; st.u32 [%a{i}], 0;\n", n)
                                         + "add.s32 %r1, %r1, 1; setp.lt.u32 %p, %r1, 9; @%p bra top;\n")),
    "many labels": (4000, lambda n: kernel(repeat("@%p bra L{i};\n" + STORE + "L{i}:\n", n))),
    "branches to the top": (4000, lambda n: kernel("top:\n" + repeat(STORE + "@%p bra top;\n", n))),
    "nested branches": (4000, lambda n: kernel(repeat("@%p bra L{i};\n", n) + "".join(f"L{n - i}: st.u32 [%d0], 0;\n" for i in range(n)))),
    "many scopes": (4000, lambda n: kernel(repeat("{{ .reg .b32 t; again: ld.u32 t, [%d0]; }}\n", n))),
    "pointer chase": (2000, lambda n: kernel(f".reg .b64 %a<{n + 2}>; mov.b64 %a1, %d0;\n" + repeat("ld.u64 %a{next}, [%a{i}];\n", n))),
    "deep inlining": (2000, lambda n: kernel(repeat(".loc 1 {next} 1, function_name f, inlined_at 1 {i} 1\n" + CALL.replace("{i}", "1"), n),
                                             functions(1, STORE))),
    "many variables": (2000, lambda n: kernel(repeat("mov.u64 %d1, v{i}; st.u32 [%d1], 0;\n", n), repeat(".global .u32 v{i};\n", n))),
    "many kernels": (500, lambda n: kernel("", functions(n, STORE, ".entry"))),
    "many functions": (1000, lambda n: kernel(repeat(CALL, n), functions(n, STORE))),
    "call chain": (1000, call_chain),
    "indirect calls": (1000, indirect_calls),
}


def cubin(kernels: int) -> bytes:
    parameter = struct.pack("<BBHIHHI", 4, 0x17, 12, 0, 0, 0, 8 << 18)
    names, headers = bytearray(b"\0"), []
    for i in range(kernels):
        headers.append(struct.pack("<IIQQQQ24x", len(names), 1, 0, 0, 64, len(parameter)))
        names += b".nv.info.k%d\0" % i
    names_at = 64 + len(parameter) * kernels
    first = struct.pack("<IIQQQQ24x", 0, 3, 0, 0, names_at, len(names))
    header = struct.pack("<6s10xHHIQQQI6xHHH", b"\x7fELF\2\1", 2, 190, 1, 0, 0, names_at + len(names), 90, 64, kernels + 1, 0)
    return header + parameter * kernels + names + first + b"".join(headers)


def fatbin(entries: int) -> bytes:
    text = kernel("").ljust(256, b"\0")
    entry = struct.pack("<H2xIQ12xI32x", 1, 64, len(text), 90) + text
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry) * entries) + entry * entries


def report(findings: int, rank: int = 0) -> bytes:
    def finding(line: int) -> dict[str, object]:
        stack = [{"function": f"f{depth}", "file": "app.cu", "line": line} for depth in range(4)]
        return {"kind": "use-after-free", "severity": "error", "message": "text", "kernel": {"name": "k"}, "stack": stack}
    process = {"pid": rank, "rank": rank, "started": "0"}
    return json.dumps({"schema_version": 1, "process": process, "findings": [finding(i + 1) for i in range(findings)]}).encode()


SHAPES: list[tuple[str, str, int, Callable[[int], bytes]]] = [
    ("fatbin", "many entries", 50000, fatbin),
    ("cubin", "many kernels", 6000, cubin),
    *(("ptx", name, size, make) for name, (size, make) in PTX.items()),
    # The rewriter refuses a function with over 4,096 accesses.
    *(("rewriter", name, size // 10 if size >= 2000 else size, make) for name, (size, make) in PTX.items()),
    ("options", "many settings", 10000, lambda n: repeat("sync=1:log=a{i}:unknown=1:", n).encode()),
    ("suppressions", "many rules", 5000, lambda n: repeat("leak:^f{i}*$\n", n).encode()),
    ("report", "many findings", 500, report),
    ("report", "many processes", 1000, lambda n: b"\0".join(report(1, rank) for rank in range(n))),
]


def measure(program: Path, target: str, content: bytes, repeats: int) -> tuple[float, float]:
    """The least CPU seconds and MiB of several runs."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        runs = [subprocess.run([program, target, file.name], check=True, text=True, stdout=subprocess.PIPE) for _ in range(repeats)]
    seconds, mebibytes = zip(*(map(float, run.stdout.split()[-4::2]) for run in runs))
    return min(seconds), max(min(mebibytes), 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build/parsers", help="where to build the parsers")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("targets", nargs="*", help="by default, all")
    args = parser.parse_args()
    for command in (["-S", ROOT / "tests/fuzz", "-B", args.build], ["--build", args.build]):
        subprocess.run(["cmake", *command], check=True, stdout=subprocess.DEVNULL)

    print("| Target | Shape | Count | Seconds | MiB | Time at 10 times | Memory at 10 times |\n|---|---|---|---|---|---|---|")
    is_linear = True
    for target, name, size, make in SHAPES:
        if args.targets and target not in args.targets:
            continue
        small, large = (measure(args.build / "read_input", target, make(count), args.repeats) for count in (size, 10 * size))
        time, memory = large[0] / small[0], large[1] / small[1]
        is_linear &= max(time, memory) <= MOST_GROWTH
        print(f"| {target} | {name} | {size} | {small[0]:.3f} | {small[1]:.0f} | {time:.1f} | {memory:.1f} |", flush=True)
    return 0 if is_linear else 1


if __name__ == "__main__":
    sys.exit(main())
