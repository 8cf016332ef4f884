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


class _Scan(NamedTuple):
    offsets: list[int]
    end: int
    last_hash: bytes  # by which the file is known again


# How far each folder's newest file has been searched, so that the next search takes only what was added.
_newest_scans: dict[Path, _Scan] = {}


def folder_event_lines(files: Sequence[DayFile]) -> Iterator[EventLine]:
    """`files` run up to the newest. Each other one has these lines listed in the next one's day record."""
    for index, day_file in enumerate(files):
        path = day_file.path
        try:
            with path.open("rb") as file:
                if index + 1 < len(files):
                    listed = _listed_lines(path, file, files[index + 1])
                    yield from _lines_at(path, file, scan(file, 0)[0]) if listed is None else listed
                else:
                    yield from _lines_at(path, file, _scan_on(path, file))
        except FileNotFoundError:  # it has just expired
            continue
        except OSError as error:
            raise unreadable_error(path, error) from None


def file_event_lines(path: Path) -> list[EventLine]:
    try:
        with path.open("rb") as file:
            return _lines_at(path, file, scan(file, 0)[0])
    except OSError as error:
        raise unreadable_error(path, error) from None


def scan(file: BinaryIO, start: int) -> tuple[list[int], int]:
    """Where each whole line with events begins, from `start` on, and where the last whole line ends."""
    offsets = []
    file.seek(start)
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
    return offsets, start


def record_at(file: BinaryIO, offset: int) -> Record | None:
    """None if no whole record begins there."""
    file.seek(offset)
    try:
        return parse_record(file.readline())
    except ValueError:
        return None


def _scan_on(path: Path, file: BinaryIO) -> list[int]:
    earlier = _newest_scans.get(path.parent)
    if earlier is None or hash_before(file, earlier.end) != earlier.last_hash:
        earlier = _Scan([], 0, b"")
    added, end = scan(file, earlier.end)
    offsets = earlier.offsets + added
    _newest_scans[path.parent] = _Scan(offsets, end, hash_before(file, end))
    return offsets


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
