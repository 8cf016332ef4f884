import os
import socket
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import HealthCheck, settings

from logipar import RuleSet
from logipar.cli import main
from logipar.data.simulation.ward import simulate
from logipar.data.tables.moments import read_moments
from logipar.training.pipeline import train
from logipar.training.request import Request
from logipar.training.settings import CameraSettings, RuleSettings

ROOT = Path(__file__).parent.parent
# Five rules over three facts, with `alarm = true` on a state. Models that were made from them are still in use.
FIRST_STARTER_RULES = ROOT / "logipar/model/starter/earlier/rules_05769b0a4e95.toml"
# For a camera model in a few seconds.
SMALL = ["--backbone", "test_byobnet", "--no-pretrained", "--image-size", "32x32", "--steps", "12", "--batch-size", "8"]

# Without a GPU, Triton's interpreter runs the kernels. It reads this when it is first imported.
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"

_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_common)
settings.register_profile("thorough", max_examples=500, **_common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def bed_exit():
    return RuleSet.load(ROOT / "rules/bed_exit.toml")


@pytest.fixture(scope="session")
def ward():
    return RuleSet.load(ROOT / "rules/ward.toml")


@pytest.fixture(scope="session")
def real_data():
    if "LOGIPAR_DATA" not in os.environ:
        pytest.skip("LOGIPAR_DATA does not name the folder of real data (see docs/benchmarks.md)")
    return Path(os.environ["LOGIPAR_DATA"]).resolve()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The `logipar` command, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Result(stopped.value.code, *capsys.readouterr())

    return command


@pytest.fixture(scope="session")
def patients():
    """Simulated: the risk is high over 80 on a sedative, and when no pulse was taken."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Age": random.integers(60, 100, 1200),
            "Drug": random.choice(["none given", "sedative", "diuretic"], 1200),
            "Pulse": np.where(random.random(1200) < 0.1, np.nan, random.normal(70, 10, 1200).round(1)),
        }
    )
    is_high = ((frame.Age > 80) & (frame.Drug == "sedative")) | frame.Pulse.isna()
    return frame.assign(label=np.where(is_high, "High risk", "low"))


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("footage") / "ward", rooms=4, moments=12, seed=0)


@pytest.fixture(scope="session")
def camera_model(footage, tmp_path_factory):
    """Barely trained, with the ward's own rules locked in, so that there are rules whatever it perceives."""
    written = RuleSet.load(ROOT / "rules/ward.toml")
    request = Request(
        rules=RuleSettings(steps=20),
        cameras=CameraSettings(backbone="test_byobnet", pretrained=False, size=(48, 64), steps=30, batch_size=8),
        given=replace(written, rules=[replace(rule, locked=True) for rule in written.rules]),
    )
    folder = tmp_path_factory.mktemp("models") / "ward"
    train(read_moments(footage), request).model.save(folder)
    return folder
