"""Real wards, whose rooms have only sensors, on a real broker."""

import getpass
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import jinja2
import pytest

from logipar import RuleSet
from logipar.monitor.log.replay import replay
from logipar.ruleset import Fact, State
from logipar.ward.broker import check_broker
from tests.conftest import ROOT, free_port
from tests.monitor.servers import Process, mosquitto, program, stalled_pipe, wait_until
from tests.monitor.station import Station

pytestmark = pytest.mark.slow

RULES = ROOT / "rules/bed_exit.toml"
FACTS = ("edge_sit", "rail_down", "caregiver")
RESTING = {"edge_sit": "OFF", "rail_down": False, "caregiver": 0}
LEAVING = RESTING | {"edge_sit": "ON"}


def ward_process(folder, broker, rooms, *settings, sensor_keys="", model=RULES, **options):
    lines = ["format = 1", f'model = "{model}"', f'mqtt = "mqtt://127.0.0.1:{broker.port}/ward3"', *settings]
    for room in rooms:
        lines.append(f"[rooms.{room}.sensors]")
        lines += [
            f'{fact} = {{ topic = "ward3/{room}/sensors/mat", key = "{fact}", stale_after = 600{sensor_keys} }}'
            for fact in FACTS
        ]
    file = folder / f"{rooms[0]}.toml"
    file.write_text("\n".join(lines))
    return Process(sys.executable, "-m", "logipar", "ward", file, **options)


def raise_alarm(station, room):
    station.first(f"ward3/{room}/events", event="started")
    station.publish(f"ward3/{room}/sensors/mat", LEAVING)
    return station.first(f"ward3/{room}/events", event="alarm")


def test_two_wards_share_a_broker_and_one_that_is_killed_takes_only_its_own_rooms_offline(tmp_path):
    with (
        mosquitto(tmp_path) as broker,
        Station(broker) as station,
        ward_process(tmp_path, broker, ["bed1", "bed2"], "escalate_after = 3") as east,
        ward_process(tmp_path, broker, ["bed3"]) as west,
    ):
        in_west = raise_alarm(station, "bed3")
        in_east = raise_alarm(station, "bed1")
        assert in_east["message"].startswith("bed1: Unattended bed exit. Why: the patient sits on the edge")
        east.kill()
        for room in ("bed1", "bed2"):
            will = station.first(f"ward3/{room}/status", online=False, name="not_watched")
            assert will["message"] == f"{room}: NOT WATCHED. Why: its process has died, or cannot reach the broker."
            assert station.first(f"ward3/{room}/events", event="room_failed")["message"] == will["message"]

        station.publish("ward3/bed3/ack", {"alarm": in_west["id"], "who": "nurse", "outcome": "assisted"})
        station.first("ward3/bed3/events", event="acknowledged", who="nurse", outcome="assisted", by="mqtt")
        station.publish("ward3/bed1/ack", "all", retain=True)  # it must silence nothing
        east.start()
        station.first("ward3/bed1/events", event="escalated", alarm=in_east["id"])
        station.publish("ward3/bed1/ack", in_east["id"])
        station.first("ward3/bed1/events", event="acknowledged", alarm=in_east["id"])
        assert all(status["online"] for status in station.heard("ward3/bed3/status"))
        assert not station.heard("ward3/bed2/events", event="alarm")
        for ward in (east, west):
            ward.process.terminate()
            assert ward.process.wait() == 0
        station.first("ward3/bed3/status", online=False, latched_count=0)
        assert not station.heard("ward3/bed3/events", event="room_failed")
    for room in ("bed1", "bed3"):
        replayed = replay(RuleSet.load(RULES), tmp_path / "logs" / room)
        assert (replayed.problem, replayed.alarms, replayed.unacknowledged) == (None, 1, [])


def test_requests_are_answered_or_refused_aloud_though_nothing_reads_the_wards_output(tmp_path):
    events = "ward3/bed1/events"
    with (
        mosquitto(tmp_path) as broker,
        Station(broker) as station,
        stalled_pipe() as pipe,
        ward_process(tmp_path, broker, ["bed1"], stdout=pipe, stderr=pipe) as ward,
    ):
        station.first(events, event="sensor_lost", sensor="edge_sit")
        station.publish("ward3/bed1/ack", b'{"alarm": \xff')
        assert "not a JSON object" in station.first(events, event="request_refused", request="acknowledge")["reason"]
        station.publish("ward3/bed1/pause", {"who": "nurse", "minutes": 1000})
        assert "120" in station.first(events, event="request_refused", request="pause")["reason"]
        station.publish("ward3/bed1/pause", {"who": "nurse", "minutes": 10, "reason": "washing", "all": True})
        station.first(events, event="paused", reason="washing")
        station.publish("ward3/bed1/sensors/mat", LEAVING)
        assert station.first("ward3/bed1/status", alarm=True)["paused_until"]
        station.publish("ward3/bed1/resume", {"who": "nurse"})
        assert station.first(events, event="alarm")["line"] > station.first(events, event="resumed")["line"]
        ward.process.send_signal(signal.SIGTERM)
        assert ward.process.wait(timeout=60) == 0


def test_home_assistant_finds_a_room_reads_its_status_and_acknowledges(tmp_path):
    def shown(status):
        """Each entity's state, as Home Assistant would work it out."""
        states = {}
        for name, entity in entities.items():
            if jinja2.Template(entity["availability_template"]).render(value_json=status) == "offline":
                states[name] = "unavailable"
            if "value_template" in entity:  # it renders this for the last will too
                template = jinja2.Template(entity["value_template"], undefined=jinja2.StrictUndefined)
                states.setdefault(name, template.render(value_json=status))
        return states

    with (
        mosquitto(tmp_path) as broker,
        Station(broker) as station,
        ward_process(tmp_path, broker, ["bed1"], "home_assistant = true") as ward,
    ):
        unheard = station.first("ward3/bed1/status", stale=list(FACTS))
        alarm = raise_alarm(station, "bed1")
        wait_until(lambda: sum(topic.endswith("/config") for topic in list(station.payloads)) == 8)
        with Station(broker) as latecomer:
            wait_until(lambda: sum(topic.endswith("/config") for topic in list(latecomer.payloads)) == 8)
        configs = {topic: latecomer.first(topic) for topic in latecomer.payloads if topic.endswith("/config")}
        for topic, config in configs.items():
            found = re.fullmatch(r"homeassistant/(sensor|binary_sensor|button)/([a-zA-Z0-9_-]+)/config", topic)
            assert found[2] == config["unique_id"] and config["device"]["name"] == "bed1"
        entities = {config["name"]: config for config in configs.values()}
        status_topic = entities["Alarm"]["state_topic"]
        assert shown(station.first(status_topic, alarm=True, alarm_possible=False)) == {
            "State": "unattended_exit",
            "Message": alarm["message"],
            "Alarm": "ON",
            "Problem": "OFF",
            "Paused": "OFF",
        }
        assert shown(unheard)["Problem"] == "ON" and shown(unheard)["Message"] == "No alarm is waiting."
        assert shown({"online": True, "latched_count": 1, "shortened": True})["Message"] == "An alarm is waiting."
        latched = [{"priority": "medium", "message": "Not watched."}, {"priority": "high", "message": "On floor."}]
        assert shown({"online": True, "latched_count": 2, "latched": latched})["Message"] == "On floor."

        button = entities["Acknowledge as false"]
        station.publish(button["command_topic"], button["payload_press"])
        station.first("ward3/bed1/events", event="acknowledged", who="Home Assistant", outcome="false")
        ward.kill()
        assert shown(station.first(status_topic, online=False)) == dict.fromkeys(entities, "unavailable")


def test_the_broker_of_deploy_lets_each_user_do_only_its_own_job(tmp_path, monkeypatch, caplog):
    port = free_port()
    settings = (ROOT / "deploy/mosquitto/mosquitto.conf").read_text().replace("1883", f"{port} 127.0.0.1")
    settings = settings.replace("/mosquitto/config/acl", str(ROOT / "deploy/mosquitto/acl"))
    settings = re.sub("/mosquitto/(config|data)", str(tmp_path), settings)
    (tmp_path / "mosquitto.conf").write_text(f"user {getpass.getuser()}\nlog_type error\n{settings}")
    (tmp_path / "passwords").write_text("ward:s3cret\nstation:s3cret\nsensor:s3cret\n")
    subprocess.run(["mosquitto_passwd", "-U", tmp_path / "passwords"], check=True)
    monkeypatch.setenv("LOGIPAR_MQTT_PASSWORD", "s3cret")
    url = f"mqtt://127.0.0.1:{port}/ward3"

    with Process(program("mosquitto"), "-c", tmp_path / "mosquitto.conf", port=port) as broker:
        assert "check LOGIPAR_MQTT_USERNAME" in check_broker(url, [], print)[0]
        monkeypatch.setenv("LOGIPAR_MQTT_USERNAME", "sensor")
        assert "refuses ward3/bed1/events (Not authorized)" in check_broker(url, [], print, rooms=["bed1"])[0]
        monkeypatch.setenv("LOGIPAR_MQTT_USERNAME", "ward")
        assert check_broker(url, ["ward3/bed1/sensors/mat"], print, rooms=["bed1"]) == []

        with (
            Station(broker, login=("station", "s3cret")) as station,
            Station(broker, login=("sensor", "s3cret")) as sensor,
            (tmp_path / "output").open("w") as output,
            ward_process(tmp_path, broker, ["bed1"], stdout=output, stderr=output) as ward,
        ):
            station.first("ward3/bed1/events", event="started")
            sensor.publish("ward3/bed1/sensors/mat", LEAVING)
            station.first("ward3/bed1/events", event="alarm")
            sensor.publish("ward3/bed1/ack", {"alarm": "all", "who": "sensor"})
            station.publish("ward3/bed1/ack", {"alarm": "all", "who": "station"})
            assert station.first("ward3/bed1/events", event="acknowledged")["who"] == "station"
            ward.process.terminate()
            assert ward.process.wait() == 0
    written = [tmp_path / "output", *(tmp_path / "logs/bed1").glob("*.jsonl")]
    assert "s3cret" not in "".join(path.read_text() for path in written) + str(station.payloads) + caplog.text


@pytest.mark.skipif(os.geteuid() != 0, reason="a broker changes its user only if root starts it")
def test_the_manuals_steps_leave_passwords_that_the_images_broker_can_read(monkeypatch):
    """As the image does from 2.1 on: each command runs as root, after only the data is given to the broker's user."""
    port = free_port()
    with tempfile.TemporaryDirectory() as top:
        folder = Path(top)
        folder.chmod(0o755)
        (folder / "data").mkdir()
        shutil.copytree(ROOT / "deploy/mosquitto", folder / "config")
        settings = folder / "config/mosquitto.conf"
        text = settings.read_text().replace("/mosquitto/", f"{top}/").replace("1883", f"{port} 127.0.0.1")
        settings.write_text(f"user nobody\n{text}")
        for step in re.findall(r"run --rm broker mosquitto_passwd (.*)", (ROOT / "docs/deploying.md").read_text()):
            subprocess.run(
                ["mosquitto_passwd", "-b", *step.replace("/mosquitto/", f"{top}/").split(), "s3cret"], check=True
            )
            subprocess.run(["chown", "-R", "nobody", folder / "data"], check=True)
        monkeypatch.setenv("LOGIPAR_MQTT_USERNAME", "ward")
        monkeypatch.setenv("LOGIPAR_MQTT_PASSWORD", "s3cret")
        with Process(program("mosquitto"), "-c", settings, port=port):
            assert check_broker(f"mqtt://127.0.0.1:{port}/ward3", [], print, rooms=["bed1"]) == []


def test_a_second_start_is_refused_and_leaves_the_first_on_the_broker(tmp_path, run):
    with mosquitto(tmp_path) as broker, Station(broker) as station, ward_process(tmp_path, broker, ["bed1"]):
        station.first("ward3/bed1/status", online=True)
        second = run("ward", "bed1.toml")
        assert second.status == 2 and "another process is watching these rooms" in second.err
        raise_alarm(station, "bed1")
        assert all(status["online"] for status in station.heard("ward3/bed1/status"))
        assert not station.heard("ward3/bed1/events", event="room_failed")


def test_a_second_ward_that_has_one_of_the_rooms_leaves_that_room_alone_on_the_broker(tmp_path):
    with mosquitto(tmp_path) as broker, Station(broker) as station, ward_process(tmp_path, broker, ["bed1"]):
        station.first("ward3/bed1/status", online=True)
        with (
            (tmp_path / "output").open("w") as output,
            ward_process(tmp_path, broker, ["bed2", "bed1"], stdout=output) as second,
        ):
            wait_until(lambda: '"room_failed"' in (tmp_path / "output").read_text())
            raise_alarm(station, "bed2")
            second.kill()
        station.first("ward3/bed2/events", event="room_failed")
        raise_alarm(station, "bed1")
        assert all(status["online"] for status in station.heard("ward3/bed1/status"))
        assert not station.heard("ward3/bed1/events", event="room_failed")


def test_an_alarm_that_the_broker_never_got_is_paged_after_a_kill_and_a_restart(tmp_path):
    def logged(kind):
        lines = b"".join(path.read_bytes() for path in sorted(tmp_path.glob("logs/bed1/*.jsonl"))).split(b"\n")[:-1]
        return [event for line in lines for event in json.loads(line)["events"] if event["event"] == kind]

    # With no broker the sensors are silent, so these rules raise their alarm whatever they read.
    always = RuleSet(states=[State("fine"), State("fallen", bias=1, alarm=True)], facts=list(map(Fact, FACTS)))
    always.save(tmp_path / "rules.toml")
    with mosquitto(tmp_path) as broker:
        ward = ward_process(tmp_path, broker, ["bed1"], model=tmp_path / "rules.toml")
        broker.kill()
        with ward:
            (alarm,) = wait_until(lambda: logged("alarm"))
        broker.start()
        with Station(broker) as station, ward:
            paged = station.first("ward3/bed1/events", event="alarm")
    assert (paged["id"], paged["message"]) == (alarm["id"], alarm["message"])
    assert [event["id"] for event in logged("alarm") if event["name"] == alarm["name"]] == [alarm["id"]]


def test_sensors_are_blind_while_the_broker_is_away_and_then_read_what_it_retained(tmp_path):
    def printed(kind):
        lines = (tmp_path / "output").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["event"] == kind]

    with (
        mosquitto(tmp_path) as broker,
        (tmp_path / "output").open("w") as output,
        ward_process(tmp_path, broker, ["bed1"], sensor_keys=", retained = true", stdout=output) as ward,
    ):
        with Station(broker) as station:
            station.publish("ward3/bed1/sensors/mat", RESTING, retain=True)
            station.first("ward3/bed1/status", stale=[], tracked_state="resting")
        broker.kill()
        wait_until(lambda: printed("status")[-1]["stale"] == list(FACTS))
        ward.process.send_signal(signal.SIGSTOP)
        broker.start()
        with Station(broker) as station:
            station.publish("ward3/bed1/sensors/mat", LEAVING, retain=True)
            station.first("ward3/bed1/sensors/mat", edge_sit="ON")
        ward.process.send_signal(signal.SIGCONT)
        wait_until(lambda: printed("alarm"))


def test_the_check_says_what_each_message_gave(tmp_path, run):
    with mosquitto(tmp_path) as broker, Station(broker) as station:
        ward_process(tmp_path, broker, ["bed1", "bed2", "bed3"], sensor_keys=", retained = true")
        station.publish("ward3/bed1/sensors/mat", LEAVING, retain=True)
        station.publish("ward3/bed2/sensors/mat", {"edge_sit": "open", "rail_dwon": 1, "caregiver": 0}, retain=True)
        station.first("ward3/bed2/sensors/mat")
        status, out, errors = run("ward", "bed1.toml", "--check")
    assert status == 2 and "2 problems" in errors
    assert "rooms.bed1.sensors.edge_sit: a message on ward3/bed1/sensors/mat gave true." in out
    assert "rooms.bed1.sensors.caregiver: a message on ward3/bed1/sensors/mat gave false." in out
    assert "bed2.sensors.edge_sit: a message on ward3/bed2/sensors/mat came, but its word is neither on nor" in errors
    assert "it has no key 'rail_down'. Did you mean 'rail_dwon'?" in errors
    assert "rooms.bed3.sensors.edge_sit: nothing came on ward3/bed3/sensors/mat" in errors
