"""What the board's requests do to a real ward."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from logipar.perception.zones import Zone, load_zones
from tests.monitor.servers import wait_until
from tests.ward.board.wards import NAME, camera_room, mat_room, running_ward, sign_in, visitor

BED = {"kind": "bed", "view": "door", "points": [[0.1, 0.1], [0.9, 0.1], [0.5, 0.9]]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ward")


@pytest.fixture(scope="module")
def running(folder):
    with pytest.MonkeyPatch.context() as monkeypatch:
        rooms = [mat_room("bed 7"), mat_room("bed8"), camera_room("bed9", folder, monkeypatch)]
        with running_ward(folder, *rooms, pictures=True) as ward:
            yield ward


@pytest.fixture(scope="module")
def client(running):
    with running.board() as url, visitor(url) as client:
        sign_in(client)
        yield client


def test_an_answer_is_for_the_alarms_that_were_seen_and_goes_on_the_record(running, client):
    seen = running.raise_alarm("bed 7")
    unseen = running.raise_alarm("bed 7")
    path = "/api/rooms/bed 7/acknowledge"
    answer = {"alarms": [seen], "outcome": "false", "note": "A bag fell"}
    assert client.post(path, json=answer | {"alarms": ["all"]}).status_code == 400
    for _ in range(2):  # the second is as after a time-out
        assert client.post(path, json=answer).json() == {"acknowledged": [seen], "first": None}

    assert [alarm["id"] for alarm in client.get("/api/rooms").json()["rooms"][0]["alarms"]] == [unseen]
    assert running.latest("acknowledged")["by"] == "board"
    history = client.get("/api/history", params={"room": "bed 7"}).json()
    assert [(past["who"], past["outcome"], past["note"]) for past in history["alarms"]] == [
        (None, None, None),
        (NAME, "false", "A bag fell"),
    ]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("bed8/acknowledge", b'{"alarms": ["a"], "outcome": "maybe"}', 400),
        ("bed8/acknowledge", b'{"alarms": ["a"], "outcome": "real", "who": "someone else"}', 400),
        ("bed8/acknowledge", b'{"alarms": ["a"], "outcome": "real", "note": "\\ud800"}', 400),
        ("bed8/pause", b'{"minutes": 1e9, "reason": ""}', 400),
        ("bed8/pause", b'{"minutes": NaN, "reason": ""}', 400),
        ("bed8/pause", b"\xff", 400),
        ("bed8/pause", b"[" * 100_000, 400),
        ("bed8/pause", b" " * 300_000, 413),
        ("bed8/undo", b'{"alarms": ["a"]}', 400),
        ("bed8/correct", b'{"alarms": ["a"], "outcome": "real"}', 400),
        ("bed8/policy", b'{"alarm": "nothing", "enabled": true}', 400),
        ("bed8/policy", b'{"alarm": "on_floor", "delay": -1}', 400),
        ("bed8/policy", b'{"alarm": "on_floor", "between": ["25:00", "06:00"]}', 400),
        ("nowhere/resume", b"", 400),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_refused_and_changes_nothing(running, client, path, body, status):
    assert client.post(f"/api/rooms/{path}", content=body).status_code == status
    assert running.status("bed8").pause is None


def test_zones_are_checked_and_saved_and_never_overwrite_anothers(running, client, folder):
    path = "/api/rooms/bed9/zones"

    def save(*zones, began_from=()):
        return client.post(path, json={"zones": zones, "began_from": began_from}).json()

    assert "sides cross" in save(BED | {"points": [[0, 0], [1, 1], [1, 0], [0, 0.9]]})["error"]
    assert save(BED)["zones"] == save(BED)["zones"] == [BED]  # the second is a double tap
    assert load_zones(folder / "bed9.toml") == (Zone("bed", ((0.1, 0.1), (0.9, 0.1), (0.5, 0.9)), "door"),)

    mirror = {"kind": "ignore", "view": None, "points": [[0, 0], [0.1, 0], [0, 0.1]]}
    with (folder / "bed9.toml").open("a") as file:
        file.write(f"\n[[zones]]\nkind = 'ignore'\npoints = {mirror['points']}\n")
    seat = BED | {"kind": "seat"}
    assert save(seat, began_from=[BED])["zones"] == [seat, mirror]
    assert "Someone else" in save(began_from=[BED])["error"]
    assert sum(event["event"] == "zones_changed" for event in running.events) == 2
    assert running.latest("zones_changed")["who"] == NAME


def test_a_picture_leaves_only_if_the_file_allows_it(running, client):
    path = "/api/rooms/bed9/picture?view=door"
    assert Image.open(io.BytesIO(wait_until(lambda: running.service.picture("bed9", "door")))).size == (64, 48)
    wait_until(lambda: client.get(path).headers["Content-Type"] == "image/jpeg")
    with running.board(pictures=False) as url, visitor(url) as other:
        sign_in(other)
        assert other.get(path).status_code == 403


def test_a_history_that_hangs_holds_up_no_decision_and_no_answer(running, client, monkeypatch):
    has_begun = threading.Event()
    may_end = threading.Event()

    def hang(room, since):
        has_begun.set()
        may_end.wait(30)
        return []

    monkeypatch.setattr(running.service.records, "history", hang)
    with ThreadPoolExecutor() as pool:
        history = pool.submit(client.get, "/api/history")
        assert has_begun.wait(20)
        answer = {"alarms": [running.raise_alarm("bed8")], "outcome": "real"}
        assert client.post("/api/rooms/bed8/acknowledge", json=answer).status_code == 200
        assert not history.done()
        may_end.set()


def test_the_banner_has_the_brokers_problems_and_no_rooms(running, client, monkeypatch):
    monkeypatch.setattr(running.service, "delivery_problems", [lambda: ["bed8: the broker is away."]])
    monkeypatch.setattr("logipar.ward.service.room_problems", lambda rooms: ["bed8: It is starting."])
    assert client.get("/api/rooms").json()["problems"] == ["bed8: the broker is away."]
    assert client.get("/health").json()["problems"] == ["bed8: It is starting.", "bed8: the broker is away."]


def test_resuming_twice_is_no_failure(running, client):
    client.post("/api/rooms/bed8/pause", json={"minutes": 5, "reason": "Care"}).raise_for_status()
    assert [client.post("/api/rooms/bed8/resume").status_code for _ in range(2)] == [200, 200]
