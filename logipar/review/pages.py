"""Incidents and handovers as HTML, for the board and for a file, and a handover as a table."""

import json
import math
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from logipar.data.tables.csv_text import csv_text
from logipar.review.handover import NO_OUTCOME, RESULTS, WAITING, Handover, result_of
from logipar.review.incident import Incident
from logipar.text import duration_text, in_words

STYLE_SHEET = Path(__file__).with_name("review.css")
ACTIVITY_WORDS = {
    "in_bed": "In bed",
    "on_the_edge": "On the bed's edge",
    "up": "Up",
    "out": "Out of the room, or not found",
    "on_the_floor": "On the floor",
    "other": "Another state",
    "paused": "Paused",
    "not_watched": "Not watched",
}
RESULT_WORDS = {
    "real": "Real",
    "assisted": "Assisted",
    "false": "False alarm",
    NO_OUTCOME: "No outcome",
    WAITING: "Waiting",
}

_MOST_REPLAY_MOMENTS = 2000
_TICK_SECONDS = (10, 30, 60, 300, 600, 1800, 3600, 2 * 3600, 6 * 3600, 86400, 7 * 86400, 91 * 86400)
_MOST_TICKS = 7
_DAY_SECONDS = 86400

_PAGES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters |= {"in_words": in_words, "result_of": result_of}
_PAGES.filters["duration"] = lambda seconds: "" if seconds is None else duration_text(seconds) if seconds else "0"
_PAGES.globals |= {"ACTIVITY_WORDS": ACTIVITY_WORDS, "RESULT_WORDS": RESULT_WORDS}


def handover_html(handover: Handover, zone: tzinfo | None, *, stands_alone: bool = False) -> str:
    """`zone` None is the machine's."""
    return _PAGES.get_template("handover.html").render(
        handover=handover,
        axis=_Axis(handover.since, handover.until, zone),
        style=STYLE_SHEET.read_text(encoding="utf-8") if stands_alone else None,
    )


def incident_html(incident: Incident, zone: tzinfo | None) -> str:
    axis = _Axis(incident.start, incident.end, zone)
    moments = [(axis.share(clock), axis.time_of_day(clock), figures) for clock, figures in incident.replay.moments]
    moments = [moment for moment in moments if 0 <= moment[0] <= 1]
    replay = {
        "seconds": axis.seconds,
        "raised": axis.share(incident.alarm.clock),
        "beds": incident.replay.beds,
        "moments": moments[:: math.ceil(len(moments) / _MOST_REPLAY_MOMENTS) or 1],
    }
    has_figures = any(figures for _, _, figures in moments)
    return _PAGES.get_template("incident.html").render(
        incident=incident, alarm=incident.alarm, axis=axis, replay=json.dumps(replay) if has_figures else None
    )


def handover_csv(handover: Handover) -> str:
    import pandas as pd

    return csv_text(pd.DataFrame(_rows(handover)))


def _rows(handover: Handover) -> list[dict[str, Any]]:
    """One for each room, with the same columns."""
    kinds = dict.fromkeys(kind for room in handover.rooms for kind in room.by_kind)
    return [
        {
            "room": room.room,
            "since": handover.since.isoformat(timespec="seconds"),
            "until": handover.until.isoformat(timespec="seconds"),
            **{f"seconds_{activity}": room.seconds[activity] for activity in ACTIVITY_WORDS},
            "exits": room.exits,
            "alarms": room.alarms.count,
            **{result: room.alarms.results[result] for result in RESULTS},
            "escalated": room.alarms.escalated,
            "median_seconds_to_answer": room.alarms.median_seconds,
            "longest_seconds_to_answer": room.alarms.longest_seconds,
            "held_back": sum(room.held_back.values()),
            "unusual": ". ".join(room.unusual or ()),
            **{f"alarms: {kind}": room.by_kind[kind].count if kind in room.by_kind else 0 for kind in kinds},
        }
        for room in handover.rooms
    ]


class _Axis:
    """A period, as a page shows it. Its methods take a time, or a clock as the log gives it."""

    def __init__(self, start: datetime, end: datetime, zone: tzinfo | None) -> None:
        self.seconds = max((end - start).total_seconds(), 1.0)
        self._start = start
        self._zone = zone

    def share(self, time: datetime | str) -> float:
        return round((self._local(time) - self._start).total_seconds() / self.seconds, 5)

    def time_of_day(self, time: datetime | str) -> str:
        return f"{self._local(time):%H:%M:%S}"

    def date_and_time(self, time: datetime | str) -> str:
        return f"{self._local(time):%a %Y-%m-%d %H:%M:%S %Z}"

    def ticks(self) -> list[tuple[float, str]]:
        """Round times, each with its share of the period."""
        step = next((step for step in _TICK_SECONDS if self.seconds / step <= _MOST_TICKS), self.seconds / _MOST_TICKS)
        start = self._local(self._start)
        since_midnight = (start - start.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()
        first = -since_midnight % min(step, _DAY_SECONDS)
        times = [self._start + timedelta(seconds=first + step * number) for number in range(_MOST_TICKS + 1)]
        form = "%m-%d" if step >= _DAY_SECONDS else "%H:%M" if step >= 60 else "%H:%M:%S"
        return [(self.share(time), self._local(time).strftime(form)) for time in times if self.share(time) < 1]

    def _local(self, time: datetime | str) -> datetime:
        return (datetime.fromisoformat(time) if isinstance(time, str) else time).astimezone(self._zone)
