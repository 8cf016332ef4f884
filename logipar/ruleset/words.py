"""Describes facts and rules as text, with the user's own labels and wording."""

from collections.abc import Mapping

from logipar.ruleset.base import RuleSetBase
from logipar.ruleset.parts import NOT_WATCHED, Alarm, Fact, Literal, Rule, State
from logipar.ruleset.timeline import state_while_waiting
from logipar.text import duration_text, number_text, printable

_DOUBT_SENTENCES = {
    "ungrounded": "No labels tied {facts} to a meaning.",
    "drifted": "The cameras' {facts} did not match the labels of that name.",
}
# Words that begin a phrase, such as "on a bed", before which a plain "not" reads well.
_PREPOSITIONS = ("on", "in", "at", "near", "beside", "by", "under", "over", "with", "out", "off", "inside", "outside")


def describe_rules(rules: RuleSetBase, remarks: Mapping[str, str] | None = None) -> str:
    """The whole rule set as a page. `remarks` adds a line under each rule that it names."""
    biases = ", ".join(_describe_bias(state) for state in rules.states)
    paragraphs = [f"Scores start at: {biases}. The highest score wins."]
    for rule in rules.rules:
        lines = _rule_lines(rules, rule)
        if remarks and rule.name in remarks:
            lines.append(f"  ({remarks[rule.name]})")
        paragraphs.append("\n".join(lines))
    if not rules.rules:
        paragraphs.append("There are no rules.")
    notes = [
        *describe_combined_facts(rules),
        *_describe_constraints(rules),
        *describe_tracking(rules),
        *(describe_alarm(rules, alarm) for alarm in rules.alarms),
        *describe_doubts(rules),
    ]
    if notes:
        paragraphs.append("\n".join(notes))
    return "\n\n".join(paragraphs)


def describe_body(rules: RuleSetBase, body: tuple[Literal, ...]) -> str:
    if not body:
        return "always"
    return " and ".join(describe_literal(rules, literal) for literal in body)


def describe_literal(rules: RuleSetBase, literal: Literal) -> str:
    """The literal in words, followed by any doubt about its fact."""
    words = _literal_words(rules, literal)
    doubt = rules.doubts.get(literal.fact)
    return f"{words} [{doubt}]" if doubt else words


def describe_weights(rules: RuleSetBase, rule: Rule) -> str:
    """The weights of a rule that are not zero, with the largest first."""
    weighted_states = [state for state in rules.states if rule.weights.get(state.name)]
    if not weighted_states:
        return "nothing"
    weighted_states.sort(key=lambda state: rule.weights[state.name], reverse=True)
    return ", ".join(f"{printable(state.label)} {_signed(rule.weights[state.name])}" for state in weighted_states)


def describe_combined_facts(rules: RuleSetBase) -> list[str]:
    """A sentence that defines each fact made with `any` or `all`."""
    lines = []
    for fact in rules.combined_facts:
        joiner = " or " if fact.takes_maximum else " and "
        definition = joiner.join(describe_literal(rules, literal) for literal in fact.inputs)
        name = f'"{printable(fact.says)}"' if fact.says else fact.name
        lines.append(f"{name} means: {definition}.")
    return lines


def describe_doubts(rules: RuleSetBase) -> list[str]:
    """A sentence for each kind of doubt about the facts that the rules use."""
    lines = []
    for doubt, sentence in _DOUBT_SENTENCES.items():
        names = [name for name in rules.doubts if rules.doubts[name] == doubt and name in rules.used_facts]
        if names:
            lines.append(f"[{doubt}] {sentence.format(facts=', '.join(names))}")
    return lines


def describe_tracking(rules: RuleSetBase) -> list[str]:
    """A sentence for each effect that the tracking settings have."""
    tracking = rules.tracking
    lines = []
    if tracking.delay:
        lines.append(f"The tracked state follows a new state after {tracking.delay:g} s.")
    if tracking.unlikely and tracking.unlikely_delay > tracking.delay:
        changes = ", ".join(f"{old} to {new}" for old, new in tracking.unlikely)
        lines.append(f"These changes are unlikely, and take {tracking.unlikely_delay:g} s: {changes}.")
    alarm_delays = _alarm_delays(rules)
    if alarm_delays and (max(alarm_delays) > 0 or tracking.release > 0):
        release = f", and outlasts its state by {tracking.release:g} s" if tracking.release else ""
        lines.append(f"An alarm is delayed by at most {max(alarm_delays):g} s{release}.")
    waiting = state_while_waiting(rules)
    if alarm_delays and waiting is not None:
        label = printable(rules.states[waiting].label)
        lines.append(f"An alarm waits at the start of a sequence too, and {label} is tracked meanwhile.")
    return lines


def describe_alarm(rules: RuleSetBase, alarm: Alarm) -> str:
    who = "someone is" if alarm.state else "nobody is"
    states = " or ".join(printable(rules.states[rules.state_index(name)].label) for name in alarm.state or alarm.nobody)
    conditions = "".join(f" and {describe_literal(rules, literal)}" for literal in alarm.when)
    delay = f", for {duration_text(alarm.delay)}" if alarm.delay else ""
    hours = f", from {alarm.between[0]} to {alarm.between[1]}" if alarm.between else ""
    switch = "" if alarm.enabled else ", off unless enabled"
    return f"Alarm {alarm.name} ({alarm.priority}{switch}): {who} {states}{conditions}{delay}{hours}."


def alarm_label(rules: RuleSetBase, name: str) -> str:
    """What staff are told of an alarm, as in "Someone is on the floor"."""
    if name == NOT_WATCHED and name not in rules.state_names:
        return "Not watched"
    alarm = rules.alarm(name)
    if alarm not in rules.alarms or (alarm.says is None and tuple(alarm.state) == (name,)):
        return rules.states[rules.state_index(name)].label
    if alarm.says is None:
        return name
    if alarm.says[:1].isupper():
        return alarm.says
    return f"{'Someone' if alarm.state else 'The resident'} {alarm.says}"


def cell_text(value: object) -> str:
    """A table's cell as it is shown to the user."""
    if value is None:
        return "empty"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return number_text(value)
    return printable(str(value))


def _describe_bias(state: State) -> str:
    alarm = " (alarm)" if state.alarm else ""
    return f"{printable(state.label)}{alarm} {_signed(state.bias)}"


def _rule_lines(rules: RuleSetBase, rule: Rule) -> list[str]:
    heading = f"{rule.name} (locked)" if rule.locked else rule.name
    conditions = [describe_literal(rules, literal) for literal in rule.when] or ["always"]
    lines = [heading, f"  if   {conditions[0]}"]
    lines += [f"  and  {condition}" for condition in conditions[1:]]
    lines.append(f"  then {describe_weights(rules, rule)}")
    return lines


def _describe_constraints(rules: RuleSetBase) -> list[str]:
    lines = [f"At most one of: {', '.join(group)}." for group in rules.at_most_one]
    lines += [f"{premise} implies {consequence}." for premise, consequence in rules.implies]
    return lines


def _alarm_delays(rules: RuleSetBase) -> list[float]:
    """The delay of each change from a state without an alarm to a state with one."""
    quiet_states = [state.name for state in rules.states if not state.alarm]
    alarm_states = [state.name for state in rules.states if state.alarm]
    return [rules.tracking.wait(old, new) for old in quiet_states for new in alarm_states]


def _literal_words(rules: RuleSetBase, literal: Literal) -> str:
    fact = rules.fact(literal.fact)
    if literal.negated and fact.says_not:
        return printable(fact.says_not)
    if fact.says:
        return _negation(printable(fact.says)) if literal.negated else printable(fact.says)
    if fact.column is not None:
        return _describe_column_test(fact, literal.negated)
    if not fact.is_window:
        return str(literal)
    (watched,) = fact.inputs
    words = _literal_words(rules, watched.opposite() if literal.negated else watched)
    if rules.fact(watched.fact).is_window:
        words = f"({words})"
    span = "at some time in" if fact.takes_maximum != literal.negated else "throughout"
    return f"{words} {span} the last {fact.seconds:g} s"


def _negation(words: str) -> str:
    first, *others = words.lower().split() or [""]
    is_phrase = not others or first in _PREPOSITIONS
    return f"not {words}" if is_phrase else f"it is not true that {words}"


def _describe_column_test(fact: Fact, negated: bool) -> str:
    column = printable(str(fact.column))
    negation = "not " if negated else ""
    if fact.above is not None:
        unit = f" {fact.unit}" if fact.unit else ""
        return f"{column} {negation}above {number_text(fact.above)}{unit}"
    # A `missing` fact has no `equals`, and None reads as "empty".
    return f"{column} is {negation}{cell_text(fact.code or fact.equals)}"


def _signed(number: float) -> str:
    return f"+{number_text(number)}" if number > 0 else number_text(number)
