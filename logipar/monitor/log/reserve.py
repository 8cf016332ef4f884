"""A file of fixed size beside a log. While the disk is full, events are written over it, which needs no more room."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from logipar.monitor.log.chain import Event
from logipar.monitor.log.folder import OWNER_ONLY

_BYTES = 2**18

Unwritten = tuple[str, int, list[Event]]  # the name of a log's file, the number of a line, and its events


class Reserve:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._is_empty = not self.read()
        with suppress(OSError):  # the disk may be full already
            if not path.exists() or path.stat().st_size < _BYTES:
                self._overwrite(b" " * _BYTES)

    def read(self) -> list[Unwritten]:
        try:
            stored = json.loads(self._path.read_bytes().partition(b"\n")[0])
            return [(name, line, events) for name, line, events in stored]
        except (OSError, ValueError, TypeError):
            return []

    def keep(self, unwritten: Sequence[Unwritten]) -> None:
        """The newest are kept, as far as they fit."""
        if self._is_empty and not unwritten:
            return
        content = json.dumps(unwritten).encode()
        while len(content) >= _BYTES:
            unwritten = unwritten[max(1, len(unwritten) // 10) :]
            content = json.dumps(unwritten).encode()
        with suppress(OSError):  # a disk that copies on writing gives no such promise
            self._overwrite(content.ljust(_BYTES - 1) + b"\n")
            self._is_empty = not unwritten

    def _overwrite(self, content: bytes) -> None:
        file = os.open(self._path, os.O_WRONLY | os.O_CREAT, OWNER_ONLY)
        try:
            os.pwrite(file, content, 0)
            os.fsync(file)
        finally:
            os.close(file)
