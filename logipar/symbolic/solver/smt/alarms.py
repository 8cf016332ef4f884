"""Whether any of some alarms is on, as formulas: `ruleset.alarms` within their hours. Times are in ticks."""

from collections.abc import Sequence
from typing import NamedTuple

import z3

from logipar.ruleset import Alarm, RuleSet
from logipar.symbolic.solver.smt import microseconds
from logipar.symbolic.solver.smt.solver import Formula, Number, Solver
from logipar.symbolic.solver.smt.tracker import TrackerFormulas, TrackerState
from logipar.symbolic.solver.smt.verdicts import Verdicts


class _Counter(NamedTuple):
    is_on: Formula
    seconds: Number  # the credit while it is off, and the time that it has been clear while it is on


class AlarmsState(NamedTuple):
    is_any_on: Formula
    is_tracked: list[Formula]  # by state; empty if no alarm needs the tracker
    tracker: TrackerState | None
    counters: list[_Counter]  # by declared alarm

    @property
    def memory(self) -> list[z3.ExprRef]:
        of_tracker = self.tracker.memory if self.tracker else []
        return [*of_tracker, *(part for counter in self.counters for part in counter)]


class AlarmFormulas:
    def __init__(self, rules: RuleSet, alarms: Sequence[Alarm], solver: Solver, tick: int) -> None:
        self._solver = solver
        self._tick = tick
        self._zero = solver.integer(0)
        self._declared = [alarm for alarm in alarms if alarm in rules.alarms]
        self._alarm_states = [rules.state_index(alarm.name) for alarm in alarms if alarm not in rules.alarms]
        self._tracker = TrackerFormulas(rules, solver, tick)

    def step(self, before: AlarmsState | None, verdicts: Verdicts, elapsed: Number) -> AlarmsState:
        """`before` is None at the first sample."""
        unstarted = [_Counter(self._solver.constant(False), self._zero)] * len(self._declared)
        pairs = zip(self._declared, before.counters if before else unstarted, strict=True)
        counters = [self._count(alarm, counter, verdicts, elapsed) for alarm, counter in pairs]
        is_on = [counter.is_on for counter in counters]
        if not self._alarm_states:
            return AlarmsState(self._solver.any_of(is_on), [], None, counters)
        if before and before.tracker:
            tracker = self._tracker.step(before.tracker, verdicts, elapsed)
        else:
            tracker = self._tracker.start(verdicts)
        is_on += [tracker.is_on[state] for state in self._alarm_states]
        return AlarmsState(self._solver.any_of(is_on), tracker.is_tracked, tracker, counters)

    def _count(self, alarm: Alarm, before: _Counter, verdicts: Verdicts, elapsed: Number) -> _Counter:
        holds = verdicts.holds(alarm)
        is_clear = verdicts.is_clear(alarm)
        longer = before.seconds + elapsed
        shorter = z3.If(before.seconds > elapsed, before.seconds - elapsed, self._zero)
        starts = z3.And(holds, longer >= microseconds.wait(alarm.delay) // self._tick)
        ends = z3.And(is_clear, longer >= microseconds.wait(alarm.release) // self._tick)
        while_on = z3.If(z3.Or(holds, ends), self._zero, z3.If(is_clear, longer, before.seconds))
        while_off = z3.If(starts, self._zero, z3.If(holds, longer, z3.If(is_clear, shorter, before.seconds)))
        return _Counter(z3.If(before.is_on, z3.Not(ends), starts), z3.If(before.is_on, while_on, while_off))
