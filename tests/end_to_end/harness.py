"""Builds the programs in test_apps/ and runs them under ptrguard, on the stand-in or on a GPU."""

import ctypes
import fcntl
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
APPS = ROOT / "test_apps"
PREFIX = Path(os.environ.get("PTRGUARD_PREFIX", ROOT / "build")).resolve()
LIBRARY = PREFIX / "lib/libptrguard.so"
COMMAND = PREFIX / "bin/ptrguard"
STAND_IN = PREFIX / "lib/ptrguard/nogpu"
# nvcc is asked, since the one on PATH may be a script that stands anywhere.
TOOLKIT = Path(re.findall(r"_HERE_=(.*)", subprocess.getoutput("nvcc --dryrun -E -x cu /dev/null"))[0]).resolve().parent
CACHE = Path(os.environ.get("PTRGUARD_APPS_CACHE", PREFIX / "test_apps")).resolve()

# In a build with PTRGUARD_SANITIZE, the sanitizer's runtime. Every process gets it first.
SANITIZER = os.environ.get("PTRGUARD_SANITIZER", "")
PRELOAD = f"{SANITIZER} {LIBRARY}".strip()
COMPILER_ENVIRONMENT = dict(os.environ)
if SANITIZER:
    os.environ["LD_PRELOAD"] = SANITIZER
not_under_a_sanitizer = unittest.skipIf(SANITIZER, "a sanitizer has the heap, or changes what is tested")


@functools.lru_cache(maxsize=None)
def gpu_architecture():
    """90 for an H100; None without a GPU."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    major, minor = ctypes.c_int(), ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), 0)
    return None if failed else 10 * major.value + minor.value


def alone_on_the_gpu(test):
    """For a test that fills the GPU's memory, or measures it."""
    test.runs_alone = True
    return test


def main_on_gpu():
    """CTest runs a long suite in parts, side by side. PTRGUARD_TEST_PART is one such as 2/8, or `alone`."""
    if gpu_architecture() is None:
        print("There is no GPU.")
        sys.exit(77)
    part = os.environ.get("PTRGUARD_TEST_PART")
    if not part:
        unittest.main()
    tests = [test for case in unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"]) for test in case]
    alone = [test for test in tests if hasattr(getattr(test, test.id().split(".")[-1]), "runs_alone")]
    if part == "alone":
        chosen = alone
    else:
        number, count = map(int, part.split("/"))
        chosen = [test for test in tests if test not in alone][number - 1::count]
    sys.exit(not (chosen and unittest.TextTestRunner(verbosity=2).run(unittest.TestSuite(chosen)).wasSuccessful()))


def build(source, *flags):
    text = source.read_text()
    link = re.search(r"^// link: (.*)", text, re.M)
    command = ["nvcc", "-std=c++17", "-w", f"-I{ROOT}/include", str(source), *flags, *shlex.split(link[1] if link else "")]
    others = [Path(word) for word in flags if str(word).endswith((".cu", ".c"))]
    headers = [path.read_text() for path in (*sorted(APPS.glob("scenarios/*.h")), *ROOT.glob("include/*.h"), *others)]
    binary = CACHE / f"{source.stem}-{hashlib.sha1(repr((text, headers, command)).encode()).hexdigest()[:10]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{binary}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not binary.exists():
            # Without separate compilation, the device link has nothing to do.
            shortcut = [] if any(word.startswith(("-rdc", "-dc", "-dlink")) or word == "-c" for word in command) else ["-nodlink"]
            subprocess.run([*command, *shortcut, "-o", f"{binary}.part"], check=True, env=COMPILER_ENVIRONMENT)
            os.replace(f"{binary}.part", binary)
    return binary


def line_of(source, mark):
    lines = (APPS / "scenarios" / source).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"// at: {mark}"))


def places(frames):
    return [(Path(frame.get("file", "")).name, frame.get("line")) for frame in frames]


@dataclass
class Run:
    status: int
    out: str
    err: str
    reports: list

    @property
    def report(self):
        assert len(self.reports) == 1, f"{len(self.reports)} reports\n{self.err}"
        return self.reports[0]

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def finding(self):
        assert len(self.findings) == 1, self.err
        return self.findings[0]


def run(command, options="", **environment):
    """Most tests are about what is found before a kernel runs, so kernels are executed only if `options` say so."""
    if SANITIZER and SANITIZER not in str(environment.get("LD_PRELOAD", SANITIZER)):
        environment["LD_PRELOAD"] = f"{SANITIZER} {environment['LD_PRELOAD']}"
    with tempfile.TemporaryDirectory() as folder:
        settings = ":".join(filter(None, [f"report={folder}/%p.json:execute=off", options]))
        done = subprocess.run([str(word) for word in command], text=True, errors="replace", capture_output=True, timeout=300,
                              env={**os.environ, "PTRGUARD_OPTIONS": settings, **{k: str(v) for k, v in environment.items()}})
        reports = [json.loads(path.read_text()) for path in sorted(Path(folder).glob("*.json"))]
    assert not (SANITIZER and re.search(r"Sanitizer|runtime error:", done.stderr)), done.stderr
    assert "broken lock order" not in done.stderr, done.stderr
    return Run(done.returncode, done.stdout, done.stderr, reports)


class ScenarioTest(unittest.TestCase):
    """Runs on the stand-in. test_gpu.py derives the same tests with `on_gpu` set, and nvcc's static runtime."""

    on_gpu = False
    source = ""
    options = ""  # for every scenario

    def binary(self, *flags, ptx=True, lines=True, source=None):
        sm = gpu_architecture() if self.on_gpu else 90
        code = f"-arch=sm_{sm}" if ptx else f"-gencode=arch=compute_{sm},code=sm_{sm}"
        debug = ["-g", *([] if "-G" in flags else ["-lineinfo"])] if lines else []
        return build(APPS / "scenarios" / (source or self.source), code, *debug, *([] if self.on_gpu else ["-cudart", "shared"]), *flags)

    def preloaded(self):
        """The stand-in is put on the path directly, so that the program's own exit status can be seen."""
        return {"LD_PRELOAD": PRELOAD, **({} if self.on_gpu else {"LD_LIBRARY_PATH": STAND_IN})}

    def scenario(self, name, options="", binary=None, **environment):
        options = ":".join(filter(None, [self.options, options]))
        return run([binary or self.binary(), name], options, **{**self.preloaded(), **environment})

    def assert_at(self, frames, mark, source=None):
        source = source or self.source
        self.assertIn((source, line_of(source, mark)), places(frames))

    def assert_verdict(self, finding, kind, severity="error", evidence="proven"):
        self.assertEqual((finding["kind"], finding["severity"], finding["evidence"]), (kind, severity, evidence))

    def assert_clean(self, result):
        self.assertEqual((result.status, result.findings), (0, []), result.err)
        self.assertIn("last error 0\n", result.out)
        self.assertIn("synchronize 0\n", result.out)

    def needs_stand_in(self):
        if self.on_gpu:
            self.skipTest("it needs the stand-in")

    def needs_gpu(self):
        if not self.on_gpu:
            self.skipTest("it needs a real driver")
