"""Checks the facts that a caller gives, and converts them to and from arrays.

A scene is the (fact,) array of one moment's confidences, in the file's order. NaN means unknown.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from logipar.errors import InputError, suggest
from logipar.ruleset.base import RuleSetBase
from logipar.ruleset.combined import literal_truth, with_combined
from logipar.ruleset.exclusions import column_exclusions
from logipar.ruleset.parts import TRUE_ABOVE

# Each fact's confidence by its name, with None for unknown.
Facts = Mapping[str, float | None]
# A combined fact may be given too, as a table or a log has it, rounded.
COMBINED_TOLERANCE = 1e-4
_MOST_OF_EXCLUSIVE = 1 + 1e-9  # the sum of the truths of two literals that exclude each other


def as_rows(rules: RuleSetBase, facts: Any) -> np.ndarray:
    """Return a (row, fact) array from one mapping, or from an array whose columns are in the file's order.

    An array's columns for combined facts are computed, whatever they held.
    """
    if isinstance(facts, Mapping):
        return as_scene(rules, facts)[None]
    try:
        rows = np.atleast_2d(np.asarray(facts, dtype=float))
    except (TypeError, ValueError):
        raise InputError("Facts must be a mapping from names to numbers, or an array of numbers.") from None
    if rows.ndim != 2 or rows.shape[1] != len(rules.facts):
        raise InputError(
            f"The facts have shape {np.shape(facts)}. Give one column for each of the "
            f"{len(rules.facts)} facts, in the file's order: {', '.join(rules.fact_names)}."
        )
    is_data_frame = hasattr(facts, "columns")
    if is_data_frame and tuple(facts.columns) != rules.fact_names:
        raise InputError(f"The frame's columns must be, in this order: {', '.join(rules.fact_names)}.")
    _check_range(rules, rows)
    _check_columns(rules, rows)
    return with_combined(rules, rows)


def as_scene(rules: RuleSetBase, facts: Facts) -> np.ndarray:
    """Return a (fact,) array from a mapping. A fact that no rule needs may be left out, and is then unknown."""
    scene = np.full(len(rules.facts), np.nan)
    for name, value in checked_values(rules, facts).items():
        scene[rules.fact_index[name]] = value
    left_out = sorted(rules.input_facts - facts.keys())
    if left_out:
        raise InputError(f"The rules use {', '.join(left_out)}: give each a value, or None for unknown.")
    _check_columns(rules, scene[None])
    computed = with_combined(rules, scene[None])[0]
    _check_combined(rules, scene, computed)
    return computed


def checked_values(rules: RuleSetBase, facts: Facts) -> dict[str, float]:
    """Check each name and value of a mapping on its own. Unknown becomes NaN."""
    if not isinstance(facts, Mapping):
        raise InputError(f"Facts must be a mapping from names to numbers, not {type(facts).__name__}.")
    values = {}
    for name, value in facts.items():
        if name not in rules.fact_index:
            raise InputError(f"{name!r} is not a declared fact. {suggest(name, rules.fact_names)}")
        if value is not None and not isinstance(value, Real | np.bool_):
            raise InputError(f"Fact {name!r} is {value!r}. Give a number from 0 to 1, or None for unknown.")
        values[name] = np.nan if value is None else float(value)
        if values[name] < 0 or values[name] > 1:
            raise InputError(f"Fact {name!r} is {values[name]}. Give 0 to 1.")
    return values


def as_facts(rules: RuleSetBase, scene: np.ndarray) -> dict[str, float | None]:
    """Return a mapping from a (fact,) array. This is the inverse of `as_scene`."""
    pairs = zip(rules.fact_names, scene.tolist(), strict=True)
    return {name: None if np.isnan(value) else value for name, value in pairs}


def as_inputs(rules: RuleSetBase, scene: np.ndarray) -> dict[str, float | None]:
    """Like `as_facts`, without the combined facts. So any of its values can be changed."""
    return {name: value for name, value in as_facts(rules, scene).items() if not rules.fact(name).is_combined}


def shaped_like(rules: RuleSetBase, facts: Any, probability: np.ndarray) -> dict[str, float] | np.ndarray:
    """Return (row, state) probabilities in the form that the caller's `facts` had: a mapping, one row or many."""
    if isinstance(facts, Mapping):
        return dict(zip(rules.state_names, probability[0].tolist(), strict=True))
    return probability[0] if np.ndim(facts) == 1 else probability


def pattern_conflicts(rules: RuleSetBase, confidence: np.ndarray, column: str) -> np.ndarray:
    """Map (row, fact) to (row, pattern): how many of the column's known facts differ from each of its patterns."""
    values = confidence[:, [rules.fact_index[fact.name] for fact in rules.columns[column]]]
    patterns = rules.column_patterns[column].T.astype(np.float32)
    return (values > TRUE_ABOVE) @ (1 - patterns) + (values <= TRUE_ABOVE) @ patterns


def _check_combined(rules: RuleSetBase, given: np.ndarray, computed: np.ndarray) -> None:
    for fact in rules.combined_facts:
        index = rules.fact_index[fact.name]
        if not np.isnan(given[index]) and not abs(given[index] - computed[index]) <= COMBINED_TOLERANCE:
            value = "unknown" if np.isnan(computed[index]) else f"{computed[index]:g}"
            inputs = ", ".join(literal.fact for literal in fact.inputs)
            raise InputError(f"Fact {fact.name!r} is {given[index]:g}, but from {inputs} it is {value}. Leave it out.")


def _check_range(rules: RuleSetBase, rows: np.ndarray) -> None:
    is_out_of_range = (rows < 0) | (rows > 1)
    if is_out_of_range.any():
        row, index = np.argwhere(is_out_of_range)[0]
        raise InputError(f"Fact {rules.fact_names[index]!r} is {rows[row, index]}{_place(rows, row)}. Give 0 to 1.")


def _check_columns(rules: RuleSetBase, rows: np.ndarray) -> None:
    for column, facts in rules.columns.items():
        for fact in facts:
            if fact.name in rules.input_facts and np.isnan(rows[:, rules.fact_index[fact.name]]).any():
                raise InputError(f"Column fact {fact.name!r} is never unknown. Get it from record_facts().")
        if len(facts) > 1:
            _check_one_cell(rules, rows, column)


def _check_one_cell(rules: RuleSetBase, rows: np.ndarray, column: str) -> None:
    """Refuse thresholds out of order, two categories at once, and a value in an empty cell, even as fractions."""
    values = rows[:, [rules.fact_index[fact.name] for fact in rules.columns[column]]]
    has_fraction = ((values > 0) & (values < 1)).any(axis=1)
    for row in np.flatnonzero(has_fraction | pattern_conflicts(rules, rows, column).all(axis=1)).tolist():
        for one, other in column_exclusions(rules.columns[column]):
            if literal_truth(rules, one, rows[row]) + literal_truth(rules, other, rows[row]) > _MOST_OF_EXCLUSIVE:
                raise InputError(
                    f"The facts{_place(rows, row)} cannot happen: no cell of column {column!r} gives both "
                    f"{one} and {other}. Get the column's facts from record_facts()."
                )


def _place(rows: np.ndarray, row: int) -> str:
    return f" in row {row + 1}" if len(rows) > 1 else ""
