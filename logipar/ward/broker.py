"""A ward on an MQTT broker. Each room has a connection of its own, so it has its own last will and delays no other."""

import json
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from functools import partial
from typing import NamedTuple

from logipar.errors import InputError
from logipar.monitor.log.chain import Event, Record
from logipar.monitor.mqtt.address import Address, parse_address
from logipar.monitor.mqtt.connection import BrokerError, Connection, Message, RefusedError, connect
from logipar.monitor.mqtt.publisher import Publisher
from logipar.monitor.requests import Acknowledgement, Pause, Request, Resume
from logipar.progress import log
from logipar.ward.control import WardControl
from logipar.ward.home_assistant import discovery_messages
from logipar.ward.sensors import RoomSensors

_SETTING = "`mqtt`"
_CHANNEL = "mqtt"
LISTEN_SECONDS = 2.0
# By the last level of its topic: each request's name, which is also that of the ward's method, and its form.
_REQUESTS: dict[str, tuple[str, type[Request]]] = {
    "ack": ("acknowledge", Acknowledgement),
    "pause": ("pause", Pause),
    "resume": ("resume", Resume),
}


class Place(NamedTuple):
    """A room's place on the broker."""

    address: Address  # with the room's own topic
    client_id: str
    room: str | None  # as its events name it
    home_assistant: bool = False


def places_on_broker(url: str, rooms: Iterable[str], *, home_assistant: bool) -> dict[str, Place]:
    addresses = {room: parse_address(url, _SETTING).of_room(room) for room in rooms}
    return {room: Place(address, address.client_id(), room, home_assistant) for room, address in addresses.items()}


class WardBroker:
    """Any thread may call it, and only `close` waits. A room connects with its first message, if it has a place."""

    def __init__(self, places: Mapping[str, Place], ward: WardControl, sensors: Mapping[str, RoomSensors]) -> None:
        self._places = places
        self._ward = ward
        self._sensors = sensors
        self._lock = threading.Lock()
        self._publishers: dict[str, Publisher] = {}

    def send(self, room: str, event: Event) -> None:
        if room in self._places:
            self._publisher(room).send(event)

    def set_status(self, room: str, status: Record) -> None:
        if room in self._places:
            self._publisher(room).set_status(status)

    def problems(self) -> list[str]:
        """Why messages are not getting through now."""
        return [problem for publisher in list(self._publishers.values()) for problem in publisher.problems()]

    def close(self) -> None:
        publishers = list(self._publishers.values())
        for publisher in publishers:
            publisher.begin_closing()
        for publisher in publishers:
            publisher.close()

    def _publisher(self, room: str) -> Publisher:
        with self._lock:
            if room not in self._publishers:
                self._publishers[room] = self._new_publisher(room, self._places[room])
            return self._publishers[room]

    def _new_publisher(self, room: str, place: Place) -> Publisher:
        request_topics = {f"{place.address.topic}/{level}": level for level in _REQUESTS}
        return Publisher(
            place.address,
            place.client_id,
            partial(self._receive, room, request_topics),
            room=place.room,
            on_delivery=partial(self._ward.delivered, room),
            topics=[*self._sensors[room].topics, *request_topics],
            on_disconnect=self._sensors[room].disconnect,
            retained=discovery_messages(room, place.address) if place.home_assistant else None,
        )

    def _receive(self, room: str, request_topics: Mapping[str, str], message: Message) -> None:
        if message.topic not in request_topics:
            self._sensors[room].receive(message.topic, message.payload, message.retained)
        elif message.is_fresh_request:
            try:
                self._answer(room, request_topics[message.topic], message.text)
            except InputError as error:  # a room that is not running cannot record its refusal
                log.warning("A request on %s: %s", message.topic, error)

    def _answer(self, room: str, level: str, text: str) -> None:
        name, form = _REQUESTS[level]
        try:
            request = form.from_text(text)
        except InputError as error:
            self._ward.refuse(room, name, by=_CHANNEL, reason=str(error))
        else:
            getattr(self._ward, name)(room, by=_CHANNEL, **request.model_dump())


def check_broker(
    url: str, topics: Collection[str], receive: Callable[[Message], None], *, rooms: Iterable[str] = ()
) -> list[str]:
    """The problems in connecting, in reading each sensor's topic, and in sending an event `check` for each room.

    `receive` is called with each message that comes on those topics meanwhile.
    """
    try:
        address = parse_address(url, _SETTING)
    except InputError as error:
        return [str(error)]
    client_id = address.client_id(uuid.uuid4().hex)  # a room's own id would disconnect a ward that is running
    try:
        with closing(connect(address, client_id, receive, None)) as connection:
            problems = _subscription_problems(connection, topics)
            problems += _publishing_problems(connection, address, rooms)
            deadline = time.monotonic() + LISTEN_SECONDS
            while topics and time.monotonic() < deadline:
                connection.poll()
    except BrokerError as error:
        return [f"The broker at {address} cannot be used ({error})."]
    return problems


def _subscription_problems(connection: Connection, topics: Iterable[str]) -> list[str]:
    problems = []
    for topic in dict.fromkeys(topics):
        try:
            connection.subscribe(topic)
        except RefusedError as error:
            problems.append(f"The broker refuses to let {topic} be read ({error}). Check its access rules.")
    return problems


def _publishing_problems(connection: Connection, address: Address, rooms: Iterable[str]) -> list[str]:
    problems = []
    for room in rooms:
        topic = f"{address.of_room(room).topic}/events"
        try:
            connection.publish(Message(topic, json.dumps({"event": "check", "room": room}).encode()))
        except RefusedError as error:
            problems.append(f"The broker refuses {topic} ({error}). Check its access rules.")
    return problems
