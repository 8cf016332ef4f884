"""The meaning of column facts: how a table's cell makes them true or false."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from numbers import Real
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from logipar.errors import InputError
from logipar.ruleset.durations import UNIT_SECONDS, duration_text, read_duration
from logipar.ruleset.parts import Fact
from logipar.ruleset.yes_no import YES_NO
from logipar.text import number_text

Cell = float | str | None

EMPTY_MARKS = ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "NaN", "nan", "NaT")
SPACES = " \t\r\n\xa0"

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)", re.ASCII | re.IGNORECASE)
_BOUND = re.compile(r"[<>≤≥]=?\s*[+-]?[\d.]")
# Beyond ASCII, Prolog's lower case would depend on the locale.
_ASCII_LOWER_CASE = str.maketrans(ascii_uppercase, ascii_lowercase)
# Text this short is taken for a code whose letter case matters, as in the genotypes Aa and aa.
_MAX_CODE_LENGTH = 2
_FLOAT64_DIGITS = 17


def read_cell(value: object) -> Cell:
    """Return None for an empty cell, a float for a number, and otherwise text. So 3, 3.0 and " 3" are one value."""
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, np.timedelta64):  # NumPy counts it among the numbers
        return None if np.isnat(value) else duration_text(value / np.timedelta64(1, "s"), "s")
    if isinstance(value, Real):
        return None if math.isnan(value) else float(value)
    text = str(value).strip(SPACES)
    if text in EMPTY_MARKS:
        return None
    if _NUMBER.fullmatch(text):
        return float(text)
    if text.lower() in ("true", "false"):
        return text.lower()
    return text


def category(value: object) -> Cell:
    """Return the form of a cell that `equals` compares.

    Yes, Y, true and 1 are one category. So are Female and FEMALE, but short codes such as Aa and aa are not.
    """
    cell = read_cell(value)
    if not isinstance(cell, str):
        return cell
    lower = cell.translate(_ASCII_LOWER_CASE)
    if lower in YES_NO:
        return YES_NO[lower]
    return cell if len(cell) <= _MAX_CODE_LENGTH else lower


def read_code(value: object) -> str | None:
    """Return a cell as typed, so that 042 stays 042. None is an empty cell."""
    if read_cell(value) is None:
        return None
    if isinstance(value, float | np.floating):
        return number_text(float(value) + 0.0)
    return str(value).strip(SPACES)


def code_key(value: object) -> str | None:
    """Return the form of a cell that `code` compares. Letter case counts as it does in a `category`."""
    code = read_code(value)
    if code is None or len(code) <= _MAX_CODE_LENGTH:
        return code
    return code.translate(_ASCII_LOWER_CASE)


def read_cell_for(facts: Sequence[Fact], value: object) -> Cell:
    """Return a cell as the facts of its column read it."""
    has_codes = any(fact.code is not None for fact in facts)
    return read_code(value) if has_codes else read_cell(value)


def compared_cell(facts: Sequence[Fact], value: object) -> Cell:
    """Return the form in which the facts of a column compare a cell, so that its spellings are equal."""
    has_codes = any(fact.code is not None for fact in facts)
    return code_key(value) if has_codes else category(value)


def threshold_seconds(fact: Fact) -> float:
    """The threshold of a fact that has a `unit`."""
    assert fact.above is not None and fact.unit is not None
    seconds = read_duration(duration_text(fact.above, fact.unit))
    assert seconds is not None
    return seconds


def cell_kind(fact: Fact) -> str | None:
    """What a column fact takes its cells for. None if it can read any."""
    if fact.code is not None:
        return "codes"
    if fact.above is not None:
        return "numbers" if fact.unit is None else "durations"
    return "categories" if isinstance(read_cell(fact.equals), str) else None


def column_test(fact: Fact) -> tuple[object, ...]:
    """What a column fact tests. Facts with equal tests have equal values, whatever their names and spellings."""
    threshold = fact.above if fact.unit is None else ("seconds", threshold_seconds(fact))
    return fact.column, threshold, category(fact.equals), code_key(fact.code), bool(fact.missing)


def is_bound(text: str) -> bool:
    """Whether the text gives a bound in place of a number, as ">100" does."""
    return bool(_BOUND.match(text))


# Only text is cached. As keys, True and 1 would be the same.
_read_text_cell = lru_cache(maxsize=2**16)(read_cell)


class Column:
    """A column's cells, as `numbers` (NaN where there is none) and `texts` (None where there is none)."""

    def __init__(self, name: str, values: Iterable[object], typed: np.ndarray | None = None) -> None:
        """`typed` has the cells before their decimal commas became points, which codes must not do."""
        self.name = name
        if not isinstance(values, np.ndarray):
            values = np.fromiter(values, dtype=object)
        self._values = values if typed is None else typed
        if values.dtype.kind in "fiu":
            self.numbers = values.astype(float)
            self.texts = np.full(len(values), None, dtype=object)
        else:
            cells = [_read_text_cell(value) if type(value) is str else read_cell(value) for value in values]
            self.numbers = np.array([cell if isinstance(cell, float) else np.nan for cell in cells])
            self.texts = np.array([cell if isinstance(cell, str) else None for cell in cells], dtype=object)
        self.is_text = self.texts.astype(bool)
        self.is_empty = np.isnan(self.numbers) & ~self.is_text

    def rows(self, chosen: np.ndarray) -> "Column":
        """Return a column of the chosen rows, without reading their cells again."""
        part = Column(self.name, self.numbers[chosen], self._values[chosen])
        part.texts = self.texts[chosen]
        part.is_text = self.is_text[chosen]
        part.is_empty = self.is_empty[chosen]
        return part

    @cached_property
    def categories(self) -> np.ndarray:
        """Each cell's `category`, with NaN for an empty cell."""
        if not self.is_text.any():
            return self.numbers
        texts = self.texts[self.is_text].tolist()
        category_of = {text: category(text) for text in set(texts)}
        categories = self.numbers.astype(object)
        categories[self.is_text] = [category_of[text] for text in texts]
        return categories

    @cached_property
    def codes(self) -> np.ndarray:
        """Each cell as typed, with None for an empty cell."""
        return np.array([read_code(value) for value in self._values], dtype=object)

    @cached_property
    def number_texts(self) -> list[str]:
        """The cells that are numbers and were given as text, as typed."""
        if self._values.dtype.kind in "fiu":
            return []
        return [cell.strip(SPACES) for cell in self._values[~np.isnan(self.numbers)].tolist() if isinstance(cell, str)]

    @property
    def has_empty_marks(self) -> bool:
        """Whether some empty cell was given as text, such as "?"."""
        return any(isinstance(cell, str) for cell in self._values[self.is_empty])

    @cached_property
    def code_keys(self) -> np.ndarray:
        """Each cell's `code_key`."""
        key_of = {code: code_key(code) for code in set(self.codes.tolist())}
        return np.array([key_of[code] for code in self.codes], dtype=object)

    @cached_property
    def seconds(self) -> np.ndarray:
        """Each cell as a duration, with NaN where it is none."""
        return np.array([read_duration(text) if text else None for text in self.texts], dtype=float)

    def require_durations(self) -> None:
        """A bare number is refused too: nothing says that it is in the unit of the rule."""
        is_bad = np.isnan(self.seconds) & ~self.is_empty
        if is_bad.any():
            mend = "where a duration is needed. Write it with its unit, as in 4 h, or as 0 days 04:10:00."
            raise CellError(self, int(is_bad.argmax()), mend)

    def truth(self, fact: Fact) -> np.ndarray:
        """Whether a fact about this column is true in each row."""
        if fact.missing:
            return self.is_empty
        if fact.code is not None:
            return self._has_code(fact.code)
        if fact.unit is not None:
            self.require_durations()
            return self.seconds > threshold_seconds(fact)
        if fact.above is not None:
            if self.is_text.any():
                raise NotANumberError(self, int(self.is_text.argmax()))
            return self.numbers > fact.above
        return self.categories == category(fact.equals)

    def _has_code(self, code: str) -> np.ndarray:
        has_code = self.code_keys == code_key(code)
        for row in np.flatnonzero((self.numbers == read_cell(code)) & ~has_code):
            if not isinstance(self._values[row], str):
                mend = f"as a number, which may or may not be the code {code!r}. Give the column as text."
                raise CellError(self, int(row), mend)
        return has_code


class CellError(InputError):
    """The row at `index` holds a cell that the column's facts cannot read."""

    def __init__(self, column: Column, index: int, complaint: str) -> None:
        self.index = index
        cell = column.texts[index] or column.codes[index]
        super().__init__(f"column {column.name!r} holds {cell!r} {complaint}")


class NotANumberError(CellError):
    """The row at `index` holds text, in a column that must hold numbers."""

    def __init__(self, column: Column, index: int) -> None:
        text = column.texts[index]
        # An empty cell is above no threshold, so emptying ">100" would turn it into a low reading.
        mend = "one just past that bound" if is_bound(text) else "a bare number, or nothing if it was not measured"
        super().__init__(column, index, f"where a number is needed. Write {mend}.")


def column_truths(facts: Sequence[Fact], values: Iterable[object]) -> np.ndarray:
    """Return the (row, fact) truths of facts that all read one column, which holds these values."""
    column = Column(str(facts[0].column), values)
    return np.stack([column.truth(fact) for fact in facts], axis=1)


def distinct_values(facts: Sequence[Fact]) -> list[Cell]:
    """The representative values, without those that make the same facts true as an earlier one."""
    values = representative_values(facts)
    _, first_indices = np.unique(column_truths(facts, values), axis=0, return_index=True)
    return [values[index] for index in sorted(first_indices)]


def representative_values(facts: Sequence[Fact]) -> list[Cell]:
    """Cells that between them give every combination of truths that one column's facts can have.

    The empty cell comes last.
    """
    codes = [fact.code for fact in facts if fact.code is not None]
    if codes:
        return [*dict.fromkeys(map(read_code, codes)), _other_code(codes), None]
    if any(fact.unit is not None for fact in facts):
        return [*_durations_around(facts), None]
    compared = [fact.equals for fact in facts if fact.equals is not None]
    named_cells = [read_cell(value) for value in compared]
    thresholds = [fact.above for fact in facts if fact.above is not None]
    if thresholds:
        named_numbers = [cell for cell in named_cells if isinstance(cell, float)]
        return [*dict.fromkeys(_numbers_around(thresholds, named_numbers)), None]
    return [*dict.fromkeys(named_cells), _other_category(compared), None]


def _other_category(compared: Sequence[object]) -> str:
    """A readable cell that equals none of the compared values."""
    if not compared:
        return "any value"
    spellings = [str(value).removesuffix(".0") for value in compared]
    return f"anything but {' or '.join(spellings)}".strip(SPACES)


def _other_code(codes: Sequence[str]) -> str:
    return f"anything but {' or '.join(codes)}".strip(SPACES)


def _durations_around(facts: Sequence[Fact]) -> list[str]:
    """Each threshold, and a duration just above it, in the threshold's own unit."""
    thresholds = {}
    for fact in facts:
        if fact.above is not None and fact.unit is not None:
            thresholds[threshold_seconds(fact)] = (fact.above, fact.unit)
    points = sorted(thresholds)
    texts = []
    for point, next_point in zip(points, [*points[1:], np.inf], strict=True):
        amount, unit = thresholds[point]
        above = duration_text(_just_above(amount, next_point / UNIT_SECONDS[unit]), unit)
        texts += [duration_text(amount, unit), above]
    return texts


def _numbers_around(thresholds: list[float], named_numbers: list[float]) -> list[float]:
    """Each threshold and named number, and a number in each gap between and beyond them."""
    points = sorted({*thresholds, *named_numbers})
    numbers = []
    lowest = points[0]
    # A threshold stands for the numbers below it too, but a named number stands only for itself.
    if lowest in named_numbers:
        numbers.append(lowest - max(1.0, abs(lowest)))
    for point, next_point in zip(points, [*points[1:], np.inf], strict=True):
        numbers += [point, _just_above(point, next_point)]
    return numbers


def _just_above(number: float, limit: float) -> float:
    """Add one in the last decimal place (81 for 80, 0.26 for 0.25), or in a later place to stay below `limit`."""
    decimals = np.format_float_positional(number, trim="-").partition(".")[2]
    for places in range(len(decimals), len(decimals) + _FLOAT64_DIGITS):
        candidate = round(number + 10.0**-places, places)
        if number < candidate < limit:
            return candidate
    return float(np.nextafter(number, np.inf))
