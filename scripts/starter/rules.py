"""The starter's rules, by Logi-PAR's own learner, from the rule layer's proposals and the fused facts.

Left to itself the learner gives rules that correct each other, such as "down: on the floor, unless a later rule
outweighs it". An alarm should have one rule as its reason. So each state's rule is learned against all the other
states, and then the weights are fitted together.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from logipar import RuleSet, symbolic
from logipar.ruleset import Fact, Rule, State
from logipar.training.rules.enforce import enforce_properties
from logipar.training.rules.learner import learn_rules
from logipar.training.rules.logistic import Fit
from logipar.training.rules.problem import Examples, Problem, weighted_counts
from logipar.training.settings import RuleSettings
from scripts.starter.end_to_end import RULE_FACTS, Found, fused_facts, train_end_to_end, with_empty_rooms
from scripts.starter.network import FactHeads

_DECLARATIONS = Path(__file__).with_name("declarations.toml")
_SETTINGS = RuleSettings(max_rules=15, device="cpu")
_EMPTY_SHARE = 0.15  # as many rows of an empty room, for each row of a person


def learn_starter_rules(head: FactHeads, found: Found, properties: Path) -> RuleSet:
    """The head is trained with them, in place."""
    declared = RuleSet.load(_DECLARATIONS)
    proposals = train_end_to_end(head, found, declared)
    start = RuleSet(states=declared.states, facts=list(map(Fact, RULE_FACTS)), implies=declared.implies)
    empty_rooms = round(_EMPTY_SHARE * len(found.states))
    confidence = with_empty_rooms(fused_facts(head, found), empty_rooms).numpy()
    states = np.array([*found.states, *["nobody"] * empty_rooms])
    labels = np.eye(len(start.states))[list(map(start.state_index, states))]
    examples = Examples(confidence, weighted_counts(labels, list(start.state_names), "balanced"))
    learned = [_rule_for(state, states == state, start, examples, proposals) for state in start.state_names]
    start = replace(start, rules=learned)
    problem = Problem(start, examples, _SETTINGS)
    fit = Fit(problem.dataset, problem.given_weights, problem.penalties.ridge)
    rules = problem.rule_set(problem.refit_on_all_rows(fit))
    # The rules see to those about a moment's state. The declared alarms see to the others.
    untimed = [claim for claim in symbolic.load_properties(properties) if claim.seconds is None]
    rules = enforce_properties(rules, examples, _SETTINGS, untimed)
    return replace(declared, states=rules.states, rules=rules.rules)


def _rule_for(state: str, is_own: np.ndarray, start: RuleSet, examples: Examples, proposals: Sequence[Rule]) -> Rule:
    """The one rule that best tells a state's rows from all the others."""
    weights = examples.counts.sum(axis=1)
    against_the_rest = replace(examples, counts=np.column_stack([weights * ~is_own, weights * is_own]))
    hints = [replace(rule, weights={state: 1.0}) for rule in proposals if rule.weights.get(state, 0) > 0]
    two_states = replace(start, states=[State("other"), State(state)])
    (rule,) = learn_rules(two_states, against_the_rest, replace(_SETTINGS, max_rules=1), hints).rules
    if state not in rule.weights:
        raise RuntimeError(f"The rule learned for {state} speaks against it: {rule}")
    return replace(rule, name=state)
