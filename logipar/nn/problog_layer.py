"""A ProbLog program as a torch layer, with exact probabilities and gradients."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor, nn

from logipar.errors import InputError
from logipar.ruleset import RuleSet
from logipar.symbolic.engines.decision_diagram import TRUE
from logipar.symbolic.engines.problog_circuit import Level, compile_circuit
from logipar.symbolic.engines.problog_program import input_atoms, joined_program
from logipar.text import identifier

_TIME_LIMIT = 60.0
_LOG_OF_ZERO = -1e30  # finite, or a gradient would be NaN
_SUM_TOLERANCE = 0.02  # bfloat16 rounds that much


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
        time_limit: float = _TIME_LIMIT,
    ) -> None:
        super().__init__()
        self.program = program
        self._atoms = input_atoms(inputs)
        circuit = compile_circuit(program, self._atoms, [query] if isinstance(query, str) else query, time_limit)
        self.answers = tuple(circuit.answers)
        facts: dict[str, None] = {}
        for answer in self.answers:
            facts[identifier(answer, facts)] = None
        self.facts = tuple(facts)
        self.size = sum(len(level.parents) for level in circuit.levels)  # the products for each example
        self._has_evidence = circuit.evidence != TRUE
        self._levels = nn.ModuleList(map(_Level, circuit.levels))
        self.register_buffer("_roots", torch.tensor([*circuit.roots, circuit.evidence]), persistent=False)

    def forward(self, inputs: Mapping[str, Tensor] | None = None, /, **named: Tensor) -> Tensor:
        """Each input is (..., value), or (...) for a yes/no fact. Give them by name, or as one mapping."""
        if self._has_evidence:  # which may be too unlikely to divide by
            probabilities = self.log_probabilities(inputs, **named).exp()
        else:
            probabilities = self._evaluate({**(inputs or {}), **named}, in_logs=False)[..., :-1]
        rounding = (probabilities.detach() - 1).clamp_min(0)  # torch's losses refuse anything over 1
        return probabilities - rounding

    def log_probabilities(self, inputs: Mapping[str, Tensor] | None = None, /, **named: Tensor) -> Tensor:
        """For a loss: it never underflows. An input of 0 counts as the smallest number that its type can hold."""
        logs = self._evaluate({**(inputs or {}), **named}, in_logs=True)
        return logs[..., :-1] - logs[..., -1:]

    def export(self, inputs: Mapping[str, Tensor], rules: RuleSet | None = None) -> str:
        """One program for stock `problog`, with one example's inputs, and any rules over `facts`."""
        columns, shape = self._columns(inputs)
        if shape.numel() != 1:
            raise InputError(f"The inputs hold {shape.numel()} examples. Give one.")
        probabilities = {name: column[:, 0].tolist() for name, column in columns.items()}
        return joined_program(
            self.program, self._atoms, probabilities, dict(zip(self.facts, self.answers, strict=True)), rules
        )

    def _evaluate(self, inputs: Mapping[str, Tensor], *, in_logs: bool) -> Tensor:
        """(..., root)."""
        columns, shape = self._columns(inputs)
        like = next(iter(columns.values()))
        nodes = like.new_tensor([_LOG_OF_ZERO, 0.0] if in_logs else [0.0, 1.0])[:, None].expand(2, shape.numel())
        for level in self._levels:
            probabilities = (
                columns[level.source] if isinstance(level.source, str) else like.new_tensor(level.source)[:, None]
            )
            nodes = torch.cat([nodes, level(nodes, probabilities, in_logs=in_logs)])
        return nodes.index_select(0, self._roots).T.reshape(*shape, len(self._roots))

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
        if given.device.type == "cpu":  # elsewhere each call would wait for this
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

    def forward(self, nodes: Tensor, probabilities: Tensor, *, in_logs: bool) -> Tensor:
        """(node, example) and (value, example), to this level's (node, example)."""
        below = nodes.index_select(0, self.successors)
        zeros = nodes.new_zeros(self._node_count, nodes.shape[1])
        if not in_logs:
            return zeros.index_add(0, self.parents, below * probabilities.index_select(0, self.values))
        logs = probabilities.clamp_min(torch.finfo(nodes.dtype).tiny).log()
        terms = below + logs.index_select(0, self.values)
        places = self.parents[:, None].expand_as(terms)
        largest = zeros.scatter_reduce(0, places, terms.detach(), "amax", include_self=False)
        return largest + zeros.index_add(0, self.parents, (terms - largest.index_select(0, self.parents)).exp()).log()
