"""What one resident's policy does to the timed properties. It may not break one by weakening a high alarm."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from logipar.errors import InputError, UndecidedError, at
from logipar.ruleset import Alarm, RuleSet
from logipar.ruleset.policy import Policy, with_policy
from logipar.ruleset.words import describe_body
from logipar.symbolic.queries.proofs.proof import describe_claim
from logipar.symbolic.queries.proofs.timed import proved_time
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.deadline import Deadline
from logipar.symbolic.solver.smt import microseconds
from logipar.text import number_text

_MINUTES_IN_A_DAY = 24 * 60
_EFFECT_BY_KEY = {
    "enabled": "switches off",
    "between": "restricts the hours of",
    "priority": "lowers the priority of",
    "delay": "delays",
}


class _Weakening(NamedTuple):
    alarm: str
    key: str


def check_policy(
    rules: RuleSet, policy: Policy, properties: Sequence[Property], *, time_limit: float = 20.0
) -> list[str]:
    """Say what is proved now of each alarm that the policy touches.

    Raise InputError if it switches off, restricts, lowers or delays a high alarm, and that breaks a property which is
    proved without it. What is undecided counts as broken.
    """
    if not policy:
        return []
    changed = with_policy(rules, policy)
    claims = [claim for claim in properties if claim.seconds is not None]
    for claim in claims:
        with at(f"[properties.{claim.name}]"):
            claim.premises_in(rules)
            claim.alarms_in(rules)
    deadline = Deadline(time_limit)
    if any(_weakenings(rules, policy)):
        for claim in claims:
            _require_kept(rules, policy, claim, deadline)
    sentences = []
    for name in policy:
        try:
            lost = [claim for claim in claims if _is_lost_through(name, rules, policy, claim, deadline)]
            sentences.append(_describe(changed, changed.alarm(name), claims, lost, deadline))
        except UndecidedError:
            sentences.append(f"Nothing is proved of the alarm {name}, as the solver gave no answer in time.")
    return sentences


def _weakenings(rules: RuleSet, policy: Policy) -> Iterator[_Weakening]:
    """The keys by which a high alarm comes less surely, later, or with a lower priority."""
    changed = with_policy(rules, policy)
    for name in policy:
        old = rules.alarm(name)
        new = changed.alarm(name)
        if old.priority != "high" or not (old.enabled or new.enabled):
            continue
        is_weaker = {
            "enabled": not new.enabled,
            "between": _has_fewer_hours(old, new),
            "priority": new.priority != "high",
            "delay": new.delay > old.delay,
        }
        yield from (_Weakening(name, key) for key in is_weaker if is_weaker[key])


def _has_fewer_hours(old: Alarm, new: Alarm) -> bool:
    return any(old.is_within_hours(minute) and not new.is_within_hours(minute) for minute in range(_MINUTES_IN_A_DAY))


def _require_kept(rules: RuleSet, policy: Policy, claim: Property, deadline: Deadline) -> None:
    weakenings = list(_weakenings(rules, policy))
    if claim.alarm is not None:
        weakenings = [each for each in weakenings if each.alarm == claim.alarm]
    if not weakenings:
        return
    try:
        cause = _first_to_break(rules, policy, weakenings, claim, deadline)
    except UndecidedError:
        raise InputError(
            f"{_describe_weakening(weakenings[0])}, and it was not decided in time whether the property {claim.name} "
            "still holds. Remove that key, or change the alarm in the rules and prove them with `logipar verify`."
        ) from None
    if cause is None:
        return
    mend = "Remove that key"
    if cause.key == "delay" and claim.alarm_within is not None:
        mend = f"Give a shorter delay, as the property allows {number_text(claim.alarm_within)} s in all"
    raise InputError(
        f"{_describe_weakening(cause)}, and that breaks the property {claim.name}: {describe_claim(rules, claim)}. "
        f"{mend}, or give this room a model whose properties allow it."
    )


def _first_to_break(
    rules: RuleSet, policy: Policy, weakenings: Sequence[_Weakening], claim: Property, deadline: Deadline
) -> _Weakening | None:
    # Where the high alarms alone meet a property, a lower one cannot stand in for them.
    only_high = claim.alarm is None and _holds(rules, {}, claim, deadline, only_high=True)
    if not (only_high or _holds(rules, {}, claim, deadline)):
        return None
    if _holds(rules, policy, claim, deadline, only_high=only_high):
        return None
    so_far: dict[str, dict[str, Any]] = {}
    for weakening in weakenings:
        name, key = weakening
        so_far.setdefault(name, {"enabled": True})[key] = policy[name][key]
        if not _holds(rules, so_far, claim, deadline, only_high=only_high):
            return weakening
    return None


def _holds(rules: RuleSet, policy: Policy, claim: Property, deadline: Deadline, *, only_high: bool = False) -> bool:
    """An alarm that the policy has lowered from high no longer counts as coming."""
    assert claim.seconds is not None
    changed = with_policy(rules, policy)
    if claim.alarm_within is not None:
        weakenings = [each for each in _weakenings(rules, policy) if each.key != "delay"]
        if claim.alarm is None:
            lower = [each.alarm for each in weakenings if each.key == "priority"]
            lower += [alarm.name for alarm in changed.alarms if only_high and alarm.priority != "high"]
            changed = with_policy(changed, {name: {"enabled": False} for name in lower})
        else:
            # A proof takes a named alarm as enabled, and as within its hours.
            is_switched_off = rules.alarm(claim.alarm).enabled and not changed.alarm(claim.alarm).enabled
            if is_switched_off or any(each.alarm == claim.alarm for each in weakenings):
                return False
    time = proved_time(changed, claim, deadline)
    return time is not None and microseconds.wait(time) <= microseconds.wait(claim.seconds)


def _is_lost_through(name: str, rules: RuleSet, policy: Policy, claim: Property, deadline: Deadline) -> bool:
    """Whether the policy breaks a proved property, and its entry for this alarm has a part in that."""
    if claim.alarm not in (None, name) or _holds(rules, policy, claim, deadline):
        return False
    if not _holds(rules, {}, claim, deadline):
        return False
    others = {other: settings for other, settings in policy.items() if other != name}
    return _holds(rules, others, claim, deadline) or not _holds(rules, {name: policy[name]}, claim, deadline)


def _describe(
    rules: RuleSet, alarm: Alarm, claims: Sequence[Property], lost: Sequence[Property], deadline: Deadline
) -> str:
    coming = _describe_coming(rules, alarm, claims, deadline) if alarm.enabled else None
    if coming is not None:
        text = f"The alarm {alarm.name} is proved to come {coming}"
    elif alarm.enabled:
        text = f"Nothing is proved of when the alarm {alarm.name} comes"
    else:
        text = f"The alarm {alarm.name} is off, so nothing is proved of it"
    names = ", ".join(claim.name for claim in lost)
    if len(lost) > 1:
        return f"{text}; the properties {names} no longer hold."
    return f"{text}; the property {names} no longer holds." if lost else f"{text}."


def _describe_coming(rules: RuleSet, alarm: Alarm, claims: Sequence[Property], deadline: Deadline) -> str | None:
    """The time within which it comes, under the premises of the first property for which there is one."""
    named_first = [claim for name in (alarm.name, None) for claim in claims if claim.alarm == name]
    for claim in named_first:
        if claim.alarm_within is None or (claim.alarm is None and alarm.nobody):
            continue
        time = proved_time(rules, replace(claim, alarm=alarm.name), deadline)
        if time is not None:
            premises = f" when {describe_body(rules, claim.premises)}" if claim.premises else ""
            hours = f", from {alarm.between[0]} to {alarm.between[1]}" if alarm.between else ""
            return f"within {number_text(time)} s{premises}{hours}"
    return None


def _describe_weakening(weakening: _Weakening) -> str:
    return f"`{weakening.key}` {_EFFECT_BY_KEY[weakening.key]} the high alarm {weakening.alarm}"
