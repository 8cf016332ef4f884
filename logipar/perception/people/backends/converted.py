"""Converted weights, kept beside the pretrained ones. They can always be made again."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from logipar.drafts import file_draft
from logipar.progress import log

_Loaded = TypeVar("_Loaded")

_DIGEST_BYTES = hashlib.sha256().digest_size


def converted(
    path: Path, recipe: bytes, convert: Callable[[], bytes], load: Callable[[np.ndarray], _Loaded]
) -> _Loaded:
    """Load the bytes that `convert` gives. `recipe` tells what they depend on.

    The file ends with a hash of both, so one that is damaged, or from another release, is never used.
    """
    with suppress(OSError, RuntimeError):  # the runtime refuses what it made for another processor
        kept = np.fromfile(path, dtype=np.uint8)
        content = kept[:-_DIGEST_BYTES]
        if kept[-_DIGEST_BYTES:].tobytes() == _digest(recipe, content):
            return load(content)
    content = np.frombuffer(convert(), dtype=np.uint8).copy()
    try:
        with file_draft(path) as draft, draft.open("wb") as file:
            file.writelines([content.data, _digest(recipe, content)])
    except OSError as error:
        log.info("%s cannot be written (%s), so the weights are converted at each start.", path, error.strerror)
    return load(content)


def _digest(recipe: bytes, content: np.ndarray) -> bytes:
    digest = hashlib.sha256(recipe)
    digest.update(content.data)
    return digest.digest()
