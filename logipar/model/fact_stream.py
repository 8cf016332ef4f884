"""Every fact's value at one moment after another, from the sources' readings and the patient's columns."""

from collections.abc import Mapping

import numpy as np

from logipar.ruleset import RuleSet
from logipar.ruleset.combined import combined_values, literal_truth
from logipar.ruleset.timeline import Window


class FactStream:
    """It remembers only as far back as each window fact looks."""

    def __init__(self, rules: RuleSet, column_facts: Mapping[str, float]) -> None:
        self._rules = rules
        self._column_facts = column_facts
        self._windows = {fact.name: Window(fact) for fact in rules.facts if fact.is_window}

    def step(self, seconds: float, supplied: Mapping[str, float]) -> np.ndarray:
        """The value of every fact, in the rules' order. NaN is unknown."""
        rules = self._rules
        given = {fact.name: supplied.get(fact.name, np.nan) for fact in rules.facts if fact.supplied}
        given.update(self._column_facts)
        values = np.array([given.get(name, np.nan) for name in rules.fact_names], dtype=float)
        for fact in rules.derived_facts:
            if fact.is_combined:
                value = float(combined_values(rules, fact, values))
            else:
                value = self._windows[fact.name].step(seconds, float(literal_truth(rules, fact.inputs[0], values)))
            values[rules.fact_index[fact.name]] = value
        return values
