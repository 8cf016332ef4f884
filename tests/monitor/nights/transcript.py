"""What an onlooker could write down of a night: each step, the events that it put on record, and what was paged."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from tests.monitor.nights.script import Outage, Pause, Resume, World

Event = dict[str, Any]


@dataclass(kw_only=True)
class Step:
    time: float  # true seconds into the night
    events: list[Event] = field(default_factory=list)
    paged: list[Event] = field(default_factory=list)  # what reached the pager just after it
    was_cut: bool = False  # by a kill, so the log may or may not hold it


@dataclass(kw_only=True)
class Moment(Step):
    world: World
    clock: datetime
    clock_step: float  # since the moment before
    who: dict[int, int]  # the true person behind each id that the board shows
    refusals: set[bool]  # whether the disk had refused the last write, before this moment and after it


@dataclass(kw_only=True)
class Request(Step):
    asked: str | Pause | Resume  # an answer is an alarm's id, or "all"
    was_refused: bool = False


@dataclass(kw_only=True)
class Restart(Step):
    """From the end of one run until the next has started."""

    outage: Outage
    spoilt: list[Event]  # the events of a damaged line
