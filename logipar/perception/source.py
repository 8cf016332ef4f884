"""The interface between frames and facts. Nothing outside a fact source knows what kind it is.

A kind of source is a module of this package, named as the kind, with a function

    def load(settings: Mapping[str, Any], context: LoadContext) -> FactSource

`settings` is what the source's `settings()` gave when the model was saved.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from logipar.data.video.frame import Frame, Frames
from logipar.perception.zones import Zones
from logipar.scene import Box, Person


class Room(NamedTuple):
    views: tuple[str, ...]  # in the order of `Frames.views`
    zones: Zones = ()

    def zones_of(self, view: int) -> Zones:
        return tuple(zone for zone in self.zones if zone.view in (None, self.views[view]))


Line = Sequence[Sequence[float]]  # x and y at each end, as shares of the frame


class Mark(NamedTuple):
    """Something that a source found in a frame, to draw."""

    box: Box
    label: str  # such as "on the feet" or "out of sight"
    is_subject: bool  # whether the facts that are shown describe this one. For a person, `marks_about` sets it
    lines: Sequence[Line] = ()  # of a stick figure
    person: int | None = None


Marks = Sequence[Sequence[Sequence[Mark]]]  # by moment and view


def marks_about(person: int | None, by_view: Sequence[Sequence[Mark]]) -> list[list[Mark]]:
    """One moment's marks, with this person as their subject."""
    return [
        [mark if mark.person is None else mark._replace(is_subject=mark.person == person) for mark in marks]
        for marks in by_view
    ]


class Readings(NamedTuple):
    """For a source that tracks people, `values` are those of the room with nobody in it."""

    values: np.ndarray  # (moment, fact) from 0 to 1; NaN is unknown
    shares: np.ndarray  # (moment, view, fact): each view's share in the value
    legible: np.ndarray  # (moment, view): False hides the view from the model's later sources, as for a covered lens
    marks: Marks = ()  # empty if the source has none
    people: Sequence[Sequence[Person]] = ()  # by moment; empty if the source tracks none


class FactReader(Protocol):
    """Follows one room or one sequence, and may remember it."""

    def read(self, moments: Sequence[Frames]) -> Readings:
        """Moments come in order of time, over any number of calls. How they are split must not matter."""


class FactSource(Protocol):
    @property
    def kind(self) -> str: ...

    @property
    def facts(self) -> tuple[str, ...]: ...

    @property
    def warm_up_seconds(self) -> float:
        """How long before a moment a reader must start, to give what it would have given from the beginning."""

    @property
    def look_backs(self) -> tuple[float, ...]:
        """The keys that it needs in `Frames.earlier`."""

    @property
    def reads_zones(self) -> bool:
        """Whether the room's zones can change its facts."""

    def open(self, room: Room) -> FactReader:
        """A new reader. All of a source's readers share its weights."""

    def saliency(self, frame: Frame, fact: str) -> np.ndarray | None:
        """(row, column): how much each part of the frame matters to the fact. None if the source cannot say."""

    def settings(self) -> dict[str, Any]:
        """What model.json keeps of it."""

    def save(self, folder: Path) -> None:
        """Write its own files, if it has any."""

    def fingerprint(self) -> Iterable[bytes]:
        """What decides its facts beside its settings, such as weights. The audit log records a hash of both."""


@runtime_checkable
class ZoneProposer(Protocol):
    """A source may also be this."""

    def propose_zones(self, frames: Sequence[Frame]) -> Zones:
        """The zones that it finds in a few frames of one view. It may find none."""


class LoadContext(NamedTuple):
    folder: Path
    views: tuple[str, ...]  # empty if the model takes any
    device: str
