"""Facts made with `any` and `all`, and windows over any literal."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logipar import InputError, Model, RuleSet
from logipar.decide import Decider
from logipar.ruleset import Fact, Literal, Rule, State
from logipar.ruleset.constraints import violations
from logipar.ruleset.inputs import as_facts, as_scene
from logipar.ruleset.timeline import with_derived
from logipar.scene import Scene
from tests.strategies import rule_sets, scenes

FILE = """format = 2

[states.calm]
bias = 1.0

[states.wandering]
alarm = true

[facts.long_out_of_bed]
held = "not in_bed"
seconds = 600

[facts.in_bed]

[facts.helped]  # by a person or a frame
any = ["caregiver", "walking_frame"]

[facts.caregiver]

[facts.walking_frame]

[rules.up_alone]
when = ["long_out_of_bed", "not helped"]
weights = { wandering = 4.0 }
"""
TWO_STATES = [State("no"), State("yes")]


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "rules.toml").write_text(FILE)
    return RuleSet.load(tmp_path)


@pytest.mark.parametrize(
    ("a", "b", "any_value", "all_value"),
    [
        (0.25, 0.25, 0.75, 0.25),
        (0.75, None, 0.75, None),
        (0.25, None, None, 0.25),
        (None, 0.25, 0.75, None),
        (None, 1.0, None, 0.0),
        (0.5, None, None, None),
        (None, None, None, None),
    ],
)
def test_any_is_the_maximum_and_all_the_minimum_unless_an_unknown_could_decide(a, b, any_value, all_value):
    facts = [Fact("a"), Fact("b"), Fact("some", any=["a", "not b"]), Fact("each", all=["a", "not b"])]
    rules = RuleSet(states=TWO_STATES, facts=facts)
    values = as_facts(rules, as_scene(rules, {"a": a, "b": b}))
    assert (values["some"], values["each"]) == (any_value, all_value)


def test_out_of_bed_for_ten_minutes_and_not_helped(rules):
    table = pd.DataFrame(
        {
            "time": [0, 1, 400, 602, 603],
            "fact:in_bed": [1, 0, 0, 0, 0],
            "fact:caregiver": 0,
            "fact:walking_frame": [0, 0, 0, 0, 1],
        }
    )
    predicted = Model(rules).predict(table)
    assert predicted["state"].tolist() == ["calm", "calm", "calm", "wandering", "calm"]
    assert predicted["fact:helped"].tolist() == [0, 0, 0, 0, 1]


def test_a_combined_fact_is_computed_and_a_value_that_contradicts_it_is_refused(rules):
    facts = {"long_out_of_bed": 1, "caregiver": 0, "walking_frame": 0}
    assert rules.classify(facts) == rules.classify(facts | {"helped": 0}) == "wandering"
    with pytest.raises(InputError, match="'helped' is 1, but from caregiver, walking_frame it is 0"):
        rules.classify(facts | {"helped": 1})
    with pytest.raises(InputError, match="The rules use caregiver, walking_frame"):
        rules.classify({"long_out_of_bed": 1, "helped": 1})


def test_the_page_defines_them(rules):
    assert "not in_bed throughout the last 600 s" in str(rules)
    assert "helped means: caregiver or walking_frame." in str(rules)


@pytest.mark.parametrize(
    ("definition", "version"),
    [
        ({"held": "a", "seconds": 1}, 1),
        ({"held": "not a", "seconds": 1}, 2),
        ({"held": "lately", "seconds": 1}, 2),
        ({"any": ["a"]}, 2),
        ({"all": ["a", "not lately"]}, 2),
    ],
)
def test_a_file_says_format_2_only_if_it_needs_it(tmp_path, definition, version):
    facts = [Fact("a"), Fact("lately", recently="a", seconds=2), Fact("made", **definition)]
    rules = RuleSet(states=TWO_STATES, facts=facts)
    rules.save(tmp_path / "rules.toml")
    assert (tmp_path / "rules.toml").read_text().startswith(f"format = {version}\n")
    assert RuleSet.load(tmp_path) == rules


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"walking_frame"]', '"helped"]', r"\[facts.helped\]: it is made from itself: helped from helped"),
        ("[facts.in_bed]", '[facts.in_bed]\nall = ["long_out_of_bed"]', "made from itself: .*in_bed from long_out"),
        ('"walking_frame"]', '"frame"]', "'frame' is not a declared fact"),
        ('["caregiver", "walking_frame"]', "[]", "`any` is empty"),
        ('["caregiver", "walking_frame"]', '"caregiver"', "`any` is 'caregiver'. Write a list"),
        ('"walking_frame"]', '"not caregiver"]', "`any` names 'caregiver' twice"),
        ("seconds = 600", 'seconds = 600\nall = ["in_bed"]', "Make it two facts"),
        ('"not in_bed"', '"never in_bed"', "is not a literal"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    (tmp_path / "rules.toml").write_text(FILE.replace(old, new))
    with pytest.raises(InputError, match=message):
        RuleSet.load(tmp_path)


def test_windows_over_related_facts_imply_each_other():
    facts = [
        Fact("high", column="t", above=39),
        Fact("raised", column="t", above=38),
        Fact("was_high", recently="high", seconds=2),
        Fact("was_raised", recently="raised", seconds=5),
        Fact("just_raised", recently="raised", seconds=1),
    ]
    rules = RuleSet(states=TWO_STATES, facts=facts, rules=[Rule("r", when=["was_high"], weights={})])
    assert (Literal("was_high"), Literal("was_raised", negated=True)) in rules.exclusions
    assert (Literal("just_raised", negated=True), Literal("was_high")) not in rules.exclusions


@given(rule_sets(most_facts=8, second_level=True), st.data())
def test_a_stream_gives_what_a_table_gives_and_no_definition_is_ever_broken(rules, data):
    steps = data.draw(st.lists(st.sampled_from([0.0, 0.5, 1.0, 1.5]), min_size=1, max_size=8))
    times = np.cumsum(steps)
    drawn = [data.draw(scenes(rules)) for _ in times]
    columns = {fact.name: drawn[0][fact.name] for fact in rules.facts if fact.column is not None}
    rows = np.array([as_scene(rules, scene | columns) for scene in drawn]).reshape(len(times), -1)
    values = with_derived(rules, times, rows)

    decider = Decider(rules)
    given = [Scene(dict(zip(rules.fact_names, row, strict=True))) for row in rows]
    streamed = [decision.lead.values for decision in map(decider.decide, times, given)]
    np.testing.assert_array_equal(np.array(streamed).reshape(values.shape), values)

    definitions = [pair for pair in rules.exclusions if pair not in rules.stated_exclusions]
    is_clear = ~(values == 0.5).any(axis=1)  # at one half, a fact and its negation are both false
    assert not violations(rules, values[is_clear], definitions).any()
