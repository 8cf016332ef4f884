import pytest
from hypothesis import given

from logipar import RuleSet, symbolic
from logipar.ruleset import Fact, Rule, State
from logipar.ruleset.inputs import as_rows
from logipar.ruleset.posterior import scores
from tests.strategies import cases

ATTENDED = {"edge_sit": 0.9, "rail_down": 0.8, "caregiver": 0.95}


@given(cases(second_level=True))
def test_the_shares_and_the_bias_add_up_to_the_margin(case):
    rules, facts = case
    trace = symbolic.why(rules, facts)
    total = symbolic.why(rules, facts).bias_share
    for step in trace.steps:
        total += step.share
    second, first = sorted(scores(rules, as_rows(rules, facts))[0])[-2:]
    assert total == trace.margin == pytest.approx(first - second, abs=1e-12)
    assert trace.state == rules.classify(facts) != trace.runner_up


def test_a_literal_names_the_camera_that_supplied_it(bed_exit):
    trace = symbolic.why(bed_exit, ATTENDED, cameras={"edge_sit": {"door": 0.2, "bed": 0.8}})
    assert [each.camera for each in trace.steps[0].literals] == ["bed", None]
    assert "the patient sits on the edge of the bed: 0.90 (80% from camera bed)" in str(trace)


def test_a_combined_fact_names_the_input_that_decided_it_and_its_camera():
    facts = [Fact("nurse"), Fact("frame"), Fact("wet"), Fact("helped", any=["nurse", "frame"])]
    rules = RuleSet(
        states=[State("calm"), State("risk")],
        facts=[*facts, Fact("exposed", all=["wet", "not helped"])],
        rules=[Rule("slip", when=["exposed"], weights={"risk": 3})],
    )
    trace = symbolic.why(rules, {"nurse": 0.1, "frame": 0.3, "wet": 0.9}, cameras={"frame": {"door": 1.0}})
    (evidence,) = trace.steps[0].literals
    assert (evidence.camera, evidence.decided_by.literal) == ("door", "not helped")
    assert str(evidence) == "exposed: 0.70, decided by not helped: 0.70, decided by frame: 0.30 (100% from camera door)"
    unknown = symbolic.why(rules, {"nurse": 0.1, "frame": None, "wet": 0.9})
    assert "exposed: 0.50 (unknown, so its prior), as frame is unknown" in str(unknown)


def test_why_not_names_the_literal_that_stopped_each_rule(bed_exit):
    stopped = symbolic.why_not(bed_exit, ATTENDED, "Unattended bed exit")
    assert [(each.rule, each.literal) for each in stopped] == [
        ("exit_alone", "not caregiver"),
        ("edge_alone", "not caregiver"),
    ]
    assert stopped[0].worth == pytest.approx(4 * 0.9 * 0.8 * 0.95)


def test_why_not_names_all_the_false_literals_of_a_rule(bed_exit):
    scene = {"edge_sit": 0.9, "rail_down": 0, "caregiver": 1}
    (stopped,) = [each for each in symbolic.why_not(bed_exit, scene, "unattended_exit") if each.rule == "exit_alone"]
    assert str(stopped) == (
        "Rule exit_alone would add 3.60, but 2 conditions fall short (the bed rail is down: 0.00; "
        "it is not true that a caregiver is present: 0.00)"
    )
