"""A tracked person, as they are drawn: a box, a few words and a stick figure."""

import numpy as np

from logipar.perception.people.detection import Figure
from logipar.perception.people.tracking import Track
from logipar.perception.people.vocabulary import JOINTS
from logipar.perception.source import Line, Mark

_LIMBS = (("shoulder", "elbow"), ("elbow", "wrist"), ("shoulder", "hip"), ("hip", "knee"), ("knee", "ankle"))
_BONES = (
    ("head", "neck"),
    ("left shoulder", "right shoulder"),
    ("left hip", "right hip"),
    *((f"{side} {start}", f"{side} {end}") for side in ("left", "right") for start, end in _LIMBS),
)


def mark_of(track: Track) -> Mark:
    figure = track.figure
    if not track.is_in_sight:
        return Mark(figure.box, "last seen here", False, person=track.person)
    posture = "down" if figure.is_down else "upright"
    label = f"{posture}, on a bed" if figure.on_bed > 0 else posture
    return Mark(figure.box, label, False, _skeleton(figure), track.person)


def _skeleton(figure: Figure) -> list[Line]:
    if figure.joints is None:
        return []
    places = dict(zip(JOINTS, figure.joints, strict=True))
    places["neck"] = (places["left shoulder"] + places["right shoulder"]) / 2
    return np.clip([[places[start], places[end]] for start, end in _BONES], 0, 1).tolist()
