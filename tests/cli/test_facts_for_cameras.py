"""A camera model on a table that gives the facts and names no footage, as `import log` writes."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from logipar import Model

STANDS_IN = "its fact: columns stand in for the cameras"


@pytest.fixture(autouse=True)
def table(run):
    facts = {"fact:someone": 1, "fact:body_down": [0, 0, 1, 1, 1, 1], "fact:on_bed": 0, "fact:edge_sit": 0}
    labels = ["up"] * 2 + ["on_floor"] * 4
    pd.DataFrame(facts | {"time": range(6), "label": labels}).to_csv("facts.csv", index=False)


def test_evaluate_scores_the_rules_and_no_facts(run):
    result = run("evaluate", "starter", "facts.csv", "--json")
    scores = json.loads(result.out)
    assert (scores["accuracy"], scores["facts"], scores["fact_accuracy"], scores["leakage"]) == (1, {}, None, None)
    assert result.err.count(STANDS_IN) == 1


def test_diff_runs_both_sides_on_the_facts(run):
    starter = Model.load("starter")
    Model(replace(starter.rules, alarms=[]), starter.manifest, starter.sources).save("silent")
    result = run("diff", "starter", "silent", "--data", "facts.csv", "--json")
    last = json.loads(result.out)["alarm_rows"][-1]
    assert (last["row"], last["time"], last["old_alarms"], last["new_alarms"]) == (6, 5, ["fall"], [])
    assert result.err.count(STANDS_IN) == 1


def test_a_table_that_lacks_a_fact_is_told_which(run):
    pd.read_csv("facts.csv").drop(columns="fact:edge_sit").to_csv("fewer.csv", index=False)
    result = run("predict", "starter", "fewer.csv")
    assert result.status == 2 and "give the facts that it lacks: fact:edge_sit." in result.err


def test_there_is_no_picture_to_draw(run):
    result = run("explain", "starter", "facts.csv", "--row", 1, "--picture", "p.png")
    assert result.status == 2 and "has no view: column, and the model reads footage" in result.err


@pytest.mark.slow
def test_verify_and_the_report_take_it_and_the_report_says_what_was_not_tested(run):
    assert run("verify", "starter", "--data", "facts.csv").status == 0
    assert run("report", "starter", "facts.csv", "--previous", "starter", "--out", "r.html").status == 0
    page = Path("r.html").read_text(encoding="utf-8")
    assert "The cameras were not tested" in page
    assert "Do the facts mean what they say?" not in page and "Each fact is scored" not in page


@pytest.mark.parametrize("asked", ["fall", "on_floor"])
def test_asking_for_an_alarm_that_the_starter_has_gives_no_second_one(run, asked):
    table = pd.concat([pd.read_csv("facts.csv")] * 10).drop(columns="time")
    pd.concat([table, table.head(10).assign(**{"label": "fall", "fact:on_bed": 1})]).to_csv("more.csv", index=False)
    assert (
        run("train", "more.csv", "--from", "starter", "--no-keep-rules", "--alarm", asked, "--out", "new").status == 0
    )
    (alarm,) = Model.load("new").rules.all_alarms
    assert alarm.name == "fall" and set(alarm.state) == {"on_floor", asked}
