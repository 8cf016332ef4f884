"""A file of fixed size beside a log. While the disk is full, it is written over, which needs no more room."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from logipar.drafts import OWNER_ONLY
from logipar.monitor.log.chain import Event, Record

_BYTES = 2**18

Unwritten = tuple[int, list[Event]]  # the number of a line, and its events


class Backlog(NamedTuple):
    """What a restart needs from the lines that the disk refused."""

    file: str  # the name of the log's file
    start: tuple[int, str]  # the number and the hash of its run's start record, if that is in this file
    last_line: int
    unwritten: Sequence[Unwritten]
    checkpoint: Record | None  # as the last line left the room

    def is_taken_in_by(self, start: tuple[int, str]) -> bool:
        """Whether this start record is a later run's, which was killed before it could clear the reserve."""
        return start[0] >= self.start[0] and start[1] != self.start[1]


class Reserve:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._is_empty = self.read() is None
        with suppress(OSError):  # the disk may be full already
            if self._is_empty and (not path.exists() or path.stat().st_size < _BYTES):
                self._overwrite(b" " * _BYTES)

    def read(self) -> Backlog | None:
        """None if it is empty or damaged."""
        try:
            digest, _, text = self._path.read_bytes().partition(b"\n")[0].partition(b" ")
        except OSError:
            return None
        return Backlog(*json.loads(text)) if digest == _digest(text) else None

    def keep(self, backlog: Backlog) -> None:
        """If not all fits, the oldest events are left out. So is a checkpoint that is too large by itself."""
        if len(_stored(backlog._replace(unwritten=()))) > _BYTES:
            backlog = backlog._replace(checkpoint=None)
        content = _stored(backlog)
        while len(content) > _BYTES:
            backlog = backlog._replace(unwritten=backlog.unwritten[max(1, len(backlog.unwritten) // 10) :])
            content = _stored(backlog)
        self._is_empty = False
        with suppress(OSError):  # a disk that copies on writing gives no such promise
            self._overwrite(content)

    def clear(self) -> None:
        if self._is_empty:
            return
        with suppress(OSError):
            self._overwrite(b" " * _BYTES)
            self._is_empty = True

    def _overwrite(self, content: bytes) -> None:
        file = os.open(self._path, os.O_WRONLY | os.O_CREAT, OWNER_ONLY)
        try:
            os.pwrite(file, content, 0)
            os.fsync(file)
        finally:
            os.close(file)


def _stored(backlog: Backlog) -> bytes:
    text = json.dumps(backlog, separators=(",", ":")).encode()
    return _digest(text) + b" " + text + b"\n"


def _digest(text: bytes) -> bytes:
    return hashlib.sha256(text).hexdigest().encode()
