"""Which frames one view of a moments table needs, in an order that decodes each file from start to end."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from logipar.data.file_kinds import is_image
from logipar.data.video.sampling import ROUNDING_SECONDS, earlier_time

# A still image that is older than this does not stand for the picture just before.
LONGEST_GAP_SECONDS = 2.0
NO_FRAME = -1
NO_TIME = -1.0  # of an image, or of a row that names a video and lacks a time


class Clip(NamedTuple):
    """Frames that are decoded in one pass over one file."""

    path: str
    times: list[float]  # ascending
    moments: list[int]  # for each time, the first moment that needs it: an error names its row


class DecodingPlan:
    """The frames of `clips` are numbered in order. `numbers[moment]` has the moment's own, then the earlier ones."""

    def __init__(
        self, paths: np.ndarray, time: np.ndarray, recordings: Sequence[np.ndarray], look_backs: Sequence[float]
    ) -> None:
        self.clips: list[Clip] = []
        self.numbers = np.full((len(paths), 1 + len(look_backs)), NO_FRAME)
        self.frame_count = 0
        self._paths = paths
        self._time = time
        self._look_backs = look_backs
        filmed_recordings = [recording[paths[recording] != ""] for recording in recordings]
        for moments in self._passes(np.concatenate(filmed_recordings).tolist()):
            self._add_clip(str(paths[moments[0]]), moments)
        for filmed in filmed_recordings:
            if not np.isnan(time[filmed]).any():
                self._add_earlier_images(filmed)

    def _passes(self, moments: list[int]) -> Iterator[list[int]]:
        """Runs of moments that go forward through one file. A run may serve several recordings."""
        run: list[int] = []
        for moment in moments:
            if run and not self._follows(moment, run[-1]):
                yield run
                run = []
            run.append(moment)
        if run:
            yield run

    def _follows(self, moment: int, previous: int) -> bool:
        if self._paths[moment] != self._paths[previous]:
            return False
        return is_image(self._paths[moment]) or bool(self._time[moment] >= self._time[previous])

    def _add_clip(self, path: str, moments: list[int]) -> None:
        needs = {moment: self._needed_times(path, moment) for moment in moments}
        first_moment: dict[float, int] = {}
        for moment, times in needs.items():
            for time in times:
                first_moment.setdefault(time, moment)
        ascending = sorted(first_moment)
        number_at = {time: self.frame_count + place for place, time in enumerate(ascending)}
        for moment, times in needs.items():
            self.numbers[moment, : len(times)] = [number_at[time] for time in times]
        self.clips.append(Clip(path, ascending, [first_moment[time] for time in ascending]))
        self.frame_count += len(ascending)

    def _needed_times(self, path: str, moment: int) -> list[float]:
        time = float(self._time[moment])
        if is_image(path) or math.isnan(time):
            return [NO_TIME]
        if time == 0:
            return [time]
        return [time, *(earlier_time(time, look_back) for look_back in self._look_backs)]

    def _add_earlier_images(self, filmed: np.ndarray) -> None:
        """A still image has no past of its own, so that of an earlier row stands in."""
        times = self._time[filmed]
        is_still = np.array([is_image(path) for path in self._paths[filmed]], dtype=bool)
        for column, look_back in enumerate(self._look_backs, 1):
            on_show = np.searchsorted(times, times - look_back + ROUNDING_SECONDS, side="right") - 1
            earlier = np.maximum(on_show, 0)
            gap = times - times[earlier]
            is_usable = is_still & is_still[earlier] & (gap > 0) & (gap <= LONGEST_GAP_SECONDS)
            self.numbers[filmed[is_usable], column] = self.numbers[filmed[earlier[is_usable]], 0]
