"""The fact `moving`, measured by comparing each picture with the one just before."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat

from logipar.data.video.decoding_plan import LONGEST_GAP_SECONDS
from logipar.data.video.frame import Frame, Frames, Size, grey_thumbnail
from logipar.perception.picture_size import PictureSize
from logipar.perception.source import LoadContext, Readings, Room
from logipar.ruleset import Fact
from logipar.schema import Schema, damaged

KIND = "motion"
MOVING = Fact("moving", says="there is more movement than usual")
LOOK_BACK_SECONDS = 1 / 3

# A pixel has changed if it differs by more than both a share of the picture's contrast and a multiple of its noise.
_CONTRAST_SHARE = 0.3
_CONTRAST_FLOOR = 2.5  # grey levels, for a picture that is all but flat
_NOISE_MULTIPLE = 5
_LEAST_CHANGED_SHARE = 0.003  # keeps the logarithm finite
_LEAST_USUAL_SHARE = 0.01  # or in a mostly empty room a flicker would count as movement
_STEEPNESS = 2  # twice the usual share gives a confidence of 0.8


class _Settings(Schema):
    size: PictureSize
    usual_shares: Annotated[list[PositiveFloat], Field(min_length=1)]
    look_back: Annotated[float, Field(gt=0, le=LONGEST_GAP_SECONDS)] = LOOK_BACK_SECONDS


def load(settings: Mapping[str, Any], context: LoadContext) -> "MotionSource":
    stored = _Settings.checked(settings)
    if len(stored.usual_shares) != len(context.views):
        raise damaged("its usual motion does not fit its views")
    height, width = stored.size
    return MotionSource((height, width), stored.usual_shares, stored.look_back)


@dataclass(frozen=True)
class MotionSource:
    """It remembers nothing between moments, so it is its own reader."""

    size: Size  # at which pictures are compared
    usual_shares: list[float]  # for each view, the share of its picture that changed at a usual moment of training
    look_back: float = LOOK_BACK_SECONDS  # longer for a model that was trained on still images further apart

    kind = KIND
    facts = (MOVING.name,)
    warm_up_seconds = LONGEST_GAP_SECONDS  # still images are compared with an earlier row's
    reads_zones = False

    @property
    def look_backs(self) -> tuple[float, ...]:
        return (self.look_back,)

    def open(self, room: Room) -> "MotionSource":
        return self

    def read(self, moments: Sequence[Frames]) -> Readings:
        changed = changed_shares(moments, self.size, self.look_back)
        is_measured = ~np.isnan(changed)
        shares = is_measured / np.maximum(is_measured.sum(axis=1, keepdims=True), 1)
        return Readings(self.confidence(changed)[:, None], shares[:, :, None], np.ones_like(is_measured))

    def confidence(self, changed: np.ndarray) -> np.ndarray:
        """(moment, view) changed shares to (moment,): 0.5 at the usual share, and unknown with no view."""
        log_ratio = np.log(changed / self.usual_shares)
        view_count = (~np.isnan(changed)).sum(axis=1)
        logit = _STEEPNESS * np.nansum(log_ratio, axis=1) / np.maximum(view_count, 1)
        return np.where(view_count > 0, 1 / (1 + np.exp(-logit)), np.nan)

    def saliency(self, frame: Frame, fact: str) -> None:
        return None  # movement does not show in one frame

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"size": list(self.size), "usual_shares": self.usual_shares}
        if self.look_back != LOOK_BACK_SECONDS:
            settings["look_back"] = self.look_back
        return settings

    def save(self, folder: Path) -> None:
        """Its settings are all that it has."""

    def fingerprint(self) -> Iterable[bytes]:
        return ()


def changed_shares(moments: Sequence[Frames], size: Size, look_back: float = LOOK_BACK_SECONDS) -> np.ndarray:
    """(moment, view): the share of each picture that has just changed. NaN where there is nothing to compare."""
    changed = np.full((len(moments), len(moments[0].views)), np.nan)
    for row, frames in enumerate(moments):
        for view, (now, before) in enumerate(zip(frames.views, frames.earlier[look_back], strict=True)):
            if now and before:
                changed[row, view] = _changed_share(now.resized(size), before.resized(size))
    return changed


def usual_shares(changed: np.ndarray) -> list[float]:
    """(moment, view) changed shares to each view's median."""
    usual = []
    for shares in changed.T:
        known = shares[~np.isnan(shares)]
        median = float(np.median(known)) if len(known) else 0.0
        usual.append(round(max(_LEAST_USUAL_SHARE, median), 4))
    return usual


def _changed_share(picture: np.ndarray, earlier_picture: np.ndarray) -> float:
    now = grey_thumbnail(picture)
    before = grey_thumbnail(earlier_picture)
    change = np.abs(now - before)
    contrast = (now.std() + before.std()) / 2 + _CONTRAST_FLOOR
    threshold = max(_CONTRAST_SHARE * contrast, _NOISE_MULTIPLE * np.median(change))
    return float((change > threshold).mean()) + _LEAST_CHANGED_SHARE
