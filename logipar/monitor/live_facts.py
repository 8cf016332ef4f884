"""From the cameras' frames to a scene and its stick figures. A faulty camera is an absent view."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypedDict

from PIL import Image

from logipar.data.video.frame import Frame, Frames
from logipar.model import Model
from logipar.monitor.camera_health import CameraHealth
from logipar.monitor.cameras.camera import Shot
from logipar.monitor.cameras.faults import NOT_GIVEN
from logipar.monitor.identities import Identities
from logipar.perception.readers import JointReader, look_backs_of
from logipar.perception.source import Mark, Room, marks_about
from logipar.scene import Scene

# A picture that comes back differs from before the fault. For this many look-backs, the earlier frame is withheld.
_SETTLING_LOOK_BACKS = 2
_WARM_UP_SIZE = (160, 120)
_DECIMALS = 3


class Figure(TypedDict):
    """Places are shares of the frame, from its top left."""

    view: str
    aspect: float  # the frame's width over its height
    label: str  # such as "down, on a bed"
    is_subject: bool  # whether the alarm, or the room's state, is about this person
    box: list[float]  # left, top, right, bottom
    lines: list[list[float]]  # each is x, y, x, y. A source may give none


class Figures(NamedTuple):
    """All three are by view."""

    views: Sequence[str] = ()
    sizes: Sequence[tuple[int, int] | None] = ()  # of the frames
    marks: Sequence[Sequence[Mark]] = ()

    def about(self, person: int | None) -> list[Figure]:
        by_view = zip(self.views, self.sizes, marks_about(person, self.marks), strict=True)
        return [_figure(view, size, mark) for view, size, marks in by_view if size for mark in marks]


class LiveFacts(NamedTuple):
    scene: Scene
    faults: dict[str, str]  # each absent view, and why
    figures: Figures = Figures()
    failure: str | None = None  # any other reason why the room cannot be seen


class LiveReader:
    def __init__(self, model: Model, room: Room, frozen_after: float, identities: Identities) -> None:
        self._identities = identities
        self._previous_seconds: float | None = None
        self._views = room.views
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
        seen = self._reader.see(Frames(seconds, now, earlier))
        passed = 0.0 if self._previous_seconds is None else seconds - self._previous_seconds
        self._previous_seconds = seconds
        legible_views = [view for view, is_legible in zip(self._views, seen.legible, strict=True) if is_legible]
        people = self._identities.follow(seen.scene.people, legible_views, passed)
        marks = [[self._with_lasting_id(mark) for mark in of_view] for of_view in seen.marks]
        sizes = [frame.image.size if frame else None for frame in now]
        return LiveFacts(replace(seen.scene, people=people), faults, Figures(self._views, sizes, marks))

    def _with_lasting_id(self, mark: Mark) -> Mark:
        return mark if mark.person is None else mark._replace(person=self._identities.id_of(mark.person))

    def _faults(self, seconds: float, shots: Mapping[str, Shot]) -> dict[str, str]:
        faults = {}
        for view in self._views:
            shot = shots.get(view, Shot(fault=NOT_GIVEN))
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


def warm_up(model: Model, room: Room) -> None:
    """A trained network's first pass is slow, above all on a GPU, so a spare reader makes it beforehand."""
    frames = [Frame(Image.new("RGB", _WARM_UP_SIZE)) for _ in room.views]
    earlier = dict.fromkeys(look_backs_of(model.sources), frames)
    JointReader(model.sources, room).read([Frames(0.0, frames, earlier)])


def _figure(view: str, size: tuple[int, int], mark: Mark) -> Figure:
    width, height = size
    return Figure(
        view=view,
        aspect=round(width / height, _DECIMALS),
        label=mark.label,
        is_subject=mark.is_subject,
        box=[round(share, _DECIMALS) for share in mark.box],
        lines=[[round(share, _DECIMALS) for end in line for share in end] for line in mark.lines],
    )
