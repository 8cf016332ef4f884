"""The shipped starter. The slow tests run the real pretrained weights, on real footage that nothing was fitted on."""

import json
import pickle
import shutil
import subprocess
import sys
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomlkit
from PIL import Image

from benchmarks.starter_parts.clips import filmed, held
from benchmarks.starter_parts.scoring import watched
from logipar import InputError, Model, RuleSet
from logipar.data.video.frame import Frame, Frames
from logipar.model.storage import perception_hash
from logipar.perception.people.pretrained import BACKBONE, pretrained_file
from logipar.perception.people.vocabulary import FACT_NAMES
from logipar.perception.source import Room
from tests.conftest import ROOT
from tests.monitor.scenes import records

STORED = [ROOT / "tests/fixtures/format-2/starter", ROOT / "tests/fixtures/network-1/starter"]


@pytest.fixture(scope="module")
def starter():
    return Model.load("starter", device="cpu")


@pytest.fixture
def video(real_data):
    return lambda name: real_data / f"urfall/videos/{name}-cam0-rgb.mp4"


@pytest.mark.slow
def test_a_model_that_has_been_used_can_be_sent_to_another_process(starter, tmp_path):
    table = tmp_path / "moments.csv"
    table.write_text(f"view:room,time\n{ROOT / 'examples/teaching/friday.mp4'},1\n")
    before = starter.predict(table)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(starter)).predict(table), before)


def test_its_rules_fit_on_a_page_and_its_properties_are_proved(run):
    rules = RuleSet.load("starter")
    assert tuple(fact.name for fact in rules.facts if fact.supplied) == FACT_NAMES and len(rules.rules) <= 15
    assert {alarm.name: alarm.enabled for alarm in rules.all_alarms} == {
        "fall": True,
        "bed_exit": False,
        "not_back": False,
    }
    assert all(len(rule.when) >= 2 for rule in rules.rules if rule.weights.get("on_floor", 0) > 0)
    verified = json.loads(run("verify", "starter", "--json").out)
    assert [each["holds"] for each in verified["properties"].values()] == [True] * 17
    assert verified["ok"] == bool(find_spec("pysdd"))  # without ProbLog's compiler, one check is undecided


def test_an_edit_that_breaks_a_copys_own_properties_fails(run):
    run("starter", "--out", "mine")
    path = Path("mine/rules.toml")
    path.write_text(path.read_text().replace('"body_down", "not on_bed"]', '"body_down", "not on_bed", "too_dark"]'))
    status, out, _ = run("verify", "mine")
    assert status == 1 and "down_off_the_bed_is_on_the_floor" in out


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.parent.name)
def test_a_stored_copy_loads_and_is_saved_whole(tmp_path, stored):
    Model.load(stored).save(tmp_path / "again")
    for name in ("rules.toml", "model.json", "heads.safetensors"):
        assert (tmp_path / "again" / name).read_bytes() == (stored / name).read_bytes()
    assert perception_hash(Model.load(tmp_path / "again")) == perception_hash(Model.load(stored))


@pytest.mark.parametrize(
    "content", [b"", b"junk", (ROOT / "tests/fixtures/format-1/model/perception.safetensors").read_bytes()], ids=len
)
@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.parent.name)
def test_damaged_heads_say_so(tmp_path, stored, content):
    (shutil.copytree(stored, tmp_path / "model") / "heads.safetensors").write_bytes(content)
    with pytest.raises(InputError, match=r"heads\.safetensors is .*damaged"):
        Model.load(tmp_path / "model")


def test_a_newer_network_asks_for_an_upgrade(tmp_path):
    manifest = shutil.copytree(STORED[-1], tmp_path / "model") / "model.json"
    manifest.write_text(manifest.read_text().replace('"format": 1,', '"format": 2, "new_key": 0,'))
    with pytest.raises(InputError, match=r"its network has format 2, .* Upgrade"):
        Model.load(tmp_path / "model")


@pytest.mark.slow
@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.parent.name)
def test_a_stored_copy_still_catches_a_fall_and_its_log_replays_as_the_starters(run, video, stored):
    assert run("monitor", stored, "--camera", f"door={video('fall-03')}", "--log", "log.jsonl").status == 0
    assert "1 alarm" in run("replay", "starter", "log.jsonl").out


@pytest.mark.slow
def test_watch_predict_monitor_and_prolog_agree_on_a_real_fall(run, video):
    (alarm,) = json.loads(run("watch", video("fall-03"), "--json").out)["alarms"]
    assert alarm["state"] == "on_floor" and 5.9 < alarm["start"] < 7.2 and "is lying down" in alarm["why"]
    pd.DataFrame([{"start": 0, "end": 7.1, "view:door": video("fall-03")}]).to_csv("moments.csv", index=False)
    predicted = Model.load("starter").predict("moments.csv")
    assert predicted.time[predicted.alarm].min() == pytest.approx(alarm["start"], abs=0.01)
    assert run("monitor", "starter", "--camera", f"door={video('fall-03')}", "--log", "log").status == 0
    logged = records("moment", "log")
    assert [record["alarm"] for record in logged] == predicted.alarm.tolist()
    assert "1 alarm" in run("replay", "starter", "log").out


@pytest.mark.slow
@pytest.mark.parametrize("name", ["adl-13", "adl-17"])
def test_crouching_and_bending_in_the_dark_raise_no_alarm(starter, video, name):
    outcome = watched(starter, filmed(video(name)))
    assert not outcome.alarm.any() and outcome.state[-1] == "up"


@pytest.mark.slow
@pytest.mark.parametrize("size", [(320, 240), (1921, 1081), (97, 73), (240, 320)])
def test_someone_lying_from_the_first_frame_is_found_in_grey_at_any_size(starter, video, size):
    last = filmed(video("fall-11"))[-1].convert("L").convert("RGB").resize(size)
    assert watched(starter, held(last, 2)).alarm.tolist() == [False] * 4 + [True] * 2


@pytest.mark.slow
def test_a_skeleton_stands_in_its_box(starter, video):
    reader = starter.sources[0].open(Room(("side",)))
    ((((mark),),),) = reader.read([Frames(0.0, [Frame(filmed(video("fall-07"))[0])])]).marks
    (left, top), (right, bottom) = np.reshape(mark.box, (2, 2))
    head, *_ = mark.lines[0]
    ends = np.reshape(mark.lines, (-1, 2))
    assert head[1] < top + 0.15 and ends[:, 1].max() > bottom - 0.2 and bottom - top > 0.6
    assert left < ends[:, 0].min() and ends[:, 0].max() < right


@pytest.mark.slow
def test_a_bed_is_proposed_only_where_there_is_one(starter, real_data, video):
    (source,) = starter.sources
    (bed,) = source.propose_zones([Frame(filmed(real_data / "generated_bedrooms/videos/fall_071.mp4")[0])])
    inside = bed.coverage(10, 10)
    assert inside[4, 4] == 1 and inside[8:].sum() == 0
    assert source.propose_zones([Frame(filmed(video("fall-01"))[0])]) == ()


@pytest.mark.slow
def test_a_fall_thirty_times_as_slow_is_seen_and_stays_in_alarm(starter, video):
    """So little changes from one moment to the next that most are not read."""
    frames = filmed(video("fall-03"))
    slowed = [Image.blend(*pair, step / 30) for pair in pairwise(frames[-9:]) for step in range(30)]
    outcome = watched(starter, [*slowed, *held(frames[-1], 70)])
    assert not outcome.alarm[:30].any() and outcome.alarm[len(slowed) + 6 :].all()


WITHOUT_TORCH_OR_NETWORK = """
import os, sys

def refuse(event, arguments):
    is_torch = event == "import" and arguments[0] == "torch"
    if is_torch or event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(event, arguments[:2], file=sys.stderr, flush=True)
        os._exit(9)

sys.addaudithook(refuse)
from logipar.cli import main
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("model", ["starter", ROOT / "tests/fixtures/taught-1/model"], ids=["starter", "taught"])
def test_watching_on_a_cpu_imports_no_torch_and_contacts_nobody(tmp_path, monkeypatch, video, model):
    weights = tmp_path / "weights"  # so that the first command converts them
    weights.mkdir()
    shutil.copy(pretrained_file(BACKBONE), weights)
    monkeypatch.setenv("LOGIPAR_WEIGHTS", str(weights))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    clip = video("fall-03")
    views = Model.load(model).views or ("door", "wall")
    cameras = [f"{view}={clip}" for view in views]
    room = {"model": str(model), "cameras": dict.fromkeys(views, str(clip))}
    (tmp_path / "ward.toml").write_text(tomlkit.dumps({"format": 1, "rooms": {"one": room, "two": room}}))
    for arguments in (
        ["watch", "--model", model, *cameras],
        ["monitor", model, "--log", "log.jsonl", *(f"--camera={camera}" for camera in cameras)],
        ["ward", "ward.toml"],
    ):
        done = subprocess.run(
            [sys.executable, "-c", WITHOUT_TORCH_OR_NETWORK, *arguments], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stderr
    assert len(list(weights.glob("*.openvino"))) == 1
