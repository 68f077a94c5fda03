"""A copy of tilesim's packages that a test may edit."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


class Checkout:
    def __init__(self, root):
        self.root = root
        for package in ("analysis", "hwmodels", "scenarios", "sim", "tilesim"):
            shutil.copytree(ROOT / package, root / package)

    def append(self, file, text="\n"):
        with (self.root / file).open("a") as opened:
            opened.write(text)

    def replace(self, file, old, new):
        text = (self.root / file).read_text()
        assert old in text
        (self.root / file).write_text(text.replace(old, new, 1))

    def printed_by(self, program, *arguments):
        """Its folder comes first on Python's path."""
        return subprocess.check_output([sys.executable, "-c", program, *arguments], cwd=self.root, text=True)
