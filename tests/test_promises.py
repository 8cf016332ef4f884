"""What has been released keeps working. Add to the stored files in the fixtures; never change or remove one."""

import json
import pickle
import shutil
import warnings
from pathlib import Path

import pandas as pd
import pytest
from sklearn.exceptions import InconsistentVersionWarning

from logipar import Model, RuleSet, symbolic
from scripts.reference import PUBLIC, REFERENCE, shown
from tests.conftest import ROOT

FIXTURES = ROOT / "tests/fixtures/format-1"


def test_all_that_was_public_is_still_in_the_reference():
    gone = set(PUBLIC.read_text().splitlines()) - set(shown(REFERENCE.read_text(encoding="utf-8")))
    advice = "If that is meant, delete them from public.txt, and give any upgrade step in CHANGELOG.md."
    assert not gone, "\n".join(["These were public, and are gone or have changed:", *sorted(gone), advice])


def test_all_that_is_in_the_reference_is_pinned():
    new = set(shown(REFERENCE.read_text(encoding="utf-8"))) - set(PUBLIC.read_text().splitlines())
    assert not new, "\n".join(["Run `make reference`, which adds these lines to public.txt:", *sorted(new)])


def test_a_stored_model_predicts_what_it_did(run):
    assert run("predict", FIXTURES / "model", FIXTURES / "moments.csv", "--out", "now.csv").status == 0
    then = pd.read_csv(FIXTURES / "predictions.csv")
    now = pd.read_csv("now.csv")[then.columns]
    is_early = then.time < 1  # `held` is false until its span has passed
    assert (now["fact:stays_in_bed"][is_early] == 0).all()
    assert now.state.equals(then.state) and now.alarm.equals(then.alarm)
    pd.testing.assert_frame_equal(now[~is_early], then[~is_early], atol=0.02)  # decoders differ a little


def test_a_stored_table_model_knows_its_held_out_rows_and_its_categories(run):
    scored = json.loads(run("evaluate", FIXTURES / "table-model", FIXTURES / "table.csv", "--held-out", "--json").out)
    assert (scored["moments"], scored["accuracy"]) == (12, 1)
    Path("new.csv").write_text("Drug\nSEDATIVE\nopioid\n")
    status, out, notes = run("predict", FIXTURES / "table-model", "new.csv")
    assert status == 0 and ",fall," in out.splitlines()[1] and "holds 'opioid', which training never saw" in notes


def test_a_stored_model_is_saved_whole(tmp_path):
    Model.load(FIXTURES / "model").save(tmp_path / "again")
    for name in ("rules.toml", "model.json", "perception.safetensors"):
        assert (tmp_path / "again" / name).read_bytes() == (FIXTURES / "model" / name).read_bytes()


def test_stored_properties_are_still_proved():
    rules, claims = RuleSet.load(FIXTURES / "model"), symbolic.load_properties(FIXTURES / "properties.toml")
    assert [symbolic.prove(rules, each.when, always=each.always, never=each.never).holds for each in claims] == [
        True
    ] * 2


@pytest.mark.parametrize("name", ["kb.pl", "kb.plp"])
def test_a_deployed_knowledge_base_still_checks(name):
    assert symbolic.check_knowledge_base(RuleSet.load(FIXTURES / "model"), FIXTURES / name).ok


def test_a_stored_log_replays_and_is_carried_on(run):
    shutil.copy(FIXTURES / "audit.jsonl", "audit.jsonl")
    status, out, _ = run("replay", FIXTURES / "model", "audit.jsonl")
    assert status == 0 and "40 moments, 2 alarms" in out and "Line 22 is torn" in out
    flags = [f"--camera=bed={FIXTURES / 'bed.mp4'}", "--set=Age=83", "--set=Drug=", "--log=audit.jsonl"]
    assert run("monitor", FIXTURES / "model", *flags).status == 0
    assert "Not acknowledged: 3 alarms" in run("replay", FIXTURES / "model", "audit.jsonl").out


def test_a_classifier_pickled_by_the_first_release_still_predicts_and_exports(tmp_path):
    stored = (ROOT / "tests/fixtures/classifier-0.1.0.pickle").read_bytes()
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        classifier = pickle.loads(stored)
    table = pd.read_csv(FIXTURES / "table.csv")
    assert classifier.predict(table[["Drug"]]).tolist() == table.label.tolist()
    assert "rule_weight(fall_1, fall, 6.91)" in symbolic.export_rules(classifier.rules_)
    classifier.rules_.save(tmp_path / "rules.toml")
    assert RuleSet.load(tmp_path) == classifier.rules_
