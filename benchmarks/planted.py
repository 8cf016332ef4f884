"""Simulated tables whose labels follow known rules."""

import numpy as np

from logipar.ruleset import Fact, Literal, RuleSet, State
from logipar.training.problem import Examples

FACTS, STATES, RULES, ROWS = 24, 4, 8, 5000


def planted_rules(seed: int) -> tuple[RuleSet, Examples, set[frozenset[Literal]]] | None:
    """The facts and states, noisy examples, and the true bodies. None if some rule never fires alone."""
    random = np.random.default_rng(seed)
    bodies = [
        [(fact, random.random() < 0.35) for fact in random.choice(FACTS, random.integers(2, 5), replace=False)]
        for _ in range(RULES)
    ]
    truth = random.random((40 * ROWS, FACTS)) < 0.5
    fires = np.array([np.all([truth[:, fact] != negated for fact, negated in body], axis=0) for body in bodies]).T
    by_state = fires.reshape(-1, RULES // STATES, STATES).any(axis=1)
    rows = np.flatnonzero(by_state.sum(axis=1) == 1)[:ROWS]
    if len(rows) < ROWS or not fires[rows][fires[rows].sum(axis=1) == 1].any(axis=0).all():
        return None
    labels = np.where(random.random(ROWS) < 0.05, random.integers(STATES, size=ROWS), by_state[rows].argmax(axis=1))
    # A logit two standard deviations from zero puts 2.3% of the facts on the wrong side of 0.5.
    logits = np.where(truth[rows], 3.0, -3.0) + 1.5 * random.standard_normal((ROWS, FACTS))
    start = RuleSet(
        states=[State(f"s{index}") for index in range(STATES)], facts=[Fact(f"f{index}") for index in range(FACTS)]
    )
    true_bodies = {frozenset(Literal(f"f{fact}", bool(negated)) for fact, negated in body) for body in bodies}
    return start, Examples(1 / (1 + np.exp(-logits)), np.eye(STATES)[labels]), true_bodies
