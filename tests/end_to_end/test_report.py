"""ptrguard report: merging, what it refuses, symbols, and the schema."""

import copy
import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import jsonschema
from harness import APPS, COMMAND, PREFIX, ROOT, SANITIZER, build
from job_harness import FORMATS, JobTest


class Merging(JobTest):
    def test_bug_in_one_of_four_ranks(self):
        for rank in range(4):
            self.record(f"out/node{rank // 2}/{rank}.json", "rank_2_is_wrong", OMPI_COMM_WORLD_RANK=rank, OMPI_COMM_WORLD_SIZE=4)
        self.assert_only_rank_2_is_wrong("out")
        (self.folder / "out/node1/2.json").unlink()
        self.assertIn("incomplete: there is no report from rank 2 of 4", self.command("report", "out").stdout)
        self.assertEqual([self.command("report", *flags, "out").returncode for flags in ([], ["--require-complete"])], [0, 3])

    def test_each_launcher_gives_the_rank(self):
        for variables, rank in (({"PMI_RANK": 1}, 1), ({"PMIX_RANK": 2}, 2), ({"SLURM_PROCID": 3}, 3), ({"RANK": "high"}, None),
                                ({"SLURM_PROCID": 0, "OMPI_COMM_WORLD_RANK": 4}, 4), ({"SLURM_PROCID": 0, "RANK": 5}, 5),
                                ({"OMPI_COMM_WORLD_RANK": 1, "RANK": 6, "TORCHELASTIC_RUN_ID": "a"}, 6), ({}, None)):
            with self.subTest(variables):
                self.assertEqual(self.scenario("clean", **variables).report["process"].get("rank"), rank)

    def test_a_finding_appears_once_with_its_ranks(self):
        for rank, name in ((0, "old"), (1, "old"), (2, "clean"), (3, "old_and_new")):
            self.record(f"{rank}.json", name, PMI_RANK=rank)
        merged = self.merged(".")
        self.assertEqual([(finding["count"], finding["ranks"]) for finding in merged["findings"]],
                         [(9, [0, 1, 3]), (3, [0, 1, 3]), (1, [3])])
        self.assertEqual(merged["summary"], {"errors": 3, "warnings": 0, "notes": 0})
        self.assertIn("Seen 9 times, in ranks 0-1, 3 of", self.command("report", ".").stdout)

    def test_merging_in_steps_or_twice_changes_nothing(self):
        parts = [self.record(f"{rank}.json", name, RANK=rank) for rank, name in enumerate(("old", "old_and_new", "two_ways"))]
        whole = self.merged(*parts)
        first, second = self.write("first", self.merged(*parts[:2])), self.write("second", self.merged(*parts[1:]))
        for inputs in ([first, parts[2]], [first, second], [self.write("whole", whole)], [*parts, *parts, first]):
            self.assertEqual(self.merged(*inputs), whole)
        self.assertEqual(json.loads(self.command("report", "--format=json", "-", stdin=json.dumps(whole)).stdout), whole)

    def test_output_may_go_into_the_folder(self):
        self.record("a.json", "old")
        with open(self.folder / "all.json", "w") as output:
            self.assertEqual(subprocess.run([COMMAND, "report", "--format=json", self.folder], stdout=output, stderr=subprocess.DEVNULL)
                             .returncode, 1)

    def test_command_tells_findings_apart_as_the_library_does(self):
        memory_calls = build(APPS / "scenarios/memory_calls.cu", "-arch=sm_90", "-g", "-lineinfo", "-cudart", "shared")
        for name, binary in (("leaks", memory_calls), ("old_and_new", None)):
            paths = [self.record(f"{n}.json", name, "detect_leaks=1", binary=binary) for n in range(2)]
            own = json.loads(paths[0].read_text())["findings"]
            self.assertGreater(len(own), 1)
            self.assertEqual([(finding["stack"], finding["count"]) for finding in self.merged("--fail-on=warning", *paths)["findings"]],
                             [(finding["stack"], 2 * finding["count"]) for finding in own])

    def test_site_and_severity(self):
        report = self.scenario("two_ways").report
        first = {**report["findings"][0], "severity": "warning", "site": "a.cu:3"}
        report["findings"] = [first, {**first, "argument": {"index": 5}, "severity": "error"}, {**first, "site": "a.cu:4"}]
        self.assertEqual([(finding["site"], finding["severity"], finding["argument"]["index"], finding["count"])
                          for finding in self.merged(self.write("a", report))["findings"]],
                         [("a.cu:3", "error", 5, 4), ("a.cu:4", "warning", 0, 2)])

    def test_nothing_is_lost(self):
        reports = [self.scenario("old").report for _ in range(2)]
        for number, report in enumerate(reports):
            report.update(job={"id": number})
            report["process"]["container"] = number
            report["coverage"]["later_counter"] = 2
            report["summary"]["later"] = "kept"
            report["findings"][0][f"note{number}"] = [number]
            report["findings"][1]["kind"] = "later-kind"
        paths = [self.write(f"{number}.json", report) for number, report in enumerate(reports)]
        single, both = self.merged(paths[0]), self.merged(*paths)
        for part, kept in ((reports[0]["process"], single["process"]), *zip(reports[0]["findings"], single["findings"])):
            self.assertEqual({name: kept[name] for name in part}, part)
        self.assertEqual(single["coverage"], reports[0]["coverage"])
        self.assertEqual((both["job"], both["processes"][1]["other_fields"], both["processes"][1]["container"]),
                         ({"id": 0}, {"job": {"id": 1}}, 1))
        self.assertEqual((both["coverage"]["later_counter"], both["summary"]["later"]), (4, "kept"))
        self.assertEqual((both["findings"][0]["note0"], both["findings"][0]["note1"]), ([0], [1]))
        for name in FORMATS:
            self.assertIn("later-kind", self.command("report", "--format", name, *paths).stdout)

    def test_report_with_only_the_fixed_fields(self):
        report = {"schema_version": 1, "complete": True, "coverage": {"api_calls": 6, "launches_seen": 1, "launches_checked": 1},
                  "summary": {"errors": 1, "warnings": 0, "notes": 0},
                  "findings": [{"kind": "copy-pitch", "severity": "error", "evidence": "proven", "message": "m", "count": 1, "stack": []}]}
        paths = [self.write(name, report) for name in "ab"]
        self.assertEqual(self.merged(*paths)["findings"][0]["count"], 2)
        self.assertEqual({self.command("report", "--format", name, *paths).returncode for name in FORMATS}, {1})

    def test_exit_status(self):
        clean, leaky = self.record("clean", "clean"), self.record("leaky", "clean", "detect_leaks=1")
        idle = self.write("idle", {**json.loads(clean.read_text()), "coverage": {"api_calls": 1}})
        for words, status in (([clean], 0), ([leaky], 0), (["--fail-on", "warning", leaky], 1), ([idle], 0),
                              (["--require-checks", idle], 3), (["--require-checks", clean], 0), (["--format", "xml", clean], 2), ([], 2)):
            with self.subTest(words):
                self.assertEqual(self.command("report", *words).returncode, status)
        with open("/dev/full", "w") as full:
            self.assertEqual(subprocess.run([COMMAND, "report", clean], stdout=full, stderr=subprocess.DEVNULL).returncode, 2)

    def test_unfinished_report_is_said_to_be_so(self):
        path = self.write("killed", {**self.scenario("clean", RANK=1).report, "complete": False})
        self.assertFalse(self.merged(path, self.record("other", "clean"), status=0)["complete"])
        for name in set(FORMATS) - {"json"}:
            self.assertRegex(self.command("report", "--format", name, path).stdout, r"incomplete: .*killed \(rank 1, .* ends early")


class BadInput(JobTest):
    def test_each_mistake_is_named(self):
        good = self.scenario("old").report
        finding = good["findings"][0]
        for content, reason in (("", "it is empty"), (json.dumps(good)[:200], "not JSON"), (b"\x7fELF\xff\0", "not JSON"),
                                ([1], "not a ptrguard report"), ({**good, "schema_version": 2}, "schema_version is 2"),
                                ({**good, "findings": {}}, "'findings' is not an array"), ("[" * 100000, "limit of 64 levels"),
                                ({**good, "findings": [finding, {**finding, "count": -1}]}, "findings[1]: 'count' is not"),
                                ({**good, "findings": [{**finding, "severity": "grave"}]}, "'severity' is not"),
                                ({**good, "findings": [{**finding, "seen_in": [{"process": 7}]}]}, "not listed")):
            with self.subTest(reason):
                done = self.command("report", self.write("bad.json", content).name)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertRegex(done.stderr, f"^ptrguard: cannot read bad.json: .*{re.escape(reason)}")

    def test_missing_empty_and_huge(self):
        (self.folder / "empty").mkdir()
        with open(self.folder / "huge", "w") as huge:
            huge.truncate(257 << 20)
        for name, reason in (("missing", "No such file"), ("empty", "holds no *.json"), ("huge", "limit of 256 MiB")):
            done = self.command("report", name)
            self.assertEqual(done.returncode, 2)
            self.assertIn(reason, done.stderr)

    def test_one_bad_report_does_not_lose_the_others(self):
        merged = self.merged(self.record("good", "old"), self.write("cut", "{").name, status=2)
        self.assertEqual((len(merged["findings"]), merged["complete"], merged["unread"][0]["report"]), (2, False, "cut"))
        self.assertEqual(self.merged(self.write("again", merged), status=2), merged)

    @unittest.skipIf(SANITIZER, "it is slow there, and the fuzzer does the same")
    def test_any_field_of_any_type_gets_an_answer(self):
        def paths(value, path=()):
            members = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
            return [path, *(longer for key, member in members for longer in paths(member, (*path, key)))]

        good = self.merged(self.record("good", "old", RANK=0, WORLD_SIZE=2))
        good["findings"].reverse()
        names = []
        for path in paths(good)[1:]:
            for value in (None, -1, 2 ** 64 - 1, "x", [[]], {}):
                bad = holder = copy.deepcopy(good)
                bad["processes"][0]["digest"] = str(len(names))
                for key in path[:-1]:
                    holder = holder[key]
                holder[path[-1]] = value
                names.append(self.write(f"bad/{len(names)}.json", bad))
        for name in FORMATS:
            done = self.command("report", "--format", name, "--symbols", self.binary(), "bad")
            self.assertEqual(done.returncode, 2)
            self.assertIn("double-free", done.stdout, done.stderr[-500:])


class Symbols(JobTest):
    def stripped(self, scenario, **environment):
        subprocess.run(["strip", self.binary(), "-o", self.folder / "app"], check=True)
        return self.record("board.json", scenario, binary=self.folder / "app", **environment)

    def test_stripped_program_reads_as_an_unstripped_one(self):
        def lines(finding):
            return [(frame["function"], frame["file"], frame["line"]) for frame in finding["stack"]]

        report, expected = self.stripped("old_and_new"), self.scenario("old_and_new").findings
        self.assertNotIn("file", json.loads(report.read_text())["findings"][0]["stack"][0])
        self.write("symbols/notes.txt", "not a binary")
        subprocess.run(["objcopy", "--only-keep-debug", self.binary(), self.folder / "symbols/any_name"], check=True)
        for symbols in (["--symbols", self.binary()], ["--symbols", "app", "--symbols", "symbols"]):
            findings = self.merged(*symbols, report)["findings"]
            self.assertEqual([lines(finding) for finding in findings], [lines(finding) for finding in expected])
            self.assert_at(findings[1]["pointer"]["freed_at"], "first_free")
            self.assertRegex(findings[1]["message"], r"allocated at scenario\.h:\d+")

    def test_only_a_program_without_lines_is_told_to_get_them(self):
        self.stripped("clean")
        self.assertEqual(["Build with -g -lineinfo" in self.scenario("old", binary=binary).err for binary in (self.folder / "app", None)],
                         [True, False])

    def test_place_in_a_hint(self):
        finding = self.merged("--symbols", self.binary(), self.stripped("rank_2_is_wrong", OMPI_COMM_WORLD_RANK=2))["findings"][0]
        self.assertRegex(finding["hint"], r"allocated at scenario\.h:\d+, copied at jobs\.cu:\d+")

    def test_another_build_is_not_used(self):
        report = self.stripped("old")
        shutil.copy(COMMAND, self.write("other/app", ""))
        done = self.command("report", "--symbols", "other", report)
        self.assertIn("the binary of that name is another build", done.stderr)
        self.assertIn("#0 app+0x", done.stdout)
        for path, reason in ((report, "not an ELF file"), ("missing", "No such file")):
            done = self.command("report", "--symbols", path, report)
            self.assertEqual(done.returncode, 2)
            self.assertIn(reason, done.stderr)

    def test_aarch64_binaries(self):
        gcc = shutil.which("aarch64-linux-gnu-gcc")
        compiler = [gcc] if gcc else ["clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld"]
        if not gcc and not (shutil.which("clang") and shutil.which("ld.lld")):
            self.skipTest("there is no compiler for AArch64")
        source = self.write("board.c", "int before(int x) { return x + 1; }\n\nint on_board(int x) { return x * 3; }\n")
        report = self.scenario("two_ways").report
        for flags in (["-shared", "-fPIC"], ["-static", "-Wl,-e,before"]):
            binary = self.folder / "board"
            subprocess.run([*compiler, "-g", "-nostdlib", "-Wl,--build-id", *flags, source, "-o", binary], check=True)
            facts = subprocess.run(["readelf", "-hnsW", binary], capture_output=True, text=True, check=True).stdout
            self.assertIn("AArch64", facts)
            offset = int(re.search(r": (\w+) .* on_board$", facts, re.M)[1], 16) + 3
            build_id = re.search(r"Build ID: (\w+)", facts)[1]
            report["findings"][0]["stack"] = [{"module": "/opt/board", "offset": hex(offset), "build_id": build_id}]
            frame = self.merged("--symbols", binary, self.write("board.json", report))["findings"][0]["stack"][0]
            self.assertEqual((frame["function"], Path(frame["file"]).name, frame["line"]), ("on_board", "board.c", 3))


class Schema(JobTest):
    def strict_validator(self):
        """Users' copy allows new fields; this one also shows that the schema lists every field that is written."""
        def closed(value):
            if not isinstance(value, dict):
                return value
            return {**{key: closed(member) for key, member in value.items()},
                    **({"additionalProperties": False} if value.get("type") == "object" and "properties" in value else {})}

        schema = json.loads((PREFIX / "share/ptrguard/report.schema.json").read_text())
        jsonschema.Draft7Validator.check_schema(schema)
        kinds = re.findall(r'\{"([a-z-]+)",\s+"', (ROOT / "reporter/kinds.h").read_text())
        self.assertEqual(schema["definitions"]["finding"]["properties"]["kind"]["enum"], kinds)
        return jsonschema.Draft7Validator(closed(schema))

    def test_real_reports(self):
        validator = self.strict_validator()
        flags = ("-g", "-lineinfo", "-cudart", "shared")
        memory_calls = build(APPS / "scenarios/memory_calls.cu", "-arch=sm_90", *flags)
        faults = build(APPS / "scenarios/faults.cu", "-gencode=arch=compute_90,code=sm_90", *flags)
        triage = f"baseline={self.record('old', 'old')}:suppressions={self.write('rules', 'double-free:*')}"
        reports = [self.scenario("old_and_new", triage, RANK=1, WORLD_SIZE=2).report, self.scenario("clean", "deep=1").report,
                   self.scenario("innocent_neighbours", binary=faults, NOGPU_FAULT="crash").report]
        for name in ("copy_past_end", "symbol_past_end", "memset_of_host", "graph_copies_freed", "interior_free", "free_host_on_device",
                     "touch_device", "too_many_threads", "block_overflow", "leaks"):
            reports.append(self.scenario(name, "detect_leaks=1", memory_calls).report)
        paths = [self.write(f"{number}.json", report) for number, report in enumerate(reports)]
        merged = self.merged(*paths, "missing", status=2)
        self.assertGreaterEqual(len({finding["kind"] for finding in merged["findings"]}), 10)
        for report in (*reports, merged, self.merged(paths[0])):
            validator.validate(report)
        reports[0]["findings"][0]["pointer"]["address"] = 5
        self.assertFalse(validator.is_valid(reports[0]))


if __name__ == "__main__":
    unittest.main()
