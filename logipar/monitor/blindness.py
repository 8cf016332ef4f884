"""What keeps a room from being watched, and since when. An answer to `not_watched` covers only its own causes."""

from collections.abc import Iterable, Sequence

from logipar.monitor.alarms import OpenAlarm
from logipar.monitor.cameras.faults import NOT_GIVEN
from logipar.monitor.live_facts import LiveFacts
from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import BLIND_SECONDS
from logipar.ruleset.parts import NOT_WATCHED
from logipar.text import counted


def faults_of(rules: RuleSet, seen: LiveFacts, stale: Sequence[str], log_error: str | None) -> dict[str, str]:
    """What has failed, each with its words. The sensors share theirs, since a broker takes them all at once."""
    needed = rules.needed_facts | {rules.fact(name).column for name in rules.needed_facts}
    faults = {}
    for view, fault in seen.faults.items():
        if fault != NOT_GIVEN:
            faults[f"camera:{view}"] = f"the camera {view} is lost ({fault})"
    silent = [name for name in stale if name in needed]
    for name in silent:
        faults[f"sensor:{name}"] = f"there is no reading from {counted(len(silent), 'sensor')} ({', '.join(silent)})"
    if seen.failure:
        faults["model"] = seen.failure
    if log_error:
        faults["log"] = f"its log cannot be written ({log_error})"
    return faults


class Blindness:
    """Takes each moment of a run."""

    def __init__(self) -> None:
        self.causes: dict[str, float] = {}  # the time at which each began
        self._first_seconds: float | None = None

    def step(self, seconds: float, faults: Iterable[str], doubtful_alarms: Iterable[str]) -> None:
        if self._first_seconds is None:
            self._first_seconds = seconds
        causes = [*faults, *(f"doubt:{name}" for name in doubtful_alarms)]
        self.causes = {cause: self.causes.get(cause, seconds) for cause in causes}

    def causes_beyond(self, alarm: OpenAlarm, seconds: float) -> list[str]:
        """The lasting causes that an answered `not_watched` did not tell of."""
        if alarm.name != NOT_WATCHED or not (alarm.is_on and alarm.is_answered):
            return []
        told_until = max(alarm.raised_at, self._first_seconds or 0.0)
        lasting = {cause: since for cause, since in self.causes.items() if seconds - since >= BLIND_SECONDS}
        return [cause for cause, since in lasting.items() if cause not in alarm.causes or since > told_until]
