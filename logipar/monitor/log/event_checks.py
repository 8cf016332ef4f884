"""Checking that a log's events are those that its moments call for, and that each fits those before it."""

from collections import Counter
from datetime import datetime
from functools import partial

from logipar.decide import priority_of
from logipar.monitor.alarms import BREAK, Alarms
from logipar.monitor.log.chain import Event, Record
from logipar.monitor.log.moments import conditions_of
from logipar.monitor.log.records import SETTING_THE_OUTCOME
from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import Condition

_ALARM_EVENTS = ("alarm", "alarm_changed", "alarm_ended", "held_back", "held_back_ended")
_ENDINGS = ("alarm_ended", "held_back_ended")


class EventChecker:
    """Its checks raise ValueError."""

    def __init__(self) -> None:
        self.alarms = Alarms()
        self.counts: Counter[str] = Counter()  # of each kind of event
        self.outcomes: dict[str, str | None] = {}  # by the alarm's id
        self._was_pause_overdue = False

    def check_record(self, record: Record, rules: RuleSet | None, *, is_first: bool) -> None:
        """`rules` are those in force, if they are at hand. `is_first` says that the records before it are gone."""
        if record["type"] == "start" and record["lost"]:
            for event in record["lost"]["events"]:
                self._apply(event)
        if "open" in record:
            known = _summary(self.alarms)
            self.alarms.restore(record["open"])
            if not is_first and _summary(self.alarms) != known:
                raise ValueError("its open alarms do not follow from the lines before it")
        logged = [event for event in record["events"] if event["event"] in _ALARM_EVENTS and "is_implied" not in event]
        if record["type"] != "moment":
            _check_outside_moment(record, logged)
        elif rules is not None and "conditions" in record:
            self._check_moment(record, rules, logged)
        for event in record["events"]:
            self._check_event(event)
            self._apply(event)
        if record["type"] == "moment":
            self._check_pause_length(record["clock"])
            if rules is not None and "conditions" not in record:
                self._check_old_moment(record, rules, logged)

    def _check_moment(self, moment: Record, rules: RuleSet, logged: list[Event]) -> None:
        priority = partial(priority_of, rules)
        due = [(kind, condition) for kind, condition, _ in self.alarms.changes(conditions_of(moment), priority)]
        if [(event["event"], self._condition_of(event)) for event in logged] != due:
            wanted = ", ".join(f"{kind} for {condition.name}" for kind, condition in due)
            raise ValueError(f"its alarms call for {f'these events: {wanted}' if due else 'no alarm event'}")
        for event in logged:
            if event["event"] == "alarm" and event["priority"] != priority(event["name"]):
                raise ValueError("its alarm has another priority than the rules give it")

    def _check_old_moment(self, moment: Record, rules: RuleSet, logged: list[Event]) -> None:
        """After its events. An old format had one alarm at a time, for as long as the moments' `alarm` was on."""
        state = moment["tracked_state"]
        is_due = moment["alarm"] and rules.is_alarm_state[rules.state_index(state)] and self.alarms.pause is None
        states_on = [alarm.state for alarm in self.alarms.open.values() if alarm.is_on]
        if is_due and state not in states_on:
            raise ValueError("its state and alarm call for one alarm event")
        for event in logged:
            is_called_for = not moment["alarm"] if event["event"] == "alarm_ended" else is_due
            if not is_called_for:
                raise ValueError("its state and alarm call for no alarm event")

    def _condition_of(self, event: Event) -> Condition | None:
        if "since" in event:
            return Condition(event["name"], event["person"], event["since"])
        alarm = self.alarms.open.get(event["alarm"])
        return alarm.condition if alarm else None

    def _check_event(self, event: Event) -> None:
        alarm = self.alarms.open.get(event.get("alarm") or "")
        match event["event"]:
            case "alarm" if event["id"] in self.alarms.open:
                raise ValueError("its alarm has the id of an earlier one")
            case "alarm_changed" | "alarm_ended" if alarm is None or not alarm.is_on:
                raise ValueError(f"its {event['event']} event names an alarm that is not on")
            case "acknowledged" | "escalated" if alarm is None or alarm.is_answered:
                raise ValueError(f"its {event['event']} event names an alarm that is not waiting")
            case "answer_undone" | "answered_again" | "outcome_corrected" if alarm and not alarm.is_answered:
                raise ValueError(f"its {event['event']} event names an alarm that has no answer")
            case "reminder" if alarm is None:
                raise ValueError("it reminds of an alarm that is over")
            case "escalated" if alarm and alarm.escalated:
                raise ValueError("it escalates an alarm for the second time")
            case "resumed" if self.alarms.pause is None:
                raise ValueError("it ends a pause that is not running")

    def _apply(self, event: Event) -> None:
        self.alarms.apply(event)
        self.counts[event["event"]] += 1
        if event["event"] in SETTING_THE_OUTCOME:
            self.outcomes[event["alarm"]] = event.get("outcome")

    def _check_pause_length(self, clock: str) -> None:
        """The time may run out while one moment is being decided, but the next must see it."""
        pause = self.alarms.pause
        is_overdue = pause is not None and datetime.fromisoformat(clock) > datetime.fromisoformat(pause["until"])
        if is_overdue and self._was_pause_overdue:
            raise ValueError("a pause goes on after its time")
        self._was_pause_overdue = is_overdue


def _check_outside_moment(record: Record, logged: list[Event]) -> None:
    """Only a start may end alarms, after a long break, or raise one for the break itself."""
    is_start = record["type"] == "start"
    break_ids = {event["id"] for event in logged if event.get("since") == BREAK.since}
    for event in logged:
        is_of_break = bool(record.get("gap")) and (event["id"] in break_ids or event.get("alarm") in break_ids)
        if not (is_start and (is_of_break or (event["event"] in _ENDINGS and not record["memory"]))):
            raise ValueError("its state and alarm call for no alarm event")


def _summary(alarms: Alarms) -> object:
    by_id = {alarm.id: (alarm.is_on, alarm.is_answered) for alarm in alarms.open.values()}
    return by_id, alarms.pause and alarms.pause["id"]
