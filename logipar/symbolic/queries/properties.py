"""Safety properties, and the TOML file that holds them."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated

from pydantic import WrapValidator

from logipar.errors import InputError, at
from logipar.files import read_text, write_text
from logipar.ruleset import Alarm, Literal, RuleSet
from logipar.ruleset.document import named_tables_of
from logipar.ruleset.parts import LITERALS, Seconds, check_name
from logipar.ruleset.validation import require_declared, require_declared_literals
from logipar.schema import ListOf, Schema, check_fields, read_as
from logipar.symbolic.solver.premises import Premises
from logipar.toml_text import parse_toml_text, require_format

_NEWEST_FORMAT = 3  # 2 adds the timed properties, `unknown`, and lists of states. 3 adds `alarm`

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
    alarm is on (`alarm_within`) or off (`quiet_within`). That is the one named by `alarm`, or else any enabled alarm
    about a person.
    """

    name: str
    when: Annotated[Iterable[str | Literal], LITERALS] = ()
    always: _States | None = None
    never: _States | None = None
    _: KW_ONLY
    alarm_within: Seconds | None = None
    quiet_within: Seconds | None = None
    unknown: _Facts = ()
    alarm: str | None = None

    def __post_init__(self) -> None:
        check_name(self.name)
        check_fields(self)
        claims = [self.always, self.never, self.alarm_within, self.quiet_within]
        if sum(claim is not None for claim in claims) != 1:
            raise InputError("Give exactly one of `always`, `never`, `alarm_within` and `quiet_within`.")
        for key in ("always", "never"):
            if getattr(self, key) == ():
                raise InputError(f"`{key}` is empty. Name a state, or list some.")
        if self.alarm is not None and self.seconds is None:
            raise InputError("`alarm` belongs to `alarm_within` or `quiet_within`. Add one of those, or remove it.")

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

    def alarms_in(self, rules: RuleSet) -> list[Alarm]:
        """The alarms that a timed property is about. One with hours is not sure to come, unless it is named."""
        if self.alarm is not None:
            return [rules.alarm(self.alarm)]
        of_people = [alarm for alarm in rules.enabled_alarms if alarm.state]
        return [alarm for alarm in of_people if self.alarm_within is None or alarm.between is None]

    def allowed_states(self, rules: RuleSet) -> list[int]:
        """The states that agree with the property. For a timed one, those that lead to the alarm it asks for."""
        if self.seconds is not None:
            is_wanted = self.alarm_within is not None
            raising = {name for alarm in self._deciding_alarms(rules) for name in _raising_states(rules, alarm)}
            return [index for index, name in enumerate(rules.state_names) if (name in raising) == is_wanted]
        named = self.named_states(rules)
        return [index for index in range(len(rules.states)) if (index in named) == (self.always is not None)]

    def _deciding_alarms(self, rules: RuleSet) -> list[Alarm]:
        """Those whose state decides the property, as far as the premises show that without a solver."""
        alarms = self.alarms_in(rules)
        if self.alarm_within is None:
            ruled_out = {literal.opposite() for literal in self.premises if literal.fact not in self.unknown}
            return [alarm for alarm in alarms if ruled_out.isdisjoint(alarm.when)]
        in_time = [alarm for alarm in alarms if alarm not in rules.alarms or alarm.delay <= self.alarm_within]
        return [alarm for alarm in in_time if set(alarm.when) <= set(self.premises)] or in_time

    @property
    def _state_names(self) -> Sequence[str]:
        named = self.never if self.always is None else self.always
        return [named] if isinstance(named, str) else named or ()


def _raising_states(rules: RuleSet, alarm: Alarm) -> Sequence[str]:
    return alarm.state or [name for name in rules.state_names if name not in alarm.nobody]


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
    version = max(map(_oldest_format, properties), default=1)
    write_text(path, tomlkit.dumps({"format": version, "properties": tables}))


def _stored(claim: Property) -> dict[str, object]:
    keys = ("always", "never", "alarm", "alarm_within", "quiet_within")
    stored = {"when": [str(literal) for literal in claim.premises], **{key: getattr(claim, key) for key in keys}}
    stored["unknown"] = list(claim.unknown) or None
    return {key: value for key, value in stored.items() if value is not None}


def _oldest_format(claim: Property) -> int:
    if claim.alarm is not None:
        return 3
    return 1 if isinstance(claim.always or claim.never, str) and not claim.unknown else 2
