"""One view's video file, decoded as it is needed so that memory does not grow with its length."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import repeat
from pathlib import Path

from logipar.data.video.decoding import first_sound_frame, frames_at, video_length
from logipar.data.video.frame import Frame, Frames
from logipar.data.video.sampling import Sample, Sampler
from logipar.errors import InputError, at

# As in a table's segments, so that `predict` samples the same times.
_COUNT_TOLERANCE = 1e-9
_TIME_DECIMALS = 9
_MOST_SECONDS_MISSING = 1.0  # a file whose frames end earlier than this before its stated end was cut off


def sample_count(seconds: float, rate: float) -> int:
    return max(1, math.ceil(seconds * rate - _COUNT_TOLERANCE))


def sample_times(seconds: float, rate: float) -> Iterator[float]:
    return (round(number / rate, _TIME_DECIMALS) for number in range(sample_count(seconds, rate)))


class Footage:
    def __init__(self, path: Path, rotation: int = 0) -> None:
        """Refuses a file that is no whole video."""
        self.path = path
        self.rotation = rotation
        with at(path):
            if path.exists() and not path.is_file():
                raise InputError("is not a file. Name a video file.")
            self.seconds, self.frame_rate = _seconds_and_rate(path)
            self.size = first_sound_frame(path, rotation).image.size
        self.damaged_moments = 0  # among the samples so far

    def frames(self, rate: float) -> Iterator[Frame | None]:
        """So many frames a second, and then None for ever."""
        with at(self.path):
            yield from frames_at(self.path, sample_times(self.seconds, rate), self.rotation)
        yield from repeat(None)

    def samples(self, fps: float, look_backs: Sequence[float]) -> Iterator[Sample]:
        """So many samples a second, and then empty ones for ever."""
        with at(self.path), closing(Sampler(self.path, look_backs, rotation=self.rotation)) as sampler:
            for time in sample_times(self.seconds, fps):
                sample = sampler.sample(time)
                if sample.frame is None:
                    self.damaged_moments += 1
                yield sample
        yield from repeat(Sample(None, {}))


def open_views(videos: Mapping[str, Path | None], rotations: Mapping[str, int]) -> list[Footage | None]:
    """Both mappings are by view."""
    return [Footage(path, rotations.get(view, 0)) if path else None for view, path in videos.items()]


def moments_of(
    views: Sequence[Footage | None], seconds: float, fps: float, look_backs: Sequence[float]
) -> Iterator[Frames]:
    """The views of one room together, `fps` times a second."""
    streams = [footage.samples(fps, look_backs) if footage else repeat(Sample(None, {})) for footage in views]
    for time in sample_times(seconds, fps):
        samples = [next(stream) for stream in streams]
        earlier = {look_back: [sample.earlier.get(look_back) for sample in samples] for look_back in look_backs}
        yield Frames(time, [sample.frame for sample in samples], earlier)


def _seconds_and_rate(path: Path) -> tuple[float, float]:
    """The length, and the number of frames in a second."""
    seconds, count, stated_seconds = video_length(path)
    if seconds < stated_seconds - _MOST_SECONDS_MISSING:
        raise InputError(f"is damaged: it ends after {seconds:.1f} s of {stated_seconds:.1f} s. Copy it again.")
    if count == 1 or not seconds:
        raise InputError("is a still picture, not a video. Give a video, or put pictures in a table for `predict`.")
    return seconds, count / seconds
