"""Decoding a live stream's packets within a budget of processor time, so that a flood cannot starve other cameras."""

import math
import threading
import time
from typing import Any

CORE_SHARE = 0.5
_MOST_SAVED_SECONDS = 0.5  # for a key frame, or the burst after a stall
_RESUME_SECONDS = 0.1  # enough for the few frames that a decoder holds back
_MOST_OWED_SECONDS = 0.5

MOST_PIXELS = 4096 * 3072
_LEAST_GAP_SECONDS = 0.06  # between the decoded frames of a stream such as MJPEG, in which each stands alone


class Budget:
    """A token bucket of CPU seconds. It outlasts a connection, and two connections may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._balance = _MOST_SAVED_SECONDS
        self._updated = time.monotonic()

    def spend(self, cpu_seconds: float) -> None:
        with self._lock:
            now = time.monotonic()
            earned = CORE_SHARE * (now - self._updated)
            self._balance = min(self._balance + earned - cpu_seconds, _MOST_SAVED_SECONDS)
            self._updated = now

    @property
    def is_spent(self) -> bool:
        return self._balance < 0

    @property
    def has_recovered(self) -> bool:
        return self._balance > _RESUME_SECONDS

    @property
    def is_overdrawn(self) -> bool:
        return self._balance < -_MOST_OWED_SECONDS

    @property
    def seconds_until_repaid(self) -> float:
        return max(0.0, -self._balance) / CORE_SHARE


class Decoder:
    def __init__(self, context: Any, budget: Budget) -> None:
        """`context` is PyAV's codec context."""
        context.thread_count = 1  # the cameras run side by side already, and the budget counts one thread
        context.options = {"max_pixels": str(MOST_PIXELS)}
        self._context = context
        self._budget = budget
        self.frames_stand_alone = context.codec.intra_only
        self._last_decoded = -math.inf
        self.is_skipping = False  # whether the budget ran out, and decoding waits for a key frame
        self.has_failed = False  # whether the last packet that was tried could not be decoded

    def decode(self, packet: Any, now: float) -> list[Any]:
        import av

        if self.frames_stand_alone and now - self._last_decoded < _LEAST_GAP_SECONDS:
            return []
        if self._budget.is_spent:
            self.is_skipping = True
        if self.is_skipping:
            can_resume = packet.is_keyframe and self._budget.has_recovered
            if not can_resume:
                return []
            self._context.flush_buffers()  # what it holds back is old by now
            self.is_skipping = False
        self._last_decoded = now
        try:
            frames: list[Any] = self._context.decode(packet)
        except av.FFmpegError:  # the picture recovers from one damaged packet
            self.has_failed = True
            return []
        self.has_failed = False
        return frames
