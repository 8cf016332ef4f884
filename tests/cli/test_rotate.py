"""A camera on its side gives, with `rotate`, what an upright one gives."""

import json
from pathlib import Path

import av
import pandas as pd
import pytest
from PIL import Image

from tests.conftest import ROOT

STORED = ROOT / "tests/fixtures/format-1"
MODEL = STORED / "model"
COLUMNS = ["--set=Age=83", "--set=Drug="]


@pytest.fixture
def videos(run):
    """Without loss, so that the two give the very same pictures."""
    with av.open(STORED / "bed.mp4") as source:
        rate = source.streams.video[0].average_rate
        pictures = [frame.to_image() for frame in source.decode(video=0)]
    for name, degrees in (("upright", 0), ("sideways", 90)):
        with av.open(f"{name}.mkv", "w") as file:
            stream = file.add_stream("ffv1", rate=rate, pix_fmt="bgr0")
            stream.codec_context.width, stream.codec_context.height = pictures[0].rotate(degrees, expand=True).size
            for picture in pictures:
                file.mux(stream.encode(av.VideoFrame.from_image(picture.rotate(degrees, expand=True))))
            file.mux(stream.encode())
        Path(f"{name}.csv").write_text((STORED / "moments.csv").read_text().replace("bed.mp4", f"{name}.mkv"))
    return pictures[0].size


def logged_facts(log):
    files = sorted(log.glob("*.jsonl")) if log.is_dir() else [log]
    records = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    return [record["facts"] for record in records if "facts" in record]


def test_a_table_and_a_video_are_turned(run, videos):
    upright = run("predict", MODEL, "upright.csv").out
    assert run("predict", MODEL, "sideways.csv", "--rotate", "bed=90").out == upright
    assert run("predict", MODEL, "sideways.csv").out != upright
    watched = run("watch", "upright.mkv", "--model", MODEL, *COLUMNS, "--json").out
    for setting in ("bed=90", "sideways=-270", "90"):
        assert run("watch", "sideways.mkv", "--model", MODEL, *COLUMNS, "--json", "--rotate", setting).out == watched


def test_a_monitor_and_a_ward_turn_their_cameras(run, videos):
    run("monitor", MODEL, "--camera=bed=upright.mkv", *COLUMNS, "--log=upright.jsonl")
    run("monitor", MODEL, "--camera=bed=sideways.mkv", *COLUMNS, "--log=turned.jsonl", "--rotate=Bed=90")
    room = 'cameras = { bed = "sideways.mkv" }\nrotate = { bed = 90 }\nset = { Age = 83, Drug = "" }'
    Path("ward.toml").write_text(f'format = 2\nmodel = "{MODEL}"\n[rooms.bed7]\n{room}')
    assert run("ward", "ward.toml").status == 0
    upright = logged_facts(Path("upright.jsonl"))
    assert upright and logged_facts(Path("turned.jsonl")) == logged_facts(Path("logs/bed7")) == upright


def test_suggested_pictures_are_upright(run, videos):
    assert run("suggest", MODEL, "sideways.mkv", *COLUMNS, "--count=1", "--rotate=90", "--out=round").status == 0
    with Image.open(Path("round") / pd.read_csv("round/moments.csv").picture[0]) as picture:
        assert picture.size == videos


@pytest.mark.parametrize(
    ("setting", "words"), [("bde=90", "Did you mean 'bed'"), ("bed=45", "Give 90, 180 or 270"), ("bed=left", "door=90")]
)
def test_a_wrong_rotation_is_refused(run, setting, words):
    status, _, errors = run("predict", MODEL, STORED / "moments.csv", "--rotate", setting)
    assert status == 2 and words in errors
