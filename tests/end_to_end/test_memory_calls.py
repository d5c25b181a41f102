"""Copies, frees, host accesses, rejected launches, the quarantine, pools and leaks."""

import signal
import unittest

from harness import APPS, ScenarioTest, alone_on_the_gpu, not_under_a_sanitizer, places


class MemoryCalls(ScenarioTest):
    source = "memory_calls.cu"

    def expect(self, name, kind, *texts, options=""):
        with self.subTest(name):
            result = self.scenario(name, options)
            self.assertEqual((result.finding["kind"], result.finding["severity"]), (kind, "error"), result.err)
            self.assertIn(self.source, [file for file, _ in places(result.finding["stack"])])
            for text in texts:
                self.assertIn(text, " ".join(result.err.split()))

    def test_copies_out_of_bounds(self):
        for name, *texts in (("copy_past_end", "=" * 10 + "X" * 30, "1200 past the end", "exactly 4 times"),
                             ("copy_before_start", "4 before the start"), ("memset_past_end", "memset of 401 bytes", "1 past the end"),
                             ("peer_past_end", "size of the other side"), ("symbol_past_end", "variable", "4 past the end"),
                             ("volume_past_end", "3 slices of 4 rows", "64 past the end"), ("copy_to_null", "is null")):
            self.expect(name, "copy-out-of-bounds", *texts)

    def test_padding_hides_no_overflow(self):
        self.needs_gpu()
        self.expect("copy_past_end", "copy-out-of-bounds", "1200 past the end", options="deep=1:cache=off")
        self.expect("memset_past_end", "copy-out-of-bounds", "1 past the end", options="deep=1:cache=off")

    def test_wrong_kind_of_memory(self):
        self.expect("address_of_pointer", "copy-direction", "&d_ptr")
        self.expect("memset_of_host", "copy-direction", "static host variable host")

    @not_under_a_sanitizer
    def test_host_heap_bounds_need_deep(self):
        self.expect("row_pointers", "copy-out-of-bounds", "heap block of 24 bytes", "table of rows", options="deep=1")
        self.assert_clean(self.scenario("row_pointers"))

    @not_under_a_sanitizer
    def test_a_program_with_a_stub_for_free_has_host_heap_bounds(self):
        taker = APPS / "scenarios/takes_free.c"
        result = self.scenario("row_pointers", "deep=1", self.binary("-Xcompiler=-fno-pie,-no-pie", str(taker)))
        self.assertIn("heap block of 24 bytes", " ".join(result.err.split()))

    @not_under_a_sanitizer
    def test_a_program_with_its_own_allocator_runs_without_them(self):
        result = self.scenario("row_pointers", "deep=1", self.binary(str(APPS / "scenarios/own_malloc.c")))
        self.assert_clean(result)
        self.assertIn("another allocator or sanitizer has the heap", result.err)

    def test_fault_inside_a_copy(self):
        result = self.scenario("host_side_faults")
        self.assertEqual((result.status, result.finding["kind"]), (-signal.SIGSEGV, "copy-out-of-bounds"))
        self.assert_at(result.finding["stack"], "host_side_faults")

    def test_fault_inside_a_copy_that_the_program_handles(self):
        self.assert_clean(self.scenario("copy_from_guarded_page"))

    def test_copy_node_of_a_graph(self):
        finding = self.scenario("graph_copies_freed").finding
        self.assert_verdict(finding, "use-after-free")
        self.assert_at(finding["stack"], "graph_copies_freed")

    def test_double_free(self):
        for options in ("", "quarantine=0"):
            result = self.scenario("double_free", options)
            self.assertEqual(result.finding["kind"], "double-free")
            self.assert_at(result.finding["pointer"]["freed_at"], "first_free")
            self.assertIn("free 1", result.out)

    def test_other_bad_frees(self):
        self.expect("interior_free", "invalid-free", "4 bytes into")
        self.expect("free_host_on_device", "mismatched-free", "release it with cudaFree.")

    @not_under_a_sanitizer
    def test_host_free_of_device_memory(self):
        self.expect("host_free_on_device", "mismatched-free", "free or delete", options="deep=1")

    def test_host_access_is_explained_and_then_kills(self):
        for name, kind in (("touch_device", "host-access-to-device"), ("touch_freed_pinned", "use-after-free")):
            result = self.scenario(name)
            self.assertEqual((result.status, result.finding["kind"]), (-signal.SIGSEGV, kind))
            self.assert_at(result.finding["stack"][:1], "touch")
        other = self.scenario("touch_null")
        self.assertEqual((other.status, other.findings), (-signal.SIGSEGV, []))

    def test_a_later_handler_still_runs(self):
        result = self.scenario("touch_with_handler")
        self.assertEqual((result.status, result.out, result.finding["kind"]), (5, "own handler\n", "host-access-to-device"))

    def test_rejected_launches(self):
        self.expect("too_many_threads", "launch-rejected", "2048 threads", "limit is 1024")
        self.expect("empty_grid", "launch-rejected", "0 blocks in x")
        self.expect("tall_grid", "launch-rejected", "70000 blocks in the grid's y", "limit is 65535")
        self.expect("much_shared", "launch-rejected", "60000 bytes", "cudaFuncSetAttribute")

    def test_limits_of_the_kernel(self):
        self.needs_gpu()
        self.expect("past_launch_bounds", "launch-rejected", "limit is 64")
        self.expect("too_many_to_cooperate", "launch-rejected", "cooperative launch of 1000000 blocks; only")

    def test_batch(self):
        self.needs_gpu()
        self.expect("batch_past_end", "copy-out-of-bounds", "4 past the end")

    def test_quarantine_delays_reuse(self):
        self.assertIn("reused 0", self.scenario("address_reuse").out)
        self.assertIn("reused 1", self.scenario("address_reuse", "quarantine=0").out)

    @alone_on_the_gpu
    def test_quarantine_yields_to_an_allocation(self):
        self.assert_clean(self.scenario("all_memory", "quarantine=1000G", NOGPU_MEMORY=3 << 20))

    def test_quarantine_keeps_the_wait(self):
        self.needs_gpu()
        self.assertIn("done 1", self.scenario("free_waits").out)

    def test_quarantine_hides_no_stale_write(self):
        self.needs_gpu()
        result = self.scenario("unseen_stale_write")
        self.assert_verdict(result.finding, "use-after-free", evidence="observed")
        self.assert_at(result.finding["stack"], "unseen_stale_write")
        self.assertIn("20 bytes into", result.err)

    def test_pool_blocks(self):
        self.expect("block_overflow", "kernel-out-of-bounds", "pool block", "120 bytes")
        self.expect("block_freed_twice", "double-free", "ptrguard_block_freed")

    def test_a_good_pointer_does_not_vouch_for_its_page(self):
        self.expect("block_freed_in_a_known_page", "use-after-free", "pool block")
        self.expect("freed_in_a_known_page", "use-after-free")

    def test_annotations_do_nothing_without_ptrguard(self):
        result = self.scenario("block_freed_twice", LD_PRELOAD="")
        self.assertEqual((result.status, result.err, result.reports), (0, "", []))

    def test_leaks(self):
        self.assert_clean(self.scenario("leaks"))
        result = self.scenario("leaks", "detect_leaks=1")
        self.assertEqual([(finding["severity"], finding["leak"]) for finding in result.findings],
                         [("warning", {"bytes": 1000, "allocations": 1}), ("warning", {"bytes": 300, "allocations": 3})])
        self.assertEqual(result.status, 0)


if __name__ == "__main__":
    unittest.main()
