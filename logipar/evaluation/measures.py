"""How well some rules' states match the labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logipar.ruleset import RuleSet
from logipar.ruleset.posterior import strengths, winners


@dataclass(frozen=True, kw_only=True)
class StateMeasures:
    moments: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, kw_only=True)
class Measures:
    """The baseline always answers the commonest label. `confusion` is {label: {answer: moments}}."""

    moments: int
    accuracy: float
    macro_f1: float
    baseline_accuracy: float
    baseline_macro_f1: float
    states: dict[str, StateMeasures]
    confusion: dict[str, dict[str, int]]


class Coverage(NamedTuple):
    moments: int  # on which the rule is more than half on
    right: int  # those whose label is a state that it favours most


def measure(rules: RuleSet, values: np.ndarray, state: np.ndarray) -> Measures:
    """(moment, fact) values against (moment,) states, of which -1 is unlabelled and some must not be."""
    labels, known = [each.label for each in rules.states], state >= 0
    confusion = confusion_matrix(state[known], winners(rules, values[known]), len(labels))
    actual, answered, hits = confusion.sum(axis=1), confusion.sum(axis=0), np.diag(confusion)
    baseline = np.outer(actual, np.arange(len(labels)) == actual.argmax())
    return Measures(
        moments=int(known.sum()),
        accuracy=float(hits.sum() / actual.sum()),
        macro_f1=macro_f1(confusion),
        baseline_accuracy=float(actual.max() / actual.sum()),
        baseline_macro_f1=macro_f1(baseline),
        states={
            label: StateMeasures(
                moments=true, precision=hit / max(said, 1), recall=hit / max(true, 1), f1=2 * hit / (true + said)
            )
            for label, true, said, hit in zip(labels, actual.tolist(), answered.tolist(), hits.tolist(), strict=True)
            if true + said
        },
        confusion={
            label: dict(zip(labels, row, strict=True)) for label, row in zip(labels, confusion.tolist(), strict=True)
        },
    )


def confusion_matrix(actual: np.ndarray, answered: np.ndarray, states: int) -> np.ndarray:
    return np.bincount(actual * states + answered, minlength=states**2).reshape(states, states)


def macro_f1(confusion: np.ndarray) -> float:
    """The mean F1 of the states that occur, as a label or as an answer."""
    size = confusion.sum(axis=0) + confusion.sum(axis=1)
    return float((2 * np.diag(confusion)[size > 0] / size[size > 0]).mean())


def coverage(rules: RuleSet, values: np.ndarray, state: np.ndarray) -> dict[str, Coverage]:
    fires = strengths(rules, values[state >= 0]) > 0.5
    favoured = rules.weights == rules.weights.max(axis=1, keepdims=True)
    right = fires & favoured.T[state[state >= 0]]
    counts = zip(rules.rules, fires.sum(axis=0).tolist(), right.sum(axis=0).tolist(), strict=True)
    return {rule.name: Coverage(*pair) for rule, *pair in counts}
