"""The moments that may be picked, and what they are compared by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from logipar.data.video.frame import Frame, Frames

_THUMBNAIL_SIZE = (16, 12)  # width, height


class Candidate(NamedTuple):
    """It holds no frame."""

    recording: int
    time: float
    uncertainty: float
    values: np.ndarray  # (fact,) with NaN for unknown
    thumbnails: np.ndarray
    movement: float  # since the moment before


def thumbnails_of(frames: Frames) -> np.ndarray:
    return np.concatenate([_thumbnail(frame) for frame in frames.views])


def movement_between(earlier_thumbnails: np.ndarray | None, thumbnails: np.ndarray) -> float:
    """On a logarithmic scale, as a slight movement and none differ more than two large ones do."""
    return 0.0 if earlier_thumbnails is None else float(np.log1p(np.abs(thumbnails - earlier_thumbnails).mean()))


def points_of(candidates: Sequence[Candidate]) -> np.ndarray:
    """(candidate, axis): alike moments lie close together. Facts, pictures and movement count equally."""
    facts = np.nan_to_num([candidate.values for candidate in candidates], nan=0.5)
    thumbnails = np.array([candidate.thumbnails for candidate in candidates])
    movement = np.array([[candidate.movement] for candidate in candidates])
    return np.hstack([_with_unit_spread(part) for part in (facts, thumbnails, movement)], dtype=np.float32)


def _thumbnail(frame: Frame | None) -> np.ndarray:
    """Around 0, so that a change of lighting alone changes little."""
    picture = Image.new("L", _THUMBNAIL_SIZE) if frame is None else frame.image.convert("L")
    levels = np.asarray(picture.resize(_THUMBNAIL_SIZE, Image.Resampling.BOX))
    return (levels - levels.mean()).ravel().astype(np.float32)


def _with_unit_spread(points: np.ndarray) -> np.ndarray:
    spread = np.sqrt(points.var(axis=0).sum())
    return (points - points.mean(axis=0)) / (spread or 1)
