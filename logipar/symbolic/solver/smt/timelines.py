"""Searches for a short timeline that ends in a failure. Callers run what is found through the real alarms."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import z3

from logipar.ruleset import Alarm, RuleSet
from logipar.symbolic.solver.deadline import Deadline
from logipar.symbolic.solver.premises import Premises
from logipar.symbolic.solver.smt import microseconds
from logipar.symbolic.solver.smt.solver import Formula, Solution, Solver, holds, integer_value
from logipar.symbolic.solver.smt.steps import Step, Steps

MAX_SAMPLES = 200_000
# The start (1), the wait for an alarm and its coming (2), the run's first sample (1), the wait for the next state and
# its coming (2), the release (1), and states that take turns (2).
_STEPS_WITHOUT_WINDOWS = 9
_STEPS_PER_WINDOW = 3  # its literal changes, time passes, and the window changes
_TICKS_PER_UNIT = 10  # a failure may need a sample just before an edge


class Samples(NamedTuple):
    times: np.ndarray  # (sample,) in seconds
    values: np.ndarray  # (sample, fact)


class _Sample(NamedTuple):
    elapsed: int  # ticks since the sample before
    values: np.ndarray


def timelines_to_state(
    rules: RuleSet, premises: Premises, allowed: list[int], preferred: np.ndarray, deadline: Deadline
) -> Iterator[Samples]:
    """Timelines whose last sample meets the premises in a state that is not allowed, shortest first."""
    tick = _tick(rules, [])
    solver = Solver(deadline)
    timeline = Steps(rules, premises, [], solver, tick=tick, gap=None)
    for _ in range(_most_steps(rules)):
        last = timeline.add()
        fails = z3.And(last.meets_premises, last.decision.is_outside(allowed))
        solution = _solve(solver, fails, preferably=last.scene.has_values(preferred))
        if solution is not None:
            yield _as_samples(_read(solution, timeline.steps), tick)


def timelines_to_alarm(
    rules: RuleSet,
    premises: Premises,
    alarms: Sequence[Alarm],
    deadline: Deadline,
    *,
    is_on: bool,
    seconds: float,
    gap: float,
) -> Iterator[Samples]:
    """Timelines that end with one of the alarms on, or none, after `seconds` of the premises. Shortest first."""
    tick = _tick(rules, [microseconds.wait(seconds), microseconds.span(gap)])
    run = microseconds.wait(seconds) // tick
    gap_ticks = microseconds.span(gap) // tick
    solver = Solver(deadline)
    timeline = Steps(rules, premises, alarms, solver, tick=tick, gap=gap_ticks)
    for _ in range(_most_steps(rules)):
        last = timeline.add()
        fails = z3.And(last.meets_premises, last.alarms.is_any_on == solver.constant(is_on))
        is_short = last.time <= gap_ticks * MAX_SAMPLES
        solution = _solve(solver, z3.And(fails, is_short, last.run >= run), preferably=last.run == run)
        if solution is None:
            samples = _by_repeating(solver, timeline.steps, z3.And(fails, is_short), run)
        else:
            samples = _read(solution, timeline.steps)
        if samples and _count_within_gap(samples, gap_ticks) <= MAX_SAMPLES:
            yield _as_samples(_within_gap(samples, gap_ticks), tick)


def _solve(solver: Solver, goal: Formula, *, preferably: Formula) -> Solution | None:
    solution = solver.solve(goal)
    if solution is None or holds(solution, preferably):
        return solution
    better = solver.solve(goal, preferably)
    return solution if better is None else better


def _by_repeating(solver: Solver, steps: list[Step], fails: Formula, run: int) -> list[_Sample]:
    """A failure that comes back to an earlier step's situation can be repeated for as long as is needed."""
    last = steps[-1]
    least_period = max(1, math.ceil(run * len(steps) / MAX_SAMPLES))
    returns = []
    for earlier in steps[:-1]:
        is_same = solver.all_of(one == other for one, other in zip(earlier.memory, last.memory, strict=True))
        returns.append(z3.And(is_same, last.run >= last.time - earlier.time))

    samples: list[_Sample] = []
    # A longer period gives a shorter table.
    while least_period <= run:
        cycles = [
            z3.And(each, last.time - step.time >= least_period) for each, step in zip(returns, steps, strict=False)
        ]
        solution = solver.solve(fails, solver.any_of(cycles))
        if solution is None:
            break
        start = next(index for index, cycle in enumerate(cycles) if holds(solution, cycle))
        samples = _read(solution, steps)
        repeated = samples[start + 1 :]
        period = sum(sample.elapsed for sample in repeated)
        samples += repeated * math.ceil((run - integer_value(solution, last.run)) / period)
        least_period = 2 * period
    return samples


def _read(solution: Solution, steps: list[Step]) -> list[_Sample]:
    samples = []
    previous_time = 0
    for step in steps:
        time = integer_value(solution, step.time)
        samples.append(_Sample(time - previous_time, step.scene.values(solution)))
        previous_time = time
    return samples


def _count_within_gap(samples: list[_Sample], gap: int) -> int:
    return 1 + sum(math.ceil(sample.elapsed / gap) for sample in samples)


def _within_gap(samples: list[_Sample], gap: int) -> list[_Sample]:
    """Fill each long step with equal samples."""
    filled = []
    for sample in samples:
        extra = max(0, (sample.elapsed - 1) // gap)
        filled += [_Sample(gap, sample.values)] * extra
        filled.append(_Sample(sample.elapsed - extra * gap, sample.values))
    return filled


def _as_samples(samples: list[_Sample], tick: int) -> Samples:
    elapsed = np.array([sample.elapsed * tick for sample in samples], dtype=float)
    return Samples(np.cumsum(elapsed) / microseconds.PER_SECOND, np.array([sample.values for sample in samples]))


def _tick(rules: RuleSet, more_times: list[int]) -> int:
    times = [*microseconds.window_spans(rules), *microseconds.waits(rules), *more_times]
    return max(1, microseconds.decimal_unit(times) // _TICKS_PER_UNIT)


def _most_steps(rules: RuleSet) -> int:
    return _STEPS_WITHOUT_WINDOWS + _STEPS_PER_WINDOW * len(microseconds.window_spans(rules))
