"""`diff` shows whatever can change an alarm, in the rules or outside them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from safetensors.numpy import load_file, save_file

from logipar import Model
from logipar.model.storage import write_model
from tests.conftest import ROOT

MODEL = ROOT / "tests/fixtures/format-1/model"
BED_EXIT = ROOT / "rules/bed_exit.toml"


@pytest.fixture
def copy(run):
    return Path(shutil.copytree(MODEL, "copy"))


def edit_manifest(folder, edit):
    manifest = json.loads((folder / "model.json").read_text())
    edit(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))


def recalibrate(folder):
    edit_manifest(folder, lambda manifest: manifest["calibration"].update(unknown_below=0.9))


def change_a_weight(folder):
    weights = load_file(folder / "perception.safetensors")
    name = next(name for name in weights if name.endswith("weight"))
    save_file(weights | {name: weights[name] * 2}, folder / "perception.safetensors")


def rename_the_view(folder):
    edit_manifest(folder, lambda manifest: manifest.update(views=["door"]))


def change_the_rate(folder):
    edit_manifest(folder, lambda manifest: manifest["reading"].update(fps=2.5))


def drop_the_sources(folder):
    (folder / "perception.safetensors").unlink()
    write_model(Model(Model.load(MODEL).rules), folder)


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (recalibrate, "fact source learned differs in its calibration"),
        (change_a_weight, "fact source learned differs in its weights"),
        (rename_the_view, "the cameras go from bed to door"),
        (change_the_rate, "to 2.5 moments a second"),
        (drop_the_sources, "the fact sources go from learned"),
    ],
)
def test_other_perception_can_change_the_alarms(run, copy, edit, change):
    edit(copy)
    found = json.loads(run("diff", MODEL, copy, "--json").out)
    assert found["alike"] and not found["alarms_alike"]
    assert len(found["other"]) == 1 and change in found["other"][0]
    text = run("diff", MODEL, copy).out
    assert change in text and "The alarms can differ:\n  the perception differs" in text
    assert "alarms are the same" not in text and "decide alike" not in text


def test_changes_to_the_rules_and_to_perception_are_both_listed(run, copy):
    recalibrate(copy)
    rules = Model.load(copy).rules
    replace(rules, tracking=replace(rules.tracking, release=77)).save(copy / "rules.toml")
    text = run("diff", MODEL, copy).out
    assert text.count("The alarms can differ:") == 1
    assert "to 77 s, so an alarm ends later\n  the perception differs" in text


def test_the_record_of_training_changes_no_alarm(run, copy):
    edit_manifest(copy, lambda manifest: manifest.update(seed=9))
    assert json.loads(run("diff", MODEL, copy, "--json").out)["alarms_alike"]


def test_a_bare_rules_file_is_compared_by_its_rules_alone(run, copy):
    recalibrate(copy)
    assert json.loads(run("diff", MODEL, copy / "rules.toml", "--json").out)["alarms_alike"]
    assert json.loads(run("diff", copy / "rules.toml", MODEL, "--json").out)["alarms_alike"]


def test_models_without_an_alarm_state_have_the_same_alarms_whatever_they_perceive(run, copy):
    rules = Model.load(copy).rules
    replace(rules, states=[replace(state, alarm=False) for state in rules.states]).save(copy / "rules.toml")
    recalibrate(Path(shutil.copytree(copy, "other")))
    found = json.loads(run("diff", copy, "other", "--json").out)
    assert found["alarms_alike"] and "The perception differs" in found["text"]


def test_moments_whose_alarm_changes_are_listed_after_the_states(run):
    Path("slow.toml").write_text(BED_EXIT.read_text() + "[tracking]\ndelay = 3\n")
    Path("s.csv").write_text(
        "time,fact:edge_sit,fact:rail_down,fact:caregiver\n0,0,0,0\n1,1,1,0\n2,1,1,0\n3,1,1,0\n4,1,1,0\n"
    )
    found = json.loads(run("diff", BED_EXIT, "slow.toml", "--data", "s.csv", "--json").out)
    assert found["rows"] == []
    names = {"old_alarms": ["unattended_exit"], "new_alarms": []}
    assert found["alarm_rows"] == [
        {"row": 2, "time": 1, "label": "", "old": True, "new": False} | names,
        {"row": 3, "time": 2, "label": "", "old": True, "new": False} | names,
    ]
    assert run("diff", BED_EXIT, "slow.toml", "--data", "s.csv").out.endswith(
        "\nThe state changes in 0 moments.\n"
        "\nThe alarm changes in 2 moments:\n"
        "row  time   label  old  new\n"
        "2    1.000         on   off\n"
        "3    2.000         on   off\n"
    )
    assert json.loads(run("diff", BED_EXIT, "slow.toml", "--json").out)["alarm_rows"] is None
