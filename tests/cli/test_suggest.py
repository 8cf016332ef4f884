"""`suggest`, and the way from its folder back into `train`."""

import io
import json
import math
import re
import shutil
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from logipar import Model
from logipar.data.tables.moments import read_moments
from logipar.data.video.decoding import video_length
from logipar.data.video.frame import Frame
from logipar.data.video.images import read_image
from logipar.model.manifest import Split
from logipar.model.training_records import trained_by_record
from logipar.ruleset import Fact
from logipar.training.teaching import end_to_end
from tests.conftest import ROOT
from tests.evaluation.watching.scenes import RULES, film, save_model
from tests.perception.taught.painted_ward import FPS, painted_starter, use_painted_backbone, write_ward

SCRIPT = [("empty", 1), ("upright", 1), ("dark", 1), ("lying", 1)]
CLIP_RATE = 15
ZONES = 'format = 1\n[[zones]]\nkind = "bed"\nview = "door"\npoints = [[0, 0], [1, 0], [1, 1]]\n'


@pytest.fixture
def night(run, monkeypatch):
    save_model(monkeypatch)
    film("night.mp4", SCRIPT)


def table_in(folder):
    return pd.read_csv(f"{folder}/moments.csv", dtype=str, keep_default_na=False)


def origins_in(folder):
    origins = json.loads(Path(folder, "origins.json").read_text())["origins"]
    return pd.DataFrame(origins).set_index("picture").loc[table_in(folder).picture].reset_index()


def scenes_in(folder):
    return [SCRIPT[int(seconds)][0] for seconds in origins_in(folder).seconds]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def predicted(run, *arguments):
    return pd.read_csv(io.StringIO(run("predict", *arguments).out))


def test_each_scene_that_can_be_seen_gets_a_plain_picture_and_no_label(run, night):
    assert run("suggest", "model", "night.mp4", "--count", 3, "--out", "one", "--fact", "Rail down").status == 0
    table = table_in("one")
    assert sorted(scenes_in("one")) == ["empty", "lying", "upright"]
    assert list(table.columns[:3]) == ["picture", "label", "fact:Rail down"]
    assert set(table.label) == set(table["fact:Rail down"]) == {""}
    empty = np.asarray(read_image(Path("one", table.picture[scenes_in("one").index("empty")])))
    assert empty.shape == (48, 64, 3) and np.ptp(empty) < 4
    assert "no training row has a label" in run("train", "one/moments.csv", "--from", "starter").err


def test_a_video_that_was_picked_from_is_not_held_out_under_the_patients_name(run, night):
    run("suggest", "model", "night.mp4", "--count", 3, "--out", "one")
    assert re.search(r"\(none\) +3\n", run("check", "one/moments.csv").out)
    split = Split(unit="subject", trained=sorted(set(table_in("one").subject)), held_out=[])
    shutil.copy("night.mp4", "midnight.mp4")
    Path("test.csv").write_text("subject,view:room,time\nann,night.mp4,0\nbob,midnight.mp4,0\n")
    assert trained_by_record(split, read_moments("test.csv")).tolist() == [True, False]


@pytest.mark.parametrize("seconds", [3, 900])
def test_a_clip_is_no_longer_than_its_video_and_gives_a_window_the_same_past(run, night, monkeypatch, seconds):
    window = Fact("was_lying", recently="lying", seconds=seconds)
    save_model(monkeypatch, "windowed", replace(RULES, facts=[*RULES.facts, window]))
    film("up.mp4", [("upright", 1), ("lying", 0.5), ("empty", 2.5), ("upright", 0.4)], size=(65, 49))
    Path("all.csv").write_text("view:room,start,end\nup.mp4,0,4.4\n")
    in_video = predicted(run, "windowed", "all.csv").set_index("time")
    run("suggest", "windowed", "up.mp4", "--count", 22, "--out", "one")
    times = origins_in("one").seconds
    frame_counts = [video_length(Path("one", clip))[1] for clip in table_in("one")["view:room"]]
    assert frame_counts == pytest.approx((times.clip(upper=math.ceil(1.1 * seconds)) * CLIP_RATE + 1).tolist())
    assert times.min() == 0 and max(frame_counts) <= 4.4 * CLIP_RATE
    Path("up.mp4").unlink()
    shutil.move("one", "moved")
    in_clips = predicted(run, "windowed", "moved/moments.csv").filter(like="fact:")
    assert in_clips.values.tolist() == in_video.loc[origins_in("moved").seconds, in_clips.columns].values.tolist()
    assert (in_clips["fact:was_lying"] > in_clips["fact:lying"]).any()
    explained = run("explain", "windowed", "moved/moments.csv", "--row", 1, "--json").out
    assert json.loads(explained)["time"] == min(seconds, times[0])


def test_a_second_round_keeps_the_labels_and_asks_for_other_moments(run, night):
    run("suggest", "model", "night.mp4", "--count", 3, "--out", "one")
    filled = table_in("one").assign(**{"label": ["fine", "?", ""], "Fact: Rail": ["0,5", "", ""], "note": "é; so"})
    filled[::-1].to_csv("one/filled.csv", sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    before = contents("one")
    assert "--after one/moments.csv" in run("suggest", "model", "night.mp4", "--out", "one").err
    shutil.move("night.mp4", "renamed.mp4")
    flags = ["--count", 1, "--after", "one/filled.csv", "--fact", "rail"]
    assert run("suggest", "model", "renamed.mp4", "--out", "two", *flags).status == 0
    assert contents("one") == before
    assert scenes_in("two") == scenes_in("one")[::-1]

    shutil.rmtree("one")
    table = table_in("two")
    assert list(table.columns) == list(filled.columns)
    assert table[["label", "Fact: Rail", "note"]].values.tolist() == [
        ["", "", ""],
        ["?", "", "é; so"],
        ["fine", "0.5", "é; so"],
    ]
    assert set(table.subject) == {"night.mp4"}
    assert table.picture.is_unique and all(Path("two", picture).is_file() for picture in table.picture)
    assert len(predicted(run, "model", "two/moments.csv")) == 3


def test_the_released_folder_can_be_built_on(run, night):
    released = ROOT / "tests/fixtures/suggestions-1"
    assert run("suggest", "model", "night.mp4", "--out", "two", "--after", released / "moments.csv").status == 0
    assert predicted(run, "model", released / "moments.csv").state.tolist() == table_in(released).label.tolist()
    assert table_in("two").tail(2).values.tolist() == table_in(released).values.tolist()


def test_named_videos_are_views_and_the_zones_go_along(run, night):
    film("short.mp4", [("upright", 1)], room=(90, 90, 90))
    Path("z.toml").write_text(ZONES)
    run("suggest", "model", "door=night.mp4", "bed=short.mp4", "--zones", "z.toml", "--count", 3, "--out", "one")
    table = table_in("one")
    has_both = origins_in("one").seconds < 1
    assert (table["view:bed"] != "").tolist() == has_both.tolist() and 0 < has_both.sum() < 3
    assert [read_image(Path("one", picture)).width for picture in table.picture] == (64 + 64 * has_both).tolist()
    assert Path("one", table.zones[0]).read_text() == ZONES
    assert len(predicted(run, "model", "one/moments.csv")) == 3


def test_videos_of_one_name_stay_apart_and_a_name_stays_text(run, night):
    for folder, scene in (("=a", "upright"), ("b", "lying")):
        Path(folder).mkdir()
        film(f"{folder}/01.mp4", [(scene, 1)])
    run("suggest", "model", "=a/01.mp4", "b/01.mp4", "./b/01.mp4", "--count", 2, "--out", "one")
    assert set(table_in("one").subject) == {"'=a/01.mp4", "b/01.mp4"}


def test_frames_are_not_kept(run, night, monkeypatch):
    alive = weakref.WeakSet()
    counts = []
    make_frame = Frame.__init__

    def counting(self, image):
        make_frame(self, image)
        alive.add(self)
        counts.append(len(alive))

    monkeypatch.setattr(Frame, "__init__", counting)
    film("long.mp4", SCRIPT * 5)
    assert run("suggest", "model", "long.mp4", "--count", 3, "--out", "one").status == 0
    assert len(counts) > 100 and max(counts) < 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model night.mp4 missing.mp4", "missing.mp4"),
        ("model dark.mp4", "too dark or damaged"),
        ("model/rules.toml night.mp4", "reads no footage"),
        ("model a=night.mp4 a=dark.mp4 b=dark.mp4", "2 of a, 1 of b"),
        ("model night.mp4 --fact fact:", "--fact is empty"),
        ("model night.mp4 --after one", "Name the table"),
        ("model night.mp4 --after one/blank.csv", "has no label yet"),
        ("model night.mp4 --after one/lost.csv", "row 1 (line 2): "),
        ("model night.mp4 --after elsewhere.csv", "no origins.json beside it"),
        ("model night.mp4 --after later/moments.csv", "Upgrade Logi-PAR"),
        ("model bed=night.mp4 --after one/moments.csv", "has the views room"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(run, night, arguments, message):
    film("dark.mp4", [("dark", 1)])
    for folder in ("one", "later"):
        shutil.copytree(ROOT / "tests/fixtures/suggestions-1", folder)
    Path("later/origins.json").write_text('{"format": 2}')
    table_in("one").to_csv("elsewhere.csv", index=False)
    table_in("one").assign(label="").to_csv("one/blank.csv", index=False)
    table_in("one").assign(picture="gone.jpg").to_csv("one/lost.csv", index=False)
    status, _, complaint = run("suggest", *arguments.split(), "--out", "new")
    assert status == 2 and message in complaint and not Path("new").exists()


@pytest.mark.slow
def test_a_partly_filled_workbook_teaches_a_new_fact_and_shows_movement(run, monkeypatch):
    monkeypatch.setattr(end_to_end, "_STEPS", 30)
    use_painted_backbone(monkeypatch)
    truth = write_ward(Path())
    starter = painted_starter()
    rules = replace(starter.rules, facts=[*starter.rules.facts, Fact("body_moving")])
    rules.save("moving.toml")
    starter.save("base")
    run("suggest", "base", *truth["view:bed"].unique(), "--count", 18, "--out", "one")

    origins = origins_in("one")
    by_moment = truth.set_index(["view:bed", (truth.time * FPS).round()])
    answers = by_moment.loc[list(zip(origins.video, (origins.seconds * FPS).round(), strict=True))]
    table = table_in("one").assign(**{"fact:lamp_on": answers["fact:lamp_on"].map({0: "no", 1: "yes"}).tolist()})
    table.loc[16:, "fact:lamp_on"] = None
    table.to_excel("one/moments.xlsx", index=False)
    flags = ["--from", "base", "--rules", "moving.toml", "--holdout", 0]
    assert run("train", "one/moments.xlsx", *flags, "--out", "new").status == 0

    model = Model.load("new")
    in_videos = model.predict("moments.csv").set_index(by_moment.index)
    assert (in_videos["fact:lamp_on"] > 0.5).tolist() == truth["fact:lamp_on"].tolist()
    is_moving = model.predict("one/moments.xlsx")["fact:body_moving"] > 0.5
    assert is_moving.tolist() == (in_videos.loc[answers.index, "fact:body_moving"] > 0.5).tolist() and is_moving.any()
