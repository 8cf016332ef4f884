"""The meaning of time: window facts and the tracked state. Both only look back, within one sequence.

`old_meaning` selects what they meant in logs before format 3: a window took any unknown sample for a gap in its
knowledge and `held` did not wait for its span, and the tracker knew no doubt and let quiet states take turns.
"""

import math
import operator
from collections import deque
from collections.abc import Collection, Set
from typing import Any, NamedTuple

import numpy as np

from logipar.ruleset.base import RuleSetBase
from logipar.ruleset.combined import combined_values, literal_truth, unless_undecided
from logipar.ruleset.parts import Fact

# The tolerance in comparing times. In binary, 0.8 - 0.5 is just above 0.3, which would push a sample off an edge.
EDGE_SECONDS = 1e-9
# A window passes over a run of unknown samples that is no longer than this share of its span, once that run has ended.
UNKNOWN_SHARE = 0.1


def window_values(fact: Fact, times: np.ndarray, watched: np.ndarray) -> np.ndarray:
    """The value of a window fact at each sample, given ascending `times` and the truths of its literal.

    It is their maximum (`recently`) or minimum (`held`). It is unknown while the literal is, and while a long run of
    unknown samples is within its span, unless its known samples decide it. `held` is false until its span has passed.
    """
    span = fact.seconds or 0.0
    starts = np.searchsorted(times, times - span - EDGE_SECONDS)
    ends = np.arange(len(times)) + 1
    extreme = _reduce_spans(np.fmax if fact.takes_maximum else np.fmin, watched, starts, ends)
    is_unknown = np.isnan(watched)
    run_starts = np.maximum.accumulate(np.where(is_unknown, 0, ends)).clip(max=len(times) - 1)
    is_long_unknown = is_unknown & (times - times[run_starts] > UNKNOWN_SHARE * span + EDGE_SECONDS)
    long_unknowns_before = np.append(0, is_long_unknown.cumsum())
    has_unknown = is_unknown | (long_unknowns_before[ends] > long_unknowns_before[starts])
    values = unless_undecided(fact, extreme, has_unknown)
    if not fact.takes_maximum:
        values[times - times[:1] < span - EDGE_SECONDS] = 0.0
    return values


def _reduce_spans(extreme: np.ufunc, values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The extreme of each values[start:end]. Two blocks cover any span, so the work grows only with its logarithm."""
    lengths = ends - starts
    result = np.empty(len(starts))
    blocks = values  # blocks[i] is the extreme of values[i : i + size]
    size = 1
    while size <= lengths.max(initial=0):
        fits = (size <= lengths) & (lengths < 2 * size)
        result[fits] = extreme(blocks[starts[fits]], blocks[ends[fits] - size])
        blocks = extreme(blocks[:-size], blocks[size:])
        size *= 2
    return result


class _Sample(NamedTuple):
    time: float
    truth: float


class Window:
    """`window_values` for one sample after another. A step takes the same time however long the window is."""

    def __init__(self, fact: Fact, *, old_meaning: bool = False) -> None:
        self._fact = fact
        self._span = fact.seconds or 0.0
        self._old_meaning = old_meaning
        self._is_outdone = operator.le if fact.takes_maximum else operator.ge
        # The known samples that no later one outdoes, so the first is the extreme.
        self._candidates: deque[_Sample] = deque()
        self._first_time: float | None = None
        self._unknown_since: float | None = None
        self._last_long_unknown: float | None = None

    def step(self, time: float, truth: float) -> float:
        """Take the next truth of the window's literal, and return the window's value."""
        if self._first_time is None:
            self._first_time = time
        if math.isnan(truth):
            self._take_unknown(time)
        else:
            self._unknown_since = None
            while self._candidates and self._is_outdone(self._candidates[-1].truth, truth):
                self._candidates.pop()
            self._candidates.append(_Sample(time, truth))
        start = time - self._span - EDGE_SECONDS
        while self._candidates and self._candidates[0].time < start:
            self._candidates.popleft()

        has_span_passed = time - self._first_time >= self._span - EDGE_SECONDS
        if not (self._fact.takes_maximum or has_span_passed or self._old_meaning):
            return 0.0
        extreme = self._candidates[0].truth if self._candidates else np.nan
        has_long_unknown = self._last_long_unknown is not None and self._last_long_unknown >= start
        return float(unless_undecided(self._fact, np.array(extreme), np.array(math.isnan(truth) or has_long_unknown)))

    def memory(self) -> dict[str, Any]:
        return {
            "of": self._definition(),
            "samples": [list(sample) for sample in self._candidates],
            "first": self._first_time,
            "unknown_since": self._unknown_since,
            "last_long_unknown": self._last_long_unknown,
        }

    def restore(self, memory: dict[str, Any]) -> None:
        """The memory of a window that was defined otherwise is of no use."""
        if memory["of"] == self._definition():
            self._candidates = deque(_Sample(*sample) for sample in memory["samples"])
            self._first_time = memory["first"]
            self._unknown_since = memory["unknown_since"]
            self._last_long_unknown = memory["last_long_unknown"]

    def _definition(self) -> list[Any]:
        return ["recently" if self._fact.takes_maximum else "held", str(self._fact.inputs[0]), self._span]

    def _take_unknown(self, time: float) -> None:
        if self._unknown_since is None:
            self._unknown_since = time
        if self._old_meaning or time - self._unknown_since > UNKNOWN_SHARE * self._span + EDGE_SECONDS:
            self._last_long_unknown = time


def with_derived(rules: RuleSetBase, times: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Return the (sample, fact) confidences of one sequence, with its windows and combined facts computed."""
    confidence = confidence.astype(float)
    for fact in rules.derived_facts:
        if fact.is_combined:
            values = combined_values(rules, fact, confidence)
        else:
            values = window_values(fact, times, literal_truth(rules, fact.inputs[0], confidence))
        confidence[:, rules.fact_index[fact.name]] = values
    return confidence


def seconds_looked_back(rules: RuleSetBase) -> float:
    """How far back any fact depends on others. The seconds of windows over windows add up."""
    reach: dict[str, float] = {}
    for fact in rules.derived_facts:
        own_reach = (fact.seconds or 0.0) * (1 + UNKNOWN_SHARE)  # a run of unknown samples may have begun earlier
        reach[fact.name] = own_reach + max(reach.get(literal.fact, 0.0) for literal in fact.inputs)
    return max(reach.values(), default=0.0)


def state_while_waiting(rules: RuleSetBase, *, always_waits: bool = False) -> int | None:
    """The state that is tracked in place of an alarm state at a sequence's first sample, or None if nothing waits."""
    if not (rules.tracking.wait_at_start or always_waits) or rules.tracking.delay <= EDGE_SECONDS:
        return None
    return next((index for index, state in enumerate(rules.states) if not state.alarm), None)


class Tracker:
    """Follows the predicted state once it has lasted long enough, and with it the states that have `alarm = true`.

    Each state has a credit in seconds, which grows while it is predicted and shrinks while it is not. A state
    becomes the tracked one when its credit reaches the delay.
    """

    def __init__(self, rules: RuleSetBase, *, always_waits: bool = False, old_meaning: bool = False) -> None:
        self.tracked = 0
        self._tracking = rules.tracking
        self._state_names = rules.state_names
        self._is_alarm = [state.alarm for state in rules.states]
        self._state_while_waiting = state_while_waiting(rules, always_waits=always_waits)
        self._old_meaning = old_meaning
        self._credit = [0.0] * len(rules.states)
        self._previous_time: float | None = None
        self._untracked_seconds: dict[int, float] = {}  # of each alarm state whose alarm is on

    @property
    def alarms(self) -> list[str]:
        """The alarm states that are tracked, or were within the release."""
        return [self._state_names[state] for state in self._untracked_seconds]

    def step(self, time: float, state: int | None, possible: Set[int] = frozenset()) -> tuple[int, bool]:
        """Take the next predicted state, if there is one. Return the tracked state, and whether an alarm is on.

        `possible` has the states that unknown facts leave open.
        """
        elapsed = 0.0 if self._previous_time is None else time - self._previous_time
        open_alarms = [] if self._old_meaning else [each for each in possible if self._is_alarm[each] and each != state]
        if self._previous_time is None and state is not None:
            self.tracked = self._start(state)
        else:
            self._follow(state, open_alarms, elapsed)
        self._previous_time = time

        for alarm in list(self._untracked_seconds):
            if alarm not in open_alarms:
                self._untracked_seconds[alarm] += elapsed
                if self._untracked_seconds[alarm] >= self._tracking.release - EDGE_SECONDS:
                    del self._untracked_seconds[alarm]
        if self._is_alarm[self.tracked]:
            self._untracked_seconds[self.tracked] = 0.0
        return self.tracked, bool(self._untracked_seconds)

    def take_waits(self, other: "Tracker") -> None:
        if not self._is_alarm[other.tracked]:
            self.tracked = other.tracked
            self._credit = list(other._credit)
            self._previous_time = other._previous_time

    def memory(self) -> dict[str, Any]:
        names = self._state_names
        return {
            "tracked": names[self.tracked],
            "credits": {name: credit for name, credit in zip(names, self._credit, strict=True) if credit},
            "untracked": {names[state]: seconds for state, seconds in self._untracked_seconds.items()},
        }

    def restore(self, memory: dict[str, Any], time: float, alarms_on: Collection[str]) -> None:
        """The memory may be of other rules. If they lack its tracked state, the tracking starts afresh."""
        names = self._state_names
        if memory["tracked"] not in names:
            return
        self._previous_time = time
        self.tracked = names.index(memory["tracked"])
        self._credit = [memory["credits"].get(name, 0.0) for name in names]
        for state, name in enumerate(names):
            if self._is_alarm[state] and name in alarms_on:
                self._untracked_seconds[state] = memory["untracked"].get(name, 0.0)

    def _start(self, predicted: int) -> int:
        """The state to track at the first sample."""
        if self._is_alarm[predicted] and self._state_while_waiting is not None:
            return self._state_while_waiting
        return predicted

    def _follow(self, predicted: int | None, open_alarms: list[int], elapsed: float) -> None:
        tracked = self.tracked
        stands_still = [self._stands_still(state, open_alarms) for state in range(len(self._credit))]
        for state, credit in enumerate(self._credit):
            is_held_back = stands_still[state] and not self._is_alarm[state]  # doubt never ends an alarm
            if predicted is not None and self._gains(state, predicted) and not is_held_back:
                self._credit[state] = credit + elapsed
            elif not stands_still[state]:
                self._credit[state] = max(0.0, credit - elapsed)
        self._credit[tracked] = 0.0
        if predicted is None or predicted == tracked or (tracked in open_alarms and not self._is_alarm[predicted]):
            return
        wait = self._tracking.wait(self._state_names[tracked], self._state_names[predicted])
        if self._credit[predicted] >= wait - EDGE_SECONDS:
            stays_quiet = not self._is_alarm[tracked] and not self._is_alarm[predicted]
            for state in range(len(self._credit)):
                if not (stays_quiet and stands_still[state]):
                    self._credit[state] = 0.0
            self.tracked = predicted

    def _gains(self, state: int, predicted: int) -> bool:
        """States gain together against a tracked one of the other kind, so flickering among them delays nothing."""
        is_alarm = self._is_alarm[state]
        is_with_predicted = is_alarm == self._is_alarm[predicted] != self._is_alarm[self.tracked]
        return state == predicted or (is_with_predicted and (is_alarm or not self._old_meaning))

    def _stands_still(self, state: int, open_alarms: list[int]) -> bool:
        if not self._is_alarm[state]:
            return self.tracked in open_alarms
        return state in open_alarms or (bool(open_alarms) and not self._is_alarm[self.tracked])


def tracked_states(rules: RuleSetBase, times: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sure states in order of time, return the tracked state of each and whether an alarm state's alarm is on."""
    tracker = Tracker(rules)
    steps = [tracker.step(time, state) for time, state in zip(times.tolist(), states.tolist(), strict=True)]
    tracked = np.array([state for state, _ in steps], dtype=int)
    is_alarm_on = np.array([alarm for _, alarm in steps], dtype=bool)
    return tracked, is_alarm_on
