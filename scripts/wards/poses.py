"""Poses, drawn at random by kind. Unturned, a body faces -y, and one that reclines has its head towards +y."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

Pair = tuple[float, float]  # left and right


class Pose(NamedTuple):
    """The angles are degrees from standing straight."""

    position: tuple[float, float, float] = (0, 0, 0)  # of the pelvis
    heading: float = 0
    recline: float = 0  # backwards
    roll: float = 0  # about the body's own length
    stoop: float = 0
    side_bend: float = 0
    twist: float = 0
    nod: float = 0
    head_turn: float = 0
    ankles: float = 0
    hips: Pair = (0, 0)
    leg_spread: Pair = (3, 3)
    knees: Pair = (0, 0)
    shoulders: Pair = (0, 0)
    arm_spread: Pair = (10, 10)
    elbows: Pair = (10, 10)

    def orientation(self) -> Rotation:
        return Rotation.from_euler("zxz", [self.roll, -self.recline, self.heading], degrees=True)

    def towards(self, other: "Pose", share: float) -> "Pose":
        values = [
            np.add(own, share * np.subtract(theirs, own)).tolist() for own, theirs in zip(self, other, strict=True)
        ]
        turned = Slerp([0, 1], Rotation.concatenate([self.orientation(), other.orientation()]))(share)
        roll, lean, heading = turned.as_euler("zxz", degrees=True, suppress_warnings=True)
        return Pose(*values)._replace(roll=roll, recline=-lean, heading=heading)

    def in_stride(self, phase: float) -> "Pose":
        swing = float(np.sin(phase))
        lift = float(np.cos(phase))
        return self._replace(
            hips=(self.hips[0] + 22 * swing, self.hips[1] - 22 * swing),
            knees=(self.knees[0] + 35 * max(lift, 0), self.knees[1] + 35 * max(-lift, 0)),
        )


def standing(random: np.random.Generator) -> Pose:
    hips = _pair(random, -8, 15)
    return _loose(random)._replace(stoop=random.uniform(-5, 25), hips=hips, knees=_pair(random, 0, 18))


def bending(random: np.random.Generator) -> Pose:
    """Over a bed, or to pick something up."""
    lean = random.uniform(20, 75)
    knee = random.uniform(0, 45)
    stoop = random.uniform(10, 45)
    return _loose(random)._replace(
        recline=-lean,
        stoop=stoop,
        hips=_around(random, lean + 0.7 * knee, 6),
        knees=_around(random, knee, 4),
        shoulders=_around(random, lean + stoop, 20),
        elbows=_pair(random, 0, 50),
    )


def squatting(random: np.random.Generator) -> Pose:
    lean = random.uniform(10, 35)
    knee = random.uniform(95, 145)
    return _loose(random)._replace(
        recline=-lean,
        stoop=random.uniform(5, 35),
        hips=_around(random, lean + 0.65 * knee, 5),
        knees=_around(random, knee, 4),
        leg_spread=_pair(random, 5, 25),
        ankles=-20,
        shoulders=_pair(random, 20, 80),
    )


def seated(random: np.random.Generator) -> Pose:
    recline = random.uniform(-18, 18)
    return _loose(random)._replace(
        recline=recline,
        stoop=min(random.exponential(20), 65),
        hips=_around(random, 82 - recline, 5),
        knees=_pair(random, 50, 105),
        leg_spread=_pair(random, -2, 16),
    )


def sitting_flat(random: np.random.Generator) -> Pose:
    """With the legs out in front, on a bed or the floor."""
    recline = random.uniform(-5, 40)
    raised = np.maximum(_pair(random, -35, 62), 0)
    return _loose(random)._replace(
        recline=recline,
        stoop=random.uniform(5, 45),
        side_bend=random.normal(0, 14),
        hips=tuple(88 - recline + raised),
        knees=tuple(2 * raised),
        leg_spread=_pair(random, 0, 25),
        shoulders=_pair(random, -45, 45),
        ankles=20,
    )


def on_hands_and_knees(random: np.random.Generator) -> Pose:
    lean = random.uniform(55, 110)
    sat_back = random.uniform(0, 55)
    return _loose(random)._replace(
        recline=-lean,
        stoop=random.uniform(0, 35),
        hips=_around(random, lean + sat_back, 8),
        knees=_around(random, 92 + sat_back, 4),
        leg_spread=_pair(random, 0, 22),
        roll=random.normal(0, 10),
        shoulders=_around(random, lean + 5, 15),
        elbows=_around(random, max(lean - 65, 5) * 2.5, 10),
        nod=random.uniform(-40, 15),
        ankles=50,
    )


def kneeling(random: np.random.Generator) -> Pose:
    """Up on the knees or back on the heels, and often holding on to something."""
    lean = random.uniform(10, 60)
    sat_back = random.uniform(5, 65)
    return _loose(random)._replace(
        recline=-lean,
        roll=random.normal(0, 8),
        stoop=random.uniform(0, 45),
        hips=_around(random, lean + sat_back, 6),
        knees=_around(random, 92 + sat_back, 3),
        shoulders=_around(random, lean + 35, 30),
        ankles=60,
    )


def propped_up(random: np.random.Generator) -> Pose:
    """On one hip, with the trunk raised on an arm."""
    side = random.choice([-1, 1])
    curl = random.uniform(10, 90)
    raised = random.uniform(15, 60)
    reach = (raised + 25, random.uniform(0, 60))
    return _loose(random)._replace(
        recline=random.uniform(70, 88),
        roll=side * random.uniform(50, 115),
        side_bend=-side * raised,
        stoop=random.uniform(0, 35),
        hips=_around(random, curl, 14),
        knees=_around(random, 1.2 * curl + 10, 14),
        arm_spread=reach[::side],
        ankles=30,
    )


def lying(random: np.random.Generator, *, sprawl: float = 1.0) -> Pose:
    """On the back, the side or the front. `sprawl` scales how far the limbs are flung."""
    pose = _loose(random)._replace(recline=90, ankles=30, side_bend=random.normal(0, 12 * sprawl))
    kind = random.random()
    if kind < 0.4:
        curl = random.uniform(10, 100)
        return pose._replace(
            roll=random.choice([-1, 1]) * random.uniform(65, 110),
            side_bend=0,
            stoop=random.uniform(0, 40),
            hips=_around(random, curl, 14),
            knees=_around(random, 1.2 * curl + 10, 14),
            leg_spread=_pair(random, -6, 3),
            shoulders=_pair(random, 10, 130),
            arm_spread=_pair(random, -15, 8),
            elbows=_pair(random, 10, 120),
        )
    pose = pose._replace(
        leg_spread=_pair(random, 0, 22 * sprawl),
        arm_spread=_pair(random, 5, 20 + 120 * sprawl * random.random()),
        head_turn=random.uniform(-60, 60),
    )
    if kind < 0.78:
        raised = np.maximum(_pair(random, -60, 55), 0)
        return pose._replace(
            roll=random.normal(0, 12),
            stoop=random.exponential(8),
            hips=tuple(raised),
            knees=tuple(2 * raised),
            shoulders=_pair(random, -8, 20),
        )
    return pose._replace(
        roll=random.normal(180, 14),
        stoop=-random.exponential(6),
        nod=-10,
        knees=_pair(random, 0, 30),
        shoulders=_pair(random, -10, 5),
        elbows=_pair(random, 0, 20),
    )


def _loose(random: np.random.Generator) -> Pose:
    """Whatever the head and the arms might be doing."""
    reach = 130 if random.random() < 0.2 else 35
    return Pose(
        side_bend=random.normal(0, 5),
        twist=random.normal(0, 12),
        nod=random.uniform(-8, 30),
        head_turn=random.normal(0, 22),
        leg_spread=_pair(random, 0, 8),
        shoulders=_pair(random, -15, reach),
        arm_spread=_pair(random, 4, 28),
        elbows=_pair(random, 0, 100),
    )


def _pair(random: np.random.Generator, low: float, high: float) -> Pair:
    return random.uniform(low, high), random.uniform(low, high)


def _around(random: np.random.Generator, mean: float, deviation: float) -> Pair:
    return random.normal(mean, deviation), random.normal(mean, deviation)
