"""The few figures that matter most: what is caught and what is raised falsely, each with its interval."""

from typing import NamedTuple

import numpy as np

from logipar.data.alarm_events import AlarmsOn, EventCounts, Kind, count_events, runs, scored_alarms
from logipar.evaluation.event_measures import SECONDS_PER_HOUR, exact_intervals
from logipar.evaluation.independence import independent_groups
from logipar.evaluation.report.front.points import ALARMS_SHOWN, most_urgent_first, percent, quoted, short
from logipar.evaluation.scorecard import Scorecard
from logipar.evaluation.shares import share_of
from logipar.text import duration_text

_STATES_SHOWN = 3


class Answers(NamedTuple):
    """What a model gives at each of a scorecard's moments."""

    state: np.ndarray  # a position among the scorecard's states, or -1 for a state that is not among them
    alarms_on: AlarmsOn  # after tracking, by the names of the scorecard's alarms


class Event(NamedTuple):
    kind: Kind
    moments: np.ndarray

    def is_caught(self, answers: Answers) -> bool:
        return any(answers.alarms_on[alarm.name][self.moments].any() for alarm in self.kind.alarms)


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
        self._alarms = scored_alarms(scorecard.rules)
        self.groups = independent_groups(scorecard.moments)
        self.own = Answers(scorecard.answer, scorecard.alarms_on)
        self.is_event = self._is_labelled & self._is_alarm_state[scorecard.label]
        self.counts = self.events(self.own, scorecard.timelines)
        self.has_alarm = bool(self._is_alarm_state.any())
        # Events are counted in timelines alone, so a labelled row with no time would be left out unseen.
        is_all_timed = not np.isnan(scorecard.moments.time[self._is_labelled]).any()
        self.is_by_event = self.has_alarm and self.counts.seconds > 0 and is_all_timed

    def events(self, answers: Answers, timelines: list[np.ndarray]) -> EventCounts:
        card = self._scorecard
        return count_events(card.kinds, card.moments.time, card.label, answers.alarms_on, timelines)

    def labelled_events(self) -> list[Event]:
        """Without time, each moment with an alarm label is one."""
        card = self._scorecard
        if not self.is_by_event:
            of_state = [
                Kind.of(card.rules, [alarm for alarm in self._alarms if state in alarm.state])
                for state in card.rules.state_names
            ]
            return [Event(of_state[card.label[case[0]]], case) for case in np.flatnonzero(self.is_event)[:, None]]
        events = []
        for timeline in card.timelines:
            labelled = timeline[self._is_labelled[timeline]]
            for kind in card.kinds:
                events += [Event(kind, labelled[start:end]) for start, end in runs(kind.is_state[card.label[labelled]])]
        return events

    def rows(self, answers: Answers) -> list[Outcome]:
        card = self._scorecard
        right = self._share("Right state, in moments", answers.state == card.label, self._is_labelled)
        if not self.has_alarm:
            return [*self._state_rows(answers), right]
        is_quiet = self._is_labelled & ~self.is_event
        is_any_on = Kind.of(card.rules, self._alarms).is_on(answers.alarms_on)
        by_alarm = self._alarm_rows(answers)
        if self.is_by_event:
            counts = self.events(answers, card.timelines)
            # An alarm that never stops would catch every event, and never count as false.
            needless = self._share("Alarm on in quiet moments", is_any_on, is_quiet)
            return [_caught_row("Events caught", counts), *by_alarm, *_false_and_delay_rows(counts), needless, right]
        is_caught = np.any(
            [kind.is_labelled(card.label) & kind.is_on(answers.alarms_on) for kind in card.kinds], axis=0
        )
        caught = self._share("Alarm cases caught", is_caught, self.is_event)
        return [caught, *by_alarm, self._share("False alarms in other cases", is_any_on, is_quiet), right]

    def note(self) -> str:
        """What the rows count, and how far to trust their intervals."""
        interval = "The true figure is likely to lie in the interval."
        if self.groups.unit != "row":
            interval += f" With few {self.groups.unit}s it is wide, however many moments there are."
        kinds = "Each alarm is scored on its own states. " if len(self._alarms) > 1 else ""
        if any(alarm.nobody for alarm in self._scorecard.rules.enabled_alarms):
            kinds += "An alarm that nobody is in a state is not scored. "
        if self.is_by_event:
            return (
                f"An event is a stretch of time labelled with an alarm state; a false alarm overlaps none. {kinds}"
                f"{interval} For events and false alarms it is too narrow if a few people cause most errors."
            )
        if self.has_alarm:
            cases = "Each labelled moment counts as a case, since they are not all parts of labelled stretches of time."
            if self._scorecard.timelines and self._scorecard.rules.tracking.delay:
                cases += " A case is missed if its alarm was still waiting out the delay."
            return f"{cases} {kinds}{interval}"
        return f"No state raises an alarm, so there are no events or false alarms to count. {kinds}{interval}"

    def _alarm_rows(self, answers: Answers) -> list[Outcome]:
        """With several alarms, a good total could hide that the gravest one never comes."""
        if len(self._alarms) < 2:
            return []
        card = self._scorecard
        rows = []
        for alarm in most_urgent_first(self._alarms)[:ALARMS_SHOWN]:
            kind = Kind.of(card.rules, [alarm])
            title = f"Caught by {quoted(alarm.name)}"
            if self.is_by_event:
                counts = count_events([kind], card.moments.time, card.label, answers.alarms_on, card.timelines)
                row = _caught_row(title, counts)
                rows.append(row._replace(result=f"{row.result}; {counts.false_alarms:,} false"))
            else:
                rows.append(self._share(title, kind.is_on(answers.alarms_on), kind.is_labelled(card.label)))
        return rows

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


def _caught_row(title: str, counts: EventCounts) -> Outcome:
    if not counts.events:
        return Outcome(title, "not tested: there are none")
    interval = exact_intervals(counts)["event_recall"]
    return Outcome(title, _count_of(len(counts.leads), counts.events), _percent_range(interval))


def _false_and_delay_rows(counts: EventCounts) -> list[Outcome]:
    intervals = exact_intervals(counts)
    rate = _rate(SECONDS_PER_HOUR * counts.false_alarms / counts.seconds)
    low, high = map(_rate, intervals["false_alarms_per_hour"])
    false_alarms = f"{counts.false_alarms:,} in {duration_text(counts.seconds)} ({rate} an hour)"
    delay = "no event was caught"
    if counts.leads:
        delay = f"{_delay_text(float(np.median(counts.leads)))}; at worst {_delay_text(min(counts.leads))}"
    return [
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
