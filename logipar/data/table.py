"""A CSV, TSV or Parquet file as named columns of cells that remember where they stood."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from logipar.errors import InputError
from logipar.files import read_text
from logipar.ruleset.columns import SPACES, read_cell
from logipar.ruleset.words import cell_text

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # for messages
    folder: Path  # where its paths start
    cells: dict[str, np.ndarray]
    lines: np.ndarray | None = None  # in a text file, each row's line
    delimiter: str = ""

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    def place(self, row: int) -> str:
        return f"{self.name}, row {row + 1}{'' if self.lines is None else f' (line {self.lines[row]})'}"

    def find(self, name: str) -> str | None:
        """The column with this name, in any letter case."""
        same = [column for column in self.cells if column.casefold() == name.strip(SPACES).casefold()]
        return name if name in self.cells else same[0] if same else None

    def texts(self, column: str) -> np.ndarray:
        """The cells as typed, so that 007 stays 007."""
        return np.array([_as_text(cell) for cell in self.cells[column].tolist()], dtype=object)

    def values(self, column: str) -> np.ndarray:
        """The cells, with decimal commas as points if the column is one of numbers."""
        cells = self.cells[column]
        kinds = set(cells.tolist()) if self.delimiter else set()
        commas = {cell for cell in kinds if "," in cell and _DECIMAL_COMMA.fullmatch(cell)}
        if not commas or sum(isinstance(read_cell(cell), str) for cell in kinds - commas) >= len(commas):
            return cells
        if any("." in cell for cell in kinds) or (self.delimiter != ";" and all(map(_THOUSANDS.fullmatch, commas))):
            row = next(row for row, cell in enumerate(cells) if cell in commas)
            raise InputError(
                f"{self.place(row)}: the comma in {cells[row]!r}, column {column!r}, may mark decimals or "
                "thousands. Write the column with decimal points and no other marks."
            )
        return np.array([cell.replace(",", ".") if cell in commas else cell for cell in cells], dtype=object)


def read_table(path: Path) -> Table:
    if path.suffix.lower() in (".parquet", ".pq"):
        import pandas as pd

        try:
            frame = pd.read_parquet(path)
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: cannot be read as Parquet ({error}). Check the file.") from None
        return from_frame(frame, name=str(path), folder=path.parent)
    text = read_text(path)
    delimiter = max(",;\t", key=lambda mark: _usual_width(text, mark)[::-1])
    width = _usual_width(text, delimiter)[0]
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
    header: list[str] = []
    rows: list[list[str]] = []
    lines, line = [], 1
    try:
        for record in reader:
            cells = [cell.strip(SPACES) for cell in record]
            if header and any(cells):
                if (len(cells) < len(header) and any(header[len(cells) :])) or any(cells[len(header) :]):
                    raise InputError(
                        f"{path}, row {len(rows) + 1} (line {line}): it has {len(cells)} cells and the header "
                        f"has {len(header)}. Mend the row; a cell that holds {delimiter!r} needs quotes."
                    )
                rows.append(cells[: len(header)] + [""] * (len(header) - len(cells)))
                lines.append(line)
            elif not header and sum(map(bool, cells)) >= min(2, width):  # a title above the header fills one cell
                header = cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Look for a quote that is never closed.") from None
    columns = np.array(rows, dtype=object).reshape(len(rows), len(header)).T
    return Table(str(path), path.parent, _named(str(path), header, list(columns)), np.array(lines), delimiter)


def from_frame(frame: Any, *, name: str = "The DataFrame", folder: Path = Path()) -> Table:
    columns = [frame_cells(frame.iloc[:, index]) for index in range(frame.shape[1])]
    return Table(name, folder, _named(name, [str(column).strip(SPACES) for column in frame.columns], columns))


def frame_cells(series: Any) -> np.ndarray:
    """A pandas column as numbers, or as objects with None for each of pandas' ways to say "empty"."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu":
        return series.to_numpy()
    return np.where(series.isna().to_numpy(), np.array(None), series.to_numpy(dtype=object))


def _usual_width(text: str, delimiter: str) -> tuple[int, int]:
    """The commonest number of cells in the first lines, and how many lines have it if it is above one."""
    head = text[:200_000].splitlines()
    try:
        widths = Counter(len(record) for record in islice(csv.reader(head, delimiter=delimiter), 50) if record)
    except csv.Error:
        return 1, 0
    return max(
        ((width, lines * (width > 1)) for width, lines in widths.items()), key=lambda pair: pair[::-1], default=(1, 0)
    )


def _named(source: str, header: list[str], columns: list[np.ndarray]) -> dict[str, np.ndarray]:
    if not columns or not len(columns[0]):
        raise InputError(f"{source} has no rows. It needs a header, and a row for each moment.")
    named: dict[str, np.ndarray] = {}
    for index, (name, cells) in enumerate(zip(header, columns, strict=True)):
        if name in named:
            raise InputError(f"{source}: two columns are called {name!r}. Rename one.")
        if name or any(cells):
            named[name or f"column {index + 1}"] = cells
    return named


def _as_text(cell: object) -> str:
    return (
        "" if cell is None or cell != cell else cell_text(cell) if isinstance(cell, float) else str(cell).strip(SPACES)
    )
