"""One decoded picture and its smaller forms, and all the pictures of one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from PIL import Image

Size = tuple[int, int]  # height, width

_THUMBNAIL_WIDTH = 40
_THUMBNAIL_HEIGHT = 30


class UnconvertedPicture(Protocol):
    """A decoder's picture. Both of its conversions are upright."""

    def colour(self) -> Image.Image: ...

    def grey(self, size: Size) -> Image.Image: ...


class Frame:
    """An upright RGB picture at its own size. Several fact sources may ask for one size, so each is kept."""

    def __init__(self, image: Image.Image | UnconvertedPicture) -> None:
        self._picture = image
        self._image: Image.Image | None = None
        self._resized: dict[Size, np.ndarray] = {}
        self._grey: dict[Size, np.ndarray] = {}

    @property
    def image(self) -> Image.Image:
        if isinstance(self._picture, Image.Image):
            return self._picture
        if self._image is None:
            self._image = self._picture.colour()
        return self._image

    @property
    def pixel_count(self) -> int:
        return self.image.width * self.image.height

    def resized(self, size: Size) -> np.ndarray:
        """(height, width, 3) bytes, stretched to fit."""
        if size not in self._resized:
            height, width = size
            self._resized[size] = np.asarray(self.image.resize((width, height), Image.Resampling.BILINEAR))
        return self._resized[size]

    def grey(self, size: Size) -> np.ndarray:
        """(height, width) bytes. From a video they cost a tenth of `image`, but may differ a little from its greys."""
        if size not in self._grey:
            if isinstance(self._picture, Image.Image):
                height, width = size
                small = self._picture.convert("L").resize((width, height), Image.Resampling.BOX)
            else:
                small = self._picture.grey(size)
            self._grey[size] = np.asarray(small)
        return self._grey[size]


ByView = Sequence[Frame | None]  # None where the view is absent


@dataclass(frozen=True)
class Frames:
    """What the cameras show at one moment."""

    time: float  # in seconds; NaN for a picture that has no past
    views: ByView
    earlier: Mapping[float, ByView] = field(default_factory=dict)  # what they showed so many seconds before

    def only(self, is_kept: Sequence[bool]) -> "Frames":
        """The same moment with the other views absent."""
        views = [frame if kept else None for frame, kept in zip(self.views, is_kept, strict=True)]
        return Frames(self.time, views, self.earlier)


Places = list[tuple[int, int]]  # (moment, view) pairs


def places_by_frame(moments: Sequence[ByView]) -> dict[Frame, Places]:
    """Each distinct frame with the places that show it: a slow video shows one frame at several moments."""
    places: dict[Frame, Places] = {}
    for moment, views in enumerate(moments):
        for view, frame in enumerate(views):
            if frame:
                places.setdefault(frame, []).append((moment, view))
    return places


def grey_thumbnail(picture: np.ndarray) -> np.ndarray:
    """(height, width, 3) bytes to small grey levels around 0, so that a change of lighting alone changes little."""
    levels = picture @ np.full(3, 1 / 3, dtype=np.float32)
    grey = np.asarray(Image.fromarray(levels).resize((_THUMBNAIL_WIDTH, _THUMBNAIL_HEIGHT), Image.Resampling.BOX))
    return grey - grey.mean()
