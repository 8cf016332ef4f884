"""F1, AUC and average precision, from scikit-learn. It is imported late because that takes a second."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logipar.data.features.fact_quality import auc


class Metrics(NamedTuple):
    """One implementation of each metric. See `quick_metrics` for the other."""

    macro_f1: Callable[[np.ndarray, np.ndarray], float]
    auc: Callable[[np.ndarray, np.ndarray], float | None]
    average_precision: Callable[[np.ndarray, np.ndarray], float]


def macro_f1(label: np.ndarray, answer: np.ndarray) -> float:
    """The mean F1 of the states that occur, as a label or as an answer."""
    from sklearn.metrics import f1_score

    return float(f1_score(label, answer, average="macro"))


def precision_recall_f1(label: np.ndarray, answer: np.ndarray) -> dict[int, tuple[float, float, float]]:
    """The three scores of each state that occurs, as a label or as an answer."""
    from sklearn.metrics import precision_recall_fscore_support

    states = np.union1d(label, answer)
    precision, recall, f1, _ = precision_recall_fscore_support(
        label, answer, labels=states, average=None, zero_division=0
    )
    scores = zip(precision.tolist(), recall.tolist(), f1.tolist(), strict=True)
    return dict(zip(states.tolist(), scores, strict=True))


def confusion_matrix(label: np.ndarray, answer: np.ndarray, state_count: int) -> np.ndarray:
    """(label, answer): the number of moments."""
    from sklearn import metrics

    return metrics.confusion_matrix(label, answer, labels=np.arange(state_count))


def average_precision(confidence: np.ndarray, is_true: np.ndarray) -> float:
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(is_true, confidence))


SCIKIT_LEARN = Metrics(macro_f1, auc, average_precision)
