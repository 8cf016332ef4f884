"""How much of each picture has just changed: the one camera fact that is measured, not learned."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from logipar.ruleset import Fact

MOVING = Fact("moving", says="there is more movement than usual")
LAG_SECONDS = 1 / 3
# Between still pictures further apart than this, a change is not movement.
LONGEST_GAP_SECONDS = 2.0
_THUMBNAIL = (40, 30)
_LEAST_SHARE = 0.003


def time_before(seconds: float) -> float:
    return round(max(0.0, seconds - LAG_SECONDS), 4)


def thumbnail(picture: np.ndarray) -> np.ndarray:
    levels = picture @ np.full(3, 1 / 3, dtype=np.float32)
    grey = np.asarray(Image.fromarray(levels).resize(_THUMBNAIL, Image.Resampling.BOX))
    return grey - grey.mean()


def changed_share(now: np.ndarray, before: np.ndarray) -> float:
    """The share of a thumbnail that differs by more than its contrast, and its sensor noise, would explain."""
    change = np.abs(now - before)
    return (
        float((change > max(0.3 * ((now.std() + before.std()) / 2 + 2.5), 5 * np.median(change))).mean()) + _LEAST_SHARE
    )


class Meter:
    """Pairs each (moment, view)'s picture with the one just before, in whichever order the two come."""

    def __init__(self, slots: Iterable[tuple[int, int]]) -> None:
        self._first: dict[tuple[int, int], np.ndarray | None] = dict.fromkeys(slots)
        self._picture: np.ndarray | None = None

    def see(self, picture: np.ndarray, slots: Iterable[tuple[int, int]], changed: np.ndarray) -> None:
        for slot in filter(self._first.__contains__, slots):
            if picture is not self._picture:
                self._picture, self._small = picture, thumbnail(picture)
            if (first := self._first.pop(slot)) is None:
                self._first[slot] = self._small
            else:
                changed[slot] = changed_share(self._small, first)


def usual_shares(shares: np.ndarray) -> list[float]:
    """(moment, view) to each view's median. The floor keeps a mostly empty room from making a flicker count."""
    return [
        round(max(0.01, float(np.median(known))), 4) if len(known := view[~np.isnan(view)]) else 0.01
        for view in shares.T
    ]


def moving(shares: np.ndarray, usual: list[float]) -> np.ndarray:
    """(moment, view) to (moment,) confidences: 0.5 at the usual share, 0.8 at twice it, NaN with no view."""
    ratio, count = np.log(shares / usual), (~np.isnan(shares)).sum(axis=1)
    return np.where(count > 0, 1 / (1 + np.exp(-2 * np.nansum(ratio, axis=1) / np.maximum(count, 1))), np.nan)
