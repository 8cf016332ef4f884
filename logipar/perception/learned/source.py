"""The trained network as a fact source. Torch is imported, and the weights are read, on first use."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from logipar.data.video.frame import Frame, Frames, places_by_frame
from logipar.files import own_file
from logipar.limits import require_within
from logipar.perception.learned.calibration import Calibration
from logipar.perception.picture_size import PictureSize
from logipar.perception.source import LoadContext, Readings, Room
from logipar.schema import Schema, damaged
from logipar.workers import ahead

if TYPE_CHECKING:
    from logipar.nn import Perception

KIND = "learned"
WEIGHTS_FILE = "perception.safetensors"


class _Settings(Schema):
    backbone: str
    facts: Annotated[list[str], Field(min_length=1)]  # the network's outputs, in order
    size: PictureSize
    calibration: Calibration


def load(settings: Mapping[str, Any], context: LoadContext) -> "LearnedSource":
    stored = _Settings.checked(settings)
    require_within("facts", len(stored.facts), "Train with fewer.")
    for numbers in (stored.calibration.slopes, stored.calibration.offsets):
        if len(numbers) not in (0, len(stored.facts)):
            raise damaged("its calibration does not fit its facts")
    path = own_file(context.folder, WEIGHTS_FILE)

    def read_network() -> "Perception":
        from logipar.perception.learned.network import load_network

        height, width = stored.size
        return load_network(path, stored.facts, stored.backbone, (height, width), context.device)

    return LearnedSource(stored, read_network)


class LearnedSource:
    kind = KIND
    look_backs = ()
    warm_up_seconds = 0.0
    reads_zones = False

    def __init__(self, settings: _Settings, read_network: Callable[[], "Perception"]) -> None:
        height, width = settings.size
        self.size = (height, width)
        self.facts = tuple(settings.facts)
        self.calibration = settings.calibration
        self._settings = settings
        self._read_network = read_network

    @classmethod
    def from_network(cls, network: "Perception", backbone: str, calibration: Calibration) -> "LearnedSource":
        settings = _Settings(
            backbone=backbone, facts=list(network.facts), size=list(network.size), calibration=calibration
        )
        return cls(settings, lambda: network)

    @cached_property
    def network(self) -> "Perception":
        return self._read_network()

    @cached_property
    def _folded_network(self) -> "Perception":
        from logipar.perception.learned.network import fold_batch_norms

        return fold_batch_norms(self.network)

    def open(self, room: Room) -> "_LearnedReader":
        return _LearnedReader(self._folded_network, self.calibration)

    def saliency(self, frame: Frame, fact: str) -> np.ndarray:
        from logipar.perception.learned.network import occlusion_saliency

        return occlusion_saliency(self.network, frame.resized(self.size), self.facts.index(fact))

    def settings(self) -> dict[str, Any]:
        return self._settings.stored()

    def save(self, folder: Path) -> None:
        from logipar.perception.learned.network import save_network

        save_network(self.network, folder / WEIGHTS_FILE)

    def fingerprint(self) -> Iterable[bytes]:
        for _, weights in sorted(self.network.state_dict().items()):
            yield weights.cpu().numpy().tobytes()


class _LearnedReader:
    def __init__(self, network: "Perception", calibration: Calibration) -> None:
        self._network = network
        self._calibration = calibration

    def read(self, moments: Sequence[Frames]) -> Readings:
        from logipar.perception.learned.network import run_network

        places = places_by_frame([frames.views for frames in moments])
        pictures = ahead(lambda frame: frame.resized(self._network.size), places)
        shape = (len(moments), len(moments[0].views))
        output = run_network(self._network, zip(places.values(), pictures, strict=True), shape)
        return self._calibration.readings(output)
