"""A room's latest answers, so that the board can say who gave them, and they can be undone."""

from collections import deque
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from logipar.errors import InputError
from logipar.monitor.alarms import OpenAlarm

_UNDO_TIME = timedelta(seconds=20)  # longer than the board offers it, since a request may be slow
_MOST_KEPT = 50


class Answer(NamedTuple):
    alarm: OpenAlarm  # as it was before
    who: str | None
    outcome: str | None
    time: datetime


class RecentAnswers:
    def __init__(self) -> None:
        self.answers: deque[Answer] = deque(maxlen=_MOST_KEPT)  # the oldest first

    def add(self, alarm: OpenAlarm, who: str | None, outcome: str | None, now: datetime) -> None:
        self.answers.append(Answer(replace(alarm), who, outcome, now))

    def forget(self, alarm_id: str) -> None:
        """Once its outcome has been corrected, it is no longer theirs to undo, or to be shown as theirs."""
        self.answers = deque((each for each in self.answers if each.alarm.id != alarm_id), _MOST_KEPT)

    def take_back(self, alarm_id: str, who: str, now: datetime) -> OpenAlarm:
        """Return the alarm as it was while it waited."""
        for answer in self.answers:
            if (answer.alarm.id, answer.who) == (alarm_id, who) and now - answer.time <= _UNDO_TIME:
                self.answers.remove(answer)
                return answer.alarm
        raise InputError("Only your own answer can be undone, and only at once. Correct it in the alarm's review.")
