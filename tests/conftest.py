import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from logipar import RuleSet

ROOT = Path(__file__).parent.parent

_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_common)
settings.register_profile("thorough", max_examples=1500, **_common)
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
