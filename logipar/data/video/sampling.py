"""What a video shows at a given time, and what it showed just before. Tables, `watch` and the monitor all ask here."""

import math
from collections import deque
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import NamedTuple

from logipar.data.video.conversion import LazyConverter
from logipar.data.video.frame import Frame
from logipar.data.video.playback import play
from logipar.errors import InputError

ROUNDING_SECONDS = 0.0051  # a time written to two decimals still finds its own frame
_SEEK_SECONDS = 10.0  # over a longer gap, seeking is quicker than decoding


def earlier_time(seconds: float, look_back: float) -> float:
    """The time in a video that stands for `look_back` seconds before."""
    return round(max(0.0, seconds - look_back), 4)


class Sample(NamedTuple):
    """A video at one moment. Where it is damaged it has no frames."""

    frame: Frame | None
    earlier: dict[float, Frame]  # by look-back


class TimedFrame(NamedTuple):
    seconds: float
    frame: Frame | None  # None where a file is damaged


class FrameBuffer:
    """The most recent frames of a file or a live camera, for the fact sources that look back in time."""

    def __init__(self, look_backs: Sequence[float], *, spacing_seconds: float = 0.0) -> None:
        """Apart from the newest, the frames that are kept are at least `spacing_seconds` apart."""
        self._kept_seconds = max(look_backs, default=0.0)
        self._spacing_seconds = spacing_seconds
        self._frames: deque[TimedFrame] = deque()

    def add(self, frame: TimedFrame, *, now: float) -> None:
        """Append a frame, and drop those that no look-back from `now` can reach."""
        if len(self._frames) > 1 and abs(self._frames[-1].seconds - self._frames[-2].seconds) < self._spacing_seconds:
            self._frames.pop()
        self._frames.append(frame)
        # A frame is shown until the next one begins, so the second frame's time decides whether the first may go.
        while len(self._frames) > 1 and self._frames[1].seconds <= now - self._kept_seconds:
            self._frames.popleft()

    def newest(self) -> TimedFrame | None:
        return self._frames[-1] if self._frames else None

    def shown_at(self, seconds: float) -> Frame | None:
        """The frame that was shown at this time, or None if the buffer begins later."""
        for timed in reversed(self._frames):
            if timed.seconds <= seconds + ROUNDING_SECONDS:
                return timed.frame
        return None


class Sampler:
    """One video file, at times that never go back. They count from its first frame. It decodes one frame ahead."""

    def __init__(self, path: Path, look_backs: Sequence[float] = (), *, rotation: int = 0, loop: bool = False) -> None:
        """`rotation` is in degrees, clockwise. `loop` repeats the file for ever."""
        self.ends_in_damage = False  # as far as it has been decoded
        self._path = path
        self._look_backs = look_backs
        self._converter = LazyConverter(rotation=rotation)
        self._buffer = FrameBuffer(look_backs)
        self._end_seconds = 0.0  # when the last decoded frame stops being shown
        self._latest_seconds = math.inf  # until when it may stand in, as a file's stated length is not exact
        self._seek_seconds: float | None = None  # where decoding should skip to
        self._frames = self._decode_for_ever() if loop else self._decode(start_seconds=0.0)
        self._following = next(self._frames, None)

    def sample(self, seconds: float) -> Sample:
        """The frame on show at this time, never a later one. A time well past the end is refused."""
        self.advance_to(seconds)
        shown = self._buffer.newest()
        if shown is None:
            return Sample(None, {})
        if self._following is None and seconds + ROUNDING_SECONDS > self._latest_seconds:
            raise InputError(f"ends at {shown.seconds:.2f} s, before {seconds:g} s. Mend the time, or the file.")
        return Sample(shown.frame, self._earlier_frames(seconds))

    def advance_to(self, seconds: float) -> None:
        """If the rest of the file cannot be read, this raises once, and the video ends there."""
        first_needed = seconds - max(self._look_backs, default=0.0) + ROUNDING_SECONDS
        if self._following is not None and first_needed - self._following.seconds > _SEEK_SECONDS:
            self._seek_seconds = first_needed
        while self._following is not None and self._following.seconds <= seconds + ROUNDING_SECONDS:
            self._buffer.add(self._following, now=seconds)
            try:
                self._following = next(self._frames, None)
            except InputError:
                self._following = None
                self.ends_in_damage = True
                raise

    def has_ended_by(self, seconds: float) -> bool:
        """Ask after `advance_to`."""
        return self._following is None and seconds + ROUNDING_SECONDS >= self._end_seconds

    def close(self) -> None:
        self._frames.close()

    def _earlier_frames(self, seconds: float) -> dict[float, Frame]:
        if seconds == 0:
            return {}
        shown = {look_back: self._buffer.shown_at(earlier_time(seconds, look_back)) for look_back in self._look_backs}
        return {look_back: frame for look_back, frame in shown.items() if frame is not None}

    def _decode_for_ever(self) -> Generator[TimedFrame, None, None]:
        while True:
            start_seconds = self._end_seconds
            yield from self._decode(start_seconds)
            if self._end_seconds <= start_seconds:  # it has no frames
                return

    def _decode(self, start_seconds: float) -> Generator[TimedFrame, None, None]:
        """The first frame is at `start_seconds`. Seeking is done in here, where `play` words FFmpeg's errors."""
        with play(self._path) as playback:
            for picture in iter(playback.next_picture, None):
                frame = None if picture.decoded is None else self._converter.required_frame(picture.decoded)
                seconds = start_seconds + picture.time
                self._end_seconds = seconds + picture.duration
                self._latest_seconds = seconds + 2 * max(picture.duration, playback.usual_duration)
                self.ends_in_damage = frame is None
                yield TimedFrame(seconds, frame)
                if self._seek_seconds is not None:
                    playback.skip_towards(self._seek_seconds - start_seconds)
                    self._seek_seconds = None
