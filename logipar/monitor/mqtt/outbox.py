"""The messages that the broker has not accepted yet."""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass

from logipar.monitor.log.chain import Record
from logipar.monitor.log.recovery import without_bulk
from logipar.monitor.mqtt.connection import Message

MAX_WAITING_EVENTS = 5000


@dataclass(eq=False)
class Letter:
    topic: str
    content: Record
    retained: bool
    broken_connections: int = 0  # how many have ended while it was on its way

    def message(self) -> Message:
        return Message(self.topic, json.dumps(self.content).encode(), self.retained)

    def shorten(self) -> bool:
        """Leave out the bulky keys, and return whether there were any."""
        kept = without_bulk(self.content)
        if len(kept) == len(self.content):
            return False
        self.content = kept | {"shortened": True}
        self.broken_connections = 0
        return True


class Outbox:
    """Thread-safe. Events leave in order, and before retained messages, of which a topic keeps only its newest."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._events: deque[Letter] = deque(maxlen=MAX_WAITING_EVENTS)
        self._retained: dict[str, Letter] = {}
        self._due_topics: set[str] = set()  # of the retained messages
        self._held_until: dict[str, float] = {}

    def add_event(self, topic: str, event: Record) -> bool:
        """Return whether the oldest event was dropped to make room."""
        with self._lock:
            was_full = len(self._events) == self._events.maxlen
            self._events.append(Letter(topic, event, retained=False))
        return was_full

    def set_retained(self, topic: str, content: Record) -> None:
        with self._lock:
            self._retained[topic] = Letter(topic, content, retained=True)
            self._due_topics.add(topic)

    def repeat_retained(self) -> None:
        """For a new connection: the broker may have lost them, or have published the last will."""
        with self._lock:
            self._due_topics = set(self._retained)

    def next_letter(self) -> Letter | None:
        """It stays in the outbox until it is removed."""
        now = time.monotonic()
        with self._lock:
            letters = [letter for topic, letter in self._retained.items() if topic in self._due_topics]
            if self._events:
                letters.insert(0, self._events[0])
            return next((letter for letter in letters if now >= self._held_until.get(letter.topic, 0)), None)

    def remove(self, letter: Letter) -> None:
        with self._lock:
            if self._events and self._events[0] is letter:
                self._events.popleft()
            elif self._retained.get(letter.topic) is letter:
                self._due_topics.discard(letter.topic)

    def hold(self, topic: str, seconds: float) -> None:
        """Let the other topics go first for a while."""
        with self._lock:
            self._held_until[topic] = time.monotonic() + seconds

    def is_waiting(self, topic: str) -> bool:
        with self._lock:
            return topic in self._due_topics or (bool(self._events) and self._events[0].topic == topic)
