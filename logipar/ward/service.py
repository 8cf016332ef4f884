"""A running ward: its rooms, what they share, and the answers to the board and the broker."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from importlib import import_module
from typing import Any

from threadpoolctl import threadpool_limits

from logipar.errors import InputError, at, suggest
from logipar.monitor.log.chain import Event, Record, clock_text
from logipar.monitor.log.history import PastAlarm
from logipar.monitor.log.records import ABOUT_ALARMS
from logipar.monitor.messages import not_watched_fields
from logipar.monitor.moment_times import has_live_camera
from logipar.monitor.recorder import Recorder
from logipar.monitor.requests import Acknowledgement
from logipar.perception.batching import Batcher
from logipar.perception.zones import Zones, zones_hash
from logipar.progress import log
from logipar.ruleset import RuleSet
from logipar.ruleset.policy import with_policy
from logipar.ward.control import Health, RoomStatus
from logipar.ward.metrics import Metrics, room_problems
from logipar.ward.planning import RoomPlan
from logipar.ward.process import network_threads, tuned_for_many_threads
from logipar.ward.rates import FairRates
from logipar.ward.records import WardRecords
from logipar.ward.room import Shared, WardRoom
from logipar.ward.room_zones import save_drawing, why_not_drawable, zones_in_file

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
        self.delivery_problems: list[Callable[[], list[str]]] = []
        self.records = WardRecords(plans)
        self.revision = uuid.uuid4().hex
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
            if event["event"] in ABOUT_ALARMS:
                self.revision = event["id"]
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
                threading.Thread(target=self.records.keep_summaries, args=[self._shared.stop], daemon=True).start()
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

    def answer(self, room: str, alarm: str, *, by: str, who: str, outcome: str, note: str | None) -> PastAlarm | None:
        request = Acknowledgement.checked(alarm=alarm, who=who, outcome=outcome, note=note)
        while True:
            with self._room(room).recorder() as recorder:
                if alarm in recorder.alarms.latched:
                    recorder.acknowledge(alarm, by=by, who=who, outcome=outcome, note=note)
                    return None
            past = self.records.alarm(room, alarm)
            last = past.answers[-1] if past.answers else None
            if last and (last.who, last.outcome, last.note) == (who, outcome, request.note):  # it was sent twice
                return None if last.event == "acknowledged" else past
            if self._note_on_answered("answered_again", room, request, by):
                return past

    def undo(self, room: str, alarm: str, *, by: str, who: str) -> None:
        with self._room(room).recorder() as recorder:
            recorder.undo(alarm, by=by, who=who)

    def correct(self, room: str, alarm: str, *, by: str, who: str, outcome: str, note: str | None) -> None:
        request = Acknowledgement.checked(alarm=alarm, who=who, outcome=outcome, note=note)
        if self.records.alarm(room, alarm).outcome == outcome and not request.note:
            return
        if not self._note_on_answered("outcome_corrected", room, request, by):
            raise InputError("This alarm is still waiting. Answer it first.")

    def note(self, room: str, kind: str, fields: Mapping[str, Any]) -> None:
        with self._room(room).recorder() as recorder:
            recorder.note(kind, fields)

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

    def picture(self, room: str, view: str) -> bytes | None:
        cameras = self._room(room).cameras
        return cameras.picture(view) if self._pictures else None

    def zones(self, room: str) -> Zones:
        return zones_in_file(self._room(room).plan)

    def why_zones_are_locked(self, room: str) -> str | None:
        return why_not_drawable(self._room(room).plan, [other.plan for other in self._rooms.values()])

    def set_zones(self, room: str, zones: Zones, began_from: Zones, *, who: str) -> None:
        chosen = self._room(room)
        problem = self.why_zones_are_locked(room)
        if problem:
            raise InputError(problem)
        with chosen.recorder() as recorder:
            saved = save_drawing(chosen.plan, zones, began_from)
            if saved != chosen.cameras.room.zones:
                chosen.cameras.set_zones(saved)
                recorder.note("zones_changed", {"who": who, "zones": zones_hash(saved)})

    def rules(self, room: str) -> RuleSet:
        plan = self._room(room).plan
        return with_policy(plan.model.rules, plan.policy)

    def set_policy(self, room: str, alarm: str, settings: Mapping[str, Any], *, who: str) -> str:
        return self._room(room).set_policy(alarm, settings, who)

    def metrics(self) -> str:
        return self._metrics.text()

    def health(self) -> Health:
        return Health(room_problems(self.rooms()), [each for problems in self.delivery_problems for each in problems()])

    def _room(self, name: str) -> WardRoom:
        if name not in self._rooms:
            raise InputError(f"There is no room called {name!r}. {suggest(name, self._rooms)}")
        return self._rooms[name]

    def _note_on_answered(self, kind: str, room: str, request: Acknowledgement, by: str) -> bool:
        """False if the alarm is waiting, as when its answer has just been undone."""
        with self._room(room).recorder() as recorder:
            if request.alarm in recorder.alarms.latched:
                return False
            if kind == "outcome_corrected":
                recorder.recent.forget(request.alarm)
            recorder.note(kind, request.model_dump() | {"by": by})
            return True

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
