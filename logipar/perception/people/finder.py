"""The part of the starter's network that finds people and beds among the backbone's patches."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logipar.perception.people.finder_layers import OUTPUTS

if TYPE_CHECKING:
    from logipar.perception.people.backends.openvino_requests import Requests

PATCHES_A_UNIT = 4  # of the distances to a box's sides

_TOWARDS_CORNERS = np.array([[-1], [1]], dtype=np.float32)


class Patches(NamedTuple):
    """Each is (row, column, ...), and in training a batch of tensors. Places are x and y, in patches."""

    person: Any  # logits. The bedclothes over someone count
    uncovered: Any  # they do not
    plain: Any  # the same, by a linear head. It knows nothing of rooms, so real clutter fools it less
    bed: Any
    box_quality: Any  # the logit of the box's expected overlap with the true one
    box: Any  # (..., corner, xy), of the patch's person


class Finder:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Finder, (self._arrays,)

    @cached_property
    def _requests(self) -> "Requests":
        from logipar.perception.people.backends.openvino_requests import Requests
        from logipar.perception.people.finder_graph import finder_graph

        return Requests.in_float32(finder_graph(self._arrays))

    def patches(self, features: np.ndarray) -> Patches:
        """`features` is (row, column, feature), centred."""
        with self._requests.outputs([features[None]]) as batches:
            outputs, plain = (batch[0].copy() for batch in batches)
        person, uncovered, bed, quality, sides = np.split(outputs, np.cumsum(OUTPUTS)[:-1], axis=-1)
        rows, columns, _ = features.shape
        centres = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1, dtype=np.float32) + 0.5
        to_corners = np.logaddexp(0, sides.reshape(rows, columns, 2, 2)) * _TOWARDS_CORNERS
        box = centres[:, :, None] + PATCHES_A_UNIT * to_corners
        return Patches(person[..., 0], uncovered[..., 0], plain[..., 0], bed[..., 0], quality[..., 0], box)


def centred(features: np.ndarray) -> np.ndarray:
    """(row, column, feature), less their mean. A whole picture shares mostly its light, or that it is a render."""
    features = features.astype(np.float32, copy=False)
    return features - features.mean(axis=(0, 1))


def overlap(one: Any, other: Any) -> Any:
    """The intersection over union of (..., corner, xy) boxes, as arrays or as tensors."""
    sides = one[..., 1, :].clip(max=other[..., 1, :]) - one[..., 0, :].clip(min=other[..., 0, :])
    shared = sides.clip(min=0).prod(-1)
    return shared / (_area(one) + _area(other) - shared)


def _area(box: Any) -> Any:
    return (box[..., 1, :] - box[..., 0, :]).prod(-1)
