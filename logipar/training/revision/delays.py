"""Longer delays. They are the only mend for a false alarm whose facts are those of a real one, but for less time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from logipar.ruleset import RuleSet, Tracking
from logipar.symbolic.queries.properties import Property
from logipar.training.rules.timed_properties import resting_on_tracking

_DELAYS = (0.2, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 15.0, 20.0, 30.0)
_LONGEST_UNLESS_PROVED = 5.0  # seconds; a property may allow more
_DECIMALS = 6


def longer_delays(rules: RuleSet, properties: Sequence[Property]) -> Iterator[list[Tracking]]:
    """For each delay, shortest first: with the same release, and with one shortened so that alarms end as early."""
    tracking = rules.tracking
    limits = [claim.alarm_within for claim in resting_on_tracking(rules, properties) if claim.alarm_within is not None]
    longest = min(limits, default=_LONGEST_UNLESS_PROVED)
    for delay in sorted({*_DELAYS, longest}):
        if tracking.delay < delay <= longest:
            slower = replace(tracking, delay=delay)
            release = max(round(tracking.release - (delay - tracking.delay), _DECIMALS), 0.0)
            yield [slower, replace(slower, release=release)]
