"""Moments as the log holds them. One that decides nothing new is only its time, and what has changed in its scene."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from logipar.decide import Decision
from logipar.monitor.log.chain import Record, clock_text
from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import Condition
from logipar.ruleset.inputs import as_facts
from logipar.scene import Person, Scene

TIME_DECIMALS = 3

_FACT_DECIMALS = 4
_BOX_DECIMALS = 3
_INPUT_KEYS = ("scene", "columns")  # the parts of a moment that may change while its decision does not
_OWN_KEYS = ("time", "delay", "facts", *_INPUT_KEYS)


def rounded(scene: Scene) -> Scene:
    """The rules decide on the very numbers that are logged."""
    people = [replace(person, facts=_rounded_facts(person.facts)) for person in scene.people]
    return replace(scene, facts=_rounded_facts(scene.facts), people=people)


def engine_time(run: Record, seconds: float) -> float:
    """The Decider's time goes on from where the last run stopped, as if there had been no break."""
    return round(run["offset"] + seconds, TIME_DECIMALS) if run["offset"] else seconds


def moment_record(rules: RuleSet, seconds: float, scene: Scene, decision: Decision) -> Record:
    lead = decision.lead
    of_columns = {fact.name for facts in rules.columns.values() for fact in facts}
    return {
        "type": "moment",
        "time": seconds,
        "facts": as_facts(rules, lead.values),
        "state": lead.state,
        "tracked_state": lead.tracked_state,
        "alarm": decision.has_alarm,
        "possible": lead.possible,
        "subjects": [[subject.id, subject.state, subject.tracked_state] for subject in decision.subjects],
        "conditions": [list(condition) for condition in decision.conditions],
        "scene": {
            "facts": _stored_facts({name: value for name, value in scene.facts.items() if name not in of_columns}),
            "people": stored_people(scene.people),
            "minute": scene.minute,
            "has_fault": scene.has_fault,
        },
    }


def stored_people(people: Sequence[Person]) -> Record:
    return {
        str(person.id): {
            "facts": _stored_facts(person.facts),
            "unseen": person.unseen,
            "boxes": {view: [round(share, _BOX_DECIMALS) for share in box] for view, box in person.boxes.items()},
        }
        for person in people
    }


def people_of(stored: Record) -> list[Person]:
    return [
        Person(
            int(key),
            _read_facts(each["facts"]),
            each["unseen"],
            {view: tuple(box) for view, box in each["boxes"].items()},
        )
        for key, each in stored.items()
    ]


def as_last_known(people: Sequence[Person], earlier: Sequence[Person]) -> list[Person]:
    """Each unknown fact takes its earlier value, so that darkness does not wipe what a restart knows of someone."""
    earlier_facts = {person.id: person.facts for person in earlier}
    known = []
    for person in people:
        unknown = {name for name, value in person.facts.items() if math.isnan(value)}
        facts = {name: value for name, value in earlier_facts.get(person.id, {}).items() if name in unknown}
        known.append(replace(person, facts={**person.facts, **facts}) if facts else person)
    return known


def conditions_of(moment: Record) -> list[Condition]:
    return [Condition(*condition) for condition in moment["conditions"]]


class ColumnFacts:
    """The column facts of one run under some rules, as its sensors' cells change."""

    def __init__(self, rules: RuleSet, columns: Mapping[str, Any]) -> None:
        self._rules = rules
        self._columns = columns
        self._cells: Mapping[str, Any] | None = None
        self._facts: dict[str, float] = {}

    def added_to(self, scene: Scene, cells: Mapping[str, Any], stale: Sequence[str]) -> Scene:
        """`cells` are those that sensors give, and `stale` names the sensors that have no reading."""
        if cells != self._cells:
            self._facts = self._rules.record_facts({**self._columns, **cells})
            self._cells = dict(cells)
        stale_facts = {fact.name for column in stale for fact in self._rules.columns.get(column, ())}
        return replace(scene, facts={**scene.facts, **self._facts}, stale=stale_facts)

    def scene_of(self, moment: Record) -> Scene:
        stored = moment["scene"]
        scene = Scene(_read_facts(stored["facts"]), people_of(stored["people"]), stored["minute"])
        scene = replace(scene, has_fault=stored["has_fault"])
        return self.added_to(scene, moment.get("columns", {}), moment.get("stale", ()))


class QuietMoments:
    """Collects the moments that need no record of their own."""

    def __init__(self) -> None:
        self.waiting: list[list[Any]] = []
        self._last: Record | None = None
        self._last_clock = ""  # of the last that waits. The clock may be set before they are written
        self._written_until = 0.0

    @property
    def unwritten_seconds(self) -> float:
        """The watched time that a kill would take from the log now."""
        return self.waiting[-1][0] - self._written_until if self.waiting else 0.0

    def take(self, moment: Record, clock: str) -> bool:
        """Return whether it is collected. If not, the caller writes those that wait, and then this one in full."""
        last, self._last = self._last, moment
        if last is None or _decided(last) != _decided(moment):
            return False
        changes = _changes(_inputs(last), _inputs(moment))
        if changes is None:
            return False
        if not self.waiting:
            self._written_until = last["time"]
        self._last_clock = clock
        self.waiting.append([moment["time"], moment.get("delay"), *([changes] if changes else [])])
        return True

    def record(self) -> Record:
        record = {"type": "moments", "moments": self.waiting, "clock": self._last_clock}
        self.waiting = []
        return record

    def forget(self) -> None:
        """The next moment is written in full, so that a reader can begin there."""
        self._last = None


def expanded(last: Record, record: Record) -> Iterator[Record]:
    """Each of a `moments` record's moments, as a record like `last`, which came before them, but without `facts`."""
    end_clock = datetime.fromisoformat(record["clock"])
    end_time = record["moments"][-1][0]
    moment = {key: value for key, value in last.items() if key not in ("facts", "delay", "delivered")}
    for time, delay, *changes in record["moments"]:
        moment = _changed(moment, changes[0]) if changes else dict(moment)
        clock = clock_text(end_clock - timedelta(seconds=end_time - time))
        moment |= {"line": record["line"], "time": time, "delay": delay, "clock": clock, "events": []}
        yield moment


def _decided(moment: Record) -> Record:
    return {key: value for key, value in moment.items() if key not in _OWN_KEYS}


def _inputs(moment: Record) -> Record:
    return {key: moment[key] for key in _INPUT_KEYS if key in moment}


def _changes(old: Record, new: Record) -> Record | None:
    """The values that differ, nested as they are. None if a key has come or gone."""
    if list(old) != list(new):
        return None
    changes = {}
    for key, value in new.items():
        if value == old[key]:
            continue
        changes[key] = _changes(old[key], value) if isinstance(value, dict) else value
        if isinstance(value, dict) and changes[key] is None:
            return None
    return changes


def _changed(old: Record, changes: Record) -> Record:
    new = dict(old)
    for key, value in changes.items():
        new[key] = _changed(old[key], value) if isinstance(value, dict) else value
    return new


def _rounded_facts(facts: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, _FACT_DECIMALS) for name, value in facts.items()}


def _stored_facts(facts: Mapping[str, float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in facts.items()}


def _read_facts(stored: Mapping[str, float | None]) -> dict[str, float]:
    return {name: math.nan if value is None else value for name, value in stored.items()}
