"""The moments that may be picked: what they are compared by, a shortlist of them, and the picks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.spatial.distance import cdist

from logipar.data.video.frame import Frame, Frames

_THUMBNAIL_SIZE = (16, 12)  # width, height

MOST_CANDIDATES = 3000
_SHARE_DROPPED = 0.25  # when it is full

_LEAST_WEIGHT = 0.1  # a model can be sure and wrong, so a moment far from every edge counts too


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


class Shortlist:
    """Of two neighbours in time that are alike, the less uncertain goes. So still hours shrink, and events stay."""

    def __init__(self, size: int = MOST_CANDIDATES) -> None:
        self.candidates: list[Candidate] = []
        self._size = size

    def add(self, candidate: Candidate) -> None:
        """They must come in order of time."""
        self.candidates.append(candidate)
        if len(self.candidates) > self._size:
            self._thin()

    def _thin(self) -> None:
        candidates = self.candidates
        changes = np.linalg.norm(np.diff(points_of(candidates), axis=0), axis=1)
        paired: set[int] = set()
        dropped: set[int] = set()
        for first in np.argsort(changes, kind="stable")[: round(2 * _SHARE_DROPPED * len(changes))].tolist():
            pair = (first, first + 1)
            if paired.isdisjoint(pair):
                paired.update(pair)
                dropped.add(min(pair, key=lambda place: candidates[place].uncertainty))
        self.candidates = [candidate for place, candidate in enumerate(candidates) if place not in dropped]


def pick(candidates: Sequence[Candidate], labelled: Sequence[Candidate], count: int) -> list[Candidate]:
    """The most useful first, so that any first rows are a good choice too. Fewer, if the rest are copies of these.

    It is the greedy solution to weighted k-medoids, with the labelled moments as medoids from the start.
    """
    if not candidates:
        return []
    every_point = points_of([*candidates, *labelled])
    distances = cdist(every_point, every_point[: len(candidates)], "sqeuclidean").astype(np.float32)
    to_candidates, to_labelled = np.split(distances, [len(candidates)])
    nearest = to_labelled.min(axis=0, initial=distances.max() + 1)
    weight = _LEAST_WEIGHT + np.array([candidate.uncertainty for candidate in candidates], dtype=np.float32)
    picked: list[Candidate] = []
    while len(picked) < count and nearest.any():
        gain = np.maximum(nearest - to_candidates, 0) @ weight
        best = int(gain.argmax())
        picked.append(candidates[best])
        nearest = np.minimum(nearest, to_candidates[best])
    return picked
