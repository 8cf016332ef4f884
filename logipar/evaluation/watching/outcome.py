"""What watching found, gathered moment by moment, and the same in words."""

from dataclasses import dataclass, field

from logipar.decide import Decision, priority_of
from logipar.reasons import Reason, absence, blindness, reason_for
from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import Condition
from logipar.ruleset.parts import NOT_WATCHED
from logipar.ruleset.words import alarm_label
from logipar.symbolic.queries.sentences import label
from logipar.text import duration_text, printable

_DECIMALS = 3


@dataclass
class Run:
    """A stretch of time in one state."""

    state: str
    start: float
    end: float | None  # None if it lasts until the end


@dataclass
class Alarm(Run):
    """From the first moment at which the alarm is on to the first at which it is off. `state` raised it."""

    why: str
    name: str
    priority: str
    person: int | None


@dataclass
class Outcome:
    """The fields are the keys of `watch --json`. Times are in seconds from the first frame."""

    seconds: float
    alarms: list[Alarm] = field(default_factory=list)
    states: list[Run] = field(default_factory=list)  # the tracked ones, of each moment's lead
    unread_seconds: float = 0.0  # in which no view could be read
    waiting: Run | None = None  # an alarm state that is still waiting out its delay at the end


class OutcomeBuilder:
    def __init__(self, rules: RuleSet, seconds: float, fps: float) -> None:
        self.outcome = Outcome(seconds)
        self._rules = rules
        self._interval = 1 / fps
        self._unread_seconds = 0.0
        self._alarms_on: dict[Condition, Alarm] = {}

    def add(self, seconds: float, decision: Decision, *, is_read: bool) -> None:
        time = round(seconds, _DECIMALS)
        self._follow_state(decision.lead.tracked_state, time)
        self._follow_alarms(decision, time)
        on = {(condition.name, condition.person) for condition in decision.conditions}
        waiting = [each for each in decision.subjects if any((name, each.id) not in on for name in each.holding)]
        if not waiting:
            self.outcome.waiting = None
        elif self.outcome.waiting is None:
            self.outcome.waiting = Run(waiting[0].state, time, None)
        if not is_read:
            self._unread_seconds += min(self._interval, self.outcome.seconds - seconds)
            self.outcome.unread_seconds = round(self._unread_seconds, _DECIMALS)

    def _follow_state(self, state: str, time: float) -> None:
        runs = self.outcome.states
        if runs and runs[-1].state == state:
            return
        if runs:
            runs[-1].end = time
        runs.append(Run(state, time, None))

    def _follow_alarms(self, decision: Decision, time: float) -> None:
        for condition in self._alarms_on.keys() - decision.conditions:
            self._alarms_on.pop(condition).end = time
        for condition in decision.conditions:
            if condition not in self._alarms_on:
                self._alarms_on[condition] = self._new_alarm(condition, decision, time)
                self.outcome.alarms.append(self._alarms_on[condition])

    def _new_alarm(self, condition: Condition, decision: Decision, time: float) -> Alarm:
        rules = self._rules
        name, person, _ = condition
        subject = decision.subject(person) or decision.lead
        words = printable(alarm_label(rules, name))
        if person is not None and len(decision.subjects) > 1:
            words += f" (person {person})"
        if name == NOT_WATCHED:
            why = f"{words}, because {blindness(condition, decision)}."
        elif rules.alarm(name).nobody:
            why = f"{words}, because {absence(rules, name)}."
        else:
            why = f"{words}, {_because(reason_for(rules, subject.values, subject.state, name))}."
        return Alarm(subject.state, time, None, why, name, priority_of(rules, name), person)


def describe_outcome(rules: RuleSet, outcome: Outcome) -> list[str]:
    """A line for each alarm, and for each thing that may have hidden one."""
    lines = []
    for alarm in outcome.alarms:
        until = "until the end" if alarm.end is None else f"to {_time_text(alarm.end)}"
        lines.append(f"Alarm from {_time_text(alarm.start)} {until}: {alarm.why}")
    if not outcome.alarms:
        lines.append(f"No alarm in {duration_text(outcome.seconds)}.")
    if outcome.unread_seconds:
        lines.append(
            f"For {duration_text(outcome.unread_seconds)} of {duration_text(outcome.seconds)} nothing could be read, "
            "so the facts were unknown."
        )
    if outcome.waiting:
        lines.append(
            f"The video ended while {label(rules, outcome.waiting.state)}, seen from "
            f"{_time_text(outcome.waiting.start)}, was still waiting out its delay."
        )
    return lines


def _because(reason: Reason | None) -> str:
    if reason is None:
        return "because no rule outweighs its starting score"
    rule = f" (rule {reason.rule})" if reason.rule else ""
    return f"because {' and '.join(reason.conditions)}{rule}"


def _time_text(seconds: float) -> str:
    """Past a minute it is also given as a video player shows it."""
    minutes, whole_seconds = divmod(int(seconds), 60)
    if not minutes:
        return f"{seconds:.1f} s"
    hours, minutes = divmod(minutes, 60)
    clock = f"{hours}:{minutes:02}:{whole_seconds:02}" if hours else f"{minutes}:{whole_seconds:02}"
    return f"{seconds:,.1f} s ({clock})"
