"""What a restart takes from a log's file: the open alarms, the Decider's memory, and the events still to deliver."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from logipar.decide import Decider
from logipar.errors import InputError
from logipar.monitor.alarms import Alarms
from logipar.monitor.log.chain import BrokenLogError, ChainReader, Event, Line, Record, has_events, record_type
from logipar.monitor.log.moments import ColumnFacts, engine_time, people_of
from logipar.monitor.log.old_formats import FIRST_WITH_PEOPLE
from logipar.monitor.log.reading import Decoder
from logipar.ruleset import RuleSet
from logipar.scene import Person

BULKY_KEYS = ("why", "counterfactual", "figure", "facts", "latched")

_DELIVERED_KINDS = ("alarm", "escalated", "acknowledged", "alarm_ended")
_MOST_UNDELIVERED = 200
_CHECKPOINT = re.compile(rb'\{"line":\d+,"type":"(day|start|checkpoint)","format":3,')


class Undelivered:
    """The events about alarms that the broker has not accepted."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events = {event["id"]: event for event in events}

    def add(self, event: Event) -> None:
        if event["event"] in _DELIVERED_KINDS:
            self.events[event["id"]] = without_bulk(event)
        if len(self.events) > _MOST_UNDELIVERED:
            del self.events[next(iter(self.events))]

    def remove(self, ids: Iterable[str]) -> None:
        for event_id in ids:
            self.events.pop(event_id, None)


def without_bulk(event: Event) -> Event:
    return {key: value for key, value in event.items() if key not in BULKY_KEYS}


@dataclass
class Recovered:
    """How the log ends."""

    alarms: Alarms = field(default_factory=Alarms)
    undelivered: Undelivered = field(default_factory=Undelivered)
    run: Record | None = None
    has_stopped: bool = True
    seconds: float = 0.0  # into that run
    clock: str | None = None
    checkpoint: Record | None = None
    moments: list[Record] = field(default_factory=list)  # since the checkpoint

    def take(self, record: Record) -> None:
        if record["type"] == "start" and record["lost"]:
            self.take_events(record["lost"]["events"])
        if "open" in record:
            self.alarms.restore(record["open"])
            self.undelivered = Undelivered(record.get("undelivered", ()))
        if record.get("run"):
            self.run = record["run"]
            self.has_stopped = False
            self.seconds = record.get("time", 0.0)
        if "memory" in record:
            self.checkpoint = record
            self.moments = []
        if record["type"] == "moment":
            self.moments.append(record)
        self.has_stopped |= record["type"] == "stop"
        self.seconds = max(self.seconds, record.get("time", 0.0))
        self.clock = record["clock"]
        self.take_events(record["events"])
        self.undelivered.remove(record.get("delivered", ()))

    def take_events(self, events: Iterable[Event]) -> None:
        for event in events:
            self.alarms.apply(event)
            if self.run and self.run.get("has_broker"):
                self.undelivered.add(event)

    def decider(self, rules: RuleSet) -> Decider | None:
        """As the last moment left it. None if the log cannot tell, or lacks a column that these rules need."""
        if self.checkpoint is None or self.run is None or self.run["format"] < FIRST_WITH_PEOPLE:
            return None
        decider = Decider(rules)
        columns = ColumnFacts(rules, self.run["columns"])
        try:
            if self.checkpoint["memory"]:
                decider.restore(self.checkpoint["memory"])
            for moment in self.moments:
                decider.decide(engine_time(self.run, moment["time"]), columns.scene_of(moment))
        except InputError:
            return None
        return None if decider.time is None else decider

    def people(self) -> list[Person]:
        if self.moments:
            return people_of(self.moments[-1]["scene"]["people"])
        return people_of(self.checkpoint.get("people", {})) if self.checkpoint else []


def recover(path: Path, chain: ChainReader, event_offsets: list[int]) -> Recovered:
    """Check the whole chain, and read it from its last checkpoint. Add where each line with events begins."""
    lines: list[Line] = []
    has_checkpoint = False
    for line in chain:
        kind = record_type(line.text)
        if _CHECKPOINT.match(line.text):
            has_checkpoint = True
            lines = []
        is_listed = kind == "start" or has_events(line.text)
        if is_listed:
            event_offsets.append(line.offset)
        if has_checkpoint or is_listed or kind != "moment":
            lines.append(line)
    if chain.last_line.number and chain.last_line is not lines[-1]:  # the next run reads its clock
        lines.append(chain.last_line)
    recovered = Recovered()
    decoder = Decoder()
    for line in lines:
        for record in decoder.records(path, line):
            recovered.take(record)
    return recovered


def salvage(path: Path) -> Recovered:
    """The open alarms of a damaged file, from each line that can still be read. Its moments are not trusted."""
    recovered = Recovered()
    decoder = Decoder()
    for line in _lines_with_alarms(path):
        with suppress(BrokenLogError):
            for record in decoder.records(path, line):
                recovered.take(record)
    recovered.checkpoint = None
    recovered.moments = []
    return recovered


def _lines_with_alarms(path: Path) -> Iterator[Line]:
    with path.open("rb") as file:
        for number, text in enumerate(file, 1):
            if has_events(text) or record_type(text) in ("day", "start", "checkpoint", "stop"):
                yield Line(number, text=text)
