"""Notes on cells that the rules were not made for. Such a cell would silently make its column's facts false."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from logipar.data.features.column_facts import MAX_CATEGORIES
from logipar.data.tables.moments import Moments
from logipar.progress import log
from logipar.ruleset import Fact, RuleSet
from logipar.ruleset.columns import Cell, Column, category, code_key, compared_cell, read_cell
from logipar.ruleset.words import cell_text
from logipar.text import counted

_MIN_MOMENTS_TO_EXPECT_EACH_CATEGORY = 20
_MAX_EXAMPLES = 5


def usual_cells(rules: RuleSet, training: Moments) -> dict[str, Any]:
    """What model.json keeps of the columns that the rules read: which were never empty, and their categories."""
    filled = []
    categories = {}
    for column, facts in _needed_columns(rules, training):
        if not column.is_empty.any():
            filled.append(column.name)
        if _has_codes(facts) or any(fact.equals is not None for fact in facts):
            distinct = set(_compared_cells(column, facts)[~column.is_empty].tolist())
            if len(distinct) <= MAX_CATEGORIES:
                categories[column.name] = sorted(map(str, distinct))
    return {"filled": filled, "categories": categories}


def warn_of_unexpected_cells(rules: RuleSet, moments: Moments, usual: Mapping[str, Any]) -> None:
    """Compare a table with what `usual_cells` gave in training. `usual` is empty for rules that were not trained."""
    for column, facts in _needed_columns(rules, moments):
        known = {compared_cell(facts, text) for text in usual.get("categories", {}).get(column.name, [])}
        if known:
            _warn_of_new_categories(moments, column, facts, known)
        _warn_of_lost_zeros(moments, column, facts)
        if column.name in usual.get("filled", []):
            _warn_of_empty_cells(moments, column)
        if len(moments) >= _MIN_MOMENTS_TO_EXPECT_EACH_CATEGORY:
            with moments.placing_errors():
                _warn_of_facts_never_true(column, facts, known)


def _needed_columns(rules: RuleSet, moments: Moments) -> Iterator[tuple[Column, list[Fact]]]:
    """Each of the table's columns that the rules need, with the needed facts that read it."""
    needed = rules.needed_facts
    for name, facts in rules.columns.items():
        needed_here = [fact for fact in facts if fact.name in needed]
        if needed_here and moments.table.find(name) is not None:
            yield moments.column(name), needed_here


def _has_codes(facts: list[Fact]) -> bool:
    return any(fact.code is not None for fact in facts)


def _compared_cells(column: Column, facts: list[Fact]) -> np.ndarray:
    return column.code_keys if _has_codes(facts) else column.categories


def _warn_of_lost_zeros(moments: Moments, column: Column, facts: list[Fact]) -> None:
    """A spreadsheet turns 042 into 42. Only if 042 is nowhere in the column is that likely."""
    for fact in facts:
        number = read_cell(fact.code)
        if not isinstance(number, float) or (column.code_keys == code_key(fact.code)).any():
            continue
        is_shorter = np.array([len(code or "") < len(str(fact.code)) for code in column.codes])
        rows = np.flatnonzero((column.numbers == number) & is_shorter)
        if len(rows):
            log.warning(
                "%s: column %r holds %r, which is not the code %r. If a spreadsheet dropped zeros, export it as text.",
                moments.place(int(rows[0])),
                column.name,
                column.codes[rows[0]],
                fact.code,
            )


def _warn_of_new_categories(moments: Moments, column: Column, facts: list[Fact], known: set[Cell]) -> None:
    is_known = np.array([cell in known for cell in _compared_cells(column, facts)], dtype=bool)
    is_new = ~is_known & ~column.is_empty
    if is_new.any():
        log.warning(
            "%s: column %r holds %s, which training never saw, in %s. Such a cell equals none of the categories.",
            moments.place(int(is_new.argmax())),
            column.name,
            _examples(column, facts, is_new),
            counted(is_new.sum(), "moment"),
        )


def _warn_of_empty_cells(moments: Moments, column: Column) -> None:
    if column.is_empty.any():
        log.warning(
            "%s: column %r is empty, as it never was in training, in %s. "
            "Such a cell is above no threshold, and equals no category.",
            moments.place(int(column.is_empty.argmax())),
            column.name,
            counted(column.is_empty.sum(), "moment"),
        )


def _warn_of_facts_never_true(column: Column, facts: list[Fact], known: set[Cell]) -> None:
    for fact in facts:
        wanted = code_key(fact.code) or category(fact.equals)
        if wanted is None or wanted in known:
            continue
        if not column.truth(fact).any():
            examples = _examples(column, facts, ~column.is_empty) or "nothing"
            log.warning(
                "Fact %s is never true here: column %r holds %s, not %r.",
                fact.name,
                column.name,
                examples,
                fact.code or fact.equals,
            )


def _examples(column: Column, facts: list[Fact], is_chosen: np.ndarray) -> str:
    """The first few distinct cells among those chosen."""
    cells = column.codes if _has_codes(facts) else np.where(column.is_text, column.texts, column.numbers)
    distinct = list(dict.fromkeys(cells[is_chosen].tolist()))
    shown = [repr(cell) if isinstance(cell, str) else cell_text(cell) for cell in distinct[:_MAX_EXAMPLES]]
    if len(distinct) > _MAX_EXAMPLES:
        shown.append("...")
    return ", ".join(shown)
