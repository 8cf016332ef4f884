"""Moves that add a term, alone or in place of another, ranked by a score test that lets all other weights adapt."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from logipar.training.rules.literals import Body, Term
from logipar.training.rules.logistic import Fit
from logipar.training.rules.moves.candidates import ScoreTest, candidate_terms
from logipar.training.rules.moves.move import Move
from logipar.training.rules.penalties import Penalties

_MOVES_OF_EACH_KIND = 8


class _Estimates(NamedTuple):
    """What a refit with one more term would give, for each candidate term."""

    loss_gain: np.ndarray  # (candidate,): the fall in loss
    theta: np.ndarray  # (candidate, term): the present terms' weights
    variance: np.ndarray  # (candidate, term): the variances of those weights


def additions(fit: Fit, penalties: Penalties, pool: Iterable[Body]) -> list[Move]:
    """The best plain additions, then the best swaps. `pool` holds further bodies to consider."""
    test = ScoreTest(fit)
    candidates = candidate_terms(test, penalties, pool)
    if not candidates:
        return []
    estimates = _estimate(test, candidates, allow_negative=penalties.allow_negative)
    present = set(fit.bodies)
    new_penalty = np.array([penalties.of_weight(body, is_only=body not in present) for body, _ in candidates])
    gain = estimates.loss_gain - new_penalty

    removal_gain = _removal_gains(fit, penalties, estimates)
    replaced = removal_gain.argmax(axis=1)
    swap_gain = gain + removal_gain.max(axis=1)

    moves = []
    for index in _best(gain):
        moves.append(Move(gain[index], added=((candidates[index], 0.0),)))
    for index in _best(swap_gain):
        moves.append(Move(swap_gain[index], removed=(fit.terms[replaced[index]],), added=((candidates[index], 0.0),)))
    return moves


def _estimate(test: ScoreTest, candidates: Sequence[Term], *, allow_negative: bool) -> _Estimates:
    """One Newton step of the enlarged model, for every candidate at once."""
    fit = test.fit
    design = fit.dataset.strengths([body for body, _ in candidates])
    states = np.array([state for _, state in candidates])
    own_state = (np.arange(len(candidates)), states)  # picks each candidate's entry from (candidate, state)

    gradient = (design @ test.row_gradient.T)[own_state]
    if not allow_negative:
        gradient = np.maximum(gradient, 0)

    cross_curvature = fit.cross_curvature(design, states)
    covariance = np.linalg.inv(fit.hessian)
    # (candidate, term): how far each present weight falls for each unit of the candidate's weight.
    adaptation = cross_curvature @ covariance
    # The curvature that the present terms do not account for: the Schur complement of the Hessian.
    curvature = (np.square(design) @ test.row_curvature.T)[own_state] - (adaptation * cross_curvature).sum(axis=1)
    curvature = test.damped(np.maximum(curvature, 0.0), gradient)

    weight = gradient / curvature
    return _Estimates(
        loss_gain=gradient * weight / 2,
        theta=fit.theta - adaptation * weight[:, None],
        variance=np.diag(covariance) + adaptation**2 / curvature[:, None],
    )


def _removal_gains(fit: Fit, penalties: Penalties, estimates: _Estimates) -> np.ndarray:
    """(candidate, term): the gain of removing each present term once the candidate is in, by Wald's test."""
    weight_counts = Counter(body for body, _ in fit.terms)
    saved = np.full(len(fit.terms), -np.inf)  # so that a bias is never removed
    for index, (body, _) in enumerate(fit.terms):
        if body:
            saved[index] = penalties.of_weight(body, is_only=weight_counts[body] == 1)
    lost = estimates.theta**2 / estimates.variance / 2
    return saved - lost


def _best(gain: np.ndarray) -> np.ndarray:
    return np.argsort(-gain)[:_MOVES_OF_EACH_KIND]
