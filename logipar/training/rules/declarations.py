"""The states and facts that learning starts from, and the unused facts that it drops at the end."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from logipar.data.tables.labels import find_state
from logipar.progress import log
from logipar.ruleset import Fact, RuleSet, State
from logipar.ruleset.columns import column_test
from logipar.text import IDENTIFIER, identifier

PRIOR_DECIMALS = 3


def states_for(labels: Sequence[str], given: Sequence[State] = ()) -> list[State]:
    """The given states, then a new state for each label that they lack."""
    states = list(given)
    new_labels = [label for label in labels if find_state(states, label) is None]
    taken = {state.name for state in states}
    # A label that is an identifier is its own name, so no other label may take that name first.
    taken |= {label for label in new_labels if IDENTIFIER.fullmatch(label)}
    for label in new_labels:
        name = label if IDENTIFIER.fullmatch(label) else identifier(label, taken, prefix="state")
        states.append(State(name, label=label))
        taken.add(name)
    return states


def new_column_facts(candidates: Iterable[Fact], given: Sequence[Fact]) -> list[Fact]:
    """The candidate column facts that `given` does not define already. Those of a fixed column become fixed too."""
    defined = {column_test(fact) for fact in given}
    fixed_columns = {fact.column for fact in given if fact.fixed}
    new = [fact for fact in candidates if column_test(fact) not in defined]
    return [replace(fact, fixed=fact.column in fixed_columns) for fact in new]


def drop_unused_and_warn(rules: RuleSet, start: RuleSet, keep: Collection[str]) -> RuleSet:
    """Drop the unused facts, and warn if a rule of `start` is gone or if no rule was found."""
    remaining = {rule.name for rule in rules.rules}
    for rule in start.rules:
        if rule.name not in remaining:
            log.warning("Rule %s does not pay on these rows as written, and is gone. Lock it to keep it.", rule.name)
    if not rules.rules:
        log.warning("Nothing was found: no rule predicts the labels better than chance would.")
        constant = max(rules.states, key=lambda state: state.bias)
        if rules.is_alarm_state[rules.state_index(constant.name)]:
            log.warning("With no rules the state is always %s, so the alarm is always on.", constant.name)
    return without_unused_facts(rules, keep)


def without_unused_facts(rules: RuleSet, keep: Collection[str]) -> RuleSet:
    """The rule set with only the facts of its rules and alarms, enabled or not, those in `keep`, and their inputs."""
    of_alarms = [literal.fact for alarm in rules.alarms for literal in alarm.when]
    needed = rules.with_inputs([*keep, *rules.used_facts, *of_alarms], through_windows=True)
    return replace(rules, facts=[fact for fact in rules.facts if fact.name in needed])


def with_supplied_facts(rules: RuleSet) -> RuleSet:
    """The same rules, reading every fact from its own column of an array.

    Training combines facts first and then fills in the priors, as prediction does. Combining the filled columns again
    would give other values.
    """
    facts = [Fact(fact.name, prior=fact.prior) for fact in rules.facts]
    return RuleSet(states=rules.states, facts=facts, rules=rules.rules)


def with_combined_priors(rules: RuleSet, values: np.ndarray) -> RuleSet:
    """The rule set in which a combined fact with the default prior has its mean in the (row, fact) `values`."""
    facts = list(rules.facts)
    for fact in rules.combined_facts:
        inputs = rules.with_inputs([fact.name], through_windows=False)
        # Beside an unknown input an `any` is known only if it is true, so such rows would bias the mean.
        is_complete = ~np.isnan(values[:, [rules.fact_index[name] for name in inputs]]).any(axis=1)
        if fact.prior == Fact.prior and is_complete.any():
            index = rules.fact_index[fact.name]
            facts[index] = replace(fact, prior=round(float(values[is_complete, index].mean()), PRIOR_DECIMALS))
    return replace(rules, facts=facts)
