"""The runs/ folder, where models go when no place is named."""

import os
from itertools import count
from pathlib import Path

from logipar.errors import InputError

RUNS = Path("runs")


def unfinished(folder: Path) -> Path:
    """Where the work on a model is kept until it is done."""
    return Path(f"{os.path.normpath(folder if folder.name else folder.resolve())}.unfinished")


def new_run(name: str, *, resume: bool = False) -> Path:
    """The first free folder; or to `resume`, the last of that name that was left unfinished."""
    begun = []
    for number in count(1):
        folder = RUNS / (name if number == 1 else f"{name}-{number}")
        if not folder.exists() and not unfinished(folder).exists():
            break
        begun += [] if folder.exists() else [folder]
    return begun[-1] if resume and begun else folder


def newest_run() -> Path:
    manifests = list(RUNS.glob("[!.]*/model.json"))
    if not manifests:
        raise InputError(f"There is no model under {RUNS}/. Name one, or run `logipar train` first.")
    return max(manifests, key=lambda path: path.stat().st_mtime_ns).parent
