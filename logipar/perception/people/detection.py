"""From the patches of one frame to the people in it, each with facts of their own."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import expit

from logipar.perception.people.heads import PatchLogits
from logipar.scene import Box

_LEAST_PATCHES = 1.8  # the sum of a person's patches' probabilities
_LEAST_PEAK = 2.2  # the logit of a person's surest patch
_NEIGHBOURS = np.ones((3, 3))

# People who touch in the picture are told apart if each part is large, and surely upright or surely down.
_LEAST_PART_PATCHES = 3.5
_LEAST_PART_LOGIT = 1.5

# Whoever drew a zone knows the room. It overrules the heads for someone well inside, and counts against those outside.
_SHARES_IN_ZONE = (0.15, 0.35, 0.6)
_ON_BED_SHIFTS = (-3.0, 0.0, 10.0)
_SEATED_SHIFTS = (0.0, 0.0, -3.0)  # enough for a slump, and not for someone who has slid to the floor before it

_NO_FEATURES = np.zeros(0)

Coverage = Mapping[str, np.ndarray]  # for each kind of zone that the view has, the (row, column) share inside


class Figure(NamedTuple):
    """Someone as one frame shows them."""

    weights: np.ndarray  # (row, column): the probability that each patch is this person's
    body_down: float  # logits
    on_bed: float
    peak: float  # that of their surest patch being a person's
    features: np.ndarray = _NO_FEATURES  # (feature,): the mean of their patches, as they were last seen

    @property
    def size(self) -> float:
        return float(self.weights.sum())

    @property
    def is_down(self) -> bool:
        return self.body_down > 0

    @property
    def box(self) -> Box:
        rows, columns = np.nonzero(self.weights)
        row_count, column_count = self.weights.shape
        left = columns.min() / column_count
        right = (columns.max() + 1) / column_count
        return float(left), float(rows.min() / row_count), float(right), float((rows.max() + 1) / row_count)


def find_people(logits: PatchLogits, zones: Coverage) -> list[Figure]:
    """All that may be people, those who are most surely down first."""
    probability = expit(logits.person)
    if "ignore" in zones:
        probability = np.where(zones["ignore"] < 0.5, probability, 0.0)
    people = []
    for region in _regions(probability, probability > 0.5):
        if region.sum() >= _LEAST_PATCHES:
            people += [person_at(weights, logits, zones) for weights in _split(region, logits.body_down)]
    return sorted((person for person in people if person.peak >= _LEAST_PEAK), key=lambda person: -person.body_down)


def person_at(weights: np.ndarray, logits: PatchLogits, zones: Coverage) -> Figure:
    body_down = _mean(logits.body_down, weights)
    on_bed = _mean(logits.on_bed, weights)
    if "bed" in zones:
        shift = float(np.interp(_mean(zones["bed"], weights), _SHARES_IN_ZONE, _ON_BED_SHIFTS))
        # Someone who walks past the bed covers its zone too, so for the upright a zone can only count against.
        on_bed += shift if body_down > 0 else min(shift, 0.0)
    if "seat" in zones:
        body_down += float(np.interp(_mean(zones["seat"], weights), _SHARES_IN_ZONE, _SEATED_SHIFTS))
    return Figure(weights, body_down, on_bed, float(logits.person[weights > 0].max()))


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
