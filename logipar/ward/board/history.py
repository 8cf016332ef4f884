"""The ward's past alarms: for each room, how many were false and how long they waited."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from logipar.monitor.log.history import PastAlarm
from logipar.review.handover import AlarmFigures, result_of
from logipar.text import in_words


def summarise(
    alarms_by_room: Mapping[str, Sequence[PastAlarm]], present: Collection[str], listed: int
) -> dict[str, Any]:
    """The figures count every alarm, and the newest are listed. A room that is not `present` is one of the past."""
    pairs = [(room, alarm) for room, alarms in alarms_by_room.items() for alarm in alarms]
    pairs.sort(key=lambda pair: pair[1].clock, reverse=True)
    return {
        "rooms": [
            {"room": room, "is_present": room in present, **asdict(AlarmFigures.of(alarms))}
            for room, alarms in alarms_by_room.items()
            if alarms or room in present
        ],
        "total": asdict(AlarmFigures.of([alarm for _, alarm in pairs])),
        "alarms": [_listed(room, alarm) for room, alarm in pairs[:listed]],
    }


def _listed(room: str, alarm: PastAlarm) -> dict[str, Any]:
    return asdict(alarm) | {
        "room": room,
        "label": in_words(alarm.label),
        "result": result_of(alarm),
        "seconds_on": alarm.seconds_on,
        "seconds_to_answer": alarm.seconds_to_answer,
    }
