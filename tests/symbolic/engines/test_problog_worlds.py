import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from logipar import InputError, symbolic
from logipar.limits import LIMITS, WORLDS_BRANCHES
from logipar.ruleset import Fact, Rule, RuleSet, State
from logipar.ruleset.combined import with_combined
from logipar.ruleset.constraints import violations
from logipar.ruleset.exclusions import column_exclusions
from logipar.ruleset.posterior import strengths, winners
from logipar.symbolic.engines import problog_diagram
from logipar.symbolic.engines.problog_diagram import decision_diagram
from logipar.symbolic.engines.problog_engine import using_problog
from tests.conftest import ROOT
from tests.strategies import NAMES, rule_sets

STORED = ROOT / "tests/fixtures/worlds-format-1"
QUERIES = "query(decides(_)). query(fires(_))."
SCENE = "0.9::holds(edge_sit). 0.8::holds(rail_down). "


def ask(rules, program):
    """Answer as the `problog` command does with one file that holds both: it propagates evidence while grounding."""
    with using_problog():
        from problog import get_evaluatable
        from problog.program import PrologString

        whole = PrologString(symbolic.export_rules(rules, "problog-worlds") + program)
        answer = get_evaluatable().create_from(whole, propagate_evidence=True).evaluate()
    return {str(query): probability for query, probability in answer.items()}


def all_worlds(rules):
    """Every true/false scene as (world, fact), and the columns of the facts that are not combined."""
    given = [index for index, fact in enumerate(rules.facts) if not fact.is_combined]
    worlds = np.zeros((2 ** len(given), len(rules.facts)))
    worlds[:, given] = list(product([0, 1], repeat=len(given)))
    return with_combined(rules, worlds), given


@pytest.fixture
def helped(bed_exit):
    return replace(bed_exit, facts=[*bed_exit.facts, Fact("safe", any=["caregiver", "not edge_sit"])])


@given(rule_sets(most_facts=8, huge=True, second_level=True))
def test_the_diagram_decides_as_the_reference_does_in_every_world(rules):
    diagram = decision_diagram(rules)
    worlds, _ = all_worlds(rules)
    for world, winner in zip(worlds, winners(rules, worlds), strict=True):
        node = diagram.root
        while node in diagram.branches:
            fact, if_true, if_false = diagram.branches[node]
            node = if_true if world[rules.fact_index[fact]] else if_false
        assert node == winner


@settings(max_examples=settings().max_examples // 3)
@given(rule_sets(most_facts=6, huge=True, second_level=True), st.integers(0, 1000))
def test_problog_gives_the_sum_over_worlds_with_a_hidden_cause_and_evidence(rules, seed):
    random = np.random.default_rng(seed)
    worlds, given = all_worlds(rules)
    chances = random.choice([0.0, 0.2, 0.5, 0.7, 0.9, 1.0], size=(2, len(given)))
    program = ["0.3::night.", "query(holds(_)).", QUERIES]
    weight = np.zeros(len(worlds))
    for cause, prior, chance in zip(["night", "\\+night"], [0.3, 0.7], chances, strict=True):
        weight += prior * np.where(worlds[:, given], chance, 1 - chance).prod(axis=1)
        program += [
            f"{p}::holds({rules.fact_names[index]}) :- {cause}." for p, index in zip(chance, given, strict=True)
        ]
    for facts in rules.columns.values():
        defined = [fact for fact in facts if fact.name in rules.input_facts]
        if defined:
            weight *= ~violations(rules, worlds, list(column_exclusions(defined))).any(axis=1)
    assume(weight.any())
    weight /= weight.sum()

    truth = {f"fires({rule.name})": fired for rule, fired in zip(rules.rules, strengths(rules, worlds).T, strict=True)}
    truth |= {f"decides({name})": winners(rules, worlds) == index for index, name in enumerate(rules.state_names)}
    truth |= {f"holds({name})": worlds[:, index] for name, index in rules.fact_index.items()}
    uncertain = [query for query, is_true in truth.items() if 0.01 < weight @ is_true < 0.99]
    if uncertain and seed % 3:
        observed = random.choice(uncertain)
        value = seed % 3 == 1
        program.append(f"evidence({observed}, {str(value).lower()}).")
        weight *= truth[observed] == value

    answer = ask(rules, "\n".join(program))
    for query, is_true in truth.items():
        assert answer.get(query, 0.0) == pytest.approx(weight @ is_true / weight.sum(), abs=1e-9), query


@pytest.mark.parametrize(("weights", "winner"), [((0.1, 0.2, 0.3), "second"), ((0.3, 0.2, 0.1), "first")])
def test_weights_are_added_in_the_order_of_the_file(weights, winner):
    rules = RuleSet(
        states=[State("first", bias=0.6), State("second")],
        facts=[Fact("a")],
        rules=[Rule(f"r{index}", when=["a"], weights={"second": weight}) for index, weight in enumerate(weights)],
    )
    assert rules.classify({"a": 1}) == winner
    assert ask(rules, f"holds(a). query(decides({winner})).") == {f"decides({winner})": 1.0}


def test_names_may_be_problogs_own():
    rules = RuleSet(
        states=[State(name, bias=0.5) for name in NAMES],
        facts=[Fact(name) for name in NAMES],
        rules=[Rule(name, when=[name], weights={name: 100.0 - place}) for place, name in enumerate(NAMES)],
    )
    answer = ask(rules, "".join(f"0.5::holds({name}). " for name in NAMES) + "query(decides(_)).")
    # The weights fall, so a state wins if its fact is the first that is true.
    for place, name in enumerate(NAMES[1:], 2):
        assert answer[f"decides({name})"] == pytest.approx(0.5**place)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("", r"Nothing can make holds\(caregiver\) true"),
        ("0.2::holds(caregivr).", "not a declared fact: caregivr"),
        ("0.2::holds(caregiver). holds(caregivr) :- holds(rail_down).", "not a declared fact: caregivr"),
        ("0.2::seen(caregivr). holds(F) :- seen(F).", "not a declared fact: caregivr"),
        ("0.2::holds(caregiver). evidence(holds(caregivr), false).", "not a declared fact: caregivr"),
        ("0.2::holds(caregiver). query(decides(restin)).", "not a state: restin"),
        ("0.2::holds(caregiver). evidence(fires(alone), false).", "not a rule: alone"),
        ("0.2::holds(caregiver). 0.5::holds(safe).", "computed from others: safe"),
    ],
)
def test_a_missing_or_misspelt_name_is_an_error(helped, program, message):
    with pytest.raises(InputError, match=message):
        ask(helped, f"{SCENE}{program} {QUERIES}")


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (SCENE + "0.0::holds(caregiver).", 0.9),
        ("0.5::holds(_).", 0.25),
        ("0.6::holds(edge_sit); 0.3::holds(caregiver). holds(rail_down).", 0.6),
        (
            "0.5::holds(edge_sit). holds(edge_sit) :- holds(rail_down). 0.5::holds(rail_down). "
            "holds(rail_down) :- holds(edge_sit). 0.0::holds(caregiver).",
            0.75,
        ),
    ],
)
def test_holds_may_be_defined_by_any_clauses(bed_exit, program, expected):
    assert ask(bed_exit, f"{program} {QUERIES}")["decides(unattended_exit)"] == pytest.approx(expected)


def test_a_combined_fact_takes_evidence(helped):
    answer = ask(helped, f"{SCENE}0.2::holds(caregiver). evidence(holds(safe), false). {QUERIES}")
    assert answer["fires(exit_alone)"] == pytest.approx(0.8)


def test_the_problog_command_consults_the_export_which_asks_nothing(bed_exit, tmp_path):
    (tmp_path / "kb.plp").write_text(symbolic.export_rules(bed_exit, "problog-worlds"))
    (tmp_path / "mine.plp").write_text(f":- consult('kb.plp').\n{SCENE}0.5::holds(caregiver). query(decides(resting)).")
    command = [Path(sys.executable).with_name("problog"), "mine.plp"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).split() == ["decides(resting):", "0.55"]


def test_rules_that_are_too_large_are_refused(ward, monkeypatch):
    monkeypatch.setitem(LIMITS, WORLDS_BRANCHES, 2)
    with pytest.raises(InputError, match=r"more than 2 branches.*--format problog"):
        symbolic.export_rules(ward, "problog-worlds")
    monkeypatch.setattr(problog_diagram, "_MOST_WORK", 1)
    with pytest.raises(InputError, match="too many ways"):
        symbolic.export_rules(ward, "problog-worlds")


@pytest.mark.parametrize(
    ("old", "new"), [("(1, fall)", "(1, fine)"), ("holds(on_floor), \\+holds(helped)", "holds(on_floor)")]
)
def test_verify_runs_a_stored_export_and_catches_an_edit(tmp_path, old, new):
    rules = RuleSet.load(STORED / "rules.toml")
    assert symbolic.check_knowledge_base(rules, STORED / "kb.plp").ok
    edited = tmp_path / "kb.plp"
    edited.write_text((STORED / "kb.plp").read_text().replace(old, new))
    result = symbolic.check_knowledge_base(rules, edited).engines[str(edited)]
    assert result.ran and not result.ok


def test_the_time_limit_covers_a_deployed_file():
    rules = RuleSet.load(STORED / "rules.toml")
    (result,) = symbolic.check_knowledge_base(rules, STORED / "kb.plp", time_limit=0).engines.values()
    assert not result.ran


def test_the_compiled_example_is_fresh():
    exported = symbolic.export_rules(RuleSet.load(ROOT / "rules/fall.toml"), "problog-worlds")
    assert (ROOT / "kb/fall_worlds.plp").read_text() == exported, "run make kb"
