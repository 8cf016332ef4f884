"""The starter's backbone with its outputs kept on disk, so that many folds pay for each frame once.

It gives exactly what the backbone would. An update depends on all the earlier ones, so they are part of its key.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

from logipar.perception.people import PeopleSource
from logipar.perception.people.backbone import PATCH_SIDE, Backbone, Encoding
from logipar.perception.people.pretrained import WIDTH


@dataclass
class _CachedEncoding:
    features: np.ndarray  # (row, column, feature)
    key: bytes = b""
    computed: Encoding | None = None
    skipped: list[tuple[Image.Image, np.ndarray]] = field(default_factory=list)  # the updates that `computed` lacks


class CachedBackbone:
    def __init__(self, folder: Path) -> None:
        self._backbone = Backbone.pretrained("cpu")
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def encode(self, picture: Image.Image) -> _CachedEncoding:
        grid = (picture.height // PATCH_SIDE, picture.width // PATCH_SIDE)
        encoding = _CachedEncoding(np.empty((*grid, WIDTH), dtype=np.float32), key=repr(grid).encode())
        self.update(encoding, picture, np.ones(grid, dtype=bool))
        return encoding

    def update(self, encoding: _CachedEncoding, picture: Image.Image, is_stale: np.ndarray) -> None:
        encoding.key = hashlib.sha1(encoding.key + is_stale.tobytes() + picture.tobytes()).digest()
        encoding.skipped.append((picture, is_stale.copy()))
        path = self._folder / f"{encoding.key.hex()}.npy"
        if not path.exists():
            _save_whole(path, self._computed_features(encoding)[is_stale])
        encoding.features[is_stale] = np.load(path)

    def _computed_features(self, encoding: _CachedEncoding) -> np.ndarray:
        for picture, is_stale in encoding.skipped:
            if encoding.computed is None:
                encoding.computed = self._backbone.encode(picture)
            else:
                self._backbone.update(encoding.computed, picture, is_stale)
        encoding.skipped.clear()
        assert encoding.computed is not None
        return encoding.computed.features


@contextmanager
def cached_backbone(folder: Path) -> Iterator[None]:
    """Within it, the starter and every model that is taught from it use the cache."""
    with mock.patch.object(PeopleSource, "_backbone", CachedBackbone(folder)):
        yield


def _save_whole(path: Path, features: np.ndarray) -> None:
    """Another benchmark may be reading the same folder."""
    draft = path.with_suffix(".draft.npy")
    np.save(draft, features)
    draft.replace(path)
