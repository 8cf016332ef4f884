"""Sharing the processor among rooms when it is too small for them, and telling when a room's rate has dropped."""

import math
import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

LOWEST_FPS = 1.0  # the timed proofs assume samples at most a second apart

_LONG_WAIT_SECONDS = 0.25  # of one moment, for other rooms' work
_LATE_SHARE = 0.25  # a room is late if more of its moments than this had a long wait
_LEAST_LATE_ROOMS = 2  # one alone has a trouble of its own, such as its disk, and the others must not pay for that
_COST_SMOOTHING = 0.2  # the latest moment's weight. A room that begins to move keeps its rate for its first moments
_BUDGET_CUT = 0.8
_BUDGET_GROWTH = 1.05
_BUDGET_GROWTH_AT_EASE = 1.2  # when no room has waited
_LEAST_BUDGET = 0.01

_METER_SECONDS = 5.0
_METER_MOMENTS = 10
_SLOWED_BELOW = 0.85  # of the wanted rate
_RESTORED_FROM = 0.95


@dataclass
class _Load:
    wanted_fps: float
    cost: float = 0.0  # CPU seconds a moment, lately
    moments: int = 0  # since the last adjustment
    long_waits: int = 0


class FairRates:
    """Every room gets the same budget of CPU seconds a second. So the costliest slow down first, and still ones last.

    The budget has no limit until rooms keep each other waiting. It then shrinks until they do not, and grows back.
    """

    def __init__(self, wanted_fps: Mapping[str, float]) -> None:
        self._loads = {room: _Load(fps) for room, fps in wanted_fps.items()}
        self._budget = math.inf
        self._lock = threading.Lock()

    def allowed_fps(self, room: str) -> float:
        load = self._loads[room]
        affordable = self._budget / load.cost if load.cost else math.inf
        return min(load.wanted_fps, max(affordable, LOWEST_FPS))

    def add_moment(self, room: str, *, cpu_seconds: float, seconds: float) -> None:
        """`seconds` is how long the moment took by the clock."""
        with self._lock:
            load = self._loads[room]
            load.cost += _COST_SMOOTHING * (cpu_seconds - load.cost)
            load.moments += 1
            if seconds - cpu_seconds > _LONG_WAIT_SECONDS:
                load.long_waits += 1

    def adjust(self) -> None:
        """Call it every few seconds."""
        with self._lock:
            loads = self._loads.values()
            late_rooms = sum(load.long_waits > _LATE_SHARE * load.moments for load in loads)
            greatest_demand = max(load.cost * load.wanted_fps for load in loads)
            if late_rooms >= _LEAST_LATE_ROOMS:
                greatest_use = min(self._budget, greatest_demand, 1.0)  # a room's one thread has at most one core
                self._budget = max(_BUDGET_CUT * greatest_use, _LEAST_BUDGET)
            elif self._budget < greatest_demand:
                self._budget *= _BUDGET_GROWTH if any(load.long_waits for load in loads) else _BUDGET_GROWTH_AT_EASE
            else:
                self._budget = math.inf
            for load in loads:
                load.moments = 0
                load.long_waits = 0


class RateMeter:
    """The rate that a room really gets, whatever has lowered it."""

    def __init__(self, wanted_fps: float) -> None:
        self.fps = wanted_fps
        self.is_slowed = False
        self._wanted_fps = wanted_fps
        self._span_seconds = max(_METER_SECONDS, _METER_MOMENTS / wanted_fps)
        self._times: deque[float] = deque()

    def add(self, seconds: float) -> bool:
        """Take the time of the next moment, and return whether `is_slowed` changed."""
        times = self._times
        times.append(seconds)
        while len(times) > 2 and seconds - times[1] >= self._span_seconds:
            times.popleft()
        span = seconds - times[0]
        if span < self._span_seconds:
            return False
        self.fps = round((len(times) - 1) / span, 2)
        was_slowed = self.is_slowed
        threshold = _RESTORED_FROM if was_slowed else _SLOWED_BELOW
        self.is_slowed = self.fps < threshold * self._wanted_fps
        return self.is_slowed != was_slowed
