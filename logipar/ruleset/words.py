"""Facts and rules in the user's own words."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from logipar.ruleset.parts import Fact, Literal, Rule
from logipar.text import number_text, printable

if TYPE_CHECKING:
    from logipar.ruleset.ruleset import RuleSet


def cell_text(value: object) -> str:
    if value is None:
        return "empty"
    if isinstance(value, bool):
        return str(value).lower()
    return number_text(value) if isinstance(value, float) else printable(str(value))


def describe_literal(rules: "RuleSet", literal: Literal) -> str:
    fact = rules.facts[rules.fact_index[literal.fact]]
    if fact.says:
        words = printable(fact.says)
    elif fact.column is not None:
        return _describe_column_test(fact, literal.negated)
    elif fact.watches is not None:
        span = "at some time in" if fact.recently else "throughout"
        words = f"{describe_literal(rules, Literal(fact.watches))} {span} the last {fact.seconds:g} s"
    else:
        words = fact.name
    if not literal.negated:
        return words
    return f"not ({words})" if " " in words else f"not {words}"


def describe_body(rules: "RuleSet", body: tuple[Literal, ...]) -> str:
    return " and ".join(describe_literal(rules, literal) for literal in body) or "always"


def describe_weights(rules: "RuleSet", rule: Rule) -> str:
    weighted = [(state.label, rule.weights.get(state.name, 0.0)) for state in rules.states]
    weighted.sort(key=lambda pair: -pair[1])
    return ", ".join(f"{printable(label)} {signed(weight)}" for label, weight in weighted if weight) or "nothing"


def describe_rules(rules: "RuleSet", remarks: Mapping[str, str] | None = None) -> str:
    """The whole rule set as a page, with an optional remark under each named rule."""
    starts = [
        f"{printable(state.label)}{' (alarm)' if state.alarm else ''} {signed(state.bias)}" for state in rules.states
    ]
    lines = [f"Scores start at: {', '.join(starts)}. The highest score wins."]
    for rule in rules.rules:
        lines += ["", f"{rule.name}{' (locked)' if rule.locked else ''}"]
        phrases = [describe_literal(rules, literal) for literal in rule.when] or ["always"]
        lines += [f"  {'and ' if index else 'if  '} {phrase}" for index, phrase in enumerate(phrases)]
        lines.append(f"  then {describe_weights(rules, rule)}")
        if remarks and rule.name in remarks:
            lines.append(f"  ({remarks[rule.name]})")
    if not rules.rules:
        lines += ["", "There are no rules."]
    constraints = [f"At most one of: {', '.join(group)}." for group in rules.at_most_one]
    constraints += [f"{premise} implies {consequence}." for premise, consequence in rules.implies]
    return "\n".join([*lines, "", *constraints] if constraints else lines)


def signed(number: float) -> str:
    return f"{'+' if number > 0 else ''}{number_text(number)}"


def _describe_column_test(fact: Fact, negated: bool) -> str:
    column, negation = printable(str(fact.column)), "not " if negated else ""
    if fact.above is not None:
        return f"{column} {negation}above {number_text(fact.above)}"
    return f"{column} is {negation}{cell_text(fact.equals)}"
