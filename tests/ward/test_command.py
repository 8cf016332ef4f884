"""`logipar ward` on video files, and its `--check`."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from logipar.data.simulation import bedroom
from logipar.monitor.log.writer import AuditLog
from logipar.ward import demo, launch
from tests.conftest import ROOT, free_port
from tests.monitor.scenes import RULES, events, film, restless_model

SCRIPTS = {
    "twice": [("still", 1), ("moving", 1), ("still", 3), ("moving", 2)],
    "once": [("still", 2), ("moving", 1), ("still", 3)],
    "never": [("still", 2)],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ward")
    restless_model().save(folder / "model")
    for name, script in SCRIPTS.items():
        film(folder / f"{name}.mp4", script)
    return folder


def write_ward(folder, videos):
    lines = ["format = 1", f"model = '{folder}/model'"]
    for name, video in videos.items():
        lines += [f"[rooms.{name}]", f"cameras = {{ door = '{folder / video}' }}", "set = { age = 83 }"]
    Path("ward.toml").write_text("\n".join(lines))


def alarms_of(out, room):
    """Each alarm's state, start and end."""
    own = [event for event in events(out, "alarm", "alarm_ended") if event["room"] == room]
    ends = {event["alarm"]: round(event["time"], 3) for event in own if event["event"] == "alarm_ended"}
    raised = [event for event in own if event["event"] == "alarm"]
    return [(event["state"], round(event["time"], 3), ends.get(event["id"])) for event in raised]


def watched_alarms(run, *arguments):
    alarms = json.loads(run("watch", *arguments, "--json").out)["alarms"]
    return [(alarm["state"], alarm["start"], alarm["end"]) for alarm in alarms]


def test_each_rooms_alarms_are_those_of_watch(run, folder):
    write_ward(folder, {name: f"{name}.mp4" for name in SCRIPTS})
    result = run("ward", "ward.toml")
    assert result.status == 0
    for name, count in zip(SCRIPTS, (2, 1, 0), strict=True):
        wanted = watched_alarms(run, f"door={folder / name}.mp4", "--model", folder / "model", "--set", "Age=83")
        assert alarms_of(result.out, name) == wanted and len(wanted) == count
    assert "2 alarms" in run("replay", folder / "model", "logs/twice").out


@pytest.mark.slow
def test_the_starters_alarms_are_those_of_watch_and_carry_a_stick_figure(run, real_data):
    videos = {"real": real_data / "gmdcsa24/Subject 1/Fall/14.mp4", "drawn": bedroom.VIDEO}
    videos["sitting"] = real_data / "gmdcsa24/Subject 1/ADL/10.mp4"
    rooms = [f"[rooms.{name}]\ncameras = {{ wall = '{video}' }}" for name, video in videos.items()]
    Path("ward.toml").write_text("\n".join(["format = 1", "frozen_after = 0", *rooms]))
    result = run("ward", "ward.toml")
    for (name, video), count in zip(videos.items(), (1, 1, 0), strict=True):
        wanted = watched_alarms(run, video)
        assert alarms_of(result.out, name) == wanted and len(wanted) == count
    (drawn,) = [event["figure"] for event in events(result.out, "alarm") if event["room"] == "drawn"]
    assert drawn[0]["is_subject"] and len(drawn[0]["lines"]) == 13


def test_a_room_whose_log_cannot_be_opened_fails_alone_and_loudly(run, folder):
    write_ward(folder, {"taken": "once.mp4", "free": "once.mp4"})
    with closing(AuditLog.in_folder(Path("logs/taken"), RULES)):
        result = run("ward", "ward.toml")
    assert result.status == 2 and "taken IS NOT BEING WATCHED" in result.err
    assert [event["room"] for event in events(result.out, "room_failed")] == ["taken"]
    assert len(alarms_of(result.out, "free")) == 1


def test_a_live_ward_in_which_no_room_can_start_ends(run, folder):
    write_ward(folder, {"taken": "once.mp4"})
    with closing(AuditLog.in_folder(Path("logs/taken"), RULES)):
        assert run("ward", "ward.toml", "--realtime").status == 2


def test_models_that_differ_only_in_their_rules_share_their_weights(folder, tmp_path):
    rules = shutil.copytree(folder / "model", tmp_path / "edited") / "rules.toml"
    rules.write_text(rules.read_text().replace("delay = 0.4", "delay = 2.0"))
    room = "cameras = { door = 'a.mp4' }\nset = { Age = 83 }\n"
    text = f"format = 1\nmodel = '{folder}/model'\n[rooms.a]\n{room}[rooms.b]\n{room}[rooms.c]\n{room}model = 'edited'"
    (tmp_path / "ward.toml").write_text(text)
    first, second, edited = [plan.model for plan in launch.load(tmp_path / "ward.toml").plans]
    assert first is second and edited.sources[0] is first.sources[0]
    assert (first.rules.tracking.delay, edited.rules.tracking.delay) == (0.4, 2.0)


def test_check_passes_a_sound_ward_and_writes_nothing(run, folder):
    write_ward(folder, {"a": "once.mp4", "b": "never.mp4"})
    result = run("ward", "ward.toml", "--check")
    assert (result.status, result.out) == (0, "No problem in 2 rooms, with 2 cameras and 0 sensors.\n")
    assert not Path("logs").exists()


def test_a_column_or_sensor_that_the_rooms_model_does_not_read_is_only_warned_of(run, folder):
    write_ward(folder, {"a": "once.mp4"})
    unread = "set = { Age = 83, Weight = 70 }\nsensors = { rail_down = { topic = 'rail', stale_after = 30 } }"
    Path("ward.toml").write_text(Path("ward.toml").read_text().replace("set = { age = 83 }", unread))
    result = run("ward", "ward.toml")
    assert result.status == 0 and len(alarms_of(result.out, "a")) == 1
    assert "rooms.a.set.Weight is NOT USED" in result.err and "rooms.a.sensors.rail_down is NOT USED" in result.err


def test_check_lists_every_problem_at_once(run, folder):
    Path("ward.toml").write_text(f"""
        format = 1
        model = '{folder}/model'
        logs = 'ward.toml/logs'
        mqtt = 'mqtt://127.0.0.1:{free_port()}/ward'
        board = {{ users = 'nobody.toml' }}
        [rooms.a]
        cameras = {{ dor = 'missing.mp4', bed = 'rtsp://nurse:s3cret@127.0.0.1:{free_port()}/1' }}
        set = {{ Aged = 70 }}
        zone = 'a.toml'
        [rooms.b]
        model = 'missing'
        cameras = {{ door = 'env:LOGIPAR_UNSET_CAMERA' }}
        [rooms.c]
        model = '{ROOT}/rules/bed_exit.toml'
        sensors.rail = {{ topic = 'c/rail', stale_after = 30 }}
        sensors.edge_sit = {{ topic = 'c/mat', stale_after = 30 }}
        sensors.caregiver = {{ topic = 'c/badge', stale_after = 30 }}
        [rooms.d]
        fps = 0
    """)
    result = run("ward", "ward.toml", "--check")
    wanted = [
        "[rooms.a]: the format has no key 'zone'",
        "rooms.d.fps",
        "rooms.a: cameras.dor: the model has no such view",
        "rooms.a: set.Aged: no fact reads",
        "rooms.a: the rules read the column Age",
        "rooms.b: model:",
        "rooms.c: sensors.rail: the rules have no such",
        "rooms.c: the rules use rail_down",
        "rooms.a: camera dor: missing.mp4",
        "rooms.a: camera bed",
        "rooms.b: camera door",
        "logs:",
        "The broker at",
        "nobody.toml",
    ]
    *lines, total = result.err.splitlines()
    assert result.status == 2 and total == "14 problems." and "s3cret" not in result.err
    for line, words in zip(lines, wanted, strict=True):
        assert words in line


@pytest.mark.slow
def test_the_demonstration_passes_the_check(run):
    result = run("ward", "--demo", "--check", "--http", "127.0.0.1:0")
    assert result.status == 0 and "6 rooms" in result.out and f"Sign in as {demo.USER}" in result.err
    assert run("ward", "--demo", "--check").err.splitlines()[0] == result.err.splitlines()[0]  # the same password
    (asleep,) = Path("runs").rglob("bed2.mp4")
    Path("ward.toml").write_text(f"format = 1\nfrozen_after = 0\n[rooms.bed2]\ncameras = {{ wall = '{asleep}' }}")
    assert events(run("ward", "ward.toml").out, "status")[-1]["tracked_state"] == "in_bed"


@pytest.mark.parametrize("arguments", [(), ("ward.toml", "--demo")])
def test_it_needs_a_file_or_the_demonstration(run, arguments):
    result = run("ward", *arguments)
    assert result.status == 2 and "Give a ward file, or --demo" in result.err
