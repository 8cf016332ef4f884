import numpy as np
import pytest
from sklearn import metrics

from logipar.evaluation.measures import coverage, measure
from logipar.ruleset.posterior import winners


def test_the_measures_are_scikit_learns(ward):
    random = np.random.default_rng(0)
    values, state = random.random((300, 12)), random.integers(-1, 4, 300)
    found, known = measure(ward, values, state), state >= 0
    actual, answered = state[known], winners(ward, values)[known]
    assert found.accuracy == pytest.approx(metrics.accuracy_score(actual, answered))
    assert found.macro_f1 == pytest.approx(metrics.f1_score(actual, answered, average="macro"))
    commonest = np.full_like(actual, np.bincount(actual).argmax())
    assert found.baseline_macro_f1 == pytest.approx(metrics.f1_score(actual, commonest, average="macro"))


def test_coverage_counts_labelled_rows_on_which_a_rule_is_on(bed_exit):
    values = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], dtype=float)
    assert coverage(bed_exit, values, np.array([1, 0, -1, 1])) == {"edge_alone": (2, 1), "exit_alone": (1, 1)}
