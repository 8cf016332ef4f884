"""A room's past alarms, and how each was answered."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from logipar.monitor.log.chain import Event
from logipar.monitor.log.event_lines import EventLine, folder_event_lines
from logipar.monitor.log.folder import day_files, files_of_period
from logipar.monitor.log.records import all_events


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
    acknowledged: str | None = None  # the clock of the acknowledgement
    who: str | None = None
    outcome: str | None = None
    note: str | None = None
    name: str = ""
    priority: str = "high"
    person: int | None = None


def alarm_history(folder: Path, since: datetime) -> list[PastAlarm]:
    """The alarms raised since then, oldest first. The log may be being written."""
    since = since.astimezone(UTC)
    files = files_of_period(day_files(folder), since, None) if folder.exists() else []
    alarms = past_alarms(folder_event_lines(files))
    return [alarm for alarm in alarms.values() if datetime.fromisoformat(alarm.clock) >= since]


def past_alarms(lines: Iterable[EventLine]) -> dict[str, PastAlarm]:
    """By id, oldest first."""
    alarms: dict[str, PastAlarm] = {}
    for _, record in lines:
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
    match event["event"]:
        case "alarm_ended":
            alarms[alarm.id] = replace(alarm, ended=event["clock"])
        case "escalated":
            alarms[alarm.id] = replace(alarm, escalated=True)
        case "acknowledged":
            alarms[alarm.id] = replace(
                alarm,
                acknowledged=event["clock"],
                who=event.get("who"),
                outcome=event.get("outcome"),
                note=event.get("note"),
            )
