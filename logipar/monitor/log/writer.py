"""Appending to the audit log, in a way that survives kills, damage and a full disk."""

import json
import os
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from logipar.drafts import OWNER_ONLY
from logipar.errors import InputError
from logipar.monitor.log.chain import (
    BrokenLogError,
    ChainReader,
    Event,
    Line,
    NotALogError,
    Record,
    are_cut_by_power,
    are_torn,
    chained_line,
    record_type,
    torn_summary,
)
from logipar.monitor.log.folder import day_files
from logipar.monitor.log.records import all_events
from logipar.monitor.log.recovery import NO_START, Recovered, recover, salvage, without_bulk
from logipar.monitor.log.reserve import Backlog, Reserve, Unwritten
from logipar.monitor.log.rotation import Rotation, locked
from logipar.progress import log
from logipar.ruleset import RuleSet

_MAX_WAITING_BYTES = 2**26
_RESERVE_NAME = ".reserve"
_ENDING_OF_FULL_LENGTH = re.compile(rb'(,"hash":".{66}|[0-9a-f]{64}"})\Z', re.DOTALL)  # even with one byte damaged


class AuditLog:
    """Creates a log, or continues one, also one that was written under other rules.

    Lines that the disk refuses wait in memory, and are written as soon as there is room.
    """

    def __init__(self, path: Path, *, rotation: Rotation | None = None) -> None:
        self.path = path  # of the file that is being written
        self.recovered = Recovered()
        self.lost: Record | None = None  # what the last run could not write
        self.damage: Record | None = None  # the file that was set aside, and why
        self.last_line = Line()
        self.write_error: str | None = None  # why the last lines are not on disk
        self._rotation = rotation
        self._has_rotation_failed = False
        self._waiting = bytearray()
        self._unwritten: list[Unwritten] = []
        self._start = NO_START
        self._event_offsets: list[int] = []
        self._needs_sync = False
        self._torn_lines: list[bytes] = []  # those that the next start record must list
        self._file: int | None = None
        try:
            self._open()
        except InputError:
            self.close()
            raise

    @classmethod
    def in_folder(cls, folder: Path, rules: RuleSet, *, keep_days: int | None = None) -> "AuditLog":
        """A log with one file for each day. It keeps a copy of the rules, for `replay` and `explain` after an edit."""
        rotation = Rotation(folder, keep_days)
        rotation.keep_copy(rules)
        return cls(rotation.file.path if rotation.file else folder, rotation=rotation)

    def needs_new_file(self, clock: str) -> bool:
        return self._rotation is not None and (self._file is None or self._rotation.is_due(clock))

    def begin_file(self, clock: str, checkpoint: Record) -> None:
        """Move to a new file. Until the old one is whole and the new one can be made, lines go on into the old one."""
        assert self._rotation is not None
        if self._file is not None:
            self._needs_sync = True
            self._flush()
            if self.write_error or self._torn_lines:
                return
        fields = {"previous": self.last_line.hash, "previous_events": self._event_offsets, **checkpoint}
        if self._file is None and self.damage:
            fields["damage"] = self.damage
        try:
            file, first_line = self._rotation.begin_day(clock, fields)
        except OSError as error:
            if self._file is None:
                raise InputError(f"{self.path}: no file can be made ({error.strerror}). Make room.") from None
            if not self._has_rotation_failed:
                log.error("No new day's file can be made (%s). Lines go on into %s.", error.strerror, self.path)
            self._has_rotation_failed = True
            return
        if self._file is not None:
            os.close(self._file)
        assert self._rotation.file is not None
        self._has_rotation_failed = False
        self._file = file
        self._start = NO_START
        self._event_offsets = []
        self.path = self._rotation.file.path
        self.last_line = first_line

    def append(self, record: Record, checkpoint: Callable[[], Record] | None = None) -> None:
        """A record with events is on the disk itself when this returns: in the log, or else in its reserve.

        `checkpoint` describes the room after this record. It is for the reserve, so only a full disk calls for it.
        """
        assert self._file is not None
        if record["type"] == "start":
            record = {**record, "torn": torn_summary(self._torn_lines)}
        number = self.last_line.number + len(self._torn_lines) + 1
        self.last_line = chained_line(self.last_line.hash, number, record)
        self._torn_lines = []
        if record["type"] == "start":
            self._start = (number, self.last_line.hash)
        events = all_events(record)
        if events:
            self._event_offsets.append(os.fstat(self._file).st_size + len(self._waiting))
            self._needs_sync = True
        self._waiting += self.last_line.text + b"\n"
        self._flush()
        if not self.write_error:
            self._unwritten = []
            self._reserve.clear()
        elif events or checkpoint:
            kept = [without_bulk(event) for event in events if event["event"] != "reminder"]
            self._unwritten += [(number, kept)] if kept else []
            state = checkpoint() if checkpoint else None
            self._reserve.keep(Backlog(self.path.name, self._start, number, self._unwritten, state))

    @property
    def is_overflowing(self) -> bool:
        return len(self._waiting) > _MAX_WAITING_BYTES

    def drop_waiting_lines(self) -> Record:
        """Free the memory of the waiting lines, and return the `lost` field for the next start record.

        Two lines are kept. The first may be half written, and the second gives the hash that the chain continues from.
        """
        assert self._file is not None
        first, second, *dropped, _ = self._waiting.split(b"\n")
        self._waiting = first + b"\n" + second + b"\n"
        last_record = json.loads(second)
        self.last_line = Line(last_record["line"], last_record["hash"])
        end = os.fstat(self._file).st_size + len(self._waiting)
        self._event_offsets = [offset for offset in self._event_offsets if offset < end]
        self._unwritten = [each for each in self._unwritten if each[0] <= self.last_line.number]
        return _lost_summary(dropped)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.path.parent).free

    def close(self) -> None:
        with ExitStack() as stack:
            if self._rotation:
                stack.callback(self._rotation.close)
            if self._file is not None:
                os.close(self._file)

    def _flush(self) -> None:
        assert self._file is not None
        try:
            while self._waiting:
                written = os.write(self._file, self._waiting)
                del self._waiting[:written]
            if self._needs_sync:
                os.fsync(self._file)
        except OSError as error:
            self.write_error = error.strerror
        else:
            self.write_error = None
            self._needs_sync = False

    def _open(self) -> None:
        rotation = self._rotation
        if rotation is None or rotation.file:
            self._file = _open_for_appending(self.path)
        name = self.path.name
        if self._file is not None and self.path.is_file():
            try:
                self._read_existing_lines()
            except BrokenLogError as error:
                if isinstance(error, NotALogError) and rotation is None:
                    raise
                self._set_aside(error)
        place = rotation.folder / _RESERVE_NAME if rotation else self.path.with_name(f".{name}{_RESERVE_NAME}")
        self._reserve = Reserve(place)
        backlog = self._reserve.read()
        if backlog and backlog.file == name and not backlog.is_taken_in_by(self.recovered.last_start):
            self._take_backlog(backlog)

    def _take_backlog(self, backlog: Backlog) -> None:
        written = self.last_line.number
        if backlog.last_line <= written:
            return
        events = [event for line, events in backlog.unwritten if line > written for event in events]
        if not self.damage:
            self.lost = {"lines": backlog.last_line - written, "events": events}
            self.recovered.take_events(events)
        if backlog.checkpoint:
            self.recovered.take(backlog.checkpoint)

    def _read_existing_lines(self) -> None:
        chain = ChainReader(self.path)
        first = next(iter(ChainReader(self.path)), None)
        is_day = first is not None and record_type(first.text) == "day"
        if is_day and self._rotation is None:
            raise InputError(f"{self.path} is a day of a ward's log, which only `ward` adds to. Choose another --log.")
        if self._rotation:
            self._rotation.check_newest_file()
        try:
            self.recovered = recover(self.path, chain, self._event_offsets)
        except BrokenLogError:
            if not self._drop_lone_newline(chain):
                raise
            self._event_offsets = []
            chain = ChainReader(self.path)
            self.recovered = recover(self.path, chain, self._event_offsets)
        first_torn = chain.last_line.number + 1
        if not are_torn(first_torn, chain.torn_lines):
            log.warning("%s is damaged from line %d on. Any alarm in that part is lost.", self.path, first_torn)
            if not are_cut_by_power(first_torn, chain.torn_lines):
                problem = "it is damaged from here to its end."
                self.recovered.untold_damage = {"file": self.path.name, "line": first_torn, "problem": problem}
        self.last_line = chain.last_line
        self._torn_lines = chain.torn_lines
        if not chain.ends_in_newline:
            self._waiting += b"\n"

    def _drop_lone_newline(self, chain: ChainReader) -> bool:
        """A restart ends a torn line with a newline, and may get no further. Return whether the file ended so."""
        assert self._file is not None
        torn = chain.torn_lines
        if not torn or not are_torn(chain.last_line.number + 1, torn) or _ENDING_OF_FULL_LENGTH.search(torn[-1]):
            return False
        size = os.fstat(self._file).st_size
        if size != chain.last_line.offset + sum(len(line) + 1 for line in [chain.last_line.text, *torn] if line):
            return False
        os.ftruncate(self._file, size - 1)
        return True

    def _set_aside(self, error: BrokenLogError) -> None:
        """The file stays as it is. In a folder the next one follows it, and a single file makes way for a new one."""
        assert self._file is not None
        paths = [file.path for file in day_files(self._rotation.folder)] if self._rotation else [self.path]
        # A day's first line holds the open alarms. Without it, the file before must tell.
        self.recovered = salvage(paths[-2:] if error.line_number == 1 else paths[-1:])
        self._event_offsets = []
        damaged, self._file = self._file, None
        kept = self.path
        try:
            if self._rotation is None:
                names = (self.path.with_name(f"{self.path.name}.damaged-{number}") for number in count(1))
                kept = self.path.rename(next(name for name in names if not name.exists()))
                self._file = _open_for_appending(self.path)
        except OSError as failure:
            raise InputError(f"{error} It cannot be set aside ({failure.strerror}). Give a new --log.") from None
        finally:
            os.close(damaged)
        self.damage = {"file": kept.name, "line": error.line_number, "problem": error.problem}
        log.error("%s It is kept as %s, and the log goes on in a new file.", error, kept.name)


def _open_for_appending(path: Path) -> int:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, OWNER_ONLY)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another --log.") from None
    return locked(file, f"Another monitor is writing to {path}. Stop it, or choose another --log.")


def _lost_summary(dropped_lines: list[bytearray]) -> Record:
    """The number of lines that are lost, and all their events."""
    line_count = len(dropped_lines)
    events: list[Event] = []
    for text in dropped_lines:
        record = json.loads(text)
        if record.get("lost"):  # a dropped start record may itself stand for dropped lines
            line_count += record["lost"]["lines"]
        events += [without_bulk(event) for event in all_events(record)]
    return {"lines": line_count, "events": events}
