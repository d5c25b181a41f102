"""The manual's tables say what the product's own tables say."""

import re
import unittest

from harness import COMMAND, ROOT, run


def page(name):
    return (ROOT / "docs" / name).read_text()


class Tables(unittest.TestCase):
    def test_options(self):
        help_text = " ".join(run([COMMAND, "run", "--help"]).out.split())
        defaults = re.findall(r"--([a-z-]+)(?:(?!--[a-z-]+ [A-Z]).)*? Default: (\w+)\.", help_text.split("not executed.")[1])
        rows = re.findall(r"^\| `([a-z_]+)` \| `?(\w+)`? \|", page("options.md"), re.M)
        self.assertGreater(len(defaults), 10)
        self.assertEqual(rows, [(name.replace("-", "_"), default) for name, default in defaults])

    def test_flags(self):
        manual = page("options.md") + page("ci.md")
        for command in ("run", "report"):
            flags = set(re.findall(r"^  --([a-z-]+)", run([COMMAND, command, "--help"]).out, re.M))
            self.assertGreater(len(flags), 6)
            options = {flag for flag in flags if f"| `{flag.replace('-', '_')}` |" in manual}
            self.assertEqual({flag for flag in flags - options if f"--{flag}" not in manual}, set())

    def test_each_kind_has_a_report_and_a_fix(self):
        kinds = re.findall(r'\{"([a-z-]+)",\s+"([^"]+)"', (ROOT / "reporter/kinds.h").read_text())
        sections = re.findall(r"^### `([a-z-]+)`\n[^#]+?```\nptrguard: \w+: (.*) \[\1\]\n(?: .*\n)+```\n\n\*\*Fix",
                              page("findings.md"), re.M)
        self.assertGreater(len(kinds), 10)
        self.assertEqual(sections, kinds)

    def test_counters(self):
        counters = re.search(r"kCounterNames\{(.*?)\}", (ROOT / "reporter/coverage.h").read_text(), re.S)[1]
        manual = page("report-format.md")
        self.assertEqual([name for name in re.findall(r'"(\w+)"', counters) if f"`{name}`" not in manual], [])


if __name__ == "__main__":
    unittest.main()
