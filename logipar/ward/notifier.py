"""Sends each waiting alarm to a target once. The log records that, so a restart sends only what is still owed."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlencode

from logipar.errors import InputError
from logipar.monitor.messages import not_watched_fields, pager_message
from logipar.progress import log
from logipar.ruleset.alarms import BLIND_SECONDS
from logipar.ruleset.parts import PRIORITIES
from logipar.text import duration_text
from logipar.ward.control import RoomStatus, WardControl
from logipar.ward.notify_targets import DeliveryError, Target

_POLL_SECONDS = 0.2
_FIRST_RETRY_SECONDS = 1.0
_LONGEST_RETRY_SECONDS = 30.0
_BACK_AGAIN = "Messages reach this address again. Some did not, so look at the board's history."


class _Page(NamedTuple):
    room: str
    alarm: str | None  # None for a room that has failed, and so can raise no alarm
    priority: str
    message: str
    seconds: float  # for which it has waited

    @property
    def key(self) -> tuple[str, str | None]:
        return self.room, self.alarm


class _Retry(NamedTuple):
    at: float = -math.inf
    wait: float = 0.0

    def next(self, now: float) -> "_Retry":
        wait = min(max(2 * self.wait, _FIRST_RETRY_SECONDS), _LONGEST_RETRY_SECONDS)
        return _Retry(now + wait, wait)


class Notifier:
    """Each target has its own thread, so one that hangs holds up no other, and no decision."""

    def __init__(self, target: Target, ward: WardControl, board_url: str | None) -> None:
        self.problem: str | None = None
        self._target = target
        self._ward = ward
        self._board_url = board_url
        self._first_seen: dict[tuple[str, str | None], float] = {}
        self._retries: dict[tuple[str, str | None], _Retry] = {}
        self._probe = _Retry()  # of the message that says that it works again
        self._unrecorded: set[tuple[str, str | None]] = set()  # sent, though the log does not say so

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self._send_next(stop)
            except DeliveryError as error:
                if self.problem is None:
                    log.error("ALARMS DO NOT REACH %s: %s. It is tried again.", self._target.name, error)
                self.problem = f"Alarms do not reach {self._target.name} ({self._target.service}): {error}."

    def _send_next(self, stop: threading.Event) -> None:
        """The most urgent first. Each has its own time to be tried again, so a new one never waits for that."""
        owed = self._due()
        now = time.monotonic()
        ready = [page for page in owed if self._retries.get(page.key, _Retry()).at <= now]
        if ready:
            page = min(
                ready, key=lambda each: (PRIORITIES.index(each.priority), self._retries.get(each.key, _Retry()).at)
            )
            self._retries[page.key] = self._retries.get(page.key, _Retry()).next(now)
            self._send(page)
        elif self.problem and not owed and self._probe.at <= now:
            self._probe = self._probe.next(now)
            self._target.send("Logi-PAR", _BACK_AGAIN)
        else:
            stop.wait(_POLL_SECONDS)
            return
        self.problem = None
        self._probe = _Retry()

    def _send(self, page: _Page) -> None:
        waited = f"Not answered for {duration_text(page.seconds)}." if self._target.after else None
        link = self._board_url and f"{self._board_url}#{urlencode({'room': page.room, 'alarm': page.alarm or ''})}"
        body = "\n".join(filter(None, [page.message, waited, link]))
        self._target.send(f"{page.room}: {page.priority} alarm", body, is_urgent=page.priority == "high")
        self._unrecorded.add(page.key)
        if page.alarm:
            with suppress(InputError):
                self._ward.note(page.room, "notified", {"alarm": page.alarm, "target": self._target.key})
                self._unrecorded.remove(page.key)

    def _due(self) -> list[_Page]:
        now = time.monotonic()
        owed = [page for room in self._ward.rooms() for page in self._owed(room)]
        self._first_seen = {page.key: self._first_seen.get(page.key, now) for page in owed}
        self._retries = {key: retry for key, retry in self._retries.items() if key in self._first_seen}
        self._unrecorded &= self._first_seen.keys()
        due = []
        for page in owed:
            waited = max(page.seconds, now - self._first_seen[page.key])  # a clock may have been set back
            wait = self._target.after + (0 if page.alarm else BLIND_SECONDS)
            is_urgent_enough = PRIORITIES.index(page.priority) <= PRIORITIES.index(self._target.priority)
            if is_urgent_enough and waited >= wait and page.key not in self._unrecorded:
                due.append(page._replace(seconds=waited))
        return due

    def _owed(self, room: RoomStatus) -> Iterator[_Page]:
        for alarm in room.latched:
            if self._target.key not in alarm["notified"]:
                message = alarm["message"] or pager_message(room.name, alarm["state"], "")
                age = datetime.now(UTC) - datetime.fromisoformat(alarm["clock"])
                yield _Page(room.name, alarm["id"], alarm["priority"], message, age.total_seconds())
        if room.failure and not room.can_raise_alarms:
            yield _Page(room.name, None, "medium", not_watched_fields(room.name, room.failure)["message"], 0.0)


@contextmanager
def notifying(targets: Sequence[Target], ward: WardControl, board_url: str | None) -> Iterator[Callable[[], list[str]]]:
    """Yields what tells of the targets that fail."""
    notifiers = [Notifier(target, ward, board_url) for target in targets]
    stop = threading.Event()
    for notifier in notifiers:
        threading.Thread(target=notifier.run, args=[stop], name="notifier", daemon=True).start()
    try:
        yield lambda: [problem for notifier in notifiers if (problem := notifier.problem)]
    finally:
        stop.set()
