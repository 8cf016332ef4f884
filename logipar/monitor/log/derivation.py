"""Comparing a log's states and alarms with those that SWI-Prolog derives from its scenes."""

import math

from logipar.errors import InputError
from logipar.monitor.log.chain import BrokenLogError, Record
from logipar.monitor.log.moments import ColumnFacts, conditions_of, engine_time
from logipar.monitor.log.old_formats import FIRST_WITH_PEOPLE
from logipar.monitor.log.reading import Entry
from logipar.monitor.log.records import ImpossibleRecordError
from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import Condition
from logipar.ruleset.inputs import as_scene
from logipar.ruleset.parts import NOT_WATCHED
from logipar.ruleset.timeline import seconds_looked_back
from logipar.scene import Scene
from logipar.symbolic.engines.prolog_engine import Derived, PrologTimeline

_MOMENTS_PER_BATCH = 2000
_MARGIN_SECONDS = 1e-6  # more than the tolerance of a window's edge


class Derivation:
    """One run. Moments wait in a batch for Prolog, so `check_waiting_moments` must be called after the last.

    If a run of an old format began before the log does, its first moments rest on some that are gone. Only their
    `state` is checked, with their windows taken on trust, and they are counted in `not_derived`.
    """

    def __init__(self, prolog: PrologTimeline, run: Record, *, began_earlier: bool) -> None:
        """Prolog must have the memory that the run began with."""
        self.prolog = prolog
        self.not_derived = 0
        self._rules = prolog.rules
        self._run = run
        self._is_old = run["format"] < FIRST_WITH_PEOPLE
        self._columns = ColumnFacts(self._rules, run["columns"])
        self._warm_up = _WarmUp(self._rules) if began_earlier and self._is_old else None
        self._waiting: list[tuple[Entry, Scene]] = []

    def add_moment(self, entry: Entry) -> None:
        try:
            scene = self._columns.scene_of(entry.record)
            if "facts" in entry.record:
                self._check_facts(entry.record, scene)
        except InputError as error:
            raise ImpossibleRecordError(entry.path, entry.line.number, error) from None
        self._waiting.append((entry, scene))
        if len(self._waiting) >= _MOMENTS_PER_BATCH:
            self.check_waiting_moments()

    def check_waiting_moments(self) -> None:
        waiting = self._waiting
        self._waiting = []
        if not waiting:
            return
        times = [engine_time(self._run, entry.record["time"]) for entry, _ in waiting]
        answers = self.prolog.follow(times, [scene for _, scene in waiting])
        for time, (entry, _), derived in zip(times, waiting, answers, strict=True):
            if self._warm_up and self._warm_up.is_over(time, derived.subjects[None][0]):
                self._warm_up = None
            if self._warm_up:
                self.not_derived += 1
                (state,) = self.prolog.classify(as_scene(self._rules, entry.record["facts"])[None])
                _compare(entry, "state", entry.record["state"], state)
            else:
                self._compare_moment(entry, derived)

    def _compare_moment(self, entry: Entry, derived: Derived) -> None:
        moment = entry.record
        _compare(entry, "list of people", {person for person, *_ in moment["subjects"]}, set(derived.subjects))
        lead = moment["subjects"][0][0]
        for person, state, tracked_state in [[lead, moment["state"], moment["tracked_state"]], *moment["subjects"]]:
            whose = "" if person is None else f" of person {person}"
            _compare(entry, f"state{whose}", state, derived.subjects[person][0])
            _compare(entry, f"tracked_state{whose}", tracked_state, derived.subjects[person][1])
        _compare(entry, "alarm", moment["alarm"], any(each.name != NOT_WATCHED for each in derived.conditions))
        if not self._is_old:
            _compare(entry, "list of alarms", _in_words(set(conditions_of(moment))), _in_words(derived.conditions))

    def _check_facts(self, moment: Record, scene: Scene) -> None:
        """A full record repeats its lead's facts, for people to read."""
        if moment["facts"].keys() != self._rules.fact_index.keys():
            raise InputError("its facts are not those of the rules")
        as_scene(self._rules, moment["facts"])
        lead = next((person for person in scene.people if person.id == moment["subjects"][0][0]), None)
        for name, value in scene.facts_of(lead).items():
            is_given = name in moment["facts"] and not self._rules.fact(name).inputs
            if is_given and moment["facts"][name] != (None if math.isnan(value) else value):
                kind = "facts" if self._rules.fact(name).supplied else "column facts"
                raise InputError(f"its {kind} do not follow from the logged columns and scene")


class _WarmUp:
    """Finds the moment from which a timeline that was joined midway must agree with the whole one.

    The windows must fill. Then one state must last for the longest delay, after which it is the tracked one whatever
    came before, and then for the release.
    """

    def __init__(self, rules: RuleSet) -> None:
        names = rules.state_names
        self._window_seconds = seconds_looked_back(rules)
        self._delay = max(rules.tracking.wait(old, new) for old in names for new in names)
        self._release = rules.tracking.release
        self._first_time = math.inf
        self._state: str | None = None
        self._state_since = math.inf
        self._tracked_since = math.inf

    def is_over(self, time: float, state: str) -> bool:
        self._first_time = min(self._first_time, time)
        if time < self._first_time + self._window_seconds + _MARGIN_SECONDS:
            return False
        if state != self._state:
            self._state = state
            self._state_since = time
            self._tracked_since = math.inf
        if time > self._state_since + self._delay:
            self._tracked_since = min(self._tracked_since, time)
        return time >= self._tracked_since + self._release


def _in_words(conditions: set[Condition]) -> list[str]:
    return sorted(f"{name} of {person or 'the room'} since {float(since)}" for name, person, since in conditions)


def _compare(entry: Entry, what: str, logged: object, derived: object) -> None:
    if logged != derived:
        raise BrokenLogError(
            entry.path, entry.line.number, f"its {what} is {logged}, and SWI-Prolog derives {derived}."
        )
