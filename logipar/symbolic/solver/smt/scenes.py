"""One scene as formulas. Each fact is true, false or, where the premises allow it, unknown."""

from typing import NamedTuple

import numpy as np
import z3

from logipar.ruleset import Fact, Literal, RuleSet
from logipar.symbolic.solver.deadline import Deadline
from logipar.symbolic.solver.premises import Premises
from logipar.symbolic.solver.smt.solver import Formula, Solution, Solver, holds


class Truth(NamedTuple):
    """It is unknown when it is neither."""

    is_true: Formula
    is_false: Formula

    @property
    def is_unknown(self) -> Formula:
        return z3.Not(z3.Or(self.is_true, self.is_false))

    def opposite(self) -> "Truth":
        return Truth(self.is_false, self.is_true)


class Scene:
    """The formulas of one scene's facts."""

    def __init__(self, rules: RuleSet, solver: Solver, premises: Premises) -> None:
        self.rules = rules
        self.solver = solver
        self.premises = premises
        self.variables: list[Formula] = []
        self._truths = {name: self._new_truth(name) for name in rules.fact_names}

    def _new_truth(self, fact: str) -> Truth:
        is_true = self.solver.new_formula()
        self.variables.append(is_true)
        if fact not in self.premises.may_be_unknown:
            return Truth(is_true, z3.Not(is_true))
        is_false = self.solver.new_formula()
        self.variables.append(is_false)
        return Truth(is_true, is_false)

    def truth(self, literal: Literal) -> Truth:
        truth = self._truths[literal.fact]
        return truth.opposite() if literal.negated else truth

    def meets_premises(self) -> Formula:
        true = [self.truth(literal).is_true for literal in self.premises.true]
        not_false = [z3.Not(self.truth(literal).is_false) for literal in self.premises.not_false]
        return self.solver.all_of([*true, *not_false])

    def has_value(self, fact: str, value: float) -> Formula:
        """That the fact is 1, 0 or NaN."""
        truth = self._truths[fact]
        if np.isnan(value):
            return truth.is_unknown
        return truth.is_true if value else truth.is_false

    def has_values(self, values: np.ndarray) -> Formula:
        pairs = zip(self.rules.fact_names, values.tolist(), strict=True)
        return self.solver.all_of(self.has_value(fact, value) for fact, value in pairs)

    def values(self, solution: Solution) -> np.ndarray:
        """The (fact,) scene in a solution."""
        values = np.full(len(self._truths), np.nan)
        for index, truth in enumerate(self._truths.values()):
            if holds(solution, truth.is_true):
                values[index] = 1.0
            elif holds(solution, truth.is_false):
                values[index] = 0.0
        return values


class SceneFactory:
    """Makes scenes that obey the exclusions and the definitions of combined facts. Their windows are left free."""

    def __init__(self, rules: RuleSet, solver: Solver, premises: Premises) -> None:
        # Formulas are slow to build in Python, so they are built once and copied for each scene.
        self.template = Scene(rules, solver, premises)
        self._is_consistent = _is_consistent(self.template)

    def new_scene(self) -> Scene:
        template = self.template
        scene = Scene(template.rules, template.solver, template.premises)
        template.solver.require(self.copied(self._is_consistent, scene))
        return scene

    def copied(self, expression: z3.ExprRef, scene: Scene) -> z3.ExprRef:
        """An expression over the template's facts, over those of `scene`."""
        return z3.substitute(expression, *zip(self.template.variables, scene.variables, strict=True))


def find_scene(rules: RuleSet, premises: Premises, deadline: Deadline) -> np.ndarray | None:
    solver = Solver(deadline)
    scene = SceneFactory(rules, solver, premises).new_scene()
    solution = solver.solve(scene.meets_premises())
    return None if solution is None else scene.values(solution)


def _is_consistent(scene: Scene) -> Formula:
    rules = scene.rules
    formulas = []
    for name in rules.fact_names:
        if name in scene.premises.may_be_unknown:
            formulas.append(z3.Not(z3.And(*scene.truth(Literal(name)))))
    for first, second in rules.exclusions:
        scene.solver.deadline.check()
        formulas.append(z3.Not(z3.And(scene.truth(first).is_true, scene.truth(second).is_true)))
    formulas += [_is_combined(scene, fact) for fact in rules.combined_facts]
    return scene.solver.all_of(formulas)


def _is_combined(scene: Scene, fact: Fact) -> Formula:
    result = scene.truth(Literal(fact.name))
    inputs = [scene.truth(literal) for literal in fact.inputs]
    if not fact.takes_maximum:
        # `all` is false exactly if any of the opposites is true.
        result = result.opposite()
        inputs = [truth.opposite() for truth in inputs]
    some_is_true = scene.solver.any_of(truth.is_true for truth in inputs)
    each_is_false = scene.solver.all_of(truth.is_false for truth in inputs)
    return z3.And(result.is_true == some_is_true, result.is_false == each_is_false)
