"""Longer delays. They are the only mend for a false alarm whose facts are those of a real one, but for less time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from logipar.ruleset import Alarm, RuleSet, Tracking
from logipar.symbolic.queries.properties import Property
from logipar.training.rules.timed_properties import resting_on_tracking

_DELAYS = (0.2, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 15.0, 20.0, 30.0)
_LONGEST_UNLESS_PROVED = 5.0  # seconds; a property may allow more
_DECIMALS = 6

_Timed = TypeVar("_Timed", Tracking, Alarm)


def longer_delays(rules: RuleSet, properties: Sequence[Property]) -> Iterator[RuleSet]:
    """The rules with one delay raised: the tracking's, or that of an enabled alarm about a person's state."""
    if any(state.alarm for state in rules.states):
        for tracking in _slower(rules.tracking, resting_on_tracking(rules, properties)):
            yield replace(rules, tracking=tracking)
    timed = [claim for claim in properties if claim.seconds is not None]
    for alarm in rules.alarms:
        if alarm.enabled and alarm.state:
            for slower in _slower(alarm, [claim for claim in timed if alarm in claim.alarms_in(rules)]):
                yield replace(rules, alarms=[slower if each == alarm else each for each in rules.alarms])


def _slower(timed: _Timed, properties: Sequence[Property]) -> Iterator[_Timed]:
    """For each delay, shortest first: with the same release, and with one shortened so that alarms end as early."""
    limits = [claim.alarm_within for claim in properties if claim.alarm_within is not None]
    longest = min(limits, default=_LONGEST_UNLESS_PROVED)
    for delay in sorted({*_DELAYS, longest}):
        if timed.delay < delay <= longest:
            yield replace(timed, delay=delay)
            release = max(round(timed.release - (delay - timed.delay), _DECIMALS), 0.0)
            yield replace(timed, delay=delay, release=release)
