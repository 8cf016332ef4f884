"""What the board says of a room, in words. A room is `well` only if nothing at all is amiss."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, TypedDict

from logipar.monitor.live_facts import Figure
from logipar.ruleset.parts import PRIORITIES
from logipar.text import in_words
from logipar.ward.control import GivenAnswer, RoomStatus

Condition = Literal["alarm", "answered", "unwatched", "paused", "impaired", "well"]

MAX_ALARMS_LISTED = 50
_MIN_SECONDS_UNDECIDED = 5.0
_MISSED_MOMENTS = 3
_MOST_FIGURES = 4
_SECONDS_ANSWER_SHOWN = 300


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
    figures: list[Figure]  # only of the most urgent few


class AnsweredAlarm(TypedDict):
    id: str
    label: str
    who: str | None
    outcome: str | None
    is_on: bool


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
    answers: list[AnsweredAlarm]  # to the alarms that are still on, and those of the last minutes; the newest last
    is_unheard: bool  # whether it is not watched, and can raise no alarm to say so
    pause: str | None  # who paused it, and why


def tile(room: RoomStatus, now: datetime) -> Tile:
    outage = _outage(room, now)
    notices = _notices(room, now)
    condition = _condition(room, outage, notices)
    headline = in_words(room.label or room.state or "")
    seconds = _seconds_since(room.since, now) if room.since else None
    newest_first = reversed(room.latched)
    listed = sorted(newest_first, key=lambda alarm: PRIORITIES.index(alarm["priority"]))[:MAX_ALARMS_LISTED]
    people = {alarm["person"] for alarm in room.latched} - {None}
    alarms = [_waiting_alarm(alarm, now, names_person=len(people) > 1) for alarm in listed]
    for alarm in alarms[_MOST_FIGURES:]:
        alarm["figures"] = []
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
        alarms=alarms,
        alarm_count=len(room.latched),
        answers=[_answered_alarm(answer) for answer in room.answers if _is_shown(answer, now)],
        is_unheard=bool(room.failure) and not room.can_raise_alarms,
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
    if not room.has_alarms:
        notices.append("Every alarm is switched off")
    if room.pause:
        minutes_left = max(-_seconds_since(room.pause["until"], now) / 60, 1)
        which = "All alarms" if room.pause["all"] else "All but high alarms"
        notices.append(f"{which} off for {minutes_left:.0f} min")
    notices += [f"Held back: {in_words(label)}" for label in room.held_back]
    notices += [f"Camera {view}: {fault}" for view, fault in room.camera_faults.items()]
    notices += [f"Sensor {name.replace('_', ' ')}: silent" for name in room.stale_sensors]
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
    label = in_words(alarm.get("label") or alarm["state"])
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
        reason=in_words(reason),
        seconds=seconds,
        is_on=alarm["is_on"],
        is_escalated=alarm["escalated"],
        figures=list(alarm.get("figure") or []),
    )


def _answered_alarm(answer: GivenAnswer) -> AnsweredAlarm:
    return AnsweredAlarm(
        id=answer.alarm, label=in_words(answer.label), who=answer.who, outcome=answer.outcome, is_on=answer.is_on
    )


def _is_shown(answer: GivenAnswer, now: datetime) -> bool:
    return answer.is_on or (answer.time is not None and (now - answer.time).total_seconds() < _SECONDS_ANSWER_SHOWN)


def _pause_in_words(pause: Mapping[str, Any]) -> str:
    reason = f": {pause['reason']}" if pause.get("reason") else ""
    return f"Paused by {pause['who']}{reason}"


def _seconds_since(clock: str, now: datetime) -> float:
    return round((now - datetime.fromisoformat(clock)).total_seconds(), 1)
