"""One room of a ward. It has a thread of its own, so that no other room waits for it."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from logipar.errors import InputError, describe_error
from logipar.model.storage import perception_hash
from logipar.monitor.alarms import Alarms
from logipar.monitor.cameras.faults import NOT_GIVEN
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.chain import Event, Record, clock_text
from logipar.monitor.log.folder import LogInUseError
from logipar.monitor.log.moments import TIME_DECIMALS
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.moment_times import moment_times, wait_until_ready
from logipar.monitor.recorder import Recorder, Run
from logipar.perception.batching import Batcher, Usage
from logipar.perception.zones import zones_hash
from logipar.review.figures import FigureKeeper
from logipar.ruleset import RuleSet
from logipar.ruleset.words import alarm_label
from logipar.turns import PROCESSOR
from logipar.ward.control import GivenAnswer, RoomStatus
from logipar.ward.metrics import Metrics
from logipar.ward.planning import RoomPlan
from logipar.ward.rates import LOWEST_FPS, FairRates, RateMeter
from logipar.ward.room_cameras import RoomCameras

_RETRY_SECONDS = 5.0
_REQUEST_WAIT_SECONDS = 5.0
_WATCHDOG_SECONDS = 1.0
_STALLED_SECONDS = 5.0  # beyond the time between two moments
_START_SECONDS = 30.0  # for its cameras to connect, and its log to be checked
_SECONDS_BETWEEN_STATUSES = 10
_ALWAYS_CHANGING_KEYS = {"time", "clock", "line", "hash"}  # of a status
_STALLED = "It has stopped making decisions."


@dataclass(frozen=True, kw_only=True)
class Shared:
    """What all the rooms of a ward use. The callbacks must never wait. The first two are given the room's name."""

    announce: Callable[[str, Event], None]
    announce_status: Callable[[str, Record], None]
    show_moment: Callable[[Recorder], None]
    batcher: Batcher
    rates: FairRates
    metrics: Metrics
    stop: threading.Event
    is_real_time: bool
    has_broker: bool


class WardRoom:
    def __init__(self, plan: RoomPlan) -> None:
        self.plan = plan
        self.cameras = RoomCameras(plan)
        self.thread: threading.Thread | None = None
        self.last_status_line: Record = {"event": "status", **plan.room_fields}
        self.is_taken = False  # whether another process has its log, and so its place on the broker
        self._lock = threading.Lock()  # guards the recorder and changes of `_status`. Never held while reading frames
        self._recorder: Recorder | None = None
        self._status = RoomStatus(name=plan.name, views=plan.room.views, wanted_fps=plan.fps)
        self._stalled_at = time.monotonic() + _START_SECONDS
        self._meter = RateMeter(plan.fps)
        self._last_sent_status: Record | None = None
        self._figures: FigureKeeper | None = None
        self._run_began: float | None = None  # in the cameras' seconds, which go on when a failed run is begun again
        self._updated_at = 0.0  # of `_status`, by time.monotonic
        self._recorded_at = 0.0  # when the recorder's time was last moved on, by time.monotonic

    def start(self, shared: Shared, phase: float) -> None:
        """`phase` is the share of the time between two moments by which its moments are shifted."""
        self._shared = shared
        self._stalled_at = time.monotonic() + _START_SECONDS
        self.thread = threading.Thread(target=self._run, args=[phase], name=self.plan.name, daemon=True)
        self.thread.start()
        threading.Thread(target=self._keep_time, name=f"{self.plan.name} watchdog", daemon=True).start()

    def status(self) -> RoomStatus:
        status = self._status
        if not status.has_ended and self._is_stalled():
            is_held = time.monotonic() - self._updated_at > _STALLED_SECONDS  # as by a disk, so its watchdog waits too
            can_raise_alarms = status.can_raise_alarms and not is_held
            return replace(status, failure=status.failure or _STALLED, can_raise_alarms=can_raise_alarms)
        return status

    @property
    def cannot_start(self) -> bool:
        return self._status.failure is not None and self._status.decided is None

    def delivered(self, event_id: str) -> None:
        recorder = self._recorder
        if recorder:
            recorder.delivered(event_id)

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

    def set_policy(self, alarm: str, settings: Mapping[str, Any], who: str) -> str:
        """Only one thread at a time may call it. The room is not held while the proofs are made."""
        plan = self.plan
        if plan.board_policy is None or plan.check_policy is None:
            raise InputError(f"{plan.name} is not a room of a ward file.")
        policy, proofs, doubts = plan.check_policy(plan.board_policy.with_change({alarm: settings}))
        if policy != plan.policy:
            with self.recorder() as recorder:
                plan.board_policy.keep({alarm: settings})
                self.plan = replace(plan, policy=policy)
                recorder.change_policy(self._new_run(), {"who": who, "name": alarm, "settings": policy[alarm]})
        return " ".join([*doubts, proofs[list(policy).index(alarm)]])

    def _is_stalled(self) -> bool:
        return time.monotonic() > self._stalled_at

    def _run(self, phase: float) -> None:
        shared = self._shared
        times = self._moment_times(phase)
        with closing(self.cameras), shared.batcher.serving() as usage:
            while not shared.stop.is_set():
                try:
                    self._watch(times, usage)
                except Exception as error:
                    self.is_taken = isinstance(error, LogInUseError)
                    with self._lock:
                        self._status = replace(self._status, failure=describe_error(error))
                    if not shared.is_real_time:
                        break
                    shared.stop.wait(_RETRY_SECONDS)
            self._end()

    def _keep_time(self) -> None:
        """While the room's own thread takes no moments, its alarms still escalate, and it counts as blind."""
        while not self._shared.stop.wait(_WATCHDOG_SECONDS):
            with self._lock:
                recorder = self._recorder
                if recorder is None or not (self._status.has_ended or self._is_stalled()):
                    continue
                seconds = recorder.seconds + time.monotonic() - self._recorded_at
                if self._shared.is_real_time and not self._status.has_ended:
                    self._record(recorder, seconds, self.cameras.blind(_STALLED))
                elif self._status.has_ended:
                    self._recorded_at = time.monotonic()
                    recorder.tick(seconds)
                self._update_status(recorder)

    def _moment_times(self, phase: float) -> Iterator[float]:
        shared = self._shared
        fps = self.plan.fps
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
        self._last_sent_status = None
        if self.plan.has_daily_files and self.plan.room.views:
            self._figures = FigureKeeper(self.plan.log, self.cameras.beds)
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
        if plan.has_daily_files:
            audit_log = AuditLog.in_folder(plan.log, plan.model.rules, keep_days=plan.keep_days)
        else:
            audit_log = AuditLog(plan.log)
        self.is_taken = False
        if plan.board_policy:
            with suppress(InputError):  # a full disk must not stop the watching
                plan.board_policy.forget_outdated()
        with closing(audit_log):
            recorder = Recorder(self._new_run(), audit_log, lambda event: self._shared.announce(plan.name, event))
            try:
                with self._lock:
                    self._audit_log = audit_log
                    self._recorder = recorder
                    self._recorded_at = time.monotonic()
                    recorder.start()
                    self.cameras.carry_on(recorder)
                    self._update_status(recorder)
                yield recorder
            finally:
                with self._lock:
                    self._recorder = None
                    self._status = replace(self._status, can_raise_alarms=False)

    def _new_run(self) -> Run:
        plan = self.plan
        room = self.cameras.room
        details: Record = {"perception": perception_hash(plan.model)}
        if plan.ward:
            details["ward"] = plan.ward
        if room.zones:
            details["zones"] = zones_hash(room.zones)
        if plan.rotations:
            details["rotate"] = dict(plan.rotations)
        kinds = {view: camera.kind for view, camera in self.cameras.cameras.items()}
        return Run(
            rules=plan.model.rules,
            policy=plan.policy,
            room=plan.room_fields.get("room"),
            fps=plan.fps,
            cameras=dict.fromkeys(room.views, NOT_GIVEN) | kinds,
            columns=plan.columns,
            timezone=plan.timezone,
            escalate_after=plan.escalate_after,
            has_broker=self._shared.has_broker,
            details=details,
        )

    def _take_moment(self, recorder: Recorder, seconds: float, usage: Usage) -> bool:
        """Return False if the room's files have ended."""
        started = time.monotonic()
        cpu_seconds_before = time.thread_time() + usage.cpu_seconds
        with PROCESSOR.taken():
            seen = self.cameras.read(seconds, recorder)
        if seen is None:
            return False
        with self._lock:
            self._stalled_at = time.monotonic() + 1 / min(self.plan.fps, LOWEST_FPS) + _STALLED_SECONDS
            if self._run_began is None:
                self._run_began = seconds - recorder.seconds
            run_seconds = round(seconds - self._run_began, TIME_DECIMALS)
            if recorder.decision is None or run_seconds > recorder.seconds:  # or the watchdog has gone past it
                self._record(recorder, run_seconds, seen)
                self._note_rate(recorder, seconds)
                self._status = self._decided_status(recorder)
                self._update_status(recorder)
                self._shared.show_moment(recorder)
            alarms = list(recorder.alarms.open.values())
        if self._figures and not recorder.is_disk_low:
            self._figures.take(run_seconds, clock_text(), seen.figures, alarms)
        took = time.monotonic() - started
        cpu_seconds = time.thread_time() + usage.cpu_seconds - cpu_seconds_before
        self._shared.rates.add_moment(self.plan.name, cpu_seconds=cpu_seconds, seconds=took)
        self._shared.metrics.add_moment(self.plan.name, cpu_seconds=cpu_seconds, delay=self.cameras.delay() or took)
        return True

    def _record(self, recorder: Recorder, seconds: float, seen: LiveFacts) -> None:
        sensed = self.plan.sensors.read()
        seen = seen._replace(scene=seen.scene.with_facts(sensed.facts))
        self._recorded_at = time.monotonic()
        recorder.moment(seconds, seen, delay=self.cameras.delay(), columns=sensed.cells, stale=sensed.stale)

    def _note_rate(self, recorder: Recorder, seconds: float) -> None:
        if self._meter.add(seconds):
            kind = "rate_lowered" if self._meter.is_slowed else "rate_restored"
            recorder.note(kind, {"fps": self._meter.fps, "wanted_fps": self.plan.fps})

    def _decided_status(self, recorder: Recorder) -> RoomStatus:
        assert recorder.decision is not None
        lead = recorder.decision.lead
        state = recorder.rules.states[recorder.rules.state_index(lead.tracked_state)]
        clock = clock_text()
        return replace(
            self._status,
            state=state.name,
            label=state.label,
            since=self._status.since if state.name == self._status.state else clock,
            alarm=recorder.decision.has_alarm,
            camera_faults=recorder.seen.faults,
            stale_sensors=recorder.stale,
            figures=recorder.seen.figures.about(lead.id),
            fps=self._meter.fps,
            is_slowed=self._meter.is_slowed,
            decided=clock,
            failure=self.cameras.failure,
        )

    def _update_status(self, recorder: Recorder) -> None:
        """With the lock held, after anything that the recorder has written."""
        self._updated_at = time.monotonic()
        line = recorder.status()
        self._status = replace(
            self._status,
            latched=[dict(vars(alarm)) for alarm in recorder.alarms.latched.values()],
            answers=_answers(recorder),
            can_raise_alarms=True,
            has_alarms=bool(recorder.rules.enabled_alarms),
            alarm_possible=line["alarm_possible"],
            pause=recorder.alarms.pause,
            held_back=[_label(recorder.rules, name) for name in _held_back(recorder.alarms)],
            log_error=self._audit_log.write_error,
            is_disk_low=recorder.is_disk_low,
        )
        status = self.status()
        is_online = line["online"] and not status.has_ended and not status.failure
        line |= {"online": is_online, "slowed": status.is_slowed, "failure": status.failure}
        self.last_status_line = line
        if _is_news(line, self._last_sent_status):
            self._last_sent_status = line
            self._shared.announce_status(self.plan.name, line)

    def _end(self) -> None:
        failure = self._status.failure
        for file in self.cameras.damaged_files():
            failure = f"{file} is damaged, and was watched only as far as it could be read."
        with self._lock:
            self._status = replace(self._status, has_ended=True, failure=failure, fps=0.0)


def _answers(recorder: Recorder) -> list[GivenAnswer]:
    still_on = {alarm.id: alarm for alarm in recorder.alarms.open.values() if alarm.is_answered}
    answers = {
        key: GivenAnswer(key, alarm.words, alarm.answered_by, None, None, True) for key, alarm in still_on.items()
    }
    for alarm, who, outcome, given_at in recorder.recent.answers:
        answers.pop(alarm.id, None)
        answers[alarm.id] = GivenAnswer(alarm.id, alarm.words, who, outcome, given_at, alarm.id in still_on)
    return list(answers.values())


def _label(rules: RuleSet, name: str) -> str:
    """After an edit, the rules may lack an alarm that was held back."""
    return alarm_label(rules, name) if any(alarm.name == name for alarm in rules.all_alarms) else name


def _held_back(alarms: Alarms) -> list[str]:
    raised = {alarm.condition for alarm in alarms.open.values() if alarm.is_on}
    return list(dict.fromkeys(condition.name for condition in alarms.conditions if condition not in raised))


def _is_news(status: Record, last_sent: Record | None) -> bool:
    """A status is sent when it has changed, and also every so often, so that others hold a recent hash of the log."""
    if last_sent is None or status["time"] - last_sent["time"] >= _SECONDS_BETWEEN_STATUSES:
        return True
    return any(last_sent.get(key) != status[key] for key in status.keys() - _ALWAYS_CHANGING_KEYS)
