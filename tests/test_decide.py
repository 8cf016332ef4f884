"""What the alarms promise, on a bedroom with a moment each second."""

import json
import math
from dataclasses import replace

import pytest

from logipar import RuleSet
from logipar.decide import Decider
from logipar.ruleset import Fact, Rule
from logipar.ruleset.policy import enabling, with_policy
from logipar.scene import Person, Scene
from tests.conftest import ROOT

RULES = RuleSet.load(ROOT / "tests/fixtures/format-3/rules.toml")
NOON = 12 * 60
MIDNIGHT = 0

EMPTY = {"someone": 0.0, "down": 0.0, "on_bed": 0.0, "carer": 0.0}
UP = {"someone": 1.0, "down": 0.0, "on_bed": 0.0}
IN_BED = UP | {"down": 1.0, "on_bed": 1.0}
ON_EDGE = UP | {"on_bed": 1.0}
ON_FLOOR = UP | {"down": 1.0}
DARK = dict.fromkeys(UP, math.nan)


def room(*people, minute=NOON, carer=0.0, **circumstances):
    """People are given by their facts, and have the ids 1, 2 and so on."""
    people = [each if isinstance(each, Person) else Person(id_, each) for id_, each in enumerate(people, 1)]
    return Scene(EMPTY | {"carer": carer}, people, minute, **circumstances)


def lasting(*stretches):
    return [scene for seconds, scene in stretches for _ in range(seconds)]


def decisions(scenes, rules=RULES):
    return list(map(Decider(rules).decide, range(len(scenes)), scenes))


def episodes(*stretches, rules=RULES):
    """(name, person, start, end) of each alarm in (seconds, scene) stretches. The end is None if it is still on."""
    scenes = lasting(*stretches)
    ends = {}
    for time, decision in enumerate(decisions(scenes, rules)):
        ends |= dict.fromkeys(decision.conditions, time + 1)
    return [(*condition, None if end == len(scenes) else end) for condition, end in ends.items()]


def test_an_alarm_waits_for_its_delay_and_outlasts_its_state_by_its_release():
    assert episodes((5, room(IN_BED)), (5, room(ON_EDGE)), (9, room(IN_BED))) == [("bed_exit", 1, 6, 13)]


def test_each_person_has_an_alarm_of_their_own():
    found = episodes((5, room(UP, UP)), (5, room(ON_FLOOR, UP)), (5, room(ON_FLOOR, ON_FLOOR)))
    assert found == [("on_floor", 1, 6, None), ("on_floor", 2, 11, None)]


def test_a_fall_during_a_bed_exit_is_another_alarm():
    found = episodes((5, room(IN_BED)), (5, room(ON_EDGE)), (9, room(ON_FLOOR)))
    assert found == [("bed_exit", 1, 6, 13), ("on_floor", 1, 11, None)]


def test_two_falls_stay_two_when_quiet_states_take_turns():
    turns = [(1, room(UP)), (1, room(IN_BED))] * 10
    assert [start for _, _, start, _ in episodes((5, room(ON_FLOOR)), *turns, (5, room(ON_FLOOR)))] == [0, 26]


def test_the_person_with_the_most_urgent_alarm_leads():
    scenes = lasting((5, room(IN_BED, UP)), (5, room(ON_EDGE, UP)), (5, room(ON_EDGE, ON_FLOOR)))
    assert [decision.lead.id for decision in decisions(scenes)] == [1] * 10 + [2] * 5


def test_one_odd_sample_does_not_reset_a_counter():
    away = room(minute=MIDNIGHT)
    assert episodes((100, away), (1, room(IN_BED, minute=MIDNIGHT)), (30, away)) == [("not_back", None, 122, None)]


def test_a_disabled_alarm_is_silent_until_it_is_enabled():
    assert episodes((70, room(UP))) == []
    assert episodes((70, room(UP)), rules=with_policy(RULES, enabling(["wandering"]))) == [("wandering", 1, 60, None)]


@pytest.mark.parametrize(
    ("minute", "is_raised"), [(1319, False), (1320, True), (359, True), (360, False), (None, True)]
)
def test_an_alarm_keeps_its_hours_and_with_no_clock_any_hour_counts(minute, is_raised):
    assert bool(episodes((125, room(minute=minute)))) == is_raised


@pytest.mark.parametrize(
    ("badge", "is_raised"),
    [({"carer": 1.0}, False), ({"carer": math.nan}, True), ({"carer": 1.0, "stale": {"carer"}}, True)],
)
def test_an_unknown_or_stale_literal_counts_as_met(badge, is_raised):
    assert bool(episodes((5, room(IN_BED)), (5, room(ON_EDGE, **badge)))) == is_raised


def test_darkness_ends_no_alarm_and_raises_not_watched():
    found = episodes((5, room(ON_FLOOR)), (60, room(DARK)))
    assert found == [("on_floor", 1, 0, None), ("not_watched", None, 34, None)]


@pytest.mark.parametrize(("dark_seconds", "starts"), [(29, [0]), (30, [0, 35])])
def test_an_alarm_that_is_sure_again_after_long_doubt_is_a_new_one(dark_seconds, starts):
    found = episodes((5, room(ON_FLOOR)), (dark_seconds, room(DARK)), (5, room(ON_FLOOR)))
    assert [start for name, _, start, _ in found if name == "on_floor"] == starts


def test_darkness_is_not_an_empty_bed_and_its_time_is_not_counted():
    away = room(minute=MIDNIGHT)
    found = episodes((100, away), (200, room(DARK, minute=MIDNIGHT)), (30, away))
    assert [each for each in found if each[0] == "not_back"] == [("not_back", None, 320, None)]


def test_a_fault_raises_not_watched_until_sight_has_returned():
    assert episodes((40, room(UP, has_fault=True)), (9, room(UP))) == [("not_watched", None, 30, 44)]


def test_forgetting_someone_in_alarm_raises_not_watched():
    hidden = [(1, room(Person(1, ON_FLOOR, unseen=seconds))) for seconds in range(1, 70)]
    assert episodes((5, room(ON_FLOOR)), *hidden) == [("on_floor", 1, 0, 65), ("not_watched", 1, 65, 66)]


def test_someone_who_drops_out_briefly_keeps_their_alarm():
    assert episodes((5, room(ON_FLOOR)), (2, room()), (5, room(ON_FLOOR))) == [("on_floor", 1, 0, None)]


def test_a_newcomer_waits_for_the_delay():
    assert episodes((5, room()), (5, room(ON_FLOOR))) == [("on_floor", 1, 7, None)]


def test_a_change_of_id_breaks_no_window():
    assert episodes((5, room(IN_BED)), (5, room(Person(2, ON_EDGE)))) == [("bed_exit", 2, 6, None)]


@pytest.mark.parametrize("others", [[], [Person(99, UP)]])
def test_an_id_that_changes_at_every_moment_delays_no_alarm(others):
    falling = [(1, room(*others, Person(id_, ON_FLOOR))) for id_ in range(2, 5)]
    name, _, start, _ = episodes((5, room(*others, Person(1, UP))), *falling)[0]
    assert (name, start) == ("on_floor", 6)


def test_a_newcomer_beside_someone_else_has_windows_of_their_own():
    assert episodes((5, room(IN_BED)), (5, room(IN_BED, ON_EDGE))) == []


def test_someone_who_drops_out_briefly_misses_nothing_of_the_room():
    rules = replace(RULES, facts=[*RULES.facts, Fact("had_carer", recently="carer", seconds=60)])
    last = decisions([room(UP), room(carer=1.0), room(UP)], rules)[-1]
    assert last.lead.values[rules.fact_index["had_carer"]] == 1


def test_a_restart_at_any_moment_changes_nothing():
    scenes = lasting((3, room(IN_BED, UP)), (4, room(ON_EDGE, ON_FLOOR)), (35, room(DARK)), (9, room(ON_FLOOR)))
    decider = Decider(RULES)
    for time, (scene, expected) in enumerate(zip(scenes, decisions(scenes), strict=True)):
        memory = json.loads(json.dumps(decider.memory()))
        decider = Decider(RULES)
        decider.restore(memory)
        assert decider.decide(time, scene).conditions == expected.conditions


def test_an_alarm_stays_the_same_one_when_a_policy_changes_its_delay():
    before = Decider(RULES)
    before.decide(0, room(ON_FLOOR))
    after = Decider(with_policy(RULES, {"on_floor": {"delay": 10}}))
    after.restore(before.memory())
    assert after.decide(1, room(ON_FLOOR)).conditions == [("on_floor", 1, 0)]


def test_a_stale_fact_that_cannot_change_the_state_hides_no_second_fall():
    rules = replace(RULES, rules=[*RULES.rules, Rule("helped", when=["carer"], weights={"up": 0.1})])
    fallen, in_bed = (room(pose, stale={"carer"}) for pose in (ON_FLOOR, IN_BED))
    found = episodes((5, fallen), (15, in_bed), (5, fallen), rules=rules)
    assert [start for name, _, start, _ in found if name == "on_floor"] == [0, 21]
