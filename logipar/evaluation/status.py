"""What to show a person of each decision of a timeline: the state, the alarm, and the rule behind them."""

import math
from collections.abc import Set
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logipar.decide import Decision, Subject
from logipar.reasons import Reason, reason_for
from logipar.ruleset import RuleSet, State
from logipar.ruleset.parts import NOT_WATCHED
from logipar.ruleset.words import alarm_label


class Status(NamedTuple):
    time: float  # NaN for a picture that has none
    values: np.ndarray  # (fact,) in the rules' order; NaN is unknown
    predicted: State  # by this moment's facts alone
    alarm: bool
    shown: State  # the tracked state, or the alarm's state, with the alarm's words, for as long as that is on
    is_waiting: bool  # whether an alarm holds, and is waiting out its delay
    reason: Reason | None  # for `shown`, from the last moment that predicted it; or for a waiting alarm
    people_in_alarm: Set[int | None] = frozenset()


class StatusTracker:
    """Takes the decisions of one timeline, in order, and describes the lead of each."""

    def __init__(self, rules: RuleSet) -> None:
        self._rules = rules
        self._reasons: dict[tuple[int | None, str], Reason | None] = {}  # by person and state

    def step(self, time: float, decision: Decision) -> Status:
        rules = self._rules
        lead = decision.lead
        self._reasons = {key: reason for key, reason in self._reasons.items() if decision.subject(key[0])}
        for subject in decision.subjects:
            self._reasons[subject.id, subject.state] = reason_for(rules, subject.values, subject.state)
        alarms = [condition.name for condition in decision.conditions if condition.name != NOT_WATCHED]
        if math.isnan(time):
            alarms = sorted(lead.holding)
        shown = self._alarm_state(alarms[0], lead) if alarms else self._state(lead.tracked_state)
        is_waiting = bool(lead.holding) and not alarms
        return Status(
            time=time,
            values=lead.values,
            predicted=self._state(lead.state),
            alarm=bool(alarms),
            shown=shown,
            is_waiting=is_waiting,
            reason=self._reasons.get((lead.id, lead.state if is_waiting else shown.name)),
            people_in_alarm={condition.person for condition in decision.conditions if condition.name != NOT_WATCHED},
        )

    def _alarm_state(self, name: str, lead: Subject) -> State:
        states = self._rules.alarm(name).state
        state = self._state(lead.state if lead.state in states or not states else states[0])
        return replace(state, label=alarm_label(self._rules, name))

    def _state(self, name: str) -> State:
        return self._rules.states[self._rules.state_index(name)]
