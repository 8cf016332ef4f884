"""A rule set's Prolog knowledge base, running in SWI-Prolog."""

import itertools
import os
import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import Condition, Memory
from logipar.ruleset.combined import with_combined
from logipar.ruleset.inputs import as_rows, shaped_like
from logipar.scene import Scene
from logipar.symbolic.engines import swipl
from logipar.symbolic.engines.prolog_compiler import compile_prolog
from logipar.symbolic.engines.terms import confidence, listed, string
from logipar.symbolic.engines.timeline_terms import memory_term, moment_term, person_of

_ROWS_PER_REQUEST = 2000

_module_numbers = itertools.count(1)


class PrologEngine:
    """Answers for a rule set from a Prolog module of its own. Any thread or child process may use it."""

    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self._module = f"logipar_kb_{next(_module_numbers)}"
        self._load()

    def __reduce__(self) -> tuple[type["PrologEngine"], tuple[RuleSet]]:
        """A copy in another process needs a module there."""
        return type(self), (self.rules,)

    def posterior(self, facts: Any) -> Any:
        """As `RuleSet.posterior`, answered by posterior/2."""
        answers = self._ask_for_each_row("posteriors", facts)
        probability = np.array(answers).reshape(-1, len(self.rules.states))
        return shaped_like(self.rules, facts, probability)

    def classify(self, facts: Any) -> Any:
        """Return the state for a mapping, or a list of states for an array, answered by classify/2."""
        states = self._ask_for_each_row("states", facts)
        return states if np.ndim(facts) == 2 else states[0]

    def query(self, goal: str) -> list[dict[str, Any]]:
        """Return every solution of `goal`, which runs as Prolog code. A compound term comes as (name, *arguments)."""
        solutions = []
        for bindings in self._ask(f"solutions({self._module}, {string(goal)})"):
            # Each binding is the term Variable=Value.
            solutions.append({variable: value for _, variable, value in bindings})
        return solutions

    def _load(self) -> None:
        source = compile_prolog(self.rules, self._module)
        swipl.ask(f"load({self._module}, {string(source)})")
        self._loaded_in = os.getpid()
        finalizer = weakref.finalize(self, _unload, self._module, self._loaded_in)
        finalizer.atexit = False

    def _ask(self, request: str) -> Any:
        if self._loaded_in != os.getpid():  # after a fork, the child has a SWI-Prolog of its own
            self._load()
        return swipl.ask(request)

    def _ask_for_each_row(self, request: str, facts: Any) -> list[Any]:
        rows = as_rows(self.rules, facts)
        answers = []
        for start in range(0, len(rows), _ROWS_PER_REQUEST):
            arguments = rows_as_arguments(self.rules, rows[start : start + _ROWS_PER_REQUEST])
            answers += self._ask(f"{request}({self._module}, {arguments})")
        return answers


class Derived(NamedTuple):
    """What Prolog decides of one moment."""

    subjects: dict[int | None, tuple[str, str]]  # the state and the tracked state, by person
    conditions: set[Condition]


class PrologTimeline(PrologEngine):
    """Runs the clauses of alarms/2 on a timeline that comes in pieces."""

    def __init__(self, rules: RuleSet) -> None:
        super().__init__(rules)
        self.restart()

    def restart(self, memory: Memory | None = None, *, old_meaning: bool = False) -> None:
        """Forget the moments so far, and go on from a `Decider`'s memory, which may be of other rules."""
        meaning = "old" if old_meaning else "current"
        self._ask(f"restart({self._module}, {meaning}, {memory_term(memory)})")

    def follow(self, times: Iterable[float], scenes: Iterable[Scene]) -> list[Derived]:
        """Decide the timeline's next moments."""
        moments = (moment_term(self.rules, time, scene) for time, scene in zip(times, scenes, strict=True))
        derived = []
        while batch := list(itertools.islice(moments, _ROWS_PER_REQUEST)):
            for _, (states, alarms), count in self._ask(f"follow({self._module}, {listed(batch)})"):
                subjects = {person_of(who): (state, tracked) for who, state, tracked in states}
                conditions = {Condition(name, person_of(who), since) for _, name, who, since in alarms}
                derived += [Derived(dict(subjects), set(conditions)) for _ in range(count)]
        return derived


def rows_as_arguments(rules: RuleSet, rows: np.ndarray) -> str:
    """Write two arguments of a request: the facts' names, and a list of values for each row."""
    value_lists = [listed(map(confidence, row)) for row in with_combined(rules, rows).tolist()]
    return f"{listed(rules.fact_names)}, {listed(value_lists)}"


def _unload(module: str, loaded_in: int) -> None:
    if loaded_in == os.getpid():
        swipl.defer(f"unload({module})")
