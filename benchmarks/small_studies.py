"""Small studies, and shuffled labels. Run: python -m benchmarks.small_studies [PART...] [--first-seed N]"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss, roc_auc_score

from benchmarks.common import hide_warnings, machine, parts_parser, print_header, print_row
from benchmarks.studies import Study, cut_study, simulated_study
from benchmarks.tables import facts_for_peers, literal_count, public_tables
from logipar import RuleClassifier

_SIMULATED_STUDIES = 200
_CUT_SIZES = (125, 200, 300)
_CUTS_OF_EACH_SIZE = 2
_SHUFFLED_SIMULATED_STUDIES = 200
_SHUFFLES_OF_A_CUT = 10


class _Scores(NamedTuple):
    auc: float  # in percent, the mean over the classes
    macro_f1: float  # in percent
    log_loss: float


class _Comparison(NamedTuple):
    scores: np.ndarray  # (learner, field of _Scores)
    literals: float
    outcomes: np.ndarray  # how many fits gave no rules, a lead, and a finding


def simulated(first_seed: int) -> None:
    _print_comparison_header()
    studies = map(simulated_study, range(first_seed, first_seed + _SIMULATED_STUDIES))
    _print_comparison("Simulated", _mean(map(_compare, studies)))


def cut(first_seed: int) -> None:
    _print_comparison_header()
    by_table = []
    for name, frame, classes in public_tables():
        studies = _cut_studies(frame, classes, _CUT_SIZES * _CUTS_OF_EACH_SIZE, first_seed)
        by_table.append(_mean(map(_compare, studies)))
        _print_comparison(name, by_table[-1])
    _print_comparison("**Mean**", _mean(by_table))


def shuffled(first_seed: int) -> None:
    """With shuffled labels there is nothing to learn, so there should be no finding."""
    simulated_studies = list(map(simulated_study, range(first_seed, first_seed + _SHUFFLED_SIMULATED_STUDIES)))
    cut_studies = []
    whole_tables = []
    for _, frame, classes in public_tables():
        cut_studies += _cut_studies(frame, classes, _CUT_SIZES, first_seed)
        whole_tables.append((frame, classes))
    cut_tables = list(map(_training_rows, cut_studies)) * _SHUFFLES_OF_A_CUT
    random = np.random.default_rng(first_seed)
    print_header("Shuffled labels", "No rules", "A lead", "A finding")
    for name, tables, class_weight in (
        ("Simulated", map(_training_rows, simulated_studies), None),
        ("Cut tables", cut_tables, None),
        ("Cut tables, with balanced class weights", cut_tables, "balanced"),
        ("Whole tables", whole_tables, None),
    ):
        model = RuleClassifier(class_weight=class_weight, random_state=0)
        outcomes = [_outcome(model.fit(frame, random.permutation(labels))) for frame, labels in tables]
        print_row(name, *np.sum(outcomes, axis=0))


def _cut_studies(frame: pd.DataFrame, classes: np.ndarray, sizes: Iterable[int], first_seed: int) -> list[Study]:
    _, labels = np.unique(classes, return_inverse=True)
    return [cut_study(frame, labels, rows, seed) for seed, rows in enumerate(sizes, first_seed)]


def _training_rows(study: Study) -> tuple[pd.DataFrame, np.ndarray]:
    return study.frame.iloc[study.train], study.labels[study.train]


def _compare(study: Study) -> _Comparison:
    frame, labels = _training_rows(study)
    facts = facts_for_peers(study.frame, study.labels, study.train)
    peers = [LogisticRegression(max_iter=1000), HistGradientBoostingClassifier(random_state=0)]
    probabilities = [peer.fit(facts[study.train], labels).predict_proba(facts[study.test]) for peer in peers]
    model = RuleClassifier(random_state=0).fit(frame, labels)
    probabilities.append(model.predict_proba(study.frame.iloc[study.test]))
    return _Comparison(
        np.array([_scores(study, each) for each in probabilities]), literal_count(model), _outcome(model)
    )


def _scores(study: Study, probability: np.ndarray) -> _Scores:
    labels = study.labels[study.test]
    weights = study.test_weights
    aucs = [roc_auc_score(labels == label, column, sample_weight=weights) for label, column in enumerate(probability.T)]
    macro_f1 = f1_score(labels, probability.argmax(axis=1), average="macro", sample_weight=weights)
    return _Scores(100 * np.mean(aucs), 100 * macro_f1, log_loss(labels, probability, sample_weight=weights))


def _outcome(model: RuleClassifier) -> np.ndarray:
    if model.significance_ is None:
        return np.array([1, 0, 0])
    return np.array([0, 0, 1] if model.significance_.is_finding else [0, 1, 0])


def _mean(comparisons: Iterable[_Comparison]) -> _Comparison:
    """The outcomes are summed."""
    scores, literals, outcomes = zip(*comparisons, strict=True)
    return _Comparison(np.mean(scores, axis=0), np.mean(literals), np.sum(outcomes, axis=0))


def _print_comparison_header() -> None:
    learners = ("Logistic regression", "Boosting", "Logi-PAR")
    outcomes = ("Fits with no rules", "With a caveat", "With a finding")
    print_header("AUC / macro-F1 / log-loss", *learners, "Literals", *outcomes)


def _print_comparison(name: str, comparison: _Comparison) -> None:
    scores = [f"{auc:.1f} / {macro_f1:.1f} / {loss:.2f}" for auc, macro_f1, loss in comparison.scores]
    print_row(name, *scores, f"{comparison.literals:.0f}", *comparison.outcomes)


def main() -> None:
    parts = {function.__name__: function for function in (simulated, cut, shuffled)}
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--first-seed", type=int, default=70_000, help="the defaults were chosen on other seeds")
    arguments = parser.parse_args()
    hide_warnings()
    print(machine())
    for name in arguments.parts or parts:
        parts[name](arguments.first_seed)


if __name__ == "__main__":
    main()
