"""Why the rules give a state or raise an alarm, in words. `watch`, its overlay, the board and a pager all say this."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from logipar.decide import Decision
from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.alarms import Condition
from logipar.ruleset.parts import Rule
from logipar.ruleset.posterior import strengths
from logipar.ruleset.words import describe_literal
from logipar.text import duration_text, printable

_LEAST_STRENGTH = 0.1  # a weaker rule is not given as a reason


class Reason(NamedTuple):
    rule: str | None  # the one that did most for the state, if any did
    literals: tuple[Literal, ...]  # that rule's, and then those of the alarm's `when`
    conditions: tuple[str, ...]  # the same in words

    @property
    def facts(self) -> tuple[str, ...]:
        return tuple(literal.fact for literal in self.literals)


def reason_for(rules: RuleSet, values: np.ndarray, state: str, alarm: str | None = None) -> Reason | None:
    """`values` are those of someone in that state, or whom that alarm is about."""
    rule = _leading_rule(rules, values, rules.state_index(state))
    of_alarm = rules.alarm(alarm).when if alarm else ()
    if rule is None and not of_alarm:
        return None
    literals = tuple(dict.fromkeys([*(rule.when if rule else ()), *of_alarm]))
    conditions = tuple(_condition(rules, values, literal) for literal in literals)
    return Reason(rule.name if rule else None, literals, conditions or ("always",))


def absence(rules: RuleSet, alarm: str) -> str:
    """The reason for an alarm with `nobody`."""
    declared = rules.alarm(alarm)
    labels = [rules.states[rules.state_index(state)].label.replace("_", " ") for state in declared.nobody]
    waited = f" for {duration_text(declared.delay)}" if declared.delay else ""
    return printable(f"nobody has been {' or '.join(labels)}{waited}")


def blindness(condition: Condition, decision: Decision, faults: Sequence[str] = ()) -> str:
    """The reason for `not_watched`. `faults` say in words what has failed."""
    if condition.person is not None:
        return "someone who was in alarm can no longer be found"
    if faults:
        return " and ".join(faults)
    alarms = " or ".join(name.replace("_", " ") for name in decision.doubtful)
    return f"too little can be seen to rule out {alarms or 'an alarm'}"


def public_conditions(rules: RuleSet, reason: Reason) -> list[str]:
    """Those that say nothing of a patient's columns."""
    public = []
    for literal, words in zip(reason.literals, reason.conditions, strict=False):
        inputs = rules.with_inputs([literal.fact], through_windows=True)
        if all(rules.fact(name).column is None for name in inputs):
            public.append(words)
    return public


def _leading_rule(rules: RuleSet, values: np.ndarray, state: int) -> Rule | None:
    """The rule that lifts the state furthest above the average state, if any does."""
    strength = strengths(rules, values[None])[0]
    favour = rules.weights[:, state] - rules.weights.mean(axis=1)
    support = np.where(strength > _LEAST_STRENGTH, strength * favour, 0.0)
    return rules.rules[int(support.argmax())] if (support > 0).any() else None


def _condition(rules: RuleSet, values: np.ndarray, literal: Literal) -> str:
    words = describe_literal(rules, literal)
    is_unknown = math.isnan(values[rules.fact_index[literal.fact]])
    return f"{words} [unknown]" if is_unknown else words
