"""What checked copies check: each bug beside its nearest correct twin, and random kernels in every mode."""

import sys
import unittest
from pathlib import Path

import test_deep
from harness import PRELOAD, STAND_IN, gpu_architecture, run

sys.path.insert(0, str(Path(__file__).parent / "python"))
import random_accesses  # noqa: E402

OUT_OF_BOUNDS, MISALIGNED = "kernel-out-of-bounds", "misaligned-pointer"


class Checks(test_deep.DeepTest):
    source = "deep_checks.cu"

    def twins(self, name, kind, mark=None, ends=True):
        """The bug's one finding. Both it and its twin get to the value 7, if they print one."""
        command, options = [self.binary(*self.flags), name], f"{self.options}:deep=1:check_proven=1:cache=off"
        twin, self.result = run([*command, "twin"], options, **self.preloaded()), run(command, options, **self.preloaded())
        self.assertEqual(twin.findings, [], twin.err)
        self.assert_verdict(self.result.finding, kind, evidence="observed")
        self.assert_at(self.result.finding["device_stack"], mark or name)
        for result in (twin, self.result) if ends else ():
            self.assertRegex(result.out, "^(value 7\n)?last error 0\nsynchronize 0\n$")
        return self.result.finding

    def test_a_jump_is_made_whether_or_not_it_may_be_meant(self):
        self.assertEqual(self.twins("jump", OUT_OF_BOUNDS, "by_grid")["access"]["lands_in"]["size"], 400)
        self.assertNotIn("skipped", self.result.err)

    def test_a_wild_index_that_lands_in_the_window_of_shared_memory_is_skipped(self):
        self.twins("window", OUT_OF_BOUNDS)
        self.assertIn("skipped", self.result.err)

    def test_a_vector_over_the_end_is_written(self):
        self.assertEqual(self.twins("straddle", OUT_OF_BOUNDS)["access"]["size"], 16)

    def test_local_arrays(self):
        for name in ("local", "callee"):
            with self.subTest(name):
                variable = self.twins(name, OUT_OF_BOUNDS)["variable"]
                self.assertEqual((variable["size"], variable["offset"]), (32, 32))

    def test_alignment(self):
        for name in ("argument", "offset", "stride", "shared"):
            with self.subTest(name):
                self.assertEqual(self.twins(name, MISALIGNED)["count"], 1)

    def test_the_device_heap(self):
        for name, kind, mark, size in (("heap", OUT_OF_BOUNDS, None, 20), ("stored_piece", OUT_OF_BOUNDS, "by_table", 40),
                                       ("early", "use-after-free", None, 16), ("freed_piece", "use-after-free", "by_table", 40),
                                       ("large_piece", OUT_OF_BOUNDS, None, 1 << 19)):
            with self.subTest(name):
                self.assertEqual(self.twins(name, kind, mark)["pointer"]["allocation"]["size"], size)

    def test_a_bad_free_is_left_out(self):
        for name, kind, mark in (("double_free", "double-free", "free"), ("inner_free", "invalid-free", "free"),
                                 ("foreign_free", "mismatched-free", None)):
            with self.subTest(name):
                self.twins(name, kind, mark)

    def test_a_null_result_of_malloc(self):
        self.assertIn("cudaLimitMallocHeapSize", self.twins("null", "null-pointer-to-kernel")["hint"])

    def needs_bulk_copies(self):
        if self.on_gpu and gpu_architecture() < 90:
            self.skipTest("this GPU has no bulk copies")

    def test_a_skipped_bulk_copy_signals_its_barrier(self):
        self.needs_bulk_copies()
        for name, kind in (("bulk_to", OUT_OF_BOUNDS), ("bulk_from", OUT_OF_BOUNDS), ("bulk_aligned", MISALIGNED)):
            with self.subTest(name):
                self.assertEqual(self.twins(name, kind, "bulk")["access"]["size"], 128)

    def test_only_a_box_that_leaves_its_memory_is_an_error(self):
        """The executor gives up at the copy itself, after the check."""
        self.needs_bulk_copies()
        for name in ("large_map", "clipped_box"):
            with self.subTest(name):
                finding = self.twins(name, OUT_OF_BOUNDS, "box", ends=self.on_gpu)
                self.assertEqual((test_deep.offset_of(finding), finding["access"]["size"]), (20 * 64 + 48, 16))


class RandomAccesses(test_deep.DeepTest):
    SEEDS = range(24)

    def outcome(self, options, environment):
        command = [sys.executable, random_accesses.__file__, self.SEEDS.start, len(self.SEEDS)]
        result = run(command, f"{options}:on_error=continue", **environment)
        self.assertEqual(len(result.out.splitlines()), len(self.SEEDS), result.err)
        verdicts = {(finding["kernel"]["name"], finding["kind"], finding["device_stack"][0]["line"]) for finding in result.findings}
        return result, verdicts

    def test_every_mode_gives_the_same_memory_and_verdicts(self):
        planted = {(f"kernel_{seed}", random_accesses.planted_kind(seed), random_accesses.BAD_LINE) for seed in self.SEEDS if seed % 2}
        stand_in = {"LD_PRELOAD": PRELOAD, "LD_LIBRARY_PATH": STAND_IN}
        executed, of_executor = self.outcome("execute=all", stand_in)
        checked, of_copies = self.outcome(f"{self.options}:deep=1:check_proven=1:cache=off", self.preloaded())
        of_rehearsal = self.outcome("execute=off", stand_in)[1]
        self.assertEqual(checked.out.splitlines(), executed.out.splitlines())
        self.assertEqual(of_executor, planted, executed.err)
        self.assertEqual(of_copies, planted, checked.err)
        self.assertLessEqual(of_rehearsal, planted)
        self.assertTrue(of_rehearsal)
        self.assertEqual(checked.report["coverage"]["deep"]["unchanged"], [])


if __name__ == "__main__":
    unittest.main()
