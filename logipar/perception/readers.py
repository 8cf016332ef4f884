"""All of a model's fact sources, read as one. Tables and live cameras both come through here."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from logipar.data.tables.moments import Moments
from logipar.data.video.frame import Frames
from logipar.data.video.frames import frame_batches
from logipar.perception.source import FactSource, Mark, Marks, Readings, Room
from logipar.scene import Person, Scene

_Read = TypeVar("_Read", covariant=True)


class _Reader(Protocol[_Read]):
    def read(self, moments: Sequence[Frames]) -> _Read: ...


def facts_of(sources: Sequence[FactSource]) -> list[str]:
    return [fact for source in sources for fact in source.facts]


def look_backs_of(sources: Sequence[FactSource]) -> list[float]:
    return sorted({seconds for source in sources for seconds in source.look_backs})


def warm_up_seconds(sources: Sequence[FactSource]) -> float:
    return max((source.warm_up_seconds for source in sources), default=0.0)


def reads_zones(sources: Sequence[FactSource]) -> bool:
    return any(source.reads_zones for source in sources)


class Seen(NamedTuple):
    """What the cameras give of one moment."""

    scene: Scene
    marks: Sequence[Sequence[Mark]]  # by view
    legible: Sequence[bool]  # by view


class JointReader:
    """A reader of each source, for one room or one sequence. Its facts are `facts_of(sources)`."""

    def __init__(self, sources: Sequence[FactSource], room: Room) -> None:
        self._facts = facts_of(sources)
        self._views = room.views
        self._readers = [source.open(room) for source in sources]

    def read(self, moments: Sequence[Frames]) -> Readings:
        parts = []
        for reader in self._readers:
            part = reader.read(moments)
            parts.append(part)
            moments = [frames.only(legible) for frames, legible in zip(moments, part.legible.tolist(), strict=True)]
        return Readings(
            values=np.concatenate([part.values for part in parts], axis=1),
            shares=np.concatenate([part.shares for part in parts], axis=2),
            legible=np.logical_and.reduce([part.legible for part in parts]),
            marks=_joined_marks(parts),
            people=next((part.people for part in parts if part.people), ()),
        )

    def see(self, frames: Frames) -> Seen:
        readings = self.read([frames])
        (scene,) = scenes_of(readings, self._facts, self._views)
        return Seen(scene, readings.marks[0], readings.legible[0].tolist())


def scenes_of(readings: Readings, facts: Sequence[str], views: Sequence[str]) -> list[Scene]:
    scenes = []
    for moment, (values, shares) in enumerate(zip(readings.values, readings.shares, strict=True)):
        by_fact = [dict(zip(views, by_view, strict=True)) for by_view in shares.T.tolist()]
        people = readings.people[moment] if readings.people else ()
        room_facts = dict(zip(facts, values.tolist(), strict=True))
        scenes.append(Scene(room_facts, people, shares=dict(zip(facts, by_fact, strict=True))))
    return scenes


def read_footage(
    sources: Sequence[FactSource], moments: Moments, views: Sequence[str], rooms: Sequence[Room]
) -> Readings:
    """The readings at each of a table's moments, with new readers for each recording. `rooms` is by moment."""
    fact_count = len(facts_of(sources))
    values = np.full((len(moments), fact_count), np.nan)
    shares = np.zeros((len(moments), len(views), fact_count))
    legible = np.zeros((len(moments), len(views)), dtype=bool)
    no_marks: Sequence[Sequence[Mark]] = [()] * len(views)
    marks = [no_marks] * len(moments)
    people: dict[int, Sequence[Person]] = {}
    for chosen, part in read_in_batches(partial(JointReader, sources), moments, views, rooms, look_backs_of(sources)):
        values[chosen] = part.values
        shares[chosen] = part.shares
        legible[chosen] = part.legible
        for moment, by_view in zip(chosen, part.marks, strict=True):
            marks[moment] = by_view
        people.update(zip(chosen, part.people, strict=False))
    return Readings(values, shares, legible, marks, [people[moment] for moment in sorted(people)])


def read_in_batches(
    open_reader: Callable[[Room], _Reader[_Read]],
    moments: Moments,
    views: Sequence[str],
    rooms: Sequence[Room],
    look_backs: Sequence[float],
) -> Iterator[tuple[list[int], _Read]]:
    """Some of a table's moments at a time, with what a reader gives for them. Each recording has a new reader."""
    opened_for = None
    for batch in frame_batches(moments, views, look_backs=look_backs):
        frames_by_moment = dict(zip(batch.moments, batch.frames, strict=True))
        # Pictures that have no time come as one recording, though they may show different rooms.
        for room, group in groupby(batch.moments, key=lambda moment: rooms[moment]):
            if opened_for != (batch.recording, room):
                opened_for = (batch.recording, room)
                reader = open_reader(room)
            chosen = list(group)
            yield chosen, reader.read([frames_by_moment[moment] for moment in chosen])


def _joined_marks(parts: Sequence[Readings]) -> Marks:
    """Every moment and view has its list, though no source may have marks."""
    moment_count, view_count = parts[0].legible.shape
    joined: list[list[list[Mark]]] = [[[] for _ in range(view_count)] for _ in range(moment_count)]
    for part in parts:
        for moment, by_view in enumerate(part.marks):
            for view, marks in enumerate(by_view):
                joined[moment][view].extend(marks)
    return joined
