"""An installed ptrguard, moved elsewhere, as a CMake project uses it."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import PREFIX, ROOT, STAND_IN, ScenarioTest


def call(*command, check=True, cwd=None, **environment):
    done = subprocess.run([str(word) for word in command], text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=cwd,
                          env={**os.environ, **environment})
    assert done.returncode == 0 or not check, done.stdout
    return done.stdout


@unittest.skipUnless((PREFIX / "cmake_install.cmake").exists(), "the prefix is no build folder")
class Installed(ScenarioTest):
    source = "process.cu"

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        call("cmake", "--install", PREFIX, "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved")
        self.build = self.folder / "build"

    def configure(self, mode, check=True):
        return call("cmake", "-S", ROOT / "tests/consumer", "-B", self.build, f"-DCMAKE_PREFIX_PATH={self.prefix}",
                    f"-DPROGRAM={self.binary()}", f"-DMODE={mode}", check=check)

    def check_tests(self, **environment):
        call("cmake", "--build", self.build)
        output = call("ctest", "-L", "ptrguard", "--output-on-failure", check=False, cwd=self.build, **environment)
        verdicts = dict(re.findall(r"Test +#\d+: (\w+) \.+[ *]+(\w+)", output))
        self.assertEqual(verdicts, {"clean": "Passed", "bug": "Failed", "tolerated": "Passed"}, output)
        finding, = json.loads((self.build / "a folder/bug.json").read_text())["findings"]
        self.assertEqual((finding["kind"], finding["refused"]), ("host-pointer-to-kernel", False))

    def test_tests_run_under_the_command(self):
        self.configure("NO_GPU")
        self.check_tests()

    def test_tests_are_preloaded_where_the_command_was_not_built(self):
        (self.prefix / "bin/ptrguard").unlink()
        self.assertIn("NO_GPU needs the ptrguard command", self.configure("NO_GPU", check=False))
        self.configure("")
        self.check_tests(LD_LIBRARY_PATH=str(STAND_IN))

    def test_the_licences_and_the_manual_come_along(self):
        documents = self.prefix / "share/doc/ptrguard"
        for name, text in (("LICENSE", "Apache License"), ("THIRD_PARTY_NOTICES", "libbacktrace"), ("docs/jetson.md", "JetPack")):
            self.assertIn(text, (documents / name).read_text())


if __name__ == "__main__":
    unittest.main()
