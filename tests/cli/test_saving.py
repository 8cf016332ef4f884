"""Once training is done, nothing that follows can lose the model."""

from pathlib import Path

import pandas as pd
import pytest

from logipar import InputError, Model
from tests.conftest import SMALL

SLOW_WORK = ["stability", "smaller_rule_sets", "plot_sizes", "Scorecard"]  # what logipar.cli.summary calls
TRAIN = ["train", "patients.csv", "--stability", 1, "--sizes"]


@pytest.fixture
def table(run, patients):
    patients[:300].to_csv("patients.csv", index=False)
    return patients[:300]


@pytest.fixture
def fail_in(monkeypatch):
    def patch(name, error):
        def fail(*arguments, **keywords):
            raise error

        monkeypatch.setattr(name, fail)

    return patch


@pytest.mark.parametrize("work", SLOW_WORK)
@pytest.mark.slow
def test_an_interrupt_after_training_leaves_the_model(run, table, fail_in, work):
    fail_in(f"logipar.cli.summary.{work}", KeyboardInterrupt)
    stopped = run(*TRAIN, "--out", "m")
    assert stopped.status == 130 and "the model is in m." in stopped.err
    assert (Model.load("m").predict(table).state == table.label).mean() > 0.95


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError, InputError("No good.")])
@pytest.mark.slow
def test_a_failure_after_training_leaves_the_new_model_in_place_of_the_old(run, table, fail_in, error):
    assert run("train", "patients.csv", "--out", "m", "--ignore", "Age", "--sizes").status == 0
    Path("m/notes.txt").write_text("mine")
    fail_in("logipar.cli.summary.stability", error)
    stopped = run(*TRAIN, "--out", "m", "--overwrite")
    assert stopped.status == (130 if error is KeyboardInterrupt else 2) and "the model is in m." in stopped.err
    assert "Age" in Model.load("m").rules.columns
    assert sorted(path.name for path in Path("m").iterdir()) == ["model.json", "notes.txt", "rules.toml"]


@pytest.mark.slow
def test_a_camera_model_that_is_saved_needs_no_resuming(run, footage, fail_in):
    fail_in("logipar.cli.summary.Scorecard", KeyboardInterrupt)
    stopped = run("train", footage, *SMALL, "--no-time", "--max-rules", 1, "--out", "m")
    assert stopped.status == 130 and "--resume" not in stopped.err
    assert [path.name for path in Path().iterdir()] == ["m"]
    assert len(Model.load("m").predict(footage)) == 48


@pytest.mark.slow
def test_a_model_can_replace_the_working_directory(run, table, tmp_path, monkeypatch):
    assert run("train", "patients.csv", "--out", "m", "--ignore", "Age").status == 0
    monkeypatch.chdir("m")
    assert run("train", "../patients.csv", "--out", ".", "--overwrite", "--sizes").status == 0
    assert pd.read_csv(tmp_path / "m/sizes.csv").rules.max() == len(Model.load(tmp_path / "m").rules.rules)


@pytest.mark.slow
def test_an_interrupted_demo_leaves_its_model_and_its_ward(run, fail_in, monkeypatch):
    monkeypatch.setattr("logipar.cli.demo_bedroom.watch_bedroom", lambda folder, device: None)  # it needs a download
    monkeypatch.setattr("logipar.cli.demo._ROOMS", 2)
    monkeypatch.setattr("logipar.cli.demo._STEPS", 4)
    fail_in("logipar.evaluation.verification.verify", KeyboardInterrupt)
    stopped = run("demo", "--out", "d")
    assert stopped.status == 130 and "the model is in d." in stopped.err
    assert "Held out of training: 1 subject" in stopped.out
    assert len(Model.load("d").predict("d/ward/moments.csv")) == 50
