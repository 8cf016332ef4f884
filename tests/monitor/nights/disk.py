"""A disk that fills up, cuts a write short, or changes a byte. The files themselves are real."""

import errno
import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock

from logipar.monitor.log import folder, reserve, rotation, writer
from tests.monitor.nights.script import DISK_FREE, DISK_FULL, DISK_LOW, Cut

_FREE_BYTES = {DISK_FREE: 10**11, DISK_LOW: 10**7, DISK_FULL: 0}
_BLOCK_BYTES = 4096  # a full disk still fills a file's last block
_WHOLE_LINE = re.compile(rb',"hash":"[0-9a-f]{64}"}$')


class Killed(BaseException):
    """Nothing in the engine may catch it."""

    def __init__(self, events: list[dict[str, Any]], *, has_torn_a_line: bool) -> None:
        self.events = events  # of the lines that the last write completed
        self.has_torn_a_line = has_torn_a_line


class Damage(NamedTuple):
    file: str
    line: int
    events: list[dict[str, Any]]  # of the lines that it spoilt


class Disk:
    def __init__(self) -> None:
        self.state = DISK_FREE
        self.cut: Cut | None = None
        self.has_refused = False  # the last write

    @contextmanager
    def mounted(self) -> Iterator[None]:
        calls = {"write": self._write, "pwrite": self._overwrite, "fsync": lambda _: None}
        system = SimpleNamespace(**(vars(os) | calls))
        usage = SimpleNamespace(disk_usage=lambda _: SimpleNamespace(free=_FREE_BYTES[self.state]))
        with ExitStack() as stack:
            for module in (folder, reserve, rotation, writer):
                stack.enter_context(mock.patch.object(module, "os", system))
            stack.enter_context(mock.patch.object(writer, "shutil", usage))
            yield

    def _write(self, file: int, content: bytes) -> int:
        content = bytes(content)
        if self.state == DISK_FULL:
            content = content[: -os.fstat(file).st_size % _BLOCK_BYTES]
        self.has_refused = not content
        if not content:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if self.cut and self.cut.writes_before:
            self.cut = self.cut._replace(writes_before=self.cut.writes_before - 1)
        elif self.cut:
            content = content[: round(self.cut.share * len(content))]
            self.cut = None
            os.write(file, content)
            raise Killed(_events_in(content), has_torn_a_line=content[-1:] not in (b"", b"\n"))
        return os.write(file, content)

    def _overwrite(self, file: int, content: bytes, offset: int) -> int:
        if self.state == DISK_FULL and offset + len(content) > os.fstat(file).st_size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return os.pwrite(file, content, offset)


def damage_a_byte(logs: Path, share: float) -> Damage:
    """In one of the newest file's whole lines. A torn line was lost already, so damage to it would show nothing."""
    path = max(logs.glob("*.jsonl"))
    lines = path.read_bytes().split(b"\n")
    whole = [index for index, line in enumerate(lines[:-1]) if _WHOLE_LINE.search(line)]
    place, share_of_line = divmod(share * len(whole), 1)
    index = whole[int(place)]
    line = bytearray(lines[index])
    column = int(share_of_line * len(line))
    line[column] ^= 1 << column % 8
    damaged = [*lines[:index], bytes(line), *lines[index + 1 :]]
    path.write_bytes(b"\n".join(damaged))
    # A start record vouches for the torn lines before it, so the damage begins with them.
    first = max((earlier + 1 for earlier in whole if earlier < index), default=0)
    return Damage(path.name, first + 1, _events_in(lines[index]))


def _events_in(content: bytes) -> list[dict[str, Any]]:
    events = []
    for line in content.split(b"\n"):
        if line.startswith(b'{"line":') and _WHOLE_LINE.search(line):
            record = json.loads(line)
            events += record["lost"]["events"] if record.get("lost") else []
            events += record["events"]
    return events
