"""The part of the starter's network that finds people and beds among the backbone's patches."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from logipar.perception.people.head_layers import HIDDEN, Layers, Shapes, gelu, layer_shapes
from logipar.perception.people.pretrained import WIDTH

DILATIONS = (1, 2, 4, 8)  # so a patch knows of those within 15 of it, and can tell a near person's whole box
PATCHES_A_UNIT = 4  # of the distances to a box's sides
OUTPUTS = (1, 1, 1, 1, 4)

_KERNEL_SIDE = 3
_BLOCKS = {f"finder.layers.{number}": dilation for number, dilation in enumerate(DILATIONS, start=1)}
_FIRST = "finder.layers.0"
_LAST_NORM = f"finder.layers.{len(DILATIONS) + 1}"
_LAST = f"finder.layers.{len(DILATIONS) + 2}"
_PLAIN = "finder.plain"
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
        self._layers = Layers(arrays)
        self._kernels = {block: arrays[f"{block}.spread.weight"].transpose(2, 3, 1, 0).copy() for block in _BLOCKS}

    @staticmethod
    def shapes() -> Shapes:
        shapes = layer_shapes(_FIRST, HIDDEN, WIDTH) | layer_shapes(_PLAIN, 1, WIDTH)
        for block in _BLOCKS:
            shapes |= layer_shapes(f"{block}.norm", HIDDEN)
            shapes |= layer_shapes(f"{block}.spread", HIDDEN, HIDDEN, _KERNEL_SIDE, _KERNEL_SIDE)
            shapes |= layer_shapes(f"{block}.mix", HIDDEN, HIDDEN)
        return shapes | layer_shapes(_LAST_NORM, HIDDEN) | layer_shapes(_LAST, sum(OUTPUTS), HIDDEN)

    def patches(self, features: np.ndarray) -> Patches:
        """`features` is (row, column, feature), centred."""
        layers = self._layers
        hidden = layers.linear(_FIRST, features)
        for block in _BLOCKS:
            spread = self._convolved(block, layers.norm(f"{block}.norm", hidden))
            hidden = hidden + layers.linear(f"{block}.mix", gelu(spread))
        outputs = layers.linear(_LAST, layers.norm(_LAST_NORM, hidden))
        person, uncovered, bed, quality, sides = np.split(outputs, np.cumsum(OUTPUTS)[:-1], axis=-1)
        rows, columns, _ = features.shape
        centres = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1, dtype=np.float32) + 0.5
        to_corners = np.logaddexp(0, sides.reshape(rows, columns, 2, 2)) * _TOWARDS_CORNERS
        box = centres[:, :, None] + PATCHES_A_UNIT * to_corners
        plain = layers.linear(_PLAIN, features)
        return Patches(person[..., 0], uncovered[..., 0], plain[..., 0], bed[..., 0], quality[..., 0], box)

    def _convolved(self, block: str, hidden: np.ndarray) -> np.ndarray:
        rows, columns, _ = hidden.shape
        dilation = _BLOCKS[block]
        padded = np.pad(hidden, [(dilation, dilation), (dilation, dilation), (0, 0)])
        offsets = product(range(0, _KERNEL_SIDE * dilation, dilation), repeat=2)
        around = np.concatenate([padded[top : top + rows, left : left + columns] for top, left in offsets], axis=-1)
        outputs = around.reshape(rows * columns, -1) @ self._kernels[block].reshape(-1, HIDDEN)
        return outputs.reshape(hidden.shape) + self._layers.arrays[f"{block}.spread.bias"]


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
