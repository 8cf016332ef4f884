"""One room of a ward. It has a thread of its own, so that no other room waits for it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from logipar.errors import InputError, describe_error
from logipar.monitor.alarms import Recorder, StatusPace
from logipar.monitor.deadlines import clock_text
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.chain import Event, Record
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.loop import new_recorder
from logipar.monitor.moment_times import TIME_DECIMALS, moment_times, wait_until_ready
from logipar.perception.batching import Batcher, Usage
from logipar.ward.control import RoomStatus
from logipar.ward.metrics import Metrics
from logipar.ward.planning import RoomPlan
from logipar.ward.rates import LOWEST_FPS, FairRates, RateMeter
from logipar.ward.room_cameras import RoomCameras

_RETRY_SECONDS = 5.0
_REQUEST_WAIT_SECONDS = 5.0
_DEADLINE_POLL_SECONDS = 1.0
_STALLED_SECONDS = 5.0  # beyond the time between two moments
_START_SECONDS = 30.0  # for its cameras to connect, and its log to be checked


@dataclass(frozen=True, kw_only=True)
class Shared:
    """What all the rooms of a ward use. The two callbacks must never wait."""

    announce: Callable[[Event], None]
    announce_status: Callable[[str, Record], None]
    batcher: Batcher
    rates: FairRates
    metrics: Metrics
    stop: threading.Event
    is_real_time: bool


class WardRoom:
    def __init__(self, plan: RoomPlan) -> None:
        self.plan = plan
        self.cameras = RoomCameras(plan)
        self.thread: threading.Thread | None = None
        self.last_status_line: Record = {"event": "status", "room": plan.name}
        self._lock = threading.Lock()  # guards the recorder and changes of `_status`. Never held while reading frames
        self._recorder: Recorder | None = None
        self._status = RoomStatus(name=plan.name, views=plan.room.views, wanted_fps=plan.plan.fps)
        self._stalled_at = time.monotonic() + _START_SECONDS
        self._meter = RateMeter(plan.plan.fps)
        self._pace = StatusPace()
        self._run_began: float | None = None  # in the cameras' seconds, which go on when a failed run is begun again

    def start(self, shared: Shared, phase: float) -> None:
        """`phase` is the share of the time between two moments by which its moments are shifted."""
        self._shared = shared
        self._stalled_at = time.monotonic() + _START_SECONDS
        self.thread = threading.Thread(target=self._run, args=[phase], name=self.plan.name, daemon=True)
        self.thread.start()
        threading.Thread(target=self._keep_deadlines, name=f"{self.plan.name} deadlines", daemon=True).start()

    def status(self) -> RoomStatus:
        status = self._status
        if not status.has_ended and not status.failure and time.monotonic() > self._stalled_at:
            return replace(status, failure="It has stopped making decisions.")
        return status

    @property
    def cannot_start(self) -> bool:
        return self._status.failure is not None and self._status.decided is None

    @contextmanager
    def recorder(self) -> Iterator[Recorder]:
        """For a request from another thread. When the block ends, what it recorded is on disk."""
        if not self._lock.acquire(timeout=_REQUEST_WAIT_SECONDS):
            raise InputError(f"{self.plan.name} does not answer. Try again.")
        try:
            if self._recorder is None:
                raise InputError(f"{self.plan.name} is not running, so nothing can be recorded. Try again.")
            yield self._recorder
            self._update_status(self._recorder)
            if self._status.log_error:
                raise InputError(f"It has taken effect, but is not yet in the log ({self._status.log_error}).")
        finally:
            self._lock.release()

    def _run(self, phase: float) -> None:
        shared = self._shared
        times = self._moment_times(phase)
        with closing(self.cameras), shared.batcher.serving() as usage:
            while not shared.stop.is_set():
                try:
                    self._watch(times, usage)
                except Exception as error:
                    with self._lock:
                        self._status = replace(self._status, failure=describe_error(error))
                    if not shared.is_real_time:
                        break
                    shared.stop.wait(_RETRY_SECONDS)
            self._end()

    def _keep_deadlines(self) -> None:
        """An alarm escalates, and a pause ends, also when the room's own thread takes no moments."""
        while not self._shared.stop.wait(_DEADLINE_POLL_SECONDS):
            status = self.status()
            if status.has_ended or status.failure:
                with self._lock:
                    if self._recorder:
                        self._recorder.check_deadlines()
                        self._update_status(self._recorder)

    def _moment_times(self, phase: float) -> Iterator[float]:
        shared = self._shared
        fps = self.plan.plan.fps
        wait_until_ready(self.cameras.cameras.values(), shared.stop)
        if shared.is_real_time:
            period = min(1 / fps, 1 / LOWEST_FPS)
            shared.stop.wait((phase * period - time.monotonic()) % period)
        yield from moment_times(
            fps,
            shared.stop,
            is_real_time=shared.is_real_time,
            allowed_fps=lambda: shared.rates.allowed_fps(self.plan.name),
        )

    def _watch(self, times: Iterator[float], usage: Usage) -> None:
        """One run, from its start record to its stop record."""
        self._run_began = None
        self._pace = StatusPace()
        with self._recording() as recorder:
            for seconds in times:
                if not self._take_moment(recorder, seconds, usage):
                    break
            self._end()
            self._shared.stop.wait()  # its alarms can be answered for as long as other rooms keep the ward running
            with self._lock:
                self._recorder = None
                recorder.stop()
                self._update_status(recorder)

    @contextmanager
    def _recording(self) -> Iterator[Recorder]:
        plan = self.plan
        rules = plan.model.rules
        audit_log = AuditLog.in_folder(plan.plan.log, rules.fingerprint, keep_days=plan.keep_days, rules=rules)
        with closing(audit_log):
            recorder = new_recorder(
                plan.model, plan.plan, self.cameras.room, self.cameras.cameras, audit_log, self._shared.announce
            )
            try:
                with self._lock:
                    self._audit_log = audit_log
                    recorder.start()
                    self._recorder = recorder
                    self._update_status(recorder)
                yield recorder
            finally:
                with self._lock:
                    self._recorder = None

    def _take_moment(self, recorder: Recorder, seconds: float, usage: Usage) -> bool:
        """Return False if the room's files have ended."""
        started = time.monotonic()
        cpu_seconds_before = time.thread_time() + usage.cpu_seconds
        seen = self.cameras.read(seconds)
        if seen is None:
            return False
        self._stalled_at = time.monotonic() + 1 / min(self.plan.plan.fps, LOWEST_FPS) + _STALLED_SECONDS
        self._record(recorder, seconds, seen)
        took = time.monotonic() - started
        cpu_seconds = time.thread_time() + usage.cpu_seconds - cpu_seconds_before
        self._shared.rates.add_moment(self.plan.name, cpu_seconds=cpu_seconds, seconds=took)
        self._shared.metrics.add_moment(self.plan.name, cpu_seconds=cpu_seconds, delay=self.cameras.delay() or took)
        return True

    def _record(self, recorder: Recorder, seconds: float, seen: LiveFacts) -> None:
        sensed = self.plan.sensors.read()
        shares = {fact: by_view for fact, by_view in seen.shares.items() if fact not in sensed.facts}
        seen = seen._replace(facts=seen.facts | sensed.facts, shares=shares)
        if self._run_began is None:
            self._run_began = seconds
        run_seconds = round(seconds - self._run_began, TIME_DECIMALS)
        with self._lock:
            recorder.moment(run_seconds, seen, delay=self.cameras.delay(), columns=sensed.cells, stale=sensed.stale)
            if self._meter.add(seconds):
                kind = "rate_lowered" if self._meter.is_slowed else "rate_restored"
                recorder.note(kind, {"fps": self._meter.fps, "wanted_fps": self.plan.plan.fps})
            self._status = self._decided_status(recorder, seen)
            self._update_status(recorder)

    def _decided_status(self, recorder: Recorder, seen: LiveFacts) -> RoomStatus:
        assert recorder.decision is not None
        rules = self.plan.model.rules
        state = rules.states[rules.state_index(recorder.decision.tracked_state)]
        clock = clock_text()
        return replace(
            self._status,
            state=state.name,
            label=state.label,
            since=self._status.since if state.name == self._status.state else clock,
            alarm=recorder.decision.alarm,
            camera_faults=seen.faults,
            stale_sensors=recorder.stale,
            figures=seen.figures,
            fps=self._meter.fps,
            is_slowed=self._meter.is_slowed,
            decided=clock,
            failure=self.cameras.failure,
        )

    def _update_status(self, recorder: Recorder) -> None:
        """With the lock held, after anything that the recorder has written."""
        line = recorder.status()
        open_alarms = self._audit_log.open_alarms
        self._status = replace(
            self._status,
            latched=list(open_alarms.latched.values()),
            alarm_possible=line["alarm_possible"],
            pause=open_alarms.pause,
            log_error=self._audit_log.write_error,
        )
        status = self.status()
        is_online = line["online"] and not status.has_ended and not status.failure
        line |= {"online": is_online, "slowed": status.is_slowed, "failure": status.failure}
        self.last_status_line = line
        if self._pace.is_due(line):
            self._shared.announce_status(self.plan.name, line)

    def _end(self) -> None:
        failure = self._status.failure
        for file in self.cameras.damaged_files():
            failure = f"{file} is damaged, and was watched only as far as it could be read."
        with self._lock:
            self._status = replace(self._status, has_ended=True, failure=failure, fps=0.0)
