"""`monitor` on video files."""

import errno
import json
import os
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from logipar import Model
from logipar.cli.json_lines import JsonLines
from logipar.monitor.live_facts import LiveReader
from logipar.monitor.log.moments import ColumnFacts
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from tests.monitor.scenes import RULES, events, film, records


def test_states_and_alarms_are_those_of_predict_and_evaluate(monitor, run, model, cameras):
    status, out, _ = monitor()
    paths = {f"view:{name}": path for name, path in cameras.items()}
    pd.DataFrame([{"start": 0, "end": 10, "Age": 83, "label": "calm", **paths}]).to_csv("moments.csv", index=False)
    predicted, moments = Model.load(model).predict("moments.csv"), pd.DataFrame(records("moment"))
    assert status == 0 and moments.time.tolist() == predicted.time.tolist()
    columns = ColumnFacts(RULES, {"Age": "83"})
    facts = pd.DataFrame([columns.scene_of(moment).facts for moment in records("moment")]).add_prefix("fact:")
    np.testing.assert_allclose(facts, predicted[facts.columns], atol=1e-4)
    assert len(facts.columns) == 3
    labels = {state.name: state.label for state in RULES.states}
    for key in ("state", "tracked_state"):
        assert moments[key].map(labels).tolist() == predicted[key].tolist()
    assert moments.alarm.tolist() == predicted.alarm.tolist()
    evaluated = json.loads(run("evaluate", model, "moments.csv", "--json").out)["alarms"]
    assert [each["time"] for each in events(out, "alarm")] == [each["start"] for each in evaluated]
    assert len(evaluated) == 2


def test_an_alarm_carries_its_reasons_and_its_place_in_the_log(monitor):
    alarm = events(monitor().out, "alarm")[0]
    assert alarm["label"] == "[red]Restless" and alarm["cameras"] == ["bed", "door"] and alarm["logged"]
    assert max(alarm["why"]["steps"], key=lambda step: step["share"])["rule"] == "stirs"
    assert alarm["counterfactual"]["state"] == "calm" and alarm["counterfactual"]["size"] == 1
    line = json.loads(Path("audit.jsonl").read_text().splitlines()[alarm["line"] - 1])
    assert line["hash"] == alarm["hash"] and line["events"][0]["id"] == alarm["id"]


def test_a_named_rooms_alarms_carry_its_name_and_escalate(monitor, run, model):
    status, out, _ = monitor("--room", "bed7", "--escalate-after", "1")
    alarms = events(out, "alarm")
    escalations = events(out, "escalated")
    assert status == 0 and {json.loads(line)["room"] for line in out.splitlines()} == {"bed7"}
    assert [each["alarm"] for each in escalations] == [each["id"] for each in alarms] and len(alarms) == 2
    assert escalations[0]["message"].startswith("NOT ANSWERED: bed7: ")
    assert run("replay", model, "audit.jsonl").status == 0


def test_a_patients_columns_decide(monitor, run, model, cameras):
    flags = [f"--camera=door={cameras['door']}", "--log", "audit.jsonl"]
    status, out, note = run("monitor", model, *flags, "--set", "age=70")
    assert status == 0 and not events(out, "alarm") and "No --camera is given for bed" in note
    assert "Add --set Age=VALUE" in run("monitor", model, *flags).err
    assert "where a number is needed" in run("monitor", model, *flags, "--set", "Age=old").err


@pytest.mark.parametrize(("fault", "noticed_by"), [("flat", 1), ("frozen", 7.5), ("dim", None), ("still", None)])
def test_a_faulty_camera_is_lost_and_the_other_carries_on(monitor, tmp_path, fault, noticed_by):
    bed = film(tmp_path / "bed.mp4", [("still", 1), (fault, 8), ("still", 3)])
    door = film(tmp_path / "door.mp4", [("still", 8), ("moving", 2), ("still", 2)])
    news = events(monitor(bed=bed, door=door).out, "camera_lost", "camera_back", "alarm")
    if noticed_by is None:
        assert not [each for each in news if each["event"] != "alarm"]
    else:
        lost, alarm, back = news
        assert (lost["camera"], lost["reason"]) == ("bed", fault) and lost["time"] <= noticed_by
        assert alarm["cameras"] == ["door"] and back["event"] == "camera_back"


def test_with_no_camera_left_an_alarm_is_said_to_be_possible(monitor, tmp_path):
    video = film(tmp_path / "blind.mp4", [("still", 2), ("flat", 2), ("still", 4)])
    possible, ended = events(monitor(bed=video, door=video).out, "alarm", "alarm_possible", "alarm_possible_ended")
    assert possible["states"] == ["restless"] and "just_moved" in possible["unknown"] and 2 <= possible["time"] < 3
    assert ended["event"] == "alarm_possible_ended"
    assert records("moment")[15]["scene"]["facts"]["in_bed"] is None


def test_an_alarm_latches_across_restarts_and_one_episode_stays_one(monitor, run, model, tmp_path):
    raised = [each["id"] for each in events(monitor().out, "alarm")]
    video = film(tmp_path / "on.mp4", [("moving", 2), ("still", 3)])
    out = monitor(bed=video, door=video).out
    assert [each["id"] for each in events(out, "started")[0]["latched"]] == raised[::-1]
    assert [(each["event"], each["alarm"]) for each in events(out, "alarm", "alarm_ended")] == [
        ("alarm_ended", raised[1])
    ]
    heard = []
    with closing(AuditLog(Path("audit.jsonl"))) as log:
        recorder = Recorder(Run(rules=RULES, columns={"Age": "83"}), log, heard.append)
        recorder.start()
        recorder.acknowledge(raised[0], by="key")
        recorder.stop()
    assert [each["event"] for each in heard] == ["started", "acknowledged", "stopped"]
    assert json.loads(run("replay", model, "audit.jsonl", "--json").out)["unacknowledged"] == raised[1:]


def test_a_slow_monitor_skips_moments_and_stays_in_the_present(monitor, tmp_path, monkeypatch):
    look = LiveReader.read
    monkeypatch.setattr(LiveReader, "read", lambda *arguments: time.sleep(0.5) or look(*arguments))
    video = film(tmp_path / "short.mp4", [("still", 2)])
    assert monitor("--realtime", bed=video, door=video).status == 0
    assert np.diff([each["time"] for each in records("moment")]).min(initial=9) > 0.39


@pytest.mark.parametrize("max_waiting_bytes", [2**26, 3000])
def test_alarms_go_on_while_the_disk_is_full(monitor, run, model, monkeypatch, max_waiting_bytes):
    write = os.write
    calls = []

    def stingy_write(file, content):
        """The disk fills in the middle of the third line, and has room again once the first alarm has ended."""
        calls.append(bytes(content))
        if len(calls) > 3 and not any(b'"alarm_ended"' in call for call in calls):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(file, content[:50] if len(calls) == 3 else content)

    monkeypatch.setattr("logipar.monitor.log.writer.os.write", stingy_write)
    monkeypatch.setattr("logipar.monitor.log.writer._MAX_WAITING_BYTES", max_waiting_bytes)
    status, out, complaint = monitor()
    news = [(each["event"], each["logged"]) for each in events(out, "alarm", "log_failed", "log_restored")]
    assert news == [("log_failed", False), ("alarm", False), ("log_restored", True), ("alarm", True)]
    assert status == 0 and "THE LOG IS NOT BEING WRITTEN" in complaint
    replayed = json.loads(run("replay", model, "audit.jsonl", "--json").out)
    assert replayed["ok"] and replayed["unacknowledged"] == [each["id"] for each in events(out, "alarm")]
    assert (
        (replayed["moments"] < 50) == ("lost to a full disk" in str(replayed["notes"])) == (max_waiting_bytes == 3000)
    )


def test_an_alarm_is_on_disk_before_it_is_announced(monitor, monkeypatch):
    synced = [""]
    checks = []
    sync = os.fsync

    def sync_and_read(file):
        sync(file)
        synced.append(Path("audit.jsonl").read_text())

    def check(screen, event):
        if event["event"] != "status":
            checks.append(f'"{event["id"]}"' in synced[-1])

    monkeypatch.setattr(os, "fsync", sync_and_read)
    monkeypatch.setattr(JsonLines, "show_event", check)
    assert monitor().status == 0
    assert len(checks) > 4 and all(checks)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--camera", "window=x.mp4"], "no such view"),
        (["--camera", "rtsp://nurse:s3cret@127.0.0.1/a?b=c"], "needs a name"),
        (["--camera", "nurse:s3cret@127.0.0.1/a?b=c"], "needs a name"),
        (["--camera", "nurse:s3cret=1@127.0.0.1/a"], "needs a name"),
        (["--camera", "window", "nurse:s3cret@127.0.0.1/a"], "extra argument"),
        (["--camera", "Door=0"], "twice"),
        (["--room", " "], "--room is empty"),
        (["--escalate-after", "0"], "above 0"),
        (["--escalate-after", "nan"], "above 0"),
        (["--fps", "0"], "above 0"),
        (["--mqtt", "mqtt://nurse:s3cret@127.0.0.1"], "LOGIPAR_MQTT_PASSWORD"),
        (["--mqtt", "127.0.0.1:1883"], "must be mqtt://"),
        (["--set", "Weight=70"], "no fact reads"),
    ],
)
def test_bad_flags_are_refused_before_a_log_is_begun(monitor, flags, message):
    status, _, complaint = monitor(*flags)
    assert status == 2 and message in complaint and "s3cret" not in complaint and not Path("audit.jsonl").exists()


def test_bad_sources_and_logs_are_refused(monitor):
    assert "missing.mp4: cannot be read" in monitor(bed="missing.mp4").err
    assert "s3cret" not in monitor(bed="rtps://nurse:s3cret@127.0.0.1/a").err
    Path("audit.jsonl").write_text("my notes")
    assert "not how an audit log begins" in monitor().err and Path("audit.jsonl").read_text() == "my notes"
    Path("audit.jsonl").unlink()
    other = AuditLog(Path("audit.jsonl"))
    assert "Another monitor" in monitor().err
    other.close()
