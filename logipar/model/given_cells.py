"""A patient's cells, as they are typed for a room. One slip there could keep the room from ever raising an alarm."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from logipar.errors import InputError, at, suggest
from logipar.model.parts import ModelParts
from logipar.progress import log
from logipar.ruleset import Fact, RuleSet
from logipar.ruleset.columns import Cell, category, code_key, compared_cell, read_cell
from logipar.ruleset.combined import combined_values, literal_truth
from logipar.ruleset.parts import TRUE_ABOVE
from logipar.ruleset.words import cell_text
from logipar.spelling import is_typo_of
from logipar.symbolic.queries.unknowns import possible_by_row

_YES_AND_NO = {0.0, 1.0}  # as categories
_WORD = re.compile(r"[^\s_]+")
_SEARCH_SECONDS = 2.0


def checked_columns(given: Mapping[str, str], model: ModelParts) -> dict[str, str]:
    """The cells of `--set`, under the rules' own spelling of each column."""
    rules = model.rules
    columns = {}
    for name, cell in given.items():
        with at(f"--set {name}"):
            column = column_named(name, rules)
            require_cell(model, column, cell)
        columns[column] = cell
        doubt = unexpected_cell(rules.columns[column], cell, trained_categories(model).get(column, ()))
        if doubt:
            log.warning("--set %s: %s.", name, doubt)
    missing = missing_columns(rules, columns)
    if missing:
        raise InputError(
            f"The rules read {missing[0]}. Add --set {missing[0]}=VALUE; with no value it is an empty cell."
        )
    return columns


def column_named(name: str, rules: RuleSet) -> str:
    """The rules' column of exactly this name, or else one that differs only in case."""
    if name in rules.columns:
        return name
    by_folded_name = {column.casefold(): column for column in rules.columns}
    if name.casefold() not in by_folded_name:
        raise InputError(f"no fact reads that column. {suggest(name, rules.columns)}")
    return by_folded_name[name.casefold()]


def missing_columns(rules: RuleSet, given: Collection[str]) -> list[str]:
    needed = rules.needed_facts
    return [
        column
        for column, facts in rules.columns.items()
        if column not in given and any(fact.name in needed for fact in facts)
    ]


def require_cell(model: ModelParts, column: str, cell: str) -> None:
    """Refuse a cell that the column's facts cannot read, or that looks like a slip for one that they can."""
    rules = model.rules
    rules.record_facts(dict.fromkeys(rules.columns, "") | {column: cell})
    problem = mistyped_cell(rules.columns[column], cell, trained_categories(model).get(column, ()))
    if problem:
        raise InputError(f"{problem}. Mend it. If it is meant, declare a fact for that value in the rules.")


def trained_categories(model: ModelParts) -> Mapping[str, Collection[str]]:
    reading = model.manifest.reading
    return reading.stored().get("categories", {}) if reading else {}


def unexpected_cell(facts: Sequence[Fact], cell: object, trained_on: Collection[str]) -> str | None:
    """Why the cell deserves a warning: it is likely a slip, or a category that training never saw."""
    known = {compared_cell(facts, each) for each in trained_on}
    is_new = known and read_cell(cell) is not None and compared_cell(facts, cell) not in known
    news = "training never saw that value, so it equals none of the categories" if is_new else None
    return mistyped_cell(facts, cell, trained_on) or news


def mistyped_cell(facts: Sequence[Fact], cell: object, trained_on: Collection[str] = ()) -> str | None:
    """Why the cell is likely a slip. `facts` are those of its column, and `trained_on` the cells that training saw."""
    codes = [fact.code for fact in facts if fact.code is not None]
    compared = [*codes, *(fact.equals for fact in facts if fact.equals is not None)]
    compared_form = code_key if codes else category
    known = {compared_form(value): value for value in [*trained_on, *compared]}
    form = compared_form(cell)
    if form is None or form in known or not compared:
        return None
    if not codes and known.keys() <= _YES_AND_NO and isinstance(form, str):
        return "it is neither yes nor no, which is what the rules compare it with"
    for known_form, value in known.items():
        if _has_other_zeros(form, known_form) if codes else _is_typo(form, known_form):
            return f"it is not {cell_text(value)!r}, which the rules know, though it is nearly that"
    return None


def can_never_alarm(rules: RuleSet, cells: Mapping[str, str]) -> bool:
    """Whether no alarm holds with these cells, whatever the cameras and the other columns give."""
    column_facts = rules.record_facts(dict.fromkeys(rules.columns, "") | dict(cells))
    fixed = {name: value for name, value in column_facts.items() if rules.fact(name).column in cells}
    row = np.array([fixed.get(name, np.nan) for name in rules.fact_names], dtype=float)
    for fact in rules.derived_facts:
        if fact.is_combined:
            row[rules.fact_index[fact.name]] = combined_values(rules, fact, row)
        elif fact.takes_maximum or literal_truth(rules, fact.inputs[0], row) == 0:  # `held` is false at first
            row[rules.fact_index[fact.name]] = literal_truth(rules, fact.inputs[0], row)
    (possible,) = possible_by_row(rules, row[None], _SEARCH_SECONDS)
    for alarm in rules.enabled_alarms:
        is_ruled_out = any(literal_truth(rules, literal, row) <= TRUE_ABOVE for literal in alarm.when)
        can_hold = set(possible) & set(alarm.state) if alarm.state else set(possible) - set(alarm.nobody)
        if can_hold and not is_ruled_out:
            return False
    return True


def _has_other_zeros(code: Cell, known_code: Cell) -> bool:
    return isinstance(read_cell(code), float) and read_cell(code) == read_cell(known_code)


def _is_typo(typed: Cell, known: Cell) -> bool:
    """Short words differ by a letter on purpose, as "type A" and "type B" do."""
    if not isinstance(typed, str) or not isinstance(known, str):
        return False
    typed_words = _WORD.findall(typed)
    known_words = _WORD.findall(known)
    if "".join(typed_words) == "".join(known_words):
        return True
    if len(typed_words) != len(known_words):
        return False
    differing = [pair for pair in zip(typed_words, known_words, strict=True) if pair[0] != pair[1]]
    return len(differing) == 1 and is_typo_of(*differing[0])
