"""A log's facts around each alarm, labelled by the outcome that the staff gave it."""

import math
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from logipar.data.tables.labels import find_state
from logipar.decide import Decider, Subject
from logipar.errors import InputError
from logipar.monitor.log.chain import Record
from logipar.monitor.log.event_lines import file_event_lines, folder_event_lines
from logipar.monitor.log.folder import FINGERPRINT_DIGITS, find_rules
from logipar.monitor.log.history import PastAlarm, past_alarms
from logipar.monitor.log.moments import ColumnFacts
from logipar.monitor.log.old_formats import FIRST_WITH_PEOPLE
from logipar.monitor.log.reading import Entry, LogReader, require_day_files
from logipar.monitor.log.records import all_events
from logipar.ruleset import RuleSet
from logipar.ruleset.parts import NOT_WATCHED
from logipar.ruleset.policy import with_policy
from logipar.ruleset.posterior import scores
from logipar.ruleset.timeline import seconds_looked_back

Row = dict[str, Any]

_SECONDS_BEFORE = 30  # beyond the rules' own windows and delay: room for a longer delay
# An answer says little about what happened long after the alarm, and one long alarm must not outweigh all others.
_MOST_SECONDS_AFTER = 300
_OWN_COLUMNS = ("sequence", "time", "label")


@dataclass(frozen=True, kw_only=True)
class Choices:
    is_real: Mapping[str, bool]  # by outcome; an alarm with any other is left out
    false_state: str | None = None  # the label of false alarms; None leaves it to the rules
    since: datetime | None = None
    until: datetime | None = None
    rule_sets: Sequence[RuleSet] = ()  # for runs whose rules have no copy beside the log


class LabelledAlarms(NamedTuple):
    rows: list[Row]  # of a moments table
    outcomes: Counter[str | None]  # of all the period's alarms; None for those that have none
    taken: Counter[str]  # of the alarms that have rows
    about_no_one: Counter[tuple[str, str]]  # by outcome and name, those that were answered but give no labels


@dataclass
class _Stretch:
    """One alarm's moments, after those that led up to it."""

    alarm: PastAlarm
    rules: RuleSet
    run: Record
    before: list[Record]
    during: list[Record] = field(default_factory=list)
    answered_after: int | None = None  # so many of those, if the answer came while the alarm was on


def labelled_alarms(log: Path, choices: Choices) -> LabelledAlarms:
    lines = folder_event_lines(require_day_files(log)) if log.is_dir() else file_event_lines(log)
    alarms = [alarm for alarm in past_alarms(line.record for line in lines).values() if _is_in_period(alarm, choices)]
    answered = [alarm for alarm in alarms if alarm.outcome in choices.is_real]
    wanted = {alarm.id: alarm for alarm in answered if alarm.name != NOT_WATCHED}
    about_no_one = Counter((str(alarm.outcome), alarm.name) for alarm in answered if alarm.name == NOT_WATCHED)
    rows = []
    taken: Counter[str] = Counter()
    for stretch in _stretches(log, wanted, choices.rule_sets):
        alarm = stretch.alarm
        if stretch.rules.alarm(alarm.name).nobody:  # it says of no one what state they were in
            about_no_one[str(alarm.outcome), alarm.name] += 1
        else:
            rows += _rows(stretch, choices)
            taken[str(alarm.outcome)] += 1
    return LabelledAlarms(rows, Counter(alarm.outcome for alarm in alarms), taken, about_no_one)


def _is_in_period(alarm: PastAlarm, choices: Choices) -> bool:
    raised = datetime.fromisoformat(alarm.clock)
    return (choices.since is None or raised >= choices.since) and (choices.until is None or raised < choices.until)


def _stretches(log: Path, wanted: Mapping[str, PastAlarm], rule_sets: Sequence[RuleSet]) -> Iterator[_Stretch]:
    """The chain is checked on the way, as labels from an altered log would be worthless."""
    if not wanted:
        return
    clocks = [datetime.fromisoformat(alarm.clock) for alarm in wanted.values()]
    reader = LogReader(log, since=min(clocks), until=max(clocks) + timedelta(seconds=_MOST_SECONDS_AFTER))
    follower = _Follower(wanted, rule_sets)
    for entry in reader:
        yield from follower.take(entry)
    if reader.damage:
        raise reader.damage[0]
    yield from follower.close()


class _Follower:
    """Keeps a run's latest moments, and collects those of each wanted alarm that is on."""

    def __init__(self, wanted: Mapping[str, PastAlarm], rule_sets: Sequence[RuleSet]) -> None:
        self._wanted = wanted
        self._rule_sets = rule_sets
        self._run: Record | None = None
        self._rules: RuleSet | None = None
        self._seconds_kept = 0.0
        self._recent: deque[Record] = deque()
        self._stretches: dict[str, _Stretch] = {}  # by the alarm's id

    def take(self, entry: Entry) -> Iterator[_Stretch]:
        record = entry.record
        events = all_events(record)
        for event in events:
            if event["event"] == "alarm_ended" and event["alarm"] in self._stretches:
                yield self._stretches.pop(event["alarm"])
        if record["type"] == "start" or (record["type"] == "day" and record["run"] and self._run is None):
            yield from self.close()
            self._begin_run(record["run"], entry.path)
        elif record["type"] == "moment":
            self._take_moment(entry)
        for event in events:
            if event["event"] == "acknowledged" and event["alarm"] in self._stretches:
                stretch = self._stretches[event["alarm"]]
                stretch.answered_after = len(stretch.during)

    def close(self) -> Iterator[_Stretch]:
        yield from self._stretches.values()
        self._stretches = {}

    def _begin_run(self, run: Record, path: Path) -> None:
        self._run = run
        rules = find_rules(run["fingerprint"], self._rule_sets, path)
        self._rules = rules and with_policy(rules, run["policy"])
        self._recent.clear()
        if self._rules:
            delays = [alarm.delay for alarm in self._rules.enabled_alarms if alarm.state]
            longest_wait = max(self._rules.tracking.unlikely_delay, *delays, 0.0)
            self._seconds_kept = seconds_looked_back(self._rules) + longest_wait + _SECONDS_BEFORE

    def _take_moment(self, entry: Entry) -> None:
        moment = entry.record
        for event in moment["events"]:
            if event["event"] == "alarm" and event["id"] in self._wanted:
                self._begin_stretch(self._wanted[event["id"]], entry)
        for stretch in self._stretches.values():
            if not stretch.during or moment["time"] - stretch.during[0]["time"] <= _MOST_SECONDS_AFTER:
                stretch.during.append(moment)
        self._recent.append(moment)
        while self._recent[0]["time"] < moment["time"] - self._seconds_kept:
            self._recent.popleft()

    def _begin_stretch(self, alarm: PastAlarm, entry: Entry) -> None:
        if self._run is None or self._rules is None:
            which = f" (fingerprint {self._run['fingerprint'][:FINGERPRINT_DIGITS]})" if self._run else ""
            raise InputError(
                f"{entry.path}, line {entry.line.number}: the rules that raised this alarm{which} are not beside the "
                "log. Give them as --rules MODEL."
            )
        self._stretches[alarm.id] = _Stretch(alarm, self._rules, self._run, list(self._recent))


def _rows(stretch: _Stretch, choices: Choices) -> list[Row]:
    """Only the moments that raised or held the alarm get a label. Nobody has said anything of the others."""
    rules = stretch.rules
    alarm = stretch.alarm
    moments = [*stretch.before, *stretch.during]
    subjects = _subjects(stretch, moments)
    states = [_logged_state(moment, alarm.person) for moment in moments]
    alarm_states = rules.alarm(alarm.name).state
    first = len(stretch.before)
    while first > 0 and states[first - 1] in alarm_states and not _is_on(moments[first - 1], alarm):
        first -= 1

    is_real = choices.is_real[str(alarm.outcome)]
    end = len(moments)
    if not is_real and stretch.answered_after is not None:  # someone may really fall after the answer
        end = len(stretch.before) + stretch.answered_after

    rows = []
    for index, (moment, subject, state) in enumerate(zip(moments, subjects, states, strict=True)):
        if subject is None:
            continue
        label = ""
        if first <= index < end and state in alarm_states:
            label = str(state) if is_real else _false_label(rules, subject, choices.false_state)
        values = dict(zip(rules.fact_names, subject.values.tolist(), strict=True))
        facts = {f"fact:{fact.name}": _known(values[fact.name]) for fact in rules.facts if fact.supplied}
        cells = {**stretch.run["columns"], **moment.get("columns", {})}
        _require_free_names(cells)
        rows.append({"sequence": alarm.id, "time": moment["time"], "label": label, **facts, **cells})
    return rows


def _subjects(stretch: _Stretch, moments: Sequence[Record]) -> list[Subject | None]:
    """The alarm's own person at each moment, if they were there."""
    decider = Decider(stretch.rules, old_meaning=stretch.run["format"] < FIRST_WITH_PEOPLE)
    columns = ColumnFacts(stretch.rules, stretch.run["columns"])
    return [decider.decide(each["time"], columns.scene_of(each)).subject(stretch.alarm.person) for each in moments]


def _logged_state(moment: Record, person: int | None) -> str | None:
    return next((state for each, state, _ in moment["subjects"] if each == person), None)


def _is_on(moment: Record, alarm: PastAlarm) -> bool:
    if "conditions" not in moment:
        return bool(moment["alarm"])
    return any([name, person] == [alarm.name, alarm.person] for name, person, _ in moment["conditions"])


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value


def _false_label(rules: RuleSet, subject: Subject, chosen: str | None) -> str:
    if not chosen:
        return _best_quiet_state(rules, subject)
    state = find_state(rules.states, chosen)
    if state is not None and rules.is_alarm_state[state]:
        raise InputError(f"--false-state {chosen!r} raises an alarm. Name a quiet state, or a new one.")
    return chosen


def _best_quiet_state(rules: RuleSet, subject: Subject) -> str:
    """The staff say only that the alarm was false. The state that came second is the least change that agrees."""
    if rules.is_alarm_state.all():
        raise InputError("Every state of these rules is an alarm. Name one for false alarms with --false-state.")
    score = scores(rules, subject.values[None])[0]
    return rules.state_names[int(np.where(rules.is_alarm_state, -np.inf, score).argmax())]


def _require_free_names(cells: Mapping[str, Any]) -> None:
    for name in cells:
        if name.casefold() in _OWN_COLUMNS:
            raise InputError(f"The rules read a column called {name}, and a moments table needs that name itself.")
