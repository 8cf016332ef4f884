"""One room's alarms: raising, latching, reminding, escalating and pausing. It is pure: time is an argument.

Its state changes only by events, so a restart and `replay` derive it from the log. Times are seconds into the run.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from logipar.ruleset.alarms import Condition
from logipar.ruleset.parts import NOT_WATCHED, PRIORITIES

ESCALATE_AFTER = 120.0
REPEAT_SECONDS = 60.0
REMIND_SECONDS = 300.0  # after an answer. Each further reminder waits twice as long as the last
BREAK = Condition(NOT_WATCHED, None, -1.0)  # of the time before a start

_LONGEST_REMIND_SECONDS = 3600.0
_MOST_REPEATED = 10  # of a room's unanswered alarms, so that a pager is not flooded

Event = dict[str, Any]


@dataclass(kw_only=True)
class OpenAlarm:
    """It is on, or it waits for an answer, or both."""

    id: str
    name: str
    priority: str
    person: int | None
    since: float | None  # of its condition
    state: str
    label: str | None
    message: str | None
    clock: str
    figure: list[Any] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)  # of `not_watched`, as it was raised
    is_on: bool = True
    is_answered: bool = False
    escalated: bool = False
    is_due_again: bool = False  # since its answer, a pause that covered it has ended, or something more has failed
    raised_at: float
    last_paged_at: float  # or answered at
    reminders: int = 0  # since its answer
    answered_by: str | None = None
    notified: list[str] = field(default_factory=list)  # the targets that have taken its message

    @property
    def words(self) -> str:
        return self.label or self.state

    @property
    def condition(self) -> Condition:
        return Condition(self.name, self.person, BREAK.since if self.since is None else self.since)


class Change(NamedTuple):
    """An event that is due. It is about a new condition, or about an alarm."""

    kind: str
    condition: Condition
    alarm: OpenAlarm | None = None


class Alarms:
    def __init__(self) -> None:
        self.open: dict[str, OpenAlarm] = {}  # by id, the oldest first
        self.pause: Event | None = None  # the `paused` event, until a `resumed` one
        self._pause_ends_at = 0.0
        self._held_back: list[Condition] = []

    @property
    def latched(self) -> dict[str, OpenAlarm]:
        """Those that nobody has answered."""
        return {alarm.id: alarm for alarm in self.open.values() if not alarm.is_answered}

    @property
    def conditions(self) -> list[Condition]:
        return [alarm.condition for alarm in self.open.values() if alarm.is_on] + self._held_back

    def changes(self, conditions: Sequence[Condition], priority_of: Callable[[str], str]) -> list[Change]:
        """What a moment with these conditions calls for. Each has an alarm of its own, whatever the others have."""
        changes = []
        covered = set(self._held_back) if self.pause else set()
        for alarm in self.open.values():
            if alarm.is_on and alarm.condition in conditions and not alarm.is_due_again:
                covered.add(alarm.condition)
            elif alarm.is_on:
                changes.append(Change("alarm_ended", alarm.condition, alarm))
        changes += [Change("held_back_ended", held) for held in self._held_back if held not in conditions]
        for condition in conditions:
            is_paused = self._is_paused(condition.name, priority_of(condition.name))
            is_released = condition in self._held_back and not is_paused
            if condition not in covered or is_released:
                changes.append(Change("held_back" if is_paused else "alarm", condition))
        return changes

    def overdue(self, seconds: float, escalate_after: float) -> list[Change]:
        """The escalations and reminders that are due."""
        changes = []
        newest_first = reversed(self.latched.values())
        urgent_first = sorted(newest_first, key=lambda alarm: PRIORITIES.index(alarm.priority))
        for rank, alarm in enumerate(urgent_first):
            if not alarm.escalated and seconds - alarm.raised_at >= escalate_after:
                changes.append(Change("escalated", alarm.condition, alarm))
            elif rank < _MOST_REPEATED and seconds - alarm.last_paged_at >= REPEAT_SECONDS:
                changes.append(Change("reminder", alarm.condition, alarm))
        for alarm in self.open.values():
            if alarm.is_answered and alarm.name != NOT_WATCHED and not self._is_paused(alarm.name, alarm.priority):
                wait = min(REMIND_SECONDS * 2**alarm.reminders, _LONGEST_REMIND_SECONDS)
                if seconds - alarm.last_paged_at >= wait:
                    changes.append(Change("reminder", alarm.condition, alarm))
        return changes

    def has_pause_run_out(self, seconds: float, now: datetime) -> bool:
        """By the clock or by the run's own time, whichever is first, since a clock may be set back."""
        if self.pause is None:
            return False
        return seconds >= self._pause_ends_at or now >= datetime.fromisoformat(self.pause["until"])

    def apply(self, event: Event) -> None:
        kind = event["event"]
        if kind in ("alarm", "held_back", "held_back_ended"):
            self._apply_to_condition(event)
        elif kind == "paused":
            length = datetime.fromisoformat(event["until"]) - datetime.fromisoformat(event["clock"])
            self.pause = event
            self._pause_ends_at = event["time"] + length.total_seconds()
        elif kind == "resumed":
            for alarm in self.open.values():
                was_covered = alarm.name != NOT_WATCHED and self._is_paused(alarm.name, alarm.priority)
                alarm.is_due_again |= alarm.is_answered and was_covered
            self.pause = None
        elif kind == "answer_undone":
            is_on = event["alarm"] in self.open
            changes = {"is_on": is_on, "figure": event.get("figure", []), "notified": []}
            self.open[event["alarm"]] = OpenAlarm(**event["waiting"] | changes)
            oldest_first = sorted(self.open.values(), key=lambda alarm: alarm.raised_at)
            self.open = {alarm.id: alarm for alarm in oldest_first}
        elif event.get("alarm") in self.open:
            self._apply_to_alarm(self.open[event["alarm"]], event)

    def begin_run(self, seconds: float | None, now: datetime) -> None:
        """Count from a new run, which begins so many seconds after the last one did. None if the clock cannot tell."""
        for alarm in self.open.values():
            age = (now - datetime.fromisoformat(alarm.clock)).total_seconds()
            alarm.raised_at = min(alarm.raised_at - (seconds or 0.0), -max(age, 0.0))
            alarm.last_paged_at = min(alarm.last_paged_at - (seconds or 0.0), 0.0)
        self._pause_ends_at = 0.0 if seconds is None else self._pause_ends_at - seconds

    def make_overdue(self, escalate_after: float) -> None:
        """At the start of a run, when nothing tells how long the unanswered alarms have waited."""
        for alarm in self.latched.values():
            alarm.raised_at = min(alarm.raised_at, -escalate_after)
            alarm.last_paged_at = min(alarm.last_paged_at, -REPEAT_SECONDS)

    def snapshot(self) -> dict[str, Any]:
        return {
            "alarms": [asdict(alarm) for alarm in self.open.values()],
            "held_back": [list(condition) for condition in self._held_back],
            "pause": self.pause,
            "pause_ends_at": self._pause_ends_at,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.open = {alarm["id"]: OpenAlarm(**alarm) for alarm in snapshot["alarms"]}
        self._held_back = [Condition(*condition) for condition in snapshot["held_back"]]
        self.pause = snapshot["pause"]
        self._pause_ends_at = snapshot["pause_ends_at"]

    def _is_paused(self, name: str, priority: str) -> bool:
        """A pause that spares a fall must spare the news that no fall can be seen."""
        is_spared = priority == "high" or name == NOT_WATCHED
        return self.pause is not None and (self.pause["all"] or not is_spared)

    def _apply_to_condition(self, event: Event) -> None:
        condition = Condition(event["name"], event["person"], event["since"])
        self._held_back = [held for held in self._held_back if held != condition]
        if event["event"] == "held_back":
            self._held_back.append(condition)
        elif event["event"] == "alarm":
            self.open[event["id"]] = OpenAlarm(
                **{key: event[key] for key in ("id", "name", "priority", "person", "since", "state", "clock")},
                label=event.get("label"),
                message=event.get("message"),
                figure=event.get("figure", []),
                causes=event.get("causes", []),
                raised_at=event["time"],
                last_paged_at=event["time"],
            )

    def _apply_to_alarm(self, alarm: OpenAlarm, event: Event) -> None:
        kind = event["event"]
        if kind in ("escalated", "reminder", "acknowledged"):
            alarm.last_paged_at = event["time"]
        if kind == "escalated":
            alarm.escalated = True
        elif kind == "reminder" and alarm.is_answered:
            alarm.reminders += 1
        elif kind == "acknowledged":
            alarm.is_answered = True
            alarm.answered_by = event.get("who")
            alarm.figure = []
        elif kind == "notified":
            alarm.notified = [*alarm.notified, event["target"]]
        elif kind == "new_fault":
            alarm.is_due_again = True
        elif kind == "alarm_changed":  # in logs before format 3
            alarm.state = event["state"]
            alarm.label = event.get("label")
            alarm.message = event.get("message")
        elif kind == "alarm_ended":
            alarm.is_on = False
        if alarm.is_answered and not alarm.is_on:
            del self.open[alarm.id]
