"""Looking at people, as a fact source. Torch is imported, and the backbone is fetched, on first use."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from logipar.data.video.frame import Frame
from logipar.files import own_file
from logipar.perception.people.heads import Heads
from logipar.perception.people.pretrained import BACKBONE, pretrained_file
from logipar.perception.people.tracking import TrackingSettings
from logipar.perception.people.vocabulary import FACT_NAMES
from logipar.perception.source import LoadContext, Room
from logipar.perception.zones import Zones
from logipar.schema import Schema

if TYPE_CHECKING:
    from logipar.perception.people.backbone import Backbone
    from logipar.perception.people.reader import PeopleReader

HEADS_FILE = "heads.safetensors"


class _Settings(Schema):
    backbone: Literal["dinov2-small"]  # the heads mean nothing on another
    tracking: TrackingSettings = TrackingSettings()


def load(settings: Mapping[str, Any], context: LoadContext) -> "PeopleSource":
    tracking = _Settings.checked(settings).tracking
    return PeopleSource(Heads.load(own_file(context.folder, HEADS_FILE)), context.device, tracking)


class PeopleSource:
    kind = "people"
    facts = FACT_NAMES
    look_backs = ()
    warm_up_seconds = math.inf  # a lost track stays for any length of time
    reads_zones = True

    def __init__(self, heads: Heads, device: str = "auto", tracking: TrackingSettings | None = None) -> None:
        self._tracking = tracking or TrackingSettings()
        self._heads = heads
        self._device = device
        self.feature_count: int = heads.weight.shape[1]

    @cached_property
    def _backbone(self) -> "Backbone":
        from logipar.nn.device import choose_device
        from logipar.perception.people.backbone import Backbone

        device = choose_device(self._device)
        return Backbone(pretrained_file(BACKBONE), device)

    def open(self, room: Room) -> "PeopleReader":
        from logipar.perception.people.reader import PeopleReader

        return PeopleReader(self._backbone, self._heads, room, self._tracking)

    def propose_zones(self, frames: Sequence[Frame]) -> Zones:
        from logipar.perception.people.bed_zone import propose_bed

        return propose_bed(frames, self._backbone, self._heads)

    def load_skeleton_weights(self) -> None:
        from logipar.perception.people.skeletons import load_skeleton_weights

        load_skeleton_weights()

    def saliency(self, frame: Frame, fact: str) -> None:
        return None  # its marks show whom a fact describes

    def settings(self) -> dict[str, Any]:
        tracking = self._tracking.stored()
        return {"backbone": "dinov2-small"} | ({"tracking": tracking} if tracking else {})

    def save(self, folder: Path) -> None:
        (folder / HEADS_FILE).write_bytes(self._heads.to_bytes())

    def fingerprint(self) -> Iterable[bytes]:
        return [BACKBONE.sha256.encode(), self._heads.to_bytes(), self._tracking.model_dump_json().encode()]
