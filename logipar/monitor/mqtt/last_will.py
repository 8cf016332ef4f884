"""What the broker says of a room whose process has died."""

import json
import threading
import uuid
from contextlib import closing, suppress

from logipar.monitor.messages import not_watched_fields
from logipar.monitor.mqtt.address import Address
from logipar.monitor.mqtt.connection import BrokerError, Message, connect
from logipar.ruleset.parts import NOT_WATCHED

_REASON = "its process has died, or cannot reach the broker"
_RETRY_SECONDS = 1.0
_CLOSE_SECONDS = 2.0


def status_will(address: Address, room: str | None) -> Message:
    status = {"event": "status", "online": False, **_fields(room)}
    return Message(f"{address.topic}/status", json.dumps(status).encode(), retained=True)


class EventWill:
    """A connection has one last will, and the room's own is its status. Pagers read the events, so they get another."""

    def __init__(self, address: Address, client_id: str, room: str | None) -> None:
        self._address = address
        self._client_id = client_id
        self._room = room
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._stay_connected, name="last will", daemon=True)
        self._thread.start()

    def begin_closing(self) -> None:
        self._closing.set()

    def close(self) -> None:
        self.begin_closing()
        self._thread.join(_CLOSE_SECONDS)

    def _stay_connected(self) -> None:
        """The room's own connection reports what is wrong with the broker."""
        while not self._closing.is_set():
            event = {"event": "room_failed", "id": uuid.uuid4().hex, "reason": _REASON, "logged": False}
            will = Message(f"{self._address.topic}/events", json.dumps(event | _fields(self._room)).encode())
            with (
                suppress(BrokerError, OSError),
                closing(connect(self._address, self._client_id, lambda _: None, will)) as connection,
            ):
                while not self._closing.is_set():
                    connection.poll()
            self._closing.wait(_RETRY_SECONDS)


def _fields(room: str | None) -> dict[str, str]:
    fields = {"name": NOT_WATCHED, "priority": "medium", "message": not_watched_fields(room, _REASON)["message"]}
    return fields if room is None else fields | {"room": room}
