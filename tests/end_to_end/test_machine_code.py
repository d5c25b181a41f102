"""Kernels that come as machine code alone get what those with PTX get."""

import shutil
import tempfile
import unittest
from itertools import product

from harness import APPS, ScenarioTest, build, gpu_architecture

ARCHITECTURES = (75, 87, 90, 110, 120)
HOST_POINTERS = ("member", "table_by_value", "table_by_address", "table_in_constant", "counter", "sum")
OVERFLOWS = ("variable", "signed_division", "unsigned_division", "long_division", "long_loop", "call", "switch", "shared",
             "local", "index_from_memory", "indexed_arguments", "halves", "call_by_address", "call_with_array", "packed_counters")


class MachineCode(ScenarioTest):
    source = "machine_code.cu"

    def runs(self, name, **environment):
        """On the stand-in, once for each family of GPUs."""
        if self.on_gpu:
            yield self.scenario(name, "", self.binary(ptx=False, lines=False), **environment)
            return
        codes = ",".join(f"sm_{sm}" for sm in ARCHITECTURES)
        binary = build(APPS / "scenarios" / self.source, f"-gencode=arch=compute_75,code=[{codes}]", "-cudart", "shared")
        for sm in ARCHITECTURES:
            yield self.scenario(name, "", binary, NOGPU_ATTRIBUTES=f"75={sm // 10},76={sm % 10}", **environment)

    def check(self, names, kind):
        for name in names:
            with self.subTest(name):
                for result in self.runs(name):
                    self.assertTrue(result.findings, result.err)
                    self.assert_verdict(result.findings[0], kind)
                for result in self.runs(name, FIXED=1):
                    self.assert_clean(result)
                    self.assertEqual(result.report["coverage"]["launches_rehearsed"], 1)

    def test_host_pointers_are_proven_and_stale_ones_are_silent(self):
        self.check(HOST_POINTERS, "host-pointer-to-kernel")

    def test_overflows_by_one_element_are_proven(self):
        self.check(OVERFLOWS, "kernel-out-of-bounds")

    def check_build(self, names, *flags):
        binary = self.binary(*flags, ptx=False, lines=False)
        for name in names:
            with self.subTest(name):
                self.assert_verdict(self.scenario(name, "", binary).findings[0], "kernel-out-of-bounds")
                self.assert_clean(self.scenario(name, "", binary, FIXED=1))

    def test_relocatable_code(self):
        self.check_build(("switch", "indexed_arguments", "call", "variable", "shared"), "-rdc=true")

    def test_unoptimised_code(self):
        self.check_build(("halves", "local", "call"), "-Xptxas", "-O0")

    def test_bulk_copies_of_the_lanes_that_make_them(self):
        self.needs_stand_in()
        binary = build(APPS / "scenarios" / self.source, "-gencode=arch=compute_90,code=[sm_90,sm_100,sm_120]", "-cudart", "shared")
        for gpu, name in product(("75=9,76=0", "75=10,76=0", "75=12,76=0"), ("bulk_rows", "multicast", "bulk_stores", "one_bulk_store")):
            with self.subTest(name, gpu=gpu):
                self.assert_verdict(self.scenario(name, "", binary, NOGPU_ATTRIBUTES=gpu).finding, "kernel-out-of-bounds")
                self.assert_clean(self.scenario(name, "", binary, NOGPU_ATTRIBUTES=gpu, FIXED=1))

    def test_a_counter_that_nothing_has_set_is_found(self):
        self.check(["unwritten_counter"], "uninitialised-read")

    def test_names_the_member(self):
        for result in self.runs("member"):
            self.assertEqual((result.finding["argument"]["index"], result.finding["argument"]["offset"]), (0, 16))

    def test_shared_memory_is_one_variable(self):
        for result in self.runs("shared"):
            self.assertIn("past the end of the block's shared memory (384 bytes)", " ".join(result.err.split()))

    def test_a_widened_load_is_no_overflow(self):
        for result in self.runs("widened_load"):
            self.assert_clean(result)

    def test_nothing_is_claimed_after_an_unknown_instruction(self):
        for result in self.runs("unknown_instruction"):
            self.assert_clean(result)

    def test_kernels_of_vendors_are_left_alone(self):
        for result in self.runs("vendor"):
            self.assert_clean(result)
            self.assertEqual(result.report["coverage"]["launches_rehearsed"], 0)

    def test_a_graphs_kernel_belongs_to_the_library_that_launched_it(self):
        program, library = (self.binary(*flags, source="library_in_graph.cu") for flags in ((), ("-shared", "-Xcompiler", "-fPIC")))
        with tempfile.TemporaryDirectory() as folder:
            vendors, own = (self.scenario("captured", "", program, LIBRARY=shutil.copy(library, f"{folder}/{name}"))
                            for name in ("libcudnn_trial.so", "libown.so"))
        self.assert_clean(vendors)
        self.assertEqual(own.finding["kind"], "kernel-out-of-bounds")

    def test_copies_through_tensor_maps_are_named_as_not_checked(self):
        if self.on_gpu and gpu_architecture() != 90:
            self.skipTest("it is built for sm_90")
        for code in ("compute_90", "sm_90"):
            with self.subTest(code):
                binary = build(APPS / "correct/tensor_map.cu", f"-gencode=arch=compute_90,code={code}", "-cudart", "shared")
                gaps = self.scenario("", "", binary).report["coverage"]["gaps"]
                self.assertIn("copies through tensor maps, which only deep=1 checks", gaps)
        self.assertNotIn("tensor maps", self.scenario("sum", FIXED=1).err)


if __name__ == "__main__":
    unittest.main()
