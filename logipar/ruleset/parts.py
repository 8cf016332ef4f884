"""The parts of a rule set. Each field is the key of the same name in rules.toml."""

import datetime
import re
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, GetPydanticSchema, PlainValidator

from logipar.errors import InputError
from logipar.limits import require_within
from logipar.ruleset.durations import UNIT_SECONDS, read_duration
from logipar.schema import ListOf, PairOf, check_fields, read_as
from logipar.spelling import without_negation
from logipar.text import IDENTIFIER, identifier

# Where a fact must be either true or false, it is true if its confidence is above this.
TRUE_ABOVE = 0.5
# Far above any useful weight, and far enough below float64's ceiling that no sum overflows.
LARGEST_WEIGHT = 1e100
# A round number just below float64's ceiling.
_LARGEST_CELL = 1e308
# In any unit. Between them, a threshold can be written as a cell.
_SHORTEST_DURATION = 1e-15
_LONGEST_DURATION = 1e15
# About 30 years.
_MAX_TRACKING_SECONDS = 1e9
_TIME_OF_DAY = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])|(24):(00)")
_MINUTES_IN_A_DAY = 24 * 60

PRIORITIES = ("high", "medium", "low")
NOT_WATCHED = "not_watched"  # the built-in alarm


class Literal(NamedTuple):
    """A fact or its negation."""

    fact: str
    negated: bool = False

    @classmethod
    def parse(cls, text: "str | Literal") -> "Literal":
        """Read "fact" or "not fact". A Literal is returned as it is."""
        if isinstance(text, Literal):
            return text
        words = text.split() if isinstance(text, str) else []
        if len(words) == 1:
            return cls(words[0])
        if len(words) == 2 and words[0].lower() == "not":
            return cls(words[1], negated=True)
        if len(words) == 2 and without_negation(text.strip()) == words[1]:
            raise InputError(f"{text!r} is not a literal. Did you mean 'not {words[1]}'?")
        raise InputError(f'{text!r} is not a literal. Write "fact" or "not fact".')

    def opposite(self) -> "Literal":
        return Literal(self.fact, not self.negated)

    def __str__(self) -> str:
        return f"not {self.fact}" if self.negated else self.fact


def _number(low: float, high: float, mend: str | None = None) -> GetPydanticSchema:
    # Adding zero turns -0.0 into 0.0, so that equal rules export the same bytes.
    number = Annotated[float, Field(ge=low, le=high), AfterValidator(lambda value: value + 0.0)]
    return read_as(number, mend or f"Write a number from {low:g} to {high:g}, without quotes.")


_LIST_MEND = 'Write a list, as in ["edge_sit", "not caregiver"].'
_GROUPS_MEND = 'Write a list of lists, as in [["a", "b"]].'
_IMPLIES_MEND = 'Write pairs: ["a", "b"] says that a implies b.'
_CHANGES_MEND = 'Write pairs of states, as in [["lying", "walking"]].'
_WEIGHTS_MEND = "Write weights = { some_state = 2.0 }."
_CELL_MEND = f"Write text in quotes, true, false, or a number from {-_LARGEST_CELL:g} to {_LARGEST_CELL:g}."
_DOUBT_MEND = 'Write "ungrounded" or "drifted", or remove it.'

Seconds = Annotated[float, _number(0, _MAX_TRACKING_SECONDS)]
_Weight = Annotated[float, _number(-LARGEST_WEIGHT, LARGEST_WEIGHT)]
_Weights = Annotated[
    Mapping[str, float],
    read_as(dict[str, _Weight], _WEIGHTS_MEND),
    BeforeValidator(lambda given: dict(given) if isinstance(given, Mapping) else given),
]
_Threshold = Annotated[float, _number(-_LARGEST_CELL, _LARGEST_CELL)]
_Cell = Annotated[str | bool | float, read_as(str | bool | _Threshold, _CELL_MEND)]
_Doubt = Annotated[str, read_as(typing.Literal["ungrounded", "drifted"], _DOUBT_MEND)]
_Literal = Annotated[Literal, PlainValidator(Literal.parse)]
LITERALS = read_as(ListOf[_Literal], _LIST_MEND)
_Implication = Annotated[tuple[Literal, Literal], read_as(PairOf[_Literal], _IMPLIES_MEND)]
_LiteralText = Annotated[
    str,
    BeforeValidator(lambda given: str(given) if isinstance(given, Literal) else given),
    AfterValidator(lambda text: str(Literal.parse(text))),
]
_LiteralTexts = Annotated[Sequence[str], read_as(ListOf[_LiteralText], _LIST_MEND)]


def _seconds_in(given: object) -> object:
    """A duration needs its unit, because 15:00 could be minutes or hours."""
    seconds = read_duration(given.strip()) if isinstance(given, str) and ":" not in given else None
    return given if seconds is None else seconds


def _minute_of_day(text: str) -> int:
    match = _TIME_OF_DAY.fullmatch(text.strip())
    if match is None:
        raise InputError(f'{text!r} is no time of day. Write one from "00:00" to "23:59".')
    hours, minutes = (int(part) for part in match.groups() if part)
    return (60 * hours + minutes) % _MINUTES_IN_A_DAY


def _time_of_day(given: object) -> object:
    """TOML has times of its own, which need no quotes."""
    text = given.strftime("%H:%M") if isinstance(given, datetime.time) else given
    return "{:02}:{:02}".format(*divmod(_minute_of_day(text), 60)) if isinstance(text, str) else text


_DURATION_MEND = 'Write seconds, or a duration with its unit, as in "15 min".'
_HOURS_MEND = 'Write two times of day, as in ["22:00", "06:00"].'

_Duration = Annotated[float, _number(0, _MAX_TRACKING_SECONDS, _DURATION_MEND), BeforeValidator(_seconds_in)]
_Hours = Annotated[tuple[str, str], read_as(PairOf[Annotated[str, BeforeValidator(_time_of_day)]], _HOURS_MEND)]
_Priority = Annotated[str, read_as(typing.Literal["high", "medium", "low"], 'Write "high", "medium" or "low".')]
_StateNames = Annotated[
    Sequence[str],
    read_as(ListOf[str], "Write a state, or a list of states."),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]


@dataclass(frozen=True)
class State:
    """A class that the rules can predict. Its score starts at `bias`, and `label` is its spelling for people."""

    name: str
    _: KW_ONLY
    label: str = ""
    bias: _Weight = 0.0
    alarm: bool = False

    def __post_init__(self) -> None:
        check_name(self.name)
        check_fields(self)
        object.__setattr__(self, "label", self.label or self.name)


@dataclass(frozen=True)
class Fact:
    """A statement about a moment, with a confidence from 0 to 1.

    A column fact tests a cell of `column`. A window fact looks back `seconds` over a literal. A combined fact is the
    maximum (`any`) or the minimum (`all`) of some literals. Any other fact is supplied by a camera or by the caller.
    """

    name: str
    _: KW_ONLY
    says: str | None = None
    prior: Annotated[float, _number(0, 1)] = 0.5
    column: str | None = None
    above: _Threshold | None = None
    equals: _Cell | None = None
    missing: bool = False
    recently: _LiteralText | None = None
    held: _LiteralText | None = None
    seconds: Annotated[float, _number(0, LARGEST_WEIGHT)] | None = None
    fixed: bool = False
    doubt: _Doubt | None = None
    any: _LiteralTexts | None = None
    all: _LiteralTexts | None = None
    code: str | None = None
    unit: str | None = None
    says_not: str | None = None

    def __post_init__(self) -> None:
        check_name(self.name)
        check_fields(self)
        self._check_definition()
        if self.is_combined:
            key = "all" if self.any is None else "any"
            _check_literals(key, self.inputs, "literals in `any` or `all`")
            if not self.inputs:
                raise InputError(f'`{key}` is empty. List its literals, as in ["caregiver", "not alone"].')

    def _check_definition(self) -> None:
        column_tests = sum([self.above is not None, self.equals is not None, self.code is not None, self.missing])
        tests_needed = 0 if self.column is None else 1
        if column_tests != tests_needed:
            raise InputError("a column fact needs `column` and exactly one of `above`, `equals`, `code`, `missing`.")
        if self.unit is not None:
            self._check_unit(self.unit)
        window_kinds = sum([self.recently is not None, self.held is not None])
        kinds_needed = 0 if self.seconds is None else 1
        if window_kinds != kinds_needed:
            raise InputError("a window fact needs `seconds` and exactly one of `recently`, `held`.")
        if column_tests + window_kinds + (self.any is not None) + (self.all is not None) > 1:
            raise InputError("a fact has only one of a column, a window, `any` and `all`. Make it two facts.")

    def _check_unit(self, unit: str) -> None:
        if unit not in UNIT_SECONDS:
            raise InputError(f'`unit` is {unit!r}. It is for durations: write "s", "min", "h" or "d".')
        if self.above is None:
            raise InputError("`unit` belongs to `above`. Add that, or remove it.")
        if self.above and not _SHORTEST_DURATION <= abs(self.above) <= _LONGEST_DURATION:
            raise InputError(f"`above` is {self.above:g} {unit}, which is no duration. Check the number.")

    @cached_property
    def inputs(self) -> tuple[Literal, ...]:
        """The literals that a window or a combined fact is computed from."""
        watched = self.recently or self.held
        listed = [watched] if watched else self.any or self.all or ()
        return tuple(map(Literal.parse, listed))

    @property
    def is_window(self) -> bool:
        return self.seconds is not None

    @property
    def is_combined(self) -> bool:
        return self.any is not None or self.all is not None

    @property
    def takes_maximum(self) -> bool:
        """Whether it is the maximum of its inputs, as `any` and `recently` are, and not their minimum."""
        return self.any is not None or self.recently is not None

    @property
    def watches(self) -> str | None:
        """The name of the fact that this one is a window over, if it is a window. `inputs` has the literal."""
        return self.inputs[0].fact if self.is_window else None

    @property
    def supplied(self) -> bool:
        """Whether the value comes from a camera or the caller, and not from a column or from other facts."""
        return self.column is None and not self.inputs


@dataclass(frozen=True, init=False)
class Rule:
    """A conjunction of literals. As far as it holds, it adds its weights to the scores of the states."""

    name: str
    when: Annotated[tuple[Literal, ...], LITERALS]
    weights: _Weights = field(hash=False)
    locked: bool = False

    def __init__(
        self, name: str, *, when: Iterable[str | Literal], weights: Mapping[str, float], locked: bool = False
    ) -> None:
        check_name(name)
        vars(self).update(name=name, when=when, weights=weights, locked=locked)
        check_fields(self)
        _check_literals("when", self.when, "literals in a rule")


@dataclass(frozen=True)
class Alarm:
    """It is about each person in one of `state`, or about the room while `nobody` is in one of those.

    It is on once that and `when` have held for `delay` within its hours, and until they have not for `release`.
    """

    name: str
    _: KW_ONLY
    state: _StateNames = ()
    nobody: _StateNames = ()
    when: Annotated[tuple[Literal, ...], LITERALS] = ()
    priority: _Priority = "high"
    delay: _Duration = 0.0
    release: _Duration = 3.0
    between: _Hours | None = None
    enabled: bool = True
    says: str | None = None

    def __post_init__(self) -> None:
        check_name(self.name)
        check_fields(self)
        if bool(self.state) == bool(self.nobody):
            raise InputError("an alarm needs exactly one of `state` and `nobody`.")
        _check_literals("when", self.when, "literals in a rule")
        if self.between and self.between[0] == self.between[1]:
            raise InputError("`between` begins and ends at the same time. For all hours, remove it.")

    @cached_property
    def minutes(self) -> tuple[int, int] | None:
        """The first minute of the day within its hours, and the first after them."""
        return (_minute_of_day(self.between[0]), _minute_of_day(self.between[1])) if self.between else None

    def is_within_hours(self, minute: int | None) -> bool:
        """With no clock, it may be."""
        if self.minutes is None or minute is None:
            return True
        start, end = self.minutes
        return (minute - start) % _MINUTES_IN_A_DAY < (end - start) % _MINUTES_IN_A_DAY


@dataclass(frozen=True, kw_only=True)
class Constraints:
    """The [constraints] table, whose keys are fields of the rule set itself."""

    at_most_one: Annotated[Sequence[Sequence[str]], read_as(list[list[str]], _GROUPS_MEND)] = ()
    implies: Annotated[Sequence[_Implication], read_as(list[_Implication], _GROUPS_MEND)] = ()


@dataclass(frozen=True, kw_only=True)
class Tracking:
    """How the tracked state and the alarm follow the predicted state. All times are in seconds.

    A new state must last for `delay`, or for `unlikely_delay` if that is longer and the change is listed in
    `unlikely`. An alarm outlasts its state by `release`. With `wait_at_start`, an alarm state must last for the
    delay at a sequence's start too. Someone who is out of sight still counts for `remember`, or for
    `remember_in_alarm` while one of their alarms is on.
    """

    delay: Seconds = 0.0
    unlikely: Annotated[Sequence[tuple[str, str]], read_as(ListOf[PairOf[str]], _CHANGES_MEND)] = ()
    unlikely_delay: Seconds = 0.0
    release: Seconds = 0.0
    wait_at_start: bool = False  # pickles of release 0.1.0 lack it, and read this default from the class
    remember: _Duration = 12 * 3600.0
    remember_in_alarm: _Duration = 600.0

    def __post_init__(self) -> None:
        check_fields(self)

    def wait(self, old: str, new: str) -> float:
        """The seconds that the state `new` must last before it replaces `old`."""
        if (old, new) in self.unlikely:
            return max(self.delay, self.unlikely_delay)
        return self.delay


def _check_literals(key: str, literals: Sequence[Literal], limit: str) -> None:
    facts = [literal.fact for literal in literals]
    require_within(limit, len(facts), "Shorten it.")
    for fact in facts:
        if facts.count(fact) > 1:
            raise InputError(f"`{key}` names {fact!r} twice. Keep one of them.")


def check_name(name: object) -> None:
    if not (isinstance(name, str) and IDENTIFIER.fullmatch(name)):
        raise InputError(
            f"{name!r} is not a name: use a-z, 0-9 and _, starting with a letter, "
            f"as in {identifier(str(name))!r}. Your own spelling goes in `label` or `says`."
        )
