"""`[[notify]]`, through Apprise, to servers on loopback that take, refuse, fail and hang."""

import json
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from logipar.ward import notifier, notify_targets
from logipar.ward.file import NotifyEntry
from logipar.ward.notifier import notifying
from logipar.ward.notify_targets import open_targets
from tests.conftest import free_port
from tests.monitor.servers import wait_until
from tests.ward.board.wards import WITH_PRIORITIES, camera_room, room_that_raises, running_ward

SECRET = "s3cret-token"
ROOMS = [room_that_raises("fall", "bed 7"), room_that_raises("step", "bed8")]
HANGS = None


class Phone(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.status
        if status is HANGS:
            self.server.may_go_on.wait(60)
            return
        if status == 200:
            self.server.messages.append(message["message"])
            self.server.paths.add(self.path)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def phone(status=200, port=0):
    with ThreadingHTTPServer(("127.0.0.1", port), Phone) as server:
        server.status, server.messages, server.paths, server.may_go_on = status, [], set(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/hook?key={SECRET}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.may_go_on.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(notifier, "_FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(notifier, "_LONGEST_RETRY_SECONDS", 0.1)
    monkeypatch.setattr(notifier, "_POLL_SECONDS", 0.02)


@contextmanager
def ward_with(folder, *entries):
    targets = open_targets([NotifyEntry(**entry) for entry in entries])
    with (
        running_ward(folder, *ROOMS, rules=WITH_PRIORITIES) as ward,
        notifying(targets, ward.service, "https://ward3.example.org/") as problems,
    ):
        ward.service.delivery_problems.append(problems)
        yield ward


def is_notified(ward, room, count=1):
    return [len(alarm["notified"]) for alarm in ward.status(room).latched] == [count]


def test_a_chain_goes_by_priority_and_by_the_time_without_an_answer(tmp_path):
    with phone() as first, phone() as second, phone() as third:
        entries = [{"url": first.url}, {"url": second.url, "priority": "medium", "after": 0.5}]
        with ward_with(tmp_path, *entries, {"url": third.url, "after": "1 h"}) as ward:
            ward.raise_alarm("bed8")
            alarm = ward.raise_alarm("bed 7")
            wait_until(lambda: is_notified(ward, "bed 7", 2) and is_notified(ward, "bed8"))
    assert [len(each.messages) for each in (first, second, third)] == [2, 1, 0]
    assert second.messages[0].startswith("bed 7: Someone is on the floor.") and "Not answered for" in second.messages[0]
    assert second.messages[0].endswith(f"https://ward3.example.org/#room=bed+7&alarm={alarm}")
    assert first.paths == {f"/hook?key={SECRET}"}


@pytest.mark.parametrize("status", [403, 500, HANGS])
def test_a_target_that_fails_shows_holds_up_nothing_and_gets_its_message_in_the_end(
    tmp_path, monkeypatch, caplog, status
):
    monkeypatch.setattr(notify_targets, "SECONDS_TO_SEND", 2)
    caplog.set_level("DEBUG", "apprise")
    with phone(status) as bad, phone() as good, ward_with(tmp_path, {"url": bad.url}, {"url": good.url}) as ward:
        ward.raise_alarm("bed 7")
        wait_until(lambda: good.messages)
        problem = wait_until(lambda: [each for each in ward.service.health().problems if "notify 1" in each])
        bad.status = 200
        wait_until(lambda: is_notified(ward, "bed 7", 2) and ward.service.health().is_well)
    assert len(bad.messages) == 1
    logged = "".join(path.read_text() for path in (tmp_path / "logs").rglob("*.jsonl"))
    assert SECRET not in f"{problem} {caplog.text} {logged} {ward.events}"


def test_a_restart_sends_what_is_owed_and_nothing_twice(tmp_path):
    port = free_port()
    with phone() as steady:
        entries = [{"url": steady.url}, {"url": f"json://127.0.0.1:{port}"}]
        with ward_with(tmp_path, *entries) as ward:
            ward.raise_alarm("bed 7")
            wait_until(lambda: is_notified(ward, "bed 7") and not ward.service.health().is_well)
        with phone(port=port) as late, ward_with(tmp_path, *reversed(entries)) as ward:
            wait_until(lambda: is_notified(ward, "bed 7", 2))
    assert len(steady.messages) == 1 and late.messages[-1] == steady.messages[0]


def test_a_target_that_missed_an_answered_alarm_is_told_when_it_is_back(tmp_path):
    with phone(500) as bad, ward_with(tmp_path, {"url": bad.url}) as ward:
        alarm = ward.raise_alarm("bed 7")
        wait_until(lambda: not ward.service.health().is_well)
        ward.service.answer("bed 7", alarm, by="board", who="nurse", outcome="real", note=None)
        bad.status = 200
        wait_until(lambda: ward.service.health().is_well)
    assert len(bad.messages) == 1


def test_a_room_that_cannot_even_log_reaches_the_phone(tmp_path, monkeypatch):
    monkeypatch.setattr(notifier, "BLIND_SECONDS", 0)
    with running_ward(tmp_path, ROOMS[0], rules=WITH_PRIORITIES) as ward:
        failed = replace(ward.status("bed 7"), failure="Its log cannot be opened.", can_raise_alarms=False)
    stand_in = SimpleNamespace(rooms=lambda: [failed])
    with phone() as night, notifying(open_targets([NotifyEntry(url=night.url)]), stand_in, None):
        assert wait_until(lambda: night.messages) == ["bed 7: NOT WATCHED. Why: Its log cannot be opened."]


def test_the_check_sends_a_test_and_never_repeats_an_address(tmp_path, monkeypatch, run):
    with phone() as good, phone(401) as bad:
        monkeypatch.setenv("NIGHT_PHONE", good.url)
        urls = ["env:NIGHT_PHONE", bad.url, f"nonsense://{SECRET}", "env:NOT_SET"]
        entries = "".join(f'[[notify]]\nurl = "{url}"\n' for url in urls)
        (tmp_path / "ward.toml").write_text(f"format = 2\n{entries}{camera_room('bay', tmp_path, monkeypatch)}")
        status, out, err = run("ward", tmp_path / "ward.toml", "--check")
    assert status == 2 and "This is a test" in good.messages[0] and "notify 1: JSON took a test" in out
    assert all(f"notify {number}" in err for number in (2, 3, 4)) and SECRET not in out + err
    status, _, err = run("ward", tmp_path / "ward.toml")
    assert status == 2 and "notify 3" in err and SECRET not in err
