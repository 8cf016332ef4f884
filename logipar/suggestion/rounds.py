"""A round's folder: its table, where each picture came from, and what it takes over from the round before.

The earlier folder is only read. The origins are kept beside the table, where no spreadsheet can alter them.
"""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ConfigDict, NonNegativeFloat, PositiveInt

from logipar.data.tables.moments import Moments, read_moments
from logipar.data.tables.roles import columns_with_role, name_in_rules, without_prefix
from logipar.errors import InputError, at
from logipar.files import protect, read_text
from logipar.ruleset.columns import read_cell
from logipar.schema import Schema, damaged

ORIGINS_FILE = "origins.json"
_ORIGINS_FORMAT = 1

PICTURE = "picture"
TABLE_FILE = "moments.csv"

Row = dict[str, str]  # cells by column


class Origin(Schema):
    picture: str  # as the table's column has it
    video: str
    digest: str
    seconds: NonNegativeFloat


class _Versioned(Schema):
    model_config = ConfigDict(extra="ignore")

    format: PositiveInt


class _OriginsFile(Schema):
    format: PositiveInt
    origins: list[Origin]  # of every round so far, labelled or not


def write_origins(folder: Path, origins: list[Origin]) -> None:
    text = json.dumps(_OriginsFile(format=_ORIGINS_FORMAT, origins=origins).stored(), indent=2)
    (folder / ORIGINS_FILE).write_text(f"{text}\n", encoding="utf-8")


def read_origins(folder: Path) -> list[Origin]:
    path = folder / ORIGINS_FILE
    text = read_text(path)
    with at(path):
        try:
            stored = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise damaged(str(error)) from None
        version = _Versioned.checked(stored).format
        if version > _ORIGINS_FORMAT:
            raise InputError(f"it has format {version}, and this release reads {_ORIGINS_FORMAT}. Upgrade Logi-PAR.")
        return _OriginsFile.checked(stored).origins


@dataclass(frozen=True)
class EarlierRound:
    """With no arguments, that of a first round."""

    views: tuple[str, ...] = ()
    columns: Sequence[str] = ()
    rows: Sequence[Row] = ()  # those with a label
    files: dict[str, Path] = field(default_factory=dict)  # those that the rows name, by their place in the folder
    origins: Sequence[Origin] = ()
    labelled: Sequence[Origin] = ()
    subjects: dict[str, str] = field(default_factory=dict)  # as the table has them, by their video's digest

    def copy_files(self, folder: Path) -> None:
        for name, source in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)


def read_earlier_round(path: Path) -> EarlierRound:
    if path.is_dir():
        raise InputError(f"--after {path} is a folder. Name the table that you filled in, such as {path / TABLE_FILE}.")
    moments = read_moments(path, reads_zones=True)
    table = moments.table
    if not (table.folder / ORIGINS_FILE).exists():
        raise InputError(f"{path} has no {ORIGINS_FILE} beside it. Save it in the folder that `suggest` wrote.")
    origins = read_origins(table.folder)
    picture_column = table.require(PICTURE)
    file_columns = [picture_column, *columns_with_role(moments.roles, "view")]
    file_columns += columns_with_role(moments.roles, "zones")

    rows = []
    files: dict[str, Path] = {}
    cells = {column: _portable_cells(moments, column) for column in table.cells}
    for number in np.flatnonzero(_is_labelled(moments)).tolist():
        row = {column: cells[column][number] for column in cells}
        for column in file_columns:
            with at(table.place(number)):
                row[column] = _carried_path(row[column], table.folder, files)
        rows.append(row)
    if not rows:
        raise InputError(f"{path} has no label yet. Fill it in and save it; or leave --after out.")
    subject_by_picture = {row[picture_column]: row.get(table.find("subject") or "", "") for row in rows}
    labelled = [origin for origin in origins if origin.picture in subject_by_picture]
    subjects = {origin.digest: subject_by_picture[origin.picture] for origin in labelled}
    return EarlierRound(tuple(moments.views), list(table.cells), rows, files, origins, labelled, subjects)


def _is_labelled(moments: Moments) -> np.ndarray:
    """(row,). A question mark counts: someone looked, and could not tell."""
    columns = [column for column, role in moments.roles.items() if role in ("label", "fact")]
    is_labelled = np.zeros(len(moments.table), dtype=bool)
    for column in columns:
        is_labelled |= moments.table.texts(column) != ""
    return is_labelled


def _portable_cells(moments: Moments, column: str) -> list[str]:
    """As typed, but numbers get decimal points, because the new table has commas between its cells."""
    table = moments.table
    if table.delimiter and moments.roles[column] != "label":
        with suppress(InputError):  # the marks are ambiguous, and training says so if it reads the column
            return table.values(column).tolist()
    return table.texts(column).tolist()


def _carried_path(cell: str, folder: Path, files: dict[str, Path]) -> str:
    """The cell for the new table. A file in the folder is added to `files`, and any other is named where it lies."""
    if read_cell(cell) is None:
        return ""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (it takes out "..", and leaves links alone)
    path = Path(os.path.abspath(folder / cell.replace("\\", "/")))  # noqa: PTH100
    if not path.is_relative_to(folder):
        return str(path)
    if not path.is_file():
        raise InputError(f"{path} does not exist. Restore it, or empty the cell.")
    protect(path)
    name = path.relative_to(folder).as_posix()
    files[name] = path
    return name


def joined_table(rows: Sequence[Row], earlier: EarlierRound) -> pd.DataFrame:
    """The earlier table's columns keep their order and spelling. A new fact's goes after the label."""
    spellings = {_key(column): column for column in earlier.columns}
    new_rows = [{spellings.get(_key(column), column): cell for column, cell in row.items()} for row in rows]
    columns = list(earlier.columns)
    place = 0
    for column in new_rows[0]:
        if column not in columns:
            columns.insert(place, column)
        place = columns.index(column) + 1
    return pd.DataFrame([*new_rows, *earlier.rows], columns=columns).fillna("")


def _key(column: str) -> str:
    """The same for two spellings of one column."""
    role = column.partition(":")[0].strip().casefold()
    if role in ("fact", "view"):
        return f"{role}:{name_in_rules(without_prefix(column), role)}"
    return column.casefold()
