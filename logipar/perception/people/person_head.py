"""One person's facts and joints, from a square of patches around them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from logipar.perception.people.pretrained import WIDTH
from logipar.perception.people.vocabulary import JOINTS, POSTURE_FACTS

_SIDE = 8  # samples along the square, whatever the person's size
_MARGIN = 1.25
_MARGIN_PATCHES = 2  # so that it shows what is beneath a far person too
_HIDDEN = 96
_LAYERS = 2
_HEADS = 4
_JOINT_UNIT = 0.25  # of the square's side


class Crop(NamedTuple):
    """Places are x and y, in patches. In a batch, each has a first axis more."""

    samples: Tensor  # (sample, feature + 1): a patch's features, and how far it is this person's
    mean: Tensor  # (feature,) over all their patches
    centre: Tensor  # (xy,)
    side: Tensor  # ()

    @classmethod
    def around(cls, features: Tensor, weights: Tensor, box: Tensor) -> "Crop":
        """`features` is (row, column, feature), `weights` is (row, column), and `box` is (corner, xy)."""
        centre = box.mean(dim=0)
        side = _MARGIN * (box[1] - box[0]).max() + _MARGIN_PATCHES
        x, y = (centre[:, None] + side * ((torch.arange(_SIDE) + 0.5) / _SIDE - 0.5)).floor().long()
        rows, columns = weights.shape
        place = (y.clamp(0, rows - 1)[:, None], x.clamp(0, columns - 1))
        is_in_frame = (place[0] == y[:, None]) & (place[1] == x)
        samples = torch.cat([features[place], weights[place][..., None]], dim=-1) * is_in_frame[..., None]
        is_theirs = weights > 0
        return cls(
            samples.flatten(0, 1), weights[is_theirs] @ features[is_theirs].float() / weights.sum(), centre, side
        )

    @classmethod
    def batch(cls, crops: Sequence["Crop"]) -> "Crop":
        return cls(*map(torch.stack, zip(*crops, strict=True)))


class ViewFacts(NamedTuple):
    """Eq. 3. Each is (..., fact), in the order of POSTURE_FACTS."""

    logit: Tensor
    reliability: Tensor  # at most 0


class FactHeads(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.logit = nn.Linear(_HIDDEN, len(POSTURE_FACTS))
        self.reliability = nn.Sequential(nn.Linear(_HIDDEN, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, len(POSTURE_FACTS)))

    def forward(self, summary: Tensor) -> ViewFacts:
        return ViewFacts(self.logit(summary).float(), functional.logsigmoid(self.reliability(summary).float()))


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(_HIDDEN), nn.Linear(_HIDDEN, 3 * _HIDDEN))
        self.merge = nn.Linear(_HIDDEN, _HIDDEN)
        self.mix = nn.Sequential(
            nn.LayerNorm(_HIDDEN), nn.Linear(_HIDDEN, 2 * _HIDDEN), nn.GELU(), nn.Linear(2 * _HIDDEN, _HIDDEN)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        queries, keys, values = self.attend(tokens).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        weights = (queries * queries.shape[-1] ** -0.5 @ keys.transpose(2, 3)).softmax(dim=-1)
        tokens = tokens + self.merge((weights @ values).transpose(1, 2).flatten(2))
        return tokens + self.mix(tokens)


class PersonHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.of_sample = nn.Linear(WIDTH, _HIDDEN)
        self.of_mean = nn.Linear(WIDTH, _HIDDEN)
        self.place = nn.Parameter(0.5 * torch.randn(_SIDE**2, _HIDDEN))
        self.own_place = nn.Parameter(0.5 * torch.randn(_SIDE**2, _HIDDEN))  # added where the person is
        self.layers = nn.Sequential(*(_Layer() for _ in range(_LAYERS)))
        self.norm = nn.LayerNorm(_HIDDEN)
        self.facts = FactHeads()
        self.joints = nn.Linear(_HIDDEN, 2 * len(JOINTS))

    def forward(self, crops: Crop) -> Tensor:
        """(batch, feature): a summary of each person, which `facts` and `joints_of` read."""
        features, is_theirs = crops.samples.split([WIDTH, 1], dim=-1)
        samples = self.of_sample(features) + self.place + is_theirs * self.own_place
        tokens = self.layers(torch.cat([self.of_mean(crops.mean)[:, None], samples], dim=1))
        return self.norm(tokens[:, 0] + tokens[:, 1:].mean(dim=1))

    def joints_of(self, summary: Tensor, crops: Crop) -> Tensor:
        """(batch, joint, xy), in patches."""
        offsets = _JOINT_UNIT * self.joints(summary).float().unflatten(-1, (-1, 2))
        return crops.centre[:, None] + crops.side[:, None, None] * offsets
