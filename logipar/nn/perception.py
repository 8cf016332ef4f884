"""From pictures to a logit and a reliability for each fact in each view (Eq. 3)."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from logipar.errors import InputError, at, suggest
from logipar.limits import require_within


class Percept(NamedTuple):
    logit: Tensor  # (batch, view, fact)
    reliability: Tensor  # (batch, view, fact)


class Perception(nn.Module):
    """One timm backbone, shared by all views. Each fact pools its features through an attention map of its own.

    `size` is (height, width). By default it is the one the backbone is built for if it takes no other,
    else 120 x 160.
    """

    def __init__(
        self,
        facts: Sequence[str],
        *,
        backbone: str = "resnet18.a1_in1k",
        pretrained: bool = True,
        size: tuple[int, int] | None = None,
    ) -> None:
        super().__init__()
        self.facts = tuple(facts)
        with at("The image size"):
            require_within("pixels along a side of the network's input", max(size or [0]), "Give a smaller one.")
            if min(size or [1]) < 1:
                raise InputError(f"it is {size}. Give a height and a width above 0.")
        self.backbone, self.size = _create_backbone(backbone, pretrained, size)
        self.backbone.to(memory_format=torch.channels_last)
        with torch.no_grad():
            try:
                channels = self.eval()._features(torch.zeros(1, 3, *self.size)).shape[-1]
            except (RuntimeError, AssertionError) as error:
                raise InputError(f"{backbone} cannot take {self.size} pictures ({error}). Try a larger size.") from None
        self.train()
        self.norm = nn.LayerNorm(channels)
        self.heads = nn.Linear(channels, 3 * len(self.facts))

    def forward(self, images: Tensor, present: Tensor | None = None) -> Percept:
        """`images` is (batch, view, 3, height, width), from 0 to 1. Absent views skip the backbone and give 0."""
        if present is None:
            present = torch.ones(images.shape[:2], dtype=torch.bool)  # on the CPU, so that nothing waits for a GPU
        outputs = images.new_zeros(*present.shape, 2, len(self.facts))
        if present.any():
            attention, values = self._maps(images[present]).split([1, 2], dim=-2)
            outputs[present] = (attention.softmax(dim=1) * values).sum(dim=1).to(outputs.dtype)
        return Percept(*outputs.unbind(-2))

    def _maps(self, images: Tensor) -> Tensor:
        """(image, position, 3, fact): the attention, the logit and the reliability."""
        features = self._features(_standardised(images))
        with torch.autocast(images.device.type, enabled=False):
            return self.heads(self.norm(features.to(self.heads.weight.dtype))).unflatten(-1, (3, -1))

    def _features(self, images: Tensor) -> Tensor:
        """(image, position, channel), whichever layout the backbone uses."""
        features = self.backbone.forward_features(images.contiguous(memory_format=torch.channels_last))
        if features.ndim == 4 and getattr(self.backbone, "output_fmt", "NCHW") != "NHWC":
            features = features.movedim(1, -1)
        return features.reshape(len(features), -1, features.shape[-1])


def _standardised(images: Tensor) -> Tensor:
    """Each picture by its own mean and spread, so that a dim room looks like a bright one."""
    centred = images - images.mean(dim=(1, 2, 3), keepdim=True)
    variance = centred.square().mean(dim=(1, 2, 3), keepdim=True)  # on a CPU, std() takes ten times as long
    return centred / (variance.clamp_min(1e-12).sqrt() + 0.01)


def _create_backbone(name: str, pretrained: bool, size: tuple[int, int] | None) -> tuple[Any, tuple[int, int]]:
    import timm

    # timm would fetch a name such as hf-hub:..., and a model's file must not be able to ask for that.
    if not re.fullmatch(r"[\w.-]+", name) or not timm.is_model(name):
        raise InputError(f"{name!r} is not a timm backbone. {suggest(name, timm.list_models())}")
    try:
        config = timm.models.get_pretrained_cfg(name)
    except RuntimeError:
        known = timm.list_pretrained(name.partition(".")[0] + ".*")
        raise InputError(f"timm has no weights called {name!r}. {suggest(name, known)}") from None
    is_fixed = config is not None and config.fixed_input_size
    options: dict[str, Any] = {"img_size": size} if is_fixed and size else {}
    if config is not None and is_fixed:
        size = size or (config.input_size[1], config.input_size[2])
    try:
        backbone = timm.create_model(name, pretrained=pretrained, num_classes=0, **options)
    except Exception as error:  # the hub's client raises many unrelated types
        if not pretrained:
            raise InputError(f"{name} cannot be built ({error}). Try another backbone or size.") from None
        raise InputError(
            f"The pretrained weights of {name} could not be had ({str(error).partition(chr(10))[0]}). "
            "Check the network, choose another --backbone, or start from random weights with --no-pretrained."
        ) from None
    return backbone, size or (120, 160)
