"""A table as CSV, in which users' text stays text."""

import csv
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(frame: "pd.DataFrame") -> str:
    """The table as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text_columns = {name: frame[name].map(_escape_formula) for name in frame.select_dtypes(exclude="number")}
    escaped = frame.assign(**text_columns)
    text = escaped.to_csv(index=False, lineterminator="\n")
    if "\r" in text:
        # pandas leaves a carriage return unquoted, and a spreadsheet would start a new row at it.
        return escaped.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    return text


def is_formula(cell: Any) -> bool:
    """Whether a spreadsheet would run the cell."""
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(_FORMULA_STARTS):
        return False
    from logipar.ruleset.columns import read_cell

    return not isinstance(read_cell(cell), float)


def _escape_formula(cell: Any) -> Any:
    return f"'{cell}" if is_formula(cell) else cell
