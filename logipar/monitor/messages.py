"""What an alarm says: one line for a pager, and the explanation that its event carries."""

from collections.abc import Sequence
from dataclasses import asdict
from textwrap import shorten
from typing import Any

from logipar import symbolic
from logipar.decide import SEARCH_SECONDS, Decision, Subject
from logipar.errors import UndecidedError
from logipar.monitor.alarms import OpenAlarm
from logipar.reasons import absence, blindness, public_conditions, reason_for
from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.alarms import Condition
from logipar.ruleset.inputs import as_facts
from logipar.ruleset.parts import NOT_WATCHED
from logipar.ruleset.unknown import relevant_unknowns
from logipar.ruleset.words import alarm_label
from logipar.scene import Scene, Shares
from logipar.symbolic.queries.trace import Evidence, Trace
from logipar.text import duration_text, printable

MAX_MESSAGE_LENGTH = 160

_MAX_NAME_LENGTH = 50  # of a room and of a label, so that neither can push the other out
_NOT_WATCHED_LABEL = "NOT WATCHED"
# An alarm names a camera if it has this share in a fact of a supporting rule that is stronger than this.
_MIN_CAMERA_SHARE = 0.1
_MIN_RULE_STRENGTH = 0.1


def describe_alarm(
    rules: RuleSet, room: str | None, condition: Condition, scene: Scene, decision: Decision, faults: Sequence[str]
) -> dict[str, Any]:
    """The words of an `alarm` event, and the evidence behind it. `faults` say in words what has failed."""
    subject = decision.subject(condition.person) or decision.lead
    if condition.name == NOT_WATCHED:
        why = blindness(condition, decision, faults)
        return not_watched_fields(room, why) | {"state": subject.state, "unknown": unknown_facts(rules, subject)}

    alarm = rules.alarm(condition.name)
    label = alarm_label(rules, alarm.name)
    heading = f"{label} (person {condition.person})" if condition.person and len(decision.subjects) > 1 else label
    if alarm.nobody:
        state = subject.state
        why = absence(rules, alarm.name)
    else:
        state = subject.state if subject.state in alarm.state else alarm.state[0]
        reason = reason_for(rules, subject.values, state, alarm.name) if state == subject.state else None
        why = " and ".join(public_conditions(rules, reason)) if reason else ""
    facts = as_facts(rules, subject.values)
    shares = scene.shares_of(subject.person)
    trace = symbolic.why(rules, facts, cameras=shares)
    return {
        "message": pager_message(room, heading, why),
        "state": state,
        "label": label,
        "cameras": _supporting_cameras(rules, shares, trace),
        "unknown": unknown_facts(rules, subject),
        "facts": facts,
        "why": asdict(trace),
        "counterfactual": _counterfactual(rules, facts),
    }


def not_watched_fields(room: str | None, why: str) -> dict[str, Any]:
    return {"message": pager_message(room, _NOT_WATCHED_LABEL, why), "state": NOT_WATCHED, "label": "Not watched"}


def escalation_message(room: str | None, alarm: OpenAlarm) -> str:
    return _one_line(f"NOT ANSWERED: {_own_message(room, alarm)}")


def reminder_message(room: str | None, alarm: OpenAlarm, seconds: float) -> str:
    news = "STILL ON" if alarm.is_answered else "STILL WAITING"
    return _one_line(f"{news} after {duration_text(round(seconds - alarm.raised_at, -1))}: {_own_message(room, alarm)}")


def unknown_facts(rules: RuleSet, subject: Subject) -> list[str]:
    """The names of the unknown facts that matter to the rules."""
    return [rules.fact_names[index] for index in relevant_unknowns(rules, subject.values)]


def _own_message(room: str | None, alarm: OpenAlarm) -> str:
    return alarm.message or pager_message(room, alarm.state, "")  # the first release logged none


def pager_message(room: str | None, heading: str, why: str) -> str:
    """As in `bed7: Someone is on the floor. Why: the person is lying down and not on a bed.`"""
    place = "" if room is None else f"{printable(room)[:_MAX_NAME_LENGTH]}: "
    reason = f" Why: {why.rstrip('.')}." if why else ""
    return _one_line(f"{place}{printable(heading.replace('_', ' '))[:_MAX_NAME_LENGTH]}.{reason}")


def _one_line(text: str) -> str:
    return shorten(printable(text), MAX_MESSAGE_LENGTH, placeholder="...")


def _supporting_cameras(rules: RuleSet, shares: Shares, trace: Trace) -> list[str]:
    facts = []
    for step in trace.steps:
        if step.share > 0 and step.strength > _MIN_RULE_STRENGTH:
            facts += [_deciding_fact(evidence) for evidence in step.literals if not evidence.unknown]
    cameras = set()
    for name in rules.with_inputs(facts, through_windows=True):
        cameras |= {camera for camera, share in shares.get(name, {}).items() if share >= _MIN_CAMERA_SHARE}
    return sorted(cameras)


def _deciding_fact(evidence: Evidence) -> str:
    """A combined fact rests only on the input whose value it takes."""
    if evidence.decided_by is not None:
        return _deciding_fact(evidence.decided_by)
    return Literal.parse(evidence.literal).fact


def _counterfactual(rules: RuleSet, facts: dict[str, float | None]) -> dict[str, Any] | None:
    try:
        counterfactual = symbolic.counterfactual(rules, facts, time_limit=SEARCH_SECONDS)
    except UndecidedError:
        return {"text": "The fewest changes were not found in time. `logipar explain` has longer."}
    except Exception as error:  # the alarm is waiting for the solver, and must go out without it
        return {"text": f"The search for the fewest changes failed ({type(error).__name__})."}
    return None if counterfactual is None else asdict(counterfactual)
