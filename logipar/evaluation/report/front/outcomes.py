"""The few figures that matter most: what is caught and what is raised falsely, each with its interval."""

from typing import NamedTuple

import numpy as np

from logipar.data.alarm_events import EventCounts, count_events, runs
from logipar.evaluation.event_measures import SECONDS_PER_HOUR, exact_intervals
from logipar.evaluation.independence import independent_groups
from logipar.evaluation.report.front.points import percent, short
from logipar.evaluation.scorecard import Scorecard
from logipar.evaluation.shares import share_of
from logipar.text import duration_text

_STATES_SHOWN = 3


class Answers(NamedTuple):
    """What a model gives at each of a scorecard's moments."""

    state: np.ndarray  # a position among the scorecard's states, or -1 for a state that is not among them
    alarm: np.ndarray  # after tracking


class Outcome(NamedTuple):
    title: str
    result: str
    interval: str = ""


class Outcomes:
    """Scores answers against a scorecard's labels. Any model's answers give the same titles."""

    def __init__(self, scorecard: Scorecard) -> None:
        self._scorecard = scorecard
        self._is_labelled = scorecard.label >= 0
        self._is_alarm_state = scorecard.rules.is_alarm_state
        self.groups = independent_groups(scorecard.moments)
        self.own = Answers(scorecard.answer, scorecard.alarm)
        self.is_event = self._is_labelled & self._is_alarm_state[scorecard.label]
        self.counts = self.events(self.own, scorecard.timelines)
        self.has_alarm = bool(self._is_alarm_state.any())
        # Events are counted in timelines alone, so a labelled row with no time would be left out unseen.
        is_all_timed = not np.isnan(scorecard.moments.time[self._is_labelled]).any()
        self.is_by_event = self.has_alarm and self.counts.seconds > 0 and is_all_timed

    def events(self, answers: Answers, timelines: list[np.ndarray]) -> EventCounts:
        card = self._scorecard
        return count_events(card.rules, card.moments.time, card.label, answers.alarm, timelines)

    def event_moments(self) -> list[np.ndarray]:
        """The moments of each event. Without time, each moment with an alarm label is one."""
        if not self.is_by_event:
            return list(np.flatnonzero(self.is_event)[:, None])
        events = []
        for timeline in self._scorecard.timelines:
            labelled = timeline[self._is_labelled[timeline]]
            events += [labelled[start:end] for start, end in runs(self.is_event[labelled])]
        return events

    def rows(self, answers: Answers) -> list[Outcome]:
        right = self._share("Right state, in moments", answers.state == self._scorecard.label, self._is_labelled)
        is_quiet = self._is_labelled & ~self.is_event
        if self.is_by_event:
            # An alarm that never stops would catch every event, and never count as false.
            needless = self._share("Alarm on in quiet moments", answers.alarm, is_quiet)
            return [*_event_rows(self.events(answers, self._scorecard.timelines)), needless, right]
        if self.has_alarm:
            caught = self._share("Alarm cases caught", answers.alarm, self.is_event)
            return [caught, self._share("False alarms in other cases", answers.alarm, is_quiet), right]
        return [*self._state_rows(answers), right]

    def note(self) -> str:
        """What the rows count, and how far to trust their intervals."""
        interval = "The true figure is likely to lie in the interval."
        if self.groups.unit != "row":
            interval += f" With few {self.groups.unit}s it is wide, however many moments there are."
        if self.is_by_event:
            return (
                "An event is a stretch of time labelled with an alarm state; a false alarm overlaps none. "
                f"{interval} For events and false alarms it is too narrow if a few people cause most errors."
            )
        if self.has_alarm:
            cases = "Each labelled moment counts as a case, since they are not all parts of labelled stretches of time."
            if self._scorecard.timelines and self._scorecard.rules.tracking.delay:
                cases += " A case is missed if its alarm was still waiting out the delay."
            return f"{cases} {interval}"
        return f"No state raises an alarm, so there are no events or false alarms to count. {interval}"

    def _state_rows(self, answers: Answers) -> list[Outcome]:
        """For the rarest states, whose errors the share of right answers hides."""
        label = self._scorecard.label
        states, counts = np.unique(label[self._is_labelled], return_counts=True)
        rows = []
        for state in states[np.argsort(counts, kind="stable")][:_STATES_SHOWN]:
            title = f"Recognised: {short(self._scorecard.rules.states[state].label)}"
            rows.append(self._share(title, answers.state == state, label == state))
        return rows

    def _share(self, title: str, is_counted: np.ndarray, among: np.ndarray) -> Outcome:
        if not among.any():
            return Outcome(title, "not tested: there are none")
        count, total, interval = share_of(is_counted[among], self.groups.number[among])
        bounds = _percent_range(interval) if interval else f"none, from one {self.groups.unit}"
        return Outcome(title, _count_of(count, total), bounds)


def _event_rows(counts: EventCounts) -> list[Outcome]:
    intervals = exact_intervals(counts)
    caught = Outcome("Events caught", "not tested: there are none")
    if counts.events:
        result = _count_of(len(counts.leads), counts.events)
        caught = Outcome("Events caught", result, _percent_range(intervals["event_recall"]))
    rate = _rate(SECONDS_PER_HOUR * counts.false_alarms / counts.seconds)
    low, high = map(_rate, intervals["false_alarms_per_hour"])
    false_alarms = f"{counts.false_alarms:,} in {duration_text(counts.seconds)} ({rate} an hour)"
    delay = "no event was caught"
    if counts.leads:
        delay = f"{_delay_text(float(np.median(counts.leads)))}; at worst {_delay_text(min(counts.leads))}"
    return [
        caught,
        Outcome("False alarms", false_alarms, f"{low} to {high} an hour"),
        Outcome("The usual alarm comes", delay),
    ]


def _delay_text(lead: float) -> str:
    if not lead:
        return "on time"
    return f"{duration_text(lead)} early" if lead > 0 else f"{duration_text(abs(lead))} late"


def _count_of(count: int, total: int) -> str:
    return f"{count:,} of {total:,} ({percent(count / total)})"


def _percent_range(interval: list[float]) -> str:
    return " to ".join(map(percent, interval))


def _rate(per_hour: float) -> str:
    return f"{per_hour:,.0f}" if per_hour >= 10 else f"{per_hour:.2g}"
