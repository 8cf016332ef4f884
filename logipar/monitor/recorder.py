"""One run of a room: each scene through the rules and the alarms, into the log, and only then out as events."""

import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any

from logipar.decide import Decider, Decision, priority_of
from logipar.errors import InputError, describe_error
from logipar.monitor import messages
from logipar.monitor.alarms import BREAK, ESCALATE_AFTER, Change, OpenAlarm
from logipar.monitor.answers import RecentAnswers
from logipar.monitor.blindness import Blindness, faults_of
from logipar.monitor.camera_warnings import CameraWarnings
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log import moments
from logipar.monitor.log.chain import FORMAT, Event, Record, clock_text
from logipar.monitor.log.recovery import Break
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.requests import ALL_ALARMS, Acknowledgement, Pause, Resume
from logipar.progress import log
from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import BLIND_SECONDS, Condition
from logipar.ruleset.parts import NOT_WATCHED
from logipar.ruleset.policy import Policy, with_policy
from logipar.ruleset.words import alarm_label
from logipar.scene import Person, Scene
from logipar.text import duration_text

SHORT_BREAK_SECONDS = 120.0  # after a longer one, windows, counters and people begin afresh
LOW_DISK_BYTES = 200 * 10**6

_QUIET_SECONDS = 5.0  # moments that decide nothing new wait so long to be written together
_CHECKPOINT_SECONDS = 600.0
_DISK_CHECK_SECONDS = 60.0
_SECONDS_BETWEEN_DISK_WARNINGS = 6 * 3600.0
_SECONDS_BETWEEN_LOG_ERRORS = 60.0
_MAX_LATCHED_LISTED = 20
_MAX_REFUSALS_A_MINUTE = 30  # each waits for the disk, so a faulty sender must not be able to fill the room's time
_RUN_ID_LETTER = "a"  # or a spreadsheet would read an id such as 59048681384e-2 as a number
_RUN_ID_DIGITS = 11
_NO_BREAK = Break()
_LATCHED_KEYS = ("id", "name", "priority", "person", "state", "clock", "label", "message", "escalated")


@dataclass(frozen=True, kw_only=True)
class Run:
    """What stays the same from a start record to the next."""

    rules: RuleSet  # before the policy
    policy: Policy = field(default_factory=dict)
    room: str | None = None
    fps: float = 1.0
    cameras: Mapping[str, str] = field(default_factory=dict)  # each view's kind of camera
    columns: Mapping[str, Any] = field(default_factory=dict)  # every column's cell; empty where a sensor gives it
    timezone: tzinfo | None = None  # None is the machine's
    escalate_after: float = ESCALATE_AFTER
    has_broker: bool = False
    details: Mapping[str, Any] = field(default_factory=dict)  # further fields for the start record

    @cached_property
    def rules_in_force(self) -> RuleSet:
        return with_policy(self.rules, self.policy)


class Recorder:
    """Only `delivered` may be called from another thread. `now` gives the time by the clock."""

    def __init__(
        self,
        run: Run,
        audit_log: AuditLog,
        announce: Callable[[Event], None],
        *,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.run = run
        self.rules = run.rules_in_force
        self.alarms = audit_log.recovered.alarms
        self.seconds = 0.0  # into the run
        self.is_disk_low = False
        self.recent = RecentAnswers()
        # The latest moment.
        self.seen = LiveFacts(Scene({}), {})
        self.decision: Decision | None = None
        self.stale: Sequence[str] = ()
        self.people: Sequence[Person] = ()  # as they were last known

        self._log = audit_log
        self._announce = announce
        self._now = now
        self.decider = Decider(self.rules)
        self._columns = moments.ColumnFacts(self.rules, run.columns)
        self._quiet = moments.QuietMoments()
        self._blindness = Blindness()
        self._warnings = CameraWarnings(self.rules, run.cameras)
        self._undelivered = audit_log.recovered.undelivered
        self._damage = audit_log.damage or audit_log.recovered.untold_damage
        self._delivered_ids: deque[str] = deque()
        self._queued_events: list[Event] = []
        self._refusal_times: deque[float] = deque(maxlen=_MAX_REFUSALS_A_MINUTE)
        self._room_fields = {} if run.room is None else {"room": run.room}
        self._run_id = _RUN_ID_LETTER + uuid.uuid4().hex[:_RUN_ID_DIGITS]
        self._event_count = 0
        self._offset = 0.0
        self._is_online = True
        self._last_done: dict[str, float] = {}  # the time of each chore

    def start(self) -> None:
        """After a short break it goes on where the log ends, and `people` has those who were there."""
        recovered = self._log.recovered
        now = self._now()
        unwatched = recovered.break_until(now)
        since_last_record = recovered.seconds_until(now)
        if since_last_record is None or self._damage:
            self.alarms.begin_run(None, now)
            self.alarms.make_overdue(self.run.escalate_after)
        else:
            self.alarms.begin_run(recovered.seconds + since_last_record, now)
        is_short = unwatched.seconds is not None and unwatched.seconds <= SHORT_BREAK_SECONDS
        decider = recovered.decider(self.rules) if is_short and not self._damage else None
        if decider and decider.time is not None:
            self.decider = decider
            self._offset = round(decider.time + 1 / self.run.fps, moments.TIME_DECIMALS)
            self.people = [person for person in recovered.people() if person.id in decider.people]
        if self._log.needs_new_file(clock_text(now)) and not self._log.lost:
            self._log.begin_file(clock_text(now), {**self._checkpoint(), "run": None, "break": unwatched._asdict()})

        waiting = [event | {"shortened": True} for event in self._undelivered.events.values()]
        self._write_start(self._log.lost, unwatched, resent=waiting if self.run.has_broker else ())

    def moment(
        self,
        seconds: float,
        seen: LiveFacts,
        *,
        delay: float | None = None,
        columns: Mapping[str, Any] | None = None,
        stale: Sequence[str] = (),
    ) -> None:
        """`delay` is the age of the moment's oldest live frame, in seconds.

        `columns` has the cell of every column that a sensor gives, and `stale` names the sensors that have no reading.
        """
        seconds = round(seconds, moments.TIME_DECIMALS)
        if self._log.is_overflowing:
            self._write_quiet_moments()
            self._write_start(self._log.drop_waiting_lines())
        self._pass_time(seconds)
        faults = faults_of(self.rules, seen, stale, self._log.write_error)
        local_time = self._now().astimezone(self.run.timezone)
        scene = replace(moments.rounded(seen.scene), minute=60 * local_time.hour + local_time.minute)
        scene = self._columns.added_to(replace(scene, has_fault=bool(faults)), columns or {}, stale)
        decision = self.decider.decide(moments.engine_time(self._run_record(), seconds), scene)
        self.seen = seen._replace(scene=scene)
        self.decision = decision
        self.stale = stale
        self.people = moments.as_last_known(scene.people, self.people)

        for warning in self._warnings.step(seconds, seen.faults, decision, stale):
            self._queue(warning["event"], warning)
        changes = self.alarms.changes(decision.conditions, self._priority_of)
        self._blindness.step(seconds, faults, decision.doubtful)
        self._queue_changes(changes, partial(self._alarm_fields, decision, list(dict.fromkeys(faults.values()))))
        self._queue_new_faults()
        self._queue_overdue()
        record = moments.moment_record(self.rules, seconds, scene, decision) | {"absent": seen.faults}
        optional = {"delay": delay, "columns": dict(columns or {}) or None, "stale": list(stale) or None}
        self._write_moment(record | {key: value for key, value in optional.items() if value is not None})

    def tick(self, seconds: float) -> None:
        """End a pause, remind and escalate, if that is due. Each moment does this, so call it only when none come."""
        self._pass_time(round(seconds, moments.TIME_DECIMALS))
        self._queue_overdue()
        self._write_note()

    def acknowledge(
        self, alarm: str, *, by: str, who: str | None = None, outcome: str | None = None, note: str | None = None
    ) -> None:
        """`alarm` is an id or "all", and `by` is the way the request came."""
        with self._answering("acknowledge", by):
            request = Acknowledgement.checked(alarm=alarm, who=who, outcome=outcome, note=note)
            latched = self.alarms.latched
            if request.alarm != ALL_ALARMS and request.alarm not in latched:
                raise InputError("No alarm with that id is waiting. Someone may have acknowledged it already.")
            for each in latched.values():
                if request.alarm in (ALL_ALARMS, each.id):
                    self.recent.add(each, request.who, request.outcome, self._now())
                    self._queue("acknowledged", {**request.model_dump(), **_about(each), "by": by})

    def undo(self, alarm: str, *, by: str, who: str) -> None:
        """Take back one's own answer of a moment ago. The alarm waits again, even if it has ended."""
        with self._answering("undo", by):
            waiting = self.recent.take_back(alarm, who, self._now())
            message = messages.reminder_message(self.run.room, waiting, self.seconds)
            state = {"waiting": asdict(waiting) | {"figure": []}, "figure": waiting.figure}
            self._queue("answer_undone", _about(waiting) | {"by": by, "who": who, "message": message} | state)

    def change_policy(self, run: Run, fields: Mapping[str, Any]) -> None:
        """Go on as that run, with no break. It gets a start record, as a run has one policy."""
        memory = self.decider.memory()
        self._write_quiet_moments()
        self.run = run
        self.rules = self.run.rules_in_force
        self.decider = Decider(self.rules)
        self.decider.restore(memory)
        self._columns = moments.ColumnFacts(self.rules, self.run.columns)
        self._warnings.use_rules(self.rules)
        self._queue("policy_changed", fields)
        self._write_start(None)

    def pause(self, *, by: str, who: str | None, minutes: float, reason: str | None = None, all: bool = False) -> None:
        """Hold back new alarms for a while: the high ones only with `all`. It replaces a pause that is running."""
        with self._answering("pause", by):
            request = Pause.checked(who=who, minutes=minutes, reason=reason, all=all)
            until = clock_text(self._now() + timedelta(minutes=request.minutes))
            self._queue("paused", {"by": by, **request.model_dump(exclude={"minutes"}), "until": until})

    def resume(self, *, by: str, who: str | None) -> None:
        with self._answering("resume", by):
            request = Resume.checked(who=who)
            if self.alarms.pause is None:
                raise InputError("The room is not paused.")
            self._queue("resumed", {"by": by, "who": request.who})

    def refuse(self, request: str, *, by: str, reason: str) -> None:
        """Record a request that could not even be read."""
        self._queue_refusal(request, by, reason)
        self._write_note()

    def note(self, kind: str, fields: Mapping[str, Any]) -> None:
        """Record an event that changes no alarm, such as a lowered rate."""
        self._queue(kind, fields)
        self._write_note()

    def delivered(self, event_id: str) -> None:
        """The broker has accepted this event. The next record says so."""
        self._delivered_ids.append(event_id)

    def stop(self) -> None:
        self._is_online = False
        self._queue("stopped", self._latched_fields())
        self._write({"type": "stop", "time": self.seconds})

    def status(self) -> Record:
        decision = self.decision
        pause = self.alarms.pause
        return {
            "event": "status",
            "online": self._is_online,
            "time": self.seconds,
            "clock": clock_text(self._now()),
            **self._room_fields,
            "paused_until": pause["until"] if pause else None,
            "stale": list(self.stale),
            "tracked_state": decision.lead.tracked_state if decision else None,
            "alarm": decision.has_alarm if decision else None,
            "alarm_possible": self._warnings.is_alarm_possible,
            **self._latched_fields(),
            "absent": self.seen.faults,
            **self._log_position_fields(),
        }

    def _pass_time(self, seconds: float) -> None:
        """What comes before a moment has a record of its own, so that a replay knows of it in time."""
        self.seconds = max(self.seconds, seconds)
        clock = clock_text(self._now())
        if self._log.needs_new_file(clock):
            self._write_quiet_moments()
            self._quiet.forget()
            self._log.begin_file(clock, self._checkpoint())
        elif self._is_due("checkpoint", _CHECKPOINT_SECONDS):
            self._write({"type": "checkpoint", **self._checkpoint()})
            self._quiet.forget()
        self._queue_end_of_pause()
        if self._is_due("disk check", _DISK_CHECK_SECONDS):
            self._check_disk()
        self._write_note()

    def _queue_end_of_pause(self) -> None:
        if self.alarms.has_pause_run_out(self.seconds, self._now()):
            self._queue("resumed", {"by": None, "who": None})

    def _is_due(self, chore: str, interval: float) -> bool:
        """If so, it counts as done."""
        if chore in self._last_done and self.seconds - self._last_done[chore] < interval:
            return False
        self._last_done[chore] = self.seconds
        return True

    def _check_disk(self) -> None:
        free_bytes = self._log.free_bytes()
        self.is_disk_low = free_bytes < LOW_DISK_BYTES
        if self.is_disk_low and self._is_due("disk warning", _SECONDS_BETWEEN_DISK_WARNINGS):
            why = f"only {free_bytes / 1e6:.0f} MB are free for its log"
            message = messages.pager_message(self.run.room, "The disk is nearly full", why)
            self._queue("disk_low", {"free_bytes": free_bytes, "message": message})

    def _queue_changes(self, changes: Sequence[Change], describe: Callable[[Condition], Record] = lambda _: {}) -> None:
        for change in changes:
            fields = _about(change.alarm) if change.alarm else self._identity(change)
            if change.kind == "alarm":
                fields |= describe(change.condition)
            elif change.kind == "held_back":
                fields["label"] = alarm_label(self.rules, change.condition.name)
            self._queue(change.kind, fields)

    def _priority_of(self, name: str) -> str:
        """After an edit, the rules may lack an alarm that is still on."""
        is_known = name == NOT_WATCHED or any(alarm.name == name for alarm in self.rules.all_alarms)
        return priority_of(self.rules, name) if is_known else "high"

    def _identity(self, change: Change) -> Record:
        name, person, since = change.condition
        return {"name": name, "priority": self._priority_of(name), "person": person, "since": since}

    def _alarm_fields(self, decision: Decision, faults: Sequence[str], condition: Condition) -> Record:
        room = self.run.room
        try:
            fields = messages.describe_alarm(self.rules, room, condition, self.seen.scene, decision, faults)
        except Exception as error:  # the alarm must go out without its reasons
            log.error("An alarm could not be explained: %s", describe_error(error))
            fields = {"state": decision.lead.state, "message": messages.pager_message(room, condition.name, "")}
        if condition.name == NOT_WATCHED:
            fields["causes"] = list(self._blindness.causes)
        elif room is not None and (figures := self.seen.figures.about(condition.person)):
            # The board shows it, also after a restart, so it goes into the log.
            fields["figure"] = figures
        return fields

    def _queue_new_faults(self) -> None:
        """The next moment then raises `not_watched` anew."""
        for alarm in self.alarms.open.values():
            causes = self._blindness.causes_beyond(alarm, self.seconds)
            if causes:
                self._queue("new_fault", _about(alarm) | {"causes": causes})

    def _queue_overdue(self) -> None:
        for kind, _, alarm in self.alarms.overdue(self.seconds, self.run.escalate_after):
            assert alarm is not None
            if kind == "escalated":
                self._queue(kind, _about(alarm) | {"message": messages.escalation_message(self.run.room, alarm)})
            else:
                message = messages.reminder_message(self.run.room, alarm, self.seconds)
                self._queue(kind, _about(alarm) | {"answered": alarm.is_answered, "message": message})

    @contextmanager
    def _answering(self, request: str, channel: str) -> Iterator[None]:
        """Write the events of a request, or its refusal."""
        try:
            yield
        except InputError as error:
            self._queue_refusal(request, channel, str(error))
            raise
        finally:
            self._write_note()

    def _queue_refusal(self, request: str, channel: str, reason: str) -> None:
        times = self._refusal_times
        if len(times) < _MAX_REFUSALS_A_MINUTE or self.seconds - times[0] >= 60:
            times.append(self.seconds)
            self._queue("request_refused", {"request": request, "by": channel, "reason": reason})

    def _latched_fields(self) -> Record:
        newest_first = list(reversed(self.alarms.latched.values()))
        listed = [{key: getattr(alarm, key) for key in _LATCHED_KEYS} for alarm in newest_first[:_MAX_LATCHED_LISTED]]
        return {"latched": listed, "latched_count": len(newest_first)}

    def _run_record(self) -> Record:
        run = self.run
        return {
            "fingerprint": run.rules.fingerprint,
            "columns": run.columns,
            "policy": run.policy,
            "offset": self._offset,
            "format": FORMAT,
            "has_broker": run.has_broker,
        }

    def _checkpoint(self) -> Record:
        """All that a restart or a replay needs from the lines before it."""
        self._last_done["checkpoint"] = self.seconds
        return self._state()

    def _state_for_reserve(self) -> Record:
        kind = "checkpoint" if self._is_online else "stop"
        return {"type": kind, **self._state(), "clock": clock_text(self._now()), "events": []}

    def _state(self) -> Record:
        return {
            "format": FORMAT,
            "time": self.seconds,
            "run": self._run_record(),
            "open": self.alarms.snapshot(),
            "memory": None if self.decider.time is None else self.decider.memory(),
            "people": moments.stored_people(self.people),
            "undelivered": list(self._undelivered.events.values()),
        }

    def _write_start(self, lost: Record | None, unwatched: Break = _NO_BREAK, resent: Sequence[Event] = ()) -> None:
        run = self.run
        is_long = unwatched.seconds is None or unwatched.seconds >= BLIND_SECONDS
        is_alarming = is_long and not unwatched.was_planned
        record = {
            "type": "start",
            **self._checkpoint(),
            "release": version("logi-par"),
            **self._room_fields,
            "fingerprint": run.rules.fingerprint,
            "cameras": run.cameras,
            "columns": run.columns,
            "fps": run.fps,
            **run.details,
            "gap": (unwatched.seconds or "unknown") if is_alarming else None,
            "lost": lost,
        }
        if self._is_due("start", float("inf")):
            self._queue("started", self._latched_fields())
            self._queue_damage()
        self._queue_end_of_pause()  # or one that ran out in the break would hold back the news of it
        if not record["memory"]:
            self._queue_changes(self.alarms.changes([], self._priority_of))
        if is_alarming:
            self._queue_break(unwatched.seconds)
        self._quiet.forget()
        self._write(record, resent)

    def _queue_break(self, seconds: float | None) -> None:
        """The break is an alarm, which is over as it is raised."""
        length = "a time that the clock cannot tell" if seconds is None else duration_text(seconds)
        fields = messages.not_watched_fields(self.run.room, f"the watching had stopped for {length}")
        for conditions in ([BREAK], []):
            changes = self.alarms.changes(conditions, self._priority_of)
            self._queue_changes([change for change in changes if change.condition == BREAK], lambda _: fields)

    def _queue_damage(self) -> None:
        damage = self._damage
        if damage:
            why = f"an alarm in the damaged part of {damage['file']} may be missing"
            message = messages.pager_message(self.run.room, "Its log was damaged", why)
            self._queue("log_damaged", {"file": damage["file"], "reason": damage["problem"], "message": message})

    def _queue(self, kind: str, fields: Mapping[str, Any]) -> None:
        """The event changes the alarms at once, and goes into the next record."""
        event = self._new_event(kind, fields)
        self._queued_events.append(event)
        self.alarms.apply(event)
        if self.run.has_broker:
            self._undelivered.add(event)

    def _new_event(self, kind: str, fields: Mapping[str, Any]) -> Event:
        self._event_count += 1
        event_id = f"{self._run_id}-{self._event_count}"
        clock = clock_text(self._now())
        return {"event": kind, "id": event_id, "time": self.seconds, "clock": clock, **self._room_fields, **fields}

    def _write_moment(self, record: Record) -> None:
        if self._queued_events:
            self._quiet.forget()
        if not self._quiet.take(record, clock_text(self._now())):
            self._write(record)
        elif self._quiet.unwritten_seconds >= _QUIET_SECONDS:
            self._write_quiet_moments(self._state_for_reserve)

    def _write_quiet_moments(self, state: Callable[[], Record] | None = None) -> None:
        """Give `state` only if nothing has happened since the last of them."""
        if self._quiet.waiting:
            self._append(self._quiet.record(), [], state)
            for event in self._log_health_events():
                self._announce(event | self._log_position_fields())

    def _write_note(self) -> None:
        if self._queued_events:
            self._write({"type": "note", "time": self.seconds})

    def _write(self, record: Record, resent: Sequence[Event] = ()) -> None:
        """Append the record with the queued events, and then announce them."""
        self._write_quiet_moments()
        events = self._queued_events
        self._queued_events = []
        self._append(record, events, self._state_for_reserve)
        for event in [*self._log_health_events(), *resent, *events]:
            self._announce(event | self._log_position_fields())

    def _append(self, record: Record, events: list[Event], state: Callable[[], Record] | None) -> None:
        ids = [self._delivered_ids.popleft() for _ in range(len(self._delivered_ids))]
        delivered = [event_id for event_id in ids if event_id in self._undelivered.events]
        self._undelivered.remove(delivered)
        marks = {"delivered": delivered} if delivered else {}
        clock = record.get("clock") or clock_text(self._now())
        self._log.append({**record, **marks, "clock": clock, "events": events}, state)

    def _log_position_fields(self) -> Record:
        last_line = self._log.last_line
        return {"logged": not self._log.write_error, "line": last_line.number, "hash": last_line.hash}

    def _log_health_events(self) -> list[Event]:
        """`log_failed` every so often while writing fails, and `log_restored` after. Neither goes into the log."""
        error = self._log.write_error
        if not error:
            had_failed = self._last_done.pop("log error", None) is not None
            return [self._new_event("log_restored", {})] if had_failed else []
        if not self._is_due("log error", _SECONDS_BETWEEN_LOG_ERRORS):
            return []
        log.error("THE LOG IS NOT BEING WRITTEN: %s: %s. Alarms go on, unlogged.", self._log.path, error)
        return [self._new_event("log_failed", {"reason": error})]


def _about(alarm: OpenAlarm) -> Record:
    return {"alarm": alarm.id, "name": alarm.name, "priority": alarm.priority, "person": alarm.person}
