"""`ruleset.timeline.Tracker` as formulas. Times are in ticks, each a whole number of microseconds."""

from collections.abc import Sequence
from typing import NamedTuple

import z3

from logipar.ruleset import RuleSet
from logipar.ruleset.timeline import state_while_waiting
from logipar.symbolic.solver.smt import microseconds
from logipar.symbolic.solver.smt.solver import Formula, Number, Solver
from logipar.symbolic.solver.smt.verdicts import Verdicts


class TrackerState(NamedTuple):
    is_tracked: list[Formula]  # by state
    credits: list[Number]  # by state
    is_on: dict[int, Formula]  # by state with `alarm = true`
    untracked: dict[int, Number]  # it is 0 while the alarm is off, so that the same situation has the same value

    @property
    def memory(self) -> list[z3.ExprRef]:
        return [*self.is_tracked, *self.credits, *self.is_on.values(), *self.untracked.values()]


class TrackerFormulas:
    def __init__(self, rules: RuleSet, solver: Solver, tick: int) -> None:
        self._rules = rules
        self._solver = solver
        self._tick = tick
        self._zero = solver.integer(0)
        self._release = self._ticks(rules.tracking.release)
        self._alarm_states = [index for index, state in enumerate(rules.states) if state.alarm]

    def start(self, verdicts: Verdicts) -> TrackerState:
        is_predicted = self._is_predicted(verdicts)
        is_tracked = list(is_predicted)
        waiting = state_while_waiting(self._rules)
        if waiting is not None:
            is_tracked[waiting] = z3.Or(is_predicted[waiting], self._is_alarm(is_predicted))
            for state in self._alarm_states:
                is_tracked[state] = self._solver.constant(False)
        is_on = {state: is_tracked[state] for state in self._alarm_states}
        return TrackerState(is_tracked, [self._zero] * len(is_tracked), is_on, dict.fromkeys(is_on, self._zero))

    def step(self, before: TrackerState, verdicts: Verdicts, elapsed: Number) -> TrackerState:
        is_predicted = self._is_predicted(verdicts)
        is_open = {
            state: z3.And(verdicts.is_possible([state]), z3.Not(is_predicted[state])) for state in self._alarm_states
        }
        is_tracked, credits = self._follow(before, is_predicted, is_open, elapsed)
        is_on = {}
        untracked = {}
        for state in self._alarm_states:
            seconds = z3.If(is_open[state], before.untracked[state], before.untracked[state] + elapsed)
            goes_on = z3.And(before.is_on[state], z3.Or(is_open[state], seconds < self._release))
            is_on[state] = z3.Or(is_tracked[state], goes_on)
            untracked[state] = z3.If(z3.And(goes_on, z3.Not(is_tracked[state])), seconds, self._zero)
        return TrackerState(is_tracked, credits, is_on, untracked)

    def _follow(
        self, before: TrackerState, is_predicted: Sequence[Formula], is_open: dict[int, Formula], elapsed: Number
    ) -> tuple[list[Formula], list[Number]]:
        predicts_alarm = self._is_alarm(is_predicted)
        tracks_alarm = self._is_alarm(before.is_tracked)
        is_tracked_open = self._solver.any_of(z3.And(before.is_tracked[state], is_open[state]) for state in is_open)
        may_start = z3.And(self._solver.any_of(is_open.values()), z3.Not(tracks_alarm))
        credits = []
        takeovers = []
        stands_still = []
        for index, state in enumerate(self._rules.states):
            if state.alarm:
                is_still = z3.Or(is_open[index], may_start)
                gains = z3.Or(is_predicted[index], z3.And(predicts_alarm, z3.Not(tracks_alarm)))
            else:
                is_still = is_tracked_open
                is_with_predicted = z3.And(z3.Not(predicts_alarm), tracks_alarm)
                gains = z3.And(z3.Or(is_predicted[index], is_with_predicted), z3.Not(is_still))
            old = before.credits[index]
            shrunk = z3.If(old > elapsed, old - elapsed, self._zero)
            credit = z3.If(gains, old + elapsed, z3.If(is_still, old, shrunk))
            credits.append(z3.If(before.is_tracked[index], self._zero, credit))
            has_waited = credit >= self._wait(before.is_tracked, state.name)
            takeovers.append(z3.And(is_predicted[index], z3.Not(before.is_tracked[index]), gains, has_waited))
            stands_still.append(is_still)

        changes = self._solver.any_of(takeovers)
        stays_quiet = z3.Not(z3.Or(tracks_alarm, predicts_alarm))
        is_tracked = [z3.If(changes, new, old) for new, old in zip(is_predicted, before.is_tracked, strict=True)]
        is_reset = [z3.And(changes, z3.Not(z3.And(stays_quiet, is_still))) for is_still in stands_still]
        return is_tracked, [z3.If(resets, self._zero, credit) for resets, credit in zip(is_reset, credits, strict=True)]

    def _is_predicted(self, verdicts: Verdicts) -> list[Formula]:
        return [verdicts.decision.wins(state) for state in range(len(self._rules.states))]

    def _wait(self, is_tracked: Sequence[Formula], new: str) -> Number:
        tracking = self._rules.tracking
        wait = self._ticks(tracking.delay)
        for old, is_old in zip(self._rules.state_names, is_tracked, strict=True):
            if tracking.wait(old, new) != tracking.delay:
                wait = z3.If(is_old, self._ticks(tracking.wait(old, new)), wait)
        return wait

    def _is_alarm(self, is_state: Sequence[Formula]) -> Formula:
        return self._solver.any_of(is_state[state] for state in self._alarm_states)

    def _ticks(self, seconds: float) -> Number:
        return self._solver.integer(microseconds.wait(seconds) // self._tick)
