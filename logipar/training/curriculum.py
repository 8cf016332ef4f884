"""Training with cameras: facts first, then end to end, then discrete rules, then perception under those rules."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
import torch

from logipar.data.frames import FrameStore
from logipar.data.moments import Moments
from logipar.errors import InputError
from logipar.nn import Perception, RuleLayer
from logipar.nn.device import choose_device, seeded
from logipar.ruleset import Rule, RuleSet
from logipar.training import paper
from logipar.training.perception_trainer import Lessons, PerceptionTrainer, Schedule
from logipar.training.proposals import telling_rules
from logipar.training.settings import CameraSettings, RuleSettings

CPU_BACKBONE = "resnet18.a1_in1k"
_FROZEN_SHARE = 0.015  # of the weights: in a ResNet-18, the stem and the first stage

# From each perceived fact's confidences, and bodies worth a try, to discrete rules.
Learn = Callable[[dict[str, np.ndarray], Sequence[Rule]], RuleSet]


def resolved(cameras: CameraSettings, settings: RuleSettings, moments: int) -> CameraSettings:
    """The settings with every open choice made."""
    as_published, on_gpu = settings.preset == "paper", choose_device(settings.device).type == "cuda"
    backbone = cameras.backbone or (paper.BACKBONE if as_published or on_gpu else CPU_BACKBONE)
    batch_size = cameras.batch_size or (paper.BATCH if as_published or on_gpu else 16)
    steps = paper.EPOCHS * math.ceil(moments / batch_size) if as_published else 2000 if on_gpu else 400
    is_gentle = as_published or (cameras.pretrained and "resnet" not in backbone)
    return replace(
        cameras,
        backbone=backbone,
        batch_size=batch_size,
        steps=cameras.steps or steps,
        learning_rate=cameras.learning_rate or (paper.LEARNING_RATE if is_gentle else 1e-3),
    )


def train_with_cameras(
    start: RuleSet,
    moments: Moments,
    state: np.ndarray,
    truth: np.ndarray,
    learn: Learn,
    settings: RuleSettings,
    cameras: CameraSettings,
) -> tuple[Perception, RuleSet, dict[str, np.ndarray]]:
    """Perception, the rules, and the perceived facts of these moments. `cameras` must be resolved."""
    assert cameras.backbone and cameras.steps and cameras.batch_size and cameras.learning_rate
    device, as_published = choose_device(settings.device), settings.preset == "paper"
    names = [fact.name for fact in start.facts if fact.supplied]
    schedule = Schedule(
        steps=cameras.steps,
        batch_size=cameras.batch_size,
        learning_rate=cameras.learning_rate,
        mirror=cameras.mirror,
        as_published=as_published,
    )
    with seeded(settings.seed, device), torch.enable_grad():
        perception = Perception(names, backbone=cameras.backbone, pretrained=cameras.pretrained, size=cameras.size)
        if cameras.pretrained and not as_published:
            _freeze_first_layers(perception)
        with closing(FrameStore(moments, list(moments.views), perception.size)) as frames:
            if not frames.present[state >= 0].any():
                raise InputError(f"{moments.table.name}: no labelled training row has a picture. Fill in the views.")
            lessons = Lessons(frames, state, truth, [start.fact_index[name] for name in names])
            trainer = PerceptionTrainer(perception, lessons, schedule, device)

            def perceived() -> dict[str, np.ndarray]:
                return dict(zip(names, trainer.confidences(np.arange(len(moments))).T, strict=True))

            if as_published:
                gated = paper.new_layer(start, settings).to(device)
                trainer.train("Training as published", until=1.0, layer=gated)
                return perception, paper.extracted(gated, start), perceived()
            if not np.isnan(truth[:, lessons.perceived]).all():
                trainer.train("Warming up perception", until=0.4)
            layer = RuleLayer(start.fact_names, start.state_names, slots=min(4, settings.max_literals)).to(device)
            trainer.train("Training end to end", until=0.75, layer=layer)
            rules = learn(perceived(), telling_rules(layer))
            fixed = RuleLayer.from_rules(rules).to(device).requires_grad_(False)
            trainer.train("Tuning perception under the rules", until=1.0, layer=fixed)
            facts = perceived()
            return perception, learn(facts, rules.rules), facts


def _freeze_first_layers(perception: Perception) -> None:
    """Edges and textures carry over to new rooms as they are, and a step without their gradients costs less."""
    parameters = list(perception.backbone.parameters())
    room = _FROZEN_SHARE * sum(parameter.numel() for parameter in parameters)
    for parameter in parameters:
        room -= parameter.numel()
        parameter.requires_grad_(room < 0)
