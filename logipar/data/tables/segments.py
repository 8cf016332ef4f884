"""From rows to moments: a row with a `start` and an `end` is sampled, and any other row is one moment."""

from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from logipar.data.tables.cells import CellReader
from logipar.data.tables.overlaps import merge_overlaps
from logipar.data.tables.roles import column_with_role
from logipar.data.tables.times import read_times
from logipar.errors import at
from logipar.limits import require_within

# Without these, rounding errors would add a sample at a segment's very end, and give times such as 0.6000000000000001.
_DAY_SECONDS = 86_400
_SAMPLE_COUNT_TOLERANCE = 1e-9
TIME_DECIMALS = 9


class Samples(NamedTuple):
    """Each array has an entry for each moment."""

    rows: np.ndarray
    time: np.ndarray  # NaN where there is none
    clock: np.ndarray | None  # the time as the table writes it, unless that is in seconds
    cell_rows: dict[str, np.ndarray]  # for each merged column, the row that holds the cell
    minute: np.ndarray | None = None  # of the day, if the table has clock times; NaN where there is none


def sample_rows(reader: CellReader, roles: dict[str, str], fps: float, zone: ZoneInfo | None) -> Samples:
    """A row that has a `time` is not a segment."""
    start_column = column_with_role(roles, "start")
    end_column = column_with_role(roles, "end")
    seconds, instants, is_time_of_day = read_times(reader, roles, zone)
    time, start, end = seconds.T

    is_segment = np.isnan(time) & (end > start)
    blamed_column = end_column or start_column
    if blamed_column:
        has_start_or_end = ~np.isnan(start) | ~np.isnan(end)
        is_bad = np.isnan(time) & has_start_or_end & ~is_segment
        reader.report(is_bad, blamed_column, "A segment needs a start, and an end after it.")

    spans = merge_overlaps(reader, roles, start, end, is_segment)
    samples_in_segment = np.maximum(1, np.ceil((spans.end - spans.start) * fps - _SAMPLE_COUNT_TOLERANCE))
    samples = np.where(is_segment[spans.rows], samples_in_segment, 1)
    with at(reader.table.place(int(spans.rows[samples.argmax()]))):
        require_within(
            "moments sampled from segments",
            samples[is_segment[spans.rows]].sum(),
            "Are the segments in seconds? If so, lower --fps or split the table. If they are no segments, "
            "pass --ignore start --ignore end.",
        )
        require_within("moments", samples.sum(), "Split the table.")

    span = np.repeat(np.arange(len(samples)), samples.astype(int))
    rows = spans.rows[span]
    cell_rows = {column: of_spans[span] for column, of_spans in spans.cell_rows.items()}
    seconds_into_span = (np.arange(len(span)) - np.searchsorted(span, span)) / fps
    sampled_time = np.round(spans.start[span] + seconds_into_span, TIME_DECIMALS)
    moment_time = np.where(is_segment[rows], sampled_time, time[rows])
    if instants is None:
        return Samples(rows, moment_time, None, cell_rows)

    time_column = column_with_role(roles, "time")
    clock = np.full(len(rows), None, dtype=object)
    if time_column:
        clock[:] = reader.table.cells[time_column][rows]
    _, start_instant, _ = instants.T
    seconds_into_row = spans.start[span] - start[rows] + seconds_into_span
    for moment in np.flatnonzero(is_segment[rows]).tolist():
        first = start_instant[rows[moment]]
        elapsed = timedelta(seconds=seconds_into_row[moment])
        clock[moment] = (first + elapsed).isoformat() if first else str(timedelta(seconds=moment_time[moment]))
    if is_time_of_day:
        second_of_day = moment_time
    else:
        row_instant = np.where(is_segment, start_instant, instants[:, 0])
        row_seconds = [_second_of_day(instant, zone) for instant in row_instant]
        second_of_day = np.array(row_seconds, dtype=float)[rows]
        second_of_day += np.where(is_segment[rows], seconds_into_row, 0.0)
    return Samples(rows, moment_time, clock, cell_rows, second_of_day % _DAY_SECONDS // 60)


def _second_of_day(instant: datetime | None, zone: ZoneInfo | None) -> float:
    if not instant:
        return np.nan
    local = instant.astimezone(zone) if zone else instant
    return 3600 * local.hour + 60 * local.minute + local.second
