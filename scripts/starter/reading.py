"""Training the part of the network that reads one person's facts and joints."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from logipar.nn.loss import fact_loss
from logipar.perception.people.person_head import Crop
from logipar.perception.people.vocabulary import JOINTS
from scripts.starter.examples import Example, Subject
from scripts.starter.network import PersonHead, as_tensors
from scripts.starter.optimising import kept_features, optimise
from scripts.starter.postures import fact_truth

_BATCH_SIZE = 64
_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 0.2
_DROPPED_FEATURES = 0.25
_BOX_ERROR = 0.07  # of a side. A found box and outline are never exact
_BALANCING_POWER = 0.6  # a posture is drawn by this power of its number of people
_JOINT_WEIGHT = 2.0
_MOST_JOINT_ERROR = 0.5  # of the crop's side, as some joints are far out of the picture


class _Person(NamedTuple):
    features: np.ndarray  # the picture's, as they are kept
    picture_mean: Tensor
    weights: np.ndarray
    subject: Subject


def fit_person_head(head: PersonHead, examples: Sequence[Example], epochs: float, random: np.random.Generator) -> None:
    people = []
    for example in examples:
        mean = torch.from_numpy(example.features).float().mean(dim=(0, 1))
        people += [_Person(example.features, mean, weights, subject) for subject, weights in example.people()]
    counts = Counter(person.subject.posture for person in people)
    chances = np.array([counts[person.subject.posture] ** (_BALANCING_POWER - 1) for person in people])
    steps = math.ceil(epochs * len(people) / _BATCH_SIZE)
    batches = iter(random.choice(len(people), (steps, _BATCH_SIZE), p=chances / chances.sum()))

    def next_loss() -> Tensor:
        batch = [people[index] for index in next(batches)]
        with torch.autocast("cpu", enabled=False):
            crops = _crops(batch, random)
        summaries = head(crops)
        truth = torch.tensor([fact_truth(person.subject.posture) for person in batch])
        joint_error = _joint_error(head.joints_of(summaries, crops), crops, batch)
        return fact_loss(head.facts(summaries).logit, truth) + _JOINT_WEIGHT * joint_error

    optimise(head, next_loss, steps, _LEARNING_RATE, _WEIGHT_DECAY)


def _crops(batch: Sequence[_Person], random: np.random.Generator) -> Crop:
    """As `centred` would give them, which is too slow to call for each."""
    crops = []
    for features, _, weights, subject in batch:
        box = subject.box + random.normal(0, _BOX_ERROR, (2, 2)) * np.diff(subject.box, axis=0)
        outline = (weights / (random.uniform(0.3, 0.8) * weights.max())).clip(max=1)
        crops.append(Crop.around(features, outline, box))
    joined = as_tensors(Crop.batch(crops))
    means = torch.stack([person.picture_mean for person in batch])
    kept = kept_features(len(batch), _DROPPED_FEATURES)
    samples = joined.samples[..., :-1]
    is_in_frame = samples[..., :1] != 0
    samples.sub_(means[:, None]).mul_(kept[:, None] * is_in_frame)
    return joined._replace(mean=(joined.mean - means) * kept)


def _joint_error(joints: Tensor, crops: Crop, batch: Sequence[_Person]) -> Tensor:
    unknown = np.full((len(JOINTS), 2), np.nan)
    true = torch.tensor(np.array([unknown if each.subject.joints is None else each.subject.joints for each in batch]))
    errors = (joints - true.nan_to_num()).abs() * ~true.isnan() / crops.side[:, None, None]
    return errors.clamp_max(_MOST_JOINT_ERROR).mean().float()
