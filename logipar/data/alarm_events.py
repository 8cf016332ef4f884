"""Alarms against labelled events. An event is a run of moments whose label is a state of some alarm."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from logipar.ruleset import Alarm, RuleSet
from logipar.ruleset.timeline import tracked_states

# A step between labels is a gap if it is longer than both of these. Over unlabelled moments, the second is enough.
_GAP_SECONDS = 60
_GAP_IN_USUAL_STEPS = 10

AlarmsOn = Mapping[str, np.ndarray]  # by the alarm's name, whether it is on at each moment


class Kind(NamedTuple):
    """A kind of event, and the alarms that can catch it."""

    is_state: np.ndarray  # (state,)
    alarms: Sequence[Alarm]

    @classmethod
    def of(cls, rules: RuleSet, alarms: Sequence[Alarm]) -> "Kind":
        return cls(np.isin(rules.state_names, [state for alarm in alarms for state in alarm.state]), alarms)

    def is_labelled(self, label: np.ndarray) -> np.ndarray:
        return (label >= 0) & self.is_state[label]

    def is_on(self, on: AlarmsOn) -> np.ndarray:
        return np.logical_or.reduce([on[alarm.name] for alarm in self.alarms])


@dataclass
class EventCounts:
    """How the alarms matched the events, over all timelines."""

    seconds: float = 0.0  # of labelled time
    events: int = 0
    false_alarms: int = 0  # alarms that overlap no event
    unjudged: int = 0  # alarms with no labelled moment
    repeats: int = 0  # further alarms in an event that was caught already
    leads: list[float] = field(default_factory=list)  # for each event caught, how much earlier its alarm began


def track_states(
    rules: RuleSet, time: np.ndarray, state: np.ndarray, timelines: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """What the [tracking] table alone makes of sure states, for choosing it."""
    tracked_state = state.copy()
    alarm = np.array([each.alarm for each in rules.states])[state]
    for timeline in timelines:
        tracked_state[timeline], alarm[timeline] = tracked_states(rules, time[timeline], state[timeline])
    return tracked_state, alarm


def runs(is_on: np.ndarray) -> list[tuple[int, int]]:
    """The first position of each run of True, and the position after its last."""
    padded = np.concatenate([[0], is_on, [0]])
    edges = np.flatnonzero(np.diff(padded)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def scored_alarms(rules: RuleSet) -> list[Alarm]:
    """The enabled alarms that are about a person. A label says nothing of whether a `nobody` alarm is due."""
    return [alarm for alarm in rules.enabled_alarms if alarm.state]


def event_kinds(rules: RuleSet) -> list[Kind]:
    """Alarms about the same states, such as one for the day and one for the night, share their events."""
    by_states: dict[frozenset[str], list[Alarm]] = {}
    for alarm in scored_alarms(rules):
        by_states.setdefault(frozenset(alarm.state), []).append(alarm)
    return [Kind.of(rules, alarms) for alarms in by_states.values()]


def count_events(
    kinds: Iterable[Kind], time: np.ndarray, label: np.ndarray, on: AlarmsOn, timelines: Sequence[np.ndarray]
) -> EventCounts:
    """Match each kind's alarms to its own events. `label` is each moment's state, or -1, which leaves it out."""
    return _count([(kind.is_state, kind.is_on(on)) for kind in kinds], time, label, timelines)


def count_pooled_events(
    rules: RuleSet, time: np.ndarray, label: np.ndarray, alarm: np.ndarray, timelines: Sequence[np.ndarray]
) -> EventCounts:
    """As if all alarms were of one kind, which is how training chooses the one delay of [tracking]."""
    return _count([(rules.is_alarm_state, alarm)], time, label, timelines)


def _count(
    states_and_alarms: Sequence[tuple[np.ndarray, np.ndarray]],
    time: np.ndarray,
    label: np.ndarray,
    timelines: Sequence[np.ndarray],
) -> EventCounts:
    counts = EventCounts()
    for timeline in timelines:
        is_labelled = label[timeline] >= 0
        counts.seconds += _labelled_seconds(time[timeline], is_labelled)
        labelled = timeline[is_labelled]
        for is_state, alarm in states_and_alarms:
            counts.unjudged += sum(not is_labelled[start:end].any() for start, end in runs(alarm[timeline]))
            _add_timeline(counts, time[labelled], is_state[label[labelled]], alarm[labelled])
    return counts


def _labelled_seconds(time: np.ndarray, is_labelled: np.ndarray) -> float:
    """Each label but the last lasts until the next, except over a gap, in which no false alarm can be counted."""
    labelled = np.flatnonzero(is_labelled)
    steps = np.diff(time[labelled])
    if not steps.any():
        return 0.0
    usual_step = np.quantile(steps[steps > 0], 0.5, method="lower")
    skips_moments = np.diff(labelled) > 1
    is_gap = (steps > _GAP_IN_USUAL_STEPS * usual_step) & (skips_moments | (steps > _GAP_SECONDS))
    return math.fsum(np.where(is_gap, usual_step, steps))


def _add_timeline(counts: EventCounts, time: np.ndarray, is_event: np.ndarray, is_alarm: np.ndarray) -> None:
    alarms = runs(is_alarm)
    counts.false_alarms += sum(not is_event[start:end].any() for start, end in alarms)
    previous_event_end = 0
    for event_start, event_end in runs(is_event):
        counts.events += 1
        alarm_starts = [start for start, end in alarms if start < event_end and end > event_start]
        if alarm_starts:
            # An alarm that is still on from the previous event warns of this one only from that one's end.
            warned_from = max(alarm_starts[0], previous_event_end)
            counts.leads.append(float(time[event_start] - time[warned_from]))
            counts.repeats += len(alarm_starts) - 1
        previous_event_end = event_end
