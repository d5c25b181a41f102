"""deep=1: checked copies, red zones and the cache. The stand-in passes for a GPU, and executes the checked copies."""

import os
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import PREFIX, ScenarioTest, gpu_architecture, line_of, not_under_a_sanitizer, run

OUT_OF_BOUNDS = "kernel-out-of-bounds"


def offset_of(finding):
    return int(finding["access"]["address"], 16) - int(finding["pointer"]["allocation"]["address"], 16)


class DeepTest(ScenarioTest):
    source = "deep_errors.cu"
    flags: tuple[str, ...] = ()
    more_options = ""

    @property
    def options(self):
        return "" if self.on_gpu else "execute=all"

    def preloaded(self):
        return {**super().preloaded(), **({} if self.on_gpu else {"NOGPU_PLAIN": 1})}

    def deep(self, name, options="", binary=None, **environment):
        options = ":".join(filter(None, ["deep=1:cache=off", self.more_options, options]))
        return self.scenario(name, options, binary or self.binary(*self.flags), **environment)


class Rewritten(DeepTest):
    def error(self, name, mark, kind=OUT_OF_BOUNDS, **settings):
        """The one finding of a scenario that goes on to its end."""
        self.result = self.deep(name, **settings)
        finding = self.result.finding
        self.assert_verdict(finding, kind, evidence="observed")
        self.assert_at(finding["device_stack"], mark)
        self.assertEqual(self.result.status, 1)
        self.assertIn("last error 0\nsynchronize 0\n", self.result.out)
        return finding

    def test_the_report(self):
        finding = self.error("write", "store")
        self.assertEqual((finding["access"]["kind"], finding["access"]["size"], offset_of(finding)), ("write", 4, 412))
        self.assertEqual((finding["argument"]["index"], finding["count"], finding["kernel"]["launch"]), (0, 1, 1))
        self.assertEqual(finding["pointer"]["allocation"]["size"], 400)
        self.assert_at(finding["pointer"]["allocation"]["stack"], "device", "scenario.h")
        self.assert_at(finding["stack"], "launch")
        self.assertIn("12 bytes past the end", self.result.err)

    def test_distances(self):
        for name, offset in (("before", -4), ("far", 4 << 33), ("interior", 400), ("one_based", 400), ("managed", 400),
                             ("stream_ordered", 400), ("after_reset", 400)):
            with self.subTest(name):
                self.assertEqual(offset_of(self.error(name, "store")), offset)

    def test_a_skipped_read_gives_zero(self):
        finding = self.error("read", "load")
        self.assertEqual((finding["access"]["kind"], finding["argument"]["index"]), ("read", 1))
        self.assertIn("value 1\n", self.result.out)

    def test_thread_and_block(self):
        access = self.error("vector", "vector")["access"]
        self.assertEqual((access["thread"], access["block"][1]), ([5, 0, 0], 2))

    def test_one_finding_a_line_with_a_count(self):
        self.assertEqual(self.error("many", "store")["count"], 22)
        self.assertEqual(self.error("unrolled", "unrolled")["count"], 5)

    def test_loops(self):
        self.assertEqual(self.error("up", "up")["count"], 20)
        self.assertEqual(self.error("down", "down")["count"], 6)

    def test_atomic(self):
        self.assertEqual(self.error("atomic", "atomic")["access"]["kind"], "update")

    def test_a_counter_that_is_partly_outside(self):
        self.assertEqual(offset_of(self.error("partial_word", "partial_word")), 16)

    def test_shared_memory(self):
        for name in ("static", "dynamic"):
            with self.subTest(name):
                variable = self.error(name, name)["variable"]
                self.assertEqual((variable["size"], variable["offset"]), (128, 132))
                self.assertIn("value 160\n", self.result.out)

    def test_module_variable(self):
        for loading in ("LAZY", "EAGER"):
            with self.subTest(loading):
                variable = self.error("variable", "variable", CUDA_MODULE_LOADING=loading)["variable"]
                self.assertEqual(variable, {"name": "table", "size": 256, "offset": 256})

    def test_pointers_from_memory(self):
        finding = self.error("row", "row")
        self.assertEqual((finding["access"]["thread"], offset_of(finding), finding["count"]), ([1, 0, 0], 600, 1))
        self.error("freed_row", "row", "use-after-free")
        self.error("null_row", "row", "null-pointer-to-kernel")

    def test_a_pointer_from_memory_that_is_itself_outside(self):
        for name, offset in (("row_past_the_end", 412), ("large_row_past_the_end", (2 << 20) + 20000), ("row_before_the_start", -4)):
            with self.subTest(name):
                self.assertEqual(offset_of(self.error(name, "row")), offset)
        for name in ("row_counted_from_1", "row_counted_back"):
            with self.subTest(name):
                self.assert_clean(self.deep(name))

    def test_member_of_a_struct(self):
        self.assertEqual(offset_of(self.error("member", "member")), 400)

    def test_calls(self):
        self.assertEqual(self.error("callee", "callee")["argument"]["index"], 0)
        self.assertEqual(self.error("virtual", "virtual")["argument"]["index"], 1)

    def test_one_of_several_pointers(self):
        self.assertEqual(self.error("either", "either")["argument"]["index"], 1)
        self.assertEqual(self.error("either_shared", "either")["variable"]["size"], 64)

    def test_asynchronous_copies(self):
        if (self.on_gpu and gpu_architecture() < 90) or self.flags:
            self.skipTest("the copies are plain loads here")
        self.assertEqual(self.error("async", "async")["count"], 12)
        self.assertIn("value 0\n", self.result.out)
        self.assertEqual(self.error("bulk", "bulk")["access"]["size"], 256)

    def test_matrix_instructions(self):
        self.assertEqual(self.error("tile", "tile")["access"]["size"], 15 * 64 + 32)
        if not self.flags:  # with -G the address passes through a function as a number
            self.assertEqual(self.error("rows", "rows")["count"], 2)

    def test_a_search_that_would_never_end(self):
        self.error("search", "search")
        self.assertIn("were ended", self.result.err)

    def test_a_live_neighbour_is_named_and_written(self):
        self.assertEqual(self.error("neighbour", "neighbour")["access"]["lands_in"]["size"], 400)
        self.assertIn("value 7\n", self.result.out)

    def test_which_launch(self):
        finding = self.error("late", "store")
        self.assertEqual(finding["kernel"]["launch"], 23)
        self.assert_at(finding["stack"], "late")

    def test_graphs(self):
        for name in ("graph", "graph_updated", "graph_node_set", "graph_child"):
            with self.subTest(name):
                finding = self.error(name, "store")
                self.assertEqual((finding["kernel"]["launch"], finding["count"], offset_of(finding)), (4, 1, 400))
                self.assert_at(finding["stack"], "graph")

    def test_threads(self):
        finding = self.error("threads", "store")
        self.assertEqual((finding["count"], finding["pointer"]["allocation"]["size"]), (1, 420))

    def test_a_program_that_never_waits(self):
        result = self.deep("without_waiting")
        self.assertEqual((result.status, result.finding["kind"]), (1, OUT_OF_BOUNDS))


class SlowDebugBuild(DeepTest):
    flags = ("-G",)

    def setUp(self):
        if not self.on_gpu and not os.environ.get("PTRGUARD_SLOW_TESTS"):
            self.skipTest("on the executor it takes PTRGUARD_SLOW_TESTS=1")


class RewrittenDebugBuild(SlowDebugBuild, Rewritten):
    pass


class Options(DeepTest):
    def test_the_default_mode_advises_it(self):
        finding = self.scenario("far").finding
        self.assertEqual(finding["kind"], "kernel-fault")
        self.assertIn("deep=1", finding["hint"])

    def test_kernels_narrows_the_work(self):
        result = self.deep("read", "kernels=set_to:check_proven=1")
        self.assertEqual((result.findings, result.report["coverage"]["launches_deep"]), ([], 1))
        self.assertEqual(result.report["coverage"]["deep"]["unchanged"],
                         [{"kernel": "load_at(int*, int const*, long const*)", "reason": "the option kernels leaves it out"}])

    def test_abort(self):
        result = self.deep("write", "on_error=abort")
        self.assertEqual((result.status, result.finding["kind"]), (-6, OUT_OF_BOUNDS))

    def test_without_lines(self):
        self.needs_gpu()
        self.assertEqual(self.deep("unrolled", binary=self.binary(lines=False)).finding["count"], 5)

    def test_the_cache(self):
        def compilations(folder):
            result = self.deep("write", f"cache={folder}")
            self.assertEqual(result.finding["kind"], OUT_OF_BOUNDS)
            return result.report["coverage"]["deep"]["compilations"]

        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
            self.assertGreater(sum(pool.map(compilations, [folder] * 4)), 0)
            self.assertEqual(compilations(folder), 0)
            files = list(Path(folder).iterdir())
            files[0].write_bytes(files[0].read_bytes()[:-9])
            self.assertEqual(compilations(folder), 1)


class RedZones(DeepTest):
    def damage(self, name, options=""):
        # The stand-in executes nothing but PTX, so there it is the driver that has no compiler.
        unchanged = {"binary": self.binary("-g", ptx=False, lines=False)} if self.on_gpu else {"CUDA_DISABLE_PTX_JIT": 1}
        result = self.deep(name, options, **unchanged)
        self.assert_verdict(result.finding, OUT_OF_BOUNDS, evidence="observed")
        self.assertIn("no PTX" if self.on_gpu else "would not compile", result.report["coverage"]["deep"]["unchanged"][0]["reason"])
        zone, allocation = result.finding["red_zone"], result.finding["pointer"]["allocation"]
        return result.finding, int(zone["address"], 16) - int(allocation["address"], 16), zone["size"]

    def test_each_side_and_kind_of_memory(self):
        for name, offset in (("write", 412), ("before", -4), ("large", 3 << 20), ("before_large", -4), ("managed", 400),
                             ("stream_ordered", 400), ("row", 600), ("graph", 400), ("without_waiting", 400)):
            with self.subTest(name):
                self.assertEqual(self.damage(name)[1:], (offset, 4))

    def test_the_launches_that_could_have_done_it(self):
        launches = self.damage("suspects")[0]["red_zone"]["launches"]
        self.assertEqual([launch["kernel"]["name"].split("(")[0] for launch in launches], ["count_at", "store_at"])

    def test_the_one_of_thousands_that_had_the_memory(self):
        finding = self.damage("many_suspects")[0]
        self.assertEqual((finding["stack"][0]["line"], finding["argument"]["index"]), (line_of(self.source, "last_of_many"), 0))

    def test_an_unchecked_kernel_among_checked_ones(self):
        for name in ("soon_after", "long_after", "behind_a_launch"):
            with self.subTest(name):
                finding = self.deep(name, "kernels=count_at").finding
                self.assertEqual(int(finding["red_zone"]["address"], 16) - int(finding["pointer"]["allocation"]["address"], 16), 400)

    def test_sync_names_the_one(self):
        finding = self.damage("suspects", "sync=1")[0]
        self.assertEqual((finding["stack"][0]["line"], finding["argument"]["index"]), (line_of(self.source, "guilty"), 0))


class Correct(DeepTest):
    source = "deep_correct.cu"
    more_options = "check_proven=1"

    def clean(self, name, options="", **settings):
        result = self.deep(name, options, **settings)
        self.assert_clean(result)
        return result

    def test_rewritten_and_clean(self):
        for name in ("biased", "distances", "end_pointer", "byte_atomic", "list", "heap", "variables", "reuse",
                     "raised_shared_memory", "preloaded", "large", "parts_of_words"):
            with self.subTest(name):
                coverage = self.clean(name).report["coverage"]
                self.assertEqual(coverage["launches_deep"], coverage["launches_seen"], coverage["gaps"])

    def test_the_word_after_the_last_is_no_part_of_an_object(self):
        findings = self.deep("parts_of_words", BUG=1).findings
        self.assertEqual({(finding["kernel"]["name"].split("(")[0], finding["argument"]["index"]) for finding in findings},
                         {("last_parts", 0), ("last_parts", 1), ("last_word", 0), ("last_counter", 0), ("last_counter", 1)})

    def test_the_executor_lets_the_same_parts_of_words_through(self):
        self.needs_stand_in()
        self.assert_clean(self.scenario("parts_of_words", NOGPU_PLAIN=0))

    def test_a_grid_that_just_fits(self):
        self.clean("cooperative")

    def test_a_graph_outlives_its_allocation(self):
        self.assertIn("same address", self.clean("graph_outlives", "quarantine=0").out)

    def test_a_checked_copy_is_not_loaded_while_a_kernel_waits(self):
        self.clean("not_preloaded")

    def test_the_program_sees_its_own_sizes_and_kernels(self):
        native = self.scenario("sizes_and_signatures", binary=self.binary(*self.flags))
        self.assertEqual(self.clean("sizes_and_signatures").out, native.out)


class CorrectDebugBuild(Correct):
    flags = ("-G",)


class Idioms(DeepTest):
    source = "deep_idioms.cu"
    more_options = "check_proven=1"

    def test_rewritten_and_clean(self):
        for name in ("length", "shared_to_local", "distance", "relative", "half_words", "in_step", "count_lanes", "opcode", "attached",
                     "recursion", "double_buffer"):
            with self.subTest(name):
                result = self.deep(name)
                self.assert_clean(result)
                self.assertEqual(result.report["coverage"]["deep"]["unchanged"], [])

    def test_a_pointer_without_bounds_is_owned_up_to(self):
        self.assertIn("a module variable", self.deep("in_step").err)


class IdiomsDebugBuild(Idioms):
    flags = ("-G",)


class RandomKernels(DeepTest):
    @not_under_a_sanitizer
    def test_checked_copies_compute_what_the_originals_do(self):
        self.needs_stand_in()
        options = f"{self.options}:deep=1:check_proven=1:cache=off"
        result = run([PREFIX / "bin/executor_against_gpu", "--random", 20], options, **self.preloaded())
        self.assertEqual((result.status, result.findings, result.report["coverage"]["launches_deep"]), (0, [], 20), result.out + result.err)


if __name__ == "__main__":
    unittest.main()
