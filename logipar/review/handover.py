"""A shift, summed up for each room. Time that was not watched is never counted as anything else."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from logipar.monitor.log.day_summaries import Activity, summaries_since
from logipar.monitor.log.history import PastAlarm, past_alarms
from logipar.monitor.requests import OUTCOMES
from logipar.text import counted, in_words

NO_OUTCOME = "no_outcome"
WAITING = "waiting"
RESULTS = (*OUTCOMES, NO_OUTCOME, WAITING)  # each alarm has just one

_STRIP_PARTS = 720
_SHOWN_IF_ANY = (Activity.NOT_WATCHED, Activity.ON_THE_FLOOR)  # in a strip's part, however short they were
_LEAST_SECONDS_SHOWN = 3.0  # a new day's file, or a new policy, leaves a gap of one moment
_LEAST_SECONDS_UP = 5.0  # for an exit. Less is more often a misreading
_MOST_SECONDS_UNSEEN = 15.0  # between the bed and the feet. After more, nobody knows how often they got up

_DAY = timedelta(days=1)
_DAYS_COMPARED = 7
_LEAST_DAYS_COMPARED = 3
_LEAST_SHARE_SEEN = 0.5  # of a shift, to be compared
_IN_BED_MARGIN = 0.15  # of the time that was seen, beyond any day of the week
_COUNT_MARGIN = 2


@dataclass(frozen=True)
class AlarmFigures:
    count: int
    results: dict[str, int]
    escalated: int
    median_seconds: float | None  # to the answer
    longest_seconds: float | None

    @classmethod
    def of(cls, alarms: Sequence[PastAlarm]) -> "AlarmFigures":
        results = Counter(map(result_of, alarms))
        waits = [seconds for alarm in alarms if (seconds := alarm.seconds_to_answer) is not None]
        return cls(
            count=len(alarms),
            results={result: results[result] for result in RESULTS},
            escalated=sum(alarm.escalated for alarm in alarms),
            median_seconds=statistics.median(waits) if waits else None,
            longest_seconds=max(waits, default=None),
        )


@dataclass(frozen=True)
class RoomShift:
    room: str
    seconds: dict[str, float]  # by activity. They add up to the shift
    exits: int
    alarms: AlarmFigures
    by_kind: dict[str, AlarmFigures]  # by the alarm's words
    held_back: dict[str, int]  # by a pause; likewise
    unusual: list[str] | None  # how it differs from the last week. None if that cannot be told
    strip: list[tuple[float, float, str]]  # from and until, as shares of the shift, and the activity


@dataclass(frozen=True)
class Handover:
    since: datetime
    until: datetime
    rooms: list[RoomShift]
    alarms: AlarmFigures


def result_of(alarm: PastAlarm) -> str:
    return WAITING if alarm.acknowledged is None else alarm.outcome or NO_OUTCOME


def hand_over(
    folders: Mapping[str, Path], since: datetime, until: datetime, *, keep_summaries: bool = False
) -> Handover:
    """`folders` are the rooms' logs, by name."""
    is_compared = until - since <= _DAY
    read_from = since - _DAYS_COMPARED * _DAY if is_compared else since
    rooms = []
    alarms = []
    for name, folder in folders.items():
        past = _Past(folder, read_from, keep_summaries)
        shift = past.shift(since, until)
        rooms.append(
            RoomShift(
                room=name,
                seconds={activity.name.lower(): round(shift.seconds[activity], 1) for activity in Activity},
                exits=shift.exits,
                alarms=AlarmFigures.of(shift.alarms),
                by_kind=_by_kind(shift.alarms),
                held_back=past.held_back(since, until),
                unusual=_differences(shift, past.week_before(since, until)) if is_compared else None,
                strip=past.strip(since, until),
            )
        )
        alarms += shift.alarms
    return Handover(since, until, rooms, AlarmFigures.of(alarms))


class _Shift(NamedTuple):
    seconds: list[float]  # by Activity
    exits: int
    alarms: list[PastAlarm]

    @property
    def seconds_seen(self) -> float:
        return sum(self.seconds) - self.seconds[Activity.NOT_WATCHED] - self.seconds[Activity.PAUSED]

    @property
    def was_mostly_seen(self) -> bool:
        return self.seconds_seen >= _LEAST_SHARE_SEEN * sum(self.seconds)

    @property
    def share_in_bed(self) -> float:
        return self.seconds[Activity.IN_BED] / self.seconds_seen


class _Past:
    """One room's log from some time on. It is read to its end, where an outcome may have been corrected."""

    def __init__(self, folder: Path, since: datetime, keep_summaries: bool) -> None:
        days = list(summaries_since(folder, since, keep=keep_summaries))
        self._records = [record for day in days for record in day.records]
        self._alarms = [(datetime.fromisoformat(each.clock), each) for each in past_alarms(self._records).values()]
        starts, ends, self._activities = np.array([(0, 0, 0), *(span for day in days for span in day.spans)], float).T
        # After a clock was set back, a time comes twice. Only its first counts.
        self._ends = np.maximum.accumulate(ends)
        self._starts = np.maximum(starts, np.append(0, self._ends[:-1]))
        self._exits = np.array(_exit_times(self._starts, self._ends, self._activities))

    def shift(self, since: datetime, until: datetime) -> _Shift:
        edges = np.array([since.timestamp(), until.timestamp()])
        exits = int(((edges[0] <= self._exits) & (self._exits < edges[1])).sum())
        alarms = [alarm for time, alarm in self._alarms if since <= time < until]
        return _Shift(self._seconds_between(edges)[:, 0].tolist(), exits, alarms)

    def week_before(self, since: datetime, until: datetime) -> list[_Shift]:
        return [self.shift(since - days * _DAY, until - days * _DAY) for days in range(1, _DAYS_COMPARED + 1)]

    def held_back(self, since: datetime, until: datetime) -> dict[str, int]:
        events = [event for record in self._records for event in record["events"] if event["event"] == "held_back"]
        of_shift = [event for event in events if since <= datetime.fromisoformat(event["clock"]) < until]
        return dict(Counter(in_words(event.get("label") or event["name"]) for event in of_shift))

    def strip(self, since: datetime, until: datetime) -> list[tuple[float, float, str]]:
        seconds = self._seconds_between(np.linspace(since.timestamp(), until.timestamp(), _STRIP_PARTS + 1))
        shown = seconds.argmax(axis=0)
        for activity in _SHOWN_IF_ANY:
            shown[seconds[activity] >= _LEAST_SECONDS_SHOWN] = activity
        starts = np.flatnonzero(np.diff(shown, prepend=-1)).tolist()
        return [
            (round(start / _STRIP_PARTS, 4), round(end / _STRIP_PARTS, 4), Activity(shown[start]).name.lower())
            for start, end in zip(starts, [*starts[1:], _STRIP_PARTS], strict=True)
        ]

    def _seconds_between(self, edges: np.ndarray) -> np.ndarray:
        """(activity, part), for the parts between these times."""
        last = np.searchsorted(self._starts, edges, side="right").clip(min=1) - 1
        lengths = self._ends - self._starts
        still_to_come = (self._ends[last] - edges).clip(0, lengths[last])
        seconds = np.zeros((len(Activity), len(edges) - 1))
        for activity in Activity:
            is_it = self._activities == activity
            seconds[activity] = np.diff(np.cumsum(lengths * is_it)[last] - still_to_come * is_it[last])
        seconds[Activity.NOT_WATCHED] = (np.diff(edges) - seconds.sum(axis=0)).clip(min=0)
        return seconds


def _exit_times(starts: np.ndarray, ends: np.ndarray, activities: np.ndarray) -> list[float]:
    """When someone who was in bed came onto their feet, or the floor. A sleeper who is merely lost has not left."""
    times = []
    was_in_bed = False
    seconds_up = 0.0
    last_end = 0.0
    for start, end, activity in zip(starts.tolist(), ends.tolist(), activities.tolist(), strict=True):
        is_lost = activity == Activity.OUT and not seconds_up and end - start > _MOST_SECONDS_UNSEEN
        if is_lost or start - last_end > _MOST_SECONDS_UNSEEN or activity == Activity.PAUSED:
            was_in_bed = False
        last_end = end
        if activity == Activity.IN_BED:
            was_in_bed = True
            seconds_up = 0.0
        elif was_in_bed and (
            activity in (Activity.UP, Activity.ON_THE_FLOOR) or (activity == Activity.OUT and seconds_up)
        ):
            seconds_up += end - start
            if seconds_up >= _LEAST_SECONDS_UP:
                times.append(start)
                was_in_bed = False
    return times


def _by_kind(alarms: Sequence[PastAlarm]) -> dict[str, AlarmFigures]:
    by_label: dict[str, list[PastAlarm]] = {}
    for alarm in alarms:
        by_label.setdefault(in_words(alarm.label), []).append(alarm)
    return {label: AlarmFigures.of(each) for label, each in by_label.items()}


def _differences(shift: _Shift, week: Sequence[_Shift]) -> list[str] | None:
    """From the same hours on each day of the last week."""
    week = [day for day in week if day.was_mostly_seen]
    if len(week) < _LEAST_DAYS_COMPARED or not shift.was_mostly_seen:
        return None
    differences = []
    least, most = min(day.share_in_bed for day in week), max(day.share_in_bed for day in week)
    if not least - _IN_BED_MARGIN <= shift.share_in_bed <= most + _IN_BED_MARGIN:
        differences.append(f"In bed {shift.share_in_bed:.0%} of the time; last week {least:.0%} to {most:.0%}")
    counts = {"exit": [each.exits for each in (shift, *week)], "alarm": [len(each.alarms) for each in (shift, *week)]}
    for noun, (count, *usual) in counts.items():
        if count >= max(usual) + _COUNT_MARGIN:
            differences.append(f"{counted(count, noun)}; last week at most {max(usual)}")
    return differences
