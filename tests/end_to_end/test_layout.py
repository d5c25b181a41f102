"""Dependencies point down the table of folders in docs/architecture.md."""

import re
import unittest

from harness import ROOT


class Layout(unittest.TestCase):
    def test_no_include_points_up(self):
        rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
        folders = [folder for row in rows for folder in re.findall(r"`(\w+)/`", row)]
        self.assertGreater(len(folders), 10)
        upward = [(str(path.relative_to(ROOT)), included)
                  for level, folder in enumerate(folders) for path in (ROOT / folder).iterdir()
                  for included in re.findall(r'^#include "(\w+)/', path.read_text(), re.M) if included not in folders[level:]]
        self.assertEqual(upward, [])


if __name__ == "__main__":
    unittest.main()
