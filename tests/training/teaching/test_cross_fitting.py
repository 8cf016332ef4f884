"""A new fact is scored by heads that never saw the moment."""

import numpy as np
from sklearn.metrics import roc_auc_score

from logipar.perception.taught.evidence import Evidence
from logipar.perception.taught.facts import read_facts
from logipar.perception.taught.heads import CUES, TaughtHeads, Weights
from logipar.perception.taught.measures import MEASURED_NAMES
from logipar.perception.taught.regions import PERSON, REGIONS
from logipar.training.settings import RuleSettings
from logipar.training.teaching import end_to_end
from logipar.training.teaching.cross_fitting import cross_fit
from logipar.training.teaching.folds import Grouping
from logipar.training.teaching.plan import Target

CLIPS = 60
MOMENTS = 3 * CLIPS
FEATURES = 100


def test_random_labels_that_a_head_memorises_score_as_chance(monkeypatch):
    monkeypatch.setattr(end_to_end, "_STEPS", 5)
    random = np.random.default_rng(0)
    clip = np.arange(MOMENTS) * CLIPS // MOMENTS
    truth = (random.random(CLIPS) < 0.5)[clip]
    everywhere = np.ones((MOMENTS, 1), dtype=bool)
    evidence = Evidence(
        random.normal(size=(CLIPS, 1, len(REGIONS), FEATURES)).astype(np.float32)[clip],
        np.zeros((MOMENTS, 1, len(MEASURED_NAMES)), dtype=np.float32),
        np.zeros((MOMENTS, 1, len(CUES)), dtype=np.float32),
        everywhere,
        everywhere,
        np.zeros(MOMENTS, dtype=bool),
    )
    fitted = cross_fit(
        [Target("coin", truth.astype(float), (PERSON,))],
        TaughtHeads({}, Weights.untrained(0, FEATURES)),
        evidence,
        Grouping(np.zeros(MOMENTS, dtype=int), clip, np.arange(MOMENTS)),
        None,
        RuleSettings(device="cpu"),
    )
    confidence, _ = read_facts(fitted.heads, evidence)
    assert roc_auc_score(truth, confidence[:, 0]) > 0.95
    assert roc_auc_score(truth, fitted.left_out["coin"]) < 0.7
