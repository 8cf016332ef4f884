"""Model selection where rows are few or rules unsure: the searched rules, a scorecard, or no rules at all.

A scorecard has short rules, mostly of one literal, with shrunken weights. On few rows it beats longer rules.
"""

from dataclasses import replace

import numpy as np

from logipar.model.significance import MAX_P_VALUE_OF_A_LEAD
from logipar.training.rules.chance import shuffle_p_value, sure_rules
from logipar.training.rules.literals import BIAS, Weights, fact_of, is_negated
from logipar.training.rules.logistic import Dataset, Fit
from logipar.training.rules.penalties import Penalties
from logipar.training.rules.problem import Problem
from logipar.training.rules.search import Search

_ROWS_TO_TRUST_NO_ERRORS = 40  # of every state; on fewer, a short rule is often faultless by luck

# The log-loss that a literal must gain on the training rows, to count as more than luck.
_LUCK_IN_A_SCORECARD = 0.8
_LUCK_IN_SEARCHED_RULES = 1.2

# Literals are cheap, and conjunctions dear.
_PER_CONJUNCTION = 3.5
_MAX_LITERALS = 3
_MAX_RIDGE = 2.0
_RIDGE_UPDATES = 3

# The fewer rows lie outside the commonest state, the less any literal can gain, so the search's penalties ease.
_RARE_ROWS = (20, 100)
_PER_LITERAL = (0.25, 0.4)
_SEARCH_RIDGE = (0.4, _MAX_RIDGE)

_ROWS_ADDED_TO_EACH_STATE = 15
_MAX_ODDS_FACTOR = 3


def select_model(problem: Problem, penalties: Penalties, fit: Fit) -> Fit:
    """The chosen model, with its final weights. `fit` is the result of the search."""
    sure = sure_rules(fit, penalties)
    if sure is None and shuffle_p_value(problem) > MAX_P_VALUE_OF_A_LEAD:
        return problem.null_fit()
    if sure is not None and sure.errors == 0 and sure.dataset.counts.sum(axis=1).min() >= _ROWS_TO_TRUST_NO_ERRORS:
        return problem.refit_on_all_rows(sure)

    scorecard = fit_scorecard(problem.dataset, penalties, problem.given_weights)
    if sure is not None:
        if _only_confirms(scorecard, sure, penalties):
            return problem.refit_on_all_rows(sure)
        if replace(penalties, per_literal=_LUCK_IN_SEARCHED_RULES).objective(fit) < scorecard.loss:
            return problem.refit_on_all_rows(fit)
    if not scorecard.bodies:
        return problem.null_fit()
    return favour_rare_states(problem.refit_on_all_rows(scorecard))


def _only_confirms(scorecard: Fit, sure: Fit, penalties: Penalties) -> bool:
    """Whether the scorecard holds the sure rules, and its other rules gain no more than luck would."""
    objective = replace(penalties, per_literal=_LUCK_IN_A_SCORECARD).objective
    return set(sure.bodies) <= set(scorecard.bodies) and objective(sure) <= objective(scorecard)


def fit_scorecard(dataset: Dataset, limits: Penalties, given_weights: Weights) -> Fit:
    """One descent from the given rules. The weights then shrink as far as the data suggest, down to `limits.ridge`."""
    rare_rows = dataset.total_weight - dataset.counts.sum(axis=1).max()
    # Under a weak ridge the search would pair nearby thresholds, with large opposite weights that only fit noise.
    search_ridge = _MAX_RIDGE if _has_thresholds(limits) else float(np.interp(rare_rows, _RARE_ROWS, _SEARCH_RIDGE))
    penalties = replace(
        limits,
        per_literal=float(np.interp(rare_rows, _RARE_ROWS, _PER_LITERAL)),
        per_conjunction=_PER_CONJUNCTION,
        ridge=search_ridge,
        max_literals=min(_MAX_LITERALS, limits.max_literals),
    )
    fit = Search(dataset, penalties).descend_from(given_weights)
    if not fit.bodies:
        return fit
    for _ in range(_RIDGE_UPDATES):
        ridge = float(np.clip(_likeliest_ridge(fit), limits.ridge, _MAX_RIDGE))
        fit = Fit(dataset, fit.weights, ridge).optimise()
    return fit


def favour_rare_states(fit: Fit) -> Fit:
    """The fit with its biases as they would be if each state had a few more rows.

    With shrunken weights alone, a state of few rows would hardly ever have the highest score.
    """
    rows = fit.dataset.counts.sum(axis=1)
    odds_factors = 1 + _ROWS_ADDED_TO_EACH_STATE / np.maximum(rows, 1)
    shifts = np.log(np.minimum(odds_factors, _MAX_ODDS_FACTOR))
    weights = fit.weights
    for state in fit.dataset.scored_states:
        weights[BIAS, state] += shifts[state] - shifts[0]
    return Fit(fit.dataset, weights, fit.ridge)


def _has_thresholds(limits: Penalties) -> bool:
    """Whether one fact implies another, as a column's thresholds do."""
    return any(
        is_negated(literal) and not is_negated(other) and fact_of(other) != fact_of(literal)
        for literal, excluded in enumerate(limits.excludes)
        for other in excluded
    )


def _likeliest_ridge(fit: Fit) -> float:
    """MacKay's update: the number of weights that the data determine, over the sum of their squares."""
    is_rule = np.array([body != BIAS for body, _ in fit.terms])
    variances = np.diag(np.linalg.inv(fit.hessian))[is_rule]
    determined = (1 - fit.ridge * variances).sum()
    return determined / np.square(fit.theta[is_rule]).sum()
