"""Beginning a new file each day, and removing old ones.

A file's first record, of type `day`, holds all that a restart or a replay needs from the files before it.
"""

import fcntl
import os
from contextlib import suppress
from datetime import date
from pathlib import Path

from logipar.errors import InputError
from logipar.monitor.log.chain import FORMAT, Line, Record, chained_line
from logipar.monitor.log.folder import (
    DayFile,
    LogInUseError,
    create_whole,
    day_file,
    day_files,
    remove_by_products,
    rules_copy_path,
)
from logipar.monitor.log.reading import day_record
from logipar.progress import log
from logipar.ruleset import RuleSet

_OWNER_ONLY_FOLDER = 0o700
_DAY_CHARACTERS = len("2026-12-27")


class Rotation:
    """Holds a room's folder for one writer."""

    def __init__(self, folder: Path, keep_days: int | None) -> None:
        self.folder = folder
        self._keep_days = keep_days
        self._descriptor = lock_folder(folder)
        try:
            files = day_files(folder)
        except InputError:
            self.close()
            raise
        self.file = files[-1] if files else None
        self._kept_from = 1  # the files with lower numbers are on record as removed
        for file in reversed(files):
            with suppress(InputError):
                self._kept_from = day_record(file)["kept_from"]
                break

    def close(self) -> None:
        os.close(self._descriptor)

    def check_newest_file(self) -> None:
        """It must not have been emptied or renamed."""
        if self.file:
            day_record(self.file)

    def keep_copy(self, rules: RuleSet) -> None:
        path = rules_copy_path(self.folder, rules.fingerprint)
        with suppress(InputError):
            if RuleSet.load(path).fingerprint == rules.fingerprint:
                return
        try:
            path.unlink(missing_ok=True)  # a damaged copy has just been read, and an input is never replaced
            rules.save(path)
        except (InputError, OSError) as error:
            log.error("%s Keep a copy of these rules yourself, for `replay`.", error)

    def is_due(self, clock: str) -> bool:
        return self.file is None or clock[:_DAY_CHARACTERS] != self.file.day

    def begin_day(self, clock: str, fields: Record) -> tuple[int, Line]:
        """Make the next file, and return it open, with its first line. After an OSError, nothing has changed."""
        new_file = day_file(self.folder, self.file.number + 1 if self.file else 1, clock[:_DAY_CHARACTERS])
        expired = self._expired_files(new_file.day)
        record = {
            "type": "day",
            "format": FORMAT,
            "file": new_file.number,
            **fields,
            "keep_days": self._keep_days,
            "removed": [old.path.name for old in expired],
            "kept_from": self._first_kept_after(expired),
            "clock": clock,
            "events": [],
        }
        first_line = chained_line(fields["previous"], 1, record)
        descriptor = create_whole(new_file.path, first_line.text + b"\n")
        self.file = new_file
        self._kept_from = self._first_kept_after(expired)
        try:
            os.fsync(self._descriptor)  # the removal is on record before it is done
            for file in expired:
                file.path.unlink()
            if expired:
                remove_by_products(self.folder, {file.day for file in day_files(self.folder)})
        except OSError as error:
            log.error("%s: old files were not removed (%s). It is tried again tomorrow.", self.folder, error.strerror)
        return descriptor, first_line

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
            files = day_files(self.folder)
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
    return locked(descriptor, f"Another process is writing to {folder}. Stop it, or choose another folder.")


def locked(descriptor: int, complaint: str) -> int:
    """A log has one writer at a time. If there is another, the descriptor is closed."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise LogInUseError(complaint) from None
    return descriptor
