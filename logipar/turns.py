"""Turns at the processor, so that about as many threads compute at once as there are cores.

With more, the system pauses whichever holds Python's lock, and all the others wait for it while cores stand idle.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from logipar.workers import CORES

# So neither a thread that hangs nor a flood of urgent work can stop the others.
_LONGEST_TURN_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 1.0


class Turns:
    def __init__(self, count: int) -> None:
        self._count = count
        self._lock = threading.Lock()
        self._began_at: dict[int, float] = {}  # by the thread that has the turn
        self._urgent: deque[tuple[int, threading.Event]] = deque()
        self._others: deque[tuple[int, threading.Event]] = deque()

    @contextmanager
    def taken(self, *, is_urgent: bool = False) -> Iterator[None]:
        """In the order of asking, the urgent first."""
        self._begin(self._urgent if is_urgent else self._others)
        try:
            yield
        finally:
            self._end()

    @contextmanager
    def given_up(self) -> Iterator[None]:
        """For a thread that waits for another's work."""
        had_turn = self._end()
        try:
            yield
        finally:
            if had_turn:
                self._begin(self._others)

    def _begin(self, queue: deque[tuple[int, threading.Event]]) -> None:
        has_come = threading.Event()
        waiter = (threading.get_ident(), has_come)
        with self._lock:
            queue.append(waiter)
            self._hand_out()
        if has_come.wait(_LONGEST_WAIT_SECONDS):
            return
        with self._lock:
            if not has_come.is_set():
                queue.remove(waiter)

    def _end(self) -> bool:
        with self._lock:
            had_turn = self._began_at.pop(threading.get_ident(), None) is not None
            self._hand_out()
        return had_turn

    def _hand_out(self) -> None:
        now = time.monotonic()
        free = self._count - sum(now - began < _LONGEST_TURN_SECONDS for began in self._began_at.values())
        for queue in (self._urgent, self._others):
            while queue and free > 0:
                thread, has_come = queue.popleft()
                self._began_at[thread] = now
                has_come.set()
                free -= 1


PROCESSOR = Turns(CORES + 1)  # one more, or a core would stand idle while a turn is handed on
