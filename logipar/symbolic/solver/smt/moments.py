"""Every moment that some timeline can reach, and perhaps a few more. What cannot happen here is proved not to.

A window that is not false has a *witness*: an earlier sample in it at which its literal was not false. The witness
obeys the constraints and each window that looks back over it, and it meets the premises if it is within their run.
Other samples are left out, which can only allow more. A `held` window needs no witness until its span has passed.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import z3

from logipar.ruleset import Alarm, Fact, RuleSet
from logipar.ruleset.exclusions import occurrence
from logipar.symbolic.solver.deadline import Deadline
from logipar.symbolic.solver.goals import check_goal, outside
from logipar.symbolic.solver.premises import Premises
from logipar.symbolic.solver.smt import microseconds
from logipar.symbolic.solver.smt.margins import Margins
from logipar.symbolic.solver.smt.scenes import Scene, SceneFactory
from logipar.symbolic.solver.smt.solver import Formula, Number, Solver
from logipar.symbolic.solver.smt.verdicts import Verdicts

_MAX_WITNESSES = 300  # windows over windows multiply them; leaving some out only allows more


class _Sample(NamedTuple):
    scene: Scene
    time: Number  # in microseconds from the first sample of the premises' run
    is_present: Formula  # a window that is false needs no witness


class PossibleMoments:
    """The moments at which the premises are met, after any history."""

    def __init__(self, rules: RuleSet, premises: Premises, deadline: Deadline) -> None:
        self._rules = rules
        self._solver = Solver(deadline)
        self._factory = SceneFactory(rules, self._solver, premises)
        self._windows = [fact for fact in rules.facts if fact.is_window]
        self._meets_premises = self._factory.template.meets_premises()

        always = self._solver.constant(True)
        self._now = _Sample(self._factory.new_scene(), self._solver.new_real(), always)
        self._is_in_run = self._solver.new_formula()  # without it the premises say nothing
        self._solver.require(self._now.time >= 0)
        self._require_premises(self._now)
        self._verdicts = Verdicts(Margins(self._factory), self._now.scene)
        self._decision = self._verdicts.decision
        if self._windows:
            self._first_time = self._solver.new_real()  # of the timeline's first sample
            self._start = _Sample(self._factory.new_scene(), z3.RealVal(0, self._solver.context), always)
            self._require_premises(self._start)
            self._require_own_windows(self._start)
            self._require_own_windows(self._now)
            self._require_seen_by(self._now, self._start)
            self._add_witnesses()

    def any_scene(self) -> np.ndarray | None:
        return self._find(self._solver.constant(True))

    def include(self, scene: np.ndarray) -> bool:
        return self._solver.solve(self._is_in_run, self._now.scene.has_values(scene)) is not None

    def can_ever_give(self, state: int) -> bool:
        """Whether the state can win at all, premises aside."""
        return self._solver.solve(self._decision.wins(state)) is not None

    def can_ever_hold(self, alarm: Alarm) -> bool:
        """Whether the alarm can hold at all, premises aside."""
        return self._solver.solve(self._verdicts.holds(alarm)) is not None

    def possible_until(self, state: int) -> float:
        """The time from which the state can no longer win."""
        return self._until(self._decision.wins(state))

    def may_not_hold_until(self, alarms: Sequence[Alarm]) -> float:
        """The time from which one of the alarms holds at every sample."""
        return self._until(z3.Not(self._solver.any_of(map(self._verdicts.holds, alarms))))

    def may_not_be_clear_until(self, alarms: Sequence[Alarm]) -> float:
        """The time from which none of the alarms holds or is left open by unknown facts."""
        return self._until(z3.Not(self._solver.all_of(map(self._verdicts.is_clear, alarms))))

    def _until(self, goal: Formula) -> float:
        """The microseconds of the premises' run from which the goal is never met. It may be 0 or infinite."""
        spans = microseconds.window_spans(self._rules)
        unit = microseconds.decimal_unit(spans)

        def is_possible_after(units: int) -> bool:
            return self._solver.solve(self._is_in_run, goal, self._now.time >= units * unit) is not None

        if not is_possible_after(0):
            return 0
        possible = 0
        impossible = sum(spans) // unit + 1  # no window then reaches back to before the run
        if is_possible_after(impossible):
            return math.inf
        while impossible - possible > 1:
            middle = (possible + impossible) // 2
            if is_possible_after(middle):
                possible = middle
            else:
                impossible = middle
        return impossible * unit

    def scene_outside(self, allowed: list[int]) -> np.ndarray | None:
        """A scene whose state is not one of the allowed, if there is one."""
        return self._find(self._decision.is_outside(allowed))

    def worst_scene(self, allowed: list[int]) -> np.ndarray | None:
        """The scene that breaks `allowed` by most or, if none does, comes nearest to it."""
        rules = self._rules
        solver = self._solver
        goal = outside(rules, allowed)
        kind = self._decision.is_outside(allowed)
        worst = self._find(kind)
        if worst is None:
            kind = solver.constant(True)
            worst = self._find(kind)
        while worst is not None:
            target = float(check_goal(goal, worst[None]).margin[0])
            is_worse = solver.any_of(
                solver.all_of(self._decision.leads_by_more_than(state, rival, target) for _, state, rival in leads)
                for leads in goal
            )
            worse = self._find(z3.And(kind, is_worse))
            if worse is None:
                break
            worst = worse
        return worst

    def _find(self, goal: Formula) -> np.ndarray | None:
        solution = self._solver.solve(self._is_in_run, goal)
        return None if solution is None else self._now.scene.values(solution)

    def _add_witnesses(self) -> None:
        # Each entry is a window, and the samples from the present one back to the one at which it needs a witness.
        pending = deque((window, [self._now]) for window in self._windows)
        for _ in range(_MAX_WITNESSES):
            if not pending:
                return
            window, later_samples = pending.popleft()
            witness = self._add_witness(window, later_samples[-1])
            for later in [self._start, *later_samples]:
                self._require_seen_by(later, witness)
            read = self._rules.with_inputs([window.inputs[0].fact], through_windows=False)
            pending.extend((inner, [*later_samples, witness]) for inner in self._windows if inner.name in read)

    def _add_witness(self, window: Fact, sample: _Sample) -> _Sample:
        solver = self._solver
        occurred, literal, seconds = occurrence(window)
        result = sample.scene.truth(occurred)
        is_present = z3.And(sample.is_present, z3.Not(result.is_false), z3.Not(self._is_early(window, sample)))
        witness = _Sample(self._factory.new_scene(), solver.new_real(), is_present)
        self._require_premises(witness)
        self._require_own_windows(witness)

        seen = witness.scene.truth(literal)
        is_same_sample = solver.all_of(
            one == other for one, other in zip(seen, sample.scene.truth(literal), strict=True)
        )
        explains = [
            witness.time <= sample.time,
            witness.time >= sample.time - microseconds.span(seconds),
            z3.Implies(witness.time == sample.time, is_same_sample),
            z3.Not(seen.is_false),
            seen.is_true == result.is_true,
        ]
        solver.require(z3.Implies(is_present, solver.all_of(explains)))
        return witness

    def _is_early(self, window: Fact, sample: _Sample) -> Formula:
        """That it is a `held` window whose span has not yet passed."""
        if window.takes_maximum:
            return self._solver.constant(False)
        return sample.time - self._first_time < microseconds.wait(occurrence(window).seconds)

    def _require_own_windows(self, sample: _Sample) -> None:
        formulas = [sample.time >= self._first_time]
        for window in self._windows:
            occurred, literal, _ = occurrence(window)
            result = sample.scene.truth(occurred)
            formulas.append(z3.Implies(self._is_early(window, sample), result.is_true))
            formulas.append(z3.Implies(result.is_false, sample.scene.truth(literal).is_false))
        self._solver.require(z3.Implies(sample.is_present, self._solver.all_of(formulas)))

    def _require_premises(self, sample: _Sample) -> None:
        is_bound = z3.And(self._is_in_run, sample.is_present, sample.time >= 0)
        self._solver.require(z3.Implies(is_bound, self._factory.copied(self._meets_premises, sample.scene)))

    def _require_seen_by(self, later: _Sample, earlier: _Sample) -> None:
        """Each window of `later` that reaches `earlier` counts a true literal there. It may pass over an unknown."""
        age = later.time - earlier.time
        formulas = []
        for window in self._windows:
            occurred, literal, seconds = occurrence(window)
            result = later.scene.truth(occurred)
            seen = earlier.scene.truth(literal)
            is_counted = z3.Implies(seen.is_true, result.is_true)
            formulas.append(z3.Implies(age <= microseconds.span(seconds), is_counted))
        is_earlier = z3.And(later.is_present, earlier.is_present, age >= 0)
        self._solver.require(z3.Implies(is_earlier, self._solver.all_of(formulas)))
