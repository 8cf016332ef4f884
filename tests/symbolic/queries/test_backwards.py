"""scene/1, sufficient/2 and partial records, held to trying every scene."""

from itertools import combinations, islice, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logipar import InputError, RuleSet, symbolic
from logipar.ruleset import Fact, Literal, Rule, State
from logipar.ruleset.combined import with_combined
from logipar.ruleset.constraints import violations
from logipar.ruleset.posterior import scores
from logipar.symbolic.engines.terms import atom, listed
from tests import strategies
from tests.conftest import ROOT

SMALL_RULES = st.booleans().flatmap(
    lambda more: strategies.rule_sets(most_facts=5, columns=not more, second_level=more)
)


def every_scene(rules):
    """Each as its true literals, with its state."""
    free = [index for index, fact in enumerate(rules.facts) if not fact.is_combined]
    rows = np.zeros((2 ** len(free), len(rules.facts)))
    rows[:, free] = list(product([0, 1], repeat=len(free)))
    rows = with_combined(rules, rows)
    rows = rows[~violations(rules, rows, rules.exclusions).any(axis=1)]
    return {
        frozenset(Literal(rules.fact_names[index], not row[index]) for index in free): rules.state_names[state]
        for row, state in zip(rows, scores(rules, rows).argmax(axis=1), strict=True)
    }


def as_literals(pairs):
    return frozenset(Literal(name, value in (False, "false")) for name, value in pairs)


@settings(max_examples=40)
@given(SMALL_RULES, st.data())
def test_the_scenes_are_all_those_that_obey_the_constraints(rules, data):
    wanted = every_scene(rules)
    free = [fact.name for fact in rules.facts if not fact.is_combined]
    partial = data.draw(st.dictionaries(st.sampled_from(free), st.booleans(), max_size=2)) if free else {}
    found = [as_literals(scene.items()) for scene in symbolic.scenes(rules, partial)]
    assert len(set(found)) == len(found)
    assert set(found) == {scene for scene in wanted if as_literals(partial.items()) <= scene}
    backwards = symbolic.PrologEngine(rules).query("classify(Facts, State)")
    assert len(backwards) == len(wanted)
    assert {as_literals(pair[1:] for pair in each["Facts"]): each["State"] for each in backwards} == wanted


@settings(max_examples=40)
@given(SMALL_RULES)
def test_the_sufficient_sets_are_all_the_minimal_ones(rules):
    states_by_set = {}
    for scene, state in every_scene(rules).items():
        for size in range(len(scene) + 1):
            for literals in combinations(scene, size):
                states_by_set.setdefault(frozenset(literals), set()).add(state)
    for state in rules.state_names:
        forcing = {literals for literals, states in states_by_set.items() if states == {state}}
        minimal = {literals for literals in forcing if not any(literals - {each} in forcing for each in literals)}
        found = list(symbolic.sufficient(rules, state))
        assert len(found) == len(minimal) and set(map(frozenset, found)) == minimal


@settings(max_examples=30)
@given(strategies.rule_sets(most_facts=6), st.data())
def test_an_unknown_cell_leaves_the_states_and_bounds_of_all_its_values(rules, data):
    known = {fact.name: data.draw(st.integers(0, 1)) for fact in rules.facts if fact.column is None}
    cells = product(*(strategies.CELLS[column] for column in rules.columns))
    records = [known | rules.record_facts(dict(zip(rules.columns, each, strict=True))) for each in cells]
    rows = np.array([[record[name] for name in rules.fact_names] for record in records], dtype=float)
    if violations(rules, rows, rules.exclusions).any():
        return  # a stated constraint rules some values out, which the other tests cover
    pairs = [f"({name})-{value}" for name, value in known.items()] + [
        f"column({atom(column)})-_" for column in rules.columns
    ]
    engine = symbolic.PrologEngine(rules)
    (answer,) = engine.query(
        f"findall(S, possible({listed(pairs)}, S), States), bounds({listed(pairs)}, Bounds, exact), S = 0"
    )
    assert set(answer["States"]) == {rules.classify(record) for record in records}
    probabilities = rules.posterior(rows)
    found = [between[1:] for _, _, between in answer["Bounds"]]
    np.testing.assert_allclose(
        found, np.stack([probabilities.min(axis=0), probabilities.max(axis=0)], axis=1), atol=1e-9
    )


def test_a_closed_list_gives_each_filling_once():
    engine = symbolic.PrologEngine(RuleSet.load("starter"))
    assert engine.query("scene([edge_sit-true, body_down-Down, on_bed-Bed])") == [
        {"Down": "false", "Bed": "false"},
        {"Down": "false", "Bed": "true"},
    ]
    assert engine.query("scene([edge_sit-true, someone-false])") == []
    assert engine.query("excludes(edge_sit, not(Other))")[0] == {"Other": "someone"}
    for goal, error in (
        ("scene([edge_sit-0.5])", "true_or_false"),
        ("scene([flying-_])", "flying"),
        ("sufficient(x, _)", "state"),
    ):
        with pytest.raises(InputError, match=error):
            engine.query(goal)


def test_a_question_may_be_put_in_any_order_and_with_any_part_left_open():
    engine = symbolic.PrologEngine(RuleSet.load(ROOT / "rules/ward.toml"))
    assert engine.query("sufficient(S, [not(walker), not(caregiver), standing])") == [{"S": "unattended_exit"}]
    for literals in ("[standing, not(caregiver)]", "[on_floor, walker]", "[on_floor, standing]", "[]"):
        assert engine.query(f"sufficient(S, {literals})") == []
    assert len(engine.query("classify([standing-true, caregiver-false|Rest], walking)")) == 16
    known = "edge_sit-1, rail_down-1, standing-0, on_floor-0, support_contact-0, walker-0"
    assert engine.query(f"classify([{known}, caregiver-There], in_bed)") == [{"There": "true"}]
    assert [each["S"] for each in engine.query(f"possible([{known}, caregiver-_], S)")] == ["in_bed", "unattended_exit"]


@pytest.mark.parametrize(
    ("test", "states"),
    [({"equals": "yes"}, ["low", "high"]), ({"above": 1}, ["low", "high"]), ({"equals": "Unknown"}, ["high"])],
)
def test_a_cell_that_says_unknown_is_so_unless_the_rules_ask_for_that_word(test, states):
    rules = RuleSet(
        states=[State("low"), State("high")],
        facts=[Fact("found", column="scan", **test)],
        rules=[Rule("sign", when=["found"], weights={"high": 1})],
    )
    assert [each["S"] for each in symbolic.PrologEngine(rules).query("possible([column(scan)-unknown], S)")] == states


def test_answers_come_one_by_one_where_there_are_too_many_to_list():
    random = np.random.default_rng(0)
    names = [f"f{number}" for number in range(40)]
    bodies = [
        [Literal(str(name), bool(random.integers(2))) for name in random.choice(names, 3, replace=False)]
        for _ in range(20)
    ]
    rules = RuleSet(
        states=[State("calm", bias=1), State("fall")],
        facts=list(map(Fact, names)),
        rules=[
            Rule(f"r{number}", when=body, weights={"fall": float(random.normal(0, 2))})
            for number, body in enumerate(bodies)
        ],
    )
    assert len(list(islice(symbolic.scenes(rules), 20))) == 20
    for literals in islice(symbolic.sufficient(rules, "fall"), 3):
        facts = dict.fromkeys(names) | {fact: float(not negated) for fact, negated in literals}
        assert symbolic.possible(rules, facts) == ["fall"]
