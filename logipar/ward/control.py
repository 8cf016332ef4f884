"""What the board and the broker may ask of a running ward."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from logipar.monitor.live_facts import Figure
from logipar.monitor.log.history import PastAlarm
from logipar.perception.zones import Zones
from logipar.ruleset import RuleSet
from logipar.ward.records import WardRecords


class GivenAnswer(NamedTuple):
    alarm: str
    label: str
    who: str | None
    outcome: str | None  # like `time`, it is not known after a restart
    time: datetime | None
    is_on: bool


@dataclass(frozen=True, kw_only=True)
class RoomStatus:
    """A room at its latest decision. Clocks are in UTC, as in the audit log."""

    name: str
    views: tuple[str, ...] = ()
    state: str | None = None  # the tracked one; None before the first decision
    label: str | None = None
    since: str | None = None  # the clock at which that state began
    alarm: bool = False
    latched: Sequence[Mapping[str, Any]] = ()  # the alarms that nobody has acknowledged, oldest first
    answers: Sequence[GivenAnswer] = ()  # the latest, and those to alarms that are still on; oldest first
    can_raise_alarms: bool = False  # not without its log
    has_alarms: bool = True  # whether any is switched on
    alarm_possible: bool = False
    camera_faults: Mapping[str, str] = field(default_factory=dict)  # each absent view, and why
    stale_sensors: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    pause: Mapping[str, Any] | None = None  # the `paused` event, while the pause runs
    held_back: Sequence[str] = ()  # the words of the alarms that would be on, but for the pause
    fps: float = 0.0  # moments a second, lately
    wanted_fps: float = 0.0
    is_slowed: bool = False  # whether overload has lowered the rate
    decided: str | None = None  # the clock of the latest decision
    failure: str | None = None  # why the room is not being watched, though it should be
    has_ended: bool = False  # its files have ended, or the ward has stopped
    log_error: str | None = None  # why its latest lines are not on disk
    is_disk_low: bool = False


@dataclass(frozen=True)
class Health:
    room_problems: Sequence[str] = ()  # each in words, with its room
    delivery_problems: Sequence[str] = ()  # of the broker, and of `[[notify]]`

    @property
    def problems(self) -> list[str]:
        return [*self.room_problems, *self.delivery_problems]

    @property
    def is_well(self) -> bool:
        return not self.problems


class WardControl(Protocol):
    """Any thread may call these. An unknown room, or a request that is refused, raises InputError."""

    records: WardRecords
    revision: str  # it changes with the history

    def rooms(self) -> list[RoomStatus]:
        """In the file's order. It never waits for a room."""

    def acknowledge(
        self, room: str, alarm: str, *, by: str, who: str | None, outcome: str | None, note: str | None
    ) -> None:
        """`alarm` is an id, or "all". Like `pause` and `resume`, it returns once its record is on disk."""

    def answer(self, room: str, alarm: str, *, by: str, who: str, outcome: str, note: str | None) -> PastAlarm | None:
        """Acknowledge one alarm. If it has an answer, this one is kept beside that, and the alarm is returned."""

    def undo(self, room: str, alarm: str, *, by: str, who: str) -> None: ...

    def correct(self, room: str, alarm: str, *, by: str, who: str, outcome: str, note: str | None) -> None: ...

    def note(self, room: str, kind: str, fields: Mapping[str, Any]) -> None: ...

    def pause(self, room: str, *, by: str, who: str, minutes: float, reason: str, all: bool = False) -> None:
        """`all` holds back high alarms too."""

    def resume(self, room: str, *, by: str, who: str) -> None: ...

    def refuse(self, room: str, request: str, *, by: str, reason: str) -> None:
        """Record a request that could not even be read, with `Recorder.refuse`."""

    def delivered(self, room: str, event_id: str) -> None:
        """The broker has accepted this event. It never waits."""

    def picture(self, room: str, view: str) -> bytes | None:
        """The view's latest frame as a JPEG. None if there is none, or if the file does not allow pictures."""

    def zones(self, room: str) -> Zones:
        """As its file has them now."""

    def why_zones_are_locked(self, room: str) -> str | None: ...

    def set_zones(self, room: str, zones: Zones, began_from: Zones, *, who: str) -> None:
        """Check them, save them, apply them, and record that in the room's log."""

    def rules(self, room: str) -> RuleSet:
        """With the resident's policy."""

    def set_policy(self, room: str, alarm: str, settings: Mapping[str, Any], *, who: str) -> str:
        """Check it as the file's is, keep it, apply it, and record it. Return what is now proved of that alarm."""

    def metrics(self) -> str:
        """In Prometheus's text format."""

    def health(self) -> Health: ...
