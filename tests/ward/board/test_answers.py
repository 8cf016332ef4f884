"""Second answers, undoing and correcting, and a policy from the board: on the record, and through a restart."""

import json
import shutil
import threading
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from logipar.errors import InputError
from logipar.monitor.log.replay import replay
from logipar.ward.board import users
from logipar.ward.board.tiles import tile
from logipar.ward.board_policy import BoardPolicy
from logipar.ward.file import load_ward
from logipar.ward.planning import plan_ward
from tests.conftest import ROOT
from tests.monitor.servers import wait_until
from tests.ward.board.wards import PASSWORD, WITH_PRIORITIES, mat_room, running_ward, sign_in, visitor

HOUR_AGO = datetime.now(UTC) - timedelta(hours=1)
PROPERTY = """
format = 3
[properties.a_fall_is_raised]
when = ["mat"]
alarm = "fall"
alarm_within = 3
"""


def one_room(folder, name="bed7", *lines):
    return running_ward(folder, mat_room(name, *lines), rules=WITH_PRIORITIES)


def answer(ward, alarm, who, outcome, note=None):
    return ward.service.answer("bed7", alarm, by="board", who=who, outcome=outcome, note=note)


def assert_replays(folder):
    result = replay(WITH_PRIORITIES, folder / "logs/bed7")
    assert result.problem is None
    return result


@pytest.mark.parametrize("has_ended", [False, True])
def test_an_answer_that_is_undone_waits_again_through_a_restart(tmp_path, has_ended):
    with one_room(tmp_path) as ward:
        alarm = ward.raise_alarm("bed7")
        answer(ward, alarm, "first", "false")
        if has_ended:
            ward.set_mat("bed7", "off")
            ward.latest("alarm_ended")
        with pytest.raises(InputError, match="Only your own"):
            ward.service.undo("bed7", alarm, by="board", who="second")
        ward.service.undo("bed7", alarm, by="board", who="first")
        assert [(each["id"], each["is_on"]) for each in ward.status("bed7").latched] == [(alarm, not has_ended)]
        assert "STILL WAITING" in ward.latest("answer_undone")["message"] and not ward.status("bed7").answers
    with one_room(tmp_path) as ward:
        assert answer(ward, alarm, "second", "real") is None
        (past,) = ward.service.records.history("bed7", HOUR_AGO)
    assert (past.who, past.outcome, len(past.answers)) == ("second", "real", 3)
    assert assert_replays(tmp_path).outcomes == {"real": 1}


def test_an_alarm_whose_answer_is_undone_keeps_its_place_among_newer_ones(tmp_path):
    with one_room(tmp_path) as ward:
        older = ward.raise_alarm("bed7")
        newer = ward.raise_alarm("bed7")
        answer(ward, older, "first", "false")
        ward.service.undo("bed7", older, by="board", who="first")
        assert [alarm["id"] for alarm in ward.status("bed7").latched] == [older, newer]


def test_an_old_answer_cannot_be_undone(tmp_path, monkeypatch):
    monkeypatch.setattr("logipar.monitor.answers._UNDO_TIME", timedelta(seconds=-1))
    with one_room(tmp_path) as ward, pytest.raises(InputError, match="only at once"):
        alarm = ward.raise_alarm("bed7")
        answer(ward, alarm, "first", "false")
        ward.service.undo("bed7", alarm, by="board", who="first")


def test_the_first_answer_stands_until_it_is_corrected_and_an_import_takes_the_correction(tmp_path, run):
    with one_room(tmp_path) as ward:
        alarm = ward.raise_alarm("bed7")
        with pytest.raises(InputError, match="still waiting"):
            ward.service.correct("bed7", alarm, by="board", who="second", outcome="real", note=None)
        answer(ward, alarm, "first", "false")
    with one_room(tmp_path) as ward:
        past = answer(ward, alarm, "second", "real", "I was there")
        assert (past.who, past.outcome) == ("first", "false")
        assert ward.service.records.alarm("bed7", alarm).outcome == "false"
        ward.service.correct("bed7", alarm, by="board", who="second", outcome="real", note=None)
    assert assert_replays(tmp_path).outcomes == {"real": 1}
    assert run("import", "log", tmp_path / "logs/bed7", "--out", "labels.csv").status == 0
    assert set(pd.read_csv("labels.csv").label.dropna()) == {"on_floor"}
    story = run("explain", tmp_path / "mat", tmp_path / "logs/bed7", "--alarm", alarm).out
    assert "as false" in story and "second corrected that to real" in story


def test_a_policy_takes_effect_at_once_keeps_what_is_on_and_lasts_until_the_file_changes_it(tmp_path):
    with one_room(tmp_path) as ward:
        fall = ward.raise_alarm("bed7")
        ward.service.set_policy("bed7", "slip", {"enabled": True, "delay": 0.2}, who="nurse")
        wait_until(lambda: len(ward.status("bed7").latched) == 2)
        ward.service.set_policy("bed7", "step", {"between": ["22:00", "06:00"]}, who="nurse")
        ward.service.set_policy("bed7", "step", {"between": None}, who="nurse")
        decided = ward.status("bed7").decided
        wait_until(lambda: ward.status("bed7").decided != decided)
        assert [(each["name"], each["is_on"]) for each in ward.status("bed7").latched] == [
            ("fall", True),
            ("slip", True),
        ]
        assert ward.status("bed7").latched[0]["id"] == fall and ward.latest("policy_changed")["who"] == "nurse"
    assert "has no stop record" not in " ".join(assert_replays(tmp_path).notes)
    for lines, is_enabled in [((), True), (["alarms.slip.delay = 9"], False), ((), False)]:
        with one_room(tmp_path, "bed7", *lines) as ward:
            assert ward.service.rules("bed7").alarm("slip").enabled == is_enabled


def test_a_policy_that_breaks_a_proof_is_refused_as_in_the_file(tmp_path):
    with one_room(tmp_path) as ward:
        (tmp_path / "mat/properties.toml").write_text(PROPERTY)
        for settings in ({"enabled": False}, {"delay": 60}, {"between": ["22:00", "06:00"]}):
            with pytest.raises(InputError, match="breaks the property a_fall_is_raised"):
                ward.service.set_policy("bed7", "fall", settings, who="nurse")
        assert ward.service.rules("bed7") == WITH_PRIORITIES
        assert "is proved to come within" in ward.service.set_policy("bed7", "fall", {"delay": 1}, who="nurse")
    path = tmp_path / "logs/bed7/policy.json"
    path.write_text(path.read_text().replace('"delay": 1', '"delay": 60'))
    (problem,) = plan_ward(load_ward(tmp_path / "ward.toml")).problems
    assert "bed7/policy.json" in problem and "breaks the property" in problem


def test_a_stored_policy_opens_and_a_damaged_one_says_so(tmp_path):
    stored = shutil.copytree(ROOT / "tests/fixtures/board-1", tmp_path / "stored")
    assert BoardPolicy(stored, {}).in_force == {"slip": {"enabled": True, "between": ["22:00", "06:00"]}}
    for text, words in (("{", "damaged"), ("[]", "damaged"), ('{"format": 2}', "Upgrade")):
        (stored / "policy.json").write_text(text)
        with pytest.raises(InputError, match=rf"policy\.json.*{words}"):
            BoardPolicy(stored, {})


def test_the_history_keeps_a_renamed_room_and_not_another_wards(tmp_path):
    with one_room(tmp_path, "old name") as ward:
        ward.raise_alarm("old name")
    other = shutil.copytree(tmp_path / "logs/old name", tmp_path / "logs/next door")
    for file in other.glob("*.jsonl"):
        file.write_text(file.read_text().replace('"ward":"ward.toml"', '"ward":"other.toml"'))
    with one_room(tmp_path) as ward, ward.board() as url, visitor(url) as client:
        sign_in(client)
        history = client.get("/api/history").json()
        assert [(room["room"], room["count"]) for room in history["rooms"]] == [("bed7", 0), ("old name", 1)]
        page = client.get("/api/rooms/old name/incident", params={"alarm": history["alarms"][0]["id"]})
        assert "old name: Someone is on the floor" in page.text
        assert client.get("/api/history", params={"room": "next door"}).status_code == 400


def test_a_sign_in_outlasts_a_restart_but_a_sign_out_does_too(tmp_path):
    with one_room(tmp_path) as ward:
        users.set_password(ward.settings.users, "Corridor", PASSWORD, "wall")
        with ward.board() as url, visitor(url) as wall, visitor(url) as nurse:
            sign_in(wall, "Corridor")
            sign_in(nurse)
            cookies = [dict(client.cookies) for client in (wall, nurse)]
            nurse.post("/sign-out")
        with ward.board(url.removeprefix("http://").rstrip("/")), visitor(url) as wall, visitor(url) as nurse:
            wall.cookies, nurse.cookies = cookies
            assert wall.get("/api/rooms").json()["session_seconds_left"] > 300 * 24 * 3600
            assert nurse.get("/api/rooms").status_code == 401
    stored = tmp_path / "sessions"
    assert stored.stat().st_mode & 0o077 == 0 and len(json.loads(stored.read_text())["sessions"]) == 1
    assert not any(token in stored.read_text() for token in cookies[0].values())


def test_a_room_whose_last_alarm_is_switched_off_is_never_shown_as_well(tmp_path):
    with one_room(tmp_path) as ward:
        assert "CAN NEVER ALARM" in ward.service.set_policy("bed7", "fall", {"enabled": False}, who="nurse")
        assert tile(ward.status("bed7"), datetime.now(UTC))["notices"] == ["Every alarm is switched off"]
        assert not ward.service.health().is_well


def test_a_room_whose_disk_hangs_sounds(tmp_path, monkeypatch):
    monkeypatch.setattr("logipar.ward.room._STALLED_SECONDS", 0.3)
    may_go_on = threading.Event()
    with one_room(tmp_path) as ward:
        monkeypatch.setattr("os.fsync", lambda file: may_go_on.wait(30))
        ward.set_mat("bed7", "on")
        wait_until(lambda: tile(ward.status("bed7"), datetime.now(UTC))["is_unheard"])
        may_go_on.set()
        wait_until(lambda: ward.status("bed7").latched and ward.status("bed7").can_raise_alarms)
