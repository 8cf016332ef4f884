"""The video benchmark's baseline: the same backbone, pictures, movement and steps, with no facts and no rules."""

from contextlib import closing

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.folds import CACHE
from benchmarks.footage import Footage
from logipar.data.tables.moments import Moments
from logipar.nn import Perception, ViewFusion
from logipar.nn.device import quick_arithmetic
from logipar.perception.learned.network import as_images
from logipar.training.presets import PRESETS
from logipar.training.request import Request
from logipar.training.settings import ResolvedCameraSettings
from logipar.training.vision import schedule
from logipar.training.vision.augmentation import Augmentation
from logipar.training.vision.curriculum import freeze_first_layers

_FEATURES = 32
_HIDDEN_UNITS = 64
_MOVEMENT_SCALE = 4  # spreads the confidence of `moving` from -2 to 2, like a logit
_MOST_GRADIENT_NORM = 5.0  # as in Logi-PAR's own training
_CPU = torch.device("cpu")


class _BlackBox(nn.Module):
    """Free features in place of the facts, and an MLP in place of the rules."""

    def __init__(self, cameras: ResolvedCameraSettings, state_count: int) -> None:
        super().__init__()
        names = [f"f{index}" for index in range(_FEATURES)]
        self.network = Perception(names, backbone=cameras.backbone, pretrained=cameras.pretrained, size=cameras.size)
        if cameras.pretrained:
            freeze_first_layers(self.network)
        self.head = nn.Sequential(
            nn.Linear(2 * _FEATURES + 1, _HIDDEN_UNITS), nn.GELU(), nn.Linear(_HIDDEN_UNITS, state_count)
        )

    def state_logits(self, features: Tensor, moving: np.ndarray) -> Tensor:
        """(moment, feature) and (moment,) to (moment, state)."""
        centred = _MOVEMENT_SCALE * np.nan_to_num(moving - 0.5)
        movement = torch.tensor(centred, dtype=torch.float32)[:, None]
        return self.head(torch.cat([features, features * movement, movement], dim=1))


def black_box_answers(name: str, training: Moments, test: Moments, request: Request) -> np.ndarray:
    """The black box's label for each test moment. The answers are cached under this name."""
    path = CACHE / f"{name}.npy"
    if not path.exists():
        np.save(path, _train_and_answer(training, test, request))
    return np.load(path)


def _train_and_answer(training: Moments, test: Moments, request: Request) -> np.ndarray:
    torch.manual_seed(0)
    cameras = PRESETS[request.rules.preset].camera_defaults(request.cameras, request.rules, len(training))
    labels, state = np.unique(training.label.astype(str), return_inverse=True)
    black_box = _BlackBox(cameras, len(labels))
    size = black_box.network.size

    with closing(Footage(training, list(training.views), size)) as footage:
        motion = footage.fit_motion()
        _train(black_box, footage, motion.confidence(footage.changed), state, cameras)

    with closing(Footage(test, list(test.views), size)) as footage, torch.no_grad():
        features = torch.tensor(footage.network_output(black_box.network).logit, dtype=torch.float32)
        logits = black_box.state_logits(features, motion.confidence(footage.changed)).numpy()
    # Training drew each state equally often. This gives the black box the rules' square-root class weights.
    log_prior = np.log(_state_shares(state)) / 2
    return labels[(logits + log_prior).argmax(axis=1)]


def _train(
    black_box: _BlackBox, footage: Footage, moving: np.ndarray, state: np.ndarray, cameras: ResolvedCameraSettings
) -> None:
    random = np.random.default_rng(0)
    sampling_weights = torch.tensor(1 / _state_shares(state)[state])
    optimiser = torch.optim.AdamW(black_box.parameters(), weight_decay=schedule.WEIGHT_DECAY, fused=True)
    for step in range(cameras.steps):
        progress = (step + 0.5) / cameras.steps
        optimiser.param_groups[0]["lr"] = cameras.learning_rate * schedule.learning_rate_factor(progress)
        chosen = torch.multinomial(sampling_weights, cameras.batch_size, replacement=True).numpy()
        present = footage.frames.present[chosen]
        augmentation = Augmentation.draw(random, present.shape)
        images = augmentation.apply(as_images(footage.frames.read(chosen), _CPU), mirror=cameras.mirror)
        shown = torch.tensor(augmentation.drop_views(present))
        with quick_arithmetic(_CPU):
            percept = black_box.network(images, shown)
        logits = black_box.state_logits(ViewFusion()(*percept, shown).logit, moving[chosen])
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, torch.tensor(state[chosen])).backward()
        nn.utils.clip_grad_norm_(black_box.parameters(), _MOST_GRADIENT_NORM)
        optimiser.step()


def _state_shares(state: np.ndarray) -> np.ndarray:
    return np.bincount(state) / len(state)
