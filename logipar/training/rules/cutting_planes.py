"""Fitting weights under safety properties: each counterexample that the prover finds becomes a linear constraint."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from logipar.errors import InputError, UndecidedError
from logipar.ruleset import RuleSet
from logipar.ruleset.posterior import scores
from logipar.symbolic.queries.proofs.states import breaking_scene
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline
from logipar.training.rules.literals import Weights
from logipar.training.rules.logistic import Fit
from logipar.training.rules.problem import Problem

MARGIN = 0.25  # asked of each constraint, so that rounding the weights cannot undo it
_MAX_CUTS = 2000


class RequiredStates(NamedTuple):
    scenes: np.ndarray  # (scene, fact)
    is_allowed: np.ndarray  # (scene, state)

    @classmethod
    def of(cls, rules: RuleSet, scenes: np.ndarray, states: Sequence[int]) -> "RequiredStates":
        """The same states are allowed in every scene."""
        is_allowed = np.isin(np.arange(len(rules.states)), states)
        return cls(scenes, np.tile(is_allowed, (len(scenes), 1)))

    def take(self, chosen: np.ndarray) -> "RequiredStates":
        return RequiredStates(self.scenes[chosen], self.is_allowed[chosen])

    def margins(self, rules: RuleSet) -> np.ndarray:
        """(scene,) the best allowed score less the best other one."""
        score = scores(rules, self.scenes)
        best_allowed = np.where(self.is_allowed, score, -np.inf).max(axis=1)
        best_other = np.where(self.is_allowed, -np.inf, score).max(axis=1)
        return best_allowed - best_other


def worst_breaches(rules: RuleSet, required: Sequence[RequiredStates]) -> list[tuple[np.ndarray, list[int]]]:
    """Of each group that the rules break, the scene that they break by most, and the states allowed in it."""
    breaches = []
    for group in required:
        margins = group.margins(rules)
        if len(margins) and margins.min() <= 0:
            worst = margins.argmin()
            breaches.append((group.scenes[worst], np.flatnonzero(group.is_allowed[worst]).tolist()))
    return breaches


class _Cut(NamedTuple):
    """A constraint: in this scene, the leader's score must exceed the rival's by the margin."""

    scene: np.ndarray  # (fact,)
    leader: int
    rival: int


class CuttingPlanes:
    """Fits terms so that the properties hold. The constraints found for one fit are kept for the next."""

    def __init__(self, problem: Problem, properties: Sequence[Property], required: Sequence[RequiredStates]) -> None:
        self._problem = problem
        self._properties = properties
        self._required = required
        self._cuts: list[_Cut] = []

    def fit(self, weights: Weights) -> Fit | None:
        """The best fit of these terms that meets the properties, or None if none was found."""
        fit = Fit(self._problem.full_dataset, weights, self._problem.penalties.ridge).optimise()
        while len(self._cuts) < _MAX_CUTS:
            if self._cuts:
                is_feasible = fit.optimise_subject_to(*self._linear_constraints(fit))
                if not is_feasible:
                    return None
            rules = self._problem.rule_set(fit)
            breaches = [(scene, self._allowed_in(scene, rules)) for scene in counterexamples(rules, self._properties)]
            breaches += worst_breaches(rules, self._required)
            if not breaches:
                return fit
            for scene, allowed in breaches:
                self._cuts += _cuts_for(scene, allowed, rules)
        raise UndecidedError("Undecided: the properties were still not met after many counterexamples.")

    def _allowed_in(self, scene: np.ndarray, rules: RuleSet) -> list[int]:
        claims = _properties_that_apply(rules, self._properties, scene)
        allowed = allowed_states(rules, claims)
        if not allowed:
            raise conflict_error(claims)
        return allowed

    def _linear_constraints(self, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
        """The cuts as a (cut, term) matrix, and the (cut,) lower bounds on its product with the weights."""
        values = np.array([cut.scene for cut in self._cuts])
        scenes = self._problem.unlabelled_dataset(np.where(np.isnan(values), self._problem.start.priors, values))
        leaders = np.array([cut.leader for cut in self._cuts])
        rivals = np.array([cut.rival for cut in self._cuts])

        scores_for_leader = (fit.states == leaders[:, None]).astype(float)
        scores_for_rival = (fit.states == rivals[:, None]).astype(float)
        strengths = scenes.strengths([body for body, _ in fit.terms]).T
        matrix = (scores_for_leader - scores_for_rival) * strengths

        rows = np.arange(len(self._cuts))
        lead_from_locked_rules = scenes.offset[leaders, rows] - scenes.offset[rivals, rows]
        return matrix, MARGIN - lead_from_locked_rules


def _cuts_for(scene: np.ndarray, allowed: Sequence[int], rules: RuleSet) -> list[_Cut]:
    """The allowed state that scores highest in the scene must lead every forbidden state."""
    score = scores(rules, scene[None])[0]
    leader = max(allowed, key=lambda state: score[state])
    return [_Cut(scene, leader, rival) for rival in range(len(score)) if rival not in allowed]


def counterexamples(rules: RuleSet, properties: Iterable[Property]) -> list[np.ndarray]:
    """A (fact,) scene for each property that the rules break.

    A timed property counts as broken by any scene whose state works against it. The tracking is fitted to it later.
    """
    scenes = [breaking_scene(rules, claim, Deadline(TIME_LIMIT)) for claim in properties]
    return [scene for scene in scenes if scene is not None]


def allowed_states(rules: RuleSet, properties: Iterable[Property]) -> list[int]:
    """The states that may win in a scene that meets the premises of all these properties."""
    allowed = set(range(len(rules.states)))
    for claim in properties:
        allowed.intersection_update(claim.allowed_states(rules))
    return sorted(allowed)


def conflict_error(claims: Sequence[Property]) -> InputError:
    names = " and ".join(claim.name for claim in claims)
    return InputError(
        f"The properties {names} conflict: a scene can meet all "
        "their premises, and then no state is allowed. Narrow one, or add a constraint."
    )


def _properties_that_apply(rules: RuleSet, properties: Iterable[Property], scene: np.ndarray) -> list[Property]:
    unknown = {name for name, value in zip(rules.fact_names, scene, strict=True) if np.isnan(value)}
    applying = []
    for claim in properties:
        premises = claim.premises_in(rules)
        if unknown <= premises.may_be_unknown and premises.are_met(rules, scene[None])[0]:
            applying.append(claim)
    return applying
