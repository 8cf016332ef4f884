"""A video file as a camera."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from logipar.data.video.decoding import warn_of_damage
from logipar.data.video.sampling import Sampler
from logipar.errors import InputError
from logipar.monitor.cameras.camera import Shot
from logipar.monitor.cameras.faults import UNREADABLE

# The faults of a file that has no more frames to give.
ENDED = "ended"
DAMAGED = "damaged"


class FileCamera:
    kind = "file"

    def __init__(self, path: Path, look_backs: Sequence[float], *, rotation: int = 0, loop: bool = False) -> None:
        self._path = path
        self._damaged_moments = 0
        self._sampler = Sampler(path, look_backs, rotation=rotation, loop=loop)

    def shot(self, seconds: float) -> Shot:
        with suppress(InputError):  # a file that breaks off is a camera's fault, and must not stop the room
            self._sampler.advance_to(seconds)
        if self._sampler.has_ended_by(seconds):
            return Shot(fault=DAMAGED if self._sampler.ends_in_damage else ENDED)
        frame, earlier = self._sampler.sample(seconds)
        if frame is None:
            self._damaged_moments += 1
            return Shot(fault=UNREADABLE.reason)
        return Shot(frame, earlier)

    def is_ready(self) -> bool:
        return True

    def close(self) -> None:
        self._sampler.close()
        warn_of_damage(self._path, self._damaged_moments)
