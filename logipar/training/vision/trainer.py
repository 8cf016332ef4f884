"""Gradient steps on perception, alone or through a rule layer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from logipar.data.video.frame import Places
from logipar.nn import Perception, RuleLayer
from logipar.nn.device import memory_advice, quick_arithmetic, seed_generators
from logipar.nn.gated_rule_layer import GatedRuleLayer
from logipar.nn.loss import SPARSITY_WEIGHT
from logipar.nn.perception import Percept
from logipar.perception.learned.calibration import NetworkOutput
from logipar.perception.learned.network import as_images, run_network
from logipar.progress import track
from logipar.training.vision import schedule
from logipar.training.vision.augmentation import Augmentation
from logipar.training.vision.checkpoint import Checkpoint
from logipar.training.vision.dataset import LabelledFrames
from logipar.training.vision.distributed import Processes
from logipar.training.vision.losses import BatchLoss, FactLoss
from logipar.training.vision.swaps import SwapSampler
from logipar.workers import ahead

_MOST_GRADIENT_NORM = 5.0
_MOMENTS_BETWEEN_SAVES = 4096
_MOMENTS_READ_AT_ONCE = 64

Layer = RuleLayer | GatedRuleLayer


@dataclass(frozen=True, kw_only=True)
class TrainerOptions:
    batch_size: int
    seed: int
    augment: bool
    mirror: bool
    mixed_precision: bool


@dataclass(frozen=True, kw_only=True)
class LayerSchedule:
    """How a rule layer learns. Each function takes the stage's progress, from 0 to 1."""

    learning_rate: Callable[[float], float]
    temperature: Callable[[float], float]
    weight_decay: float


@dataclass(frozen=True, kw_only=True)
class Stage:
    task: str
    steps: int
    learning_rate: Callable[[float], float]  # perception's, by the stage's progress
    sampling_weights: np.ndarray  # (moment,)
    fact_loss: FactLoss
    layer: Layer | None = None
    layer_schedule: LayerSchedule | None = None  # without one, the layer stays fixed
    swap_sampler: SwapSampler | None = None


class Batch(NamedTuple):
    chosen: np.ndarray
    augmentation: Augmentation
    pictures: Tensor  # of this process's share only
    seed: int
    partner: np.ndarray | None  # (batch,) the row that each has swapped a part of its pictures with, or itself


class _LayerLearner(NamedTuple):
    layer: Layer
    schedule: LayerSchedule
    optimiser: torch.optim.Optimizer


class PerceptionTrainer:
    """Each step's random draws follow from the seed and its number, so a run can stop, or be shared out, anywhere."""

    def __init__(
        self,
        network: Perception,
        data: LabelledFrames,
        options: TrainerOptions,
        processes: Processes,
        checkpoint: Checkpoint,
    ) -> None:
        self.network = network.to(processes.device)
        self.data = data
        self.processes = processes
        self._options = options
        self._checkpoint = checkpoint
        self._own_share = processes.share_of(options.batch_size)
        self._optimiser = torch.optim.AdamW(network.parameters(), weight_decay=schedule.WEIGHT_DECAY, fused=True)
        self._stage_number = 0
        self._inference_number = 0
        self._saved: dict[str, Any] = self._load("state") or {"reached": (0, 0), "layers": {}}
        if "perception" in self._saved:
            network.load_state_dict(self._saved.pop("perception"))
            self._optimiser.load_state_dict(self._saved.pop("optimiser"))
        self._distributed_network = processes.distribute(network)

    def train(self, stage: Stage) -> None:
        self._stage_number += 1
        loss = BatchLoss(self.data, stage.fact_loss, stage.layer, self.processes.device)
        learner = self._layer_learner(stage)
        steps = self._remaining_steps(stage)
        batches = zip(steps, self.batches(stage.sampling_weights, steps, stage.swap_sampler), strict=True)
        self.network.train()
        with memory_advice(f"Try --batch-size {max(2, self._options.batch_size // 2)}, or a smaller --image-size."):
            for step, batch in track(batches, stage.task, len(steps)):
                progress = (step + 0.5) / stage.steps
                self._optimiser.param_groups[0]["lr"] = stage.learning_rate(progress)
                self._step(batch, loss, learner, progress)
                if self._checkpoint.is_due() or step + 1 == stage.steps:
                    self._save(step + 1, learner)

    def batches(
        self, sampling_weights: np.ndarray, steps: range, swap_sampler: SwapSampler | None = None
    ) -> Iterator[Batch]:
        cumulative = sampling_weights.cumsum()
        stage_number = self._stage_number

        def draw_batch(step: int) -> Batch:
            random = np.random.default_rng([self._options.seed, stage_number, step])
            points = cumulative[-1] * random.random(self._options.batch_size)
            chosen = np.searchsorted(cumulative, points, side="right")
            augmentation = Augmentation.draw(random, self.data.frames.present[chosen].shape)
            partner = None
            if swap_sampler:
                swaps = swap_sampler.draw(random, chosen)
                chosen = swaps.chosen
                partner = swaps.partner
                augmentation = augmentation.with_views_of(swaps.first_of_pair)
                pictures = torch.from_numpy(swaps.pictures(self.data, self._own_share))
            else:
                pictures = torch.from_numpy(self.data.frames.read(chosen[self._own_share]))
            if self.processes.device.type == "cuda":
                pictures = pictures.pin_memory()
            return Batch(chosen, augmentation, pictures, int(random.integers(2**31)), partner)

        return ahead(draw_batch, steps)

    def loss_on(self, batch: Batch, loss: BatchLoss) -> Tensor:
        device = self.processes.device
        images = as_images(batch.pictures, device)
        shown = self.data.frames.present[batch.chosen]
        blanked = np.zeros_like(shown)
        if self._options.augment:
            images = batch.augmentation.take(self._own_share).apply(images, mirror=self._options.mirror)
            shown = batch.augmentation.drop_views(shown)
            blanked = batch.augmentation.blanked
        seed_generators(batch.seed + 1 + self.processes.rank, device)
        with quick_arithmetic(device, wanted=self._options.mixed_precision):
            own_percept = self._distributed_network(images, torch.from_numpy(shown[self._own_share]))
        seed_generators(batch.seed, device)  # every process gives the rule layer the same noise
        percept = Percept(*map(self.processes.gather_rows, own_percept))
        return loss(percept, batch.chosen, shown, blanked, batch.partner)

    def infer(self, among: np.ndarray) -> NetworkOutput:
        """The network's output as it stands. The other moments read as if no view were present."""
        self._inference_number += 1
        self.processes.broadcast_buffers(self.network)
        whole = run_network(self.network, [], self.data.frames.present.shape)
        chosen = np.flatnonzero(among)
        for start in range(0, len(chosen), _MOMENTS_BETWEEN_SAVES):
            moments = chosen[start : start + _MOMENTS_BETWEEN_SAVES]
            name = f"outputs-{self._inference_number}-{start}"
            tensors = self._load(name)
            if tensors is None:
                task = f"Reading off the facts, from moment {start + 1:,} of {len(chosen):,}"
                tensors = self._infer_in_all_processes(moments, task)
                self._checkpoint.save(name, tensors)
            for array, tensor in zip(whole, tensors, strict=True):
                array[moments] = tensor.numpy()
        return whole

    def _step(self, batch: Batch, loss: BatchLoss, learner: _LayerLearner | None, progress: float) -> None:
        optimisers: list[torch.optim.Optimizer] = [self._optimiser]
        sparsity: Tensor | float = 0.0
        if learner:
            optimisers.append(learner.optimiser)
            learner.optimiser.param_groups[0]["lr"] = learner.schedule.learning_rate(progress)
            learner.layer.temperature = learner.schedule.temperature(progress)
            sparsity = schedule.sparsity_factor(progress) * learner.layer.sparsity()
        (self.loss_on(batch, loss) + SPARSITY_WEIGHT * sparsity).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MOST_GRADIENT_NORM)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()

    def _remaining_steps(self, stage: Stage) -> range:
        saved_stage, saved_step = self._saved["reached"]
        if self._stage_number < saved_stage or not stage.sampling_weights.any():
            return range(0)
        first = saved_step if self._stage_number == saved_stage else 0
        return range(first, stage.steps)

    def _layer_learner(self, stage: Stage) -> _LayerLearner | None:
        if stage.layer is None or stage.layer_schedule is None:
            return None
        decay = stage.layer_schedule.weight_decay
        optimiser = torch.optim.AdamW(stage.layer.parameters(), weight_decay=decay, fused=True)
        if self._stage_number in self._saved["layers"]:
            layer_state, optimiser_state = self._saved["layers"][self._stage_number]
            stage.layer.load_state_dict(layer_state)
            optimiser.load_state_dict(optimiser_state)
        return _LayerLearner(stage.layer, stage.layer_schedule, optimiser)

    def _infer_in_all_processes(self, moments: np.ndarray, task: str) -> list[Tensor]:
        own_moments = np.array_split(moments, self.processes.count)[self.processes.rank]
        shape = self.data.frames.present[own_moments].shape
        with quick_arithmetic(self.processes.device, wanted=self._options.mixed_precision):
            own_output = run_network(self.network, self._pictures(own_moments, task), shape)
        outputs = self.processes.gather_objects(own_output)
        return [torch.tensor(np.concatenate(arrays)) for arrays in zip(*outputs, strict=True)]

    def _pictures(self, moments: np.ndarray, task: str) -> Iterator[tuple[Places, np.ndarray]]:
        frames = self.data.frames
        starts = range(0, len(moments), _MOMENTS_READ_AT_ONCE)
        blocks = ahead(lambda start: frames.read(moments[start : start + _MOMENTS_READ_AT_ONCE]), starts)
        for start, block in track(zip(starts, blocks, strict=True), task, len(starts)):
            present = frames.present[moments[start : start + len(block)]]
            for row, view in np.argwhere(present).tolist():
                yield [(start + row, view)], block[row, view]

    def _load(self, name: str) -> Any:
        """By the first process: the others may be on machines that do not have the folder."""
        own = self._checkpoint.load(name) if self.processes.rank == 0 else None
        return self.processes.from_first(own)

    def _save(self, step: int, learner: _LayerLearner | None) -> None:
        self._saved["reached"] = (self._stage_number, step)
        if learner:
            self._saved["layers"][self._stage_number] = (learner.layer.state_dict(), learner.optimiser.state_dict())
        weights = {"perception": self.network.state_dict(), "optimiser": self._optimiser.state_dict()}
        self._checkpoint.save("state", self._saved | weights)
