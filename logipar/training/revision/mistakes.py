"""What a rule set gets wrong on a table's labels, moment by moment and alarm by alarm."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from logipar.data.alarm_events import count_pooled_events, runs
from logipar.data.decisions import decide_table
from logipar.data.tables.moments import Moments
from logipar.data.tables.timelines import timelines
from logipar.ruleset import RuleSet
from logipar.training.training_set import Supplied


class Mistakes(NamedTuple):
    wrong_moments: int
    alarms: int  # at labelled moments or not
    false_alarms: int
    caught: Mapping[int, float]  # when the alarm is first on in each event that has one, by the event's first moment
    events: int

    def catches_all_of(self, other: "Mistakes") -> bool:
        return self.caught.keys() >= other.caught.keys()


def mistakes_of(rules: RuleSet, moments: Moments, supplied: Supplied) -> Mistakes:
    label = moments.state_indices(rules.states)
    decided = decide_table(rules, moments, supplied)
    answers = decided.state
    alarm = decided.alarm
    sequences = timelines(moments)
    counts = count_pooled_events(rules, moments.time, label, alarm, sequences)
    caught = [event for event in labelled_events(rules, moments) if alarm[event].any()]
    return Mistakes(
        wrong_moments=int(((answers != label) & (label >= 0)).sum()),
        alarms=sum(len(list(runs(alarm[sequence]))) for sequence in sequences),
        false_alarms=counts.false_alarms,
        caught={int(event[0]): float(moments.time[event[alarm[event].argmax()]]) for event in caught},
        events=counts.events,
    )


def labelled_events(rules: RuleSet, moments: Moments) -> list[np.ndarray]:
    """The moments of each event, in order of time."""
    label = moments.state_indices(rules.states)
    events = []
    for timeline in timelines(moments):
        labelled = timeline[label[timeline] >= 0]
        events += [labelled[first:end] for first, end in runs(rules.is_alarm_state[label[labelled]])]
    return events
