"""A ward's figures for Prometheus, and its health in words."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from logipar.monitor.log.chain import Event
from logipar.ward.control import RoomStatus

_DELAY_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0)
# A counter that first appears at 1 shows no increase, so those that people alert on start at 0.
_EVENTS_FROM_ZERO = ("alarm", "acknowledged", "escalated")

_GAUGES: dict[str, tuple[str, Callable[[RoomStatus], float]]] = {
    "up": ("1 while the room is making decisions", lambda room: is_watched(room)),
    "alarm": ("1 while the alarm is on", lambda room: room.alarm),
    "alarm_possible": ("1 while unknown facts may hide an alarm", lambda room: room.alarm_possible),
    "latched_alarms": ("Alarms that nobody has acknowledged", lambda room: len(room.latched)),
    "paused": ("1 while the room is paused", lambda room: room.pause is not None),
    "absent_cameras": ("Cameras with a fault", lambda room: len(room.camera_faults)),
    "stale_sensors": ("Sensors with no reading", lambda room: len(room.stale_sensors)),
    "fps": ("Moments a second, lately", lambda room: room.fps),
    "wanted_fps": ("Moments a second when there is no overload", lambda room: room.wanted_fps),
    "log_failed": ("1 while the log cannot be written", lambda room: room.log_error is not None),
}


class Metrics:
    """Any thread may call it."""

    def __init__(self, names: Iterable[str], rooms: Callable[[], Sequence[RoomStatus]]) -> None:
        registry = CollectorRegistry()
        self._registry = registry
        self._events = Counter("logipar_events", "Events announced", ["room", "event"], registry=registry)
        self._cpu = Counter("logipar_room_cpu_seconds", "CPU time of the room's moments", ["room"], registry=registry)
        self._delay = Histogram(
            "logipar_decision_seconds", "From frame to decision", ["room"], buckets=_DELAY_BUCKETS, registry=registry
        )
        for name in names:
            self._cpu.labels(name)
            for kind in _EVENTS_FROM_ZERO:
                self._events.labels(name, kind)
        registry.register(_RoomGauges(rooms))
        ProcessCollector(registry=registry)

    def add_event(self, room: str, event: Event) -> None:
        self._events.labels(room, event["event"]).inc()

    def add_moment(self, room: str, *, cpu_seconds: float, delay: float) -> None:
        self._cpu.labels(room).inc(cpu_seconds)
        self._delay.labels(room).observe(delay)

    def text(self) -> str:
        return generate_latest(self._registry).decode()


class _RoomGauges(Collector):
    def __init__(self, rooms: Callable[[], Sequence[RoomStatus]]) -> None:
        self._rooms = rooms

    def collect(self) -> Iterator[GaugeMetricFamily]:
        rooms = self._rooms()
        for name, (meaning, value_of) in _GAUGES.items():
            gauge = GaugeMetricFamily(f"logipar_room_{name}", meaning, labels=["room"])
            for room in rooms:
                gauge.add_metric([room.name], float(value_of(room)))
            yield gauge


def is_watched(room: RoomStatus) -> bool:
    return room.decided is not None and room.failure is None and not room.has_ended


def room_problems(rooms: Iterable[RoomStatus]) -> list[str]:
    """An alarm is no fault of the ward's. Whatever could hide one is."""
    return [f"{room.name}: {problem}" for room in rooms for problem in _problems(room)]


def _problems(room: RoomStatus) -> Iterator[str]:
    if room.failure:
        yield room.failure
    elif room.has_ended:
        yield "It has ended."
    elif room.decided is None:
        yield "It is starting."
    else:
        for view, fault in room.camera_faults.items():
            yield f"The camera {view} is absent ({fault})."
        for sensor in room.stale_sensors:
            yield f"The sensor {sensor} has no reading."
        if room.alarm_possible:
            yield "An alarm cannot be ruled out."
        if room.is_slowed:
            yield f"Its rate is lowered to {room.fps:g} of {room.wanted_fps:g} moments a second."
    if not room.has_alarms:
        yield "Every alarm is switched off."
    if room.log_error:
        yield f"Its log is not being written ({room.log_error})."
    if room.is_disk_low:
        yield "The disk of its log is nearly full."
