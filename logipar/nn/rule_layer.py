"""The differentiable rule layer (Eq. 6-9), with negation and empty slots."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from logipar.errors import InputError
from logipar.nn.fused import fused_scores
from logipar.ruleset import Fact, Literal, Rule, RuleSet, State

# A rule's weights cost their length; each filled slot costs this much of a unit weight.
_SLOT_COST = 1 / 6


class RuleLayer(nn.Module):
    """Confidences (..., fact) to state logits (..., state). NaN is unknown and reads as `prior`.

    Each slot chooses among every fact, every negated fact and "empty". In training the choice is a
    Gumbel-Softmax sample at `temperature`. In eval mode it is the top choice, and the layer equals `extract()`.
    Train its parameters at a learning rate near 0.1.

    `fused` chooses the Triton kernel. By default it is used on CUDA if the variable LOGIPAR_FUSED is 1.
    """

    prior: Tensor

    def __init__(
        self, facts: Sequence[str], states: Sequence[str], *, rules: int = 48, slots: int = 4, fused: bool | None = None
    ) -> None:
        super().__init__()
        if rules < 0 or slots < 1:
            raise InputError(f"rules is {rules} and slots is {slots}. Give at least 0 rules and 1 slot.")
        if isinstance(facts, int | str) or isinstance(states, int | str):
            raise InputError(f"facts is {facts!r} and states is {states!r}. Give a list of names for each.")
        self._declared = RuleSet(states=[State(name) for name in states], facts=[Fact(name) for name in facts])
        self.facts, self.states = self._declared.fact_names, self._declared.state_names
        self.temperature, self.fused = 1.0, fused
        choices = 2 * len(facts) + 1
        selection = 0.5 * torch.randn(rules, slots, choices)
        selection[..., -1] += math.log(choices) + 0.5  # mostly empty, or the products would start near zero
        self.selection = nn.Parameter(selection)
        self.weight = nn.Parameter(0.1 * torch.randn(rules, len(states)))
        self.bias = nn.Parameter(torch.zeros(len(states)))
        self.register_buffer("prior", torch.full((len(facts),), 0.5))

    @classmethod
    def from_rules(cls, rules: RuleSet) -> "RuleLayer":
        """A float64 layer in eval mode that computes these rules. `extract()` keeps their names and declarations."""
        slots = max([1, *(len(rule.when) for rule in rules.rules)])
        with torch.random.fork_rng(devices=[]):
            layer = cls(rules.fact_names, rules.state_names, rules=len(rules.rules), slots=slots).double()
        chosen = torch.full((len(rules.rules), slots), 2 * len(rules.facts))
        for row, rule in zip(chosen, rules.rules, strict=True):
            for slot, (fact, negated) in enumerate(rule.when):
                row[slot] = rules.fact_index[fact] + negated * len(rules.facts)
        with torch.no_grad():
            layer.selection.zero_().scatter_(-1, chosen[..., None], 10.0)
            layer.weight.copy_(torch.tensor(rules.weights))
            layer.bias.copy_(torch.tensor(rules.biases))
            layer.prior.copy_(torch.tensor(rules.priors))
        layer._declared = rules
        return layer.eval()

    def forward(self, confidence: Tensor) -> Tensor:
        """Eq. 9, before the softmax."""
        return self._scores(confidence, self.weight) + self.bias

    def strengths(self, confidence: Tensor) -> Tensor:
        """(..., fact) to (..., rule): the product of each rule's literals (Eq. 8)."""
        known = self._known(confidence)
        slots, alive = self._sampled_slots(known) if self.training else self._chosen_slots(known)
        # A loop, because the gradient of prod() takes a slow path at zeros.
        return math.prod(slots.unbind(-2), start=alive)

    def sparsity(self) -> Tensor:
        """The sparsity term of Eq. 11: a group lasso on each rule's weights, and a cost for each filled slot."""
        filled = 1 - self.selection.softmax(-1)[..., -1]
        return self.weight.norm(dim=1).sum() + _SLOT_COST * filled.sum()

    def extract(self) -> RuleSet:
        """The discrete rules that this layer computes in eval mode."""
        chosen, alive = self._top_choices()
        literals = [Literal(fact, negated) for negated in (False, True) for fact in self.facts]
        declared, rules = self._declared, []
        for index in alive.nonzero().flatten().tolist():
            when = tuple(literals[choice] for choice in chosen[index].tolist() if choice < len(literals))
            weights = dict(zip(self.states, self.weight[index].tolist(), strict=True))
            name = declared.rules[index].name if declared.rules else f"rule_{index + 1}"
            rules.append(Rule(name, when=when, weights=weights))
        return replace(
            declared,
            states=[replace(state, bias=bias) for state, bias in zip(declared.states, self.bias.tolist(), strict=True)],
            facts=[
                fact if fact.column else replace(fact, prior=prior)
                for fact, prior in zip(declared.facts, self.prior.tolist(), strict=True)
            ],
            rules=rules,
        )

    def _scores(self, confidence: Tensor, weight: Tensor) -> Tensor:
        is_wanted = confidence.is_cuda and os.environ.get("LOGIPAR_FUSED") == "1" if self.fused is None else self.fused
        if not is_wanted or weight.dtype == torch.float64 or not confidence.numel() or not weight.numel():
            return self.strengths(confidence) @ weight
        if self.training:
            choice = self._sampled_choices()
        else:
            chosen, alive = self._top_choices()
            choice = torch.zeros_like(self.selection).scatter(-1, chosen[..., None], 1.0)
            weight = weight * alive[:, None]
        scores = fused_scores(self._known(confidence).reshape(-1, len(self.facts)), *self._lines(choice), weight)
        return scores.to(weight.dtype).view(*confidence.shape[:-1], -1)

    def _known(self, confidence: Tensor) -> Tensor:
        if confidence.shape[-1] != len(self.facts):
            raise InputError(f"The last axis has size {confidence.shape[-1]}. Give {len(self.facts)} facts.")
        return torch.where(confidence.isnan(), self.prior, confidence).to(self.weight.dtype)

    def _sampled_choices(self) -> Tensor:
        noise = -(-torch.rand_like(self.selection).clamp_min(1e-20).log()).log()
        return ((self.selection + noise) / self.temperature).softmax(-1)

    def _lines(self, choice: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 7 is linear in the facts: a (slot, rule, fact) slope and a (slot, rule) intercept serve both signs."""
        plain, negated, empty = choice.transpose(0, 1).split([len(self.facts), len(self.facts), 1], dim=-1)
        return plain - negated, negated.sum(-1) + empty[..., 0]

    def _sampled_slots(self, known: Tensor) -> tuple[Tensor, Tensor]:
        slope, intercept = self._lines(self._sampled_choices())
        slots = nn.functional.linear(known, slope.flatten(0, 1), intercept.flatten()).unflatten(-1, intercept.shape)
        return slots, slots.new_ones(())

    def _chosen_slots(self, known: Tensor) -> tuple[Tensor, Tensor]:
        chosen, alive = self._top_choices()
        truth = torch.cat([known, 1 - known, known.new_ones(*known.shape[:-1], 1)], dim=-1)
        return truth[..., chosen.T], alive.to(known.dtype)

    def _top_choices(self) -> tuple[Tensor, Tensor]:
        """(rule, slot) choices with repeats emptied, and (rule,) whether a rule is free of contradiction."""
        count = len(self.facts)
        chosen = self.selection.argmax(-1)
        left, right = chosen[:, :, None], chosen[:, None, :]
        repeated = (left == right).tril(-1).any(-1)
        contradictory = ((left < count) & (right == left + count)).any(-1).any(-1)
        return chosen.masked_fill(repeated, 2 * count), ~contradictory
