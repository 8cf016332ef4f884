"""Examples from the real and the generated clips. A network that has seen only renders outlines their people.

Each frame shows one person, so all else in it is known to be nobody.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageFilter
from scipy import ndimage

from logipar.perception.people.finder import centred
from logipar.progress import track
from scripts.starter.augmentation import augmented
from scripts.starter.examples import Body, Example, Picture, encoded, features_of
from scripts.starter.labels import LabelledFrame, labelled_frames
from scripts.starter.network import Finder
from scripts.starter.rendered import PATCH_COUNTS
from scripts.wards.textures import any_of

_COPIES_OF_REAL = 4
_COPIES_OF_GENERATED = 1
_LEAST_PEAK = 2.0  # the logit of the person's surest patch. With less, the outline is not trusted
_MARGIN_PIXELS = 9  # round an outline, for its errors and the person's shadow
_MOST_CHANGE = 8  # grey levels on average; with more, the camera has moved


def filmed_examples(data: Path, finder: Finder, random: np.random.Generator) -> list[Example]:
    frames = list(labelled_frames(data))
    outlines = [_outline(frame.image, finder) for frame in track(frames, "Outlining the people", len(frames))]
    outlined = [(frame, outline) for frame, outline in zip(frames, outlines, strict=True) if outline is not None]
    pictures = [(frame, Picture(frame.image, [Body(mask, frame.posture)])) for frame, mask in outlined]
    pictures += _empty_rooms(outlined)
    examples = []
    for frame, picture in track(pictures, "Encoding the filmed frames", len(pictures)):
        for copy in range(_COPIES_OF_GENERATED if frame.source == "generated" else _COPIES_OF_REAL):
            name = f"{frame.clip} {frame.time} {copy}"
            examples.append(encoded(augmented(picture, random), name, any_of(PATCH_COUNTS, random)))
    return examples


@torch.no_grad()
def _outline(image: Image.Image, finder: Finder) -> np.ndarray | None:
    features = torch.from_numpy(centred(features_of(image, min(PATCH_COUNTS))))
    (person,) = finder(features[None]).person.numpy()
    if person.max() < _LEAST_PEAK:
        return None
    logit = np.asarray(Image.fromarray(person).resize(image.size, Image.Resampling.BICUBIC))
    parts, _ = ndimage.label(ndimage.binary_dilation(logit > 0, iterations=_MARGIN_PIXELS))
    return (parts == parts.flat[logit.argmax()]) & (logit > 0)


def _empty_rooms(outlined: Sequence[tuple[LabelledFrame, np.ndarray]]) -> Iterator[tuple[LabelledFrame, Picture]]:
    """A clip's last frame, with the person's place taken from its first, if they were then elsewhere."""
    for _, of_clip in groupby(outlined, key=lambda pair: pair[0].clip):
        pairs = list(of_clip)
        (first, first_outline), (last, last_outline) = pairs[0], pairs[-1]
        first_place = ndimage.binary_dilation(first_outline, iterations=_MARGIN_PIXELS)
        last_place = ndimage.binary_dilation(last_outline, iterations=2 * _MARGIN_PIXELS)
        change = np.abs(np.asarray(first.image, dtype=float) - np.asarray(last.image)).mean(axis=2)
        if not (first_place & last_outline).any() and change[~first_place & ~last_place].mean() <= _MOST_CHANGE:
            blend = Image.fromarray(last_place & ~first_place).convert("L").filter(ImageFilter.GaussianBlur(2))
            yield last, Picture(Image.composite(first.image, last.image, blend), [])
