"""Testing learned rules against chance, for the record. Unlike the learner, it discounts weights and repeated rows."""

import math
from dataclasses import replace

from threadpoolctl import threadpool_limits

from logipar.model.significance import Significance
from logipar.ruleset import RuleSet
from logipar.training.rules.chance import observations, shuffle_p_value, sure_rules
from logipar.training.rules.logistic import Fit
from logipar.training.rules.problem import Examples, Problem
from logipar.training.settings import RuleSettings

# In log-loss. A sure rule is reported with no caveat, so it must clear more than the learner asks of it.
_MARGIN_OF_A_FINDING = 3


def significance(rules: RuleSet, examples: Examples) -> Significance | None:
    """`rules` must still declare every fact that the learner could choose from. Locked rules are not tested."""
    if all(rule.locked for rule in rules.rules):
        return None
    longest = max(len(rule.when) for rule in rules.rules)
    problem = Problem(rules, observations(examples), RuleSettings(max_literals=max(1, longest), device="cpu"))
    # A given rule may have been learned from these very rows, so it gets no credit for being given.
    penalties = replace(problem.penalties, given=frozenset())
    with threadpool_limits(1, user_api="blas"):
        fit = Fit(problem.dataset, problem.given_weights, penalties.ridge).optimise()
        margin = _MARGIN_OF_A_FINDING + math.log(len(problem.dataset.scored_states))  # each is one more try
        sure = sure_rules(fit, penalties, margin=margin)
        p_value = shuffle_p_value(problem) if sure is None else None
    cases = problem.examples.counts.sum(axis=0)
    return Significance(
        rules=sum(not rule.locked for rule in rules.rules),
        sure_rules=0 if sure is None else len(sure.bodies),
        p_value=p_value,
        cases=int(cases.sum()),
        rarest_cases=int(cases[cases > 0].min()),
    )
