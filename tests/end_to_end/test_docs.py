"""The manual's tables say what the product's own tables say."""

import re
import unittest

from harness import COMMAND, ROOT, run


def first_column(page):
    return re.findall(r"^\| `([a-z_-]+)` \|", (ROOT / "docs" / page).read_text(), re.M)


class Tables(unittest.TestCase):
    def test_options(self):
        help_text = " ".join(run([COMMAND, "run", "--help"]).out.split())
        defaults = re.findall(r"--([a-z-]+)(?:(?!--[a-z-]+ [A-Z]).)*? Default: (\w+)\.", help_text.split("not executed.")[1])
        rows = re.findall(r"^\| `([a-z_]+)` \| `?(\w+)`? \|", (ROOT / "docs/options.md").read_text(), re.M)
        self.assertGreater(len(defaults), 10)
        self.assertEqual(rows, [(name.replace("-", "_"), default) for name, default in defaults])

    def test_kinds(self):
        self.assertEqual(first_column("findings.md"), re.findall(r'\{"([a-z-]+)", "', (ROOT / "reporter/kinds.h").read_text()))

    def test_counters(self):
        counters = re.search(r"kCounterNames\{(.*?)\}", (ROOT / "reporter/coverage.h").read_text(), re.S)[1]
        page = (ROOT / "docs/report-format.md").read_text()
        self.assertEqual([name for name in re.findall(r'"(\w+)"', counters) if f"`{name}`" not in page], [])


if __name__ == "__main__":
    unittest.main()
