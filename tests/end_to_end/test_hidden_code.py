"""Kernels with no PTX entry of their own: inside a cubin, linked from several files, or compiled as the program runs."""

import shutil
import stat
import tempfile
import unittest
from pathlib import Path

from harness import APPS, COMMAND, SANITIZER, TOOLKIT, ScenarioTest, gpu_architecture, line_of, places, run

OUT_OF_BOUNDS = "kernel-out-of-bounds"
HAS_COMPILERS = all((TOOLKIT / "include" / header).exists() for header in ("nvJitLink.h", "nvrtc.h"))
COMPILER_PATHS = ("-Xlinker", f"-rpath={TOOLKIT}/lib64:{TOOLKIT}/lib", "-Xlinker", "--enable-new-dtags")


def sources(result):
    return {kernel["code"] for kernel in result.report["coverage"]["kernels"]}


class InsideTheCubin(ScenarioTest):
    source = "hidden.cu"
    has_entry, code = False, "ptx-in-cubin"

    def program(self):
        flags = ["-DSAME_ROWS"] if self.has_entry else []
        return self.binary("-rdc=true", *flags, str(APPS / "scenarios/hidden_other.cu"), ptx=self.has_entry)

    def overflow(self, name):
        finding = self.scenario(name, binary=self.program()).finding
        self.assert_verdict(finding, OUT_OF_BOUNDS)
        self.assertEqual((finding["kernel"]["code"], finding["kernel"]["has_ptx"]), (self.code, True))
        return finding

    def assert_frames(self, finding, *frames):
        self.assertEqual(places(finding["device_stack"]), [(file, line_of(file, mark)) for file, mark, _ in frames])
        self.assertEqual([frame["function"].split("(")[0] for frame in finding["device_stack"]], [name for _, _, name in frames])

    def test_an_inlined_function_has_its_line_and_its_callers(self):
        self.assert_frames(self.overflow("inlined"), (self.source, "put", "put"), (self.source, "inlined", "inlined"))

    def test_a_call_leads_into_another_file(self):
        self.assert_frames(self.overflow("other_file"), ("hidden_other.cu", "put_here", "put_here"),
                           ("hidden_other.cu", "elsewhere", "store_elsewhere"), (self.source, "call", "calls_other_file"))

    def test_an_extern_variable_has_the_size_of_its_definition(self):
        self.assertEqual(self.overflow("table")["variable"], {"name": "table", "size": 32, "offset": 32})

    def test_correct_launches_are_clean(self):
        result = self.scenario("correct", binary=self.program())
        self.assert_clean(result)
        self.assertEqual((sources(result), result.report["coverage"]["launches_rehearsed"]), ({self.code}, 4))

    def test_doctor_names_each_kernels_source(self):
        text = " ".join(run([COMMAND, "doctor", self.program()]).out.split())
        for kernel in ("inlined(int*)", "fills_table()"):
            self.assertIn(f"{'PTX entry' if self.has_entry else 'PTX in cubin'} {kernel}", text)
        self.assertIn("device yes", text)
        self.assertNotIn("that deep=1 needs", text)


class LinkedEntries(InsideTheCubin):
    has_entry, code = True, "ptx-entry"


class ChosenByTheLinker(ScenarioTest):
    source = "hidden.cu"

    def test_the_weak_function_that_runs_keeps_its_proofs(self):
        for has_entry in (False, True):
            with self.subTest(has_entry=has_entry):
                program = self.binary("-rdc=true", str(APPS / "scenarios/hidden_other.cu"), ptx=has_entry)
                finding = self.scenario("short_rows", binary=program).finding
                self.assert_verdict(finding, OUT_OF_BOUNDS)
                self.assertEqual(int(finding["access"]["address"], 16) - int(finding["pointer"]["address"], 16), 63 * 4)


@unittest.skipUnless(HAS_COMPILERS, "NVRTC or nvJitLink is missing")
class CompiledAtRunTime(ScenarioTest):
    source = "compiled.cu"

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.cache = self.folder / "cache"

    def compiled(self, name, count=32, options="", **environment):
        program = self.binary(*COMPILER_PATHS)
        return self.scenario(name, f"cache={self.cache}:{options}", program, COUNT=count, CUBIN=self.folder / "fill.cubin",
                             SM=gpu_architecture() if self.on_gpu else 90, **environment)

    def assert_proven(self, name, code="kept-ptx", options=""):
        result = self.compiled(name, options=options)
        self.assert_verdict(result.finding, OUT_OF_BOUNDS)
        self.assertEqual(sources(result), {code})
        return result

    def test_nvrtc_however_it_is_found(self):
        for name in ("nvrtc", "own_handle", "default_scope"):
            with self.subTest(name):
                shutil.rmtree(self.cache, ignore_errors=True)
                self.assert_proven(name)
        self.assert_clean(self.compiled("nvrtc", 33))

    def test_a_cubin_with_lines_needs_no_cache(self):
        self.assertEqual(places(self.assert_proven("with_lines", "ptx-in-cubin").finding["device_stack"])[0], ("fill.cu", 1))
        self.assertFalse(self.cache.exists())

    def test_nvjitlink(self):
        for name in ("link", "lto"):
            with self.subTest(name):
                self.assert_proven(name)
                self.assert_clean(self.compiled(name, 33))

    def test_the_drivers_linker(self):
        self.needs_gpu()
        self.assert_proven("driver_link")
        self.assert_clean(self.compiled("driver_link", 33))

    def test_a_later_run_finds_it_by_the_cubin(self):
        self.compiled("save")
        for name in ("load_module", "load_library"):
            with self.subTest(name):
                self.assert_proven(name)
        self.assertEqual([stat.S_IMODE(path.stat().st_mode) for path in (self.cache, *self.cache.iterdir())], [0o700, 0o600])
        for path in self.cache.iterdir():
            path.write_bytes(path.read_bytes().replace(b"%tid.x", b"%tid.y"))
        damaged = self.compiled("load_module", 33)
        self.assert_clean(damaged)
        self.assertNotIn("kept-ptx", sources(damaged))

    def test_the_cubin_is_what_it_would_be_without_ptrguard(self):
        self.compiled("save")
        seen = (self.folder / "fill.cubin").read_bytes()
        self.compiled("save", LD_PRELOAD=SANITIZER)
        self.assertEqual((self.folder / "fill.cubin").read_bytes(), seen)

    def test_with_no_cache_it_lasts_for_the_run(self):
        for options in ("cache=off", "cache=/dev/null/cache", "cache_size=10"):
            with self.subTest(options):
                self.assert_proven("nvrtc", options=options)
        self.assertFalse(self.cache.exists())


if __name__ == "__main__":
    unittest.main()
