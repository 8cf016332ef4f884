"""Zones mark the beds, the seats and the parts to ignore in a room's pictures. This module also reads their file."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import numpy as np
import tomlkit
from pydantic import AfterValidator, AllowInfNan, BeforeValidator, Field

from logipar.errors import InputError, at, suggest
from logipar.files import edit_text, read_text
from logipar.limits import ZONES_FILE_BYTES, require_within
from logipar.schema import ListOf, PairOf, Schema, read_as
from logipar.toml_text import parse_toml_text, require_format

FORMAT = 1

Kind = Literal["bed", "seat", "ignore"]
Point = tuple[float, float]  # shares of the width and the height, from the top left

_SCAN_LINES_IN_A_CELL = 16
_LEAST_AREA = 1e-6  # as a share of the picture: about a pixel
_POINTS_EXAMPLE = "points = [[0.1, 0.5], [0.6, 0.5], [0.6, 0.9]]"


@dataclass(frozen=True)
class Zone:
    kind: Kind
    points: tuple[Point, ...]  # the corners of a polygon, in order
    view: str | None = None  # None in a room with one view

    def coverage(self, rows: int, columns: int) -> np.ndarray:
        """(row, column): the share of each cell that is inside."""
        line_count = rows * _SCAN_LINES_IN_A_CELL
        line_y = (np.arange(line_count) + 0.5) / line_count
        inside = np.zeros((line_count, columns))
        # Along a scan line, what lies left of a side going down, less what lies left of a side going up, is inside.
        for (x0, y0), (x1, y1) in _sides(self.points):
            is_crossed = (y0 <= line_y) != (y1 <= line_y)
            crossing_x = x0 + (x1 - x0) * (line_y[is_crossed] - y0) / (y1 - y0)
            share_to_the_left = (crossing_x[:, None] * columns - np.arange(columns)).clip(0, 1)
            inside[is_crossed] += np.sign(y1 - y0) * share_to_the_left
        return np.abs(inside).reshape(rows, _SCAN_LINES_IN_A_CELL, columns).mean(axis=1)


Zones = tuple[Zone, ...]


def load_zones(path: Path) -> Zones:
    text = read_text(path, ZONES_FILE_BYTES)
    with at(path):
        return _parse_zones(text)


def load_room_zones(path: Path, views: Sequence[str]) -> Zones:
    """The zones of a file, each of which must belong to one of these views."""
    zones = load_zones(path)
    with at(path):
        _require_views(zones, views)
    return zones


def save_room_zones(path: Path, zones: Zones, views: Sequence[str]) -> Zones:
    """Replace the file, unless it could not be loaded again. Return the zones as loading it gives them."""
    entries = []
    for zone in zones:
        view = {} if zone.view is None else {"view": zone.view}
        entries.append({"kind": zone.kind, **view, "points": [list(point) for point in zone.points]})
    text = tomlkit.dumps({"format": FORMAT, "zones": entries})
    require_within(ZONES_FILE_BYTES, len(text.encode()), "Draw fewer points.")
    saved = _parse_zones(text)
    _require_views(saved, views)
    edit_text(path, text)
    return saved


def zones_hash(zones: Zones) -> str:
    """SHA-256 of the zones, for the audit log. Their order, and the comments and layout of their file, do not count."""
    entries = sorted(json.dumps([zone.kind, zone.view, zone.points]) for zone in zones)
    return hashlib.sha256("\n".join(entries).encode()).hexdigest()


def _parse_zones(text: str) -> Zones:
    document = parse_toml_text(text)
    require_format(document.get("format"), FORMAT)
    tables = _ZonesFile.from_user(document).zones
    require_within("zones", len(tables), "Join some.")
    zones = []
    for number, table in enumerate(tables, 1):
        with at(f"zone {number}"):
            entry = _ZoneEntry.from_user(table)
            _check_polygon(entry.points)
            zones.append(Zone(entry.kind, entry.points, entry.view))
    return tuple(zones)


def _require_views(zones: Zones, views: Sequence[str]) -> None:
    for number, zone in enumerate(zones, 1):
        with at(f"zone {number}"):
            if zone.view is None and len(views) > 1:
                raise InputError(f"it names no view, and there are several. Add `view`, one of: {', '.join(views)}.")
            if zone.view is not None and zone.view not in views:
                raise InputError(f"there is no view called {zone.view!r}. {suggest(zone.view, views)}")


def _parse_kind(given: object) -> Kind:
    kinds: tuple[Kind, ...] = get_args(Kind)
    for kind in kinds:
        if str(given).strip().casefold() == kind:
            return kind
    raise InputError(f"there is no kind called {given!r}. {suggest(given, kinds)}")


_Share = Annotated[float, AllowInfNan()]  # so that NaN is called outside the picture
_Point = Annotated[Point, read_as(PairOf[_Share], f"Write pairs of numbers, as in {_POINTS_EXAMPLE}.")]
_Name = Annotated[str, Field(pattern=r"\S"), AfterValidator(lambda name: name.strip().casefold())]
_View = Annotated[str, read_as(_Name, 'Write the name of a view in quotes, as in view = "door".')]


class _ZoneEntry(Schema):
    kind: Annotated[Kind, BeforeValidator(_parse_kind)]
    view: _View | None = None
    points: Annotated[tuple[Point, ...], read_as(ListOf[_Point], f"Write a list of pairs, as in {_POINTS_EXAMPLE}.")]


class _ZonesFile(Schema):
    format: int
    zones: Annotated[Sequence[Any], read_as(list[dict], "Start each zone with [[zones]], in double brackets.")] = ()


def _check_polygon(points: Sequence[Point]) -> None:
    require_within("points in a zone", len(points), "Draw it with fewer.")
    for x, y in points:
        if not (0 <= x <= 1 and 0 <= y <= 1):
            raise InputError(
                f"the point [{x:g}, {y:g}] is outside the picture. Points are shares from 0 to 1: "
                "if these are pixels, divide them by the picture's width and height."
            )
    if len(points) < 3:
        raise InputError(f"a zone needs at least 3 points, and this has {len(points)}. Add its other corners.")
    if any(_cross(one, other) for one, other in combinations(_sides(points), 2)):
        raise InputError("two of its sides cross. List the corners in order, going round the zone.")
    if _area(points) < _LEAST_AREA:
        raise InputError("its points enclose no area. Give corners that do not lie on one line.")


def _sides(points: Sequence[Point]) -> list[tuple[Point, Point]]:
    return list(pairwise([*points, points[0]]))


def _area(points: Sequence[Point]) -> float:
    return abs(sum(_turn(points[0], start, end) for start, end in _sides(points))) / 2


def _cross(one: tuple[Point, Point], other: tuple[Point, Point]) -> bool:
    """Whether each side has its ends on either hand of the other. Sides that only touch do not cross."""
    return _separates(one, other) and _separates(other, one)


def _separates(line: tuple[Point, Point], points: tuple[Point, Point]) -> bool:
    return _turn(*line, points[0]) * _turn(*line, points[1]) < 0


def _turn(first: Point, second: Point, third: Point) -> float:
    """Twice the triangle's area, with a sign for the way round it."""
    return (second[0] - first[0]) * (third[1] - first[1]) - (second[1] - first[1]) * (third[0] - first[0])
