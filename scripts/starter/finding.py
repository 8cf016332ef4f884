"""Training the part of the network that finds people and beds."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional

from logipar.nn.loss import fact_loss
from logipar.perception.people.finder import Patches, centred, overlap
from scripts.starter.examples import Example
from scripts.starter.network import Finder
from scripts.starter.optimising import kept_features, optimise

_BATCH_SIZE = 8
_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.1
_DROPPED_FEATURES = 0.1
_WHOLE_SHARE = 0.5  # a patch that has this much of a person, as a share of their fullest, is wholly theirs
_PERSON_WEIGHT = 8.0  # in the loss, since few patches show anyone
_BOX_WEIGHT = 2.0
_LEAST_OVERLAP = 0.05  # keeps the logarithm finite

_PLAIN_PICTURES = 3000
_BACKGROUND_SHARE = 0.1  # of the patches with nobody, those that the linear head is fitted on
_INVERSE_PENALTY = 5e-5


def fit_finder(finder: Finder, examples: Sequence[Example], epochs: float, random: np.random.Generator) -> None:
    batches = _batches(examples, random)

    def next_loss() -> Tensor:
        batch = next(batches)
        features = torch.from_numpy(np.stack([centred(example.features) for example in batch]))
        patches = finder(features * kept_features(len(batch), _DROPPED_FEATURES)[:, None, None])
        return _patch_loss(patches, batch) + _box_loss(patches, batch)

    optimise(finder, next_loss, math.ceil(epochs * len(examples) / _BATCH_SIZE), _LEARNING_RATE, _WEIGHT_DECAY)


def fit_plain_head(finder: Finder, examples: Sequence[Example], random: np.random.Generator) -> None:
    """A logistic regression. Its penalty is strong, so that it keeps to what the backbone knows of people anyway."""
    rows = []
    truth = []
    for index in random.permutation(len(examples))[:_PLAIN_PICTURES]:
        example = examples[index]
        is_person = example.uncovered > _WHOLE_SHARE
        is_drawn = (example.uncovered == 0) & (random.random(is_person.shape) < _BACKGROUND_SHARE)
        rows.append(centred(example.features)[is_person | is_drawn])
        truth.append(is_person[is_person | is_drawn])
    line = LogisticRegression(C=_INVERSE_PENALTY, max_iter=300).fit(np.concatenate(rows), np.concatenate(truth))
    finder.plain.load_state_dict({"weight": torch.tensor(line.coef_), "bias": torch.tensor(line.intercept_)})


def _batches(examples: Sequence[Example], random: np.random.Generator) -> Iterator[list[Example]]:
    """Without end. The pictures of a batch have one shape."""
    waiting = defaultdict(list)
    while True:
        for index in random.permutation(len(examples)):
            shape = examples[index].features.shape
            waiting[shape].append(examples[index])
            if len(waiting[shape]) == _BATCH_SIZE:
                yield waiting.pop(shape)


def _patch_loss(patches: Patches, batch: Sequence[Example]) -> Tensor:
    person = np.zeros(patches.person.shape, dtype=np.float32)
    shares = np.zeros_like(person)
    for index, example in enumerate(batch):
        for subject in example.subjects:
            share = (subject.shares / (_WHOLE_SHARE * subject.shares.max())).clip(0, 1)
            person[index] += share if subject.is_plain else np.where(share > 0, np.nan, 0)
            shares[index] += subject.shares
    person = person.clip(0, 1)
    uncovered_share = np.stack([example.uncovered for example in batch]) / shares.clip(1e-6)
    uncovered = person * (uncovered_share / _WHOLE_SHARE).clip(0, 1)
    of_people = fact_loss(patches.person, torch.from_numpy(person)) + fact_loss(
        patches.uncovered, torch.from_numpy(uncovered)
    )
    return _PERSON_WEIGHT * of_people + fact_loss(patches.bed, torch.from_numpy(np.stack([each.bed for each in batch])))


def _box_loss(patches: Patches, batch: Sequence[Example]) -> Tensor:
    """Every person counts alike, however many patches they cover."""
    people = [(index, *person) for index, example in enumerate(batch) for person in example.people()]
    if not people:
        return torch.zeros(())
    pictures, subjects, weights = zip(*people, strict=True)
    shares = torch.from_numpy(np.stack([each / each.sum() for each in weights])) / len(people)
    owner, row, column = shares.nonzero(as_tuple=True)
    place = (torch.tensor(pictures)[owner], row, column)
    box_overlap = overlap(patches.box[place], torch.tensor(np.stack([each.box for each in subjects])).float()[owner])
    quality = functional.binary_cross_entropy_with_logits(
        patches.box_quality[place], box_overlap.detach(), reduction="none"
    )
    return (shares[owner, row, column] * (quality - _BOX_WEIGHT * (box_overlap + _LEAST_OVERLAP).log())).sum()
