"""One resident's changes to the rules' alarms. The result is a rule set like any other, to run, export and prove."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from logipar.errors import InputError, at, suggest
from logipar.ruleset.parts import NOT_WATCHED
from logipar.ruleset.ruleset import RuleSet

POLICY_KEYS = ("enabled", "priority", "delay", "between")

Policy = Mapping[str, Mapping[str, Any]]  # by alarm, some of those keys


def with_policy(rules: RuleSet, policy: Policy) -> RuleSet:
    """A state with `alarm = true` that the policy changes becomes a declared alarm, with a counter of its own."""
    known = {alarm.name: alarm for alarm in rules.all_alarms}
    changed = {}
    for name, settings in policy.items():
        if name == NOT_WATCHED:
            raise InputError(f"{NOT_WATCHED} is built in, and cannot be changed. Remove it.")
        if name not in known:
            raise InputError(f"the rules have no alarm called {name!r}. {suggest(name, known)}")
        with at(name):
            for key in settings:
                if key not in POLICY_KEYS:
                    raise InputError(f"a policy has no key {key!r}. {suggest(key, POLICY_KEYS)}")
            alarm = replace(known[name], **settings)
        if alarm != known[name]:
            changed[name] = alarm
    if not changed:
        return rules
    states = [replace(state, alarm=False) if state.name in changed else state for state in rules.states]
    alarms = {alarm.name: alarm for alarm in rules.alarms} | changed
    return replace(rules, states=states, alarms=list(alarms.values()))


def as_logged(in_force: RuleSet, policy: Policy) -> Policy:
    """The same policy with its values as the rules have read them, which JSON can hold."""
    logged = {}
    for name, settings in policy.items():
        values = {key: getattr(in_force.alarm(name), key) for key in settings}
        logged[name] = {key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}
    return logged


def enabling(names: Iterable[str]) -> Policy:
    return {name: {"enabled": True} for name in names}


def with_enabled(rules: RuleSet, alarms: Iterable[str]) -> RuleSet:
    with at("--enable"):
        return with_policy(rules, enabling(alarms))
