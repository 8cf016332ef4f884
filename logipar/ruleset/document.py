"""Converts between the TOML tables of a rules file and the parts of a rule set."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo

from logipar.errors import InputError, at
from logipar.ruleset.base import RuleSetBase
from logipar.ruleset.parts import Alarm, Constraints, Fact, Rule, State, Tracking
from logipar.schema import Schema, schema_of
from logipar.toml_text import parse_toml_text, require_format

NEWEST_FORMAT = 3
# The sections whose entries are written [section.NAME].
SECTIONS = ("states", "facts", "rules", "alarms")


def _table_of(part: type) -> PlainValidator:
    """Read [KEY] as one `part`."""

    def read(table: object, info: ValidationInfo) -> Any:
        with at(f"[{info.field_name}]"):
            return part(**dict(schema_of(part).from_user(table)))

    return PlainValidator(read)


def named_tables_of(part: type) -> PlainValidator:
    """Read each [KEY.NAME] as one `part`, whose first field is `name`."""

    def read(tables: object, info: ValidationInfo) -> list[Any]:
        section = info.field_name
        if not isinstance(tables, dict):
            raise InputError(f"`{section}` must hold tables. Write each entry as [{section}.NAME].")
        parts = []
        for name, table in tables.items():
            with at(f"[{section}.{name}]"):
                parts.append(part(name, **dict(schema_of(part).from_user(table))))
        return parts

    return PlainValidator(read)


class _RulesFile(Schema):
    format: int
    states: Annotated[Sequence[State], named_tables_of(State)] = ()
    facts: Annotated[Sequence[Fact], named_tables_of(Fact)] = ()
    rules: Annotated[Sequence[Rule], named_tables_of(Rule)] = ()
    alarms: Annotated[Sequence[Alarm], named_tables_of(Alarm)] = ()
    constraints: Annotated[Constraints, _table_of(Constraints)] = Constraints()
    tracking: Annotated[Tracking, _table_of(Tracking)] = Tracking()


def parse(text: str) -> dict[str, Any]:
    """Read the text of a rules file into the arguments of `RuleSet`."""
    tables = parse_toml_text(text)
    require_format(tables.get("format"), NEWEST_FORMAT)
    arguments = dict(_RulesFile.from_user(tables))
    del arguments["format"]
    constraints = arguments.pop("constraints")
    return arguments | vars(constraints)


def stated_tracking(text: str) -> dict[str, Any] | None:
    """Return the [tracking] table of a rules file as it was written, or None if there is none."""
    return parse_toml_text(text).get("tracking")


def states_its_format(text: str) -> bool:
    """Whether the format line of a rules file gives the oldest format that has all of its keys."""
    tables = parse_toml_text(text)
    return tables["format"] == _oldest_format(tables)


def unparse(rules: RuleSetBase) -> dict[str, Any]:
    """Return the TOML tables of a rule set.

    The fingerprint hashes these, so the order of the keys must not change. Defaults are left out, so that a key
    added to the format later changes no fingerprint.
    """
    tracking = _tracking_table(rules.tracking)
    tables: dict[str, Any] = {
        "format": None,
        "states": {state.name: _state_table(state) for state in rules.states},
        "facts": {fact.name: _fact_table(fact) for fact in rules.facts},
        "rules": {rule.name: _rule_table(rule, rules.state_names) for rule in rules.rules},
    }
    if rules.alarms:
        tables["alarms"] = {alarm.name: _alarm_table(alarm) for alarm in rules.alarms}
    if tracking:
        tables["tracking"] = tracking
    tables["constraints"] = _constraints_table(rules)
    tables["format"] = _oldest_format(tables)
    return tables


def unparse_for_saving(rules: RuleSetBase) -> dict[str, Any]:
    """Like `unparse`, but a [tracking] table in the source keeps all of its keys, even those at their defaults."""
    tables = unparse(rules)
    stated = stated_tracking(rules.source)
    if stated is not None:
        tables["tracking"] = _tracking_table(rules.tracking, keep_defaults=stated.keys())
        tables["format"] = _oldest_format(tables)
    return tables


def _oldest_format(tables: Mapping[str, Any]) -> int:
    """A file that uses nothing new is written in a format that earlier releases read."""
    facts = tables.get("facts", {})
    remembers = any(key.startswith("remember") for key in tables.get("tracking", {}))
    if tables.get("alarms") or remembers or any("says_not" in fact for fact in facts.values()):
        return 3
    has_new_facts = any(_is_format_2_fact(fact, facts) for fact in facts.values())
    return 2 if has_new_facts or "wait_at_start" in tables.get("tracking", {}) else 1


def _is_format_2_fact(fact: Mapping[str, Any], facts: Mapping[str, Any]) -> bool:
    """Format 1 has no codes, durations or combined facts, and no window over a negation or over another window."""
    watched = fact.get("recently", fact.get("held"))
    if watched is None:
        return any(key in fact for key in ("any", "all", "code", "unit"))
    return watched not in facts or "seconds" in facts[watched]


def _values_other_than_defaults(part: State | Fact | Rule | Alarm) -> dict[str, Any]:
    keys = dataclasses.fields(part)[1:]  # the name stands in the header
    return {key.name: getattr(part, key.name) for key in keys if getattr(part, key.name) != key.default}


def _state_table(state: State) -> dict[str, Any]:
    table = _values_other_than_defaults(state)
    if state.label == state.name:
        del table["label"]
    return table


def _fact_table(fact: Fact) -> dict[str, Any]:
    table = _values_other_than_defaults(fact)
    return {key: list(value) if isinstance(value, tuple) else value for key, value in table.items()}


def _rule_table(rule: Rule, state_names: tuple[str, ...]) -> dict[str, Any]:
    table = _values_other_than_defaults(rule)
    table["when"] = [str(literal) for literal in rule.when]
    table["weights"] = {state: rule.weights[state] for state in state_names if state in rule.weights}
    return table


def _alarm_table(alarm: Alarm) -> dict[str, Any]:
    table = _values_other_than_defaults(alarm)
    for key, value in table.items():
        if isinstance(value, tuple):
            is_one_state = key in ("state", "nobody") and len(value) == 1
            table[key] = value[0] if is_one_state else list(map(str, value))
    return table


def _tracking_table(tracking: Tracking, keep_defaults: Collection[str] = ()) -> dict[str, Any]:
    defaults = dataclasses.asdict(Tracking())
    table = {
        key: value
        for key, value in dataclasses.asdict(tracking).items()
        if value != defaults[key] or key in keep_defaults
    }
    if "unlikely" in table:
        table["unlikely"] = [list(pair) for pair in tracking.unlikely]
    return table


def _constraints_table(rules: RuleSetBase) -> dict[str, Any]:
    table = {}
    if rules.at_most_one:
        table["at_most_one"] = [list(group) for group in rules.at_most_one]
    if rules.implies:
        table["implies"] = [[str(premise), str(consequence)] for premise, consequence in rules.implies]
    return table
