"""The stick figures around each alarm, in a file of its own beside the log. They are not part of the chain."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from logipar.drafts import OWNER_ONLY
from logipar.monitor.alarms import OpenAlarm
from logipar.monitor.live_facts import Figures
from logipar.monitor.log.chain import Record
from logipar.monitor.log.folder import figures_path
from logipar.perception.zones import Zones
from logipar.ruleset.parts import NOT_WATCHED

SECONDS_BEFORE = 60

_FORMAT = 1
_SECONDS_IN_FULL = 300  # an alarm can last for hours, so after this it gets fewer figures
_SECONDS_BETWEEN_LATE_FIGURES = 5.0


class _Moment(NamedTuple):
    seconds: float
    clock: str
    figures: Figures


class FigureKeeper:
    """Takes each moment of one run. A file that cannot be written costs only the replay."""

    def __init__(self, folder: Path, beds: Callable[[], Zones]) -> None:
        """`beds` gives those of the latest moment."""
        self._folder = folder
        self._beds = beds
        self._recent: deque[_Moment] = deque()
        self._written_at: dict[str, float] = {}  # by the id of each alarm that is on

    def take(self, seconds: float, clock: str, figures: Figures, alarms: Iterable[OpenAlarm]) -> None:
        moment = _Moment(seconds, clock, figures)
        self._recent.append(moment)
        while self._recent[0].seconds < seconds - SECONDS_BEFORE:
            self._recent.popleft()
        alarms_on = [alarm for alarm in alarms if alarm.is_on and alarm.name != NOT_WATCHED]
        for alarm in alarms_on:
            is_late = seconds - alarm.raised_at > _SECONDS_IN_FULL
            if alarm.id not in self._written_at:
                beds = [{"view": bed.view, "points": bed.points} for bed in self._beds()]
                self._append(alarm, self._recent, heading=[{"format": _FORMAT, "beds": beds}])
            elif not is_late or seconds - self._written_at[alarm.id] >= _SECONDS_BETWEEN_LATE_FIGURES:
                self._append(alarm, [moment])
        self._written_at = {alarm.id: self._written_at[alarm.id] for alarm in alarms_on}

    def _append(self, alarm: OpenAlarm, moments: Sequence[_Moment], heading: Sequence[Record] = ()) -> None:
        self._written_at[alarm.id] = moments[-1].seconds
        records = [*heading, *({"clock": each.clock, "figures": each.figures.about(alarm.person)} for each in moments)]
        # Each begins its own line, so one that a kill has cut short spoils no other.
        text = "".join("\n" + json.dumps(record, separators=(",", ":")) for record in records)
        path = figures_path(self._folder, alarm.clock, alarm.id)
        with suppress(OSError), open(path, "a", encoding="utf-8", opener=_open_privately) as file:
            file.write(text)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, OWNER_ONLY)


class _Bed(BaseModel):
    view: str | None
    points: list[tuple[float, float]]


class _Figure(BaseModel):
    view: str
    aspect: float
    label: str
    is_subject: bool
    box: tuple[float, float, float, float]
    lines: list[tuple[float, float, float, float]]


class _Line(BaseModel):
    format: Literal[1] | None = None
    beds: list[_Bed] = []
    clock: str | None = None
    figures: list[_Figure] = []


class Replay(NamedTuple):
    beds: list[Record]
    moments: list[tuple[str, list[Record]]]  # each clock, with its figures


def read_figures(folder: Path, alarm_clock: str, alarm_id: str) -> Replay:
    """Empty if none were kept."""
    lines = []
    with suppress(OSError), figures_path(folder, alarm_clock, alarm_id).open("rb") as file:
        for text in file:
            with suppress(ValueError):
                lines.append(_Line.model_validate_json(text).model_dump())
    beds: list[Record] = next((line["beds"] for line in lines if line["beds"]), [])
    return Replay(beds, [(line["clock"], line["figures"]) for line in lines if line["clock"]])
