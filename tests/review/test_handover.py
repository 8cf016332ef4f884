import csv
import json
from datetime import timedelta
from pathlib import Path

import pytest

from logipar.monitor.log import day_summaries
from logipar.review.handover import hand_over
from tests.conftest import ROOT
from tests.review.nights import Night, scene

SLACK = 6  # seconds: a state is tracked after a delay, and a run's last moment has no length


def shift(night, since, until=None, **options):
    return hand_over({"bed7": night.folder}, since, until or night.now, **options).rooms[0]


@pytest.fixture
def night(tmp_path):
    return Night(tmp_path / "logs/bed7")


def test_each_second_counts_once_and_what_was_not_watched_counts_as_nothing_else(night):
    night.now += timedelta(minutes=57)  # so that it runs over midnight
    since = night.now - timedelta(seconds=100)
    with night.watched(killed=True, policy={"bed_exit": {"enabled": True}}) as recorder:
        night.show(("bed", 200), ("dark", 60), ("bed", 40))
        recorder.pause(by="board", who="nurse", minutes=1)
        night.show(("bed", 30), ("edge", 10), ("bed", 50), ("up", 20), ("out", 40), ("bed", 20))
    night.now += timedelta(seconds=500)
    with night.watched():
        night.show(("up", 30), ("floor", 50))
    room = shift(night, since)
    wanted = {"in_bed": 290, "up": 50, "out": 40, "on_the_floor": 50, "paused": 60, "not_watched": 660}
    assert room.seconds == pytest.approx(wanted | {"on_the_edge": 0, "other": 0}, abs=SLACK)
    assert sum(room.seconds.values()) == pytest.approx((night.now - since).total_seconds())
    assert room.seconds["not_watched"] >= wanted["not_watched"]
    assert room.exits == 1  # nobody saw how they came to be up after the break
    assert room.held_back == {"Someone is getting out of bed": 1}
    assert {kind: figures.count for kind, figures in room.by_kind.items()} == {
        "Not watched": 2,
        "Someone is on the floor": 1,
    }
    assert [part[2] for part in room.strip][:5] == ["not_watched", "in_bed", "not_watched", "in_bed", "paused"]


def test_a_sleeper_who_is_lost_or_sits_up_has_not_left(night):
    since = night.now
    with night.watched():
        night.show(("bed", 20), ("out", 60), ("bed", 20), ("edge", 30), ("bed", 20), ("up", 3), ("bed", 20))
        night.show(("out", 120), ("up", 60))  # a carer comes in
    assert shift(night, since).exits == 0


def test_a_room_that_looks_empty_while_a_camera_is_lost_was_not_watched(night):
    since = night.now
    with night.watched():
        night.see(scene("out"), 100, faults={"window": "frozen"})
    assert shift(night, since).seconds["not_watched"] == 100


def test_a_clock_that_is_set_back_counts_no_time_twice(night):
    since = night.now
    with night.watched():
        night.show(("bed", 100))
        night.now -= timedelta(seconds=60)
        night.show(("up", 100))
    assert shift(night, since).seconds == pytest.approx(
        shift(night, since).seconds | {"in_bed": 100, "up": 40}, abs=SLACK
    )


def test_a_night_is_marked_only_if_it_is_unlike_the_rooms_last_week(night):
    usual = [("bed", 200), ("up", 40), ("bed", 60)]
    marks = []
    for script in [usual] * 4 + [[("bed", 20), ("up", 80)] * 3, [("dark", 300)]]:
        since = night.now
        with night.watched():
            night.show(*script, every=4)
        marks.append(shift(night, since).unusual)
        night.now = since + timedelta(days=1)
    assert marks[:4] == [None, None, None, []] and marks[5] is None
    assert marks[4][0].startswith("In bed 2") and marks[4][1] == "3 exits; last week at most 1"


def test_kept_summaries_change_nothing_and_go_with_their_days(night, monkeypatch):
    monkeypatch.setattr(day_summaries, "_LEAST_BYTES_WORTH_KEEPING", 1)
    since = night.now
    with night.watched(keep_days=1) as recorder:
        for script in ([("bed", 30), ("floor", 20)], [("floor", 20), ("up", 9)], [("bed", 30)]):
            night.show(*script)
            kept = shift(night, since, keep_summaries=True)
        recorder.acknowledge("all", by="board", who="nurse", outcome="real", note="private")
        kept = shift(night, since, keep_summaries=True)
        (summary,) = night.folder.glob(".summary*")
        (figures,) = night.folder.glob("figures*")
        assert [path.stat().st_mode & 0o077 for path in (summary, figures)] == [0, 0]
        for content in ("", "{}", summary.read_text().replace('"last_hash":"', '"last_hash":"0')):
            summary.write_text(content)
            assert shift(night, since) == kept and kept.alarms.results["real"] == 1
        for _ in range(3):
            night.now += timedelta(days=1)
            night.show(("bed", 2))
    assert not summary.exists() and not figures.exists()


def test_the_command_prints_and_writes_a_wards_shift_and_text_stays_text(tmp_path, run):
    for name in ("bed10", "=bed<2>"):
        night = Night(tmp_path / "logs" / name)
        since = night.now
        with night.watched():
            night.show(("bed", 60), ("floor", 30))
    period = ["--since", since.isoformat(), "--until", night.now.isoformat(), "--timezone", "Asia/Tokyo"]
    out = run("handover", tmp_path / "logs", *period).out
    assert "2026-12-02 08:00" in out and "bed10: Someone is on the floor: 1." in out
    assert [room["exits"] for room in json.loads(run("handover", night.folder, *period, "--json").out)["rooms"]] == [1]
    for name in ("shift.csv", "shift.html"):
        assert run("handover", tmp_path / "logs", *period, "--out", name).status == 0
    rows = list(csv.DictReader(Path("shift.csv").read_text().splitlines()))
    assert [(row["room"], row["waiting"]) for row in rows] == [("'=bed<2>", "1"), ("bed10", "1")]
    assert "=bed&lt;2&gt;" in Path("shift.html").read_text()


def test_a_stored_log_of_an_earlier_format_is_handed_over(run):
    period = ["--since", "2026-12-01", "--until", "2026-12-06", "--json"]
    (room,) = json.loads(run("handover", ROOT / "tests/fixtures/log-2", *period).out)["rooms"]
    assert room["alarms"]["count"] == 3 and room["seconds"]["other"] > 0 and room["seconds"]["in_bed"] == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["."], "holds no room's log"),
        (["nowhere"], "cannot be read"),
        ([ROOT / "tests/fixtures/log-1/starter.jsonl"], "is a file"),
        ([".", "--since", "2999-01-01"], "not in the past"),
        ([".", "--out", "shift.pdf"], ".html or .csv"),
        ([".", "--timezone", "Mars"], "Mars"),
    ],
)
def test_a_mistake_is_named(run, arguments, words):
    status, _, err = run("handover", *arguments)
    assert status == 2 and words in err
