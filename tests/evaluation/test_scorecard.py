import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from logipar.data.alarm_events import count_events
from logipar.data.features.fact_quality import fact_quality
from logipar.evaluation import titles
from logipar.evaluation.bootstrap import percentile_intervals
from logipar.model.manifest import Split
from tests.evaluation.scorecards import exits, scorecard_for


def test_ranking_measures_are_scikit_learns(ward):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((200, 12)).round(1), columns=ward.fact_names).add_prefix("fact:")
    scorecard = scorecard_for(ward, frame.assign(label=random.choice(ward.state_names, 200)))
    numbers, truth = scorecard.numbers(), np.eye(5)[scorecard.label]
    top = np.eye(5)[np.argsort(-scorecard.probability, axis=1, kind="stable")[:, :2]].sum(axis=1)
    assert numbers["auc"] == pytest.approx(metrics.roc_auc_score(truth, scorecard.probability))
    assert numbers["map"] == pytest.approx(metrics.average_precision_score(truth, scorecard.probability))
    assert numbers["mr_at_k"] == pytest.approx(metrics.recall_score(truth, top, average="macro"))
    assert numbers["mp_at_k"] == pytest.approx(metrics.precision_score(truth, top, average="macro", zero_division=0))


def test_events_false_alarms_and_lead_time(bed_exit):
    answers, labels = ".xxxx....x.....x.x.", "...xxx......x.xxxx."
    numbers = scorecard_for(bed_exit, exits(answers, labels, time=200 * np.arange(19))).results()
    assert [(each["start"], each["end"]) for each in numbers["alarms"]][:2] == [(200, 1000), (1800, 2000)]
    assert (numbers["events"], numbers["events_caught"], numbers["false_alarms_per_hour"]) == (3, 2, 1)
    assert (numbers["lead_time"], numbers["false_alarm_rate"]) == ((400 - 200) / 2, 3 / 11)


@pytest.mark.parametrize(
    ("is_labelled", "seconds"),
    [(np.arange(601) % 25 == 0, 600), (np.arange(601) % 50 < 11, 12 * 11)],
    ids=["a label now and then", "stretches with no label"],
)
def test_labelled_time_spans_regular_steps_between_labels_but_no_gaps(is_labelled, seconds):
    label = np.where(is_labelled, 0, -1)
    assert count_events([], np.arange(601.0), label, {}, [np.arange(601)]).seconds == seconds


def test_intervals_resample_subjects_and_not_moments(bed_exit):
    frame = exits("x" * 200, "x" * 100 + "." * 100)
    by_row = scorecard_for(bed_exit, frame).results()
    by_subject = scorecard_for(bed_exit, frame.assign(subject=np.arange(200) // 100)).results()
    assert by_subject["intervals"]["accuracy"] == [0, 1]
    assert by_row["intervals"]["accuracy"] == pytest.approx([0.43, 0.57], abs=0.02)
    assert scorecard_for(bed_exit, frame.assign(subject="one")).results()["intervals"] == {}


@pytest.mark.parametrize("subjects", [2, 3, 5])
def test_intervals_from_a_few_subjects_cover_the_truth(subjects):
    random = np.random.default_rng(subjects)
    covered = []
    for scores in random.normal(size=(300, subjects)):
        means = random.choice(scores, size=(200, subjects)).mean(axis=1)
        low, high = percentile_intervals([{"mean": mean} for mean in means], subjects)["mean"]
        covered.append(low <= 0 <= high)
    assert 0.89 <= np.mean(covered) <= 0.99


def test_cgs_counts_moments_and_npr_combinations(bed_exit):
    frame = exits("xxxx..", "xxxxx.").assign(**{"fact:rail_down": [1, 0, 0, 0, 0, 1]})
    split = Split(unit="row", trained=[], held_out=[], facts=list(bed_exit.fact_names), combinations="110 010")
    results = scorecard_for(bed_exit, frame, split).results()
    assert (results["novel_moments"], results["cgs"], results["npr"], results["cf_validity"]) == (
        4,
        0.75,
        0.5,
        1,
    )


def test_a_facts_quality():
    quality = fact_quality(np.array([0.95, 0.95, np.nan, 0.05, 0.7]), np.array([1, 0, 0, 0, np.nan]), prior=0.05)
    assert quality == pytest.approx((4, 0.25, 0.75, 5 / 6, 0.25))


@pytest.mark.parametrize(("answers", "counts"), [("xx......", [0, 3.6889]), ("xx.x.x..", [0.2422, 7.2247])])
def test_counts_of_alarms_get_exact_intervals_even_from_one_short_clip(bed_exit, answers, counts):
    """The limits are those of the published tables."""
    frame = exits(answers, "xx......", time=np.linspace(0, 22.6, 8), subject="one")
    results = scorecard_for(bed_exit, frame).results()
    assert np.array(results["intervals"]["false_alarms_per_hour"]) * 22.6 / 3600 == pytest.approx(counts, abs=1e-4)
    assert results["intervals"]["event_recall"] == pytest.approx([0.025, 1])
    assert any(title.endswith(" in 23 s)") for title, _, _ in titles.measure_rows(results))
    assert "only the exact 95% intervals" in titles.caveats(results)
