"""Shortening the tracking that training chose, until the timed properties are proved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from logipar.errors import InputError, UndecidedError
from logipar.progress import log
from logipar.ruleset import RuleSet, Tracking
from logipar.symbolic.queries.proofs import DEFAULT_GAP, prove_property
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline
from logipar.training.rules.tracking import without_timing


def with_timely_tracking(rules: RuleSet, properties: Sequence[Property]) -> RuleSet:
    """The rules with the first tracking that is quick enough. Their states must meet the properties already."""
    for tracking in _quicker_trackings(rules.tracking, resting_on_tracking(rules, properties)):
        candidate = replace(rules, tracking=tracking)
        unproved = _unproved(candidate, properties)
        if not unproved:
            if tracking != rules.tracking:
                log.warning("The tracking is quicker than the labels ask for, so that the timed properties hold.")
            return candidate
    alarms = ", and the `when`, `delay` and `release` of the declared alarms" if rules.alarms else ""
    raise InputError(f"No tracking was found that proves {', '.join(unproved)}. Check the premises{alarms}.")


def warn_of_unproved(rules: RuleSet, properties: Sequence[Property]) -> None:
    """A tracking or an alarm that the user stated is kept, even if it is too slow."""
    stated = "[tracking] and [alarms]" if rules.alarms else "[tracking]"
    for name in _unproved(rules, properties):
        log.warning("%s is NOT proved with the %s that you gave. `logipar verify` says why.", name, stated)


def resting_on_tracking(rules: RuleSet, properties: Sequence[Property]) -> list[Property]:
    """The timed properties that the tracking's times bear on. A declared alarm has times of its own."""
    timed = [claim for claim in properties if claim.seconds is not None]
    return [claim for claim in timed if any(alarm not in rules.alarms for alarm in claim.alarms_in(rules))]


def _quicker_trackings(tracking: Tracking, properties: Sequence[Property]) -> Iterator[Tracking]:
    yield tracking
    if not properties:
        return
    alarm_within = [claim.alarm_within for claim in properties if claim.alarm_within is not None]
    quiet_within = [claim.quiet_within for claim in properties if claim.quiet_within is not None]
    longest_wait = min([*alarm_within, *quiet_within])
    delay = min(tracking.delay, longest_wait)
    tracking = replace(tracking, delay=delay, unlikely_delay=min(tracking.unlikely_delay, longest_wait))
    wait = max(tracking.delay, tracking.unlikely_delay)
    yield replace(tracking, release=min([tracking.release, *(round(limit - wait, 6) for limit in quiet_within)]))
    # With any delay, a quiet state and another alarm's state that take turns keep a named alarm on.
    yield replace(without_timing(tracking), release=min([tracking.release, *quiet_within]))


def _unproved(rules: RuleSet, properties: Sequence[Property]) -> list[str]:
    return [claim.name for claim in properties if claim.seconds is not None and not is_proved(rules, claim)]


def is_proved(rules: RuleSet, claim: Property) -> bool:
    try:
        return prove_property(rules, claim, confidence=None, gap=DEFAULT_GAP, deadline=Deadline(TIME_LIMIT)).holds
    except UndecidedError:
        return False
