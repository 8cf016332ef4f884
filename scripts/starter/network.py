"""The starter's own network as torch modules, to train. The package runs the same weights in NumPy."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from logipar.perception.people.finder import PATCHES_A_UNIT, Patches
from logipar.perception.people.finder_layers import DILATIONS, OUTPUTS
from logipar.perception.people.head_layers import HIDDEN
from logipar.perception.people.network_detector import NetworkDetector
from logipar.perception.people.person_head import ATTENTION_HEADS, JOINT_UNIT, LAYERS, SIDE, Crop
from logipar.perception.people.pretrained import WIDTH
from logipar.perception.people.settings import NetworkSettings
from logipar.perception.people.vocabulary import JOINTS, POSTURE_FACTS


class _Block(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(HIDDEN)
        self.spread = nn.Conv2d(HIDDEN, HIDDEN, 3, padding=dilation, dilation=dilation)
        self.mix = nn.Linear(HIDDEN, HIDDEN)

    def forward(self, hidden: Tensor) -> Tensor:
        spread = self.spread(self.norm(hidden).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return hidden + self.mix(functional.gelu(spread))


class Finder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(WIDTH, HIDDEN),
            *map(_Block, DILATIONS),
            nn.LayerNorm(HIDDEN),
            nn.Linear(HIDDEN, sum(OUTPUTS)),
        )
        self.plain = nn.Linear(WIDTH, 1)

    def forward(self, features: Tensor) -> Patches:
        """`features` is (batch, row, column, feature), centred."""
        person, uncovered, bed, quality, sides = self.layers(features).float().split(OUTPUTS, dim=-1)
        _, rows, columns, _ = features.shape
        centres = torch.stack(torch.meshgrid(torch.arange(columns), torch.arange(rows), indexing="xy"), dim=-1) + 0.5
        to_corners = functional.softplus(sides.unflatten(-1, (2, 2))) * torch.tensor([[-1], [1]])
        box = centres[:, :, None] + PATCHES_A_UNIT * to_corners
        plain = self.plain(features).float()
        return Patches(person[..., 0], uncovered[..., 0], plain[..., 0], bed[..., 0], quality[..., 0], box)


class ViewFacts(NamedTuple):
    """Eq. 3. Each is (..., fact), in the order of POSTURE_FACTS."""

    logit: Tensor
    reliability: Tensor  # at most 0


class FactHeads(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.logit = nn.Linear(HIDDEN, len(POSTURE_FACTS))
        self.reliability = nn.Sequential(nn.Linear(HIDDEN, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, len(POSTURE_FACTS)))

    def forward(self, summary: Tensor) -> ViewFacts:
        return ViewFacts(self.logit(summary).float(), functional.logsigmoid(self.reliability(summary).float()))


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(HIDDEN), nn.Linear(HIDDEN, 3 * HIDDEN))
        self.merge = nn.Linear(HIDDEN, HIDDEN)
        self.mix = nn.Sequential(
            nn.LayerNorm(HIDDEN), nn.Linear(HIDDEN, 2 * HIDDEN), nn.GELU(), nn.Linear(2 * HIDDEN, HIDDEN)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        queries, keys, values = self.attend(tokens).unflatten(-1, (3, ATTENTION_HEADS, -1)).permute(2, 0, 3, 1, 4)
        weights = (queries * queries.shape[-1] ** -0.5 @ keys.transpose(2, 3)).softmax(dim=-1)
        tokens = tokens + self.merge((weights @ values).transpose(1, 2).flatten(2))
        return tokens + self.mix(tokens)


class PersonHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.of_sample = nn.Linear(WIDTH, HIDDEN)
        self.of_mean = nn.Linear(WIDTH, HIDDEN)
        self.place = nn.Parameter(0.5 * torch.randn(SIDE**2, HIDDEN))
        self.own_place = nn.Parameter(0.5 * torch.randn(SIDE**2, HIDDEN))  # added where the person is
        self.layers = nn.Sequential(*(_Layer() for _ in range(LAYERS)))
        self.norm = nn.LayerNorm(HIDDEN)
        self.facts = FactHeads()
        self.joints = nn.Linear(HIDDEN, 2 * len(JOINTS))

    def forward(self, crops: Crop) -> Tensor:
        """(batch, feature): a summary of each person, which `facts` and `joints_of` read."""
        features, is_theirs = crops.samples.split([WIDTH, 1], dim=-1)
        samples = self.of_sample(features) + self.place + is_theirs * self.own_place
        tokens = self.layers(torch.cat([self.of_mean(crops.mean)[:, None], samples], dim=1))
        return self.norm(tokens[:, 0] + tokens[:, 1:].mean(dim=1))

    def joints_of(self, summary: Tensor, crops: Crop) -> Tensor:
        """(batch, joint, xy), in patches."""
        offsets = JOINT_UNIT * self.joints(summary).float().unflatten(-1, (-1, 2))
        return crops.centre[:, None] + crops.side[:, None, None] * offsets


class PeopleNetwork(nn.Module):
    def __init__(self, finder: Finder, person_head: PersonHead) -> None:
        super().__init__()
        self.finder = finder
        self.person_head = person_head

    def detector(self) -> NetworkDetector:
        arrays = {name: weight.numpy().copy() for name, weight in self.state_dict().items()}
        return NetworkDetector(arrays, NetworkSettings())


def as_tensors(crops: Crop) -> Crop:
    return Crop(*(torch.from_numpy(np.asarray(array, dtype=np.float32)) for array in crops))
