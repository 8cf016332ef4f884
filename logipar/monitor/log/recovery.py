"""What a restart takes from a log's file: the open alarms, the Decider's memory, and the events still to deliver."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from logipar.decide import Decider
from logipar.errors import InputError
from logipar.monitor.alarms import Alarms
from logipar.monitor.log.chain import (
    BrokenLogError,
    ChainReader,
    Event,
    Line,
    Record,
    has_events,
    record_type,
    sound_lines,
)
from logipar.monitor.log.moments import ColumnFacts, as_last_known, engine_time, people_of
from logipar.monitor.log.old_formats import FIRST_WITH_PEOPLE
from logipar.monitor.log.reading import Decoder
from logipar.ruleset import RuleSet
from logipar.scene import Person

BULKY_KEYS = ("why", "counterfactual", "figure", "facts", "latched")
NO_START = (0, "")

_DELIVERED_KINDS = ("alarm", "escalated", "acknowledged", "answer_undone", "alarm_ended", "log_damaged")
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


class Break(NamedTuple):
    """The time for which a room was not watched."""

    seconds: float | None = 0.0  # None if the clock was set back in it
    was_planned: bool = True


@dataclass
class Recovered:
    """How the log ends."""

    alarms: Alarms = field(default_factory=Alarms)
    undelivered: Undelivered = field(default_factory=Undelivered)
    run: Record | None = None
    break_so_far: Break = field(default_factory=Break)  # at `clock`
    untold_damage: Record | None = None  # no start record has told of it yet
    last_start: tuple[int, str] = NO_START  # its line's number and hash
    seconds: float = 0.0  # into that run
    clock: str | None = None
    checkpoint: Record | None = None
    moments: list[Record] = field(default_factory=list)  # since the checkpoint

    def take(self, record: Record) -> None:
        if record["type"] == "start" and record["lost"]:
            self.take_events(record["lost"]["events"])
        if record["type"] == "start":
            self.last_start = (record["line"], record["hash"])
        if "open" in record:
            self.alarms.restore(record["open"])
            self.undelivered = Undelivered(record.get("undelivered", ()))
        if record.get("run"):
            self.run = record["run"]
            self.break_so_far = Break(was_planned=False)
            self.seconds = record.get("time", 0.0)
            self.untold_damage = None
        if "break" in record:  # a restart began this file, and may have been killed before its start record
            self.break_so_far = Break(**record["break"])
            self.seconds = record["time"]
            self.untold_damage = record.get("damage")
        if "memory" in record:
            self.checkpoint = record
            self.moments = []
        if record["type"] == "moment":
            self.moments.append(record)
        if record["type"] == "stop":
            self.break_so_far = Break(was_planned=True)
        self.seconds = max(self.seconds, record.get("time", 0.0))
        self.clock = record["clock"]
        self.take_events(record["events"])
        self.undelivered.remove(record.get("delivered", ()))

    def take_events(self, events: Iterable[Event]) -> None:
        for event in events:
            self.alarms.apply(event)
            if self.run is None or self.run.get("has_broker"):  # None if its start record is damaged
                self.undelivered.add(event)

    def seconds_until(self, now: datetime) -> float | None:
        """From the last record. None if the clock has been set back since."""
        seconds = (now - datetime.fromisoformat(self.clock)).total_seconds() if self.clock else 0.0
        return seconds if seconds >= 0 else None

    def break_until(self, now: datetime) -> Break:
        before = self.break_so_far.seconds
        since = self.seconds_until(now)
        return self.break_so_far._replace(seconds=None if before is None or since is None else before + since)

    def decider(self, rules: RuleSet) -> Decider | None:
        """As the last moment left it. None if the log cannot tell, or lacks a column that these rules need."""
        if self.checkpoint is None or (self.run and self.run["format"] < FIRST_WITH_PEOPLE):
            return None
        decider = Decider(rules)
        try:
            if self.checkpoint["memory"]:
                decider.restore(self.checkpoint["memory"])
            if self.run:
                columns = ColumnFacts(rules, self.run["columns"])
                for moment in self.moments:
                    decider.decide(engine_time(self.run, moment["time"]), columns.scene_of(moment))
        except InputError:
            return None
        return None if decider.time is None else decider

    def people(self) -> list[Person]:
        """Those of the last moment, as they were last known."""
        people = people_of(self.checkpoint.get("people", {})) if self.checkpoint else []
        for moment in self.moments:
            people = as_last_known(people_of(moment["scene"]["people"]), people)
        return people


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


def salvage(paths: Iterable[Path]) -> Recovered:
    """The open alarms of damaged files, from each line that is sound. Their moments are not trusted."""
    recovered = Recovered()
    decoder = Decoder()
    last_line = None
    for path in paths:
        with path.open("rb") as file:
            for last_line in sound_lines(file):
                if has_events(last_line.text) or record_type(last_line.text) not in ("moment", "moments"):
                    with suppress(BrokenLogError):
                        for record in decoder.records(path, last_line):
                            recovered.take(record)
    if last_line:
        recovered.clock = json.loads(last_line.text)["clock"]
        kind = record_type(last_line.text)
        if kind != "day":  # the start record may be the damaged line
            recovered.break_so_far = Break(was_planned=kind == "stop")
    recovered.checkpoint = None
    recovered.moments = []
    return recovered
