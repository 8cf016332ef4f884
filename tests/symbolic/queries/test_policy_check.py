from dataclasses import replace

import pytest

from logipar import InputError, RuleSet, symbolic
from logipar.files import STARTER_FOLDER
from logipar.ruleset import Alarm, Fact, Rule, State
from logipar.symbolic.queries.policy_check import check_policy
from logipar.symbolic.queries.properties import Property

STARTER = RuleSet.load("starter")
PROPERTIES = symbolic.load_properties(STARTER_FOLDER / "properties.toml")
NIGHT = ["22:00", "06:00"]
WEAKER = [{"enabled": False}, {"between": NIGHT}, {"priority": "medium"}, {"delay": 2}]
FALL = Alarm("fall", state="down", delay=1)
RULES = RuleSet(
    states=[State("calm", bias=1), State("down")],
    facts=[Fact("low")],
    rules=[Rule("r", when=["low"], weights={"down": 2})],
    alarms=[FALL],
)
ANY = Property("in_time", ["low"], alarm_within=1.5)
NAMED = replace(ANY, alarm="fall")


def test_an_empty_policy_needs_no_time():
    assert check_policy(STARTER, {}, PROPERTIES, time_limit=0) == []


@pytest.mark.parametrize("settings", WEAKER)
def test_the_starters_fall_alarm_cannot_be_weakened(settings):
    (key,) = settings
    with pytest.raises(InputError, match=f"`{key}` .* high alarm fall, .* property the_floor_alarms_in_time"):
        check_policy(STARTER, {"fall": settings}, PROPERTIES)


@pytest.mark.parametrize("settings", WEAKER)
def test_nor_can_one_that_a_property_names(settings):
    with pytest.raises(InputError, match="breaks the property in_time"):
        check_policy(RULES, {"fall": settings}, [NAMED])


def test_the_key_that_breaks_the_property_is_named():
    rules = replace(RULES, alarms=[FALL, Alarm("idle", state="calm")])
    with pytest.raises(InputError, match="`delay` delays the high alarm fall"):
        check_policy(rules, {"idle": {"enabled": False}, "fall": {"delay": 2}}, [ANY])


def test_a_delay_within_the_properties_is_allowed():
    assert check_policy(STARTER, {"fall": {"delay": 1.5}}, PROPERTIES) == [
        "The alarm fall is proved to come within 1.5 s when the person is lying down and not on a bed."
    ]


def test_only_another_high_alarm_can_stand_in():
    spare = Alarm("spare", state="down")
    off = {"fall": {"enabled": False}}
    said = check_policy(replace(RULES, alarms=[FALL, spare]), off, [ANY])
    assert said == ["The alarm fall is off, so nothing is proved of it."]
    with pytest.raises(InputError, match="breaks the property"):
        check_policy(replace(RULES, alarms=[FALL, replace(spare, priority="low")]), off, [ANY])


def test_a_property_that_was_not_proved_refuses_nothing():
    said = check_policy(RULES, {"fall": {"delay": 9}}, [replace(ANY, alarm_within=0.5)])
    assert said == ["The alarm fall is proved to come within 9 s when low."]


def test_a_lower_alarm_may_lose_its_property():
    policy = {"bed_exit": {"enabled": True, "between": NIGHT}, "not_back": {"enabled": True, "delay": "20 min"}}
    bed_exit, not_back = check_policy(STARTER, policy, PROPERTIES)
    assert "within 0.6 s when the person sits on the edge of a bed" in bed_exit and "from 22:00 to 06:00" in bed_exit
    assert "within 1200 s" in not_back and not_back.endswith("an_empty_bed_alarms_in_time no longer holds.")


def test_with_no_properties_nothing_is_proved():
    assert check_policy(RULES, {"fall": {"delay": 9}}, []) == ["Nothing is proved of when the alarm fall comes."]


def test_undecided_counts_as_broken():
    with pytest.raises(InputError, match="not decided in time whether the property in_time"):
        check_policy(RULES, {"fall": {"delay": 1.2}}, [ANY], time_limit=0)
    (said,) = check_policy(RULES, {"fall": {"delay": 0.5}}, [ANY], time_limit=0)
    assert said.startswith("Nothing is proved")
