"""An alarm in one line, short enough for a pager or a text message."""

from textwrap import shorten

from logipar.monitor.log.chain import Record
from logipar.ruleset import RuleSet
from logipar.ruleset.words import describe_body
from logipar.symbolic.queries.trace import Trace
from logipar.text import printable

MAX_MESSAGE_LENGTH = 160
_MAX_NAME_LENGTH = 50  # of a room and of a state, so that neither can push the other out
_LEAST_FIRING_STRENGTH = 0.1


def alarm_message(rules: RuleSet, room: str | None, state: str, trace: Trace) -> str:
    """As in `bed7: on floor. Why: the body is down and not (a bed is beneath the body).`"""
    heading = _heading(room, rules.states[rules.state_index(state)].label)
    return _one_line(f"{heading} {_reason(rules, state, trace)}")


def escalation_message(room: str | None, alarm: Record) -> str:
    """`alarm` is a latched alarm. One from an earlier release's log has no message."""
    message = alarm.get("message") or _heading(room, alarm["state"])
    return _one_line(f"NOT ANSWERED: {message}")


def failure_message(room: str, reason: str) -> str:
    return _one_line(f"{_heading(room, 'NOT WATCHED')} {reason}")


def _heading(room: str | None, label: str) -> str:
    state = _cut(label.replace("_", " "), _MAX_NAME_LENGTH)
    if room is None:
        return f"{state}."
    return f"{_cut(room, _MAX_NAME_LENGTH)}: {state}."


def _reason(rules: RuleSet, state: str, trace: Trace) -> str:
    """The conditions of the rule that does most for the state. A pager is not private, so no column is named."""
    firing = [step for step in trace.steps if step.share > 0 and step.strength >= _LEAST_FIRING_STRENGTH]
    if trace.state != state or not firing:
        return ""
    leading = max(firing, key=lambda step: step.share)
    rule = next(rule for rule in rules.rules if rule.name == leading.rule)
    doubt = " Some of this is unknown." if any(literal.unknown for literal in leading.literals) else ""
    public = tuple(literal for literal in rule.when if not _reads_a_column(rules, literal.fact))
    return f"Why: {describe_body(rules, public)}.{doubt}" if public else ""


def _reads_a_column(rules: RuleSet, fact: str) -> bool:
    return any(rules.fact(name).column is not None for name in rules.with_inputs([fact], through_windows=True))


def _one_line(text: str) -> str:
    return shorten(printable(text), MAX_MESSAGE_LENGTH, placeholder="...")


def _cut(name: str, length: int) -> str:
    return printable(name)[:length]
