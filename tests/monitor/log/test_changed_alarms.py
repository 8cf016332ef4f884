"""`diff` on a log gives the alarms that a monitor with the edited rules would have raised."""

import json
import random
from dataclasses import replace
from datetime import timedelta

import pytest

from logipar.errors import InputError
from logipar.monitor.log.changed_alarms import changed_alarms
from logipar.monitor.log.replay import replay
from logipar.ruleset import Fact, Rule
from tests.monitor.log.rooms import MIDNIGHT, RULES, fall_rules


def live_alarm_clocks(room, rules, seed):
    """Write a random stay, with restarts, midnights and pauses, in a folder of its own."""
    chance = random.Random(seed)
    room.folder = room.folder.with_name(rules.fingerprint)
    room.now = MIDNIGHT
    room.events.clear()
    for _ in range(2):
        with room.running(rules) as recorder:
            for _ in range(12):
                room.play(chance.choice("..DDd?") * chance.randint(1, 7) + chance.choice(["", "", "", "|"]))
                if chance.random() < 0.15:
                    recorder.pause(by="board", who="Nurse", minutes=0.1, reason="washing", all=True)
    return [event["clock"] for event in room.events if event["event"] == "alarm" and event["name"] == "fallen"]


@pytest.mark.parametrize("seed", range(3))
def test_the_changes_turn_the_old_live_alarms_into_the_new_live_alarms(room, seed):
    edited = fall_rules(held=3, delay=0, release=4)
    new_clocks = live_alarm_clocks(room, edited, seed)
    old_clocks = live_alarm_clocks(room, RULES, seed)
    assert replay(RULES, room.folder).problem is None
    found = changed_alarms(RULES, edited, room.folder)
    assert (found.logged, found.old, found.new) == (len(old_clocks), len(old_clocks), len(new_clocks))
    changed_clocks = {change.clock for change in found.changes if change.change != "new"}
    assert changed_clocks == set(old_clocks) - set(new_clocks) != set()


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        (RULES, []),
        (fall_rules(held=3), [("lost", None, "false"), ("moved", 2, None)]),
        (fall_rules(held=0.5, delay=0), [("moved", -2, "false"), ("moved", -2, None), ("new", None, None)]),
        (fall_rules(release=20), [("merged", None, None)]),
    ],
)
def test_lost_new_moved_and_merged_alarms(room, edited, expected):
    with room.running() as recorder:
        room.play("..DDD...")
        recorder.acknowledge("all", by="board", outcome="false")
        room.play("..DD|DDDD....D...")
    changes = changed_alarms(RULES, edited, room.folder).changes
    assert [(change.change, change.later_by, change.outcome) for change in changes] == expected


def test_an_answered_alarm_that_outlasts_a_pause_is_raised_again(room):
    with room.running() as recorder:
        room.play("DDD")
        recorder.acknowledge("all", by="board")
        recorder.pause(by="board", who="Nurse", minutes=0.05, reason="helping", all=True)
        room.play("DDDDD")
    assert [event["time"] for event in room.events if event["event"] == "alarm"] == [2, 5]
    assert replay(RULES, room.folder).alarms == changed_alarms(RULES, RULES, room.folder).old == 2


def test_a_period_has_its_windows_filled_from_before_it(room, run):
    room.run("..DDD...|.|.|...DD|D...|..DDD")
    RULES.save("old.toml")
    fall_rules(held=3).save("new.toml")
    command = ["diff", "old.toml", "new.toml", "--data", room.folder]
    alarms = json.loads(run(*command, "--since", "2026-12-05", "--until", "2026-12-06", "--json").out)["alarms"]
    assert alarms["moments"] == 4 and [change["id"] for change in alarms["changes"]] == [room.alarms[1]]
    assert "Changes: 3 lost" in run(*command).out
    assert "is not a time" in run(*command, "--since", "last week").err
    assert "no moment in that period" in run(*command, "--until", "2020-01-01").err


@pytest.mark.parametrize("fact", [Fact("rail"), Fact("rail", column="Rail", above=0)])
def test_rules_that_need_what_was_not_logged_are_refused(room, fact):
    edited = replace(RULES, facts=[*RULES.facts, fact], rules=[Rule("r", when=["rail"], weights={"fallen": 2})])
    room.run("..")
    with pytest.raises(InputError, match=r"line 3: the rules need the .*ail, which was not logged"):
        changed_alarms(RULES, edited, room.folder, since=MIDNIGHT - timedelta(days=1))
