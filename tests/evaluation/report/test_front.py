"""The report's first page."""

import hashlib
import html
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from logipar import Model, RuleSet
from logipar.evaluation.labelled_moments import LabelledMoments
from logipar.evaluation.report.front import claims, provenance, sources
from logipar.evaluation.report.front.changes import Previous, changes_since
from logipar.evaluation.report.front.outcomes import Outcomes
from logipar.evaluation.report.front.points import listed
from logipar.evaluation.report.front.weaknesses import measured_weaknesses, weak_training
from logipar.evaluation.verification import Verification
from logipar.model.manifest import Manifest, Reading, Split
from logipar.model.observation import read_data
from logipar.model.significance import Significance
from logipar.ruleset import Fact, Rule, State, Tracking
from logipar.symbolic.queries.proofs import Proof
from logipar.symbolic.queries.properties import Property
from tests.conftest import ROOT
from tests.evaluation.scorecards import exits, scorecard_for

BY_SUBJECT = Split(unit="subject", trained=["ann", "bob"], held_out=[])
BY_SEQUENCE = Split(unit="sequence", trained=["night"], held_out=[])
RETRAINED = BY_SUBJECT.model_copy(update={"earlier": [BY_SEQUENCE]})
OTHER_TABLE = Split(unit="row", trained=[], held_out=[], table="0")


def text_of(points):
    return " ".join(point.text for point in points)


def front_text(path):
    front = re.search(r'<section id="front"[^>]*>(.*?)</section>', Path(path).read_text(encoding="utf-8"), re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", front)).split())


@pytest.mark.parametrize(
    ("split", "columns", "verdict"),
    [
        (BY_SUBJECT, {"subject": "cy"}, "Held out: training had 2 other subjects"),
        (BY_SUBJECT, {"subject": ["ann", "cy"]}, "Not held out: 1 of these moments"),
        (BY_SUBJECT, {"subject": ["cy", ""]}, "saw this data: it was trained by subject, and 1 of these"),
        (RETRAINED, {"subject": "cy", "sequence": "night"}, "Not held out: 2 of these moments"),
        (RETRAINED, {"subject": "cy", "sequence": "day"}, "Held out by sequence only"),
        (BY_SEQUENCE, {"sequence": "day"}, "Held out by sequence only"),
        (OTHER_TABLE, {}, "saw this data: it was trained on another table"),
        (None, {}, "saw this data: the model records no"),
        (None, {"split": "test"}, "to check against. The table's split column says"),
        (None, {"split": "train"}, "Not held out: 2 of these moments"),
    ],
)
def test_only_the_models_own_record_can_say_held_out(bed_exit, split, columns, verdict):
    model = Model(bed_exit, Manifest.untrained().model_copy(update={"split": split}))
    (point,) = provenance.held_out(model, read_data(model, exits("x.", "x.", **columns)))
    assert verdict in point.text
    assert point.is_warning != verdict.startswith("Held out")


def provenance_when_retrained(model, split):
    settings = {"from": {"name": "old", "fingerprint": "a" * 64}}
    model.manifest = model.manifest.model_copy(update={"split": split, "settings": settings})
    table = pd.DataFrame({"subject": "cy", "sequence": "day", "label": [model.rules.state_names[0]]})
    return text_of(provenance.held_out(model, read_data(model, table)))


@pytest.mark.parametrize("split", [None, BY_SUBJECT, BY_SEQUENCE, RETRAINED])
def test_nothing_is_called_held_out_of_the_starters_weights(split):
    model = Model.load("starter")
    said = provenance_when_retrained(model, split)
    assert "held out" not in said.lower()
    assert f"trained from old ({'a' * 12})" in said and "GMDCSA24" in said
    assert "under bedclothes" in text_of(sources.known_failures(model))


def test_nothing_is_called_held_out_of_a_parent_that_has_no_record(bed_exit):
    assert provenance_when_retrained(Model(bed_exit), BY_SUBJECT).startswith("Only part of its training can be checked")
    assert provenance_when_retrained(Model(bed_exit), RETRAINED).startswith("Held out by sequence only")


def outcome_rows(rules, table):
    outcomes = Outcomes(scorecard_for(rules, table))
    return {title: rest for title, *rest in outcomes.rows(outcomes.own)}


def test_time_with_no_labels_does_not_count_as_free_of_false_alarms(bed_exit):
    table = exits("..xx" * 25, "." * 100, time=60 * np.arange(100))
    table.loc[2:95, "label"] = ""
    table.loc[98:, "label"] = ""
    assert outcome_rows(bed_exit, table)["False alarms"][0] == "0 in 3 min (0 an hour)"
    scorecard = scorecard_for(bed_exit, table)
    said = text_of(measured_weaknesses(scorecard, scorecard.results(), Outcomes(scorecard)))
    assert "It also raised 25 alarms where there are no labels" in said


def test_a_long_gap_between_labelled_rows_counts_as_one_step(bed_exit):
    table = exits("......", "......", time=[0, 10, 20, 7200, 7210, 7220])
    assert outcome_rows(bed_exit, table)["False alarms"][0] == "0 in 50 s (0 an hour)"


def test_small_counts_and_zero_get_wide_intervals(bed_exit):
    rows = outcome_rows(bed_exit, exits("..xx.", ".xxx.", time=150 * np.arange(5)))
    assert rows["Events caught"] == ["1 of 1 (100%)", "2% to 100%"]
    assert rows["False alarms"] == ["0 in 10 min (0 an hour)", "0 to 22 an hour"]
    assert rows["The usual alarm comes"][0] == "2 min 30 s late; at worst 2 min 30 s late"
    assert rows["Right state, in moments"] == ["4 of 5 (80%)", "none, from one sequence"]
    assert "not tested" in outcome_rows(bed_exit, exits("..", "..", time=[0, 1]))["Events caught"][0]


def test_an_alarm_that_never_stops_does_not_look_perfect(bed_exit):
    rows = outcome_rows(bed_exit, exits("xxxxx", "..x..", time=np.arange(5)))
    assert rows["Alarm on in quiet moments"][0] == "4 of 4 (100%)"


def test_a_table_with_no_time_counts_cases_and_one_with_no_alarm_counts_states(bed_exit):
    table = exits("xx.x......", "xxx.......")
    rows = outcome_rows(bed_exit, table)
    assert rows["Alarm cases caught"] == ["2 of 3 (67%)", "9% to 99.2%"]
    assert rows["False alarms in other cases"] == ["1 of 7 (14%)", "0.4% to 58%"]
    quiet = replace(bed_exit, states=[replace(state, alarm=False) for state in bed_exit.states])
    assert outcome_rows(quiet, table)["Recognised: Unattended bed exit"] == rows["Alarm cases caught"]


def test_what_is_not_proved_comes_first(bed_exit):
    properties = [Property(name, when=["caregiver"], always="resting") for name in ("good", "bad", "empty", "slow")]
    proofs = {
        "good": Proof(holds=True, text=""),
        "bad": Proof(holds=False, text=""),
        "empty": Proof(holds=False, vacuous=True, text=""),
    }
    verification = Verification(agreements=[], proofs=proofs, undecided={"slow": ""})
    points = claims.claim_points(bed_exit, properties, verification)
    assert [re.split("[,:]", point.text)[0] for point in points] == ["Refuted", "Not proved", "Undecided", "Proved"]
    assert "proved: 1 of 4; refuted: 1." in text_of(claims.overview(properties, verification, 1.0))


@pytest.mark.slow
def test_the_weakest_state_and_subject_and_unknown_facts_are_named(bed_exit):
    table = exits("xxxxx....." + "." * 10, "xxxxx....." * 2, subject=["ann"] * 10 + ["bob"] * 10, time=np.arange(20))
    table["fact:caregiver"] = [0] * 15 + [None] * 5
    scorecard = scorecard_for(bed_exit, table)
    said = text_of(measured_weaknesses(scorecard, scorecard.results(), Outcomes(scorecard)))
    assert "2 subjects; 2 events; 18 s of labelled time" in said
    assert "“Unattended bed exit”: it is recognised in 50% of its 10 moments" in said
    assert "subject “bob”: right in 50% of moments, against 100% for the others. There it has 1 missed event" in said
    assert "“caregiver” (up to 25% of moments)" in said


@pytest.mark.slow
def test_a_leak_and_events_briefer_than_the_delay_are_named(bed_exit):
    table = exits(".x.x" * 12, ".x.." * 12, subject=np.arange(48) // 4, time=np.arange(48))
    table["fact:caregiver"] = [0, 0, 0, 1] * 12
    supplied = {name: table[f"fact:{name}"].to_numpy(float) for name in bed_exit.fact_names}
    supplied["edge_sit"] = supplied["edge_sit"] - 0.5 * supplied["caregiver"]
    scorecard = scorecard_for(replace(bed_exit, tracking=Tracking(delay=2)), table, supplied=supplied)
    said = text_of(measured_weaknesses(scorecard, scorecard.results(), Outcomes(scorecard)))
    assert "The alarm waits 2 s. Of 12 missed events, 12 ended sooner" in said
    assert "their names say: “edge_sit”. When edge_sit is truly so, it reads" in said


@pytest.mark.slow
def test_answers_that_could_be_luck_are_a_warning(bed_exit):
    scorecard = scorecard_for(bed_exit, exits("xxxx..xxx...", "xxxxxx......"))
    first, *_ = measured_weaknesses(scorecard, scorecard.results(), Outcomes(scorecard))
    assert first.is_warning and "cannot tell it from guessing" in first.text


def test_rules_that_training_called_a_lead_are_a_warning(bed_exit):
    def points(sure_rules):
        significance = Significance(rules=2, sure_rules=sure_rules, p_value=0.04, cases=90, rarest_cases=20)
        split = BY_SUBJECT.model_copy(update={"significance": significance})
        return weak_training(Model(bed_exit, Manifest.untrained().model_copy(update={"split": split})))

    (point,) = points(sure_rules=0)
    assert point.is_warning and point.text.startswith("The evidence is weak")
    assert not points(sure_rules=2)


def test_long_names_that_differ_only_at_the_end_stay_distinct():
    names = [f"Unattended transfer from the wheelchair to the commode, stage {stage}" for stage in range(5)]
    assert re.fullmatch("“Unattended .*….*stage 0”, “Unattended .*….*stage 1” and 3 more", listed(names))


def changes_from(old, new, table, old_properties=(), properties=()):
    scorecard = scorecard_for(new, table)
    labelled = LabelledMoments(scorecard.moments, scorecard.moments.facts)
    previous = Previous("old", Model(old), old_properties)
    return changes_since(previous, Model(new), labelled, scorecard, properties=properties, time_limit=60)


def test_a_property_that_is_gone_or_weakened_is_a_warning(bed_exit):
    kept, gone, loosened = (Property(name, when=["edge_sit"], alarm_within=1) for name in ("kept", "gone", "loose"))
    now = [kept, replace(loosened, alarm_within=9)]
    changes = changes_from(bed_exit, bed_exit, exits("x", "x"), [kept, gone, loosened], now)
    (warning,) = [point for point in changes.points if point.is_warning]
    assert warning.text.endswith("the alarm is on within 1 s. The same goes for “loose”.")


@pytest.mark.parametrize(
    "claim",
    [
        Property("ghost", when=["no_such_fact"], alarm_within=1),
        Property("ghost", when=["edge_sit"], unknown=["no_such_fact"], alarm_within=1),
        Property("ghost", when=["edge_sit"], always="no_such_state"),
    ],
)
def test_a_dropped_property_that_never_fitted_its_rules_is_given_by_name(bed_exit, claim):
    assert "gone or altered: “ghost”." in text_of(changes_from(bed_exit, bed_exit, exits("x", "x"), [claim]).points)


def test_other_perception_under_the_same_rules_is_told_from_other_rules(bed_exit):
    scorecard = scorecard_for(bed_exit, exits("x", "x"))
    labelled = LabelledMoments(scorecard.moments, scorecard.moments.facts)
    reading = Reading(label="label", features=[], fps=1)

    def model(rules, view):
        return Model(rules, Manifest.untrained([view]).model_copy(update={"reading": reading}))

    def said(rules):
        previous = Previous("old", model(bed_exit, "bed"))
        return text_of(
            changes_since(previous, model(rules, "door"), labelled, scorecard, properties=(), time_limit=9).points
        )

    assert "The same facts are proved to give the same alarms, but the facts themselves may differ." in said(bed_exit)
    assert "The alarms can differ." in said(replace(bed_exit, tracking=Tracking(delay=2)))


def test_an_event_that_the_new_version_loses_is_a_warning(bed_exit):
    table = exits(".x..xxxxx.", ".x..xxxxx.", time=np.arange(10))
    edits, effect = changes_from(bed_exit, replace(bed_exit, tracking=Tracking(delay=2)), table).points
    assert "1 change to states, facts, names or timing. The alarms can differ." in edits.text
    assert "caught before and missed now: 1. Newly caught: 0." in effect.text and effect.is_warning
    assert "no change. The alarms are proved to be the same" in text_of(changes_from(bed_exit, bed_exit, table).points)


def test_a_previous_version_may_have_other_states_or_lack_its_columns(bed_exit):
    table = exits(".x", ".x", time=[0, 1])
    old = RuleSet(
        states=[State("resting", bias=1), State("up", alarm=True)],
        facts=[Fact("edge_sit"), Fact("gone")],
        rules=[Rule("r", when=["edge_sit"], weights={"up": 2})],
    )
    points, _, answers = changes_from(old, bed_exit, table)
    assert "wrong on the states that it lacks: “Unattended bed exit”." in text_of(points)
    assert answers.state.tolist() == [bed_exit.state_index("resting"), -1]
    assert answers.alarms_on["unattended_exit"].tolist() == [False, True]
    lacking = changes_from(replace(old, rules=[Rule("r", when=["gone"], weights={"up": 2})]), bed_exit, table)
    assert lacking.answers is None and "could not be scored" in text_of(lacking.points)


def test_an_intended_use_is_never_cut_short(run):
    refused = run("report", "starter", "m.csv", "--out", "r.html", "--intended-use", "x" * 401)
    assert refused.status == 2 and "room for 400" in refused.err


@pytest.mark.slow
def test_the_fingerprints_are_those_of_the_audit_log_and_of_the_files(run):
    shutil.copytree(ROOT / "tests/fixtures/format-1", "old")
    cells = ["--set", "Age=83", "--set", "Drug="]
    assert run("monitor", "old/model", "--camera", "bed=old/bed.mp4", *cells, "--log", "a.jsonl").status == 0
    start = json.loads(Path("a.jsonl").read_text().splitlines()[0])
    pd.read_csv("old/moments.csv").assign(label="calm").to_csv("old/moments.csv", index=False)
    assert run("report", "old/model", "old/moments.csv", "--out", "r.html", "--no-images").status == 0
    front = front_text("r.html")
    table, video = (hashlib.sha256(Path("old", name).read_bytes()).hexdigest() for name in ("moments.csv", "bed.mp4"))
    footage = hashlib.sha256(f"{video}\n".encode()).hexdigest()
    assert f"Rules {start['fingerprint']} Perception {start['perception']} Table {table} Footage {footage}" in front
    assert "No previous version was given" in front and "No intended use was stated" in front


def long_named_report(run):
    """Every part of the page is as full as it gets, and each name is long."""
    long = "<b>夜間 Wide_Name_" * 12
    facts = [Fact(f"{'long_' * 10}{index}", says=f"{index} {long}") for index in range(4)]
    states = [State(f"s{index}", label=f"{index} {long}", alarm=index > 4) for index in range(8)]
    starter = Model.load("starter")
    origin = {"from": {"name": long, "fingerprint": "a" * 64}}
    manifest = starter.manifest.model_copy(update={"split": BY_SUBJECT, "settings": origin})
    for name, weight in (("old", 1), ("new", -1)):
        rules = [Rule(fact.name, when=[fact.name], weights={f"s{3 + n}": weight}) for n, fact in enumerate(facts)]
        Model(RuleSet(states=states, facts=facts, rules=rules), manifest, starter.sources).save(name)
    random = np.random.default_rng(0)
    table = pd.DataFrame({f"fact:{fact.name}": random.choice([0, 1, np.nan], 120) for fact in facts})
    labels = random.choice([state.label for state in states[:7]], 120)
    subjects = [f"{row // 20} {long}" for row in range(120)]
    table.assign(subject=subjects, time=np.arange(120), label=labels).to_csv("m.csv", index=False)
    claim = '[properties.{0}]\nwhen = ["{0}"]\nalways = "s1"\n'
    Path("p.toml").write_text("".join(claim.format(fact.name) for fact in facts))
    Path("old/properties.toml").write_text(Path("p.toml").read_text().replace('"s1"', '"s2"'))
    flags = ["--previous", "old", "--properties", "p.toml", "--intended-use", (long * 3)[:400]]
    assert run("report", "new", "m.csv", "--out", "long.html", *flags).status == 1


@pytest.mark.slow
def test_the_first_page_prints_on_one_sheet_and_nothing_is_too_wide(run):
    long_named_report(run)
    assert "Previous version" in front_text("long.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 695, "height": 1000})  # A4 within its margins
        page.emulate_media(media="print")
        page.goto(Path("long.html").resolve().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 695
        # One line is left after the first page, and must start the second sheet.
        page.add_style_tag(content="body > :not(#front, #rules) { display: none }")
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 2, paper
