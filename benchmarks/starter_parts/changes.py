"""The same footage through a worse camera, or with a second person beside it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps

from benchmarks.starter_parts.clips import FPS
from logipar.data.video.decoding import read_video
from scripts.wards.filming import write_video

_DARKENING = 0.15
_NOISE_IN_THE_DARK = 2.0  # grey levels

Change = Callable[[Sequence[Image.Image]], Iterable[Image.Image]]


def _darkened(images: Sequence[Image.Image]) -> Iterator[Image.Image]:
    random = np.random.default_rng(0)
    for pixels in map(np.asarray, images):
        noise = random.normal(0, _NOISE_IN_THE_DARK, pixels.shape)
        yield Image.fromarray((_DARKENING * pixels + noise).clip(0, 255).astype(np.uint8))


def _encoded_again(images: Sequence[Image.Image]) -> list[Image.Image]:
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "again.mp4")
        write_video(path, images, FPS)
        return [frame.image for frame in read_video(path, [number / FPS for number in range(len(images))])]


CHANGES: dict[str, Change] = {
    "Encoded again, as H.264": _encoded_again,
    "Grey": lambda images: (image.convert("L").convert("RGB") for image in images),
    "Darkened to 15%, with noise": _darkened,
    "Mirrored, at 120 lines": lambda images: (ImageOps.mirror(image.reduce(2)) for image in images),
}


def side_by_side(images: Iterable[Image.Image], upright: Sequence[Image.Image]) -> Iterator[Image.Image]:
    """The other clip plays forwards and backwards on the right."""
    for left, right in zip(images, cycle([*upright, *reversed(upright)]), strict=False):
        yield Image.fromarray(np.hstack([left, right]))
