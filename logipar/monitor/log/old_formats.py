"""Records of formats 1 and 2, read as those of format 3.

There a room had one subject and one alarm at a time. Each alarm was high and was named by its state, a pause held back
all of them, and every run began afresh.
"""

from logipar.monitor.log.chain import Event, Record

FIRST_WITH_PEOPLE = 3

_NO_END_BUT_ITS_CLOCK = 1e9


class Upgrader:
    """Takes a log's records in order."""

    def __init__(self) -> None:
        self._is_old = False
        self._episode: str | None = None  # the id of the alarm that is on

    def upgraded(self, record: Record) -> Record:
        kind = record["type"]
        if kind in ("start", "day", "checkpoint"):
            self._is_old = record["format"] < FIRST_WITH_PEOPLE
        if kind == "moment" and self._is_old == ("scene" in record):
            raise ValueError("it is not of its run's format")
        if not self._is_old:
            return record
        record = dict(record)
        events = []
        if kind == "day":
            self._episode = record["open"]["episode"]
            record |= {"open": _open_alarms(record["open"], record["clock"]), "memory": None}
            record["run"] = record["run"] and _run(record["run"], record["format"])
        elif kind == "start":
            if record["lost"]:
                record["lost"] = record["lost"] | {"events": self._events(record["lost"]["events"])}
            if record["episode"] is None:
                events = self._ending(record | {"id": f"line-{record['line']}", "time": 0.0})
            elif record["episode"] != self._episode:
                raise ValueError("it carries on an alarm that was not on")
            record |= {"run": _run(record, record["format"]), "memory": None}
        elif kind == "moment":
            record["scene"] = {"facts": record["facts"], "people": {}, "minute": None, "has_fault": False}
            record["subjects"] = [[None, record["state"], record["tracked_state"]]]
        record["events"] = events + self._events(record["events"])
        return record

    def _events(self, old_events: list[Event]) -> list[Event]:
        events = []
        for event in old_events:
            if event["event"] == "alarm":
                events += self._ending(event)
                event = event | _identity(event["state"])
                self._episode = event["id"]
            elif event["event"] == "alarm_ended" and event["alarm"] == self._episode:
                self._episode = None
            elif event["event"] == "paused":
                event = event | {"all": True}
            events.append(event)
        return events

    def _ending(self, cause: Record) -> list[Event]:
        """A new alarm, or a restart, ended the one that was on without a word."""
        episode, self._episode = self._episode, None
        if episode is None:
            return []
        return [
            {
                "event": "alarm_ended",
                "alarm": episode,
                "is_implied": True,
                **{key: cause[key] for key in ("id", "time", "clock")},
            }
        ]


def _identity(state: str) -> Record:
    return {"name": state, "priority": "high", "person": None, "since": None}


def _run(old: Record, version: int) -> Record:
    return {
        "fingerprint": old["fingerprint"],
        "columns": old["columns"],
        "policy": {},
        "offset": 0.0,
        "format": version,
    }


def _open_alarms(old: Record, clock: str) -> Record:
    """Their waits count from their clocks, which a restart takes into account."""
    stored = {alarm["id"]: alarm | {"is_answered": False} for alarm in old["latched"]}
    episode = old["episode"]
    if episode is not None and episode not in stored:
        stored[episode] = {"id": episode, "state": old["episode_state"], "clock": clock, "is_answered": True}
    alarms = []
    for alarm in stored.values():
        defaults = {"label": None, "message": None, "escalated": False, "raised_at": 0.0, "last_paged_at": 0.0}
        alarms.append(defaults | alarm | _identity(alarm["state"]) | {"is_on": alarm["id"] == episode})
    pause = old["pause"] and old["pause"] | {"all": True}
    return {"alarms": alarms, "held_back": [], "pause": pause, "pause_ends_at": _NO_END_BUT_ITS_CLOCK}
