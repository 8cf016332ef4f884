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


def in_events(old: RuleSet, moments: Moments, values: np.ndarray) -> list[RequiredStates]:
    """Of each labelled event, the moments that were clearly a state of its alarm, or else its clearer half."""
    label = moments.state_indices(old.states)
    events = labelled_events(old, moments)
    by_counter = []
    for states in states_by_counter(old):
        required = RequiredStates.of(old, values, states)
        margins = required.margins(old)
        chosen = [np.zeros(0, dtype=int)]
        for event in events:
            own = event[np.isin(label[event], states)]
            if len(own):
                least = np.clip(np.median(margins[own]), MARGIN, _CLEAR_MARGIN)
                chosen.append(own[margins[own] >= least])
        by_counter.append(required.take(np.concatenate(chosen)))
    return by_counter


def states_by_counter(rules: RuleSet) -> list[list[int]]:
    """The states that can stand in for each other: all with `alarm = true`, or those of one enabled alarm."""
    together = [index for index, state in enumerate(rules.states) if state.alarm]
    declared = [list(map(rules.state_index, alarm.state)) for alarm in rules.alarms if alarm.enabled]
    return [states for states in [together, *declared] if states]
