"""The commands on tables tell one kind of alarm from another."""

import json
from dataclasses import replace

import pandas as pd
import pytest

from logipar import RuleSet, symbolic
from logipar.evaluation.report.front.outcomes import Outcomes
from logipar.evaluation.report.front.purpose import declared_alarms
from logipar.evaluation.report.front.weaknesses import measured_weaknesses
from logipar.ruleset import Alarm, Fact, Rule, State
from tests.evaluation.report.test_front import changes_from, front_text, text_of
from tests.evaluation.scorecards import scorecard_for

EXIT = Alarm("exit", state=["up"], when=["not carer"], priority="medium", delay=2, release=3)
NOT_BACK = Alarm("not_back", nobody=["in_bed"], priority="low", delay=4)
NIGHT = Alarm("night", state=["up"], between=("22:00", "06:00"), enabled=False)
RULES = RuleSet(
    states=[State("in_bed", bias=1), State("up"), State("fallen", alarm=True)],
    facts=[Fact("bed"), Fact("floor"), Fact("carer")],
    rules=[Rule("out", when=["not bed"], weights={"up": 4}), Rule("down", when=["floor"], weights={"fallen": 10})],
    alarms=[EXIT, NOT_BACK, NIGHT],
)
NO_FALL = replace(RULES, rules=RULES.rules[:1])
FALL = "..uuuuFFF......"


def table(seen, labelled=None):
    """One row a second: in bed, up or Fallen."""
    labels = [{".": "in_bed", "u": "up", "F": "fallen"}[sign] for sign in labelled or seen]
    facts = {"fact:bed": [sign == "." for sign in seen], "fact:floor": [sign == "F" for sign in seen], "fact:carer": 0}
    return pd.DataFrame({"time": range(len(seen)), **facts, "label": labels})


def counts(numbers):
    return numbers["events_caught"], numbers["events"], numbers["false_alarms"]


@pytest.fixture
def files(run):
    RULES.save("r.toml")
    NO_FALL.save("no_fall.toml")
    table(FALL).to_csv("t.csv", index=False)


def test_an_exit_alarm_does_not_catch_a_fall(run, files):
    found = json.loads(run("evaluate", "no_fall.toml", "t.csv", "--json").out)
    assert counts(found) == (1, 2, 0)
    assert {name: counts(each) for name, each in found["by_alarm"].items()} == {"fallen": (0, 1, 0), "exit": (1, 1, 0)}
    assert "fallen high 0 of 1 0 -" in " ".join(run("evaluate", "no_fall.toml", "t.csv").out.split())


def test_a_nobody_alarm_catches_nothing_and_is_never_false():
    rules = replace(NO_FALL, alarms=[NOT_BACK])
    found = scorecard_for(rules, table("uuuuuuu.....uuuuuFF")).results()
    assert [alarm["name"] for alarm in found["alarms"]] == ["not_back", "not_back"]
    assert counts(found) == (0, 1, 0)


def test_an_alarm_in_another_kinds_event_is_false():
    assert counts(scorecard_for(RULES, table("..FFF..", "..uuu..")).results()) == (0, 1, 1)


def test_alarms_about_the_same_state_share_its_events():
    rules = replace(RULES, alarms=[replace(EXIT, delay=60), replace(NIGHT, enabled=True)])
    found = scorecard_for(rules, table("..uuu..")).results()
    assert (counts(found), counts(found["by_alarm"]["exit"])) == ((1, 1, 0), (0, 1, 0))


def test_a_case_with_no_time_is_caught_only_by_its_own_alarm():
    outcomes = Outcomes(scorecard_for(NO_FALL, table(".uF").drop(columns="time")))
    results = {row.title: row.result for row in outcomes.rows(outcomes.own)}
    assert (results["Alarm cases caught"], results["Caught by “fallen”"]) == ("1 of 2 (50%)", "0 of 1 (0%)")
    assert [event.is_caught(outcomes.own) for event in outcomes.labelled_events()] == [True, False]


def test_a_brief_event_is_measured_against_its_own_alarms_delay():
    scorecard = scorecard_for(RULES, table("..u..."))
    said = text_of(measured_weaknesses(scorecard, scorecard.results(), Outcomes(scorecard)))
    assert "The alarm “exit” waits 2 s. Of 1 missed event, 1 ended sooner" in said


def test_a_fall_that_the_new_version_loses_shows_though_the_exit_alarm_is_on():
    assert "caught before and missed now: 1. Newly caught: 0." in text_of(
        changes_from(RULES, NO_FALL, table(FALL)).points
    )
    renamed = replace(RULES, alarms=[replace(EXIT, name="out_of_bed")])
    assert "missed now: 0. Newly caught: 0." in text_of(changes_from(RULES, renamed, table(FALL)).points)


def test_the_report_scores_and_describes_each_alarm(run, files):
    run("report", "no_fall.toml", "t.csv", "--out", "r.html")
    front = front_text("r.html")
    assert "Events caught 1 of 2 (50%)" in front and "Caught by “fallen” 0 of 1 (0%); 0 false" in front
    assert "Alarm exit (medium): someone is up and not carer, for 2.0 s." in front
    assert "Alarm night (high, off unless enabled): someone is up, from 22:00 to 06:00." in front


def test_the_first_page_keeps_the_most_urgent_of_many_alarms():
    many = [replace(NOT_BACK, name=f"low{number}") for number in range(5)]
    shown = declared_alarms(replace(RULES, alarms=[NIGHT, *many, EXIT]))
    assert [point.text.split()[1] for point in shown.points] == ["exit", "low0", "low1", "low2"]
    assert shown.left_out == 3


def test_diff_names_the_alarms_that_change(run, files):
    rows = json.loads(run("diff", "r.toml", "no_fall.toml", "--data", "t.csv", "--json").out)["alarm_rows"]
    assert (rows[0]["row"], rows[0]["old"], rows[0]["new"]) == (7, True, True)
    assert (rows[0]["old_alarms"], rows[0]["new_alarms"]) == (["exit", "fallen", "not_back"], ["exit", "not_back"])
    assert "exit, fallen, not_back  exit, not_back" in run("diff", "r.toml", "no_fall.toml", "--data", "t.csv").out


def test_explain_gives_the_alarms_that_are_on(run, files):
    def explained(row, *options):
        return run("explain", "r.toml", "t.csv", "--row", row, *options).out

    assert json.loads(explained("7", "--json"))["alarms"] == [
        {"name": "fallen", "priority": "high", "person": None, "since": 6},
        {"name": "exit", "priority": "medium", "person": None, "since": 3},
        {"name": "not_back", "priority": "low", "person": None, "since": 5},
    ]
    assert "  Alarm not_back (low): nobody is in_bed, for 4.0 s. On since 5 s.\n" in explained("7")
    assert explained("3").endswith("No alarm is on.\n")
    table(FALL).drop(columns="time").to_csv("t.csv", index=False)
    assert [each["since"] for each in json.loads(explained("3", "--json"))["alarms"]] == [None, None]


def test_latex_has_the_alarms():
    latex = symbolic.export_rules(RULES, "latex")
    assert r"\mathrm{alarm}(\mathit{exit}) ={}& \mathrm{someone}(\mathit{up}) \land \lnot \mathit{carer}" in latex
    assert r"\mathrm{nobody}(\mathit{in\_bed})" in latex
    for settings in ("medium priority, for 2.0 s", "high priority, from 22:00 to 06:00, off unless enabled"):
        assert rf"\text{{{settings}}}" in latex
