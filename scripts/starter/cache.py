"""Examples are made on every core, and kept, so that training again takes only the training."""

import multiprocessing
import os
import pickle
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from logipar.progress import track
from scripts.starter.examples import Example


def made(make: Callable[[int], list[Example]], numbers: Sequence[int], folder: Path) -> list[Example]:
    """Delete the folder after a change to what `make` gives."""
    folder.mkdir(parents=True, exist_ok=True)
    missing = [number for number in numbers if not _file(folder, number).exists()]
    if missing:
        os.environ.update(OMP_NUM_THREADS="1", LP_NUM_THREADS="0")  # for torch and Mesa, in each process
        with multiprocessing.get_context("spawn").Pool() as pool:
            done = pool.imap_unordered(partial(_keep, make, folder), missing)
            list(track(done, "Rendering and encoding the episodes", len(missing)))
    return list(chain.from_iterable(pickle.loads(_file(folder, number).read_bytes()) for number in numbers))


def _keep(make: Callable[[int], list[Example]], folder: Path, number: int) -> None:
    draft = _file(folder, number).with_suffix(".draft")
    draft.write_bytes(pickle.dumps(make(number)))
    draft.replace(_file(folder, number))


def _file(folder: Path, number: int) -> Path:
    return folder / f"{number}.pickle"
