import numpy as np

from logipar import RuleSet
from logipar.ruleset import Fact, Rule, State, Tracking
from tests.evaluation.watching.scenes import statuses

RULES = RuleSet(
    states=[State("fine", bias=1), State("down", alarm=True)],
    facts=[Fact("low"), Fact("helped", prior=0.1)],
    rules=[
        Rule("hint", when=["low"], weights={"down": 0.5}),
        Rule("alone", when=["low", "not helped"], weights={"down": 3}),
    ],
    tracking=Tracking(release=1),
)


def test_the_reason_is_the_rule_that_did_most_and_owns_up_to_unknown_facts():
    reason = statuses(RULES, {0: [1, np.nan]})[0].reason
    assert (reason.rule, reason.conditions) == ("alone", ("low", "not helped [unknown]"))


def test_an_alarm_keeps_its_state_and_reason_while_it_is_released():
    _, held, _, over = statuses(RULES, {0: [1, 0], 0.5: [0, 0], 1: [0, 0], 1.5: [0, 0]})
    assert (held.alarm, held.predicted.name, held.shown.name, held.reason.rule) == (True, "fine", "down", "alone")
    assert (over.alarm, over.shown.name, over.reason) == (False, "fine", None)
