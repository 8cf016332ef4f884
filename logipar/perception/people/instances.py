"""From patches to people. Each patch says which box its person fills, and those that say the same are one person."""

from typing import NamedTuple

import torch
from torch import Tensor

from logipar.perception.people.network import Patches, overlap
from logipar.perception.people.settings import NetworkSettings

_MOST_INSTANCES = 12
_PEAK_PATCHES = 2


class Instance(NamedTuple):
    weights: Tensor  # (row, column): the probability that each patch is this person's
    box: Tensor  # (corner, xy), in patches
    clarity: float  # 1 or more if this is surely a person


def instances(patches: Patches, settings: NetworkSettings) -> list[Instance]:
    """The best first. `patches` is of one picture, with no batch axis."""
    probability = patches.person.sigmoid()
    is_person = probability > 0.5
    boxes = patches.box[is_person]
    scores = (patches.uncovered.sigmoid() * patches.box_quality.sigmoid())[is_person]
    votes = (probability * patches.box_quality.sigmoid())[is_person]
    agreed: list[Tensor] = []
    best_scores = []
    while len(scores) and scores.max() >= settings.least_score and len(agreed) < _MOST_INSTANCES:
        is_alike = overlap(boxes, boxes[scores.argmax()]) >= settings.least_overlap
        box = torch.tensordot(votes[is_alike], boxes[is_alike], dims=1) / votes[is_alike].sum()
        if all(overlap(box, other) < settings.least_overlap for other in agreed):
            agreed.append(box)
            best_scores.append(float(scores.max()))
        scores = scores.masked_fill(is_alike, 0)
    if not agreed:
        return []
    likeness, owner = overlap(patches.box[:, :, None], torch.stack(agreed)).max(dim=-1)
    weights = probability * (is_person & (likeness >= settings.least_overlap / 2))
    found = []
    for number, (box, score) in enumerate(zip(agreed, best_scores, strict=True)):
        own = weights * (owner == number)
        if own.any():
            peak = float(patches.plain[own > 0].sort(descending=True).values[:_PEAK_PATCHES].mean())
            found.append(Instance(own, box, min(score / settings.clear_score, peak / settings.clear_peak)))
    return found
