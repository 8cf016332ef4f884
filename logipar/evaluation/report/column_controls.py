"""The report's control for each column of a table: a number to type, or a list of cells to choose from."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from logipar.ruleset import Fact, RuleSet
from logipar.ruleset.columns import (
    Cell,
    Column,
    category,
    column_truths,
    compared_cell,
    read_cell_for,
    representative_values,
    threshold_seconds,
)
from logipar.ruleset.durations import UNIT_SECONDS
from logipar.ruleset.words import cell_text
from logipar.text import number_text, printable


class Control(NamedTuple):
    """`settings` is what sliders.js builds the control from. `values` has its value in each starting scene."""

    settings: dict[str, Any]
    values: list[str]


def column_control(rules: RuleSet, cells: Column) -> Control:
    """`cells` has the column's cell in each starting scene."""
    facts = rules.columns[cells.name]
    has_thresholds = any(fact.above is not None for fact in facts)
    settings, values = _number_control(facts, cells) if has_thresholds else _choice_control(facts, cells)
    return Control({"words": printable(cells.name), **settings}, values)


def _number_control(facts: Sequence[Fact], cells: Column) -> Control:
    """Durations are typed in the unit of the first threshold."""
    unit = next((fact.unit for fact in facts if fact.unit), None)
    numbers = cells.numbers if unit is None else cells.seconds / UNIT_SECONDS[unit]
    tests = [_number_test(fact, unit) for fact in facts]
    return Control({"unit": unit, "tests": tests}, [_typed(number) for number in numbers.tolist()])


def _number_test(fact: Fact, unit: str | None) -> dict[str, Any]:
    if fact.missing:
        return {"fact": fact.name, "missing": True}
    if fact.above is None:
        return {"fact": fact.name, "equals": category(fact.equals)}
    threshold = fact.above if unit is None else threshold_seconds(fact) / UNIT_SECONDS[unit]
    return {"fact": fact.name, "above": threshold}


def _typed(number: float) -> str:
    """A browser's number field takes no infinity, so that becomes the largest float."""
    if math.isnan(number):
        return ""
    return number_text(math.nextafter(number, 0) if math.isinf(number) else number)


def _choice_control(facts: Sequence[Fact], cells: Column) -> Control:
    """The choices are the scenes' own cells, those that the facts name, any other, and the empty cell."""
    has_codes = any(fact.code is not None for fact in facts)
    own_cells = cells.codes.tolist()
    if not has_codes:
        own_cells = [text or number for text, number in zip(cells.texts, cells.numbers.tolist(), strict=True)]
    by_key: dict[Cell, Cell] = {}
    for cell in [*own_cells, *representative_values(facts)]:
        by_key.setdefault(compared_cell(facts, cell), read_cell_for(facts, cell))
    keys = sorted(by_key, key=lambda key: key is None)

    choices = []
    for key in keys:
        truths = column_truths(facts, [by_key[key]])[0]
        values = {fact.name: int(truth) for fact, truth in zip(facts, truths, strict=True)}
        choices.append({"words": cell_text(by_key[key]), "facts": values})
    return Control({"choices": choices}, [str(keys.index(compared_cell(facts, cell))) for cell in own_cells])
