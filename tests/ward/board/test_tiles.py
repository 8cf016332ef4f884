from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from logipar.monitor.log.history import PastAlarm
from logipar.ward.board.history import summarise
from logipar.ward.board.tiles import tile
from logipar.ward.control import RoomStatus

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def ago(seconds):
    return (NOW - timedelta(seconds=seconds)).isoformat()


WELL = RoomStatus(name="bed7", views=("door", "bed"), state="in_bed", since=ago(90), decided=ago(1), wanted_fps=5)


def test_a_well_room_shows_its_state_and_its_time_in_it():
    shown = tile(WELL, NOW)
    assert (shown["condition"], shown["headline"], shown["seconds"], shown["notices"]) == ("well", "In bed", 90, [])


@pytest.mark.parametrize(
    ("change", "condition", "headline"),
    [
        ({"alarm": True}, "answered", "In bed"),
        ({"pause": {"who": "nurse", "reason": None, "until": ago(-600), "all": False}}, "paused", "Paused"),
        ({"failure": "It broke."}, "unwatched", "Failed"),
        ({"has_ended": True}, "unwatched", "Stopped"),
        ({"decided": None}, "unwatched", "Starting"),
        ({"decided": ago(6)}, "unwatched", "Not deciding"),
        ({"decided": ago(-3600)}, "unwatched", "Not deciding"),
        ({"decided": ago(20), "wanted_fps": 0.1}, "well", "In bed"),
        ({"camera_faults": {"door": "frozen", "bed": "silent"}}, "unwatched", "Cannot see"),
        ({"views": (), "stale_sensors": ["mat"]}, "unwatched", "Sensor silent"),
        ({"alarm_possible": True}, "unwatched", "Cannot tell"),
        ({"camera_faults": {"door": "frozen"}}, "impaired", "In bed"),
        ({"stale_sensors": ["mat"]}, "impaired", "In bed"),
        ({"is_slowed": True}, "impaired", "In bed"),
        ({"log_error": "No space left"}, "impaired", "In bed"),
        ({"is_disk_low": True}, "impaired", "In bed"),
    ],
)
def test_whatever_is_amiss_shows(change, condition, headline):
    shown = tile(replace(WELL, **change), NOW)
    assert (shown["condition"], shown["headline"]) == (condition, headline)


def waiting(alarm_id, age, **fields):
    alarm = {"id": alarm_id, "name": "on_floor", "state": "on_floor", "priority": "high", "person": None}
    return alarm | {"clock": ago(age), "message": None, "is_on": True, "escalated": False} | fields


def test_a_waiting_alarm_comes_before_any_fault_and_an_older_ones_escalation_shows():
    older = waiting("a", 300, escalated=True)  # the first release logged no message
    newer = waiting("b", 5, message="bed7: on floor. Why: the body is down.")
    shown = tile(replace(WELL, latched=[older, newer], failure="It broke."), NOW)
    assert (shown["condition"], shown["headline"], shown["alarms"][1]["is_escalated"]) == ("alarm", "Failed", True)
    expected = {"id": "b", "label": "On floor", "reason": "The body is down.", "seconds": 5}
    assert expected.items() <= shown["alarms"][0].items()


def test_the_most_urgent_alarm_comes_first_and_people_are_told_apart():
    blind = waiting("c", 1, name="not_watched", state="not_watched", priority="medium")
    shown = tile(replace(WELL, latched=[waiting("a", 9, person=1, is_on=False), waiting("b", 5, person=2), blind]), NOW)
    assert [(alarm["label"], alarm["is_on"]) for alarm in shown["alarms"]] == [
        ("On floor (person 2)", True),
        ("On floor (person 1)", False),
        ("Not watched", True),
    ]


def test_the_history_counts_outcomes_and_times_only_the_answered():
    def alarm(age, wait=None, **fields):
        acknowledged = None if wait is None else ago(age - wait)
        return PastAlarm(str(age), ago(age), "on_floor", "on floor", "", acknowledged=acknowledged, **fields)

    bed7 = [alarm(900, 10, outcome="false"), alarm(700, 100, outcome="false"), alarm(100, escalated=True)]
    by_room = {"bed7": bed7, "old": [alarm(800, 20)], "bed9": [], "older": []}
    history = summarise(by_room, ["bed7", "bed9"], listed=3)
    assert [(room["room"], room["is_present"]) for room in history["rooms"]] == [
        ("bed7", True),
        ("old", False),
        ("bed9", True),
    ]
    assert history["total"] == {
        "count": 4,
        "results": {"real": 0, "false": 2, "assisted": 0, "no_outcome": 1, "waiting": 1},
        "escalated": 1,
        "median_seconds": 20,
        "longest_seconds": 100,
    }
    assert [listed["id"] for listed in history["alarms"]] == ["100", "700", "800"]
