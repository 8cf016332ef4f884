"""What is made from a private file is as private, and a pager learns nothing of a patient's columns."""

import json
import shutil
import stat
from pathlib import Path

import pytest

from tests.conftest import ROOT

STORED = ROOT / "tests/fixtures/format-1"


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("log_mode", [0o600, 0o640, 0o644])
def test_whatever_is_made_from_a_log_is_as_private_as_the_log(run, log_mode):
    shutil.copytree(ROOT / "examples/teaching/bed7", "bed7")
    next(Path("bed7").glob("*.jsonl")).chmod(log_mode)
    Path("answers.csv").touch()
    Path("answers.csv").chmod(0o644)
    assert run("import", "log", "bed7", "--out", "answers.csv").status == 0
    assert run("handover", "bed7", "--since", "2026-01-01", "--out", "shift.html").status == 0
    rules = next(Path("bed7").glob("*.toml"))
    assert run("predict", rules, "answers.csv", "--out", "predicted.csv").status == 0
    assert run("train", "answers.csv", "--from", rules, "--out", "model").status == 0
    for made in ("answers.csv", "shift.html", "predicted.csv", "model/model.json"):
        assert mode(made) & ~log_mode == 0
    assert mode("answers.csv") == log_mode


def test_a_pagers_message_names_no_column(run):
    rules = (STORED / "model/rules.toml").read_text()
    shutil.copytree(STORED / "model", "model")
    Path("model/rules.toml").write_text(
        f'{rules}\n[facts.sedated_lately]\nrecently = "medicated"\nseconds = 1\nsays = "was sedated"\n'
        '[facts.medicated]\ncolumn = "Medicine"\nequals = "zolpidem"\n'
        '[rules.drugged]\nwhen = ["medicated", "sedated_lately"]\nweights = { restless = 99 }\n'
    )
    flags = [f"--camera=bed={STORED / 'bed.mp4'}", "--set=Age=83", "--set=Drug=", "--set=Medicine=zolpidem"]
    events = [json.loads(line) for line in run("monitor", "model", *flags, "--log=log.jsonl").out.splitlines()]
    messages = " ".join(event["message"] for event in events if event["event"] == "alarm")
    assert messages and not any(word in messages for word in ("Medicine", "zolpidem", "sedated", "Age"))
