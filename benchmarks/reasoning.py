"""How fast the reasoner answers, on generated rule sets. Run: python -m benchmarks.reasoning"""

import statistics
import subprocess
import tempfile
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import machine, once, print_header, print_row
from logipar import RuleSet, symbolic
from logipar.ruleset import Fact, Literal, Rule, State
from logipar.ruleset.posterior import winners
from logipar.symbolic.engines.terms import listed

_STATES = ("a", "b", "c", "d")
_NEGATED_SHARE = 0.35
_WEIGHT_DEVIATION = 2
_CONFIDENCE_SHAPE = 0.3  # of a beta distribution, which puts most facts near 0 or 1
_TIMED_CASES = 20
_CHECKED_CASES = 200
_ENGINE_ROWS = 20_000
_TIMED_GOAL = "get_time(A), forall(row(F), posterior(F, _)), get_time(B), T is B-A, print(T)"
_TRACKED_MOMENTS = 6000
_MOMENTS_PER_SECOND = 10
_TRACK_GOAL = (
    f"findall(S-[up-V], (between(1, {_TRACKED_MOMENTS}, N), S is N/{_MOMENTS_PER_SECOND}, random(V)), Timeline), "
    "call_time(track(Timeline, _), Time), get_dict(cpu, Time, T), print(T)"
)


class Case(NamedTuple):
    rules: RuleSet
    facts: dict[str, float]  # the confidences at one moment


def generated(*, facts: int, rules: int, seed: int) -> Case:
    """Random rules of 2 to 4 literals with a weight for every state, and random confidences for their facts."""
    random = np.random.default_rng(seed)
    names = [f"f{index}" for index in range(facts)]
    rule_set = RuleSet(
        states=[State(name) for name in _STATES],
        facts=[Fact(name) for name in names],
        rules=[_random_rule(random, f"r{index}", names) for index in range(rules)],
    )
    confidences = random.beta(_CONFIDENCE_SHAPE, _CONFIDENCE_SHAPE, facts).tolist()
    return Case(rule_set, dict(zip(names, confidences, strict=True)))


def _random_rule(random: np.random.Generator, name: str, fact_names: list[str]) -> Rule:
    chosen = random.choice(fact_names, random.integers(2, 5), replace=False)
    body = [Literal(str(fact), random.random() < _NEGATED_SHARE) for fact in chosen]
    weights = random.normal(0, _WEIGHT_DEVIATION, len(_STATES)).round(2)
    return Rule(name, when=body, weights=dict(zip(_STATES, weights, strict=True)))


def _least_likely_state(case: Case) -> str:
    posterior = case.rules.posterior(case.facts)
    return min(posterior, key=lambda state: posterior[state])


def _is_valid_and_minimal(case: Case, target: str) -> bool:
    """Check the reasoner's counterfactual by trying every smaller set of changes."""
    found = symbolic.counterfactual(case.rules, case.facts, target=target)
    smaller_sizes = range(found.size if found else len(case.facts) + 1)
    if any(_can_reach(case, target, size) for size in smaller_sizes):
        return False
    return found is None or case.rules.classify(case.facts | found.changes) == target


def _can_reach(case: Case, target: str, size: int) -> bool:
    """Whether setting some `size` of the facts to 0 or 1 makes the target win."""
    settings = np.array(list(product((0.0, 1.0), repeat=size)))
    for chosen in combinations(range(len(case.facts)), size):
        rows = np.tile(list(case.facts.values()), (len(settings), 1))
        rows[:, chosen] = settings
        if (winners(case.rules, rows) == case.rules.state_index(target)).any():
            return True
    return False


def _plain_swipl_rate(rules: RuleSet, rows: np.ndarray) -> float:
    """Rows a second with no Python involved. Prolog times itself, so that loading does not count."""
    clauses = []
    for row in rows:
        pairs = listed(f"{name}-{value:.6f}" for name, value in zip(rules.fact_names, row, strict=True))
        clauses.append(f"row({pairs}).\n")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kb.pl").write_text(symbolic.export_rules(rules))
        Path(folder, "scenes.pl").write_text("".join(clauses))
        command = ["swipl", "-g", _TIMED_GOAL, "-t", "halt", "kb.pl", "scenes.pl"]
        return len(rows) / float(subprocess.check_output(command, cwd=folder))


def _time_track(*, window_seconds: float) -> None:
    rules = RuleSet(
        states=[State(name) for name in _STATES],
        facts=[Fact("up"), Fact("long_up", held="up", seconds=window_seconds)],
        rules=[Rule("stays_up", when=["long_up"], weights={_STATES[1]: 1})],
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kb.pl").write_text(symbolic.export_rules(rules))
        seconds = float(subprocess.check_output(["swipl", "-g", _TRACK_GOAL, "-t", "halt", "kb.pl"], cwd=folder))
    measure = f"`track/2` on {_TRACKED_MOMENTS:,} moments, with a window of {window_seconds:g} s"
    print_row(measure, f"{1000 * seconds:,.0f} ms")


def _print_times(measure: str, times: list[float]) -> None:
    print_row(measure, f"median {1000 * statistics.median(times):,.1f} ms, worst {1000 * max(times):,.0f} ms")


def _check_counterfactuals() -> None:
    cases = [generated(facts=12, rules=32, seed=seed) for seed in range(_CHECKED_CASES)]
    right = sum(_is_valid_and_minimal(case, _least_likely_state(case)) for case in cases)
    print_row("Counterfactuals that are valid and minimal, 12 facts", f"{right} of {len(cases)}")


def _time_counterfactuals(*, facts: int, rules: int) -> None:
    cases = [generated(facts=facts, rules=rules, seed=seed) for seed in range(_TIMED_CASES)]
    times = [once(symbolic.counterfactual, case.rules, case.facts) for case in cases]
    _print_times(f"Counterfactual, {facts} facts and {rules} rules", times)
    times = [once(symbolic.counterfactual, case.rules, case.facts, target=_least_likely_state(case)) for case in cases]
    _print_times("The same, to the least likely state", times)


def _time_proofs(*, facts: int, rules: int) -> None:
    cases = [generated(facts=facts, rules=rules, seed=seed) for seed in range(_TIMED_CASES)]
    for kind in ("always", "never"):
        claim = {kind: _STATES[0]}
        times = [once(symbolic.prove, case.rules, ["f0", "not f1"], **claim) for case in cases]
        _print_times(f"Proof of `{kind}` with its worst margin, {facts} facts and {rules} rules", times)


def _time_backwards(*, facts: int, rules: int) -> None:
    cases = [generated(facts=facts, rules=rules, seed=seed) for seed in range(_TIMED_CASES)]
    engines = [symbolic.PrologEngine(case.rules) for case in cases]
    for goal in ("scene(_)", "classify(_, {state})", "sufficient({state}, _)"):
        goals = [f"once({goal.format(state=state)})" for state in _STATES]
        times = [once(engine.query, each) for engine in engines for each in goals]
        _print_times(f"The first answer of `{goal.format(state='state')}`, {facts} facts and {rules} rules", times)


def _time_engines(*, facts: int, rules: int) -> None:
    rule_set = generated(facts=facts, rules=rules, seed=0).rules
    rows = np.random.default_rng(0).random((_ENGINE_ROWS, facts))
    rate = _plain_swipl_rate(rule_set, rows)
    print_row(f"Rows a second at {facts} facts and {rules} rules, plain swipl", f"{rate:,.0f}")
    engines = {"through pyswip": symbolic.PrologEngine, "in ProbLog, compiled once": symbolic.ProbLogEngine}
    for name, engine_class in engines.items():
        engine = engine_class(rule_set)
        engine.posterior(rows[:1])  # to warm up
        print_row(f"The same {name}", f"{len(rows) / once(engine.posterior, rows):,.0f}")


def main() -> None:
    print(machine())
    print_header("Measure", "Result")
    _check_counterfactuals()
    # This loads the solver, so that no time below includes its import.
    symbolic.prove(generated(facts=30, rules=8, seed=0).rules, always=_STATES[0])
    _time_counterfactuals(facts=24, rules=64)
    _time_counterfactuals(facts=200, rules=128)
    _time_proofs(facts=200, rules=128)
    _time_backwards(facts=40, rules=20)
    _time_engines(facts=24, rules=16)
    _time_track(window_seconds=1)
    _time_track(window_seconds=600)


if __name__ == "__main__":
    main()
