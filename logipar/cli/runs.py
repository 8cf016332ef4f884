"""The runs/ folder, where models go when no place is named."""

from itertools import count
from pathlib import Path

from logipar.errors import InputError

RUNS = Path("runs")


def new_run(name: str) -> Path:
    folders = (RUNS / (name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def newest_run() -> Path:
    manifests = list(RUNS.glob("[!.]*/model.json"))
    if not manifests:
        raise InputError(f"There is no model under {RUNS}/. Name one, or run `logipar train` first.")
    return max(manifests, key=lambda path: path.stat().st_mtime_ns).parent
