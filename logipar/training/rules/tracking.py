"""Chooses how the state is tracked, the delays and the release, and shortens them until timed properties are proved.

A timeline is the indices of one sequence's moments, in time order.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from logipar.data.alarm_events import count_events, track_states
from logipar.errors import InputError, UndecidedError
from logipar.progress import log
from logipar.ruleset import RuleSet, Tracking
from logipar.symbolic.queries.proofs import DEFAULT_GAP, prove_property
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline
from logipar.training.rules.windows import usual_step

# The tracking settings that are tried, in seconds, the quickest first.
_DELAYS = (0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 3.0, 5.0)
_RELEASES = (0.0, 1.0, 2.0, 5.0)
_MAX_STEPS_PER_DELAY = 16
_MIN_DEPARTURES = 10  # from a state, before a change that never happened counts as unlikely

# The costs of tracking's mistakes, where a false or repeated alarm costs 1.
_MISSED_EVENT_COST = 5
_WRONG_STATE_COST = 0.25  # for each needless change of state, and for each second in the wrong state


def best_tracking(
    rules: RuleSet, time: np.ndarray, answers: np.ndarray, label: np.ndarray, timelines: Sequence[np.ndarray]
) -> Tracking:
    """The settings under which the rules' `answers` give the fewest misses, false alarms and wrong states.

    The settings are chosen one after another. Of two that do equally well, the quicker wins.
    """
    step = usual_step(time, timelines)
    if not step:
        return Tracking()
    labelled = [timeline[label[timeline] >= 0] for timeline in timelines]
    changes = _count_changes(label, labelled, len(rules.states))

    def cost(tracking: Tracking) -> float:
        state, alarm = track_states(replace(rules, tracking=tracking), time, answers, timelines)
        events = count_events(rules, time, label, alarm, timelines)
        missed = events.events - len(events.leads)
        alarm_cost = _MISSED_EVENT_COST * missed + events.false_alarms + events.repeats
        tracked_changes = sum(np.count_nonzero(np.diff(state[timeline])) for timeline in labelled)
        needless_changes = max(0, tracked_changes - changes.sum())
        wrong_moments = sum((state[timeline] != label[timeline]).sum() for timeline in labelled)
        return alarm_cost + _WRONG_STATE_COST * (needless_changes + step * wrong_moments)

    delays = [delay for delay in _DELAYS if step < delay <= _MAX_STEPS_PER_DELAY * step]
    best = min((Tracking(delay=delay, wait_at_start=delay > 0) for delay in [0.0, *delays]), key=cost)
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


def with_timely_tracking(rules: RuleSet, properties: Sequence[Property]) -> RuleSet:
    """The rules with the first tracking that is quick enough. Their states must meet the properties already."""
    for tracking in _quicker_trackings(rules.tracking, properties):
        candidate = replace(rules, tracking=tracking)
        if not _unproved(candidate, properties):
            if tracking != rules.tracking:
                log.warning("The tracking is quicker than the labels ask for, so that the timed properties hold.")
            return candidate
    raise InputError("No tracking was found for which the timed properties are proved. Check their premises.")


def warn_of_slow_tracking(rules: RuleSet, properties: Sequence[Property]) -> None:
    """A tracking that the user stated is kept, even if it is too slow."""
    for name in _unproved(rules, properties):
        log.warning("%s is NOT proved with the [tracking] that you gave. `logipar verify` says why.", name)


def _quicker_trackings(tracking: Tracking, properties: Sequence[Property]) -> Iterator[Tracking]:
    yield tracking
    alarm_within = [claim.alarm_within for claim in properties if claim.alarm_within is not None]
    quiet_within = [claim.quiet_within for claim in properties if claim.quiet_within is not None]
    longest_wait = min([*alarm_within, *quiet_within])
    delay = min(tracking.delay, longest_wait)
    tracking = replace(tracking, delay=delay, unlikely_delay=min(tracking.unlikely_delay, longest_wait))
    wait = max(tracking.delay, tracking.unlikely_delay)
    yield replace(tracking, release=min([tracking.release, *(round(limit - wait, 6) for limit in quiet_within)]))
    # With any delay, two quiet states that take turns keep an alarm on.
    yield Tracking(release=min([tracking.release, *quiet_within]))


def _unproved(rules: RuleSet, properties: Sequence[Property]) -> list[str]:
    return [claim.name for claim in properties if claim.seconds is not None and not is_proved(rules, claim)]


def is_proved(rules: RuleSet, claim: Property) -> bool:
    try:
        return prove_property(rules, claim, confidence=None, gap=DEFAULT_GAP, deadline=Deadline(TIME_LIMIT)).holds
    except UndecidedError:
        return False
