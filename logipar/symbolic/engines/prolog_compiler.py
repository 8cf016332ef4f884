"""A rule set as one SWI-Prolog module: a header, the rule set's tables, and the shared runtime."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import Template

import numpy as np

from logipar.errors import InputError
from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.posterior import scores
from logipar.symbolic.engines.prolog_tables import Categories, compile_tables, heading
from logipar.symbolic.solver.satisfy import satisfying_scene
from logipar.text import IDENTIFIER

PROLOG_FOLDER = Path(__file__).with_name("prolog")

_RUNTIME_HEADING = heading("THE SHARED RUNTIME")

_RUNTIME_FILES = (
    "runtime.pl",
    "reasoner.pl",
    "derived.pl",
    "what_if.pl",
    "explanation.pl",
    "counterfactuals.pl",
    "unknowns.pl",
    "search.pl",
    "contests.pl",
    "backwards.pl",
    "records.pl",
    "remarks.pl",
    "time.pl",
    "people.pl",
    "doubt.pl",
    "windows.pl",
    "tracker.pl",
    "alarms.pl",
    "unfolding.pl",
)
_RESERVED_MODULES = re.compile("user|system|prolog|aggregate|apply|assoc|error|lists|pairs|prolog_code|dcg_basics")
# Before a minus sign, SWI-Prolog would read these as operators.
_OPERATORS = re.compile(
    "as|discontiguous|div|divmod|dynamic|initialization|is|meta_predicate|mod|module_transparent|multifile|public|"
    "rdiv|rem|table|tdiv|thread_initialization|thread_local|tnot|volatile|xor"
)
_EXAMPLE_WIDTH = 70
_EXAMPLE_INDENT = " " * len("example([")


def compile_prolog(rules: RuleSet, module: str = "logipar_kb", categories: Categories | None = None) -> str:
    if not IDENTIFIER.fullmatch(module) or _RESERVED_MODULES.fullmatch(module) or _OPERATORS.fullmatch(module):
        raise InputError(
            f"{module!r} cannot name the module. Give a-z, 0-9 and _, as in ward_kb, that Prolog does not use."
        )
    example = _example_scene(rules)
    header = Template(read_source("header.pl")).substitute(
        fingerprint=rules.fingerprint,
        module=module,
        other_state=rules.state_names[scores(rules, example[None]).argmin()],
    )
    runtime = [read_source(name) for name in _RUNTIME_FILES]
    tables = compile_tables(rules, categories or {})
    return "\n".join([header, *tables, _example_clause(rules, example), _RUNTIME_HEADING, *runtime])


def read_source(name: str) -> str:
    return (PROLOG_FOLDER / name).read_text(encoding="ascii")


def _example_scene(rules: RuleSet) -> np.ndarray:
    """A true/false scene that fires the first rule, if the constraints on its inputs let it."""
    first_body = rules.rules[0].when if rules.rules else ()
    premises = sorted(_sufficient_inputs(rules, first_body))
    if rules.combined_facts:
        # With their definitions, a solver would choose the scene, and another version might give other bytes.
        rules = replace(rules, facts=[replace(fact, any=None, all=None) for fact in rules.facts])
    for literals in (premises, ()):
        scene = satisfying_scene(rules, literals)
        if scene is not None:
            return scene
    return np.zeros(len(rules.facts))


def _sufficient_inputs(rules: RuleSet, body: Sequence[Literal]) -> set[Literal]:
    """The literals of `body`, and for each combined one enough inputs to make it true."""
    literals = set(body)
    for fact in reversed(rules.combined_facts):
        if Literal(fact.name) in literals:
            literals.update(fact.inputs[:1] if fact.takes_maximum else fact.inputs)
        if Literal(fact.name, negated=True) in literals:
            opposites = [each.opposite() for each in fact.inputs]
            literals.update(opposites if fact.takes_maximum else opposites[:1])
    return literals


def _example_clause(rules: RuleSet, scene: np.ndarray) -> str:
    pairs = []
    for fact, value in zip(rules.facts, scene, strict=True):
        if fact.name in rules.needed_facts and not fact.is_combined:
            key = f"({fact.name})" if _OPERATORS.fullmatch(fact.name) else fact.name
            pairs.append(f"{key}-{'true' if value else 'false'}")
    lines = textwrap.wrap(", ".join(pairs), _EXAMPLE_WIDTH, break_long_words=False, break_on_hyphens=False)
    listing = f"\n{_EXAMPLE_INDENT}".join(lines)
    return f"% The facts for the queries at the top.\n\nexample([{listing}]).\n"
