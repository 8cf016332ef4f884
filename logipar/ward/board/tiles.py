"""What the board says of a room, in words. A room is `well` only if nothing at all is amiss."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, TypedDict

from logipar.monitor.live_facts import Figure
from logipar.ruleset.parts import PRIORITIES
from logipar.ward.control import RoomStatus

Condition = Literal["alarm", "answered", "unwatched", "paused", "impaired", "well"]

MAX_ALARMS_LISTED = 50
_MIN_SECONDS_UNDECIDED = 5.0
_MISSED_MOMENTS = 3


class WaitingAlarm(TypedDict):
    id: str
    name: str
    person: int | None
    priority: str
    label: str
    reason: str
    seconds: float  # since it was raised
    is_on: bool
    is_escalated: bool


class Tile(TypedDict):
    """Times are spans, so that a browser's wrong clock does not matter."""

    name: str
    views: list[str]
    condition: Condition
    headline: str
    seconds: float | None  # in the state that the headline names
    notices: list[str]  # all that is amiss, worst first
    alarms: list[WaitingAlarm]  # the most urgent first, and then the newest
    alarm_count: int
    is_escalated: bool
    figures: list[Figure]  # at the first of those
    pause: str | None  # who paused it, and why


def tile(room: RoomStatus, now: datetime) -> Tile:
    outage = _outage(room, now)
    notices = _notices(room, now)
    condition = _condition(room, outage, notices)
    headline = _in_words(room.label or room.state or "")
    seconds = _seconds_since(room.since, now) if room.since else None
    newest_first = reversed(room.latched)
    listed = sorted(newest_first, key=lambda alarm: PRIORITIES.index(alarm["priority"]))[:MAX_ALARMS_LISTED]
    people = {alarm["person"] for alarm in room.latched} - {None}
    if outage:
        headline = outage
        seconds = None
    elif condition == "paused":
        notices.append(f"Now: {headline}")
        headline = "Paused"
        seconds = None
    return Tile(
        name=room.name,
        views=list(room.views),
        condition=condition,
        headline=headline,
        seconds=seconds,
        notices=notices,
        alarms=[_waiting_alarm(alarm, now, names_person=len(people) > 1) for alarm in listed],
        alarm_count=len(room.latched),
        is_escalated=any(alarm.get("escalated") for alarm in room.latched),
        figures=list(listed[0].get("figure") or []) if listed else [],
        pause=_pause_in_words(room.pause) if room.pause else None,
    )


def _condition(room: RoomStatus, outage: str | None, notices: list[str]) -> Condition:
    if room.latched:
        return "alarm"
    if outage:
        return "unwatched"
    if room.pause:
        return "paused"
    if room.alarm:
        return "answered"
    return "impaired" if notices else "well"


def _outage(room: RoomStatus, now: datetime) -> str | None:
    """Why the room's state cannot be trusted, if it cannot."""
    if room.failure:
        return "Failed"
    if room.has_ended:
        return "Stopped"
    if room.decided is None or room.state is None:
        return "Starting"
    allowed_seconds = _MIN_SECONDS_UNDECIDED
    if room.wanted_fps:
        allowed_seconds = max(allowed_seconds, _MISSED_MOMENTS / room.wanted_fps)
    if abs(_seconds_since(room.decided, now)) > allowed_seconds:  # a clock that was set back must not hide it
        return "Not deciding"
    if room.views and all(view in room.camera_faults for view in room.views):
        return "Cannot see"
    if not room.views and room.stale_sensors:
        return "Sensor silent"
    if room.alarm_possible:  # as in the dark, where the state is only the rules' guess
        return "Cannot tell"
    return None


def _notices(room: RoomStatus, now: datetime) -> list[str]:
    notices = []
    if room.failure:
        notices.append(room.failure)
    if room.pause:
        minutes_left = max(-_seconds_since(room.pause["until"], now) / 60, 1)
        which = "All alarms" if room.pause["all"] else "All but high alarms"
        notices.append(f"{which} off for {minutes_left:.0f} min")
    notices += [f"Held back: {_in_words(name)}" for name in room.held_back]
    notices += [f"Camera {view}: {fault}" for view, fault in room.camera_faults.items()]
    notices += [f"Sensor {name}: silent" for name in room.stale_sensors]
    if room.alarm_possible:
        notices.append("An alarm cannot be ruled out")
    if room.log_error:
        notices.append(f"Not logging: {room.log_error}")
    if room.is_disk_low:
        notices.append("The disk is nearly full")
    if room.is_slowed:
        notices.append(f"Slowed to {room.fps / room.wanted_fps:.0%}")
    return notices


def _waiting_alarm(alarm: Mapping[str, Any], now: datetime, *, names_person: bool) -> WaitingAlarm:
    label = _in_words(alarm.get("label") or alarm["state"])
    seconds = _seconds_since(alarm["clock"], now)
    reason = (alarm["message"] or "").split(" Why: ", 1)[-1]  # the card's heading has the room and the state already
    person = f" (person {alarm['person']})"
    if alarm["person"] is not None and (names_person or person in (alarm["message"] or "")):
        label += person
    return WaitingAlarm(
        id=alarm["id"],
        name=alarm["name"],
        person=alarm["person"],
        priority=alarm["priority"],
        label=label,
        reason=_capitalised(reason),
        seconds=seconds,
        is_on=alarm["is_on"],
        is_escalated=alarm["escalated"],
    )


def _pause_in_words(pause: Mapping[str, Any]) -> str:
    reason = f": {pause['reason']}" if pause.get("reason") else ""
    return f"Paused by {pause['who']}{reason}"


def _in_words(label: str) -> str:
    return _capitalised(label.replace("_", " "))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _seconds_since(clock: str, now: datetime) -> float:
    return round((now - datetime.fromisoformat(clock)).total_seconds(), 1)
