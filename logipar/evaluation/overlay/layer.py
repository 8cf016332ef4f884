"""Drawing smoothly: shapes on a transparent sheet that is laid over a picture, and the panel's letters and bars."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

from logipar.evaluation.overlay import colours
from logipar.evaluation.overlay.colours import Colour
from logipar.evaluation.overlay.lettering import Font, enlarged, font, shortened

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom

# Pillow draws jagged edges, so the sheet is drawn this many times larger and then reduced.
OVERSAMPLING = 2
_SHADOW = (*colours.GROUND, 110)
_SHADOW_WIDTH = 1
_CORNER_RADIUS = 4
_TAG_TEXT_SIZE = 15
_TAG_HEIGHT = 24
_TAG_PADDING = 8


class Layer:
    """Places are shares of the width and the height. Thicknesses are in pixels, multiplied by `scale`."""

    def __init__(self, size: tuple[int, int], scale: float = 1.0) -> None:
        self._width = size[0] * OVERSAMPLING
        self._height = size[1] * OVERSAMPLING
        self._unit = scale * OVERSAMPLING
        self._image = Image.new("RGBA", (self._width, self._height))
        self._draw = ImageDraw.Draw(self._image)

    def fill(self, points: Sequence[Point], colour: Colour, opacity: int) -> None:
        self._draw.polygon([self._pixel(point) for point in points], fill=(*colour, opacity))

    def strokes(self, lines: Sequence[Sequence[Point]], colour: Colour, thickness: float) -> None:
        """Lines with round ends, and with a dark edge so that they show on any ground."""
        for ink, width in ((_SHADOW, thickness + 2 * _SHADOW_WIDTH), (colour, thickness)):
            for line in lines:
                pixels = [self._pixel(point) for point in line]
                self._draw.line(pixels, fill=ink, width=round(width * self._unit))
                for pixel in pixels:
                    self._disc(pixel, ink, width)

    def dots(self, points: Sequence[Point], colour: Colour, diameter: float) -> None:
        for point in points:
            self._disc(self._pixel(point), colour, diameter)

    def tag(self, text: str, corner: Point, ground: Colour, ink: Colour, *, above: bool = False) -> None:
        """Words on a plate that hangs from `corner`, or stands on it. It is moved as needed to stay on the sheet."""
        face = font(_TAG_TEXT_SIZE * self._unit, bold=True)
        padding = _TAG_PADDING * self._unit
        text = shortened(text, face, self._width - 2 * padding)
        width = face.getlength(text) + 2 * padding
        height = _TAG_HEIGHT * self._unit
        left, top = self._pixel(corner)
        if above:
            top -= height
        left = max(0, min(left, self._width - width))
        top = max(0, min(top, self._height - height))
        self._draw.rounded_rectangle((left, top, left + width, top + height), _CORNER_RADIUS * self._unit, fill=ground)
        self._draw.text((left + padding, top + height / 2), text, fill=ink, font=face, anchor="lm")

    def finished(self) -> Image.Image:
        """In RGBA, at the size that was asked for."""
        return self._image.reduce(OVERSAMPLING)

    def over(self, image: Image.Image) -> Image.Image:
        """A copy of the image with this layer on it."""
        return Image.alpha_composite(image.convert("RGBA"), self.finished()).convert("RGB")

    def _pixel(self, point: Point) -> Point:
        return point[0] * (self._width - 1), point[1] * (self._height - 1)

    def _disc(self, centre: Point, ink: tuple[int, ...], diameter: float) -> None:
        x, y = centre
        radius = max(0, diameter * self._unit - 1) / 2
        self._draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill=ink)


class Pen:
    """All lengths are in pixels of the finished picture."""

    def __init__(self, size: tuple[int, int], ground: Colour) -> None:
        self._image = Image.new("RGB", (size[0] * OVERSAMPLING, size[1] * OVERSAMPLING), ground)
        self._draw = ImageDraw.Draw(self._image)

    def text(self, place: Point, words: str, ink: Colour, face: Font, anchor: str = "la") -> None:
        """`anchor` is Pillow's name for the point of the words that goes at `place`."""
        x, y = place
        self._draw.text((x * OVERSAMPLING, y * OVERSAMPLING), words, ink, enlarged(face, OVERSAMPLING), anchor)

    def plate(self, box: Box, colour: Colour, radius: float = 0) -> None:
        self._draw.rounded_rectangle([side * OVERSAMPLING for side in box], radius * OVERSAMPLING, colour)

    def finished(self) -> Image.Image:
        return self._image.reduce(OVERSAMPLING)
