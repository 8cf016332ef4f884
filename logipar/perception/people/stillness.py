"""A quick test of whether a camera still shows what it showed when it was last read in full."""

import math

import numpy as np
from PIL import Image

from logipar.perception.people.exposure import brightness_table

# Neither is coarser than the encoder's, so a change that it would act on is caught here first.
_CELLS_ALONG_THE_LONG_SIDE = 72
_LEAST_CHANGE = 6  # levels, in a cell of the equalised picture
_MOST_SECONDS_UNREAD = 2.0
_CHANNELS = np.arange(3)


class Stillness:
    def __init__(self) -> None:
        self._table = np.zeros((3, 256), dtype=np.int16)
        self._cells = np.zeros(0, dtype=np.int16)
        self._read_at = -math.inf

    def has_changed(self, seconds: float, image: Image.Image) -> bool:
        """If so, the caller must read this picture, and later ones are compared with it."""
        small = image.reduce(max(1, max(image.size) // _CELLS_ALONG_THE_LONG_SIDE))
        levels = np.asarray(small)
        if seconds - self._read_at < _MOST_SECONDS_UNREAD and levels.shape == self._cells.shape:
            change = np.abs(self._table[_CHANNELS, levels] - self._cells)
            if change.max() <= _LEAST_CHANGE:
                return False
        self._table = np.array(brightness_table(small), dtype=np.int16).reshape(3, 256)
        self._cells = self._table[_CHANNELS, levels]
        self._read_at = seconds
        return True
