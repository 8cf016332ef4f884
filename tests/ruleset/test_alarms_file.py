"""Format 3 of rules.toml adds [alarms], `says_not` and how long someone is remembered."""

from dataclasses import replace

import pytest

from logipar import InputError, RuleSet, symbolic
from logipar.ruleset import Fact, Literal, State, Tracking
from logipar.ruleset.parts import Alarm
from tests.conftest import ROOT

FIXTURE = ROOT / "tests/fixtures/format-3/rules.toml"
FINGERPRINT = "ede71c1d62945acbfd0a1d04712780cf3b5c10865a64ac1dca7d9816a52487f7"


def test_the_stored_file_keeps_its_fingerprint_and_its_meaning():
    rules = RuleSet.load(FIXTURE)
    assert rules.fingerprint == FINGERPRINT
    when = (Literal("was_down"), Literal("carer", negated=True))
    says = "is getting out of bed"
    assert list(rules.alarms) == [
        Alarm("bed_exit", state=["leaving_bed"], when=when, priority="medium", delay=2, release=4, says=says),
        Alarm("wandering", state=["up", "leaving_bed"], priority="low", delay=60, enabled=False),
        Alarm("not_back", nobody=["in_bed"], priority="low", delay=120, between=("22:00", "06:00")),
    ]
    assert (rules.tracking.remember, rules.tracking.remember_in_alarm) == (3600, 60)
    assert "if   upright\n  and  on a bed" in str(rules)


def test_saving_keeps_the_text_and_without_the_text_the_rules(tmp_path):
    rules = RuleSet.load(FIXTURE)
    rules.save(tmp_path / "rules.toml")
    assert (tmp_path / "rules.toml").read_text() == FIXTURE.read_text()
    replace(rules, source="").save(tmp_path / "rules.toml")
    assert RuleSet.load(tmp_path) == rules


@pytest.mark.parametrize(
    ("parts", "format_"),
    [
        ({}, 1),
        ({"alarms": [Alarm("alarm", state=["b"])]}, 3),
        ({"facts": [Fact("down", says_not="upright")]}, 3),
        ({"tracking": Tracking(remember=5)}, 3),
        ({"tracking": Tracking(remember_in_alarm=5)}, 3),
    ],
)
def test_only_a_new_key_needs_format_3(tmp_path, parts, format_):
    RuleSet(states=[State("a"), State("b")], **parts).save(tmp_path / "rules.toml")
    assert f"format = {format_}\n" in (tmp_path / "rules.toml").read_text()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('nobody = "in_bed"', 'nobody = "in_bd"', r"\[alarms.not_back\].*not a declared state.*in_bed"),
        ('nobody = "in_bed"', 'nobody = "in_bed"\nstate = "up"', "exactly one of `state` and `nobody`"),
        ('"not carer"', '"not nurse"', r"\[alarms.bed_exit\].*not a declared fact"),
        ('"medium"', '"urgent"', 'Write "high", "medium" or "low"'),
        ('"2 min"', '"15:00"', "a duration with its unit"),
        ('"06:00"', '"6 am"', "no time of day"),
        ('"06:00"', '"22:00"', "begins and ends at the same time"),
        ("alarms.wandering", "alarms.not_watched", "built in"),
        ("alarms.wandering", "alarms.on_floor", "an alarm already"),
    ],
)
def test_a_mistake_in_an_alarm_is_named(tmp_path, old, new, complaint):
    (tmp_path / "rules.toml").write_text(FIXTURE.read_text().replace(old, new))
    with pytest.raises(InputError, match=complaint):
        RuleSet.load(tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("alarm_timing(bed_exit, 2.0", "alarm_timing(bed_exit, 20.0"),
        ("alarm_disabled(wandering).", ""),
        ("alarm_hours(not_back, 22:00", "alarm_hours(not_back, 23:00"),
        ("remembering(3600.0, 60.0).", ""),
        ("% Alarm bed_exit (medium)", "% Alarm bed_exit (high)"),
    ],
)
def test_a_knowledge_base_that_differs_in_an_alarm_is_caught(tmp_path, old, new):
    rules = RuleSet.load(FIXTURE)
    file = tmp_path / "kb.pl"
    file.write_text(symbolic.export_rules(rules).replace(old, new))
    assert "differ from the rules" in symbolic.check_knowledge_base(rules, file).engines[str(file)].problem


def test_a_knowledge_base_with_alarms_checks(tmp_path):
    rules = RuleSet.load(FIXTURE)
    (tmp_path / "kb.pl").write_text(symbolic.export_rules(rules))
    assert symbolic.check_knowledge_base(rules, tmp_path / "kb.pl").ok
