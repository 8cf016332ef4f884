"""The starter's own network, on the backbone's patches. One part finds people and beds, and one reads each person."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from logipar.perception.people.person_head import PersonHead
from logipar.perception.people.pretrained import WIDTH

_HIDDEN = 96
_DILATIONS = (1, 2, 4, 8)  # so a patch knows of those within 15 of it, and can tell a near person's whole box
_PATCHES_A_UNIT = 4  # of the distances to a box's sides
_OUTPUTS = (1, 1, 1, 1, 4)


class Patches(NamedTuple):
    """Each is (batch, row, column, ...). Places are x and y, in patches. The last two are of the patch's person."""

    person: Tensor  # logits. The bedclothes over someone count
    uncovered: Tensor  # they do not
    plain: Tensor  # the same, by a linear head. It knows nothing of rooms, so real clutter fools it less
    bed: Tensor
    box_quality: Tensor  # the logit of the box's expected overlap with the true one
    box: Tensor  # (..., corner, xy)


class _Block(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_HIDDEN)
        self.spread = nn.Conv2d(_HIDDEN, _HIDDEN, 3, padding=dilation, dilation=dilation)
        self.mix = nn.Linear(_HIDDEN, _HIDDEN)

    def forward(self, hidden: Tensor) -> Tensor:
        spread = self.spread(self.norm(hidden).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return hidden + self.mix(functional.gelu(spread))


class Finder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(WIDTH, _HIDDEN),
            *map(_Block, _DILATIONS),
            nn.LayerNorm(_HIDDEN),
            nn.Linear(_HIDDEN, sum(_OUTPUTS)),
        )
        self.plain = nn.Linear(WIDTH, 1)

    def forward(self, features: Tensor) -> Patches:
        """`features` is (batch, row, column, feature), centred."""
        person, uncovered, bed, quality, sides = self.layers(features).float().split(_OUTPUTS, dim=-1)
        _, rows, columns, _ = features.shape
        centres = torch.stack(torch.meshgrid(torch.arange(columns), torch.arange(rows), indexing="xy"), dim=-1) + 0.5
        to_corners = functional.softplus(sides.unflatten(-1, (2, 2))) * torch.tensor([[-1], [1]])
        box = centres[:, :, None] + _PATCHES_A_UNIT * to_corners
        plain = self.plain(features).float()
        return Patches(person[..., 0], uncovered[..., 0], plain[..., 0], bed[..., 0], quality[..., 0], box)

    def of_picture(self, features: Tensor) -> Patches:
        """With no batch axis."""
        return Patches(*(values[0] for values in self(features[None])))


class PeopleNetwork(nn.Module):
    def __init__(self, finder: Finder | None = None, person_head: PersonHead | None = None) -> None:
        super().__init__()
        self.finder = finder or Finder()
        self.person_head = person_head or PersonHead()


def centred(features: np.ndarray) -> Tensor:
    """(row, column, feature), less their mean. A whole picture shares mostly its light, or that it is a render."""
    as_tensor = torch.from_numpy(features).float()
    return as_tensor - as_tensor.mean(dim=(0, 1))


def overlap(one: Tensor, other: Tensor) -> Tensor:
    """The intersection over union of (..., corner, xy) boxes."""
    sides = torch.minimum(one[..., 1, :], other[..., 1, :]) - torch.maximum(one[..., 0, :], other[..., 0, :])
    shared = sides.clamp_min(0).prod(dim=-1)
    return shared / (_area(one) + _area(other) - shared)


def _area(box: Tensor) -> Tensor:
    return (box[..., 1, :] - box[..., 0, :]).prod(dim=-1)
