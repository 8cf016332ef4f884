from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logipar import InputError, RuleSet, symbolic
from logipar.ruleset import Fact, Rule, State, Tracking
from logipar.ruleset.posterior import winners
from logipar.symbolic.queries.properties import Property
from logipar.training.rules.enforce import enforce_properties, require_consistent
from logipar.training.rules.problem import Examples
from logipar.training.rules.timed_properties import with_timely_tracking
from logipar.training.settings import RuleSettings
from tests.strategies import bodies, rule_sets
from tests.symbolic import brute


def examples_of(rules, rows=200):
    facts = np.random.default_rng(0).random((rows, len(rules.facts))) < 0.5
    return Examples(facts, np.eye(len(rules.states))[winners(rules, facts)])


@given(rule_sets(most_facts=6, second_level=True), st.booleans(), st.data())
def test_properties_are_met_unless_no_rules_could_meet_them(rules, lock, data):
    rules = replace(rules, rules=[replace(rule, locked=lock and index == 0) for index, rule in enumerate(rules.rules)])
    kinds = st.sampled_from(["always", "never"])
    states = st.sampled_from(rules.state_names)
    drawn = data.draw(st.lists(st.tuples(bodies(rules.fact_names, 3), kinds, states), min_size=1, max_size=3))
    claims = [Property(f"p{index}", when, **{kind: state}) for index, (when, kind, state) in enumerate(drawn)]

    def allows(scene, state):
        applying = [each for each in claims if all(scene[fact] != negated for fact, negated in each.premises)]
        return all(each.never != state and each.always in (None, state) for each in applying)

    scenes = brute.crisp_scenes(rules)
    is_possible = all(any(allows(scene, state) for state in rules.state_names) for scene in scenes)
    if not is_possible or not all(brute.crisp_scenes(rules, each.premises) for each in claims):
        with pytest.raises(InputError, match=r"conflict|no scene meets"):
            require_consistent(rules, claims)
        return
    require_consistent(rules, claims)
    met = enforce_properties(rules, examples_of(rules), RuleSettings(), claims)
    if not any(fact.is_window for fact in rules.facts):  # with one, some of these scenes cannot happen
        assert all(map(allows, scenes, brute.decisions(met, scenes)))
    assert all(symbolic.prove(met, each.when, always=each.always, never=each.never) for each in claims)
    assert {rule for rule in rules.rules if rule.locked} <= set(met.rules)


def test_a_property_changes_only_the_scenes_that_it_must():
    rules = RuleSet(
        states=[State("calm", bias=3), State("alarm")],
        facts=[Fact(name) for name in "abc"],
        rules=[Rule("first", when=["a"], weights={"alarm": 6})],
    )
    claim = Property("second", ["b", "c"], always="alarm")
    met = enforce_properties(rules, examples_of(rules), RuleSettings(), [claim])
    assert symbolic.prove(met, ["not a", "not b"], always="calm")
    assert symbolic.prove(met, ["a"], always="alarm")
    assert len(enforce_properties(rules, examples_of(rules), RuleSettings(max_rules=1), [claim]).rules) <= 1


def test_timed_properties_and_unknown_facts_are_met():
    rules = RuleSet(
        states=[State("calm", bias=3), State("up"), State("fall", alarm=True)],
        facts=[Fact("a"), Fact("b", prior=0.9)],
        rules=[Rule("first", when=["a", "not b"], weights={"fall": 6}), Rule("second", when=["b"], weights={"up": 6})],
        tracking=Tracking(delay=3, release=5),
    )
    raises = Property("raises", ["a", "not b"], alarm_within=2, unknown=["b"])
    ends = Property("ends", ["not a", "b"], quiet_within=3)
    flickers = Property("flickers", ["not a"], quiet_within=3)
    met = enforce_properties(rules, examples_of(rules), RuleSettings(), [raises, flickers])
    assert met.classify({"a": 1, "b": None}) == "fall"
    assert with_timely_tracking(met, [raises, ends]).tracking == Tracking(delay=2, release=1)
    assert with_timely_tracking(met, [raises, flickers]).tracking == Tracking(delay=2, release=1)
