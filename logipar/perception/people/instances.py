"""From patches to people. Each patch says which box its person fills, and those that say the same are one person."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from logipar.perception.people.finder import Patches, overlap
from logipar.perception.people.settings import NetworkSettings

_MOST_INSTANCES = 12
_PEAK_PATCHES = 2


class Instance(NamedTuple):
    weights: np.ndarray  # (row, column): the probability that each patch is this person's
    box: np.ndarray  # (corner, xy), in patches
    clarity: float  # 1 or more if this is surely a person


def instances(patches: Patches, settings: NetworkSettings) -> list[Instance]:
    """The best first."""
    probability = expit(patches.person)
    is_person = probability > 0.5
    boxes = patches.box[is_person]
    scores = (expit(patches.uncovered) * expit(patches.box_quality))[is_person]
    votes = (probability * expit(patches.box_quality))[is_person]
    agreed: list[np.ndarray] = []
    best_scores = []
    while len(scores) and scores.max() >= settings.least_score and len(agreed) < _MOST_INSTANCES:
        is_alike = overlap(boxes, boxes[scores.argmax()]) >= settings.least_overlap
        box = np.average(boxes[is_alike], axis=0, weights=votes[is_alike])
        if all(overlap(box, other) < settings.least_overlap for other in agreed):
            agreed.append(box)
            best_scores.append(float(scores.max()))
        scores[is_alike] = 0
    if not agreed:
        return []
    likeness = overlap(patches.box[:, :, None], np.stack(agreed))
    owner = likeness.argmax(axis=-1)
    weights = probability * (is_person & (likeness.max(axis=-1) >= settings.least_overlap / 2))
    found = []
    for number, (box, score) in enumerate(zip(agreed, best_scores, strict=True)):
        own = weights * (owner == number)
        if own.any():
            peak = float(np.sort(patches.plain[own > 0])[-_PEAK_PATCHES:].mean())
            found.append(Instance(own, box, min(score / settings.clear_score, peak / settings.clear_peak)))
    return found
