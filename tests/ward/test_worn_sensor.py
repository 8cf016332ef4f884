"""Rules that were learned from a real worn sensor, in rooms with no camera."""

import json
import sys
import time
from contextlib import closing

import pandas as pd
import pytest

from benchmarks.sensors import RULES, alarm_starts, unseen_trials
from logipar import Model
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.replay import replay
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from logipar.scene import Scene
from logipar.ward.sensor_entry import SensorEntry
from logipar.ward.sensors import RoomSensors
from tests.monitor.scenes import records
from tests.monitor.servers import Process, mosquitto, wait_until
from tests.monitor.station import Station

pytestmark = pytest.mark.slow

COLUMNS = ["vertical", "lateral", "antenna", "rssi"]
# For each room, a trial and where its excerpt starts. In the first two, someone who lies in bed sits up.
EXCERPTS = {"bed1": ("d1p44M", 105), "bed2": ("d1p47M", 105), "bed3": ("d1p44M", 95)}
EXCERPT_SECONDS = 10


@pytest.fixture(scope="module")
def trials(real_data):
    return unseen_trials(real_data)


def test_with_a_moment_at_each_reading_the_alarms_are_exactly_those_of_predict(trials, tmp_path):
    model = Model.load(RULES)
    trial = trials["d1p41M"]
    sensors = RoomSensors({name: SensorEntry(topic="tag", key=name, stale_after=60) for name in COLUMNS}, model.rules)
    heard = []
    with closing(AuditLog(tmp_path / "log")) as log:
        recorder = Recorder(Run(rules=model.rules, columns=dict.fromkeys(COLUMNS), room="bed1"), log, heard.append)
        recorder.start()
        for reading in trial.to_dict("records"):
            sensors.receive("tag", json.dumps(reading).encode(), False)
            recorder.moment(reading["time"], LiveFacts(Scene({}), {}), columns=sensors.read().cells)
    starts = [event["time"] for event in heard if event["event"] == "alarm"]
    assert starts == alarm_starts(model, trial).tolist() and len(starts) == 6


def excerpt(trial, start):
    rows = trial[trial["time"].between(start, start + EXCERPT_SECONDS)]
    return rows.assign(time=rows["time"] - start)


def logged_moments(folder):
    moments = records("moment", folder)
    return pd.DataFrame([{"sequence": "live", "time": moment["time"], **moment["columns"]} for moment in moments])


def test_a_ward_that_hears_the_trials_live_raises_the_alarms_of_predict(trials, tmp_path):
    model = Model.load(RULES)
    excerpts = {room: excerpt(trials[name], start) for room, (name, start) in EXCERPTS.items()}
    readings = pd.concat([rows.assign(room=room) for room, rows in excerpts.items()]).sort_values("time")
    with mosquitto(tmp_path) as broker, Station(broker) as station:
        lines = ["format = 1", f'model = "{RULES}"', "fps = 20", f'mqtt = "mqtt://127.0.0.1:{broker.port}/ward3"']
        for room in EXCERPTS:
            lines.append(f"[rooms.{room}.sensors]")
            lines += [f'{name} = {{ topic = "tags/{room}", key = "{name}", stale_after = 600 }}' for name in COLUMNS]
        (tmp_path / "ward.toml").write_text("\n".join(lines))
        with Process(sys.executable, "-m", "logipar", "ward", tmp_path / "ward.toml") as ward:
            for room in EXCERPTS:
                station.first(f"ward3/{room}/events", event="started")
            began = time.monotonic()
            for reading in readings.to_dict("records"):
                time.sleep(max(0.0, began + reading["time"] - time.monotonic()))
                station.publish(f"tags/{reading['room']}", reading)
            wait_until(lambda: all(station.heard(f"ward3/{room}/events", event="alarm") for room in ("bed1", "bed2")))
            ward.process.terminate()
            assert ward.process.wait() == 0

        for room, rows in excerpts.items():
            station.first(f"ward3/{room}/events", event="stopped")
            starts = [alarm["time"] for alarm in station.heard(f"ward3/{room}/events", event="alarm")]
            assert len(starts) == len(alarm_starts(model, rows)) == (0 if room == "bed3" else 1)
            assert starts == alarm_starts(model, logged_moments(tmp_path / "logs" / room)).tolist()
            assert replay(model.rules, tmp_path / "logs" / room).problem is None
