"""The meaning of time: window facts, the tracked state and the alarm. All look back only, within one sequence."""

from typing import TYPE_CHECKING

import numpy as np

from logipar.ruleset.parts import Fact

if TYPE_CHECKING:
    from logipar.ruleset.ruleset import RuleSet

# 0.8 - 0.5 is just above 0.3 in binary; a sample on an edge must not fall out for that.
EDGE_SECONDS = 1e-9


def window_values(fact: Fact, times: np.ndarray, watched: np.ndarray) -> np.ndarray:
    """`fact` at each sample, given ascending `times` and the fact that it watches."""
    starts = np.searchsorted(times, times - (fact.seconds or 0.0) - EDGE_SECONDS)
    return _extremes(fact, watched, starts, np.arange(len(times)) + 1)


def window_value(fact: Fact, watched: np.ndarray) -> float:
    """`fact` at one sample, given the samples in its window."""
    return float(_extremes(fact, watched, np.array([0]), np.array([len(watched)]))[0])


def _extremes(fact: Fact, watched: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    spans = np.column_stack([starts, ends]).ravel()
    values = (np.fmax if fact.recently else np.fmin).reduceat(np.append(watched, np.nan), spans)[::2]
    unknown_so_far = np.append(0, np.isnan(watched).cumsum())
    is_settled = values > 0.5 if fact.recently else values < 0.5
    return np.where(is_settled | (unknown_so_far[ends] == unknown_so_far[starts]), values, np.nan)


class Tracker:
    """Follows the rules' state once that has lasted, and holds an alarm through short gaps."""

    def __init__(self, rules: "RuleSet") -> None:
        self._rules, self._is_alarm = rules, [state.alarm for state in rules.states]
        self._tracked: int | None = None
        self._credit = [0.0] * len(rules.states)
        self._time, self._last_alarm = 0.0, -np.inf

    def step(self, time: float, state: int) -> tuple[int, bool]:
        """The tracked state, and whether the alarm is on."""
        tracked, is_alarm, settings = (
            state if self._tracked is None else self._tracked,
            self._is_alarm,
            self._rules.tracking,
        )
        passed, self._time = 0.0 if self._tracked is None else time - self._time, time
        # Until one is tracked, the alarm states earn together: flickering among them must not put off the alarm.
        together = is_alarm[state] and not is_alarm[tracked]
        self._credit = [
            credit + passed if other == state or (together and is_alarm[other]) else max(0.0, credit - passed)
            for other, credit in enumerate(self._credit)
        ]
        names = self._rules.state_names
        if state != tracked and self._credit[state] >= settings.wait(names[tracked], names[state]) - EDGE_SECONDS:
            tracked, self._credit = state, [0.0] * len(names)
        self._credit[tracked], self._tracked = 0.0, tracked
        if is_alarm[tracked]:
            self._last_alarm = time
        return tracked, is_alarm[tracked] or time - self._last_alarm < settings.release - EDGE_SECONDS


def tracked_states(rules: "RuleSet", times: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each sample, in order of time: the tracked state, and whether the alarm is on."""
    steps = np.array(list(map(Tracker(rules).step, times.tolist(), states.tolist())), dtype=int).reshape(-1, 2)
    return steps[:, 0], steps[:, 1] == 1
