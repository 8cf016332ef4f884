"""A dead sensor or a lost view must not silence an alarm that the old rules would have raised without it.

A lost fact takes its prior. A lost column is an empty cell, in which every fact but `missing` is false.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from logipar.ruleset import Fact, Literal, RuleSet
from logipar.ruleset.combined import with_combined
from logipar.ruleset.posterior import scores
from logipar.text import identifier
from logipar.training.revision.safeguards import states_by_counter

# Near a tie any change of weights moves some scenes across, so only a clear alarm or a clear quiet counts.
_CLEAR_MARGIN = 2.0
_SAFE_MARGIN = 1.0  # an alarm that leads by less after the loss is mended too, as a camera's doubt would end it


def with_lost_inputs_mended(old: RuleSet, new: RuleSet, scenes: np.ndarray, max_literals: int) -> RuleSet:
    """`new`, with other priors, and with its further rules off while their columns are empty, wherever that helps.

    `scenes` is (scene, fact), over the facts of `old`.
    """
    for name in silencing_inputs(old, new, scenes, _SAFE_MARGIN):
        if name in new.columns:
            tries = [_off_while_empty(new, name, {rule.name for rule in old.rules}, max_literals)]
        else:
            tries = [_with_prior(new, name, prior) for prior in (0.0, 1.0)]
        faults = [sum(_changed_alarms(old, rules, scenes, name, _SAFE_MARGIN)) for rules in [new, *tries]]
        new = [new, *tries][int(np.argmin(faults))]
    return new


def silencing_inputs(old: RuleSet, new: RuleSet, scenes: np.ndarray, margin: float = 0.0) -> list[str]:
    """The facts and columns whose loss ends an alarm under `new` that it does not end under `old`."""
    inputs = sorted({new.fact(name).column or name for name in new.input_facts})
    return [name for name in inputs if _changed_alarms(old, new, scenes, name, margin)[0]]


def _changed_alarms(old: RuleSet, new: RuleSet, scenes: np.ndarray, lost: str, margin: float) -> tuple[int, int]:
    """In how many scenes losing the input silences `new` alone, and in how many it makes `new` alone raise an alarm."""
    new_scenes = np.hstack([scenes, np.zeros((len(scenes), len(new.facts) - len(old.facts)))])
    old_margin = _alarm_margin(old, _without(old, scenes, lost))
    margin_with = _alarm_margin(new, new_scenes)
    margin_without = _alarm_margin(new, _without(new, new_scenes, lost))
    is_silenced = (old_margin > _CLEAR_MARGIN) & (margin_with > margin) & (margin_without <= margin)
    is_raised = (old_margin < -_CLEAR_MARGIN) & (margin_with <= 0) & (margin_without > 0)
    return int(is_silenced.sum()), int(is_raised.sum())


def _without(rules: RuleSet, scenes: np.ndarray, lost: str) -> np.ndarray:
    scenes = scenes.copy()
    if lost in rules.columns:
        for fact in rules.columns[lost]:
            scenes[:, rules.fact_index[fact.name]] = fact.missing
    else:
        scenes[:, rules.fact_index[lost]] = rules.fact(lost).prior
    return with_combined(rules, scenes)


def _alarm_margin(rules: RuleSet, scenes: np.ndarray) -> np.ndarray:
    """(counter, scene): the lead of an alarm's best state over the best other one."""
    score = scores(rules, scenes)
    margins = []
    for states in states_by_counter(rules):
        others = np.delete(score, states, axis=1)
        margins.append(score[:, states].max(axis=1) - others.max(axis=1, initial=-np.inf))
    return np.array(margins)


def _with_prior(rules: RuleSet, name: str, prior: float) -> RuleSet:
    return replace(rules, facts=[replace(fact, prior=prior) if fact.name == name else fact for fact in rules.facts])


def _off_while_empty(rules: RuleSet, column: str, unchanged: Collection[str], max_literals: int) -> RuleSet:
    """Each rule that an empty cell would fire also asks that the cell is filled."""
    of_column = rules.columns[column]
    empty = next((fact for fact in of_column if fact.missing), None)
    facts = list(rules.facts)
    if empty is None:
        empty = Fact(identifier(f"{column}_missing", rules.fact_index), column=column, missing=True)
        facts.append(empty)
    names = {fact.name for fact in of_column}
    guarded = []
    for rule in rules.rules:
        literals = [literal for literal in rule.when if literal.fact in names]
        is_fired = bool(literals) and all(literal.negated and literal.fact != empty.name for literal in literals)
        can_change = rule.name not in unchanged and len(rule.when) < max_literals
        when = (*rule.when, Literal(empty.name, negated=True)) if is_fired and can_change else rule.when
        guarded.append(replace(rule, when=when))
    return replace(rules, facts=facts, rules=guarded)
