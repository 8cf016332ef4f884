"""What one camera and two sensors make of the world, as a fact source gives it. It forgets everything at a restart."""

import math
from itertools import count
from typing import Any

from logipar.scene import Person
from tests.monitor.nights.script import AWAY, IN_BED, ON_FLOOR, RESIDENT, SITTING, UP, Stretch, World

VIEW = "door"

_LANE_WIDTH = 0.25  # each person keeps to a part of the picture, so a box tells who it is
_PERSON_FACTS = ("someone", "body_down", "on_bed", "out_of_sight", "someone_else_upright")


class Tracker:
    def __init__(self) -> None:
        self._new_tracks = count(1)
        self._tracks: dict[int, int] = {}  # by person
        self._unseen: dict[int, float] = {}
        self._postures: dict[int, str] = {}  # as last seen

    def confuse(self, stretch: Stretch) -> list[str]:
        """Return the kinds of confusion that there were."""
        kinds = []
        in_sight = self._tracks.keys() & stretch.world.in_sight
        if stretch.swapped and in_sight.issuperset(stretch.swapped):
            one, other = stretch.swapped
            self._tracks[one], self._tracks[other] = self._tracks[other], self._tracks[one]
            kinds.append("ids swapped")
        if stretch.new_track in in_sight:
            self._tracks[stretch.new_track] = next(self._new_tracks)
            kinds.append("id changed")
        return kinds

    def people(self, world: World, passed: float) -> list[Person]:
        if world.is_legible:
            self._tracks = {who: track for who, track in self._tracks.items() if world.postures[who] != AWAY}
            for who in world.hidden & self._tracks.keys():
                self._unseen[who] += passed
        for who in world.in_sight:
            if who not in self._tracks:
                self._tracks[who] = next(self._new_tracks)
            self._unseen[who] = 0.0
            self._postures[who] = world.postures[who]
        return [self._person(world, who) for who in self._tracks]

    def _person(self, world: World, who: int) -> Person:
        posture = self._postures[who]
        facts = {
            "someone": 1.0,
            "body_down": float(posture in (IN_BED, ON_FLOOR)),
            "on_bed": float(posture in (IN_BED, SITTING)),
            "out_of_sight": float(who in world.hidden),
            "someone_else_upright": float(any(world.postures[each] == UP for each in world.in_sight if each != who)),
        }
        if not world.is_legible:
            facts = dict.fromkeys(facts, math.nan)
        box = (who * _LANE_WIDTH, 0.6 if posture == ON_FLOOR else 0.2, (who + 1) * _LANE_WIDTH, 0.9)
        return Person(self._tracks[who], facts, math.ceil(self._unseen[who]), {VIEW: box})


def who_is(person: Person) -> int:
    return round(person.boxes[VIEW][0] / _LANE_WIDTH)


def room_facts(world: World) -> dict[str, float]:
    return dict.fromkeys(_PERSON_FACTS, 0.0 if world.is_legible else math.nan) | {"too_dark": float(world.is_dark)}


def sensor_readings(world: World) -> tuple[dict[str, float], dict[str, Any], list[str]]:
    """The mat's fact, the badge's cell, and the names of those that are dead."""
    facts = {"on_mat": math.nan if world.is_mat_dead else float(world.postures[RESIDENT] == IN_BED)}
    cells = {"badge": None if world.is_badge_dead else world.has_carer}
    stale = [name for name, is_dead in (("on_mat", world.is_mat_dead), ("badge", world.is_badge_dead)) if is_dead]
    return facts, cells, stale
