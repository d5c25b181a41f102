"""The stand-in answers the less common calls as a GPU does: settings, occupancy, arrays, graphs and libraries."""

import unittest

from harness import APPS, ScenarioTest, build, gpu_architecture


class Settings(ScenarioTest):
    source = "settings.cu"
    options = "execute=auto"

    def test_programs_get_their_answers(self):
        for name in ("occupancy", "settings", "arrays", "memory_nodes", "forked_capture", "stack", "library", "own_pool",
                     "advice", "edited_graph", "batch", "batch_sources", "host_pool", "own_child", "turned_edge", "spoilt_captures",
                     "untimed_events", "rejected_in_capture"):
            with self.subTest(name):
                self.assert_clean(self.scenario(name))

    def test_the_memory_of_a_node_has_bounds(self):
        self.needs_stand_in()
        finding = self.scenario("memory_nodes", BUG=1).finding
        self.assertEqual((finding["kind"], finding["severity"]), ("kernel-out-of-bounds", "error"))
        self.assert_at(finding["device_stack"], "count_up")

    def test_virtual_memory_counts_against_the_gpus(self):
        self.needs_stand_in()  # it would starve the tests that share a GPU
        self.assert_clean(self.scenario("physical_memory_runs_out"))
        self.assert_clean(self.scenario("graphs_share_memory"))

    def test_a_kernel_tells_the_ptx_that_it_was_built_from(self):
        runtime = [] if self.on_gpu else ["-cudart", "shared"]
        for code in ("compute_75", f"sm_{gpu_architecture() if self.on_gpu else 90}"):
            with self.subTest(code):
                binary = build(APPS / "scenarios" / self.source, f"-gencode=arch=compute_75,code={code}", *runtime)
                self.assertIn("PTX for 75\n", self.scenario("built_for_an_older_gpu", "", binary, NOGPU_ATTRIBUTES="75=9,76=0").out)

    def test_a_reset_ends_a_capture(self):
        self.needs_stand_in()
        self.assert_clean(self.scenario("reset_in_capture"))

    def test_the_quarantine_spoils_no_other_threads_capture(self):
        for options in ("", "deep=1"):
            self.assert_clean(self.scenario("frees_beside_captures", options))

    def test_each_gpu_has_its_own_memory_limits_and_nodes(self):
        self.needs_stand_in()
        for name in ("graph_of_two_gpus", "limits_of_two_gpus"):
            self.assert_clean(self.scenario(name, NOGPU_DEVICES=2))
        self.assertEqual(self.scenario("limits_of_two_gpus", NOGPU_DEVICES=2, BUG=1).finding["kind"], "launch-rejected")

    def test_the_memory_of_a_host_pool_has_bounds(self):
        self.assertEqual(self.scenario("host_pool", BUG=1).finding["kind"], "kernel-out-of-bounds")

    def test_a_launch_may_be_rejected_in_a_capture(self):
        finding = self.scenario("rejected_in_capture", BUG=1).finding
        self.assertEqual(finding["kind"], "launch-rejected")
        self.assert_at(finding["stack"], "rejected")

    def test_static_shared_memory_counts_against_the_limit(self):
        self.assert_clean(self.scenario("static_shared"))
        finding = self.scenario("static_shared", BUG=1).finding
        self.assertEqual(finding["kind"], "launch-rejected")
        self.assert_at(finding["stack"], "too_much_shared")

    def test_a_pool_may_be_opened_to_another_device(self):
        self.needs_stand_in()
        self.assert_clean(self.scenario("pool_of_a_peer", NOGPU_DEVICES=2))
        self.assertEqual(self.scenario("pool_of_a_peer", NOGPU_DEVICES=2, BUG=1).finding["kind"], "wrong-device")


if __name__ == "__main__":
    unittest.main()
