"""Multinomial logistic regression on given rule bodies, fitted by Newton's method."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch

from logipar.training.rules.literals import (
    BIAS,
    NEGATED_LITERALS,
    POSITIVE_LITERALS,
    Body,
    Weights,
    distinct_bodies,
    fact_of,
    is_negated,
)

TRUE_ABOVE = 0.5  # a soft fact or body counts as true above this

_CACHED_BYTES = 2**27
_BYTES_PER_STRENGTH = 4  # float32
_TINY = 1e-30  # keeps a divisor above zero

# Adding one number to every bias changes no probability. A slight ridge keeps the Hessian invertible all the same.
_BIAS_RIDGE = 1e-3
_MAX_NEWTON_STEPS = 60
_SEARCH_TOLERANCE = 0.01  # in log-loss: precise enough to compare two rule sets
_MAX_WEIGHT_CHANGE = 8.0  # in one step, because far from the optimum the curvature misleads
_STEP_LENGTHS = (1.0, 0.4, 0.1, 0.02, 0.002, 0.0)  # the last returns to the starting point
_OPTIMISM = 3  # the loss is taken to fall by at most this many times what Newton's method predicts

_SLSQP_OPTIONS = {"maxiter": 500, "ftol": 1e-9}
_CONSTRAINT_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows to learn from. Rows are the last axis, so that a fact's values lie together in memory."""

    facts: np.ndarray  # (fact, row)
    counts: np.ndarray  # (state, row): the weight of each label
    offset: np.ndarray  # (state, row): the scores of locked rules
    device: str | None = None  # where the search's large matrix products run, if not in NumPy
    _strengths: dict[Body, np.ndarray] = field(default_factory=dict, repr=False)

    @property
    def state_count(self) -> int:
        return len(self.counts)

    @property
    def row_count(self) -> int:
        return self.counts.shape[1]

    @cached_property
    def row_weights(self) -> np.ndarray:
        return self.counts.sum(axis=0)

    @cached_property
    def total_weight(self) -> float:
        """The number of examples that the rows stand for."""
        return self.row_weights.sum()

    @cached_property
    def scored_states(self) -> range:
        """The states that get weights. With two, a weight for one is a weight against the other, so one serves."""
        return range(1, 2) if self.state_count == 2 else range(self.state_count)

    @cached_property
    def is_crisp(self) -> bool:
        """Whether every fact is exactly 0 or 1."""
        return bool(((self.facts == 0) | (self.facts == 1)).all())

    def rows(self, chosen: np.ndarray) -> "Dataset":
        return Dataset(
            facts=self.facts[:, chosen].copy(order="C"),
            counts=self.counts[:, chosen].copy(order="C"),
            offset=self.offset[:, chosen].copy(order="C"),
            device=self.device,
        )

    def strength(self, body: Body) -> np.ndarray:
        """(row,): the product of the body's literals. The result is cached, so it must not be changed."""
        cached = self._strengths.get(body)
        if cached is not None:
            return cached
        if not body:
            return np.ones(self.row_count, dtype=np.float32)
        if _BYTES_PER_STRENGTH * self.row_count * len(self._strengths) > _CACHED_BYTES:
            self._strengths.clear()
        strength = self.strength(body[:-1]) * self._truth(body[-1])
        self._strengths[body] = strength
        return strength

    def strengths(self, bodies: Sequence[Body]) -> np.ndarray:
        """(body, row)."""
        return np.array([self.strength(body) for body in bodies]).reshape(len(bodies), self.row_count)

    def share_where_true(self, body: Body) -> float:
        """The share of a body's total strength that comes from rows on which each of its literals is true."""
        if self.is_crisp:
            return 1.0
        weighted = self.strength(body) * self.row_weights
        is_true = np.all([self.strength((literal,)) > TRUE_ABOVE for literal in body], axis=0)
        return float(weighted[is_true].sum() / max(weighted.sum(), _TINY))

    def sums_by_fact(self, values: np.ndarray) -> np.ndarray:
        """Sum (any, row) values over the rows where each fact is true, giving (any, fact)."""
        if self.device is None:
            return values @ self.facts.T
        on_device = torch.from_numpy(values).to(self.device)
        return (on_device @ self._facts_on_device.T).cpu().numpy()

    def sums_by_literal(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sum (any, row) values over the rows where each literal is true, (any, literal), and over all rows, (any,).

        One matrix product thereby scores every way to add a literal to each of many bodies.
        """
        overall = values.sum(axis=1)
        sums = np.empty((len(values), 2 * len(self.facts)), dtype=np.float32)
        sums[:, POSITIVE_LITERALS] = self.sums_by_fact(values)
        sums[:, NEGATED_LITERALS] = overall[:, None] - sums[:, POSITIVE_LITERALS]
        return sums, overall

    def _truth(self, literal: int) -> np.ndarray:
        fact = self.facts[fact_of(literal)].astype(np.float32, copy=False)
        return 1 - fact if is_negated(literal) else fact

    @cached_property
    def _facts_on_device(self) -> torch.Tensor:
        return torch.from_numpy(self.facts).to(self.device)


class Fit:
    """Terms with their weights, and how well they predict a dataset. The first terms are the biases."""

    theta: np.ndarray  # (term,): the weights
    score: np.ndarray  # (state, row)
    probability: np.ndarray  # (state, row)
    residual: np.ndarray  # (state, row): observed counts minus expected counts
    log_loss: float  # summed over the rows
    loss: float  # the log-loss plus the ridge penalty
    hessian: np.ndarray  # (term, term), of the loss; only `optimise` sets it

    def __init__(self, dataset: Dataset, weights: Weights, ridge: float) -> None:
        biases = {(BIAS, state): 0.0 for state in dataset.scored_states}
        weights = biases | weights
        self.dataset = dataset
        self.ridge = ridge
        self.terms = list(weights)
        self.states = np.array([state for _, state in self.terms])
        self._design = dataset.strengths([body for body, _ in self.terms]).astype(float)  # (term, row)
        self._ridges = np.array([ridge if body else _BIAS_RIDGE for body, _ in self.terms])
        self._scores_for = np.arange(dataset.state_count)[:, None] == self.states  # (state, term)
        self._set_theta(np.array(list(weights.values())))

    @property
    def weights(self) -> Weights:
        return dict(zip(self.terms, self.theta.tolist(), strict=True))

    @cached_property
    def bodies(self) -> list[Body]:
        return distinct_bodies(self.terms)

    @property
    def errors(self) -> float:
        """The total weight of the labels that differ from the state with the highest score."""
        is_wrong = np.arange(self.dataset.state_count)[:, None] != self.score.argmax(axis=0)
        return float((self.dataset.counts * is_wrong).sum())

    def weights_without(self, body: Body) -> Weights:
        return {term: weight for term, weight in self.weights.items() if term[0] != body}

    def optimise(self, *, target_loss: float = np.inf, tolerance: float = _SEARCH_TOLERANCE) -> "Fit":
        """Minimise the loss, in place. This gives up early once the loss will plainly stay above `target_loss`."""
        for _ in range(_MAX_NEWTON_STEPS):
            gradient = self._gradient()
            self.hessian = self.cross_curvature(self._design, self.states) + np.diag(self._ridges)
            step = np.linalg.solve(self.hessian, gradient)
            predicted_gain = gradient @ step / 2
            if predicted_gain < tolerance or self.loss - _OPTIMISM * predicted_gain > target_loss:
                break
            improved = self._line_search(step)
            if not improved:
                break
        return self

    def optimise_subject_to(self, matrix: np.ndarray, lower_bounds: np.ndarray) -> bool:
        """Minimise the loss where `matrix @ theta >= lower_bounds`, in place. Return whether the bounds were met."""
        from scipy.optimize import LinearConstraint, minimize

        def mean_loss_and_gradient(theta: np.ndarray) -> tuple[float, np.ndarray]:
            self._set_theta(theta)
            return self.loss / self.dataset.total_weight, self._gradient() / self.dataset.total_weight

        result = minimize(
            mean_loss_and_gradient,
            self.theta,
            jac=True,
            method="SLSQP",
            constraints=LinearConstraint(matrix, lower_bounds),
            options=_SLSQP_OPTIONS,
        )
        self._set_theta(result.x)
        return bool((matrix @ self.theta >= lower_bounds - _CONSTRAINT_TOLERANCE).all())

    def cross_curvature(self, design: np.ndarray, states: np.ndarray) -> np.ndarray:
        """(other, term): the second derivatives of the log-loss between other terms and this fit's own.

        The other terms have the (other, row) strengths `design`, and score for the (other,) `states`.
        """
        probability = self.probability
        row_weights = self.dataset.row_weights
        if self.dataset.state_count == 2:
            weighted = self._design * (row_weights * probability[0] * probability[1])
            return design @ weighted.T.astype(design.dtype, copy=False)
        # The softmax has the derivative p[state] * ((state == other) - p[other]).
        weighted = design * (row_weights * probability).astype(design.dtype, copy=False)[states]
        own = self._design.astype(design.dtype, copy=False)
        expected = own * probability.astype(design.dtype, copy=False)[self.states]
        is_same_state = states[:, None] == self.states
        return is_same_state * (weighted @ own.T) - weighted @ expected.T

    def benefits_of_firing(self) -> np.ndarray:
        """(body, row): how much lower each row's loss is if a rule fires on it than if it does not."""
        position = {body: index for index, body in enumerate([BIAS, *self.bodies])}
        body_of_term = np.array([position[body] for body, _ in self.terms])
        has_term = (np.arange(1, len(position))[:, None] == body_of_term).astype(float)  # (body, term)
        theta = self.theta[:, None]
        probability = self.probability[self.states]
        # The factors by which the softmax's normaliser changes, if the rule's strength becomes 1 or 0.
        if_firing = 1 + has_term @ (probability * (np.exp(theta * (1 - self._design)) - 1))
        if_silent = 1 + has_term @ (probability * (np.exp(-theta * self._design) - 1))
        log_ratio = np.log(np.maximum(if_firing, _TINY) / np.maximum(if_silent, _TINY))
        label_scores = has_term @ (self._scores_for * self.theta).T @ self.dataset.counts
        return label_scores - self.dataset.row_weights * log_ratio

    def _gradient(self) -> np.ndarray:
        by_state = self.residual @ self._design.T
        return self._ridges * self.theta - (by_state * self._scores_for).sum(axis=0)

    def _line_search(self, step: np.ndarray) -> bool:
        """Take the longest part of a Newton step that lowers the loss. Return whether any part did."""
        start = self.theta
        loss_before = self.loss
        step = step * min(1.0, _MAX_WEIGHT_CHANGE / np.abs(step).max())
        for length in _STEP_LENGTHS:
            self._set_theta(start - length * step)
            if self.loss < loss_before:
                return True
        return False

    def _set_theta(self, theta: np.ndarray) -> None:
        """Set the weights, and everything that depends on them but the Hessian."""
        dataset = self.dataset
        self.theta = theta
        self.score = dataset.offset + (self._scores_for * theta) @ self._design
        shifted = self.score - self.score.max(axis=0)
        odds = np.exp(shifted)
        normaliser = odds.sum(axis=0)
        self.probability = odds / normaliser
        self.residual = dataset.counts - dataset.row_weights * self.probability
        self.log_loss = float(dataset.row_weights @ np.log(normaliser) - np.vdot(dataset.counts, shifted))
        self.loss = self.log_loss + float(self._ridges @ theta**2) / 2
