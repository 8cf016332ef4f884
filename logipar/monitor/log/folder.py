"""The files of a room's log folder: one for each day, and a copy of each rule set."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from logipar.drafts import OWNER_ONLY
from logipar.errors import InputError
from logipar.files import STARTER_FOLDER
from logipar.monitor.log.chain import LINE_PREFIX
from logipar.ruleset import RuleSet

FINGERPRINT_DIGITS = 12  # in a file's name, and in messages

_LONGEST_NUMBER = 63  # digits, in a room's name
_EARLIER_STARTERS = STARTER_FOLDER / "earlier"
_DAY_FILE_NAME = re.compile(r"([0-9]{6,9})_([0-9]{4}-[0-9]{2}-[0-9]{2})\.jsonl")
_BY_PRODUCT_NAME = re.compile(r"(?:\.summary|figures)_([0-9]{4}-[0-9]{2}-[0-9]{2})_.*\.(?:nd)?json")


class LogInUseError(InputError):
    """Another process is writing the room's log."""


class DayFile(NamedTuple):
    """The number gives the order. The day cannot, because a clock may go back."""

    number: int  # from 1
    day: str  # in UTC, as 2026-12-27
    path: Path


def day_file(folder: Path, number: int, day: str) -> DayFile:
    return DayFile(number, day, folder / f"{number:06d}_{day}.jsonl")


def day_files(folder: Path) -> list[DayFile]:
    """Oldest first."""
    try:
        names = [path.name for path in folder.iterdir()]
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}). Check the path.") from None
    files = []
    for name in names:
        match = _DAY_FILE_NAME.fullmatch(name)
        if match:
            files.append(DayFile(int(match[1]), match[2], folder / name))
    return sorted(files)


def room_folders(logs: Path) -> dict[str, Path]:
    """Those of a ward's folder that hold a log, by name."""
    folders = [path for path in logs.iterdir() if path.is_dir() and day_files(path)]
    return {path.name: path for path in sorted(folders, key=lambda path: _in_natural_order(path.name))}


def summary_path(file: DayFile) -> Path:
    return file.path.with_name(f".summary_{file.day}_{file.number}.json")


def figures_path(folder: Path, alarm_clock: str, alarm_id: str) -> Path:
    """Not `.jsonl`: in a room's folder, `*.jsonl` is the log and nothing else."""
    return folder / f"figures_{_day(datetime.fromisoformat(alarm_clock))}_{quote(alarm_id, safe='')}.ndjson"


def remove_by_products(folder: Path, kept_days: Collection[str]) -> None:
    """The summaries and figures of the days whose files are gone."""
    for path in folder.iterdir():
        match = _BY_PRODUCT_NAME.fullmatch(path.name)
        if match and match[1] not in kept_days:
            path.unlink(missing_ok=True)


def files_of_period(files: list[DayFile], since: datetime | None, until: datetime | None) -> list[DayFile]:
    """The unbroken stretch of files that may hold a record of that period.

    It begins a file early, because a torn line or a full disk keeps a day's first records in the file before.
    """
    first = 0
    last = len(files)
    if since:
        later = [index for index, file in enumerate(files) if file.day >= _day(since)]
        first = max(0, min(later, default=len(files)) - 1)
    if until:
        earlier = [index for index, file in enumerate(files) if file.day <= _day(until)]
        last = max([first, *earlier]) + 1
    return files[first:last]


def is_log(path: Path) -> bool:
    """Whether this is meant as an audit log, and not as a table."""
    if path.is_dir():
        return bool(day_files(path))
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return file.read(len(LINE_PREFIX)) == LINE_PREFIX
    except OSError:
        return False


def rules_copy_path(folder: Path, fingerprint: str) -> Path:
    return folder / f"rules_{fingerprint[:FINGERPRINT_DIGITS]}.toml"


def find_rules(fingerprint: str, given: Iterable[RuleSet], log_file: Path) -> RuleSet | None:
    """One of those given, or else the copy beside the log, or else the starter's of an earlier release."""
    for rules in given:
        if rules.fingerprint == fingerprint:
            return rules
    for folder in (log_file.parent, _EARLIER_STARTERS):
        with suppress(InputError):  # a damaged copy is as good as none, and the caller says which rules it lacks
            copy = RuleSet.load(rules_copy_path(folder, fingerprint))
            if copy.fingerprint == fingerprint:
                return copy
    return None


def is_earlier_starter(fingerprint: str, rules: RuleSet) -> bool:
    """Whether these are the starter's rules, and the fingerprint is that of the starter in an earlier release."""
    return rules_copy_path(_EARLIER_STARTERS, fingerprint).is_file() and rules == RuleSet.load(STARTER_FOLDER)


def other_rules_problem(fingerprint: str, rules: RuleSet) -> str:
    logged = fingerprint[:FINGERPRINT_DIGITS]
    expected = rules.fingerprint[:FINGERPRINT_DIGITS]
    return f"it was written under other rules: their fingerprint is {logged}, not {expected}."


def create_whole(path: Path, content: bytes) -> int:
    """Make a file that has all its content or does not exist, whenever a kill comes. Return it open for appending."""
    partial = path.with_name(".partial")
    file = os.open(partial, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_TRUNC, OWNER_ONLY)
    try:
        while content:
            content = content[os.write(file, content) :]
        os.fsync(file)
        partial.replace(path)
    except OSError:
        os.close(file)
        raise
    return file


def _day(time: datetime) -> str:
    return time.astimezone(UTC).date().isoformat()


def _in_natural_order(name: str) -> str:
    """So that bed2 comes before bed10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(_LONGEST_NUMBER), name.casefold())
