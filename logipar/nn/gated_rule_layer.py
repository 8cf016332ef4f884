"""The rule layer exactly as the paper gives it (Eq. 6-7, 12), for `--preset paper`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from logipar.ruleset import Fact, Literal, Rule, RuleSet, State

_KEEP_ABOVE = 0.5  # Eq. 12's threshold on a slot's selection


class GatedRuleLayer(nn.Module):
    """Every slot holds a fact, and a gate negates it. Gates and weights start at 0.5."""

    def __init__(self, facts: Sequence[str], states: Sequence[str], *, rules: int = 20, slots: int = 4) -> None:
        super().__init__()
        self.facts, self.states = tuple(facts), tuple(states)
        self.temperature = 1.0
        self.selection = nn.Parameter(torch.randn(rules, slots, len(facts)))
        self.negation_logit = nn.Parameter(torch.zeros(rules, slots))
        self.weight = nn.Parameter(torch.full((rules, len(states)), 0.5))
        self.bias = nn.Parameter(torch.zeros(len(states)))

    def forward(self, confidence: Tensor) -> Tensor:
        choice = nn.functional.gumbel_softmax(self.selection, tau=self.temperature)
        chosen = torch.einsum("bf,rsf->brs", confidence, choice)
        negation = self.negation_logit.sigmoid()
        return ((1 - negation) * chosen + negation * (1 - chosen)).prod(-1) @ self.weight + self.bias

    def sparsity(self) -> Tensor:
        return self.selection.softmax(-1).sum() + self.weight.abs().sum()

    def extract(self) -> RuleSet:
        """Eq. 12: confident slots stay, and so do rules with two or more of them."""
        share, chosen = self.selection.softmax(-1).max(-1)
        rules: list[Rule] = []
        for index, weights in enumerate(self.weight.tolist()):
            slots = (share[index] > _KEEP_ABOVE).nonzero().flatten().tolist()
            negated = (self.negation_logit[index] > 0).tolist()
            body = sorted({Literal(self.facts[int(chosen[index, slot])], negated[slot]) for slot in slots})
            if len(body) >= 2 and len({literal.fact for literal in body}) == len(body):
                named = dict(zip(self.states, weights, strict=True))
                rules.append(Rule(f"rule_{len(rules) + 1}", when=body, weights=named))
        states = [State(name, bias=bias) for name, bias in zip(self.states, self.bias.tolist(), strict=True)]
        return RuleSet(states=states, facts=[Fact(name) for name in self.facts], rules=rules)
