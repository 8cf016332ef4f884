"""Runs the rules for each person of a scene, and says which alarms hold. It is pure: time is an argument.

Every command that turns facts into alarms drives this, and `alarms/2` is the same in Prolog.
"""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import Condition, Memory, PersonAlarms, RoomAlarms, Sample
from logipar.ruleset.combined import combined_values, literal_truth
from logipar.ruleset.parts import NOT_WATCHED, PRIORITIES
from logipar.ruleset.posterior import winners
from logipar.ruleset.timeline import EDGE_SECONDS, Window
from logipar.scene import Person, Scene
from logipar.symbolic.queries.unknowns import possible_by_row

MISSING_SECONDS = 3.0  # someone who drops out of the scene for no longer goes on as they were
SEARCH_SECONDS = 0.5  # the time limit of one search by the solver, because an alarm may be waiting for it

_NOT_WATCHED_PRIORITY = "medium"
_MOST_CACHED_ROWS = 16


class Subject(NamedTuple):
    """What the rules say of one person. A room with nobody in it, or a table's row, has one subject with no person."""

    person: Person | None
    values: np.ndarray  # (fact,) in the rules' order; NaN is unknown
    state: str
    tracked_state: str
    possible: list[str]  # the states that some values of the unknown facts would give
    holding: Set[str]  # the alarms that hold for them now, whether or not they have outlasted their delay

    @property
    def id(self) -> int | None:
        return self.person.id if self.person else None


class Decision(NamedTuple):
    subjects: list[Subject]  # the most urgent first, and then the one tracked longest
    conditions: list[Condition]  # the alarms that are on, the most urgent first
    doubtful: list[str]  # the alarms that can be neither ruled out nor confirmed

    @property
    def lead(self) -> Subject:
        return self.subjects[0]

    @property
    def has_alarm(self) -> bool:
        """Whether one of the rules' own alarms is on."""
        return any(condition.name != NOT_WATCHED for condition in self.conditions)

    def subject(self, person: int | None) -> Subject | None:
        return next((subject for subject in self.subjects if subject.id == person), None)


@dataclass
class _Followed:
    windows: dict[str, Window]
    alarms: PersonAlarms
    last_present: float
    is_unseen: bool = False

    def take_windows(self, other: "_Followed", names: Iterable[str]) -> None:
        for name in names:
            self.windows[name].restore(other.windows[name].memory())


class Decider:
    """Takes the scenes of one recording, in order of time. `old_meaning` is that of logs before format 3."""

    def __init__(self, rules: RuleSet, *, old_meaning: bool = False) -> None:
        self.rules = rules
        self.time: float | None = None
        self._old_meaning = old_meaning
        self._followed: dict[int | None, _Followed] = {}  # in the order of their arrival
        self._forgotten: set[int] = set()
        self._room = RoomAlarms(rules)
        names = [NOT_WATCHED, *(alarm.name for alarm in rules.all_alarms)]
        self._urgency = {name: PRIORITIES.index(priority_of(rules, name)) for name in names}
        self._inputs = {fact.name: rules.with_inputs([fact.name], through_windows=True) for fact in rules.derived_facts}
        self._cached_states: dict[bytes, tuple[int, frozenset[int]]] = {}

    def decide(self, time: float, scene: Scene) -> Decision:
        people = self._remembered(scene)
        present: dict[int | None, Person | None] = {person.id: person for person in people} or {None: None}
        self._admit(time, present)
        stale = self._resting_on(scene.stale)
        samples = {key: self._sample(time, scene, person, stale) for key, person in present.items()}
        lost_in_alarm = []
        for key, followed in list(self._followed.items()):
            if key in present:
                followed.last_present = time
                followed.is_unseen = not samples[key].is_seen
            elif followed.is_unseen or time - followed.last_present > MISSING_SECONDS + EDGE_SECONDS:
                if followed.is_unseen and followed.alarms.since:
                    lost_in_alarm.append(key)
                del self._followed[key]
                continue
            followed.alarms.step(time, samples.get(key), scene.minute)
        doubtful = {name for followed in self._followed.values() for name in followed.alarms.doubtful}
        self._room.step(time, list(samples.values()), scene.minute, is_blind=scene.has_fault or bool(doubtful))
        self.time = time

        conditions = [Condition(name, None, since) for name, since in self._room.since.items()]
        conditions += [Condition(NOT_WATCHED, key, time) for key in lost_in_alarm]
        for key, followed in self._followed.items():
            conditions += [Condition(name, key, since) for name, since in followed.alarms.since.items()]
        conditions.sort(key=lambda each: (self._urgency[each.name], each.since, each.name, each.person or 0))
        subjects = [self._subject(key, present[key], sample) for key, sample in samples.items()]
        subjects.sort(key=self._urgency_of)
        return Decision(subjects, conditions, sorted(doubtful | self._room.doubtful))

    @property
    def people(self) -> list[int]:
        """The ids of those whom it follows."""
        return [key for key in self._followed if key is not None]

    def memory(self) -> Memory:
        """All that later decisions depend on."""
        people = [
            {
                "person": key,
                "last_present": followed.last_present,
                "is_unseen": followed.is_unseen,
                "windows": {name: window.memory() for name, window in followed.windows.items()},
                **followed.alarms.memory(),
            }
            for key, followed in self._followed.items()
        ]
        return {"time": self.time, "people": people, "forgotten": sorted(self._forgotten), "room": self._room.memory()}

    def restore(self, memory: Memory) -> None:
        """The memory may be of other rules. What they share by name is kept, and the rest starts afresh."""
        time = self.time = memory["time"]
        if time is None:
            return
        self._forgotten = set(memory["forgotten"])
        self._room.restore(memory["room"], time)
        for stored in memory["people"]:
            followed = self._new_followed(stored["last_present"])
            followed.is_unseen = stored["is_unseen"]
            followed.alarms.restore(stored, time)
            for name, window in followed.windows.items():
                if name in stored["windows"]:
                    window.restore(stored["windows"][name])
            self._followed[stored["person"]] = followed

    def _remembered(self, scene: Scene) -> list[Person]:
        """The people who count. Whoever has been out of sight for longer than the tracking says is forgotten."""
        tracking = self.rules.tracking
        forgotten = set()
        for person in scene.people:
            followed = self._followed.get(person.id)
            is_in_alarm = followed is not None and bool(followed.alarms.since)
            limit = tracking.remember_in_alarm if is_in_alarm else tracking.remember
            if person.unseen > limit or (person.unseen and person.id in self._forgotten):
                forgotten.add(person.id)
                if followed:
                    followed.is_unseen = True
        self._forgotten = forgotten
        return [person for person in scene.people if person.id not in forgotten]

    def _admit(self, time: float, present: Mapping[int | None, Person | None]) -> None:
        """A new id that comes just as another goes may be the same person, so it takes over their windows and waits.

        Anyone else who was not there a moment ago takes over the windows that are about the room.
        """
        last_present = [key for key, followed in self._followed.items() if followed.last_present == self.time]
        departed = [key for key in last_present if key not in present]
        for key, person in present.items():
            if key in last_present:
                continue
            is_new = key not in self._followed
            if is_new:
                self._followed[key] = self._new_followed(time)
            followed = self._followed[key]
            if is_new and departed:
                predecessor = departed.pop(0)
                followed.take_windows(self._followed[predecessor], followed.windows)
                if None not in (key, predecessor):
                    followed.alarms.take_waits(self._followed[predecessor].alarms)
            elif last_present:
                own_facts = person.facts.keys() - self._inputs.keys() if person else set()
                of_room = [name for name in followed.windows if self._inputs[name].isdisjoint(own_facts)]
                followed.take_windows(self._followed[last_present[0]], of_room)

    def _new_followed(self, time: float) -> _Followed:
        old_meaning = self._old_meaning
        windows = {fact.name: Window(fact, old_meaning=old_meaning) for fact in self.rules.facts if fact.is_window}
        alarms = PersonAlarms(self.rules, is_newcomer=self.time is not None, old_meaning=old_meaning)
        return _Followed(windows, alarms, time)

    def _resting_on(self, facts: Set[str]) -> frozenset[str]:
        derived = [name for name, inputs in self._inputs.items() if not inputs.isdisjoint(facts)]
        return frozenset([*facts, *derived])

    def _sample(self, time: float, scene: Scene, person: Person | None, stale: Set[str]) -> Sample:
        rules = self.rules
        given = scene.facts_of(person)
        values = np.array([given.get(name, np.nan) for name in rules.fact_names], dtype=float)
        windows = self._followed[person.id if person else None].windows
        for fact in rules.derived_facts:
            if fact.is_combined:
                value = float(combined_values(rules, fact, values))
            else:
                value = windows[fact.name].step(time, float(literal_truth(rules, fact.inputs[0], values)))
            values[rules.fact_index[fact.name]] = value
        state, possible = self._states(values)
        if stale:  # the rules took each for an empty cell, and it may be anything
            possible |= self._states(self._with_unknown(values, stale))[1]
        return Sample(values, state, possible, is_seen=not (person and person.unseen), stale=stale)

    def _with_unknown(self, values: np.ndarray, facts: Set[str]) -> np.ndarray:
        rules = self.rules
        values = np.where([name in facts for name in rules.fact_names], np.nan, values)
        for fact in rules.derived_facts:
            if fact.is_combined:
                values[rules.fact_index[fact.name]] = combined_values(rules, fact, values)
        return values

    def _states(self, values: np.ndarray) -> tuple[int, frozenset[int]]:
        """A still room or a dead camera gives the same row again and again, and unknown facts are slow to search."""
        key = values.tobytes()
        if key not in self._cached_states:
            if len(self._cached_states) >= _MOST_CACHED_ROWS:
                self._cached_states.clear()
            state = int(winners(self.rules, values[None])[0])
            possible = [self.rules.state_names[state]]
            if np.isnan(values).any():
                (possible,) = possible_by_row(self.rules, values[None], SEARCH_SECONDS)
            self._cached_states[key] = (state, frozenset(map(self.rules.state_index, possible)))
        return self._cached_states[key]

    def _subject(self, key: int | None, person: Person | None, sample: Sample) -> Subject:
        names = self.rules.state_names
        alarms = self._followed[key].alarms
        possible = [names[state] for state in sorted(sample.possible)]
        tracked_state = names[alarms.tracker.tracked]
        return Subject(person, sample.values, names[sample.state], tracked_state, possible, alarms.holding)

    def _urgency_of(self, subject: Subject) -> tuple[int, bool]:
        on = self._followed[subject.id].alarms.since
        keys = [(self._urgency[name], name not in on) for name in {*on, *subject.holding}]
        return min(keys, default=(len(PRIORITIES), True))


def priority_of(rules: RuleSet, alarm: str) -> str:
    return _NOT_WATCHED_PRIORITY if alarm == NOT_WATCHED else rules.alarm(alarm).priority
