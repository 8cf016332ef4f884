"""Every command that takes a model, on every kind of model. All must tell the same story as `predict`."""

import base64
import io
import json
import re
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from logipar import Model, RuleSet
from logipar.cli import main
from logipar.ruleset import Fact, Rule, State
from tests.conftest import SMALL
from tests.monitor.scenes import records

AGES = {"ann": 85, "bob": 70, "cy": 90, "dee": 88}
# Where a bright box stands in each second of a subject's footage. None: there is no box.
BOX_POSITIONS = [None, None, None, 2, 2, 2, 18, 2, 18, None, None, None]
BOX = Fact("box", says="a box is in the picture")
BOX_LATELY = Fact("box_lately", recently="box", seconds=1.5)
OLD = Fact("old", column="Age", above=80)


class Kind(NamedTuple):
    footage: str | None  # "stills" or "video"
    is_timed: bool
    facts: list[Fact]  # the locked rule needs all of them to be true


# They come first, because pytest shares a trained model between tests by its position in the list.
CAMERA_KINDS = {
    "untimed_stills": Kind("stills", False, [BOX]),
    "timed_stills": Kind("stills", True, [BOX]),
    "video_with_moving": Kind("video", True, [BOX, Fact("moving")]),
    "windows_and_any": Kind("video", True, [BOX, BOX_LATELY, Fact("box_seen", any=["box", "box_lately"])]),
    "cameras_and_columns": Kind("video", True, [BOX, OLD]),
}
KINDS = CAMERA_KINDS | {"table": Kind(None, False, [BOX, OLD])}


class Trained(NamedTuple):
    kind: Kind
    model: Path
    table: Path
    labels: pd.Series
    predicted: pd.DataFrame


def picture(position):
    pixels = np.full((32, 32, 3), 40, dtype=np.uint8)
    pixels[:8] += 60  # some contrast, or the monitor would take an empty picture for a covered lens
    if position is not None:
        pixels[16:26, position : position + 10] = 240
    return pixels


def write_video(path, pictures):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=1)
        stream.codec_context.width = stream.codec_context.height = 32
        for pixels in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())


def true_facts(subject, second):
    position = BOX_POSITIONS[second]
    earlier_position = BOX_POSITIONS[max(second - 1, 0)]
    return {
        "box": position is not None,
        "box_lately": position is not None or earlier_position is not None,
        "box_seen": position is not None or earlier_position is not None,
        "moving": position != earlier_position,
        "old": AGES[subject] > 80,
    }


def true_values(fact):
    """At each row of the table."""
    moments = product(AGES, range(len(BOX_POSITIONS)))
    return np.array([true_facts(subject, second)[fact.name] for subject, second in moments])


def subject_rows(kind, subject, folder):
    """Write the subject's footage, and give their rows of the table."""
    pictures = [picture(position) for position in BOX_POSITIONS]
    if kind.footage == "video":
        write_video(folder / f"{subject}.mp4", pictures)
    for second, pixels in enumerate(pictures):
        facts = true_facts(subject, second)
        is_alert = all(facts[fact.name] for fact in kind.facts)
        row = {"subject": subject, "fact:box": int(facts["box"]), "label": "alert" if is_alert else "calm"}
        if kind.footage == "video":
            row["view:bed"] = f"{subject}.mp4"
        if kind.footage == "stills":
            row["view:bed"] = f"{subject}-{second}.png"
            Image.fromarray(pixels).save(folder / row["view:bed"])
        if kind.is_timed:
            row["time"] = second
        if OLD in kind.facts:
            row["Age"] = AGES[subject]
        yield row


def train(kind, folder):
    rows = []
    for subject in AGES:
        rows += subject_rows(kind, subject, folder)
    table = pd.DataFrame(rows)
    table.to_csv(folder / "moments.csv", index=False)

    rule = Rule("written", when=[fact.name for fact in kind.facts], weights={"alert": 12}, locked=True)
    states = [State("calm", bias=4), State("alert", alarm=True)]
    RuleSet(states=states, facts=kind.facts, rules=[rule]).save(folder / "given.toml")

    arguments = ["train", folder / "moments.csv", "--rules", folder / "given.toml", "--out", folder / "model"]
    arguments += ["--max-rules", 1, *SMALL, "--learning-rate", 0.01]
    if OLD in kind.facts:
        arguments += ["--column", "Age"]
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    assert stopped.value.code == 0
    predicted = Model.load(folder / "model").predict(folder / "moments.csv")
    return Trained(kind, folder / "model", folder / "moments.csv", table.label, predicted)


@pytest.fixture(scope="module")
def trained(request, tmp_path_factory):
    return train(KINDS[request.param], tmp_path_factory.mktemp(request.param))


every_model = pytest.mark.parametrize("trained", KINDS, indirect=True)
every_camera_model = pytest.mark.parametrize("trained", CAMERA_KINDS, indirect=True)


def answer(result):
    assert result.status == 0, result.err
    return json.loads(result.out)


def facts_in(predicted):
    return predicted.filter(like="fact:").rename(columns=lambda name: name.removeprefix("fact:"))


@every_model
def test_predict(run, trained):
    predicted = pd.read_csv(io.StringIO(run("predict", trained.model, trained.table).out))
    assert predicted.state.tolist() == trained.predicted.state.tolist()
    assert (predicted.state == trained.labels).mean() > 0.9
    facts = facts_in(predicted)
    for fact in trained.kind.facts:
        # A network this briefly trained is unsure, but it must rank every true moment above every false one.
        values = facts[fact.name]
        is_true = true_values(fact)
        assert values[is_true].min() > values[~is_true].max()
    assert ("alarm" in predicted) == trained.kind.is_timed
    if trained.kind.is_timed:
        assert set(predicted.alarm) == {False, True}


@every_model
def test_evaluate(run, trained):
    scores = answer(run("evaluate", trained.model, trained.table, "--json"))
    assert scores["moments"] == len(trained.labels)
    assert scores["accuracy"] == pytest.approx((trained.predicted.state == trained.labels).mean())
    assert bool(scores["alarms"]) == trained.kind.is_timed


def slow_unless(name, quick_names):
    return name if name in quick_names else pytest.param(name, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "trained", [slow_unless(name, {"table", "untimed_stills", "video_with_moving"}) for name in KINDS], indirect=True
)
def test_report(run, trained):
    assert run("report", trained.model, trained.table, "--out", "report.html").status == 0
    page = Path("report.html").read_text()
    assert f"Scored on {len(trained.labels)} labelled moments" in page
    assert "written (locked)" in page and BOX.says in page
    assert ("Over time" in page) == trained.kind.is_timed
    frames = re.findall(r'<figure><img src="([^"]*)"', page)
    assert bool(frames) == bool(trained.kind.footage)
    for frame in frames:
        with Image.open(io.BytesIO(base64.b64decode(frame.removeprefix("data:image/jpeg;base64,")))) as image:
            assert np.ptp(np.asarray(image)) > 30


@every_model
def test_explain(run, trained):
    moment = trained.predicted["p:alert"].idxmax()
    told = answer(run("explain", trained.model, trained.table, "--row", moment + 1, "--json"))
    assert told["state"] == "alert"
    assert told["facts"] == pytest.approx(facts_in(trained.predicted).loc[moment].to_dict(), abs=1e-5)
    assert [step["rule"] for step in told["why"]["steps"]] == ["written"]
    assert ("from camera bed" in told["why"]["text"]) == bool(trained.kind.footage)


@every_model
def test_export_rules(run, trained):
    exports = {}
    for language in ("prolog", "problog", "text", "latex"):
        exports[language] = run("export-rules", trained.model, "--format", language).out
        assert "alert" in exports[language] and "box" in exports[language]
    assert ":- module(logipar_kb" in exports["prolog"]
    assert f"if   {BOX.says}" in exports["text"]
    for fact in trained.kind.facts:
        assert fact.name in exports["prolog"] and fact.name in exports["problog"]
        assert fact.name.replace("_", r"\_") in exports["latex"]


@every_model
def test_verify(run, trained):
    assert run("export-rules", trained.model, "--out", "kb.pl").status == 0
    verified = answer(run("verify", trained.model, "--data", trained.table, "--kb", "kb.pl", "--json"))
    assert verified["ok"] and not verified["idle_rules"]
    assert {name for name, engine in verified["engines"].items() if engine["ok"]} > {"prolog", "problog", "torch"}


@every_model
def test_diff(run, trained):
    """Without its rule the model never alerts, so every alert and every alarm of the original changes."""
    shutil.copytree(trained.model, "edited")
    replace(RuleSet.load(trained.model), rules=[]).save("edited/rules.toml")
    found = answer(run("diff", trained.model, "edited", "--data", trained.table, "--json"))
    assert (found["removed"], found["other"], found["alarms_alike"]) == (["written"], [], False)
    predicted = trained.predicted
    is_alert = predicted.state == "alert"
    assert [row["row"] for row in found["rows"]] == predicted.row[is_alert].tolist()
    has_alarm = predicted.alarm if trained.kind.is_timed else is_alert
    assert [row["row"] for row in found["alarm_rows"]] == predicted.row[has_alarm].tolist()


@every_camera_model
def test_monitor_and_replay(run, trained):
    """The video is that of the first subject, who has the first rows of the table."""
    write_video("bed.mp4", [picture(position) for position in BOX_POSITIONS])
    flags = ["--camera", "bed=bed.mp4", "--log", "audit.jsonl", "--fps", 1]
    if OLD in trained.kind.facts:
        flags += ["--set", f"Age={AGES['ann']}"]
    watched = run("monitor", trained.model, *flags)
    assert watched.status == 0, watched.err
    alarms = [event for event in map(json.loads, watched.out.splitlines()) if event["event"] == "alarm"]
    assert alarms and alarms[0]["why"]["steps"][0]["rule"] == "written"

    states = [record["state"] for record in records("moment")]
    assert states == trained.predicted.state[: len(BOX_POSITIONS)].tolist()

    replayed = answer(run("replay", trained.model, "audit.jsonl", "--json"))
    assert (replayed["ok"], replayed["moments"], replayed["alarms"]) == (True, len(states), len(alarms))
