"""Whether a picture shows enough of a room to say who is in it."""

import numpy as np
from PIL import Image
from scipy import ndimage

from logipar.data.video.frame import grey_thumbnail

_BLUR_PIXELS = 2.5  # of the thumbnail
_LEAST_DETAIL = 0.9  # grey levels. A covered lens gives a smooth glow, and a dark room little more than noise
_LEAST_DETAIL_OVER_NOISE = 2.5
_LEAST_SHARE_WITH_EDGES = 0.2  # of the thumbnail; a clock's digits cover less
_LEAST_EDGE = 0.5  # grey levels
_LEAST_LIKENESS = 0.25  # the correlation of two pictures of one room


class Legibility:
    def __init__(self, picture: Image.Image) -> None:
        self._thumbnail = grey_thumbnail(np.asarray(picture))
        self._detail = self._thumbnail - ndimage.gaussian_filter(self._thumbnail, _BLUR_PIXELS)

    def shows_anything(self) -> bool:
        return bool(self._detail.std() > max(_LEAST_DETAIL, _LEAST_DETAIL_OVER_NOISE * self._noise()))

    def shows_a_room(self) -> bool:
        """Enough to say that nobody is there. A timestamp and the bars of a letterbox show even on a covered lens."""
        # A median takes out what a whole row or column shares, as each does along the edge of a bar.
        edges = self._thumbnail - ndimage.uniform_filter(self._thumbnail, 3)
        edges -= np.median(edges, axis=0)
        edges -= np.median(edges, axis=1, keepdims=True)
        has_edge = np.abs(edges) > max(_LEAST_EDGE, _LEAST_DETAIL_OVER_NOISE * self._noise())
        return bool(has_edge.mean() > _LEAST_SHARE_WITH_EDGES)

    def is_same_room(self, earlier: "Legibility") -> bool:
        """Not if a curtain, say, now hangs before the lens."""
        return bool(np.corrcoef(self._detail.ravel(), earlier._detail.ravel())[0, 1] > _LEAST_LIKENESS)

    def _noise(self) -> float:
        """The edges of things run on through neighbouring pixels. Noise does not, and so shows as a checkerboard."""
        detail = self._detail
        checkerboard = (detail[:-1, :-1] + detail[1:, 1:] - detail[:-1, 1:] - detail[1:, :-1]) / 2
        return float(np.median(np.abs(checkerboard)))
