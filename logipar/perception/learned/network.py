"""The trained network in use: its weights file, running it over many pictures, and where it finds a fact."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_model, save
from torch import Tensor, nn
from torch.nn import functional

from logipar.data.video.frame import Places, Size
from logipar.errors import InputError
from logipar.nn import Perception, ViewFusion
from logipar.nn.device import choose_device, memory_advice, seeded
from logipar.perception.batching import MOST_JOBS, run_batched
from logipar.perception.learned.calibration import NetworkOutput

_PICTURES_AT_ONCE = {"cpu": 8, "cuda": 128}

_CELL_ROWS = 5
_CELL_COLUMNS = 7
_BLURRED_SIZE = (3, 4)


def save_network(network: Perception, path: Path) -> None:
    tensors = {name: tensor.cpu().clone().contiguous() for name, tensor in network.state_dict().items()}
    path.write_bytes(save(tensors))


def load_network(path: Path, facts: Sequence[str], backbone: str, size: Size, device: str) -> Perception:
    with seeded(0, choose_device("cpu")):  # building it draws random numbers, which must not be the caller's
        network = Perception(facts, backbone=backbone, pretrained=False, size=size)
    try:
        load_model(network, path)
    except (OSError, SafetensorError, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{path} is missing, damaged or another model's ({reason}). Restore it.") from None
    return network.to(choose_device(device))


def as_images(pictures: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """(..., height, width, 3) bytes to (..., 3, height, width) from 0 to 1."""
    return torch.as_tensor(pictures).to(device, non_blocking=True).movedim(-1, -3) / 255


def fold_batch_norms(network: Perception) -> Perception:
    """For prediction only. In a ResNet each BatchNorm takes its convolution's output, so it can be folded into it."""
    if type(network.backbone).__name__ != "ResNet":
        return network
    folded = deepcopy(network).eval()
    for module in list(folded.backbone.modules()):
        for (name, convolution), (norm_name, norm) in pairwise(list(module.named_children())):
            if type(convolution) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                setattr(module, name, nn.utils.fuse_conv_bn_eval(convolution, norm))
                setattr(module, norm_name, nn.Identity())
    return folded


@torch.no_grad()
def run_network(
    network: Perception, pictures: Iterable[tuple[Places, np.ndarray]], shape: tuple[int, ...]
) -> NetworkOutput:
    """`shape` is (moment, view). A place that no picture serves is an absent view."""
    device = next(network.eval().parameters()).device
    outputs = torch.zeros(2, *shape, len(network.facts))  # the logits, then the reliabilities
    present = torch.zeros(shape, dtype=torch.bool)
    remaining = iter(pictures)
    while batch := list(islice(remaining, _PICTURES_AT_ONCE[device.type])):
        stacked = np.stack([picture for _, picture in batch])
        batch_outputs = run_batched(_forward, network, stacked, most_jobs=MOST_JOBS[device.type])
        served = [(moment, view, index) for index, (places, _) in enumerate(batch) for moment, view in places]
        moment, view, index = torch.tensor(served).T
        outputs[:, moment, view] = batch_outputs[:, index]
        present[moment, view] = True
    if not outputs.isfinite().all():
        raise InputError("Perception gives values that are not numbers. Train again, with a lower --learning-rate.")
    fused = ViewFusion()(*outputs.double(), present)
    reliability = outputs[1].sigmoid().masked_fill(~present[..., None], torch.nan)
    return NetworkOutput(fused.logit.numpy(), reliability.numpy(), fused.attribution.numpy())


@torch.no_grad()
def _forward(network: Perception, stacks: Sequence[np.ndarray]) -> Sequence[Tensor]:
    """For each stack of pictures, (2, picture, fact): the logits, then the reliabilities."""
    images = as_images(np.concatenate(stacks), next(network.parameters()).device)
    with memory_advice("Free some, or use --device cpu."):
        outputs = torch.stack(network(images[:, None]))[:, :, 0].cpu()
    return outputs.split([len(stack) for stack in stacks], dim=1)


@torch.no_grad()
def occlusion_saliency(network: Perception, picture: np.ndarray, fact: int) -> np.ndarray:
    """(row, column): how far blurring each part of a (height, width, 3) picture moves the fact's logit.

    The fact's own attention map would mislead: each place in a deep backbone's last layer sees the whole picture.
    """
    device = next(network.eval().parameters()).device
    image = as_images(picture[None].copy(), device)
    size = image.shape[-2:]
    blurred = functional.interpolate(functional.adaptive_avg_pool2d(image, _BLURRED_SIZE), size, mode="bilinear")
    cells = torch.eye(_CELL_ROWS * _CELL_COLUMNS, device=device).view(-1, 1, _CELL_ROWS, _CELL_COLUMNS)
    masks = (2 * functional.interpolate(cells, size, mode="bilinear")).clamp_max(1)
    images = torch.cat([image, torch.lerp(image, blurred, masks)])
    logit = network(images[:, None]).logit[:, 0, fact]
    return (logit[1:] - logit[0]).square().view(_CELL_ROWS, _CELL_COLUMNS).cpu().numpy()
