"""Gradient steps on perception, alone or through a rule layer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from logipar.data.frames import FrameStore, Slots
from logipar.data.readings import Readings
from logipar.nn import JointLoss, Perception, RuleLayer, ViewFusion
from logipar.nn.device import quick_arithmetic
from logipar.nn.footage import as_images, perceive
from logipar.nn.gated_rule_layer import GatedRuleLayer
from logipar.nn.loss import fact_loss
from logipar.nn.perception import Percept
from logipar.progress import track
from logipar.training import paper
from logipar.training.augment import augmented, with_views_dropped, with_views_spoiled

_RULE_LEARNING_RATE = 0.1
# Facts must keep their meaning, so their labels outweigh the state's.
_FACT_WEIGHT = 4.0
_RARE = 0.2  # a fact that is true less often than this is drawn more
_SHARE_WITH_FACT_LABELS = 0.75  # of the moments drawn, at the least

Layer = RuleLayer | GatedRuleLayer


@dataclass(frozen=True, eq=False)
class Lessons:
    frames: FrameStore
    state: np.ndarray  # (moment,), -1 where unlabelled
    truth: np.ndarray  # (moment, fact) for every fact of the rules, NaN where unlabelled
    perceived: list[int]  # where perception's outputs stand among those facts

    def chances(self, among: np.ndarray, *, balanced: bool, facts_only: bool) -> np.ndarray:
        """How often to draw each moment. Balanced: each state as often, and mostly moments with fact labels."""
        has_facts = ~np.isnan(self.truth[:, self.perceived]).all(axis=1)
        chance = (among & self.frames.present.any(axis=1) & (has_facts | ((self.state >= 0) & (not facts_only)))) * 1.0
        if balanced:
            with_facts, without = chance[has_facts].sum(), chance[~has_facts].sum()
            odds = _SHARE_WITH_FACT_LABELS / (1 - _SHARE_WITH_FACT_LABELS)
            chance[has_facts] *= max(1.0, odds * without / max(with_facts, 1))
            is_true = self.truth[:, self.perceived] > 0.5
            rarity = _RARE * has_facts.sum() / np.maximum(is_true.sum(axis=0), 1)
            chance *= (is_true * rarity).max(axis=1).clip(1, 5)
            chance /= np.maximum(np.bincount(self.state + 1, chance), 1)[self.state + 1]
        return chance


@dataclass(frozen=True, kw_only=True)
class Stage:
    task: str
    steps: int
    rates: tuple[float, float]  # the part of the learning rate's course that it covers, from 0 to 1
    learning_rate: float
    among: np.ndarray  # (moment,) those to learn from
    layer: Layer | None = None  # in training mode it learns too; in eval mode it stays fixed


class PerceptionTrainer:
    def __init__(
        self,
        perception: Perception,
        lessons: Lessons,
        device: torch.device,
        *,
        batch_size: int,
        mirror: bool,
        as_published: bool,
    ) -> None:
        self.perception, self.lessons, self.device = perception.to(device), lessons, device
        self._batch_size, self._mirror, self._as_published = batch_size, mirror, as_published
        self._optimiser = torch.optim.AdamW(perception.parameters(), weight_decay=paper.WEIGHT_DECAY, fused=True)

    def train(self, stage: Stage) -> None:
        chance = self.lessons.chances(stage.among, balanced=not self._as_published, facts_only=stage.layer is None)
        learner = stage.layer if stage.layer is not None and stage.layer.training else None
        optimisers = [self._optimiser]
        if learner is not None:
            decay = paper.WEIGHT_DECAY if self._as_published else 0.0
            optimisers.append(torch.optim.AdamW(learner.parameters(), _RULE_LEARNING_RATE, weight_decay=decay))
        # Drawn as training goes, so this is how wrong a view would be that only guessed.
        truth = torch.tensor(self.lessons.truth[:, self.lessons.perceived])
        weight = torch.tensor(chance)[:, None] * ~truth.isnan()
        share = (weight * truth.nan_to_num()).sum(dim=0) / weight.sum(dim=0).clamp_min(1e-12)
        guessing = (2 * share * (1 - share)).clamp_min(0.05).float().to(self.device)
        self.perception.train()
        for step in track(range(stage.steps if chance.any() else 0), stage.task, stage.steps):
            progress = (step + 0.5) / stage.steps
            rate = stage.learning_rate * paper.learning_rate_factor(float(np.interp(progress, (0, 1), stage.rates)))
            for optimiser in optimisers if self._as_published else optimisers[:1]:
                optimiser.param_groups[0]["lr"] = rate
            if learner is not None and not self._as_published:
                learner.temperature = math.pow(0.2, progress)
            sparsity = 0.0 if learner is None else paper.sparsity_factor(progress) * learner.sparsity()
            chosen = torch.multinomial(torch.from_numpy(chance), self._batch_size, True).numpy()
            self._loss(chosen, stage.layer, sparsity, guessing).backward()
            torch.nn.utils.clip_grad_norm_(self.perception.parameters(), 5.0)
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()

    def readings(self, among: np.ndarray) -> Readings:
        """As perception stands. The other moments read as if no view were present."""
        frames, chosen = self.lessons.frames, np.flatnonzero(among).tolist()

        def pictures() -> Iterator[tuple[Slots, np.ndarray]]:
            for moment in track(chosen, "Reading off the facts", len(chosen)):
                views = frames.read(np.array([moment]))[0]
                yield from (([(moment, view)], views[view]) for view in np.flatnonzero(frames.present[moment]).tolist())

        with quick_arithmetic():
            return perceive(self.perception, pictures(), frames.changed)

    def _loss(self, chosen: np.ndarray, layer: Layer | None, sparsity: Tensor | float, guessing: Tensor) -> Tensor:
        lessons = self.lessons
        images = as_images(lessons.frames.read(chosen), self.device)
        present = legible = torch.tensor(lessons.frames.present[chosen], device=self.device)
        if not self._as_published:
            images, blanked = with_views_spoiled(augmented(images, mirror=self._mirror))
            present = with_views_dropped(present)
            legible = present & ~blanked
        every_truth = torch.tensor(lessons.truth[chosen], dtype=torch.float32, device=self.device)
        is_seen = legible.any(dim=1)
        truth = every_truth[:, lessons.perceived].masked_fill(~is_seen[:, None], torch.nan)
        with quick_arithmetic():
            percept = self.perception(images, present)
        fused = ViewFusion()(*percept, present)
        if self._as_published:
            loss = len(lessons.perceived) * fact_loss(fused.logit, truth)  # Eq. 11 sums over the facts
        else:
            by_view = torch.where(legible[..., None], truth[:, None], torch.nan)
            loss = _FACT_WEIGHT * (fact_loss(fused.logit, truth) + fact_loss(percept.logit, by_view))
            loss = loss + self._reliability_loss(percept, by_view, present, legible, guessing)
        if layer is None:
            return loss
        places = torch.tensor(lessons.perceived, device=self.device)
        facts = every_truth.nan_to_num(0.5).index_copy(1, places, fused.confidence)
        state = torch.tensor(lessons.state[chosen], device=self.device).masked_fill(~is_seen, -1)
        return loss + JointLoss()(layer(facts).float(), state, sparsity=sparsity)

    def _reliability_loss(
        self, percept: Percept, truth: Tensor, present: Tensor, legible: Tensor, guessing: Tensor
    ) -> Tensor:
        """Gives reliability an absolute reading: 1 for a view that gets the fact right, 0 for one that guesses."""
        skill = (1 - (percept.logit.detach().sigmoid() - truth).abs() / guessing).clamp_min(-2)
        never_labelled = np.isnan(self.lessons.truth[:, self.lessons.perceived]).all(axis=0)
        skill = skill.masked_fill(torch.tensor(never_labelled, device=self.device), 1.0).masked_fill(
            ~legible[..., None], 0.0
        )
        counts = present[..., None] & ~skill.isnan()
        # Cross-entropy, written out because one moment's skill can be below 0. Its mean is what is learned.
        reliability = percept.reliability.clamp_min(-8)
        return (
            (functional.softplus(reliability) - skill.nan_to_num() * reliability) * counts
        ).sum() / counts.sum().clamp_min(1)
