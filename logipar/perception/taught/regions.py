"""What a taught fact can be about. Its head reads the mean features of that region's patches, and nothing else."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from logipar.perception.people.detection import Figure

PERSON = "person"
ROOM = "room"
# Each part is half of the picture's width and height, so they overlap, and a thing on a border is whole in one of them.
PARTS = ("top left", "top", "top right", "left", "middle", "right", "bottom left", "bottom", "bottom right")
REGIONS = (PERSON, ROOM, *PARTS)

_PART_SIDE = 0.5
_PART_STARTS = (0.0, 0.25, 0.5)
_WEIGHT_UNDER_A_PERSON = 0.01  # not 0, as someone near the lens can fill a whole part


def room_features(patches: np.ndarray, in_sight: Sequence[Figure]) -> np.ndarray:
    """(row, column, feature) to (region, feature), for the room and each of its parts. People are left out."""
    rows, columns, feature_count = patches.shape
    weights = _room_weights(rows, columns).copy()
    for figure in in_sight:
        weights[:, figure.weights > 0] *= _WEIGHT_UNDER_A_PERSON
    weights /= weights.sum(axis=(1, 2), keepdims=True)
    return weights.reshape(len(weights), -1) @ patches.reshape(-1, feature_count)


def region_in_words(region: str) -> str:
    return f"the {region} of the picture" if region in PARTS else f"the {region}"


@cache
def _room_weights(rows: int, columns: int) -> np.ndarray:
    """(region, row, column): the share of each patch that lies in the room, and in each part."""
    parts = [
        np.outer(_shares_inside(rows, top), _shares_inside(columns, left))
        for top in _PART_STARTS
        for left in _PART_STARTS
    ]
    return np.array([np.ones((rows, columns)), *parts], dtype=np.float32)


def _shares_inside(count: int, start: float) -> np.ndarray:
    edges = np.arange(count + 1)
    return np.diff(edges.clip(count * start, count * (start + _PART_SIDE)))
