"""The `time`, `start` and `end` of each row, in seconds, whether they are written so or as clock times."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from logipar.data.file_kinds import is_image
from logipar.data.tables.cells import CellReader
from logipar.data.tables.clock_text import (
    DAY_SECONDS,
    is_day_first,
    is_one_day,
    may_start_with_year,
    read_instant,
    read_time_of_day,
)
from logipar.data.tables.numbering import number_distinct
from logipar.data.tables.roles import column_with_role, columns_with_role
from logipar.data.tables.summer_time import possible_changes, with_offsets
from logipar.progress import log
from logipar.ruleset.columns import Column
from logipar.ruleset.durations import read_duration

_ROLES = ("time", "start", "end")
_TWO_PARTS = re.compile(r"\d+:\d\d")
_NO_TIME = "If the column is something else, see --ignore."
_DAY_NUMBERS = (36_526, 60_000)  # as a spreadsheet numbers the days from 2000 to 2064
_MAX_PLAUSIBLE_SECONDS = 1e11  # seconds since 1970 stay below it; milliseconds and 20240331015959 do not
_ZONE_MEND = "Name the time zone, as in --timezone Europe/Berlin, or write each time with its offset."


class Times(NamedTuple):
    """Each array is (row, role), for time, start and end."""

    seconds: np.ndarray  # NaN where there is none
    instants: np.ndarray | None = None  # a datetime where a cell has a date; None if the table has only numbers
    is_time_of_day: bool = False  # whether the seconds count from a midnight


def read_times(reader: CellReader, roles: dict[str, str], zone: ZoneInfo | None) -> Times:
    columns = [column_with_role(roles, role) for role in _ROLES]
    texts = np.full((len(reader.table), len(_ROLES)), None, dtype=object)
    for index, column in enumerate(columns):
        if column is not None:
            texts[:, index] = Column(column, reader.table.cells[column]).texts
    clock = _ClockReader(reader, roles, columns, texts)
    if not clock.has_clock_times():
        seconds = np.column_stack([reader.seconds(column) for column in columns])
        _note_unlikely_seconds(reader.table.name, seconds[~np.isnan(seconds)])
        return Times(seconds)
    return clock.read(zone)


class _ClockReader:
    """Works on all three columns together, so that they share one origin."""

    def __init__(self, reader: CellReader, roles: dict[str, str], columns: list[str | None], texts: np.ndarray) -> None:
        self._reader = reader
        self._roles = roles
        self._columns = columns
        self._texts = texts
        self._distinct = set(texts[texts.astype(bool)].tolist())

    def has_clock_times(self) -> bool:
        """Whether most filled cells are. One such cell among seconds is a mistake."""
        count = sum(":" in text or _is_time(text) for text in self._texts[self._texts.astype(bool)])
        return count > 0 and count >= self._is_filled().sum() / 2

    def read(self, zone: ZoneInfo | None) -> Times:
        day_first = is_day_first(self._distinct)
        instant_of = {text: read_instant(text, day_first=bool(day_first)) for text in self._distinct}
        instants = np.frompyfunc(instant_of.get, 1, 1)(self._texts)
        is_dated = instants.astype(bool)
        if not is_dated.any():
            is_time_of_day = None not in map(read_time_of_day, self._distinct) and not self._names_a_video()
            return Times(self._undated_seconds(), instants, is_time_of_day)

        self._report(self._is_filled() & ~is_dated, f"Write a date and a time, as in 2024-03-31 01:59:00. {_NO_TIME}")
        if may_start_with_year(self._distinct):
            self._report_first(is_dated, "Nothing tells the day from the year. Write dates as in 2024-03-31.")
        elif day_first is None and (zone or not is_one_day(self._distinct)):
            self._report_first(is_dated, "Nothing tells the day from the month. Write dates as in 2024-03-31.")
        if self._names_a_video():
            self._report_first(is_dated, "Nothing tells when its video starts. Write the seconds into the video.")
        is_local = np.frompyfunc(lambda instant: bool(instant) and instant.tzinfo is None, 1, 1)(instants).astype(bool)
        if zone:
            self._add_offsets(instants, is_local, zone)
        elif (is_dated & ~is_local).any():
            self._report_first(is_local, f"It has no offset, and other times do. {_ZONE_MEND}")
            instants[is_local] = None
        else:
            self._check_for_summer_time(instants)
        return Times(self._seconds_from_first(instants), instants)

    def _undated_seconds(self) -> np.ndarray:
        time_of_day = {text: read_time_of_day(text) for text in self._distinct}
        seconds_of = {text: read_duration(text) if time is None else time for text, time in time_of_day.items()}
        seconds = np.frompyfunc(seconds_of.get, 1, 1)(self._texts).astype(float)
        is_bad = self._is_filled() & ~(seconds >= 0)
        self._report(is_bad, f"Write a time as in 23:10:05, or as in 2024-03-31 23:10:05. {_NO_TIME}")
        seconds[is_bad] = np.nan
        if is_bad.any():
            return seconds
        if self._names_a_video() or None in time_of_day.values():
            is_ambiguous = np.isin(self._texts, [text for text in self._distinct if _TWO_PARTS.fullmatch(text)])
            self._report_first(is_ambiguous, "That may be hours or minutes. Write h:mm:ss, or seconds.")
        else:
            for cells in self._by_sequence(~np.isnan(seconds)):
                seconds.flat[cells] = _past_midnight(seconds.flat[cells])
        return seconds

    def _add_offsets(self, instants: np.ndarray, is_local: np.ndarray, zone: ZoneInfo) -> None:
        cells = np.flatnonzero(is_local)
        sequences = [np.searchsorted(cells, of_sequence) for of_sequence in self._by_sequence(is_local)]
        instants[is_local] = with_offsets(instants[is_local], sequences, zone)
        self._report(is_local & ~instants.astype(bool), f"The clocks of {zone} skipped that time. Check --timezone.")

    def _check_for_summer_time(self, instants: np.ndarray) -> None:
        goes_back = np.zeros(instants.shape, dtype=bool)
        may_jump = np.zeros(instants.shape, dtype=bool)
        for cells in self._by_sequence(instants.astype(bool)):
            back, forward = possible_changes(instants.flat[cells].tolist())
            goes_back.flat[cells[back]] = True
            may_jump.flat[cells[forward]] = True
        self._report_first(goes_back, f"The clock goes back here, as at the end of summer time. {_ZONE_MEND}")
        if may_jump.any():
            place = self._reader.table.place(int(may_jump.any(axis=1).argmax()))
            log.warning("%s: if the clocks changed that night, the time since is an hour off. %s", place, _ZONE_MEND)

    def _seconds_from_first(self, instants: np.ndarray) -> np.ndarray:
        """Counting from each sequence's own start keeps the precision that windows need."""
        seconds = np.full(instants.shape, np.nan)
        for cells in self._by_sequence(instants.astype(bool)):
            of_sequence: list[datetime] = instants.flat[cells].tolist()
            first = min(of_sequence)
            seconds.flat[cells] = [(instant - first) / timedelta(seconds=1) for instant in of_sequence]
        return seconds

    def _by_sequence(self, is_chosen: np.ndarray) -> list[np.ndarray]:
        """The flat positions of each sequence's chosen cells, in the order in which they are written."""
        names = [self._reader.texts(column_with_role(self._roles, role)) for role in ("subject", "sequence")]
        cells = np.flatnonzero(is_chosen)
        if not len(cells):
            return []
        sequence = number_distinct(*names)[cells // len(_ROLES)]
        order = np.argsort(sequence, kind="stable")
        return np.split(cells[order], np.flatnonzero(np.diff(sequence[order])) + 1)

    def _is_filled(self) -> np.ndarray:
        is_filled = np.zeros(self._texts.shape, dtype=bool)
        for index, column in enumerate(self._columns):
            if column is not None:
                is_filled[:, index] = ~Column(column, self._reader.table.cells[column]).is_empty
        return is_filled

    def _names_a_video(self) -> bool:
        paths = [set(self._reader.paths(column)) for column in columns_with_role(self._roles, "view")]
        return any(path and not is_image(path) for of_view in paths for path in of_view)

    def _report(self, is_bad: np.ndarray, mend: str) -> None:
        for column, is_bad_here in zip(self._columns, is_bad.T, strict=True):
            if column is not None:
                self._reader.report(is_bad_here, column, mend)

    def _report_first(self, is_bad: np.ndarray, mend: str) -> None:
        """For a fault of the whole column, one cell is example enough."""
        is_first = np.zeros(is_bad.shape, dtype=bool)
        is_first.flat[np.flatnonzero(is_bad)[:1]] = True
        self._report(is_first, mend)


def _note_unlikely_seconds(table_name: str, times: np.ndarray) -> None:
    if _are_day_numbers(times):
        doubt = "a spreadsheet's numbers for dates. If they are, format them as dates, and save it again"
    elif (times > _MAX_PLAUSIBLE_SECONDS).any():
        doubt = "milliseconds, or dates with no marks. If they are, write seconds, or as in 2024-03-31 01:59:00"
    else:
        return
    log.warning("%s: its times are read as seconds, yet look like %s.", table_name, doubt)


def _are_day_numbers(times: np.ndarray) -> bool:
    """Whether, taken for days, they are recent dates at whole seconds, with more decimals than seconds would have."""
    first, last = _DAY_NUMBERS
    if not len(times) or times.min() < first or times.max() > last or (times == times.round(3)).all():
        return False
    seconds = times * DAY_SECONDS
    return bool(np.allclose(seconds, seconds.round(), rtol=0, atol=0.01))


def _is_time(text: str) -> bool:
    return read_duration(text) is not None or any(read_instant(text, day_first=order) for order in (True, False))


def _past_midnight(seconds: np.ndarray) -> np.ndarray:
    """Times of day in the order written. A step of half a day or more against that order crosses midnight."""
    steps = np.diff(seconds, prepend=seconds[0])
    is_newest_first = (steps < 0).sum() > (steps > 0).sum() + 1
    crossings = -1 * (steps >= DAY_SECONDS / 2) if is_newest_first else steps <= -DAY_SECONDS / 2
    days = np.cumsum(crossings)
    return seconds + DAY_SECONDS * (days - days.min())
