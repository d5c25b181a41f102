"""Preloaded into a program that has no CUDA, ptrguard changes nothing."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import LIBRARY

SHELL = r"""
trap 'echo caught' USR1; kill -USR1 $$
(exec 2> errors; echo redirected >&2); echo piped | tr a-z A-Z > upper; ls /proc/self/fd
grep -E '^(Sig(Blk|Ign|Cgt)|Threads)' /proc/self/status | sh -c 'cat; exit 3' 2>&-
{ sh -c 'ulimit -c 0; kill -SEGV $$'; } 2> /dev/null; echo $?; echo last words >&2; exit 7
"""

PYTHON = """
import ctypes, faulthandler, os, signal, subprocess, threading
print(signal.getsignal(signal.SIGSEGV), os.listdir('/proc/self/fd'), len(os.listdir('/proc/self/task')), flush=True)
faulthandler.enable()
threads = [threading.Thread(target=lambda: [bytes(1000) for _ in range(10000)]) for _ in range(4)]
for thread in threads: thread.start()
if os.fork() == 0: os._exit(len(bytes(100000)) % 7)
print(os.wait()[1], subprocess.run(['sh', '-c', 'echo child >&2'], capture_output=True), file=open('written', 'w'))
print(hasattr(ctypes.CDLL(None), 'cuInit'))
raise SystemExit('the end')
"""

# The virtual machine handles SIGSEGV itself: that is how it finds a null reference.
JAVA = """
public class Main {
  public static void main(String[] arguments) throws Exception {
    int caught = 0;
    for (int i = 0; i < 200000; ++i) {
      try { (i % 50000 == 49999 ? null : arguments).clone(); } catch (NullPointerException e) { ++caught; }
    }
    System.out.println(caught + " " + new ProcessBuilder("true").start().waitFor());
    System.exit(5);
  }
}
"""

GCC = r"""
printf '#include <stdio.h>\nint main() { int unused; puts("hello"); return 4; }\n' > a.c
gcc -Wall -O2 a.c -o a && ./a
"""

GIT = """
export GIT_AUTHOR_DATE='2000-01-01 00:00Z' GIT_COMMITTER_DATE='2000-01-01 00:00Z'
git init -q . && echo text > file && git add file && git -c user.name=test -c user.email=test@example.invalid commit -m first
git log --stat | cat; rm .git/index; git show missing
"""


class NoCuda(unittest.TestCase):
    def assert_unchanged(self, status, *command, files=()):
        def observe(**environment):
            with tempfile.TemporaryDirectory() as folder:
                for name, text in dict(files).items():
                    Path(folder, name).write_text(text)
                done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120, stdin=subprocess.DEVNULL,
                                      env={**os.environ, "HOME": folder, "XDG_CACHE_HOME": folder, **environment})
                written = {path.relative_to(folder): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}
            return done.returncode, done.stdout, done.stderr, written

        if not shutil.which(command[0]):
            self.skipTest(f"{command[0]} is missing")
        native = observe()
        self.assertEqual(native[0], status, native[2])
        for options in ("", "deep=1:report=reports/%p.json:log=logs/log"):
            with self.subTest(options):
                self.assertEqual(observe(LD_PRELOAD=str(LIBRARY), PTRGUARD_OPTIONS=options), native)

    def test_shell(self):
        self.assert_unchanged(7, "bash", "-c", SHELL)

    def test_python(self):
        self.assert_unchanged(1, sys.executable, "-W", "ignore", "-c", PYTHON)

    def test_java(self):
        self.assert_unchanged(5, "java", "Main.java", files={"Main.java": JAVA})

    def test_gcc(self):
        self.assert_unchanged(4, "sh", "-c", GCC)

    def test_git(self):
        self.assert_unchanged(128, "sh", "-c", GIT)


if __name__ == "__main__":
    unittest.main()
