"""Whether an alarm holds, is open or is clear in one scene, as formulas. `ruleset.alarms` is the reference."""

from collections.abc import Iterable

import numpy as np
import z3

from logipar.ruleset import Alarm, Literal
from logipar.ruleset.unknown import relevant_unknowns
from logipar.symbolic.solver.goals import beats_all_rivals
from logipar.symbolic.solver.search import find_scene
from logipar.symbolic.solver.smt.decisions import Decision
from logipar.symbolic.solver.smt.margins import Margins
from logipar.symbolic.solver.smt.scenes import Scene
from logipar.symbolic.solver.smt.solver import Formula, Solution, holds
from logipar.symbolic.solver.space import SceneSpace


class Verdicts:
    def __init__(self, margins: Margins, scene: Scene) -> None:
        self.decision = Decision(margins, scene)
        self._margins = margins
        self._scene = scene
        self._rules = scene.rules
        self._solver = scene.solver
        may_be_unknown = [np.nan if name in scene.premises.may_be_unknown else 0.0 for name in self._rules.fact_names]
        relevant = relevant_unknowns(self._rules, np.array(may_be_unknown))
        self._to_complete = {self._rules.fact_names[fact] for fact in relevant}
        self._possible: dict[frozenset[int], Formula] = {}
        self._solver.add_correction(self._missed_states)

    def holds(self, alarm: Alarm) -> Formula:
        states = self._states_of(alarm)
        is_so = self._is_given(states) if alarm.state else z3.Not(self.is_possible(states))
        return z3.And(is_so, self._is_met(alarm))

    def is_clear(self, alarm: Alarm) -> Formula:
        states = self._states_of(alarm)
        raising = states if alarm.state else set(range(len(self._rules.states))) - states
        return z3.Not(z3.And(self.is_possible(raising), self._is_met(alarm)))

    def is_possible(self, states: Iterable[int]) -> Formula:
        """That the rules give one of these states, or would for some values of the unknown facts."""
        states = frozenset(states)
        if not self._to_complete:
            return self._is_given(states)
        if states not in self._possible:
            self._possible[states] = self._new_possible(states)
        return self._possible[states]

    def _new_possible(self, states: frozenset[int]) -> Formula:
        """It is true only with a completion that shows it. A solution that has it wrongly false is corrected."""
        completion = self._margins.factory.new_scene()
        decision = Decision(self._margins, completion)
        is_won = self._solver.any_of(decision.wins(state) for state in sorted(states))
        is_open = self._solver.new_formula()
        self._solver.require(z3.Implies(is_open, z3.And(self._is_completed_by(completion), is_won)))
        return z3.Or(self._is_given(states), is_open)

    def _is_completed_by(self, completion: Scene) -> Formula:
        formulas = []
        for fact in self._rules.facts:
            given = self._scene.truth(Literal(fact.name))
            filled = completion.truth(Literal(fact.name))
            if fact.name in self._to_complete:
                formulas += [z3.Or(*filled), *map(z3.Implies, given, filled)]
            elif not fact.is_combined:
                formulas += [one == other for one, other in zip(given, filled, strict=True)]
        return self._solver.all_of(formulas)

    def _missed_states(self, solution: Solution) -> list[Formula]:
        denied = {states: formula for states, formula in self._possible.items() if not holds(solution, formula)}
        if not denied:
            return []
        values = self._scene.values(solution)
        options = dict.fromkeys(relevant_unknowns(self._rules, values), (0, 1))
        if not options:
            return []
        completions = SceneSpace.from_values(self._rules, values, options, self._rules.exclusions)
        corrections = []
        for states, formula in denied.items():
            goal = [beats_all_rivals(self._rules, state) for state in sorted(states)]
            if goal and find_scene(completions, goal, self._solver.deadline) is not None:
                corrections.append(z3.Implies(self._scene.has_values(values), formula))
        return corrections

    def _is_given(self, states: Iterable[int]) -> Formula:
        return self._solver.any_of(self.decision.wins(state) for state in sorted(states))

    def _is_met(self, alarm: Alarm) -> Formula:
        """An unknown literal of `when` counts as met."""
        return self._solver.all_of(z3.Not(self._scene.truth(literal).is_false) for literal in alarm.when)

    def _states_of(self, alarm: Alarm) -> set[int]:
        return set(map(self._rules.state_index, alarm.state or alarm.nobody))
