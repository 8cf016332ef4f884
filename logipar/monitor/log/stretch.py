"""Reading the records around one line, from the checkpoint before it, and not from the start of its day."""

import mmap
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain

from logipar.monitor.log.chain import BrokenLogError, Line
from logipar.monitor.log.event_lines import record_at, unreadable_error
from logipar.monitor.log.folder import DayFile
from logipar.monitor.log.reading import Decoder, Entry

# Inside a string, the quotes would be escaped.
_CHECKPOINT = re.compile(rb',"type":"(?:day|start|checkpoint)",')
_LINE_NUMBER = re.compile(rb'\{"line":(\d+),')


def entries_from(files: Sequence[DayFile], file: DayFile, offset: int, since: datetime) -> Iterator[Entry]:
    """From the last checkpoint that comes before both that place and that time, or else the earliest within a day.

    The chain is not checked, and a line that cannot be read is left out.
    """
    index = files.index(file)
    starts = [(index, each) for each in _checkpoints(file) if each <= offset]
    if index:
        starts = [(index - 1, each) for each in _checkpoints(files[index - 1])[-2:]] + starts
    early = (start for start in reversed(starts) if _is_before(files[start[0]], start[1], since))
    first_index, first_offset = next(chain(early, starts), (index, 0))
    decoder = Decoder()
    for each in files[first_index:]:
        yield from _entries(each, first_offset if each == files[first_index] else 0, decoder)


def _checkpoints(file: DayFile) -> list[int]:
    try:
        with file.path.open("rb") as lines, mmap.mmap(lines.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return [content.rfind(b"\n", 0, match.start()) + 1 for match in _CHECKPOINT.finditer(content)]
    except (OSError, ValueError):  # it has just expired, or was emptied
        return []


def _is_before(file: DayFile, offset: int, time: datetime) -> bool:
    with file.path.open("rb") as lines:
        record = record_at(lines, offset)
    return record is not None and datetime.fromisoformat(record["clock"]) <= time


def _entries(file: DayFile, offset: int, decoder: Decoder) -> Iterator[Entry]:
    try:
        with file.path.open("rb") as lines:
            lines.seek(offset)
            for text in lines:
                number = _LINE_NUMBER.match(text)
                line = Line(int(number[1]) if number else 0, text=text)
                try:
                    records = decoder.records(file.path, line)
                except BrokenLogError:
                    continue
                yield from (Entry(file.path, line, record) for record in records)
    except OSError as error:
        raise unreadable_error(file.path, error) from None
