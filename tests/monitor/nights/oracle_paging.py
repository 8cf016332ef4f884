"""The oracle's second half: pages, repeats, answers and pauses. It shares no code with the engine."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from tests.monitor.nights.oracle_conditions import BLIND_SECONDS, KINDS
from tests.monitor.nights.script import DISK_FREE, Pause, Resume
from tests.monitor.nights.transcript import Event, Moment, Request, Restart, Step

MOMENTS_TO_RAISE = 2
REPEAT_SECONDS = 60.0
ESCALATE_SECONDS = 120.0
REMIND_SECONDS = 300.0  # and then twice as long each time
LONGEST_REMIND_SECONDS = 3600.0
MOST_REPEATED = 10  # the most urgent, and of those the newest
DISK_CHECK_SECONDS = 60.0
URGENCY = ("high", "medium", "low")


@dataclass
class Raised:
    event: Event
    raised_at: float
    last_paged_at: float  # or answered at
    is_on: bool = True
    is_answered: bool = False
    is_escalated: bool = False
    has_new_fault: bool = False
    reminders: int = 0  # since its answer
    may_be_early: bool = False  # the clock has been wrong since it was raised


class Paging:
    """Each method yields the violations that it finds."""

    def __init__(self) -> None:
        self.released: set[str] = set()  # the alarms for which a pause has ended since the last moment
        self._fault_since: dict[str, float] = {}
        self._moments_with_untold_fault = 0
        self._alarms: dict[str, Raised] = {}
        self._spoilt: set[str] = set()  # the alarms of which a damaged line told, which the log cannot vouch for
        self._unpaged: dict[str, Event] = {}
        self._pause: Pause | None = None
        self._pause_ends_at = 0.0
        self._may_pause_end_early = False
        self._disk_low_since: float | None = None
        self._has_warned_of_disk = False

    def step(self, step: Step) -> Iterator[str]:
        if isinstance(step, Restart):
            self._allow_for_break(step)
        if isinstance(step, Moment) and step.clock_step:
            self._allow_for_wrong_clock()
        if isinstance(step, Request):
            yield from self._check_request(step)
        for event in step.events:
            yield from self._take(event, step)
        for event in step.paged:
            if self._unpaged.pop(event["id"], None) and not event.get("message"):
                yield f"not paged: an {event['event']} event has no message"
        if isinstance(step, Moment) and not step.was_cut:
            yield from self._check_deadlines(step)
            yield from self._check_faults(step)

    def is_paused(self, name: str) -> bool:
        return self._pause is not None and (name not in ("on_floor", "not_watched") or self._pause.all)

    def _allow_for_break(self, restart: Restart) -> None:
        outage = restart.outage
        if outage.clock_step or outage.damage_at is not None:
            self._allow_for_wrong_clock()
        for event in restart.spoilt:
            self._spoilt.add(event.get("alarm", event["id"]))
            self._unpaged.pop(event["id"], None)
            if event["event"] == "paused":
                self._pause = None
        self._disk_low_since = None
        self._fault_since = {}

    def _allow_for_wrong_clock(self) -> None:
        self._may_pause_end_early = True
        for alarm in self._alarms.values():
            alarm.may_be_early = True

    def _check_request(self, request: Request) -> Iterator[str]:
        kinds = [event["event"] for event in request.events]
        if request.was_cut and not {"acknowledged", "paused", "resumed"}.intersection(kinds):
            return
        if isinstance(request.asked, Pause):
            if "paused" not in kinds:
                yield "pause: it was not granted"
        elif isinstance(request.asked, Resume):
            if ("resumed" in kinds) != (self._pause is not None):
                yield "pause: a resume was granted with no pause, or refused with one"
        else:
            waiting = {key for key, alarm in self._alarms.items() if not alarm.is_answered}
            named = waiting if request.asked == "all" else waiting & {request.asked}
            answered = {event["alarm"] for event in request.events if event["event"] == "acknowledged"}
            if answered - self._spoilt != named - self._spoilt:
                yield f"answer: {request.asked} answered {sorted(answered)}, and not {sorted(named)}"
            if request.asked != "all" and not answered and not (request.was_refused or request.was_cut):
                yield f"answer: {request.asked} answered nothing, and was not refused"

    def _take(self, event: Event, step: Step) -> Iterator[str]:
        kind = event["event"]
        if kind in ("alarm", "escalated", "log_damaged"):
            self._unpaged[event["id"]] = event
        if kind in ("alarm", "held_back"):
            yield from self._take_raising(event, step)
        elif kind in ("paused", "resumed"):
            yield from self._take_pause(event, step)
        elif kind == "disk_low":
            self._has_warned_of_disk = True
        elif "alarm" in event and event["alarm"] not in self._spoilt:
            yield from self._take_news(event, step)

    def _take_raising(self, event: Event, step: Step) -> Iterator[str]:
        priority = KINDS[event["name"]].priority
        if event["priority"] != priority:
            yield f"not paged: {event['name']} has the priority {event['priority']}"
        is_held_back = event["event"] == "held_back"
        if is_held_back != self.is_paused(event["name"]) or (is_held_back and step.time >= self._pause_ends_at):
            yield f"pause: {event['name']} gave an event {event['event']} under {self._pause}"
        if not is_held_back:
            self._alarms[event["id"]] = Raised(event, step.time, step.time)

    def _take_pause(self, event: Event, step: Step) -> Iterator[str]:
        asked = step.asked if isinstance(step, Request) else None
        was_paused = set(filter(self.is_paused, KINDS))
        if event["event"] == "paused":
            if not isinstance(asked, Pause):
                yield "pause: nobody asked for it"
                return
            self._pause = asked
            self._pause_ends_at = step.time + 60 * asked.minutes
            self._may_pause_end_early = False
        else:
            is_early = step.time < self._pause_ends_at and not self._may_pause_end_early
            if is_early and not isinstance(asked, Resume):
                yield f"pause: it ended {self._pause_ends_at - step.time} s early"
            self._pause = None
        self.released |= {name for name in was_paused if not self.is_paused(name)}

    def _take_news(self, event: Event, step: Step) -> Iterator[str]:
        kind = event["event"]
        alarm = self._alarms.get(event["alarm"])
        if alarm is None:
            yield f"without cause: an event {kind} names an alarm that was never raised"
            return
        if kind == "alarm_ended":
            alarm.is_on = False
            self.released |= {"not_watched"} if alarm.has_new_fault else set()
            return
        if kind == "new_fault":
            alarm.has_new_fault = True
            if not alarm.is_answered:
                yield "without cause: a new fault came before the answer"
            return
        if kind == "acknowledged":
            alarm.is_answered = True
            if not isinstance(step, Request):
                yield "answer: nobody gave it"
        elif kind == "escalated":
            is_early = step.time - alarm.raised_at < ESCALATE_SECONDS and not alarm.may_be_early
            if is_early or alarm.is_answered or alarm.is_escalated:
                yield f"without cause: {event['name']} escalated"
            alarm.is_escalated = True
        elif kind == "reminder":
            wait = self._wait_of(alarm)
            if wait is None or (step.time - alarm.last_paged_at < wait and not alarm.may_be_early):
                yield f"without cause: {event['name']} was repeated"
            alarm.reminders += alarm.is_answered
        alarm.last_paged_at = step.time

    def _wait_of(self, alarm: Raised) -> float | None:
        """The seconds from one page to the next, if there is to be one."""
        if not alarm.is_answered:
            return REPEAT_SECONDS
        if not alarm.is_on or alarm.event["name"] == "not_watched" or self.is_paused(alarm.event["name"]):
            return None
        return min(REMIND_SECONDS * 2**alarm.reminders, LONGEST_REMIND_SECONDS)

    def _check_deadlines(self, moment: Moment) -> Iterator[str]:
        now = moment.time
        if self._unpaged and not moment.world.is_broker_down:
            yield f"not paged: {[(event['event'], event.get('name')) for event in self._unpaged.values()]}"
        if self._pause and now >= self._pause_ends_at:
            yield f"pause: it goes on {now - self._pause_ends_at} s after its end"

        waiting = [alarm for alarm in reversed(self._alarms.values()) if not alarm.is_answered]
        waiting.sort(key=lambda alarm: URGENCY.index(alarm.event["priority"]))
        left_out = {alarm.event["id"] for alarm in waiting[max(0, MOST_REPEATED - len(self._spoilt)) :]}
        for key, alarm in self._alarms.items():
            if key in self._spoilt:
                continue
            if not (alarm.is_answered or alarm.is_escalated) and now - alarm.raised_at >= ESCALATE_SECONDS:
                yield f"late: {alarm.event['name']} has not escalated after {now - alarm.raised_at} s"
            wait = self._wait_of(alarm)
            if wait and key not in left_out and now - alarm.last_paged_at >= wait:
                yield f"late: {alarm.event['name']} has not been repeated for {now - alarm.last_paged_at} s"

        if moment.world.disk == DISK_FREE:
            self._disk_low_since = None
        elif self._disk_low_since is None:
            self._disk_low_since = now
        elif now - self._disk_low_since >= DISK_CHECK_SECONDS and not self._has_warned_of_disk:
            yield "late: nobody was warned of the disk"

    def _check_faults(self, moment: Moment) -> Iterator[str]:
        """An answer does not cover what fails after its alarm was raised."""
        world = moment.world
        faults = {"camera": world.is_camera_lost, "mat": world.is_mat_dead, "badge": world.is_badge_dead}
        for name, has_failed in faults.items():
            if not has_failed:
                self._fault_since[name] = math.inf
            elif self._fault_since.get(name) == math.inf:
                self._fault_since[name] = moment.time
        began = [since for since in self._fault_since.values() if moment.time - since >= BLIND_SECONDS]
        is_untold = any(
            alarm.event["name"] == "not_watched" and alarm.is_on and alarm.is_answered and since > alarm.raised_at
            for key, alarm in self._alarms.items()
            if key not in self._spoilt and not alarm.may_be_early
            for since in began
        )
        self._moments_with_untold_fault = self._moments_with_untold_fault + 1 if is_untold else 0
        if self._moments_with_untold_fault >= MOMENTS_TO_RAISE:
            yield "lost: an answered not_watched hides a later fault"
