"""The training moments, with all the facts that rules may use."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logipar.data.features.column_facts import candidate_facts, column_values
from logipar.data.features.column_kinds import ColumnKinds
from logipar.data.features.fact_values import fact_values
from logipar.data.tables.moments import Moments
from logipar.data.tables.timelines import timelines
from logipar.errors import InputError
from logipar.progress import log
from logipar.ruleset import Fact, Rule, RuleSet
from logipar.training.rules.declarations import PRIOR_DECIMALS, new_column_facts, without_unused_facts
from logipar.training.rules.problem import Examples, weighted_counts
from logipar.training.rules.windows import window_facts, window_lengths, windows_help
from logipar.training.settings import ClassWeight, RuleSettings

Supplied = Mapping[str, np.ndarray]  # each supplied fact at each moment
RuleLearner = Callable[[RuleSet, Examples, RuleSettings, Sequence[Rule]], RuleSet]  # the last are hints


class LearnedRules(NamedTuple):
    rules: RuleSet
    start: RuleSet  # with every candidate fact
    examples: Examples  # the labelled moments, over those

    def examples_for(self, rules: RuleSet) -> Examples:
        columns = [self.start.fact_index[name] for name in rules.fact_names]
        return replace(self.examples, confidence=self.examples.confidence[:, columns])


class TrainingSet:
    """`start` is `declared` with the candidate facts of the table's columns, other than the `fixed_columns`."""

    def __init__(
        self,
        moments: Moments,
        groups: np.ndarray | None,
        declared: RuleSet,
        *,
        learner: RuleLearner,
        settings: RuleSettings,
        class_weight: ClassWeight,
        fixed_columns: Collection[str] = (),
    ) -> None:
        self.moments = moments
        self.settings = settings
        self._groups = groups
        self.declared = declared
        self._learner = learner
        self.state = moments.state_indices(declared.states)
        self._is_labelled = self.state >= 0
        one_hot = np.eye(len(declared.states))[self.state] * self._is_labelled[:, None]
        self.counts = weighted_counts(one_hot, [state.label for state in declared.states], class_weight)
        columns = {name: moments.column(name) for name in moments.features if name not in fixed_columns}
        with moments.placing_errors():
            kinds = ColumnKinds(moments.kinds, declared.facts, moments.table.types)
            offered = candidate_facts(list(columns.values()), self.counts, declared.fact_names, kinds)
            candidates = new_column_facts(offered, declared.facts)
            self._column_truth = column_values(candidates, columns, len(moments))
        self.start = replace(declared, facts=[*declared.facts, *candidates])

    def require_two_labels(self) -> None:
        if len(np.unique(self.state[self._is_labelled])) < 2:
            raise InputError(f"{self.moments.table.name}: the training rows have fewer than two labels. Check `split`.")

    def truth(self, measured: Supplied) -> np.ndarray:
        """(moment, fact) by the table's labels, NaN where there is none."""
        unlabelled = dict.fromkeys(self.declared.fact_names, np.full(len(self.moments), np.nan))
        values = self._values({**unlabelled, **self.moments.facts, **measured}, fill_unknown=False)
        return values.astype(np.float32)

    def values(self, supplied: Supplied) -> np.ndarray:
        """(moment, fact) over the facts of `start`, with priors for unknown ones."""
        return self._values(supplied, fill_unknown=True)

    def examples(self, supplied: Supplied, among: np.ndarray | None = None) -> Examples:
        chosen = self._is_labelled if among is None else self._is_labelled & among
        return Examples(self.values(supplied), self.counts, self._groups).rows(chosen)

    def learn(self, supplied: Supplied, hints: Sequence[Rule] = (), among: np.ndarray | None = None) -> LearnedRules:
        return self.learn_from(self.start, self.examples(supplied, among), hints)

    def learn_from(self, start: RuleSet, examples: Examples, hints: Sequence[Rule] = ()) -> LearnedRules:
        log.info("Searching for rules")
        return LearnedRules(self._learner(start, examples, self.settings, hints), start, examples)

    def learn_with_windows(
        self, learned: LearnedRules, supplied: Supplied, lengths: Sequence[float] | None
    ) -> LearnedRules:
        """Learn again with window facts on offer, and keep the result if they help."""
        if np.isnan(self.moments.time).any():
            return learned
        first_rules = without_unused_facts(learned.rules, keep=self.declared.fact_names)
        windows = self._candidate_windows(first_rules, supplied, lengths)
        if not windows:
            return learned
        log.info("Trying facts that look back in time")
        values = fact_values(replace(first_rules, facts=[*first_rules.facts, *windows]), self.moments, supplied)
        window_values = values[self._is_labelled, -len(windows) :]
        is_unknown = np.isnan(window_values)
        priors = np.nansum(window_values, axis=0) / np.maximum((~is_unknown).sum(axis=0), 1)
        windows = [
            replace(fact, prior=round(prior, PRIOR_DECIMALS))
            for fact, prior in zip(windows, priors.tolist(), strict=True)
        ]
        start = replace(self.start, facts=[*self.start.facts, *windows])
        confidence = np.hstack([learned.examples.confidence, _compact(np.where(is_unknown, priors, window_values))])
        examples = replace(learned.examples, confidence=confidence)
        rules = self._learner(start, examples, self.settings, learned.rules.rules)
        uses_windows = any(fact.name in rules.used_facts for fact in windows)
        if uses_windows and windows_help((self.start, learned.examples), (start, examples), self.settings):
            return LearnedRules(rules, start, examples)
        return learned

    def _candidate_windows(self, rules: RuleSet, supplied: Supplied, lengths: Sequence[float] | None) -> list[Fact]:
        """Over each supplied or combined fact, and each column fact that the rules read."""
        if lengths is None:
            lengths = window_lengths(self.moments.time, timelines(self.moments))
        watched = [
            fact.name
            for fact in rules.facts
            if fact.name in supplied or fact.is_combined or (fact.column is not None and fact.name in rules.input_facts)
        ]
        return window_facts(self.start, [name for name in watched if name not in rules.made_for_alarms], lengths)

    def _values(self, supplied: Supplied, *, fill_unknown: bool) -> np.ndarray:
        if not self.declared.facts:
            return self._column_truth
        values = fact_values(self.declared, self.moments, supplied)
        if fill_unknown:
            values = np.where(np.isnan(values), self.declared.priors, values)
        return np.hstack([_compact(values), self._column_truth])


def _compact(values: np.ndarray) -> np.ndarray:
    """Crisp facts stay one byte each: a large table has very many."""
    return values.astype(bool if np.isin(values, (0, 1)).all() else np.float32)
