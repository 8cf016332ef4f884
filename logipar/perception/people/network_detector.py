"""The starter's detector: its network's people, as figures."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save
from scipy import ndimage
from torch import Tensor

from logipar.perception.people.backbone import PATCH_SIDE, Backbone
from logipar.perception.people.detection import Figure, Look
from logipar.perception.people.instances import instances
from logipar.perception.people.network import PeopleNetwork, centred
from logipar.perception.people.person_head import Crop
from logipar.perception.people.settings import NetworkSettings
from logipar.perception.people.vocabulary import FACT_NAMES, POSTURE_FACTS
from logipar.perception.weights_file import read_arrays

_NO_PERSON = -100.0  # a logit
_NEIGHBOURS = np.ones((3, 3))
_PATCHES_AROUND = 2
_BED_PATCHES = 4
_BED_STEEPNESS = 3.0


class NetworkDetector:
    facts = FACT_NAMES
    needs_float32 = False

    def __init__(self, network: PeopleNetwork, settings: NetworkSettings) -> None:
        self._network = network
        self._settings = settings

    @classmethod
    def load(cls, path: Path, settings: NetworkSettings) -> "NetworkDetector":
        with torch.device("meta"):  # so that loading draws no random numbers
            network = PeopleNetwork()
        arrays = read_arrays(path, {name: tuple(weight.shape) for name, weight in network.state_dict().items()})
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()}, assign=True)
        return cls(network, settings)

    def patch_count(self, image: Image.Image) -> int:
        own_patches = image.width * image.height // PATCH_SIDE**2
        return min(max(own_patches, self._settings.least_patches), self._settings.most_patches)

    def open(self, backbone: Backbone) -> "NetworkDetector":
        return self

    @torch.no_grad()
    def figures(self, look: Look) -> list[Figure]:
        figures = self._found(centred(look.features), torch.from_numpy(look.is_ignored))
        moved = self._moved_by_itself(look.has_changed, [figure for figure in figures if figure.is_clear])
        return [
            figure._replace(clarity=1.0)
            if not figure.is_clear and figure.mean_of(moved) >= self._settings.least_moved_share
            else figure
            for figure in figures
        ]

    @torch.no_grad()
    def bed_logit(self, features: np.ndarray) -> np.ndarray:
        inputs = centred(features)
        logit = self._network.finder.of_picture(inputs).bed.numpy()
        for figure in self._found(inputs, torch.zeros(logit.shape, dtype=torch.bool)):
            if figure.is_down:
                logit[figure.weights > 0] = figure.on_bed
        return logit

    def settings(self) -> dict[str, Any]:
        return {"network": self._settings.model_dump()}

    def to_bytes(self) -> bytes:
        return save({name: weight.contiguous() for name, weight in self._network.state_dict().items()})

    def _found(self, features: Tensor, is_ignored: Tensor) -> list[Figure]:
        patches = self._network.finder.of_picture(features)
        found = instances(patches._replace(person=patches.person.masked_fill(is_ignored, _NO_PERSON)), self._settings)
        if not found:
            return []
        head = self._network.person_head
        crops = Crop.batch([Crop.around(features, instance.weights, instance.box) for instance in found])
        summaries = head(crops)
        facts = head.facts(summaries)
        joints = head.joints_of(summaries, crops)
        size = torch.tensor(is_ignored.shape[::-1])
        figures = [
            Figure(
                weights=instance.weights.double().numpy(),
                box=tuple((instance.box / size).clamp(0, 1).flatten().tolist()),
                logits=dict(zip(POSTURE_FACTS, facts.logit[number].tolist(), strict=True)),
                reliabilities=dict(zip(POSTURE_FACTS, facts.reliability[number].tolist(), strict=True)),
                clarity=instance.clarity,
                joints=(joints[number] / size).numpy(),
            )
            for number, instance in enumerate(found)
        ]
        return [figure if figure.is_down else self._tied_to_a_bed(figure, patches.bed.numpy()) for figure in figures]

    def _tied_to_a_bed(self, figure: Figure, bed_logit: np.ndarray) -> Figure:
        """Nobody sits on a bed unless one shows around them. Someone who lies may hide theirs, or be on a sofa."""
        is_around = ndimage.binary_dilation(figure.weights > 0, _NEIGHBOURS, iterations=_PATCHES_AROUND)
        peak = float(np.sort(bed_logit[is_around])[-_BED_PATCHES:].mean())
        most = _BED_STEEPNESS * (peak - self._settings.least_bed_peak)
        capped = {fact: min(figure.logits[fact], most) for fact in ("on_bed", "edge_sit")}
        return figure._replace(logits={**figure.logits, **capped})

    def _moved_by_itself(self, has_changed: np.ndarray, clear: list[Figure]) -> np.ndarray:
        """The patches whose change is neither the light's nor that of someone who passes. A cushion has none."""
        if has_changed.mean() > self._settings.most_changed_share:
            return np.zeros_like(has_changed)
        is_someone = np.any([np.zeros_like(has_changed), *(figure.weights > 0 for figure in clear)], axis=0)
        return has_changed & ~ndimage.binary_propagation(is_someone, _NEIGHBOURS, mask=has_changed | is_someone)
