"""Why a logged alarm was raised: what `explain` says about its moment, and what became of it."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from logipar.errors import InputError, at
from logipar.evaluation.explanation import Explanation, Questions, explain_scene
from logipar.monitor.log.chain import Event, Record
from logipar.monitor.log.event_lines import EventLine, file_event_lines, folder_event_lines, record_at
from logipar.monitor.log.folder import FINGERPRINT_DIGITS, find_rules, other_rules_problem
from logipar.monitor.log.history import PastAlarm, past_alarms
from logipar.monitor.log.reading import require_day_files
from logipar.monitor.log.records import ImpossibleRecordError, all_events
from logipar.ruleset import RuleSet
from logipar.ruleset.columns import read_cell
from logipar.ruleset.inputs import as_scene
from logipar.ruleset.parts import NOT_WATCHED
from logipar.ruleset.policy import with_policy
from logipar.ruleset.words import describe_alarm
from logipar.text import printable

_ALARMS_LISTED = 10


class _Raising(NamedTuple):
    """An alarm's event, and where it stands."""

    event: Event
    line: EventLine
    run: Record | None  # its start record, or what its day record has of that


def explain_alarm(rules: RuleSet, log: Path, alarm_id: str | None, questions: Questions) -> Explanation:
    """Under the rules that raised it, which may be a copy beside the log."""
    lines = list(folder_event_lines(require_day_files(log))) if log.is_dir() else file_event_lines(log)
    alarms = past_alarms(line.record for line in lines)
    if alarm_id is None or alarm_id not in alarms:
        raise InputError(_no_such_alarm(log, alarm_id, alarms))
    event, line, run = next(raising for raising in _raisings(lines) if raising.event["id"] == alarm_id)
    moment = line.record
    place = f"{line.path}, line {moment['line']}"
    if event.get("name") == NOT_WATCHED:  # no rule raised it
        story = "\n".join(map(printable, _story(alarms[alarm_id], event, moment)))
        explanation = Explanation()
        explanation.add("alarm", asdict(alarms[alarm_id]), [story])
        return explanation
    if moment["type"] != "moment":
        raise InputError(f"{place}: the moment of this alarm was lost to a full disk. The line still has its reasons.")
    if run is None:
        raise ImpossibleRecordError(line.path, moment["line"], "no start record comes before it")
    logged_rules = find_rules(run["fingerprint"], [rules], line.path)
    if logged_rules is None:
        raise InputError(f"{place}: {other_rules_problem(run['fingerprint'], rules)} Give those as MODEL.")

    with at(place):
        facts = event.get("facts") or moment["facts"]
        states = {person: state for person, state, _ in moment.get("subjects", ())}
        state = states.get(event.get("person"), moment["state"])
        scene = as_scene(logged_rules, facts)
        derived = logged_rules.classify(facts)
        if derived != state:
            raise InputError(f"its state is {state}, and the rules give {derived}. Run `logipar replay`.")
    cells = {**run["columns"], **moment.get("columns", {})}
    empty_columns = {name for name, cell in cells.items() if read_cell(cell) is None}
    explanation = explain_scene(logged_rules, scene, {}, empty_columns, questions)

    heading = _story(alarms[alarm_id], event, moment)
    in_force = with_policy(logged_rules, run.get("policy", {}))
    heading += [describe_alarm(in_force, alarm) for alarm in in_force.alarms if alarm.name == event.get("name")]
    if logged_rules is not rules:
        fingerprint = logged_rules.fingerprint[:FINGERPRINT_DIGITS]
        heading.append(f"It was raised under other rules than the model's, {fingerprint}. They are used here.")
    explanation.paragraphs.insert(0, "\n".join(map(printable, heading)))
    explanation.answers |= {
        "alarm": asdict(alarms[alarm_id]),
        "file": str(line.path),
        "line": moment["line"],
        "time": moment["time"],
        "fingerprint": logged_rules.fingerprint,
    }
    return explanation


def _raisings(lines: list[EventLine]) -> Iterator[_Raising]:
    path = None
    run = None
    for line in lines:
        if line.path != path:
            path = line.path
            run = _run_at_beginning(path)
        if line.record["type"] == "start":
            run = line.record.get("run", line.record)
        for event in all_events(line.record):
            if event["event"] == "alarm":
                yield _Raising(event, line, run)


def _run_at_beginning(path: Path) -> Record | None:
    with path.open("rb") as file:
        first = record_at(file, 0)
    return first["run"] if first and first["type"] == "day" else None


def _story(alarm: PastAlarm, event: Event, moment: Record) -> list[str]:
    lines = [f"Alarm {alarm.id}, at {alarm.clock}: {alarm.message}"]
    if event.get("cameras"):
        lines.append(f"Seen by: {', '.join(event['cameras'])}.")
    for camera, reason in moment.get("absent", {}).items():
        lines.append(f"Camera {camera} was absent: {reason}.")
    if moment.get("stale"):
        lines.append(f"Stale sensors: {', '.join(moment['stale'])}.")
    if alarm.ended:
        lines.append(f"It ended at {alarm.ended}.")
    if alarm.escalated:
        lines.append("It was escalated.")
    if alarm.acknowledged is None:
        return [*lines, "Nobody has acknowledged it."]
    who = f" by {alarm.who}" if alarm.who else ""
    outcome = f", as {alarm.first_outcome}" if alarm.first_outcome else ""
    note = f" Note: {alarm.note}" if alarm.note else ""
    lines.append(f"It was acknowledged{who} at {alarm.acknowledged}{outcome}.{note}")
    corrections = [answer for answer in alarm.answers if answer.event == "outcome_corrected"]
    return [*lines, *(f"{each.who} corrected that to {each.outcome} at {each.clock}." for each in corrections)]


def _no_such_alarm(log: Path, alarm_id: str | None, alarms: dict[str, PastAlarm]) -> str:
    if not alarms:
        return f"{log} holds no alarm to explain."
    if alarm_id is None:
        problem = f"{log} is an audit log. Choose an alarm with --alarm ID."
    else:
        problem = f"{log} holds no alarm {alarm_id!r}. Check the id and the room, and that its day is still kept."
    newest = islice(reversed(alarms.values()), _ALARMS_LISTED)
    listed = [printable(f"  {alarm.id}  {alarm.clock}  {alarm.name}") for alarm in newest]
    return "\n".join([f"{problem} The newest are:", *listed])
