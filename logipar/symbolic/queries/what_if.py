"""What a given change does to the state, together with the changes that must follow from it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from logipar.errors import InputError, suggest
from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.columns import column_truths
from logipar.ruleset.combined import literal_truth, with_combined
from logipar.ruleset.constraints import Exclusion, violations
from logipar.ruleset.inputs import Facts, as_scene, checked_values
from logipar.ruleset.parts import TRUE_ABOVE
from logipar.ruleset.posterior import scores, softmax
from logipar.symbolic.queries.sentences import Answer, describe_consequences, describe_outcome


@dataclass(frozen=True, kw_only=True)
class WhatIf(Answer):
    """The state after a change, and each state's probability before and after it.

    `follows` has the new value of each fact that had to change too, for the scene to be possible.
    """

    state: str
    before: dict[str, float]
    after: dict[str, float]
    follows: dict[str, float]


def what_if(
    rules: RuleSet, facts: Facts, changes: Facts | None = None, *, columns: Mapping[str, object] | None = None
) -> WhatIf:
    """Replace some facts, or the cells of some columns. The facts that these imply follow."""
    changes = changes or {}
    columns = columns or {}
    _refuse_combined_facts(rules, changes)
    scene = as_scene(rules, facts)
    asked = _asked_values(rules, changes, columns)
    changed = scene.copy()
    changed[[rules.fact_index[name] for name in asked]] = list(asked.values())
    follows = _implied_values(rules, scene, changed, asked)
    changed[[rules.fact_index[name] for name in follows]] = list(follows.values())

    score = scores(rules, with_combined(rules, np.array([scene, changed])))
    before, after = softmax(score).tolist()
    return WhatIf(
        state=rules.state_names[score[1].argmax()],
        before=dict(zip(rules.state_names, before, strict=True)),
        after=dict(zip(rules.state_names, after, strict=True)),
        follows=follows,
        text="\n".join([describe_outcome(rules, changes, columns, score), *describe_consequences(rules, follows)]),
    )


def _refuse_combined_facts(rules: RuleSet, changes: Facts) -> None:
    for fact in rules.combined_facts:
        if fact.name in changes:
            inputs = _inputs_beneath(rules, fact.name)
            raise InputError(f"Fact {fact.name!r} is computed, so it cannot be changed. Change {inputs}.")


def _inputs_beneath(rules: RuleSet, name: str) -> str:
    beneath = rules.with_inputs([name], through_windows=False)
    return " or ".join(fact.name for fact in rules.facts if fact.name in beneath and not fact.is_combined)


def _asked_values(rules: RuleSet, changes: Facts, columns: Mapping[str, object]) -> dict[str, float]:
    """The value that the question gives to each fact that it names, directly or by its column. NaN is unknown."""
    asked = checked_values(rules, changes)
    for name, value in asked.items():
        column = rules.fact(name).column
        if column is not None and value not in (0, 1):
            raise InputError(f"Column fact {name!r} is true or false. Give 1 or 0, or a cell of column {column!r}.")
    for column, cell in columns.items():
        if column not in rules.columns:
            raise InputError(f"No fact reads a column {column!r}. {suggest(column, rules.columns)}")
        column_facts = rules.columns[column]
        for fact, truth in zip(column_facts, column_truths(column_facts, [cell])[0], strict=True):
            if asked.setdefault(fact.name, float(truth)) != truth:
                raise InputError(f"The new cell of column {column!r} contradicts {fact.name}. Change only one of them.")
    return asked


def _implied_values(rules: RuleSet, scene: np.ndarray, changed: np.ndarray, asked: Collection[str]) -> dict[str, float]:
    """Mend each exclusion that the change breaks, by changing the literal that is not yet decided."""
    was_broken = _is_broken(rules, scene)
    changed = changed.copy()
    implied: dict[str, float] = {}
    while True:
        changed = with_combined(rules, changed[None])[0]
        is_new = _is_broken(rules, changed) & ~was_broken
        broken = [rules.exclusions[index] for index in np.flatnonzero(is_new)]
        if not broken:
            return implied
        literal, opponent = _giving_way(rules, broken, decided={*asked, *implied})
        is_crisp = rules.fact(literal.fact).column is not None
        truth = 0.0 if is_crisp else 1 - float(literal_truth(rules, opponent, changed[None])[0])
        implied[literal.fact] = 1 - truth if literal.negated else truth
        changed[rules.fact_index[literal.fact]] = implied[literal.fact]


def _is_broken(rules: RuleSet, scene: np.ndarray) -> np.ndarray:
    """(exclusion,). Two negations that are both exactly 0.5 count as true, but contradict nothing."""
    exclusions = rules.exclusions
    is_broken = violations(rules, scene[None], exclusions)[0]
    for index in np.flatnonzero(is_broken):
        is_broken[index] = any(scene[rules.fact_index[literal.fact]] != TRUE_ABOVE for literal in exclusions[index])
    return is_broken


def _giving_way(rules: RuleSet, broken: Sequence[Exclusion], decided: Collection[str]) -> tuple[Literal, Literal]:
    """The first literal of a broken exclusion that may still change, and the literal that it contradicts."""
    for one, other in broken:
        for literal, opponent in ((one, other), (other, one)):
            if literal.fact not in decided and not rules.fact(literal.fact).is_combined:
                return literal, opponent
    one, other = broken[0]
    combined = [literal.fact for literal in (one, other) if rules.fact(literal.fact).is_combined]
    mend = f"Change {_inputs_beneath(rules, combined[0])} to fit." if combined else "Leave out one of the changes."
    raise InputError(f"The changes give a scene that cannot happen, with both {one} and {other}. {mend}")
