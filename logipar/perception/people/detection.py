"""What a detector finds in one frame, and what a view's zones make of it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from PIL import Image

from logipar.scene import Box

if TYPE_CHECKING:
    from logipar.perception.people.backbone import Backbone

# Whoever drew a zone knows the room. It overrules the detector for those well inside, and counts against the others.
_SHARES_IN_ZONE = (0.15, 0.35, 0.6)
_ON_BED_SHIFTS = (-3.0, 0.0, 10.0)
_SEATED_SHIFTS = (0.0, 0.0, -3.0)  # enough for a slump, and not for someone who has slid to the floor before it

Coverage = Mapping[str, np.ndarray]  # for each kind of zone that the view has, the (row, column) share inside


class Figure(NamedTuple):
    """Someone as one frame shows them."""

    weights: np.ndarray  # (row, column): the probability that each patch is this person's
    box: Box
    logits: Mapping[str, float]  # by fact
    reliabilities: Mapping[str, float]  # by fact (Eq. 3). Each is at most 0
    clarity: float  # 1 or more if this is surely a person
    joints: np.ndarray | None = None  # (joint, xy), as shares of the frame
    features: np.ndarray = np.zeros(0)  # (feature,): the mean of their patches, as they were last seen

    @property
    def body_down(self) -> float:
        return self.logits["body_down"]

    @property
    def on_bed(self) -> float:
        return self.logits["on_bed"]

    @property
    def size(self) -> float:
        return float(self.weights.sum())

    @property
    def is_down(self) -> bool:
        return self.body_down > 0

    @property
    def is_clear(self) -> bool:
        return self.clarity >= 1

    @property
    def height(self) -> tuple[bool, float]:
        """It orders people from those on the floor, by those in bed, to those who are upright."""
        return not self.is_down, self.on_bed

    def mean_of(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))


class Look(NamedTuple):
    """One frame, as the backbone has read it."""

    seconds: float
    image: Image.Image
    features: np.ndarray  # (row, column, feature)
    has_changed: np.ndarray  # (row, column), since each patch was last read
    is_ignored: np.ndarray  # (row, column)


class ViewDetector(Protocol):
    def figures(self, look: Look) -> list[Figure]:
        """All that may be people."""


class Detector(Protocol):
    """The part of the source that Logi-PAR has fitted itself."""

    @property
    def facts(self) -> tuple[str, ...]: ...

    @property
    def needs_float32(self) -> bool: ...

    def patch_count(self, image: Image.Image) -> int:
        """About how many patches the frame is scaled to."""

    def open(self, backbone: "Backbone") -> ViewDetector: ...

    def bed_logit(self, features: np.ndarray) -> np.ndarray:
        """(row, column). Whoever lies in a bed counts as a part of it."""

    def settings(self) -> dict[str, Any]: ...

    def to_bytes(self) -> bytes: ...


def in_zones(figure: Figure, zones: Coverage) -> Figure:
    logits = dict(figure.logits)
    if "bed" in zones:
        shift = float(np.interp(figure.mean_of(zones["bed"]), _SHARES_IN_ZONE, _ON_BED_SHIFTS))
        # Someone who walks past the bed covers its zone too, so for the upright a zone can only count against.
        logits["on_bed"] += shift if figure.is_down else min(shift, 0.0)
        if "edge_sit" in logits:
            logits["edge_sit"] += min(shift, 0.0)
    if "seat" in zones:
        logits["body_down"] += float(np.interp(figure.mean_of(zones["seat"]), _SHARES_IN_ZONE, _SEATED_SHIFTS))
    return figure._replace(logits=logits)
