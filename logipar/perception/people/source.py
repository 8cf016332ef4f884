"""Looking at people, as a fact source. The backbone is fetched on first use."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from logipar.data.video.frame import Frame
from logipar.errors import InputError
from logipar.files import own_file
from logipar.perception.people.detection import Detector
from logipar.perception.people.pretrained import BACKBONE, WIDTH
from logipar.perception.people.settings import NETWORK_FORMAT, NetworkSettings, TrackingSettings
from logipar.perception.source import LoadContext, Room
from logipar.perception.zones import Zones
from logipar.schema import Schema

if TYPE_CHECKING:
    from logipar.perception.people.backbone import Backbone
    from logipar.perception.people.reader import PeopleReader

HEADS_FILE = "heads.safetensors"


class _Settings(Schema):
    backbone: Literal["dinov2-small"]  # the heads mean nothing on another
    network: dict[str, Any] | None = None  # the first starter had none
    tracking: TrackingSettings = TrackingSettings()


def load(settings: Mapping[str, Any], context: LoadContext) -> "PeopleSource":
    stored = _Settings.checked(settings)
    detector = _load_detector(own_file(context.folder, HEADS_FILE), stored.network)
    return PeopleSource(detector, context.device, stored.tracking)


def _load_detector(path: Path, network: Mapping[str, Any] | None) -> Detector:
    from logipar.perception.people.linear_heads import LinearHeads
    from logipar.perception.people.network_detector import NetworkDetector

    if network is None:
        return LinearHeads.load(path)
    version = network.get("format")
    if isinstance(version, int) and version > NETWORK_FORMAT:
        raise InputError(
            f"its network has format {version}, and this release reads {NETWORK_FORMAT}. Upgrade Logi-PAR."
        )
    return NetworkDetector.load(path, NetworkSettings.checked(network))


class PeopleSource:
    kind = "people"
    look_backs = ()
    warm_up_seconds = math.inf  # a lost track stays for any length of time
    reads_zones = True
    feature_count = WIDTH

    def __init__(self, detector: Detector, device: str = "auto", tracking: TrackingSettings | None = None) -> None:
        self._tracking = tracking or TrackingSettings()
        self._detector = detector
        self._device = device
        self.facts = detector.facts

    def __getstate__(self) -> dict[str, Any]:
        """A runtime cannot be pickled, so a copy opens its own."""
        return {name: value for name, value in vars(self).items() if name != "_backbone"}

    @cached_property
    def _backbone(self) -> "Backbone":
        from logipar.perception.people.backbone import Backbone

        return Backbone.pretrained(self._device, needs_float32=self._detector.needs_float32)

    def open(self, room: Room) -> "PeopleReader":
        from logipar.perception.people.reader import PeopleReader

        return PeopleReader(self._backbone, self._detector, room, self._tracking)

    def propose_zones(self, frames: Sequence[Frame]) -> Zones:
        from logipar.perception.people.bed_zone import propose_beds

        return propose_beds(frames, self._backbone, self._detector)

    def saliency(self, frame: Frame, fact: str) -> None:
        return None  # its marks show whom a fact describes

    def settings(self) -> dict[str, Any]:
        tracking = self._tracking.stored()
        return {"backbone": "dinov2-small"} | self._detector.settings() | ({"tracking": tracking} if tracking else {})

    def save(self, folder: Path) -> None:
        (folder / HEADS_FILE).write_bytes(self._detector.to_bytes())

    def fingerprint(self) -> Iterable[bytes]:
        return [BACKBONE.sha256.encode(), self._detector.to_bytes()]
