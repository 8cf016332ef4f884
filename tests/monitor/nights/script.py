"""What truly happens in one seeded night. It knows nothing of the engine."""

import random
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

AWAY, UP, SITTING, IN_BED, ON_FLOOR = POSTURES = ("away", "up", "leaving_bed", "in_bed", "on_floor")
RESIDENT = 0  # the others are visitors
FRAME_SECONDS = 0.5
DISK_FREE, DISK_LOW, DISK_FULL = "free", "low", "full"

_PEOPLE = 3
_STRETCHES = 20
_EVENING = datetime(2026, 3, 3, 21, tzinfo=UTC)
_START_MINUTES = (-10, 60, 170, 470)  # after the evening: near the alarms' first hour, midnight and their last hour
_GAPS = (FRAME_SECONDS, FRAME_SECONDS, FRAME_SECONDS, 3.0, 10.0, 20.0, 45.0, 60.0, 150.0, 300.0)
_STRETCH_SECONDS = ((0.5, 2), (2, 8), (8, 40), (8, 40), (40, 150), (40, 150), (150, 800))
_SETTLING_SECONDS = 15.0  # the log has taken in a change after so long
# None is near 30 s or 2 min, where the few seconds that a kill takes from the log would decide what a restart does.
_BREAK_SECONDS = ((1, 15), (1, 15), (35, 100), (200, 3000))
_CLOCK_STEP_SECONDS = (200, 3600, 86400)
_CHANCE_OF_MENDING = 0.35  # of each fault, in each stretch
_CHANCE_OF_ANSWER = 0.4
_NEXT_POSTURES = {
    AWAY: (UP, UP, ON_FLOOR),
    UP: (SITTING, IN_BED, ON_FLOOR, AWAY),
    SITTING: (UP, UP, IN_BED, ON_FLOOR),
    IN_BED: (SITTING, SITTING, ON_FLOOR),
    ON_FLOOR: (UP, UP, SITTING, IN_BED),
}


@dataclass(frozen=True)
class World:
    postures: tuple[str, ...] = (IN_BED, AWAY, AWAY)  # by person
    hidden: frozenset[int] = frozenset()
    has_carer: bool = False
    is_dark: bool = False
    is_camera_lost: bool = False
    is_mat_dead: bool = False
    is_badge_dead: bool = False
    is_broker_down: bool = False
    disk: str = DISK_FREE

    @property
    def is_legible(self) -> bool:
        return not (self.is_dark or self.is_camera_lost)

    @property
    def in_sight(self) -> list[int]:
        present = [who for who, posture in enumerate(self.postures) if posture != AWAY]
        return [who for who in present if self.is_legible and who not in self.hidden]


class Answer(NamedTuple):
    which: str  # newest, oldest, answered, unknown or all


class Pause(NamedTuple):
    minutes: float
    all: bool


class Resume(NamedTuple):
    pass


class Cut(NamedTuple):
    """A kill in the middle of a write."""

    writes_before: int
    share: float  # of its bytes that reach the disk


class Outage(NamedTuple):
    seconds: float
    is_planned: bool = False
    cut: Cut | None = None  # without one, the kill comes between two moments
    restart_cut: Cut | None = None  # the restart is killed too
    clock_step: float = 0.0
    damage_at: float | None = None  # a share of the newest file's length


@dataclass
class Stretch:
    """The world stays as it is. The other fields say what happens as it begins."""

    world: World
    gaps: list[float] = field(default_factory=list)  # the seconds before each moment
    requests: list[Answer | Pause | Resume] = field(default_factory=list)
    new_track: int | None = None  # whom the source takes for a newcomer
    swapped: tuple[int, int] | None = None  # whom the source takes for each other
    clock_step: float = 0.0
    outage: Outage | None = None


class Night(NamedTuple):
    seed: int
    has_sensors: bool
    start: datetime
    stretches: list[Stretch]


def night_of(seed: int) -> Night:
    return _Author(seed).night()


class _Author:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._random = random.Random(seed)
        self._has_sensors = seed % 2 == 1
        self._may_damage = True
        self._stretches = [Stretch(World(), self._gaps(_SETTLING_SECONDS))]

    def night(self) -> Night:
        usual = {
            self._move: 9,
            self._hide: 2,
            self._switch_ids: 1.5,
            self._blind: 2,
            self._fill_disk: 1.5,
            self._lose_broker: 1.5,
            self._pause: 2,
            self._resume: 0.5,
            self._step_clock: 1,
            self._interrupt: 3,
            self._change_sensors: 3 if self._has_sensors else 0,
        }
        # Each night has its own mixture, so that some are full of one kind of trouble.
        weights = [weight * self._random.choice((0.3, 1, 1, 3)) for weight in usual.values()]
        for _ in range(_STRETCHES):
            stretch = Stretch(self._mended(self._stretches[-1].world))
            if self._random.random() < _CHANCE_OF_ANSWER:
                which = self._random.choice(("newest", "newest", "oldest", "oldest", "answered", "unknown", "all"))
                stretch.requests.append(Answer(which))
            for happen in dict.fromkeys(self._random.choices(list(usual), weights, k=2)):
                happen(stretch)
            seconds = self._random.uniform(*self._random.choice(_STRETCH_SECONDS))
            stretch.gaps = self._gaps(max(seconds, _SETTLING_SECONDS) if stretch.clock_step else seconds)
            self._stretches.append(stretch)
        morning = replace(self._stretches[-1].world, is_broker_down=False, disk=DISK_FREE)
        self._stretches.append(Stretch(morning, self._gaps(_SETTLING_SECONDS)))
        minutes = self._random.choice(_START_MINUTES) + self._random.randrange(10)
        return Night(self._seed, self._has_sensors, _EVENING + timedelta(minutes=minutes), self._stretches)

    def _gaps(self, seconds: float) -> list[float]:
        """Every frame just after a change, and then fewer and fewer."""
        left = max(1, round(seconds / FRAME_SECONDS)) * FRAME_SECONDS
        gaps: list[float] = []
        while left:
            gaps.append(min(left, _GAPS[min(len(gaps), len(_GAPS) - 1)]))
            left -= gaps[-1]
        return gaps

    def _mended(self, world: World) -> World:
        for fault in ("is_dark", "is_camera_lost", "is_mat_dead", "is_badge_dead", "is_broker_down", "disk"):
            if self._random.random() < _CHANCE_OF_MENDING:
                world = replace(world, **{fault: getattr(World(), fault)})
        return world

    def _move(self, stretch: Stretch) -> None:
        last = self._stretches[-1]
        who = self._random.choice((RESIDENT, RESIDENT, *range(_PEOPLE)))
        posture = self._random.choice(_NEXT_POSTURES[stretch.world.postures[who]])
        was_seen_walking = who in last.world.in_sight and sum(last.gaps) >= _SETTLING_SECONDS
        if posture == AWAY and not was_seen_walking:
            return
        postures = list(stretch.world.postures)
        postures[who] = posture
        stretch.world = replace(stretch.world, postures=tuple(postures), hidden=stretch.world.hidden - {who})

    def _hide(self, stretch: Stretch) -> None:
        """Someone who was just seen goes out of sight as they are, or someone hidden is seen again."""
        world = stretch.world
        last = self._stretches[-1].world
        unmoved = [who for who in last.in_sight if world.postures[who] == last.postures[who] != SITTING]
        if unmoved or world.hidden:
            who = self._random.choice([*unmoved, *sorted(world.hidden)])
            stretch.world = replace(world, hidden=world.hidden ^ {who})

    def _switch_ids(self, stretch: Stretch) -> None:
        one, other = self._random.sample(range(_PEOPLE), 2)
        if self._random.random() < 0.5:
            stretch.new_track = self._random.choice((RESIDENT, one))
        else:
            stretch.swapped = (one, other)

    def _blind(self, stretch: Stretch) -> None:
        stretch.world = replace(stretch.world, **{self._random.choice(("is_dark", "is_camera_lost")): True})

    def _change_sensors(self, stretch: Stretch) -> None:
        name = self._random.choice(("has_carer", "is_mat_dead", "is_badge_dead"))
        stretch.world = replace(stretch.world, **{name: not getattr(stretch.world, name)})

    def _fill_disk(self, stretch: Stretch) -> None:
        if not (stretch.outage and stretch.outage.damage_at is not None):
            stretch.world = replace(stretch.world, disk=self._random.choice((DISK_LOW, DISK_FULL, DISK_FULL)))

    def _lose_broker(self, stretch: Stretch) -> None:
        stretch.world = replace(stretch.world, is_broker_down=True)

    def _pause(self, stretch: Stretch) -> None:
        stretch.requests.append(Pause(self._random.choice((0.5, 2, 5, 20)), all=self._random.random() < 0.4))

    def _resume(self, stretch: Stretch) -> None:
        stretch.requests.append(Resume())

    def _step_clock(self, stretch: Stretch) -> None:
        if not stretch.outage:
            stretch.clock_step = self._random.choice((-1, 1)) * self._random.choice((20, *_CLOCK_STEP_SECONDS))

    def _interrupt(self, stretch: Stretch) -> None:
        chance = self._random.random
        stretch.clock_step = 0.0
        outage = Outage(self._random.randint(*self._random.choice(_BREAK_SECONDS)), is_planned=chance() < 0.15)
        if not outage.is_planned and chance() < 0.5:
            outage = outage._replace(cut=self._cut())
        if not outage.is_planned and chance() < 0.15:
            outage = outage._replace(restart_cut=self._cut())
        if chance() < 0.15:
            # A clock that is set back by less than the break hides a part of it from any restart.
            step = self._random.choice(_CLOCK_STEP_SECONDS)
            outage = outage._replace(clock_step=self._random.choice((step, -step - outage.seconds)))
        has_room = DISK_FULL not in (stretch.world.disk, *(earlier.world.disk for earlier in self._stretches[-2:]))
        if self._may_damage and has_room and chance() < 0.1:
            self._may_damage = False
            outage = outage._replace(damage_at=chance())
        stretch.outage = outage

    def _cut(self) -> Cut:
        return Cut(self._random.choice((0, 0, 1)), self._random.choice((0.0, 1.0, *[self._random.random()] * 2)))
