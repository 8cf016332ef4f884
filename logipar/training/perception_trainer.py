"""Gradient steps on perception, alone or through a rule layer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from logipar.data.frames import FrameStore, Slots
from logipar.nn import JointLoss, Perception, RuleLayer, ViewFusion
from logipar.nn.footage import as_images, perceive
from logipar.nn.gated_rule_layer import GatedRuleLayer
from logipar.nn.loss import fact_loss
from logipar.progress import track
from logipar.training import paper
from logipar.training.augment import augmented, with_views_dropped

_RULE_LEARNING_RATE = 0.1
# Facts must keep their meaning, so their labels outweigh the state's.
_FACT_WEIGHT = 4.0


@dataclass(frozen=True, eq=False)
class Lessons:
    frames: FrameStore
    state: np.ndarray  # (moment,), -1 where unlabelled
    truth: np.ndarray  # (moment, fact) for every fact of the rules, NaN where unlabelled
    perceived: list[int]  # where perception's outputs stand among those facts


@dataclass(frozen=True, kw_only=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    mirror: bool
    as_published: bool


class PerceptionTrainer:
    def __init__(self, perception: Perception, lessons: Lessons, schedule: Schedule, device: torch.device) -> None:
        self.perception = perception.to(device)
        self.lessons, self.schedule, self.device = lessons, schedule, device
        self._optimiser = torch.optim.AdamW(perception.parameters(), weight_decay=paper.WEIGHT_DECAY, fused=True)
        self._done = 0
        has_fact_label = ~np.isnan(lessons.truth[:, lessons.perceived]).all(axis=1)
        chance = (lessons.frames.present.any(axis=1) & (has_fact_label | (lessons.state >= 0))).astype(float)
        if not schedule.as_published:  # each state equally often
            chance /= np.maximum(np.bincount(lessons.state + 1, chance), 1)[lessons.state + 1]
        self._chance = torch.tensor(chance)

    def train(self, task: str, *, until: float, layer: RuleLayer | GatedRuleLayer | None = None) -> None:
        """Go on to this share of the schedule. A layer in training mode learns too; one in eval mode stays fixed."""
        steps = max(0, round(until * self.schedule.steps) - self._done)
        learner = layer if layer is not None and layer.training else None
        optimisers = [self._optimiser]
        if learner is not None:
            decay = paper.WEIGHT_DECAY if self.schedule.as_published else 0.0
            optimisers.append(torch.optim.AdamW(learner.parameters(), _RULE_LEARNING_RATE, weight_decay=decay))
        self.perception.train()
        for step in track(range(steps), task, steps):
            self._done += 1
            progress = self._done / self.schedule.steps
            for optimiser in optimisers if self.schedule.as_published else optimisers[:1]:
                optimiser.param_groups[0]["lr"] = self.schedule.learning_rate * paper.learning_rate_factor(progress)
            if learner is not None and not self.schedule.as_published:
                learner.temperature = math.pow(0.2, step / steps)
            sparsity = 0.0 if learner is None else paper.sparsity_factor((step + 1) / steps) * learner.sparsity()
            self.loss(
                torch.multinomial(self._chance, self.schedule.batch_size, True).numpy(), layer, sparsity
            ).backward()
            torch.nn.utils.clip_grad_norm_(self.perception.parameters(), 5.0)
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()

    def loss(
        self, chosen: np.ndarray, layer: RuleLayer | GatedRuleLayer | None, sparsity: Tensor | float = 0.0
    ) -> Tensor:
        lessons, as_published = self.lessons, self.schedule.as_published
        images = as_images(lessons.frames.read(chosen), self.device)
        present = torch.tensor(lessons.frames.present[chosen], device=self.device)
        if not as_published:
            images, present = augmented(images, mirror=self.schedule.mirror), with_views_dropped(present)
        every_truth = torch.tensor(lessons.truth[chosen], dtype=torch.float32, device=self.device)
        truth = every_truth[:, lessons.perceived]
        percept = self.perception(images, present)
        fused = ViewFusion()(*percept, present)
        weight = len(lessons.perceived) if as_published else _FACT_WEIGHT  # Eq. 11 sums over the facts
        loss = weight * fact_loss(fused.logit, truth)
        if not as_published:
            loss = loss + weight * fact_loss(percept.logit, torch.where(present[..., None], truth[:, None], torch.nan))
        if layer is None:
            return loss
        facts = every_truth.nan_to_num(0.5).index_copy(
            1, torch.tensor(lessons.perceived, device=self.device), fused.confidence
        )
        state = torch.tensor(lessons.state[chosen], device=self.device)
        return loss + JointLoss()(layer(facts).float(), state, sparsity=sparsity)

    def confidences(self, chosen: np.ndarray) -> np.ndarray:
        """(moment, fact) as perception stands; NaN at the moments not chosen."""
        frames = self.lessons.frames

        def pictures() -> Iterator[tuple[Slots, np.ndarray]]:
            for moment in track(chosen, "Reading off the facts", len(chosen)):
                views = frames.read(np.array([moment]))[0]
                yield from (([(moment, view)], views[view]) for view in np.flatnonzero(frames.present[moment]).tolist())

        return perceive(self.perception, pictures(), *frames.present.shape)[0]
