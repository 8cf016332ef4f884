"""One alarm, from a minute before it until it ended: what the room showed, why it was raised, and who answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from logipar.errors import InputError, LogiparError
from logipar.monitor.log.chain import BrokenLogError, Event, Record
from logipar.monitor.log.day_summaries import MOST_SECONDS_BETWEEN_MOMENTS
from logipar.monitor.log.derivation import Derivation
from logipar.monitor.log.event_lines import folder_event_lines
from logipar.monitor.log.folder import day_files, files_of_period, find_rules
from logipar.monitor.log.history import PastAlarm, find_alarm
from logipar.monitor.log.old_formats import FIRST_WITH_PEOPLE
from logipar.monitor.log.reading import Entry
from logipar.monitor.log.records import all_events
from logipar.monitor.log.stretch import entries_from
from logipar.reasons import absence, reason_for
from logipar.review.figures import SECONDS_BEFORE, Replay, read_figures
from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.inputs import as_scene
from logipar.ruleset.parts import NOT_WATCHED
from logipar.ruleset.policy import with_policy
from logipar.ruleset.words import describe_literal
from logipar.symbolic.engines.prolog_engine import PrologTimeline
from logipar.text import duration_text, in_words

UNKNOWN = "unknown"

_LONGEST_SHOWN = timedelta(hours=1)  # of the time after it was raised
_MOST_FACTS = 16


class Span(NamedTuple):
    start: datetime
    end: datetime
    value: str


@dataclass
class Incident:
    room: str
    alarm: PastAlarm
    start: datetime  # of the timeline
    end: datetime
    replay: Replay
    is_cut_short: bool = False  # whether the alarm went on after the timeline
    states: list[Span] = field(default_factory=list)  # in words
    alarm_states: list[str] = field(default_factory=list)  # likewise
    facts: dict[str, list[Span]] = field(default_factory=dict)  # by their words; each is yes, no or unknown
    seconds_in_state: float | None = None  # of the alarm's person
    may_be_longer: bool = False  # if its beginning or its end was not seen
    rule: str | None = None
    reasons: Sequence[str] = ()
    counterfactual: str | None = None
    fingerprint: str | None = None
    is_derived: bool = False
    derivation: str = "Its moment is not in the log."


def read_incident(room: str, folder: Path, alarm_id: str, known_rules: Sequence[RuleSet] = ()) -> Incident:
    alarm = find_alarm(folder, alarm_id)
    if alarm is None:
        raise InputError(f"The log of {room} has no such alarm. Its day may no longer be kept.")
    raised = datetime.fromisoformat(alarm.clock)
    start = raised - timedelta(seconds=SECONDS_BEFORE)
    delays = [
        each.delay for rules in known_rules for each in rules.all_alarms if each.name == alarm.name and each.state
    ]
    entries = list(
        _entries_around(folder, alarm, start - min(timedelta(seconds=max(delays, default=0)), _LONGEST_SHOWN))
    )
    moments = [entry.record for entry in entries if entry.record["type"] == "moment"]
    end = max([raised, *map(_time_of, moments)])
    start = max(start, min([raised, *map(_time_of, moments)]))
    incident = Incident(room, alarm, start, end, read_figures(folder, alarm.clock, alarm.id))
    incident.is_cut_short = (datetime.fromisoformat(alarm.ended) if alarm.ended else end) >= raised + _LONGEST_SHOWN
    raising = next((index for index, entry in enumerate(entries) if _raising_event(entry.record, alarm)), None)
    begun = [index for index, entry in enumerate(entries[: (raising or 0) + 1]) if entry.record.get("run")]
    if raising is None or not begun:
        return incident
    run = entries[begun[-1]].record["run"]
    incident.fingerprint = run["fingerprint"]
    rules = find_rules(run["fingerprint"], known_rules, entries[raising].path)
    if rules is None:
        incident.derivation = "The copy of its rules is missing from the log's folder."
        return incident
    rules = with_policy(rules, run["policy"])
    _add_timeline(incident, rules, moments)
    if entries[raising].record["type"] == "moment":
        _add_reasons(incident, rules, entries[raising].record)
        _add_derivation(incident, rules, entries[begun[-1] : raising + 1])
    elif alarm.name == NOT_WATCHED:
        incident.derivation = "No rule raised it: the watching itself had stopped."
    return incident


def _entries_around(folder: Path, alarm: PastAlarm, start: datetime) -> Iterator[Entry]:
    raised = datetime.fromisoformat(alarm.clock)
    files = day_files(folder)
    near = files[files.index(files_of_period(files, raised, raised)[0]) :]
    line = next((line for line in folder_event_lines(near) if _raising_event(line.record, alarm)), None)
    if line is None:
        return
    file = next(file for file in files if file.path == line.path)
    for entry in entries_from(files, file, line.offset, start):
        yield entry
        endings = [event for event in entry.record["events"] if event["event"] == "alarm_ended"]
        if any(event["alarm"] == alarm.id for event in endings) or _time_of(entry.record) >= raised + _LONGEST_SHOWN:
            return


def _raising_event(record: Record, alarm: PastAlarm) -> Event | None:
    return next((event for event in all_events(record) if event["id"] == alarm.id), None)


def _time_of(record: Record) -> datetime:
    return datetime.fromisoformat(record["clock"])


def _add_timeline(incident: Incident, rules: RuleSet, moments: Sequence[Record]) -> None:
    alarm = incident.alarm
    times = list(map(_time_of, moments))
    words = {state.name: in_words(state.label) for state in rules.states}
    states = [_state_of(moment, alarm.person) for moment in moments]
    all_states = _spans(times, [words.get(state, state) if state else None for state in states])
    incident.states = _since(all_states, incident.start)
    facts = [_facts_of(moment, alarm.person) for moment in moments]
    shown = [fact.name for fact in rules.facts if fact.supplied and fact.name in rules.needed_facts]
    for name in shown[:_MOST_FACTS]:
        values = [_yes_or_no(each.get(name)) if state else None for each, state in zip(facts, states, strict=True)]
        incident.facts[in_words(describe_literal(rules, Literal(name)))] = _since(_spans(times, values), incident.start)
    if alarm.name != NOT_WATCHED:
        incident.alarm_states = [words[state] for state in rules.alarm(alarm.name).state]
        _add_time_in_state(incident, all_states)


def _add_time_in_state(incident: Incident, states: Sequence[Span]) -> None:
    """From the start of the span in which it was raised, to the end of the last in any of its states."""
    raised = datetime.fromisoformat(incident.alarm.clock)
    in_state = [span for span in states if span.value in incident.alarm_states]
    before = [span for span in in_state if span.start <= raised]
    if before:
        incident.seconds_in_state = (in_state[-1].end - before[-1].start).total_seconds()
        earlier = [span.value for span in states if span.start < before[-1].start]
        later = [span.value for span in states if span.start >= in_state[-1].end]
        incident.may_be_longer = earlier[-1:] in ([], [UNKNOWN]) or later[:1] in ([], [UNKNOWN])


def _state_of(moment: Record, person: int | None) -> str | None:
    """None if that person is not there."""
    subjects = [subject for subject in moment["subjects"] if person in (None, subject[0])]
    if not subjects:
        return None
    is_guessed = subjects[0] == moment["subjects"][0] and len(moment["possible"]) > 1
    return UNKNOWN if is_guessed else str(subjects[0][1])


def _facts_of(moment: Record, person: int | None) -> Record:
    own = moment["scene"]["people"].get(str(person or moment["subjects"][0][0]), {"facts": {}})
    return moment["scene"]["facts"] | own["facts"]


def _yes_or_no(confidence: float | None) -> str:
    if confidence is None:
        return UNKNOWN
    return "yes" if confidence > 0.5 else "no"


def _spans(times: Sequence[datetime], values: Sequence[str | None]) -> list[Span]:
    """Each value lasts until the next moment, if that comes soon."""
    next_times = [*times[1:], *times[-1:]]
    pieces = []
    for time, next_time, value in zip(times, next_times, values, strict=True):
        is_watched = 0 <= (next_time - time).total_seconds() <= MOST_SECONDS_BETWEEN_MOMENTS
        pieces.append((time, max(time, next_time), value if is_watched else UNKNOWN))
    spans = []
    for value, alike in groupby(pieces, key=lambda piece: piece[2]):
        run = list(alike)
        if value is not None:
            spans.append(Span(run[0][0], run[-1][1], value))
    return spans


def _since(spans: Sequence[Span], start: datetime) -> list[Span]:
    return [span._replace(start=max(span.start, start)) for span in spans if span.end > start]


def _add_reasons(incident: Incident, rules: RuleSet, moment: Record) -> None:
    alarm = incident.alarm
    event = _raising_event(moment, alarm) or {}
    if alarm.name == NOT_WATCHED:
        return
    declared = rules.alarm(alarm.name)
    if declared.nobody:
        incident.reasons = [absence(rules, alarm.name)]
        return
    reason = reason_for(rules, as_scene(rules, event.get("facts") or moment["facts"]), alarm.state, alarm.name)
    if reason:
        incident.rule = reason.rule
        incident.reasons = list(reason.conditions)
    if declared.delay:
        incident.reasons = [*incident.reasons, f"this had lasted for {duration_text(declared.delay)}"]
    incident.counterfactual = (event.get("counterfactual") or {}).get("text")


def _add_derivation(incident: Incident, rules: RuleSet, entries: Sequence[Entry]) -> None:
    """`entries` run from a checkpoint to the alarm's moment."""
    checkpoint = entries[0].record
    moments = [entry for entry in entries if entry.record["type"] == "moment"]
    try:
        prolog = PrologTimeline(rules)
        prolog.restart(checkpoint["memory"], old_meaning=checkpoint["run"]["format"] < FIRST_WITH_PEOPLE)
        derivation = Derivation(prolog, checkpoint["run"], began_earlier=checkpoint["type"] == "day")
        for entry in moments:
            derivation.add_moment(entry)
        derivation.check_waiting_moments()
    except BrokenLogError as error:
        incident.derivation = f"SWI-Prolog does NOT derive it. In line {error.line_number}, {error.problem}"
    except LogiparError as error:
        incident.derivation = f"SWI-Prolog could not be asked. {error}"
    else:
        incident.is_derived = derivation.not_derived < len(moments)
        incident.derivation = (
            "SWI-Prolog derives this alarm from the logged facts."
            if incident.is_derived
            else "It rests on the day before, so only `logipar replay` can derive it."
        )
