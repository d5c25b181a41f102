"""What must be found in the scenarios of PyTorch and CuPy, on a GPU and on the stand-in alike."""

import sys

from harness import COMMAND, PREFIX, ScenarioTest, run
from test_python import FOLDER, at, python_places

PACKAGE = PREFIX / "lib/ptrguard/python"
BUGS = ("overflow", "stale_pointer", "missing_record_stream", "deleted_input", "large_overflow", "stale_in_own_pool",
        "input_deleted_in_capture", "unordered_in_own_pool")
CORRECT = ("input_replaced_at_its_address", "input_taken_by_compiled_code", "growing_and_shrinking", "many_streams", "threads")
UNDER_DEEP = ("stale_pointer", "missing_record_stream", "deleted_input", "input_deleted_in_capture", "input_replaced_at_its_address",
              "shared_private_pool")
CUPY_BUGS = ("overflow", "stale_pointer", "other_stream", "own_pool_in_a_thread")


class PoolTest(ScenarioTest):
    source = "pool_kernels.cu"
    script = FOLDER
    python = sys.executable

    def scenarios(self, *arguments, launcher=(), options="", **environment):
        command = [*launcher, self.python, self.script, self.binary("-shared", "-Xcompiler", "-fPIC"), *arguments]
        result = run(command, options, **{**self.preloaded(), **environment})
        self.assertIn("done", result.out, result.err)
        return result

    def line_in(self, frames):
        return next(place for place in python_places(frames) if place[0] == self.script.name)

    def found_at(self, result, mark, kind):
        findings = [finding for finding in result.findings if self.line_in(finding["stack"]) == at(mark, self.script)]
        self.assertEqual([(finding["kind"], finding["severity"]) for finding in findings], [(kind, "error")], result.err)
        return findings[0]

    def assert_overflow(self, result, mark, size):
        pointer = self.found_at(result, mark, "kernel-out-of-bounds")["pointer"]
        self.assertEqual((pointer["origin"], pointer["allocation"]["size"]), ("pool-block", size))
        self.assertEqual(self.line_in(pointer["allocation"]["stack"]), at(f"{mark} allocated", self.script))
        self.assertIn("allocated at %s:%d" % at(f"{mark} allocated", self.script), result.err)

    def assert_use_after_free(self, result, mark, size, allocated):
        pointer = self.found_at(result, mark, "use-after-free")["pointer"]
        self.assertEqual(pointer["allocation"]["size"], size)
        self.assertEqual(self.line_in(pointer["allocation"]["stack"]), at(allocated, self.script))
        self.assertEqual(self.line_in(pointer["freed_at"]), at(f"{mark} freed", self.script))

    def assert_no_findings(self, result):
        self.assertEqual((result.status, result.findings), (0, []), result.err)

    def assert_deep_mode_knows_the_blocks(self, twins, **environment):
        deep = {"options": "deep=1:check_proven=1:cache=off:execute=all", "NOGPU_PLAIN": 1, **environment}
        self.assert_overflow(self.scenarios("bug", "computed_index", **deep), "computed_index", 4000)
        result = self.scenarios("fixed", "computed_index", *twins, **deep)
        self.assert_no_findings(result)
        self.assertGreater(result.report["coverage"]["launches_deep"], len(twins))

    def assert_deep_mode_knows_a_graphs_blocks(self):
        deep = {"options": "deep=1:cache=off:execute=all", "NOGPU_PLAIN": 1}
        self.assert_no_findings(self.scenarios("fixed", "index_in_a_graph", **deep))
        result = self.scenarios("bug", "index_in_a_graph", **deep)
        self.assert_overflow(result, "index_in_a_graph", 148)
        self.assertEqual(result.finding["kernel"]["launch"], 1)

    def gaps_on_pools(self, result):
        return [gap for gap in result.report["coverage"]["gaps"] if "PyTorch's blocks" in gap or "memory pool" in gap]


class PyTorchTest(PoolTest):
    script = FOLDER / "pytorch_scenarios.py"

    def assert_bugs_are_pinpointed(self, result):
        self.assert_overflow(result, "overflow", 4000)
        self.assert_overflow(result, "large_overflow", 48_000_000)
        self.assert_use_after_free(result, "stale_pointer", 4000, "stale_pointer allocated")
        self.assert_use_after_free(result, "missing_record_stream", 12000, "filled")
        self.assert_use_after_free(result, "deleted_input", 4000, "filled")
        self.assert_use_after_free(result, "stale_in_own_pool", 4000, "filled")
        self.assert_use_after_free(result, "input_deleted_in_capture", 4000, "filled")
        self.assert_use_after_free(result, "unordered_in_own_pool", 12000, "filled")


class CuPyTest(PoolTest):
    script = FOLDER / "cupy_scenarios.py"

    def under_run(self, *arguments):
        return self.scenarios(*arguments, launcher=[COMMAND, "run", *([] if self.on_gpu else ["--no-gpu"])], LD_PRELOAD="")

    def assert_bugs_are_pinpointed(self, result):
        self.assert_overflow(result, "overflow", 4000)
        self.assert_overflow(result, "own_pool_in_a_thread", 2800)
        self.assert_use_after_free(result, "stale_pointer", 4000, "stale_pointer allocated")
        self.assert_use_after_free(result, "other_stream", 12000, "filled")
        self.assertEqual((len(result.findings), self.gaps_on_pools(result)), (len(CUPY_BUGS), []), result.err)
        self.assertNotIn("cupy_pool.py", result.err)
