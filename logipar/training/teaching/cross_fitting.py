"""Heads for new facts, and each fact's value at each moment by heads that were trained without that moment.

Heads are surer of their own training pictures than they will be of any other. So the calibration, the reported scores
and the rules all rest on the values that were left out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from logipar.perception.taught.evidence import Evidence
from logipar.perception.taught.facts import read_facts
from logipar.perception.taught.heads import TaughtHeads, Weights
from logipar.progress import track
from logipar.ruleset import Rule
from logipar.training.settings import RuleSettings
from logipar.training.teaching.end_to_end import StateLabels, train_end_to_end
from logipar.training.teaching.first_fit import best_region, fit_line
from logipar.training.teaching.folds import Grouping
from logipar.training.teaching.plan import Target

_LEAST_SLOPE = 0.1  # a fact that fails on the labels left out stays near its prior, and is never turned round
_MOST_LOGIT = 12.0


class CrossFitted(NamedTuple):
    heads: TaughtHeads  # trained on every label: the targets', then the measured facts'
    left_out: dict[str, np.ndarray]  # each of those facts at each moment
    unit: str  # what was left out whole
    hints: list[Rule]


def cross_fit(
    targets: Sequence[Target],
    measured: TaughtHeads,
    evidence: Evidence,
    grouping: Grouping,
    states: StateLabels | None,
    settings: RuleSettings,
) -> CrossFitted:
    def fit(is_left_out: np.ndarray) -> tuple[TaughtHeads, list[Rule]]:
        shown = [target._replace(truth=np.where(is_left_out, np.nan, target.truth)) for target in targets]
        shown_states = None if states is None else states.without(is_left_out)
        return fit_heads(shown, measured, evidence, grouping, shown_states, settings)

    heads, hints = fit(np.zeros(len(evidence.is_empty), dtype=bool))
    values, _ = read_facts(heads, evidence)
    unit = ""
    if targets:
        facts = [target.truth for target in targets if target.state is None]
        looks = [target.truth for target in targets if target.state is not None]
        folds = grouping.folds(facts, looks)
        unit = folds.unit
        masks = folds.left_out()
        for is_left_out in track(masks, "Testing the facts on labels left out", len(masks)):
            values[is_left_out], _ = read_facts(fit(is_left_out)[0], evidence.take(is_left_out))
    for column, target in enumerate(targets):
        values[:, column] = _calibrate(heads.weights, column, values[:, column], target.truth)
    return CrossFitted(heads, dict(zip(heads.facts, values.T, strict=True)), unit, hints)


def fit_heads(
    targets: Sequence[Target],
    measured: TaughtHeads,
    evidence: Evidence,
    grouping: Grouping,
    states: StateLabels | None,
    settings: RuleSettings,
) -> tuple[TaughtHeads, list[Rule]]:
    """Each target by itself first, and then all together. The heads are not calibrated."""
    regions = {}
    weights = Weights.untrained(len(targets), evidence.features.shape[-1])
    with threadpool_limits(1, user_api="blas"):  # the matrices are small
        for row, target in enumerate(targets):
            regions[target.name] = best_region(evidence, target.truth, target.regions, grouping)
            weights.weight[row], weights.bias[row] = fit_line(evidence, target.truth, regions[target.name])
    first = TaughtHeads.joined([TaughtHeads(regions, weights), measured])
    truth = np.full((len(evidence.is_empty), len(first.facts)), np.nan)
    for column, target in enumerate(targets):
        truth[:, column] = target.truth
    return train_end_to_end(first, evidence, truth, states, settings)


def _calibrate(weights: Weights, row: int, confidence: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Platt scaling, folded into the head in place. The result is the calibrated confidence."""
    is_read = confidence > 0  # not unknown, nor false because nobody is there
    logits = logit(confidence).clip(-_MOST_LOGIT, _MOST_LOGIT)
    is_counted = is_read & ~np.isnan(truth)
    is_true = truth[is_counted] > 0.5
    if is_true.all() or not is_true.any():
        return confidence
    line = LogisticRegression().fit(logits[is_counted, None], is_true)
    slope = line.coef_.item()
    offset = line.intercept_.item()
    if slope < _LEAST_SLOPE:
        slope = _LEAST_SLOPE
        offset = logit(is_true.mean()) - slope * logits[is_counted].mean()
    weights.weight[row] *= slope
    weights.bias[row] = slope * weights.bias[row] + offset
    return np.where(is_read, expit(slope * logits + offset), confidence)
