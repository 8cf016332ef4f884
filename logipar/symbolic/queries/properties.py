"""Safety properties, and the TOML file that holds them."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated

from pydantic import WrapValidator

from logipar.errors import InputError, at
from logipar.files import read_text, write_text
from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.document import named_tables_of
from logipar.ruleset.parts import LITERALS, Seconds, check_name
from logipar.ruleset.validation import require_declared, require_declared_literals
from logipar.schema import ListOf, Schema, check_fields, read_as
from logipar.symbolic.solver.premises import Premises
from logipar.toml_text import parse_toml_text, require_format

_NEWEST_FORMAT = 2  # it adds the timed properties, `unknown`, and lists of states

_States = Annotated[
    str | Sequence[str],
    read_as(ListOf[str], 'Write a list of states, as in ["one", "other"], or one state.'),
    WrapValidator(lambda given, read_list: given if isinstance(given, str) else read_list(given)),
]
_Facts = Annotated[Sequence[str], read_as(ListOf[str], 'Write a list of facts, as in ["one", "other"].')]


@dataclass(frozen=True)
class Property:
    """What follows from the premises in `when`, even if the facts in `unknown` are unknown.

    The state is `always` one of some states, or `never`. Or, once the premises have held for so many seconds, the
    alarm is on (`alarm_within`) or off (`quiet_within`).
    """

    name: str
    when: Annotated[Iterable[str | Literal], LITERALS] = ()
    always: _States | None = None
    never: _States | None = None
    _: KW_ONLY
    alarm_within: Seconds | None = None
    quiet_within: Seconds | None = None
    unknown: _Facts = ()

    def __post_init__(self) -> None:
        check_name(self.name)
        check_fields(self)
        claims = [self.always, self.never, self.alarm_within, self.quiet_within]
        if sum(claim is not None for claim in claims) != 1:
            raise InputError("Give exactly one of `always`, `never`, `alarm_within` and `quiet_within`.")
        for key in ("always", "never"):
            if getattr(self, key) == ():
                raise InputError(f"`{key}` is empty. Name a state, or list some.")

    @property
    def premises(self) -> tuple[Literal, ...]:
        return tuple(map(Literal.parse, self.when))

    @property
    def seconds(self) -> float | None:
        """The time that a timed property allows."""
        return self.quiet_within if self.alarm_within is None else self.alarm_within

    @property
    def has_soft_form(self) -> bool:
        """Whether it can be proved for soft facts: only a single state's lead is least at a corner."""
        return self.always is not None and len(set(self._state_names)) == 1

    def premises_in(self, rules: RuleSet) -> Premises:
        """Raise if the property names a fact that the rules do not declare."""
        require_declared_literals(self.premises, rules.fact_names)
        require_declared("fact", self.unknown, rules.fact_names)
        return Premises.of(rules, self.premises, self.unknown)

    def named_states(self, rules: RuleSet) -> list[int]:
        """The indices of the states in `always` or `never`. Raise if one is not declared."""
        return list(dict.fromkeys(rules.state_index(state) for state in self._state_names))

    def allowed_states(self, rules: RuleSet) -> list[int]:
        """The states that agree with the property. For a timed one, those that lead to the alarm it asks for."""
        if self.seconds is not None:
            is_alarm = self.alarm_within is not None
            return [index for index, state in enumerate(rules.states) if bool(state.alarm) == is_alarm]
        named = self.named_states(rules)
        return [index for index in range(len(rules.states)) if (index in named) == (self.always is not None)]

    @property
    def _state_names(self) -> Sequence[str]:
        named = self.never if self.always is None else self.always
        return [named] if isinstance(named, str) else named or ()


class _PropertiesFile(Schema):
    format: int = 1
    properties: Annotated[Sequence[Property], named_tables_of(Property)] = ()


def load_properties(path: str | PathLike[str]) -> list[Property]:
    """Read a file of [properties.NAME] tables."""
    text = read_text(Path(path))
    with at(path):
        tables = parse_toml_text(text)
        require_format(tables.get("format", 1), _NEWEST_FORMAT)
        properties = list(_PropertiesFile.from_user(tables).properties)
        if not properties:
            raise InputError("there are no properties. Add one as [properties.NAME].")
    return properties


def save_properties(properties: Sequence[Property], path: Path) -> None:
    """Write a file that `load_properties` reads, in the oldest format that can hold them."""
    import tomlkit

    tables = {claim.name: _stored(claim) for claim in properties}
    version = 1 if all(map(_is_of_format_1, properties)) else _NEWEST_FORMAT
    write_text(path, tomlkit.dumps({"format": version, "properties": tables}))


def _stored(claim: Property) -> dict[str, object]:
    keys = ("always", "never", "alarm_within", "quiet_within")
    stored = {"when": [str(literal) for literal in claim.premises], **{key: getattr(claim, key) for key in keys}}
    stored["unknown"] = list(claim.unknown) or None
    return {key: value for key, value in stored.items() if value is not None}


def _is_of_format_1(claim: Property) -> bool:
    return isinstance(claim.always or claim.never, str) and not claim.unknown
