"""From the cameras' frames to a scene and its stick figures. A faulty camera is an absent view."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypedDict

from PIL import Image

from logipar.data.video.frame import Frame, Frames
from logipar.model import Model
from logipar.monitor.camera_health import CameraHealth
from logipar.monitor.cameras.camera import Shot
from logipar.monitor.identities import Identities
from logipar.perception.readers import JointReader, look_backs_of
from logipar.perception.source import Mark, Room, SkeletonFinder, marks_about
from logipar.progress import log
from logipar.scene import Scene

NOT_GIVEN = "not given"  # the fault of a view that the model has and the room has not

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
    lines: list[list[float]]  # each is x, y, x, y. There are none if no skeleton was found


class Figures(Sequence[Figure]):
    """A skeleton costs as much as a decision, so it is found only when a figure is read, and only for the subject."""

    def __init__(
        self, views: Sequence[str] = (), frames: Sequence[Frame | None] = (), marks: Sequence[Sequence[Mark]] = ()
    ) -> None:
        """All three are by view."""
        self._views = views
        self._frames = frames
        self._marks = marks
        by_view = zip(views, frames, marks, strict=True)
        self._marked = [(view, frame, mark) for view, frame, of_view in by_view if frame for mark in of_view]
        self._figures: list[Figure] | None = None

    def about(self, person: int | None) -> "Figures":
        return Figures(self._views, self._frames, marks_about(person, self._marks))

    def __len__(self) -> int:
        return len(self._marked)

    def __getitem__(self, index: Any) -> Any:
        if self._figures is None:  # not a cached_property, whose one lock all rooms would share in Python 3.11
            self._figures = [_figure(view, frame, mark) for view, frame, mark in self._marked]
        return self._figures[index]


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
        return LiveFacts(replace(seen.scene, people=people), faults, Figures(self._views, now, marks))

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


def _figure(view: str, frame: Frame, mark: Mark) -> Figure:
    return Figure(
        view=view,
        aspect=round(frame.image.width / frame.image.height, _DECIMALS),
        label=mark.label,
        is_subject=mark.is_subject,
        box=[round(share, _DECIMALS) for share in mark.box],
        lines=_lines(mark, frame) if mark.is_subject else [],
    )


def _lines(mark: Mark, frame: Frame) -> list[list[float]]:
    try:
        return mark.lines(frame).reshape(-1, 4).clip(0, 1).round(_DECIMALS).tolist()
    except Exception as error:  # an alarm is waiting for this, and must go out without it
        log.warning("No stick figure could be drawn: %s", error)
        return []
