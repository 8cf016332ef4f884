"""The package as a stranger gets it."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from logipar import RuleSet
from logipar.evaluation.watching.footage import Footage
from tests.conftest import ROOT


def logipar(*arguments, **environment):
    command = [Path(sys.executable).with_name("logipar"), *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "logipar", source / "logipar", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        files = {str(path.relative_to(source)) for path in (source / "logipar").rglob("*") if path.is_file()}
        assert files <= set(archive.namelist()) and "logipar/py.typed" in files
    shutil.rmtree(source)

    # The libraries are borrowed, which saves gigabytes. A .pth file brings in no other, so not the checkout's.
    venv.create(tmp_path / "env")
    (next(tmp_path.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"]
    subprocess.run([*pip, "install", "--no-deps", "--ignore-installed", wheel], check=True)
    options = {
        "cwd": tmp_path,
        "text": True,
        "env": {key: value for key, value in os.environ.items() if key != "PYTHONPATH"},
    }
    place = subprocess.check_output(
        [tmp_path / "env/bin/python", "-c", "import logipar; print(logipar.__file__)"], **options
    )
    assert place.startswith(str(tmp_path))
    printed = subprocess.check_output([tmp_path / "env/bin/logipar", "demo"], **options)
    assert re.findall(r"^Alarm from .* \(rule (\w+)\)\.$", printed, re.MULTILINE) == ["leaving_bed", "on_floor"]
    assert Footage(tmp_path / "runs/demo/seen.mp4").seconds == pytest.approx(19.5, abs=0.1)
    assert float(re.search(r"The rules +[\d.]+ +([\d.]+)", printed)[1]) >= 0.9 and "All checks pass" in printed
    rules = RuleSet.load(tmp_path / "runs/demo")
    assert len(rules.rules) <= 5 * len(rules.states)


@pytest.mark.slow
def test_without_swi_prolog_only_what_needs_it_stops(patients, tmp_path):
    patients.to_csv(tmp_path / "patients.csv", index=False)
    assert logipar("train", tmp_path / "patients.csv", "--out", tmp_path / "model", PATH="").returncode == 0
    assert ":- module(" in logipar("export-rules", tmp_path / "model", PATH="").stdout
    stored = ROOT / "tests/fixtures/format-1"
    replayed = logipar("replay", stored / "model", stored / "audit.jsonl", PATH="")
    assert replayed.returncode == 3 and "apt-get install swi-prolog-nox" in replayed.stderr


def test_the_shell_completes_commands_and_the_version_is_the_cited_one():
    completed = logipar(_LOGIPAR_COMPLETE="complete_bash", COMP_WORDS="logipar re", COMP_CWORD="1")
    assert completed.stdout.split() == ["report", "replay"]
    assert f"\nversion: {logipar('--version').stdout.split()[1]}\n" in (ROOT / "CITATION.cff").read_text()


def test_help_loads_nothing_heavy():
    imported = logipar("--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "typer" in imported and not re.search(r"\| +(torch|pandas|sympy|numpy)$", imported, re.MULTILINE)
