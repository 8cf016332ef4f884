"""The shipped starter. The slow tests run the real pretrained weights, on real footage that nothing was fitted on."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from benchmarks.starter_parts.clips import filmed, held
from benchmarks.starter_parts.scoring import watched
from logipar import InputError, Model, RuleSet
from logipar.data.video.frame import Frame, Frames
from logipar.model.storage import perception_hash
from logipar.perception.people.backbone import Backbone, network_input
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
def test_the_backbone_is_timms_dinov2():
    import timm

    picture = network_input(Image.effect_mandelbrot((320, 240), (-2, -1, 1, 1), 50).convert("RGB"), 160)
    reference = timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, dynamic_img_size=True).eval()
    pixels = (np.asarray(picture) / 255 - reference.pretrained_cfg["mean"]) / reference.pretrained_cfg["std"]
    with torch.no_grad():
        wanted = reference.forward_features(torch.tensor(pixels).float().movedim(-1, 0)[None])[0, 1:]
    quickest = Backbone(pretrained_file(BACKBONE), torch.device("cpu")).encode(picture).features
    assert torch.cosine_similarity(torch.tensor(quickest).view(wanted.shape), wanted).mean() > 0.998
    backbone = Backbone(pretrained_file(BACKBONE), torch.device("cpu"), needs_float32=True)
    encoding = backbone.encode(picture)
    np.testing.assert_allclose(encoding.features.reshape(wanted.shape), wanted, atol=2e-3)
    backbone.update(encoding, picture, np.eye(*encoding.features.shape[:2], dtype=bool))
    np.testing.assert_allclose(encoding.features.reshape(wanted.shape), wanted, atol=2e-3)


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
