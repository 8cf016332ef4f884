"""The report's pictures. They are all requested first and loaded together, so that each video is read once."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from logipar.data.tables.moments import Moments
from logipar.data.video.frame import Frame
from logipar.data.video.frames import frame_batches
from logipar.evaluation.overlay import colours
from logipar.evaluation.overlay.layer import Layer
from logipar.evaluation.overlay.marks import add_figures
from logipar.evaluation.overlay.zones import add_zones
from logipar.evaluation.report.example_moments import describe_moment, top_moments
from logipar.model import Model
from logipar.model.observation import Observation

_IMAGE_SIZE = (200, 150)  # width and height
# A frame with an overlay is larger and keeps its shape, so that its lines and labels stay clear.
_OVERLAID_SIZE = (360, 270)
_JPEG_QUALITY = 80
_HIGHLIGHT_COLOUR = "#ff8c00"
_HIGHLIGHT_OPACITY = 170  # of 255, where the saliency is greatest


@dataclass
class ExampleFrame:
    view: int
    fact: str | None  # whose saliency is wanted
    caption: str
    # `load_images` fills these in.
    data_url: str = ""
    has_saliency: bool = False


class ExampleFrames:
    """Hands out frames that have no image until `load_images`. Unless it is `enabled`, no moment has a picture."""

    def __init__(self, model: Model, moments: Moments, observation: Observation, *, enabled: bool) -> None:
        self._views = observation.views
        self._source_of = {fact: source for source in model.sources for fact in source.facts}
        self._moments = moments
        self._shares = observation.shares
        self._marks = observation.marks
        self._rooms = observation.rooms
        has_marks = any(marks for by_view in observation.marks for marks in by_view)
        self.has_overlay = has_marks or any(room.zones for room in observation.rooms)
        self._requested: dict[int, list[ExampleFrame]] = {}  # by moment
        self._is_present = np.zeros((len(moments), len(self._views)), dtype=bool)
        if enabled:
            for view, name in enumerate(self._views):
                self._is_present[:, view] = moments.views[name] != ""

    @property
    def has_saliency(self) -> bool:
        """Whether any frame shows a saliency. It is known once the images are loaded."""
        return any(example.has_saliency for examples in self._requested.values() for example in examples)

    def top_moments(self, score: np.ndarray, count: int) -> list[int]:
        """The moments of highest score among those that have a picture."""
        has_picture = self._is_present.any(axis=1)
        return top_moments(self._moments, np.where(has_picture, score, np.nan), count)

    def best_view(self, moment: int, fact: str | None = None) -> ExampleFrame:
        """Of the views that are present, the one with the greatest share in this fact, or in all facts."""
        facts = [fact] if fact else list(self._shares)
        share = np.zeros(len(self._views))
        for name in facts:
            share += self._shares[name][moment]
        present = np.flatnonzero(self._is_present[moment])
        return self._request(moment, int(present[share[present].argmax()]), fact)

    def every_view(self, moment: int) -> list[ExampleFrame]:
        return [self._request(moment, view, None) for view in np.flatnonzero(self._is_present[moment]).tolist()]

    def load_images(self) -> None:
        if not self._requested:
            return
        chosen = np.array(sorted(self._requested))
        for batch in frame_batches(self._moments.take(chosen), self._views):
            for moment, frames in zip(chosen[batch.moments].tolist(), batch.frames, strict=True):
                for example in self._requested[moment]:
                    frame = frames.views[example.view]
                    if frame is not None:
                        self._fill_in(example, moment, frame)

    def _request(self, moment: int, view: int, fact: str | None) -> ExampleFrame:
        example = ExampleFrame(view, fact, caption=f"{describe_moment(self._moments, moment)}, {self._views[view]}")
        self._requested.setdefault(moment, []).append(example)
        return example

    def _fill_in(self, example: ExampleFrame, moment: int, frame: Frame) -> None:
        size = _fitted(frame.image.size) if self.has_overlay else _IMAGE_SIZE
        image = frame.image.resize(size, Image.Resampling.BICUBIC)
        saliency = self._source_of[example.fact].saliency(frame, example.fact) if example.fact else None
        if saliency is not None:
            image = _highlighted(image, saliency)
            example.has_saliency = True
        if self.has_overlay:
            image = self._overlaid(image, moment, example.view, frame)
        example.data_url = _data_url(image)

    def _overlaid(self, image: Image.Image, moment: int, view: int, frame: Frame) -> Image.Image:
        layer = Layer(image.size)
        add_zones(layer, self._rooms[moment].zones_of(view))
        if self._marks:
            add_figures(layer, self._marks[moment][view])
        return ImageOps.pad(layer.over(image), _OVERLAID_SIZE, color=colours.GROUND)


def _fitted(size: tuple[int, int]) -> tuple[int, int]:
    width, height = size
    scale = min(_OVERLAID_SIZE[0] / width, _OVERLAID_SIZE[1] / height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def _highlighted(image: Image.Image, saliency: np.ndarray) -> Image.Image:
    if saliency.max() <= 0:
        return image
    opacity = (_HIGHLIGHT_OPACITY * saliency / saliency.max()).astype(np.uint8)
    mask = Image.fromarray(opacity).resize(image.size, Image.Resampling.BICUBIC)
    return Image.composite(Image.new("RGB", image.size, _HIGHLIGHT_COLOUR), image, mask)


def _data_url(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=_JPEG_QUALITY)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
