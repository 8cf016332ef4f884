"""DINOv2-small, frozen: a feature vector for each patch of a picture. A back end runs its layers."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from safetensors import safe_open

from logipar.perception.batching import run_batched
from logipar.perception.people.backends import open_backend
from logipar.perception.people.backends.interface import Backend, Pass
from logipar.perception.people.pretrained import BACKBONE, WIDTH, pretrained_file

PATCH_SIDE = 14
_CHANNEL_MEANS = np.array([0.485, 0.456, 0.406], dtype=np.float32)
_CHANNEL_DEVIATIONS = np.array([0.229, 0.224, 0.225], dtype=np.float32)
_MOST_GRIDS_KEPT = 16  # a table of stills may have hundreds of shapes


def patch_grid(image: Image.Image, count: int) -> tuple[int, int]:
    """The rows and columns of patches that keep a frame's shape."""
    rows = min(count, max(1, round((count * image.height / image.width) ** 0.5)))
    return rows, round(count / rows)


def network_input(image: Image.Image, patch_count: int) -> Image.Image:
    rows, columns = patch_grid(image, patch_count)
    return image.resize((columns * PATCH_SIDE, rows * PATCH_SIDE), Image.Resampling.BILINEAR, reducing_gap=3)


class Encoding(NamedTuple):
    features: np.ndarray  # (row, column, feature)
    cache: Any  # the back end's own, with which a few patches can be encoded again by themselves


class Backbone:
    def __init__(self, weights_file: Path, backend: Backend) -> None:
        self._backend = backend
        with safe_open(weights_file, "numpy") as weights:
            projection = weights.get_tensor("embeddings.patch_embeddings.projection.weight").transpose(2, 3, 1, 0)
            bias = weights.get_tensor("embeddings.patch_embeddings.projection.bias")
            (positions,) = weights.get_tensor("embeddings.position_embeddings")
            self._class_token = weights.get_tensor("embeddings.cls_token")[0] + positions[:1]
        # The scaling of the colours is multiplied in, so that the projection takes bytes.
        scaled = projection / _CHANNEL_DEVIATIONS[:, None]
        self._projection = scaled.reshape(-1, WIDTH) / 255
        bias = bias - (scaled * _CHANNEL_MEANS[:, None]).sum(axis=(0, 1, 2))
        side = round((len(positions) - 1) ** 0.5)
        self._trained_offsets = (positions[1:] + bias).reshape(side, side, WIDTH)
        self._offsets = lru_cache(_MOST_GRIDS_KEPT)(self._resampled_offsets)

    @classmethod
    def pretrained(cls, device: str, *, needs_float32: bool = False) -> "Backbone":
        weights_file = pretrained_file(BACKBONE)
        return cls(weights_file, open_backend(weights_file, device, needs_float32=needs_float32))

    def encode(self, picture: Image.Image) -> Encoding:
        """The picture's sides are whole numbers of patches."""
        rows = picture.height // PATCH_SIDE
        columns = picture.width // PATCH_SIDE
        features = np.empty((rows, columns, WIDTH), dtype=np.float32)
        encoding = Encoding(features, self._backend.new_cache(1 + rows * columns))
        self.update(encoding, picture, np.ones((rows, columns), dtype=bool))
        return encoding

    def update(self, encoding: Encoding, picture: Image.Image, is_stale: np.ndarray) -> None:
        """Encode the (row, column) stale patches again, in place. They attend to the others as those last were.

        A fixed camera's picture changes in few patches, and the time taken is in proportion to their number.
        """
        places = np.flatnonzero(np.append(True, is_stale))  # the class token is the first
        job = Pass(self._tokens(picture, is_stale), places, encoding.cache)
        outputs = run_batched(_run, self._backend, job, most_jobs=self._backend.most_passes)
        encoding.features[is_stale] = outputs[1:]

    def _tokens(self, picture: Image.Image, is_stale: np.ndarray) -> np.ndarray:
        rows, columns = is_stale.shape
        by_patch = np.asarray(picture).reshape(rows, PATCH_SIDE, columns, -1).swapaxes(1, 2)
        pixels = by_patch[is_stale].reshape(-1, len(self._projection)).astype(np.float32)
        return np.concatenate([self._class_token, pixels @ self._projection + self._offsets(rows, columns)[is_stale]])

    def _resampled_offsets(self, rows: int, columns: int) -> np.ndarray:
        """(row, column, feature): the position embeddings, from their trained square grid to this one."""
        side = len(self._trained_offsets)
        by_row = np.tensordot(_bicubic_weights(side, rows), self._trained_offsets, axes=1)
        return _bicubic_weights(side, columns) @ by_row


def _run(backend: Backend, passes: Sequence[Pass]) -> list[np.ndarray]:
    return backend.run(passes)


def _bicubic_weights(old_count: int, new_count: int) -> np.ndarray:
    """(new, old)."""
    identity = Image.fromarray(np.eye(old_count, dtype=np.float32))
    return np.asarray(identity.resize((old_count, new_count), Image.Resampling.BICUBIC))
