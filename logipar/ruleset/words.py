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
    doubt = rules.doubts.get(literal.fact)
    return _plain_words(rules, literal) + (f" [{doubt}]" if doubt else "")


def describe_doubts(rules: "RuleSet") -> list[str]:
    """A sentence for each kind of doubt about the facts that the rules use."""
    reasons = {
        "ungrounded": "No labels tied {} to a meaning.",
        "drifted": "The cameras' {} did not match the labels of that name.",
    }
    doubted = {
        doubt: [name for name, its in rules.doubts.items() if its == doubt and name in rules.used_facts]
        for doubt in reasons
    }
    return [f"[{doubt}] {reasons[doubt].format(', '.join(names))}" for doubt, names in doubted.items() if names]


def describe_tracking(rules: "RuleSet") -> list[str]:
    tracking, lines = rules.tracking, []
    if tracking.delay:
        lines.append(f"The tracked state follows a new state after {tracking.delay:g} s.")
    if tracking.unlikely and tracking.unlikely_delay > tracking.delay:
        changes = ", ".join(f"{old} to {new}" for old, new in tracking.unlikely)
        lines.append(f"These changes are unlikely, and take {tracking.unlikely_delay:g} s: {changes}.")
    waits = [
        tracking.wait(old.name, new.name) for old in rules.states if not old.alarm for new in rules.states if new.alarm
    ]
    if len(waits) > 0 and max(*waits, tracking.release) > 0:
        outlasting = f", and outlasts its state by {tracking.release:g} s" if tracking.release else ""
        lines.append(f"An alarm is delayed by at most {max(waits):g} s{outlasting}.")
    return lines


def _plain_words(rules: "RuleSet", literal: Literal) -> str:
    fact = rules.facts[rules.fact_index[literal.fact]]
    if fact.says:
        words = printable(fact.says)
    elif fact.column is not None:
        return _describe_column_test(fact, literal.negated)
    elif fact.watches is not None:
        span = "at some time in" if fact.recently else "throughout"
        words = f"{_plain_words(rules, Literal(fact.watches))} {span} the last {fact.seconds:g} s"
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
    notes = [*constraints, *describe_tracking(rules), *describe_doubts(rules)]
    return "\n".join([*lines, "", *notes] if notes else lines)


def signed(number: float) -> str:
    return f"{'+' if number > 0 else ''}{number_text(number)}"


def _describe_column_test(fact: Fact, negated: bool) -> str:
    column, negation = printable(str(fact.column)), "not " if negated else ""
    if fact.above is not None:
        return f"{column} {negation}above {number_text(fact.above)}"
    return f"{column} is {negation}{cell_text(fact.equals)}"
