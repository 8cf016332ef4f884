"""A video file as a camera."""

from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

from logipar.data.video.decoding import ROUNDING_SECONDS, earlier_time, warn_of_damage
from logipar.data.video.frame import Frame
from logipar.data.video.playback import play
from logipar.errors import InputError
from logipar.monitor.cameras.buffer import FrameBuffer, TimedFrame
from logipar.monitor.cameras.camera import Shot
from logipar.monitor.cameras.faults import UNREADABLE
from logipar.monitor.cameras.pictures import LazyConverter

# The faults of a file that has no more frames to give.
ENDED = "ended"
DAMAGED = "damaged"


class FileCamera:
    """Decodes one frame ahead of the time that was last asked for."""

    kind = "file"

    def __init__(self, path: Path, look_backs: Sequence[float], *, rotation: int = 0, loop: bool = False) -> None:
        self._path = path
        self._damaged_moments = 0
        self._look_backs = look_backs
        self._converter = LazyConverter(rotation=rotation)
        self._buffer = FrameBuffer(look_backs)
        self._fault_at_end = ENDED
        self._end_seconds = 0.0  # when the last decoded frame stops being shown
        self._frames = self._decode_for_ever(path) if loop else self._decode(path, start_seconds=0.0)
        self._next_frame = next(self._frames, None)

    def shot(self, seconds: float) -> Shot:
        self._advance_to(seconds)
        if self._next_frame is None and seconds + ROUNDING_SECONDS >= self._end_seconds:
            return Shot(fault=self._fault_at_end)
        frame = self._buffer.shown_at(seconds)
        if frame is None:
            self._damaged_moments += 1
            return Shot(fault=UNREADABLE.reason)
        return Shot(frame, self._earlier_frames(seconds))

    def is_ready(self) -> bool:
        return True

    def close(self) -> None:
        self._frames.close()
        warn_of_damage(self._path, self._damaged_moments)

    def _advance_to(self, seconds: float) -> None:
        while self._next_frame is not None and self._next_frame.seconds <= seconds + ROUNDING_SECONDS:
            self._buffer.add(self._next_frame, now=seconds)
            try:
                self._next_frame = next(self._frames, None)
            except InputError:
                self._next_frame = None
                self._fault_at_end = DAMAGED

    def _earlier_frames(self, seconds: float) -> dict[float, Frame]:
        if seconds == 0:
            return {}
        earlier = {}
        for look_back in self._look_backs:
            frame = self._buffer.shown_at(earlier_time(seconds, look_back))
            if frame is not None:
                earlier[look_back] = frame
        return earlier

    def _decode_for_ever(self, path: Path) -> Generator[TimedFrame, None, None]:
        while True:
            start_seconds = self._end_seconds
            yield from self._decode(path, start_seconds)
            if self._end_seconds <= start_seconds:  # it has no frames
                return

    def _decode(self, path: Path, start_seconds: float) -> Generator[TimedFrame, None, None]:
        """The first frame is at `start_seconds`."""
        with play(path) as playback:
            for picture in iter(playback.next_picture, None):
                frame = None if picture.decoded is None else self._converted(picture.decoded)
                seconds = start_seconds + picture.time
                self._end_seconds = seconds + picture.duration
                self._fault_at_end = DAMAGED if frame is None else ENDED
                yield TimedFrame(seconds, frame)

    def _converted(self, decoded: Any) -> Frame:
        frame = self._converter.frame(decoded)
        if frame is None:
            raise InputError("has colours that cannot be converted. Convert it to MP4.")
        return frame
