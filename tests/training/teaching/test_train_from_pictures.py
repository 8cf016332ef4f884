"""`train --from` on footage, with a backbone that reads colours."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from logipar import Model
from logipar.cli import main
from logipar.model.storage import perception_hash
from logipar.training.teaching import end_to_end
from tests.monitor.scenes import records
from tests.perception.taught.painted_ward import painted_starter, picture, use_painted_backbone, write_ward


@pytest.fixture(scope="module", autouse=True)
def backbone():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(end_to_end, "_STEPS", 30)
        yield use_painted_backbone(monkeypatch)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("painted")
    write_ward(folder)
    painted_starter().save(folder / "base")
    return folder


@pytest.fixture
def table(folder):
    table = pd.read_csv(folder / "moments.csv")
    return table.assign(**{"view:bed": [str(folder / name) for name in table["view:bed"]]})


@pytest.fixture(scope="module")
def taught(folder):
    arguments = ["train", folder / "moments.csv", "--from", folder / "base", "--out", folder / "taught"]
    with pytest.raises(SystemExit) as stopped:
        main([*map(str, arguments), "--alarm", "fallen", "--no-looks", "--window", "0.4"])
    assert stopped.value.code == 0
    return folder / "taught"


def train(run, table, base, *flags):
    table.to_csv("table.csv", index=False)
    return run("train", "table.csv", "--from", base, "--out", "new", *flags)


def regions_of(model):
    return Model.load(model).sources[0].heads.regions


@pytest.mark.slow
def test_it_learns_the_states_and_finds_where_each_new_fact_shows(taught, table):
    model = Model.load(taught)
    predicted = model.predict(table)
    assert (predicted.state == table.label).mean() > 0.9
    for name in ("fact:lamp_on", "fact:in_gown"):
        assert ((predicted[name] > 0.5) == table[name]).all()
    regions = regions_of(taught)
    assert regions["in_gown"] == "person" and regions["lamp_on"] in ("top right", "room")
    assert "body_moving" in model.rules.needed_facts
    assert not model.rules.doubts and set(model.sources[0].facts) <= set(model.rules.fact_names)


@pytest.mark.slow
def test_the_starters_facts_stay_and_the_backbone_does_no_more_work(taught, folder, table, backbone):
    facts = {}
    patches = {}
    for model in (folder / "base", taught):
        backbone.encoded_patches = 0
        facts[model] = Model.load(model).predict(table).filter(like="fact:")
        patches[model] = backbone.encoded_patches
    of_base = facts[folder / "base"]
    pd.testing.assert_frame_equal(facts[taught][of_base.columns], of_base)
    assert patches[taught] == patches[folder / "base"] > 0


@pytest.mark.slow
def test_the_other_commands_take_it(run, taught, folder):
    video = folder / "ann.mp4"
    moments = folder / "moments.csv"
    predicted = pd.read_csv(io.StringIO(run("predict", taught, moments).out))
    assert json.loads(run("evaluate", taught, moments, "--json").out)["accuracy"] > 0.9
    assert "fallen" in run("explain", taught, moments, "--row", 18).out
    assert run("report", taught, moments, "--out", "report.html").status == 0
    assert "in_gown" in Path("report.html").read_text()
    assert [alarm["state"] for alarm in json.loads(run("watch", video, "--model", taught, "--json").out)["alarms"]] == [
        "fallen"
    ]
    assert run("verify", taught).status == 0
    assert "lamp_on" in run("export-rules", taught, "--format", "prolog").out
    assert "people to taught" in run("diff", folder / "base", taught).out

    assert run("monitor", taught, "--camera", f"bed={video}", "--log", "log.jsonl").status == 0
    assert run("replay", taught, "log.jsonl").status == 0
    Path("ward.toml").write_text(
        f'format = 1\nmodel = "{taught}"\nlogs = "logs"\n[rooms.bed7]\ncameras = {{ bed = "{video}" }}\n'
    )
    assert run("ward", "ward.toml").status == 0
    for log in ("log.jsonl", "logs/bed7"):
        scenes = [moment["scene"] for moment in records("moment", log)]
        logged = [next(iter(scene["people"].values()), scene)["facts"]["in_gown"] for scene in scenes]
        assert logged == pytest.approx(predicted["fact:in_gown"][:18].tolist(), abs=0.01)


@pytest.mark.slow
def test_fact_labels_alone_add_a_fact_and_keep_the_rules_and_the_other_facts(run, taught):
    rows = []
    for number in range(16):
        is_left = number % 2 == 0
        pixels = np.array(picture(left=70 + 14 * (number // 4)))
        pixels[-28:, :28] = (0, 0, 255) if is_left else 0
        Image.fromarray(pixels).save(f"{number}.png")
        rows.append({"view:bed": f"{number}.png", "fact:Bag there": int(is_left), "fact:coin": number // 2 % 2})
    status, out, _ = train(run, pd.DataFrame(rows), taught, "--about", "bag there=bottom-left", "--about", "coin=top")
    assert status == 0
    old, new = Model.load(taught), Model.load("new")
    assert (new.rules.rules, new.rules.states, new.rules.tracking) == (
        old.rules.rules,
        old.rules.states,
        old.rules.tracking,
    )
    assert regions_of("new") == regions_of(taught) | {"bag_there": "bottom left", "coin": "top"}
    kept = new.sources[0].heads.only(regions_of(taught))
    assert kept.weights.to_bytes() == old.sources[0].heads.weights.to_bytes()
    assert new.manifest.split.significance == old.manifest.split.significance is not None
    assert perception_hash(new) != perception_hash(old)
    assert "the bottom left of the picture      16     8  1.000" in out
    assert "coin was NOT learned well" in out and new.rules.doubts == {"coin": "drifted"}


@pytest.mark.slow
def test_a_fact_that_is_learned_from_a_states_labels_says_so(run, folder, table):
    table["label"] = np.where(table["fact:in_gown"], "dressed", "not dressed")
    status, out, _ = train(run, table.drop(columns=["fact:in_gown", "fact:lamp_on"]), folder / "base", "--no-time")
    rules = Model.load("new").rules
    (look,) = rules.doubts
    assert status == 0 and look.startswith("looks_") and look in rules.used_facts
    assert f"Learned from a state's labels alone: {look} from" in out and "[ungrounded]" in out

    flags = ["--no-keep-rules", "--no-looks", "--no-time"]
    assert run("train", "table.csv", "--from", "new", *flags, "--out", "without").status == 0
    assert look not in Model.load("without").rules.fact_index


@pytest.mark.slow
def test_a_look_that_is_wrong_about_whoever_was_left_out_gives_no_rule(run, folder):
    picture(gown=True).save("gown.png")
    picture(gown=False).save("clothes.png")
    scenes = [
        ("ann", "gown.png", "reading"),
        ("ann", "clothes.png", "eating"),
        ("bob", "gown.png", "eating"),
        ("bob", "clothes.png", "reading"),
    ]
    rows = [dict(zip(("subject", "view:bed", "label"), scene, strict=True)) for scene in scenes * 20]
    assert train(run, pd.DataFrame(rows), folder / "base", "--holdout", 0).status == 0
    assert not Model.load("new").rules.rules


@pytest.mark.slow
@pytest.mark.parametrize(("in_company", "is_used"), [(19, False), (36, True)])
def test_rules_use_a_second_person_only_if_that_is_usual_in_a_state(run, folder, in_company, is_used):
    pixels = np.array(picture(left=28))
    Image.fromarray(pixels).save("alone.png")
    pixels[56:126, 154:182] = pixels[56:126, 28:56]
    Image.fromarray(pixels).save("two.png")
    pictures = ["two.png"] * in_company + ["alone.png"] * (80 - in_company)
    table = pd.DataFrame({"view:bed": pictures, "label": ["assisted"] * 40 + ["unassisted"] * 40})
    assert train(run, table, folder / "base", "--no-looks", "--holdout", 0).status == 0
    assert ("someone_else_upright" in Model.load("new").rules.used_facts) == is_used


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"fact:rare": [1, 0, 0, 0, 0, 1] + [None] * 66}, ["--holdout", 0], "rare is labelled true at 2 training"),
        ({}, ["--about", "lamp=room"], "--about 'lamp' is not a fact that is learned here."),
        ({}, ["--about", "lamp_on=ceiling"], "Give one of: person, room, top left,"),
        ({"label": None, "fact:lamp_on": None, "fact:in_gown": None}, [], "no training row has a label"),
    ],
)
def test_what_cannot_be_learned_is_refused_before_footage_is_read(run, folder, table, backbone, change, flags, message):
    backbone.encoded_patches = 0
    status, _, err = train(run, table.assign(**change), folder / "base", *flags)
    assert status == 2 and message in err
    assert backbone.encoded_patches == 0 and not Path("new").exists()
