"""A sensor as the ward's file declares it, and the value that it takes from a message."""

import math
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from logipar.errors import InputError
from logipar.ruleset import Fact
from logipar.ruleset.columns import Cell, category, column_truths, read_cell, read_cell_for
from logipar.ruleset.yes_no import YES_NO
from logipar.schema import Schema
from logipar.ward.payloads import at_key

_USUAL_TRUTHS: dict[float | str, float] = {"on": 1.0, "off": 0.0, 1.0: 1.0, 0.0: 0.0}
_USUAL_TRUTHS.update(YES_NO.items())
_NO_READING_WORDS = ("unavailable", "unknown", "offline", "undefined", "null", "nan", "n/a")  # in any case
_NO_READING_IN_HOME_ASSISTANT = "None"  # but to Zigbee2MQTT, "none" is a value like any other
_MAX_CELL_LENGTH = 100  # a cell goes into the log


def _whole_topic(topic: str) -> str:
    if "+" in topic or "#" in topic or not topic.isprintable():
        raise ValueError("give one whole topic, with no + or #")
    return topic


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _as_word(value: object) -> object:
    return str(value) if isinstance(value, bool | int | float) else value


_Topic = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_whole_topic)]
_Words = Annotated[list[Annotated[str, BeforeValidator(_as_word)]], BeforeValidator(_as_list)]


class SensorEntry(Schema):
    """One entry of a room's `sensors`. Its name is that of a fact, or of a column."""

    topic: _Topic
    stale_after: float = Field(gt=0)  # seconds
    key: str | None = Field(None, min_length=1)  # in a JSON message
    retained: bool = False  # whether a retained message, whose age nobody knows, may be a reading
    availability: Annotated[list[_Topic], BeforeValidator(_as_list)] = Field(default_factory=list)
    # For a fact only.
    on: _Words = Field(default_factory=list)  # the device's own words for true
    off: _Words = Field(default_factory=list)
    above: float | None = None  # the fact is true when the number is greater
    invert: bool = False

    def problem(self, *, is_column: bool) -> str | None:
        has_words = bool(self.on or self.off)
        if is_column and (has_words or self.above is not None or self.invert):
            return "it is a column, so remove `on`, `off`, `above` and `invert`."
        if has_words and self.above is not None:
            return "give `above`, or `on` and `off`, but not both."
        if set(map(_word, self.on)) & set(map(_word, self.off)):
            return "`on` and `off` have the same word. Keep it in one."
        return None

    def truth(self, content: object) -> float | None:
        """A fact's value in a parsed message. None if the device says that it has no reading."""
        value = self._one_value(content)
        listed = dict.fromkeys(map(_word, self.on), 1.0) | dict.fromkeys(map(_word, self.off), 0.0)
        word = _word(value)
        if word in listed:
            truth = listed[word]
        elif _says_no_reading(value):
            return None
        elif self.above is None:
            truth = _unlisted_truth(word, listed)
        elif isinstance(word, float):
            truth = float(word > self.above)
        else:
            raise InputError("it is not the number that `above` needs")
        return 1.0 - truth if self.invert else truth

    def cell(self, content: object, facts: Sequence[Fact]) -> Cell:
        """The cell of the column that these facts read. None if the device says that it has no reading."""
        value = self._one_value(content)
        compared = {category(fact.code or fact.equals) for fact in facts} - {None}
        if _says_no_reading(value) and category(value) not in compared:
            return None
        cell = read_cell_for(facts, value)
        try:
            column_truths(facts, [cell])
        except InputError:
            wanted = "a duration with its unit, such as 4 h" if any(fact.unit for fact in facts) else "a number"
            raise InputError(f"it is not {wanted}; if it is JSON, give `key`") from None
        return cell

    def _one_value(self, content: object) -> object:
        value = content if self.key is None or _says_no_reading(content) else at_key(content, self.key)
        if isinstance(value, dict | list):
            raise InputError("it holds more than one value; name one with `key`")
        cell = read_cell(value)
        if isinstance(cell, float) and not math.isfinite(cell):
            raise InputError("its number is infinite")
        if isinstance(value, str) and (len(value) > _MAX_CELL_LENGTH or not str(cell).isprintable()):
            raise InputError(f"its text is not one line of up to {_MAX_CELL_LENGTH} characters")
        return value


def _word(value: object) -> float | str:
    """The form in which a device's word and the file's are compared."""
    cell = read_cell(value)
    return cell if isinstance(cell, float) else str(value).strip().casefold()


def _says_no_reading(value: object) -> bool:
    if isinstance(value, dict | list):
        return False
    return read_cell(value) in (None, _NO_READING_IN_HOME_ASSISTANT) or _word(value) in _NO_READING_WORDS


def _unlisted_truth(word: float | str, listed: dict[float | str, float]) -> float:
    """The usual words keep their meaning, unless the listed ones show that this device has them the other way round."""
    has_numbered_states = any(isinstance(each, float) and each not in _USUAL_TRUTHS for each in listed)
    is_number = isinstance(word, float)
    if is_number and has_numbered_states and word != 0:
        raise InputError("its number is in neither `on` nor `off`; add it to one")
    usual = word if isinstance(word, float) else _USUAL_TRUTHS.get(word)
    if usual is not None and not 0 <= usual <= 1:
        raise InputError("its number is not from 0 to 1; give `above`")
    agreements = {_USUAL_TRUTHS[each] == truth for each, truth in listed.items() if each in _USUAL_TRUTHS}
    if usual is None or len(agreements) > 1:
        raise InputError("its word is neither on nor off; name the device's words with `on` and `off`")
    return 1.0 - usual if agreements == {False} else usual
