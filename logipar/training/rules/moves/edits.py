"""Moves that add, drop or swap one literal of a rule, and leave its weights as they are.

With the weights held, the change in loss is exact for crisp facts. A score test would be far off where the fit is sure.
"""

from typing import NamedTuple

import numpy as np

from logipar.training.rules.literals import Body, shortened
from logipar.training.rules.logistic import Fit
from logipar.training.rules.moves.candidates import best_extensions
from logipar.training.rules.moves.move import Move
from logipar.training.rules.penalties import Penalties

_EXTENSIONS_PER_STEM = 3


class _Stem(NamedTuple):
    """A rule's body, whole or with one literal dropped. Adding a literal to it extends the rule or swaps one."""

    original: Body
    literals: Body


def literal_edits(fit: Fit, penalties: Penalties) -> list[Move]:
    """The most useful edits of each rule."""
    weights = fit.weights
    bodies = fit.bodies
    if not bodies:
        return []

    stems = []
    row_benefits = []
    for body, where_it_fires in zip(bodies, fit.benefits_of_firing().astype(np.float32), strict=True):
        for literals in [body, *shortened(body)]:
            stems.append(_Stem(body, literals))
            row_benefits.append(where_it_fires * fit.dataset.strength(literals))
    with_literal, alone = fit.dataset.sums_by_literal(np.array(row_benefits))
    current_benefit = {body: float(alone[stems.index(_Stem(body, body))]) for body in bodies}
    extensions = best_extensions([stem.literals for stem in stems], with_literal, _EXTENSIONS_PER_STEM, penalties)

    moves = []
    for index, (body, literals) in enumerate(stems):
        options = [(literals, float(alone[index]))] if literals else []
        options += extensions[index]
        removed = tuple(term for term in fit.terms if term[0] == body)
        for edited, benefit in options:
            if edited == body:
                continue
            # An edit that gives another rule's body merges the two, and those literals are paid for already.
            new_penalty = 0.0 if edited in current_benefit else penalties.of_body(edited)
            saved = penalties.of_body(body) - new_penalty
            gain = benefit - current_benefit[body] + saved
            if gain < penalties.least_gain:
                continue
            added = tuple(((edited, state), weights[body, state]) for _, state in removed)
            moves.append(Move(gain, removed, added))
    return moves
