"""From the cameras' frames to facts, through the model's readers. A faulty camera is an absent view."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PIL import Image

from logipar.data.video.frame import Frame, Frames
from logipar.model import Model
from logipar.monitor.camera_health import CameraHealth
from logipar.monitor.cameras.camera import Shot
from logipar.monitor.figures import Figure, Figures
from logipar.perception.readers import JointReader, facts_of, look_backs_of
from logipar.perception.source import Room, SkeletonFinder

# A picture that comes back differs from before the fault. For this many look-backs, the earlier frame is withheld.
_SETTLING_LOOK_BACKS = 2
_WARM_UP_SIZE = (160, 120)


class LiveFacts(NamedTuple):
    facts: dict[str, float]  # NaN is unknown
    shares: dict[str, dict[str, float]]  # for each of the sources' facts, each camera's share
    faults: dict[str, str]  # each absent view, and why
    figures: Sequence[Figure] = ()  # skeletons are costly, so they are found only when this is first read


class LiveReader:
    def __init__(self, model: Model, room: Room, frozen_after: float) -> None:
        self._views = room.views
        self._facts = facts_of(model.sources)
        self._look_backs = look_backs_of(model.sources)
        self._reader = JointReader(model.sources, room)
        self._health = {view: CameraHealth(frozen_after) for view in room.views}
        self._last_fault_seconds = dict.fromkeys(room.views, -math.inf)

    def read(self, seconds: float, shots: Mapping[str, Shot]) -> LiveFacts:
        faults = self._faults(seconds, shots)
        now = [None if view in faults else shots[view].frame for view in self._views]
        earlier = {
            look_back: [self._earlier_frame(seconds, shots, view, look_back) for view in self._views]
            for look_back in self._look_backs
        }
        readings = self._reader.read([Frames(seconds, now, earlier)])
        facts = dict(zip(self._facts, readings.values[0].tolist(), strict=True))
        shares = {
            fact: dict(zip(self._views, by_view, strict=True))
            for fact, by_view in zip(self._facts, readings.shares[0].T.tolist(), strict=True)
        }
        marks = dict(zip(self._views, readings.marks[0], strict=True))
        frames = {view: frame for view, frame in zip(self._views, now, strict=True) if frame}
        return LiveFacts(facts, shares, faults, Figures(marks, frames))

    def _faults(self, seconds: float, shots: Mapping[str, Shot]) -> dict[str, str]:
        faults = {}
        for view in self._views:
            shot = shots.get(view, Shot(fault="not given"))
            fault = self._health[view].fault(seconds, shot.frame) if shot.frame else shot.fault
            if fault:
                faults[view] = fault
                self._last_fault_seconds[view] = seconds
        return faults

    def _earlier_frame(self, seconds: float, shots: Mapping[str, Shot], view: str, look_back: float) -> Frame | None:
        if seconds - self._last_fault_seconds[view] <= _SETTLING_LOOK_BACKS * look_back:
            return None
        if _has_stalled(shots[view], look_back):
            others_go_on = any(shot.frame and not _has_stalled(shot, look_back) for shot in shots.values())
            if others_go_on:
                return None
        return shots[view].earlier.get(look_back)


def _has_stalled(shot: Shot, look_back: float) -> bool:
    """A live camera that has just died still shows its last frame. That is no sign that the room is still."""
    return shot.arrival is not None and shot.frame is shot.earlier.get(look_back)


def load_skeleton_weights(model: Model) -> None:
    """Now, so that no alarm has to wait for them."""
    for source in model.sources:
        if isinstance(source, SkeletonFinder):
            source.load_skeleton_weights()


def warm_up(model: Model, room: Room) -> None:
    """A network's first pass is slow, above all on a GPU, so a spare reader makes it before the clock starts."""
    frames = [Frame(Image.new("RGB", _WARM_UP_SIZE)) for _ in room.views]
    earlier = dict.fromkeys(look_backs_of(model.sources), frames)
    JointReader(model.sources, room).read([Frames(0.0, frames, earlier)])
