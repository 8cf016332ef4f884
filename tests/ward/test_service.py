"""A running ward, whose one fact source a test can turn on, break or hang."""

import threading
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from logipar import Model, RuleSet
from logipar.errors import InputError
from logipar.model.manifest import Manifest
from logipar.monitor.log.replay import replay
from logipar.perception.source import Readings
from logipar.perception.zones import Zone, load_zones, zones_hash
from logipar.ruleset import Fact, Rule, State
from logipar.ward import rates, room
from logipar.ward.file import load_ward
from logipar.ward.planning import plan_ward
from logipar.ward.service import Ward
from tests.conftest import free_port
from tests.monitor.scenes import film
from tests.monitor.servers import wait_until

RULES = RuleSet(
    states=[State("calm", bias=2), State("fallen", alarm=True)],
    facts=[Fact("down", prior=0.1)],
    rules=[Rule("falls", when=["down"], weights={"fallen": 4})],
)
BED = Zone("bed", ((0.0, 0.0), (1.0, 0.0), (1.0, 0.5)))


class ScriptedSource:
    """`down` is whatever the function for the room's view returns. Each room's view has the room's name."""

    kind = "scripted"
    facts = ("down",)
    look_backs = ()
    reads_zones = True

    def __init__(self):
        self.scripts = {}
        self.zones_read = {}

    def open(self, opened):
        return ScriptedReader(self, opened)

    def settings(self):
        return {}

    def fingerprint(self):
        return ()


class ScriptedReader:
    def __init__(self, source, opened):
        self._source = source
        self._room = opened

    def read(self, moments):
        (view,) = self._room.views
        self._source.zones_read[view] = self._room.zones
        value = self._source.scripts.get(view, lambda: 0.0)()
        return Readings(np.array([[value]]), np.ones((1, 1, 1)), np.ones((1, 1), dtype=bool))


class Running:
    def __init__(self, folder, stack, **options):
        self.events = []
        self.status_lines = {}
        self.ward = stack.enter_context(closing(Ward(plan_ward(load_ward(folder / "ward.toml")).rooms, **options)))
        stack.enter_context(self.ward.running(self.events.append, self.status_lines.__setitem__))
        stop = threading.Event()
        supervisor = threading.Thread(target=self.ward.supervise, args=[stop])
        supervisor.start()
        stack.callback(supervisor.join)
        stack.callback(stop.set)
        wait_until(lambda: all(status.decided for status in self.ward.rooms()))

    def status(self, name):
        return next(status for status in self.ward.rooms() if status.name == name)

    def all(self, name, kind):
        return [each for each in self.events if (each["room"], each["event"]) == (name, kind)]

    def event(self, name, kind):
        """Wait for the room's first event of this kind."""
        return wait_until(lambda: self.all(name, kind))[0]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return film(tmp_path_factory.mktemp("video") / "still.mp4", [("still", 1)])


@pytest.fixture
def source(monkeypatch):
    source = ScriptedSource()
    model = Model(RULES, Manifest.untrained(), [source])
    monkeypatch.setattr(Model, "load", lambda path, device: model)
    return source


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(tmp_path, video, source, stack):
    def start_ward(settings="", **options):
        rooms = [f"[rooms.{name}]\ncameras = {{ {name} = '{video}' }}" for name in "ab"]
        header = ["format = 1", "loop = true", "fps = 20", "frozen_after = 0", settings]
        (tmp_path / "ward.toml").write_text("\n".join(header + rooms))
        return Running(tmp_path, stack, **options)

    return start_ward


def test_an_alarm_is_shown_answered_and_counted(start, source, tmp_path):
    began = datetime.now(UTC)
    running = start()
    ward = running.ward
    source.scripts["a"] = lambda: 1.0
    (alarm,) = wait_until(lambda: running.status("a").latched)
    assert (running.status("a").state, running.status("b").state) == ("fallen", "calm")
    assert 'logipar_room_latched_alarms{room="a"} 1.0' in ward.metrics()

    ward.acknowledge("a", alarm["id"], by="board", who="nurse", outcome="real", note=None)
    assert not running.status("a").latched and running.status("a").alarm
    assert [(past.who, past.outcome) for past in ward.history("a", began)] == [("nurse", "real")]
    assert 'logipar_events_total{event="acknowledged",room="a"} 1.0' in ward.metrics()
    assert 'logipar_events_total{event="alarm",room="b"} 0.0' in ward.metrics()
    with pytest.raises(InputError, match="No alarm with that id"):
        ward.acknowledge("b", alarm["id"], by="board", who="nurse", outcome="real", note=None)
    with pytest.raises(InputError, match="no room called 'c'"):
        ward.pause("c", by="board", who="nurse", minutes=1, reason="washing")


def test_a_pause_holds_back_only_its_own_rooms_alarm(start, source):
    running = start()
    running.ward.pause("a", by="board", who="nurse", minutes=5, reason="washing")
    source.scripts = {"a": lambda: 1.0, "b": lambda: 1.0}
    running.event("b", "alarm")
    wait_until(lambda: running.status("a").alarm)
    assert running.status("a").pause["reason"] == "washing" and not running.status("a").latched
    running.ward.resume("a", by="board", who="nurse")
    assert running.event("a", "alarm") and running.status("a").pause is None


def test_a_room_whose_reading_fails_says_so_keeps_its_secrets_and_comes_back(start, source, monkeypatch):
    def fail():
        raise OSError("rtsp://nurse:s3cret@camera")

    monkeypatch.setattr("logipar.ward.room_cameras._SECONDS_FAILURE_SHOWN", 0.1)
    running = start()
    source.scripts = {"a": fail, "b": lambda: 1.0}
    assert "OSError in test_service.py" in running.event("a", "room_failed")["reason"]
    assert running.event("a", "room_failed")["message"].startswith("a: NOT WATCHED. Its frames")
    assert running.event("a", "camera_lost")["reason"] == "failed" and running.event("b", "alarm")
    assert any(problem.startswith("a: Its frames cannot be read") for problem in running.ward.health().problems)
    assert 'logipar_room_up{room="a"} 0.0' in running.ward.metrics() and not running.status_lines["a"]["online"]
    del source.scripts["a"]
    running.event("a", "room_back")
    assert running.status("a").failure is None and "s3cret" not in str(running.events)


def test_a_run_that_is_begun_again_counts_its_own_time_so_a_pause_lasts(start, stack, monkeypatch, tmp_path):
    monkeypatch.setattr(room, "_RETRY_SECONDS", 0.05)
    times = room.moment_times
    monkeypatch.setattr(
        room, "moment_times", lambda *args, **options: (each + later_by[0] for each in times(*args, **options))
    )
    later_by = [0]
    running = start()
    running.ward.pause("a", by="board", who="nurse", minutes=5, reason="washing")
    with monkeypatch.context() as broken:
        broken.setattr(room.Recorder, "moment", lambda *_, **__: 1 / 0)
        wait_until(lambda: running.status("a").failure)
        monkeypatch.setattr("logipar.data.video.sampling.Sampler.advance_to", lambda *_: None)
        later_by[0] = 3600
        failed_starts = len(running.all("a", "started"))
        wait_until(lambda: len(running.all("a", "started")) > failed_starts + 1)
    wait_until(lambda: not running.status("a").failure)
    assert running.status("a").pause and not running.all("a", "resumed")
    stack.close()
    assert replay(RULES, tmp_path / "logs/a").problem is None


def test_a_cameras_warning_names_its_room(tmp_path, source, caplog):
    camera = f"rtsp://nurse:s3cret@127.0.0.1:{free_port()}/1"
    (tmp_path / "ward.toml").write_text(f"format = 1\n[rooms.bed7]\ncameras = {{ door = '{camera}' }}")
    with closing(Ward(plan_ward(load_ward(tmp_path / "ward.toml")).rooms)):
        wait_until(lambda: "bed7: camera door: unreachable" in caplog.text)
    assert "s3cret" not in caplog.text


def test_a_room_that_hangs_is_announced_and_holds_up_nothing(start, source, stack, monkeypatch):
    monkeypatch.setattr(room, "_STALLED_SECONDS", -0.5)  # on top of a second
    monkeypatch.setattr(room, "_DEADLINE_POLL_SECONDS", 0.05)
    running = start("escalate_after = 1")
    has_hung = threading.Event()
    may_go_on = threading.Event()
    stack.callback(may_go_on.set)

    def fall_and_hang():
        if running.status("a").latched:
            has_hung.set()
            may_go_on.wait()
        return 1.0

    source.scripts["a"] = fall_and_hang
    has_hung.wait()
    source.scripts["b"] = lambda: 1.0
    assert running.event("b", "alarm") and running.event("a", "escalated")
    assert running.event("a", "room_failed")["reason"] == "It has stopped making decisions."
    running.ward.acknowledge("a", "all", by="board", who="nurse", outcome="real", note=None)
    assert not running.status("a").latched


def test_a_lowered_rate_is_announced_and_logged(start, source, stack, monkeypatch, tmp_path):
    monkeypatch.setattr(rates, "_METER_SECONDS", 0.5)
    source.scripts["a"] = lambda: float(threading.Event().wait(0.15))
    running = start()
    event = running.event("a", "rate_lowered")
    assert event["logged"] and event["fps"] < 10 and event["wanted_fps"] == 20
    wait_until(lambda: any("a: Its rate is lowered" in problem for problem in running.ward.health().problems))
    stack.close()
    assert replay(RULES, tmp_path / "logs/a").problem is None


def test_drawn_zones_are_checked_saved_applied_and_recorded(start, source, stack, tmp_path):
    running = start()
    with pytest.raises(InputError, match="no view called 'b'"):
        running.ward.set_zones("a", (replace(BED, view="b"),), who="nurse")
    assert not (tmp_path / "a.zones.toml").exists()
    running.ward.set_zones("a", (BED,), who="nurse")
    assert load_zones(tmp_path / "a.zones.toml") == running.ward.zones("a") == (BED,)
    assert running.event("a", "zones_changed")["zones"] == zones_hash((BED,))
    wait_until(lambda: source.zones_read == {"a": (BED,), "b": ()})
    stack.close()
    assert replay(RULES, tmp_path / "logs/a").problem is None
    assert start().ward.zones("a") == (BED,)


def test_no_picture_leaves_unless_the_file_allows_it(start, stack):
    assert start().ward.picture("a", "a") is None
    stack.close()
    assert start(pictures=True).ward.picture("a", "a").startswith(b"\xff\xd8")
