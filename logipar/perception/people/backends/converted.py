"""Converted weights, kept beside the pretrained ones. They can always be made again."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from logipar.drafts import file_draft
from logipar.progress import log

_DIGEST_BYTES = hashlib.sha256().digest_size


def converted(path: Path, recipe: bytes, convert: Callable[[], bytes]) -> np.ndarray:
    """The bytes that `convert` gives. `recipe` must tell all that they depend on.

    The file ends with a hash of both, so one that is damaged, or from another release or processor, is never used.
    """
    with suppress(OSError):
        kept = np.fromfile(path, dtype=np.uint8)
        content = kept[:-_DIGEST_BYTES]
        if kept[-_DIGEST_BYTES:].tobytes() == _digest(recipe, content):
            return content
    content = np.frombuffer(convert(), dtype=np.uint8).copy()
    try:
        with file_draft(path) as draft, draft.open("wb") as file:
            file.writelines([content.data, _digest(recipe, content)])
    except OSError as error:
        log.info("%s cannot be written (%s), so the weights are converted at each start.", path, error.strerror)
    return content


def _digest(recipe: bytes, content: np.ndarray) -> bytes:
    digest = hashlib.sha256(recipe)
    digest.update(content.data)
    return digest.digest()
