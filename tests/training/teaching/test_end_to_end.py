"""Heads, reliabilities and rules are trained together (Eq. 3-11). The evidence is made up, with two views."""

import numpy as np
import pytest
import torch

from logipar import RuleSet
from logipar.perception.taught.evidence import Evidence
from logipar.perception.taught.facts import Inputs, read_facts
from logipar.perception.taught.heads import CUES, MEASURED, TaughtHeads, Weights
from logipar.perception.taught.measures import MEASURED_NAMES
from logipar.perception.taught.regions import PERSON, REGIONS
from logipar.ruleset import Fact, State
from logipar.training.settings import RuleSettings
from logipar.training.teaching import end_to_end
from logipar.training.teaching.end_to_end import StateLabels, train_end_to_end
from logipar.training.teaching.network import TaughtNetwork

MOMENTS = 200
FEATURES = 3
FACTS = {"in_gown": PERSON, "body_moving": MEASURED}
NO_FACT_LABELS = np.full((MOMENTS, len(FACTS)), np.nan)
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]

IN_GOWN, IS_MOVING, IS_FIRST_HIDDEN = np.random.default_rng(0).random((3, MOMENTS)) < 0.5
IS_HIDDEN = np.column_stack([IS_FIRST_HIDDEN, ~IS_FIRST_HIDDEN])  # (moment, view)
NEVER_HIDDEN = np.zeros_like(IS_HIDDEN)


def evidence(*, is_hidden=NEVER_HIDDEN):
    """The first feature shows the gown. The second marks a hidden view, whose gown and movement are mere chance."""
    random = np.random.default_rng(1)
    features = random.normal(0, 0.1, (MOMENTS, 2, len(REGIONS), FEATURES)).astype(np.float32)
    features[:, :, 0, 0] += np.where(is_hidden, random.random(is_hidden.shape) < 0.5, IN_GOWN[:, None]) - 0.5
    features[:, :, 0, 1] += is_hidden
    measured = np.zeros((MOMENTS, 2, len(MEASURED_NAMES)), dtype=np.float32)
    seems_to_move = np.where(is_hidden, random.random(is_hidden.shape) < 0.5, IS_MOVING[:, None])
    measured[:, :, MEASURED_NAMES.index("body_moving")] = np.where(seems_to_move, 4, -4)
    cues = np.zeros((MOMENTS, 2, len(CUES)), dtype=np.float32)
    everywhere = np.ones((MOMENTS, 2), dtype=bool)
    return Evidence(features, measured, cues, everywhere, everywhere, np.zeros(MOMENTS, dtype=bool))


def untrained():
    return TaughtHeads(FACTS, Weights.untrained(len(FACTS), FEATURES))


def states(is_alarm):
    start = RuleSet(states=[State("quiet"), State("alarm")], facts=[Fact(name) for name in FACTS])
    return StateLabels(start, NO_FACT_LABELS, np.eye(2)[is_alarm.astype(int)])


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
def test_state_labels_alone_train_a_head_and_the_rules_and_leave_a_measure_as_it_is(device):
    labels = states(IN_GOWN & IS_MOVING)
    heads, rules = train_end_to_end(untrained(), evidence(), NO_FACT_LABELS, labels, RuleSettings(device=device))
    confidence, _ = read_facts(heads, evidence())
    assert abs(np.corrcoef(confidence[:, 0], IN_GOWN)[0, 1]) > 0.9  # nothing says which way round it is
    assert any({literal.fact for literal in rule.when} == set(FACTS) for rule in rules)
    assert not heads.weights.weight[1].any() and heads.weights.bias[1] == 0


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
def test_state_labels_alone_teach_which_view_to_trust(device):
    partly_hidden = evidence(is_hidden=IS_HIDDEN)
    labels = states(IS_MOVING)
    heads, _ = train_end_to_end(untrained(), partly_hidden, NO_FACT_LABELS, labels, RuleSettings(device=device))
    confidence, shares = read_facts(heads, partly_hidden)
    assert shares[IS_HIDDEN][:, 1].max() < 0.45
    assert ((confidence[:, 1] > 0.5) == IS_MOVING).all()


@pytest.mark.slow
def test_fact_labels_alone_teach_a_head_and_which_view_to_trust():
    partly_hidden = evidence(is_hidden=IS_HIDDEN)
    truth = np.column_stack([IN_GOWN, np.full(MOMENTS, np.nan)])
    heads, rules = train_end_to_end(untrained(), partly_hidden, truth, None, RuleSettings(device="cpu"))
    confidence, shares = read_facts(heads, partly_hidden)
    assert shares[IS_HIDDEN][:, 0].mean() < 0.2
    assert ((confidence[:, 0] > 0.5) == IN_GOWN).mean() > 0.95 and not rules


def test_what_is_trained_in_torch_is_what_is_read_without_it():
    generator = np.random.default_rng(0)
    weights = Weights(*(generator.normal(0, 0.3, each.shape).astype(np.float32) for each in untrained().weights))
    seen = evidence(is_hidden=IS_HIDDEN)
    is_shown = generator.random(seen.shows_person.shape) < 0.6
    seen = seen._replace(shows_person=is_shown, is_empty=generator.random(MOMENTS) < 0.1)
    with torch.no_grad():
        wanted = TaughtNetwork(weights)(Inputs(*map(torch.from_numpy, Inputs.of(seen, FACTS))))
    confidence, shares = read_facts(untrained()._replace(weights=weights), seen)
    assert np.isnan(confidence).any() and (confidence == 0).any()
    np.testing.assert_allclose(confidence, wanted.confidence, atol=1e-5)
    np.testing.assert_allclose(shares, wanted.shares, atol=1e-5)


def test_a_step_stays_on_its_device_and_reads_nothing_back(monkeypatch):
    """A meta tensor has no values, so any wait for one raises, as does a tensor that was left on the CPU."""
    monkeypatch.setattr(torch.optim, "Adam", lambda groups, fused: torch.optim.SGD(groups))  # meta has no fused one
    device = torch.device("meta")
    network = TaughtNetwork(untrained().weights).to(device)
    reasoning = end_to_end._Reasoning(states(IS_MOVING), tuple(FACTS), np.arange(MOMENTS), RuleSettings(), device)
    inputs = Inputs(*(torch.from_numpy(array).to(device) for array in Inputs.of(evidence(), FACTS)))
    truth = torch.empty(MOMENTS, len(FACTS), device=device)
    is_learned = torch.empty(len(FACTS), dtype=torch.bool, device=device)
    end_to_end._optimise(network, reasoning, inputs, truth, is_learned, torch.empty(1, 8, device=device).long())
    assert all(parameter.grad.is_meta for parameter in (*network.parameters(), *reasoning.layer.parameters()))
