"""Each kind of alarm and each person has an alarm of their own, live and in all that reads the log."""

import json
from datetime import timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from logipar.monitor.log.replay import replay
from logipar.ruleset.policy import with_policy
from tests.monitor.log.people import FALLEN, IN_BED, LEAVING, STARTER, UNKNOWN, UP, WITH_BED_EXIT, people


def running(room, policy=WITH_BED_EXIT, **options):
    return room.running(STARTER, policy=policy, columns={}, **options)


def assert_replays(room):
    found = replay(STARTER, room.folder)
    assert (found.problem, found.moments_not_derived) == (None, 0)
    return found


@pytest.fixture
def night(room):
    """A bed exit that nobody answers in time, a fall of the same person, and then a fall of another."""
    with running(room) as recorder:
        room.see(people(IN_BED, IN_BED), 5)
        room.see(people(LEAVING, IN_BED), 5)
        room.see(people(FALLEN, IN_BED), 5)
        recorder.acknowledge(room.alarms[0], by="board", outcome="false")
        assert list(recorder.alarms.latched) == room.alarms[1:]
        recorder.acknowledge(room.alarms[1], by="board", outcome="real")
        room.see(people(FALLEN, FALLEN), 5)
        assert list(recorder.alarms.latched) == room.alarms[2:]
        room.see(people(FALLEN, UP), 8)
        recorder.acknowledge(room.alarms[2], by="board", outcome="real")
    return room


def test_no_alarm_hides_behind_another(night):
    assert night.heard("alarm", "name", "priority", "person", "time") == [
        ("bed_exit", "medium", 1, 5),
        ("fall", "high", 1, 11),
        ("fall", "high", 2, 16),
    ]
    (message,) = night.heard("alarm", "message")[2]
    assert message == "bed7: Someone is on the floor (person 2). Why: the person is lying down and not on a bed."
    assert assert_replays(night).unacknowledged == []


def test_import_log_labels_each_alarm_from_its_own_person(night, run):
    assert run("import", "log", night.folder, "--out", "labels.csv").status == 0
    labelled = pd.read_csv("labels.csv").dropna(subset="label")
    found = {alarm: (list(rows.time), set(rows.label)) for alarm, rows in labelled.groupby("sequence")}
    assert [found[alarm] for alarm in night.alarms] == [
        (list(range(5, 10)), {"up"}),
        (list(range(10, 28)), {"on_floor"}),
        (list(range(15, 20)), {"on_floor"}),
    ]


def test_explain_is_about_the_alarms_own_person(room, run):
    with running(room):
        room.see(people(FALLEN, IN_BED), 4)
        room.see(people(FALLEN, LEAVING), 2)
    answers = [run("explain", "starter", room.folder, "--alarm", alarm, "--json").out for alarm in room.alarms]
    found = [(each["alarm"]["name"], each["alarm"]["person"], each["state"]) for each in map(json.loads, answers)]
    assert found == [("fall", 1, "on_floor"), ("bed_exit", 2, "leaving_bed")]


def test_diff_keeps_the_policy_and_names_the_person_of_each_change(night, run):
    with_policy(STARTER, {"fall": {"delay": 7}}).save("slower.toml")
    alarms = json.loads(run("diff", "starter", "slower.toml", "--data", night.folder, "--json").out)["alarms"]
    assert (alarms["logged"], alarms["old"], alarms["new"]) == (3, 3, 2)
    changes = [(change["change"], change["person"], change["id"]) for change in alarms["changes"]]
    assert changes == [("moved", 1, night.alarms[1]), ("lost", 2, night.alarms[2])]


def test_by_default_an_alarm_is_repeated_and_escalated_and_an_answered_one_is_recalled(room):
    with running(room) as recorder:
        room.see(people(FALLEN), 200)
        recorder.acknowledge("all", by="board")
        room.see(people(FALLEN), 310)
    assert room.heard("alarm", "time") == [(2,)] and room.heard("escalated", "time") == [(122,)]
    assert room.heard("reminder", "time", "answered") == [(62, False), (182, False), (499, True)]
    assert_replays(room)


def test_darkness_after_an_answer_is_paged_and_so_is_a_fall_that_is_seen_after_it(room, run):
    with running(room) as recorder:
        room.see(people(FALLEN), 5)
        recorder.acknowledge("all", by="board")
        room.see(people(UNKNOWN), 60)
        assert not room.heard("alarm_ended")
        room.see(people(FALLEN), 1)
    assert room.heard("alarm", "name", "time") == [("fall", 2), ("not_watched", 34), ("fall", 65)]
    explained = run("explain", "starter", room.folder, "--alarm", room.alarms[1])
    assert explained.status == 0 and "bed7: NOT WATCHED. Why: too little can be seen" in explained.out
    assert_replays(room)


@pytest.mark.parametrize(
    ("holds_all", "raised", "held_back"),
    [(False, [("fall", 5)], ["bed_exit"]), (True, [("fall", 13)], ["bed_exit", "fall"])],
)
def test_a_pause_spares_high_alarms_unless_asked_and_records_what_it_holds_back(room, holds_all, raised, held_back):
    with running(room) as recorder:
        room.see(people(IN_BED), 2)
        recorder.pause(by="board", who="Nurse", minutes=0.2, all=holds_all)
        room.see(people(LEAVING), 2)
        room.see(people(FALLEN), 12)
    assert room.heard("alarm", "name", "time") == raised
    assert [name for (name,) in room.heard("held_back", "name")] == held_back
    assert assert_replays(room).held_back == len(held_back)


@pytest.mark.parametrize(("zone", "is_raised"), [("Europe/Berlin", True), ("America/New_York", False)])
def test_an_alarms_hours_are_those_of_the_wards_time_zone(room, zone, is_raised):
    policy = {"bed_exit": {"enabled": True, "between": ["22:00", "06:00"]}}
    with running(room, policy, timezone=ZoneInfo(zone)):  # at 23:00 UTC
        room.see(people(IN_BED), 2)
        room.see(people(LEAVING), 3)
    assert bool(room.alarms) == is_raised
    assert_replays(room)


@pytest.mark.parametrize(("break_seconds", "raised"), [(10, [("not_back", 20)]), (600, [("not_watched", 0)])])
def test_a_long_wait_goes_on_after_a_short_break_and_a_long_break_is_paged(room, break_seconds, raised):
    policy = {"not_back": {"enabled": True, "delay": 60, "between": ["00:00", "23:59"]}}
    with running(room, policy, killed=True, timezone=ZoneInfo("UTC")):
        room.see(people(UP), 37)
        room.see(people(UNKNOWN))
        room.see(people(UP), 3)
        room.recorder.note("written", {})  # so that the kill takes no quiet moment with it
    room.now += timedelta(seconds=break_seconds)
    with running(room, policy, timezone=ZoneInfo("UTC")):
        room.see(people(UP), 30)
    assert room.heard("alarm", "name", "time") == raised
    assert_replays(room)


def test_a_damaged_file_is_set_aside_and_its_waiting_alarm_stays(room):
    with running(room):
        room.see(people(FALLEN), 20)
    damaged = room.files[0].read_bytes().replace(b'"type":"moment"', b'"type":"momenx"', 1)
    room.files[0].write_bytes(damaged)
    with running(room) as recorder:
        room.see(people(UP), 2)
    assert list(recorder.alarms.latched) == room.alarms != []
    assert room.heard("log_damaged", "file") == [(room.files[0].name,)] and room.files[0].read_bytes() == damaged
    found = replay(STARTER, room.folder)
    assert (found.problem_line, found.moments, found.unacknowledged) == (3, 2, room.alarms)


def test_an_answered_blindness_does_not_cover_a_second_camera_even_in_a_pause(room):
    with running(room) as recorder:
        room.see(people(IN_BED), 40, faults={"door": "stalled"})
        recorder.acknowledge("all", by="board")
        recorder.pause(by="board", who="Night nurse", minutes=10)
        room.see(people(IN_BED), 40, faults={"door": "stalled"})
        room.see(people(IN_BED), 40, faults={"door": "stalled", "wall": "stalled"})
        recorder.acknowledge("all", by="board")
    with running(room):
        room.see(people(IN_BED), 40, faults={"door": "unreachable", "wall": "unreachable"})
    assert room.heard("alarm", "time", "causes") == [(30, ["camera:door"]), (111, ["camera:door", "camera:wall"])]
    assert replay(STARTER, room.folder).problem is None
