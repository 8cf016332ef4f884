"""When a room's moments are taken: as fast as possible from files, or by the clock."""

import math
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count

from logipar.monitor.cameras.camera import Camera, Shot
from logipar.monitor.cameras.file import DAMAGED, ENDED, FileCamera

_MAX_START_WAIT_SECONDS = 5.0  # the longest that the other cameras wait for one that is not ready
_START_POLL_SECONDS = 0.02
_TIME_DECIMALS = 9
_DELAY_DECIMALS = 3


def moment_times(
    fps: float, stop: threading.Event, *, is_real_time: bool, allowed_fps: Callable[[], float] | None = None
) -> Iterator[float]:
    """The seconds of each moment, until stopped. In real time, moments are left out to keep within `allowed_fps`."""
    steps = _real_time_steps(fps, stop, allowed_fps or (lambda: fps)) if is_real_time else count()
    for step in steps:
        if stop.is_set():
            return
        yield round(step / fps, _TIME_DECIMALS)


def has_live_camera(cameras: Iterable[Camera]) -> bool:
    return any(camera.kind != FileCamera.kind for camera in cameras)


def wait_until_ready(cameras: Collection[Camera], stop: threading.Event) -> None:
    deadline = time.monotonic() + _MAX_START_WAIT_SECONDS
    while not all(camera.is_ready() for camera in cameras) and time.monotonic() < deadline:
        if stop.wait(_START_POLL_SECONDS):
            return


def have_ended(shots: Collection[Shot]) -> bool:
    """Whether there are cameras, and each is a file with no more frames."""
    return bool(shots) and all(shot.fault in (ENDED, DAMAGED) for shot in shots)


def frame_delay(shots: Iterable[Shot]) -> float | None:
    """The seconds since the oldest live frame arrived, or None if no frame is live."""
    arrivals = [shot.arrival for shot in shots if shot.arrival is not None]
    if not arrivals:
        return None
    return round(time.monotonic() - min(arrivals), _DELAY_DECIMALS)


def _real_time_steps(fps: float, stop: threading.Event, allowed_fps: Callable[[], float]) -> Iterator[int]:
    """Wait for each step's time. Steps that have passed are skipped, so that delay cannot pile up."""
    started = time.monotonic()
    position = 0.0  # in steps. Its fraction carries over, so that any lower rate is kept on average
    while True:
        step = math.floor(position)
        seconds_until_due = started + step / fps - time.monotonic()
        if stop.wait(max(0.0, seconds_until_due)):
            return
        yield step
        present_step = math.floor((time.monotonic() - started) * fps)
        position = max(position + fps / allowed_fps(), present_step)
