"""What a running ward reads from its logs, for the board."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from logipar.errors import InputError, suggest
from logipar.monitor.log.day_summaries import day_summaries
from logipar.monitor.log.folder import day_files, room_folders
from logipar.monitor.log.history import PastAlarm, alarm_history, find_alarm
from logipar.review.handover import Handover, hand_over
from logipar.review.incident import Incident, read_incident
from logipar.ward.planning import RoomPlan

_SECONDS_BETWEEN_SUMMARIES = 600
_DAYS_SUMMARISED = 2  # today and yesterday, so that none is left when the month's handover is opened


class WardRecords:
    """Any thread may call it. It covers the rooms that the ward once had too, as under an earlier name."""

    def __init__(self, plans: Sequence[RoomPlan]) -> None:
        self.timezone = plans[0].timezone if plans else None
        self._plans = [plan for plan in plans if plan.has_daily_files]

    def folders(self) -> dict[str, Path]:
        """By room: today's in the file's order, and then the earlier ones."""
        folders = {plan.name: plan.log for plan in self._plans}
        with suppress(InputError, OSError, IndexError):
            plan = self._plans[0]
            others = {name: folder for name, folder in room_folders(plan.log.parent).items() if name not in folders}
            folders |= {name: folder for name, folder in others.items() if _ward_of(folder) in (plan.ward, None)}
        return folders

    def history(self, room: str, since: datetime) -> list[PastAlarm]:
        return alarm_history(self._folder(room), since, keep_summaries=True)

    def alarm(self, room: str, alarm_id: str) -> PastAlarm:
        alarm = find_alarm(self._folder(room), alarm_id)
        if alarm is None:
            raise InputError(f"The log of {room} has no such alarm.")
        return alarm

    def incident(self, room: str, alarm_id: str) -> Incident:
        return read_incident(room, self._folder(room), alarm_id, [plan.model.rules for plan in self._plans])

    def handover(self, since: datetime, until: datetime) -> Handover:
        """An earlier room is in it only if it was watched in that time."""
        present = {plan.name for plan in self._plans}
        first_day = since.date().isoformat()
        folders = {
            name: folder
            for name, folder in self.folders().items()
            if name in present or day_files(folder)[-1].day >= first_day
        }
        return hand_over(folders, since, until, keep_summaries=True)

    def keep_summaries(self, stop: threading.Event) -> None:
        while not stop.wait(_SECONDS_BETWEEN_SUMMARIES):
            for plan in self._plans:
                with suppress(InputError):  # the room says that its log has failed
                    list(day_summaries(day_files(plan.log)[-_DAYS_SUMMARISED:], keep=True))

    def _folder(self, room: str) -> Path:
        folders = {plan.name: plan.log for plan in self._plans if plan.name == room} or self.folders()
        if room not in folders:
            raise InputError(f"There is no room called {room!r}. {suggest(room, folders)}")
        return folders[room]


def _ward_of(folder: Path) -> str | None:
    """Two ward files may share a folder of logs, and not their staff."""
    return next((day.ward for day in day_summaries(reversed(day_files(folder))) if day.ward), None)
