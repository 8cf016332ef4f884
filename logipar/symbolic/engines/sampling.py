"""Generated scenes, rich in the values on which engines and rule sets are likely to differ."""

import numpy as np

from logipar.ruleset import Literal, Rule, RuleSet
from logipar.ruleset.combined import with_combined
from logipar.ruleset.inputs import pattern_conflicts

# 0 and 1 stand twice, to be drawn twice as often. NaN is unknown.
_EDGE_VALUES = [0.0, 1.0, 0.0, 1.0, 0.5, 1e-12, np.nan]
# Combined facts may share inputs, so the first choice of literals to make a rule fire may contradict itself.
_ATTEMPTS_TO_FIRE = 20


def sample_scenes(rules: RuleSet, samples: int, seed: int) -> np.ndarray:
    """Return (row, fact) scenes: one that is all unknown, one for each rule in which it fires, and random ones."""
    generator = np.random.default_rng(seed)
    first_random = 1 + len(rules.rules)
    rows = generator.random((first_random + samples, len(rules.facts)))

    rows[0] = np.nan
    required = np.full_like(rows, np.nan)
    for row, rule in zip(required[1:first_random], rules.rules, strict=True):
        for fact, is_true in _values_that_fire(rules, rule, generator).items():
            row[rules.fact_index[fact]] = is_true
    rows = np.where(np.isnan(required), rows, required)

    # Each random scene has a share of edge values of its own, so that some are all soft and some have none.
    shape = (samples, len(rules.facts))
    edge_values = generator.choice(_EDGE_VALUES, size=shape)
    draws = generator.random(shape)
    edge_share = generator.random((samples, 1))
    rows[first_random:] = np.where(draws < edge_share, edge_values, rows[first_random:])

    # A column's facts are those of one cell. The noise is below 1, so it only chooses among the cells that fit best.
    for column, facts in rules.columns.items():
        conflicts = pattern_conflicts(rules, required, column)
        chosen = (conflicts + generator.random(conflicts.shape)).argmin(axis=1)
        rows[:, [rules.fact_index[fact.name] for fact in facts]] = rules.column_patterns[column][chosen]
    return with_combined(rules, rows)


def _values_that_fire(rules: RuleSet, rule: Rule, generator: np.random.Generator) -> dict[str, bool]:
    """Values of facts that make the rule fire. For a rule that cannot, they are those of the last attempt."""
    for _ in range(_ATTEMPTS_TO_FIRE):
        values: dict[str, bool] = {}
        if all(_make_true(rules, literal, values, generator) for literal in rule.when):
            break
    return values


def _make_true(rules: RuleSet, literal: Literal, values: dict[str, bool], generator: np.random.Generator) -> bool:
    """Add to `values` what makes the literal true. Return False if that contradicts them."""
    wanted = not literal.negated
    if literal.fact in values:
        return values[literal.fact] == wanted
    values[literal.fact] = wanted
    fact = rules.fact(literal.fact)
    if not fact.is_combined:
        return True

    needed = [each if wanted else each.opposite() for each in fact.inputs]
    one_is_enough = fact.takes_maximum == wanted
    if one_is_enough:
        needed = [needed[generator.integers(len(needed))]]
    return all(_make_true(rules, each, values, generator) for each in needed)
