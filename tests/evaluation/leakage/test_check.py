import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from benchmarks.leakage import RULES, honest_study, leaks_in, with_leak
from logipar import Model, RuleSet, perception
from logipar.evaluation.leakage import check_leakage, findings, gaps
from logipar.model.manifest import Manifest
from logipar.ruleset import Fact, Rule, State
from tests.conftest import ROOT
from tests.evaluation.scorecards import scorecard_for
from tests.perception.toy_sources.brightness import BrightnessSource


def crossed(subjects=12, **columns):
    """Each subject has every combination of two facts, four times."""
    subject, on_floor, caregiver, _ = np.indices((subjects, 2, 2, 4)).reshape(4, -1)
    table = {"subject": subject, "fact:on_floor": on_floor, "fact:caregiver": caregiver, "label": "calm"}
    return pd.DataFrame(table | columns)


def leakage_of(table, on_floor, rules=RULES):
    rules = replace(rules, facts=rules.facts[:2])
    supplied = {"on_floor": np.asarray(on_floor, dtype=float), "caregiver": np.full(len(table), 0.5)}
    return scorecard_for(rules, table, supplied=supplied).leakage


def hidden_by_caregiver(table, reads):
    return np.where(table["fact:on_floor"] == 1, np.where(table["fact:caregiver"] == 1, reads, 0.97), 0.02)


@pytest.mark.parametrize("design", [(3, 12, 30), (40, 2, 30)])
def test_planted_leaks_are_found_in_the_fact_that_has_them(design):
    study = honest_study(0, *design)
    to_fact = leaks_in(with_leak(study, study.moments.facts["caregiver"] == 1, 0.6))
    to_label = leaks_in(with_leak(study, study.moments.label != "fall", 0.6))
    assert not leaks_in(study)
    assert ("on_floor", "caregiver") in to_fact and ("on_floor", "fall") in to_label
    assert {fact for fact, _ in to_fact | to_label} == {"on_floor"}


@pytest.mark.slow
@pytest.mark.parametrize("design", [(3, 12, 30), (12, 1, 100)])
def test_honest_facts_with_correlated_moments_seldom_get_a_warning(design):
    assert sum(bool(leaks_in(honest_study(seed, *design, noise=2))) for seed in range(40)) <= 2


def test_a_leak_is_put_in_words_and_a_tiny_one_is_no_warning():
    table = crossed()
    found = leakage_of(table, hidden_by_caregiver(table, 0.31))
    assert findings.widest_leaks(RULES, found, found.facts) == [
        "When on_floor is truly so, it reads 0.31 with caregiver and 0.97 without."
    ]
    tiny = leakage_of(table, hidden_by_caregiver(table, 0.92)).facts["on_floor"]
    assert not tiny.leaks and tiny.widest_gap == pytest.approx(0.05)


def test_a_few_subjects_who_read_low_throughout_are_no_leak():
    subject, sequence = np.indices((2, 40)).reshape(2, -1)
    has_caregiver = np.where(subject == 0, sequence < 36, sequence < 4)
    table = pd.DataFrame({"subject": subject, "sequence": sequence, "fact:caregiver": has_caregiver})
    found = leakage_of(table.assign(**{"fact:on_floor": 1, "label": "calm"}), np.where(subject == 0, 0.5, 0.9))
    assert found.within_subjects and found.facts["on_floor"].widest_gap > 0.3
    assert not found.facts["on_floor"].leaks


def test_it_says_what_it_cannot_check():
    table = crossed()
    leaking = hidden_by_caregiver(table, 0.31)
    unlabelled = leakage_of(table.drop(columns="fact:on_floor"), leaking)
    assert "Not checked for leakage, for lack of labels: on_floor." in findings.notes(unlabelled)
    assert leakage_of(table.assign(subject=table.subject % 4), leaking).facts["on_floor"].not_checked == (
        "too few groups"
    )
    one_recording = table.drop(columns="subject").assign(time=np.arange(len(table)))
    assert leakage_of(one_recording, leaking).facts["on_floor"].not_checked == "too few groups"

    apart = table[(table["fact:on_floor"] & table["fact:caregiver"]) == 0]
    found = leakage_of(apart, apart["fact:on_floor"])
    assert "No moment has on_floor with caregiver, so that is not checked." in findings.never_together(found)
    exclusive = replace(RULES, at_most_one=[["on_floor", "caregiver"]])
    assert not findings.never_together(leakage_of(apart, apart["fact:on_floor"], exclusive))


def test_a_value_that_follows_soft_labels_is_no_leak():
    table = crossed()
    table["fact:on_floor"] = hidden_by_caregiver(table, 0.6)
    assert not leakage_of(table, table["fact:on_floor"]).facts["on_floor"].leaks


def test_sets_with_the_same_groups_get_the_paired_t_test():
    one = np.random.default_rng(0).random(8)
    other = one[::-1] + 0.3
    groups = np.arange(8)
    p = gaps.p_value(gaps.GroupMeans(groups, one), gaps.GroupMeans(groups, other))
    assert p == pytest.approx(stats.ttest_rel(one, other).pvalue)


@pytest.mark.slow
def test_the_results_have_it_only_for_a_model_with_sources():
    table = crossed()
    rules = replace(RULES, facts=RULES.facts[:2])
    assert scorecard_for(rules, table).leakage is None
    scorecard = scorecard_for(rules, table, supplied={"on_floor": hidden_by_caregiver(table, 0.31)})
    assert scorecard.leakage == check_leakage(rules, scorecard.moments, {"on_floor": scorecard.values[:, 0]})
    (leak,) = scorecard.results()["leakage"]["facts"]["on_floor"]["leaks"]
    assert (leak["other"], leak["truth"], leak["reads_with"]) == ("caregiver", True, pytest.approx(0.31))


def film_lamp(name, *, caregiver_hides_it):
    """Pictures of a lamp that is on or off, with and without a caregiver in dark clothes."""
    table = crossed(label="fine").rename(columns={"fact:on_floor": "fact:lit"})
    table["view:bed"] = [f"{name}{lit}{near}.png" for lit, near in table[["fact:lit", "fact:caregiver"]].to_numpy()]
    for lit, near in np.ndindex(2, 2):
        picture = np.full((16, 16), 100 * lit, dtype=np.uint8)
        picture[:, : near * (12 if caregiver_hides_it else 2)] = 0
        Image.fromarray(picture).save(f"{name}{lit}{near}.png")
    table.to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


@pytest.mark.slow
def test_a_leak_planted_in_the_pictures_reaches_evaluate_and_the_first_page(run, monkeypatch):
    monkeypatch.setattr(perception, "__path__", [*perception.__path__, str(ROOT / "tests/perception/toy_sources")])
    states = [State("fine", bias=1), State("dark")]
    rules = RuleSet(states=states, facts=[Fact("lit")], rules=[Rule("off", when=["not lit"], weights={"dark": 2})])
    Model(rules, Manifest.untrained(["bed"]), [BrightnessSource(40)]).save("model")
    honest = run("evaluate", "model", film_lamp("honest", caregiver_hides_it=False)).out
    assert re.search(r"^lit +none found", honest, re.MULTILINE)

    leaking = film_lamp("leaking", caregiver_hides_it=True)
    sentence = "When lit is truly so, it reads 0.00 with caregiver and 1.00 without."
    printed = run("evaluate", "model", leaking).out
    assert re.search(r"^lit +LEAKS", printed, re.MULTILINE) and sentence in printed
    assert run("report", "model", leaking, "--out", "r.html", "--no-images").status == 0
    first_page, _, others = Path("r.html").read_text(encoding="utf-8").partition("</section>")
    assert sentence in first_page and sentence in others
