"""A running ward, whose one fact source a test can turn on, break or hang."""

import errno
import os
import shutil
import threading
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from unittest.mock import Mock

import numpy as np
import pytest

from logipar import Model, RuleSet
from logipar.errors import InputError
from logipar.model.manifest import Manifest
from logipar.monitor.log.replay import replay
from logipar.perception.source import Readings
from logipar.perception.zones import Zone, load_zones, zones_hash
from logipar.ruleset import Fact, Rule, State
from logipar.scene import Person
from logipar.ward import rates, room
from logipar.ward.file import load_ward
from logipar.ward.planning import plan_ward
from logipar.ward.service import Ward
from tests.conftest import ROOT, free_port
from tests.monitor.scenes import film
from tests.monitor.servers import wait_until

RULES = RuleSet(
    states=[State("calm", bias=2), State("fallen", alarm=True)],
    facts=[Fact("down", prior=0.1)],
    rules=[Rule("falls", when=["down"], weights={"fallen": 4})],
)
BED = Zone("bed", ((0.0, 0.0), (1.0, 0.0), (1.0, 0.5)))
LEFT = (0.0, 0.5, 0.4, 0.9)
RIGHT = (0.6, 0.5, 1.0, 0.9)


class ScriptedSource:
    """`down` is whatever the function for the room's view returns. Each room's view has the room's name."""

    kind = "scripted"
    facts = ("down",)
    look_backs = ()
    reads_zones = True

    def __init__(self):
        self.scripts = {}
        self.zones_read = {}
        self.people = []  # each one's `down` and box, in the order in which a reader would find them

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
        tracks = enumerate(self._source.people if view == "a" else [], 1)
        people = [Person(track, {"down": down}, boxes={view: box}) for track, (down, box) in tracks]
        return Readings(np.array([[value]]), np.ones((1, 1, 1)), np.ones((1, 1), dtype=bool), people=[people])


class Running:
    def __init__(self, folder, stack, **options):
        self.events = []
        self.status_lines = {}
        self.ward = stack.enter_context(closing(Ward(plan_ward(load_ward(folder / "ward.toml")).rooms, **options)))
        stack.enter_context(
            self.ward.running(lambda room, event: self.events.append(event), self.status_lines.__setitem__)
        )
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
        rooms = [f"rooms.{name}.cameras.{name} = '{video}'" for name in "ab"]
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
    assert [(past.who, past.outcome) for past in ward.records.history("a", began)] == [("nurse", "real")]
    assert 'logipar_events_total{event="acknowledged",room="a"} 1.0' in ward.metrics()
    assert 'logipar_events_total{event="alarm",room="b"} 0.0' in ward.metrics()
    with pytest.raises(InputError, match="No alarm with that id"):
        ward.acknowledge("b", alarm["id"], by="board", who="nurse", outcome="real", note=None)
    with pytest.raises(InputError, match="no room called 'c'"):
        ward.pause("c", by="board", who="nurse", minutes=1, reason="washing")


def test_a_pause_holds_back_only_its_own_rooms_alarm(start, source):
    running = start()
    running.ward.pause("a", by="board", who="nurse", minutes=5, reason="washing", all=True)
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
    assert running.event("a", "room_failed")["message"].startswith("a: NOT WATCHED. Why: Its frames")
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
    monkeypatch.setattr(room, "_WATCHDOG_SECONDS", 0.05)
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
        running.ward.set_zones("a", (replace(BED, view="b"),), (), who="nurse")
    assert not (tmp_path / "a.zones.toml").exists()
    running.ward.set_zones("a", (BED,), (), who="nurse")
    assert load_zones(tmp_path / "a.zones.toml") == running.ward.zones("a") == (BED,)
    assert running.event("a", "zones_changed")["zones"] == zones_hash((BED,))
    wait_until(lambda: source.zones_read == {"a": (BED,), "b": ()})
    stack.close()
    assert replay(RULES, tmp_path / "logs/a").problem is None
    assert start().ward.zones("a") == (BED,)


def test_people_keep_their_ids_and_alarms_across_a_change_of_zones_and_a_restart(start, source, stack, tmp_path):
    def waiting(running):
        return [(alarm["id"], alarm["person"], alarm["is_on"]) for alarm in running.status("a").latched]

    def wait_for_a_moment(running):
        decided = running.status("a").decided
        wait_until(lambda: running.status("a").decided != decided)

    def open_and_swap(opened):
        if opened.views == ("a",):
            source.people.reverse()  # so that each new reader numbers them the other way round
        return ScriptedReader(source, opened)

    source.people = [(1.0, RIGHT), (0.0, LEFT)]
    running = start()
    source.open = open_and_swap
    (alarm,) = waiting(running)
    running.ward.set_zones("a", (BED,), (), who="nurse")
    wait_until(lambda: source.zones_read["a"] == (BED,))
    wait_for_a_moment(running)
    assert waiting(running) == [alarm]
    stack.close()

    restarted = start()
    assert waiting(restarted) == [alarm] and alarm[1:] == (1, True)
    source.people = [(1.0, box) for _, box in source.people]
    assert restarted.event("a", "alarm")["person"] == 2
    stack.close()
    assert replay(RULES, tmp_path / "logs/a").problem is None


def test_a_newcomer_after_a_restart_never_has_the_id_of_someone_whose_alarm_waits(start, source, stack, monkeypatch):
    source.people = [(1.0, LEFT)]
    start().event("a", "alarm")
    stack.close()
    monkeypatch.setattr("logipar.monitor.recorder.SHORT_BREAK_SECONDS", -1)
    source.people = [(1.0, RIGHT)]
    assert start().event("a", "alarm")["person"] == 2


@pytest.mark.parametrize(
    ("fault", "reason", "problem"),
    [
        ("camera", "the camera a is lost (flat)", "a: The camera a is absent (flat)."),
        ("sensor", "there is no reading from 1 sensor (down)", "a: The sensor down has no reading."),
        ("thread", "It has stopped making decisions", "a: It has stopped making decisions."),
        ("disk", "its log cannot be written (No space left", "a: Its log is not being written (No space left"),
    ],
)
def test_a_blind_room_is_paged_and_is_not_well(start, source, stack, monkeypatch, fault, reason, problem):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("logipar.ruleset.alarms.BLIND_SECONDS", 0.2)
    monkeypatch.setattr(room, "_WATCHDOG_SECONDS", 0.05)
    sensor = "mqtt = 'mqtt://127.0.0.1/never-connected'\nrooms.a.sensors.down = { topic = 'mat', stale_after = 60 }"
    running = start(sensor if fault == "sensor" else "")
    if fault == "camera":
        monkeypatch.setattr("logipar.monitor.camera_health.CameraHealth.fault", lambda *_: "flat")
    elif fault == "thread":
        may_go_on = threading.Event()
        stack.callback(may_go_on.set)
        monkeypatch.setattr(room, "_STALLED_SECONDS", -0.5)  # on top of a second
        stalls_at = running.status("a").decided
        wait_until(lambda: running.status("a").decided != stalls_at)
        source.scripts["a"] = lambda: float(not may_go_on.wait())
    elif fault == "disk":
        monkeypatch.setattr("logipar.monitor.log.writer.os", Mock(wraps=os, write=refuse))
        monkeypatch.setattr("logipar.monitor.recorder._QUIET_SECONDS", 0)
    alarm = running.event("a", "alarm")
    assert (alarm["name"], alarm["priority"]) == ("not_watched", "medium")
    assert alarm["message"].startswith("a: NOT WATCHED. Why: ") and reason in alarm["message"]
    wait_until(lambda: any(each.startswith(problem) for each in running.ward.health().problems))


def test_a_folder_of_format_2_is_carried_on_with_its_waiting_alarm(start, stack, tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/log-2/bed7", tmp_path / "logs/a")
    running = start()
    (alarm,) = running.status("a").latched
    assert (alarm["id"], alarm["name"], alarm["priority"]) == ("2b345543d7c9-2", "fallen", "high")
    running.ward.acknowledge("a", alarm["id"], by="board", who="nurse", outcome="real", note=None)
    stack.close()
    found = replay(RULES, tmp_path / "logs/a")
    assert (found.problem, found.unacknowledged, found.outcomes) == (None, [], {"false": 1, "real": 2})


def test_no_picture_leaves_unless_the_file_allows_it(start, stack):
    assert start().ward.picture("a", "a") is None
    stack.close()
    assert start(pictures=True).ward.picture("a", "a").startswith(b"\xff\xd8")
