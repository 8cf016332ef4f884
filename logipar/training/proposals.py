"""The gradient stage: a wide RuleLayer proposes bodies that a greedy search is blind to."""

import numpy as np
import torch

from logipar.nn import JointLoss, RuleLayer
from logipar.ruleset import Rule
from logipar.training.logistic import Evidence
from logipar.training.problem import Problem
from logipar.training.settings import RuleSettings

_BATCH = 256
_SLOTS = 4
_LEAST_WEIGHT = 0.3


def propose(problem: Problem, settings: RuleSettings, device: torch.device) -> list[Rule]:
    evidence, start, steps = problem.evidence, problem.start, settings.steps
    facts = torch.tensor(evidence.facts.T, dtype=torch.float32, device=device).contiguous()
    offset = torch.tensor(evidence.offset.T, dtype=torch.float32, device=device)
    slots = min(settings.max_literals, _SLOTS)
    layer = RuleLayer(start.fact_names, start.state_names, rules=settings.candidates, slots=slots).to(device)
    optimiser = torch.optim.Adam(layer.parameters(), lr=0.1, fused=True)
    loss = JointLoss()
    labels, rows = _draws(evidence, steps, device)
    with torch.enable_grad():
        for step in range(steps):
            progress = step / steps
            layer.temperature = 0.2**progress
            logit = layer(facts[rows[step]]) + offset[rows[step]]
            optimiser.zero_grad()
            loss(logit, labels[step], sparsity=min(1.0, 2 * progress) * layer.sparsity()).backward()
            optimiser.step()
    return telling_rules(layer)


def telling_rules(layer: RuleLayer) -> list[Rule]:
    """The layer's rules, less those whose weights the sparsity term has brought near zero."""
    return [rule for rule in layer.extract().rules if np.ptp(list(rule.weights.values())) > _LEAST_WEIGHT]


def _draws(evidence: Evidence, steps: int, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """(step, batch) labels and rows. Rare states are drawn more often, or no rule would form for them."""
    counts = torch.tensor(evidence.counts)
    chance = counts / counts.sum(dim=1, keepdim=True).clamp_min(1e-12).sqrt()
    drawn = torch.multinomial(chance.flatten(), steps * _BATCH, replacement=True).view(steps, -1).to(device)
    return drawn // counts.shape[1], drawn % counts.shape[1]
