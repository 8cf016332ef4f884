"""No engine answers about facts that no cell of a table gives, and what-if derives what a change implies."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logipar import InputError, RuleSet, symbolic
from logipar.ruleset import Fact, Rule, State
from logipar.ruleset.constraints import violations
from logipar.ruleset.posterior import strengths
from logipar.symbolic.engines.problog_engine import run_with_each
from logipar.symbolic.engines.sampling import sample_scenes
from tests.conftest import ROOT
from tests.strategies import cases
from tests.symbolic.test_prolog import as_prolog, pairs

RULES = RuleSet(
    states=[State("well", bias=1), State("ill")],
    facts=[
        Fact("above_100", column="plas", above=100),
        Fact("above_165", column="plas", above=165),
        Fact("no_plas", column="plas", missing=True),
        Fact("opioid", column="drug", equals="opioid"),
        Fact("sedative", column="drug", equals="sedative"),
    ],
    rules=[
        Rule("low", when=["not above_100", "not no_plas"], weights={"well": 4}),
        Rule("high", when=["above_165", "not sedative"], weights={"ill": 3}),
        Rule("dosed", when=["opioid"], weights={"ill": 0.5}),
    ],
)
LOW = RULES.record_facts({"plas": 90, "drug": "opioid"})
TABLE_MODEL = ROOT / "tests/fixtures/format-1/table-model"
IMPOSSIBLE = [{"above_165": 1}, {"sedative": 1}, {"above_100": 1, "no_plas": 1}]
IMPOSSIBLE += [{"above_165": 0.5}, {"sedative": 0.5}, {"above_165": 0.95, "above_100": 0.55}]


@pytest.fixture(scope="module")
def prolog():
    return symbolic.PrologEngine(RULES)


def swipl(goal):
    return subprocess.run(["swipl", "-g", goal, "-t", "halt", "kb.pl"], capture_output=True, text=True, check=True)


@pytest.mark.parametrize("wrong", IMPOSSIBLE)
def test_python_refuses_facts_that_no_cell_gives(wrong):
    facts = LOW | wrong
    questions = [RuleSet.classify, RuleSet.posterior, symbolic.why, symbolic.what_if, symbolic.counterfactual]
    for question in [*questions, symbolic.possible, symbolic.unknowns, symbolic.sensitivity]:
        with pytest.raises(InputError, match=f"no cell of column .* gives both .*{next(iter(wrong))}"):
            question(RULES, facts)
    with pytest.raises(InputError, match="in row 2 cannot happen"):
        RULES.posterior(np.array([list(LOW.values()), list(facts.values())]))


@pytest.mark.parametrize("wrong", IMPOSSIBLE)
def test_prolog_and_problog_refuse_them_too(prolog, wrong):
    goals = ["classify(F, _)", "posterior(F, _)", "fires(F, _, _)", "why(F, _)", "why_not(F, ill, _)", "print_why(F)"]
    goals += ["what_if(F, [], _)", "counterfactual(F, _, _)", "possible(F, _)", "bounds(F, _, _)", "track([0-F], _)"]
    for goal in goals:
        with pytest.raises(InputError, match=r"domain_error\(facts_of_one_cell"):
            prolog.query(f"F = {as_prolog(LOW | wrong)}, {goal}")
    observations = "".join(f"observed({name}, {value}).\n" for name, value in (LOW | wrong).items())
    with pytest.raises(InputError, match="No cell of their column gives both"):
        run_with_each(symbolic.export_rules(RULES, "problog"), [observations])


def test_possible_worlds_leave_out_those_that_no_cell_gives():
    program = "0.5::holds(above_100). 0.5::holds(above_165). 0.0::holds(no_plas). 0.0::holds(opioid)."
    program += " 0.0::holds(sedative). odd :- holds(above_165), \\+holds(above_100). query(odd). query(decides(ill))."
    (answer,) = run_with_each(symbolic.export_rules(RULES, "problog-worlds"), [program])
    assert answer == pytest.approx({"odd": 0, "decides(ill)": 1 / 3})


def test_generated_scenes_can_happen_and_fire_each_rule(tmp_path):
    rows = sample_scenes(RULES, 200, seed=0)
    assert not violations(RULES, rows, RULES.exclusions).any()
    assert len(np.unique(rows, axis=0)) == 4 * 3
    assert strengths(RULES, rows[1:4]).diagonal().all()
    (tmp_path / "worlds.plp").write_text(symbolic.export_rules(RULES, "problog-worlds"))
    assert symbolic.check_knowledge_base(RULES, tmp_path / "worlds.plp").ok


@pytest.mark.parametrize(
    ("start", "change", "record"),
    [
        (90, {"above_165": 1}, {"plas": 170}),
        (None, {"above_165": 1}, {"plas": 170}),
        (170, {"above_100": 0}, {"plas": 90}),
        (170, {"above_165": 0}, {"plas": 120}),
        (170, {"no_plas": 1}, {"plas": None}),
        (170, {"sedative": 1}, {"drug": "sedative"}),
    ],
)
def test_changing_a_column_fact_is_changing_its_cell(prolog, start, change, record):
    facts = RULES.record_facts({"plas": start, "drug": "opioid"})
    expected = RULES.posterior(RULES.record_facts({"plas": start, "drug": "opioid"} | record))
    assert symbolic.what_if(RULES, facts, change).after == expected
    (found,) = prolog.query(f"what_if({as_prolog(facts)}, {as_prolog(change)}, P)")
    assert pairs(found["P"]) == pytest.approx(expected)


def test_windows_and_constraints_follow_a_change():
    rules = RuleSet(
        states=RULES.states,
        facts=[*map(Fact, ["down", "up", "nurse"]), Fact("stays_down", held="down", seconds=5)],
        rules=[Rule("fallen", when=["stays_down"], weights={"ill": 3})],
        at_most_one=[["down", "up"]],
    )
    facts = {"down": 0.9, "up": 0.1, "nurse": 0, "stays_down": 0.9}
    outcome = symbolic.what_if(rules, facts, {"up": 1})
    assert (outcome.state, outcome.follows) == ("well", {"down": 0, "stays_down": 0})
    assert symbolic.what_if(rules, facts, {"down": 0.25}).follows == {"stays_down": 0.25}

    helped = replace(rules, facts=[*rules.facts, Fact("helped", any=["nurse"])], implies=[("up", "helped")])
    with pytest.raises(InputError, match="Change nurse to fit"):
        symbolic.what_if(helped, facts, {"up": 1})


@given(cases(second_level=True), st.data())
def test_what_if_is_the_same_in_prolog(case, data):
    rules, facts = case
    values = st.sampled_from([0.0, 1.0, 0.0, 1.0, 0.2, 0.5, None])
    changes = data.draw(st.dictionaries(st.sampled_from(list(facts)), values, max_size=3)) if facts else {}
    goal = f"what_if({as_prolog(facts)}, {as_prolog(changes)}, P)"
    engine = symbolic.PrologEngine(rules)
    try:
        outcome = symbolic.what_if(rules, facts, changes)
    except InputError:
        with pytest.raises(InputError, match="domain_error"):
            engine.query(goal)
    else:
        assert outcome.after == rules.posterior(facts | changes | outcome.follows)
        assert pairs(engine.query(goal)[0]["P"]) == pytest.approx(outcome.after, abs=1e-12)


@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        (["above_165=1"], 0, "becomes ill: well falls from 0.99 to 0.08, ill rises from 0.01 to 0.92."),
        (["above_165=1"], 0, "These follow from the change: plas above 100."),
        (["above_165=1", "above_100=0"], 2, "cannot happen, with both not above_100 and above_165"),
        (["plas=170", "above_165=0"], 2, "contradicts above_165"),
        (["above_165=0.5"], 2, "is true or false"),
    ],
)
def test_explain_derives_or_refuses(run, settings, status, words):
    RULES.save("r.toml")
    pd.DataFrame({"plas": [90], "drug": ["opioid"]}).to_csv("t.csv", index=False)
    result = run("explain", "r.toml", "t.csv", "--row", 1, *(f"--what-if={each}" for each in settings))
    assert result.status == status and words in result.out + result.err


def test_a_mistyped_category_in_a_question_gets_a_warning(run):
    Path("t.csv").write_text("Drug\nsedative\n")
    question = ["explain", TABLE_MODEL, "t.csv", "--row", 1, "--what-if"]
    assert "'sedativ', which training never saw" in run(*question, "Drug=sedativ").err
    assert "never saw" not in run(*question, "Drug=SEDATIVE").err


def test_prolog_remarks_on_an_empty_cell_and_a_mistyped_category(run):
    assert run("export-rules", TABLE_MODEL, "--out", "kb.pl").status == 0
    assert run("verify", TABLE_MODEL, "--kb", "kb.pl").status == 0
    for cell, remark in [("''", "'Drug' is empty here"), ("sedativ", "holds sedativ, which training never saw")]:
        assert remark in swipl(f"record_facts(['Drug'-{cell}], F), print_why(F)").stderr
        assert remark in swipl(f"logipar_kb:example(F), what_if(F, [column('Drug')-{cell}], _)").stderr
        printed = swipl(f"print_why([column('Drug')-{cell}])")
        assert remark in printed.stdout and not printed.stderr
    usual = swipl("record_facts(['Drug'-'SEDATIVE'], F), print_why(F), print_why([column('Drug')-statin])")
    assert "training" not in usual.stdout and not usual.stderr


def test_print_why_names_an_empty_cell_that_a_fact_shows_and_a_broken_constraint():
    engine = symbolic.PrologEngine(replace(RULES, implies=[("opioid", "above_100")]))
    facts = RULES.record_facts({"plas": None, "drug": "opioid"})
    (found,) = engine.query(f"with_output_to(string(S), print_why({as_prolog(facts)}))")
    assert "plas is empty here" in found["S"]
    assert "A constraint is broken: both not(above_100) and opioid." in found["S"]
