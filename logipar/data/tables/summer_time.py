"""Local times of one sequence, across a change of summer time."""

from datetime import datetime, timedelta, timezone
from itertools import pairwise
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from logipar.errors import InputError

_HOUR = timedelta(hours=1)
# Europe, North America and Australasia change their clocks in these months, on a Sunday, between 01:00 and 04:00.
_MONTHS_OF_CHANGE = (3, 4, 9, 10, 11)
_HOURS_OF_CHANGE = (1, 2, 3)
_SUNDAY = 6


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"{name!r} is not a time zone. Write its IANA name, as in Europe/Berlin.") from None


def with_offsets(local_times: np.ndarray, sequences: list[np.ndarray], zone: ZoneInfo) -> np.ndarray:
    """Each datetime with its offset, or None if the clocks skipped it. A sequence is the positions of its times."""
    import pandas as pd

    local = pd.DatetimeIndex(local_times, dtype="datetime64[us]")
    days = local.normalize().to_numpy()
    is_repeated = local.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").isna()
    is_first_pass = np.ones(len(local), dtype=bool)
    for positions in sequences:
        in_order = positions[::-1] if _is_newest_first(local_times[positions].tolist()) else positions
        repeated = in_order[is_repeated[in_order]]
        for day in set(days[repeated]):
            night = repeated[days[repeated] == day]
            is_first_pass[night[_start_of_second_pass(local_times[night].tolist()) :]] = False
    utc = local.tz_localize(zone, ambiguous=is_first_pass, nonexistent="NaT").tz_convert(None)
    # Fixed offsets, because Python subtracts two times of one zone as if the clocks had not changed.
    offsets = (local - utc).to_numpy().tolist()
    return np.array(
        [
            None if offset is None else time.replace(tzinfo=timezone(offset))
            for time, offset in zip(local_times, offsets, strict=True)
        ]
    )


def _is_newest_first(local_times: list[datetime]) -> bool:
    return local_times[0] - local_times[-1] > _HOUR


def _start_of_second_pass(local_times: list[datetime]) -> int:
    """The order of the rows tells. pandas' own inference refuses rows that share a time, or end within the hour."""
    if len(local_times) == 2 and local_times[0] == local_times[1]:  # a row each hour
        return 1
    steps_back = (index for index, (one, other) in enumerate(pairwise(local_times), start=1) if other < one)
    return next(steps_back, len(local_times))


def possible_changes(local_times: list[datetime]) -> tuple[list[int], list[int]]:
    """With no zone known: where the clocks seem to go back for the winter, and where they may go forward."""
    back: list[int] = []
    forward: list[int] = []
    if _is_newest_first(local_times):
        back, forward = possible_changes(local_times[::-1])
        last = len(local_times) - 1
        return [last - index for index in back], [last - index for index in forward]
    for index, (earlier, later) in enumerate(pairwise(local_times), start=1):
        is_night_of_change = later.weekday() == _SUNDAY and later.month in _MONTHS_OF_CHANGE
        if not is_night_of_change:
            continue
        if later.hour in _HOURS_OF_CHANGE and later < earlier <= later + _HOUR:
            back.append(index)
        elif later - earlier >= _HOUR and _spans_hours_of_change(earlier, later):
            forward.append(index)
    return back, forward


def _spans_hours_of_change(earlier: datetime, later: datetime) -> bool:
    night = later.replace(hour=_HOURS_OF_CHANGE[1], minute=0, second=0, microsecond=0)
    return earlier < night + _HOUR and later >= night
