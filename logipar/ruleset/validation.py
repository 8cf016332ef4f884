"""Checks across the parts of a rule set: every name is declared, and declared once."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from logipar.errors import InputError, at, suggest
from logipar.limits import require_within
from logipar.ruleset.columns import read_cell
from logipar.ruleset.parts import Fact

if TYPE_CHECKING:
    from logipar.ruleset.ruleset import RuleSet


def check_references(rules: "RuleSet") -> None:
    if len(rules.states) < 2:
        raise InputError("there must be at least two states. Add one as [states.NAME].")
    _check_size(rules)
    _require_unique("state", rules.state_names)
    _require_unique("label", [state.label for state in rules.states])
    _require_unique("fact", rules.fact_names)
    _require_unique("rule", [rule.name for rule in rules.rules])
    for fact in rules.facts:
        with at(f"[facts.{fact.name}]"):
            _check_definition(rules, fact)
    for rule in rules.rules:
        with at(f"[rules.{rule.name}]"):
            require_declared("fact", [literal.fact for literal in rule.when], rules.fact_index)
            require_declared("state", rule.weights, rules.state_names)
    with at("[tracking]"):
        require_declared("state", [name for pair in rules.tracking.unlikely for name in pair], rules.state_names)
    with at("[constraints]"):
        for group in [*rules.at_most_one, *([literal.fact for literal in pair] for pair in rules.implies)]:
            require_declared("fact", group, rules.fact_index)
            _require_unique("fact", group)


def require_declared(kind: str, names: Iterable[str], declared: Collection[str]) -> None:
    for name in names:
        if not isinstance(name, str) or name not in declared:
            raise InputError(f"{name!r} is not a declared {kind}. {suggest(name, declared)}")


def _check_size(rules: "RuleSet") -> None:
    for what in ("states", "facts", "rules"):
        require_within(what, len(getattr(rules, what)), "Use fewer; in training, fewer labels or columns.")
    windows = Counter(fact.watches for fact in rules.facts if fact.watches)
    sizes = [*map(len, [*rules.at_most_one, *rules.implies, *rules.columns.values()]), *windows.values()]
    pairs = sum(size * (size - 1) // 2 for size in sizes)
    require_within("pairs of facts tied by constraints, a column or a window", pairs, "Use smaller groups.")


def _require_unique(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"the {kind} {name!r} stands {count} times. Rename or remove all but one.")


def _check_definition(rules: "RuleSet", fact: Fact) -> None:
    if fact.watches is not None:
        require_declared("fact", [fact.watches], rules.fact_index)
        if rules.facts[rules.fact_index[fact.watches]].watches is not None:
            raise InputError(f"{fact.watches!r} is itself a window. Watch a supplied or a column fact.")
    if fact.equals is not None:
        wanted = read_cell(fact.equals)
        if wanted is None:
            raise InputError(f"{fact.equals!r} marks an empty cell. Write missing = true.")
        if isinstance(wanted, str) and any(peer.above is not None for peer in rules.columns[str(fact.column)]):
            raise InputError(f"column {fact.column!r} has thresholds, so it cannot equal the text {wanted!r}.")
