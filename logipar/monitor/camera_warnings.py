"""The events that say that a camera or a sensor is lost, or that unknown facts may hide an alarm."""

from collections.abc import Iterable, Mapping, Sequence

from logipar.decide import Decision
from logipar.monitor.log.chain import Event
from logipar.monitor.messages import unknown_facts
from logipar.ruleset import RuleSet

_CAMERA_LOST_DELAY_SECONDS = 0.0
_ALARM_POSSIBLE_DELAY_SECONDS = 0.5  # movement is unknown at a camera's first instant, which deserves no event
_SENSOR_LOST_DELAY_SECONDS = 2.0  # at the start, the broker needs a moment to connect
_OFF_DELAY_SECONDS = 2.0


class CameraWarnings:
    def __init__(self, rules: RuleSet, views: Iterable[str]) -> None:
        self.use_rules(rules)
        self._camera_lost = {view: _DebouncedFlag(_CAMERA_LOST_DELAY_SECONDS) for view in views}
        self._sensor_lost: dict[str, _DebouncedFlag] = {}
        self._alarm_possible = _DebouncedFlag(_ALARM_POSSIBLE_DELAY_SECONDS)

    def use_rules(self, rules: RuleSet) -> None:
        self._rules = rules
        self._needed_columns = {fact.column for fact in rules.facts if fact.name in rules.needed_facts}

    @property
    def is_alarm_possible(self) -> bool:
        return self._alarm_possible.is_on

    def step(self, seconds: float, faults: Mapping[str, str], decision: Decision, stale: Sequence[str]) -> list[Event]:
        """Take the next moment, and return an event for each warning that begins or ends with it."""
        return [
            *self._camera_events(seconds, faults),
            *self._sensor_events(seconds, stale),
            *self._alarm_possible_events(seconds, decision, stale),
        ]

    def _camera_events(self, seconds: float, faults: Mapping[str, str]) -> list[Event]:
        events: list[Event] = []
        for view, lost in self._camera_lost.items():
            has_changed = lost.step(seconds, view in faults)
            if not has_changed:
                continue
            if lost.is_on:
                events.append({"event": "camera_lost", "camera": view, "reason": faults[view]})
            else:
                events.append({"event": "camera_back", "camera": view})
        return events

    def _sensor_events(self, seconds: float, stale: Sequence[str]) -> list[Event]:
        for name in stale:
            self._sensor_lost.setdefault(name, _DebouncedFlag(_SENSOR_LOST_DELAY_SECONDS))
        events: list[Event] = []
        for name, lost in self._sensor_lost.items():
            has_changed = lost.step(seconds, name in stale)
            if has_changed:
                events.append({"event": "sensor_lost" if lost.is_on else "sensor_back", "sensor": name})
        return events

    def _alarm_possible_events(self, seconds: float, decision: Decision, stale: Sequence[str]) -> list[Event]:
        has_changed = self._alarm_possible.step(seconds, bool(decision.doubtful))
        if not has_changed:
            return []
        if not self._alarm_possible.is_on:
            return [{"event": "alarm_possible_ended"}]
        states = {state for name in decision.doubtful for state in self._rules.alarm(name).state}
        unknown = dict.fromkeys(fact for subject in decision.subjects for fact in unknown_facts(self._rules, subject))
        stale_columns = [name for name in stale if name in self._needed_columns]
        fields = {"names": decision.doubtful, "states": sorted(states), "unknown": [*unknown, *stale_columns]}
        return [{"event": "alarm_possible", **fields}]


class _DebouncedFlag:
    """Follows its input once that has lasted for a delay, so that a flicker gives one event and not many."""

    def __init__(self, on_delay_seconds: float) -> None:
        self.is_on = False
        self._on_delay_seconds = on_delay_seconds
        self._differs_since: float | None = None

    def step(self, seconds: float, value: bool) -> bool:
        """Take the next input, and return whether the flag changed."""
        if value == self.is_on:
            self._differs_since = None
            return False
        if self._differs_since is None:
            self._differs_since = seconds
        delay = self._on_delay_seconds if value else _OFF_DELAY_SECONDS
        if seconds - self._differs_since < delay:
            return False
        self.is_on = value
        self._differs_since = None
        return True
