"""The oracle's first half: alarms begin and end when the true script says so. It shares no code with the engine.

It keeps a least and a most for each count of seconds. They differ only after a kill, which may take the last seconds
from the log, and where the script cannot tell what the engine knew. An alarm must be on once the least has reached its
delay, and may be only once the most has.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

from tests.monitor.nights.script import FRAME_SECONDS, IN_BED, ON_FLOOR, RESIDENT, SITTING, UP
from tests.monitor.nights.transcript import Event, Moment, Restart

UNLOGGED_SECONDS = 5.0  # a kill may take less than this from the log
SHORT_BREAK_SECONDS = 120.0
BLIND_SECONDS = 30.0
REMEMBER_IN_ALARM_SECONDS = 600.0
OFF_MAT_SECONDS = 120.0
NIGHT_HOURS = (21, 22, 23, 0, 1, 2, 3, 4)


class Kind(NamedTuple):
    priority: str
    delay: float
    release: float  # it may end once it has been clear for so long
    longest_release: float  # and then it must


KINDS = {
    # The tracked state leaves the floor after the delay, and the release counts from then.
    "on_floor": Kind("high", 1.3, 1.3, 1.3 + 3.0),
    "bed_exit": Kind("medium", 0.6, 3.0, 3.0),
    "not_back": Kind("low", 400.0, 3.0, 3.0),
    "off_mat": Kind("medium", 5.0, 3.0, 3.0),
    "not_watched": Kind("medium", BLIND_SECONDS, 5.0, 5.0),
}

Key = tuple[str, int | None]  # an alarm's name, and the id of its person


class Truth(Enum):
    HOLDS = auto()
    HIDDEN = auto()  # it held when the person was last seen
    IN_DOUBT = auto()
    CLEAR = auto()
    EITHER = auto()  # it holds or is clear, and the script cannot tell which the engine knew


class Seconds:
    """The least and the most that a count can be."""

    def __init__(self) -> None:
        self.least = 0.0
        self.most = 0.0
        self._recent: deque[tuple[float, float]] = deque()

    def set(self, least: float, most: float) -> None:
        self.least = max(0.0, least)
        self.most = max(0.0, most)

    def add(self, least: float, most: float) -> None:
        self.set(self.least + least, self.most + most)

    def note(self, moments_at_risk: int) -> None:
        self._recent.append((self.least, self.most))
        while len(self._recent) > moments_at_risk:
            self._recent.popleft()

    def allow_for_kill(self, moments_at_risk: int) -> None:
        """The count may be as it was after any of the last moments."""
        was_zero = [(0.0, 0.0)] if len(self._recent) < moments_at_risk else []
        leasts, mosts = zip(*self._recent, *was_zero, strict=True)
        self.set(min(leasts), max(mosts))
        self._recent = deque([(self.least, self.most)])


@dataclass
class Counts:
    """Of one alarm of one person, in watched time."""

    held: Seconds = field(default_factory=Seconds)  # less the time for which it was clear
    clear: Seconds = field(default_factory=Seconds)
    doubt: Seconds = field(default_factory=Seconds)  # since it was raised, or last held for sure
    held_unbroken: Seconds = field(default_factory=Seconds)

    def step(self, kind: Kind, truth: Truth, passed: float, *, is_newcomer: bool) -> None:
        if truth in (Truth.HOLDS, Truth.HIDDEN):
            self.held.add(0.0 if is_newcomer else passed, passed)
            self.held_unbroken.add(passed, passed)
            has_come_back = kind.release == kind.longest_release or self.held_unbroken.least >= kind.delay
            self.clear.set(0.0, 0.0 if has_come_back else self.clear.most)
        elif truth is Truth.CLEAR:
            self.held.add(-passed, -passed)
            self.held_unbroken.set(0.0, 0.0)
            self.clear.add(passed, passed)
        elif truth is Truth.EITHER:
            self.held.add(-passed, passed)
            self.clear.set(0.0, self.clear.most + passed)
        if truth in (Truth.HIDDEN, Truth.IN_DOUBT):
            self.doubt.add(passed, passed)


class Conditions:
    """Each method yields the violations that it finds."""

    def __init__(self, *, has_sensors: bool) -> None:
        self.on: dict[Key, Event] = {}  # the `alarm` or `held_back` event of each that is on
        self._has_sensors = has_sensors
        self._begin_afresh()

    def restart(self, restart: Restart) -> Iterator[str]:
        outage = restart.outage
        seconds_by_clock = outage.seconds + outage.clock_step
        is_damaged = outage.damage_at is not None
        is_reported = any(event["event"] in ("alarm", "held_back") for event in restart.events)
        if is_reported and (outage.is_planned or 0 <= seconds_by_clock < BLIND_SECONDS) and not is_damaged:
            yield "without cause: a break was reported that was short or planned"
        if outage.seconds >= BLIND_SECONDS and not (outage.is_planned or is_reported):
            yield f"lost: nobody was told of a break of {outage.seconds} s"
        if is_damaged and not any(event["event"] == "log_damaged" for event in restart.events):
            yield "lost: nobody was told of the damage"

        if is_damaged or not 0 <= seconds_by_clock <= SHORT_BREAK_SECONDS:
            self.on = {}
            self._begin_afresh()
            return
        for event in restart.events:
            if self._key_ended_by(event):
                yield f"ended too soon: a short break ended {event['name']}"
        self._is_after_break = True
        if self._recent and not outage.is_planned:
            for seconds in self._all_seconds():
                seconds.allow_for_kill(len(self._recent))
            self._moments_at_risk = list(self._recent)
        else:
            self._moments_at_risk = list(self._recent)[-1:]
        self._recent = deque(list(self._recent)[-1:])

    def moment(self, moment: Moment, released: set[str]) -> Iterator[str]:
        """`released` has the alarms that may be raised anew, after a pause or a new fault."""
        last = self._recent[-1] if self._recent else None
        passed = 0.0 if last is None else FRAME_SECONDS if self._is_after_break else moment.time - last.time
        yield from self._check_ids(moment)
        known = {
            person
            for person, who in moment.who.items()
            if who not in self._forgotten and all(person in last.who for last in self._moments_at_risk)
        }
        known |= self._hand_over_waits(moment, arrived=moment.who.keys() - known)
        were_unseen = {who for who, seconds in self._unseen.items() if seconds.most}
        self._last_forgotten_at |= dict.fromkeys(self._forgotten, last.time if last else moment.time)
        self._follow_people(moment, passed)
        forgotten_now = yield from self._check_forgetting(moment, were_unseen)

        ended = {key for event in moment.events if (key := self._key_ended_by(event))}
        raised = {}
        for event in moment.events:
            if event["event"] in ("alarm", "held_back") and not _is_forgetting(event):
                raised[event["name"], event["person"]] = event
        truths = self._truths(moment)
        for key in {*truths, *self._counts, *self.on, *raised}:
            truth = truths.get(key, Truth.CLEAR)
            self._counts[key].step(KINDS[key[0]], truth, passed, is_newcomer=key[1] not in (None, *known))
            if key in raised:
                yield from self._check_raising(key, truth, is_released=key[0] in released)
                self.on[key] = raised[key]
                self._counts[key].doubt.set(0.0, 0.0 if truth is Truth.HOLDS else self._counts[key].doubt.most)
            elif key in ended:
                if key[1] not in forgotten_now:
                    yield from self._check_ending(key, truth)
                del self.on[key]
                self._counts[key].held.set(0.0, self._counts[key].held.most if key[0] == "on_floor" else 0.0)
            elif not moment.was_cut:
                yield from self._check_silence(key, truth)
            if truth is Truth.HOLDS or key not in self.on:
                self._counts[key].doubt.set(0.0, 0.0)
            elif truth is Truth.EITHER:
                self._counts[key].doubt.set(0.0, self._counts[key].doubt.most)
        self._note(moment)

    def _begin_afresh(self) -> None:
        self._counts: dict[Key, Counts] = defaultdict(Counts)
        self._off_mat = Seconds()  # since the mat last said that someone was on it
        self._unseen: dict[int, Seconds] = defaultdict(Seconds)  # by true person
        self._last_seen: dict[int, str] = {}
        self._forgotten: set[int] = set()
        self._last_forgotten_at: dict[int, float] = {}
        self._recent: deque[Moment] = deque()  # the log holds one of these for sure
        self._moments_at_risk: list[Moment] = []  # the engine goes on from one of these
        self._is_after_break = False

    def _note(self, moment: Moment) -> None:
        is_logged = any(event["event"].startswith(("alarm", "held_back")) for event in moment.events)
        is_first_of_run = not self._recent or self._is_after_break
        if is_logged or (is_first_of_run and not moment.was_cut):
            self._recent.clear()
        self._recent.append(moment)
        self._moments_at_risk = [moment]
        self._is_after_break = False
        while not moment.was_cut and moment.time - self._recent[0].time >= UNLOGGED_SECONDS:
            self._recent.popleft()
        for seconds in self._all_seconds():
            seconds.note(len(self._recent))

    def _all_seconds(self) -> list[Seconds]:
        of_alarms = [seconds for counts in self._counts.values() for seconds in vars(counts).values()]
        return [self._off_mat, *self._unseen.values(), *of_alarms]

    def _hand_over_waits(self, moment: Moment, arrived: set[int]) -> set[int]:
        """A new id may go on with the waits of one that has just gone. Return those that must: the same person's."""
        before = self._moments_at_risk
        gone = {person for last in before for person in last.who} - moment.who.keys()
        is_plain = len(before) == len(arrived) == len(gone) == 1 and not self._is_after_break
        successors = set()
        for new, old in product(arrived, gone):
            is_same_person = is_plain and before[0].who[old] == moment.who[new] not in self._forgotten
            if is_same_person and ("on_floor", old) not in self.on:  # one that is on leaves no wait to go on with
                successors.add(new)
            for name in ("on_floor", "bed_exit"):
                held = self._counts[name, new].held
                earlier = self._counts[name, old].held
                least = earlier.least if is_same_person and (name, old) not in self.on else 0.0
                held.set(least, max(held.most, earlier.most))
        return successors

    def _follow_people(self, moment: Moment, passed: float) -> None:
        world = moment.world
        for who in world.in_sight:
            self._last_seen[who] = world.postures[who]
            self._unseen[who].set(0.0, 0.0)
            self._forgotten.discard(who)
        for who in world.hidden if world.is_legible else ():
            # A source counts in whole seconds, and a restart goes on from its count.
            rounding = 1.0 if self._is_after_break else 0.0
            self._unseen[who].add(0.0 if self._is_after_break else passed, passed + rounding)
            if who not in moment.who.values():  # a kill came before the log knew that they were hidden
                self._unseen[who].set(0.0, self._unseen[who].most)
        self._off_mat.add(passed, passed)
        if world.postures[RESIDENT] == IN_BED and not world.is_mat_dead:
            self._off_mat.set(0.0, 0.0)

    def _check_ids(self, moment: Moment) -> Iterator[str]:
        """A short break changes nobody's id, and whoever is out of sight stays if they were so, or were in alarm."""
        before = self._moments_at_risk
        for person, who in before[-1].who.items() if before else ():
            may_be_forgotten = who in self._forgotten or self._last_forgotten_at.get(who, -1.0) >= before[0].time
            if may_be_forgotten or any(earlier.who.get(person) != who for earlier in before):
                continue
            is_in_alarm = any(key[1] == person for key in self.on)
            must_stay = who in moment.world.hidden and (is_in_alarm or self._unseen[who].least > 0)
            must_keep_id = self._is_after_break and who in moment.world.in_sight
            if (must_stay or must_keep_id) and moment.who.get(person) != who:
                yield f"lost: person {person} was not carried on"

    def _check_forgetting(self, moment: Moment, were_unseen: set[int]) -> Iterator[str]:
        """Return the ids of those who were forgotten in alarm, on the record."""
        forgotten = {event["person"] for event in moment.events if _is_forgetting(event)}
        for person in forgotten:
            if person in moment.who:
                has_cause = self._unseen[moment.who[person]].most > REMEMBER_IN_ALARM_SECONDS
                self._forgotten.add(moment.who[person])
            else:  # the source has dropped them
                has_cause = any(
                    last.who.get(person) in were_unseen | last.world.hidden for last in self._moments_at_risk
                )
            if not has_cause:
                yield f"without cause: person {person} was forgotten too soon"
        return forgotten

    def _truths(self, moment: Moment) -> dict[Key, Truth]:
        world = moment.world
        people = {person: who for person, who in moment.who.items() if who not in self._forgotten}
        is_night = moment.clock.hour in NIGHT_HOURS
        has_carer = world.has_carer and not world.is_badge_dead

        def seen(holds: bool) -> Truth:
            return Truth.IN_DOUBT if not world.is_legible else Truth.HOLDS if holds else Truth.CLEAR

        truths = {}
        for person, who in people.items():
            posture = self._last_seen.get(who)
            fall = seen(posture == ON_FLOOR)
            truths["on_floor", person] = Truth.HIDDEN if fall is Truth.HOLDS and who in world.hidden else fall
            has_company = any(world.postures[other] == UP for other in world.in_sight if other != who)
            if is_night and not has_carer:
                truths["bed_exit", person] = seen(posture == SITTING and not has_company)

        empty_bed = seen(all(self._last_seen.get(who) != IN_BED for who in people.values()))
        if is_night:
            truths["not_back", None] = empty_bed
        if self._has_sensors and self._off_mat.least > OFF_MAT_SECONDS:
            truths["off_mat", None] = empty_bed
        elif self._has_sensors and self._off_mat.most >= OFF_MAT_SECONDS and empty_bed is not Truth.CLEAR:
            truths["off_mat", None] = Truth.EITHER

        if not world.is_legible or world.is_mat_dead or world.is_badge_dead or moment.refusals == {True}:
            truths["not_watched", None] = Truth.HOLDS
        elif True in moment.refusals:
            truths["not_watched", None] = Truth.EITHER
        return truths

    def _check_raising(self, key: Key, truth: Truth, *, is_released: bool) -> Iterator[str]:
        counts = self._counts[key]
        if key in self.on:
            if not (is_released or counts.doubt.most >= BLIND_SECONDS):
                yield f"without cause: {key} was raised again while it was on"
        elif truth in (Truth.CLEAR, Truth.IN_DOUBT) or counts.held.most < KINDS[key[0]].delay:
            yield f"without cause: {key} was raised after {counts.held.most} s, as {truth.name}"

    def _check_ending(self, key: Key, truth: Truth) -> Iterator[str]:
        clear = self._counts[key].clear.most
        if truth is Truth.IN_DOUBT or clear < KINDS[key[0]].release:
            yield f"ended too soon: {key} ended after {clear} s of being clear, as {truth.name}"

    def _check_silence(self, key: Key, truth: Truth) -> Iterator[str]:
        counts = self._counts[key]
        kind = KINDS[key[0]]
        if key not in self.on:
            if truth in (Truth.HOLDS, Truth.HIDDEN) and counts.held.least >= kind.delay:
                yield f"lost: {key} has held for {counts.held.least} s"
        elif truth is Truth.HOLDS and counts.doubt.least >= BLIND_SECONDS:
            yield f"lost: {key} may be a new one after {counts.doubt.least} s of doubt"
        elif truth is Truth.CLEAR and counts.clear.least > kind.longest_release:
            yield f"lost: {key} is still on after {counts.clear.least} s, and would hide the next"

    def _key_ended_by(self, event: Event) -> Key | None:
        key = (event.get("name"), event.get("person"))
        began = self.on.get(key)
        if began and event["event"] == "alarm_ended" and event["alarm"] == began["id"]:
            return key
        if began and event["event"] == "held_back_ended" and event["since"] == began["since"]:
            return key
        return None


def _is_forgetting(event: Event) -> bool:
    return event["event"] in ("alarm", "held_back") and event["name"] == "not_watched" and event["person"] is not None
