"""Checking an audit log: its chain, and that SWI-Prolog derives each state and alarm from the logged facts."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from logipar.monitor.log.chain import BrokenLogError, Record
from logipar.monitor.log.derivation import Derivation
from logipar.monitor.log.event_checks import EventChecker
from logipar.monitor.log.folder import FINGERPRINT_DIGITS, find_rules, is_earlier_starter, other_rules_problem
from logipar.monitor.log.old_formats import FIRST_WITH_PEOPLE
from logipar.monitor.log.reading import Entry, LogReader
from logipar.monitor.log.records import ImpossibleRecordError
from logipar.ruleset import RuleSet
from logipar.ruleset.policy import with_policy
from logipar.symbolic.engines.prolog_engine import PrologTimeline
from logipar.text import counted

_BEFORE_THE_START = -1.0  # a run's first moment is at 0 seconds


@dataclass
class Replayed:
    """The result of a replay. The fields are the keys of `replay --json`."""

    problem: str | None = None
    problem_file: str | None = None
    problem_line: int | None = None
    files: int = 0
    removed_files: int = 0
    rule_sets: list[str] = field(default_factory=list)  # their fingerprints, in the order of first use
    runs: int = 0
    moments: int = 0
    moments_not_derived: int = 0  # those among `moments` that the notes or the problem account for
    alarms: int = 0
    escalations: int = 0
    pauses: int = 0
    held_back: int = 0  # by a pause
    outcomes: dict[str, int] = field(default_factory=dict)
    unacknowledged: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    line: int = 0  # the number of the last whole line, or 0 if the replay stopped before it
    hash: str = ""  # that line's hash


def replay(
    rules: RuleSet, path: Path, *, hashes: Collection[str] = (), other_rules: Sequence[RuleSet] = ()
) -> Replayed:
    """Check a log's file or folder. Each of `hashes`, which were kept elsewhere, must be the hash of one of its lines.

    `rules` must be those of at least one run. The others' are looked for in `other_rules`, and beside the log.
    """
    reader = LogReader(path)
    result = Replayed(notes=reader.notes)
    checker = _RecordChecker(reader, [rules, *other_rules], result)
    try:
        _check_lines(reader, checker, hashes)
    except BrokenLogError as error:
        problems = [error]
    else:
        problems = reader.set_aside + reader.damage + checker.rules_problems()
        checker.sum_up()
    if problems:
        result.problem = str(problems[0])
        result.problem_file = str(problems[0].path)
        result.problem_line = problems[0].line_number
        result.notes += map(str, problems[1:])
    return result


class _RecordChecker:
    """Checks that the monitor could have written each record, and adds counts and notes to `result`."""

    def __init__(self, reader: LogReader, given_rules: Sequence[RuleSet], result: Replayed) -> None:
        self._reader = reader
        self._given_rules = given_rules
        self._result = result
        self._events = EventChecker()
        self._rule_sets: dict[str, RuleSet | None] = {}  # by fingerprint; None if those rules are not at hand
        self._engines: dict[str, PrologTimeline] = {}  # by the fingerprint of the rules with their policy
        self._are_asked_rules_used = False
        self._other_rules_errors: dict[str, BrokenLogError] = {}  # at the first use of each, by fingerprint
        self._is_first_record = True
        self._last_fingerprint: str | None = None

        # The present run.
        self._run: Record | None = None
        self._derivation: Derivation | None = None
        self._prolog: PrologTimeline | None = None
        self._last_seconds = _BEFORE_THE_START

    def check(self, entry: Entry) -> None:
        try:
            self._check_record(entry)
        except BrokenLogError:
            raise
        except ValueError as error:
            raise ImpossibleRecordError(entry.path, entry.line.number, error) from None
        self._is_first_record = False

    def finish_derivation(self) -> None:
        derivation = self._derivation
        self._derivation = None
        if derivation is None:
            return
        derivation.check_waiting_moments()
        if derivation.not_derived:
            self._result.moments_not_derived += derivation.not_derived
            self._result.notes.append(
                f"The log begins within a run. In its first {counted(derivation.not_derived, 'moment')}, the windows, "
                "the tracked state and the alarm rest on earlier files, and are taken on trust."
            )

    def rules_problems(self) -> list[BrokenLogError]:
        errors = self._other_rules_errors
        if not self._are_asked_rules_used:
            return list(errors.values())
        return [error for fingerprint, error in errors.items() if self._rule_sets[fingerprint] is None]

    def sum_up(self) -> None:
        result = self._result
        if self._run and not self._reader.ends_torn:
            result.notes.append(
                "The log has no stop record: the monitor is running, was killed, or the end was cut off."
            )
        result.files = self._reader.file_count
        result.removed_files = self._reader.removed_count
        result.rule_sets = list(self._rule_sets)
        result.alarms = self._events.counts["alarm"]
        result.escalations = self._events.counts["escalated"]
        result.pauses = self._events.counts["paused"]
        result.held_back = self._events.counts["held_back"]
        result.outcomes = dict(Counter(filter(None, self._events.outcomes.values())))
        result.unacknowledged = list(self._events.alarms.latched)
        result.line = self._reader.last_line.number
        result.hash = self._reader.last_line.hash

    def _check_record(self, entry: Entry) -> None:
        record = entry.record
        is_first = self._is_first_record or (record["type"] == "day" and "damage" in record)
        if record["type"] == "day":
            self._check_day(entry, is_first=is_first)
        elif record["type"] == "start":
            self._check_start(entry)
        elif self._run is None:
            raise ValueError("no start record comes before it")
        elif record["type"] == "moment":
            self._check_moment(entry)
        elif record["type"] == "stop":
            self._run = None
        self._events.check_record(record, self._prolog.rules if self._prolog else None, is_first=is_first)

    def _check_day(self, entry: Entry, *, is_first: bool) -> None:
        day = entry.record
        if not is_first:
            if day["run"] and day["run"] != self._run:
                raise ValueError("its run does not follow from the files before it")
            return
        self.finish_derivation()
        self._prolog = None
        if self._is_first_record and day["file"] > 1 and not self._reader.removed_count:
            self._result.notes.append(f"This is file {day['file']} of a folder. Those before it were not read.")
        if day["run"]:
            self._begin_run(entry, began_earlier=True)

    def _check_start(self, entry: Entry) -> None:
        start = entry.record
        place = self._reader.place(entry.line.number)
        self.finish_derivation()
        if start["lost"]:
            self._result.notes.append(f"Before {place}, {start['lost']['lines']:,} lines were lost to a full disk.")
            self._prolog = None
        elif any(event["event"] == "policy_changed" for event in start["events"]):
            self._result.notes.append(f"At {place}, the resident's policy was changed.")
        elif self._run:
            self._result.notes.append(f"The run before {place} has no stop record.")
        self._begin_run(entry, began_earlier=False)

    def _begin_run(self, entry: Entry, *, began_earlier: bool) -> None:
        """After a short break under the same rules, Prolog goes on from its own memory, and not from the log's."""
        run = self._run = entry.record["run"]
        self._last_seconds = _BEFORE_THE_START
        self._result.runs += 1
        earlier_prolog, self._prolog = self._prolog, None
        rules = self._rules_for(entry, run["fingerprint"])
        if rules is None:
            return
        rules = with_policy(rules, run["policy"])
        if rules.fingerprint not in self._engines:
            self._engines[rules.fingerprint] = PrologTimeline(rules)
        prolog = self._prolog = self._engines[rules.fingerprint]
        memory = entry.record["memory"]
        if memory is None or prolog is not earlier_prolog:
            prolog.restart(memory, old_meaning=run["format"] < FIRST_WITH_PEOPLE)
        self._derivation = Derivation(prolog, run, began_earlier=began_earlier)

    def _rules_for(self, entry: Entry, fingerprint: str) -> RuleSet | None:
        asked_rules = self._given_rules[0]
        if fingerprint not in self._rule_sets:
            rules = self._rule_sets[fingerprint] = find_rules(fingerprint, self._given_rules, entry.path)
            if fingerprint == asked_rules.fingerprint or is_earlier_starter(fingerprint, asked_rules):
                self._are_asked_rules_used = True
            else:
                mend = "Give those as MODEL." if rules else "Nothing was derived under them. Add them with --rules."
                problem = f"{other_rules_problem(fingerprint, asked_rules)} {mend}"
                self._other_rules_errors[fingerprint] = BrokenLogError(entry.path, entry.line.number, problem)

        rules = self._rule_sets[fingerprint]
        if rules and fingerprint != (self._last_fingerprint or asked_rules.fingerprint):
            whose = "the model's" if fingerprint == asked_rules.fingerprint else "not the model's"
            place = self._reader.place(entry.line.number)
            self._result.notes.append(f"From {place}, the rules are {fingerprint[:FINGERPRINT_DIGITS]}, {whose}.")
        self._last_fingerprint = fingerprint
        return rules

    def _check_moment(self, entry: Entry) -> None:
        seconds = entry.record["time"]
        if seconds <= self._last_seconds:
            raise ValueError("time runs backwards")
        self._last_seconds = seconds
        self._result.moments += 1
        if self._derivation:
            self._derivation.add_moment(entry)
        else:
            self._result.moments_not_derived += 1


def _check_lines(reader: LogReader, checker: _RecordChecker, hashes: Collection[str]) -> None:
    missing_hashes = set(hashes)
    try:
        for entry in reader:
            missing_hashes.discard(entry.line.hash)
            if entry.record["type"] == "day":
                missing_hashes.discard(entry.record["previous"])
            checker.check(entry)
    finally:
        # Also after an error: a wrong moment stands earlier in the log, so its error replaces that one.
        checker.finish_derivation()
    if missing_hashes:
        cause = "It was cut short or rewritten"
        if reader.removed_count:
            cause += ", or that line was in a removed file"
        problem = f"the log ends, and no line had the hash {min(missing_hashes)}. {cause}."
        raise BrokenLogError(reader.path, reader.last_line.number, problem)
