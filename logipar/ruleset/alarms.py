"""The meaning of alarms: which hold, moment by moment, for each person and for the room.

Doubt never silences. An unknown literal of `when` counts as met. While unknown facts leave an alarm's state open, its
counter stands still, and it does not end.
"""

from collections.abc import Iterable, Sequence, Set
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from logipar.ruleset.base import RuleSetBase
from logipar.ruleset.combined import literal_truth
from logipar.ruleset.parts import NOT_WATCHED, TRUE_ABOVE, Alarm
from logipar.ruleset.timeline import EDGE_SECONDS, Tracker

BLIND_SECONDS = 30.0  # until `not_watched`. After so long in doubt, an alarm that is sure again is a new one
SIGHT_SECONDS = 5.0  # until `not_watched` ends

Memory = dict[str, Any]  # as JSON can hold it


class Sample(NamedTuple):
    """One person at one moment, or the room if nobody is there."""

    values: np.ndarray  # (fact,); NaN is unknown
    state: int
    possible: Set[int]  # `state`, and those that the unknown facts leave open
    is_seen: bool = True
    stale: Set[str] = frozenset()  # facts that rest on a sensor with no reading


class Condition(NamedTuple):
    """An alarm that is on. One with another `since` is another alarm."""

    name: str
    person: int | None
    since: float


class Verdict(Enum):
    HOLDS = auto()
    OPEN = auto()
    CLEAR = auto()


class Counter:
    """An alarm's credit rises while it holds and falls while it is clear, so one odd sample does not reset it."""

    def __init__(self, delay: float, release: float) -> None:
        self._delay = delay
        self._release = release
        self.is_on = False
        self.credit = 0.0
        self.clear_seconds = 0.0  # since it last held

    def step(self, elapsed: float, verdict: Verdict) -> bool:
        if verdict is Verdict.HOLDS:
            self.clear_seconds = 0.0
            if not self.is_on:
                self.credit += elapsed
            if self.credit >= self._delay - EDGE_SECONDS:
                self.is_on = True
                self.credit = 0.0
        elif verdict is Verdict.CLEAR and self.is_on:
            self.clear_seconds += elapsed
            self.is_on = self.clear_seconds < self._release - EDGE_SECONDS
        elif verdict is Verdict.CLEAR:
            self.credit = max(0.0, self.credit - elapsed)
        return self.is_on


class _Episodes:
    """Counters by alarm, and when each alarm that is on began."""

    def __init__(self, alarms: Iterable[Alarm]) -> None:
        self.counters = {alarm.name: Counter(alarm.delay, alarm.release) for alarm in alarms}
        self.since: dict[str, float] = {}
        self._doubt_seconds: dict[str, float] = {}  # of each that is on, since it last held for sure

    def follow(self, name: str, time: float, elapsed: float, *, is_on: bool, is_sure: bool, in_doubt: bool) -> None:
        if not is_on:
            self.since.pop(name, None)
            self._doubt_seconds.pop(name, None)
            return
        doubt_seconds = self._doubt_seconds.get(name, 0.0)
        may_be_another = is_sure and doubt_seconds >= BLIND_SECONDS - EDGE_SECONDS
        if name not in self.since or may_be_another:
            self.since[name] = time
        if is_sure:
            doubt_seconds = 0.0
        elif in_doubt:
            doubt_seconds += elapsed
        self._doubt_seconds[name] = doubt_seconds

    def memory(self) -> Memory:
        return {
            "counters": {name: [each.credit, each.clear_seconds] for name, each in self.counters.items()},
            "on": {name: [since, self._doubt_seconds[name]] for name, since in self.since.items()},
        }

    def restore(self, memory: Memory, names: Set[str]) -> None:
        for name, (since, doubt_seconds) in memory["on"].items():
            if name in names:
                self.since[name] = since
                self._doubt_seconds[name] = doubt_seconds
        for name, counter in self.counters.items():
            counter.credit, counter.clear_seconds = memory["counters"].get(name, (0.0, 0.0))
            counter.is_on = name in self.since


class PersonAlarms:
    """The tracked state and the alarms of one person."""

    def __init__(self, rules: RuleSetBase, *, is_newcomer: bool = False, old_meaning: bool = False) -> None:
        """A newcomer's first sample is not the first of the recording, so an alarm state waits for its delay."""
        self.tracker = Tracker(rules, always_waits=is_newcomer, old_meaning=old_meaning)
        self.holding: set[str] = set()  # the alarms whose state and literals hold now, whether they are on yet or not
        self.doubtful: set[str] = set()  # those that can be neither ruled out nor confirmed now
        self._rules = rules
        self._alarms = [(alarm, _indices(rules, alarm.state)) for alarm in rules.enabled_alarms if alarm.state]
        self._episodes = _Episodes(alarm for alarm in rules.alarms if alarm.enabled and alarm.state)
        self._time: float | None = None

    @property
    def since(self) -> dict[str, float]:
        """When each alarm that is on began."""
        return self._episodes.since

    def step(self, time: float, sample: Sample | None, minute: int | None = None) -> None:
        """`sample` is None while the person is missing from the scene."""
        elapsed = 0.0 if self._time is None else time - self._time
        self._time = time
        self.tracker.step(time, sample.state if sample else None, sample.possible if sample else frozenset())
        self.holding = set()
        self.doubtful = set()
        for alarm, states in self._alarms:
            verdict = Verdict.CLEAR
            is_sure = False
            in_doubt = False
            if sample and sample.possible & states and _applies(self._rules, alarm, [sample], minute):
                verdict = Verdict.HOLDS if sample.state in states else Verdict.OPEN
                is_sure = sample.possible <= states and sample.is_seen
                in_doubt = not is_sure
                if not sample.possible <= states:
                    self.doubtful.add(alarm.name)
            if verdict is Verdict.HOLDS:
                self.holding.add(alarm.name)
            counter = self._episodes.counters.get(alarm.name)
            is_on = counter.step(elapsed, verdict) if counter else alarm.name in self.tracker.alarms
            self._episodes.follow(alarm.name, time, elapsed, is_on=is_on, is_sure=is_sure, in_doubt=in_doubt)

    def take_waits(self, other: "PersonAlarms") -> None:
        """Go on with another's wait for each alarm. The alarms that are on stay theirs."""
        self._time = other._time
        self.tracker.take_waits(other.tracker)
        for name, counter in self._episodes.counters.items():
            counter.credit = other._episodes.counters[name].credit

    def memory(self) -> Memory:
        return {"tracker": self.tracker.memory(), **self._episodes.memory()}

    def restore(self, memory: Memory, time: float) -> None:
        self._time = time
        self.tracker.restore(memory["tracker"], time, memory["on"])
        self._episodes.restore(memory, {alarm.name for alarm, _ in self._alarms})


class RoomAlarms:
    """The alarms that are about no one person: those with `nobody`, and `not_watched`."""

    def __init__(self, rules: RuleSetBase) -> None:
        self.holding: set[str] = set()
        self.doubtful: set[str] = set()
        self._rules = rules
        self._alarms = [(alarm, _indices(rules, alarm.nobody)) for alarm in rules.enabled_alarms if alarm.nobody]
        self._episodes = _Episodes(alarm for alarm, _ in self._alarms)
        self._episodes.counters[NOT_WATCHED] = Counter(BLIND_SECONDS, SIGHT_SECONDS)
        self._time: float | None = None

    @property
    def since(self) -> dict[str, float]:
        return self._episodes.since

    def step(self, time: float, samples: Sequence[Sample], minute: int | None, *, is_blind: bool) -> None:
        """`is_blind` says that a camera has failed, or that some person's alarm is in doubt."""
        elapsed = 0.0 if self._time is None else time - self._time
        self._time = time
        self.holding = set()
        self.doubtful = set()
        for alarm, states in self._alarms:
            is_surely_someone = any(sample.possible <= states for sample in samples)
            if is_surely_someone or not _applies(self._rules, alarm, samples, minute):
                verdict = Verdict.CLEAR
            elif any(sample.possible & states for sample in samples):
                verdict = Verdict.OPEN
                self.doubtful.add(alarm.name)
            else:
                verdict = Verdict.HOLDS
                self.holding.add(alarm.name)
            self._follow(alarm.name, time, elapsed, verdict)
        self._follow(NOT_WATCHED, time, elapsed, Verdict.HOLDS if is_blind or self.doubtful else Verdict.CLEAR)

    def memory(self) -> Memory:
        return self._episodes.memory()

    def restore(self, memory: Memory, time: float) -> None:
        self._time = time
        self._episodes.restore(memory, self._episodes.counters.keys())

    def _follow(self, name: str, time: float, elapsed: float, verdict: Verdict) -> None:
        is_on = self._episodes.counters[name].step(elapsed, verdict)
        is_sure = verdict is Verdict.HOLDS
        self._episodes.follow(name, time, elapsed, is_on=is_on, is_sure=is_sure, in_doubt=verdict is Verdict.OPEN)


def _indices(rules: RuleSetBase, states: Iterable[str]) -> frozenset[int]:
    return frozenset(map(rules.state_index, states))


def _applies(rules: RuleSetBase, alarm: Alarm, samples: Sequence[Sample], minute: int | None) -> bool:
    """Whether it is within its hours, and its `when` is met by someone."""
    return alarm.is_within_hours(minute) and any(_meets(rules, alarm, sample) for sample in samples)


def _meets(rules: RuleSetBase, alarm: Alarm, sample: Sample) -> bool:
    for literal in alarm.when:
        is_false = literal_truth(rules, literal, sample.values) <= TRUE_ABOVE  # and NaN is not
        if is_false and literal.fact not in sample.stale:
            return False
    return True
