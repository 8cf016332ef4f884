"""The AUC of a new fact against the number of pictures that are labelled, on subjects that were left out."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.common import print_header, print_row
from benchmarks.teaching_parts.models import footage_of
from benchmarks.teaching_parts.pictures import bedroom_pictures, office_pictures
from logipar import Model
from logipar.data.tables.moments import Moments, read_moments
from logipar.perception.taught.evidence import Evidence
from logipar.perception.taught.facts import read_facts
from logipar.perception.taught.heads import TaughtHeads, Weights
from logipar.perception.taught.regions import REGIONS
from logipar.training.settings import RuleSettings
from logipar.training.teaching.cross_fitting import fit_heads
from logipar.training.teaching.folds import Grouping
from logipar.training.teaching.plan import Target

LABEL_COUNTS = (10, 20, 50, 80)
USUAL_COUNT = 50
_DRAWS = 2  # of the labels, for each half of the subjects


def new_facts() -> None:
    starter = Model.load("starter")
    print_header("Mean AUC, by labels", *map(str, LABEL_COUNTS), f"Worst at {USUAL_COUNT}", "Region found")
    for table in (office_pictures(), bedroom_pictures()):
        moments = read_moments(table)
        evidence = footage_of(starter, moments).evidence
        for fact in moments.facts:
            trials = {count: list(_trials(moments, evidence, fact, count)) for count in LABEL_COUNTS}
            means = [np.mean([auc for auc, _ in trials[count]]) for count in LABEL_COUNTS]
            worst = min(auc for auc, _ in trials[USUAL_COUNT])
            regions = Counter(region for _, region in trials[USUAL_COUNT])
            found = ", ".join(f"{region} ({times})" for region, times in regions.most_common())
            print_row(f"`{fact}`", *(f"{auc:.3f}" for auc in (*means, worst)), found)


def drawn_labels(truth: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """The positions of so many labelled pictures: half of them true, or as nearly half as there are."""
    rarer, commoner = sorted([np.flatnonzero(truth > 0.5), np.flatnonzero(truth <= 0.5)], key=len)
    of_rarer = random.permutation(rarer)[: count // 2]
    of_commoner = random.choice(commoner, count - len(of_rarer), replace=False)
    return np.sort(np.concatenate([of_rarer, of_commoner]))


def _trials(moments: Moments, evidence: Evidence, fact: str, count: int) -> Iterator[tuple[float, str]]:
    """The AUC and the region of each trial. Every second subject is taught from, and the others are the test.

    The heads are those of `train`, less the calibration, which changes no AUC.
    """
    truth = moments.facts[fact]
    is_odd = np.unique(moments.subject, return_inverse=True)[1] % 2 == 1
    no_measures = TaughtHeads({}, Weights.untrained(0, evidence.features.shape[-1]))
    random = np.random.default_rng(0)
    for is_test in (is_odd, ~is_odd) * _DRAWS:
        chosen = drawn_labels(np.where(is_test, np.nan, truth), count, random)
        target = Target(fact, truth[chosen], REGIONS)
        grouping = Grouping.of(moments.take(chosen))
        heads, _ = fit_heads([target], no_measures, evidence.take(chosen), grouping, None, RuleSettings())
        is_scored = is_test & ~np.isnan(truth)
        confidence, _ = read_facts(heads, evidence.take(is_scored))
        yield roc_auc_score(truth[is_scored], np.nan_to_num(confidence[:, 0], nan=0.5)), heads.regions[fact]
