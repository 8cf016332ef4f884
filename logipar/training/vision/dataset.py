"""What perception learns from: frames with their labels, and how often each is drawn. A weight of 0 leaves one out."""

from dataclasses import dataclass

import numpy as np

from logipar.data.video.frame_store import FrameStore
from logipar.ruleset import RuleSet

_LEAST_SHARE_WITH_FACT_LABELS = 0.75  # of the moments drawn
_RARE_SHARE = 0.2  # a fact that is true less often than this is drawn more
_MOST_BOOST = 5  # or the few moments of a very rare fact would be learned by heart


@dataclass(frozen=True, eq=False)
class LabelledFrames:
    frames: FrameStore
    state: np.ndarray  # (moment,), -1 where unlabelled
    truth: np.ndarray  # (moment, fact) for every fact of the rules, NaN where unlabelled
    learned_columns: list[int]  # where the network's outputs stand among those facts
    declared: RuleSet | None = None  # it defines those facts; without it, none is combined

    @property
    def learned_truth(self) -> np.ndarray:
        """(moment, fact) for the network's outputs alone."""
        return self.truth[:, self.learned_columns]


def uniform_weights(data: LabelledFrames, among: np.ndarray, *, facts_only: bool = False) -> np.ndarray:
    """1 for each moment that has a picture and a label to learn from."""
    has_label = _has_fact_label(data)
    if not facts_only:
        has_label |= data.state >= 0
    return (among & data.frames.present.any(axis=1) & has_label).astype(float)


def balanced_weights(data: LabelledFrames, among: np.ndarray, *, facts_only: bool = False) -> np.ndarray:
    """Each state as often as another, mostly moments with fact labels, and rare facts more."""
    weights = uniform_weights(data, among, facts_only=facts_only)
    weights = _boost_fact_labels(weights, _has_fact_label(data))
    weights = _boost_rare_facts(weights, data)
    state_totals = np.bincount(data.state + 1, weights)
    return weights / np.maximum(state_totals, 1)[data.state + 1]


def _has_fact_label(data: LabelledFrames) -> np.ndarray:
    return ~np.isnan(data.learned_truth).all(axis=1)


def _boost_fact_labels(weights: np.ndarray, has_fact_label: np.ndarray) -> np.ndarray:
    wanted_odds = _LEAST_SHARE_WITH_FACT_LABELS / (1 - _LEAST_SHARE_WITH_FACT_LABELS)
    boost = max(1.0, wanted_odds * weights[~has_fact_label].sum() / max(weights[has_fact_label].sum(), 1))
    return np.where(has_fact_label, weights * boost, weights)


def _boost_rare_facts(weights: np.ndarray, data: LabelledFrames) -> np.ndarray:
    is_true = data.learned_truth > 0.5
    rarity = _RARE_SHARE * _has_fact_label(data).sum() / np.maximum(is_true.sum(axis=0), 1)
    rarest_true_fact = (is_true * rarity).max(axis=1)
    return weights * rarest_true_fact.clip(1, _MOST_BOOST)
