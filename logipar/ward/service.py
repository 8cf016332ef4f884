"""A running ward: its rooms, what they share, and the answers to the board and the broker."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from datetime import datetime
from importlib import import_module

from threadpoolctl import threadpool_limits

from logipar.errors import InputError, at, suggest
from logipar.monitor.log.chain import Event, Record, clock_text
from logipar.monitor.log.history import PastAlarm, alarm_history
from logipar.monitor.messages import not_watched_fields
from logipar.monitor.moment_times import has_live_camera
from logipar.monitor.recorder import Recorder
from logipar.perception.batching import Batcher
from logipar.perception.readers import reads_zones
from logipar.perception.zones import Zones, save_room_zones, zones_hash
from logipar.progress import log
from logipar.ward.control import Health, RoomStatus
from logipar.ward.metrics import Metrics, room_problems
from logipar.ward.planning import RoomPlan
from logipar.ward.process import network_threads, tuned_for_many_threads
from logipar.ward.rates import FairRates
from logipar.ward.room import Shared, WardRoom

_POLL_SECONDS = 0.1
_SECONDS_BETWEEN_ADJUSTMENTS = 2.0
_SOLVER = "scipy.optimize"
_STOP_SECONDS = 10.0
_PHASE_STEP = 0.618  # the golden ratio, which spreads the moments of any number of neighbouring rooms evenly


class Ward:
    """It opens the cameras. `running` starts the rooms, and `supervise` must then be called."""

    def __init__(self, plans: Sequence[RoomPlan], *, realtime: bool = False, pictures: bool = False) -> None:
        self._rooms: dict[str, WardRoom] = {}
        self._pictures = pictures
        self.broker_problems: Callable[[], list[str]] = list
        self._rates = FairRates({plan.name: plan.fps for plan in plans})
        self._metrics = Metrics([plan.name for plan in plans], self.rooms)
        self._failed_rooms: set[str] = set()
        with ExitStack() as stack:
            for plan in plans:
                with at(f"rooms.{plan.name}") if plan.has_daily_files else nullcontext():
                    room = WardRoom(plan)
                stack.callback(room.cameras.close)
                self._rooms[plan.name] = room
            stack.pop_all()
        # Files that were read as fast as possible would take the processor from a room that is live.
        self._is_real_time = realtime or any(map(_is_live, self._rooms.values()))

    @contextmanager
    def running(
        self,
        announce: Callable[[str, Event], None],
        announce_status: Callable[[str, Record], None],
        show_moment: Callable[[Recorder], None] = lambda _: None,
        *,
        has_broker: bool = False,
    ) -> Iterator[None]:
        """Each room's thread calls the functions, which must never wait. The first two are given the room's name."""

        def count_and_announce(room: str, event: Event) -> None:
            self._metrics.add_event(room, event)
            announce(room, event)

        self._shared = Shared(
            announce=count_and_announce,
            show_moment=show_moment,
            has_broker=has_broker,
            announce_status=announce_status,
            batcher=Batcher(network_threads()),
            rates=self._rates,
            metrics=self._metrics,
            stop=threading.Event(),
            is_real_time=self._is_real_time,
        )
        with tuned_for_many_threads() if len(self._rooms) > 1 else threadpool_limits(1, "blas"):
            try:
                for index, room in enumerate(self._rooms.values()):
                    room.start(self._shared, phase=index * _PHASE_STEP % 1)
                yield
            finally:
                self._stop_rooms()

    def supervise(self, stop: threading.Event) -> None:
        """Share the processor and announce failures, until stopped, or until no room has anything to watch."""
        import_module(_SOLVER)  # now, while the first frames are read, and not while the first alarm waits
        adjusted_at = time.monotonic()
        while not stop.is_set():
            rooms = self.rooms()
            for status in rooms:
                self._announce_failure(status)
            have_ended = all(status.has_ended for status in rooms)
            if have_ended or all(room.cannot_start for room in self._rooms.values()):
                return
            if time.monotonic() - adjusted_at >= _SECONDS_BETWEEN_ADJUSTMENTS:
                adjusted_at = time.monotonic()
                self._rates.adjust()
            time.sleep(_POLL_SECONDS)  # a signal handler sets `stop` in this thread, so it must not hold stop's lock

    def close(self) -> None:
        """A room that has started closes its cameras itself."""
        for room in self._rooms.values():
            if room.thread is None:
                room.cameras.close()

    def losses(self) -> list[str]:
        """After the run: each room that did not end well."""
        losses = []
        for status in self.rooms():
            if status.failure:
                losses.append(f"{status.name}: {status.failure}")
            if status.log_error:
                losses.append(f"{status.name}: the last lines could not be written ({status.log_error}). Make room.")
        return losses

    def rooms(self) -> list[RoomStatus]:
        return [room.status() for room in self._rooms.values()]

    def acknowledge(
        self, room: str, alarm: str, *, by: str, who: str | None, outcome: str | None, note: str | None
    ) -> None:
        with self._room(room).recorder() as recorder:
            recorder.acknowledge(alarm, by=by, who=who, outcome=outcome, note=note)

    def pause(self, room: str, *, by: str, who: str, minutes: float, reason: str, all: bool = False) -> None:
        with self._room(room).recorder() as recorder:
            recorder.pause(by=by, who=who, minutes=minutes, reason=reason, all=all)

    def resume(self, room: str, *, by: str, who: str) -> None:
        with self._room(room).recorder() as recorder:
            recorder.resume(by=by, who=who)

    def refuse(self, room: str, request: str, *, by: str, reason: str) -> None:
        with self._room(room).recorder() as recorder:
            recorder.refuse(request, by=by, reason=reason)

    def delivered(self, room: str, event_id: str) -> None:
        self._rooms[room].delivered(event_id)

    def is_taken(self, room: str) -> bool:
        """Whether another process is watching it."""
        return self._rooms[room].is_taken

    def history(self, room: str, since: datetime) -> list[PastAlarm]:
        return alarm_history(self._room(room).plan.log, since)

    def picture(self, room: str, view: str) -> bytes | None:
        cameras = self._room(room).cameras
        return cameras.picture(view) if self._pictures else None

    def zones(self, room: str) -> Zones:
        return self._room(room).cameras.room.zones

    def set_zones(self, room: str, zones: Zones, *, who: str) -> None:
        chosen = self._room(room)
        plan = chosen.plan
        if plan.zones is None or not plan.room.views or not reads_zones(plan.model.sources):
            raise InputError(f"{room} has no camera whose model reads zones.")
        if sum(other.plan.zones == plan.zones for other in self._rooms.values()) > 1:
            raise InputError(f"{room} shares its zones file with another room. Give it one of its own.")
        with chosen.recorder() as recorder:
            saved = save_room_zones(plan.zones, zones, plan.room.views)
            chosen.cameras.set_zones(saved)
            recorder.note("zones_changed", {"who": who, "zones": zones_hash(saved)})

    def metrics(self) -> str:
        return self._metrics.text()

    def health(self) -> Health:
        return Health(room_problems(self.rooms()), self.broker_problems())

    def _room(self, name: str) -> WardRoom:
        if name not in self._rooms:
            raise InputError(f"There is no room called {name!r}. {suggest(name, self._rooms)}")
        return self._rooms[name]

    def _announce_failure(self, status: RoomStatus) -> None:
        """These events are not logged, because the log may be what has failed."""
        has_failed = status.failure is not None
        if has_failed == (status.name in self._failed_rooms):
            return
        room_fields = self._rooms[status.name].plan.room_fields
        event = {"id": uuid.uuid4().hex, "clock": clock_text(), **room_fields, "logged": False}
        if status.failure is not None:
            self._failed_rooms.add(status.name)
            log.error("%s IS NOT BEING WATCHED. %s", status.name, status.failure)
            message = not_watched_fields(room_fields.get("room"), status.failure)["message"]
            self._shared.announce(
                status.name, {"event": "room_failed", **event, "reason": status.failure, "message": message}
            )
            line = self._rooms[status.name].last_status_line
            self._shared.announce_status(status.name, line | {"online": False, "failure": status.failure})
        else:
            self._failed_rooms.remove(status.name)
            log.info("%s is being watched again.", status.name)
            self._shared.announce(status.name, {"event": "room_back", **event})
            self._shared.announce_status(status.name, self._rooms[status.name].last_status_line)

    def _stop_rooms(self) -> None:
        self._shared.stop.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for room in self._rooms.values():
            if room.thread:
                room.thread.join(max(0.0, deadline - time.monotonic()))
        self._shared.batcher.close()


def _is_live(room: WardRoom) -> bool:
    return room.plan.loop or bool(room.plan.sensors.topics) or has_live_camera(room.cameras.cameras.values())
