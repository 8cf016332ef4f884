"""A network camera or a webcam."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from logipar.data.video.conversion import LazyConverter
from logipar.data.video.sampling import FrameBuffer, TimedFrame
from logipar.monitor.cameras.camera import Shot
from logipar.monitor.cameras.connection import SILENT_SECONDS, Connection, Input
from logipar.monitor.cameras.decoder import Budget
from logipar.monitor.cameras.faults import SILENT, Fault

_CLOSE_TIMEOUT_SECONDS = SILENT_SECONDS + 1  # long enough for a blocked read to time out
_RETRY_SECONDS = 1.0
_MOST_CONVERTED_PIXELS = 1920 * 1080
_FRAMES_IN_A_LOOK_BACK = 8  # at most so many are kept, however fast they come
_SECONDS_BETWEEN_WARNINGS = 3600
_RENEWING = "its frames fall behind its clock, so the connection is renewed. Check its clock and the network."


class LiveCamera:
    """It decodes every frame and keeps only the newest frames, so a slow monitor drops old ones.

    After any fault it connects again.
    """

    def __init__(self, source: Input, look_backs: Sequence[float], rotation: int, warn: Callable[[str], None]) -> None:
        self.kind = source.kind
        self.fault: Fault | None = None  # why it last gave no frames
        self._source = source
        self._look_backs = look_backs
        self._warn = warn
        self._warned_at: dict[str, float] = {}
        self._budget = Budget()
        self._converter = LazyConverter(_MOST_CONVERTED_PIXELS, rotation=rotation)
        self._lock = threading.Lock()  # guards the buffer, the fault and the connection
        self._buffer = self._new_buffer()
        self._connection: Connection | None = None
        self._lagging: Connection | None = None  # the one that is being replaced
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._connect_until_closed, name="camera", daemon=True)
        self._thread.start()

    def shot(self, seconds: float) -> Shot:
        for connection in filter(None, [self._lagging, self._connection]):
            connection.catch_up()
        with self._lock:
            now = time.monotonic()
            newest = self._buffer.newest()
            if newest is None:
                return Shot(fault=(self.fault or SILENT).reason)
            shown = {look_back: self._buffer.shown_at(now - look_back) for look_back in self._look_backs}
        if now - newest.seconds > SILENT_SECONDS:
            lagging = self._lagging
            return Shot(fault=(lagging.fault if lagging and lagging.fault else SILENT).reason)
        earlier = {look_back: frame for look_back, frame in shown.items() if frame is not None}
        return Shot(newest.frame, earlier, arrival=newest.seconds)

    def is_ready(self) -> bool:
        shot = self.shot(0)
        if self.fault is not None:
            return True
        return shot.frame is not None and len(shot.earlier) == len(self._look_backs)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            if self._connection:
                self._connection.stop()
        self._thread.join(_CLOSE_TIMEOUT_SECONDS)

    def _connect_until_closed(self) -> None:
        while not self._closed.is_set():
            connection = self._connect()
            connection.lagged_or_ended.wait()
            while connection.fault is None and not self._closed.is_set():
                connection = self._renew(connection)
                connection.lagged_or_ended.wait()
            connection.join()
            with self._lock:
                self.fault = connection.fault
                self._buffer = self._new_buffer()
            if self.fault and not self._closed.is_set():
                self._warn_rarely(str(self.fault))
            self._closed.wait(_RETRY_SECONDS + self._budget.seconds_until_repaid)

    def _renew(self, lagging: Connection) -> Connection:
        """Frames that pile up look just like a slow clock. A new connection starts at the present in either case.

        The old one goes on until the new one has a frame, so that a slow clock is no fault.
        """
        self._warn_rarely(_RENEWING)
        self._lagging = lagging
        fresh = self._connect()
        fresh.delivered_or_ended.wait()
        lagging.stop()
        lagging.join()
        self._lagging = None
        if fresh.has_delivered or self._closed.is_set():
            return fresh
        return self._connect()  # some cameras serve one connection at a time

    def _connect(self) -> Connection:
        with self._lock:
            self._connection = Connection(self._source, self._budget, self._keep, self._report)
            if self._closed.is_set():
                self._connection.stop()
            return self._connection

    def _keep(self, decoded: Any, arrival: float) -> bool:
        frame = self._converter.frame(decoded)
        if frame is None:
            return False
        with self._lock:
            newest = self._buffer.newest()
            if newest is None or arrival >= newest.seconds:  # while one connection replaces another, both deliver
                self._buffer.add(TimedFrame(arrival, frame), now=arrival)
        return True

    def _report(self, fault: Fault) -> None:
        self.fault = fault
        self._warn_rarely(str(fault))

    def _warn_rarely(self, message: str) -> None:
        now = time.monotonic()
        if now - self._warned_at.get(message, -math.inf) > _SECONDS_BETWEEN_WARNINGS:
            self._warned_at[message] = now
            self._warn(message)

    def _new_buffer(self) -> FrameBuffer:
        spacing = min(self._look_backs, default=0.0) / _FRAMES_IN_A_LOOK_BACK
        return FrameBuffer(self._look_backs, spacing_seconds=spacing)
