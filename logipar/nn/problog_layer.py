"""A ProbLog program as a torch layer, with exact probabilities and gradients."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from logipar.errors import InputError
from logipar.ruleset import RuleSet
from logipar.symbolic.engines.decision_diagram import TRUE
from logipar.symbolic.engines.problog_circuit import Level, compile_circuit
from logipar.symbolic.engines.problog_program import input_atoms, joined_program
from logipar.symbolic.solver.deadline import TIME_LIMIT
from logipar.text import identifier

_SUM_TOLERANCE = 0.02  # bfloat16 rounds that much
_MOST_EXPONENT = 126.0  # float32 holds no more
_MOST_EXPONENT_AT_ZERO = 40.0  # the term is 0 anyway, and an infinite gradient would turn into NaN
_MINUS_SIGN = re.compile(r"-(?=\d)")


class _Scaled(NamedTuple):
    """A probability as `factor * 2**exponent`. Unlike a logarithm, it has a gradient at 0, through its factor."""

    factor: Tensor
    exponent: Tensor


class ProbLogLayer(nn.Module):
    """Probabilities of inputs to the (..., answer) probabilities of a query. The program is code, and is run.

    `inputs` gives each input's values, of which exactly one holds, or None for a yes/no fact. The input `a` with the
    value 3 is the atom a(3), and the input `digit(left)` with it is digit(left, 3). Inputs are independent.

    `answers` names the outputs, query by query, and `facts` does so in names that a `RuleLayer` takes.
    """

    _roots: Tensor

    def __init__(
        self,
        program: str,
        *,
        inputs: Mapping[str, Iterable[int | str] | None],
        query: str | Sequence[str],
        time_limit: float = TIME_LIMIT,
    ) -> None:
        super().__init__()
        if not isinstance(program, str):
            raise InputError(f"The program is a {type(program).__name__}. Give its text.")
        self.program = program
        self._atoms = input_atoms(inputs)
        circuit = compile_circuit(program, self._atoms, [query] if isinstance(query, str) else query, time_limit)
        self.answers = tuple(circuit.answers)
        facts: dict[str, None] = {}
        for answer in self.answers:
            facts[identifier(_MINUS_SIGN.sub(" minus ", answer), facts)] = None
        self.facts = tuple(facts)
        self.size = sum(len(level.parents) for level in circuit.levels)  # the products for each example
        self._has_evidence = circuit.evidence != TRUE
        self._levels = nn.ModuleList(map(_Level, circuit.levels))
        self.register_buffer("_roots", torch.tensor([*circuit.roots, circuit.evidence]), persistent=False)

    def forward(self, inputs: Mapping[str, Tensor] | None = None, /, **named: Tensor) -> Tensor:
        """Each input is (..., value), or (...) for a yes/no fact. Give them by name, or as one mapping."""
        factor, exponent = self._evaluate(_together(inputs, named))
        probabilities = factor * exponent.clamp_max(_MOST_EXPONENT).exp2()
        rounding = (probabilities.detach() - 1).clamp_min(0)  # torch's losses refuse anything over 1
        return probabilities - rounding

    def log_probabilities(self, inputs: Mapping[str, Tensor] | None = None, /, **named: Tensor) -> Tensor:
        """For a loss: it never underflows. An impossible answer has -inf, and no gradient."""
        factor, exponent = self._evaluate(_together(inputs, named))
        is_impossible = factor == 0
        logs = factor.masked_fill(is_impossible, 1).log() + math.log(2) * exponent
        return logs.masked_fill(is_impossible, -torch.inf)

    def export(self, inputs: Mapping[str, Tensor], rules: RuleSet | None = None) -> str:
        """One program for stock `problog`, with one example's inputs, and any rules over `facts`."""
        if rules is not None and not isinstance(rules, RuleSet):
            raise InputError(f"The rules are a {type(rules).__name__}. Give a RuleSet, such as a layer's extract().")
        if rules is not None and self._has_evidence:
            raise InputError("A program with evidence cannot be exported with rules. Export the two apart.")
        columns, shape = self._columns(inputs)
        if shape.numel() != 1:
            raise InputError(f"The inputs hold {shape.numel()} examples. Give one.")
        probabilities = {name: column[:, 0].tolist() for name, column in columns.items()}
        return joined_program(
            self.program, self._atoms, probabilities, dict(zip(self.facts, self.answers, strict=True)), rules
        )

    def _evaluate(self, inputs: Mapping[str, Tensor]) -> _Scaled:
        """(..., answer), given the evidence."""
        columns, shape = self._columns(inputs)
        like = next(iter(columns.values()))
        false_and_true = like.new_tensor([[0.0], [1.0]]).expand(2, shape.numel())
        nodes = _Scaled(false_and_true, torch.zeros_like(false_and_true))
        for level in self._levels:
            source = level.source
            probabilities = columns[source] if isinstance(source, str) else like.new_tensor(source)[:, None]
            nodes = _Scaled(*map(torch.cat, zip(nodes, level(nodes, probabilities), strict=True)))
        factor, exponent = (each.index_select(0, self._roots).T.reshape(*shape, len(self._roots)) for each in nodes)
        if not self._has_evidence:
            return _Scaled(factor[..., :-1], exponent[..., :-1])
        if _can_check(factor) and not factor[..., -1].all():
            raise InputError("The program's evidence cannot hold with these inputs. Give it a probability above 0.")
        return _Scaled(factor[..., :-1] / factor[..., -1:], exponent[..., :-1] - exponent[..., -1:])

    def _columns(self, inputs: Mapping[str, Tensor]) -> tuple[dict[str, Tensor], torch.Size]:
        """Each input as (value, example), and the examples' shape."""
        if inputs.keys() != self._atoms.keys():
            raise InputError(f"The inputs are {', '.join(inputs) or 'missing'}. Give {', '.join(self._atoms)}.")
        tensors = {name: torch.as_tensor(given) for name, given in inputs.items()}
        dtype = torch.float64 if any(each.dtype == torch.float64 for each in tensors.values()) else torch.float32
        by_value = {name: self._by_value(name, tensor.to(dtype)) for name, tensor in tensors.items()}
        shapes = {name: tuple(each.shape[:-1]) for name, each in by_value.items()}
        if len(set(shapes.values()) - {()}) > 1:
            raise InputError(f"The inputs' examples have the shapes {shapes}. Give each the same.")
        shape = torch.Size(max(shapes.values()))
        return {name: each.expand(*shape, -1).reshape(-1, each.shape[-1]).T for name, each in by_value.items()}, shape

    def _by_value(self, name: str, given: Tensor) -> Tensor:
        count = len(self._atoms[name])
        if count == 1:
            given = torch.stack([given, 1 - given], dim=-1)
        elif given.shape[-1:] != (count,):
            raise InputError(
                f"The input {name} has the shape {tuple(given.shape)}. Give it a last axis of {count} values."
            )
        if _can_check(given):
            is_distribution = (given >= 0).all() and ((given.sum(-1) - 1).abs() <= _SUM_TOLERANCE).all()
            if not is_distribution:
                raise InputError(f"The input {name} holds no probabilities. Give a softmax, or a sigmoid for yes/no.")
        return given


class _Level(nn.Module):
    """A node's probability is the sum, over its variable's values, of each one's times that of the node it leads to."""

    parents: Tensor
    values: Tensor
    successors: Tensor

    def __init__(self, level: Level) -> None:
        super().__init__()
        self.source = level.source
        self._node_count = level.node_count
        for name, numbers in (("parents", level.parents), ("values", level.values), ("successors", level.children)):
            self.register_buffer(name, torch.tensor(numbers), persistent=False)

    def forward(self, nodes: _Scaled, probabilities: Tensor) -> _Scaled:
        """(node, example) and (value, example), to this level's (node, example)."""
        below = _Scaled(*(each.index_select(0, self.successors) for each in nodes))
        weights = probabilities.index_select(0, self.values)
        zeros = weights.new_zeros(self._node_count, below.factor.shape[1])
        with torch.no_grad():  # a node's exponent is that of its largest term
            logs = below.exponent + (below.factor * weights).log2().floor()
            places = self.parents[:, None].expand_as(logs)
            exponent = zeros.scatter_reduce(0, places, logs, "amax", include_self=False).nan_to_num(neginf=0.0)
            most = torch.where(logs.isinf(), _MOST_EXPONENT_AT_ZERO, _MOST_EXPONENT)
            rescaling = (below.exponent - exponent.index_select(0, self.parents)).minimum(most).exp2()
        return _Scaled(zeros.index_add(0, self.parents, below.factor * (weights * rescaling)), exponent)


def _together(inputs: Mapping[str, Tensor] | None, named: Mapping[str, Tensor]) -> dict[str, Tensor]:
    if inputs is not None and not isinstance(inputs, Mapping):
        raise InputError("An input has no name. Give each by its name, as in layer(digit=probabilities).")
    return {**(inputs or {}), **named}


def _can_check(tensor: Tensor) -> bool:
    """Elsewhere, reading a value would make each call wait, or would break the compiled graph."""
    return tensor.device.type == "cpu" and not torch.compiler.is_compiling()
