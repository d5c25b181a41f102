"""What is said of a launch before it runs."""

import unittest

from harness import SANITIZER, ScenarioTest, line_of, places

HOST = "host-pointer-to-kernel"


class LaunchForms(ScenarioTest):
    source = "launch_forms.cu"

    def check(self, name, mark, options="", binary=None):
        with self.subTest(name):
            result = self.scenario(name, options, binary)
            self.assert_verdict(result.finding, HOST)
            self.assertEqual((result.finding["kernel"]["name"], result.finding["argument"]["index"]), ("fill", 1))
            self.assertEqual(places(result.finding["stack"])[0], (self.source, line_of(self.source, mark)))
            self.assertEqual(result.report["coverage"]["launches_seen"], 1)

    def check_all(self, options="", binary=None):
        for name in ("chevrons", "function", "cooperative", "configured", "packed"):
            self.check(name, name, options, binary)
        for name in ("linked", "dlsym", "dlsym_per_thread", "proc_address", "proc_address_per_thread", "first_proc_address",
                     "kernel_handle", "function_of_kernel"):
            self.check(name, "driver", options, binary)

    def test_every_form(self):
        self.check_all()

    def test_every_form_as_on_an_old_driver(self):
        self.check_all("driver_queries=0")

    def test_per_thread_default_stream(self):
        self.check("chevrons", "chevrons", binary=self.binary("--default-stream", "per-thread"))

    def test_cupti_is_left_alone_where_it_would_add_nothing(self):
        self.assertEqual(self.scenario("chevrons").report["coverage"]["cupti"], "not needed")

    def test_every_form_through_cupti(self):
        self.needs_gpu()
        self.check_all("cupti=only")


class Origins(ScenarioTest):
    source = "origins.cu"

    def test_host_memory(self):
        for name, origin in (("stack", "host-stack"), ("other_stack", "host-stack"), ("heap", "host-heap"),
                             ("large_heap", "host-heap"), ("static", "host-static"), ("mapping", "host-mapping"),
                             ("shadow", "device-symbol-shadow"), ("unregistered", "host-heap")):
            if name == "large_heap" and SANITIZER:
                continue  # such a block is known by glibc's header
            with self.subTest(name):
                finding = self.scenario(name).finding
                self.assert_verdict(finding, HOST)
                self.assertEqual(finding["pointer"]["origin"], origin)
                self.assert_at(finding["stack"], "launch")

    def test_whose_stack_and_which_symbol(self):
        self.assertIn("stack of the main thread", self.scenario("stack").err)
        other = self.scenario("other_stack")
        self.assertNotEqual(other.finding["pointer"]["thread"], other.report["process"]["pid"])
        self.assertEqual(self.scenario("static").finding["pointer"]["symbol"], "in_program")

    def test_hints(self):
        self.assertIn(f"copied at origins.cu:{line_of(self.source, 'copy')}", self.scenario("stack").finding["hint"])
        self.assertIn("cudaGetSymbolAddress", self.scenario("shadow").finding["hint"])
        self.assertIn("unregistered", self.scenario("unregistered").finding["hint"])

    def test_released_memory(self):
        for name, kind, mark in (("freed", "device", "free"), ("freed_pinned", "pinned", None), ("freed_managed", "managed", None),
                                 ("reset", "device", "reset"), ("unmapped", "mapped", "unmap")):
            with self.subTest(name):
                finding = self.scenario(name).finding
                self.assert_verdict(finding, "use-after-free")
                self.assertEqual(finding["pointer"]["allocation"]["kind"], kind)
                if mark:
                    self.assert_at(finding["pointer"]["freed_at"], mark)
                if kind == "device":
                    self.assert_at(finding["pointer"]["allocation"]["stack"], "device", "scenario.h")

    def test_accessible_memory(self):
        self.assert_clean(self.scenario("all_good"))

    def test_other_gpu(self):
        self.needs_stand_in()
        self.assert_verdict(self.scenario("other_gpu", NOGPU_DEVICES=2).finding, "wrong-device")
        self.assert_clean(self.scenario("peer", NOGPU_DEVICES=2))

    def test_gpu_that_reads_host_memory(self):
        self.needs_stand_in()
        legal = self.scenario("heap", NOGPU_ATTRIBUTES="88=1")
        self.assertEqual((legal.status, legal.finding["severity"], legal.finding["refused"]), (0, "note", False))
        self.assertIn("portable=1", legal.err.split("no errors")[1])
        self.assert_verdict(self.scenario("heap", "portable=1", NOGPU_ATTRIBUTES="88=1").finding, HOST)

    def test_repeats_are_counted(self):
        result = self.scenario("repeated")
        self.assertEqual((result.finding["count"], result.err.count("ptrguard: error")), (100, 1))

    def test_refusal_leaves_the_context_usable(self):
        result = self.scenario("two_bugs")
        self.assertEqual([finding["kind"] for finding in result.findings], [HOST, "null-pointer-to-kernel"])
        self.assertIn("last error 1\nsynchronize 0", result.out)

    def test_other_policies(self):
        going_on = self.scenario("static", "on_error=continue", NOGPU_FAULT="mark")
        self.assertFalse(going_on.finding["refused"])
        self.assertIn("synchronize 700", going_on.out)
        aborted = self.scenario("static", "on_error=abort")
        self.assertEqual((aborted.status, aborted.finding["kind"]), (-6, HOST))

    def test_without_debug_information(self):
        result = self.scenario("static", binary=self.binary(lines=False))
        self.assertRegex(result.err, r"#0 launch\(void\*\) \(origins-\w+\+0x[0-9a-f]+\)")
        self.assertEqual(result.err.count("-g -lineinfo"), 1)


class Proofs(ScenarioTest):
    source = "proofs.cu"

    def test_proven_with_and_without_optimisation(self):
        for binary in (self.binary(), self.binary("-G")):
            for name, kind, argument in (("after_branch", HOST, 2), ("unknown_index", HOST, 0), ("late_flag", HOST, 0),
                                         ("late_upload", HOST, 0), ("after_loop", HOST, 2), ("loose_guard", "kernel-out-of-bounds", 0),
                                         ("into_neighbour", "kernel-out-of-bounds", 0)):
                with self.subTest(name, binary=binary.name):
                    finding = self.scenario(name, binary=binary).finding
                    self.assert_verdict(finding, kind)
                    self.assertEqual(finding["argument"]["index"], argument)

    def test_names_the_thread_that_a_loose_guard_lets_through(self):
        finding = self.scenario("loose_guard").finding
        self.assertEqual((finding["access"]["block"][0], finding["access"]["thread"][0]), divmod(100000, 256))
        self.assert_at(finding["device_stack"], "loose_guard")
        self.assertFalse(finding["refused"])

    def test_names_the_copy_that_stored_the_pointer(self):
        self.assert_at(self.scenario("late_upload").finding["stored_in"]["copied_at"], "late_upload")

    def test_reads_back_what_kernels_may_have_changed(self):
        result = self.scenario("late_free")
        if not self.on_gpu:
            return self.assertEqual(result.findings, [])
        self.assert_verdict(result.finding, "use-after-free")
        self.assert_at(result.finding["stored_in"]["copied_at"], "table")

    def test_a_mended_table_is_no_longer_refused(self):
        self.assertIn("attempt 1\nattempt 0", self.scenario("mended_after_refusal").out)

    def test_warns_where_data_decides(self):
        result = self.scenario("depends_on_data")
        self.assert_verdict(result.finding, HOST, "warning", "suspected")
        self.assertEqual(result.status, 0)

    def test_look_alikes_are_clean(self):
        for binary in (self.binary(), self.binary("-G")):
            for name in ("patched_by_earlier_kernel", "patched_by_other_thread", "deliberate_distance", "printed", "unused_after_loop"):
                with self.subTest(name, binary=binary.name):
                    self.assert_clean(self.scenario(name, binary=binary))

    def test_nothing_derived_from_a_missing_result_is_an_error(self):
        result = self.scenario("sized_by_result")
        self.assertEqual([finding["severity"] for finding in result.findings], [] if self.on_gpu else ["note"])


class Repeats(ScenarioTest):
    source = "proofs.cu"

    def test_each_is_counted(self):
        result = self.scenario("repeats")
        self.assert_clean(result)
        self.assertEqual([result.report["coverage"][f"launches_{what}"] for what in ("seen", "checked", "rehearsed")], [11] * 3)

    def test_any_change_is_judged(self):
        for change, kind in (("count", "kernel-out-of-bounds"), ("shape", "launch-rejected"), ("free", "use-after-free"),
                             ("pointer", HOST)):
            with self.subTest(change):
                finding = self.scenario(f"repeats_then_{change}").finding
                self.assertEqual((finding["kind"], finding["count"]), (kind, 1))
                self.assert_at(finding["stack"], "repeated")


class Idioms(ScenarioTest):
    source = "proofs.cu"

    def test_a_difference_of_pointers_leads_to_another_allocation(self):
        self.assert_clean(self.scenario("pointer_difference"))

    def test_the_last_byte_is_updated_through_its_word(self):
        self.assert_clean(self.scenario("last_byte"))


class Graphs(ScenarioTest):
    source = "graphs.cu"

    def test_reported_at_the_launch(self):
        for name in ("explicit", "captured", "child", "spoilt_by_node_update", "spoilt_by_graph_update"):
            with self.subTest(name):
                result = self.scenario(name)
                self.assert_verdict(result.finding, HOST)
                self.assert_at(result.finding["stack"], "launch")
                self.assertIn("launch 1\nlast error 1\nsynchronize 0", result.out)

    def test_names_the_capture(self):
        self.assert_at(self.scenario("captured").finding["kernel"]["captured_at"], "captured")

    def test_nodes_that_never_run_that_way(self):
        for name in ("mended", "disabled", "never_launched"):
            with self.subTest(name):
                self.assert_clean(self.scenario(name))

    def test_copy_node_outdates_an_upload(self):
        self.assert_clean(self.scenario("copy_node_mends_a_constant"))
        self.assert_verdict(self.scenario("disabled_copy_node").finding, HOST)


if __name__ == "__main__":
    unittest.main()
