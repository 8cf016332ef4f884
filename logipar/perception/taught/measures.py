"""Facts that are measured from a person's outline and movement. They need no labels, and mean the same in any model.

A stored model names them and holds no numbers for them, so a change to their meaning needs a new name.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from logipar.data.video.frame import Frame
from logipar.perception.people.detection import Figure
from logipar.ruleset import Fact

_PRIOR = 0.1
POSTURE_FACTS = (
    Fact("fully_upright", says="the body is fully upright", prior=_PRIOR),
    Fact("fully_down", says="the body is fully down", prior=_PRIOR),
    Fact("outline_tall", says="the outline is much taller than wide", prior=_PRIOR),
    Fact("outline_wide", says="the outline is wider than tall", prior=_PRIOR),
)
MOVEMENT_FACTS = (
    Fact("body_moving", says="the body is moving", prior=_PRIOR),
    Fact("moving_down", says="the upper body is moving down", prior=_PRIOR),
    Fact("moving_up", says="the upper body is moving up", prior=_PRIOR),
)
MEASURED_NAMES = tuple(fact.name for fact in (*POSTURE_FACTS, *MOVEMENT_FACTS))
LOOK_BACK_SECONDS = 0.2

# Each fact's logit is a steepness times the distance of one measure from a cut.
_FULLY_UPRIGHT_BELOW = -4.0  # the logit of body_down
_FULLY_DOWN_ABOVE = 2.5
_TALL_ABOVE = 1.65  # height over width
_WIDE_BELOW = 0.9
_SHAPE_STEEPNESS = 5.0
_MOVING_ABOVE = 0.18  # body lengths a second
_MOVING_STEEPNESS = 2.5
_VERTICAL_ABOVE = 0.1
_VERTICAL_STEEPNESS = 25.0
_LEAST_SPEED = 0.01  # keeps the logarithm finite
_MOST_LOGIT = 8.0

_PATCH_VARIANCE = 1 / 12  # of the points within one patch, along one side
_LENGTH_OVER_DEVIATION = math.sqrt(12)  # as for a rod
_CELLS_ALONG_A_PATCH = 4
_CONTRAST_FLOOR = 2.5  # grey levels, for a picture that is all but flat
_BLUR_CELLS = 1.0
_WINDOW_CELLS = 2.5
_LEAST_TEXTURE = 1e-3  # a blank area reads as still


class Movement(NamedTuple):
    """In body lengths a second."""

    speed: float
    downward: float  # of the upper half of the outline


STILL = Movement(0.0, 0.0)
UNKNOWN_MOVEMENT = Movement(math.nan, math.nan)


def measured_logits(person: Figure, movement: Movement) -> np.ndarray:
    """In the order of MEASURED_NAMES. NaN is unknown."""
    height, width = _deviations(person.weights)
    logits = [
        _FULLY_UPRIGHT_BELOW - person.body_down,
        person.body_down - _FULLY_DOWN_ABOVE,
        _SHAPE_STEEPNESS * math.log(height / width / _TALL_ABOVE),
        _SHAPE_STEEPNESS * math.log(_WIDE_BELOW * width / height),
        _MOVING_STEEPNESS * math.log((movement.speed + _LEAST_SPEED) / _MOVING_ABOVE),
        _VERTICAL_STEEPNESS * (movement.downward - _VERTICAL_ABOVE),
        _VERTICAL_STEEPNESS * (-movement.downward - _VERTICAL_ABOVE),
    ]
    return np.clip(logits, -_MOST_LOGIT, _MOST_LOGIT)


def movement_of(person: Figure, frame: Frame, earlier: Frame) -> Movement:
    """The mean optical flow on the person. It needs no second pass of the backbone, and no memory."""
    weights = np.kron(person.weights, np.ones((_CELLS_ALONG_A_PATCH, _CELLS_ALONG_A_PATCH)))
    rows, columns = weights.shape
    down, right = _optical_flow(_grey(earlier, rows, columns), _grey(frame, rows, columns))
    centre_row, _ = ndimage.center_of_mass(weights)
    upper_weights = weights * (np.arange(rows) <= centre_row)[:, None]
    length = _CELLS_ALONG_A_PATCH * _LENGTH_OVER_DEVIATION * math.hypot(*_deviations(person.weights))
    scale = 1 / (length * LOOK_BACK_SECONDS)
    speed = np.average(np.hypot(down, right), weights=weights)
    return Movement(scale * float(speed), scale * float(np.average(down, weights=upper_weights)))


def _deviations(weights: np.ndarray) -> tuple[float, float]:
    """How far the outline spreads down and across, in patches. They change more smoothly than its box does."""
    return _deviation(weights.sum(axis=1)), _deviation(weights.sum(axis=0))


def _deviation(weights: np.ndarray) -> float:
    shares = weights / weights.sum()
    places = np.arange(len(shares))
    return math.sqrt(shares @ (places - shares @ places) ** 2 + _PATCH_VARIANCE)


def _grey(frame: Frame, rows: int, columns: int) -> np.ndarray:
    levels = frame.resized((rows, columns)).mean(axis=2, dtype=np.float32)
    return levels - levels.mean()


def _optical_flow(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lucas and Kanade's: how many cells each cell has moved down, and to the right."""
    contrast = (before.std() + after.std()) / 2 + _CONTRAST_FLOOR
    before = ndimage.gaussian_filter(before, _BLUR_CELLS) / contrast
    after = ndimage.gaussian_filter(after, _BLUR_CELLS) / contrast
    dy, dx = np.gradient((before + after) / 2)
    dt = after - before
    products = np.array([dx * dx, dx * dy, dy * dy, dx * dt, dy * dt])
    xx, xy, yy, xt, yt = ndimage.gaussian_filter(products, (0, _WINDOW_CELLS, _WINDOW_CELLS))
    xx += _LEAST_TEXTURE
    yy += _LEAST_TEXTURE
    determinant = xx * yy - xy * xy
    return (xy * xt - xx * yt) / determinant, (xy * yt - yy * xt) / determinant
