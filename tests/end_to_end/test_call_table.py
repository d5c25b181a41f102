"""A wrong version in the table of driver calls would leave a call unhooked, or hook it with the wrong arguments."""

import re
import shutil
import unittest
from pathlib import Path

from harness import ROOT


class DriverCalls(unittest.TestCase):
    def test_each_row_is_an_abi_that_cuda_has(self):
        header = next(Path(shutil.which("nvcc")).resolve().parents[1].glob("**/include/cudaTypedefs.h")).read_text()
        table = (ROOT / "cuda_calls/driver_calls.inc").read_text()
        rows = re.findall(r"^(CALL|STREAM)\((cu\w+),[^,]*,(?: *(_pt..),)? *(\d+),", table, re.M)
        wanted = [f"PFN_{name}_v{since})" for _, name, _, since in rows]
        wanted += [f"PFN_{name}_v{max(int(since), 7000)}{variant})" for kind, name, variant, since in rows if kind == "STREAM"]
        self.assertGreater(len(wanted), 200)
        self.assertEqual([name for name in wanted if name not in header], [])


if __name__ == "__main__":
    unittest.main()
