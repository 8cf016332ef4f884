"""A real ward with its board, on loopback. Its rooms have a floor mat that a test presses, or a looped film."""

import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import httpx

from logipar import Model, RuleSet
from logipar.model.manifest import Manifest
from logipar.ruleset import Alarm, Fact, Rule, State
from logipar.ward.board import serving, users
from logipar.ward.file import BoardSettings, load_ward
from logipar.ward.planning import plan_ward
from logipar.ward.service import Ward
from tests.evaluation.watching.scenes import film, save_model
from tests.monitor.servers import wait_until

NAME = "Night nurse"
PASSWORD = "correct horse battery"
MARKUP = "<img src=x onerror=alert(1)>"
MAT_RULES = RuleSet(
    states=[State("in_bed", bias=1), State("on_floor", alarm=True)],
    facts=[Fact("mat", says=f"the floor mat is pressed {MARKUP}", prior=0.0)],
    rules=[Rule("fallen", when=["mat"], weights={"on_floor": 4})],
)
# The mat raises one alarm of each priority, once a policy has switched it on.
WITH_PRIORITIES = replace(
    MAT_RULES,
    states=[State("in_bed", bias=1), State("on_floor")],
    alarms=[
        Alarm("fall", state="on_floor", release=0.3, says="is on the floor"),
        Alarm("slip", state="on_floor", priority="medium", release=0.3, enabled=False, says="has slipped"),
        Alarm("step", state="on_floor", priority="low", release=0.3, enabled=False, says="is on the mat"),
    ],
)


@dataclass
class RunningWard:
    service: Ward
    settings: BoardSettings
    sensors: dict
    events: list
    folder: Path

    def status(self, room):
        return next(status for status in self.service.rooms() if status.name == room)

    def set_mat(self, room, word):
        self.sensors[room].receive(f"{room}/mat", word.encode(), False)

    def raise_alarm(self, room):
        """Returns its id."""
        self.set_mat(room, "off")
        wait_until(lambda: not self.status(room).alarm)
        earlier_count = len(self.status(room).latched)
        self.set_mat(room, "on")
        return wait_until(lambda: self.status(room).latched[earlier_count:])[0]["id"]

    def latest(self, kind):
        return wait_until(lambda: [event for event in self.events if event["event"] == kind])[-1]

    def board(self, address="127.0.0.1:0", **settings):
        return serving(self.service, self.settings.model_copy(update=settings), address, self.folder / "sessions")


def mat_room(name, *lines):
    sensors = f'sensors = {{ mat = {{ topic = "{name}/mat", stale_after = 600 }} }}'
    return "\n".join([f'[rooms."{name}"]', 'model = "mat"', sensors, *lines, ""])


def room_that_raises(alarm, name, *lines):
    """Under WITH_PRIORITIES."""
    return mat_room(
        name,
        f"alarms.fall.enabled = {str(alarm == 'fall').lower()}",
        *lines,
        *[f"alarms.{alarm}.enabled = true"] * (alarm != "fall"),
    )


def camera_room(name, folder, monkeypatch, pose="upright"):
    save_model(monkeypatch, folder / "blob")
    film(folder / f"{name}.mp4", [(pose, 2)])
    (folder / f"{name}.toml").write_text("format = 1\n")
    lines = ['model = "blob"', f'cameras = {{ door = "{name}.mp4" }}', f'zones = "{name}.toml"', "frozen_after = 0"]
    return "\n".join([f"[rooms.{name}]", *lines, "loop = true", ""])


@contextmanager
def running_ward(folder, *rooms, pictures=False, fps=10, rules=MAT_RULES):
    """In a folder that has held one, this is its restart."""
    if not (folder / "mat").exists():
        Model(rules, Manifest.untrained(()), []).save(folder / "mat")
        users.set_password(folder / "users.toml", NAME, PASSWORD)
    head = f'format = 1\nfps = {fps}\nmqtt = "mqtt://127.0.0.1/never-connected"\n'
    board = f'[board]\nusers = "users.toml"\npictures = {str(pictures).lower()}\n'
    (folder / "ward.toml").write_text("\n".join([head, board, *rooms]))
    ward_file = load_ward(folder / "ward.toml")
    plans, problems, *_ = plan_ward(ward_file)
    assert not problems
    ward = RunningWard(
        Ward(plans, pictures=pictures), ward_file.board, {plan.name: plan.sensors for plan in plans}, [], folder
    )
    for room in ward.sensors:
        ward.set_mat(room, "off")
    with (
        ward.service.running(lambda room, event: ward.events.append(event), lambda room, status: None),
        ExitStack() as stack,
    ):
        stop = threading.Event()
        supervisor = threading.Thread(target=ward.service.supervise, args=[stop])
        supervisor.start()
        stack.callback(supervisor.join)
        stack.callback(stop.set)
        wait_until(lambda: all(status.decided for status in ward.service.rooms()))
        yield ward


def visitor(url, verify=False, **headers):
    """A client that sends what the board's own page would."""
    headers = {"Origin": url.rstrip("/"), **headers}
    return httpx.Client(base_url=url, headers=headers, verify=verify, trust_env=False, timeout=60)


def sign_in(client, name=NAME, password=PASSWORD, **options):
    return client.post("/sign-in", data={"name": name, "password": password}, **options)
