"""A second, closer look at a faint figure. A curled-up person grows clearer in it, and a cushion does not."""

import numpy as np
from PIL import Image

from logipar.perception.people.backbone import PATCH_SIDE, Backbone, patch_grid
from logipar.perception.people.exposure import equalised
from logipar.perception.people.heads import Heads
from logipar.scene import Box

_PATCHES = 88  # about half of a whole frame's
_MARGIN = 1.5
_SIDE_SHARES = (0.45, 0.7)  # the least and the most of the frame's width and height that it takes in
_SECONDS_KEPT = 5.0  # or a cushion would be looked at again at every moment


class CloseUp:
    def __init__(self, backbone: Backbone, heads: Heads) -> None:
        self._backbone = backbone
        self._heads = heads
        self._recent: dict[Box, tuple[float, float]] = {}  # the time of each look, and its peak

    def peak(self, seconds: float, image: Image.Image, box: Box) -> float:
        """The logit of the surest patch within the box."""
        self._recent = {each: look for each, look in self._recent.items() if seconds - look[0] < _SECONDS_KEPT}
        if box not in self._recent:
            self._recent[box] = (seconds, self._look(image, box))
        return self._recent[box][1]

    def _look(self, image: Image.Image, box: Box) -> float:
        corners = np.reshape(box, (2, 2))
        side = np.clip(_MARGIN * np.diff(corners, axis=0).max(), *_SIDE_SHARES)
        origin = np.clip(corners.mean(axis=0) - side / 2, 0, 1 - side)
        pixels = np.clip([origin, origin + side], 0, 1) * image.size
        rows, columns = patch_grid(image, _PATCHES)
        size = (columns * PATCH_SIDE, rows * PATCH_SIDE)
        crop = image.resize(size, Image.Resampling.BILINEAR, tuple(pixels.ravel()), reducing_gap=3)
        logit = self._heads.logits(self._backbone.encode(equalised(crop)).features).person
        inside = np.clip((corners - origin) / side, 0, 1) * (columns, rows)
        left, top = np.floor(inside[0]).astype(int)
        right, bottom = np.ceil(inside[1]).astype(int)
        return float(logit[top:bottom, left:right].max())
