"""A moments table, read: each moment's time, label, footage and facts."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from logipar.data.tables.cells import CellReader
from logipar.data.tables.labels import find_state, read_labels
from logipar.data.tables.lead_ins import lead_in_steps
from logipar.data.tables.loading import from_frame, read_table
from logipar.data.tables.roles import (
    column_roles,
    column_with_role,
    columns_with_role,
    declared_kinds,
    prefixed_columns,
    without_prefix,
)
from logipar.data.tables.segments import TIME_DECIMALS, sample_rows
from logipar.data.tables.subjects import with_identifiers
from logipar.data.tables.summer_time import zone_named
from logipar.data.tables.table import Table
from logipar.errors import InputError, at, raise_problems, suggest
from logipar.limits import require_within
from logipar.progress import log
from logipar.ruleset import State
from logipar.ruleset.columns import CellError, Column

DEFAULT_FPS = 5.0


@dataclass(frozen=True, eq=False)
class Moments:
    """The moments of a table. Every array has one entry for each moment. Empty text means that none was given."""

    table: Table
    roles: dict[str, str]  # for each of the table's columns
    fps: float  # at which segments were sampled
    rows: np.ndarray  # the table's row; a segment gives several moments
    time: np.ndarray  # NaN where there is none
    is_lead_in: np.ndarray  # it is read only as the past of its row's own moment, and has no labels
    label: np.ndarray
    sequence: np.ndarray
    subject: np.ndarray
    split: np.ndarray
    views: dict[str, np.ndarray]  # paths
    zones: np.ndarray  # the path of a zones file
    facts: dict[str, np.ndarray]  # NaN is unknown
    spellings: dict[str, str]  # each fact's name as its column spells it
    clock: np.ndarray | None = None  # the time as the table writes it, unless that is in seconds
    minute: np.ndarray | None = None  # of the day, if the table has clock times
    kinds: dict[str, str] = field(default_factory=dict)  # that the user declared, by column
    timezone: str | None = None  # of clock times that have no offset
    cell_rows: dict[str, np.ndarray] = field(default_factory=dict)  # by column, where segments were merged
    rotations: dict[str, int] = field(default_factory=dict)  # by view, in degrees clockwise
    # Not an argument, so that a copy with other rows starts with none.
    _parsed_columns: dict[str, Column] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, moment: int) -> str:
        """The file and the row of a moment, to begin a message with."""
        return self.table.place(int(self.rows[moment]))

    def take(self, chosen: np.ndarray) -> "Moments":
        """The moments that a mask or an array of positions chooses."""
        return replace(
            self,
            rows=self.rows[chosen],
            time=self.time[chosen],
            is_lead_in=self.is_lead_in[chosen],
            clock=None if self.clock is None else self.clock[chosen],
            minute=None if self.minute is None else self.minute[chosen],
            label=self.label[chosen],
            sequence=self.sequence[chosen],
            subject=self.subject[chosen],
            split=self.split[chosen],
            views={name: paths[chosen] for name, paths in self.views.items()},
            zones=self.zones[chosen],
            facts={name: values[chosen] for name, values in self.facts.items()},
            cell_rows={column: rows[chosen] for column, rows in self.cell_rows.items()},
        )

    @property
    def features(self) -> list[str]:
        return columns_with_role(self.roles, "feature")

    @property
    def label_column(self) -> str | None:
        return column_with_role(self.roles, "label")

    def column(self, name: str) -> Column:
        """A column's cell for each moment. It is parsed once and shared, so callers must not change it."""
        if name not in self._parsed_columns:
            column = self.table.require(name)
            values = self.table.values(column)
            typed = self.table.cells[column]
            rows = self.cell_rows.get(column, self.rows)
            self._parsed_columns[name] = Column(name, values[rows], None if typed is values else typed[rows])
        return self._parsed_columns[name]

    def state_indices(self, states: Sequence[State]) -> np.ndarray:
        """Each moment's label as a position among `states`, or -1 where it has none."""
        indices = {}
        for label in dict.fromkeys(self.label):
            index = find_state(states, label) if label else -1
            if index is None:
                place = self.place(int((self.label == label).argmax()))
                mend = suggest(label, [state.label for state in states])
                raise InputError(f"{place}: {label!r} is not one of the model's states. {mend}")
            indices[label] = index
        return np.array([indices[label] for label in self.label], dtype=int)

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Add the file and the row to an error about a cell that `column` gave."""
        try:
            yield
        except CellError as error:
            raise InputError(f"{self.place(error.index)}: {error}") from None


def read_moments(
    data: "str | PathLike[str] | Any",
    *,
    label: str | None = None,
    columns: Collection[str] = (),
    ignore: Collection[str] = (),
    subject: str | None = None,
    kinds: Mapping[str, str] | None = None,
    timezone: str | None = None,
    finds_subject: bool = False,
    usual_label: str | None = None,
    usual_subject: str | None = None,
    usual_features: Collection[str] = (),
    reads_zones: bool = False,
    fps: float | None = None,
    problems: list[str] | None = None,
) -> Moments:
    """Read a file or a DataFrame. Bad cells raise, or are added to `problems` if that is given.

    The `usual_` names are those that a model was trained with. They count where the table has them.
    `finds_subject` is for training: it looks for identifiers among the columns that were given no role.
    """
    if fps is None:
        fps = DEFAULT_FPS
    if not 0 < fps < math.inf:
        raise InputError(f"fps is {fps}. Give a number above 0.")
    table = read_table(Path(data), problems) if isinstance(data, str | PathLike) else from_frame(data)

    if not label:
        label = table.find(usual_label) if usual_label else None
    present_features = [name for name in usual_features if table.find(name)]
    if not subject:
        subject = table.find(usual_subject) if usual_subject else None
    declared = declared_kinds(table, kinds or {})
    features = [*columns, *declared, *present_features]
    roles = column_roles(table, label, features, ignore, subject=subject, reads_zones=reads_zones)

    reader = CellReader(table)
    if finds_subject:
        named = {table.require(name) for name in [*features, *ignore]}
        roles = with_identifiers(table, roles, named, reader.problems)
    zone = zone_named(timezone) if timezone else None
    moments = replace(_read_columns(reader, roles, fps, zone), kinds=declared, timezone=timezone)
    if "lead_in" in roles.values() and moments.views:
        moments = _with_lead_ins(moments, lead_in_steps(reader, roles, moments.rows, moments.time, fps))
    if problems is None:
        raise_problems(reader.problems)
        if reader.tolerated:
            log.warning("%s Each is read by itself. `logipar check` lists all such rows.", reader.tolerated[0])
    else:
        problems.extend(reader.problems + reader.tolerated)
    return moments


def _read_columns(reader: CellReader, roles: dict[str, str], fps: float, zone: ZoneInfo | None) -> Moments:
    table = reader.table
    rows, time, clock, cell_rows, minute = sample_rows(reader, roles, fps, zone)
    fact_columns = prefixed_columns(table, roles, "fact")
    view_columns = prefixed_columns(table, roles, "view")
    with at(table.name):
        require_within("views", len(view_columns), "Leave some out with --ignore.")
        cell_count = len(rows) * (len(fact_columns) + len(view_columns))
        require_within("cells", cell_count, "Lower --fps, or split the table.")

    def rows_of(column: str | None) -> np.ndarray:
        return cell_rows.get(column or "", rows)

    split_column = column_with_role(roles, "split")
    zones_column = column_with_role(roles, "zones")
    return Moments(
        table=table,
        roles=roles,
        fps=fps,
        rows=rows,
        time=time,
        is_lead_in=np.zeros(len(rows), dtype=bool),
        clock=clock,
        minute=minute,
        label=read_labels(reader, column_with_role(roles, "label"))[rows],
        sequence=reader.texts(column_with_role(roles, "sequence"))[rows],
        subject=reader.texts(column_with_role(roles, "subject"))[rows],
        split=reader.texts(split_column)[rows_of(split_column)],
        views={name: reader.paths(column)[rows] for name, column in view_columns.items()},
        zones=reader.paths(zones_column)[rows_of(zones_column)],
        facts={name: reader.truths(column)[rows_of(column)] for name, column in fact_columns.items()},
        spellings={name: without_prefix(column) for name, column in fact_columns.items()},
        cell_rows=cell_rows,
    )


def _with_lead_ins(moments: Moments, steps: np.ndarray) -> Moments:
    """Each moment, after as many unlabelled ones as `steps` says."""
    own = np.repeat(np.arange(len(moments)), steps + 1)
    steps_left = np.searchsorted(own, own, side="right") - 1 - np.arange(len(own))
    is_lead_in = steps_left > 0
    repeated = moments.take(own)
    earlier_time = np.round(repeated.time - steps_left / moments.fps, TIME_DECIMALS).clip(min=0)
    if repeated.clock is not None:
        repeated.clock[is_lead_in] = [str(timedelta(seconds=time)) for time in earlier_time[is_lead_in]]
    return replace(
        repeated,
        is_lead_in=is_lead_in,
        time=np.where(is_lead_in, earlier_time, repeated.time),
        label=np.where(is_lead_in, "", repeated.label),
        facts={name: np.where(is_lead_in, np.nan, values) for name, values in repeated.facts.items()},
    )
