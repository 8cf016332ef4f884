"""Score tests, which estimate what a new term would gain from derivatives at the present fit.

A term with gradient g and curvature h would get the weight g / h, and lower the loss by g**2 / h / 2. Here the
gradient is that of the log-likelihood, so it has the sign of the weight.

Rough tests hold the other weights fixed, and give a shortlist of terms to add. A stem is a body still being built.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from logipar.training.rules.literals import BIAS, Body, Term, opposite_body, shortened
from logipar.training.rules.logistic import Fit
from logipar.training.rules.penalties import Penalties

# A score test overrates rows that are confidently wrong. This much of the gradient, added to the
# curvature, caps the estimated weight near 1 / _DAMPING.
_DAMPING = 0.12

# Some literals contradict the stem or follow from it, so more are examined than are wanted.
_EXAMINED_PER_WANTED = 4
_EXAMINED_EXTRA = 8

_BEAM_WIDTH = 5
_BEAM_WIDTH_PER_STATE = 2  # with more than two states, when each has a beam of its own
_SINGLE_LITERAL_WIDENING = 4  # with one literal a rule there is one level to search, so it can be wider
_SHORTLISTED_PER_WIDTH = 2  # each level also shortlists the bodies that just missed the beam
_ALWAYS_GROWN_TO = 3  # literals; from there on, a beam ends once a further literal does not raise its best gain
_NEIGHBOURS_PER_STEM = 2
_TINY = 1e-6  # keeps a divisor above zero


class StemDerivatives(NamedTuple):
    """The derivatives for some stems with each further literal, and for the stems alone."""

    gradient: np.ndarray  # (stem, literal)
    curvature: np.ndarray  # (stem, literal)
    gradient_alone: np.ndarray  # (stem,)
    curvature_alone: np.ndarray  # (stem,)


class ScoreTest:
    """Each row's share of the gradient and of the curvature, in float32 for the large matrix products."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        variance = fit.dataset.row_weights * fit.probability * (1 - fit.probability)
        self.row_gradient = fit.residual.astype(np.float32)  # (state, row)
        self.row_curvature = variance.astype(np.float32)  # (state, row)

    def derivatives(self, stems: Sequence[Term]) -> StemDerivatives:
        dataset = self.fit.dataset
        strength = dataset.strengths([body for body, _ in stems])
        states = [state for _, state in stems]
        # Both derivatives go through one matrix product.
        stacked = np.concatenate([strength * self.row_gradient[states], strength * self.row_curvature[states]])
        with_literal, alone = dataset.sums_by_literal(stacked)
        count = len(stems)
        return StemDerivatives(with_literal[:count], with_literal[count:], alone[:count], alone[count:])

    def damped(self, curvature: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The curvature with the ridge and the damping added."""
        return curvature + self.fit.ridge + _DAMPING * np.abs(gradient)


def best_extensions(
    stems: Sequence[Body], gains: np.ndarray, count: int, penalties: Penalties
) -> list[list[tuple[Body, float]]]:
    """For each stem, up to `count` allowed bodies that add a literal to it, with their (stem, literal) `gains`."""
    examined = np.argsort(-gains)[:, : _EXAMINED_PER_WANTED * count + _EXAMINED_EXTRA].tolist()
    return [_first_allowed(stem, examined[index], gains[index], count, penalties) for index, stem in enumerate(stems)]


def _first_allowed(
    stem: Body, literals: Sequence[int], gains: np.ndarray, count: int, penalties: Penalties
) -> list[tuple[Body, float]]:
    if len(stem) >= penalties.max_literals:
        return []
    best = []
    for literal in literals:
        body = penalties.extended(stem, literal)
        if body is not None:
            best.append((body, gains.item(literal)))
            if len(best) == count:
                break
    return best


def candidate_terms(test: ScoreTest, penalties: Penalties, pool: Iterable[Body]) -> list[Term]:
    """Terms that the fit lacks: its own bodies and the pool's for each state, new bodies, and neighbours of its own."""
    fit = test.fit
    shortlist: list[Term] = []
    for body in [*fit.bodies, *pool]:
        shortlist += [(body, state) for state in fit.dataset.scored_states]
    shortlist += _beam_search(test, penalties)
    shortlist += _neighbours(test, penalties)

    # Together with the bias, a weight on "a" is a weight on "not a" too.
    opposites = {(opposite_body(body), state) for body, state in fit.terms if len(body) == 1}
    present = set(fit.terms) | opposites
    return [term for term in dict.fromkeys(shortlist) if term not in present]


def _beam_search(test: ScoreTest, penalties: Penalties) -> Iterator[Term]:
    """Grow new bodies for each state, one literal at a time."""
    states = test.fit.dataset.scored_states
    width = _BEAM_WIDTH if len(states) == 1 else _BEAM_WIDTH_PER_STATE
    if penalties.max_literals == 1:
        width *= _SINGLE_LITERAL_WIDENING
    bias_curvature = test.row_curvature.sum(axis=1) + _TINY

    beam: list[Term] = [(BIAS, state) for state in states]
    best_gain = dict.fromkeys(states, 0.0)
    for length in range(1, penalties.max_literals + 1):
        gains = _extension_gains(test, beam, bias_curvature, allow_negative=penalties.allow_negative)
        found: dict[int, dict[Body, float]] = {}
        extensions = best_extensions([stem for stem, _ in beam], gains, width, penalties)
        for (_, state), of_stem in zip(beam, extensions, strict=True):
            found.setdefault(state, {}).update(of_stem)
        beam = []
        for state, gain_of in found.items():
            ranked = [(body, state) for body in sorted(gain_of, key=lambda body: -gain_of[body])]
            yield from ranked[: _SHORTLISTED_PER_WIDTH * width]
            gain = max(gain_of.values(), default=0.0)
            if length < _ALWAYS_GROWN_TO or gain > best_gain[state]:
                beam += ranked[:width]
            best_gain[state] = max(gain, best_gain[state])
        if not beam:
            return


def _extension_gains(
    test: ScoreTest, stems: Sequence[Term], bias_curvature: np.ndarray, *, allow_negative: bool
) -> np.ndarray:
    """(stem, literal): the estimated gain of each extension as a new term, if only its state's bias adapts."""
    derivatives = test.derivatives(stems)
    gradient = derivatives.gradient if allow_negative else np.maximum(derivatives.gradient, 0)
    states = [state for _, state in stems]
    shared_with_bias = derivatives.curvature / bias_curvature[states, None]
    curvature = np.abs(derivatives.curvature * (1 - shared_with_bias))
    return gradient**2 / test.damped(curvature, gradient) / 2


def _neighbours(test: ScoreTest, penalties: Penalties) -> Iterator[Term]:
    """Bodies that are one literal away from a present one, ranked on the rows where the two differ."""
    stems: list[Term] = []
    originals = []  # for each stem, the index of the stem that is its whole body
    for body, state in test.fit.terms:
        if body:
            original = len(stems)
            for stem in [body, *shortened(body)]:
                stems.append((stem, state))
                originals.append(original)
    if not stems:
        return

    derivatives = test.derivatives(stems)
    gradient = derivatives.gradient - derivatives.gradient_alone[originals, None]
    # The rows where the two differ are those of the neighbour and those of the original, less twice those of both.
    of_original = derivatives.curvature_alone[originals, None]
    of_both = derivatives.curvature[originals]
    curvature = np.abs(derivatives.curvature + of_original - 2 * of_both)
    gains = gradient**2 / test.damped(curvature, gradient)

    extensions = best_extensions([stem for stem, _ in stems], gains, _NEIGHBOURS_PER_STEM, penalties)
    for (stem, state), of_stem in zip(stems, extensions, strict=True):
        for body, _ in of_stem:
            yield body, state
        if stem:
            yield stem, state
