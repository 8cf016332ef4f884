"""Chooses how the state is tracked: the delays and the release.

A timeline is the indices of one sequence's moments, in time order.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from logipar.data.alarm_events import count_pooled_events, track_states
from logipar.ruleset import RuleSet, Tracking
from logipar.ruleset.document import stated_tracking
from logipar.training.rules.windows import usual_step

# The tracking settings that are tried, in seconds, the quickest first.
_DELAYS = (0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 3.0, 5.0)
_RELEASES = (0.0, 1.0, 2.0, 5.0)
_MAX_STEPS_PER_DELAY = 16
_MIN_DEPARTURES = 10  # from a state, before a change that never happened counts as unlikely

# The costs of tracking's mistakes, where a false or repeated alarm costs 1.
_MISSED_EVENT_COST = 5
_WRONG_STATE_COST = 0.25  # for each needless change of state, and for each second in the wrong state


def without_timing(tracking: Tracking) -> Tracking:
    """Only how long someone is remembered, which training never chooses."""
    return Tracking(remember=tracking.remember, remember_in_alarm=tracking.remember_in_alarm)


def has_stated_timing(rules: RuleSet) -> bool:
    """A [tracking] table that says only how long someone is remembered leaves the rest to training."""
    if rules.tracking != without_timing(rules.tracking):
        return True
    stated = stated_tracking(rules.source)
    if stated is None:
        return False
    return not stated or not stated.keys() <= {"remember", "remember_in_alarm"}


def best_tracking(
    rules: RuleSet, time: np.ndarray, answers: np.ndarray, label: np.ndarray, timelines: Sequence[np.ndarray]
) -> Tracking:
    """The settings under which the rules' `answers` give the fewest misses, false alarms and wrong states.

    The settings are chosen one after another. Of two that do equally well, the quicker wins.
    """
    step = usual_step(time, timelines)
    instant = without_timing(rules.tracking)
    if not step:
        return instant
    labelled = [timeline[label[timeline] >= 0] for timeline in timelines]
    changes = _count_changes(label, labelled, len(rules.states))

    def cost(tracking: Tracking) -> float:
        state, alarm = track_states(replace(rules, tracking=tracking), time, answers, timelines)
        events = count_pooled_events(rules, time, label, alarm, timelines)
        missed = events.events - len(events.leads)
        alarm_cost = _MISSED_EVENT_COST * missed + events.false_alarms + events.repeats
        tracked_changes = sum(np.count_nonzero(np.diff(state[timeline])) for timeline in labelled)
        needless_changes = max(0, tracked_changes - changes.sum())
        wrong_moments = sum((state[timeline] != label[timeline]).sum() for timeline in labelled)
        return alarm_cost + _WRONG_STATE_COST * (needless_changes + step * wrong_moments)

    delays = [delay for delay in _DELAYS if step < delay <= _MAX_STEPS_PER_DELAY * step]
    best = min((replace(instant, delay=delay, wait_at_start=delay > 0) for delay in [0.0, *delays]), key=cost)
    unlikely = _unlikely_changes(changes, rules.state_names)
    if unlikely:
        slower = [replace(best, unlikely=unlikely, unlikely_delay=delay) for delay in delays if delay > best.delay]
        best = min([best, *slower], key=cost)
    return min((replace(best, release=release) for release in _RELEASES), key=cost)


def _count_changes(label: np.ndarray, timelines: Sequence[np.ndarray], state_count: int) -> np.ndarray:
    """(state, state): how often the label changed from the first to the second."""
    changes = np.zeros((state_count, state_count))
    for timeline in timelines:
        before = label[timeline[:-1]]
        after = label[timeline[1:]]
        np.add.at(changes, (before, after), before != after)
    return changes


def _unlikely_changes(changes: np.ndarray, state_names: Sequence[str]) -> list[tuple[str, str]]:
    """The changes that never happened, although their first state was left often."""
    unlikely = []
    for old, new in permutations(range(len(state_names)), 2):
        if changes[old, new] == 0 and changes[old].sum() >= _MIN_DEPARTURES:
            unlikely.append((state_names[old], state_names[new]))
    return unlikely
