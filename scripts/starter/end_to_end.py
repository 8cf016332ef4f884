"""The fact heads, their reliabilities and a rule layer, trained together on several views of each person (Eq. 3-11).

The people are those that the network finds in episodes that it was not trained on, so its doubts are honest ones.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from logipar.nn import JointLoss, RuleLayer, ViewFusion
from logipar.nn.loss import fact_loss
from logipar.perception.people.finder import centred, overlap
from logipar.perception.people.instances import instances
from logipar.perception.people.person_head import Crop
from logipar.perception.people.settings import NetworkSettings
from logipar.perception.people.vocabulary import POSTURE_FACTS
from logipar.ruleset import Rule, RuleSet
from logipar.training.rules.proposals import active_rules
from scripts.starter.examples import Example
from scripts.starter.network import FactHeads, PeopleNetwork
from scripts.starter.postures import MEANINGS, fact_truth
from scripts.starter.rendered import VIEWS

RULE_FACTS = ("someone", *POSTURE_FACTS)

_STEPS = 600
_BATCH_SIZE = 256
_HEAD_LEARNING_RATE = 5e-4
_RELIABILITY_LEARNING_RATE = 1e-3
_LAYER_LEARNING_RATE = 0.1
_FINAL_TEMPERATURE = 0.2
_RULES = 32
_SLOTS = 3
_FACT_WEIGHT = 8.0  # facts must keep their meaning, so their labels outweigh the state's
_EMPTY_ROOMS = 32  # in each batch
_LEAST_OVERLAP = 0.3  # of a found box and a true one


class Found(NamedTuple):
    """One row for each person at each moment."""

    summaries: Tensor  # (person, view, feature)
    present: Tensor  # (person, view)
    truth: Tensor  # (person, fact)
    states: list[str]


def found_people(network: PeopleNetwork, examples: Sequence[Example]) -> Found:
    detector = network.detector()
    rows = []
    for _, views in groupby(examples, key=lambda example: example.moment):
        by_number: dict[int, list[Tensor]] = {}
        subjects = {}
        for example in views:
            features = centred(example.features)
            found = instances(detector.finder.patches(features), NetworkSettings())
            for subject in example.subjects:
                overlaps = [float(overlap(each.box, subject.box)) for each in found]
                if subject.posture and max(overlaps, default=0) >= _LEAST_OVERLAP:
                    weights, box, _ = found[np.argmax(overlaps)]
                    (summary,) = detector.person_head.summaries(Crop.batch([Crop.around(features, weights, box)]))
                    by_number.setdefault(subject.number, []).append(torch.from_numpy(summary))
                    subjects[subject.number] = subject
        rows += [(seen, subjects[number]) for number, seen in by_number.items()]
    return Found(
        summaries=torch.stack([torch.stack((seen * VIEWS)[:VIEWS]) for seen, _ in rows]),
        present=torch.tensor([[view < len(seen) for view in range(VIEWS)] for seen, _ in rows]),
        truth=torch.tensor([fact_truth(subject.posture) for _, subject in rows]),
        states=[MEANINGS[str(subject.posture)].state for _, subject in rows],
    )


def train_end_to_end(head: FactHeads, found: Found, declared: RuleSet) -> list[Rule]:
    """The head is changed in place. Returns the rules that the layer found."""
    layer = RuleLayer(RULE_FACTS, declared.state_names, rules=_RULES, slots=_SLOTS)
    optimiser = torch.optim.Adam(
        [
            {"params": head.logit.parameters(), "lr": _HEAD_LEARNING_RATE},
            {"params": head.reliability.parameters(), "lr": _RELIABILITY_LEARNING_RATE},
            {"params": layer.parameters(), "lr": _LAYER_LEARNING_RATE},
        ]
    )
    states = torch.tensor([declared.state_index(state) for state in found.states])
    chances = 1 / states.bincount()[states]  # or the many who stand about would outweigh the few who need help
    nobody = torch.full((_EMPTY_ROOMS,), declared.state_index("nobody"))
    for step in range(_STEPS):
        progress = step / _STEPS
        batch = torch.multinomial(chances, _BATCH_SIZE, replacement=True)
        views = head(found.summaries[batch])
        fused = ViewFusion()(views.logit, views.reliability, found.present[batch])
        # Each view answers for itself too, so that it can stand alone when the others fail.
        view_truth = torch.where(found.present[batch, :, None], found.truth[batch, None], torch.nan)
        layer.temperature = _FINAL_TEMPERATURE**progress
        loss = JointLoss(fact_weight=_FACT_WEIGHT / 2)(
            layer(with_empty_rooms(fused.confidence, _EMPTY_ROOMS)),
            torch.cat([states[batch], nobody]),
            fact_logit=fused.logit,
            fact_truth=found.truth[batch],
            sparsity=progress * layer.sparsity(),
        )
        optimiser.zero_grad()
        (loss + _FACT_WEIGHT / 2 * fact_loss(views.logit, view_truth)).backward()
        optimiser.step()
    return active_rules(layer)


@torch.no_grad()
def fused_facts(head: FactHeads, found: Found) -> Tensor:
    """(person, posture fact) confidences."""
    views = head(found.summaries)
    return ViewFusion()(views.logit, views.reliability, found.present).confidence


def with_empty_rooms(confidence: Tensor, count: int) -> Tensor:
    """(person, posture fact) to (row, rule fact): the people, and then so many rooms without anyone."""
    people = torch.cat([torch.ones(len(confidence), 1), confidence], dim=1)
    return torch.cat([people, torch.zeros(count, len(RULE_FACTS))])
