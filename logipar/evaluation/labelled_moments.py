"""Labelled moments with their supplied facts, so that several rule sets can be scored on one reading of the footage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from logipar.data.decisions import Decided, decide_table
from logipar.data.features.fact_values import fact_values
from logipar.data.tables.moments import Moments
from logipar.evaluation.measures import Coverage, Measures, coverage, measure
from logipar.model import Model
from logipar.model.observation import observe
from logipar.ruleset import RuleSet
from logipar.scene import Scene


@dataclass(frozen=True, eq=False)
class LabelledMoments:
    moments: Moments
    supplied: Mapping[str, np.ndarray]
    scenes: Sequence[Scene] = ()  # if a source tracks people

    @classmethod
    def observed_by(cls, model: Model, moments: Moments) -> "LabelledMoments":
        """The moments with the facts that the model's sources give, or the table's if no footage is read."""
        observation = observe(model, moments)
        return cls(moments, observation.supplied, observation.scenes)

    @property
    def facts_are_the_tables(self) -> bool:
        """Whether the table's own facts were supplied, so that no fact source was put to the test."""
        return self.supplied is self.moments.facts

    def measures(self, rules: RuleSet) -> Measures:
        return measure(rules, self.values(rules), self.labels(rules))

    def coverage(self, rules: RuleSet) -> dict[str, Coverage]:
        return coverage(rules, self.values(rules), self.labels(rules))

    def values(self, rules: RuleSet) -> np.ndarray:
        """(moment, fact) in the rules' order. NaN is unknown."""
        return self.decided(rules).values if self.scenes else fact_values(rules, self.moments, self.supplied)

    def decided(self, rules: RuleSet) -> Decided:
        return decide_table(rules, self.moments, self.supplied, self.scenes)

    def labels(self, rules: RuleSet) -> np.ndarray:
        """Each moment's label as a position among the rules' states, or -1 where it has none."""
        return self.moments.state_indices(rules.states)
