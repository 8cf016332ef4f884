"""The commands `zones` and `starter`, and `--zones` and the name `starter` on the others. The starter is a toy here."""

import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from logipar.perception.zones import load_zones, zones_hash
from tests.conftest import ROOT
from tests.monitor.scenes import events, film, records
from tests.perception.toy_rooms import LEFT, furnish, write_bed

MONITOR = ["monitor", "starter", "--log", "audit.jsonl"]


@pytest.fixture(autouse=True)
def room(run, monkeypatch):
    furnish(monkeypatch)
    Path("shipped/starter/properties.toml").write_text(
        '[properties.its_own]\nwhen = ["bright_bed"]\nalways = "glare"\n'
    )
    film("room.mp4", [("still", 2)])
    Path("m.csv").write_text("view:Door,start,end,label\nroom.mp4,0,1,glare\n")


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_predict_evaluate_and_explain_take_zones(run):
    for zones, state in (("left.toml", "glare"), ("right.toml", "fine")):
        arguments = ["starter", "m.csv", "--zones", zones]
        assert set(pd.read_csv(io.StringIO(run("predict", *arguments).out)).state) == {state}
        assert json.loads(run("evaluate", *arguments, "--json").out)["accuracy"] == (state == "glare")
        explained = json.loads(run("explain", *arguments, "--row", 1, "--time", 0, "--json").out)
        assert explained["cameras"] == {"bright_bed": {"door": state == "glare"}}


def test_diff_reads_zones_if_either_model_does(run):
    rules = Path("shipped/starter/rules.toml").read_text()
    Path("edited.toml").write_text(rules.replace("glare = 3", "glare = -3"))
    for models in (["starter", "edited.toml"], ["edited.toml", "starter"]):
        result = run("diff", *models, "--data", "m.csv", "--zones", "left.toml", "--json")
        assert len(json.loads(result.out)["rows"]) == 5
        assert "not used" not in result.err


@pytest.mark.parametrize("command", [["verify", "starter"], ["diff", "starter", "starter"]])
def test_zones_need_data_and_are_checked(run, command):
    assert "Give --data too" in run(*command, "--zones", "left.toml").err
    status, _, complaint = run(*command, "--data", "m.csv", "--zones", "none.toml")
    assert status == 2 and complaint.startswith("none.toml: cannot be read")


def test_the_starter_proves_its_own_properties_unless_others_are_given(run):
    Path("p.toml").write_text('[properties.mine]\nwhen = ["bright_bed"]\nnever = "fine"\n')
    assert list(json.loads(run("verify", "starter", "--confidence", 0.9, "--json").out)["properties"]) == ["its_own"]
    assert list(json.loads(run("verify", "starter", "--properties", "p.toml", "--json").out)["properties"]) == ["mine"]
    assert run("report", "starter", "m.csv", "--zones", "left.toml", "--out", "r.html").status == 0
    page = Path("r.html").read_text(encoding="utf-8")
    assert "its_own" in page and "data:image/jpeg" in page and ", door" in page


def test_the_monitor_takes_any_cameras_and_logs_the_zones_only_if_there_are_some(run):
    write_bed("door.toml", LEFT, view="door")
    cameras = ["--camera", "Window=room.mp4", "--camera", "Door=room.mp4"]
    assert not events(run(*MONITOR, *cameras).out, "alarm")
    assert len(events(run(*MONITOR, *cameras, "--zones", "door.toml").out, "alarm")) == 1
    without, with_zones = records("start")
    assert with_zones["cameras"] == {"window": "file", "door": "file"}
    assert "zones" not in without
    assert with_zones["zones"] == zones_hash(load_zones(Path("door.toml")))
    assert run("replay", "starter", "audit.jsonl").status == 0


def test_the_monitor_refuses_bad_zones_and_names_before_it_logs(run):
    cameras = ["--camera", "a=room.mp4", "--camera", "b=room.mp4"]
    assert "zone 1: it names no view" in run(*MONITOR, *cameras, "--zones", "left.toml").err
    assert "needs a name" in run(*MONITOR, "--camera", "=room.mp4").err
    assert not Path("audit.jsonl").exists()


def test_the_live_view_lists_the_cameras_that_were_given(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "porch ok" in run(*MONITOR, "--camera", "porch=room.mp4").out


def test_the_copy_of_the_starter_is_a_writable_model(run):
    Path("shipped/starter/rules.toml").chmod(0o444)
    assert run("starter", "--out", "mine").status == 0
    assert Path("mine/rules.toml").stat().st_mode & 0o200
    assert run("export-rules", "mine").out == run("export-rules", "starter").out != ""
    assert "already exists" in run("starter", "--out", "mine").err


def test_diff_compares_the_starters_perception(run):
    shutil.copytree("shipped/starter", "mine")
    Path("mine/model.json").write_text(Path("mine/model.json").read_text().replace('"views": []', '"views": ["a"]'))
    assert "the cameras go from any to a" in run("diff", "starter", "mine").out


@pytest.mark.parametrize(("video", "view"), [("room.mp4", None), ('The "Door"=room.png', 'the "door"')])
def test_a_proposal_is_written_and_drawn(run, video, view):
    assert run("zones", video, "--out", "new/z.toml").status == 0
    (bed,) = load_zones(Path("new/z.toml"))
    assert (bed.kind, bed.view) == ("bed", view)
    np.testing.assert_allclose(bed.points[::2], [[0.07, 0.23], [0.31, 0.85]], atol=0.06)
    assert pixels("new/z.png").shape == (830, 1080, 3)


def test_an_existing_file_is_only_drawn_and_needs_no_model(run):
    text = Path("left.toml").read_text()
    for name in ("left", "right"):
        status, _, note = run("zones", "room.mp4", "--out", f"{name}.toml", "--model", "none")
        assert status == 0 and "is left as it is" in note
    assert Path("left.toml").read_text() == text
    assert (pixels("left.png") != pixels("right.png")).any()


def test_with_no_bed_the_template_works_once_its_comments_are_removed(run):
    film("dark.mp4", [("dim", 1)])
    status, _, note = run("zones", "dark.mp4", "--out", "z.toml")
    assert status == 0 and "No bed was found" in note
    assert Path("z.png").exists() and load_zones(Path("z.toml")) == ()
    header, template = Path("z.toml").read_text().split("# [[zones]]")
    Path("z.toml").write_text(header + "[[zones]]" + template.replace("# ", ""))
    assert [zone.kind for zone in load_zones(Path("z.toml"))] == ["bed"]


def test_the_picture_never_replaces_the_image_or_the_zones_file(run):
    image = Path("room.png").read_bytes()
    assert "room.zones.png shows 1 zone" in run("zones", "room.png", "--out", "room.toml").err
    assert "Name the zones file" in run("zones", "room.mp4", "--out", "room.png").err
    assert Path("room.png").read_bytes() == image


def test_only_the_videos_own_view_is_drawn(run):
    shutil.copy(ROOT / "tests/fixtures/zones-1/room.toml", "z.toml")
    shutil.copy("room.mp4", "Window.mp4")
    assert "shows 2 zones" in run("zones", "door=room.mp4", "--out", "z.toml").err
    assert "shows 1 zone." in run("zones", "Window.mp4", "--out", "z.toml").err
    assert "no zone for the view porch" in run("zones", "porch=room.mp4", "--out", "z.toml").err
    assert "Say which this is" in run("zones", "room.mp4", "--out", "z.toml").err


def test_a_bad_video_or_model_writes_nothing(run):
    assert run("zones", "none.mp4", "--out", "z.toml").err.startswith("none.mp4 cannot be read")
    assert "cannot propose" in run("zones", "room.mp4", "--out", "z.toml", "--model", ROOT / "rules/ward.toml").err
    assert not list(Path().glob("z.*"))
