"""From what perception and the motion meter give for each view, to facts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from logipar.data import motion


class Readings(NamedTuple):
    logit: np.ndarray  # (moment, fact), fused over the views
    reliability: np.ndarray  # (moment, view, fact), from 0 to 1; NaN for an absent view
    attribution: np.ndarray  # (moment, view, fact): each view's share in the logit
    changed: np.ndarray  # (moment, view): the share of the picture that just changed; NaN if that cannot be told


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """As model.json keeps it. Empty lists leave the logits as they are, and give no `moving` fact."""

    slopes: list[float] = field(default_factory=list)  # for each of perception's facts
    offsets: list[float] = field(default_factory=list)
    unknown_below: float = 0.0  # a fact is unknown unless some view is this reliable for it
    usual_motion: list[float] = field(default_factory=list)  # for each view
    state_scale: float = 1.0  # for the record: it is already in the rules' weights

    def facts(self, names: Sequence[str], readings: Readings) -> dict[str, np.ndarray]:
        is_seen = readings.reliability >= self.unknown_below
        logit = readings.logit * (self.slopes or 1.0) + (self.offsets or 0.0)
        confidence = np.where(is_seen.any(axis=1), np.exp(-np.logaddexp(0.0, -logit)), np.nan)
        facts = dict(zip(names, confidence.T, strict=True))
        if self.usual_motion:  # a covered lens shows no movement, which is not the same as stillness
            shares = np.where(is_seen.any(axis=2), readings.changed, np.nan)
            facts[motion.MOVING.name] = motion.moving(shares, self.usual_motion)
        return facts
