"""Checks across the parts of a rule set: it is within the limits, and every name is declared exactly once."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from graphlib import CycleError

from logipar.errors import InputError, at, suggest
from logipar.limits import require_within
from logipar.ruleset.base import RuleSetBase
from logipar.ruleset.columns import cell_kind, read_cell
from logipar.ruleset.parts import NOT_WATCHED, Fact, Literal
from logipar.spelling import closest_name


def check_rule_set(rules: RuleSetBase) -> None:
    """Raise an InputError for the first mistake, with the table that it is in."""
    if len(rules.states) < 2:
        raise InputError("there must be at least two states. Add one as [states.NAME].")
    _check_size(rules)
    _require_unique("state", rules.state_names)
    _require_unique("label", [state.label for state in rules.states])
    _require_unique("fact", rules.fact_names)
    _require_unique("rule", [rule.name for rule in rules.rules])
    for fact in rules.facts:
        with at(f"[facts.{fact.name}]"):
            require_declared_literals(fact.inputs, rules.fact_index)
            _check_equals(rules, fact)
            _check_codes_and_durations(rules, fact)
    _check_levels(rules)
    for rule in rules.rules:
        with at(f"[rules.{rule.name}]"):
            require_declared_literals(rule.when, rules.fact_index)
            require_declared("state", rule.weights, rules.state_names)
    _check_alarms(rules)
    with at("[tracking]"):
        for change in rules.tracking.unlikely:
            require_declared("state", change, rules.state_names)
    with at("[constraints]"):
        for group in rules.at_most_one:
            require_declared("fact", group, rules.fact_index)
            _require_unique("fact", group)
        for pair in rules.implies:
            require_declared_literals(pair, rules.fact_index)
            _require_unique("fact", [literal.fact for literal in pair])


def require_declared(kind: str, names: Iterable[str], declared: Collection[str]) -> None:
    for name in names:
        if not isinstance(name, str) or name not in declared:
            raise InputError(f"{name!r} is not a declared {kind}. {suggest(name, declared)}")


def require_declared_literals(literals: Iterable[Literal], facts: Collection[str]) -> None:
    for literal in literals:
        if literal.fact in facts:
            continue
        closest = closest_name(literal.fact, facts)
        if closest:
            meant = Literal(closest.name, negated=literal.negated != closest.is_opposite)
            mend = f"Did you mean {str(meant)!r}?"
        else:
            mend = suggest(literal.fact, facts)
        raise InputError(f"{literal.fact!r} is not a declared fact. {mend}")


def _require_unique(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"the {kind} {name!r} stands {count} times. Rename or remove all but one.")


def _check_alarms(rules: RuleSetBase) -> None:
    require_within("alarms", len(rules.alarms), "Use fewer.")
    for alarm in rules.alarms:
        with at(f"[alarms.{alarm.name}]"):
            if alarm.name == NOT_WATCHED:
                raise InputError("that alarm is built in. Choose another name.")
            if any(state.alarm and state.name == alarm.name for state in rules.states):
                raise InputError("the state of that name has `alarm = true`, which is an alarm already. Keep one.")
            require_declared("state", [*alarm.state, *alarm.nobody], rules.state_names)
            require_declared_literals(alarm.when, rules.fact_index)
    _require_unique("alarm", [alarm.name for alarm in rules.alarms])


def _check_size(rules: RuleSetBase) -> None:
    mend = "Use fewer; in training, fewer labels or columns."
    require_within("states", len(rules.states), mend)
    require_within("facts", len(rules.facts), mend)
    require_within("rules", len(rules.rules), mend)

    # Any two facts of one group can give an exclusion.
    group_sizes = [len(group) for group in [*rules.at_most_one, *rules.implies, *rules.columns.values()]]
    windows_per_fact = Counter(fact.watches for fact in rules.facts if fact.watches)
    group_sizes += windows_per_fact.values()
    pairs = sum(math.comb(size, 2) for size in group_sizes)
    require_within("pairs of facts tied by constraints, a column or a window", pairs, "Use smaller groups.")


def _check_levels(rules: RuleSetBase) -> None:
    try:
        derived = rules.derived_facts
    except CycleError as error:
        circle = error.args[1][::-1]
        raise InputError(
            f"[facts.{circle[0]}]: it is made from itself: {' from '.join(circle)}. Take one of these out."
        ) from None
    levels: dict[str, int] = {}
    for fact in derived:
        levels[fact.name] = 1 + max(levels.get(literal.fact, 0) for literal in fact.inputs)
        with at(f"[facts.{fact.name}]"):
            require_within("levels of facts made from other facts", levels[fact.name], "Merge some of them.")


def _check_equals(rules: RuleSetBase, fact: Fact) -> None:
    if fact.equals is None:
        return
    cell = read_cell(fact.equals)
    if cell is None:
        raise InputError(f"{fact.equals!r} marks an empty cell. Write missing = true.")
    same_column = rules.columns[str(fact.column)]
    if isinstance(cell, str) and any(other.above is not None for other in same_column):
        raise InputError(f"column {fact.column!r} has thresholds, so it cannot equal the text {cell!r}.")


def _check_codes_and_durations(rules: RuleSetBase, fact: Fact) -> None:
    kind = cell_kind(fact)
    if kind not in ("codes", "durations"):
        return
    if kind == "codes" and read_cell(fact.code) is None:
        raise InputError(f"{fact.code!r} marks an empty cell. Write missing = true.")
    for other in rules.columns[str(fact.column)]:
        if not other.missing and cell_kind(other) != kind:
            keys = "`code`" if kind == "codes" else "`above` and `unit`"
            raise InputError(f"it reads column {fact.column!r} as {kind}, so {other.name} must too. Give it {keys}.")
