"""deep=1 for what frameworks do: pools, PTX that is no entry of a fatbin, and modules that come and go."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import test_hidden_code
from harness import APPS, COMPILER_ENVIRONMENT, build, gpu_architecture
from test_deep import OUT_OF_BOUNDS, DeepTest, offset_of

KERNELS, LINKED = "deep_kernels.cu", "deep_linked.cu"


class FrameworkTest(DeepTest):
    source = "deep_frameworks.cu"
    code_flags: tuple[str, ...] = ("-cubin", "-lineinfo")

    def framework(self, name, options="", **environment):
        code = build(APPS / "scenarios" / KERNELS, f"-arch=sm_{gpu_architecture() if self.on_gpu else 90}", *self.code_flags)
        return self.deep(name, options, CODE=code, **environment)

    def clean(self, name, options="", **environment):
        result = self.framework(name, options, **environment)
        self.assert_clean(result)
        self.assertEqual(result.report["coverage"]["deep"]["unchanged"], [])
        return result

    def twins(self, name, mark, kind=OUT_OF_BOUNDS, source=KERNELS):
        self.clean(name)
        finding = self.framework(name, BUG=1).finding
        self.assert_verdict(finding, kind, evidence="observed")
        self.assert_at(finding["device_stack"], mark, source)
        return finding


class Pools(FrameworkTest):
    def assert_just_past(self, finding, size):
        pointer = finding["pointer"]
        self.assertEqual((pointer["origin"], pointer["allocation"]["size"], offset_of(finding)), ("pool-block", size, size))

    def test_bounds_are_the_blocks(self):
        self.assert_just_past(self.twins("block_as_argument", "last"), 400)
        self.assert_just_past(self.twins("block_from_memory", "slot"), 400)

    def test_a_freed_block(self):
        self.twins("freed_block", "slot", "use-after-free")

    def test_the_end_of_one_block_is_the_start_of_the_next(self):
        self.clean("end_of_a_block")

    def test_each_launch_is_judged_by_the_blocks_that_it_was_issued_with(self):
        finding = self.twins("reused", "slot")
        self.assertEqual(finding["count"], 40)
        self.assert_just_past(finding, 40)

    def test_a_launch_may_hear_of_a_later_block(self):
        self.clean("lent_after_the_launch")

    def test_a_graph_has_the_blocks_of_its_capture(self):
        finding = self.twins("working_memory", "last")
        self.assert_just_past(finding, 40)

    def test_over_65536_blocks(self):
        self.assert_just_past(self.framework("many_blocks", BUG=1).finding, 16)


class InsideTheCubin(FrameworkTest):
    def test_launch_attributes_and_those_of_the_function(self):
        self.assertEqual(self.twins("triton", "shared")["variable"]["size"], 64000)

    def test_from_a_file_and_in_a_graph(self):
        self.assertTrue(self.twins("inductor", "put", source=LINKED)["kernel"]["in_graph"])

    def test_a_library_that_is_unloaded_at_once(self):
        self.assertEqual(self.twins("library", "put", source=LINKED)["kernel"]["code"], "ptx-in-cubin")

    def test_the_modules_own_variables(self):
        self.assertEqual(self.twins("variable", "variable")["variable"], {"name": "table", "size": 16, "offset": 16})

    def test_recursion(self):
        self.assertEqual(offset_of(self.twins("recursion", "recursion")), 40)

    def test_what_is_compiled_assembles(self):
        """The stand-in would take what no assembler does. What it gives as a cubin is the PTX, after the cache's digest."""
        self.needs_stand_in()
        with tempfile.TemporaryDirectory() as folder:
            self.clean("variable", f"cache={folder}")
            texts = [path.read_bytes()[32:].rstrip(b"\0") for path in Path(folder).iterdir()]
            self.assertTrue(any(b"in_variable_ptrguard_checked" in text for text in texts))
            for text in texts:
                Path(folder, "in.ptx").write_bytes(text)
                subprocess.run(["nvcc", "-arch=sm_90", "-rdc=true", "-Xptxas=-O1", "-cubin", "in.ptx"], cwd=folder, check=True,
                               env=COMPILER_ENVIRONMENT)


class LinkedCubin(InsideTheCubin):
    code_flags = (*InsideTheCubin.code_flags, "-rdc=true", "-dlink", "-DLINKED", str(APPS / "scenarios" / LINKED))


class Reach(FrameworkTest):
    def assert_all_checked(self, result):
        self.assert_clean(result)
        coverage = result.report["coverage"]
        self.assertEqual((coverage["launches_deep"], coverage["deep"]["unchanged"]), (coverage["launches_seen"], []))

    def test_separate_compilation(self):
        for has_entry in (True, False):
            with self.subTest(has_entry=has_entry):
                program = self.binary("-rdc=true", str(APPS / "scenarios/hidden_other.cu"), ptx=has_entry, source="hidden.cu")
                self.assert_all_checked(self.deep("correct", "check_proven=1", program))

    @unittest.skipUnless(test_hidden_code.HAS_COMPILERS, "NVRTC or nvJitLink is missing")
    def test_compiled_at_run_time(self):
        program = self.binary(*test_hidden_code.COMPILER_PATHS, source="compiled.cu")
        for name in ("nvrtc", "link", "lto", "driver_link"):
            with self.subTest(name), tempfile.TemporaryDirectory() as cache:
                self.assert_all_checked(self.deep(name, f"check_proven=1:cache={cache}", program, COUNT=33,
                                                  SM=gpu_architecture() if self.on_gpu else 90))

    def test_without_a_compiler_the_kernel_runs_unchanged_and_is_named(self):
        self.needs_stand_in()
        result = self.framework("variable", CUDA_DISABLE_PTX_JIT=1)
        self.assert_clean(result)
        self.assertRegex(result.err, "not checked: accesses inside in_variable: .* the driver would not compile it")


class ConstantTables(DeepTest):
    source = "deep_tables.cu"

    def test_a_module_is_not_compiled_for_their_sake(self):
        self.assertEqual(self.deep("idle").report["coverage"]["deep"]["compilations"], 0)

    def test_a_checked_copy_draws_the_same_numbers(self):
        for name in ("xorwow", "mrg"):
            with self.subTest(name):
                result = self.deep(name)
                self.assert_clean(result)
                self.assertEqual((result.report["coverage"]["launches_deep"], result.out), (1, self.deep(name, "deep=0").out))
                self.assert_at(self.deep(name, BUG=1).finding["device_stack"], "bin")

    def test_once_the_host_may_change_a_table_the_original_runs(self):
        result = self.deep("changed")
        self.assertEqual(result.out, self.deep("changed", "deep=0").out)
        self.assertNotEqual(result.out.split()[:8], result.out.split()[8:16])
        self.assertIn("a table of a large module, which the host might change", result.err)


class Proofs(FrameworkTest):
    def test_a_launch_that_is_proven_in_bounds_runs_the_original(self):
        for options, counts in (("", (2, 0)), ("check_proven=1", (0, 2))):
            with self.subTest(options):
                coverage = self.clean("provable", options).report["coverage"]
                self.assertEqual((coverage["deep"]["launches_proven"], coverage["launches_deep"]), counts)

    def test_the_repeats_of_a_launch_that_has_passed_run_the_original(self):
        for options, counts in (("", (5, 1)), ("check_proven=1", (0, 6))):
            with self.subTest(options):
                coverage = self.clean("repeated", options, CHANGE="nothing").report["coverage"]
                self.assertEqual((coverage["deep"]["launches_proven"], coverage["launches_deep"]), counts)

    def test_a_launch_that_differs_is_checked_each_time_that_it_fails(self):
        for change in ("block", "grid", "pointer", "number"):
            with self.subTest(change):
                finding = self.framework("repeated", CHANGE=change).finding
                self.assert_at(finding["device_stack"], "scaled", KERNELS)
                self.assertEqual((finding["kind"], finding["count"]), (OUT_OF_BOUNDS, 3))

    def test_a_launch_whose_addresses_depend_on_memory_is_always_checked(self):
        self.twins("repeated_with_other_data", "put", source=LINKED)


class Unloading(FrameworkTest):
    def test_checked_copies_go_with_their_modules(self):
        result = self.clean("many_modules", MODULES=20)
        deep = result.report["coverage"]["deep"]
        self.assertEqual((len(re.findall("^modules ", result.out, re.M)), deep["kernels_rewritten"], deep["copies_held"]), (10, 20, 0))


if __name__ == "__main__":
    unittest.main()
