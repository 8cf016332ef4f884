"""A rule set's ProbLog knowledge base, running in ProbLog."""

import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from logipar.errors import InputError, UndecidedError
from logipar.ruleset import RuleSet
from logipar.ruleset.inputs import as_rows, shaped_like
from logipar.ruleset.parts import TRUE_ABOVE
from logipar.ruleset.posterior import softmax
from logipar.symbolic.engines.problog_compiler import compile_problog, rule_clause
from logipar.symbolic.engines.terms import confidence

_RECURSION_LIMIT = 10_000  # what ProbLog sets when it is imported

_lock = threading.RLock()


class ProbLogEngine:
    """Answers for a rule set by ProbLog's inference. Any thread may use it."""

    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self._circuit: _Circuit | None = None

    def query(self, facts: Any) -> dict[str, float]:
        """Run the whole exported program on one scene: {"fires(rule)": strength, "state(name)": probability}."""
        program = compile_problog(self.rules)
        rows = as_rows(self.rules, facts)
        return run_program(program, self.rules, rows[:1])[0]

    def posterior(self, facts: Any) -> Any:
        """As `RuleSet.posterior`. ProbLog infers the strengths from a circuit compiled once; NumPy does the rest."""
        rules = self.rules
        rows = _compute_combined(rules, as_rows(rules, facts))
        known = np.where(np.isnan(rows), rules.priors, rows)
        score = rules.biases + self._strengths(known) @ rules.weights
        return shaped_like(rules, facts, softmax(score))

    def _strengths(self, rows: np.ndarray) -> np.ndarray:
        if not self.rules.used_facts:
            return np.ones((len(rows), len(self.rules.rules)))
        with using_problog():
            if self._circuit is None:
                self._circuit = _Circuit(self.rules)
            return self._circuit.strengths(rows)


def _compute_combined(rules: RuleSet, rows: np.ndarray) -> np.ndarray:
    """Fill in the combined facts, which are the circuit's inputs. To check the reference, this does not call it."""
    rows = rows.copy()
    for fact in rules.combined_facts:
        values = rows[:, [rules.fact_index[literal.fact] for literal in fact.inputs]]
        truths = np.where([literal.negated for literal in fact.inputs], 1 - values, values)
        if fact.takes_maximum:
            extreme = np.nan_to_num(truths, nan=0.0).max(axis=1)
            is_decided = extreme > TRUE_ABOVE
        else:
            extreme = np.nan_to_num(truths, nan=1.0).min(axis=1)
            is_decided = extreme < TRUE_ABOVE
        all_known = ~np.isnan(truths).any(axis=1)
        rows[:, rules.fact_index[fact.name]] = np.where(all_known | is_decided, extreme, np.nan)
    return rows


class _Circuit:
    """The rules' bodies as one sentential decision diagram (SDD). Use it only within `using_problog`."""

    def __init__(self, rules: RuleSet) -> None:
        from problog.program import PrologString
        from problog.sdd_formula import SDD

        # ProbLog renames an atom that is also a query, so each fact's index is encoded in its probability.
        denominator = len(rules.facts) + 1
        clauses = []
        for fact in sorted(rules.used_facts):
            probability = (rules.fact_index[fact] + 1) / denominator
            clauses.append(f"{probability:.17f}::holds({fact}).")
        clauses += map(rule_clause, rules.rules)
        clauses.append("query(fires(_)).")

        self._rules = rules
        self._sdd = SDD.create_from(PrologString("\n".join(clauses)))
        self._node_of_rule = {str(query.args[0]): node for query, node in self._sdd.queries()}
        self._fact_of_variable = []
        for variable in sorted(self._sdd.var2atom):
            atom = self._sdd.get_node(self._sdd.var2atom[variable])
            self._fact_of_variable.append(round(float(atom.probability) * denominator) - 1)

    def strengths(self, rows: np.ndarray) -> np.ndarray:
        """Turn (row, fact) into (row, rule), by weighted model counting.

        ProbLog's own evaluate() rebuilds its weights for each query, so this calls the SDD's counter directly.
        """
        truth = rows[:, self._fact_of_variable]
        # The counter wants the weights of the literals -n, ..., -1, 1, ..., n.
        literal_weights = np.ascontiguousarray(np.hstack([1 - truth[:, ::-1], truth]))
        strength = np.ones((len(rows), len(self._rules.rules)))
        for index, rule in enumerate(self._rules.rules):
            if rule.when:
                counter = self._sdd.get_inode(self._node_of_rule[rule.name]).wmc(log_mode=False)
                for row, weights in enumerate(literal_weights):
                    counter.set_literal_weights_from_array(weights)
                    strength[row, index] = counter.propagate()
        return strength


def run_program(program: str, rules: RuleSet, rows: np.ndarray) -> list[dict[str, float]]:
    """Return the probability of each of a program's queries, for each row of facts."""
    return run_with_each(program, (_observations(rules, row) for row in rows.tolist()))


def run_with_each(program: str, additions: Iterable[str]) -> list[dict[str, float]]:
    """Return the probability of each query, for the program together with each of some further texts in turn."""
    with using_problog():
        from problog import get_evaluatable
        from problog.engine import DefaultEngine
        from problog.program import PrologString

        database = DefaultEngine().prepare(PrologString(program))
        answers = []
        for addition in additions:
            with_scene = database.extend()
            for clause in PrologString(addition):
                with_scene += clause
            ground_program = DefaultEngine().ground_all(with_scene)
            probabilities = get_evaluatable("sdd").create_from(ground_program).evaluate()
            answers.append({str(query): float(probability) for query, probability in probabilities.items()})
    return answers


def _observations(rules: RuleSet, row: list[float]) -> str:
    given = [(fact.name, value) for fact, value in zip(rules.facts, row, strict=True) if not fact.is_combined]
    return "\n".join(f"observed({name}, {confidence(value)})." for name, value in given)


@contextmanager
def using_problog() -> Iterator[None]:
    """Give ProbLog a lock and a deep stack, and turn its errors into ours.

    It is not thread-safe, and its import would leave the recursion limit raised for the whole process.
    """
    with _lock:
        limit = sys.getrecursionlimit()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # its import uses deprecated modules
                import pysdd.sdd  # noqa: F401
                from problog.errors import ProbLogError
            sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
            try:
                yield
            except ProbLogError as error:
                raise InputError(f"ProbLog says: {error}") from None
        except ImportError as error:
            mend = "Install it: pip install 'problog[sdd]'. That needs Python 3.14 or earlier."
            raise UndecidedError(f"ProbLog cannot run ({error}). {mend}") from None
        finally:
            sys.setrecursionlimit(limit)
