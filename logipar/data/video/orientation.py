"""Turning and mirroring a decoded picture as its display matrix says, and as the user says its camera is mounted."""

import math
import struct
from collections.abc import Collection, Mapping
from typing import Any

from PIL import Image

from logipar.errors import InputError, suggest

EVERY_VIEW = ""  # in place of a view's name

_QUARTER_TURNS = (0, 90, 180, 270, -90, -180, -270)
_FULL_TURN = 360


def upright(image: Image.Image, decoded: Any) -> Image.Image:
    """`image` shows PyAV's frame `decoded` as it is stored. The result shows it as a player does."""
    from av.sidedata.sidedata import SideDataContainer

    # `decoded.side_data` would make a cycle of references, which keeps the frame's memory.
    matrix = SideDataContainer(decoded).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return image
    # The stored point (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    is_mirrored = a * d < b * c
    if is_mirrored:
        image = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    clockwise_degrees = round(math.degrees(math.atan2(b, a)))
    return rotated(image, clockwise_degrees)


def rotated(image: Image.Image, clockwise_degrees: int) -> Image.Image:
    return image.rotate(-clockwise_degrees, expand=True) if clockwise_degrees else image


def rotations_by_view(given: Mapping[str, int], views: Collection[str]) -> dict[str, int]:
    """The clockwise degrees of each view that the user has turned."""
    rotations = dict.fromkeys(views, given.get(EVERY_VIEW, 0))
    for name, degrees in given.items():
        if degrees not in _QUARTER_TURNS:
            raise InputError(f"a picture cannot be rotated by {degrees} degrees. Give 90, 180 or 270, clockwise.")
        if name == EVERY_VIEW:
            continue
        if name.strip().casefold() not in views:
            raise InputError(f"there is no view called {name!r} to rotate. {suggest(name, views)}")
        rotations[name.strip().casefold()] = degrees
    return {view: degrees % _FULL_TURN for view, degrees in rotations.items() if degrees}
