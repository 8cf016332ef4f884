"""Fact heads, view reliabilities and a rule layer, trained together on the frozen features (Eq. 3-11)."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from logipar.nn import JointLoss, RuleLayer
from logipar.nn.device import choose_device, memory_advice, seeded
from logipar.nn.loss import fact_loss
from logipar.perception.taught.evidence import Evidence
from logipar.perception.taught.facts import Inputs
from logipar.perception.taught.heads import MEASURED, TaughtHeads, Weights
from logipar.ruleset import Rule, RuleSet
from logipar.training.rules.declarations import with_supplied_facts
from logipar.training.rules.proposals import active_rules
from logipar.training.settings import RuleSettings
from logipar.training.teaching.network import TaughtNetwork

_STEPS = 150
_BATCH_SIZE = {"cpu": 128, "cuda": 1024}
_LEARNING_RATE = 0.02
_LAYER_LEARNING_RATE = 0.1
_FINAL_TEMPERATURE = 0.2
_RULES = 32
_MOST_SLOTS = 3
_FACT_WEIGHT = 2.0  # facts must keep their meaning, so their labels outweigh the state's
# What it costs to move a weight from where it began, squared. There are far more weights than labels.
_HEAD_STIFFNESS = 0.05
_RELIABILITY_STIFFNESS = 0.002
_LEAST_SPREAD = 1e-6


class StateLabels(NamedTuple):
    """What the rule layer learns from."""

    start: RuleSet  # with every fact that rules may use
    values: np.ndarray  # (moment, fact) in that order. The columns of the facts in training are not read
    counts: np.ndarray  # (moment, state): the weight of each moment's label, and zeros where it has none

    def without(self, moments: np.ndarray) -> "StateLabels":
        return self._replace(counts=self.counts * ~moments[:, None])


def train_end_to_end(
    first: TaughtHeads, evidence: Evidence, truth: np.ndarray, states: StateLabels | None, settings: RuleSettings
) -> tuple[TaughtHeads, list[Rule]]:
    """The trained heads, and the rules that the layer found. `truth` is (moment, fact), NaN where unlabelled."""
    chance = _chances(truth, states)
    labelled = np.flatnonzero(chance)
    if not len(labelled):
        return first, []
    device = choose_device(settings.device)
    with seeded(settings.seed, device), memory_advice("Free some, or use --device cpu."), torch.enable_grad():
        inputs = Inputs(*map(torch.from_numpy, Inputs.of(evidence.take(labelled), first.regions)))
        scaling = _Scaling.of(inputs)
        inputs = Inputs(*(tensor.to(device) for tensor in scaling.scaled_inputs(inputs)))
        network = TaughtNetwork(scaling.scaled_weights(first.weights)).to(device)
        reasoning = None if states is None else _Reasoning(states, first.facts, labelled, settings, device)
        is_learned = [region != MEASURED for region in first.regions.values()]
        batches = torch.multinomial(torch.tensor(chance[labelled]), _STEPS * _BATCH_SIZE[device.type], replacement=True)
        _optimise(
            network,
            reasoning,
            inputs,
            torch.tensor(truth[labelled], dtype=torch.float32, device=device),
            torch.tensor(is_learned, device=device),
            batches.view(_STEPS, -1).to(device),
        )
    heads = first._replace(weights=scaling.unscaled_weights(network.weights()))
    return heads, [] if reasoning is None else active_rules(reasoning.layer.cpu())


class _Reasoning:
    """The rule layer, over the network's facts and all the others."""

    def __init__(
        self,
        labels: StateLabels,
        facts: tuple[str, ...],
        moments: np.ndarray,
        settings: RuleSettings,
        device: torch.device,
    ) -> None:
        start = with_supplied_facts(labels.start)
        slots = min(_MOST_SLOTS, settings.max_literals)
        self.layer = RuleLayer(start.facts, start.state_names, rules=_RULES, slots=slots).to(device)
        counts = labels.counts[moments]
        self.state = torch.tensor(np.where(counts.any(axis=1), counts.argmax(axis=1), -1), device=device)
        self._values = torch.tensor(labels.values[moments], dtype=torch.float32, device=device)
        self._columns = torch.tensor([start.fact_index[fact] for fact in facts], device=device)

    def loss(self, confidence: Tensor, batch: Tensor, progress: float) -> Tensor:
        self.layer.temperature = _FINAL_TEMPERATURE**progress
        state_logit = self.layer(self._values[batch].index_copy(1, self._columns, confidence))
        return JointLoss()(state_logit, self.state[batch], sparsity=progress * self.layer.sparsity())


def _optimise(
    network: TaughtNetwork,
    reasoning: _Reasoning | None,
    inputs: Inputs,
    truth: Tensor,
    is_learned: Tensor,
    batches: Tensor,
) -> None:
    first_weight = network.weight.detach().clone()
    first_cue_weight = network.cue_weight.detach().clone()
    # A measured fact has a fixed meaning, so only its reliability is trained.
    network.weight.register_hook(lambda gradient: gradient * is_learned[:, None])
    network.bias.register_hook(lambda gradient: gradient * is_learned)
    groups = [{"params": network.parameters(), "lr": _LEARNING_RATE}]
    if reasoning is not None:
        groups.append({"params": reasoning.layer.parameters(), "lr": _LAYER_LEARNING_RATE})
    optimiser = torch.optim.Adam(groups, fused=True)
    for step, batch in enumerate(batches):
        progress = step / len(batches)
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - progress)
        shown = Inputs(*(tensor[batch] for tensor in inputs))
        facts = network(shown)
        # Each view answers for itself too, so that it can stand alone when the others fail.
        fused_truth = truth[batch].masked_fill(~shown.present.any(1), torch.nan)
        view_truth = torch.where(shown.present, fused_truth[:, None], torch.nan)
        loss = _FACT_WEIGHT * (fact_loss(facts.logit, fused_truth) + fact_loss(facts.view_logit, view_truth)) / 2
        if reasoning is not None:
            loss = loss + reasoning.loss(facts.confidence, batch, progress)
        head_change = (network.weight - first_weight).square().sum()
        reliability_change = network.reliability_weight.square().sum()
        reliability_change = reliability_change + (network.cue_weight - first_cue_weight).square().sum()
        loss = loss + _HEAD_STIFFNESS * head_change + _RELIABILITY_STIFFNESS * reliability_change
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


def _chances(truth: np.ndarray, states: StateLabels | None) -> np.ndarray:
    """(moment,) weights to draw by. Each fact's true labels count as much as its false ones, and as all states."""
    sets = np.column_stack([truth > 0.5, truth <= 0.5]).astype(float)
    chance = (sets / np.maximum(sets.sum(axis=0), 1)).sum(axis=1)
    if states is not None and states.counts.any():
        chance += states.counts.sum(axis=1) / states.counts.sum()
    return chance


class _Scaling(NamedTuple):
    """Each fact's features are centred and given a total variance of 1, so one learning rate suits all regions."""

    centre: np.ndarray  # (fact, feature)
    spread: np.ndarray  # (fact, 1)

    @classmethod
    def of(cls, inputs: Inputs) -> "_Scaling":
        shares = (inputs.present / inputs.present.sum(dim=(0, 1)).clamp_min(1))[..., None]
        centre = (shares * inputs.features).sum(dim=(0, 1))
        variance = (shares * (inputs.features - centre).square()).sum(dim=(0, 1, 3))
        return cls(centre.numpy(), np.where(variance > _LEAST_SPREAD, variance.sqrt(), np.float32(1))[:, None])

    def scaled_inputs(self, inputs: Inputs) -> Inputs:
        return inputs._replace(features=(inputs.features - torch.tensor(self.centre)) / torch.tensor(self.spread))

    def scaled_weights(self, weights: Weights) -> Weights:
        return weights._replace(
            weight=weights.weight * self.spread,
            bias=weights.bias + (weights.weight * self.centre).sum(axis=1),
            reliability_weight=weights.reliability_weight * self.spread,
        )

    def unscaled_weights(self, weights: Weights) -> Weights:
        """The centre adds the same to every view's reliability, which changes no share."""
        weight = weights.weight / self.spread
        return weights._replace(
            weight=weight,
            bias=weights.bias - (weight * self.centre).sum(axis=1),
            reliability_weight=weights.reliability_weight / self.spread,
        )
