"""The text around a user's ProbLog program: its inputs' atoms, and one program with its inputs and learned rules."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from logipar.errors import InputError
from logipar.ruleset import RuleSet
from logipar.symbolic.engines.problog_circuit import Atoms
from logipar.symbolic.engines.problog_compiler import compile_problog
from logipar.symbolic.engines.problog_engine import using_problog
from logipar.text import IDENTIFIER


def input_atoms(inputs: Mapping[str, Iterable[int | str] | None]) -> Atoms:
    if not isinstance(inputs, Mapping) or not inputs:
        raise InputError("Give at least one input, with its values, as in inputs={'digit': range(10)}.")
    atoms = {}
    for name, values in inputs.items():
        if values is None:
            atoms[name] = [name]
            continue
        terms = [] if isinstance(values, str | int | set | frozenset) else [_term(name, value) for value in values]
        if len(terms) < 2 or len(set(terms)) < len(terms):
            raise InputError(f"The input {name} needs a list of two or more different values, or None for yes/no.")
        opening = f"{name.removesuffix(')')}, " if name.endswith(")") else f"{name}("
        atoms[name] = [f"{opening}{term})" for term in terms]
    return atoms


def _term(name: str, value: object) -> str:
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, str) and IDENTIFIER.fullmatch(value):
        return value
    raise InputError(f"The input {name} has the value {value!r}. Give whole numbers, or names such as in_bed.")


def joined_program(
    program: str,
    atoms: Atoms,
    probabilities: Mapping[str, Sequence[float]],
    answers: Mapping[str, str],
    rules: RuleSet | None,
) -> str:
    """`answers` are by their names as facts."""
    lines = [program, "", "% One example's inputs."]
    for name, its_atoms in atoms.items():
        shares = [probability / sum(probabilities[name]) for probability in probabilities[name]]
        lines.append("; ".join(f"{share!r}::{atom}" for share, atom in zip(shares, its_atoms, strict=False)) + ".")
    lines += ["", *(f"query({answer})." for answer in answers.values())]
    if rules is None:
        return "\n".join([*lines, ""])
    missing = sorted(rules.input_facts - answers.keys())
    if missing:
        raise InputError(f"The rules read {', '.join(missing)}, which no query gives. Give rules over the `facts`.")
    knowledge_base = compile_problog(rules)
    shared = sorted((_predicates("\n".join(lines)) & _predicates(knowledge_base)) - {"query/1"})
    if shared:
        raise InputError(f"The rules' program defines {', '.join(shared)} too. Rename or remove yours.")
    lines += ["", "% The rules read each answer's probability."]
    lines += [f"observed({fact}, P) :- subquery({answers[fact]}, P)." for fact in rules.fact_names if fact in answers]
    return "\n".join([*lines, "", knowledge_base])


def _predicates(program: str) -> set[str]:
    with using_problog():
        from problog.program import PrologString

        return {head.signature for clause in PrologString(program) for head in _heads(clause)}


def _heads(clause: Any) -> list[Any]:
    from problog.logic import AnnotatedDisjunction, Clause, Or

    if isinstance(clause, AnnotatedDisjunction):
        return list(clause.heads)
    if isinstance(clause, Or):
        return list(clause.to_list())
    return [clause.head if isinstance(clause, Clause) else clause]
