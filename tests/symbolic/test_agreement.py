import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given

from logipar import InputError, symbolic
from logipar.nn import RuleLayer
from tests.strategies import cases


def torch_engine(rules):
    return lambda rows: RuleLayer.from_rules(rules)(torch.tensor(rows)).softmax(-1).detach().numpy()


@given(cases(huge=True))
def test_torch_numpy_prolog_problog_and_sympy_agree(case):
    rules, facts = case
    agreement = symbolic.check_agreement(rules, facts, engines={"torch": torch_engine(rules)}, samples=2)
    assert agreement.ok, str(agreement)
    assert set(agreement.engines) == {"prolog", "problog", "sympy", "torch"}


@pytest.mark.parametrize("error", [1e-9, np.nan])
def test_an_engine_that_is_slightly_wrong_is_caught(bed_exit, error):
    agreement = symbolic.check_agreement(bed_exit, engines={"off": lambda rows: bed_exit.posterior(rows) + error})
    assert [name for name, result in agreement.engines.items() if not result.ok] == ["off"]
    assert not agreement


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("pl", "rail_down, not(caregiver)]", "rail_down, caregiver]"),
        ("pl", "unattended_exit, 4.0)", "unattended_exit, 4.0001)"),
        ("pl", "fact_prior(caregiver, 0.25)", "fact_prior(caregiver, 0.3)"),
        ("pl", "Score > Lead", "Score < Lead"),
        ("pl", '"the bed rail is down"', '"the bed rail is up"'),
        ("pl", "kb_state(resting).", "kb_state(resting)"),
        ("pl", "% fingerprint: ", "% fingerprint: 0"),
        ("plp", "holds(rail_down), \\+holds(caregiver)", "holds(rail_down), holds(caregiver)"),
        ("plp", "+ 4.0*", "+ 4.001*"),
        ("plp", "fact_prior(caregiver, 0.25)", "fact_prior(caregiver, 0.3)"),
    ],
)
def test_a_tampered_knowledge_base_is_caught(bed_exit, tmp_path, suffix, old, new):
    text, file = (
        symbolic.export_rules(bed_exit, {"pl": "prolog", "plp": "problog"}[suffix]),
        tmp_path / f"it's $é.{suffix}",
    )
    file.write_text(text)
    assert symbolic.check_knowledge_base(bed_exit, file).ok
    file.write_text(text.replace(old, new))
    result = symbolic.check_knowledge_base(bed_exit, file).engines[str(file)]
    assert result.ran and not result.ok


def test_threads_share_several_knowledge_bases(bed_exit, ward):
    engines = [symbolic.PrologEngine(rules) for rules in (bed_exit, ward)]

    def error(seed):
        engine = engines[seed % 2]
        rows = np.random.default_rng(seed).random((3, len(engine.rules.facts)))
        return np.abs(engine.posterior(rows) - engine.rules.posterior(rows)).max()

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(error, range(400))) < 1e-12


def test_the_engine_outlives_a_bad_query(bed_exit):
    engine = symbolic.PrologEngine(bed_exit)
    for goal in ("kb_state(", "classify([oops], _)", "kb_state("):
        with pytest.raises(InputError):
            engine.query(goal)
    assert engine.query("kb_state(S)") == [{"S": "resting"}, {"S": "unattended_exit"}]


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        ("observed(caregiver, unknown).", "state(unattended_exit):\t0.8818"),
        ("", "No observed/2 line gives the fact caregiver"),
        ("observed(caregiver, 0.2). observed(caregiver, 0.3).", "Two observed/2 lines"),
        ("observed(caregiver, 1.5).", "from 0 to 1"),
        ("observed(caregiver, 0.5). observed(nurse, 0.5).", "not a declared fact"),
    ],
)
def test_the_problog_command_answers_or_refuses(bed_exit, tmp_path, scene, expected):
    (tmp_path / "kb.plp").write_text(symbolic.export_rules(bed_exit, "problog"))
    (tmp_path / "scene.plp").write_text(f"observed(edge_sit, 0.9). observed(rail_down, 0.8). {scene}\n")
    command = [Path(sys.executable).with_name("problog"), "--combine", "kb.plp", "scene.plp"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert expected in done.stdout + done.stderr
    assert (done.returncode == 0) == expected.startswith("state")


def test_the_logic_runs_without_torch_and_leaves_the_process_as_it_was():
    program = """
import sys
before = sys.exit, sys.getrecursionlimit()
import logipar, logipar.symbolic
assert logipar.symbolic.check_agreement(logipar.RuleSet.load("rules/bed_exit.toml")).ok
print("torch" in sys.modules, before == (sys.exit, sys.getrecursionlimit()))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "False True\n", "")
