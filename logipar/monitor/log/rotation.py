"""Beginning a new file each day, and removing old ones.

A file's first record, of type `day`, holds all that a restart or a replay needs from the files before it.
"""

import fcntl
import os
from datetime import UTC, date, datetime
from pathlib import Path

from logipar.errors import InputError
from logipar.monitor.log.chain import NEWEST_FORMAT, BrokenLogError, Line, Record, chained_line
from logipar.monitor.log.folder import DayFile, create_whole, day_file, day_files, rules_copy_path
from logipar.monitor.log.open_alarms import OpenAlarms
from logipar.monitor.log.reading import day_record
from logipar.monitor.log.rule_sets import find_rules
from logipar.progress import log
from logipar.ruleset import RuleSet

BROKEN_FOLDER_MEND = "Move the folder away as it is, and a new one is begun."

_OWNER_ONLY_FOLDER = 0o700
_DAY_CHARACTERS = len("2026-12-27")


class FolderInUseError(InputError):
    """Another process is writing the room's log."""


class Rotation:
    """Holds a room's folder for one writer. It must `follow` each record of the newest file."""

    def __init__(self, folder: Path, keep_days: int | None) -> None:
        self._folder = folder
        self._keep_days = keep_days
        self._kept_from = 1  # the files with lower numbers are on record as removed
        # The Recorder's own are ahead of the log: it applies an event before it appends the record.
        self._open_alarms = OpenAlarms()
        self._run: Record | None = None
        self._event_offsets: list[int] = []
        self._descriptor = lock_folder(folder)
        try:
            self.file = self._newest_file()
        except BrokenLogError as error:
            self.close()
            raise InputError(f"{error} {BROKEN_FOLDER_MEND}") from None
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        os.close(self._descriptor)

    def keep_copy(self, rules: RuleSet) -> None:
        path = rules_copy_path(self._folder, rules.fingerprint)
        if find_rules(rules.fingerprint, [], path):
            return
        try:
            path.unlink(missing_ok=True)  # a damaged copy has just been read, and an input is never replaced
            rules.save(path)
        except (InputError, OSError) as error:
            log.error("%s Keep a copy of these rules yourself, for `replay`.", error)

    def follow(self, record: Record, offset: int) -> None:
        match record["type"]:
            case "day":
                self._open_alarms.restore(record["open"])
                self._kept_from = record["kept_from"]
                self._run = record["run"]
            case "start":
                self._run = {"fingerprint": record["fingerprint"], "columns": dict(record["columns"])}
            case "stop":
                self._run = None
        self._open_alarms.apply_record(record)
        while self._event_offsets and self._event_offsets[-1] >= offset:  # those lines were lost to a full disk
            self._event_offsets.pop()
        if record["events"] or record["type"] == "start":
            self._event_offsets.append(offset)

    def is_due(self, clock: str) -> bool:
        return clock[:_DAY_CHARACTERS] != self.file.day

    def begin_day(self, clock: str, previous_hash: str) -> tuple[int, Line]:
        """Make the next file, and return it open, with its first line. After an OSError, nothing has changed."""
        new_file = day_file(self._folder, self.file.number + 1, clock[:_DAY_CHARACTERS])
        expired = self._expired_files(new_file.day)
        first_line = chained_line(previous_hash, 1, self._day_record(new_file, clock, previous_hash, expired))
        descriptor = create_whole(new_file.path, first_line.text + b"\n")
        self.file = new_file
        self._kept_from = self._first_kept_after(expired)
        self._event_offsets = []
        try:
            os.fsync(self._descriptor)  # the removal is on record before it is done
            for file in expired:
                file.path.unlink()
        except OSError as error:
            log.error("%s: old files were not removed (%s). It is tried again tomorrow.", self._folder, error.strerror)
        return descriptor, first_line

    def _newest_file(self) -> DayFile:
        files = day_files(self._folder)
        if files:
            day_record(files[-1])  # it must not have been emptied or renamed
            return files[-1]
        clock = _clock()
        first = day_file(self._folder, 1, clock[:_DAY_CHARACTERS])
        first_line = chained_line("", 1, self._day_record(first, clock, "", []))
        try:
            os.close(create_whole(first.path, first_line.text + b"\n"))
            os.fsync(self._descriptor)
        except OSError as error:
            raise InputError(f"{first.path}: cannot be written ({error.strerror}). Choose another folder.") from None
        return first

    def _day_record(self, file: DayFile, clock: str, previous_hash: str, expired: list[DayFile]) -> Record:
        return {
            "type": "day",
            "format": NEWEST_FORMAT,
            "file": file.number,
            "previous": previous_hash,
            "previous_events": self._event_offsets,
            "run": self._run,
            "open": self._open_alarms.snapshot(),
            "keep_days": self._keep_days,
            "removed": [old.path.name for old in expired],
            "kept_from": self._first_kept_after(expired),
            "clock": clock,
            "events": [],
        }

    def _first_kept_after(self, expired: list[DayFile]) -> int:
        """A file that went missing earlier does not become a removed one until a later one has expired."""
        return max([self._kept_from, *(file.number + 1 for file in expired)])

    def _expired_files(self, today: str) -> list[DayFile]:
        """The oldest files, as far as they are over `keep_days` old and that many later days are kept.

        So a clock that jumps years ahead costs one day's file, and not all of them.
        """
        if self._keep_days is None:
            return []
        try:
            files = day_files(self._folder)
        except InputError as error:
            log.error("%s Old files were not removed.", error)
            return []
        oldest_kept = date.fromordinal(max(1, date.fromisoformat(today).toordinal() - self._keep_days)).isoformat()
        expired = []
        for place, file in enumerate(files):
            later_days = {later.day for later in files[place + 1 :]}
            # A file dated after today was made under a wrong clock. It must not hold up those after it for years.
            is_recent = oldest_kept <= file.day <= today
            if is_recent or len(later_days) < self._keep_days:
                break
            expired.append(file)
        return expired


def lock_folder(folder: Path) -> int:
    try:
        folder.mkdir(_OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}). Choose another folder.") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise FolderInUseError(f"Another process is writing to {folder}. Stop it, or choose another folder.") from None
    return descriptor


def _clock() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
