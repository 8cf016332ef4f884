"""What a rule set is made of. Each field is the key of the same name in rules.toml."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import NamedTuple

from logipar.errors import InputError
from logipar.limits import require_within
from logipar.text import IDENTIFIER, identifier

# Far above any useful weight, and far enough below float64's ceiling that no sum overflows.
LARGEST_WEIGHT = 1e100


class Literal(NamedTuple):
    fact: str
    negated: bool = False

    @classmethod
    def parse(cls, text: "str | Literal") -> "Literal":
        if isinstance(text, Literal):
            return text
        match text.split() if isinstance(text, str) else None:
            case [fact]:
                return cls(fact)
            case [word, fact] if word.lower() == "not":
                return cls(fact, negated=True)
        raise InputError(f'{text!r} is not a literal. Write "fact" or "not fact".')

    def opposite(self) -> "Literal":
        return Literal(self.fact, not self.negated)

    def __str__(self) -> str:
        return f"not {self.fact}" if self.negated else self.fact


@dataclass(frozen=True)
class State:
    name: str
    _: KW_ONLY
    label: str = ""
    bias: float = 0.0
    alarm: bool = False

    def __post_init__(self) -> None:
        check_name(self.name)
        _check_types(self, label=str, alarm=bool)
        object.__setattr__(self, "label", self.label or self.name)
        object.__setattr__(self, "bias", _number("bias", self.bias))


@dataclass(frozen=True)
class Fact:
    """Supplied by a camera or the caller, unless it has a `column` or a window over another fact."""

    name: str
    _: KW_ONLY
    says: str | None = None
    prior: float = 0.5
    column: str | None = None
    above: float | None = None
    equals: str | float | bool | None = None
    missing: bool = False
    recently: str | None = None
    held: str | None = None
    seconds: float | None = None
    fixed: bool = False
    doubt: str | None = None

    def __post_init__(self) -> None:
        check_name(self.name)
        _check_types(self, says=str, column=str, recently=str, held=str, missing=bool, fixed=bool)
        object.__setattr__(self, "prior", _number("prior", self.prior, 0.0, 1.0))
        if self.above is not None:
            object.__setattr__(self, "above", _number("above", self.above, -1e308, 1e308))
        if self.seconds is not None:
            object.__setattr__(self, "seconds", _number("seconds", self.seconds, 0.0))
        if not isinstance(self.equals, str | bool | None):
            object.__setattr__(self, "equals", _number("equals", self.equals, -1e308, 1e308))
        if self.doubt not in (None, "ungrounded", "drifted"):
            raise InputError(f'`doubt` is {self.doubt!r}. Write "ungrounded" or "drifted", or remove it.')
        self._check_definition()

    def _check_definition(self) -> None:
        tests = (self.above is not None) + (self.equals is not None) + self.missing
        windows = (self.recently is not None) + (self.held is not None)
        if tests != (self.column is not None):
            raise InputError("a column fact needs `column` and exactly one of `above`, `equals`, `missing`.")
        if windows != (self.seconds is not None):
            raise InputError("a window fact needs `seconds` and exactly one of `recently`, `held`.")
        if tests and windows:
            raise InputError("a fact reads a column or a window, not both. Make it two facts.")

    @property
    def watches(self) -> str | None:
        """The fact that this one is a window over."""
        return self.held if self.recently is None else self.recently

    @property
    def supplied(self) -> bool:
        return self.column is None and self.watches is None


@dataclass(frozen=True, init=False)
class Rule:
    name: str
    when: tuple[Literal, ...]
    weights: Mapping[str, float] = field(hash=False)
    locked: bool = False

    def __init__(
        self, name: str, *, when: Iterable[str | Literal], weights: Mapping[str, float], locked: bool = False
    ) -> None:
        check_name(name)
        if not isinstance(weights, Mapping):
            raise InputError(f"`weights` is {weights!r}. Write weights = {{ some_state = 2.0 }}.")
        numbers = {state: _number(f"weights.{state}", weight) for state, weight in weights.items()}
        for key, value in {"name": name, "when": parse_body(when), "weights": numbers, "locked": locked}.items():
            object.__setattr__(self, key, value)
        _check_types(self, locked=bool)
        facts = [literal.fact for literal in self.when]
        require_within("literals in a rule", len(facts), "Shorten it.")
        for fact in facts:
            if facts.count(fact) > 1:
                raise InputError(f"`when` names {fact!r} twice. Keep one of them.")


@dataclass(frozen=True, kw_only=True)
class Tracking:
    """Seconds that a new state must last, or more if the change is `unlikely`; and that an alarm outlasts its state."""

    delay: float = 0.0
    unlikely: Sequence[tuple[str, str]] = ()
    unlikely_delay: float = 0.0
    release: float = 0.0

    def __post_init__(self) -> None:
        for key in ("delay", "unlikely_delay", "release"):
            object.__setattr__(self, key, _number(key, getattr(self, key), 0.0, 1e9))
        is_list = isinstance(self.unlikely, list | tuple)
        if not is_list or not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in self.unlikely):
            raise InputError(f'`unlikely` is {self.unlikely!r}. Write pairs of states, as in [["lying", "walking"]].')
        object.__setattr__(self, "unlikely", tuple(map(tuple, self.unlikely)))

    def wait(self, old: str, new: str) -> float:
        return max(self.delay, self.unlikely_delay) if (old, new) in self.unlikely else self.delay


def parse_body(when: object) -> tuple[Literal, ...]:
    if isinstance(when, str | Mapping) or not isinstance(when, Iterable):
        raise InputError(f'`when` is {when!r}. Write a list, as in ["edge_sit", "not caregiver"].')
    return tuple(Literal.parse(literal) for literal in when)


def check_name(name: object) -> None:
    if not (isinstance(name, str) and IDENTIFIER.fullmatch(name)):
        raise InputError(
            f"{name!r} is not a name: use a-z, 0-9 and _, starting with a letter, "
            f"as in {identifier(str(name))!r}. Your own spelling goes in `label` or `says`."
        )


def _number(key: str, value: object, low: float = -LARGEST_WEIGHT, high: float = LARGEST_WEIGHT) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:
        raise InputError(f"`{key}` is {value!r}. Write a number from {low:g} to {high:g}, without quotes.")
    return float(value) + 0.0  # -0.0 becomes 0.0, so that equal rules export the same bytes


def _check_types(part: object, **types: type) -> None:
    for key, wanted in types.items():
        value = getattr(part, key)
        if value is not None and not isinstance(value, wanted):
            mend = "true or false, without quotes" if wanted is bool else "text in quotes"
            raise InputError(f"`{key}` is {value!r}. Write {mend}.")
