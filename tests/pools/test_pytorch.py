"""PyTorch's real allocator, of an old and a new version, on the stand-in. scripts/pools_test.sh fetches them and runs this.

PTRGUARD_LIBTORCH lists prefixes that hold libtorch, and PTRGUARD_POOLS_PREFIX is one with Python and a new libstdc++.
"""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from c10_shim import FOLDER, build_shim, minor_version
from harness import CACHE, COMMAND, STAND_IN, line_of, places, run
from pool_checks import BUGS, CORRECT, UNDER_DEEP, PyTorchTest

PREFIX = Path(os.environ["PTRGUARD_POOLS_PREFIX"])
VERSIONS = {minor_version(Path(prefix)): Path(prefix) for prefix in os.environ["PTRGUARD_LIBTORCH"].split(":")}


class Allocator(PyTorchTest):
    libtorch = Path()

    def libraries(self, *first):
        return ":".join(map(str, [STAND_IN, *first, self.libtorch / "lib", PREFIX / "lib"]))

    def preloaded(self):
        return {**super().preloaded(), "LD_LIBRARY_PATH": self.libraries(), "PYTHONPATH": FOLDER / "site-packages",
                "C10_SHIM": build_shim(self.libtorch, CACHE)}

    def assert_sizes_are_rounded(self, reason, **environment):
        result = self.scenarios("bug", "overflow", "far_overflow", "stale_pointer", "shared_private_pool", **environment)
        self.assert_overflow(result, "far_overflow", 4096)
        self.assert_use_after_free(result, "stale_pointer", 4096, "stale_pointer allocated")
        self.assertEqual(len(result.findings), 2, result.err)
        self.assertRegex("".join(self.gaps_on_pools(result)), f"known only rounded up.*{reason}")
        self.assertIn("not checked: small overflows of PyTorch's blocks", result.err)


class WithoutTrace(Allocator):
    def test_sizes_are_rounded(self):
        self.assert_sizes_are_rounded("older than 2.2")


class WithTrace(Allocator):
    def test_bugs_are_pinpointed_from_the_first_block_on(self):
        result = self.scenarios("bug", *BUGS)
        self.assert_bugs_are_pinpointed(result)
        self.assertEqual((len(result.findings), self.gaps_on_pools(result)), (len(BUGS), []), result.err)

    def test_twins_are_clean(self):
        self.assert_no_findings(self.scenarios("fixed", *BUGS, *CORRECT, "shared_private_pool"))

    def test_deep_mode(self):
        self.assert_deep_mode_knows_the_blocks(UNDER_DEEP)
        self.assert_deep_mode_knows_the_blocks(UNDER_DEEP, PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")

    def test_deep_mode_in_a_graph(self):
        self.assert_deep_mode_knows_a_graphs_blocks()

    def test_expandable_segments(self):
        expandable = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
        self.assert_bugs_are_pinpointed(self.scenarios("bug", *BUGS, **expandable))
        self.assert_no_findings(self.scenarios("fixed", *BUGS, *CORRECT, "shared_private_pool", **expandable))

    def overrun(self, library, *arguments, options="execute=auto", **environment):
        with tempfile.TemporaryDirectory() as folder:
            kernels = shutil.copy(self.binary("-shared", "-Xcompiler", "-fPIC"), Path(folder) / library)
            return run([self.python, FOLDER / "own_overruns.py", kernels, *arguments], options, **self.preloaded(), **environment)

    def test_deep_mode_excuses_the_same_overrun_each_time(self):
        for call, errors in (("same", 0), ("other", 1)):
            with self.subTest(call):
                result = self.overrun("libtorch_cuda.so", call, "launch_pick", 100, options="deep=1:cache=off:execute=all", NOGPU_PLAIN=1)
                self.assertEqual((len(result.findings), result.report["coverage"]["launches_deep"]), (errors, 3), result.err)
                self.assertEqual("further overruns" in result.err, not errors)

    def test_only_its_own_kernels_may_use_the_rounding_of_their_own_buffers(self):
        cases = (("libtorch_cuda.so", "same", 128, 0), ("libtorch_cuda.so", "same", 129, 1), ("libtorch_cuda.so", "other", 101, 1),
                 ("libextension.so", "same", 101, 1))
        for name, call, count, errors in cases:
            with self.subTest(name=name, call=call, count=count):
                result = self.overrun(name, call, "launch_ones", count)
                self.assertEqual([finding["kind"] for finding in result.findings], ["kernel-out-of-bounds"] * errors, result.err)
                self.assertEqual(result.status, errors, result.err)

    def test_a_graphs_lost_input_is_not_taken_for_the_end_of_its_neighbour(self):
        self.assert_no_findings(self.scenarios("fixed", "packed_input"))
        finding = self.scenarios("bug", "packed_input").finding
        self.assertEqual((finding["kind"], finding["severity"], finding["argument"]["index"]), ("use-after-free", "warning", 1))
        in_deep_mode = self.scenarios("bug", "packed_input", options="deep=1").findings[0]
        self.assertEqual(in_deep_mode["kernel"]["launch"], 1)

    def test_cuda_malloc_async_needs_no_blocks(self):
        backend = {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
        result = self.scenarios("bug", "far_overflow", "stale_pointer", "missing_record_stream", **backend)
        for mark, kind in (("far_overflow", "kernel-out-of-bounds"), ("stale_pointer", "use-after-free"),
                           ("missing_record_stream", "use-after-free")):
            self.found_at(result, mark, kind)
        self.assertEqual(self.gaps_on_pools(result), [])
        twins = ("stale_pointer", "missing_record_stream", "growing_and_shrinking", "threads")
        self.assert_no_findings(self.scenarios("fixed", *twins, **backend))

    def test_without_caching_there_is_no_pool_to_name(self):
        result = self.scenarios("bug", "large_overflow", PYTORCH_NO_CUDA_MEMORY_CACHING=1)
        self.found_at(result, "large_overflow", "kernel-out-of-bounds")
        self.assertEqual(self.gaps_on_pools(result), [])

    def test_turned_off_it_is_named(self):
        result = self.scenarios("bug", "overflow", "stale_pointer", options="pools=0")
        self.assert_no_findings(result)
        self.assertEqual(self.gaps_on_pools(result), ["overflows and stale pointers inside PyTorch's memory pool: pools=0"])

    def test_a_stripped_library_gives_rounded_sizes(self):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["strip", shutil.copy(self.libtorch / "lib/libc10_cuda.so", folder)], check=True)
            self.assert_sizes_are_rounded("stripped", LD_LIBRARY_PATH=self.libraries(folder))

    def test_a_program_without_python_has_its_own_lines(self):
        shim = build_shim(self.libtorch, CACHE)
        program = self.binary(str(shim), "-Xlinker", "--allow-shlib-undefined", source="libtorch_program.cu")
        result = run([COMMAND, "run", "--no-gpu", program], LD_LIBRARY_PATH=self.libraries())
        self.assert_verdict(result.finding, "use-after-free")
        pointer = result.finding["pointer"]
        self.assertEqual(pointer["allocation"]["size"], 1000)
        for frames, mark in ((pointer["allocation"]["stack"], "allocated"), (pointer["freed_at"], "freed")):
            self.assertIn(("libtorch_program.cu", line_of("libtorch_program.cu", mark)), places(frames))
        self.assertRegex(result.err, r"allocated in c10_allocate \(libc10_shim.*freed in c10_free \(libc10_shim")


def load_tests(loader, tests, pattern):
    cases = [type(f"PyTorch_2_{minor}", (WithTrace if minor >= 2 else WithoutTrace,), {"libtorch": prefix})
             for minor, prefix in VERSIONS.items()]
    return unittest.TestSuite(map(loader.loadTestsFromTestCase, cases))


if __name__ == "__main__":
    unittest.main()
