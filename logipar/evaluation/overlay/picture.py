"""The whole overlay: the views with their zones and marks, and the panel.

Views are scaled to one range of sizes, so that letters of one size suit every video.
"""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from logipar.data.video.frame import ByView
from logipar.evaluation.overlay import colours, panel
from logipar.evaluation.overlay.layer import Layer
from logipar.evaluation.overlay.marks import add_figures
from logipar.evaluation.overlay.zones import add_zones
from logipar.evaluation.status import Status
from logipar.perception.source import Mark, Room
from logipar.ruleset import RuleSet

Size = tuple[int, int]  # width, height

_MOST_SIZE_OF_ONE_VIEW = (1024, 576)
_MOST_SIZE_OF_SEVERAL = (1280, 724)
_LEAST_SIDE = 16
_GAP = 4

_NAME_CORNER = (0.012, 0.016)
_SHAPE_WITHOUT_FRAMES = (4, 3)


class Place(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def size(self) -> Size:
        return self.width, self.height


def arrange(sizes: Sequence[Size]) -> list[Place]:
    """The views in rows, each in its own shape, with as many in a row as makes the smallest view largest."""
    layouts = [_in_rows(sizes, columns) for columns in range(1, len(sizes) + 1)]
    return max(layouts, key=lambda places: min(place.width * place.height for place in places))


def extent(places: Sequence[Place]) -> Size:
    width = max(place.left + place.width for place in places)
    height = max(place.top + place.height for place in places)
    return width, height


def _in_rows(sizes: Sequence[Size], columns: int) -> list[Place]:
    most_width, most_height = _MOST_SIZE_OF_ONE_VIEW if len(sizes) == 1 else _MOST_SIZE_OF_SEVERAL
    row_sizes = [sizes[first : first + columns] for first in range(0, len(sizes), columns)]
    row_height = (most_height + _GAP) / len(row_sizes) - _GAP
    rows = [_fitted_row(row, most_width, row_height) for row in row_sizes]
    whole_width = max(map(_row_width, rows))
    places = []
    top = 0
    for row in rows:
        left = (whole_width - _row_width(row)) // 2
        for width, height in row:
            places.append(Place(left, top, width, height))
            left += width + _GAP
        top += row[0][1] + _GAP
    return places


def _fitted_row(sizes: Sequence[Size], most_width: float, most_height: float) -> list[Size]:
    """The sizes, scaled to one height."""
    aspects = [width / height for width, height in sizes]
    row_height = min(most_height, (most_width - _GAP * (len(sizes) - 1)) / sum(aspects))
    return [(_side(aspect * row_height), _side(row_height)) for aspect in aspects]


def _side(length: float) -> int:
    return max(_LEAST_SIDE, round(length))


def _row_width(row: Sequence[Size]) -> int:
    return sum(width for width, _ in row) + _GAP * (len(row) - 1)


class Overlay:
    """Holds the drawing of one moment, which any number of frames can then be put under."""

    def __init__(self, rules: RuleSet, room: Room, sizes: Sequence[Size | None]) -> None:
        """`sizes` are those of the views' frames, with None for a view that has none."""
        self._room = room
        usual_size = next((size for size in sizes if size), _SHAPE_WITHOUT_FRAMES)
        places = arrange([size or usual_size for size in sizes])
        views_width, views_height = extent(places)
        self._panel = panel.Panel(rules, least_height=views_height)
        # H.264 needs even sides.
        self.size = (_even(views_width + panel.WIDTH), _even(self._panel.height))
        margin = (self._panel.height - views_height) // 2
        self._places = [place._replace(top=place.top + margin) for place in places]
        self._ground = Image.new("RGB", self.size, colours.GROUND)
        self._layers: list[Image.Image] = []

    def show(self, status: Status, frames: ByView, marks: Sequence[Sequence[Mark]]) -> None:
        """Move on to this moment. `marks` are by view, or empty."""
        self._ground.paste(self._panel.draw(status), (self.size[0] - panel.WIDTH, 0))
        self._layers = []
        for view, (place, frame) in enumerate(zip(self._places, frames, strict=True)):
            layer = Layer(place.size)
            name = self._room.views[view]
            if frame is None:
                layer.tag(f"{name}: no picture", _NAME_CORNER, colours.GROUND, colours.WAITING)
            else:
                add_zones(layer, self._room.zones_of(view))
                if len(frames) > 1:
                    layer.tag(name, _NAME_CORNER, colours.GROUND, colours.TEXT)
                if marks:
                    add_figures(layer, marks[view], alarm=status.alarm, in_alarm=status.people_in_alarm)
            self._layers.append(layer.finished())

    def over(self, frames: ByView) -> Image.Image:
        """The overlay on these frames. A view that has none is left blank."""
        picture = self._ground.copy()
        for place, frame, layer in zip(self._places, frames, self._layers, strict=True):
            if frame is None:
                view = Image.new("RGB", place.size, colours.BLANK_VIEW)
            else:
                view = frame.image.resize(place.size, Image.Resampling.BILINEAR)
            view.paste(layer, mask=layer)
            picture.paste(view, (place.left, place.top))
        return picture

    def figures_only(self) -> Image.Image:
        """The overlay on a blank ground, with no pixel of the room."""
        return self.over([None] * len(self._places))


def _even(length: int) -> int:
    return length + length % 2
