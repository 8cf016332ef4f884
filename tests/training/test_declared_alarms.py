"""Declared alarms, and how long someone is remembered, pass through training."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from logipar import RuleSet
from logipar.data.tables.moments import read_moments
from logipar.ruleset import Alarm, Fact, Rule, State, Tracking
from logipar.symbolic.queries.properties import Property, save_properties
from logipar.training.revision import safeguards
from logipar.training.revision.delays import longer_delays
from logipar.training.revision.lost_inputs import silencing_inputs
from logipar.training.rules.declarations import without_unused_facts
from logipar.training.rules.tracking import best_tracking, has_stated_timing
from logipar.training.simplification import simplify_rules

FALL = Alarm("fall", state="fallen", delay=2)
ALONE = Alarm("alone", state=["sitting", "fallen"], when=["not company"], priority="low", enabled=False)
RULES = RuleSet(
    states=[State("fine", bias=1), State("sitting"), State("fallen")],
    facts=[Fact("down", says="down", says_not="upright"), Fact("seated"), Fact("company")],
    rules=[Rule("f", when=["down"], weights={"fallen": 8}), Rule("s", when=["seated"], weights={"sitting": 4})],
    alarms=[FALL, ALONE],
    tracking=Tracking(remember=60, remember_in_alarm=30),
)
LABEL = np.arange(300) // 10 % 3
TABLE = pd.DataFrame(
    {
        "time": np.arange(300) / 2,
        "fact:down": (LABEL == 2).astype(int),
        "fact:seated": (LABEL == 1).astype(int),
        "fact:company": np.arange(300) % 2,
        "label": np.array(RULES.state_names)[LABEL],
    }
)


@pytest.fixture
def train(run):
    def trained(*flags, table=TABLE, properties=()):
        RULES.save("given.toml")
        table.to_csv("table.csv", index=False)
        if properties:
            save_properties(properties, Path("properties.toml"))
            flags = [*flags, "--properties", "properties.toml"]
        return run("train", "table.csv", "--holdout", "0", "--out", "new", *flags)

    return trained


@pytest.mark.parametrize("flags", [["--rules"], ["--from"], ["--no-keep-rules", "--from"]])
def test_they_survive_training(train, flags):
    claim = Property("in_time", ["down"], alarm="fall", alarm_within=2)
    trained = train(*flags, "given.toml", properties=[claim])
    assert trained.status == 0 and "NOT" not in trained.err, trained.err
    new = RuleSet.load("new")
    assert new.alarms == RULES.alarms
    assert (new.tracking.remember, new.tracking.remember_in_alarm) == (60, 30)
    assert new.fact("down").says_not == "upright"
    assert new.classify({"down": 1, "seated": 1, "company": 0}) == "fallen"


def test_stating_only_how_long_someone_is_remembered_leaves_the_delay_to_training(tmp_path):
    RULES.save(tmp_path / "rules.toml")
    assert not has_stated_timing(RuleSet.load(tmp_path))
    assert has_stated_timing(replace(RULES, tracking=Tracking(delay=1, remember=60)))

    blips = np.where(np.arange(300) % 30 == 5, 2, LABEL)
    tracking = best_tracking(RULES, TABLE["time"].to_numpy(), blips, LABEL, [np.arange(300)])
    assert tracking.delay > 0 and (tracking.remember, tracking.remember_in_alarm) == (60, 30)


def test_an_alarm_that_loses_a_state_is_named(train):
    trained = train("--from", "given.toml", "--no-keep-rules", table=TABLE.replace("fallen", "slumped"))
    assert "The alarm fall is NOT kept, as no row is labelled fallen." in trained.err
    assert "The alarm alone is now only about sitting" in trained.err
    assert RuleSet.load("new").alarms == (replace(ALONE, state="sitting"),)


def test_a_property_that_is_quicker_than_its_alarm_is_refused(train):
    refused = train("--rules", "given.toml", properties=[Property("quick", ["down"], alarm="fall", alarm_within=1)])
    assert refused.status == 2 and "the alarm fall has a delay of 2 s, so it cannot come within 1 s" in refused.err


def test_pruning_and_simplifying_keep_the_facts_of_a_disabled_alarm():
    assert without_unused_facts(RULES, keep=()) == RULES
    simpler = simplify_rules(RULES, TABLE.filter(like="fact:").to_numpy(dtype=float), LABEL).rules
    assert (simpler.alarms, simpler.tracking) == (RULES.alarms, RULES.tracking)


def test_a_slow_alarms_property_allows_no_longer_tracking_delay():
    rules = replace(RULES, states=[*RULES.states[:2], State("fallen", alarm=True)])
    slow = Property("slow", ["down"], alarm="alone", alarm_within=900)
    assert max(slower.tracking.delay for slower in longer_delays(rules, [slow])) == 5


def test_one_alarm_does_not_stand_in_for_another_in_a_correction():
    old = replace(RULES, alarms=[FALL, Alarm("exit", state="sitting", priority="medium")])
    values = TABLE.filter(like="fact:").to_numpy(dtype=float)
    new = replace(old, rules=[replace(old.rules[0], weights={"sitting": 8}), old.rules[1]])
    of_fall, of_exit = safeguards.in_events(old, read_moments(TABLE), values)
    assert of_fall.margins(new).max() < 0 < of_exit.margins(new).min()

    with_company = replace(old, rules=[replace(old.rules[0], when=["down", "company"]), old.rules[1]])
    assert silencing_inputs(old, with_company, np.ones((1, 3))) == ["company"]
