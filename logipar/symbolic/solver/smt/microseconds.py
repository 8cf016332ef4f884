"""Proofs count time in whole microseconds, so that their arithmetic is exact."""

import math
from collections.abc import Iterable
from fractions import Fraction

from logipar.ruleset import RuleSet
from logipar.ruleset.timeline import EDGE_SECONDS

PER_SECOND = 1_000_000


def span(seconds: float) -> int:
    """The longest time that is within `seconds`, as for a window."""
    return math.floor((Fraction(seconds) + Fraction(EDGE_SECONDS)) * PER_SECOND)


def wait(seconds: float) -> int:
    """The shortest time that reaches `seconds`, as for a delay."""
    return math.ceil((Fraction(seconds) - Fraction(EDGE_SECONDS)) * PER_SECOND)


def to_seconds(microseconds: float) -> float:
    return microseconds / PER_SECOND


def decimal_unit(times: Iterable[int]) -> int:
    """The largest power of ten, up to a second, that divides all of these times."""
    divisor = math.gcd(*times)
    unit = PER_SECOND
    while divisor % unit:
        unit //= 10
    return unit


def window_spans(rules: RuleSet) -> list[int]:
    return [span(fact.seconds) for fact in rules.facts if fact.seconds is not None]


def waits(rules: RuleSet) -> list[int]:
    """The delays and releases of the tracking and of the enabled alarms."""
    tracking = rules.tracking
    of_alarms = [seconds for alarm in rules.enabled_alarms for seconds in (alarm.delay, alarm.release)]
    return [wait(seconds) for seconds in (tracking.delay, tracking.unlikely_delay, tracking.release, *of_alarms)]
