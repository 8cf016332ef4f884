"""People who move from one key pose to the next, and what is true of them meanwhile."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from scripts.wards.beds import Bed
from scripts.wards.bodies import Body, Posed
from scripts.wards.layout import Place
from scripts.wards.poses import Pose

_STRIDE_METRES = 1.0
_WALKING_SPEED = 0.6  # metres a second
_SURE_SHARE = 0.2  # of the way between two postures, at each end, for which the nearer one is the label
_LEAST_HEIGHT = -0.04  # a falling body may sink this far into the floor


class Key(NamedTuple):
    time: float
    pose: Pose
    posture: str
    cover_reach: float  # the share of their bed that the bedclothes cover
    is_walked_to: bool


class Appearance(NamedTuple):
    posed: Posed
    posture: str | None  # None between two
    cover_reach: float


class Actor:
    def __init__(self, random: np.random.Generator, bed: Bed | None = None) -> None:
        self.body = Body(random)
        self.bed = bed
        self.keys: list[Key] = []
        self.cover_reach = random.uniform(0.15, 0.4)  # for the keys that are added from now on

    @property
    def seconds(self) -> float:
        return self.keys[-1].time

    def place_at(self, time: float) -> Place:
        key = self.keys[max(self._index_after(time) - 1, 0)]
        return Place(*key.pose.position[:2], key.pose.heading)

    def first_time_in(self, *postures: str) -> float | None:
        return next((key.time for key in self.keys if key.posture in postures), None)

    def move(self, seconds: float, pose: Pose, posture: str, *, is_walked_to: bool = False) -> None:
        time = self.seconds + seconds if self.keys else 0.0
        self.keys.append(Key(time, pose, posture, self.cover_reach, is_walked_to))

    def rest(self, seconds: float, pose: Pose, posture: str, place: Place, height: float = 0.0) -> None:
        """Move to a pose that rests on a surface of this height."""
        self.move(seconds, self.body.rested_on(height, placed(pose, place)), posture)

    def walk(self, pose: Pose, goal: Place) -> None:
        start = self.place_at(self.seconds)
        heading = start.facing(goal).heading
        self.rest(0.6, pose, "on_feet", start._replace(heading=heading))
        arrived = self.body.rested_on(0, placed(pose, goal._replace(heading=heading)))
        self.move(start.distance_to(goal) / _WALKING_SPEED + 0.1, arrived, "on_feet", is_walked_to=True)

    def wait(self, seconds: float) -> None:
        last = self.keys[-1]
        self.move(seconds, last.pose, last.posture)

    def at(self, time: float) -> Appearance:
        index = self._index_after(time)
        before = self.keys[index - 1]
        after = self.keys[min(index, len(self.keys) - 1)]
        share = (time - before.time) / (after.time - before.time) if after is not before else 0.0
        if after.is_walked_to:
            metres = np.linalg.norm(np.subtract(after.pose.position, before.pose.position))
            pose = before.pose.towards(after.pose, share).in_stride(2 * np.pi * share * metres / _STRIDE_METRES)
        else:
            pose = before.pose.towards(after.pose, share * share * (3 - 2 * share))
        posed = self.body.posed(pose)
        if posed.lowest() < _LEAST_HEIGHT:
            posed = self.body.posed(self.body.rested_on(0, pose))
        is_sure = before.posture == after.posture or abs(share - 0.5) > 0.5 - _SURE_SHARE
        posture = (before if share < 0.5 else after).posture if is_sure else None
        return Appearance(posed, posture, before.cover_reach + share * (after.cover_reach - before.cover_reach))

    def _index_after(self, time: float) -> int:
        return bisect_right(self.keys, time, key=lambda key: key.time)


def placed(pose: Pose, place: Place, pelvis_height: float = 0.0) -> Pose:
    return pose._replace(position=(place.x, place.y, pelvis_height), heading=place.heading)
