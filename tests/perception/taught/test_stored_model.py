"""A taught model as this format was first stored. It was trained on painted footage, and is never regenerated."""

import json
import shutil

import pandas as pd
import pytest

from logipar import InputError, Model
from logipar.perception.taught.measures import MEASURED_NAMES
from tests.conftest import ROOT
from tests.perception.taught.painted_ward import use_painted_backbone

STORED = ROOT / "tests/fixtures/taught-1"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED / "model", tmp_path / "model")


def test_it_predicts_what_it_did(monkeypatch):
    use_painted_backbone(monkeypatch)
    expected = pd.read_csv(STORED / "predictions.csv")
    assert {f"fact:{name}" for name in (*MEASURED_NAMES, "lamp_on", "in_gown")} <= set(expected.columns)
    predicted = Model.load(STORED / "model").predict(STORED / "moments.csv")
    pd.testing.assert_frame_equal(predicted[expected.columns], expected, check_dtype=False, atol=1e-3)


def test_it_is_saved_whole(tmp_path):
    Model.load(STORED / "model").save(tmp_path / "again")
    for path in (STORED / "model").iterdir():
        assert (tmp_path / "again" / path.name).read_bytes() == path.read_bytes(), path.name


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2, "new": 1}, "have format 2, and this release reads 1. Upgrade"),
        ({"facts": [{"name": "lamp_on", "about": "ceiling"}]}, "'lamp_on' cannot be about 'ceiling'"),
        ({"facts": [{"name": "lamp_on", "about": "room"}] * 2}, "names a taught fact twice"),
        ({"facts": [{"name": "lamp_on", "about": "room"}]}, "taught.safetensors is damaged, or another model's"),
    ],
)
def test_newer_or_damaged_settings_say_so(copy, change, message):
    manifest = json.loads((copy / "model.json").read_text())
    manifest["sources"][0]["settings"] |= change
    (copy / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=message):
        Model.load(copy)


@pytest.mark.parametrize("content", [b"", b"junk", (STORED / "model/heads.safetensors").read_bytes()], ids=len)
def test_damaged_weights_say_so(copy, content):
    (copy / "taught.safetensors").write_bytes(content)
    with pytest.raises(InputError, match=r"taught\.safetensors is .*damaged"):
        Model.load(copy)
