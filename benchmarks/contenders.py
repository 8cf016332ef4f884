"""The versions of the `logipar` command that a benchmark runs side by side."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_ROOT = Path(__file__).parents[1]


class Contender(NamedTuple):
    name: str
    module: str
    folder: Path = _ROOT  # it is run there, so that Python finds that folder's package

    @property
    def command(self) -> list[str]:
        return [sys.executable, "-m", self.module]


THIS_VERSION = Contender("This version", "logipar")
PLAIN_TORCH = Contender("The same on torch, in float32", "benchmarks.plain_torch")


def from_git(revision: str, folder: Path) -> Contender:
    """An earlier version, with the libraries that are installed now."""
    archive = folder / "earlier.tar"
    subprocess.run(["git", "archive", "--output", archive, revision, "logipar"], cwd=_ROOT, check=True)
    shutil.unpack_archive(archive, folder / "earlier", filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "earlier"], check=True)
    return Contender(f"Version {revision}", "logipar", folder / "earlier")
