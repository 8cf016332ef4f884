"""The starter's detector: its network's people, as figures."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from safetensors.numpy import save
from scipy import ndimage

from logipar.perception.people.backbone import PATCH_SIDE, Backbone
from logipar.perception.people.detection import Figure, Look
from logipar.perception.people.finder import Finder, centred
from logipar.perception.people.finder_layers import finder_shapes
from logipar.perception.people.instances import instances
from logipar.perception.people.person_head import Crop, PersonHead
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

    def __init__(self, arrays: Mapping[str, np.ndarray], settings: NetworkSettings) -> None:
        self.finder = Finder(arrays)
        self.person_head = PersonHead(arrays)
        self._arrays = dict(arrays)
        self._settings = settings

    @classmethod
    def load(cls, path: Path, settings: NetworkSettings) -> "NetworkDetector":
        return cls(read_arrays(path, finder_shapes() | PersonHead.shapes()), settings)

    def patch_count(self, image: Image.Image) -> int:
        own_patches = image.width * image.height // PATCH_SIDE**2
        return min(max(own_patches, self._settings.least_patches), self._settings.most_patches)

    def open(self, backbone: Backbone) -> "NetworkDetector":
        return self

    def figures(self, look: Look) -> list[Figure]:
        figures = self._found(centred(look.features), look.is_ignored)
        moved = self._moved_by_itself(look.has_changed, [figure for figure in figures if figure.is_clear])
        return [
            figure._replace(clarity=1.0)
            if not figure.is_clear and figure.mean_of(moved) >= self._settings.least_moved_share
            else figure
            for figure in figures
        ]

    def bed_logit(self, features: np.ndarray) -> np.ndarray:
        inputs = centred(features)
        logit = self.finder.patches(inputs).bed
        for figure in self._found(inputs, np.zeros(logit.shape, dtype=bool)):
            if figure.is_down:
                logit[figure.weights > 0] = figure.on_bed
        return logit

    def settings(self) -> dict[str, Any]:
        return {"network": self._settings.model_dump()}

    def to_bytes(self) -> bytes:
        return save(self._arrays)

    def _found(self, features: np.ndarray, is_ignored: np.ndarray) -> list[Figure]:
        patches = self.finder.patches(features)
        found = instances(patches._replace(person=np.where(is_ignored, _NO_PERSON, patches.person)), self._settings)
        if not found:
            return []
        crops = Crop.batch([Crop.around(features, instance.weights, instance.box) for instance in found])
        postures = self.person_head.postures(crops)
        size = is_ignored.shape[::-1]
        figures = [
            Figure(
                weights=instance.weights.astype(float),
                box=tuple((instance.box / size).clip(0, 1).ravel().tolist()),
                logits=dict(zip(POSTURE_FACTS, postures.logit[number].tolist(), strict=True)),
                reliabilities=dict(zip(POSTURE_FACTS, postures.reliability[number].tolist(), strict=True)),
                clarity=instance.clarity,
                joints=postures.joints[number] / size,
            )
            for number, instance in enumerate(found)
        ]
        return [figure if figure.is_down else self._tied_to_a_bed(figure, patches.bed) for figure in figures]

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
