"""A user's ProbLog program as a circuit. ProbLog grounds it, and the ground program becomes a decision diagram.

An input of several values is one variable, so the diagram needs no constraints, and a level for each variable.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from logipar.errors import InputError, UndecidedError, at
from logipar.symbolic.engines.decision_diagram import FALSE, TRUE, Diagram
from logipar.symbolic.engines.problog_engine import using_problog
from logipar.symbolic.engines.stoppable import call_within
from logipar.symbolic.solver.deadline import Deadline

Atoms = Mapping[str, Sequence[str]]  # by input, the atom of each of its values. A yes/no input has one

_INPUT = "logipar_input"
_MOST_NODES = 2_000_000
_SPARE_SECONDS = 10.0  # for the process to start, and to say how large the program had grown
_ROUNDING = 1e-9
_MEND = "Check that any recursion ends. Then give fewer values or steps, or split it into several layers."


class Level(NamedTuple):
    """One variable's nodes. An edge to false is left out."""

    source: str | tuple[float, ...]  # an input's name, or the probabilities of the program's own choice
    node_count: int
    parents: list[int]  # by edge, among this level's nodes
    values: list[int]
    children: list[int]  # among all earlier nodes, of which the first two are false and true


class Circuit(NamedTuple):
    levels: list[Level]
    answers: list[str]
    roots: list[int]  # by answer, each together with the evidence
    evidence: int


def compile_circuit(program: str, atoms: Atoms, queries: Sequence[str], time_limit: float) -> Circuit:
    try:
        return call_within(
            Deadline(time_limit + _SPARE_SECONDS), partial(_compile, program, atoms, queries, time_limit)
        )
    except UndecidedError:
        raise InputError(f"The program was not grounded in {time_limit:g} s. It may recurse without end.") from None


def _compile(program: str, atoms: Atoms, queries: Sequence[str], time_limit: float) -> Circuit:
    limit = _Limit(time_limit)
    with using_problog():
        try:
            ground, answers = _ground(program, atoms, queries, limit)
            return _Compiler(ground, atoms, limit).circuit(answers)
        except RecursionError:
            raise InputError(f"The program is nested too deeply. {_MEND}") from None
        except (TypeError, ArithmeticError) as error:  # ProbLog lets Python's own errors through
            raise InputError(f"The program's arithmetic fails: {error}. Check each `is` and comparison.") from None


class _Limit:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline = Deadline(seconds)

    def check(self, what: str, nodes: int) -> None:
        is_late = self._deadline.remaining() == 0
        if is_late or nodes > _MOST_NODES:
            when = f" after {self._seconds:g} s" if is_late else ""
            if not nodes:
                raise InputError(f"The program gave no proof{when}. It may recurse without end.")
            raise InputError(
                f"The program is too large: its {what} had {nodes:,} nodes{when}, and was still growing. {_MEND}"
            )


def _ground(program: str, atoms: Atoms, queries: Sequence[str], limit: _Limit) -> tuple[Any, list[str]]:
    """The ground program with no cycles, and the answers of each query in turn."""
    from problog.engine import DefaultEngine
    from problog.formula import LogicDAG, LogicFormula
    from problog.program import PrologString

    class LimitedFormula(LogicFormula):
        def add_and(self, *arguments: Any, **options: Any) -> Any:
            limit.check("ground form", len(self))
            return super().add_and(*arguments, **options)

    engine = DefaultEngine()
    database = engine.prepare(PrologString(program))
    for number, its_atoms in enumerate(atoms.values()):
        for value, atom in enumerate(its_atoms):
            if not _clause(atom, f"the input {atom}").is_ground():
                raise InputError(f"The input {atom} has a variable. Give one for each case, such as digit(left).")
            database += _clause(f"{_INPUT}({number}, {value})::{atom}", f"the input {atom}")
    ground = engine.ground_all(database, target=LimitedFormula(), queries=[])  # the evidence
    answers: list[str] = []
    for query in queries:
        engine.ground(database, _clause(query, f"the query {query}"), ground, label=ground.LABEL_QUERY)
        if not all(goal.is_ground() for goal, _ in ground.queries()):
            raise InputError(f"The query {query} has no answer, or one with a variable. Check the program.")
        answers += sorted({str(goal) for goal, _ in ground.queries()} - set(answers), key=_in_order)
    return LogicDAG.create_from(ground), answers


def _clause(text: str, place: str) -> Any:
    from problog.errors import ProbLogError
    from problog.program import PrologString

    with at(place):
        try:
            (clause,) = PrologString(f"{text}.")
        except (ProbLogError, ValueError):
            raise InputError("it is not one ProbLog term, such as digit or sum(S).") from None
    clause.location = None  # or a message would take it for a place in the program
    return clause


class _Compiler:
    """Variables are ordered as the ground program first uses them, which keeps those that belong together close."""

    def __init__(self, ground: Any, atoms: Atoms, limit: _Limit) -> None:
        self._ground = ground
        self._diagram = Diagram(partial(limit.check, "circuit"))
        self._sources: list[Any] = []  # by variable
        self._nodes: dict[int, int] = {}  # by the ground program's own number
        variables: dict[Any, int] = {}
        choices = []
        inputs = list(atoms.items())
        for key, node, kind in ground:
            if kind != "atom" or node.is_extra:
                continue
            is_input = getattr(node.probability, "functor", None) == _INPUT
            owner = inputs[int(node.probability.args[0])][0] if is_input else node.group or key
            variable = variables.setdefault(owner, len(variables))
            if variable == len(self._sources):
                self._sources.append(owner if is_input else [])
            if not is_input:
                self._sources[variable].append(_probability(node))
            choices.append(
                (key, variable, int(node.probability.args[1]) if is_input else len(self._sources[variable]) - 1)
            )
        self._sources = [source if isinstance(source, str) else _with_remainder(source) for source in self._sources]
        for key, variable, value in choices:
            source = self._sources[variable]
            value_count = max(len(atoms[source]), 2) if isinstance(source, str) else len(source)
            self._nodes[key] = self._diagram.has_value(variable, value, value_count)

    def circuit(self, answers: list[str]) -> Circuit:
        diagram = self._diagram
        for key, node, kind in self._ground:  # each comes after its children
            if kind != "atom":
                children = [self._node_of(child) for child in node.children]
                self._nodes[key] = diagram.conjunction(children) if kind == "conj" else diagram.disjunction(children)
        evidence = diagram.conjunction([self._node_of(key) for _, key in self._ground.evidence()])
        if evidence == FALSE:
            raise InputError("The program's evidence can never hold. Remove some.")
        keys = {str(goal): key for goal, key in self._ground.queries()}
        roots = [diagram.conjunction([self._node_of(keys[answer]), evidence]) for answer in answers]
        levels, numbers = self._levels([*roots, evidence])
        return Circuit(levels, answers, [numbers[root] for root in roots], numbers[evidence])

    def _node_of(self, key: int | None) -> int:
        """ProbLog writes false as None, true as 0, and a negation with a minus sign."""
        if not key:
            return FALSE if key is None else TRUE
        return self._nodes[key] if key > 0 else self._diagram.negation(self._nodes[-key])

    def _levels(self, roots: Sequence[int]) -> tuple[list[Level], dict[int, int]]:
        """Of the nodes that the roots reach, the lowest level first, and each node's new number."""
        diagram = self._diagram
        by_variable: dict[float, set[int]] = {}
        for root in roots:
            by_variable.setdefault(diagram.variables[root], set()).add(root)
        for variable in range(len(self._sources)):
            for child in {child for node in by_variable.get(variable, ()) for child in diagram.children[node]}:
                by_variable.setdefault(diagram.variables[child], set()).add(child)
        levels = []
        numbers = {FALSE: FALSE, TRUE: TRUE}
        for variable in reversed(range(len(self._sources))):
            nodes = sorted(by_variable.get(variable, ()))
            level = Level(self._sources[variable], len(nodes), [], [], [])
            for parent, node in enumerate(nodes):
                numbers[node] = len(numbers)
                for value, child in enumerate(diagram.children[node]):
                    if child != FALSE:
                        level.parents.append(parent)
                        level.values.append(value)
                        level.children.append(numbers[child])
            if nodes:
                levels.append(level)
        return levels, numbers


def _probability(node: Any) -> float:
    from problog.errors import ProbLogError

    try:
        probability = float(node.probability)
    except (ProbLogError, TypeError, ValueError):
        probability = float("nan")
    if not 0 <= probability <= 1:
        raise InputError(
            f"{node.probability} is no probability. Give a number from 0 to 1, or make that fact an input."
        )
    return probability


def _with_remainder(probabilities: Sequence[float]) -> tuple[float, ...]:
    """The last value of a choice is that none of its heads holds."""
    if sum(probabilities) > 1 + _ROUNDING:
        raise InputError(f"The heads of a clause have the probabilities {probabilities}, over 1 in all. Lower them.")
    return (*probabilities, max(0.0, 1 - sum(probabilities)))


def _in_order(answer: str) -> list[Any]:
    """So that sum(2) comes before sum(10)."""
    return [float(part) if index % 2 else part for index, part in enumerate(re.split(r"(-?\d+(?:\.\d+)?)", answer))]
