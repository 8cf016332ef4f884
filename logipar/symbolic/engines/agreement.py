"""Checking that every engine computes what the NumPy reference does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from logipar.errors import InputError, UndecidedError
from logipar.ruleset import RuleSet
from logipar.ruleset.inputs import as_rows
from logipar.symbolic.engines.comparison import (
    PROBLOG_TOLERANCE,
    EngineResult,
    compare_answers,
    compare_problog_program,
    run_check,
)
from logipar.symbolic.engines.problog_compiler import compile_problog
from logipar.symbolic.engines.problog_engine import ProbLogEngine
from logipar.symbolic.engines.prolog_engine import PrologEngine
from logipar.symbolic.engines.sampling import sample_scenes
from logipar.symbolic.engines.stoppable import call_within
from logipar.symbolic.engines.sympy_engine import sympy_posterior
from logipar.symbolic.solver.deadline import Deadline

_BUILT_IN_ENGINES = ("prolog", "problog", "sympy")
_ROWS_PER_CALL = 1000
_WHOLE_PROGRAM_RUNS = 24  # the whole ProbLog program is a hundred times slower than its circuit


@dataclass(frozen=True)
class Agreement:
    """Each engine's result by name, and the number of scenes that were compared."""

    engines: dict[str, EngineResult]
    scenes: int

    @property
    def ok(self) -> bool:
        """Whether every engine ran, and agreed."""
        return all(result.ok for result in self.engines.values())

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(f"{name}: {self._describe(result)}" for name, result in self.engines.items())

    def _describe(self, result: EngineResult) -> str:
        if result.ok:
            return f"agrees on {self.scenes:,} scenes (worst error {result.worst:.1e}, allowed {result.tolerance:.1e})"
        failure = "DISAGREES" if result.ran else "DID NOT RUN"
        scene = "" if result.facts is None else f", with {result.facts}"
        return f"{failure}: {result.problem}{scene}"


def check_agreement(
    rules: RuleSet,
    facts: Any = None,
    *,
    engines: Mapping[str, Callable[[np.ndarray], Any]] | None = None,
    samples: int = 200,
    seed: int = 0,
    time_limit: float | None = None,
) -> Agreement:
    """Compare SWI-Prolog, ProbLog and SymPy with the reference, on `facts` and on generated scenes.

    Each of `engines` is a further one, from (row, fact) with NaN for unknown to (row, state) probabilities.
    An engine that is not done within `time_limit` seconds, which all of them share, counts as not run.
    """
    deadline = None if time_limit is None else Deadline(time_limit)
    further_engines = engines or {}
    for name in further_engines:
        if name in _BUILT_IN_ENGINES:
            raise InputError(f"An engine is called {name!r} already. Give yours another name.")
    rows = sample_scenes(rules, samples, seed)
    if facts is not None:
        rows = np.vstack([as_rows(rules, facts), rows])
    # Every engine must compute the combined facts for itself.
    rows[:, [rules.fact_index[fact.name] for fact in rules.combined_facts]] = np.nan

    results = {
        "prolog": run_stage("SWI-Prolog", partial(_check_prolog, rules, rows), deadline),
        "sympy": run_stage("SymPy", partial(_check_sympy, rules, rows), deadline),
    }
    for name, engine in further_engines.items():
        results[name] = run_check(partial(_check_further_engine, rules, rows, engine, deadline))
    # ProbLog is by far the slowest, so it goes last.
    results["problog"] = _check_problog(rules, rows, deadline)
    return Agreement({name: results[name] for name in [*_BUILT_IN_ENGINES, *further_engines]}, len(rows))


def run_stage(stage: str, check: Callable[[], EngineResult], deadline: Deadline | None) -> EngineResult:
    """Run a check that can be pickled, and stop it at the deadline."""
    if deadline is None:
        return run_check(check)
    try:
        return call_within(deadline, partial(run_check, check))
    except UndecidedError as error:
        return EngineResult(ran=False, problem=f"{stage} did not finish. {error}")


def _check_prolog(rules: RuleSet, rows: np.ndarray) -> EngineResult:
    engine = PrologEngine(rules)
    return compare_answers(rules, rows, engine.posterior(rows), states=engine.classify(rows))


def _check_sympy(rules: RuleSet, rows: np.ndarray) -> EngineResult:
    return compare_answers(rules, rows, sympy_posterior(rules, rows))


def _check_problog(rules: RuleSet, rows: np.ndarray, deadline: Deadline | None) -> EngineResult:
    """The worse of two results: the compiled circuit on every row, and the exported program on a few."""
    circuit = run_stage("ProbLog's circuit", partial(_check_circuit, rules, rows), deadline)
    if not circuit.ok:
        return circuit
    evenly_spaced = np.unique(np.linspace(0, len(rows) - 1, _WHOLE_PROGRAM_RUNS).astype(int))
    program = run_stage("ProbLog's whole program", partial(_check_program, rules, rows[evenly_spaced]), deadline)
    return max(circuit, program, key=lambda result: (not result.ok, result.worst))


def _check_circuit(rules: RuleSet, rows: np.ndarray) -> EngineResult:
    return compare_answers(rules, rows, ProbLogEngine(rules).posterior(rows), PROBLOG_TOLERANCE)


def _check_program(rules: RuleSet, rows: np.ndarray) -> EngineResult:
    return compare_problog_program(rules, rows, compile_problog(rules))


def _check_further_engine(
    rules: RuleSet, rows: np.ndarray, posterior: Callable[[np.ndarray], Any], deadline: Deadline | None
) -> EngineResult:
    """A caller's engine runs in this process, so a deadline can stop it only between blocks of rows."""
    rows_per_call = len(rows) if deadline is None else _ROWS_PER_CALL
    results = []
    for start in range(0, len(rows), rows_per_call):
        if deadline is not None:
            deadline.check()
        block = rows[start : start + rows_per_call]
        result = compare_answers(rules, block, posterior(block.copy()))  # it may write to its input
        if not result.ok:
            return result
        results.append(result)
    return max(results, key=lambda result: result.worst or 0.0)
