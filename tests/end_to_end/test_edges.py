"""Accesses at the edges of allocations: each correct idiom beside its nearest bug."""

import unittest

from harness import APPS, ScenarioTest

OUT_OF_BOUNDS = "kernel-out-of-bounds"
JUMPS = ("into_argument", "reverse", "rows", "turns", "many_turns", "table", "narrowed", "records", "difference", "hashed")
LOOPS = ("serial", "grid_stride", "grid_stride_sum", "pointer", "downwards", "nested", "triangle", "break", "search")
NARROW_ATOMICS = ("byte_load", "byte_store", "short_store", "word_load", "word_add", "short_add")


class Edges(ScenarioTest):
    source = "edges.cu"

    def check_pairs(self, names, *flags):
        for name in names:
            with self.subTest(name, flags=flags):
                self.assert_clean(self.scenario(name, binary=self.binary(*flags)))
                self.assert_verdict(self.scenario(f"bad_{name}", binary=self.binary(*flags)).finding, OUT_OF_BOUNDS)

    def test_a_jump_may_be_meant_and_a_walk_is_not(self):
        self.check_pairs(JUMPS)
        self.check_pairs(JUMPS, "-G")

    def test_the_last_turn_of_a_long_loop(self):
        self.check_pairs(LOOPS)
        self.check_pairs(LOOPS, "-G")

    def test_names_the_thread_that_takes_a_turn_too_many(self):
        access = self.scenario("bad_grid_stride").finding["access"]
        self.assertEqual((access["block"][0], access["thread"][0]), divmod(100_000_000 % (120 * 256), 256))

    def test_a_narrow_atomic_needs_only_its_own_bytes(self):
        self.check_pairs(NARROW_ATOMICS)
        self.check_pairs(NARROW_ATOMICS, "-G")

    def test_a_misaligned_overflow_is_refused(self):
        self.assert_clean(self.scenario("misaligned"))
        result = self.scenario("bad_misaligned")
        self.assertTrue(result.finding["refused"])
        self.assertIn("last error 1\nsynchronize 0", result.out)


class Linked(ScenarioTest):
    source = "linked.cu"

    def linked(self, name, options=""):
        return self.scenario(name, options, self.binary("-rdc=true", str(APPS / "scenarios/linked_other.cu")))

    def test_a_replaced_weak_function_proves_nothing(self):
        self.assert_clean(self.linked("replaced"))

    def test_weak_code_that_runs_keeps_its_proofs(self):
        self.assert_clean(self.linked("elsewhere"))
        for name in ("kept", "template"):
            with self.subTest(name):
                self.assert_verdict(self.linked(name).finding, OUT_OF_BOUNDS)

    def test_deep_mode_copies_the_function_that_replaces_a_weak_one(self):
        self.needs_gpu()
        result = self.linked("replaced", "deep=1:check_proven=1:cache=off")
        self.assert_clean(result)
        self.assertEqual(result.report["coverage"]["launches_deep"], 1)


if __name__ == "__main__":
    unittest.main()
