"""Scopes: each learns of its own findings, through ptrguard.h, its Python module and its listener for GoogleTest."""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import APPS, COMMAND, COMPILER_ENVIRONMENT, PREFIX, PRELOAD, ROOT, STAND_IN, ScenarioTest, not_under_a_sanitizer, run
from job_harness import JobTest

PYTHON_PATH = f"{Path(__file__).resolve().parent}/python:{PREFIX}/lib/ptrguard/python"
PRELUDE = """
import contextlib, json, subprocess, sys, threading, time
from ptrguard import scopes

@contextlib.contextmanager
def scope(name, expect=None, ignore=None):
    scopes.begin(name)
    if expect: scopes.expect(expect)
    if ignore: scopes.ignore(ignore)
    yield
    scopes.end()
    print(json.dumps([name, [finding._asdict() for finding in scopes.findings()]]), flush=True)
"""
HOST, DOUBLE, OVERFLOW = "host-pointer-to-kernel", "double-free", "kernel-out-of-bounds"


class ScopeTest(JobTest):
    def script(self, text, *flags, options="", imports="import gpu_work as gpu\n", **environment):
        """Sets `told`: for each scope, the findings that were read at its end."""
        mode = ["--deep"] if self.on_gpu else [] if "NOGPU_PLAIN" in environment else ["--no-gpu"]
        script = self.write("script.py", PRELUDE + imports + textwrap.dedent(text))
        result = run([COMMAND, "run", *mode, *flags, sys.executable, script], f"execute=auto:portable=1:{options}",
                     PYTHONPATH=PYTHON_PATH, **environment)
        self.assertNotIn("Traceback", result.err)
        self.told = dict(map(json.loads, result.out.splitlines()))
        return result

    def kinds(self):
        return {name: [finding["kind"] for finding in findings] for name, findings in self.told.items()}


class Scopes(ScopeTest):
    def test_a_finding_that_recurs_is_told_to_each_scope_once(self):
        result = self.script("""
            for name in ("a", "clean", "b"):
                with scope(name):
                    for _ in range(3):
                        gpu.correct() if name == "clean" else (gpu.host_pointer(), gpu.double_free())
            """)
        self.assertEqual(self.kinds(), {"a": [HOST, DOUBLE], "clean": [], "b": [HOST, DOUBLE]})
        self.assertEqual([(finding["count"], finding["scopes"]) for finding in result.findings], [(6, ["a", "b"])] * 2)
        self.assertEqual([(told[0]["fails"], told[0]["was_shown"]) for told in (self.told["a"], self.told["b"])], [(1, 1), (1, 0)])
        self.assertIn("  during b\n", self.told["b"][0]["text"])
        self.assertEqual((result.status, result.err.count(self.told["a"][0]["text"])), (1, 1))

    def test_the_findings_of_earlier_scopes_use_up_no_budget(self):
        result = self.script("""
            for number in range(120):
                with scope(str(number)):
                    assert gpu.host_pointer(number) != 0
            """, options="execute=off")
        self.assertEqual(list(self.kinds().values()), [[HOST]] * 120)
        self.assertEqual((len(result.finding["scopes"]), result.finding["scopes_complete"]), (100, False))

    def test_what_is_expected_is_refused_and_fails_nothing(self):
        result = self.script("""
            with scope("expects", expect="Host_Pointer_To_Kernel"):
                assert gpu.host_pointer() != 0
            with scope("ignores", ignore="*"):
                gpu.double_free()
            """, options="on_error=abort")
        self.assertEqual([(finding["is_expected"], finding["fails"]) for finding in self.told["expects"]], [(True, False)])
        self.assertEqual((result.status, result.findings, self.told["ignores"]), (0, [], []))
        self.assertEqual([(finding["scopes"], finding["suppressed_by"]) for finding in result.report["suppressed"]],
                         [(["expects"], f"{HOST}:(expected in its scope)"), (["ignores"], f"{DOUBLE}:(ignored in its scope)")])

    def test_an_excuse_covers_one_scope_and_one_kind(self):
        self.needs_stand_in()  # the launch that is ignored would fault
        result = self.script("""
            for name, excuse in dict(before={}, expects={"expect": "host-pointer-to-kernel"}, after={},
                                     ignores={"ignore": "host-pointer-to-kernel"}, other={"expect": "leak"}).items():
                with scope(name, **excuse):
                    assert (gpu.host_pointer() == 0) == (name == "ignores"), name
            """)
        self.assertEqual({name: [finding["fails"] for finding in told] for name, told in self.told.items()},
                         {"before": [True], "expects": [False], "after": [True], "ignores": [], "other": [True]})
        self.assertEqual((result.status, result.finding["scopes"]), (1, ["before", "after", "other"]))

    def test_suppressed_and_baselined_findings_are_named_and_not_told(self):
        text = "with scope('a'): gpu.host_pointer(), gpu.double_free()"
        baseline = self.write("baseline.json", self.script(text).report)
        result = self.script(text.replace("'a'", "'b'"), "--baseline", baseline, "--suppressions", self.write("s", f"{DOUBLE}:*"))
        self.assertEqual((result.status, self.kinds()), (0, {"b": []}))
        self.assertEqual([result.report[name][0]["scopes"] for name in ("baselined", "suppressed")], [["b"], ["b"]])

    def test_a_warning_fails_only_if_the_run_says_so(self):
        for flags, fails in (((), False), (("--fail-on", "warning"), True)):
            result = self.script("with scope('a'): gpu.only_warned_of()", *flags)
            self.assertEqual(([(told["severity"], told["fails"]) for told in self.told["a"]], result.status), ([("warning", fails)], fails))

    def test_threads_and_descendants_are_in_the_scope(self):
        result = self.script("""
            import multiprocessing
            def free_twice():
                import gpu_work
                gpu_work.cuda.cuCtxSetCurrent(gpu_work.context)
                gpu_work.double_free()
            child = ["sh", "-c", "$0 -c 'import gpu_work; gpu_work.double_free()'; exit $?", sys.executable]
            with scope("starts a pool"):
                pool = multiprocessing.get_context("fork").Pool(1)
            for name in ("pool", "pool again"):
                with scope(name):
                    pool.apply(free_twice)
            with scope("child"):
                assert subprocess.call(child) == 1
            with scope("excused child", expect="double-free"):
                assert subprocess.call(child) == 0
            with scope("thread"):
                thread = threading.Thread(target=free_twice)
                thread.start(), thread.join()
            """, imports="")
        self.assertEqual(self.kinds(), {"starts a pool": [],
                                        **dict.fromkeys(["pool", "pool again", "child", "excused child", "thread"], [DOUBLE])})
        self.assertEqual(sorted(finding["scopes"] for report in result.reports for finding in report["findings"]),
                         [["child"], ["pool", "pool again"], ["thread"]])

    @not_under_a_sanitizer
    def test_a_withheld_finding_outlives_a_crash(self):
        result = self.script("""
            scopes.withhold_findings()
            with scope("read"):
                gpu.double_free()
            with scope("dies"):
                gpu.host_access()
            """)
        self.assertEqual((result.status, f"[{DOUBLE}]" in result.err), (-signal.SIGSEGV, False))
        self.assertEqual(result.err.count("[host-access-to-device]\n  during dies\n"), 1, result.err)

    def test_with_a_plain_preload_and_with_none(self):
        script = self.write("script.py", PRELUDE + "import gpu_work\nscopes.withhold_findings()\nwith scope('a'): gpu_work.double_free()")
        for preload, expected in ((PRELOAD, [DOUBLE]), ("", [])):
            result = run([sys.executable, script], **{**self.preloaded(), "LD_PRELOAD": preload}, PYTHONPATH=PYTHON_PATH)
            self.assertEqual([finding["kind"] for finding in json.loads(result.out)[1]], expected)
            self.assertEqual((result.status, result.err.count("during a")), (len(expected), len(expected)))

    def test_names_reach_every_format_as_text(self):
        self.needs_stand_in()
        import jsonschema  # here, since a machine with a GPU need not have it

        odd = 'test[<a> & "b"\n\u00e9]'
        reports = [self.write(f"{i}.json", self.script(f"for name in {names!r}:\n  with scope(name): gpu.double_free()").report)
                   for i, names in enumerate((["a", odd], ["a", "c"]))]
        merged = self.merged(*reports)
        jsonschema.validate(merged, json.loads((ROOT / "schema/report.schema.json").read_text()))
        self.assertEqual([finding["scopes"] for finding in merged["findings"]], [["a", odd, "c"]])
        shown = odd.replace("\n", "\\x0a")
        self.assertIn(f"during a, {shown}, c.", self.command("report", *reports).stdout)
        cases = ElementTree.fromstring(self.command("report", "--format", "junit", *reports).stdout).iter("testcase")
        self.assertEqual([(case.get("classname"), case[0].tag) for case in cases], [(name, "failure") for name in ("a", shown, "c")])
        unnamed = self.write("unnamed.json", self.script("gpu.double_free()").report)
        named, plain = (json.loads(self.command("report", "--format", "sarif", *given).stdout)["runs"][0]["results"][0]
                        for given in (reports, [unnamed]))
        self.assertEqual((named["properties"]["scopes"], named["partialFingerprints"]), (["a", odd, "c"], plain["partialFingerprints"]))


class LateFindings(ScopeTest):
    def in_each_mode(self, text):
        plain = {"LD_LIBRARY_PATH": STAND_IN, "NOGPU_PLAIN": 1, "options": "deep=1:cache=off:cupti=off"}
        for mode in [{}] if self.on_gpu else [{}, plain]:
            yield self.script(text, **mode)

    def test_the_end_of_a_scope_waits_for_its_work(self):
        for result in self.in_each_mode("""
                for name in ("a", "b"):
                    with scope(name):
                        gate = gpu.Gate()
                        gpu.overflow(gate)
                        threading.Timer(0.2, gate.open).start()
                    with scope("after " + name):
                        gpu.cuda.cuCtxSynchronize()
                """):
            self.assertEqual(self.kinds(), {"a": [OVERFLOW], "after a": [], "b": [OVERFLOW], "after b": []})
            self.assertEqual(result.finding["scopes"], ["a", "b"])

    def test_work_that_outlasts_its_scope_still_belongs_to_it(self):
        for result in self.in_each_mode("""
                for name, excuse in (("a", None), ("b", None), ("excused", "kernel-out-of-bounds")):
                    scopes.begin(name)
                    if excuse: scopes.expect(excuse)
                    gate = gpu.Gate()
                    gpu.overflow(gate)
                    with scope("after " + name):
                        gate.open()
                        gpu.cuda.cuCtxSynchronize()
                """):
            self.assertEqual([[(finding["scope"], finding["fails"]) for finding in told] for told in self.told.values()],
                             [[("a", True)], [("b", True)], [("excused", False)]])
            self.assertEqual(result.finding["scopes"], ["a", "b"])


class GoogleTest(ScenarioTest):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        built = subprocess.run(["c++", "-g1", "-Wall", "-Wextra", "-Wshadow", "-Werror", f"-I{PREFIX}/include",
                                APPS / "scenarios/googletest.cc", "-lgtest_main", "-lgtest", "-pthread", STAND_IN / "libcuda.so.1",
                                "-o", cls.folder / "tests"],
                               env=COMPILER_ENVIRONMENT, capture_output=True, text=True)
        assert built.returncode == 0, built.stderr

    def outcomes(self, *flags, checked=True):
        launcher = [COMMAND, "run", *([] if self.on_gpu else ["--no-gpu"])] if checked else []
        result = run([*launcher, self.folder / "tests", f"--gtest_output=xml:{self.folder}/out.xml", *flags], "execute=auto",
                     **({} if checked or self.on_gpu else {"LD_LIBRARY_PATH": STAND_IN}))
        cases = ElementTree.parse(self.folder / "out.xml").iter("testcase")
        return result, {case.get("name"): "".join(failure.text for failure in case.iter("failure")) for case in cases}

    def test_a_finding_fails_its_test_with_the_report(self):
        result, failures = self.outcomes("--gtest_brief=1")
        self.assertEqual((result.status, [name for name, text in failures.items() if not text]), (1, ["Correct", "Expected", "Ignored"]))
        for name in ("Bad.First", "Bad.Again", "Bad.OnAThread", "Fixture.InTheDestructor"):
            self.assertIn(f"memory freed twice [double-free]\n  during {name}\n", failures[name.split(".")[1]])
            self.assertIn(f"[  FAILED  ] {name}", result.out)
        self.assertIn("was expected to cause double-free, and did not", failures["ExpectsInVain"])
        self.assertIn("the nearest is 'double-free'", failures["Misspelt"])
        self.assertIn("ignored only within a test", result.out)
        self.assertNotIn("[double-free]", result.err)

    def test_expected_findings_leave_the_run_green(self):
        result, failures = self.outcomes("--gtest_filter=Good.*", "--gtest_repeat=2")
        self.assertEqual((result.status, len(failures), result.report["summary"]["suppressed"]), (0, 3, 2), result.out + result.err)

    def test_without_ptrguard_nothing_fails(self):
        result, _ = self.outcomes(checked=False)
        self.assertEqual((result.status, "[  SKIPPED ] 3 tests" in result.out), (0, True), result.out)

    def test_the_header_is_c(self):
        program = '#include "ptrguard.h"\nint main(void) { ptrguard_scope_begin("a"); ptrguard_withhold_findings();\n' \
            'ptrguard_scope_end(); return ptrguard_next_finding() ? 9 : ptrguard_is_running() + 2 * !!ptrguard_scope_ignore("?"); }\n'
        subprocess.run(["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{PREFIX}/include", "-x", "c", "-", "-o",
                        self.folder / "plain"], input=program, text=True, check=True, env=COMPILER_ENVIRONMENT)
        self.assertEqual([run([self.folder / "plain"], LD_PRELOAD=preload).status for preload in ("", PRELOAD)], [0, 3])


if __name__ == "__main__":
    unittest.main()
