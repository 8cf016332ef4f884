"""Checking a knowledge base on disk against the rules that it should hold."""

import re
import tempfile
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from logipar.errors import InputError
from logipar.files import read_text
from logipar.ruleset import Literal, RuleSet
from logipar.symbolic.engines import swipl, terms
from logipar.symbolic.engines.agreement import Agreement
from logipar.symbolic.engines.comparison import (
    EngineResult,
    compare_answers,
    compare_problog_program,
    compare_worlds_program,
    run_check,
)
from logipar.symbolic.engines.problog_worlds import is_worlds_program
from logipar.symbolic.engines.prolog_compiler import compile_prolog
from logipar.symbolic.engines.prolog_engine import rows_as_arguments
from logipar.symbolic.engines.prolog_tables import TABLE_PREDICATES, worded_paragraphs
from logipar.symbolic.engines.sampling import sample_scenes
from logipar.symbolic.engines.stoppable import call_within
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline

_PROLOG_SAMPLES = 500
_PROBLOG_SAMPLES = 30  # ProbLog grounds and compiles the whole program for each scene
_FINGERPRINT_DIGITS_SHOWN = 12
_CLAUSES_SHOWN = 4
_FORMAT_1_HEADER = "% Logi-PAR knowledge base, format 1"
# Format 1 follows no people, and it words a negation otherwise.
_NOT_COMPARED_IN_FORMAT_1 = ("remembering(", "literal_words(")


class _Examined(NamedTuple):
    clauses: dict[str, Any]  # each clause of the tables: its text, and itself as a term
    order: list[str]  # the texts, in the order in which they stand
    probability: list[list[float]]
    states: list[str]


def check_knowledge_base(rules: RuleSet, path: str | PathLike[str], *, time_limit: float = TIME_LIMIT) -> Agreement:
    """Compare a deployed .pl or .plp with `rules`, by its fingerprint and by running it. It runs as the code it is."""
    file = Path(path)
    suffix = file.suffix.lower()
    if suffix not in (".pl", ".plp"):
        raise InputError(f"{file}: the name must end in .pl for Prolog, or .plp for ProbLog.")
    deadline = Deadline(time_limit)
    text = read_text(file)
    is_prolog = suffix == ".pl"
    rows = sample_scenes(rules, _PROLOG_SAMPLES if is_prolog else _PROBLOG_SAMPLES, seed=0)

    mismatch = _fingerprint_mismatch(rules, text)
    if mismatch is not None:
        result = EngineResult(problem=f"its header has {mismatch}. Export it again")
    elif is_prolog:
        result = run_check(lambda: _check_prolog_file(rules, file, rows, deadline))
    else:
        compare = compare_worlds_program if is_worlds_program(text) else compare_problog_program
        result = run_check(partial(call_within, deadline, partial(compare, rules, rows, text)))
    return Agreement({str(file): result}, len(rows))


def _fingerprint_mismatch(rules: RuleSet, text: str) -> str | None:
    """What the header has in place of the rules' fingerprint, or None if it has that."""
    header = re.search(r"^% fingerprint: (\w+)", text, re.MULTILINE)
    if header is None:
        return "no fingerprint"
    if header[1] == rules.fingerprint:
        return None
    stated = header[1][:_FINGERPRINT_DIGITS_SHOWN]
    expected = rules.fingerprint[:_FINGERPRINT_DIGITS_SHOWN]
    return f"the fingerprint {stated}, and the rules have {expected}"


def _check_prolog_file(rules: RuleSet, file: Path, rows: np.ndarray, deadline: Deadline) -> EngineResult:
    """Compare the file's answers with the reference, and its tables and words with those of a fresh export."""
    # The copies have plain names: SWI-Prolog expands $ and ~ in a path, and needs a locale for accents.
    with tempfile.TemporaryDirectory() as folder:
        deployed = Path(folder).resolve() / "deployed.pl"
        deployed.write_bytes(file.read_bytes())
        fresh = Path(folder).resolve() / "fresh.pl"
        fresh.write_text(compile_prolog(rules), encoding="ascii")
        found = _examine(rules, deployed, rows, deadline)
        expected = _examine(rules, fresh, rows[:0], deadline)

    result = compare_answers(rules, rows, found.probability, states=found.states)
    if not result.ok:
        return result
    text = read_text(file)
    if text.startswith(_FORMAT_1_HEADER):
        problem = _format_1_problem(rules, found, expected)
    else:
        problem = _table_problem(rules, found, expected) or _wording_problem(rules, text)
    return replace(result, facts=None, problem=problem) if problem else result


def _format_1_problem(rules: RuleSet, found: _Examined, expected: _Examined) -> str | None:
    """As `_table_problem`, but for what such a file was right to have otherwise."""
    outdated = {text for text in found.clauses.keys() - expected.clauses if _is_outdated(rules, found.clauses[text])}

    def compared_part(examined: _Examined) -> _Examined:
        order = [text for text in examined.order if not text.startswith(_NOT_COMPARED_IN_FORMAT_1)]
        return examined._replace(order=[text for text in order if text not in outdated])

    return _table_problem(rules, compared_part(found), compared_part(expected))


def _is_outdated(rules: RuleSet, clause: Any) -> bool:
    """In format 1, `held` did not wait for its span, so its being false could make a `recently` window true."""
    held = [("not", fact.name) for fact in rules.facts if fact.held]
    recently = [("not", fact.name) for fact in rules.facts if fact.recently]
    literals = clause[1:] if clause[0] == "excludes" else ()
    return any(each in held for each in literals) and any(each in recently for each in literals)


def _table_problem(rules: RuleSet, found: _Examined, expected: _Examined) -> str | None:
    wanted = [text for text in expected.order if text in found.clauses or _is_required(rules, expected.clauses[text])]
    differing = sorted(set(found.order) ^ set(wanted))
    if not differing and _ordered_part(found.order) == _ordered_part(wanted):
        return None
    return f"its tables differ from the rules in {'; '.join(differing[:_CLAUSES_SHOWN]) or 'their order'}"


def _is_required(rules: RuleSet, clause: Any) -> bool:
    """Earlier releases did not derive the exclusions between windows over different facts, so a file may lack them."""
    if clause[0] != "excludes":
        return True
    first, second = (Literal(term) if isinstance(term, str) else Literal(term[1], negated=True) for term in clause[1:])
    watched = {rules.fact(first.fact).watches, rules.fact(second.fact).watches}
    return None in watched or len(watched) == 1 or (first, second) in rules.stated_exclusions


def _ordered_part(clauses: list[str]) -> list[str]:
    """The clauses whose order can change an answer."""
    return [text for text in clauses if not text.startswith("excludes(")]


def _wording_problem(rules: RuleSet, text: str) -> str | None:
    """People read the comments above the rules, so those must be true."""
    for paragraph in worded_paragraphs(rules):
        if f"\n\n{paragraph}" not in text:
            clause = next(line for line in paragraph.splitlines() if not line.startswith("%"))
            return f"its words differ from the rules above {clause} Export it again"
    return None


def _examine(rules: RuleSet, file: Path, rows: np.ndarray, deadline: Deadline) -> _Examined:
    """Load a file in a process of its own, and ask for its tables and for its answers to each row."""
    request = f"examine({terms.atom(str(file))}, {terms.listed(TABLE_PREDICATES)}, {rows_as_arguments(rules, rows)})"
    clauses, probability, states = swipl.ask_fresh_process(request, deadline)
    return _Examined(dict(clauses), [text for text, _ in clauses], probability, states)
