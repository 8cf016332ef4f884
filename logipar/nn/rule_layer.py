"""The differentiable rule layer (Eq. 6-9), with negation and empty slots."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import torch
from torch import Tensor, nn

from logipar.errors import InputError
from logipar.nn.combined import Combination, combinations_of, with_combined
from logipar.nn.fused import fused_scores
from logipar.ruleset import Fact, Literal, Rule, RuleSet, State

# A rule's weights cost their length; each filled slot costs this much of a unit weight.
_SLOT_COST = 1 / 6
_SELECTION_SPREAD = 0.5  # standard deviations at the start
_WEIGHT_SPREAD = 0.1
# At the start "empty" leads all other choices together by this logit, or the products would be near zero.
_EMPTY_LEAD = 0.5
_GIVEN_LOGIT = 10.0  # for the literals of given rules: all but certain, and still able to move in training
_MOST_COMBINATIONS = 10_000
_LEAST_DRAW = 1e-20  # keeps the logarithm in the Gumbel noise finite


class RuleLayer(nn.Module):
    """Confidences (..., fact) to state logits (..., state). NaN is unknown and reads as `prior`.

    Each slot chooses among every fact, every negated fact and "empty". In training the choice is a
    Gumbel-Softmax sample at `temperature`. In eval mode it is the top choice, and the layer equals `extract()`.
    Train its parameters at a learning rate near 0.1.

    `facts` are names or `Fact`s. The layer computes a combined fact from its inputs, and ignores its own column.

    `fused` chooses the Triton kernel. By default it is used on CUDA if the variable LOGIPAR_FUSED is 1.
    """

    prior: Tensor
    _is_locked: Tensor  # (rule,)
    _given_selection: Tensor
    _given_weight: Tensor
    # Pickles of earlier releases read these defaults.
    _combinations: tuple[Combination, ...] = ()
    _has_locked_rules = False

    def __init__(
        self,
        facts: Sequence[str | Fact],
        states: Sequence[str],
        *,
        rules: int = 48,
        slots: int = 4,
        fused: bool | None = None,
    ) -> None:
        super().__init__()
        if rules < 0 or slots < 1:
            raise InputError(f"rules is {rules} and slots is {slots}. Give at least 0 rules and 1 slot.")
        if isinstance(facts, int | str) or isinstance(states, int | str):
            raise InputError(f"facts is {facts!r} and states is {states!r}. Give a list of names for each.")
        declared_facts = [fact if isinstance(fact, Fact) else Fact(fact) for fact in facts]
        self._declared = RuleSet(states=[State(name) for name in states], facts=declared_facts)
        self._combinations = combinations_of(self._declared)
        self.facts = self._declared.fact_names
        self.states = self._declared.state_names
        self.temperature = 1.0
        self.fused = fused
        choice_count = 2 * len(facts) + 1  # the facts, then the negated facts, then "empty"
        selection = _SELECTION_SPREAD * torch.randn(rules, slots, choice_count)
        selection[..., -1] += math.log(choice_count) + _EMPTY_LEAD
        self.selection = nn.Parameter(selection)
        self.weight = nn.Parameter(_WEIGHT_SPREAD * torch.randn(rules, len(states)))
        self.bias = nn.Parameter(torch.zeros(len(states)))
        self.register_buffer("prior", torch.tensor([fact.prior for fact in declared_facts]))

    @classmethod
    def from_rules(cls, rules: RuleSet) -> "RuleLayer":
        """A float64 layer in eval mode that computes these rules. `extract()` keeps their names and declarations.

        Training changes neither the body nor the weights of a locked rule.
        """
        chosen = _choices_of(rules)
        rule_count, slot_count = chosen.shape
        with torch.random.fork_rng(devices=[]):
            layer = cls(rules.facts, rules.state_names, rules=rule_count, slots=slot_count).double()
        with torch.no_grad():
            layer.selection.zero_().scatter_(-1, chosen[..., None], _GIVEN_LOGIT)
            layer.weight.copy_(torch.tensor(rules.weights))
            layer.bias.copy_(torch.tensor(rules.biases))
            layer.prior.copy_(torch.tensor(rules.priors))
        layer._declared = rules
        if any(rule.locked for rule in rules.rules):
            layer._lock(chosen)
        return layer.eval()

    @classmethod
    def from_groups(cls, groups: Sequence[Sequence[str]], states: Sequence[str]) -> "RuleLayer":
        """A rule for each way to take one fact from every group. Only the weights are trained.

        Each group is a softmax's facts, of which one holds. The layer reads the groups side by side.
        """
        if not groups or any(isinstance(group, str) or len(group) < 2 for group in groups):
            raise InputError("Give each group as a list of two or more facts, as in [['odd', 'even'], ['up', 'down']].")
        count = math.prod(map(len, groups))
        if count > _MOST_COMBINATIONS:
            raise InputError(f"The groups make {count:,} rules. Give groups that make {_MOST_COMBINATIONS:,} at most.")
        layer = cls([fact for group in groups for fact in group], states, rules=count, slots=len(groups))
        layer._declared = replace(layer._declared, at_most_one=groups)
        chosen = torch.tensor([[layer._declared.fact_index[fact] for fact in body] for body in product(*groups)])
        layer.selection = nn.Parameter(_certain_selection(layer.selection, chosen), requires_grad=False)
        return layer

    def forward(self, confidence: Tensor) -> Tensor:
        """Eq. 9, before the softmax."""
        return self._scores(confidence, self._weight_in_use()) + self.bias

    def strengths(self, confidence: Tensor) -> Tensor:
        """(..., fact) to (..., rule): the product of each rule's literals (Eq. 8)."""
        confidence = self._with_combined(confidence)
        known = torch.where(confidence.isnan(), self.prior, confidence).to(self.weight.dtype)
        if self.training:
            values = self._sampled_values(known)
            strength = values.new_ones(())
        else:
            chosen, is_consistent = self._top_choices()
            values = _chosen_values(known, chosen)
            strength = is_consistent.to(known.dtype)
        for value in values.unbind(-2):  # a loop, because the gradient of prod() takes a slow path at zeros
            strength = strength * value
        return strength

    def sparsity(self) -> Tensor:
        """The sparsity term of Eq. 11: a group lasso on each rule's weights, and a cost for each filled slot."""
        filled = 1 - self.selection.softmax(-1)[..., -1]
        weight: Tensor = self.weight
        if self._has_locked_rules:
            filled = filled.masked_fill(self._is_locked[:, None], 0.0)
            weight = weight.masked_fill(self._is_locked[:, None], 0.0)
        return weight.norm(dim=1).sum() + _SLOT_COST * filled.sum()

    def extract(self) -> RuleSet:
        """The discrete rules that this layer computes in eval mode."""
        declared = self._declared
        states = [replace(state, bias=bias) for state, bias in zip(declared.states, self.bias.tolist(), strict=True)]
        facts = []
        for fact, prior in zip(declared.facts, self.prior.tolist(), strict=True):
            facts.append(fact if fact.column else replace(fact, prior=prior))
        return replace(declared, states=states, facts=facts, rules=self._extracted_rules())

    def _lock(self, chosen: Tensor) -> None:
        """Keep the given rules in buffers. A zero gradient would not do: weight decay moves a parameter without one."""
        is_locked = torch.tensor([rule.locked for rule in self._declared.rules])
        self.register_buffer("_is_locked", is_locked, persistent=False)
        self.register_buffer("_given_selection", _certain_selection(self.selection, chosen), persistent=False)
        self.register_buffer("_given_weight", self.weight.detach().clone(), persistent=False)
        self._has_locked_rules = True

    def _selection_in_use(self) -> Tensor:
        if not self._has_locked_rules:
            return self.selection
        return torch.where(self._is_locked[:, None, None], self._given_selection, self.selection)

    def _weight_in_use(self) -> Tensor:
        if not self._has_locked_rules:
            return self.weight
        return torch.where(self._is_locked[:, None], self._given_weight, self.weight)

    def _extracted_rules(self) -> list[Rule]:
        chosen, is_consistent = self._top_choices()
        literals = [Literal(fact, False) for fact in self.facts] + [Literal(fact, True) for fact in self.facts]
        given = self._declared.rules
        rules = []
        for index in is_consistent.nonzero().flatten().tolist():
            if given and given[index].locked:
                rules.append(given[index])
                continue
            when = tuple(literals[choice] for choice in chosen[index].tolist() if choice < len(literals))
            weights = dict(zip(self.states, self.weight[index].tolist(), strict=True))
            name = given[index].name if given else f"rule_{index + 1}"
            rules.append(Rule(name, when=when, weights=weights))
        return rules

    def _scores(self, confidence: Tensor, weight: Tensor) -> Tensor:
        """The rules' strengths times a (rule, column) `weight`, which a subclass may choose."""
        if self._uses_kernel(confidence, weight):
            return self._fused_scores(self._with_combined(confidence), weight)
        return self.strengths(confidence) @ weight

    def _uses_kernel(self, confidence: Tensor, weight: Tensor) -> bool:
        if weight.dtype == torch.float64 or not confidence.numel() or not weight.numel():
            return False
        if self.fused is not None:
            return self.fused
        return confidence.is_cuda and os.environ.get("LOGIPAR_FUSED") == "1"

    def _fused_scores(self, confidence: Tensor, weight: Tensor) -> Tensor:
        if confidence.ndim != 2:
            scores = self._fused_scores(confidence.reshape(-1, len(self.facts)), weight)
            return scores.view(*confidence.shape[:-1], -1)
        if not self.training:
            chosen, is_consistent = self._top_choices()
            certain = _certain_selection(self.selection, chosen)
            scores = fused_scores(confidence, self.prior, certain, None, 1.0, weight * is_consistent[:, None])
        elif torch.compiler.is_compiling():
            # An operator's temperature is a constant to the compiler, which would compile again for each new one.
            scores = fused_scores(confidence, self.prior, self._noisy_logits(), None, 1.0, weight)
        else:
            selection = self._selection_in_use()
            uniform = torch.rand_like(selection)
            scores = fused_scores(confidence, self.prior, selection, uniform, float(self.temperature), weight)
        return scores.to(weight.dtype)

    def _with_combined(self, confidence: Tensor) -> Tensor:
        self._check_facts(confidence)
        if not self._combinations:
            return confidence
        return with_combined(self._combinations, confidence.to(self.weight.dtype))

    def _check_facts(self, confidence: Tensor) -> None:
        if confidence.shape[-1] != len(self.facts):
            raise InputError(f"The last axis has size {confidence.shape[-1]}. Give {len(self.facts)} facts.")

    def _noisy_logits(self) -> Tensor:
        """The selection with Gumbel noise, at the temperature."""
        uniform = torch.rand_like(self.selection).clamp_min(_LEAST_DRAW)
        noise = -(-uniform.log()).log()
        return (self._selection_in_use() + noise) / self.temperature

    def _sampled_values(self, known: Tensor) -> Tensor:
        """(..., slot, rule). Eq. 7 is linear in the facts, so one slope and one intercept serve both signs."""
        choice = self._noisy_logits().softmax(-1).transpose(0, 1)
        plain, negated, empty = choice.split([len(self.facts), len(self.facts), 1], dim=-1)
        slope = plain - negated
        intercept = negated.sum(-1) + empty[..., 0]
        values = nn.functional.linear(known, slope.flatten(0, 1), intercept.flatten())
        return values.unflatten(-1, intercept.shape)

    def _top_choices(self) -> tuple[Tensor, Tensor]:
        """(rule, slot) choices with repeats emptied, and (rule,) whether a rule is free of contradiction."""
        fact_count = len(self.facts)
        chosen = self._selection_in_use().argmax(-1)
        one = chosen[:, :, None]
        other = chosen[:, None, :]
        is_repeat = (one == other).tril(-1).any(-1)
        are_opposite = (one < fact_count) & (other == one + fact_count)
        return chosen.masked_fill(is_repeat, 2 * fact_count), ~are_opposite.any(-1).any(-1)


def _certain_selection(selection: Tensor, chosen: Tensor) -> Tensor:
    """Logits like `selection` that give the (rule, slot) choices, under any noise and at any temperature."""
    return torch.full_like(selection, -math.inf).scatter(-1, chosen[..., None], 0.0)


def _chosen_values(known: Tensor, chosen: Tensor) -> Tensor:
    """(..., slot, rule): the value of each slot's chosen literal, and 1 for an empty slot."""
    empty = known.new_ones(*known.shape[:-1], 1)
    return torch.cat([known, 1 - known, empty], dim=-1)[..., chosen.T]


def _choices_of(rules: RuleSet) -> Tensor:
    """(rule, slot): the index of each literal among a slot's choices. Spare slots are empty."""
    fact_count = len(rules.facts)
    slot_count = max([1, *(len(rule.when) for rule in rules.rules)])
    chosen = torch.full((len(rules.rules), slot_count), 2 * fact_count)
    for index, rule in enumerate(rules.rules):
        for slot, (fact, negated) in enumerate(rule.when):
            chosen[index, slot] = rules.fact_index[fact] + (fact_count if negated else 0)
    return chosen
