"""One camera's features over time. Only the patches that change are encoded again, so a still room costs little."""

import math

import numpy as np
from PIL import Image
from scipy import ndimage

from logipar.perception.people.backbone import PATCH_SIDE, Backbone, Encoding
from logipar.perception.people.exposure import brightness_table

_CELLS_ALONG_A_PATCH = 2  # pictures are compared in cells, which average the sensor's noise away
_LEAST_CHANGE = 12  # levels, in a cell of the equalised picture
_NOISE_MULTIPLE = 4
_MOST_NOISE_ALLOWANCE = 30  # beyond it the light has changed, or the camera has moved
_MOST_STALE_SHARE = 0.6  # with more, encoding it all costs little more
# Patches that were left alone know nothing of what has changed. So the whole is encoded again in time.
_SECONDS_TO_REFRESH_WHEN_STILL = 1.5
_SECONDS_TO_REFRESH = 20.0
_SECONDS_TO_REFRESH_AFTER_LITTLE = 60.0
_LITTLE_PATCHES = 6  # such as a clock's digits, or a sleeper's hand
_SECONDS_CACHE_KEPT = 10.0  # after a change. It is most of a camera's memory, and a still room has no use for it


class IncrementalEncoder:
    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone
        self._encoding: Encoding | None = None
        self._table: list[int] = []  # kept between whole encodings, or someone moving would change every level
        self._encoded_cells = np.zeros(0)  # each patch's cells, as they were when it was last encoded
        self._size = (0, 0)
        self._whole_at = -math.inf
        self._changed_at = -math.inf
        self._changed_since_whole = np.zeros((0, 0), dtype=bool)
        self.has_changed = np.zeros((0, 0), dtype=bool)  # (row, column), at the last call
        self.pass_count = 0  # the features stay the same for as long as this does

    @property
    def awaits_refresh(self) -> bool:
        """If so, the whole is soon encoded again, even if nothing changes."""
        return bool(self._changed_since_whole.sum() > _LITTLE_PATCHES)

    def features(self, seconds: float, picture: Image.Image, is_person: np.ndarray) -> np.ndarray:
        """(row, column, feature). `is_person` marks the patches where someone was at the last call."""
        if self._encoding is None or picture.size != self._size:
            self.has_changed = np.zeros((picture.height // PATCH_SIDE, picture.width // PATCH_SIDE), dtype=bool)
            encoding = self._encode_whole(seconds, picture)
        else:
            encoding = self._follow(self._encoding, seconds, picture, is_person)
        if self.has_changed.any():
            self._changed_at = seconds
        is_moving = seconds - self._changed_at <= _SECONDS_CACHE_KEPT
        self._encoding = encoding if is_moving else encoding._replace(cache=None)
        return encoding.features

    def _follow(self, encoding: Encoding, seconds: float, picture: Image.Image, is_person: np.ndarray) -> Encoding:
        equalised = picture.point(self._table)
        cells = _cells(equalised)
        self.has_changed = _changed_patches(cells, self._encoded_cells)
        if seconds - self._whole_at >= self._seconds_to_refresh():
            return self._encode_whole(seconds, picture)
        if not self.has_changed.any():
            return encoding
        is_stale = _stale_patches(self.has_changed, is_person)
        if encoding.cache is None or is_stale.mean() > _MOST_STALE_SHARE:
            return self._encode_whole(seconds, picture)
        self._backbone.update(encoding, equalised, is_stale)
        self._encoded_cells[is_stale] = cells[is_stale]
        self._changed_since_whole |= self.has_changed
        self.pass_count += 1
        return encoding

    def _seconds_to_refresh(self) -> float:
        if self.awaits_refresh:
            return _SECONDS_TO_REFRESH if self.has_changed.any() else _SECONDS_TO_REFRESH_WHEN_STILL
        return _SECONDS_TO_REFRESH_AFTER_LITTLE if self._changed_since_whole.any() else math.inf

    def _encode_whole(self, seconds: float, picture: Image.Image) -> Encoding:
        table = brightness_table(picture)
        equalised = picture.point(table)
        encoding = self._backbone.encode(equalised)
        self._table = table
        self._encoded_cells = _cells(equalised)
        self._size = picture.size
        self._whole_at = seconds
        self._changed_since_whole = np.zeros_like(self.has_changed)
        self.pass_count += 1
        return encoding


def _cells(picture: Image.Image) -> np.ndarray:
    """(row, column, value): the mean colours of each patch's cells."""
    rows = picture.height // PATCH_SIDE
    columns = picture.width // PATCH_SIDE
    means = np.asarray(picture.reduce(PATCH_SIDE // _CELLS_ALONG_A_PATCH), dtype=np.float32)
    by_patch = means.reshape(rows, _CELLS_ALONG_A_PATCH, columns, -1).swapaxes(1, 2)
    return by_patch.reshape(rows, columns, -1)


def _changed_patches(cells: np.ndarray, encoded_cells: np.ndarray) -> np.ndarray:
    change = np.abs(cells - encoded_cells).max(axis=2)
    return change > np.clip(_NOISE_MULTIPLE * np.median(change), _LEAST_CHANGE, _MOST_NOISE_ALLOWANCE)


def _stale_patches(has_changed: np.ndarray, is_person: np.ndarray) -> np.ndarray:
    """Those that have changed, their neighbours, and the whole of anyone whom they touch."""
    is_stale = ndimage.binary_dilation(has_changed)
    return is_stale | ndimage.binary_propagation(is_stale & is_person, np.ones((3, 3)), mask=is_person)
