"""The pools of PyTorch, CuPy and JAX, as they are installed. Importing one takes seconds, so a process runs many scenarios."""

import importlib.util
import sys
import unittest

from harness import COMMAND, main_on_gpu, run
from pool_checks import BUGS, CORRECT, CUPY_BUGS, UNDER_DEEP, CuPyTest, PoolTest, PyTorchTest
from test_python import FOLDER, at, python_places


def needs(module):
    return unittest.skipUnless(importlib.util.find_spec(module), f"{module} is missing")


@needs("torch")
class PyTorch(PyTorchTest):
    on_gpu = True

    def test_deep_mode(self):
        self.assert_deep_mode_knows_the_blocks(UNDER_DEEP)
        self.assert_deep_mode_knows_a_graphs_blocks()

    def test_bugs_are_pinpointed(self):
        result = self.scenarios("bug", *BUGS, "backward")
        self.assert_bugs_are_pinpointed(result)
        self.assertEqual((len(result.findings), self.gaps_on_pools(result)), (len(BUGS) + 1, []), result.err)
        in_backward = self.found_at(result, "in backward", "kernel-out-of-bounds")
        self.assertIn(at("backward", self.script), python_places(in_backward["stack"]))
        self.assertEqual(self.line_in(in_backward["pointer"]["allocation"]["stack"]), at("backward", self.script))

    def test_twins_are_clean(self):
        self.assert_no_findings(self.scenarios("fixed", *BUGS, *CORRECT, "backward", "shared_private_pool"))

    def test_bugs_in_expandable_segments(self):
        result = self.scenarios("bug", *BUGS, *CORRECT, PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")
        self.assert_bugs_are_pinpointed(result)
        self.assertEqual(len(result.findings), len(BUGS), result.err)

    def test_bugs_with_cuda_malloc_async(self):
        result = self.scenarios("bug", "missing_record_stream", "overflow", "threads", PYTORCH_CUDA_ALLOC_CONF="backend:cudaMallocAsync")
        self.found_at(result, "missing_record_stream", "use-after-free")
        self.found_at(result, "overflow", "kernel-out-of-bounds")
        self.assertEqual(len(result.findings), 2, result.err)

    def assert_program_is_clean(self, name):
        result = run([COMMAND, "run", sys.executable, FOLDER / name])
        self.assertEqual((result.status, [report["findings"] for report in result.reports if report["findings"]]), (0, []), result.err)
        self.assertIn("ptrguard: no errors", result.err)
        self.assertNotIn("PyTorch's", result.err)

    def test_compiled_graphs(self):
        self.assert_program_is_clean("correct_compile_reduce_overhead.py")

    def test_views_across_expandable_segments(self):
        self.assert_program_is_clean("correct_expandable_segments.py")

    def test_record_stream(self):
        self.assert_program_is_clean("correct_record_stream.py")

    @needs("transformers")
    def test_a_transformer_is_trained_and_sampled(self):
        self.assert_program_is_clean("transformer.py")


@needs("cupy")
class CuPy(CuPyTest):
    on_gpu = True

    def test_bugs_are_pinpointed(self):
        self.assert_bugs_are_pinpointed(self.under_run("bug", *CUPY_BUGS))

    def test_twins_are_clean(self):
        self.assert_no_findings(self.under_run("fixed", "interface", *CUPY_BUGS, "thread_that_threading_did_not_start", "own_kernels"))


@needs("jax")
class Jax(PoolTest):
    on_gpu = True
    script = FOLDER / "jax_scenario.py"

    def test_the_recipe_gives_each_array_its_bounds(self):
        result = self.scenarios(XLA_PYTHON_CLIENT_ALLOCATOR="cuda_async", XLA_PYTHON_CLIENT_PREALLOCATE="false")
        self.assertEqual(self.found_at(result, "overflow", "kernel-out-of-bounds")["pointer"]["allocation"]["size"], 4096)
        self.assertEqual((len(result.findings), self.gaps_on_pools(result)), (1, []), result.err)

    def test_its_own_pool_is_named(self):
        result = self.scenarios(XLA_PYTHON_CLIENT_PREALLOCATE="false")
        self.assert_no_findings(result)
        self.assertIn("inside JAX's memory pool: set XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async", result.err)


if __name__ == "__main__":
    main_on_gpu()
