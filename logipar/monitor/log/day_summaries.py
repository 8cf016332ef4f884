"""What a day's file says in brief: what went on in the room when, and its alarms. The chain is not checked here.

A ward keeps each summary beside its file, since a month of moments takes too long to read. It can always be made again.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from pathlib import Path
from typing import Any, BinaryIO, Literal

from pydantic import TypeAdapter

from logipar.drafts import OWNER_ONLY, file_draft
from logipar.files import protect
from logipar.monitor.cameras.faults import NOT_GIVEN
from logipar.monitor.log.chain import Record, has_events, record_type
from logipar.monitor.log.event_lines import hash_before, unreadable_error
from logipar.monitor.log.folder import DayFile, day_files, files_of_period, summary_path
from logipar.monitor.log.records import ABOUT_ALARMS, all_events, parse_record

MOST_SECONDS_BETWEEN_MOMENTS = 12.0  # quiet moments wait 5 s to be written, and a stalled room is noticed after 6

_LEAST_BYTES_WORTH_KEEPING = 2**18
_CLOCK_KEY = b'"clock":"'
_KEPT_KEYS = ("event", "id", "clock", "alarm", "name", "priority", "person", "state", "label", "message")
_KEPT_KEYS_OF_ANSWERS = ("who", "outcome", "note")


class Activity(IntEnum):
    """Of several people's, the last in this order counts."""

    OTHER = 0
    OUT = 1
    UP = 2
    ON_THE_EDGE = 3
    IN_BED = 4
    ON_THE_FLOOR = 5
    PAUSED = 6
    NOT_WATCHED = 7


_BY_STATE = {
    "nobody": Activity.OUT,
    "up": Activity.UP,
    "leaving_bed": Activity.ON_THE_EDGE,
    "in_bed": Activity.IN_BED,
    "on_floor": Activity.ON_THE_FLOOR,
}


@dataclass
class DaySummary:
    format: Literal[1] = 1
    # Each is from and until in Unix time, and an Activity. No gap was watched.
    spans: list[tuple[float, float, int]] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)  # those about alarms, cut down for their history
    ward: str | None = None  # the name of the ward file that last began a run

    # Where the reading stands.
    end: int = 0
    last_hash: str = ""
    activity: int = Activity.NOT_WATCHED
    is_paused: bool = False
    last_moment_at: float | None = None


_STORED = TypeAdapter(DaySummary)


def summaries_since(folder: Path, since: datetime, *, keep: bool) -> Iterator[DaySummary]:
    """Up to the newest. There are none if the room has no log yet."""
    return day_summaries(files_of_period(day_files(folder), since, None) if folder.exists() else [], keep=keep)


def day_summaries(files: Iterable[DayFile], *, keep: bool = False) -> Iterator[DaySummary]:
    """Only the folder's own ward may `keep` them."""
    for file in files:
        protect(file.path)
        try:
            with file.path.open("rb") as lines:
                yield _summary(lines, summary_path(file), keep=keep)
        except FileNotFoundError:  # it has just expired
            continue
        except OSError as error:
            raise unreadable_error(file.path, error) from None


def _summary(lines: BinaryIO, path: Path, *, keep: bool) -> DaySummary:
    summary = DaySummary()
    with suppress(OSError, ValueError):
        kept = _STORED.validate_json(path.read_bytes())
        if hash_before(lines, kept.end).hex() == kept.last_hash:
            summary = kept
    kept_end = summary.end
    lines.seek(summary.end)
    for line in lines:
        if not line.endswith(b"\n"):  # it is still being written
            break
        _add_line(summary, line)
    summary.last_hash = hash_before(lines, summary.end).hex()
    if keep and summary.end - kept_end >= _LEAST_BYTES_WORTH_KEEPING:
        with suppress(OSError), file_draft(path, new_mode=OWNER_ONLY) as draft:
            draft.write_bytes(_STORED.dump_json(summary))
    return summary


def _add_line(summary: DaySummary, line: bytes) -> None:
    summary.end += len(line)
    kind = record_type(line)
    try:
        if kind == "moments":
            start = line.rindex(_CLOCK_KEY) + len(_CLOCK_KEY)
            _pass_time(summary, line[start : line.index(b'"', start)].decode())
        else:  # most moments have no events, and checking each field of those would take most of the time
            _add_record(summary, json.loads(line) if kind == "moment" and not has_events(line) else parse_record(line))
    except (ValueError, KeyError, TypeError, AttributeError):  # it is torn or damaged
        summary.activity = Activity.NOT_WATCHED


def _add_record(summary: DaySummary, record: Record) -> None:
    if record["type"] == "moment":
        _pass_time(summary, record["clock"])
        summary.activity = _activity_of(record)
    elif record["type"] == "start":
        summary.last_moment_at = None
        summary.ward = record.get("ward")
    if "open" in record:
        summary.is_paused = record["open"]["pause"] is not None
    events = all_events(record)
    for event in events:
        if event["event"] in ("paused", "resumed"):
            summary.is_paused = event["event"] == "paused"
    kept = [_cut_down(event) for event in events if event["event"] in (*ABOUT_ALARMS, "held_back")]
    if kept or "episode" in record:
        episode = {"episode": record["episode"]} if "episode" in record else {}
        summary.records.append(
            {"type": record["type"], "clock": record["clock"], "lost": None, "events": kept} | episode
        )


def _pass_time(summary: DaySummary, clock: str) -> None:
    """A moment's activity lasts until the next moment."""
    start, end = summary.last_moment_at, datetime.fromisoformat(clock).timestamp()
    summary.last_moment_at = end
    if start is None or summary.activity == Activity.NOT_WATCHED:
        return
    if not 0 < end - start <= MOST_SECONDS_BETWEEN_MOMENTS:
        return
    activity = int(Activity.PAUSED if summary.is_paused else summary.activity)
    if summary.spans and summary.spans[-1][1:] == (start, activity):
        start = summary.spans.pop()[0]
    summary.spans.append((start, end, activity))


def _activity_of(moment: Record) -> int:
    """If unknown facts leave the state open, it is only a guess. So is an empty room, while a camera is lost."""
    if len(moment["possible"]) > 1:
        return int(Activity.NOT_WATCHED)
    states = [tracked for _, _, tracked in moment.get("subjects", ())] or [moment["tracked_state"]]
    activity = max(_BY_STATE.get(state, Activity.OTHER) for state in states)
    is_partly_blind = any(fault != NOT_GIVEN for fault in moment["absent"].values()) or moment.get("stale")
    return int(Activity.NOT_WATCHED if activity == Activity.OUT and is_partly_blind else activity)


def _cut_down(event: Record) -> Record:
    return {key: event[key] for key in (*_KEPT_KEYS, *_KEPT_KEYS_OF_ANSWERS) if key in event}
