"""Which of a log's alarms an edit of the rules would have changed."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from logipar.decide import Decider, priority_of
from logipar.errors import InputError
from logipar.monitor.alarms import Alarms
from logipar.monitor.log.chain import Event, Record
from logipar.monitor.log.moments import ColumnFacts, engine_time
from logipar.monitor.log.old_formats import FIRST_WITH_PEOPLE
from logipar.monitor.log.reading import Entry, LogReader
from logipar.monitor.log.records import SETTING_THE_OUTCOME, ImpossibleRecordError, all_events
from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import Condition
from logipar.ruleset.parts import NOT_WATCHED
from logipar.ruleset.policy import with_policy
from logipar.ruleset.timeline import seconds_looked_back
from logipar.scene import Scene

_SETTLING_SECONDS = 3600  # read on either side of the period, for the counters and for an alarm that moves across it
_MAX_MARGIN_SECONDS = 366 * 24 * 3600
_RESTART_SECONDS = 0.001  # in the Decider's time, where an old format's alarm went on across a restart


@dataclass(frozen=True)
class AlarmChange:
    """`lost` has no new alarm, `new` has no old one, and `moved` begins at another moment or in another state.

    `merged` is lost only as an alarm of its own: an earlier one is still on under the new rules.
    """

    change: str
    clock: str  # of the old alarm, or else of the new
    old_state: str | None
    new_state: str | None
    later_by: float | None = None  # in seconds, if it moved
    id: str | None = None  # if the log has the old alarm, or else the new one
    outcome: str | None = None
    name: str = ""  # of the old alarm, or else of the new
    person: int | None = None


@dataclass
class ChangedAlarms:
    """The fields are keys of `diff --json`, under `alarms`."""

    first_clock: str = ""
    last_clock: str = ""
    moments: int = 0
    logged: int = 0  # how many of the rules' own alarms the log has in the period
    old: int = 0
    new: int = 0
    changes: list[AlarmChange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(eq=False)
class _Episode:
    """An alarm, with the numbers of its first and last moments."""

    name: str
    person: int | None
    first: int
    last: int
    clock: str
    run: int
    time: float
    state: str
    is_in_period: bool


def changed_alarms(
    old: RuleSet, new: RuleSet, log: Path, *, since: datetime | None = None, until: datetime | None = None
) -> ChangedAlarms:
    """Run both rule sets over the logged scenes. An alarm counts if it begins from `since` on and before `until`."""
    delays = [alarm.delay for alarm in [*old.all_alarms, *new.all_alarms]]
    looked_back = max(seconds_looked_back(old), seconds_looked_back(new)) + max(delays, default=0.0)
    margin = timedelta(seconds=min(looked_back + _SETTLING_SECONDS, _MAX_MARGIN_SECONDS))
    reader = LogReader(log, since=since and since - margin, until=until and until + margin)
    comparison = _Comparison(old, new, since, until)
    for entry in reader:
        comparison.take(entry)
    if reader.damage:
        raise reader.damage[0]
    result = comparison.finish()
    result.notes += [f"{error} The rest of that file is left out." for error in reader.set_aside]
    if not result.moments:
        raise InputError(f"{log} has no moment in that period. Check --since and --until.")
    return result


class _Simulation:
    """The alarms that some rules would have raised, with the log's policies, pauses, answers and restarts."""

    def __init__(self, rules: RuleSet) -> None:
        self.episodes: list[_Episode] = []
        self._rules = rules
        self._decider = Decider(rules)
        self._alarms = Alarms()
        self._on: dict[str, _Episode] = {}  # by id
        self._run: Record = {}
        self._run_count = 0

    def begin_run(self, record: Record) -> None:
        """`record` is a start, or the first day's record."""
        run = self._run = dict(record["run"])
        known = {alarm.name for alarm in self._rules.all_alarms}
        rules = with_policy(self._rules, {name: each for name, each in run["policy"].items() if name in known})
        memory = record["memory"]
        if self._decider.time is not None and (memory or record.get("episode")):
            if not memory:
                run["offset"] = self._decider.time + _RESTART_SECONDS
            memory = self._decider.memory()
        elif memory or record["type"] == "day":
            self._alarms.restore(record["open"])
        else:
            self._follow([])
        self._decider = Decider(rules, old_meaning=run["format"] < FIRST_WITH_PEOPLE)
        if memory:
            self._decider.restore(memory)
        self._columns = ColumnFacts(rules, run["columns"])
        self._needed = [rules.fact(name) for name in sorted(rules.needed_facts)]
        self._run_count += 1

    def take_event(self, event: Event, answered: Condition | None) -> None:
        """Staff are taken to have paused the room, and answered such an alarm, when they did."""
        if event["event"] in ("paused", "resumed"):
            self._alarms.apply(event)
        for alarm in list(self._alarms.open.values()):
            if answered and (alarm.name, alarm.person) == (answered.name, answered.person):
                self._alarms.apply(event | {"alarm": alarm.id})

    def take_moment(self, entry: Entry, number: int, *, is_in_period: bool) -> None:
        moment = entry.record
        decision = self._decider.decide(engine_time(self._run, moment["time"]), self._scene(entry, is_in_period))
        for alarm_id, (name, person, _) in self._follow(
            [each for each in decision.conditions if each.name != NOT_WATCHED]
        ):
            subject = decision.subject(person) or decision.lead
            self._on[alarm_id] = _Episode(
                name,
                person,
                number,
                number,
                moment["clock"],
                self._run_count,
                moment["time"],
                subject.state,
                is_in_period,
            )
            self.episodes.append(self._on[alarm_id])
        for episode in self._on.values():
            episode.last = number

    def _follow(self, conditions: list[Condition]) -> list[tuple[str, Condition]]:
        """Return the alarms that are raised, with their ids."""
        raised: list[tuple[str, Condition]] = []
        priority = partial(priority_of, self._decider.rules)
        for kind, condition, alarm in self._alarms.changes(conditions, priority):
            if alarm:
                del self._alarms.open[alarm.id]
                self._on.pop(alarm.id, None)
                continue
            alarm_id = str(len(self.episodes) + len(raised))
            event = {"event": kind, "id": alarm_id, "time": 0.0, "clock": "", "state": "", **condition._asdict()}
            self._alarms.apply(event | ({"priority": priority(condition.name)} if kind == "alarm" else {}))
            if kind == "alarm":
                raised.append((alarm_id, condition))
        return raised

    def _scene(self, entry: Entry, is_in_period: bool) -> Scene:
        """Moments outside the period only fill the windows, and may do that with unknown facts."""
        moment = entry.record
        try:
            for fact in self._needed:
                if fact.column and fact.column not in self._run["columns"]:
                    raise InputError(f"the rules need the column {fact.column}, which was not logged here.")
            scene = self._columns.scene_of(moment)
            for fact in self._needed:
                if fact.supplied and fact.name not in scene.facts and not scene.has_fault:
                    raise InputError(f"the rules need the fact {fact.name}, which was not logged here.")
        except InputError as error:
            if not is_in_period:
                return Scene({})
            mend = "If it was logged later on, choose that time with --since. Otherwise use footage as --data."
            raise InputError(f"{entry.path}, line {entry.line.number}: {error} {mend}") from None
        return scene


class _Comparison:
    def __init__(self, old: RuleSet, new: RuleSet, since: datetime | None, until: datetime | None) -> None:
        self._result = ChangedAlarms()
        self._old_fingerprint = old.fingerprint
        self._since = since
        self._until = until
        self._simulations = (_Simulation(old), _Simulation(new))
        self._moment_count = 0
        self._last_seconds = -1.0

        # What happened in fact.
        self._alarms = Alarms()
        self._fingerprint: str | None = None
        self._has_other_rules = False
        self._alarm_ids: dict[tuple[int, str, int | None], str] = {}  # by the number of its moment, name and person
        self._outcomes: dict[str, str | None] = {}  # by the alarm's id

    def take(self, entry: Entry) -> None:
        record = entry.record
        if "open" in record:
            self._alarms.restore(record["open"])
        is_joining = record["type"] == "day" and self._fingerprint is None
        if is_joining and record["run"] and not record["memory"] and self._is_in_period(record["clock"]):
            self._result.notes.append("The log begins within a run, so its first windows lack earlier moments.")
        if record["type"] == "start" or (is_joining and record["run"]):
            for simulation in self._simulations:
                simulation.begin_run(record)
            self._fingerprint = record["run"]["fingerprint"]
            self._last_seconds = -1.0
        elif is_joining and record["open"]["pause"]:
            self._take_event(record["open"]["pause"], record)
        for event in all_events(record):
            self._take_event(event, record)
        if record["type"] == "moment":
            self._take_moment(entry)

    def finish(self) -> ChangedAlarms:
        result = self._result
        old, new = (simulation.episodes for simulation in self._simulations)
        result.old = sum(episode.is_in_period for episode in old)
        result.new = sum(episode.is_in_period for episode in new)
        result.changes = self._changes(old, new)
        if self._has_other_rules:
            result.notes.append("Some of this period ran under other rules than OLD, whose alarms are recomputed too.")
        return result

    def _take_event(self, event: Event, record: Record) -> None:
        answered = None
        if event["event"] == "alarm" and record["type"] == "moment" and event["name"] != NOT_WATCHED:
            self._alarm_ids[self._moment_count, event["name"], event["person"]] = event["id"]
            self._result.logged += self._is_in_period(record["clock"])
        if event["event"] in SETTING_THE_OUTCOME:
            self._outcomes[event["alarm"]] = event.get("outcome")
        if event["event"] == "acknowledged":
            alarm = self._alarms.open.get(event["alarm"])
            answered = alarm.condition if alarm and alarm.is_on else None
        for simulation in self._simulations:
            simulation.take_event(event, answered)
        self._alarms.apply(event)

    def _take_moment(self, entry: Entry) -> None:
        record = entry.record
        if self._fingerprint is None:
            raise ImpossibleRecordError(entry.path, entry.line.number, "no start record comes before it")
        if record["time"] <= self._last_seconds:
            raise ImpossibleRecordError(entry.path, entry.line.number, "time runs backwards")
        self._last_seconds = record["time"]
        is_in_period = self._is_in_period(record["clock"])
        for simulation in self._simulations:
            simulation.take_moment(entry, self._moment_count, is_in_period=is_in_period)
        self._moment_count += 1
        if is_in_period:
            self._result.moments += 1
            self._result.first_clock = self._result.first_clock or record["clock"]
            self._result.last_clock = record["clock"]
            self._has_other_rules |= self._fingerprint != self._old_fingerprint

    def _is_in_period(self, clock: str) -> bool:
        time = datetime.fromisoformat(clock)
        return (self._since is None or time >= self._since) and (self._until is None or time < self._until)

    def _changes(self, old: list[_Episode], new: list[_Episode]) -> list[AlarmChange]:
        """Each old alarm is paired with the first unpaired new one that is on at some moment with it.

        That must be of its person, and of its name unless one of the two rule sets never gives the other's.
        """
        shared_names = {episode.name for episode in old} & {episode.name for episode in new}
        changes = []
        unpaired = set(new)
        for before in old:
            overlapping = [after for after in new if _are_alike(before, after, shared_names)]
            after = next((episode for episode in overlapping if episode in unpaired), None)
            unpaired -= {after}
            change = self._change(before, after, is_covered=bool(overlapping))
            if change and (before.is_in_period or (after and after.is_in_period)):
                changes.append((before.first, change))
        for added in new:
            if added in unpaired and added.is_in_period:
                changes.append((added.first, AlarmChange("new", added.clock, None, added.state, **self._about(added))))
        return [change for _, change in sorted(changes, key=lambda pair: pair[0])]

    def _change(self, before: _Episode, after: _Episode | None, *, is_covered: bool) -> AlarmChange | None:
        if after is None:
            return AlarmChange(
                "merged" if is_covered else "lost", before.clock, before.state, None, **self._about(before)
            )
        if (after.first, after.state) == (before.first, before.state):
            return None
        later_by = _seconds_between(before, after)
        return AlarmChange("moved", before.clock, before.state, after.state, later_by, **self._about(before, after))

    def _about(self, *episodes: _Episode) -> Record:
        """The first one's name, and the id and the outcome of the first that the log has."""
        keys = [(episode.first, episode.name, episode.person) for episode in episodes]
        alarm_id = next((self._alarm_ids[key] for key in keys if key in self._alarm_ids), None)
        outcome = self._outcomes.get(alarm_id or "")
        return {"id": alarm_id, "outcome": outcome, "name": episodes[0].name, "person": episodes[0].person}


def _are_alike(before: _Episode, after: _Episode, shared_names: set[str]) -> bool:
    may_be_renamed = before.name not in shared_names and after.name not in shared_names
    overlaps = before.first <= after.last and after.first <= before.last
    return overlaps and before.person == after.person and (before.name == after.name or may_be_renamed)


def _seconds_between(before: _Episode, after: _Episode) -> float:
    """By the run's own time, which also suits a file that was read at full speed. Across a restart, by the clock."""
    if before.run == after.run:
        return round(after.time - before.time, 3)
    return (datetime.fromisoformat(after.clock) - datetime.fromisoformat(before.clock)).total_seconds()
