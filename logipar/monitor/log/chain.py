"""The audit log's hash chain: how a line is made, and how a file of lines is checked.

Each line is a JSON record. It begins with its line number, and ends with the SHA-256 of the previous line's hash and
its own bytes. A line is torn if the monitor was killed while writing it. The chain skips torn lines, and the next start
record must list them. In a folder, each file numbers its lines afresh, and its first line names the hash before it.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from logipar.errors import InputError
from logipar.files import protect

FORMAT = 3  # it adds people, alarms of several kinds, checkpoints, and short records of quiet moments

LINE_PREFIX = b'{"line":'
_HASH_DIGITS = 64
_HASH_SUFFIX_BYTES = len(b',"hash":""}') + _HASH_DIGITS
HAS_EVENTS = b'"events":[{'  # inside a string, the quotes would be escaped
_MAX_LINE_BYTES = 2**26
_PREVIOUS_DAYS_HASH = re.compile(rb'"previous":"([0-9a-f]{64})"')
_MOST_HASHES_TRIED = 20  # for the line after damaged ones
_MAX_FORMAT = 999  # a higher number is a wrong value, and no later release
# Strings of printable ASCII, of which the last may be cut short, and what JSON has between strings.
_CUT_JSON = re.compile(rb'(?:"(?:[ !#-\[\]-~]|\\[ -~]?)*+(?:"|\Z)|[-+.0-9aeflnrstu{}\[\],:])*+')
_LINE_ENDING = re.compile(rb',"hash":"[0-9a-f]{64}"}')
_LINE_BEGINNING = re.compile(rb'\{"line":[0-9]+,"type":"(\w*)')

Record = dict[str, Any]
Event = dict[str, Any]  # one of a record's "events"


class BrokenLogError(InputError):
    """The log is not as the monitor wrote it."""

    def __init__(self, path: Path, line_number: int, problem: str) -> None:
        self.path = path
        self.line_number = line_number
        self.problem = problem
        super().__init__(f"{path}, line {line_number}: {problem}")


class NotALogError(BrokenLogError):
    """The file may be anything, so it must be left alone."""


class Line(NamedTuple):
    """A whole line of the chain. The defaults stand for the place before the first."""

    number: int = 0  # from 1
    hash: str = ""
    text: bytes = b""
    torn_before: Sequence[bytes] = ()  # the torn lines that stand just before it
    offset: int = 0  # of its first byte in the file


def chained_line(previous_hash: str, number: int, record: Record) -> Line:
    text = json.dumps({"line": number, **record}, separators=(",", ":"), allow_nan=False)
    body = text.encode().removesuffix(b"}")
    digest = _hash(previous_hash, body)
    return Line(number, digest, body + _hash_suffix(digest))


def torn_summary(torn_lines: list[bytes]) -> Record | None:
    """The `torn` field of a start record that follows these lines."""
    if not torn_lines:
        return None
    digest = hashlib.sha256(b"\n".join(torn_lines)).hexdigest()
    return {"lines": len(torn_lines), "sha256": digest}


def sound_lines(texts: Iterable[bytes]) -> Iterator[Line]:
    """Those lines of a damaged file that their own hash vouches for."""
    previous_hashes = [""]
    for number, stored in enumerate(texts, 1):
        text = stored.rstrip(b"\r\n")
        named = _PREVIOUS_DAYS_HASH.search(text) if number == 1 else None  # the line may be JSON no longer
        if named:
            previous_hashes = [named[1].decode()]
        digests = [_hash(previous, text[:-_HASH_SUFFIX_BYTES]) for previous in previous_hashes]
        digest = next((digest for digest in digests if text.endswith(_hash_suffix(digest))), None)
        if digest:
            previous_hashes = [digest]
            yield Line(number, digest, text)
        else:  # it is torn, or its hash is damaged, or the rest of it is
            stated = text[-_HASH_DIGITS - len(b'"}') : -len(b'"}')].decode(errors="replace")
            previous_hashes = [previous_hashes[0], digests[0], stated, *previous_hashes[1:]][:_MOST_HASHES_TRIED]


def record_type(text: bytes) -> str:
    """This is much faster than parsing the line."""
    match = _LINE_BEGINNING.match(text)
    return match[1].decode() if match else ""


def has_events(text: bytes) -> bool:
    return HAS_EVENTS in text


def clock_text(time: datetime | None = None) -> str:
    """As records and events give a time, which is now by default."""
    return (time or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds")


def are_torn(first_number: int, lines: Sequence[bytes]) -> bool:
    """A kill cuts one line short. Only a restart's start record, cut short in its turn, can follow that."""
    for number, text in enumerate(lines, first_number):
        beginning = b'{"line":%d,"type":"' % number
        if number > first_number:
            beginning += b'start"'
        begins_right = bool(text) and beginning.startswith(text[: len(beginning)])
        is_one_line = not _LINE_ENDING.search(text) and not _LINE_BEGINNING.search(text, 1)
        if not (begins_right and is_one_line and _CUT_JSON.fullmatch(text)):
            return False
    return True


def are_cut_by_power(first_number: int, lines: Sequence[bytes]) -> bool:
    """After a power cut, a file system may give zero bytes in place of what it had not yet written."""
    text = lines[0].rstrip(b"\0")
    return len(lines) == 1 and text != lines[0] and (not text or are_torn(first_number, [text]))


class ChainReader:
    """Iterates over a log's whole lines, and raises BrokenLogError at the first that breaks the chain."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.last_line = Line()
        self.torn_lines: list[bytes] = []  # those after `last_line`
        self.ends_in_newline = True

    def __iter__(self) -> Iterator[Line]:
        offset = 0
        for number, stored in enumerate(self._stored_lines(), start=1):
            self.ends_in_newline = stored.endswith(b"\n")
            text = stored.rstrip(b"\r\n")
            line = self._check_line(number, text, offset)
            offset += len(stored)
            if line is None:
                self.torn_lines.append(text)
                continue
            self.last_line = line
            self.torn_lines = []
            yield line
        if self.torn_lines and self.ends_in_newline:  # a line that a kill cut short has no newline
            raise self._damaged_line_error()

    def _stored_lines(self) -> Iterator[bytes]:
        protect(self._path)
        try:
            with self._path.open("rb") as file:
                while stored := file.readline(_MAX_LINE_BYTES):
                    yield stored
        except OSError as error:
            raise InputError(f"{self._path}: cannot be read ({error.strerror}). Check the path.") from None

    def _check_line(self, number: int, text: bytes, offset: int) -> Line | None:
        """Return the line if it continues the chain, and None if it is torn."""
        if number == 1 and not _begins_like_a_line(text):
            raise NotALogError(self._path, 1, "this is not how an audit log begins. Check the path.")
        previous_hash = self.last_line.hash
        if number == 1 and record_type(text) == "day":  # it names the hash that the day before ended with
            previous_hash = str((_parse_record(text) or {}).get("previous"))
        digest = _hash(previous_hash, text[:-_HASH_SUFFIX_BYTES])
        has_right_hash = text.endswith(_hash_suffix(digest))
        has_right_number = text.startswith(LINE_PREFIX + f"{number},".encode())
        if has_right_hash and has_right_number:
            if number == 1 or record_type(text) == "start" or self.torn_lines:
                self._check_start(number, _parse_record(text) or {})
            return Line(number, digest, text, self.torn_lines, offset)

        record = _parse_record(text)
        if record is None:
            return None
        if self.torn_lines:
            raise self._damaged_line_error()
        if record.get("line") != number:
            problem = f"it was written as line {record.get('line')}. Lines have been removed, added or reordered."
        else:
            problem = "its hash does not follow. This line, or the one before, was edited."
        raise BrokenLogError(self._path, number, problem)

    def _check_start(self, number: int, record: Record) -> None:
        self._check_format(number, record)
        if record.get("torn") != torn_summary(self.torn_lines):
            raise self._damaged_line_error()

    def _check_format(self, number: int, record: Record) -> None:
        version = record.get("format")
        if isinstance(version, int) and FORMAT < version <= _MAX_FORMAT:
            raise InputError(
                f"{self._path}, line {number}: format {version} is newer than this release reads. Upgrade Logi-PAR."
            )

    def _damaged_line_error(self) -> BrokenLogError:
        number = self.last_line.number + 1
        return BrokenLogError(self._path, number, "it is damaged, and no restart records it as torn.")


def _begins_like_a_line(text: bytes) -> bool:
    """A torn line may hold only a part of the prefix."""
    beginning = text[: len(LINE_PREFIX)]
    return bool(beginning) and LINE_PREFIX.startswith(beginning)


def _parse_record(text: bytes) -> Record | None:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _hash(previous_hash: str, body: bytes) -> str:
    return hashlib.sha256(previous_hash.encode(errors="replace") + body).hexdigest()


def _hash_suffix(digest: str) -> bytes:
    return f',"hash":"{digest}"}}'.encode()
