"""Finding the few lines of a log that hold events, without parsing each moment. The chain is not checked here."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from logipar.errors import InputError
from logipar.monitor.log.chain import HAS_EVENTS, Record
from logipar.monitor.log.folder import DayFile
from logipar.monitor.log.records import parse_record

_BLOCK_BYTES = 2**20
_HASH_BYTES = 67  # a line's hash, and what follows it


class EventLine(NamedTuple):
    path: Path
    record: Record
    offset: int


def folder_event_lines(files: Sequence[DayFile]) -> Iterator[EventLine]:
    """`files` run up to the newest. Each other one has these lines listed in the next one's day record."""
    for index, day_file in enumerate(files):
        path = day_file.path
        try:
            with path.open("rb") as file:
                listed = _listed_lines(path, file, files[index + 1]) if index + 1 < len(files) else None
                yield from _lines_at(path, file, scan(file)) if listed is None else listed
        except FileNotFoundError:  # it has just expired
            continue
        except OSError as error:
            raise unreadable_error(path, error) from None


def file_event_lines(path: Path) -> list[EventLine]:
    try:
        with path.open("rb") as file:
            return _lines_at(path, file, scan(file))
    except OSError as error:
        raise unreadable_error(path, error) from None


def scan(file: BinaryIO) -> list[int]:
    """Where each whole line with events begins."""
    offsets = []
    start = file.seek(0)
    while block := file.read(_BLOCK_BYTES):
        block += file.readline()
        end = block.rfind(b"\n") + 1
        found = block.find(HAS_EVENTS, 0, end)
        while found >= 0:
            offsets.append(start + block.rfind(b"\n", 0, found) + 1)
            found = block.find(HAS_EVENTS, block.index(b"\n", found), end)
        start += end
        if end < len(block):  # the rest is still being written
            break
    return offsets


def record_at(file: BinaryIO, offset: int) -> Record | None:
    """None if no whole record begins there."""
    file.seek(offset)
    try:
        return parse_record(file.readline())
    except ValueError:
        return None


def hash_before(file: BinaryIO, end: int) -> bytes:
    return os.pread(file.fileno(), _HASH_BYTES, max(0, end - _HASH_BYTES))


def _listed_lines(path: Path, file: BinaryIO, next_file: DayFile) -> list[EventLine] | None:
    """None if the list does not fit the file, as when its line endings were changed."""
    with next_file.path.open("rb") as following:
        day = record_at(following, 0)
    if day is None or day["type"] != "day":
        return None
    size = os.fstat(file.fileno()).st_size
    if not hash_before(file, size).startswith(day["previous"].encode()):
        return None
    offsets = [offset for offset in day["previous_events"] if offset < size]
    lines = _lines_at(path, file, offsets)
    return lines if len(lines) == len(day["previous_events"]) else None


def _lines_at(path: Path, file: BinaryIO, offsets: list[int]) -> list[EventLine]:
    lines = []
    for offset in offsets:
        record = record_at(file, offset)
        if record:
            lines.append(EventLine(path, record, offset))
    return lines


def unreadable_error(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be read ({error.strerror}). Check the path.")
