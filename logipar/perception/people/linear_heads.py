"""The first starter's detector: four linear heads on few patches. Models that were stored with it still hold it."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from safetensors.numpy import save
from scipy import ndimage
from scipy.special import expit

from logipar.perception.people.backbone import PATCH_SIDE, Backbone, patch_grid
from logipar.perception.people.detection import Figure, Look
from logipar.perception.people.exposure import equalised
from logipar.perception.people.pretrained import WIDTH
from logipar.perception.weights_file import read_arrays
from logipar.scene import Box

_PATCHES = 160
_LEAST_PATCHES = 1.8  # the sum of a person's patches' probabilities
_AMPLE_PATCHES = 12  # a view's reliability is how much of the person it sees, up to this many patches
_LEAST_PEAK = 2.2  # the logit of a person's surest patch
_CLEAR_PEAK = 4.5
_MOST_CLOSE_UPS = 8
_NEIGHBOURS = np.ones((3, 3))

# People who touch in the picture are told apart if each part is large, and surely upright or surely down.
_LEAST_PART_PATCHES = 3.5
_LEAST_PART_LOGIT = 1.5

# A faint figure gets a second, closer look. A curled-up person grows clearer in it, and a cushion does not.
_CLOSE_UP_PATCHES = 88
_CLOSE_UP_MARGIN = 1.5
_CLOSE_UP_SIDES = (0.45, 0.7)  # the least and the most of the frame's width and height that it takes in
_CLOSE_UP_SECONDS_KEPT = 5.0  # or a cushion would be looked at again at every moment


class _PatchLogits(NamedTuple):
    """Each is (row, column). `body_down` and `on_bed` mean something only on a person's patches."""

    person: np.ndarray
    body_down: np.ndarray
    on_bed: np.ndarray
    bed: np.ndarray


class LinearHeads:
    facts = ("someone", "body_down", "on_bed", "out_of_sight", "someone_else_upright", "too_dark")
    needs_float32 = True  # as its stored models were signed off

    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        self._weight = weight
        self._bias = bias

    @classmethod
    def load(cls, path: Path) -> "LinearHeads":
        count = len(_PatchLogits._fields)
        return cls(**read_arrays(path, {"weight": (count, WIDTH), "bias": (count,)}))

    def patch_count(self, image: Image.Image) -> int:
        return _PATCHES

    def open(self, backbone: Backbone) -> "_View":
        return _View(self, backbone)

    def logits(self, features: np.ndarray) -> _PatchLogits:
        return _PatchLogits(*np.moveaxis(features @ self._weight.T + self._bias, -1, 0))

    def bed_logit(self, features: np.ndarray) -> np.ndarray:
        found = self.logits(features)
        return np.maximum(found.bed, np.min([found.person, found.body_down, found.on_bed], axis=0))

    def settings(self) -> dict[str, Any]:
        return {}

    def to_bytes(self) -> bytes:
        return save({"weight": self._weight, "bias": self._bias})


class _View:
    def __init__(self, heads: LinearHeads, backbone: Backbone) -> None:
        self._heads = heads
        self._backbone = backbone
        self._close_ups: dict[Box, tuple[float, float]] = {}  # the time of each, and its peak

    def figures(self, look: Look) -> list[Figure]:
        logits = self._heads.logits(look.features)
        probability = np.where(look.is_ignored, 0.0, expit(logits.person))
        figures = []
        for region in _regions(probability, probability > 0.5):
            if region.sum() >= _LEAST_PATCHES:
                figures += [_figure(weights, logits) for weights in _split(region, logits.body_down)]
        figures = [figure for figure in figures if figure.clarity >= _LEAST_PEAK / _CLEAR_PEAK]
        figures.sort(key=lambda figure: -figure.body_down)
        return [figure if figure.is_clear else self._from_closer(figure, look) for figure in figures[:_MOST_CLOSE_UPS]]

    def _from_closer(self, figure: Figure, look: Look) -> Figure:
        kept_since = look.seconds - _CLOSE_UP_SECONDS_KEPT
        self._close_ups = {box: each for box, each in self._close_ups.items() if each[0] > kept_since}
        if figure.box not in self._close_ups:
            self._close_ups[figure.box] = (look.seconds, self._peak_in_close_up(look.image, figure.box))
        return figure._replace(clarity=max(figure.clarity, self._close_ups[figure.box][1] / _CLEAR_PEAK))

    def _peak_in_close_up(self, image: Image.Image, box: Box) -> float:
        corners = np.reshape(box, (2, 2))
        side = np.clip(_CLOSE_UP_MARGIN * np.diff(corners, axis=0).max(), *_CLOSE_UP_SIDES)
        origin = np.clip(corners.mean(axis=0) - side / 2, 0, 1 - side)
        pixels = np.clip([origin, origin + side], 0, 1) * image.size
        rows, columns = patch_grid(image, _CLOSE_UP_PATCHES)
        size = (columns * PATCH_SIDE, rows * PATCH_SIDE)
        crop = image.resize(size, Image.Resampling.BILINEAR, tuple(pixels.ravel()), reducing_gap=3)
        logit = self._heads.logits(self._backbone.encode(equalised(crop)).features).person
        inside = np.clip((corners - origin) / side, 0, 1) * (columns, rows)
        left, top = np.floor(inside[0]).astype(int)
        right, bottom = np.ceil(inside[1]).astype(int)
        return float(logit[top:bottom, left:right].max())


def _figure(weights: np.ndarray, logits: _PatchLogits) -> Figure:
    rows, columns = np.nonzero(weights)
    corners = np.array([[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]]) / weights.shape[::-1]
    own = {"body_down": _mean(logits.body_down, weights), "on_bed": _mean(logits.on_bed, weights)}
    reliability = math.log(min(weights.sum() / _AMPLE_PATCHES, 1))
    clarity = float(logits.person[weights > 0].max()) / _CLEAR_PEAK
    return Figure(weights, tuple(corners.ravel().tolist()), own, dict.fromkeys(own, reliability), clarity)


def _split(region: np.ndarray, body_down: np.ndarray) -> list[np.ndarray]:
    """One person, or several if some are upright and some are down."""
    smooth = ndimage.uniform_filter(region * body_down, 2) + region * body_down
    parts = []
    for sign in (1, -1):
        parts += [
            (sign, part)
            for part in _regions(region, (region > 0) & (sign * smooth > 0))
            if part.sum() >= _LEAST_PART_PATCHES and sign * _mean(body_down, part) >= _LEAST_PART_LOGIT
        ]
    if len({sign for sign, _ in parts}) < 2:
        return [region]
    return [part for _, part in parts]


def _regions(weights: np.ndarray, is_inside: np.ndarray) -> Iterator[np.ndarray]:
    numbers, count = ndimage.label(is_inside, _NEIGHBOURS)
    for number in range(1, count + 1):
        yield np.where(numbers == number, weights, 0.0)


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.average(values, weights=weights))
