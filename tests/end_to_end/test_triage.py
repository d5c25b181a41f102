"""Suppressions and baselines, in the library and in the command."""

import json
import re
import signal
import unittest

from harness import APPS, build
from job_harness import JobTest

RULES = "# Known to us\nhost-pointer-to-kernel:^fill$\ndouble-free:old_bugs  # two owners\nleak:never_called\n"


def hits(report):
    return [(rule["rule"], rule["hits"]) for rule in report["suppressions"]]


class Suppressions(JobTest):
    def test_library_and_command_agree(self):
        rules = self.write("rules", RULES)
        result = self.scenario("old", f"suppressions={rules}")
        expected = [("host-pointer-to-kernel:^fill$", 3), ("double-free:old_bugs", 1), ("leak:never_called", 0)]
        self.assertEqual((result.status, result.findings, hits(result.report)), (0, [], expected))
        self.assertIn("no errors, 2 suppressed;", result.err)
        self.assertIn(f"suppressed 3 times: host-pointer-to-kernel:^fill$ ({rules}:2)", result.err)
        self.assertNotIn("ptrguard: error", result.err)
        plain, suppressed = self.record("plain", "old"), self.write("suppressed", result.report)
        self.assertEqual(hits(self.merged("--suppressions", rules, plain, status=0)), expected)
        self.assertEqual(hits(self.merged("--suppressions", rules, plain, suppressed, status=0)), [(rule, 2 * n) for rule, n in expected])
        self.assertIn("unused suppression: leak:never_called", self.command("report", suppressed).stdout)

    def test_other_findings_still_fail(self):
        result = self.scenario("old_and_new", f"suppressions={self.write('rules', RULES)}")
        self.assertEqual((result.status, result.finding["kernel"]["name"]), (1, "copy_over(int*, int const*)"))

    def test_suppressed_call_is_left_alone(self):
        for policy in ("refuse", "abort"):
            result = self.scenario("old", f"on_error={policy}:suppressions={self.write('rules', RULES)}")
            self.assertEqual((result.status, result.out.count("launch 0"), result.report["coverage"]["launches_refused"]), (0, 3, 0))

    def test_one_way_to_a_line_does_not_hide_the_other(self):
        for hidden, shown in (("first_way", "second_way()"), ("second_way", "first_way()")):
            result = self.scenario("two_ways", f"suppressions={self.write('rules', '*:' + hidden)}")
            self.assertEqual((result.finding["stack"][1]["function"], result.finding["count"], result.finding["refused"]), (shown, 1, True))
            self.assertEqual(hits(result.report), [("*:" + hidden, 1)])

    def test_fault_of_a_suppressed_launch_is_mentioned(self):
        result = self.scenario("rank_2_is_wrong", f"suppressions={self.write('rules', RULES)}", NOGPU_FAULT="fill", OMPI_COMM_WORLD_RANK=2)
        self.assertEqual((result.status, result.findings), (0, []))
        self.assertIn("the finding that explains a fault is suppressed by host-pointer-to-kernel:^fill$", result.err)

    def test_generated_suppressions_cover_their_findings_and_no_others(self):
        done = self.command("report", "--format", "suppressions", self.record("old", "old"))
        self.assertEqual((done.returncode, [line for line in done.stdout.splitlines() if line and line[0] != "#"]),
                         (0, ["double-free:^old_bugs$", "host-pointer-to-kernel:^fill$"]))
        option = f"suppressions={self.write('rules', done.stdout)}"
        self.assertEqual([len(self.scenario(name, option).findings) for name in ("old", "old_and_new")], [0, 1])

    def test_files_as_people_save_them(self):
        report = self.record("old", "old")
        expected = self.merged("--suppressions", self.write("rules", RULES), report, status=0)
        for content in (RULES.replace("\n", "\r\n"), RULES.replace("\n", "\r"), "\ufeff" + RULES, RULES.encode("utf-16"), RULES.rstrip(),
                        RULES.replace(":", " :\t").replace("\n", "\xa0\n  "), RULES.replace("double-free", "Double_FREE")):
            with self.subTest(content):
                self.assertEqual(self.merged("--suppressions", self.write("rules", content), report, status=0), expected)

    def test_mistakes_get_their_file_and_line(self):
        rules = self.write("rules", "\r\ndouble-fre:x\r\nhost-pointer-to-kernel:fill\r\nns::function\r\nleak:\r\n")
        library = self.scenario("old", f"suppressions={rules}")
        self.assertEqual((library.status, library.finding["kind"]), (1, "double-free"))
        commands = [self.command("report", "--suppressions", rules, self.record("old", "old")),
                    self.command("run", "--suppressions", rules, "echo", "started")]
        self.assertEqual([(done.returncode, done.stdout) for done in commands], [(2, ""), (2, "")])
        for text in (library.err, *(done.stderr for done in commands)):
            self.assertEqual(re.findall(f"{rules}:(\\d+): ", text), ["2", "4", "5"])
            self.assertIn("unknown kind 'double-fre'; the nearest is 'double-free'", text)

    def test_missing_files_hide_nothing(self):
        result = self.scenario("old", "suppressions=/no/rules:baseline=/no/report")
        self.assertEqual((result.status, len(result.findings)), (1, 2))
        for text in ("cannot read the suppressions /no/rules: No such file", "cannot read the baseline /no/report: No such file"):
            self.assertEqual(result.err.count(text), 1)
        self.assertEqual(self.command("run", "--baseline", "/no/report", "true").returncode, 2)

    def test_relative_path_holds_in_children_that_change_folder(self):
        self.write("rules", RULES)
        done = self.command("run", "--no-gpu", "--suppressions", "rules", "sh", "-c", f"cd / && {self.binary()} old")
        self.assertEqual(done.returncode, 0, done.stderr)


class Baselines(JobTest):
    def edited(self):
        """The baseline of an older build in another folder, in which every line and offset was different."""
        text = json.dumps(self.scenario("old").report).replace(str(APPS), "/elsewhere")
        return self.write("baseline.json", re.sub(r'"(line": |offset": "0x)', r'"\g<1>1', text))

    def test_only_new_findings_fail(self):
        baseline = self.edited()
        for name, status, kernels in (("old", 0, []), ("old_and_new", 1, ["copy_over(int*, int const*)"])):
            result = self.scenario(name, f"baseline={baseline}")
            self.assertEqual(result.status, status)
            self.assertEqual(result.err.count("ptrguard: in the baseline: "), 2)
            for report in (result.report, self.merged("--baseline", baseline, self.record("plain", name), status=status),
                           self.merged(self.write("own", result.report), status=status)):
                self.assertEqual(([finding["kernel"]["name"] for finding in report["findings"]], report["summary"]["baselined"]),
                                 (kernels, 2))

    def test_each_part_of_the_match_counts(self):
        text, report = self.edited().read_text(), self.record("plain", "old")
        for old, new in (('"host-pointer-to-kernel"', '"wrong-device"'), ('"fill(int*)"', '"other(int*)"'), ('"index": 0', '"index": 1'),
                         ('"launch_fill(int*)"', '"other(int*)"')):
            with self.subTest(old):
                self.assertEqual(len(self.merged("--baseline", self.write("changed", text.replace(old, new)), report)["findings"]), 1)

    def test_known_error_is_refused_and_only_a_new_one_aborts(self):
        options = f"on_error=abort:baseline={self.edited()}"
        result = self.scenario("old", options)
        self.assertEqual((result.status, result.out.count("launch 1")), (0, 3))
        result = self.scenario("old_and_new", options)
        self.assertEqual((result.status, result.finding["argument"]["index"]), (-signal.SIGABRT, 1))
        self.assertEqual(self.scenario("old", options + ":on_error=continue").out.count("launch 0"), 3)

    def test_report_made_with_a_baseline_is_the_next_one(self):
        self.record("next/a.json", "old_and_new", f"baseline={self.edited()}")
        self.assertEqual(self.scenario("old_and_new", f"baseline={self.folder}/next").status, 0)
        self.assertEqual(len(self.merged("--baseline", self.record("clean", "clean"), "next")["findings"]), 3)

    def test_leaks(self):
        binary = build(APPS / "scenarios/memory_calls.cu", "-arch=sm_90", "-g", "-lineinfo", "-cudart", "shared")
        baseline = self.record("leaks", "leaks", "detect_leaks=1", binary=binary)
        words = ("run", "--no-gpu", "--detect-leaks", "--fail-on", "warning")
        self.assertEqual([self.command(*words, *flags, binary, "leaks").returncode for flags in ([], ["--baseline", baseline])], [1, 0])


if __name__ == "__main__":
    unittest.main()
