"""Changing learned rules so that safety properties provably hold."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

from threadpoolctl import threadpool_limits

from logipar.errors import InputError, at
from logipar.ruleset import Rule, RuleSet
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.satisfy import satisfying_scene
from logipar.text import identifier, number_text
from logipar.training.rules.cutting_planes import (
    CuttingPlanes,
    RequiredStates,
    allowed_states,
    conflict_error,
    counterexamples,
)
from logipar.training.rules.logistic import Fit
from logipar.training.rules.problem import Examples, Problem
from logipar.training.settings import RuleSettings

_PENALTY_PER_LITERAL = 2.0
_PENALTY_PER_RULE = 1.0
_STARTING_WEIGHT = 0.1  # of a property's own rule; it only marks the state, and the refit finds the size


def require_consistent(rules: RuleSet, properties: Sequence[Property]) -> None:
    """Raise if no rules at all could meet the properties, and name those in conflict."""
    for claim in properties:
        with at(f"[properties.{claim.name}]"):
            claim.premises_in(rules)  # raises if there is no such fact
            if claim.alarm is not None:
                _require_short_delay(rules, claim)
            if not claim.allowed_states(rules):
                raise InputError("no state could meet it. For a timed property, choose the alarm states with --alarm.")
            if satisfying_scene(rules, claim.premises) is None:
                raise InputError("no scene meets its premises and the constraints. Mend or remove it.")
    for group in _possible_conflicts(rules, properties):
        premises = [literal for claim in group for literal in claim.premises]
        if not allowed_states(rules, group) and satisfying_scene(rules, premises) is not None:
            raise conflict_error(group)


def _require_short_delay(rules: RuleSet, claim: Property) -> None:
    """Training never shortens a declared alarm's delay."""
    (alarm,) = claim.alarms_in(rules)
    if alarm in rules.alarms and claim.alarm_within is not None and alarm.delay > claim.alarm_within:
        raise InputError(
            f"the alarm {alarm.name} has a delay of {number_text(alarm.delay)} s, so it cannot come within "
            f"{number_text(claim.alarm_within)} s. Shorten its `delay`, or raise `alarm_within`."
        )


def enforce_properties(
    rules: RuleSet, examples: Examples, settings: RuleSettings, properties: Sequence[Property]
) -> RuleSet:
    """`rules` itself if it meets the properties, and otherwise a refit that does.

    The refit starts with one more rule for each property's premises.
    """
    if not counterexamples(rules, properties):
        return rules
    start = with_rules_for_premises(rules, properties, settings.max_literals)
    return refit_to_meet(start, examples, settings, properties)


def refit_to_meet(
    rules: RuleSet,
    examples: Examples,
    settings: RuleSettings,
    properties: Sequence[Property],
    required: Sequence[RequiredStates] = (),
) -> RuleSet:
    """Backward elimination removes rules while that lowers the penalised loss, or while there are too many."""
    problem = Problem(rules, examples, settings)
    solver = CuttingPlanes(problem, properties, required)
    with threadpool_limits(1, user_api="blas"):
        fit = solver.fit(problem.given_weights)
        while fit is not None:
            smaller = _best_with_one_rule_fewer(fit, solver)
            is_best = smaller is None or _objective(smaller) >= _objective(fit)
            if is_best and len(fit.bodies) <= problem.penalties.max_rules:
                return problem.rule_set(fit)
            fit = smaller
    raise InputError("No rules were found that meet the properties. Raise --max-rules or --max-literals.")


def _possible_conflicts(rules: RuleSet, properties: Sequence[Property]) -> list[tuple[Property, ...]]:
    """The smallest groups that could leave no state allowed: any two properties, or one `never` for each state."""
    forbidding: list[list[Property]] = [[] for _ in rules.states]
    for claim in properties:
        if claim.never is not None:
            for state in claim.named_states(rules):
                forbidding[state].append(claim)
    return [*combinations(properties, 2), *product(*forbidding)]


def with_rules_for_premises(rules: RuleSet, properties: Sequence[Property], max_literals: int) -> RuleSet:
    """For each property whose premises fit in a rule, a rule that counts for its states, or against them."""
    taken = {rule.name for rule in rules.rules}
    new_rules = []
    for claim in properties:
        premises = list(dict.fromkeys(claim.premises))
        if 0 < len(premises) <= max_literals:
            name = identifier(claim.name, taken)
            taken.add(name)
            states = claim.allowed_states(rules) if claim.never is None else claim.named_states(rules)
            weight = _STARTING_WEIGHT if claim.never is None else -_STARTING_WEIGHT
            new_rules.append(Rule(name, when=premises, weights={rules.state_names[state]: weight for state in states}))
    return replace(rules, rules=[*rules.rules, *new_rules])


def _best_with_one_rule_fewer(fit: Fit, solver: CuttingPlanes) -> Fit | None:
    """The best such fit that still meets the properties, or None if none does."""
    best = None
    for body in fit.bodies:
        smaller = solver.fit(fit.weights_without(body))
        if smaller is not None and (best is None or _objective(smaller) < _objective(best)):
            best = smaller
    return best


def _objective(fit: Fit) -> float:
    return fit.loss + sum(_PENALTY_PER_RULE + _PENALTY_PER_LITERAL * len(body) for body in fit.bodies)
