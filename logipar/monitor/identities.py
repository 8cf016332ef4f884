"""Keeps people's ids when a new reader takes over, after a restart or a change of zones, and counts from 1 again."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from logipar.scene import OUT_OF_SIGHT, Box, Person

_SECONDS_TO_REAPPEAR = 3.0
_TRACKS_KEPT = 100


class Identities:
    """A track that starts where someone was keeps their id. Whoever was in alarm or out of sight stays until then."""

    def __init__(self) -> None:
        self.people: Sequence[Person] = ()  # at the last moment
        self._id_by_track: dict[int, int] = {}
        self._earlier: dict[int, Person] = {}  # those whom the new reader has not found yet
        self._staying: set[int] = set()
        self._highest_id = 0

    def begin(self, earlier: Sequence[Person], in_alarm: Collection[int | None], highest_id: int = 0) -> None:
        self.people = earlier
        self._id_by_track = {}
        self._earlier = {person.id: person for person in earlier}
        self._staying = {person.id for person in earlier if person.unseen or person.id in in_alarm}
        self._highest_id = max([self._highest_id, highest_id, *self._earlier])

    def id_of(self, track: int) -> int:
        return self._id_by_track[track]

    def follow(self, tracked: Sequence[Person], legible_views: Collection[str], passed: float) -> Sequence[Person]:
        """Take the reader's people, `passed` seconds after the moment before."""
        self._name([person for person in tracked if person.id not in self._id_by_track])
        people = [replace(person, id=self.id_of(person.id)) for person in tracked]
        self._id_by_track = {track: known for track, known in self._id_by_track.items() if _is_recent(track, tracked)}
        for person in list(self._earlier.values()):
            if person.boxes.keys().isdisjoint(legible_views):
                has_left = person.unseen and person.id not in self._staying  # the view showed their place empty
                people += [] if has_left else [unknown(person)]
                continue
            person = self._earlier[person.id] = replace(person, unseen=person.unseen + passed)
            if person.id in self._staying:
                facts = {name: 1.0 if name == OUT_OF_SIGHT else value for name, value in person.facts.items()}
                people.append(replace(person, facts=facts, unseen=max(1, math.ceil(person.unseen))))
            elif person.unseen > _SECONDS_TO_REAPPEAR:
                del self._earlier[person.id]
        self.people = sorted(people, key=lambda person: person.id)
        return self.people

    def _name(self, newcomers: Sequence[Person]) -> None:
        pairs = [(_overlap(new, old), new.id, old.id) for new in newcomers for old in self._earlier.values()]
        for overlap, track, known in sorted(pairs, reverse=True):
            if overlap and track not in self._id_by_track and known in self._earlier:
                self._id_by_track[track] = known
                del self._earlier[known]
        for person in newcomers:
            if person.id not in self._id_by_track:
                self._highest_id += 1
                self._id_by_track[person.id] = self._highest_id


def unknown(person: Person) -> Person:
    """Someone in a view that cannot be read."""
    return replace(person, facts=dict.fromkeys(person.facts, math.nan), unseen=math.ceil(person.unseen))


def _is_recent(track: int, tracked: Sequence[Person]) -> bool:
    """A track may drop out for a moment, so only one that many others have followed is over."""
    ids = [person.id for person in tracked]
    return track in ids or track > max(ids, default=0) - _TRACKS_KEPT


def _overlap(one: Person, other: Person) -> float:
    return max(
        (_share_in_common(box, other.boxes[view]) for view, box in one.boxes.items() if view in other.boxes),
        default=0.0,
    )


def _share_in_common(one: Box, other: Box) -> float:
    common = _area((max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])))
    return common and common / (_area(one) + _area(other) - common)


def _area(box: Box) -> float:
    left, top, right, bottom = box
    return max(0.0, right - left) * max(0.0, bottom - top)
