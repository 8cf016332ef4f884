import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from logipar import RuleSet, simplify_rules
from logipar.nn import JointLoss, RuleLayer
from logipar.ruleset import Fact, Rule, State

LOCKED = Rule("alone", when=["edge_sit", "not caregiver"], weights={"exit": 4.1}, locked=True)
RULES = RuleSet(
    states=[State("resting"), State("exit")],
    facts=[Fact("edge_sit"), Fact("rail_down"), Fact("caregiver")],
    rules=[Rule("rail", when=["rail_down"], weights={"exit": 1}), LOCKED],
)
FACTS = torch.cartesian_prod(*[torch.tensor([0.1, 0.9])] * 3)
STATE = (FACTS[:, 0] < 0.5).long()  # against the locked rule


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
@pytest.mark.parametrize(
    ("optimiser_class", "options"),
    [
        (torch.optim.Adam, {}),
        (torch.optim.AdamW, {"weight_decay": 1.0}),
        (torch.optim.SGD, {"weight_decay": 0.5, "momentum": 0.9}),
    ],
)
def test_no_optimiser_changes_a_locked_rule(optimiser_class, options, dtype):
    torch.manual_seed(0)
    layer = RuleLayer.from_rules(RULES).to(dtype).train()
    optimiser = optimiser_class(layer.parameters(), lr=0.1, **options)
    for _ in range(60):
        optimiser.zero_grad()
        JointLoss()(layer(FACTS), STATE, sparsity=layer.sparsity()).backward()
        optimiser.step()
    trained = layer.extract()
    assert trained.rules[-1] == LOCKED
    assert trained.weights[0, 1] != 1 and trained.biases.any()
    probability = layer.eval()(FACTS).softmax(-1).detach()
    np.testing.assert_allclose(probability, trained.posterior(FACTS.numpy()), atol=1e-6)
    assert LOCKED in simplify_rules(trained, FACTS, STATE).rules.rules


@pytest.mark.parametrize("fused", [False, True])
def test_a_locked_rule_is_not_sampled_and_has_no_cost_or_gradient(fused):
    if fused:
        pytest.importorskip("triton", reason="Triton is built for Linux only")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    rules = replace(RULES, rules=[LOCKED])
    layer = copy.deepcopy(RuleLayer.from_rules(rules)).float().to(device).train()
    layer.fused = fused
    layer.temperature = 50.0
    facts = FACTS.to(device).clone().requires_grad_()
    probability = layer(facts).softmax(-1)
    np.testing.assert_allclose(probability.detach().cpu(), rules.posterior(FACTS.numpy()), atol=1e-4)
    assert layer.sparsity() == 0
    (probability[:, 1].sum() + layer.sparsity()).backward()
    assert not layer.weight.grad.any() and not layer.selection.grad.any()
    assert (facts.grad[:, 0] > 0).all()
