"""Sending one room's events and status to a broker, and receiving its messages, on a thread of its own."""

import math
import socket
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from logipar.monitor.log.chain import Event, Record
from logipar.monitor.mqtt.address import Address
from logipar.monitor.mqtt.connection import BrokerError, Connection, Message, RefusedError, TooLargeError, connect
from logipar.monitor.mqtt.last_will import EventWill, status_will
from logipar.monitor.mqtt.outbox import MAX_WAITING_EVENTS, Letter, Outbox
from logipar.progress import log

CLOSE_SECONDS = 5.0
_RETRY_SECONDS = 1.0
_MAX_BROKEN_CONNECTIONS = 2  # some brokers refuse a large message by ending the connection
_OFFLINE_STATUS = {"event": "status", "online": False}
_CONNECTION = "connection"  # keys of problems, beside topics
_LOSS = "loss"
_OVERFLOW = "overflow"


class Publisher:
    """No method but `close` waits. A message counts as delivered only when the broker has accepted it.

    The publisher's thread calls `receive` with each message on `topics`, `on_delivery` with the id of each event that
    is accepted, and `on_disconnect` whenever a connection has ended. `retained` has further messages for the broker to
    keep, by topic.
    """

    def __init__(
        self,
        address: Address,
        client_id: str,
        receive: Callable[[Message], None],
        *,
        room: str | None = None,
        on_delivery: Callable[[str], None] = lambda _: None,
        topics: Collection[str] = (),
        on_disconnect: Callable[[], None] = lambda: None,
        retained: Mapping[str, Record] | None = None,
    ) -> None:
        self._address = address
        self._client_id = client_id
        self._receive = receive
        self._topics = topics
        self._room = room
        self._on_delivery = on_delivery
        self._event_will = EventWill(address, address.client_id(client_id), room)
        self._on_disconnect = on_disconnect
        self._events_topic = f"{address.topic}/events"
        self._status_topic = f"{address.topic}/status"
        self._status: Record | None = None
        self._outbox = Outbox()
        for topic, content in (retained or {}).items():
            self._outbox.set_retained(topic, content)
        self._problems: dict[str, str] = {}
        self._least_refused_bytes = math.inf  # each refusal for size may cost the connection
        self._warnings: set[str] = set()
        self._close_deadline: float | None = None
        self._woken, self._waker = socket.socketpair()
        self._woken.setblocking(False)
        self._waker.setblocking(False)
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)
        self._thread.start()

    def send(self, event: Event) -> None:
        has_dropped_one = self._outbox.add_event(self._events_topic, event)
        if has_dropped_one:
            self._report(_OVERFLOW, f"has {MAX_WAITING_EVENTS:,} events waiting, so the oldest are dropped")
        self._wake()

    def set_status(self, status: Record) -> None:
        self._status = status
        self._outbox.set_retained(self._status_topic, status)
        self._wake()

    def problems(self) -> list[str]:
        """What is wrong now, in words."""
        return list(self._problems.copy().values())

    def begin_closing(self) -> None:
        """So that many publishers can close at the same time."""
        if self._close_deadline is not None:
            return
        self._event_will.begin_closing()
        if self._status:
            self.set_status(self._status | _OFFLINE_STATUS)
        self._close_deadline = time.monotonic() + CLOSE_SECONDS
        self._wake()

    def close(self) -> None:
        """Send the waiting events and then an offline status, if the broker takes them in time."""
        self.begin_closing()
        self._thread.join(self._seconds_left())
        self._event_will.close()
        if self._has_undelivered():
            log.error(
                "The last messages for %s did not reach the broker at %s. The log has the events.",
                self._address.topic,
                self._address,
            )

    def _run(self) -> None:
        with self._woken, self._waker:
            while not self._is_finished():
                try:
                    self._serve_one_connection()
                except BrokerError as error:
                    self._report(_CONNECTION, f"cannot be used ({error}). Events wait for it")
                    time.sleep(_RETRY_SECONDS)
                except Exception as error:  # or no alarm would go out again. Its text may hold a secret
                    self._report(_CONNECTION, f"cannot be used ({type(error).__name__}). Events wait for it")
                    time.sleep(_RETRY_SECONDS)

    def _serve_one_connection(self) -> None:
        will = status_will(self._address, self._room)
        connection = connect(self._address, self._client_id, self._receive_safely, will)
        try:
            self._begin(connection)
            self._send_until_finished(connection)
            if not self._outbox.is_waiting(self._status_topic):
                connection.close()
        finally:
            self._on_disconnect()
            connection.abandon()

    def _begin(self, connection: Connection) -> None:
        if not connection.reports_refusals:
            self._warn_once("has no MQTT 5, so it does not say when it refuses an event")
        for topic in self._topics:
            try:
                connection.subscribe(topic)
            except RefusedError as error:
                self._report(topic, f"refuses to let {topic} be read ({error}). Check its access rules")
            else:
                self._problems.pop(topic, None)
        self._outbox.repeat_retained()
        self._report_mended(_CONNECTION, "is back")

    def _send_until_finished(self, connection: Connection) -> None:
        while True:
            with suppress(BlockingIOError):
                self._woken.recv(2**16)
            letter = self._outbox.next_letter()
            if letter:
                self._deliver(connection, letter)
            elif self._is_finished():
                return
            else:
                connection.poll(self._woken)

    def _deliver(self, connection: Connection, letter: Letter) -> None:
        message = letter.message()
        if len(message.payload) >= self._least_refused_bytes and letter.shorten():
            message = letter.message()
        try:
            connection.publish(message)
        except TooLargeError:
            self._least_refused_bytes = len(message.payload)
            self._shorten_or_drop(letter)
        except RefusedError as error:
            self._outbox.hold(letter.topic, _RETRY_SECONDS)
            self._report(letter.topic, f"refuses {letter.topic} ({error}). Messages wait. Check its access rules")
        except BrokerError:
            letter.broken_connections += 1
            if letter.broken_connections >= _MAX_BROKEN_CONNECTIONS:
                letter.shorten()  # but never drop it, as the cause may be the network
            raise
        else:
            self._outbox.remove(letter)
            if letter.topic == self._events_topic:
                self._on_delivery(letter.content.get("id", ""))
            self._report_mended(letter.topic, f"accepts {letter.topic} again")
            if not self._outbox.is_waiting(self._events_topic):
                self._problems.pop(_OVERFLOW, None)

    def _shorten_or_drop(self, letter: Letter) -> None:
        """It must not hold up the messages behind it for ever."""
        if letter.shorten():
            self._warn_once(f"takes no message as large as one for {letter.topic}, so such ones are shortened")
            return
        self._outbox.remove(letter)
        self._report(_LOSS, f"refuses even a short message for {letter.topic}, so it is not delivered. Raise its limit")

    def _receive_safely(self, message: Message) -> None:
        try:
            self._receive(message)
        except Exception as error:  # a fault in handling one message must not stop the alarms from going out
            log.error("A message on %s could not be handled: %s.", message.topic, type(error).__name__)

    def _has_undelivered(self) -> bool:
        return self._outbox.is_waiting(self._events_topic) or self._outbox.is_waiting(self._status_topic)

    def _is_finished(self) -> bool:
        return self._close_deadline is not None and (not self._has_undelivered() or not self._seconds_left())

    def _seconds_left(self) -> float:
        return max(0.0, (self._close_deadline or 0.0) - time.monotonic())

    def _wake(self) -> None:
        with suppress(OSError):  # it is awake already, or has ended
            self._waker.send(b"!")

    def _report(self, key: str, problem: str) -> None:
        is_new = key not in self._problems
        self._problems[key] = self._sentence(problem)
        if is_new:
            log.error("%s", self._sentence(problem))

    def _report_mended(self, key: str, news: str) -> None:
        if self._problems.pop(key, None):
            log.warning("%s", self._sentence(news))

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            log.warning("%s", self._sentence(warning))

    def _sentence(self, predicate: str) -> str:
        return f"{self._address.topic}: the broker at {self._address} {predicate}."
