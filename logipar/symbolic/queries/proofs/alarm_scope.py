"""Which alarms a timed property is about, and what a proof of it must say of them."""

from typing import NamedTuple

from logipar.ruleset import Alarm, RuleSet
from logipar.ruleset.document import stated_tracking
from logipar.ruleset.parts import Tracking
from logipar.ruleset.policy import enabling, with_policy
from logipar.symbolic.queries.properties import Property
from logipar.text import duration_text

_FACT_OF_TRACKED_PEOPLE = "out_of_sight"  # only a source that tracks people gives it
_MEMORY_KEYS = ("remember", "remember_in_alarm")


class AlarmScope(NamedTuple):
    rules: RuleSet  # with the named alarm enabled
    alarms: list[Alarm]  # those that a proof may rest on
    watched: list[str]  # the alarms of which any counts in a refutation
    minute: int | None = None  # of the day, in a refutation. With None, every alarm is within its hours

    @classmethod
    def of(cls, rules: RuleSet, claim: Property) -> "AlarmScope":
        if claim.alarm is not None:
            rules = with_policy(rules, enabling([rules.alarm(claim.alarm).name]))
            return cls(rules, claim.alarms_in(rules), [claim.alarm])
        every = cls.of_people(rules)
        alarms = claim.alarms_in(rules)
        left_out = [alarm for alarm in every.alarms if alarm not in alarms]
        return cls(rules, alarms, every.watched, _minute_with_fewest(left_out))

    @classmethod
    def of_people(cls, rules: RuleSet) -> "AlarmScope":
        alarms = [alarm for alarm in rules.enabled_alarms if alarm.state]
        return cls(rules, alarms, [alarm.name for alarm in alarms])


def describe_scope(rules: RuleSet, claim: Property) -> list[str]:
    """A sentence for each condition that comes from the named alarm."""
    if claim.alarm is None:
        return []
    alarm = rules.alarm(claim.alarm)
    sentences = []
    if not alarm.enabled:
        sentences.append(f"{alarm.name} is off in these rules, and is taken as enabled.")
    if alarm.between and claim.alarm_within is not None:
        sentences.append(f"This is within its hours, from {alarm.between[0]} to {alarm.between[1]}.")
    if alarm.nobody:
        sentences.append("The premises are about the only person in the room, or about the empty room.")
    return sentences


def describe_memory(rules: RuleSet, claim: Property) -> list[str]:
    """The premises hold for a lost person only while they are remembered. Forgetting ends a person's alarm anyway."""
    is_of_room = claim.alarm is not None and bool(rules.alarm(claim.alarm).nobody)
    if not _remembers_people(rules) or (claim.alarm_within is None and not is_of_room):
        return []
    usual = duration_text(rules.tracking.remember)
    in_alarm = duration_text(rules.tracking.remember_in_alarm)
    return [f"Someone out of sight is remembered for {usual}, or for {in_alarm} while in alarm."]


def _remembers_people(rules: RuleSet) -> bool:
    stated = stated_tracking(rules.source) or {}
    is_stated = any(key in stated or getattr(rules.tracking, key) != getattr(Tracking, key) for key in _MEMORY_KEYS)
    return is_stated or _FACT_OF_TRACKED_PEOPLE in rules.fact_index


def _minute_with_fewest(alarms: list[Alarm]) -> int | None:
    """The minute of the day that is within the hours of the fewest of these alarms."""
    ends = [alarm.minutes[1] for alarm in alarms if alarm.minutes]
    return min(ends, key=lambda minute: sum(alarm.is_within_hours(minute) for alarm in alarms), default=None)
