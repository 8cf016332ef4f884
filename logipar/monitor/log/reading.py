"""Reading a log's records in order, from one file or a room's folder, and checking the chain on the way."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from logipar.errors import InputError
from logipar.monitor.log.chain import BrokenLogError, ChainReader, Line, Record, are_cut_by_power, are_torn
from logipar.monitor.log.folder import DayFile, day_files, files_of_period
from logipar.monitor.log.moments import expanded
from logipar.monitor.log.old_formats import Upgrader
from logipar.monitor.log.records import ImpossibleRecordError, check_scene, checked_record
from logipar.text import counted


class Entry(NamedTuple):
    path: Path
    line: Line
    record: Record


class Decoder:
    """Takes a log's lines in order, and gives records of today's format, with one for each moment."""

    def __init__(self) -> None:
        self._upgrader = Upgrader()
        self._last_moment: Record | None = None

    def records(self, path: Path, line: Line) -> list[Record]:
        record = checked_record(path, line.number, line.text)
        try:
            records = self._expanded(record) if record["type"] == "moments" else [self._upgrader.upgraded(record)]
        except (ValueError, KeyError, TypeError) as error:
            raise ImpossibleRecordError(path, line.number, error) from None
        if records[-1]["type"] == "moment":
            self._last_moment = records[-1]
        elif "memory" in records[-1]:
            self._last_moment = None
        return records

    def _expanded(self, record: Record) -> list[Record]:
        if self._last_moment is None:
            raise ValueError("no whole moment comes before it")
        moments = list(expanded(self._last_moment, record))
        for moment, (_, _, *changes) in zip(moments, record["moments"], strict=True):
            if changes:
                check_scene(moment)
        moments[-1]["delivered"] = record.get("delivered", ())
        return moments


class LogReader:
    """Raises BrokenLogError where the chain breaks. Of a folder, it reads the days from `since` to `until`.

    Damage that the chain runs past, or that ends the log, is put in `damage`, so that the rest is still read.
    The damage of a file that a restart has set aside is put in `set_aside`, and the rest of that file is left out.
    """

    def __init__(self, path: Path, *, since: datetime | None = None, until: datetime | None = None) -> None:
        self.path = path  # of the file that is being read
        self.last_line = Line()
        self.ends_torn = False
        self.file_count = 0
        self.removed_count = 0  # files that are on record as removed
        self.notes: list[str] = []
        self.damage: list[BrokenLogError] = []
        self.set_aside: list[BrokenLogError] = []
        self._decoder = Decoder()
        self._log = path
        self._since = since
        self._until = until

    def __iter__(self) -> Iterator[Entry]:
        if self._log.is_dir():
            yield from self._folder_entries()
        else:
            yield from self._file_entries(self._log, is_last=True)
        if self.last_line.number == 0 and not self.ends_torn and not self.damage:
            raise InputError(f"{self._log} is empty, so there is nothing to check. Check the path.")

    def place(self, number: int) -> str:
        """A line of the present file, in words. The file is named only if there may be several."""
        return f"line {number}" if self.path == self._log else f"line {number} of {self.path.name}"

    def _folder_entries(self) -> Iterator[Entry]:
        files = require_day_files(self._log)
        chosen = files_of_period(files, self._since, self._until)
        if files[0] in chosen:
            self._check_oldest_file(files[0], newest=files[-1])
        previous = None
        for file in chosen:
            try:
                self._check_link(previous, file)
                yield from self._file_entries(file.path, is_last=file == files[-1])
            except BrokenLogError as error:
                if file == files[-1] or not _follows_damage(files[files.index(file) + 1]):
                    raise
                self.set_aside.append(error)
            previous = file

    def _check_oldest_file(self, oldest: DayFile, newest: DayFile) -> None:
        if oldest.number == 1:
            return
        kept_from = day_record(newest)["kept_from"]
        if oldest.number > kept_from:
            raise _missing_files_error(kept_from, oldest)
        self.removed_count = oldest.number - 1
        self.notes.append(f"Removed by keep_days, on the record: {counted(self.removed_count, 'older file')}.")

    def _check_link(self, previous: DayFile | None, file: DayFile) -> None:
        record = day_record(file)
        if previous is None:
            return
        if file.number == previous.number:
            raise BrokenLogError(file.path, 1, f"{previous.path.name} has the same number. Move one of them away.")
        if file.number > previous.number + 1:
            raise _missing_files_error(previous.number + 1, file)
        if record["previous"] != self.last_line.hash and "damage" not in record:
            problem = f"it does not follow the last line of {previous.path.name}. That file was cut short or replaced."
            raise BrokenLogError(file.path, 1, problem)

    def _file_entries(self, path: Path, *, is_last: bool) -> Iterator[Entry]:
        self.path = path
        self.file_count += 1
        chain = ChainReader(path)
        for line in chain:
            if line.torn_before:
                self._note_recorded_lines(line)
            self.last_line = line
            for record in self._decoder.records(path, line):
                yield Entry(path, line, record)
        if not chain.torn_lines:
            return
        number = chain.last_line.number + 1
        if is_last and are_torn(number, chain.torn_lines):
            self.ends_torn = True
            last = number + len(chain.torn_lines) - 1
            if last > number:
                self.notes.append(f"The lines from {number} on are torn: each restart was killed at once.")
            where = self.place(last).removeprefix("line ")
            self.notes.append(f"The last line, {where}, is torn: the monitor was killed, or is writing it.")
        else:
            self._add_damage(number, chain.torn_lines, "the end of the file")

    def _note_recorded_lines(self, start: Line) -> None:
        number = start.number - len(start.torn_before)
        where = self.place(number).removeprefix("line ")
        if are_torn(number, start.torn_before):
            self.notes.append(f"Line {where} is torn, and line {start.number} records it.")
        elif are_cut_by_power(number, start.torn_before):
            zeros = counted(start.torn_before[0].count(0), "zero byte")
            self.notes.append(f"Line {where} ends in {zeros}, as after a power cut. Line {start.number} records it.")
        else:
            self._add_damage(number, start.torn_before, f"the restart in line {start.number}")

    def _add_damage(self, number: int, lines: Sequence[bytes], end: str) -> None:
        size = f"{counted(len(lines), 'line')} of {counted(sum(map(len, lines)), 'byte')}"
        problem = f"it is damaged from here to {end} ({size}), in a way that no kill explains."
        self.damage.append(BrokenLogError(self.path, number, problem))


def require_day_files(folder: Path) -> list[DayFile]:
    files = day_files(folder)
    if not files:
        raise InputError(f"{folder} holds no day's log. Give one room's folder, or the file of a monitor's log.")
    return files


def day_record(file: DayFile) -> Record:
    """The file's first record, which must agree with its name."""
    line = next(iter(ChainReader(file.path)), None)
    record = checked_record(file.path, line.number, line.text) if line else None
    if record is None or record["type"] != "day":
        raise BrokenLogError(file.path, 1, "it does not begin with a day record. It was emptied or replaced.")
    if record["file"] != file.number or not record["clock"].startswith(file.day):
        problem = f"it was written as file {record['file']}, at {record['clock']}. It has been renamed."
        raise BrokenLogError(file.path, 1, problem)
    return record


def _follows_damage(file: DayFile) -> bool:
    try:
        return "damage" in day_record(file)
    except BrokenLogError:  # then it was set aside in its turn, or the reading stops at it
        return True


def _missing_files_error(first_number: int, next_file: DayFile) -> BrokenLogError:
    last_number = next_file.number - 1
    which = f"file {last_number} is" if first_number == last_number else f"files {first_number} to {last_number} are"
    return BrokenLogError(next_file.path, 1, f"{which} missing before it, with no record of a removal.")
