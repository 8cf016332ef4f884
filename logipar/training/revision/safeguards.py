"""The scenes in which corrected rules must still give what the old ones gave.

A proof is about facts that are exactly true or false. Corrections could meet it there and nowhere else, and so lose
every alarm that a camera would raise.
"""

import numpy as np

from logipar.data.tables.moments import Moments
from logipar.ruleset import RuleSet
from logipar.symbolic.queries.properties import Property
from logipar.training.revision import rehearsal
from logipar.training.revision.mistakes import labelled_events
from logipar.training.rules.cutting_planes import MARGIN, RequiredStates

# Where the old rules led by less than this in an event, they doubted, and a correction may decide otherwise.
_CLEAR_MARGIN = 2.0


def near_premises(old: RuleSet, claim: Property, scenes: np.ndarray) -> RequiredStates:
    """Those scenes that only just meet the premises, and in which the old rules agreed with the property."""
    required = RequiredStates.of(old, rehearsal.barely_meeting(old, scenes, claim), claim.allowed_states(old))
    return required.take(required.margins(old) >= MARGIN)


def in_events(old: RuleSet, moments: Moments, values: np.ndarray) -> RequiredStates:
    """Of each labelled event, the moments that were clearly an alarm state, or else its clearer half."""
    alarm_states = [index for index, state in enumerate(old.states) if state.alarm]
    required = RequiredStates.of(old, values, alarm_states)
    margins = required.margins(old)
    chosen = [np.zeros(0, dtype=int)]
    for event in labelled_events(old, moments):
        least = np.clip(np.median(margins[event]), MARGIN, _CLEAR_MARGIN)
        chosen.append(event[margins[event] >= least])
    return required.take(np.concatenate(chosen))
