import base64
import io
import json
import os
import re
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from logipar import Model
from logipar.evaluation.overlay import colours
from logipar.ruleset import Fact, Rule, State
from tests.evaluation.watching.scenes import RULES, alarm_share, film, save_model

FALL = [("upright", 1), ("lying", 2)]
WHY = "On the floor, because someone is there and the body is level (rule down)."
BED = 'format = 1\n[[zones]]\nkind = "bed"\npoints = [[0.7, 0.1], [1, 0.1], [1, 0.5], [0.7, 0.5]]\n'


@pytest.fixture(autouse=True)
def blob(run, monkeypatch):
    film("fall.mp4", FALL)
    return save_model(monkeypatch)


@pytest.fixture
def watch(run):
    return lambda *arguments: run("watch", "--model", "model", *arguments)


def pictures(path, numbers):
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24") for at, frame in enumerate(container.decode()) if at in numbers]


def refusal(result):
    assert result.status == 2 and not result.out and "Traceback" not in result.err
    assert not list(Path().glob(".draft*"))
    return result.err


def test_each_alarm_is_a_line_with_its_reason(watch):
    film("twice.mp4", [*FALL, ("upright", 3), ("lying", 2)])
    lines = [f"Alarm from 1.8 s to 4.2 s: {WHY}", f"Alarm from 6.8 s until the end: {WHY}"]
    assert watch("twice.mp4")[:2] == (0, "\n".join(lines) + "\n")


def test_json_has_the_alarms_and_the_runs_of_states(watch):
    assert json.loads(watch("fall.mp4", "--json").out) == {
        "seconds": 3,
        "alarms": [
            {"state": "on_floor", "start": 1.8, "end": None, "why": WHY}
            | {"name": "on_floor", "priority": "high", "person": None}
        ],
        "states": [{"state": "fine", "start": 0, "end": 1.8}, {"state": "on_floor", "start": 1.8, "end": None}],
        "unread_seconds": 0,
        "waiting": None,
    }


def test_with_no_alarm_it_says_what_may_have_hidden_one(watch):
    film("late.mp4", [("upright", 1), ("dark", 2), ("lying", 0.6)])
    assert watch("late.mp4").out.splitlines() == [
        "No alarm in 3.6 s.",
        "For 2.0 s of 3.6 s nothing could be read, so the facts were unknown.",
        "The video ended while On the floor, seen from 3.0 s, was still waiting out its delay.",
    ]


def test_each_alarm_state_has_an_alarm_of_its_own(run, monkeypatch):
    states = [*RULES.states, State("blind", alarm=True)]
    rules = replace(RULES, states=states, rules=[*RULES.rules, Rule("dark", when=["too_dark"], weights={"blind": 3})])
    save_model(monkeypatch, "two", rules)
    film("out.mp4", [*FALL, ("dark", 2)])
    alarms = json.loads(run("watch", "out.mp4", "--model", "two", "--json").out)["alarms"]
    assert [(alarm["name"], alarm["start"]) for alarm in alarms] == [("on_floor", 1.8), ("blind", 3.8)]


def test_the_longer_video_goes_on_alone(watch):
    film("short.mp4", [("upright", 0.5)], size=(33, 57))
    outcome = json.loads(watch("door=short.mp4", "fall.mp4", "--json", "--out", "seen.mp4").out)
    assert (outcome["seconds"], outcome["unread_seconds"], outcome["alarms"][0]["start"]) == (3, 0, 1.8)
    assert len(pictures("seen.mp4", range(29, 99))) == 1


def test_a_trained_model_takes_its_own_views_or_any_one_name(run, monkeypatch):
    save_model(monkeypatch, "one", views=["bed"])
    save_model(monkeypatch, "two", views=["bed", "door"])
    assert "Alarm" in run("watch", "other=fall.mp4", "--model", "one").out
    assert "one view" in refusal(run("watch", "a=fall.mp4", "b=fall.mp4", "--model", "one"))
    assert "bed, door" in refusal(run("watch", "fall.mp4", "--model", "two"))
    partial = run("watch", "Door=fall.mp4", "--model", "two")
    assert "Alarm" in partial.out and "No video is given for bed" in partial.err


def test_the_patients_columns_are_set(run, monkeypatch):
    facts = [*RULES.facts, Fact("old", column="Age", above=80)]
    rules = replace(RULES, facts=facts, rules=[Rule("down", when=["lying", "old"], weights={"on_floor": 3})])
    save_model(monkeypatch, "aged", rules)
    command = ["watch", "fall.mp4", "--model", "aged"]
    assert "Age above 80" in run(*command, "--set", "age=83").out
    assert run(*command, "--set", "Age=70").out == "No alarm in 3.0 s.\n"
    assert "--set Age=VALUE" in refusal(run(*command))
    assert "Did you mean 'Age'" in refusal(run(*command, "--set", "Aged=83"))
    assert "a name, then =" in refusal(run(*command, "--set", "Age"))


def test_out_is_h264_as_long_as_the_input_and_red_in_the_alarm(watch, blob):
    film("slow.mp4", FALL, rate=2)
    assert watch("slow.mp4", "--out", "seen.mp4").status == 0
    with av.open("seen.mp4") as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.codec_context.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 10)
        assert container.duration / av.time_base == pytest.approx(3)
    content = Path("seen.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    before, during = pictures("seen.mp4", [17, 18])
    assert alarm_share(before) == 0 and alarm_share(during) > 0.02


def test_figures_only_holds_no_pixel_of_the_room(watch):
    Path("zones.toml").write_text(BED)
    film("a.mp4", [("lying", 0.4)])
    film("b.mp4", [("lying", 0.4)], room=(30, 110, 70))
    for name in "ab":
        watch(f"{name}.mp4", "--zones", "zones.toml", "--out", f"{name}-figures.mp4", "--figures-only")
        watch(f"{name}.mp4", "--out", f"{name}-whole.mp4")
    watch("a.mp4", "--out", "no-zones.mp4", "--figures-only")
    assert Path("a-figures.mp4").read_bytes() == Path("b-figures.mp4").read_bytes()
    assert Path("a-figures.mp4").read_bytes() != Path("no-zones.mp4").read_bytes()
    assert Path("a-whole.mp4").read_bytes() != Path("b-whole.mp4").read_bytes()


@pytest.mark.parametrize("out", ["fall.mp4", "model/../fall.mp4", "new/../fall.mp4", "soft.mp4", "hard.mp4"])
def test_out_never_replaces_an_input(watch, out):
    Path("soft.mp4").symlink_to("fall.mp4")
    os.link("fall.mp4", "hard.mp4")
    before = Path("fall.mp4").read_bytes()
    assert "would replace the input" in refusal(watch("fall.mp4", "--out", out))
    assert Path("fall.mp4").read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--figures-only"], "Add --out"),
        (["--out", "model"], "model"),
        (["--out", "seen.gif"], "ends in .mp4"),
        (["--out", "fall.mp4/seen.mp4"], "cannot be written"),
        (["--fps", "0"], "--fps"),
        (["--fps", "nan"], "--fps"),
        (["--zones", "none.toml"], "none.toml"),
    ],
)
def test_bad_flags_are_refused_before_the_work(watch, blob, monkeypatch, flags, complaint):
    monkeypatch.delattr(blob.BlobSource, "open")
    assert complaint in refusal(watch("fall.mp4", *flags))


def test_a_failure_halfway_leaves_the_earlier_video(watch, blob, monkeypatch):
    Path("seen.mp4").write_text("earlier")
    read = blob.BlobReader.read

    def interrupted(self, moments):
        if moments[0].time > 0.5:
            raise KeyboardInterrupt
        return read(self, moments)

    monkeypatch.setattr(blob.BlobReader, "read", interrupted)
    assert watch("fall.mp4", "--out", "seen.mp4").status != 0
    assert Path("seen.mp4").read_text() == "earlier" and not list(Path().glob(".draft*"))


@pytest.mark.parametrize(
    "name", ["missing.mp4", "empty.mp4", "cut.mp4", "half.mp4", "notes.txt", "still.png", "still.mp4", "model"]
)
def test_a_file_that_is_no_whole_video_is_refused(watch, name):
    Path("empty.mp4").touch()
    Path("cut.mp4").write_bytes(Path("fall.mp4").read_bytes()[:1000])
    film("half.mp4", FALL * 20, options={"movflags": "+faststart"})
    os.truncate("half.mp4", Path("half.mp4").stat().st_size * 3 // 4)
    Path("notes.txt").write_text("The patient slept well.\n" * 500)
    Image.new("RGB", (64, 48)).save("still.png")
    shutil.copy("still.png", "still.mp4")
    assert name in refusal(watch(name, "--out", "seen.mp4"))
    assert not Path("seen.mp4").exists()


def test_a_model_without_cameras_is_refused(run):
    Model(RULES).save("table-model")
    assert "reads no footage" in refusal(run("watch", "fall.mp4", "--model", "table-model"))


def write_table(video="fall.mp4"):
    rows = [(video, 0, 1, "fine"), (video, 1, 3, "on_floor")]
    pd.DataFrame(rows, columns=["view:room", "start", "end", "label"]).to_csv("moments.csv", index=False)


def test_explain_draws_the_alarm_as_the_timeline_has_it(run):
    write_table()
    command = ["explain", "model", "moments.csv", "--row", 2]
    assert run(*command, "--time", 1.6, "--picture", "waiting.png").out == run(*command, "--time", 1.6).out
    run(*command, "--time", 1.8, "--picture", "alarm.png")
    with Image.open("waiting.png") as waiting, Image.open("alarm.png") as alarm:
        assert alarm_share(waiting) == 0 and alarm_share(alarm) > 0.02


def test_explains_figures_only_holds_no_pixel_of_the_room(run):
    film("green.mp4", FALL, room=(30, 110, 70))
    for name in ("fall", "green"):
        write_table(f"{name}.mp4")
        run("explain", "model", "moments.csv", "--row", 2, "--picture", f"{name}.png", "--figures-only")
    assert Path("fall.png").read_bytes() == Path("green.png").read_bytes()


def test_explain_draws_a_still_picture_and_never_over_it(run):
    Image.fromarray(pictures("fall.mp4", [20])[0]).save("still.png")
    Path("stills.csv").write_text("view:room\nstill.png\n")
    command = ["explain", "model", "stills.csv", "--row", 1]
    assert "would replace the input" in refusal(run(*command, "--picture", "still.png"))
    assert "Add --picture" in refusal(run(*command, "--figures-only"))
    assert run(*command, "--picture", "seen.png").status == 0
    with Image.open("seen.png") as seen:
        assert alarm_share(np.asarray(seen)) > 0.02


def report_frames(run, *flags):
    status = 0 if find_spec("pysdd") else 3  # without ProbLog's compiler, one check is undecided
    assert run("report", "model", "moments.csv", "--out", "report.html", *flags).status == status
    page = Path("report.html").read_text()
    stored = re.findall(r'"data:image/jpeg;base64,([^"]+)"', page)
    return page, [np.asarray(Image.open(io.BytesIO(base64.b64decode(each)))).astype(int) for each in stored]


def test_the_report_draws_marks_and_zones_and_promises_no_saliency(run):
    write_table()
    Path("zones.toml").write_text(BED)
    page, frames = report_frames(run, "--zones", "zones.toml")
    assert frames and "The green box" in page
    assert "orange" not in page.lower().partition('id="facts"')[2].partition('id="proofs"')[0]
    for frame in frames:
        assert (np.abs(frame - colours.SUBJECT).max(axis=2) < 30).sum() > 500
        red, _, blue = frame[50, 320]
        assert blue > red + 15
