"""Python frames in findings, through ctypes on the stand-in. PTRGUARD_TEST_PYTHON names another interpreter to try."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import LIBRARY, STAND_IN, ScenarioTest, places, run

FOLDER = Path(__file__).resolve().parent / "python"
SCRIPT = FOLDER / "driver_caller.py"
PYTHON = os.environ.get("PTRGUARD_TEST_PYTHON", sys.executable)
PRELOADED = {"LD_PRELOAD": LIBRARY, "LD_LIBRARY_PATH": STAND_IN}


def at(mark, script=SCRIPT):
    lines = script.read_text().splitlines()
    return script.name, next(number for number, text in enumerate(lines, 1) if text.endswith(f"# at: {mark}"))


def python_places(frames):
    return places(frame for frame in frames if frame.get("module") == "<python>")


def scenario(name):
    return run([PYTHON, SCRIPT, name], **PRELOADED)


class Frames(unittest.TestCase):
    def test_a_finding_shows_the_line_of_the_script(self):
        result = scenario("launch")
        self.assertEqual((result.status, result.finding["kind"]), (1, "host-pointer-to-kernel"))
        self.assertEqual(places(result.finding["stack"]), [at("launch"), at("top")])
        self.assertEqual([frame["function"] for frame in result.finding["stack"]], ["launch", "<module>"])
        self.assertIn(f"{at('launch')[1]} |     cuda.cuLaunchKernel(*BAD_LAUNCH)", result.err)
        self.assertIn("#0 launch %s:%d\n" % at("launch"), result.err)
        self.assertIn("Compile the kernel with -lineinfo", result.err)
        self.assertNotIn("Build with -g", result.err)

    def test_callbacks_generators_and_constructors(self):
        marks = ("launch", "generator", "generator", "constructor", "nested", "top")
        self.assertEqual(places(scenario("nested").finding["stack"]), [at(mark) for mark in marks])

    def test_lines_with_one_native_stack_are_told_apart(self):
        found = [(places(finding["stack"])[0], finding["count"]) for finding in scenario("two_lines").findings]
        self.assertEqual(found, [(at("first launch"), 50), (at("second launch"), 50)])

    def test_each_allocation_has_its_own_line(self):
        result = scenario("allocations")
        found = [places(finding["pointer"]["allocation"]["stack"])[0] for finding in result.findings]
        self.assertEqual(found, [at("first allocation"), at("second allocation")])
        self.assertIn("allocated at %s:%d" % at("second allocation"), result.err)

    def test_code_that_has_been_freed(self):
        self.assertEqual(places(scenario("regenerated").finding["pointer"]["allocation"]["stack"])[0], ("cell.py", 14))

    def test_file_names_stay_text(self):
        files = [finding["stack"][0]["file"] for finding in scenario("named").findings]
        self.assertEqual(files, ["caf\xe9.py", "\u8a13\u7df4.py", "\U0001f680.py"])

    def test_the_script_is_quoted_rather_than_a_package(self):
        result = scenario("through_package")
        self.assertEqual(places(result.finding["stack"])[:2], [("library.py", 2), at("package")])
        self.assertIn(f"{at('package')[1]} | ", result.err)

    def test_two_bugs_under_one_line_of_the_script(self):
        found = [places(finding["stack"])[0] for finding in scenario("two_bugs_in_a_package").findings]
        self.assertEqual(found, [("library.py", 2), ("library.py", 3)])

    def test_a_deep_stack_keeps_its_innermost_frames(self):
        frames = python_places(scenario("deep").finding["stack"])
        self.assertEqual((frames[0], len(frames)), (at("launch"), 64))

    def test_host_access_to_device_memory(self):
        self.assertEqual(python_places(scenario("host_access").finding["stack"]), [at("host access"), at("top")])


class Threads(unittest.TestCase):
    def test_with_the_gil_held(self):
        self.assertEqual(places(scenario("holding_the_gil").finding["stack"])[0], at("holding"))

    def test_each_thread_has_its_own_frames(self):
        finding = scenario("threads").finding
        self.assertEqual((places(finding["stack"])[0], finding["count"]), (at("thread"), 80))
        self.assertNotIn(at("top"), places(finding["stack"]))

    def test_a_thread_that_python_does_not_know(self):
        result = scenario("foreign_thread")
        self.assertEqual((result.finding["kind"], python_places(result.finding["stack"])), ("invalid-free", []))
        self.assertNotIn("Build with -g", result.err)

    def test_calls_during_and_after_shutdown(self):
        for _ in range(3):
            result = scenario("shutdown")
            found = {finding["kind"]: python_places(finding["stack"]) for finding in result.findings}
            self.assertEqual((result.status, found), (1, {"host-pointer-to-kernel": [at("launch")], "invalid-free": []}), result.err)


class Extension(ScenarioTest):
    source = "extension.cu"

    def test_its_own_line_stands_above_the_scripts(self):
        code = "import ctypes, sys\nhost = (ctypes.c_float * 256)()\nctypes.CDLL(sys.argv[1]).fill(host, 256)"
        result = run([PYTHON, "-c", code, self.binary("-shared", "-Xcompiler", "-fPIC")], **PRELOADED)
        self.assert_at(result.finding["stack"][:1], "extension")
        self.assertEqual(places(result.finding["stack"])[1:], [("<string>", 3)])


class Embedded(unittest.TestCase):
    def test_python_loaded_after_cuda(self):
        query = "import sysconfig as s; print('%s/libpython%s.so.1.0' % tuple(s.get_config_vars('LIBDIR', 'LDVERSION')))"
        library = subprocess.run([PYTHON, "-c", query], capture_output=True, text=True, check=True).stdout.strip()
        if not Path(library).exists():
            self.skipTest("this Python has no shared library")
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["cc", "-g", FOLDER / "embedder.c", "-ldl", "-o", f"{folder}/embedder"], check=True)
            code = f"import runpy, sys; sys.argv = ['', 'launch']; runpy.run_path({str(SCRIPT)!r})"
            stack = run([f"{folder}/embedder", library, code], **PRELOADED).finding["stack"]
        self.assertEqual((places(stack)[:2], stack[-1]["function"]), ([at("launch"), at("top")], "main"))


if __name__ == "__main__":
    unittest.main()
