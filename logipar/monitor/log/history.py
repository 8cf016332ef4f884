"""A room's past alarms, and how each was answered."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from logipar.monitor.log.chain import Event, Record
from logipar.monitor.log.day_summaries import day_summaries, summaries_since
from logipar.monitor.log.folder import day_files
from logipar.monitor.log.records import ANSWERS, all_events


@dataclass(frozen=True)
class Answer:
    event: str  # one of ANSWERS
    clock: str
    who: str | None
    outcome: str | None
    note: str | None


@dataclass(frozen=True)
class PastAlarm:
    """Each clock is UTC in ISO 8601, as in the log."""

    id: str
    clock: str
    state: str
    label: str
    message: str
    ended: str | None = None  # the clock at which it ended, or at which a restart or a new alarm took its place
    escalated: bool = False
    acknowledged: str | None = None  # the clock of the first answer that was not undone
    who: str | None = None
    outcome: str | None = None  # that answer's, unless it has been corrected
    note: str | None = None
    name: str = ""
    priority: str = "high"
    person: int | None = None
    answers: tuple[Answer, ...] = ()  # all that staff have said of it, in order

    @property
    def first_outcome(self) -> str | None:
        """Before any correction."""
        return next((answer.outcome for answer in reversed(self.answers) if answer.event == "acknowledged"), None)

    @property
    def seconds_on(self) -> float | None:
        return self._seconds_until(self.ended)

    @property
    def seconds_to_answer(self) -> float | None:
        return self._seconds_until(self.acknowledged)

    def _seconds_until(self, clock: str | None) -> float | None:
        if clock is None:
            return None
        return (datetime.fromisoformat(clock) - datetime.fromisoformat(self.clock)).total_seconds()


def alarm_history(folder: Path, since: datetime, *, keep_summaries: bool = False) -> list[PastAlarm]:
    """The alarms raised since then, oldest first. The log may be being written."""
    since = since.astimezone(UTC)
    days = summaries_since(folder, since, keep=keep_summaries)
    alarms = past_alarms(record for day in days for record in day.records)
    return [alarm for alarm in alarms.values() if datetime.fromisoformat(alarm.clock) >= since]


def find_alarm(folder: Path, alarm_id: str) -> PastAlarm | None:
    """It reads back from the newest day, since most that are asked for are recent."""
    records: list[Record] = []
    for day in day_summaries(reversed(day_files(folder) if folder.exists() else [])):
        records = day.records + records
        if any(event["id"] == alarm_id for record in day.records for event in record["events"]):
            return past_alarms(records).get(alarm_id)
    return None


def past_alarms(records: Iterable[Record]) -> dict[str, PastAlarm]:
    """By id, oldest first."""
    alarms: dict[str, PastAlarm] = {}
    for record in records:
        for event in all_events(record):
            if event["event"] == "alarm" and "name" not in event:  # before format 3, one alarm was on at a time
                _end_newest(alarms, event["clock"])
            _apply(alarms, event)
        if record["type"] == "start" and record.get("episode", "") is None:
            _end_newest(alarms, record["clock"])
    return alarms


def _end_newest(alarms: dict[str, PastAlarm], clock: str) -> None:
    newest = next(reversed(alarms.values()), None)
    if newest and newest.ended is None:
        alarms[newest.id] = replace(newest, ended=clock)


def _apply(alarms: dict[str, PastAlarm], event: Event) -> None:
    if event["event"] == "alarm":
        label = event.get("label") or event["state"]
        message = event.get("message") or label
        identity = {"name": event["state"]} | {
            key: event[key] for key in ("name", "priority", "person") if key in event
        }
        alarms[event["id"]] = PastAlarm(event["id"], event["clock"], event["state"], label, message, **identity)
        return
    alarm = alarms.get(event.get("alarm") or "")
    if alarm is None:
        return
    if event["event"] == "alarm_ended":
        alarms[alarm.id] = replace(alarm, ended=event["clock"])
    elif event["event"] == "escalated":
        alarms[alarm.id] = replace(alarm, escalated=True)
    elif event["event"] in ANSWERS:
        answer = Answer(event["event"], event["clock"], event.get("who"), event.get("outcome"), event.get("note"))
        alarms[alarm.id] = _with_answer(replace(alarm, answers=(*alarm.answers, answer)), answer)


def _with_answer(alarm: PastAlarm, answer: Answer) -> PastAlarm:
    match answer.event:
        case "acknowledged":
            return replace(alarm, acknowledged=answer.clock, who=answer.who, outcome=answer.outcome, note=answer.note)
        case "answer_undone":
            return replace(alarm, acknowledged=None, who=None, outcome=None, note=None)
        case "outcome_corrected":
            return replace(alarm, outcome=answer.outcome)
    return alarm
