"""The monitor as a process of its own, with an RTSP server, a broker and a terminal."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from logipar.monitor.log.replay import replay
from logipar.monitor.mqtt.address import parse_address
from logipar.monitor.mqtt.publisher import Publisher
from tests.monitor.scenes import RULES, film
from tests.monitor.servers import Monitor, mediamtx, mosquitto, stream, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def fidgeting(tmp_path_factory):
    return film(tmp_path_factory.mktemp("live") / "fidgeting.mp4", [("still", 3), ("moving", 1)] * 40)


@pytest.fixture
def flags(model, tmp_path):
    return [model, "--log", tmp_path / "audit.jsonl", "--set", "Age=83"]


@contextmanager
def subscriber(broker, name="station", secure=None):
    """Its session outlives the connection, as that of a nurses' station would."""
    client, heard = Client(CallbackAPIVersion.VERSION2, name, clean_session=False), {"events": [], "status": []}
    client.on_message = lambda _, __, each: heard[each.topic.split("/")[-1]].append(json.loads(each.payload))
    client.on_subscribe = lambda *_: heard.update(ready=True)
    if secure:
        client.tls_set(secure)
        client.username_pw_set("nurse", "s3cret")
    client.connect("127.0.0.1", broker.port)
    client.subscribe([("ward/7/events", 1), ("ward/7/status", 1)])
    client.loop_start()
    try:
        wait_until(lambda: "ready" in heard)
        yield client, heard
    finally:
        client.disconnect()
        client.loop_stop()


def test_rtsp_cameras_are_lost_and_found_again_and_no_password_is_kept(flags, fidgeting, tmp_path):
    with (
        mediamtx(tmp_path) as server,
        stream(fidgeting, server, "door") as door,
        stream(fidgeting, server, "bed") as bed,
    ):
        address = f"rtsp://nurse:s3cret@127.0.0.1:{server.port}"
        cameras, environment = [f"--camera=door={address}/door", "--camera=bed=env:BED"], {"BED": f"{address}/bed"}
        with Monitor(*flags, *cameras, errors=tmp_path / "errors", env=os.environ | environment) as monitor:
            monitor.next("alarm", cameras=["bed", "door"])
            bed.process.send_signal(signal.SIGSTOP)  # the connection stays, and nothing comes
            monitor.next("camera_lost", camera="bed")
            monitor.next("alarm", cameras=["door"])
            for each in (server, door, bed):
                each.kill()
            monitor.next("alarm_possible")
            for each in (server, door, bed):
                each.start()
            monitor.next("alarm", cameras=["bed", "door"])
            monitor.process.terminate()
            assert monitor.process.wait() == 0
    found = replay(RULES, tmp_path / "audit.jsonl")
    assert found.problem is None and not found.notes and found.hash == monitor.events[-1]["hash"]
    assert "s3cret" not in str([monitor.events, *((tmp_path / name).read_text() for name in ("audit.jsonl", "errors"))])


def test_events_wait_out_an_outage_and_a_kill_leaves_a_last_will(flags, fidgeting, tmp_path):
    with mosquitto(tmp_path) as broker:
        flags += [f"--camera=door={fidgeting}", "--realtime", "--mqtt", f"mqtt://127.0.0.1:{broker.port}/ward/7"]
        with subscriber(broker) as (client, heard):
            client.publish("ward/7/ack", "all", qos=1, retain=True).wait_for_publish()
        with Monitor(*flags) as monitor:
            first = monitor.next("alarm")
            with subscriber(broker) as (client, heard):
                wait_until(lambda: first in heard["events"])
            before = heard["events"]
            broker.kill()
            monitor.next("alarm")
            monitor.next("alarm_ended")
            broker.start()
            with subscriber(broker) as (client, heard):
                wait_until(lambda: any(each["latched_count"] > 1 for each in heard["status"] if each["online"]))
                client.publish("ward/7/ack", first["id"], qos=1)
                acknowledged = monitor.next("acknowledged", alarm=first["id"], by="mqtt")
                wait_until(lambda: acknowledged in heard["events"])
                monitor.process.kill()
                wait_until(lambda: not heard["status"][-1]["online"])
        arrived = list(dict.fromkeys(each["id"] for each in before + heard["events"] if each["logged"]))
        assert arrived == [each["id"] for each in monitor.events if "id" in each][: len(arrived)]
        with subscriber(broker, "latecomer") as (_, heard):
            (will,) = wait_until(lambda: heard["status"])
            assert not will["online"] and will["message"].startswith("NOT WATCHED. Why: its process has died")
    with Monitor(*flags[:-2]) as restarted:
        latched = [each["id"] for each in restarted.next("started")["latched"]]
    assert latched[::-1] == [each["id"] for each in monitor.events if each["event"] == "alarm"][1:]
    assert replay(RULES, tmp_path / "audit.jsonl").problem is None


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # paho drops the socket of a failed handshake
def test_tls_and_credentials_are_checked(tmp_path, monkeypatch, caplog):
    certificate, key, passwords = (tmp_path / name for name in ("broker.pem", "broker.key", "passwords"))
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=broker", "-days", "1"]
    subprocess.run(
        [*command, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate], check=True
    )
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "nurse", "s3cret"], check=True)
    monkeypatch.setenv("LOGIPAR_MQTT_USERNAME", "nurse")
    with (
        mosquitto(tmp_path, f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}") as broker,
        subscriber(broker, secure=str(certificate)) as (_, heard),
    ):
        url = f"mqtts://127.0.0.1:{broker.port}/ward/7"
        with closing(Publisher(parse_address(url), "bed7", print)):
            wait_until(lambda: "certificate is not trusted" in caplog.text)
        monkeypatch.setenv("LOGIPAR_MQTT_CA", str(certificate))
        with closing(Publisher(parse_address(url), "bed7", print)):
            wait_until(lambda: "check LOGIPAR_MQTT_USERNAME" in caplog.text)
        monkeypatch.setenv("LOGIPAR_MQTT_PASSWORD", "s3cret")
        with closing(Publisher(parse_address(url), "bed7", print)) as publisher:
            publisher.send({"event": "alarm"})
        assert wait_until(lambda: heard["events"]) == [{"event": "alarm"}]
    assert "s3cret" not in caplog.text + repr(parse_address(url))


def test_a_terminal_shows_the_alarm_and_a_key_acknowledges_it(flags, fidgeting, tmp_path):
    ours, theirs = pty.openpty()
    takes_terminal = "import os, sys; os.login_tty(0); from logipar.cli import main; main(sys.argv[1:])"
    command = [sys.executable, "-c", takes_terminal, "monitor", *flags, f"--camera=bed={fidgeting}", "--realtime"]
    shown = bytearray()

    def shows(pattern):
        with suppress(OSError):  # once the monitor has ended
            shown.extend(os.read(ours, 2**16) if select.select([ours], [], [], 0)[0] else b"")
        return re.search(pattern, shown.decode(errors="replace"))

    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    ) as process:
        os.close(theirs)
        try:
            wait_until(lambda: shows(r"ALARM: \[red\]Restless") and shows("Rule stirs") and shows("door not given"))
            os.write(ours, b"a")
            wait_until(lambda: shows(r"\d  acknowledged"))
            os.write(ours, b"q")
            wait_until(lambda: shows("") and process.poll() is not None)
        finally:
            process.kill()
            os.close(ours)
    assert process.returncode == 0 and '"by":"key"' in (tmp_path / "audit.jsonl").read_text()
