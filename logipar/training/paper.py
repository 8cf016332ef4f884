"""All of `--preset paper`: the training recipe of the paper's section 5.3, with its own rule layer."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from logipar.errors import InputError
from logipar.nn.device import choose_device, seeded
from logipar.nn.gated_rule_layer import GatedRuleLayer
from logipar.nn.loss import SPARSITY_WEIGHT, fact_loss
from logipar.nn.perception import Percept
from logipar.perception.learned.calibration import UNCALIBRATED
from logipar.progress import track
from logipar.ruleset import Rule, RuleSet
from logipar.training.rules.problem import Examples
from logipar.training.settings import CameraSettings, ResolvedCameraSettings, RuleSettings
from logipar.training.training_set import LearnedRules
from logipar.training.vision import schedule
from logipar.training.vision.curriculum import SWIN_B
from logipar.training.vision.dataset import LabelledFrames, uniform_weights
from logipar.training.vision.losses import FactTargets
from logipar.training.vision.run import CameraResult, CameraRun
from logipar.training.vision.trainer import Layer, LayerSchedule, Stage

_EPOCHS = 100
_BATCH_SIZE = 32
_LEARNING_RATE = 1e-4
_RULES = 20
_SLOTS = 4
_TASK = "Training as published"


def learn_rules(start: RuleSet, examples: Examples, settings: RuleSettings, hints: Sequence[Rule] = ()) -> RuleSet:
    """The rule layer alone, on given facts. It has no search, so it takes no hints."""
    if not start.facts:
        raise InputError("The paper's method needs at least one fact. Give the table a column that varies.")
    device = choose_device(settings.device)
    facts = torch.tensor(np.asarray(examples.confidence), dtype=torch.float32, device=device)
    counts = torch.tensor(examples.counts, dtype=torch.float32, device=device)
    steps = _step_count(len(facts), _BATCH_SIZE)
    with seeded(settings.seed, device), torch.enable_grad():
        layer = _new_layer(start, settings).to(device)
        optimiser = torch.optim.AdamW(layer.parameters(), weight_decay=schedule.WEIGHT_DECAY, fused=True)
        for step, rows in enumerate(track(_shuffled_batches(len(facts)), _TASK, steps), 1):
            progress = step / steps
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * schedule.learning_rate_factor(progress)
            loss = torch.nn.functional.cross_entropy(layer(facts[rows]), counts[rows])
            optimiser.zero_grad()
            (loss + SPARSITY_WEIGHT * schedule.sparsity_factor(progress) * layer.sparsity()).backward()
            optimiser.step()
    return _extracted(layer, start)


def camera_defaults(cameras: CameraSettings, settings: RuleSettings, moment_count: int) -> ResolvedCameraSettings:
    steps = _step_count(moment_count, cameras.batch_size or _BATCH_SIZE)
    return cameras.with_defaults(backbone=SWIN_B, steps=steps, batch_size=_BATCH_SIZE, learning_rate=_LEARNING_RATE)


def train_with_cameras(run: CameraRun) -> CameraResult:
    """One stage, end to end, in float32 and at one learning rate. There is no augmentation and no calibration."""
    training_set = run.training_set
    trainer = run.trainer(augment=False, mixed_precision=False)
    layer = _new_layer(training_set.start, training_set.settings).to(run.processes.device)
    everything = np.ones(len(training_set.moments), dtype=bool)
    trainer.train(end_to_end_stage(run.data, layer, run.cameras.steps, run.cameras.learning_rate))
    supplied = run.supplied(trainer.infer(everything), UNCALIBRATED)
    learned = LearnedRules(_extracted(layer, training_set.start), training_set.start, training_set.examples(supplied))
    return CameraResult(UNCALIBRATED, learned, supplied, ~everything, supplied)


def end_to_end_stage(data: LabelledFrames, layer: Layer, steps: int, peak_rate: float) -> Stage:
    def learning_rate(progress: float) -> float:
        return peak_rate * schedule.learning_rate_factor(progress)

    return Stage(
        task=_TASK,
        steps=steps,
        learning_rate=learning_rate,
        sampling_weights=uniform_weights(data, np.ones(len(data.state), dtype=bool)),
        fact_loss=_summed_fact_loss,
        layer=layer,
        layer_schedule=LayerSchedule(
            learning_rate=learning_rate, temperature=lambda progress: 1.0, weight_decay=schedule.WEIGHT_DECAY
        ),
    )


def _summed_fact_loss(percept: Percept, fused_logit: Tensor, targets: FactTargets) -> Tensor:
    """Eq. 11 sums over the facts, and looks at the fused ones only."""
    return fused_logit.shape[1] * fact_loss(fused_logit, targets.truth)


def _new_layer(start: RuleSet, settings: RuleSettings) -> GatedRuleLayer:
    if start.rules:
        raise InputError("The paper's method cannot start from given rules. Drop --preset paper, or --rules.")
    rules = _RULES if settings.max_rules is None else min(_RULES, settings.max_rules)
    return GatedRuleLayer(start.fact_names, start.state_names, rules=rules, slots=min(_SLOTS, settings.max_literals))


def _extracted(layer: GatedRuleLayer, start: RuleSet) -> RuleSet:
    found = layer.extract()
    states = [replace(state, bias=other.bias) for state, other in zip(start.states, found.states, strict=True)]
    return replace(start, states=states, rules=found.rules)


def _step_count(rows: int, batch_size: int) -> int:
    return _EPOCHS * math.ceil(rows / batch_size)


def _shuffled_batches(rows: int) -> Iterator[Tensor]:
    for _ in range(_EPOCHS):
        yield from torch.randperm(rows).split(_BATCH_SIZE)
