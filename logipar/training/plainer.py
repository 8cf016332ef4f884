"""Shedding literals that lower the log-loss and yet make their rule no more often right.

Where two sure rules overlap, a wrong label or a misread fact is very costly, and the search adds a literal
just to keep them apart. A reader would take that literal for a condition.
"""

import numpy as np

from logipar.training.logistic import Body, Fit
from logipar.training.moves import shortened
from logipar.training.prices import Prices
from logipar.training.search import Search

_SURE = 0.8  # the least precision of a rule that is shortened
_PRECISION_LOST = 0.04
_ERRORS_ADDED = 0.07  # as a share of the errors made already, so a faultless fit stays faultless


def plainer(fit: Fit, prices: Prices) -> Fit:
    search, most_errors = Search(fit.evidence, prices), fit.errors * (1 + _ERRORS_ADDED)
    while True:
        for body, stem in _needless_literals(fit, prices):
            weights = {(stem if each == body else each, state): weight for (each, state), weight in fit.weights.items()}
            if (other := search.start(weights)).errors <= most_errors:
                fit = other
                break
        else:
            return fit


def _needless_literals(fit: Fit, prices: Prices) -> list[tuple[Body, Body]]:
    """Bodies, each with a shorter one that is about as precise. The least loss of precision comes first."""
    evidence, found = fit.evidence, []
    for body in (body for body in fit.bodies if len(body) > 1 and body not in prices.given):
        state = np.argmax([fit.weights.get((body, state), 0.0) for state in range(len(evidence.counts))])
        stems = shortened(body)
        fires = evidence.strengths([body, *stems]) > 0.5
        own, *others = fires @ evidence.counts[state] / np.maximum(fires @ evidence.total, 1e-12)
        least = max(_SURE, own - _PRECISION_LOST)
        found += [(own - other, body, stem) for stem, other in zip(stems, others, strict=True) if other >= least]
    return [(body, stem) for _, body, stem in sorted(found)]
