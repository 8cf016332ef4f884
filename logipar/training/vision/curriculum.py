"""Training with cameras: facts first, then end to end, then discrete rules, then perception under those rules."""

import math
from dataclasses import replace

import numpy as np

from logipar.data.tables.splits import groups_of, held_out
from logipar.data.tables.timelines import sequence_numbers
from logipar.nn import Perception, RuleLayer
from logipar.nn.device import choose_device, seed_generators
from logipar.perception.learned.calibration import Calibration, NetworkOutput
from logipar.training.rules.declarations import with_supplied_facts
from logipar.training.rules.proposals import active_rules
from logipar.training.settings import CameraSettings, ResolvedCameraSettings, RuleSettings
from logipar.training.vision import schedule
from logipar.training.vision.calibration import fit_calibration
from logipar.training.vision.dataset import balanced_weights
from logipar.training.vision.losses import PerViewFactLoss
from logipar.training.vision.run import CameraResult, CameraRun
from logipar.training.vision.swaps import SwapSampler
from logipar.training.vision.trainer import LayerSchedule, Stage

SWIN_B = "swin_base_patch4_window7_224.ms_in22k"
_BACKBONE = {"cpu": "resnet18.a1_in1k", "cuda": SWIN_B}
_BATCH_SIZE = {"cpu": 16, "cuda": 32}
_STEPS = {"cpu": 400, "cuda": 2000}
_LEARNING_RATE = 1e-3
_FINE_TUNING_RATE = 1e-4  # a pretrained backbone other than a ResNet forgets too much at the higher rate

_FROZEN_SHARE = 0.015  # of the weights: in a ResNet-18, the stem and the first stage
_CALIBRATION_SHARE = 0.15  # of the subjects
_SUBJECTS_TO_SPARE_SOME = 10
_MOMENTS_FOR_FIRST_RULES = 1500
_WARM_UP_UNTIL = 0.3  # shares of the steps
_END_TO_END_UNTIL = 0.55
_SECOND_CYCLE_RATE = 0.6  # of the first cycle's
_MOST_SLOTS = 4
_FINAL_TEMPERATURE = 0.2
_LAYER_SCHEDULE = LayerSchedule(
    learning_rate=lambda progress: 0.1,  # at perception's rate the rules would barely move
    temperature=lambda progress: math.pow(_FINAL_TEMPERATURE, progress),
    weight_decay=0.0,
)


def camera_defaults(cameras: CameraSettings, settings: RuleSettings, moment_count: int) -> ResolvedCameraSettings:
    device = choose_device(settings.device).type
    backbone = cameras.backbone or _BACKBONE[device]
    is_fine_tuned = cameras.pretrained and "resnet" not in backbone
    return cameras.with_defaults(
        backbone=backbone,
        steps=_STEPS[device],
        batch_size=_BATCH_SIZE[device],
        learning_rate=_FINE_TUNING_RATE if is_fine_tuned else _LEARNING_RATE,
    )


def train_in_stages(run: CameraRun) -> CameraResult:
    if run.cameras.pretrained:
        freeze_first_layers(run.network)
    training_set = run.training_set
    trainer = run.trainer(augment=True, mixed_precision=True)
    curriculum = _Curriculum(run)
    is_calibration = curriculum.is_calibration

    trainer.train(curriculum.warm_up())
    layer = _new_rule_layer(run)
    trainer.train(curriculum.end_to_end(layer))

    stride = math.ceil(len(is_calibration) / _MOMENTS_FOR_FIRST_RULES)
    is_sampled = is_calibration | (np.arange(len(is_calibration)) % stride == 0)
    early_output = trainer.infer(is_sampled)
    calibration = curriculum.calibration(early_output)
    early_facts = run.supplied(early_output, calibration)
    first_rules = training_set.learn(early_facts, active_rules(layer), among=is_sampled).rules
    first_rules = run.processes.from_first(first_rules)

    fixed_layer = RuleLayer.from_rules(with_supplied_facts(first_rules))
    fixed_layer.to(run.processes.device).requires_grad_(False)
    trainer.train(curriculum.under_rules(fixed_layer))
    final_output = trainer.infer(np.ones_like(is_calibration))
    if curriculum.spares_subjects:
        calibration = curriculum.calibration(final_output)
    supplied = run.supplied(final_output, calibration)
    supplied_unseen = supplied
    if not curriculum.spares_subjects:
        supplied_unseen = {name: np.where(is_calibration, early_facts[name], supplied[name]) for name in supplied}
    learned = training_set.learn(supplied, first_rules.rules)
    return CameraResult(calibration, learned, supplied, is_calibration, supplied_unseen)


def freeze_first_layers(network: Perception) -> None:
    """Edges and textures carry over to new rooms as they are, and a step without their gradients costs less."""
    parameters = list(network.backbone.parameters())
    left_to_freeze = _FROZEN_SHARE * sum(parameter.numel() for parameter in parameters)
    for parameter in parameters:
        left_to_freeze -= parameter.numel()
        parameter.requires_grad_(left_to_freeze < 0)


def _new_rule_layer(run: CameraRun) -> RuleLayer:
    start = run.training_set.start
    settings = run.training_set.settings
    seed_generators(settings.seed, run.processes.device)  # the same layer, whether or not the warm-up was resumed
    layer = RuleLayer(start.fact_names, start.state_names, slots=min(_MOST_SLOTS, settings.max_literals))
    return layer.to(run.processes.device)


class _Curriculum:
    """The stages, and the subjects that are kept out of them for calibration.

    With few subjects none can be spared for good. Calibration then comes early, and the last stage is a second
    cycle of the learning rate that takes in all of them.
    """

    def __init__(self, run: CameraRun) -> None:
        self._run = run
        moments = run.training_set.moments
        self._sequence = sequence_numbers(moments)
        groups = groups_of(moments)
        without_split = replace(moments, split=np.full(len(moments), ""))
        self.is_calibration = held_out(without_split, groups, _CALIBRATION_SHARE, run.training_set.settings.seed)
        self.spares_subjects = len(set(groups.number)) >= _SUBJECTS_TO_SPARE_SOME
        self._calibration_subjects = len(set(groups.number[self.is_calibration]))
        has_fact_labels = not np.isnan(run.data.learned_truth[~self.is_calibration]).all()
        self._warm_up_until = _WARM_UP_UNTIL if has_fact_labels else 0.0

    def warm_up(self) -> Stage:
        return self._stage("Warming up perception", 0.0, self._warm_up_until, None)

    def end_to_end(self, layer: RuleLayer) -> Stage:
        stage = self._stage("Training end to end", self._warm_up_until, _END_TO_END_UNTIL, layer)
        return replace(stage, layer_schedule=_LAYER_SCHEDULE)

    def under_rules(self, layer: RuleLayer) -> Stage:
        task = "Tuning perception under the rules"
        if self.spares_subjects:
            return self._stage(task, _END_TO_END_UNTIL, 1.0, layer)
        stage = self._stage(task, _END_TO_END_UNTIL, 1.0, layer, among=np.ones_like(self.is_calibration))
        peak = _SECOND_CYCLE_RATE * self._run.cameras.learning_rate
        return replace(stage, learning_rate=lambda progress: peak * schedule.learning_rate_factor(progress))

    def calibration(self, output: NetworkOutput) -> Calibration:
        truth = self._run.data.learned_truth[self.is_calibration]
        return fit_calibration(output.take(self.is_calibration), truth, self._calibration_subjects)

    def _stage(
        self, task: str, begin: float, end: float, layer: RuleLayer | None, among: np.ndarray | None = None
    ) -> Stage:
        """`begin` and `end` are shares of all the steps."""
        run = self._run
        cycle_length = 1.0 if self.spares_subjects else _END_TO_END_UNTIL

        def learning_rate(progress: float) -> float:
            place_in_cycle = float(np.interp(progress, (0, 1), (begin / cycle_length, end / cycle_length)))
            return run.cameras.learning_rate * schedule.learning_rate_factor(place_in_cycle)

        among = ~self.is_calibration if among is None else among
        weights = balanced_weights(run.data, among, facts_only=layer is None)
        return Stage(
            task=task,
            steps=round((end - begin) * run.cameras.steps),
            learning_rate=learning_rate,
            sampling_weights=weights,
            fact_loss=PerViewFactLoss(run.data, weights, run.processes.device),
            layer=layer,
            swap_sampler=SwapSampler(run.data, self._sequence, weights) if run.cameras.swap_parts else None,
        )
