"""A room's sensors over time: each one's latest reading, for as long as it can be trusted."""

import math
import threading
import time
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from logipar.errors import InputError, suggest
from logipar.model.given_cells import unexpected_cell
from logipar.progress import log
from logipar.ruleset import RuleSet
from logipar.ruleset.columns import Cell
from logipar.text import duration_text
from logipar.ward.payloads import MissingKeyError, parse_payload, says_online, stated_time
from logipar.ward.sensor_entry import SensorEntry

_SECONDS_BETWEEN_WARNINGS = 60


class SensorReadings(NamedTuple):
    facts: dict[str, float]  # NaN is unknown
    cells: dict[str, Cell]  # None is empty
    stale: list[str]


class Heard(NamedTuple):
    """What a message gave a sensor."""

    sensor: str
    topic: str
    value: Cell = None
    problem: str | None = None  # it follows "a message came, but"
    is_passed_over: bool = False  # whether the last reading still holds


class _Reading(NamedTuple):
    value: Cell
    stale_at: float
    payload: bytes
    stated: float | None  # the time that its message gave


class RoomSensors:
    """Any thread may call it. `clock` gives seconds, and `wall_clock` the seconds since 1970."""

    def __init__(
        self,
        entries: Mapping[str, SensorEntry],
        rules: RuleSet,
        categories: Mapping[str, Collection[str]] | None = None,
        *,
        clock: Callable[[], float] = time.monotonic,
        wall_clock: Callable[[], float] = time.time,
    ) -> None:
        self.entries = dict(entries)
        self._rules = rules
        self._categories = categories or {}  # by column, the cells that training saw
        self._clock = clock
        self._wall_clock = wall_clock
        self._supplied = [fact.name for fact in rules.facts if fact.supplied]
        self.columns = tuple(name for name in entries if name in rules.columns)
        self.facts = tuple(name for name in entries if name in self._supplied and name not in self.columns)
        # A broker sends what it retains in the order of subscribing, and a dead device must be known as such first.
        availability_topics = [topic for entry in entries.values() for topic in entry.availability]
        self.topics = tuple(dict.fromkeys([*availability_topics, *(entry.topic for entry in entries.values())]))
        self._lock = threading.Lock()
        self._readings: dict[str, _Reading] = {}
        self._readings_before_break: dict[str, _Reading] = {}
        self._offline_topics: set[str] = set()
        self._last_read: dict[str, Cell] = {}
        self._unread_flips: dict[str, _Reading] = {}  # a fact may flip, and flip back, between two moments
        self._warned_at: dict[str, float] = {}

    def problems(self) -> list[str]:
        """Each way in which the entries do not fit the rules."""
        problems = []
        for name, entry in self.entries.items():
            problem = entry.problem(is_column=name in self.columns)
            if name not in self.columns + self.facts:
                options = suggest(name, [*self._supplied, *self._rules.columns])
                problem = f"the rules have no such supplied fact or column. {options}"
            if problem:
                problems.append(f"sensors.{name}: {problem}")
        return problems

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        """Take a message, and warn of what is wrong with it."""
        for heard in self.hear(topic, payload, retained):
            has_worked = heard.sensor in self._readings or heard.sensor in self._readings_before_break
            if heard.problem and not (heard.is_passed_over and has_worked):
                self._warn(heard)

    def hear(self, topic: str, payload: bytes, retained: bool) -> list[Heard]:
        """Take a message. All the sensors that share it change at the same moment."""
        heard = []
        with self._lock:
            for name in self.facts + self.columns:
                entry = self.entries[name]
                if topic in entry.availability:
                    heard += self._hear_availability(name, topic, payload)
                if topic == entry.topic:
                    heard.append(self._hear_reading(name, payload, retained))
        return heard

    def disconnect(self) -> None:
        """Whatever the devices send from now on is missed, so no reading holds."""
        with self._lock:
            self._readings_before_break |= self._readings
            self._readings = {}
            self._offline_topics = set()

    def read(self) -> SensorReadings:
        """Call it once for each moment."""
        now = self._clock()
        with self._lock:
            readings = self._readings | self._unread_flips
            fresh = {
                name: reading.value
                for name, reading in readings.items()
                if now <= reading.stale_at and not self._is_offline(name)
            }
            self._unread_flips = {}
            self._last_read = fresh
        facts = {}
        for name in self.facts:
            value = fresh.get(name)
            facts[name] = value if isinstance(value, float) else math.nan
        cells = {name: fresh.get(name) for name in self.columns}
        stale = [name for name in self.facts + self.columns if fresh.get(name) is None]
        return SensorReadings(facts, cells, stale)

    def _is_offline(self, name: str) -> bool:
        return not self._offline_topics.isdisjoint(self.entries[name].availability)

    def _hear_availability(self, name: str, topic: str, payload: bytes) -> list[Heard]:
        try:
            is_online = says_online(parse_payload(payload))
        except InputError:
            is_online = False
        if is_online:
            self._offline_topics.discard(topic)
            return []
        self._offline_topics.add(topic)
        if name in self._readings:
            self._readings[name] = self._readings[name]._replace(stale_at=-math.inf)
        return [Heard(name, topic, problem="it does not say that the device is online")]

    def _hear_reading(self, name: str, payload: bytes, retained: bool) -> Heard:
        entry = self.entries[name]
        stale_at = self._clock() + entry.stale_after
        problem = None
        try:
            content = parse_payload(payload)
            stated = stated_time(content, entry.key, retained=retained)
            value = entry.truth(content) if name in self.facts else entry.cell(content, self._rules.columns[name])
        except MissingKeyError as error:
            return Heard(name, entry.topic, problem=str(error), is_passed_over=True)
        except InputError as error:
            problem = str(error)
            value = None  # the last reading no longer holds
            stated = None
        age = 0.0 if stated is None else max(0.0, self._wall_clock() - stated)
        if self._is_replayed(name, stated):
            problem = "its own time says that it is no newer than one before it"
            return Heard(name, entry.topic, problem=problem, is_passed_over=True)
        if age > entry.stale_after:
            problem = f"its own time says that it is {duration_text(age)} old; check the device, and the clocks"
            return Heard(name, entry.topic, problem=problem, is_passed_over=True)
        if name in self.columns and value is not None:
            problem = unexpected_cell(self._rules.columns[name], value, self._categories.get(name, ()))
        if retained and (not entry.retained or name in self._readings or self._is_offline(name)):
            return Heard(name, entry.topic, value, problem, is_passed_over=True)

        reading = _Reading(value, stale_at - age, payload, stated)
        earlier = self._readings_before_break.get(name)
        if retained and earlier and earlier.payload == payload:  # each new connection would renew a dead device's
            reading = earlier
        self._readings[name] = reading
        if name in self.facts and {value, self._last_read.get(name)} == {0.0, 1.0}:
            self._unread_flips[name] = reading
        return Heard(name, entry.topic, value, problem)

    def _is_replayed(self, name: str, stated: float | None) -> bool:
        """A stamp that lay in the future would hold back all that follow it, so it does not count."""
        last = self._readings.get(name) or self._readings_before_break.get(name)
        if stated is None or last is None or last.stated is None or last.stated > self._wall_clock():
            return False
        has_been_offline = last.stale_at == -math.inf
        return stated < last.stated or (stated == last.stated and has_been_offline)

    def _warn(self, heard: Heard) -> None:
        now = self._clock()
        if now - self._warned_at.get(heard.sensor, -math.inf) >= _SECONDS_BETWEEN_WARNINGS:
            self._warned_at[heard.sensor] = now
            trouble = "has no reading" if heard.value is None else "may be misread"
            log.warning(
                "Sensor %s %s: a message on %s came, but %s.", heard.sensor, trouble, heard.topic, heard.problem
            )
