"""A quick test of whether a camera still shows what it showed when it was last read in full."""

import math

import numpy as np
from PIL import Image

from logipar.data.video.frame import Frame
from logipar.perception.people.exposure import brightness_table

_GREY_SIZE = (120, 160)  # a live camera's health is judged at this size too, so the frame has it already
_CELL_SIDE = 2
_LEAST_CHANGE = 6  # levels, in a cell of the equalised picture. It is half of what the encoder acts on
_MOST_SECONDS_UNREAD = 2.0


class Stillness:
    def __init__(self) -> None:
        self._table = np.zeros(256, dtype=np.int16)
        self._cells = np.zeros(0, dtype=np.int16)
        self._read_at = -math.inf

    def has_changed(self, seconds: float, frame: Frame) -> bool:
        """If so, the caller must read this picture, and later ones are compared with it."""
        small = Image.fromarray(frame.grey(_GREY_SIZE)).reduce(_CELL_SIDE)
        levels = np.asarray(small)
        if seconds - self._read_at < _MOST_SECONDS_UNREAD:
            change = np.abs(self._table[levels] - self._cells)
            if change.max() <= _LEAST_CHANGE:
                return False
        self._table = np.array(brightness_table(small), dtype=np.int16)
        self._cells = self._table[levels]
        self._read_at = seconds
        return True
