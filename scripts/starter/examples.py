"""A labelled picture, ready for training: the backbone's features, and what is true of each patch and person."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from logipar.perception.people.backbone import Backbone, network_input
from logipar.perception.people.exposure import equalised

_LEAST_PATCHES = 0.3  # of a person who is in the picture at all
_LEAST_PLAIN_PATCHES = 1.0
_LEAST_SHARE = 0.2  # of a patch, against the person's fullest


class Body(NamedTuple):
    mask: np.ndarray  # (y, x) whether each pixel is this person's, or the bedclothes over them
    posture: str | None  # None between two
    number: int = 0  # the same in each view of a moment
    joints: np.ndarray | None = None  # (joint, xy), as shares of the picture

    def box(self) -> tuple[int, int, int, int]:
        ys, xs = np.nonzero(self.mask)
        return xs.min(), ys.min(), xs.max() + 1, ys.max() + 1


class Picture(NamedTuple):
    image: Image.Image
    bodies: Sequence[Body]
    covered: np.ndarray | None = None  # (y, x): bedclothes with someone under them
    bed: np.ndarray | None = None  # (y, x), if it is known


class Subject(NamedTuple):
    """Places are x and y, in patches."""

    shares: np.ndarray  # (row, column): how much of each patch is this person
    box: np.ndarray  # (corner, xy)
    joints: np.ndarray | None  # (joint, xy)
    posture: str | None
    number: int

    @property
    def is_plain(self) -> bool:
        """A smaller glimpse is neither someone nor nobody."""
        return bool(self.shares.sum() >= _LEAST_PLAIN_PATCHES)


class Example(NamedTuple):
    moment: str  # the views of one moment share it
    features: np.ndarray  # (row, column, feature)
    subjects: list[Subject]
    uncovered: np.ndarray  # (row, column): how much of each patch is a person with no bedclothes over them
    bed: np.ndarray  # (row, column); NaN if unknown

    def people(self) -> Iterator[tuple[Subject, np.ndarray]]:
        """Each who is plain to see, with their shares of the patches that are more theirs than anyone's."""
        for subject in self.subjects:
            is_theirs = subject.shares >= np.max([other.shares for other in self.subjects], axis=0)
            weights = subject.shares * is_theirs * (subject.shares > _LEAST_SHARE * subject.shares.max())
            if subject.is_plain and weights.any():
                yield subject, weights


@cache
def backbone() -> Backbone:
    return Backbone.pretrained("cpu")


def features_of(image: Image.Image, patch_count: int) -> np.ndarray:
    return backbone().encode(equalised(network_input(image, patch_count))).features


def encoded(picture: Picture, moment: str, patch_count: int) -> Example:
    features = features_of(picture.image, patch_count)
    rows, columns, _ = features.shape
    size = np.array([columns, rows])

    def shares_of(mask: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(mask.astype(np.float32)).resize((columns, rows), Image.Resampling.BOX))

    subjects = []
    uncovered = np.zeros((rows, columns), dtype=np.float32)
    for body in picture.bodies:
        shares = shares_of(body.mask)
        if shares.sum() >= _LEAST_PATCHES:
            box = np.reshape(body.box(), (2, 2)) / picture.image.size * size
            joints = None if body.joints is None else body.joints * size
            subjects.append(Subject(shares, box, joints, body.posture, body.number))
            uncovered += shares if picture.covered is None else shares_of(body.mask & ~picture.covered)
    bed = np.full_like(uncovered, np.nan) if picture.bed is None else shares_of(picture.bed)
    return Example(moment, features.astype(np.float16), subjects, uncovered, bed)
