"""The user's videos, as recordings of one or more views."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from logipar.evaluation.watching.footage import Footage, open_views
from logipar.progress import log

_BYTES_HASHED = 2**20  # at each end of a file
_DIGEST_LENGTH = 16


class Recording(NamedTuple):
    name: str
    digest: str  # of its first video, by which a later round knows it under any name
    views: list[Footage | None]

    @property
    def seconds(self) -> float:
        return max(footage.seconds for footage in self.views if footage)


def open_recordings(videos: Sequence[Mapping[str, Path | None]], rotations: Mapping[str, int]) -> list[Recording]:
    """Each is given as its video by view. Every file is checked here, before hours are spent on the first."""
    every_views = [open_views(by_view, rotations) for by_view in videos]
    firsts = [next(filter(None, views)).path.absolute() for views in every_views]
    shared_folder = os.path.commonpath([path.parent for path in firsts])
    by_digest: dict[str, Recording] = {}
    for path, views in zip(firsts, every_views, strict=True):
        recording = Recording(path.relative_to(shared_folder).as_posix(), _digest(path), views)
        if recording.digest in by_digest:
            log.warning("%s is the same video as %s, and is left out.", path, by_digest[recording.digest].name)
        by_digest.setdefault(recording.digest, recording)
    return list(by_digest.values())


def _digest(path: Path) -> str:
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(_BYTES_HASHED)
        file.seek(max(0, size - _BYTES_HASHED))
        end = file.read()
    return hashlib.sha256(start + end + str(size).encode()).hexdigest()[:_DIGEST_LENGTH]
