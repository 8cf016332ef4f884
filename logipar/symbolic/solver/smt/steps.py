"""A timeline from its first sample, as formulas, one step after another. Times are in ticks.

A step is one sample. It may come later than the gap allows if nothing changes at it: it then stands for as many equal
samples as fill that time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import z3

from logipar.ruleset import Alarm, Fact, RuleSet
from logipar.ruleset.exclusions import occurrence
from logipar.ruleset.timeline import UNKNOWN_SHARE
from logipar.symbolic.solver.premises import Premises
from logipar.symbolic.solver.smt import microseconds
from logipar.symbolic.solver.smt.alarms import AlarmFormulas, AlarmsState
from logipar.symbolic.solver.smt.decisions import Decision
from logipar.symbolic.solver.smt.margins import Margins
from logipar.symbolic.solver.smt.scenes import Scene, SceneFactory
from logipar.symbolic.solver.smt.solver import Formula, Number, Solver
from logipar.symbolic.solver.smt.verdicts import Verdicts


class _Ages(NamedTuple):
    """What a window remembers. Each time stops just past its limit, so that the same situation has the same value."""

    since_true: Number
    since_long_unknown: Number
    unknown_run: Number  # from the first to the last of the unknown samples that lead up to now


class Step(NamedTuple):
    scene: Scene
    decision: Decision
    time: Number
    meets_premises: Formula
    run: Number  # for how long the premises have held
    ages: dict[str, _Ages]  # by window
    alarms: AlarmsState

    @property
    def memory(self) -> list[z3.ExprRef]:
        """All that later steps depend on, but for the time and the run."""
        return [*self.scene.variables, *(age for ages in self.ages.values() for age in ages), *self.alarms.memory]


class Steps:
    def __init__(
        self, rules: RuleSet, premises: Premises, alarms: Sequence[Alarm], solver: Solver, *, tick: int, gap: int | None
    ) -> None:
        """`tick` is in microseconds and divides every time in the rules. `gap` is in ticks, or None for any."""
        self.steps: list[Step] = []
        self._windows = [fact for fact in rules.facts if fact.is_window]
        self._solver = solver
        self._tick = tick
        self._gap = gap
        self._factory = SceneFactory(rules, solver, premises)
        self._margins = Margins(self._factory)
        self._alarms = AlarmFormulas(rules, alarms, solver, tick)
        self._zero = solver.integer(0)

    def add(self) -> Step:
        before = self.steps[-1] if self.steps else None
        elapsed = self._solver.new_integer() if before else self._zero
        scene = self._factory.new_scene()
        verdicts = Verdicts(self._margins, scene)
        meets_premises = scene.meets_premises()
        ages = {window.name: self._define_window(window, scene, before, elapsed) for window in self._windows}
        alarms = self._alarms.step(before.alarms if before else None, verdicts, elapsed)
        step = Step(scene, verdicts.decision, self._zero, meets_premises, self._zero, ages, alarms)
        if before:
            run = z3.If(z3.And(before.meets_premises, meets_premises), before.run + elapsed, self._zero)
            step = step._replace(time=before.time + elapsed, run=run)
            self._require_spacing(before, step, elapsed)
        self.steps.append(step)
        return step

    def _require_spacing(self, before: Step, step: Step, elapsed: Number) -> None:
        self._solver.require(elapsed >= 1)
        if self._gap is not None:
            old = [*before.scene.variables, *before.alarms.is_tracked]
            new = [*step.scene.variables, *step.alarms.is_tracked]
            is_unchanged = self._solver.all_of(one == other for one, other in zip(old, new, strict=True))
            self._solver.require(z3.Or(elapsed <= self._gap, is_unchanged))

    def _define_window(self, window: Fact, scene: Scene, before: Step | None, elapsed: Number) -> _Ages:
        occurred, literal, seconds = occurrence(window)
        result = scene.truth(occurred)
        seen = scene.truth(literal)
        too_old = self._just_past(seconds)
        if before:
            old = before.ages[window.name]
        else:
            # `held` is false until its span has passed, as if its literal had been false just before the start.
            waits = 0 if window.takes_maximum else microseconds.wait(seconds) // self._tick
            old = _Ages(too_old - waits, too_old, self._zero)
        since_true = z3.If(seen.is_true, self._zero, _at_most(old.since_true + elapsed, too_old))
        self._solver.require(result.is_true == (since_true < too_old))
        if window.name not in scene.premises.may_be_unknown:
            return old._replace(since_true=since_true)

        too_long = self._just_past(UNKNOWN_SHARE * seconds)
        was_unknown = before.scene.truth(literal).is_unknown if before else self._solver.constant(False)
        run = z3.If(z3.And(was_unknown, seen.is_unknown), _at_most(old.unknown_run + elapsed, too_long), self._zero)
        since_long_unknown = z3.If(run == too_long, self._zero, _at_most(old.since_long_unknown + elapsed, too_old))
        has_unknown = z3.Or(seen.is_unknown, since_long_unknown < too_old)
        self._solver.require(result.is_false == z3.Not(z3.Or(result.is_true, has_unknown)))
        return _Ages(since_true, since_long_unknown, run)

    def _just_past(self, seconds: float) -> Number:
        return self._solver.integer(microseconds.span(seconds) // self._tick + 1)


def _at_most(number: Number, limit: Number) -> Number:
    return z3.If(number < limit, number, limit)
